//! Managed settings and model plugins, as they reach the gate.

use std::fs;

use moonkeep_ai_studio::guard;
use moonkeep_ai_studio::objects::DataSource;
use moonkeep_guard::{
    Binding, ConfidenceLevel, Gate, OutboundRestriction, Refusal, Registry, Request, Restrictions,
    Tool,
};
use moonkeep_host::{Checker, Error, Host, PluginState};

use crate::support::{CATALOG, Home};

const PROVIDERS: &str = r#"
local function provider(n, name, family, model, overrides)
  return {
    Id = id(n), InstanceName = name, UsedLLMProvider = family, Host = "NONE", Hostname = "",
    Model = { Id = model, DisplayName = model }, CapabilityOverrides = overrides,
  }
end
CONFIG.LLM_PROVIDERS = {
  provider(11, "Paris", "MISTRAL", "acme-large"),
  provider(12, "Texas", "X", "acme-small"),
  provider(13, "Tuned", "X", "acme-small", { FUNCTION_CALLING = true, CONTEXT_WINDOW = 500 }),
}
S = CONFIG.SETTINGS
"#;

fn configured(settings: &str) -> Home {
    Home::with(&[&format!("{PROVIDERS}{settings}")])
}

/// A model plugin whose one entry is for `acme-small`, which cannot call tools.
fn models(number: u8, priority: i8, window: u32) -> String {
    format!(
        r#"ID, TYPE, PRIORITY = id({number}), "MODEL", {priority}
        MODELS = {{{{
          PATTERN = "acme-small", CAPABILITIES = {{ "TEXT_INPUT" }}, CONTEXT_WINDOW = {window},
          SOURCE_URL = "https://example.org", SOURCE_CHECKED_ON = "2026-11-02",
        }}}}"#
    )
}

fn role() -> &'static Binding<Host, Error> {
    CATALOG.role().unwrap()
}

/// The verdicts on the tools `mail` and `web`, asked as a feature asks that knows only the role.
fn verdicts(host: &Host, provider: &str) -> [&'static str; 2] {
    let registry = Registry::new([Tool::new("mail"), Tool::new("web")], []);
    let (policy, provider) = (role().policy(host), role().provider(host, provider).unwrap());
    let (gate, conversation) = (Gate::new(&registry, &policy), Restrictions::default());
    let request = Request::new("chat", &provider, &conversation);
    ["mail", "web"]
        .map(|tool| gate.check(tool, &request).map_or_else(|block| block.code(), |_| "ok"))
}

