//! Lints on where a plugin lies.

use moonkeep_contract::Id;
use moonkeep_host::{PluginType, Subject};
use moonkeep_value::Finding;

use super::is_of_type;
use crate::codes;
use crate::plugins::Configuration;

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
