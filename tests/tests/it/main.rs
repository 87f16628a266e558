//! The `moonkeep` binary, run as its users run it.

mod acme;
mod bad_input;
mod home;
mod policy;
