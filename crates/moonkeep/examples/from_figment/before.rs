use std::path::Path;

use figment::Figment;
use figment::providers::{Env, Format, Serialized, Toml};

use crate::{Editor, Result};

#[derive(serde::Serialize)]
pub(crate) struct Flags {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) wrap: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) telemetry: Option<bool>,
}

pub(crate) fn load(home: &Path, flags: Flags) -> Result<Editor> {
    Ok(Figment::from(Serialized::defaults(Editor::default()))
        .merge(Toml::file_exact(home.join("editor.toml")))
        .merge(Env::prefixed("EDITOR_").split("__"))
        .merge(Serialized::defaults(flags))
        .extract()?)
}
