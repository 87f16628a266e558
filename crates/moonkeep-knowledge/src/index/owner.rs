//! Whose a document is, and who sees it.

const LOCAL: &str = "local:";
const ORGANIZATION: &str = "organization:";

/// Whose a document is. Each owner has its own names.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// The user's.
    User,
    /// That of the user's plugin with this ID.
    LocalPlugin(String),
    /// That of the organization's plugin with this ID. A local plugin can write the same ID, and is
    /// still another owner.
    OrganizationPlugin(String),
}

/// Whose documents count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visible<'a> {
    /// Everyone's.
    All,
    /// The user's, and this owner's.
    To(&'a Owner),
}

impl Owner {
    pub(super) fn column(&self) -> String {
        match self {
            Self::User => String::new(),
            Self::LocalPlugin(id) => format!("{LOCAL}{id}"),
            Self::OrganizationPlugin(id) => format!("{ORGANIZATION}{id}"),
        }
    }
}

impl Visible<'_> {
    pub(super) fn column(self) -> Option<String> {
        match self {
            Self::All => None,
            Self::To(owner) => Some(owner.column()),
        }
    }
}

/// The ID of the plugin that an [`Owner::column`] names, and whether it is the organization's.
pub(super) fn plugin_in(column: &str) -> (Option<String>, bool) {
    let deployed = column.strip_prefix(ORGANIZATION);
    (deployed.or(column.strip_prefix(LOCAL)).map(str::to_owned), deployed.is_some())
}
