//! How plugins travel: installing, removing, packing, approving and syncing them.

mod hash;
mod install;
mod local;
mod pack;
#[cfg(feature = "sync")]
mod sync;

pub use self::hash::Hashed;
pub use self::install::{InstallPreview, Installation};
pub use self::pack::Packed;
#[cfg(feature = "sync")]
pub(crate) use self::sync::SyncFiles;
#[cfg(feature = "sync")]
pub use self::sync::{
    Deployment, Deployments, SyncOutcome, SyncSchedule, Synced, SyncedConfiguration,
};
