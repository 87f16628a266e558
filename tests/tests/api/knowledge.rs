//! An app that reads and searches documents.

use std::time::Duration;

use moonkeep::guard::injection::{RuleFilter, Screen};
use moonkeep::guard::services::{Credentials, EriService, SearchServices, SecretField};
use moonkeep::guard::{DataSource, Policy, Provider, Restrictions, SecurityPolicy};
use moonkeep::knowledge::{
    Asker, Error, ErrorKind, Extractor, Index, Owner, Retriever, Section, Visible,
};
use moonkeep::search::{Search, is_registered, register};
use moonkeep::store::FileSecrets;
use moonkeep::{Catalog, Host};
use moonkeep_tests::machine;
use serde_json::json;

use crate::objects::Server;
use crate::{builder, notes};

#[test]
fn a_hit_in_the_apps_own_format_names_its_page() {
    let index = Index::in_memory().unwrap();
    let mut leave = Section::new("Everyone has 30 days of vacation.");
    leave.page = Some(2);
    index.ingest_sections(&Owner::User, "rules.odp", &[Section::new("Welcome"), leave]).unwrap();
    let hit = index.search(Visible::All, "vacation", 1).unwrap().remove(0);
    assert_eq!((&*hit.document, hit.page), ("rules.odp", Some(2)));
    assert_eq!(index.search(Visible::All, " ", 1).unwrap_err().kind(), ErrorKind::BlankQuery);
}

/// This test starts itself again as the child, with an argument that matches no other test.
#[test]
fn files_are_read_in_a_child_process() {
    if std::env::args().any(|it| it == "as-extractor") {
        Extractor::serve().unwrap();
        std::process::exit(0);
    }
    let machine = machine!();
    machine.write("rules.html", "<h1>Leave</h1><p>Everyone has 30 days of vacation.</p>");
    let add = |index: &Index| index.add_files([machine.path("rules.html")], &mut |_, _| {});
    let arguments = ["files_are_read_in_a_child_process", "as-extractor"];
    let child = |program| Extractor::in_child_process(program, arguments, Duration::from_secs(60));

    let index = Index::in_memory().unwrap().with_extractor(child(std::env::current_exe().unwrap()));
    assert_eq!(add(&index).unwrap().added.len(), 1);
    let hits = index.search(Visible::All, "vacation", 1).unwrap();
    assert_eq!(hits[0].heading.as_deref(), Some("Leave"));

    let catalog = register(Catalog::builder("notes")).build().unwrap();
    assert!(is_registered(&catalog) && !is_registered(&notes()));
    let host = builder(catalog, &machine).open().unwrap();
    let search = Search::default().with_extractor(child(machine.path("missing")));
    let addition = add(&search.keyword_index(&host).unwrap()).unwrap();
    assert!(addition.skipped[0].cause.contains("cannot be started"), "{addition:?}");
}

#[test]
fn a_source_without_its_secret_names_the_apps_command() {
    fn wikis(host: &Host) -> Vec<EriService> {
        let services = host.objects::<Server>().into_iter().map(|server| {
            let demands = DataSource::external("wiki", 1, SecurityPolicy::AllowAny);
            // No request is sent without the token, so the source needs no address.
            let mut service = EriService::new("Wiki", demands, "");
            service.credentials = Credentials::Token(SecretField::new("SERVERS", server.id, "Key"));
            service
        });
        services.collect()
    }

    let machine = machine!();
    let catalog = register(Catalog::builder("notes")).objects::<Server>();
    let catalog = catalog.role(SearchServices::<Host>::new(|_| Vec::new(), wikis)).build().unwrap();
    let host = builder(catalog, &machine).secret_store(FileSecrets::new).open().unwrap();
    host.edit(|edit| edit.add_object("SERVERS", json!({ "Name": "Wiki" }))).unwrap();

    let search = Search::default().with_secret_hint(|it| format!("run `notes set {}`", it.field));
    let (policy, provider, chat) =
        (Policy::default(), Provider::unknown(), Restrictions::default());
    let screen = Screen::new(RuleFilter::new(), |_| {});
    let asker = Asker::new(&policy, &provider, &chat, &screen);
    let found = Retriever::new(search.sources(&host)).search(&asker, "leave", 1);
    let Err(Error::NothingSearched(omitted)) = found else { panic!("the source was searched") };
    assert_eq!(omitted[0].cause, "it has no `Key`; run `notes set Key`");
}
