//! Document search that a host's settings and objects set up.
//!
//! [`register`] adds the settings section `Knowledge` to a catalog. A [`Search`] then opens the
//! home's knowledge base with the embedder that those settings choose, and lists the data sources.
//!
//! **Invariant:** each use reads the host anew, and documents go to no provider that the policy
//! refuses. This crate knows no tools.
//!
//! ```
//! use moonkeep_host::{Catalog, Host};
//! use moonkeep_knowledge::{Owner, Visible};
//! use moonkeep_search::Search;
//!
//! let home = tempfile::tempdir()?;
//! let catalog = moonkeep_search::register(Catalog::builder("notes")).build()?;
//! let host = Host::open(catalog, home.path())?;
//!
//! let index = Search::default().index(&host, &mut |_, _| {})?;
//! index.ingest(&Owner::User, "leave.md", "Everyone has 30 days of vacation.")?;
//! assert_eq!(index.search(Visible::All, "vacation", 5)?[0].document, "leave.md");
//! assert_eq!(Search::default().sources(&host).len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data_sources;
mod embedder;
mod settings;

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, fs};

use moonkeep_guard::DataSource;
use moonkeep_guard::services::{SearchServices, SecretField};
use moonkeep_host::{Catalog, CatalogBuilder, Host};
use moonkeep_knowledge::{Error, Extractor, Index, Progress, RetryPolicy, Source, VectorCache};
use moonkeep_store::Entry;

use self::settings::Settings;

/// What answers call the knowledge base.
const NAME: &str = "Knowledge base";

const KNOWLEDGE_FILE: Entry = Entry::sqlite_file("knowledge.sqlite");
const MODELS_FOLDER: Entry = Entry::folder("models").left_out("they are downloaded again");

/// Adds the settings section `Knowledge` to a catalog, and the knowledge base to its backups.
///
/// Embedding providers and data sources come from the catalog's role
/// [`SearchServices<Host>`](SearchServices). Without it there are none.
pub fn register(catalog: CatalogBuilder) -> CatalogBuilder {
    catalog.settings::<Settings>("Knowledge").home_entry(KNOWLEDGE_FILE).home_entry(MODELS_FOLDER)
}

/// Whether the catalog went through [`register`].
pub fn is_registered(catalog: &Catalog) -> bool {
    catalog.settings().get("Knowledge.KeywordsOnly").is_some()
}

/// What the documents of the knowledge base demand of any provider that is to see them.
#[doc(hidden)]
pub fn demands(host: &Host) -> DataSource {
    host.cached_settings::<Settings>().demands()
}

/// Sets up search from a host's settings and objects, as they are at each use.
///
/// Between uses it keeps only sessions with servers, a loaded model and a copy of the vectors, which
/// its clones share. Its methods panic for a host whose catalog [is not registered](is_registered).
#[derive(Clone, Default)]
pub struct Search {
    sessions: Arc<Mutex<Vec<data_sources::Session>>>,
    #[cfg(feature = "local-embeddings")]
    local_model: Arc<Mutex<Option<(String, Arc<moonkeep_knowledge::LocalEmbedder>)>>>,
    secret_hint: Option<Arc<SecretHint>>,
    cache: VectorCache,
    extractor: Extractor,
}

// The hint is only read, and the rest is behind locks.
impl UnwindSafe for Search {}
impl RefUnwindSafe for Search {}

type SecretHint = dyn Fn(&SecretField) -> String + Send + Sync;

impl Search {
    /// Words the remedy for a data source that lacks its secret, so that it can name the app's
    /// command or page.
    #[must_use]
    pub fn with_secret_hint(
        self,
        hint: impl Fn(&SecretField) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { secret_hint: Some(Arc::new(hint)), ..self }
    }

    /// Chooses how files are turned into text. The default works in this process.
    #[must_use]
    pub fn with_extractor(self, extractor: Extractor) -> Self {
        Self { extractor, ..self }
    }

    /// What turns files into text.
    #[doc(hidden)]
    pub fn extractor(&self) -> &Extractor {
        &self.extractor
    }

    /// The home's knowledge base, with the embedder that the settings choose. `download` hears of
    /// the bytes of a local model that has to be fetched.
    ///
    /// # Errors
    /// The file cannot be opened, or the chosen embedder cannot be set up or may not be used.
    pub fn index(&self, host: &Host, download: Progress<'_>) -> Result<Index, Error> {
        let embedder = self.embedder(host, download)?;
        Ok(embedder.into_iter().fold(self.keyword_index(host)?, Index::with_embedder))
    }

    /// The home's knowledge base without an embedder, which is enough to list and to remove.
    ///
    /// # Errors
    /// The file cannot be opened.
    pub fn keyword_index(&self, host: &Host) -> Result<Index, Error> {
        let root = host.home().root();
        fs::create_dir_all(root).map_err(|error| {
            Error::Database(format!("cannot create {}: {error}", root.display()))
        })?;
        let index = Index::open(host.home().path(&KNOWLEDGE_FILE))?;
        Ok(index.with_cache(self.cache.clone()).with_extractor(self.extractor.clone()))
    }

    /// The knowledge base, if it has documents, and each data source: what a
    /// [`Retriever`](moonkeep_knowledge::Retriever) searches.
    pub fn sources(&self, host: &Host) -> Vec<Source> {
        let demands = demands(host);
        let own = self.has_documents(host).then(|| match self.index(host, &mut |_, _| {}) {
            Ok(index) => Source::index(NAME, demands, index.into()),
            Err(error) => Source::broken(NAME, demands, error),
        });
        own.into_iter().chain(self.data_sources(host)).collect()
    }

    /// Whether there is anything to search. This contacts no server.
    #[doc(hidden)]
    pub fn has_sources(&self, host: &Host) -> bool {
        services(host).is_some_and(|it| !it.data_sources(host).is_empty())
            || self.has_documents(host)
    }

    /// Whether the knowledge base has any documents. This creates no file. One that cannot be read
    /// counts, so that a search names its fault.
    #[doc(hidden)]
    pub fn has_documents(&self, host: &Host) -> bool {
        host.home().path(&KNOWLEDGE_FILE).exists()
            && !matches!(self.keyword_index(host).and_then(|index| index.is_empty()), Ok(true))
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Search").finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn retry_policy(timeout: Option<Duration>) -> RetryPolicy {
    timeout.into_iter().fold(RetryPolicy::default(), RetryPolicy::with_final_timeout)
}

fn services(host: &Host) -> Option<&SearchServices<Host>> {
    host.catalog().role()
}

fn reveal(host: &Host, secret: SecretField) -> Result<Option<String>, Error> {
    let revealed = host.reveal_secret(secret.table, secret.id, secret.field).map_err(|error| {
        let hint = error.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
        Error::Setup(format!("cannot read `{}`: {error}{hint}", secret.field))
    })?;
    Ok(revealed.map(|plaintext| plaintext.expose().to_owned()))
}
