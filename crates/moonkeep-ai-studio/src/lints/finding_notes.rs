//! What AI Studio does about a fault, where Moonkeep keeps the last good version.

use moonkeep_contract::codes::{NOT_IN_RELEASE, UNUSUAL_VALUE};
use moonkeep_contract::{Contract, Target};
use moonkeep_host::{PluginSet, PluginState, Subject};
use moonkeep_plugins::Authority;
use moonkeep_settings::codes::NOT_MANAGEABLE;
use moonkeep_settings::{Claim, Setting};
use moonkeep_value::{Finding, Key, KeyPath};

use super::values::written_at;
use super::{CONFIG, SETTINGS};
use crate::{V26_8_1, V26_11_1};

const OVERRIDE: &str = ".AllowUserOverride";

/// The optional fields that make an object invalid here, with what AI Studio does instead.
const FALLBACKS: &[(&str, &str)] = &[
    ("APIKey", "AI Studio loads the provider without this key"),
    ("HFInferenceProvider", "AI Studio loads the provider with NONE in its place"),
    ("HidePolicyDefinition", "AI Studio loads the policy, and shows its rules"),
    (
        "MinimumProviderConfidence",
        "AI Studio loads the policy, and lets any provider see the documents",
    ),
    ("OutboundDataRestriction", "AI Studio loads the data source with the strictest restriction"),
];

pub(super) fn note(
    finding: &Finding,
    subject: &Subject<'_>,
    plugins: &PluginSet<'_>,
) -> Option<String> {
    match subject.plugin().state {
        PluginState::Active => note_on_entry(finding, subject, plugins),
        PluginState::LastGood => note_on_breakage(finding, subject),
        _ => None,
    }
}

fn note_on_breakage(finding: &Finding, subject: &Subject<'_>) -> Option<String> {
    let plugin = subject.plugin();
    let is_first = plugin.findings.iter().find(|it| it.is_error()) == Some(finding);
    let is_configuration = plugin.plugin_type.as_deref() == Some("CONFIGURATION");
    (is_first && is_configuration && plugin.authority != Authority::Deployed).then(|| {
        "AI Studio keeps only a deployed plugin's last good version, and counts this one as gone"
            .to_owned()
    })
}

fn note_on_entry(
    finding: &Finding,
    subject: &Subject<'_>,
    plugins: &PluginSet<'_>,
) -> Option<String> {
    let path = finding.path.as_ref()?;
    let [Key::Name(global), Key::Name(table), inner @ ..] = path.keys() else { return None };
    match inner {
        _ if global != CONFIG => None,
        [Key::Name(key), inner @ ..] if table == SETTINGS => {
            let setting = plugins.catalog().settings().get(key.trim_end_matches(OVERRIDE))?;
            let fault = SettingFault { finding, path, setting, key, is_in_item: !inner.is_empty() };
            fault.note(subject, plugins.target())
        }
        _ if finding.is_error() => {
            let contract = plugins.catalog().object_type(table).ok()?.contract();
            Some(note_on_object(finding, contract, inner, plugins.target()).to_owned())
        }
        _ => None,
    }
}

struct SettingFault<'a> {
    finding: &'a Finding,
    path: &'a KeyPath,
    setting: &'a Setting,
    /// As the plugin writes it.
    key: &'a str,
    is_in_item: bool,
}

impl SettingFault<'_> {
    fn note(&self, subject: &Subject<'_>, target: Target) -> Option<String> {
        let Self { finding, setting, key, .. } = *self;
        if finding.code == UNUSUAL_VALUE && key == "DataApp.HttpClientTimeoutSeconds" {
            return Some("AI Studio uses the nearest number within that range".to_owned());
        }
        let name_there = setting.field().history().name_in(setting.key(), target);
        let is_known =
            target.is_after(V26_11_1) || name_there == Some(key.trim_end_matches(OVERRIDE));
        let last_key = self.path.keys().last();
        let note = match key {
            _ if !finding.is_error() || finding.code == NOT_MANAGEABLE => return None,
            _ if !is_known && key.starts_with("DataVisualBriefing.") => {
                "the sample configuration of 26.8.1 names this key, but that release ignores it without a word"
            }
            _ if !is_known => "AI Studio ignores this key without a word",
            _ if key.ends_with(OVERRIDE) => "AI Studio applies the value, and locks it",
            "DataTools.MinimumProviderConfidenceByToolId" => "AI Studio refuses the whole plugin",
            _ if self.is_loose_enum(subject, target) => return None,
            _ if self.is_newer_field(last_key) => {
                "AI Studio ignores this field, and applies the rest"
            }
            _ if self.is_in_item => "AI Studio drops this item, and applies the rest",
            _ if self.is_odd_table(subject) => "AI Studio applies what it can read of this table",
            _ => match subject.kept_claim(setting) {
                Some(Claim::Lock(_)) => {
                    "the last good value stays locked here, but AI Studio releases the lock"
                }
                Some(_) => "the last good value stays here, but AI Studio withdraws it",
                None => "AI Studio treats the key as absent, and releases any lock that it had",
            },
        };
        Some(note.to_owned())
    }

    /// 26.8.1 also reads an enum from a number or from several names, to an effect unknown here.
    fn is_loose_enum(&self, subject: &Subject<'_>, target: Target) -> bool {
        let is_loose = |text: &str| text.contains(',') || text.trim().parse::<i32>().is_ok();
        let is_enum = ["enum", "oneOf"].iter().any(|it| self.contract().schema().get(it).is_some());
        is_enum
            && !target.is_after(V26_8_1)
            && written_at(subject, self.path).as_str().is_some_and(is_loose)
    }

    /// A table where one belongs, but with holes or the wrong kind of keys.
    fn is_odd_table(&self, subject: &Subject<'_>) -> bool {
        self.contract().is_table() && written_at(subject, self.path).entries().is_some()
    }

    fn contract(&self) -> &Contract {
        self.setting.field().contract()
    }

    fn is_newer_field(&self, last_key: Option<&Key>) -> bool {
        let is_in_record = self.is_in_item && self.contract().is_list();
        is_in_record
            && self.finding.code == NOT_IN_RELEASE
            && matches!(last_key, Some(Key::Name(_)))
    }
}

/// `inner` leads from the table to the fault.
fn note_on_object(
    finding: &Finding,
    contract: &Contract,
    inner: &[Key],
    target: Target,
) -> &'static str {
    let has_secret = contract.fields().iter().any(|field| field.contract().is_secret());
    let deletion = match (inner.is_empty(), has_secret) {
        (true, _) => "AI Studio may delete this table's objects from every device that has them",
        (false, true) => "AI Studio deletes the object from every device that has it, with its key",
        (false, false) => "AI Studio deletes the object from every device that has it",
    };
    let [_, Key::Name(name), deeper @ ..] = inner else { return deletion };
    let field = contract.fields().iter().find(|field| field.name() == name);
    let is_newer = field.is_some_and(|it| it.history().name_in(name, target).is_none());
    let is_in_optional = !deeper.is_empty() && field.is_some_and(|it| !it.is_required());
    if finding.code == NOT_IN_RELEASE && (is_newer || is_in_optional) {
        return "AI Studio ignores this field, and applies the rest of the object";
    }
    FALLBACKS.iter().find(|(field, _)| field == name).map_or(deletion, |(_, fallback)| fallback)
}
