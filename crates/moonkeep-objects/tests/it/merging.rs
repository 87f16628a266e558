use std::collections::BTreeSet;
use std::path::Path;

use moonkeep_objects::{
    Acceptances, DeclarationError, Numbers, RefusalKind, Resolver, Stored, Tables,
};
use serde_json::json;

use super::*;

fn own(objects: &[(u8, Json)]) -> Tables {
    let mut tables = Tables::default();
    let objects = objects.iter().map(|(number, fields)| Stored::new(id(*number), fields.clone()));
    tables.replace(Server::TABLE, objects.collect());
    tables
}

fn list(resolver: Resolver<'_, &str>) -> Vec<String> {
    let objects = resolver.objects(servers(&registry())).entries.into_iter();
    objects.map(|it| format!("{} {} {}", it.number, it.name, it.plugin.unwrap_or("user"))).collect()
}

#[test]
fn a_plugins_object_hides_the_users_until_the_plugin_goes() {
    let user = own(&[(1, json!({ "Name": "mine" }))]);
    let tables =
        json!({ "SERVERS": [{ "Id": id(2), "Name": "extra" }, { "Id": id(1), "Name": "theirs" }] });
    let managed = read(tables).0.succeeding(Tables::default());
    let mut numbers = Numbers::default();
    numbers.settle([&managed, &user]);

    let resolver = || Resolver::new(&user, &numbers).plugin("IT", &managed);
    assert_eq!(list(resolver()), ["1 extra IT", "2 theirs IT"]);
    let refusal = |number| resolver().own(servers(&registry()), id(number)).unwrap_err().kind();
    assert_eq!([refusal(1), refusal(3)], [RefusalKind::Managed, RefusalKind::Unknown]);

    numbers.settle([&user]);
    assert_eq!(list(Resolver::new(&user, &numbers)), ["2 mine user"]);
    numbers.settle([&managed, &user]);
    assert_eq!(numbers.get("SERVERS", id(2)), Some(3), "no number is given twice");
}

#[test]
fn a_slip_keeps_the_last_good_version_and_silence_withdraws() {
    let entry = |number, port| json!({ "Id": id(number), "Name": "a", "Port": port });
    let good =
        read(json!({ "SERVERS": [entry(1, 22), entry(2, 22)] })).0.succeeding(Tables::default());
    let (readings, findings) = read(json!({ "SERVERS": [entry(1, 23)] }));
    assert_eq!(findings, "error[inconsistent-fields]: Telnet is not safe; use SSH\n");
    assert_eq!(readings.succeeding(good.clone()).get("SERVERS"), &good.get("SERVERS")[..1]);
    assert_eq!(read(json!({ "SERVERS": "oops" })).0.succeeding(good.clone()), good);
}

#[test]
fn an_unusable_object_is_named_and_hides_nothing() {
    let user = own(&[(1, json!({ "Name": "mine" })), (1, json!({ "Name": "twin" }))]);
    let (managed, numbers) = (own(&[(1, json!({ "Port": 1 }))]), Numbers::default());
    let (registry, resolver) = (registry(), Resolver::new(&user, &numbers).plugin("IT", &managed));
    let merged = resolver.objects(servers(&registry));
    assert_eq!(merged.entries[0].name, "mine");
    let unusable: Vec<_> =
        merged.unusable.iter().map(|it| (it.plugin, it.reason.is_some())).collect();
    assert_eq!(unusable, [(None, false), (Some("IT"), true)]);
    assert!(resolver.own(servers(&registry), id(1)).is_ok());
}

#[test]
fn a_relative_path_starts_at_the_folder_of_its_owner() {
    let (user, numbers) =
        (own(&[(1, json!({ "Name": "a", "Logo": "a.png" }))]), Numbers::default());
    let resolver = Resolver::<()>::new(&user, &numbers).relative_to(|_| Some("/home".into()));
    let logo = resolver.objects(servers(&registry())).entries.remove(0).fields["Logo"].take();
    assert_eq!(Path::new(logo.as_str().unwrap()), Path::new("/home/a.png"));
}

#[test]
fn an_update_keeps_what_it_does_not_name_and_refuses_secrets() {
    let (registry, mut reader) = (registry(), Reader::new(Mode::UserInput));
    let stored = Stored::new(id(1), json!({ "Name": "a", "Port": 22, "FromNewerBuild": true }));
    let mut update = |changes| servers(&registry).update(&stored, &changes, &mut reader);
    let fields = update(json!({ "Name": "b" })).unwrap().fields;
    assert_eq!(
        [&fields["Name"], &fields["Port"], &fields["FromNewerBuild"]],
        [&json!("b"), &json!(22), &json!(true)]
    );

    for changes in [json!({ "Key": "hunter2" }), json!({ "Prot": 1 }), json!([1])] {
        assert_eq!(update(changes), None);
    }
    insta::assert_snapshot!(lines(reader.findings()), @r"
    error[invalid-value]: `Key` is a secret, and no field of the user's own object; leave it out, and put it in the secret store afterwards
    error[unknown-key]: unknown field `Prot`; did you mean `Port`?
    error[wrong-type]: the fields to change must have names; give them as a JSON object
    ");
}

#[test]
fn live_content_merges_and_its_acceptance_outlasts_a_slip() {
    let (registry, folder) = (registry(), Path::new("/"));
    let notices = registry.live_type::<Notice>().unwrap();
    let says = |text: Json| read(json!({ "NOTICES": [{ "Id": id(1), "Text": text }] })).0;
    let (strong, weak) = (says(json!("Be kind.")), says(json!("Be quick.")));
    let shown = notices.merge([("site", &strong, folder), ("team", &weak, folder)]).entries;
    let [("site", entry)] = &shown[..] else { panic!("{shown:?}") };

    let (terms, mut acceptances) = (notices.terms(&entry.fields).unwrap(), Acceptances::default());
    acceptances.accept(entry.id, &terms, id(9), "2026-01-01T00:00:00Z".to_owned());
    assert!(acceptances.get(id(1), &Terms::new("Notice", "1", "Be quick.")).is_none());

    let asked = says(json!([])).succeeding_terms(strong.succeeding_terms(BTreeSet::new()));
    acceptances.retain(|it| asked.contains(&it));
    assert!(acceptances.get(id(1), &terms).is_some());
    let asked = read(json!({})).0.succeeding_terms(asked);
    acceptances.retain(|it| asked.contains(&it));
    assert_eq!(acceptances, Acceptances::default());
}

#[test]
fn a_registry_names_a_taken_table_and_a_reference_to_nowhere() {
    let mut registry = registry();
    assert_eq!(registry.add::<Server>(), Err(DeclarationError::DuplicateTable("SERVERS")));
    let contract = servers(&registry).contract();
    assert_eq!(registry.unregistered_reference(contract), None);
    assert_eq!(Registry::default().unregistered_reference(contract), Some(("Fallback", "Server")));
}
