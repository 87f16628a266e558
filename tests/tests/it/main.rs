//! The `moonkeep` binary, run as its users run it.

mod acme;
mod archives;
mod authoring;
mod bad_input;
mod deployment_faults;
mod home;
mod installing;
mod knowledge;
mod mcp;
mod outputs;
mod policy;
mod pull_request;
mod sharing;
mod syncing;
mod target;
mod tools;
