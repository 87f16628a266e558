//! Lints on what AI Studio makes of two plugins that speak of the same thing.

use moonkeep_host::{PluginSet, SettingClaim, Subject};
use moonkeep_objects::LiveContent;
use moonkeep_settings::{Claim, Setting};
use moonkeep_value::Finding;

use crate::live::{Introduction, MandatoryInfo};
use crate::{V26_8_1, codes};

pub(super) fn locks_under_defaults(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let findings = subject.claims().filter_map(|SettingClaim { setting, path, .. }| {
        let (winner, _) = plugins.claims(setting).next()?;
        let locker =
            std::ptr::eq(winner, subject).then(|| lock_under_default(setting, plugins))??;
        let message = format!("`{}` is an editable default over a weaker lock", setting.key());
        let finding = Finding::warning(codes::LOCK_UNDER_DEFAULT, message)
            .with_help(format!("make it an editable default in {locker} too, or lock it here"));
        Some(finding.with_note(resets(&locker)).at(path.clone()))
    });
    findings.collect()
}

/// The name of a plugin that locks `setting`, if a stronger one makes it an editable default.
pub(super) fn lock_under_default(setting: &Setting, plugins: &PluginSet<'_>) -> Option<String> {
    let mut claims = plugins.claims(setting);
    let (winner, Claim::EditableDefault(_)) = claims.next()? else { return None };
    // AI Studio ignores a local plugin wherever the organization has a say.
    let side = |subject: &Subject<'_>| subject.plugin().authority.is_organization();
    let (locker, _) =
        claims.find(|(it, claim)| matches!(claim, Claim::Lock(_)) && side(it) == side(winner))?;
    Some(name(locker))
}

pub(super) fn resets(locker: &str) -> String {
    format!(
        "AI Studio applies the lock of {locker} first, which resets the user's choice on every reload"
    )
}

pub(super) fn repeated_texts(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let target = plugins.target();
    let texts = subject.entries().filter(|entry| {
        [Introduction::TABLE, MandatoryInfo::TABLE].contains(&entry.table)
            && !target.is_after(V26_8_1)
    });
    let findings = texts.filter_map(|entry| {
        let mut authors = plugins.authors(entry.table, entry.id);
        let (winner, other) = (authors.next()?, authors.next()?);
        std::ptr::eq(winner, subject).then(|| {
            let message = format!("`{}` has the `Id` of an entry of {}", entry.path, name(other));
            Finding::warning(codes::REPEATED_TEXT, message)
                .with_help("keep it in only one of the two plugins")
                .with_note(format!("release {target} shows both, not only the stronger plugin's"))
                .at(entry.path.join("Id"))
        })
    });
    findings.collect()
}

fn name(subject: &Subject<'_>) -> String {
    format!("{:?}", subject.plugin().name.as_deref().unwrap_or_default())
}
