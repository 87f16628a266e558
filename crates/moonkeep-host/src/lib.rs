//! An app's catalog, and the pass that reconciles its plugins with the user's stored state.
//!
//! A [`Catalog`] lists what an app declares. A [`Host`] runs the plugins of one home against it,
//! keeps the result, and answers for every setting and object. A [`Checker`] judges plugins that
//! are not in a home, and a [`Runner`] keeps those running that live inside the app.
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

// Each module uses only those before it, which `cargo xtask verify` checks.
pub mod codes;

mod error;

mod catalog;

mod pass;

mod host;

mod check;

mod sharing;

mod distribution;

mod schemas;

pub use catalog::{
    Action, Api, Approval, Approvals, Catalog, CatalogBuilder, CatalogError, DataOwner, Grants,
    Loading, Peer, Permission, PermissionRules, PluginType, Storage,
};
/// The former name of [`PluginSet`].
pub use check::PluginSet as Lineup;
pub use check::{
    Check, Checker, Lints, NewPlugin, PluginSet, Scenario, SettingClaim, Subject, TableEntry,
    VariantPlan,
};
#[cfg(feature = "sync")]
pub use distribution::{
    Deployment, Deployments, DeviceReport, FailingDevice, Fleet, FleetVersion,
    ReportedConfiguration, SyncOutcome, SyncSchedule, Synced, SyncedConfiguration,
};
pub use distribution::{Hashed, InstallPreview, Installation, Packed};
pub use error::{Error, ErrorKind, ItemKind, Origin, Refusal, RefusalKind};
pub use host::{
    Answer, Distribution, Edit, Host, HostBuilder, Leftover, Matches, MatchingObject, Notice,
    NoticeKind, Runner,
};
pub use pass::{
    Cause, Change, ExplainedLayer, Explanation, Info, Live, Object, ObjectChange, Plugin,
    PluginChange, PluginChangeKind, PluginState, Precedence, Reason, Report, SettingChange,
    SettingDescription, SettingState,
};
pub use sharing::{
    EncryptionChoice, Export, ExportOptions, ImportOptions, ImportReport, PendingImport,
    Restoration, RotatedFile, Rotation, SecretEntry, SecretState, rotate_secret,
};
