//! Values that are each valid alone, but that their section's struct refuses together.

use serde_json::Value as Json;

use crate::effective::weakness;
use crate::resolution::SectionValues;
use crate::{Effective, Resolved, Section, Source};

/// A value that won its setting, but that its section's struct refuses beside stronger values. The
/// app's default applies in its place.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict<P> {
    /// The setting's key.
    pub key: String,
    /// The value, and who gives it.
    pub refused: Resolved<P>,
    /// What the struct's `Deserialize` said.
    pub objection: String,
}

/// Makes `members` a set of values that `section` accepts. The strongest that go together stay, and
/// so does each weaker one that fits. `plugins` come strongest first.
pub(crate) fn settle<P: Clone + PartialEq>(
    section: &Section,
    members: &mut [Effective<P>],
    plugins: &[P],
    conflicts: &mut Vec<Conflict<P>>,
) -> SectionValues {
    let values = members.iter().map(|it| (it.setting.field().name(), it.resolved.value.clone()));
    let mut fields: Json = values.collect();
    let mut objection = section.objection(&fields);
    if objection.is_some() {
        let mut units = Vec::new();
        collect_units(members, &mut units);
        units.retain(|it| it.resolved.source != Source::Default);
        units.sort_by_key(|Effective { resolved, .. }| {
            (
                weakness(resolved.source),
                plugins.iter().position(|it| Some(it) == resolved.plugin.as_ref()),
            )
        });

        let mut withdrawn = Vec::new();
        while objection.is_some()
            && let Some(unit) = units.pop()
        {
            unit.setting.put(&mut fields, unit.default());
            withdrawn.push(unit);
            objection = section.objection(&fields);
        }
        for unit in withdrawn.into_iter().rev() {
            unit.setting.put(&mut fields, unit.resolved.value.clone());
            let Some(against_it) = section.objection(&fields) else {
                objection = None;
                continue;
            };
            unit.setting.put(&mut fields, unit.default());
            let (key, refused) = (unit.key().to_owned(), unit.resolved.clone());
            conflicts.push(Conflict { key, refused, objection: against_it });
            unit.fall_back();
        }
        compose_again(members);
    }
    SectionValues { name: section.name().to_owned(), type_id: section.type_id, fields, objection }
}

fn collect_units<'a, P>(settings: &'a mut [Effective<P>], units: &mut Vec<&'a mut Effective<P>>) {
    for setting in settings {
        match setting.is_split {
            true => collect_units(&mut setting.parts, units),
            false => units.push(setting),
        }
    }
}

fn compose_again<P: Clone>(settings: &mut [Effective<P>]) {
    for setting in settings.iter_mut().filter(|it| it.is_split) {
        compose_again(&mut setting.parts);
        setting.compose();
    }
}
