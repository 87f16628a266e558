//! Plugins that run inside an app.

mod calls;
mod loading;
mod policy;
mod reloading;
mod settings;

use std::sync::{Arc, Mutex};

use moonkeep_contract::Version;
use moonkeep_host::{Api, Catalog, Host, Runner};
use moonkeep_runtime::{Class, HostTable};

use crate::support::{Scratch, id};

const TYPE: &str = "EXTENSION";

fn api() -> Api {
    let text = Class::<String>::new("Text").method_mut("add", |text, more: String| {
        text.push_str(&more);
        Ok(())
    });
    let globals = HostTable::new()
        .class(text.needs("text:write"))
        .function("app.clipboard", |()| Ok("copied"))
        .needs("clipboard")
        .value("editor.name", "ed");
    #[cfg(feature = "async")]
    let globals = globals.async_function("app.double", async |number: i64| Ok(2 * number));
    Api::new(TYPE, globals)
        .version(Version::new(1, 2, 0))
        .event("ping", "fun(): string")
        .event("save", "fun(text: Text)")
        .permission("text:write", "Change the text.")
        .permission("clipboard", "Read the clipboard.")
}

fn catalog() -> Catalog {
    Catalog::builder("ed").api(api()).build().unwrap()
}

/// Writes the plugin "E`number`" below `location`. `manifest` starts on the second line.
fn write_plugin(home: &Scratch, location: &str, number: u8, manifest: &str, main: &str) {
    let head =
        format!("ID, NAME, VERSION, TYPE = '{}', 'E{number}', '1.0.0', '{TYPE}'", id(number));
    home.write(&format!("{location}/e{number}/plugin.lua"), &format!("{head}\n{manifest}"));
    home.write(&format!("{location}/e{number}/main.lua"), main);
}

/// An entry module that answers each ping with `word` and the number of pings so far.
fn counting(word: &str) -> String {
    format!(
        "local count = 0\napp.on('ping', function() count = count + 1 return '{word}' .. count end)"
    )
}

struct App {
    home: Scratch,
    host: Arc<Host>,
    runner: Runner,
    notices: Arc<Mutex<String>>,
}

impl App {
    fn new() -> Self {
        Self::with(|runner| runner)
    }

    fn with(configure: impl FnOnce(Runner) -> Runner) -> Self {
        let home = Scratch::new();
        let host = Arc::new(Host::open(catalog(), home.path("")).unwrap());
        let notices = Arc::<Mutex<String>>::default();
        let (sink, root) = (Arc::clone(&notices), home.path(""));
        let runner = Runner::new(Arc::clone(&host), TYPE).unwrap().on_notice(move |notice| {
            *sink.lock().unwrap() += &crate::support::below(&root, &format!("{notice}\n"));
        });
        Self { home, host, runner: configure(runner), notices }
    }

    /// Writes a local plugin, and reloads.
    fn install(&self, number: u8, manifest: &str, main: &str) {
        write_plugin(&self.home, "plugins", number, manifest, main);
        self.host.reload().unwrap();
    }

    /// Deploys the one configuration, and reloads.
    fn configure(&self, body: &str) {
        self.home.deploy(99, body);
        self.host.reload().unwrap();
    }

    /// Each answer, or the code of the error in its place.
    fn ping(&self) -> Vec<String> {
        let answers = self.runner.emit("ping", ()).unwrap().into_iter();
        answers
            .map(|it| it.result.unwrap_or_else(|error| error.kind().code().to_string()))
            .collect()
    }

    /// The notices since the last call.
    fn notices(&self) -> String {
        self.runner.refresh();
        std::mem::take(&mut self.notices.lock().unwrap())
    }
}
