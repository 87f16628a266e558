//! An editor's settings from its defaults, a TOML file, the environment and flags: first with
//! Figment, then with Moonkeep, where the organization also locks one of them.

mod after;
mod before;

use std::collections::BTreeMap;
use std::fs;

use moonkeep::policy::merged;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Editor {
    font: Font,
    wrap: u16,
    telemetry: bool,
    #[schemars(transform = merged)]
    keys: BTreeMap<String, String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Font {
    family: String,
    size: u8,
}

const FILE: &str = r#"
    wrap = 100
    telemetry = true
    font = { family = "Fira Code", size = 13 }
    keys = { "ctrl+s" = "save" }
"#;

const POLICY: &str = r#"
    ID, NAME, VERSION = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01", "Privacy", "1.0.0"
    TYPE = "CONFIGURATION"
    CONFIG = { SETTINGS = { ["editor.telemetry"] = false } }
"#;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let home = folder.path();
    fs::write(home.join("editor.toml"), FILE)?;
    let with_figment = before::load(home, before::Flags { wrap: Some(72), telemetry: None })?;
    let ported = || after::load(home, after::Flags { wrap: Some(72), telemetry: None });
    assert_eq!(ported()?.settings::<Editor>(), with_figment);
    println!("{with_figment:?}");

    fs::create_dir_all(home.join("plugins/.config/privacy"))?;
    fs::write(home.join("plugins/.config/privacy/plugin.lua"), POLICY)?;
    let host = ported()?;
    assert_eq!(host.settings::<Editor>(), Editor { telemetry: false, ..with_figment });
    host.findings().iter().for_each(|finding| println!("{finding}"));
    Ok(())
}

#[test]
fn the_port_works_is_no_longer_and_is_in_the_guide() {
    main().unwrap();
    let (before, after) = (include_str!("before.rs"), include_str!("after.rs"));
    assert!(after.lines().count() <= before.lines().count());
    let guide = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/embedding.md"));
    let guide = guide.unwrap();
    for source in [before, after] {
        assert!(guide.contains(&source[source.find("#[derive").unwrap()..]));
    }
}
