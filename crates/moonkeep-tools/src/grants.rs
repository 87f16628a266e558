//! The permissions of tool plugins, in the host's mechanism.

use std::collections::BTreeSet;

use moonkeep_host::PermissionRules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::Identity;
use crate::{Permission, choices};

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
        let moonkeep_host::Grants { mut held, mut ungranted, mut forbidden, .. } =
            moonkeep_host::Grants::new(declared, granted, cap);
        // A plain `read` is a request for a folder, which any one folder meets.
        let request = Permission::Read(None);
        if held.remove(&request) {
            ungranted.insert(request.clone());
        }
        if held.iter().any(|it| request.covers(it)) {
            ungranted.remove(&request);
            forbidden.remove(&request);
        }
        Self { held, ungranted, forbidden }
    }
}

impl moonkeep_host::Permission for Permission {
    fn covers(&self, other: &Self) -> bool {
        self.covers(other)
    }
}

/// The grants are in `tools.json`, which is read anew for each call.
pub(crate) fn rules() -> PermissionRules {
    PermissionRules::new(CAP, |text| text.parse::<Permission>().map_err(|error| error.to_string()))
        .stored_by(
            |id, home| {
                Ok(choices::read(home)?
                    .of(Identity::local(id))
                    .map(|it| it.granted.clone())
                    .unwrap_or_default())
            },
            |id, granted, lock| {
                choices::change(Identity::local(id), lock, |own| own.granted = granted)
            },
        )
}

pub(crate) fn covers(set: &Permissions, wanted: &Permission) -> bool {
    set.iter().any(|permission| permission.covers(wanted))
}
