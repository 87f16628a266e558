//! The `moonkeep` binary, run as its users run it.

mod acme;
