//! A line editor with three plugins. `extensions.rs` has all of its code for them.
//!
//! Without an argument, it gives a tour. With a folder as its argument, it is an editor whose home is
//! there, and edits to the plugins in that folder take effect while it runs:
//!
//! ```text
//! some text                        Appends a line.
//! :save                            Sends the event, and prints the text.
//! :grant PLUGIN PERMISSION
//! :set PLUGIN NAME=VALUE
//! :NAME ARGUMENT                   Calls a plugin's command.
//! ```

mod extensions;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use futures::executor::block_on;
use moonkeep::runtime::Object;
use moonkeep::{Host, Runner};

use crate::extensions::Buffer;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

macro_rules! files {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("plugins/", $path)))),*] };
}

const PLUGINS: [(&str, &str); 7] = files![
    "count/plugin.lua",
    "count/main.lua",
    "insert/plugin.lua",
    "insert/main.lua",
    "trim/plugin.lua",
    "trim/main.lua",
    "house-style/plugin.lua"
];

struct Editor {
    runner: Runner,
    buffer: Object<Buffer>,
}

impl Editor {
    /// Carries out one line of input, and returns what to print.
    fn enter(&self, input: &str) -> Result<String> {
        let Some(input) = input.strip_prefix(':') else {
            self.buffer.with_mut(|buffer| buffer.lines.push(input.to_owned()))?;
            return Ok(String::new());
        };
        let (host, (name, argument)) = (self.runner.host(), split(input, ' '));
        let (plugin, rest) = split(argument, ' ');
        match name {
            "save" => {
                let remarks = extensions::before_save(&self.runner, &self.buffer)?.join(", ");
                return Ok(format!("{:?} ({remarks})", self.buffer.with(|it| it.lines.clone())?));
            }
            "grant" => drop(host.grant(host.find_plugin(plugin)?, &[rest])?),
            "set" => {
                let (plugin, (name, value)) = (host.find_plugin(plugin)?, split(rest, '='));
                host.edit(|edit| edit.set_text(&format!("Plugins.{plugin}.{name}"), value))?;
            }
            _ => block_on(extensions::command(&self.runner, name, &self.buffer, argument))?,
        }
        Ok(String::new())
    }

    /// Like [`enter`](Self::enter), but it prints, and an error is only another answer.
    fn show(&self, input: &str) -> String {
        let answer = self.enter(input).unwrap_or_else(|error| error.to_string());
        answer.lines().for_each(|line| println!("{line}"));
        answer
    }
}

fn split(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn run(home: &Path, session: impl FnOnce(&Editor) -> Result<()>) -> Result<()> {
    if !home.join("plugins").exists() {
        for (path, text) in PLUGINS {
            let location =
                if path.starts_with("house-style") { "plugins/.config" } else { "plugins" };
            fs::create_dir_all(home.join(location).join(split(path, '/').0))?;
            fs::write(home.join(location).join(path), text)?;
        }
    }
    let host = Arc::new(Host::open(extensions::catalog()?, home)?);
    let _watcher = host.watch()?;
    session(&Editor { runner: extensions::runner(host)?, buffer: Object::new(Buffer::default()) })
}

fn tour() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let signature = folder.path().join("signature.txt");
    fs::write(&signature, "Ada")?;
    run(folder.path(), |editor| {
        let enter = |input: &str| {
            println!("> {input}");
            editor.show(input)
        };
        for input in ["Dear Bob,  ", "", "", "", ":grant Trim buffers:write"] {
            enter(input);
        }
        assert_eq!(enter(":save"), r#"["Dear Bob,", ""] (2 words)"#);
        assert!(enter(":set Trim MaxBlankLines=5").ends_with(r#"is locked by "House style""#));

        let insert = format!(":insert {}", signature.display());
        assert!(enter(&insert).ends_with("`app.read_file` needs the permission `files:read`"));
        enter(":grant Insert files:read");
        enter(":grant Insert buffers:write");
        enter(&insert);

        let (reports, count) =
            (editor.runner.host().subscribe(), folder.path().join("plugins/count/main.lua"));
        fs::write(&count, fs::read_to_string(&count)?.replace(r#"" words""#, r#"" Wörter""#))?;
        while reports.recv_timeout(Duration::from_secs(60))?.plugins.is_empty() {}
        assert_eq!(enter(":save"), r#"["Dear Bob,", "", "Ada"] (3 Wörter)"#);
        Ok(())
    })
}

fn main() -> Result<()> {
    let Some(home) = env::args_os().nth(1) else { return tour() };
    run(home.as_ref(), |editor| {
        io::stdin().lines().try_for_each(|line| Ok(line.map(|line| drop(editor.show(&line)))?))
    })
}

#[test]
fn the_tour_works_and_the_code_for_plugins_fits_two_screens() {
    tour().unwrap();
    assert!(include_str!("extensions.rs").lines().count() <= 80);
}
