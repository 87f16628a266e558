//! All that the editor needs to have plugins.

use std::sync::Arc;

use futures::channel::oneshot;
use moonkeep::runtime::{Class, HostError, HostTable, Object};
use moonkeep::{Api, Catalog, Host, Runner};

use crate::Result;

const TYPE: &str = "EXTENSION";

/// The text that is being edited.
#[derive(Default)]
pub(crate) struct Buffer {
    pub(crate) lines: Vec<String>,
}

pub(crate) fn catalog() -> Result<Catalog> {
    let buffer = Class::<Buffer>::new("Buffer")
        .method("lines", |buffer, ()| Ok(buffer.lines.clone()))
        .method_mut("replace", |buffer, lines: Vec<String>| {
            Ok(std::mem::replace(&mut buffer.lines, lines))
        })
        .needs("buffers:write");
    let globals = HostTable::new()
        .class(buffer)
        .async_function("app.read_file", read_file)
        .needs("files:read");
    let api = Api::new(TYPE, globals)
        .event("save", "fun(buffer: Buffer): string?")
        .permission("buffers:write", "Change the text.")
        .permission("files:read", "Read any of your files.");
    Ok(Catalog::builder("lines").api(api).build()?)
}

/// Reads on a thread of its own, so that the executor is free meanwhile.
async fn read_file(path: String) -> std::result::Result<String, HostError> {
    let (sender, text) = oneshot::channel();
    std::thread::spawn(move || sender.send(std::fs::read_to_string(path)));
    Ok(text.await??)
}

pub(crate) fn runner(host: Arc<Host>) -> Result<Runner> {
    Ok(Runner::new(host, TYPE)?.on_notice(|notice| eprintln!("{notice}")))
}

/// Tells every plugin that the buffer is about to be saved, and returns what they have to say.
pub(crate) fn before_save(runner: &Runner, buffer: &Object<Buffer>) -> Result<Vec<String>> {
    let answers = runner.emit::<Option<String>>("save", buffer)?;
    Ok(answers.into_iter().filter_map(|answer| answer.result.ok()?).collect())
}

pub(crate) async fn command(
    runner: &Runner,
    name: &str,
    buffer: &Object<Buffer>,
    argument: &str,
) -> Result<()> {
    Ok(runner.call_async(name, (buffer, argument)).await?)
}
