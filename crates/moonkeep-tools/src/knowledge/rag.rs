//! The knowledge base behind `ctx.rag`.

use moonkeep_contract::Id;
use moonkeep_knowledge::{Index, Visible};

use super::{Knowledge, Settings, owner};
use crate::{Call, KnowledgeBase, KnowledgeDocument, KnowledgeError, KnowledgeHit};

pub(super) struct Rag {
    pub(super) knowledge: Knowledge,
    pub(super) call: Call,
}

impl Rag {
    /// Comes before any reading, since even an empty result tells a tool about the documents.
    fn admit(&self) -> Result<(), KnowledgeError> {
        let demands = self.call.host().settings::<Settings>().demands();
        Ok(self.call.admit(&demands.restrictions(self.call.policy())?)?)
    }

    fn index(&self) -> Result<Index, KnowledgeError> {
        Ok(self.knowledge.index(self.call.host(), &mut |_, _| {})?)
    }
}

impl KnowledgeBase for Rag {
    fn search(
        &self,
        plugin: Id,
        query: &str,
        count: usize,
    ) -> Result<Vec<KnowledgeHit>, KnowledgeError> {
        self.admit()?;
        let hits = self.index()?.search(Visible::ToPlugin(&plugin.to_string()), query, count)?;
        Ok(hits
            .into_iter()
            .map(|it| KnowledgeHit::new(it.document, it.text, it.similarity))
            .collect())
    }

    fn ingest(&self, plugin: Id, name: &str, text: &str) -> Result<usize, KnowledgeError> {
        Ok(self.index()?.ingest(&owner(plugin), name, text)?.chunks)
    }

    fn documents(&self, plugin: Id) -> Result<Vec<KnowledgeDocument>, KnowledgeError> {
        self.admit()?;
        let index = self.knowledge.keyword_index(self.call.host())?;
        let documents = index.documents(Visible::ToPlugin(&plugin.to_string()))?.into_iter();
        Ok(documents.map(|it| KnowledgeDocument::new(it.name, it.chunks as usize)).collect())
    }
}
