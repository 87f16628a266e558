//! The `moonkeep` binary, run as its users run it.

mod acme;
mod archives;
mod authoring;
mod bad_input;
mod deployment_faults;
mod help;
mod home;
mod installing;
mod knowledge;
#[cfg(unix)]
mod manual;
mod mcp;
mod other_app;
mod outputs;
mod policy;
mod pull_request;
mod sharing;
mod syncing;
mod target;
mod tools;
