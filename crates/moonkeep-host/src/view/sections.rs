//! Rules across the settings of one section, which only its struct's `Deserialize` knows.

use moonkeep_settings::{Registry, Section, Source};
use moonkeep_value::Finding;
use serde_json::Value as Json;

use super::{Origin, Resolver, SettingState};
use crate::codes;

/// A value that won its setting, but gave way to the app's default for the sake of stronger ones.
#[derive(Clone)]
pub(crate) struct SetAside {
    pub(crate) state: SettingState,
    /// What the section's type said.
    pub(crate) objection: String,
}

impl SetAside {
    pub(super) fn finding(&self) -> Finding {
        let SettingState { key, origin, source, .. } = &self.state;
        let message = format!("the value that {origin} gives `{key}` does not go with the others");
        let finding = match source {
            Source::Lock | Source::Added => Finding::error(codes::INCOMPATIBLE_SETTINGS, message),
            _ => Finding::warning(codes::INCOMPATIBLE_SETTINGS, message),
        };
        finding
            .with_help("change one of the values")
            .with_note(self.objection.clone())
            .with_note("until then, the app's default takes its place")
    }
}

impl Resolver<'_> {
    /// Makes `states` a set of values that `section` accepts. The strongest that go together stay,
    /// and so does each weaker one that fits.
    pub(super) fn set_aside(
        &self,
        registry: &Registry,
        section: &Section,
        states: &mut [SettingState],
    ) -> Vec<SetAside> {
        let mut members: Vec<_> = (registry.settings().iter().zip(states))
            .filter(|(it, _)| {
                let field =
                    it.key().strip_prefix(section.name()).and_then(|it| it.strip_prefix('.'));
                field == Some(it.field().name())
            })
            .collect();
        let all = members.iter().map(|(it, state)| (it.field().name(), state.value.clone()));
        let mut fields = Json::from_iter(all);
        if section.objection(&fields).is_none() {
            return Vec::new();
        }

        members.retain(|(_, state)| state.source != Source::Default);
        members.sort_by_key(|(_, state)| self.weakness(state));
        let mut withdrawn = Vec::new();
        while section.objection(&fields).is_some()
            && let Some((setting, state)) = members.pop()
        {
            let mut default = setting.default().clone();
            self.resolve_paths(setting.field().contract(), &mut default, None);
            fields[setting.field().name()] = default;
            withdrawn.push((setting.field().name(), state));
        }

        let mut set_aside = Vec::new();
        for (name, state) in withdrawn.into_iter().rev() {
            let default = std::mem::replace(&mut fields[name], state.value.clone());
            if let Some(objection) = section.objection(&fields) {
                set_aside.push(SetAside { state: state.clone(), objection });
                fields[name] = default.clone();
                (state.value, state.source) = (default, Source::Default);
                state.origin = Origin::default();
            }
        }
        set_aside
    }

    fn weakness(&self, state: &SettingState) -> (u8, Option<usize>) {
        let of_source = match state.source {
            Source::Lock => 0,
            Source::Added => 1,
            Source::User => 2,
            _ => 3,
        };
        (of_source, self.records.iter().position(|it| Some(it.id) == state.origin.plugin))
    }
}
