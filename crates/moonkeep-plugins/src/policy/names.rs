//! Where an app's administrators leave their instructions.

use std::path::PathBuf;

use super::Environment;

/// The registry key, policy folders and environment variables of one app.
///
/// | | `DeploymentNames::new("my-notes")` |
/// |---|---|
/// | Registry key | `HKEY_CURRENT_USER\Software\Policies\my-notes` |
/// | Windows folder | `%ProgramData%\my-notes` |
/// | macOS folder | `/Library/Application Support/my-notes` |
/// | Flatpak folder | `/app/etc/my-notes` |
/// | Linux folders | `my-notes` in each of `$XDG_CONFIG_DIRS` |
/// | System folder | `my-notes/plugins` in `/etc`, `%ProgramFiles%` or `/Library/Application Support` |
/// | Variables | `MY_NOTES_CONFIG_ID` and so on |
/// | Extra roots | `extra_roots.yaml`; `MY_NOTES_EXTRA_ROOTS_ENABLED`, `…_BUNDLE_PATH`, `…_ALLOWED_HOSTS` |
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeploymentNames {
    app: String,
    pub(super) is_shared_with_ai_studio: bool,
    pub(super) registry_key: String,
    pub(super) variable_prefix: String,
    pub(super) extra_roots_file: String,
    pub(super) extra_roots_variables: [String; 3],
    windows_folder: PathBuf,
    macos_folder: PathBuf,
    flatpak_folder: PathBuf,
    xdg_folder: PathBuf,
}

impl DeploymentNames {
    /// The usual names for an app.
    pub fn new(app: &str) -> Self {
        let prefix = app.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
        Self {
            app: app.to_owned(),
            is_shared_with_ai_studio: false,
            registry_key: format!(r"Software\Policies\{app}"),
            variable_prefix: format!("{prefix}_"),
            extra_roots_file: "extra_roots.yaml".to_owned(),
            extra_roots_variables: ["ENABLED", "BUNDLE_PATH", "ALLOWED_HOSTS"]
                .map(|name| format!("{prefix}_EXTRA_ROOTS_{name}")),
            windows_folder: app.into(),
            macos_folder: app.into(),
            flatpak_folder: app.into(),
            xdg_folder: app.into(),
        }
    }

    /// The key below `HKEY_CURRENT_USER`.
    #[must_use]
    pub fn with_registry_key(self, key: impl Into<String>) -> Self {
        Self { registry_key: key.into(), ..self }
    }

    /// What comes before `CONFIG_ID` and the other variables, with its last underscore.
    #[must_use]
    pub fn with_variable_prefix(self, prefix: impl Into<String>) -> Self {
        Self { variable_prefix: prefix.into(), ..self }
    }

    /// The policy folder below `%ProgramData%`.
    #[must_use]
    pub fn with_windows_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { windows_folder: folder.into(), ..self }
    }

    /// The policy folder below `/Library/Application Support`.
    #[must_use]
    pub fn with_macos_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { macos_folder: folder.into(), ..self }
    }

    /// The policy folder below `/app/etc`, which is searched first inside a Flatpak.
    #[must_use]
    pub fn with_flatpak_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { flatpak_folder: folder.into(), ..self }
    }

    /// The policy folder below each entry of `$XDG_CONFIG_DIRS`.
    #[must_use]
    pub fn with_xdg_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { xdg_folder: folder.into(), ..self }
    }

    /// The policy file with the keys `enabled`, `bundle_path` and `allowed_hosts`, and the full names
    /// of the variables for the same three.
    #[must_use]
    pub fn with_extra_roots(self, file: impl Into<String>, variables: [&str; 3]) -> Self {
        Self {
            extra_roots_file: file.into(),
            extra_roots_variables: variables.map(Into::into),
            ..self
        }
    }

    /// Says that AI Studio reads the same policy files, so what it would misread gets a warning.
    #[doc(hidden)]
    #[must_use]
    pub fn shared_with_ai_studio(self) -> Self {
        Self { is_shared_with_ai_studio: true, ..self }
    }

    /// The folder whose plugins have the [system's](crate::Authority::System) authority. A made-up
    /// environment has none.
    pub fn system_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.is_this_machine.then(|| crate::system::folder_of(&self.app))
    }

    /// The variable that may hold the organization's secret.
    pub fn secret_variable(&self) -> String {
        format!("{}CONFIG_ENCRYPTION_SECRET", self.variable_prefix)
    }

    /// The folders that are searched for policy files, strongest first.
    pub fn policy_folders(&self, environment: &Environment) -> Vec<PathBuf> {
        if let Some(folders) = &environment.policy_folders {
            return folders.clone();
        }
        let below = |base: &str, folder| PathBuf::from(base).join(folder);
        if cfg!(windows) {
            let base = environment.variable("PROGRAMDATA").unwrap_or(r"C:\ProgramData");
            return vec![below(base, &self.windows_folder)];
        }
        if cfg!(target_os = "macos") {
            return vec![below("/Library/Application Support", &self.macos_folder)];
        }
        let flatpak =
            environment.variable("FLATPAK_ID").map(|_| below("/app/etc", &self.flatpak_folder));
        let bases = environment.variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg").split(':');
        // The XDG specification has relative entries ignored.
        let bases = bases.filter(|base| base.starts_with('/'));
        flatpak.into_iter().chain(bases.map(|base| below(base, &self.xdg_folder))).collect()
    }
}
