//! Resolving an app's own layers, and reading the result.

use std::hint::black_box;

use anyhow::{Result, ensure};
use figment::Figment;
use figment::providers::Serialized;
use moonkeep_host::{Catalog, Host};
use moonkeep_settings::{AppLayer, Registry, Resolver, UserSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::measure::race;
use crate::row::Row;

/// Declares a struct in which each field has the given type.
macro_rules! fields {
    ($name:ident { $($($field:ident)+: $type:ty),+ }) => {
        #[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default)]
        struct $name { $($($field: $type,)+)+ }
    };
}

// Ten groups of twenty keys.
fields!(Group { a b c d e f g h: u32, i j k l m n: String, o p q r s t: bool });
fields!(Config { editor terminal files search window network git debug theme keys: Group });

pub(crate) fn rows() -> Result<Vec<Row>> {
    Ok(vec![layers()?, typed_read()?])
}

fn layers() -> Result<Row> {
    let layers = [1, 2, 3, 4].map(|number| filled(&serde_json::json!(Config::default()), number));
    let mut registry = Registry::default();
    registry.add::<Config>("app")?;
    let user = UserSettings::default();
    let ours = || {
        let add = |resolver, values| {
            Resolver::<()>::layer(resolver, &AppLayer::new("layer", values).under("app"))
        };
        Ok(layers
            .iter()
            .fold(Resolver::new(&registry, &user), add)
            .resolve()
            .section::<Config>()?)
    };
    let figment = || {
        let defaults = Figment::from(Serialized::defaults(Config::default()));
        Ok(layers
            .iter()
            .map(Serialized::defaults)
            .fold(defaults, Figment::merge)
            .extract::<Config>()?)
    };
    let [mine, theirs]: [Result<Config>; 2] = [ours(), figment()];
    ensure!(mine? == theirs?, "the two resolve differently");
    Ok(Row::new(
        "Four layers of 200 keys into a struct, against Figment",
        race(200, ours, figment)?,
    )
    .at_most(1.0))
}

/// `value` with each of its keys set to something that depends on `number`.
fn filled(value: &Json, number: u8) -> Json {
    match value {
        Json::Object(fields) => {
            fields.iter().map(|(name, it)| (name, filled(it, number))).collect()
        }
        Json::Bool(_) => number.is_multiple_of(2).into(),
        Json::String(_) => format!("value {number}").into(),
        _ => number.into(),
    }
}

fn typed_read() -> Result<Row> {
    let (many, one) = (host(1_000)?, host(1)?);
    let read = |host: &Host| {
        (0..100).for_each(|_| drop(black_box(host.settings::<Config>())));
        Ok(())
    };
    let times = race(30, || read(&many.0), || read(&one.0))?;
    Ok(Row::new("100 typed reads with 1,000 plugins, against one plugin", times).at_most(1.1))
}

fn host(plugins: u32) -> Result<(Host, TempDir)> {
    let home = TempDir::new()?;
    for number in 1..=plugins {
        let folder = home.path().join(format!("plugins/{number}"));
        std::fs::create_dir_all(&folder)?;
        let source = format!(
            "ID, NAME, VERSION, TYPE = '{number:032}', 'Plugin', '1.0.0', 'CONFIGURATION'
            CONFIG = {{ SETTINGS = {{ ['app.editor.a'] = {number} }} }}"
        );
        std::fs::write(folder.join("plugin.lua"), source)?;
    }
    let host = Host::open(Catalog::builder("app").settings::<Config>("app").build()?, home.path())?;
    ensure!(host.settings::<Config>().editor.a > 0, "no plugin applies");
    Ok((host, home))
}
