//! Merging the organization's approvals of assistant plugins.

use moonkeep_ai_studio::settings::{Approval, AssistantPluginAudit};

use crate::support::Home;

/// The approvals of plugins that each list one of `entries`.
fn merged(entries: &[&str]) -> Vec<Approval> {
    let key = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";
    let lua: Vec<_> =
        entries.iter().map(|it| format!("CONFIG.SETTINGS[{key:?}] = {{{it}}}")).collect();
    let home = Home::with(&lua.iter().map(String::as_str).collect::<Vec<_>>());
    let host = home.open();
    assert_eq!(host.findings(), []);
    host.settings::<AssistantPluginAudit>().approvals().into_values().collect()
}

#[test]
fn hashes_match_in_any_case_and_form() {
    let approvals = merged(&["' ab12 '", "{ PluginHash = 'AB12' }", "'cd34'"]);
    let hashes: Vec<_> = approvals.iter().map(|it| it.plugin_hash.as_str()).collect();
    assert_eq!(hashes, ["AB12", "CD34"]);
}

#[test]
fn the_user_may_switch_off_only_what_every_activating_entry_allows() {
    let passive = "{ PluginHash = 'A' }";
    let offered = "{ PluginHash = 'A', Activate = true, AllowUserOverride = true }";
    let forced = "{ PluginHash = 'A', Activate = true }";
    for (first, second, expected) in [
        (passive, passive, (false, false)),
        (passive, offered, (true, true)),
        (passive, forced, (true, false)),
        (offered, forced, (true, false)),
    ] {
        for entries in [[first, second], [second, first]] {
            let approval = &merged(&entries)[0];
            assert_eq!((approval.activate, approval.allow_user_override), expected, "{entries:?}");
        }
    }
}

#[test]
fn the_first_text_and_the_earliest_time_stay() {
    let approval = &merged(&[
        "{ PluginHash = 'A', Comment = ' ', ApprovedAtUtc = 'some day' }",
        "{ PluginHash = 'A', Comment = 'first', ApprovedAtUtc = '2026-03-02' }",
        "{ PluginHash = 'A', Comment = 'second', ApprovedAtUtc = '2026-03-02T01:00:00+02:00' }",
        "{ PluginHash = 'A', ApprovedBy = 'IT', ApprovedAtUtc = '2026-03-01T23:30:00Z' }",
    ])[0];
    assert_eq!((approval.comment.as_str(), approval.approved_by.as_str()), ("first", "IT"));
    assert_eq!(approval.approved_at_utc, "2026-03-02T01:00:00+02:00");
}
