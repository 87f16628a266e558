//! Each note on what AI Studio would do instead, present and absent.

use moonkeep_host::{Change, Checker, Report, Scenario};

use crate::support::{CATALOG, Home, id, provider};

const OLD: &str = "26.8.1";
const LOCK: &str = "S['DataApp.StartPage'] = 'CHAT'\n";
const DEFAULT: &str =
    "S['DataApp.StartPage'] = 'CHAT'\nS['DataApp.StartPage.AllowUserOverride'] = true\n";

fn home(plugins: &[&str]) -> Home {
    let plugins: Vec<String> =
        plugins.iter().map(|it| format!("S = CONFIG.SETTINGS\n{it}")).collect();
    Home::with(&plugins.iter().map(String::as_str).collect::<Vec<_>>())
}

fn compare(from: &[&str], to: &[&str], target: &str) -> Report {
    let (from, to) = (home(from), home(to));
    let checker = Checker::new(CATALOG.clone()).target(target.parse().unwrap());
    checker.compare(&[from.folder("")], &[to.folder("")])
}

fn on_findings(report: &Report) -> String {
    assert_ne!(report.findings, []);
    let notes =
        report.findings.iter().flat_map(|it| &it.notes).filter(|it| it.contains("AI Studio"));
    notes.cloned().collect::<Vec<_>>().join(" | ")
}

fn on_changes(report: &Report) -> String {
    assert_ne!(report.changes, []);
    let notes = report.changes.iter().flat_map(|change| match change {
        Change::Setting(change) => change.notes.clone(),
        Change::Object(change) => change.notes.clone(),
        _ => unreachable!(),
    });
    notes.collect::<Vec<_>>().join(" | ")
}

fn on_fault(lua: &str, target: &str) -> String {
    on_findings(&compare(&[""], &[lua], target))
}

fn on_change(from: &str, to: &str) -> String {
    on_changes(&compare(&[from], &[to], "latest"))
}

#[test]
fn an_invalid_value_releases_its_lock() {
    let after = |from: &str| compare(&[from], &["S['DataApp.StartPage'] = 'CHATT'"], "latest");
    assert_eq!(after(LOCK).changes, []);
    insta::assert_snapshot!([LOCK, DEFAULT, ""].map(|it| on_findings(&after(it))).join("\n"), @r"
    the last good value stays locked here, but AI Studio releases the lock
    the last good value stays here, but AI Studio withdraws it
    AI Studio treats the key as absent, and releases any lock that it had
    ");
}

#[test]
fn other_faults_in_settings_have_other_effects() {
    let faults = [
        ("S['DataApp.HiddenAssistants'] = { 'ERI_ASSISTANT', 'NOPE' }", "latest"),
        (&format!("{LOCK}S['DataApp.StartPage.AllowUserOverride'] = 'yes'"), "latest"),
        ("S['DataTools.MinimumProviderConfidenceByToolId'] = { web = 'TOP' }", "latest"),
        ("S['DataApp.HttpClientTimeoutSeconds'] = 5", "latest"),
        ("S['DataApp.HiddenAssistants'] = { 'ERI_ASSISTANT', all = true }", "latest"),
        ("S['DataTools.EnableTools'] = false", OLD),
        (
            "S['DataAssistantPluginAudit.EnterpriseApprovedPlugins'] = { { PluginHash = 'A', Activate = true } }",
            OLD,
        ),
    ];
    insta::assert_snapshot!(faults.map(|(lua, target)| on_fault(lua, target)).join("\n"), @r"
    AI Studio drops this item, and applies the rest
    AI Studio applies the value, and locks it
    AI Studio refuses the whole plugin
    AI Studio uses the nearest number within that range
    AI Studio applies what it can read of this table
    AI Studio ignores this key without a word
    AI Studio ignores this field, and applies the rest
    ");
}

#[test]
fn a_fault_with_the_same_effect_or_an_unknown_one_has_no_note() {
    assert_eq!(on_fault("S['DataApp.StartPgae'] = 'CHAT'", "latest"), "");
    assert_eq!(on_fault("S['DataTools.UserDisabledToolIds'] = {}", "latest"), "");
    assert_eq!(
        on_fault("S['DataRetrievalContextValidation.NumParallelValidations'] = 0", "latest"),
        ""
    );
    assert_eq!(on_fault("S['DataApp.StartPage'] = '1'", OLD), "");
    assert_eq!(on_fault(&provider("AllowUserProvidedAPIKey = 7"), "latest"), "");
    assert_eq!(on_fault("CONFIG.INTRODUCTIONS = { { Id = id(7) } }", "latest"), "");
    assert_eq!(on_fault("VERSION = 'one'", "latest"), "");
}

#[test]
fn an_invalid_object_is_deleted_unless_ai_studio_forgives_the_field() {
    let policy = |field: &str| {
        format!(
            "CONFIG.DOCUMENT_ANALYSIS_POLICIES = {{ {{ Id = id(7), PolicyName = 'N',
            PolicyDescription = 'D', AnalysisRules = 'A', OutputRules = 'O', {field} }} }}"
        )
    };
    let source =
        "CONFIG.DATA_SOURCES = { { Id = id(7), Name = 'N', Type = 'ERI_V1', Hostname = 'h',
        Port = 1, MaxMatches = 1, AuthMethod = 'NONE', SecurityPolicy = 'ALLOW_ANY',
        SelectedRetrievalId = 'r', OutboundDataRestriction = 'LOOSE' } }";
    let faults = [
        (provider("Host = 'VLM'"), "latest"),
        (provider("Host = 'LLMMAN'"), OLD),
        (policy("PolicyName = ''"), "latest"),
        ("CONFIG.PROFILES = 'none'".to_owned(), "latest"),
        (provider("APIKey = 'sk-plain'"), "latest"),
        (provider("HFInferenceProvider = 'CHEAPEST'"), OLD),
        (provider("PromptForUserAPIKey = true"), OLD),
        (provider("CapabilityOverrides = { FUNCTION_CALLING = true }"), OLD),
        (policy("MinimumProviderConfidence = 'TOP'"), "latest"),
        (policy("HidePolicyDefinition = 1"), "latest"),
        (source.to_owned(), "latest"),
    ];
    insta::assert_snapshot!(faults.map(|(lua, target)| on_fault(&lua, target)).join("\n"), @r"
    AI Studio deletes the object from every device that has it, with its key
    AI Studio deletes the object from every device that has it, with its key
    AI Studio deletes the object from every device that has it
    AI Studio may delete this table's objects from every device that has them
    AI Studio loads the provider without this key
    AI Studio loads the provider with NONE in its place
    AI Studio ignores this field, and applies the rest of the object
    AI Studio ignores this field, and applies the rest of the object
    AI Studio loads the policy, and lets any provider see the documents
    AI Studio loads the policy, and shows its rules
    AI Studio loads the data source with the strictest restriction
    ");
}

