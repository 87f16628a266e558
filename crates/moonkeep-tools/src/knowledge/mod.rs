//! A host's knowledge base and data sources, for `ctx.rag` and `semantic_search`.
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

mod rag;
mod search;

use std::io;
use std::sync::Arc;

use moonkeep_host::{Catalog, CatalogBuilder, Host};
use moonkeep_knowledge::{Error, Index, Owner, Progress, Source, Visible};
pub use moonkeep_search::Search;
use moonkeep_store::Home;

use crate::Toolbox;
use crate::identity::Identity;
use crate::plugin::KNOWLEDGE_FILE;

/// Adds [search](moonkeep_search::register) to a catalog that goes through
/// [`register`](crate::register) too.
pub fn register(catalog: CatalogBuilder) -> CatalogBuilder {
    moonkeep_search::register(catalog)
}

/// Whether the catalog went through both [`register`]s.
pub fn is_registered(catalog: &Catalog) -> bool {
    crate::is_registered(catalog) && moonkeep_search::is_registered(catalog)
}

/// A [`Search`] that can also be given to tools.
#[derive(Debug, Clone, Default)]
pub struct Knowledge(Search);

impl From<Search> for Knowledge {
    fn from(search: Search) -> Self {
        Self(search)
    }
}

impl Knowledge {
    /// See [`Search::index`].
    pub fn index(&self, host: &Host, download: Progress<'_>) -> Result<Index, Error> {
        self.0.index(host, download)
    }

    /// See [`Search::keyword_index`].
    pub fn keyword_index(&self, host: &Host) -> Result<Index, Error> {
        self.0.keyword_index(host)
    }

    /// See [`Search::sources`].
    pub fn sources(&self, host: &Host) -> Vec<Source> {
        self.0.sources(host)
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
