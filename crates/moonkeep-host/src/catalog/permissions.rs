//! Which permissions a plugin has: those that it declares, the user grants and the organization allows.

use std::collections::BTreeSet;
use std::fmt;

use moonkeep_contract::Id;
use moonkeep_store::{Error, Home, Lock};
use schemars::JsonSchema;
use serde::Serialize;

/// Permissions as text.
pub(crate) type Names = BTreeSet<String>;

/// Something that a plugin may be allowed to do. It displays as plugins write it.
pub trait Permission: Ord + Clone + fmt::Display + 'static {
    /// Whether holding `self` allows all that `other` does.
    fn covers(&self, other: &Self) -> bool {
        self == other
    }
}

impl Permission for String {}

/// Where a plugin stands with the permissions that it declares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Grants<P = String> {
    /// What it may do.
    pub held: BTreeSet<P>,
    /// What it asks for, and the user has not granted in full.
    pub ungranted: BTreeSet<P>,
    /// What it asks for, and the organization does not allow.
    pub forbidden: BTreeSet<P>,
}

impl<P: Permission> Grants<P> {
    /// Sorts what is `declared` by what is `granted`, and by the `cap` if there is one. Of two
    /// permissions where one covers the other, the narrower counts.
    #[doc(hidden)]
    pub fn new(declared: &BTreeSet<P>, granted: &BTreeSet<P>, cap: Option<&BTreeSet<P>>) -> Self {
        let covers = |set: &BTreeSet<P>, wanted: &P| set.iter().any(|it| it.covers(wanted));
        let common = |left: &BTreeSet<P>, right: &BTreeSet<P>| -> BTreeSet<P> {
            left.iter()
                .chain(right)
                .filter(|it| covers(left, it) && covers(right, it))
                .cloned()
                .collect()
        };
        let beyond = |wanted: &BTreeSet<P>, given: &BTreeSet<P>| {
            wanted.iter().filter(|it| !covers(given, it)).cloned().collect()
        };
        let allowed = cap.map_or_else(|| declared.clone(), |cap| common(declared, cap));
        let held = common(&allowed, granted);
        Self { ungranted: beyond(&allowed, &held), forbidden: beyond(declared, &allowed), held }
    }
}

/// How the plugins of one type write their `PERMISSIONS`, and where the cap and the grants are.
///
/// An [`Api`](crate::Api) has such rules by itself. A [`PluginType`](crate::PluginType) needs its
/// own if its permissions are patterns, such as `net:*.example.org`.
#[must_use]
pub struct PermissionRules {
    pub(crate) cap: &'static str,
    pub(crate) file: Option<(ReadGrants, WriteGrants)>,
    pub(crate) language: Box<dyn Language>,
}

type ReadGrants = fn(Id, &Home) -> Result<Names, Error>;
type WriteGrants = fn(Id, Names, &Lock) -> Result<(), Error>;

impl PermissionRules {
    /// `cap` is the key of a setting that optionally lists the only permissions that such a plugin
    /// can have. `parse` reads one permission, and its error names the remedy.
    pub fn new<P: Permission>(
        cap: &'static str,
        parse: impl Fn(&str) -> Result<P, String> + Send + Sync + 'static,
    ) -> Self {
        Self { cap, file: None, language: Box::new(parse) }
    }

    /// Keeps the user's grants to local plugins through these two functions, and not in the stored
    /// state.
    #[doc(hidden)]
    pub fn stored_by(self, read: ReadGrants, write: WriteGrants) -> Self {
        Self { file: Some((read, write)), ..self }
    }
}

impl fmt::Debug for PermissionRules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PermissionRules").field("cap", &self.cap).finish_non_exhaustive()
    }
}

/// The permissions of one type, for code that has them as text. Text that is none of them may be
/// another release's, and allows nothing.
pub(crate) trait Language: Send + Sync {
    fn usual_spelling(&self, text: &str) -> Result<String, String>;
    fn covers(&self, wide: &str, narrow: &str) -> bool;
    fn grants(&self, declared: &Names, granted: &Names, cap: Option<&Names>) -> Grants;
}

impl<P: Permission, F: Fn(&str) -> Result<P, String> + Send + Sync> Language for F {
    fn usual_spelling(&self, text: &str) -> Result<String, String> {
        self(text).map(|permission| permission.to_string())
    }

    fn covers(&self, wide: &str, narrow: &str) -> bool {
        matches!((self(wide), self(narrow)), (Ok(wide), Ok(narrow)) if wide.covers(&narrow))
    }

    fn grants(&self, declared: &Names, granted: &Names, cap: Option<&Names>) -> Grants {
        let parsed = |names: &Names| names.iter().filter_map(|it| self(it).ok()).collect();
        let Grants { held, ungranted, forbidden } =
            Grants::new(&parsed(declared), &parsed(granted), cap.map(parsed).as_ref());
        let [held, ungranted, forbidden] =
            [held, ungranted, forbidden].map(|it| it.iter().map(P::to_string).collect());
        Grants { held, ungranted, forbidden }
    }
}
