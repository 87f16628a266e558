use std::path::Path;
use std::{env, fs};

use moonkeep::{AppLayer, Catalog, Host};

use crate::{Editor, Result};

#[derive(serde::Serialize)]
pub(crate) struct Flags {
    pub(crate) wrap: Option<u16>,
    pub(crate) telemetry: Option<bool>,
}

pub(crate) fn load(home: &Path, flags: Flags) -> Result<Host> {
    let file: toml::Table = fs::read_to_string(home.join("editor.toml"))?.parse()?;
    Ok(Host::builder(Catalog::builder("editor").settings::<Editor>("editor").build()?, home)
        .layer(AppLayer::new("editor.toml", file).under("editor"))
        .layer(AppLayer::from_variables("environment", "EDITOR_", env::vars_os()).under("editor"))
        .layer(AppLayer::new("flags", flags).under("editor"))
        .open()?)
}
