//! Where a change has another effect in AI Studio.

use moonkeep_host::{Change, Object, ObjectChange, PluginSet, SettingChange};
use moonkeep_settings::Source;

use super::overlaps::{lock_under_default, resets};

pub(super) fn note(change: &Change, plugins: &PluginSet<'_>) -> Option<String> {
    match change {
        Change::Setting(change) => note_on_setting(change, plugins),
        Change::Object(change) => note_on_object(change).map(str::to_owned),
        _ => None,
    }
}

fn note_on_setting(change: &SettingChange, plugins: &PluginSet<'_>) -> Option<String> {
    if let Some(locker) =
        lock_under_default(plugins.catalog().settings().get(&change.key)?, plugins)
    {
        return Some(resets(&locker));
    }
    let note = match (change.old.source, change.new.source) {
        _ if change.key == "DataApp.EnabledPreviewFeatures" && !change.dropped.is_empty() => {
            "in AI Studio, a withdrawn preview feature stays on until the user switches it off"
        }
        (Source::EditableDefault, Source::Lock) => {
            "in AI Studio, users who chose another value do not get it back when the lock ends"
        }
        (Source::EditableDefault, Source::Default | Source::User) => {
            "in AI Studio, a withdrawn default can stay in force"
        }
        _ => return None,
    };
    Some(note.to_owned())
}

fn note_on_object(change: &ObjectChange) -> Option<&'static str> {
    let (old, new) = (change.old.as_ref()?, change.new.as_ref()?);
    let has_key = |provider: &Object| !provider.fields["APIKey"].is_null();
    let has_users_key = |provider: &Object| provider.fields["AllowUserProvidedAPIKey"] == true;
    // AI Studio's keyring holds a provider's key under its family and its name.
    let is_renamed =
        old.name != new.name || old.fields["UsedLLMProvider"] != new.fields["UsedLLMProvider"];
    if old.origin.plugin.is_none() && new.origin.plugin.is_some() {
        Some("AI Studio overwrites the user's object, which never returns")
    } else if is_renamed && has_users_key(old) && has_users_key(new) {
        Some("AI Studio finds a key by the provider's name, so users must enter theirs again")
    } else if !is_renamed && has_key(old) && !has_key(new) {
        Some("AI Studio goes on using the key that it has stored; revoke it at the provider")
    } else {
        None
    }
}
