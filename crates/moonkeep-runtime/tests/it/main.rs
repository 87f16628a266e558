//! The sandbox, as its users see it.

#![cfg(test)]

#[cfg(feature = "async")]
mod asynchronous;
mod beside_mlua;
mod callbacks;
mod data;
mod definitions;
mod differential;
mod errors;
mod host;
mod language;
mod limits;
mod modules;
mod objects;
mod support;

/// A thread with the 2 MiB of stack that the sandbox promises to fit into. A sanitizer makes each
/// frame several times as large, so only the ordinary tests hold it to that promise.
fn small_thread() -> std::thread::Builder {
    let mebibytes = if std::env::var_os("MOONKEEP_SANITIZED").is_some() { 16 } else { 2 };
    std::thread::Builder::new().stack_size(mebibytes << 20)
}