#[test]
fn only_a_deployed_plugin_survives_its_breakage() {
    let home = home(&[LOCK]);
    let host = home.open();
    let source = std::fs::read_to_string(home.folder("1/plugin.lua")).unwrap();
    home.write("1/plugin.lua", "CONFIG[");
    assert_eq!(on_findings(&host.plan(&Scenario::default()).unwrap()), "");

    std::fs::remove_dir_all(home.folder("1")).unwrap();
    let local = home.path().join("plugins/mine");
    std::fs::create_dir(&local).unwrap();
    std::fs::write(local.join("plugin.lua"), source).unwrap();
    host.reload().unwrap();
    std::fs::write(local.join("plugin.lua"), "CONFIG[").unwrap();
    insta::assert_snapshot!(on_findings(&host.plan(&Scenario::default()).unwrap()), @"AI Studio keeps only a deployed plugin's last good version, and counts this one as gone");
}

#[test]
fn a_withdrawn_preview_feature_stays_on() {
    let rag = "S['DataApp.EnabledPreviewFeatures'] = { 'PRE_RAG_2024' }";
    insta::assert_snapshot!(on_change(rag, ""), @"in AI Studio, a withdrawn preview feature stays on until the user switches it off");
    assert_eq!(on_change("", rag), "");
    assert_eq!(on_change("S['DataApp.HiddenAssistants'] = { 'ERI_ASSISTANT' }", ""), "");
}

#[test]
fn a_default_over_a_lock_resets_the_users_choice() {
    let stronger = &format!("{DEFAULT}PRIORITY = 1");
    insta::assert_snapshot!(on_changes(&compare(&[LOCK], &[LOCK, stronger], "latest")), @r#"AI Studio applies the lock of "Test" first, which resets the user's choice on every reload"#);
    assert_eq!(on_changes(&compare(&[DEFAULT], &[DEFAULT, stronger], "latest")), "");
}

#[test]
fn an_editable_default_ends_differently() {
    insta::assert_snapshot!([LOCK, ""].map(|to| on_change(DEFAULT, to)).join("\n"), @r"
    in AI Studio, users who chose another value do not get it back when the lock ends
    in AI Studio, a withdrawn default can stay in force
    ");
    assert_eq!(on_change(LOCK, DEFAULT) + &on_change(LOCK, "") + &on_change("", LOCK), "");
}

#[test]
fn a_stored_key_goes_by_the_providers_name() {
    let (shared, own) = ("APIKey = SECRET", "AllowUserProvidedAPIKey = true");
    let renamed = |key: &str| provider(&format!("{key}, InstanceName = 'Other'"));
    insta::assert_snapshot!(on_change(&provider(shared), &provider(own)), @"AI Studio goes on using the key that it has stored; revoke it at the provider");
    insta::assert_snapshot!(on_change(&provider(own), &renamed(own)), @"AI Studio finds a key by the provider's name, so users must enter theirs again");
    assert_eq!(on_change(&provider(shared), &renamed(shared)), "");
    assert_eq!(on_change(&provider(own), &provider(shared)), "");
    assert_eq!(on_change(&provider(shared), ""), "");
}

#[test]
fn a_users_object_is_overwritten_for_good() {
    let own = home(&[]);
    let host = own.open();
    let fields = serde_json::json!({ "Name": "Mine", "NeedToKnow": "", "Actions": "" });
    let mine = host.edit(|edit| edit.add_object("PROFILES", &fields)).unwrap();
    let plan_with = |id: &str| {
        let next = home(&[&format!(
            "CONFIG.PROFILES = {{ {{ Id = '{id}', Name = 'Ours', NeedToKnow = '', Actions = '' }} }}"
        )]);
        on_changes(&host.plan(&Scenario::default().with(next.folder(""))).unwrap())
    };
    insta::assert_snapshot!(plan_with(&mine.to_string()), @"AI Studio overwrites the user's object, which never returns");
    assert_eq!(plan_with(&id(7)), "");
}
