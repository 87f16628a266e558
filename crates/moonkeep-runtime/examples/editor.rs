//! Cleans up a text file with a Lua plugin, as an editor would before it saves.
//!
//! `cargo run --example editor -- PLUGIN FILE` prints the cleaned text. Without arguments it uses
//! `tidy.lua` and a sample, and `--definitions` prints the API for the Lua language server.

use std::error::Error;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, fs};

use moonkeep_runtime::{
    Callback, Class, Doc, HostError, HostTable, Limits, Object, Sandbox, Source,
};

const SAMPLE: &str = "Shopping  \n\n\n\n* milk\t\n* bread\n\n";

struct Buffer {
    lines: Vec<String>,
}

impl Buffer {
    /// The index of a line that a script has named, counting from 1.
    fn index(&self, number: usize) -> Result<usize, HostError> {
        let index = number.checked_sub(1).filter(|index| *index < self.lines.len());
        index.ok_or_else(|| format!("there is no line {number}").into())
    }
}

/// All that a plugin can reach. Its handlers go to `handlers`.
fn api(handlers: Sender<Callback>) -> HostTable {
    let buffer = Class::<Buffer>::new("Buffer")
        .size(|buffer| buffer.lines.iter().map(String::len).sum())
        .method("count", |buffer, ()| Ok(buffer.lines.len()))
        .doc(Doc::new("The number of lines.").returns("integer"))
        .method("line", |buffer, number| Ok(buffer.lines[buffer.index(number)?].clone()))
        .doc(Doc::new("The text of a line.").param("number").returns("string"))
        .method_mut("set", |buffer, (number, text): (usize, String)| {
            let index = buffer.index(number)?;
            buffer.lines[index] = text;
            Ok(())
        })
        .doc(Doc::new("Replaces a line.").param("number").param("text"))
        .method_mut("remove", |buffer, number| Ok(buffer.lines.remove(buffer.index(number)?)))
        .doc(Doc::new("Takes a line out.").param("number").returns("string"));
    HostTable::new()
        .class(buffer)
        .function("app.on_save", move |handler: Callback| Ok(handlers.send(handler)?))
        .doc(Doc::new("Runs before each save.").param_as("handler", "fun(buffer: Buffer)"))
}

/// A handler that fails or hangs is reported, and the others still run.
fn clean(plugin: &Source, text: &str) -> Result<String, moonkeep_runtime::Error> {
    let (register, handlers) = mpsc::channel();
    let mut sandbox = Sandbox::builder()
        .limits(Limits::default().with_time(Duration::from_secs(1)).with_memory(16 << 20))
        .globals(api(register))
        .build()?;
    sandbox.run(plugin)?;

    let mut buffer = Buffer { lines: text.lines().map(str::to_owned).collect() };
    // A handler that is added during a save waits for the next one.
    let handlers: Vec<Callback> = handlers.try_iter().collect();
    for handler in handlers {
        if let Err(error) = Object::lend(&mut buffer, |buffer| handler.call::<()>(buffer)) {
            eprintln!("{error}\n  hint: {}", error.hint());
            for frame in error.traceback() {
                eprintln!("  {frame}");
            }
        }
    }
    Ok(buffer.lines.iter().map(|line| format!("{line}\n")).collect())
}

fn tidy() -> Source {
    Source::new("tidy.lua", include_str!("tidy.lua"))
}

fn run(arguments: &[String]) -> Result<String, Box<dyn Error>> {
    let read = |path| fs::read_to_string(path).map_err(|error| format!("{path}: {error}"));
    Ok(match arguments {
        [] => clean(&tidy(), SAMPLE)?,
        [flag] if flag == "--definitions" => api(mpsc::channel().0).definitions(),
        [plugin, file] => clean(&Source::new(plugin.as_str(), read(plugin)?), &read(file)?)?,
        _ => return Err("usage: editor [PLUGIN FILE | --definitions]".into()),
    })
}

fn main() {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }
}

#[test]
fn the_sample_is_tidied() {
    assert_eq!(run(&[]).unwrap(), "Shopping\n\n- milk\n- bread\n");
}

#[test]
fn a_failing_handler_does_not_stop_the_next() {
    let script = "app.on_save(function(buffer) buffer:line(9) end)
                  app.on_save(function(buffer) buffer:remove(1) end)";
    assert_eq!(clean(&Source::new("plugin.lua", script), "a\nb").unwrap(), "b\n");
}
