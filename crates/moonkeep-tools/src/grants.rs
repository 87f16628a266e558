//! Which permissions a plugin has: those that are declared, granted and allowed, all three.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Permission;

pub(crate) const SECTION: &str = "ToolPlugins";
pub(crate) const CAP: &str = "ToolPlugins.AllowedPermissions";

type Permissions = BTreeSet<Permission>;

/// What tool plugins may do.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct ToolPlugins {
    /// The only permissions that any tool plugin can have, the organization's too. Without this
    /// list there is no cap, and an empty one allows none.
    #[schemars(example = vec!["rag", "net:api.example.org"])]
    pub(crate) allowed_permissions: Option<Permissions>,
}

/// Where a plugin stands with the permissions that it declares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Grants {
    /// What its tools may do.
    pub held: BTreeSet<Permission>,
    /// What it asks for, and the user has not granted in full.
    pub ungranted: BTreeSet<Permission>,
    /// What it asks for, and `ToolPlugins.AllowedPermissions` leaves out.
    pub forbidden: BTreeSet<Permission>,
}

impl Grants {
    pub(crate) fn new(
        declared: &Permissions,
        granted: &Permissions,
        cap: Option<&Permissions>,
    ) -> Self {
        let allowed = cap.map_or_else(|| declared.clone(), |cap| common(declared, cap));
        let held = common(&allowed, granted);
        Self { ungranted: beyond(&allowed, &held), forbidden: beyond(declared, &allowed), held }
    }
}

pub(crate) fn covers(set: &Permissions, wanted: &Permission) -> bool {
    set.iter().any(|permission| permission.covers(wanted))
}

/// What both sets allow. Of two patterns where one covers the other, that is the narrower.
fn common(left: &Permissions, right: &Permissions) -> Permissions {
    let in_both = |it: &&Permission| covers(left, it) && covers(right, it);
    left.iter().chain(right).filter(in_both).cloned().collect()
}

fn beyond(wanted: &Permissions, given: &Permissions) -> Permissions {
    wanted.iter().filter(|it| !covers(given, it)).cloned().collect()
}
