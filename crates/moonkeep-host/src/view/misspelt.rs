//! Keys of `settings.json` that a person typed in another letter case, or with a stray space.

use std::collections::BTreeSet;

use moonkeep_value::Finding;

use super::Resolver;
use crate::Catalog;
use crate::state::State;

const USER_PARTS: &[&str] =
    &["settings", "overrides", "objects", "acceptances", "disabled_plugins"];

impl Resolver<'_> {
    /// Any other unknown key may be another build's, and is kept in silence.
    pub(super) fn misspelt_keys(&self, catalog: &Catalog) -> Vec<Finding> {
        let State { user, unknown, .. } = self.state;
        let settings = Vec::from_iter(catalog.settings().settings().iter().map(|it| it.key()));
        let tables = Vec::from_iter(catalog.object_types().iter().map(|it| it.table()));
        let written_and_known: [(BTreeSet<&str>, &[&str]); 4] = [
            (unknown.keys().map(String::as_str).collect(), State::KEYS),
            (user.unknown.keys().map(String::as_str).collect(), USER_PARTS),
            (user.settings.keys().collect(), &settings),
            (user.objects.iter().map(|(table, _)| table).collect(), &tables),
        ];
        let mut findings = Vec::new();
        for (written, known) in written_and_known {
            for key in written.into_iter().filter(|key| !known.contains(key)) {
                let meant = known.iter().find(|it| it.eq_ignore_ascii_case(key.trim()));
                let message = |meant| format!("the key {key:?} must be written \"{meant}\"");
                findings.extend(meant.map(|meant| self.unusable(message(meant))));
            }
        }
        findings
    }
}
