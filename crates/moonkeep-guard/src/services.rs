//! How document search reaches the embedders and data sources of an app that it does not know.

use std::time::Duration;

use moonkeep_contract::Id;

use crate::{DataSource, Provider};

/// Where an app keeps the servers that document search can use.
///
/// `H` holds the app's objects. A Moonkeep catalog binds a `SearchServices<Host>` as a role.
#[derive(Debug)]
pub struct SearchServices<H> {
    embedders: fn(&H) -> Vec<EmbeddingService>,
    data_sources: fn(&H) -> Vec<EriService>,
}

impl<H> SearchServices<H> {
    /// Each argument answers the method of its name.
    pub fn new(
        embedders: fn(&H) -> Vec<EmbeddingService>,
        data_sources: fn(&H) -> Vec<EriService>,
    ) -> Self {
        Self { embedders, data_sources }
    }

    /// The embedding providers, the preferred one first.
    pub fn embedders(&self, host: &H) -> Vec<EmbeddingService> {
        (self.embedders)(host)
    }

    /// The ERI servers.
    pub fn data_sources(&self, host: &H) -> Vec<EriService> {
        (self.data_sources)(host)
    }
}

/// A model behind OpenAI's `embeddings` API.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmbeddingService {
    /// What people call it.
    pub name: String,
    /// Who gets the documents.
    pub provider: Provider,
    /// The name that the API takes.
    pub model: String,
    /// The API's address, without `/embeddings`. There is none if the provider lacks this API.
    pub address: Option<String>,
    /// Where its key is, if it can have one.
    pub key: Option<SecretField>,
    /// The most texts in one request.
    pub batch_size: usize,
    /// The most tokens in one text.
    pub token_limit: usize,
    /// How long a request may take, if the app has a setting for that.
    pub timeout: Option<Duration>,
}

impl EmbeddingService {
    /// One without address or key, which takes one text of 8192 tokens at a time.
    pub fn new(name: impl Into<String>, provider: Provider, model: impl Into<String>) -> Self {
        let (name, model) = (name.into(), model.into());
        Self {
            name,
            provider,
            model,
            address: None,
            key: None,
            batch_size: 1,
            token_limit: 8192,
            timeout: None,
        }
    }
}

/// A server with version 1 of the External Retrieval Interface.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EriService {
    /// What people call it.
    pub name: String,
    /// What its passages demand.
    pub demands: DataSource,
    /// Its address, with scheme and port.
    pub address: String,
    /// How to sign in.
    pub credentials: Credentials,
    /// The ID of the retrieval process to use.
    pub retrieval_process: Option<String>,
    /// The most passages for one search.
    pub max_matches: Option<usize>,
    /// How long a request may take, if the app has a setting for that.
    pub timeout: Option<Duration>,
}

impl EriService {
    /// One that needs no credentials and chooses its own retrieval process.
    pub fn new(name: impl Into<String>, demands: DataSource, address: impl Into<String>) -> Self {
        let (name, address, credentials) = (name.into(), address.into(), Credentials::None);
        Self {
            name,
            demands,
            address,
            credentials,
            retrieval_process: None,
            max_matches: None,
            timeout: None,
        }
    }
}

/// What signs in to an [`EriService`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Credentials {
    /// Nothing.
    None,
    /// A token.
    Token(SecretField),
    /// This name, and a password.
    Password(String, SecretField),
    /// The name of the operating system's account, and a password.
    AccountPassword(SecretField),
    /// A Kerberos ticket.
    Kerberos,
}

/// Where the host reveals a secret, so that no description of a service holds one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct SecretField {
    /// The object's Lua table.
    pub table: &'static str,
    /// The object.
    pub id: Id,
    /// The field's Lua name.
    pub field: &'static str,
}

impl SecretField {
    /// A field of one object.
    pub fn new(table: &'static str, id: Id, field: &'static str) -> Self {
        Self { table, id, field }
    }
}
