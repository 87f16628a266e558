//! The `moonkeep` binary, run as its users run it.

mod acme;
mod archives;
mod assistants;
mod authoring;
mod bad_input;
mod clients;
mod deployment_faults;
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
mod policy;
mod pull_request;
mod recovery;
mod sharing;
mod shipping;
mod syncing;
mod target;
mod tools;
