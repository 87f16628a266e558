//! The kinds and remedies by which an app words a failure itself.

use moonkeep::guard::{self, ConfidenceLevel, Policy, Provider, Restrictions};
use moonkeep::http::{NetworkError, NetworkErrorKind};
use moonkeep::plugins::{SignatureErrorKind, SigningKey};
use moonkeep::snippet::{WriteErrorKind, Writer, newer_syntax};
use moonkeep::value::{Code, Remedy, Source};
use moonkeep::{Finding, access};
use moonkeep_tests::machine;

#[test]
fn an_error_tells_its_kind() {
    let demands = Restrictions::default().requiring_confidence(ConfidenceLevel::High);
    let refusal = Policy::default().admit(&Provider::unknown(), &demands).unwrap_err();
    assert_eq!(refusal.kind(), guard::RefusalKind::ConfidenceTooLow);

    let error = Writer::new().table(&7.into()).unwrap_err();
    assert_eq!(error.kind(), WriteErrorKind::NotATable);

    let errors = [NetworkError::Tls("expired".into()), NetworkError::Proxy("no login".into())];
    assert_eq!(errors.map(|it| it.kind()), [NetworkErrorKind::Tls, NetworkErrorKind::Proxy]);
}

#[test]
fn a_fault_names_its_remedy() {
    let machine = machine!();
    machine.write("it.key", "taken");
    let error = SigningKey::create(&machine.path("it.key"), None).unwrap_err();
    assert_eq!(error.kind(), SignatureErrorKind::Exists);
    assert!(error.hint().starts_with("choose another name"));

    let uses = newer_syntax(&Source::new("plugin.lua", "HALF = 7 // 2"));
    assert_eq!(uses[0].syntax.hint(), "write `math.floor(a / b)`");

    let finding = Finding::error(Code::new("no-key"), "there is no key");
    assert_eq!(finding.with_remedy(Remedy::StoreSecret).remedy, Some(Remedy::StoreSecret));

    let guard = access::Guard::new(8080).unwrap().with_remedy("Run `notes open`.");
    let answer = guard.check("GET", "/", [("Host", "127.0.0.1:8080")]).unwrap_err();
    assert!(answer.body.ends_with(" Run `notes open`.\n"), "{}", answer.body);
}
