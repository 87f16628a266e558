//! Turning text into vectors.

mod endpoint;
#[cfg(feature = "local-embeddings")]
mod hub;
#[cfg(feature = "local-embeddings")]
mod local;

pub use self::endpoint::EndpointEmbedder;
#[cfg(feature = "local-embeddings")]
pub use self::{hub::Hub, local::LocalEmbedder};
use crate::Error;

/// Gives texts of like meaning vectors of like direction.
pub trait Embedder: Send + Sync {
    /// Names the model. It is stored with each vector, and vectors under different names are never
    /// compared.
    fn model(&self) -> &str;

    /// The most texts that [`embed`](Self::embed) should get at once.
    fn batch_size(&self) -> usize {
        16
    }

    /// One vector for each text, in order. Their lengths do not matter.
    ///
    /// # Errors
    /// The model or its server fails. An embedder of your own returns [`Error::Embedder`].
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error>;
}
