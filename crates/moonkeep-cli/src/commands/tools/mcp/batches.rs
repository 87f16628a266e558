//! Batches of JSON-RPC, which MCP's revision 2025-03-26 has and the SDK lacks.

use std::collections::HashSet;

use rmcp::model::RequestId;

/// The batches whose answers are not yet complete.
#[derive(Default)]
pub(super) struct Batches(Vec<Batch>);

struct Batch {
    unanswered: HashSet<RequestId>,
    answers: Vec<Vec<u8>>,
}

impl Batches {
    /// Starts a batch with the answers that are known at once. Returns its line if that is all.
    pub(super) fn open(
        &mut self,
        unanswered: HashSet<RequestId>,
        answers: Vec<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        self.0.push(Batch { unanswered, answers });
        self.close(self.0.len() - 1)
    }

    /// Takes the answer to a request, or `None` if that was cancelled. Returns the line to send.
    pub(super) fn settle(&mut self, id: &RequestId, answer: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let Some(at) = self.0.iter_mut().position(|batch| batch.unanswered.remove(id)) else {
            return answer;
        };
        self.0[at].answers.extend(answer);
        self.close(at)
    }

    fn close(&mut self, at: usize) -> Option<Vec<u8>> {
        let answers = self.0[at].unanswered.is_empty().then(|| self.0.remove(at).answers)?;
        (!answers.is_empty()).then(|| [b"[", &answers.join(&b',')[..], b"]"].concat())
    }
}
