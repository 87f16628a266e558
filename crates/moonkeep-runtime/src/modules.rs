use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use moonkeep_value::{Source, decode_text};

use crate::{Error, ErrorKind, Limits};

/// Where `require` looks. Clones share what has been read.
#[derive(Debug, Clone, Default)]
pub struct Modules {
    folder: Option<PathBuf>,
    cache: Arc<Mutex<BTreeMap<String, Source>>>,
}

impl Modules {
    /// The Lua files in and below `folder`.
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    /// No modules at all.
    pub fn none() -> Self {
        Self::default()
    }

    /// The source of the module `name`.
    ///
    /// # Errors
    /// It is not in the folder, or is no text.
    pub fn read(&self, name: &str, _: &Limits) -> Result<Source, Error> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(source) = cache.get(name) {
            return Ok(source.clone());
        }
        let file = format!("{name}.lua");
        let fail =
            |cause: String| Error::new(ErrorKind::Module, format!("cannot load `{file}`: {cause}"));
        let folder = self.folder.as_ref().ok_or_else(|| fail("there is no folder".to_owned()))?;
        let folder = folder.canonicalize().map_err(|error| fail(error.to_string()))?;
        let path = folder.join(&file).canonicalize().map_err(|error| fail(error.to_string()))?;
        if !path.starts_with(folder) {
            return Err(fail("it is outside the folder".to_owned()));
        }
        let bytes = std::fs::read(path).map_err(|error| fail(error.to_string()))?;
        let text = decode_text(&bytes).map_err(|error| fail(error.to_string()))?;
        Ok(cache.entry(name.to_owned()).or_insert(Source::new(&*file, text)).clone())
    }

    /// Every source that has been read.
    pub fn loaded(&self) -> Vec<Source> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
