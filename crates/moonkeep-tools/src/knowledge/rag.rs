//! The knowledge base behind `ctx.rag`.

use moonkeep_knowledge::{Hit, Index, Owner, Section, Visible};

use super::Knowledge;
use crate::ctx::rag::{self, KnowledgeBase};
use crate::{BuiltinError, Call};

pub(super) struct Rag {
    pub(super) knowledge: Knowledge,
    pub(super) call: Call,
    pub(super) owner: Owner,
}

impl Rag {
    /// Comes before any reading, since even an empty result tells a tool about the documents.
    fn admit(&self) -> Result<(), BuiltinError> {
        let demands = moonkeep_search::demands(self.call.host());
        Ok(self.call.admit(&demands.restrictions(self.call.policy())?)?)
    }

    fn index(&self) -> Result<Index, BuiltinError> {
        Ok(self.knowledge.index(self.call.host(), &mut |_, _| {})?)
    }
}

impl KnowledgeBase for Rag {
    fn search(&self, query: &str, count: usize) -> Result<Vec<rag::Hit>, BuiltinError> {
        self.admit()?;
        let hits = self.index()?.search(Visible::To(&self.owner), query, count)?;
        let for_lua = |Hit { document, text, similarity, page, heading, .. }| rag::Hit {
            document,
            text,
            similarity,
            page,
            heading,
        };
        Ok(hits.into_iter().map(for_lua).collect())
    }

    fn ingest(&self, name: &str, text: &str) -> Result<usize, BuiltinError> {
        Ok(self.index()?.ingest(&self.owner, name, text)?.chunks)
    }

    fn ingest_file(&self, name: &str, content: &[u8]) -> Result<usize, BuiltinError> {
        let sections = self.knowledge.0.extractor().extract(name, content)?;
        Ok(self.index()?.ingest_sections(&self.owner, name, &sections)?.chunks)
    }

    fn extract(&self, name: &str, content: &[u8]) -> Result<Vec<rag::Section>, BuiltinError> {
        let sections = self.knowledge.0.extractor().extract(name, content)?.into_iter();
        Ok(sections
            .map(|Section { text, page, heading, .. }| rag::Section { text, page, heading })
            .collect())
    }

    fn documents(&self) -> Result<Vec<rag::Document>, BuiltinError> {
        self.admit()?;
        let index = self.knowledge.keyword_index(self.call.host())?;
        let documents = index.documents(Visible::To(&self.owner))?.into_iter();
        Ok(documents.map(|it| rag::Document { name: it.name, chunk_count: it.chunks }).collect())
    }
}
