//! The `moonkeep` binary, run as its users run it.

mod acme;
mod archives;
mod assistants;
mod authoring;
mod bad_input;
mod clients;
mod deployment_faults;
mod documents;
mod drift;
mod fleet;
mod hangs;
mod help;
mod home;
mod installing;
mod knowledge;
mod leftovers;
#[cfg(unix)]
mod manual;
mod mcp;
mod other_app;
mod outputs;
mod packing;
mod page;
mod policy;
mod policy_files;
mod pull_request;
mod recovery;
mod rotation;
mod sharing;
mod shipping;
mod signatures;
mod syncing;
#[cfg(unix)]
mod system;
mod target;
mod tool_authors;
mod tools;
#[cfg(windows)]
mod windows;
