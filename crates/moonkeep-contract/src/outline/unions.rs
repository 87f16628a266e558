//! Spelling out the alternatives of an enum whose variants hold data.

use super::lua::quoted;
use super::{Member, Outline};
use crate::Contract;
use crate::union::{Case, Tag};

impl Outline<'_> {
    /// Each alternative that the release has. `describe` words the type of a value, and `entry` an
    /// entry of a table, from its key, whether it is required, and its worded value.
    pub(super) fn alternatives(
        &self,
        cases: &[Case],
        describe: impl Fn(&Contract) -> String,
        entry: impl Fn(&str, bool, &str) -> String,
    ) -> Vec<String> {
        let mut alternatives = Vec::new();
        for case in cases {
            let mut names = self.values(case.variants()).map(|(name, _)| name);
            let members = self.members(&case.contract);
            let of_member =
                |it: &Member<'_>| entry(&it.name, it.field.required, &describe(&it.field.contract));
            let entries: Option<Vec<String>> = match &case.tag {
                Tag::None => {
                    alternatives.push(describe(&case.contract));
                    continue;
                }
                Tag::Names(_) => {
                    alternatives.extend(names.map(quoted));
                    continue;
                }
                Tag::Key(_) => names.next().map(|name| {
                    members
                        .iter()
                        .map(|it| entry(name, true, &describe(&it.field.contract)))
                        .collect()
                }),
                Tag::Field(field, _) => names.next().map(|name| {
                    let data = members.iter().skip(1).map(of_member);
                    std::iter::once(entry(field, true, &quoted(name))).chain(data).collect()
                }),
            };
            alternatives.extend(entries.map(|entries| format!("{{ {} }}", entries.join(", "))));
        }
        alternatives
    }
}
