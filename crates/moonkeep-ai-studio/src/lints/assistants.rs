//! Lints on assistants: what they refer to, what they do at first, and who vouches for them.

use moonkeep_contract::{Found, Id};
use moonkeep_host::codes::DANGLING_REFERENCE;
use moonkeep_host::{PluginSet, PluginType, Subject};
use moonkeep_objects::Descriptor as _;
use moonkeep_plugins::disk;
use moonkeep_value::{Finding, KeyPath, Severity};

use super::is_of_type;
use crate::assistant::{ASSISTANT, Body, Form, Image, Launcher, Session};
use crate::codes;
use crate::objects::{ChatTemplate, DataSource, LlmProvider, Profile};
use crate::plugins::{Assistant, Configuration};

const APPROVALS: &str = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";

pub(super) fn all(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    // One that cannot be used has its errors, and is not offered for approval.
    let Some(definition) = subject.plugin().content::<Assistant>().and_then(Assistant::definition)
    else {
        return Vec::new();
    };
    let mut findings = match &definition.body {
        Body::Form(form) => [images(form, subject), Session::try_out(subject.plugin())].concat(),
        Body::Launcher(launcher) => references(launcher, plugins),
    };
    if !findings.iter().any(Finding::is_error) {
        findings.extend(missing_approval(subject, plugins).map(|it| it.at("TYPE".into())));
    }
    findings
}

fn images(form: &Form, subject: &Subject<'_>) -> Vec<Finding> {
    let findings = form.components().filter_map(|component| {
        let note = |message: &str| Finding::new(Severity::Note, codes::UNREVIEWED_IMAGE, message);
        let finding = match component.image()? {
            Image::File(path)
                if matches!(disk::look_up(subject.files(), &path), Found::File(_)) =>
            {
                note("an approval does not cover this image, since the hash has only the Lua files")
                    .with_help("review its changes by hand, or embed it as a `data:` URL")
            }
            Image::File(path) => Finding::warning(
                codes::INVALID_FORM,
                format!("the image {path:?} is not in the plugin"),
            )
            .with_help("correct the path and its letter case, or add the file"),
            Image::Remote(_) => note(
                "AI Studio fetches this image whenever the form opens, which its server can see",
            )
            .with_help("put it into the plugin, and write `plugin://`"),
            Image::Data(_) => return None,
        };
        Some(finding.at(component.path_of("Src")))
    });
    findings.collect()
}

fn references(launcher: &Launcher, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let path = |field| KeyPath::from(ASSISTANT).join(field);
    let single = [
        (LlmProvider::TABLE, path("ProviderId"), launcher.provider),
        (Profile::TABLE, path("ProfileId"), launcher.profile),
        (ChatTemplate::TABLE, path("ChatTemplateId"), launcher.chat_template),
    ];
    let sources = (1..)
        .zip(&launcher.data_sources)
        .map(|(index, id)| (DataSource::TABLE, path("DataSourceIds").join(index), Some(*id)));
    let findings = single.into_iter().chain(sources).filter_map(|(table, path, id)| {
        let id = id.filter(|id| *id != Id::NIL && plugins.authors(table, *id).next().is_none())?;
        let finding = Finding::new(
            severity(plugins),
            DANGLING_REFERENCE,
            format!("`{path}` refers to {id}, which is not in {table}"),
        );
        Some(
            finding
                .with_help("correct the ID, or check it with the configuration that has the object")
                .with_note("AI Studio does not open the chat")
                .at(path),
        )
    });
    findings.collect()
}

/// Only a configuration approves, or brings objects. Without one, this is an author checking their
/// own work.
fn severity(plugins: &PluginSet<'_>) -> Severity {
    let has_configuration = plugins.subjects().iter().any(|it| is_of_type(it, Configuration::TYPE));
    if has_configuration { Severity::Warning } else { Severity::Note }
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
    let message = "no approval matches this assistant's hash";
    let finding = Finding::new(severity(plugins), codes::UNAPPROVED_ASSISTANT, message)
        .with_help(help)
        .with_note("any change to its Lua files changes the hash, even one of line ends");
    Some(finding)
}
