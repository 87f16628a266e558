//! Public functions that only an app calls, each used as an app would.

mod ai_studio;
mod distribution;
mod errors;
mod host;
mod knowledge;
mod objects;
mod runtime;
mod settings;
mod tools;

use moonkeep::host::HostBuilder;
use moonkeep::plugins::Environment;
use moonkeep::{Catalog, Host, Id};
use moonkeep_tests::Machine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Editor {
    /// The column at which lines wrap.
    width: u16,
}

fn notes() -> Catalog {
    Catalog::builder("notes").settings::<Editor>("Editor").build().unwrap()
}

/// A host for the machine's home that sees none of the real user's policy.
fn builder(catalog: Catalog, machine: &Machine) -> HostBuilder {
    Host::builder(catalog, machine.path("home")).environment(Environment::empty())
}

fn id(number: u32) -> Id {
    moonkeep_tests::id(number).parse().unwrap()
}

/// A plugin with no more metadata than every app needs, and `body` from line 2 on.
fn plugin(number: u32, plugin_type: &str, body: &str) -> String {
    let id = id(number);
    format!("ID, NAME, VERSION, TYPE = '{id}', 'P{number}', '1.0.0', '{plugin_type}'\n{body}\n")
}

/// A configuration that locks `Editor.Width`.
fn width(number: u32, width: u16) -> String {
    let body = format!("CONFIG = {{ SETTINGS = {{ ['Editor.Width'] = {width} }} }}");
    plugin(number, "CONFIGURATION", &body)
}
