use moonkeep_guard::ConfidenceLevel::{High, Low, Medium};
use moonkeep_guard::OutboundRestriction::{
    OnlyConfiguredServices, OnlyLinksFromChat, Unrestricted,
};
use moonkeep_guard::SecurityPolicy::{AllowAny, NotSpecified, SelfHosted};
use moonkeep_guard::*;
use proptest::prelude::*;
use proptest::sample::select;

fn of(source: DataSource) -> Restrictions {
    source.restrictions(&Policy::default()).unwrap()
}

#[test]
fn a_source_is_as_strict_as_itself_its_security_and_the_policy() {
    let open = DataSource::external("wiki", 1, AllowAny).with_outbound(Unrestricted);
    assert_eq!(
        (of(open.clone()).outbound(), of(open.clone()).outbound_source()),
        (Unrestricted, None)
    );
    assert_eq!(of(DataSource::local("notes", 1, Low)).outbound(), OnlyLinksFromChat);
    let in_house = DataSource::external("hr", 1, SelfHosted).with_outbound(Unrestricted);
    assert_eq!(of(in_house).outbound(), OnlyConfiguredServices);

    let mut policy = Policy::default();
    policy.minimum_outbound = OnlyLinksFromChat;
    assert_eq!(open.restrictions(&policy).unwrap().outbound(), OnlyLinksFromChat);
    let refusal = DataSource::external("old", 1, NotSpecified).restrictions(&policy).unwrap_err();
    insta::assert_snapshot!(refusal, @r#"the data source "old" does not say who may see it; give it a security policy"#);
}

#[test]
fn a_tie_names_the_lowest_number_then_the_lowest_id() {
    let sources =
        [("a", 3), ("c", 2), ("b", 2)].map(|(id, number)| of(DataSource::local(id, number, Low)));
    let merged = sources.iter().fold(Restrictions::default(), |all, one| all.merge(one));
    assert_eq!(merged.outbound_source(), Some("b"));
    assert_eq!(
        merged.merge(&of(DataSource::external("z", 9, SelfHosted))).outbound_source(),
        Some("z")
    );
}

#[test]
fn a_trusted_provider_counts_as_self_hosted_and_gains_no_confidence() {
    let mut policy = Policy::default();
    let (cloud, in_house) = (
        Provider::new("AB-12", ProviderFamily::OpenAi),
        Restrictions::default().requiring_security(SelfHosted),
    );
    assert_eq!(policy.admit(&cloud, &in_house), Err(Refusal::NotSelfHosted));
    assert_eq!(policy.admit(&Provider::new("own", ProviderFamily::SelfHosted), &in_house), Ok(()));
    policy.trusted_providers.insert("ab-12".to_owned());
    assert_eq!(policy.admit(&cloud, &in_house), Ok(()));
    insta::assert_snapshot!(policy.admit(&cloud, &in_house.requiring_confidence(High)).unwrap_err(), @"the provider's confidence is MEDIUM; choose one with at least HIGH");
}

#[test]
fn the_global_minimum_holds_for_unrestricted_text_too() {
    let (mut policy, cloud) = (Policy::default(), Provider::new("id", ProviderFamily::OpenAi));
    policy.global_minimum = Medium;
    assert!(policy.admit(&cloud, &Restrictions::default()).is_ok());
    policy.global_minimum = High;
    assert!(policy.admit(&cloud, &Restrictions::default()).is_err());
}

#[test]
fn a_refused_payload_changes_nothing_and_can_go_elsewhere() {
    let salaries = Payload::new("salaries".to_owned(), of(DataSource::local("hr", 1, High)));
    let payload =
        Payload::new("Summarize".to_owned(), Restrictions::default()).join(": ", &salaries);
    let (policy, mut chat) = (Policy::default(), Restrictions::default());

    let refused = payload.deliver(&policy, &Provider::unknown(), &mut chat).unwrap_err();
    assert_eq!(chat, Restrictions::default());
    assert!(!format!("{refused} {refused:?}").contains("salaries"));

    let own = Provider::new("own", ProviderFamily::SelfHosted);
    assert_eq!(refused.payload.deliver(&policy, &own, &mut chat).unwrap(), "Summarize: salaries");
    assert_eq!(&chat, salaries.restrictions());
}

#[test]
fn the_stored_form_is_fixed() {
    let stored = r#"{"confidence":"HIGH","security":"ALLOW_ANY","outbound":"ONLY_LINKS_FROM_CHAT","outbound_source":{"number":4,"id":"hr"}}"#;
    let restrictions = of(DataSource::local("hr", 4, High));
    assert_eq!(serde_json::to_string(&restrictions).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Restrictions>(stored).unwrap(), restrictions);
}

fn restrictions() -> impl Strategy<Value = Restrictions> {
    let outbound = || select(&[Unrestricted, OnlyLinksFromChat, OnlyConfiguredServices][..]);
    let source = ("[ab]", 1..3_u64, select(&[AllowAny, SelfHosted][..]), outbound()).prop_map(
        |(id, number, security, outbound)| {
            of(DataSource::external(id, number, security).with_outbound(outbound))
        },
    );
    (prop::option::of(source), select(&[Low, Medium, High][..]), outbound()).prop_map(
        |(source, level, outbound)| {
            source.unwrap_or_default().requiring_confidence(level).requiring_outbound(outbound)
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn merging_ignores_order_and_never_loosens(a in restrictions(), b in restrictions(), c in restrictions()) {
        let merged = a.merge(&b);
        prop_assert_eq!(&merged, &b.merge(&a));
        prop_assert_eq!(merged.merge(&c), a.merge(&b.merge(&c)));
        for part in [a, b] {
            prop_assert!(merged.confidence() >= part.confidence());
            prop_assert!(merged.security() >= part.security());
            prop_assert!(merged.outbound() >= part.outbound());
        }
    }
}
