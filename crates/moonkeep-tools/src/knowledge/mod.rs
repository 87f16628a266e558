//! A host's knowledge base and data sources, for `ctx.rag`, `semantic_search` and the app itself.
//!
//! ```
//! use moonkeep_guard::Provider;
//! use moonkeep_host::{Catalog, Host};
//! use moonkeep_knowledge::Owner;
//! use moonkeep_tools::knowledge::{self, Knowledge};
//! use moonkeep_tools::{CancelHandle, Conversation, Toolbox};
//!
//! let home = tempfile::tempdir()?;
//! let catalog = knowledge::register(moonkeep_tools::register(Catalog::builder("notes")));
//! let (host, knowledge) = (Host::open(catalog.build()?, home.path())?, Knowledge::default());
//! let index = knowledge.index(&host, &mut |_, _| {})?;
//! index.ingest(&Owner::User, "leave.md", "Everyone has 30 days of vacation.")?;
//!
//! let toolbox = knowledge.equip(Toolbox::new(host));
//! let (chat, cancel) = (Conversation::new(Provider::unknown()), CancelHandle::new());
//! let query = serde_json::json!({ "query": "vacation" });
//! let answer = toolbox.call(&chat, "semantic_search", query, &cancel)?;
//! assert_eq!(answer.result["passages"][0]["document"], "leave.md");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data_sources;
mod embedder;
mod rag;
mod search;
mod settings;

use std::sync::{Arc, Mutex};
use std::{fmt, fs, io};

use moonkeep_guard::services::{SearchServices, SecretField};
use moonkeep_host::{Catalog, CatalogBuilder, Host};
use moonkeep_knowledge::{Error, Index, Owner, Progress, Source, Visible};
use moonkeep_store::Home;

use self::settings::Settings;
use crate::Toolbox;
use crate::identity::Identity;
use crate::plugin::KNOWLEDGE_FILE;

/// What answers call the knowledge base.
const NAME: &str = "Knowledge base";

/// Adds the settings section `Knowledge` to a catalog that goes through
/// [`register`](crate::register) too.
///
/// Embedding providers and data sources come from the catalog's role
/// [`SearchServices<Host>`](SearchServices). Without it there are none.
pub fn register(catalog: CatalogBuilder) -> CatalogBuilder {
    catalog.settings::<Settings>("Knowledge")
}

/// Whether the catalog went through both [`register`]s.
pub fn is_registered(catalog: &Catalog) -> bool {
    crate::is_registered(catalog) && catalog.settings().get("Knowledge.KeywordsOnly").is_some()
}

/// Sets up search from a host's settings and objects, as they are at each use.
///
/// Between uses it keeps only sessions with servers and a loaded model, which its clones share. Its
/// methods panic for a host whose catalog [is not registered](is_registered).
#[derive(Clone, Default)]
pub struct Knowledge {
    sessions: Arc<Mutex<Vec<data_sources::Session>>>,
    #[cfg(feature = "local-embeddings")]
    local_model: Arc<Mutex<Option<(String, Arc<moonkeep_knowledge::LocalEmbedder>)>>>,
}

impl Knowledge {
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
        Index::open(host.home().path(&KNOWLEDGE_FILE))
    }

    /// The knowledge base, if it has documents, and each data source: what a
    /// [`Retriever`](moonkeep_knowledge::Retriever) searches.
    pub fn sources(&self, host: &Host) -> Vec<Source> {
        let demands = host.settings::<Settings>().demands();
        let own = self.has_documents(host).then(|| match self.index(host, &mut |_, _| {}) {
            Ok(index) => Source::index(NAME, demands, index.into()),
            Err(error) => Source::broken(NAME, demands, error),
        });
        own.into_iter().chain(self.data_sources(host)).collect()
    }

    /// Gives a toolbox `ctx.rag` and the tool `semantic_search`.
    pub fn equip(&self, toolbox: Toolbox) -> Toolbox {
        let knowledge = self.clone();
        let mut toolbox = toolbox.with_builtin(search::tool(self));
        toolbox.knowledge = Some(Box::new(move |call, plugin| {
            let (knowledge, call) = (knowledge.clone(), call.clone());
            Arc::new(rag::Rag { knowledge, call, owner: owner(plugin) })
        }));
        toolbox
    }

    /// A file that cannot be read counts, so that a search names its fault.
    fn has_documents(&self, host: &Host) -> bool {
        host.home().path(&KNOWLEDGE_FILE).exists()
            && !matches!(self.keyword_index(host).and_then(|index| index.is_empty()), Ok(true))
    }
}

impl fmt::Debug for Knowledge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Knowledge").finish_non_exhaustive()
    }
}

/// A file that cannot be read may hold some.
pub(crate) fn has_documents_of(plugin: Identity, home: &Home) -> bool {
    let file = home.path(&KNOWLEDGE_FILE);
    file.exists() && Index::open(file).and_then(|it| it.has_any(&owner(plugin))).unwrap_or(true)
}

/// The plugin of each document that has one. A file that cannot be read gives none.
pub(crate) fn owners(home: &Home) -> impl Iterator<Item = Identity> {
    let file = home.path(&KNOWLEDGE_FILE);
    let documents = file.exists().then(|| Index::open(file)?.documents(Visible::All));
    documents.into_iter().flatten().flatten().filter_map(|document| {
        Some(Identity {
            id: document.plugin?.parse().ok()?,
            is_organizations: document.organization,
        })
    })
}

/// Removes the documents of a plugin that is gone.
pub(crate) fn forget(plugin: Identity, home: &Home) -> io::Result<()> {
    let file = home.path(&KNOWLEDGE_FILE);
    if file.exists() {
        Index::open(file)
            .and_then(|index| index.remove_all(&owner(plugin)))
            .map_err(io::Error::other)?;
    }
    Ok(())
}

fn owner(plugin: Identity) -> Owner {
    let id = plugin.id.to_string();
    if plugin.is_organizations { Owner::OrganizationPlugin(id) } else { Owner::LocalPlugin(id) }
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
