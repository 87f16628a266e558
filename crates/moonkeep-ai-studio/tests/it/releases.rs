//! What each release knows.

use crate::support::{Home, findings};

const RELEASES: [&str; 6] = ["26.8.1", "26.8.2", "26.9.1", "26.10.1", "26.11.1", "26.11.2"];

/// The first letter of the worst finding for each release, or a dot for none.
fn verdicts(lua: &str) -> String {
    let home = Home::with(&[lua]);
    let worst = |release| {
        let found = home.findings_for(release);
        ["error", "warning", "note"]
            .into_iter()
            .find(|it| found.contains(&format!("{it}: ")))
            .map_or(".", |it| &it[..1])
    };
    RELEASES.map(worst).concat()
}

fn setting(key: &str, value: &str) -> String {
    format!("CONFIG.SETTINGS['{key}'] = {value}\n")
}

#[test]
fn a_key_or_value_is_an_error_until_its_release() {
    let cases = [
        ("DataApp.StartPage", "'CHAT'", "......"),
        ("DataApp.ShowPromptInjectionAlert", "true", "e....."),
        ("DataTools.EnableTools", "true", "ee...."),
        ("DataApp.AllowUserToBackUpData", "true", "eee..."),
        ("DataApp.PreselectedProfile", "''", "eeee.."),
        ("DataApp.AddressForm", "'FORMAL'", "eeeee."),
        ("DataApp.IsSavingEnergy", "true", "ennnn."),
    ];
    let found = cases.map(|(key, value, _)| (key, verdicts(&setting(key, value))));
    assert_eq!(found, cases.map(|(key, _, expected)| (key, expected.to_owned())));
}

#[test]
fn former_names_last_until_26_11_1() {
    let former = setting("DataAgentDataSourceSelection.PreselectAgentOptions", "true");
    let new = setting("DataDataSourceSelection.PreselectOptions", "true");
    assert_eq!([verdicts(&former), verdicts(&new)], [".....w", "eeeee."]);
    assert_eq!(verdicts(&(former + &new)), "......");
}

#[test]
fn a_key_that_only_the_sample_of_26_8_1_has_is_explained() {
    let home = Home::with(&[&setting("DataVisualBriefing.PreselectedProfile", "id(9)")]);
    let notes = home.check("26.8.1").findings.remove(0).notes.join("\n");
    assert!(notes.contains("sample"), "{notes}");
}

#[test]
fn last_changed_is_a_time_in_utc_and_never_breaks_a_plugin() {
    assert_eq!(findings("LAST_CHANGED = '2026-10-12T14:30:05Z'"), "");
    for bad in [
        "'2026-10-12'",
        "'2026-10-12T14:30:05'",
        "'2026-10-12T14:30:05+02:00'",
        "'2026-02-30T14:30:05Z'",
        "5",
    ] {
        let found = findings(&format!("LAST_CHANGED = {bad}"));
        assert!(found.starts_with("warning: ") && found.lines().count() == 1, "{bad}: {found}");
    }
}

#[test]
fn the_settings_of_built_in_tools_are_checked() {
    let settings = "{ ['web_search.maxResults'] = '5', ['own_tool.anything'] = 'x',
        ['web_search.maxResult'] = '5', ['web_serch.maxResults'] = '5', ['web_search.tavily.apiKey'] = 'plain',
        ['web_search.primaryBackend'] = 'BING', ['search_confluence.baseUrl'] = 'http://wiki.example.org',
        ['search_confluence.timeoutSeconds'] = '121' }";
    let lua = setting("DataTools.LockedToolSettings", settings)
        + &setting("DataTools.DisabledToolIds", "{ 'read_webpage' }");
    insta::assert_snapshot!(findings(&lua));
}
