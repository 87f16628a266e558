//! How plugins travel: installing, removing, packing, approving, syncing and reporting.

#[cfg(feature = "sync")]
mod fleet;
mod hash;
mod install;
mod local;
mod pack;
#[cfg(feature = "sync")]
mod report;
#[cfg(feature = "sync")]
mod sync;

#[cfg(feature = "sync")]
pub use self::fleet::{FailingDevice, Fleet, FleetVersion};
pub use self::hash::Hashed;
pub use self::install::{InstallPreview, Installation};
pub use self::pack::Packed;
#[cfg(feature = "sync")]
pub use self::report::{DeviceReport, ReportedConfiguration};
#[cfg(feature = "sync")]
pub use self::sync::{
    Deployment, Deployments, SyncOutcome, SyncSchedule, Synced, SyncedConfiguration,
};
