//! One place where a model may search.

use std::sync::Arc;

use moonkeep_guard::{DataSource, Restrictions, SecurityPolicy};

use crate::{Asker, EriClient, Error, Index, Passage, Visible};

/// An index or a server, with its name and what its passages demand.
#[derive(Debug, Clone)]
pub struct Source {
    name: String,
    demands: DataSource,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    Index(Arc<Index>),
    Eri(Arc<EriClient>),
    Broken(String),
}

impl Source {
    /// All documents of an index.
    pub fn index(name: impl Into<String>, demands: DataSource, index: Arc<Index>) -> Self {
        Self { name: name.into(), demands, kind: Kind::Index(index) }
    }

    /// An ERI server. Its own security requirement adds to `demands`.
    pub fn eri(name: impl Into<String>, demands: DataSource, client: Arc<EriClient>) -> Self {
        Self { name: name.into(), demands, kind: Kind::Eri(client) }
    }

    /// A source that could not be set up, so that each answer says that it is missing, and why.
    pub fn broken(name: impl Into<String>, demands: DataSource, cause: impl ToString) -> Self {
        Self { name: name.into(), demands, kind: Kind::Broken(cause.to_string()) }
    }

    /// The name that answers give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The passages and their restrictions. The query goes nowhere unless the provider may see them.
    pub(crate) fn search(
        &self,
        asker: &Asker<'_>,
        query: &str,
        count: usize,
    ) -> Result<(Vec<Passage>, Restrictions), Error> {
        let mut restrictions = asker.admit(&self.demands)?;
        let passages = match &self.kind {
            Kind::Index(index) => {
                index.search(Visible::All, query, count)?.into_iter().map(Passage::of).collect()
            }
            Kind::Eri(client) => {
                if client.security()? == SecurityPolicy::SelfHosted {
                    restrictions = asker.admit(&self.demands.clone().kept_in_house())?;
                }
                client.search(query, count)?
            }
            Kind::Broken(cause) => return Err(Error::Setup(cause.clone())),
        };
        Ok((passages, restrictions))
    }
}
