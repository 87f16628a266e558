//! What each party says about one setting, whether under its own key or through the whole.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use serde_json::Value as Json;

use crate::app_layer::Values;
use crate::layers::decide_fates;
use crate::{Author, Claim, Claims, Fate, Layer, Setting, Source, UserSettings};

/// Everyone who has a say in the settings.
pub(crate) struct Parties<'a> {
    /// Strongest first.
    pub(crate) plugins: Vec<(Author, &'a Claims)>,
    /// Strongest first.
    pub(crate) app: Vec<Values>,
    pub(crate) user: &'a UserSettings,
}

/// One of the [`Parties`], by its position. They sort as a setting's layers do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Party {
    Plugin(usize),
    App(usize),
    User,
    Default,
}

/// One party's value, with its paths as they are stored.
#[derive(Clone)]
pub(crate) struct Said {
    pub(crate) party: Party,
    pub(crate) source: Source,
    pub(crate) value: Json,
    pub(crate) is_valid: bool,
    /// It comes from the party's value for the struct or map around the setting.
    pub(crate) is_inherited: bool,
}

impl Parties<'_> {
    /// Each party's value for `setting`, in the order of the parties.
    pub(crate) fn said(&self, setting: &Setting) -> Vec<Said> {
        self.said_within(setting, &setting.whole().map(|it| self.said(it)).unwrap_or_default())
    }

    /// Like [`said`](Self::said), given what is said about the `whole` around it.
    pub(crate) fn said_within(&self, setting: &Setting, whole: &[Said]) -> Vec<Said> {
        let field = setting.field();
        let own = |party, source, value| Said {
            party,
            source,
            value,
            is_valid: true,
            is_inherited: false,
        };
        let stored = |party, source, stored: &Json, has_say: bool| match setting
            .revalidate(stored)
            .filter(|_| has_say)
        {
            Some(value) => own(party, source, value),
            None => Said { is_valid: false, ..own(party, source, stored.clone()) },
        };

        let mut said = Vec::with_capacity(self.app.len() + 2);
        for (position, (author, claims)) in self.plugins.iter().enumerate() {
            let Some(claim) = claims.get(setting) else { continue };
            // The declaration decides, in case it has changed since the claim was stored.
            let source = match claim {
                _ if field.is_additive() => Source::Added,
                Claim::EditableDefault(_) if field.allows_override() => Source::EditableDefault,
                _ => Source::Lock,
            };
            let has_say = !field.is_user_only()
                && (*author != Author::Local || !field.is_organization_only());
            said.push(stored(Party::Plugin(position), source, claim.value(), has_say));
        }
        for (position, layer) in self.app.iter().enumerate() {
            let value = layer.values.get(setting.key()).cloned();
            said.extend(value.map(|value| own(Party::App(position), Source::AppLayer, value)));
        }
        if let Some(value) = self.user.get(setting) {
            said.push(stored(Party::User, Source::User, value, !field.is_organization_only()));
        }

        for outer in whole.iter().filter(|it| it.is_valid && it.party != Party::Default) {
            let inherited = || {
                let value = outer.value[field.name()].clone();
                Said { is_inherited: true, ..own(outer.party, outer.source, value) }
            };
            match said.binary_search_by_key(&outer.party, |it| it.party) {
                Ok(position) if said[position].is_valid => {}
                Ok(position) => said[position] = inherited(),
                Err(position) => said.insert(position, inherited()),
            }
        }
        let default = own(Party::Default, Source::Default, setting.default().clone());
        said.push(Said { is_inherited: true, ..default });
        said
    }

    /// What is `said` about `setting`, with the fate of each. `plugin` identifies its giver.
    pub(crate) fn layers<P>(
        &self,
        setting: &Setting,
        said: Vec<Said>,
        mut plugin: impl FnMut(&Said) -> Option<P>,
    ) -> Vec<Layer<P>> {
        let shut_out = self.shut_out(setting, &said);
        let layer = |said: Said| Layer {
            source: said.source,
            plugin: plugin(&said),
            label: if let Party::App(it) = said.party {
                Some(self.app[it].label.clone())
            } else {
                None
            },
            fate: if said.is_valid { Fate::Applies } else { Fate::Invalid },
            value: said.value,
        };
        let mut layers: Vec<_> = said.into_iter().map(layer).collect();
        decide_fates(&mut layers, self.user.overrides_defaults(setting));
        shut_out.into_iter().for_each(|position| layers[position].fate = Fate::Outranked);
        layers
    }

    /// The positions of the additions in `said` that do not count beside those of the system.
    fn shut_out(&self, setting: &Setting, said: &[Said]) -> Vec<usize> {
        let is_system = |it: &Said| matches!(it.party, Party::Plugin(plugin) if self.plugins[plugin].0 == Author::System);
        let additions =
            said.iter().enumerate().filter(|(_, it)| it.is_valid && it.source == Source::Added);
        if !setting.field().is_organization_only()
            || !additions.clone().any(|(_, it)| is_system(it))
        {
            return Vec::new();
        }
        additions.filter(|(_, it)| !is_system(it)).map(|(position, _)| position).collect()
    }

    /// The name of each entry of a merged `map` that anyone mentions, given what is `said` about it.
    pub(crate) fn entry_names(&self, map: &Setting, said: &[Said]) -> BTreeSet<String> {
        let wholes = said.iter().filter(|it| it.is_valid).filter_map(|it| it.value.as_object());
        let mut names: BTreeSet<String> = wholes.flat_map(|it| it.keys()).cloned().collect();
        for key in map.spellings() {
            for (_, claims) in &self.plugins {
                names.extend(names_inside(&claims.0, key));
            }
            for layer in &self.app {
                names.extend(names_inside(&layer.values, key));
            }
            names.extend(names_inside(&self.user.settings, key));
        }
        names
    }
}

/// What follows `key` and a dot among the keys of `values`.
pub(crate) fn names_inside<T>(values: &BTreeMap<String, T>, key: &str) -> Vec<String> {
    let start = format!("{key}.");
    let later = values.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
    later.map_while(|(key, _)| Some(key.strip_prefix(&start)?.to_owned())).collect()
}
