//! The whole job of the crate, without a host.

mod merging;
mod sharing;

use moonkeep_objects::contract::{Id, Mode, PluginPath, Reader, Ref, Secret};
use moonkeep_objects::value::{Finding, KeyPath};
use moonkeep_objects::{
    Descriptor, Exporting, Import, Importing, LiveContent, ObjectType, Readings, Registry, Rules,
    Terms,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Server {
    name: String,
    #[serde(default)]
    port: u16,
    key: Option<Secret>,
    logo: Option<PluginPath>,
    fallback: Option<Ref<Server>>,
}

impl Descriptor for Server {
    const TABLE: &str = "SERVERS";
    const IMPORT: Import = Import::Allowed(&["App.MayImport"]);
    const ADD_PERMISSIONS: &[&str] = &["App.MayAdd"];

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        if self.port == 23 {
            rules.refuse("Port", "Telnet is not safe", "use SSH");
        }
    }

    fn export(&mut self, exporting: &mut Exporting) {
        exporting.keep_id();
        if let Some(logo) = self.logo.as_mut().filter(|_| exporting.bundles_files()) {
            exporting.bundle(logo, "art");
        }
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        importing.contacts(&self.name);
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Notice {
    text: String,
}

impl LiveContent for Notice {
    const TABLE: &str = "NOTICES";

    fn terms(&self) -> Option<Terms> {
        Some(Terms::new("Notice", "1", &self.text))
    }
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add::<Server>().unwrap();
    registry.add_live::<Notice>().unwrap();
    registry
}

fn servers(registry: &Registry) -> &ObjectType {
    registry.object_type::<Server>().unwrap()
}

fn id(number: u8) -> Id {
    format!("00000000-0000-4000-8000-{number:012}").parse().unwrap()
}

/// What a plugin with these tables says, and what is wrong with it.
fn read(config: Json) -> (Readings, String) {
    let mut reader = Reader::new(Mode::Forgiving);
    let readings = registry().read(&(&config).into(), &KeyPath::root(), &mut reader);
    (readings, lines(reader.findings()))
}

fn lines(findings: &[Finding]) -> String {
    findings.iter().map(|it| format!("{}[{}]: {it}\n", it.severity, it.code)).collect()
}
