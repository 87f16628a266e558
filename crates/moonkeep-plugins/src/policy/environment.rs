//! The machine's side of a policy, as a value that tests can make up.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use moonkeep_http::Network;

/// Names and their values. A value that is not text is `None`.
pub(super) type Table = BTreeMap<String, Option<String>>;

/// Environment variables, policy folders and the registry: this machine's, or made-up ones.
#[derive(Clone)]
pub struct Environment {
    pub(super) variables: Table,
    /// Stands in for the platform's folders.
    pub(super) policy_folders: Option<Vec<PathBuf>>,
    /// Stands in for the app's registry key.
    registry: Option<Table>,
    /// Whether the platform's system folder and proxy settings count.
    pub(super) is_this_machine: bool,
}

impl Environment {
    /// This process's variables as they are now, the platform's folders and the real registry.
    pub fn current() -> Self {
        let machine = Self {
            variables: Table::new(),
            policy_folders: None,
            registry: None,
            is_this_machine: true,
        };
        std::env::vars_os()
            .fold(machine, |it, (name, value)| it.with_variable(&name.to_string_lossy(), value))
    }

    /// No variable, no policy folder, no system folder and an empty registry.
    pub fn empty() -> Self {
        Self {
            variables: Table::new(),
            policy_folders: Some(Vec::new()),
            registry: Some(Table::new()),
            is_this_machine: false,
        }
    }

    /// Sets a variable.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(variable_key(name), value.into().into_string().ok());
        self
    }

    /// Adds a policy folder, weaker than those added before. The platform's are then not searched.
    #[must_use]
    pub fn with_policy_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.policy_folders.get_or_insert_default().push(folder.into());
        self
    }

    /// Sets a value of the app's registry key, on any platform. The real registry is then not read.
    #[must_use]
    pub fn with_registry_value(mut self, name: &str, value: impl Into<String>) -> Self {
        self.registry.get_or_insert_default().insert(name.to_owned(), Some(value.into()));
        self
    }

    /// The proxies that its variables or the system's settings name, and no extra roots.
    pub fn network(&self) -> Network {
        let network = Network::from_variables(|name| self.variable(name).map(str::to_owned));
        if self.is_this_machine { network.with_system_proxy() } else { network }
    }

    /// A variable's text, trimmed. A blank one counts as not set.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(&variable_key(name))?
            .as_deref()
            .map(str::trim)
            .filter(|it| !it.is_empty())
    }

    /// The values of a key below `HKEY_CURRENT_USER`, or why they cannot be read.
    pub(super) fn registry(&self, key: &str) -> Result<Table, String> {
        self.registry.clone().map_or_else(|| read_registry(key), Ok)
    }
}

/// Leaves out the values, which may be secrets.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Environment")
            .field("policy_folders", &self.policy_folders)
            .finish_non_exhaustive()
    }
}

/// Windows ignores the case of a variable's name.
pub(super) fn variable_key(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

#[cfg(windows)]
fn read_registry(key: &str) -> Result<Table, String> {
    /// `ERROR_FILE_NOT_FOUND` as an `HRESULT`.
    const NO_SUCH_KEY: i32 = 0x8007_0002_u32.cast_signed();

    let key = match windows_registry::CURRENT_USER.open(key) {
        Err(error) if error.code().0 == NO_SUCH_KEY => return Ok(Table::new()),
        key => key.map_err(|error| error.to_string())?,
    };
    let values = key.values().map_err(|error| error.to_string())?;
    Ok(values.map(|(name, value)| (name, String::try_from(value).ok())).collect())
}

#[cfg(not(windows))]
fn read_registry(_key: &str) -> Result<Table, String> {
    Ok(Table::new())
}
