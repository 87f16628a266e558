//! Document search for tools and models.
//!
//! An [`Index`] keeps documents in SQLite and ranks their passages by keywords, and by meaning too
//! once it has an [`Embedder`]. An [`EriClient`] asks an organization's server. A [`Retriever`]
//! searches several such [`Source`]s for a model, under the rules of [`moonkeep_guard`].
//!
//! **Invariant:** a query is text, never search syntax, and a failure is an error, never an empty
//! result.
//!
//! ```
//! use moonkeep_knowledge::{Index, Owner, Visible};
//!
//! let index = Index::in_memory()?;
//! index.ingest(&Owner::User, "leave.md", "Everyone has 30 days of paid vacation.")?;
//! index.ingest(&Owner::User, "travel.md", "Book trains in second class.")?;
//!
//! let hits = index.search(Visible::All, "vacations AND (\"", 3)?;
//! assert_eq!(hits.len(), 1);
//! assert_eq!(hits[0].document, "leave.md");
//! # Ok::<(), moonkeep_knowledge::Error>(())
//! ```

mod embed;
mod eri;
mod error;
mod extract;
mod files;
mod http;
mod index;
mod retriever;
mod source;

pub use embed::{Embedder, EndpointEmbedder};
#[cfg(feature = "local-embeddings")]
pub use embed::{Hub, LocalEmbedder};
pub use eri::{EriClient, SignIn};
pub use error::{Error, ErrorKind};
pub use extract::{Extractor, Section};
pub use files::{Addition, Skipped};
pub use http::{RetryPolicy, ServerFault};
pub use index::{Document, Hit, Index, Ingested, Owner, VectorCache, Visible};
pub use moonkeep_http::{ExtraRoots, Network, NetworkError};
pub use retriever::{Answer, Asker, Omission, Passage, Retrieval, Retriever, SEARCH_TOOL};
pub use source::Source;

/// Hears how much of how much is done, in a unit that the function which takes it names.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64);
/// The former name of [`RetryPolicy`].
pub use self::http::RetryPolicy as Patience;