#[test]
fn the_switches_reach_the_gate() {
    let home = configured(r#"S["DataTools.DisabledToolIds"] = { "web" }"#);
    let host = home.open();
    assert_eq!(verdicts(&host, "Paris"), ["ok", "TOOL_SWITCHED_OFF"]);
    host.set(role().user_disabled_key(), ["mail", "web"]).unwrap();
    assert_eq!(verdicts(&host, "Paris"), ["TOOL_SWITCHED_OFF_BY_USER", "TOOL_SWITCHED_OFF"]);
    host.set("DataTools.EnableTools", false).unwrap();
    assert_eq!(verdicts(&host, "Paris"), ["TOOLS_SWITCHED_OFF"; 2]);
    assert_eq!(
        role().provider(&host, "Pariss").unwrap_err().hint().unwrap(),
        "did you mean `Paris`?"
    );
}

#[test]
fn the_scheme_and_the_minimums_reach_the_gate() {
    let home = configured(
        r#"S["DataConfidence.ConfidenceScheme"] = "CUSTOM"
        S["DataConfidence.CustomConfidenceScheme"] = { MISTRAL = "MEDIUM", X = "LOW" }
        S["DataConfidence.GlobalMinimumConfidence"] = "MODERATE"
        S["DataTools.MinimumProviderConfidenceByToolId"] = { mail = "medium" }"#,
    );
    let (host, too_low) = (home.open(), "PROVIDER_CONFIDENCE_TOO_LOW");
    assert_eq!(
        [verdicts(&host, "Paris"), verdicts(&host, "Texas")],
        [["ok", "ok"], [too_low, "ok"]]
    );
    host.set("DataConfidence.EnforceGlobalMinimumConfidence", true).unwrap();
    assert_eq!([verdicts(&host, "Paris"), verdicts(&host, "Texas")], [["ok"; 2], [too_low; 2]]);
}

#[test]
fn data_sources_are_restricted_by_themselves_and_by_the_settings() {
    let home = configured(
        r#"local function source(n, policy)
          return {
            Id = id(n), Name = policy, Type = "ERI_V1", Hostname = "https://example.org", Port = 443,
            AuthMethod = "NONE", SelectedRetrievalId = "all", MaxMatches = 5,
            SecurityPolicy = policy, OutboundDataRestriction = "UNRESTRICTED",
          }
        end
        CONFIG.DATA_SOURCES = { source(21, "ALLOW_ANY"), source(22, "SELF_HOSTED") }
        S["DataSourceSecuritySettings.TrustedProviderIds"] = { id(11) }"#,
    );
    let host = home.open();
    let restrictions = |index: usize| {
        guard::data_source(&host.objects::<DataSource>()[index])
            .restrictions(&guard::policy(&host))
            .unwrap()
    };
    assert_eq!(restrictions(0).outbound(), OutboundRestriction::Unrestricted);
    host.set("DataSourceSecuritySettings.MinimumOutboundDataRestriction", "ONLY_LINKS_FROM_CHAT")
        .unwrap();
    assert_eq!(restrictions(0).outbound(), OutboundRestriction::OnlyLinksFromChat);

    let (policy, provider) =
        (guard::policy(&host), |name| guard::find_provider(&host, name).unwrap());
    assert_eq!(policy.admit(&provider("Paris"), &restrictions(1)), Ok(()));
    assert_eq!(policy.admit(&provider("Texas"), &restrictions(1)), Err(Refusal::NotSelfHosted));
    assert_eq!(policy.confidence(&provider("Paris")), ConfidenceLevel::Medium);
}

#[test]
fn model_plugins_and_overrides_make_the_profile() {
    let home = configured("");
    home.deploy("high", &models(2, 1, 200));
    home.deploy("low", &models(3, 0, 100));
    home.deploy("../../local", &models(4, 9, 900));
    let host = home.open();
    let window = |name| guard::find_provider(&host, name).unwrap().profile().context_window();
    assert_eq!(["Paris", "Texas", "Tuned"].map(window), [None, Some(200), Some(500)]);
    assert_eq!(
        guard::profile(&host, &host.objects()[1].fields, Some(300)).context_window(),
        Some(300)
    );
    let mail = ["Paris", "Texas", "Tuned"].map(|name| verdicts(&host, name)[0]);
    assert_eq!(mail, ["ok", "MODEL_CANNOT_USE_TOOLS", "ok"]);

    for folder in ["high", "low"] {
        fs::remove_dir_all(home.folder(folder)).unwrap();
    }
    host.reload().unwrap();
    assert_eq!(window("Texas"), Some(900));
}

#[test]
fn check_gives_the_line_of_each_fault_in_a_model_plugin() {
    let home = Home::with(&[
        r#"TYPE = "MODEL"; MODELS = require("models")"#,
        r#"TYPE = "MODEL"
MODELS = {
  {
    PATTERN = "Acme Small",
    CAPABILITIES = { "TEXT_INPUT" }, SOURCE_URL = "https://example.org",
    SOURCE_CHECKED_ON = "02.11.2026",
  },
}"#,
    ]);
    home.write("1/models.lua", "return {\n  { PATTERN = 'acme',\n    REASONING = 'ALWAYZ' },\n}");
    let folder = home.folder("").components().collect::<std::path::PathBuf>();
    let findings = Checker::new(CATALOG.clone()).check(&[&folder]).findings;
    let lines = findings.iter().map(|it| format!("{it}\n").replace(folder.to_str().unwrap(), ""));
    insta::assert_snapshot!(lines.collect::<String>().replace('\\', "/"), @r#"
    /1/models.lua:2:3: `MODELS[1]` lacks the field `CAPABILITIES`; set `CAPABILITIES` to a list of at least 1 item
    /1/models.lua:2:3: `MODELS[1]` lacks the field `SOURCE_URL`; set `SOURCE_URL` to a non-blank string
    /1/models.lua:2:3: `MODELS[1]` lacks the field `SOURCE_CHECKED_ON`; set `SOURCE_CHECKED_ON` to a string
    /1/models.lua:3:17: `MODELS[1].REASONING` must be one of NONE, OPTIONAL, ON_BY_DEFAULT, ALWAYS, found "ALWAYZ"; did you mean "ALWAYS"?
    /2/plugin.lua:13:15: `MODELS[1].PATTERN` is not normalized, so it would never match; write "acme-small"
    /2/plugin.lua:15:25: `MODELS[1].SOURCE_CHECKED_ON` is not a date; write it as "YYYY-MM-DD"
    "#);
    assert!(home.open().plugins().iter().all(|plugin| plugin.state == PluginState::Active));
}

#[test]
fn a_model_plugin_needs_its_list_and_a_release_that_knows_the_type() {
    let home = Home::with(&[r#"TYPE, MODEL = "MODEL", {}"#]);
    insta::assert_snapshot!(home.findings_for("latest"), @r"
    error: `MODELS` must be a list of tables, found nothing
    warning: nothing reads the global `MODEL`
    ");
    assert_eq!(home.open().plugins()[0].state, PluginState::Broken);

    let home = Home::with(&[&models(1, 0, 100)]);
    assert_eq!(home.findings_for("latest"), "");
    insta::assert_snapshot!(home.findings_for("26.8.1"), @"error: `MODEL` is newer than release 26.8.1");
}
