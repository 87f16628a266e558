//! Fetching a model from the Hugging Face Hub.

use std::fs;
use std::path::{Path, PathBuf};

use super::local::FILES;
use crate::http::Server;
use crate::{Error, Network, Progress};

/// Downloads public models, each once.
#[derive(Debug, Clone)]
pub struct Hub {
    cache: PathBuf,
    address: String,
    network: Network,
}

impl Hub {
    /// Keeps models in the folder `cache`. They come from `huggingface.co`, or from the mirror that
    /// the variable `HF_ENDPOINT` names.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        let mirror = std::env::var("HF_ENDPOINT").ok().filter(|address| !address.is_empty());
        let address = mirror.unwrap_or("https://huggingface.co".into());
        Self { cache: cache.into(), address, network: Network::current() }
    }

    /// Changes the proxies and roots. The default is [`Network::current`].
    #[must_use]
    pub fn with_network(self, network: Network) -> Self {
        Self { network, ..self }
    }

    /// The folder of a model such as `sentence-transformers/all-MiniLM-L6-v2`, after downloading
    /// what is missing there. `progress` hears of each file's bytes.
    ///
    /// # Errors
    /// The name is not `owner/model`, or a file cannot be fetched or saved.
    pub fn fetch(&self, name: &str, progress: Progress<'_>) -> Result<PathBuf, Error> {
        let is_part = |part: &str| {
            part.starts_with(|it: char| it.is_ascii_alphanumeric())
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        let parts = name.split_once('/').filter(|(owner, model)| is_part(owner) && is_part(model));
        let (owner, model) = parts.ok_or_else(|| {
            Error::Setup(format!("{name:?} names no model; write it as owner/model"))
        })?;
        let folder = self.cache.join(owner).join(model);
        for file in FILES.into_iter().filter(|file| !folder.join(file).exists()) {
            self.download(&format!("/{name}/resolve/main/{file}"), &folder.join(file), progress)?;
        }
        Ok(folder)
    }

    /// The file appears whole or not at all.
    fn download(&self, path: &str, file: &Path, progress: Progress<'_>) -> Result<(), Error> {
        let folder = file.parent().unwrap_or(&self.cache);
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let mut partial = tempfile::NamedTempFile::new_in(folder).map_err(Error::file(folder))?;
        let mut server = Server::new(&self.address)?;
        server.network = self.network.clone();
        server.download(path, &mut partial, progress)?;
        partial.persist(file).map(drop).map_err(|it| Error::file(file)(it.error))
    }
}
