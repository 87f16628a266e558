//! What a plugin can make the host do outside Lua.

use moonkeep_value::Finding;

use crate::support::{Note, Scratch, findings, id};

fn good_note() -> String {
    format!("CONFIG.NOTES = {{ {{ Id = '{}', Name = 'Good' }} }}", id(7))
}

fn last(findings: &[Finding]) -> String {
    let last = findings.last().unwrap();
    format!("{} findings, then {}: {}", findings.len() - 1, last.severity, last.message)
}

#[test]
fn too_many_entries_are_one_error_and_withdraw_nothing() {
    let home = Scratch::new();
    home.deploy(1, &good_note());
    let host = home.open();
    home.deploy(1, "CONFIG.NOTES = {} for i = 1, 100001 do CONFIG.NOTES[i] = true end");
    host.reload().unwrap();
    insta::assert_snapshot!(findings(&host), @"error[limit-passed] plugins/.config/p1/plugin.lua:2:16: `CONFIG.NOTES` has 100001 entries, and the limit is 100000; look for a loop that adds too many, or split the plugin");
    assert_eq!(host.objects::<Note>().len(), 1);
}

#[test]
fn findings_stop_at_their_limit_and_the_verdict_stays() {
    let home = Scratch::new();
    let warnings = "for i = 1, 1000 do S['Prefs.Unknown' .. i] = 1 end";
    home.deploy(1, &format!("{warnings} S['Prefs.Width'] = 'wide' S['Prefs.Height'] = 3"));
    let host = home.open();
    insta::assert_snapshot!(last(&host.findings()), @"200 findings, then warning: the plugin has more than 200 findings; the rest are not shown");
    assert_eq!(host.findings().iter().filter(|it| it.is_error()).count(), 1);
    assert_eq!(host.get("Prefs.Height").unwrap().value, 3);

    home.deploy(1, "CONFIG.NOTES = {} for i = 1, 1000 do CONFIG.NOTES[i] = {} end");
    insta::assert_snapshot!(last(&host.reload().unwrap().findings), @"200 findings, then error: the plugin has more than 200 findings; the rest are not shown");
}

#[test]
fn reading_that_stops_keeps_the_last_good_values() {
    let home = Scratch::new();
    home.deploy(1, "S['Prefs.Width'] = 1");
    let host = home.open();
    home.deploy(1, "S['Prefs.Width'] = 2 for i = 1, 100500 do S['X' .. i] = 1 end");
    let findings = host.reload().unwrap().findings;
    let errors = Vec::from_iter(findings.iter().filter(|it| it.is_error()).map(|it| &it.message));
    assert_eq!(errors, ["reading stopped after 100000 findings"]);
    assert_eq!(host.get("Prefs.Width").unwrap().value, 1);
}

#[test]
fn a_huge_key_breaks_its_plugin() {
    let home = Scratch::new();
    home.deploy(1, "S[('x'):rep(5000)] = 1");
    assert!(findings(&home.open()).contains("`CONFIG` has a key of more than 4096 bytes"));
}

#[test]
fn a_configuration_with_too_much_text_is_not_stored() {
    let home = Scratch::new();
    home.deploy(1, "local s = ('x'):rep(1 << 20) for i = 1, 33 do S['X' .. i] = s end");
    assert!(findings(&home.open()).contains("`CONFIG` holds more than 32 MiB of text"));
}
