//! Laying the claims of any number of plugins over the user's values.

use std::fmt;
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::resolution::SectionValues;
use crate::{
    Author, Claims, Conflict, Effective, Fate, Layer, Registry, Resolution, Resolved, Section,
    Setting, Source, UserSettings,
};

type FolderOf<'a, P> = Box<dyn Fn(Option<&P>) -> Option<PathBuf> + 'a>;

/// Collects everyone who has a say in the settings, and works out the result.
///
/// A *plugin* here is any source of claims: a Lua plugin, a policy file, a server's answer. `P` is
/// whatever identifies one to you, such as its name. When a plugin is gone, leave it out. Nothing
/// of it is in the user's data, so their own values are then back.
#[must_use]
pub struct Resolver<'a, P> {
    registry: &'a Registry,
    user: &'a UserSettings,
    /// Strongest first.
    plugins: Vec<(P, Author, &'a Claims)>,
    folder_of: FolderOf<'a, P>,
}

impl<'a, P: Clone + PartialEq> Resolver<'a, P> {
    /// Starts with the app's defaults and the user's values.
    pub fn new(registry: &'a Registry, user: &'a UserSettings) -> Self {
        Self { registry, user, plugins: Vec::new(), folder_of: Box::new(|_| None) }
    }

    /// Adds the claims of a plugin, which is weaker than those that were added before.
    pub fn plugin(mut self, plugin: P, author: Author, claims: &'a Claims) -> Self {
        self.plugins.push((plugin, author, claims));
        self
    }

    /// Makes each relative [`PluginPath`](moonkeep_contract::PluginPath) absolute. `folder_of` gives
    /// the folder at which a plugin's paths start, and for `None` that of the user and the app.
    pub fn relative_to(self, folder_of: impl Fn(Option<&P>) -> Option<PathBuf> + 'a) -> Self {
        Self { folder_of: Box::new(folder_of), ..self }
    }

    /// Every value for one setting, strongest first. This does not look at the other settings of
    /// its section, so no layer is [`Incompatible`](Fate::Incompatible).
    pub fn layers(&self, setting: &Setting) -> Vec<Layer<P>> {
        let mut layers = setting.layers(self.user, self.plugins.iter().cloned());
        for layer in &mut layers {
            if let Some(folder) = (self.folder_of)(layer.plugin.as_ref()) {
                setting.field().contract().resolve_paths(&mut layer.value, &folder);
            }
        }
        layers
    }

    /// The value of every setting.
    ///
    /// A struct's `Deserialize` may refuse values together that are each valid alone. The weakest
    /// of them then give way to the app's defaults, locks last, and each is a [`Conflict`].
    pub fn resolve(&self) -> Resolution<P> {
        let effective = |setting: &Setting| {
            let layers = self.layers(setting);
            let is_unlocked = setting.require_unlocked(&layers).is_ok();
            Effective {
                key: setting.key().to_owned(),
                resolved: setting.resolve(&layers),
                editable: is_unlocked && !setting.field().is_organization_only(),
                layers,
            }
        };
        let mut settings: Vec<_> = self.registry.settings().iter().map(effective).collect();
        let mut conflicts = Vec::new();
        let sections = (self.registry.sections().iter())
            .map(|it| self.settle(it, &mut settings[it.settings.clone()], &mut conflicts))
            .collect();
        Resolution::new(settings, sections, conflicts)
    }

    /// Makes `members` a set of values that `section` accepts. The strongest that go together stay,
    /// and so does each weaker one that fits.
    fn settle(
        &self,
        section: &Section,
        members: &mut [Effective<P>],
        conflicts: &mut Vec<Conflict<P>>,
    ) -> SectionValues {
        let declared = &self.registry.settings()[section.settings.clone()];
        let mut members: Vec<_> =
            declared.iter().map(|it| it.field().name()).zip(members).collect();
        let mut fields: Json =
            members.iter().map(|(name, it)| (*name, it.resolved.value.clone())).collect();

        members.retain(|(_, it)| it.resolved.source != Source::Default);
        members.sort_by_key(|(_, it)| self.weakness(&it.resolved));
        let mut withdrawn = Vec::new();
        let mut objection = section.objection(&fields);
        while objection.is_some()
            && let Some((name, member)) = members.pop()
        {
            let default = member.layers.last().map(|layer| layer.value.clone());
            fields[name] = default.unwrap_or_default();
            withdrawn.push((name, member));
            objection = section.objection(&fields);
        }

        for (name, member) in withdrawn.into_iter().rev() {
            let default = std::mem::replace(&mut fields[name], member.resolved.value.clone());
            match section.objection(&fields) {
                None => objection = None,
                Some(objection) => {
                    fields[name] = default.clone();
                    conflicts.push(set_aside(member, default, objection));
                }
            }
        }
        let name = section.name().to_owned();
        SectionValues { name, type_id: section.type_id, fields, objection }
    }

    fn weakness(&self, resolved: &Resolved<P>) -> (u8, Option<usize>) {
        let of_source = match resolved.source {
            Source::Lock => 0,
            Source::Added => 1,
            Source::User => 2,
            Source::EditableDefault | Source::Default => 3,
        };
        let is_giver = |(plugin, ..): &(P, _, _)| Some(plugin) == resolved.plugin.as_ref();
        (of_source, self.plugins.iter().position(is_giver))
    }
}

/// Puts the app's `default` in the place of the value that won `member`.
fn set_aside<P>(member: &mut Effective<P>, default: Json, objection: String) -> Conflict<P> {
    for layer in &mut member.layers {
        layer.fate = match (layer.source, layer.fate) {
            (Source::Default, _) => Fate::Applies,
            (_, Fate::Applies) => Fate::Incompatible,
            (_, fate) => fate,
        };
    }
    let default = Resolved { value: default, source: Source::Default, plugin: None };
    let refused = std::mem::replace(&mut member.resolved, default);
    Conflict { key: member.key.clone(), refused, objection }
}

impl<P: fmt::Debug> fmt::Debug for Resolver<'_, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolver");
        fields.field("user", self.user).field("plugins", &self.plugins).finish_non_exhaustive()
    }
}
