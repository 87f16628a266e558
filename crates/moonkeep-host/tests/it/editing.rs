//! The user's changes, and who hears of them.

use moonkeep_host::{Change, Error, Host, Reason};
use moonkeep_settings::Source;
use serde_json::{Value as Json, json};

use crate::support::{Note, Notice, Prefs, Scratch, findings, id};

fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    let error = result.unwrap_err();
    format!("{error} | {}", error.hint().unwrap_or_default())
}

#[test]
fn a_refusal_names_cause_and_remedy_and_stores_nothing() {
    let home = Scratch::new();
    let note = format!("CONFIG.NOTES = {{ {{ Id = '{}', Name = 'Rules' }} }}", id(9));
    home.deploy(1, &format!("SUPPORT_CONTACT = 'it@example.org' S['Prefs.Width'] = 1 {note}"));
    let host = home.open();
    let before = home.stored();
    let refusals = [
        refusal(host.set("Prefs.Width", "not even a number")),
        refusal(host.reset("Prefs.Width")),
        refusal(host.set("Prefs.Hieght", 1)),
        refusal(host.set("Prefs.Height", 256)),
        refusal(host.set("Prefs.Audited", true)),
        refusal(host.edit(|edit| edit.set_text("Prefs.Tags", "1, 2"))),
        refusal(host.edit(|edit| edit.remove_object("NOTES", id(9)))),
        refusal(host.edit(|edit| edit.update_object("NOTES", id(8), json!({})))),
        refusal(host.edit(|edit| edit.add_object("NOTES", json!({"Name": "a", "Nmae": "b"})))),
        refusal(host.edit(|edit| edit.add_object("NOTES", json!({"Name": "a", "Password": "pw"})))),
        refusal(host.edit(|edit| edit.add_object("NOTE", json!({})))),
        refusal(host.edit(|edit| edit.remove_object("NOTES", "nine".parse()?))),
    ];
    insta::assert_snapshot!(refusals.join("\n"), @r#"
    `Prefs.Width` is locked by "P1" | to have it changed, ask it@example.org
    `Prefs.Width` is locked by "P1" | to have it changed, ask it@example.org
    there is no setting `Prefs.Hieght` | did you mean `Prefs.Height`?
    `Prefs.Height` must be a whole number from 0 to 255, found 256 | write a whole number from 0 to 255
    only the organization may set `Prefs.Audited` | set it in a deployed configuration
    `Prefs.Tags` needs JSON: trailing characters at line 1 column 2 | write it like `["a", "b"]`
    `Rules` is managed by "P1" | to have it changed, ask it@example.org
    there is no object `00000000-0000-0000-0000-000000000008` | 
    unknown field `Nmae` | did you mean `Name`?
    `Password` is a secret, and no field of the user's own object | leave it out, and put it in the secret store afterwards
    there is no table `NOTE` | did you mean `NOTES`?
    expected a GUID |
    "#);
    assert_eq!(home.stored(), before);
}

#[test]
fn an_edit_is_all_or_nothing() {
    let home = Scratch::new();
    let host = home.open();
    let both = |height: u16| {
        host.edit(|edit| {
            edit.set("Prefs.Width", 5)?;
            edit.set("Prefs.Height", height)
        })
    };
    assert!(both(300).is_err());
    assert_eq!((host.settings::<Prefs>().width, home.open().settings::<Prefs>().width), (0, 0));

    let reports = host.subscribe();
    both(6).unwrap();
    assert_eq!(reports.try_iter().map(|it| it.changes.len()).collect::<Vec<_>>(), [2]);
}

#[test]
fn subscribers_hear_of_a_mere_lock_and_not_of_a_pass_without_news() {
    let home = Scratch::new();
    let host = home.open();
    host.set("Prefs.Width", 5).unwrap();
    let reports = host.subscribe();
    host.reload().unwrap();
    host.set("Prefs.Width", 5).unwrap();
    assert!(reports.try_recv().is_err());

    home.deploy(1, "S['Prefs.Width'] = 5");
    host.reload().unwrap();
    let report = reports.try_recv().unwrap();
    let [Change::Setting(change)] = &report.changes[..] else { panic!("{report:?}") };
    assert_eq!((change.old.source, change.new.source), (Source::User, Source::Lock));
    assert_eq!((change.cause.reason, change.cause.origin.plugin), (Reason::Claimed, Some(id(1))));
}

#[test]
fn hosts_that_share_a_home_lose_no_change_and_miss_no_lock() {
    let home = Scratch::new();
    let hosts: [Host; 2] = [home.open(), home.open()];
    std::thread::scope(|scope| {
        for host in hosts.iter().cycle().take(6) {
            scope.spawn(|| host.edit(|edit| edit.add_object("NOTES", Note::default())).unwrap());
        }
    });
    let numbers: Vec<u64> = home.open().objects::<Note>().iter().map(|it| it.num).collect();
    assert_eq!(numbers, [1, 2, 3, 4, 5, 6]);

    home.deploy(1, "S['Prefs.Width'] = 5");
    hosts[0].reload().unwrap();
    assert!(matches!(hosts[1].set("Prefs.Width", 6), Err(Error::Locked { .. })));
}

#[test]
fn reading_does_not_wait_for_an_edit() {
    let home = Scratch::new();
    let host = home.open();
    let seen = host.edit(|edit| {
        edit.set("Prefs.Width", 5)?;
        Ok(std::thread::scope(|scope| scope.spawn(|| host.settings::<Prefs>()).join().unwrap()))
    });
    assert_eq!((seen.unwrap().width, host.settings::<Prefs>().width), (0, 5));
}

#[test]
fn deleting_the_stored_state_lifts_no_lock() {
    let home = Scratch::new();
    home.deploy(1, "S['Prefs.Width'] = 5");
    let host = home.open();
    std::fs::remove_file(home.path("settings.json")).unwrap();
    assert!(matches!(host.set("Prefs.Width", 6), Err(Error::Locked { .. })));
}

#[test]
fn a_failed_save_leaves_the_old_state_in_memory() {
    let home = Scratch::new();
    let host = home.open();
    host.set("Prefs.Width", 5).unwrap();
    moonkeep_store::fault::at_every_step(|fault| {
        host.set("Prefs.Width", 5).unwrap();
        let saved = fault.during(|| host.set("Prefs.Width", 6)).is_ok();
        assert_eq!(host.settings::<Prefs>().width, if saved { 6 } else { 5 });
        let on_disk = home.open().settings::<Prefs>().width;
        assert!(on_disk == 6 || (on_disk == 5 && !saved));
    });
}

#[test]
fn what_another_build_stored_survives_every_save() {
    let home = Scratch::new();
    let tables = format!(
        "CONFIG.NOTES = {{ {{ Id = '{}', Name = 'n' }} }} CONFIG.NOTICES = {{ {{ Id = '{}', Text = 't' }} }}",
        id(6),
        id(7)
    );
    home.deploy(1, &format!("S['Prefs.Height'] = 1 {tables}"));
    let own = home.open().edit(|edit| edit.add_object("NOTES", json!({"Name": "a"}))).unwrap();
    let mut stored: Json = serde_json::from_str(&home.stored()).unwrap();
    stored["later"] = 1.into();
    stored["user"]["later"] = 2.into();
    stored["user"]["settings"] = json!({"Later.Key": 3, "Old.Width": 4, "Prefs.Nickname": 5});
    stored["user"]["objects"]["NOTES"][0]["fields"]["Later"] = 6.into();
    stored["user"]["objects"]["NOTES"][0]["later"] = 8.into();
    stored["plugins"][0]["objects"]["NOTES"][0]["later"] = 9.into();
    stored["numbers"]["NOTES"]["later"] = 10.into();
    stored["user"]["acceptances"] = json!({id(7).to_string(): {
        "version": "1", "hash": "AB", "accepted_at": "2026-01-01T00:00:00Z", "plugin": id(1), "later": 11,
    }});
    stored["plugins"][0]["settings"]["Later.Key"] = json!({"lock": 7});
    stored["plugins"][0]["objects"]["LATER"] = json!([{"id": id(8), "fields": {}}]);
    home.write("settings.json", &stored.to_string());

    home.deploy(1, &format!("S['Prefs.Height'] = 2 {tables}"));
    let host = home.open();
    host.edit(|edit| edit.update_object("NOTES", own, json!({"Name": "b"}))).unwrap();
    assert_eq!(host.settings::<Prefs>().width, 4, "a value under a former key still counts");
    insta::assert_snapshot!(findings(&host), @"warning[invalid-stored-value] settings.json: the value of `Prefs.Nickname` stored for the user is not valid; correct or remove it");

    let saved: Json = serde_json::from_str(&home.stored()).unwrap();
    let pointers = "/later /user/later /user/settings /user/objects/NOTES/0/fields/Later \
                    /plugins/0/settings/Later.Key /plugins/0/objects/LATER \
                    /user/objects/NOTES/0/later /plugins/0/objects/NOTES/0/later \
                    /numbers/NOTES/later /user/acceptances";
    for pointer in pointers.split(' ') {
        assert_eq!(saved.pointer(pointer), Some(stored.pointer(pointer).unwrap()), "{pointer}");
    }
    home.remove("plugins");
    home.open();
    assert!(!home.stored().contains(&id(8).to_string()), "it goes with its plugin");
}

/// Makes the stored name at `pointer` invalid, as a build with other declarations could.
fn spoil(home: &Scratch, pointer: &str) {
    let mut stored: Json = serde_json::from_str(&home.stored()).unwrap();
    *stored.pointer_mut(pointer).unwrap() = 7.into();
    home.write("settings.json", &stored.to_string());
}

#[test]
fn an_invalid_object_of_the_users_can_be_mended_or_removed() {
    let home = Scratch::new();
    let own = home.open().edit(|edit| edit.add_object("NOTES", json!({"Name": "a"}))).unwrap();
    spoil(&home, "/user/objects/NOTES/0/fields/Name");
    let host = home.open();
    assert!(host.find_object("NOTES", &own.to_string()).is_err());
    assert_eq!(host.find_stored_object("notes", &own.to_string()).unwrap().id, own);
    assert!(host.find_stored_object("NOTES", &id(3).to_string()).is_err());
    host.edit(|edit| edit.update_object("NOTES", own, json!({"Name": "b"}))).unwrap();
    assert_eq!(host.objects::<Note>()[0].name, "b");

    spoil(&home, "/user/objects/NOTES/0/fields/Name");
    host.edit(|edit| edit.remove_object("NOTES", own)).unwrap();
    assert!(!home.stored().contains(&own.to_string()));
    assert_eq!(findings(&host), "");
}

#[test]
fn an_invalid_stored_object_of_a_plugin_shadows_nothing() {
    let home = Scratch::new();
    let own = home.open().edit(|edit| edit.add_object("NOTES", json!({"Name": "mine"}))).unwrap();
    home.deploy(1, &format!("CONFIG.NOTES = {{ {{ Id = '{own}', Name = 'theirs' }} }}"));
    assert_eq!(home.open().objects::<Note>()[0].name, "theirs");

    home.deploy(1, "CONFIG[");
    spoil(&home, "/plugins/0/objects/NOTES/0/fields/Name");
    let host = home.open();
    assert_eq!(host.objects::<Note>()[0].name, "mine");
    assert!(findings(&host).contains(r#"of `NOTES` stored for "P1" is not valid"#));
    host.edit(|edit| edit.update_object("NOTES", own, json!({"Name": "still mine"}))).unwrap();
    assert_eq!(host.objects::<Note>()[0].name, "still mine");
}

#[test]
fn an_acceptance_lasts_as_long_as_its_terms_are_meant() {
    let home = Scratch::new();
    let notice =
        |text: &str| format!("CONFIG.NOTICES = {{ {{ Id = '{}', Text = {text} }} }}", id(7));
    let accepted = |body: &str| {
        home.deploy(1, body);
        home.open().infos().first().map(|info| info.acceptance.is_some())
    };
    assert_eq!(accepted(&notice("'Be kind.'")), Some(false));
    let host = home.open();
    assert_eq!(host.live::<Notice>()[0].fields.text.as_str(), "Be kind.");
    let shown = host.find_info("notice").unwrap();
    host.edit(|edit| {
        edit.accept(&shown);
        Ok(())
    })
    .unwrap();
    assert!(!home.stored().contains("Be kind."), "live content is stored");

    assert_eq!(accepted(&notice("'\\n   Be kind.\\n'")), Some(true));
    for slip in ["CONFIG[", &notice("42"), "CONFIG.NOTICES = 'none'"] {
        assert_eq!(accepted(slip), None);
        assert_eq!(accepted(&notice("'Be kind.'")), Some(true), "after `{slip}`");
    }
    assert_eq!(accepted(&notice("'Be brief.'")), Some(false));
    assert_eq!(accepted(""), None);
    assert_eq!(accepted(&notice("'Be kind.'")), Some(false));
}
