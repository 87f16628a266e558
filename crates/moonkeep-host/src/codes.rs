//! The codes of the findings about whole plugins and about how they go together.

use moonkeep_objects::codes as objects;
use moonkeep_value::Code;

/// A plugin's `TYPE` is not one that the app runs.
pub const UNKNOWN_TYPE: Code = Code::new("unknown-type");
/// Another plugin has the same `ID`, and is the one that counts.
pub const DUPLICATE_PLUGIN: Code = Code::new("duplicate-plugin");
/// Two plugins of one location and priority disagree, so their paths decide.
pub const CONFLICT: Code = Code::new("conflict");
/// A local plugin claims what the organization manages.
pub const OVERRULED: Code = Code::new("overruled");
/// A reference names an object that does not exist.
pub const DANGLING_REFERENCE: Code = objects::DANGLING_REFERENCE;
/// A path to be judged holds no plugin.
pub const NO_PLUGIN: Code = Code::new("no-plugin");
/// Live content comes, goes or changes.
pub const LIVE_CONTENT: Code = Code::new("live-content");
/// A stored value or object is not valid in this build.
pub const INVALID_STORED_VALUE: Code = Code::new("invalid-stored-value");
/// A setting's value is valid alone, but its section's type refuses it beside the others.
pub const INCOMPATIBLE_SETTINGS: Code = Code::new("incompatible-settings");
/// What a removed plugin left behind could not be cleared.
pub const REMOVAL_FAILED: Code = Code::new("removal-failed");
/// Encrypted values were not tried, for want of the organization's secret.
pub const NOT_DECRYPTED: Code = Code::new("not-decrypted");
/// An encrypted value does not open with the organization's secret.
pub const UNDECRYPTABLE: Code = objects::UNDECRYPTABLE;
/// A secret to be stored is blank.
pub const BLANK_SECRET: Code = Code::new("blank-secret");
/// A configuration could not be downloaded, put in place or withdrawn.
pub const SYNC_FAILED: Code = Code::new("sync-failed");
/// A watched home has changed, but could not be reconciled.
pub const RELOAD_FAILED: Code = Code::new("reload-failed");
/// A snippet is for another table than the one that was demanded.
pub const OTHER_TYPE: Code = objects::OTHER_TYPE;
/// A shared object uses this file.
pub const NAMED_FILE: Code = objects::NAMED_FILE;
/// An imported object sends data to this host.
pub const NAMED_HOST: Code = objects::NAMED_HOST;
/// An imported object brings this secret.
pub const NAMED_SECRET: Code = objects::NAMED_SECRET;
/// An imported object loses a path that is no local file.
pub const DROPPED_FILE: Code = objects::DROPPED_FILE;
/// A plugin is gone, and with it the permissions that the user had granted it.
pub const PERMISSIONS_LAPSED: Code = Code::new("permissions-lapsed");
/// A plugin is gone, and its data stays in the home.
pub const DATA_KEPT: Code = Code::new("data-kept");
/// The result of a pass is in force, but could not be stored.
pub const NOT_SAVED: Code = Code::new("not-saved");
/// The folder of a synced configuration differs from what was downloaded.
pub const MODIFIED: Code = Code::new("modified-configuration");
/// A sync has replaced a configuration that had been modified.
pub const REPAIRED: Code = Code::new("repaired-configuration");
/// A system plugin makes this staged or hand-deployed plugin count as local.
pub const COUNTS_AS_LOCAL: Code = Code::new("counts-as-local");
/// An archive was replaced by one with other content and the same `VERSION`.
pub const SAME_VERSION: Code = Code::new("same-version");
/// An archive was replaced, and the signature beside it is that of the old one.
pub const STALE_SIGNATURE: Code = Code::new("stale-signature");
/// A plugin's folder holds a secret key, which must not be packed.
pub const SECRET_KEY: Code = Code::new("secret-key");
/// A file or a value was left as it is when a secret was rotated.
pub const NOT_ROTATED: Code = Code::new("not-rotated");
/// A collected file is not a device's report.
pub const NOT_A_REPORT: Code = Code::new("not-a-report");
/// A plugin needs a later version of the app's API.
pub const NEWER_API: Code = Code::new("newer-api");
/// The organization does not let this local plugin run.
pub const FORBIDDEN_PLUGIN: Code = Code::new("forbidden-plugin");
/// A lock on one of a plugin's settings has a value that the plugin does not take.
pub const REJECTED_LOCK: Code = Code::new("rejected-lock");
/// A value is for a setting of a plugin that is not there, so it was not checked.
pub const ABSENT_PLUGIN: Code = Code::new("absent-plugin");
/// A running plugin was stopped, because it keeps failing.
pub const KEEPS_FAILING: Code = Code::new("keeps-failing");
/// Two running plugins offer a command of the same name.
pub const DUPLICATE_COMMAND: Code = Code::new("duplicate-command");
/// A file that a plugin ships comes, goes or changes.
pub const CHANGED_FILE: Code = Code::new("changed-file");
/// One variant of a fleet has another value than a lock of the shared plugins.
pub const REPLACED_LOCK: Code = Code::new("replaced-lock");
