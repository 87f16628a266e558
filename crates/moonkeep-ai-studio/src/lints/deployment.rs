//! Lints on where a plugin lies, and on who vouches for it.

use moonkeep_contract::Id;
use moonkeep_host::{PluginSet, PluginType, Subject};
use moonkeep_value::{Finding, Severity};

use super::is_of_type;
use crate::codes;
use crate::plugins::{Assistant, Configuration};

const APPROVALS: &str = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";

/// A repository names its folders as it likes. Only `.config/<name>`, or a GUID for a name, shows
/// how a plugin is to be deployed.
pub(super) fn folder_name(subject: &Subject<'_>) -> Option<Finding> {
    let plugin = subject.plugin();
    let (id, folder) = (plugin.id?, std::path::absolute(&plugin.folder).ok()?);
    if plugin.findings.iter().any(|finding| finding.code == codes::MISPLACED_CONFIGURATION) {
        return None;
    }
    let name = folder.file_name()?.to_string_lossy();
    let finding = match name.trim_end_matches(".zip").parse::<Id>() {
        Ok(named) if named != id && is_of_type(subject, Configuration::TYPE) => {
            let message =
                format!("`ID` is not {named}, after which its folder or archive is named");
            Finding::warning(codes::MISPLACED_CONFIGURATION, message).with_note(
                "AI Studio then withdraws all that the plugin manages whenever it breaks",
            )
        }
        Err(_) if folder.parent()?.ends_with(".config") => {
            let message = format!("the plugin is deployed as {name:?}, and not under its `ID`");
            Finding::warning(codes::MISPLACED_CONFIGURATION, message).with_note(
                "AI Studio deletes a folder in `.config` that is not named after an assigned ID",
            )
        }
        _ => return None,
    };
    Some(finding.with_help(format!("name it after the plugin's `ID`, {id}")).at("ID".into()))
}

pub(super) fn assistant(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    if subject.plugin().content::<Assistant>().is_none() {
        return Vec::new();
    }
    let message = "this assistant's form is not checked, only its metadata and its Lua";
    let note = Finding::new(Severity::Note, codes::UNCHECKED_ASSISTANT, message);
    let findings = [note].into_iter().chain(missing_approval(subject, plugins));
    findings.map(|finding| finding.at("TYPE".into())).collect()
}

fn missing_approval(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Option<Finding> {
    let plugin = subject.plugin();
    if !plugin.authority.is_organization() || plugin.approval.is_some() {
        return None;
    }
    let help = match &plugin.hash {
        Some(hash) => format!("add \"{hash}\" to `{APPROVALS}`"),
        None => "make all its files readable, so that it has a hash".to_owned(),
    };
    // Only a configuration can approve. Without one, this is an author checking their own work.
    let could_be_approved = plugins.subjects().iter().any(|it| is_of_type(it, Configuration::TYPE));
    let severity = if could_be_approved { Severity::Warning } else { Severity::Note };
    let message = "no approval matches this assistant's hash";
    let finding = Finding::new(severity, codes::UNAPPROVED_ASSISTANT, message)
        .with_help(help)
        .with_note("any change to its Lua files changes the hash, even one of line ends");
    Some(finding)
}
