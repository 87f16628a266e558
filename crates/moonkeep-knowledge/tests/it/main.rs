//! The crate as its users call it, against files and loopback servers.

mod endpoint;
mod eri;
mod files;
mod hybrid;
mod keywords;
mod recall;
mod retriever;
mod server;
mod words;
