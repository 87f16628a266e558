//! Lints on values that Moonkeep reads more kindly than AI Studio does.

use moonkeep_contract::codes::{INVALID_PATH, NOT_IN_RELEASE, WRONG_TYPE};
use moonkeep_contract::{Found, Id, Marked, Marker, PluginPath};
use moonkeep_host::{PluginSet, SettingClaim, Subject};
use moonkeep_objects::Descriptor as _;
use moonkeep_plugins::disk;
use moonkeep_value::{Finding, Key, KeyPath, Remedy, Value, decode_text};

use super::CONFIG;
use crate::objects::ChatTemplate;
use crate::{V26_8_1, V26_9_1, V26_10_1, codes};

/// The fields in which a quoted number or boolean is a bad value, each with what comes of that.
const UNQUOTED: &[(&str, &str, &str)] = &[
    ("INTRODUCTIONS", "Index", "AI Studio drops the entry"),
    ("MAILBOX_PROVIDERS", "Port", "AI Studio drops the entry"),
    ("DOCUMENT_ANALYSIS_POLICIES", "HidePolicyDefinition", "AI Studio shows the policy's rules"),
];

/// The one reference that AI Studio is known to compare in any letter case.
const CASELESS_REFERENCES: &str = "DataSourceSecuritySettings.TrustedProviderIds";

pub(super) fn letter_case(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let (target, mut findings) = (plugins.target(), Vec::new());
    if target.is_after(V26_8_1) {
        return findings;
    }
    for global in ["CATEGORIES", "TARGET_GROUPS"] {
        for (index, item) in (1..).zip(subject.global(global).as_list().unwrap_or_default()) {
            let path = KeyPath::from(global).join(index);
            let Some(written) = item.as_str().map(str::trim) else { continue };
            let right = written.to_ascii_uppercase();
            // An unknown name has its finding already.
            let is_reported = |it: &Finding| it.path.as_ref() == Some(&path);
            if right != written && !subject.plugin().findings.iter().any(is_reported) {
                let message = format!("release {target} knows {written:?} only in upper case");
                let finding = Finding::warning(codes::LETTER_CASE, message)
                    .with_help(format!("write {right:?}"))
                    .with_note("it drops the name, and refuses a plugin that is left with none");
                findings.push(finding.at(path));
            }
        }
    }
    findings
}

pub(super) fn empty_ids(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let target = plugins.target();
    // Lua cannot write nil as a value, so only an ID given as "" is read as null.
    let empty = subject.claims().filter(|it| it.claim.value().is_null());
    let findings =
        empty.filter(|_| !target.is_after(V26_10_1)).map(|SettingClaim { path, .. }| {
            Finding::error(
                NOT_IN_RELEASE,
                format!("release {target} takes no empty string for an ID"),
            )
            .with_help("write a GUID, remove the line, or target a later release")
            .with_note("AI Studio treats the key as absent, and so leaves the choice to the user, whatever its sample says")
            .at(path.clone())
        });
    findings.collect()
}

/// Looks at every secret and every reference.
pub(super) fn marked_strings(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let target = plugins.target();
    let of_settings = subject.claims().map(|SettingClaim { setting, claim, path, .. }| {
        (setting.field().contract(), claim.value(), path, setting.key() == CASELESS_REFERENCES)
    });
    let of_entries = subject.entries().map(|it| (it.contract, it.fields, it.path, false));
    let mut findings = Vec::new();
    for (contract, value, path, ignores_case) in of_settings.chain(of_entries) {
        for Marked { marker, path: inner, text, .. } in contract.marked(value) {
            let finding = match marker {
                Marker::Reference(_) => odd_reference(text, ignores_case),
                Marker::Secret if text.starts_with("ENC:v2:") && !target.is_after(V26_9_1) => {
                    let message = format!("release {target} cannot decrypt `ENC:v2:` values");
                    let help = format!("encrypt it anew, for the target {target}");
                    let finding = Finding::error(NOT_IN_RELEASE, message).with_help(help);
                    Some(finding.with_remedy(Remedy::EncryptSecret))
                }
                _ => None,
            };
            // A set is stored in its own order, so an item's index would point at the wrong line.
            let named = inner.keys().iter().take_while(|key| matches!(key, Key::Name(_)));
            findings.extend(
                finding.map(|it| it.at(path.keys().iter().chain(named).cloned().collect())),
            );
        }
    }
    findings
}

