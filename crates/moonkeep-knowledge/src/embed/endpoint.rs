//! An embedder behind OpenAI's API.

use std::fmt;

use http::Method;
use serde::Deserialize;
use serde_json::json;
use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

use crate::http::{Credential, Server};
use crate::{Embedder, Error, Network, RetryPolicy, ServerFault};

const PATH: &str = "/embeddings";
/// Room for the tokens that a model adds around a text.
const SPECIAL_TOKENS: usize = 4;
/// A server that refuses fewer bytes than this has another reason than their number.
const SHORTEST_PIECE: usize = 32;

/// Asks any server that has OpenAI's `embeddings` endpoint, such as Ollama or vLLM.
///
/// ```
/// # use moonkeep_knowledge::*;
/// let embedder = EndpointEmbedder::new("http://localhost:11434/v1", "nomic-embed-text")?;
/// let index = Index::in_memory()?.with_embedder(std::sync::Arc::new(embedder.with_batch_size(32)));
/// # Ok::<(), Error>(())
/// ```
pub struct EndpointEmbedder {
    server: Server,
    name_in_api: String,
    /// With the address, since two servers may give one name to different models.
    full_name: String,
    key: Option<String>,
    batch_size: usize,
    token_limit: usize,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

/// No tokenizer makes more tokens of a text than it has bytes.
struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

impl EndpointEmbedder {
    /// The `model` of the API at `address`, to which `/embeddings` is appended.
    ///
    /// # Errors
    /// The address is not valid.
    pub fn new(address: &str, model: &str) -> Result<Self, Error> {
        let server = Server::new(address)?;
        let full_name = format!("{model} at {}", server.address);
        let name_in_api = model.to_owned();
        Ok(Self { server, name_in_api, full_name, key: None, batch_size: 16, token_limit: 8192 })
    }

    /// Sends this API key as a bearer token.
    #[must_use]
    pub fn with_key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The most texts in one request. The default is 16.
    #[must_use]
    pub fn with_batch_size(self, batch_size: usize) -> Self {
        Self { batch_size: batch_size.max(1), ..self }
    }

    /// The most tokens in one text. The default is 8192. A text that could pass it is sent in
    /// pieces, and gets the mean of their vectors.
    #[must_use]
    pub fn with_token_limit(self, token_limit: usize) -> Self {
        Self { token_limit, ..self }
    }

    /// Changes the proxies and roots. The default is [`Network::current`].
    #[must_use]
    pub fn with_network(mut self, network: Network) -> Self {
        self.server.network = network;
        self
    }

    /// Changes the time-out and the retries.
    #[must_use]
    pub fn with_retry_policy(mut self, retry_policy: RetryPolicy) -> Self {
        self.server.retry_policy = retry_policy;
        self
    }

    /// The former name of [`with_retry_policy`](Self::with_retry_policy).
    #[must_use]
    pub fn with_patience(self, retry_policy: RetryPolicy) -> Self {
        self.with_retry_policy(retry_policy)
    }

    /// A model may take fewer tokens than the limit says. What its server refuses is sent again in
    /// halves: first the batch, and then the text.
    fn request_fitting(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let error = match self.request(texts) {
            Err(Error::Server { fault, .. }) if fault.is_too_long() => {
                self.server.error(PATH, fault)
            }
            answer => return answer,
        };
        match texts {
            [text] if text.len() < SHORTEST_PIECE => Err(error),
            [text] => self.embed_in_pieces(texts, text.len() * 5 / 8),
            _ => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([self.request_fitting(first)?, self.request_fitting(second)?].concat())
            }
        }
    }

    /// Sends each text in pieces of at most `capacity` bytes, and gives it the mean of their vectors.
    fn embed_in_pieces(&self, texts: &[&str], capacity: usize) -> Result<Vec<Vec<f32>>, Error> {
        let splitter = TextSplitter::new(ChunkConfig::new(capacity).with_sizer(Bytes));
        let (owners, pieces): (Vec<usize>, Vec<&str>) = (texts.iter().enumerate())
            .flat_map(|(owner, text)| splitter.chunks(text).map(move |piece| (owner, piece)))
            .unzip();

        let mut means = vec![Vec::new(); texts.len()];
        for (owners, batch) in owners.chunks(self.batch_size).zip(pieces.chunks(self.batch_size)) {
            for ((&owner, piece), vector) in
                owners.iter().zip(batch).zip(self.request_fitting(batch)?)
            {
                let weight = piece.len() as f32 / texts[owner].len() as f32;
                means[owner].resize(vector.len(), 0.0);
                means[owner].iter_mut().zip(vector).for_each(|(mean, it)| *mean += weight * it);
            }
        }
        Ok(means)
    }

    fn request(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let body = json!({ "model": self.name_in_api, "input": texts });
        let key = self.key.as_deref().map(Credential::bearer);
        let Embeddings { mut data } =
            self.server.ask(&Method::POST, PATH, key.as_slice(), Some(&body))?;
        if data.len() != texts.len() {
            let cause = format!("has {} vectors for {} texts", data.len(), texts.len());
            return Err(self.server.error(PATH, ServerFault::Unexpected(cause)));
        }
        data.sort_by_key(|it| it.index);
        Ok(data.into_iter().map(|it| it.embedding).collect())
    }
}

impl Embedder for EndpointEmbedder {
    fn model(&self) -> &str {
        &self.full_name
    }

    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        self.embed_in_pieces(texts, self.token_limit.saturating_sub(SPECIAL_TOKENS).max(1))
    }
}

/// Leaves out the key.
impl fmt::Debug for EndpointEmbedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut embedder = formatter.debug_struct("EndpointEmbedder");
        embedder.field("model", &self.full_name).finish_non_exhaustive()
    }
}
