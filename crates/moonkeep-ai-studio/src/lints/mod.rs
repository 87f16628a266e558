//! What Moonkeep would run and AI Studio would not, or not in the same way.
//!
//! Together with the releases in the declarations, this keeps a promise: a plugin without errors or
//! warnings for a release loads there, and every line of it takes effect.

mod assistants;
mod built_in_tools;
mod change_notes;
mod deployment;
mod finding_notes;
mod languages;
mod overlaps;
mod slips;
mod source;
mod values;

use moonkeep_contract::Target;
use moonkeep_contract::codes::NOT_IN_RELEASE;
use moonkeep_host::{Change, Lints, PluginSet, PluginState, Subject};
use moonkeep_snippet::global_uses;
use moonkeep_value::{Finding, Severity};

use crate::codes;

const CONFIG: &str = "CONFIG";
const SETTINGS: &str = "SETTINGS";

/// The types that AI Studio runs. A binary may add others to the catalog.
const TYPES: &[&str] = &["CONFIGURATION", "LANGUAGE", "ASSISTANT", "MODEL"];

pub(crate) struct StudioLints;

impl Lints for StudioLints {
    fn lint(&self, subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
        if !is_for_ai_studio(subject) {
            return Vec::from_iter(foreign_type(subject, plugins.target()));
        }
        let uses: Vec<_> = subject.sources().iter().flat_map(global_uses).collect();
        let mut findings = Vec::new();
        findings.extend(source::literal_id(subject));
        findings.extend(source::newer_lua(subject, &uses));
        findings.extend(slips::undefined_globals(subject, &uses));
        findings.extend(slips::overwritten(subject));
        findings.extend(slips::server_addresses(subject));
        findings.extend(slips::placeholders(subject));
        findings.extend(values::letter_case(subject, plugins));
        findings.extend(values::empty_ids(subject, plugins));
        findings.extend(values::marked_strings(subject, plugins));
        findings.extend(values::quoted_scalars(subject));
        findings.extend(values::icons(subject));
        findings.extend(deployment::folder_name(subject));
        findings.extend(values::attachments(subject));
        findings.extend(built_in_tools::names_and_values(subject));
        findings.extend(languages::against_base(subject, plugins));
        findings.extend(assistants::all(subject, plugins));
        findings.extend(overlaps::locks_under_defaults(subject, plugins));
        findings.extend(overlaps::repeated_texts(subject, plugins));
        findings
    }

    fn note_on_finding(
        &self,
        finding: &Finding,
        subject: &Subject<'_>,
        plugins: &PluginSet<'_>,
    ) -> Option<String> {
        finding_notes::note(finding, subject, plugins)
    }

    fn note_on_change(&self, change: &Change, plugins: &PluginSet<'_>) -> Option<String> {
        change_notes::note(change, plugins)
    }
}

fn is_for_ai_studio(subject: &Subject<'_>) -> bool {
    subject.global("TYPE").as_str().is_some_and(|name| TYPES.contains(&name))
}

fn is_of_type(subject: &Subject<'_>, name: &str) -> bool {
    subject.global("TYPE").as_str() == Some(name)
}

/// A plugin of a type that only Moonkeep runs is no fault in itself. It is one for whoever names a
/// release of AI Studio.
fn foreign_type(subject: &Subject<'_>, target: Target) -> Option<Finding> {
    let plugin = subject.plugin();
    let name = plugin.plugin_type.as_ref().filter(|_| plugin.state == PluginState::Active)?;
    let message = format!("AI Studio runs no plugins of the type {name:?}");
    let finding = match target {
        Target::Latest => Finding::new(Severity::Note, codes::MOONKEEP_ONLY, message),
        _ => Finding::error(NOT_IN_RELEASE, message)
            .with_help("leave it out of what you deploy to AI Studio"),
    };
    Some(finding.at("TYPE".into()))
}