/// Most references are read as GUIDs, and have the usual spelling by now. The others are kept as
/// text, and AI Studio compares them as text.
fn odd_reference(text: &str, ignores_case: bool) -> Option<Finding> {
    let usual = text.parse::<Id>().ok()?.to_string();
    if usual == text || ignores_case && usual.eq_ignore_ascii_case(text) {
        return None;
    }
    let message = format!("AI Studio keeps {text:?} as written, and may not find its object");
    Some(Finding::warning(codes::REFERENCE_SPELLING, message).with_help(format!("write {usual:?}")))
}

pub(super) fn quoted_scalars(subject: &Subject<'_>) -> Vec<Finding> {
    let findings = subject.entries().filter_map(|entry| {
        let (_, field, fate) = UNQUOTED.iter().find(|(table, ..)| *table == entry.table)?;
        let path = entry.path.join(*field);
        written_at(subject, &path).as_str()?;
        let finding = Finding::warning(WRONG_TYPE, format!("`{path}` is written in quotes"));
        Some(finding.with_help("remove the quotes").with_note(*fate).at(path))
    });
    findings.collect()
}

/// AI Studio does not mind a missing attachment, so loading does not either.
pub(super) fn attachments(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in subject.entries().filter(|entry| entry.table == ChatTemplate::TABLE) {
        let path = entry.path.join("FileAttachments");
        for (index, written) in (1..).zip(written_at(subject, &path).as_list().unwrap_or_default())
        {
            let file = written.as_str().and_then(|it| it.parse::<PluginPath>().ok());
            let Some(file) = file.filter(|it| !it.is_empty() && it.is_relative()) else { continue };
            let cause = match disk::look_up(subject.files(), &file.as_str().replace('\\', "/")) {
                Found::Nothing => "is not in the plugin",
                Found::Folder => "is a folder",
                _ => continue,
            };
            let finding = Finding::warning(
                INVALID_PATH,
                format!("the attachment {:?} {cause}", file.as_str()),
            );
            findings.push(
                finding
                    .with_help("correct the path and its letter case, or add the file")
                    .at(path.join(index)),
            );
        }
    }
    findings
}

pub(super) fn icons(subject: &Subject<'_>) -> Vec<Finding> {
    let findings = subject.entries().filter_map(|entry| {
        // Loading has made sure that this is a small file inside the plugin.
        let file = subject.files().join(entry.fields["IconPath"].as_str()?);
        let cause = svg_fault(&std::fs::read(file).ok()?)?;
        let finding = Finding::warning(INVALID_PATH, format!("the icon is not valid SVG: {cause}"));
        let finding = finding.with_help("export it again").with_note("AI Studio ignores the icon");
        Some(finding.at(entry.path.join("IconPath")))
    });
    findings.collect()
}

fn svg_fault(bytes: &[u8]) -> Option<String> {
    let text = match decode_text(bytes) {
        Ok(text) => text,
        Err(error) => return Some(error.to_string()),
    };
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    match roxmltree::Document::parse_with_options(&text, options) {
        Ok(document) if document.root_element().tag_name().name() == "svg" => None,
        Ok(_) => Some("its root element is not `svg`".to_owned()),
        Err(error) => Some(error.to_string()),
    }
}

/// What the plugin wrote at `path`, which starts with `CONFIG`.
pub(super) fn written_at<'a>(subject: &Subject<'a>, path: &KeyPath) -> &'a Value {
    path.keys().iter().skip(1).fold(subject.global(CONFIG), |table, key| match key {
        Key::Name(name) => &table[name.as_str()],
        Key::Index(index) => {
            let position = usize::try_from(*index).ok().and_then(|it| it.checked_sub(1));
            position.and_then(|it| table.as_list()?.get(it)).unwrap_or(&Value::Nil)
        }
    })
}
