//! An app's catalog, and the pass that reconciles its plugins with the user's stored state.
//!
//! A [`Catalog`] lists what an app declares. A [`Host`] runs the plugins of one home against it,
//! keeps the result, and answers for every setting and object. A [`Checker`] judges plugins that
//! are not in a home.
//!
//! **Invariant:** a plugin never changes the user's own data, and a plugin that breaks withdraws
//! nothing. Checking, planning and applying are one pass, stopped at different points. This crate
//! never prints.
//!
//! ```
//! use moonkeep_host::{Catalog, Host};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default, rename_all = "PascalCase")]
//! struct Editor {
//!     width: u16,
//! }
//!
//! let home = tempfile::tempdir()?;
//! let catalog = Catalog::builder("notes").settings::<Editor>("Editor").build()?;
//! let host = Host::open(catalog, home.path())?;
//! host.set("Editor.Width", 100)?;
//!
//! let plugin = home.path().join("plugins/.config/base");
//! std::fs::create_dir_all(&plugin)?;
//! std::fs::write(plugin.join("plugin.lua"), r#"
//!     ID, NAME = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01", "House style"
//!     VERSION, TYPE = "1.0.0", "CONFIGURATION"
//!     CONFIG = { SETTINGS = { ["Editor.Width"] = 80 } }
//! "#)?;
//! host.reload()?;
//! assert_eq!(host.settings::<Editor>().width, 80);
//! assert!(host.set("Editor.Width", 120).is_err());
//!
//! std::fs::remove_dir_all(&plugin)?;
//! host.reload()?;
//! assert_eq!(host.settings::<Editor>().width, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod approval;
mod catalog;
mod changes;
mod check;
pub mod codes;
mod distribution;
mod encryption;
mod error;
mod host;
mod layout;
mod lint;
mod load;
mod new_plugin;
mod pack;
mod pass;
mod plugin;
mod reconcile;
mod refusal;
mod review;
mod state;
mod unpack;
mod view;

pub use approval::{Approval, Approvals, Hashed};
pub use catalog::{Action, Catalog, CatalogBuilder, CatalogError, DataOwner, PluginType, Storage};
pub use changes::{Cause, Change, ObjectChange, Reason, Report, SettingChange};
pub use check::{Check, Checker};
pub use distribution::Distribution;
pub use encryption::EncryptionChoice;
pub use error::{Error, ItemKind};
#[cfg(feature = "sync")]
pub use host::{Deployment, Deployments, SyncOutcome, SyncSchedule, Synced, SyncedConfiguration};
pub use host::{
    Edit, Host, HostBuilder, InstallPreview, Installation, Leftover, Restoration, Scenario,
    SecretEntry, SecretState,
};
pub use host::{Export, ExportOptions, ImportOptions, ImportReport, PendingImport};
pub use lint::{Lineup, Lints, SettingClaim, Subject, TableEntry};
pub use load::Loading;
pub use new_plugin::NewPlugin;
pub use pack::Packed;
pub use plugin::{Plugin, PluginState};
pub use refusal::Refusal;
pub use view::{
    ExplainedLayer, Explanation, Info, Live, Object, Origin, Precedence, SettingDescription,
    SettingState,
};
