//! Searching several sources for a model.

use std::{fmt, panic, thread};

use moonkeep_guard::injection::{Scope, Screen};
use moonkeep_guard::{
    Block, DataSource, Destination, Gate, Payload, Policy, Provider, Registry, Request,
    Restrictions, RetrievalMode, Tool,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, Hit, Source};

/// The ID of the tool by which a model searches.
pub const SEARCH_TOOL: &str = "semantic_search";

/// Searches the sources whose passages a provider may see.
///
/// ```
/// use moonkeep_guard::injection::{RuleFilter, Screen};
/// use moonkeep_guard::*;
/// use moonkeep_knowledge::*;
///
/// let index = Index::in_memory()?;
/// index.ingest(&Owner::User, "pay.md", "Salaries rise by 3%.")?;
/// let demands = DataSource::local("payroll", 1, ConfidenceLevel::High);
/// let retriever = Retriever::new([Source::index("Payroll", demands, index.into())]);
///
/// let (policy, mut chat) = (Policy::default(), Restrictions::default());
/// let screen = Screen::new(RuleFilter::new(), |alert| eprintln!("{alert:?}"));
/// let cloud = Provider::new("cloud", ProviderFamily::OpenAi);
/// assert!(retriever.search(&Asker::new(&policy, &cloud, &chat, &screen), "salaries", 3).is_err());
///
/// let office = Provider::new("office", ProviderFamily::SelfHosted);
/// let found = retriever.search(&Asker::new(&policy, &office, &chat, &screen), "salaries", 3)?;
/// assert_eq!(found.deliver(&policy, &office, &mut chat)?.passages[0].document, "pay.md");
/// assert_eq!(chat.confidence(), ConfidenceLevel::High);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Retriever {
    sources: Vec<Source>,
}

/// The conversation that a search is for.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    policy: &'a Policy,
    provider: &'a Provider,
    conversation: &'a Restrictions,
    screen: &'a Screen,
    scope: Option<&'a Scope<'a>>,
}

/// What a search found, and what it left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The passages, by source and best first within each.
    pub passages: Vec<Passage>,
    /// The sources that failed.
    pub failed: Vec<Omission>,
    /// The sources that were not searched, because the provider may not see their passages.
    pub withheld: Vec<Omission>,
}

/// A piece of a document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// Where it was found.
    pub source: String,
    /// The name of its document.
    pub document: String,
    /// The text that fits the query.
    pub text: String,
    /// How well it fits, from 0 to 1. An ERI server does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
    /// Its page in a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The heading under which it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// The text around it, from an ERI server.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub surroundings: Vec<String>,
    /// Its own address and related ones, from an ERI server.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
}

/// A source that gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Omission {
    /// Its name.
    pub source: String,
    /// Why not.
    pub cause: String,
}

/// How one message reaches the sources.
#[derive(Debug)]
#[non_exhaustive]
pub enum Retrieval {
    /// Offer [`SEARCH_TOOL`], and leave the search to the model.
    ByTool,
    /// The message was the query. Send the answer with it, and do not offer the tool.
    #[non_exhaustive]
    Searched {
        /// What was found.
        answer: Payload<Answer>,
        /// Why the model cannot have the tool, if it cannot.
        block: Option<Block>,
    },
}

impl Retriever {
    /// Answers list the sources in this order.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        Self { sources: sources.into_iter().collect() }
    }

    /// [`SEARCH_TOOL`], for a [`Registry`].
    pub fn tool() -> Tool {
        Tool::new(SEARCH_TOOL).with_destination(Destination::ConfiguredService).context_activated()
    }

    /// Decides between the tool and searching now, and in that case searches for `message`. The
    /// tool is chosen if the conversation prefers it and nothing blocks it.
    ///
    /// # Errors
    /// Those of [`search`](Self::search).
    pub fn for_message(
        &self,
        asker: &Asker<'_>,
        preferred: RetrievalMode,
        message: &str,
        count: usize,
    ) -> Result<Retrieval, Error> {
        let registry = Registry::new([Self::tool()], []);
        // The tool is offered in every part of an app.
        let request = Request::new("", asker.provider, asker.conversation);
        match Gate::new(&registry, asker.policy).retrieval_mode(preferred, SEARCH_TOOL, &request) {
            (RetrievalMode::SemanticSearch, _) => Ok(Retrieval::ByTool),
            (_, block) => {
                Ok(Retrieval::Searched { answer: self.search(asker, message, count)?, block })
            }
        }
    }

    /// At most `count` passages from each source, all asked at once.
    ///
    /// The payload has the restrictions of the sources that gave a passage. Its texts have been
    /// through the injection filter, which raises one alert for the search.
    ///
    /// # Errors
    /// The query is blank, or not one of the sources could be searched.
    pub fn search(
        &self,
        asker: &Asker<'_>,
        query: &str,
        count: usize,
    ) -> Result<Payload<Answer>, Error> {
        if query.trim().is_empty() {
            return Err(Error::BlankQuery);
        }
        let results: Vec<_> = thread::scope(|threads| {
            let searches: Vec<_> = (self.sources.iter())
                .map(|source| threads.spawn(|| source.search(asker, query, count)))
                .collect();
            let results = searches.into_iter().map(|search| search.join());
            results.map(|result| result.unwrap_or_else(|it| panic::resume_unwind(it))).collect()
        });

        let scope = asker.screen.scope(asker.scope);
        let (mut answer, mut restrictions) = (Answer::default(), Restrictions::default());
        for (source, result) in self.sources.iter().map(Source::name).zip(results) {
            let filter = |text: &str| asker.screen.filter(source, text, Some(&scope)).into_owned();
            match result {
                Ok((passages, _)) if passages.is_empty() => {}
                Ok((passages, demanded)) => {
                    restrictions = restrictions.merge(&demanded);
                    answer.passages.extend(passages.iter().map(|it| it.filtered(source, filter)));
                }
                Err(error) => {
                    let is_withheld = matches!(error, Error::Refused(_) | Error::Closed);
                    let list = if is_withheld { &mut answer.withheld } else { &mut answer.failed };
                    // A cause can quote the server.
                    list.push(Omission {
                        source: source.into(),
                        cause: filter(&error.to_string()),
                    });
                }
            }
        }
        let omitted = answer.failed.len() + answer.withheld.len();
        if omitted > 0 && omitted == self.sources.len() {
            return Err(Error::NothingSearched([answer.failed, answer.withheld].concat()));
        }
        Ok(Payload::new(answer, restrictions))
    }
}

impl<'a> Asker<'a> {
    /// A `conversation` with `provider`, whose passages go through `screen`.
    pub fn new(
        policy: &'a Policy,
        provider: &'a Provider,
        conversation: &'a Restrictions,
        screen: &'a Screen,
    ) -> Self {
        Self { policy, provider, conversation, screen, scope: None }
    }

    /// Makes the search part of a larger action, which then raises the alert.
    #[must_use]
    pub fn within(self, scope: &'a Scope<'a>) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// What a source's passages demand, if the provider may see them.
    pub(crate) fn admit(&self, source: &DataSource) -> Result<Restrictions, Error> {
        let restrictions = source.restrictions(self.policy)?;
        self.policy.admit(self.provider, &self.conversation.merge(&restrictions))?;
        Ok(restrictions)
    }
}

impl fmt::Debug for Asker<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut asker = formatter.debug_struct("Asker");
        asker.field("provider", self.provider).field("conversation", self.conversation);
        asker.finish_non_exhaustive()
    }
}

impl Passage {
    pub(crate) fn of(Hit { document, text, similarity, page, heading }: Hit) -> Self {
        Self { document, text, similarity: Some(similarity), page, heading, ..Self::default() }
    }

    fn filtered(&self, source: &str, filter: impl Fn(&str) -> String) -> Self {
        Self {
            source: source.to_owned(),
            document: filter(&self.document),
            text: filter(&self.text),
            similarity: self.similarity,
            page: self.page,
            heading: self.heading.as_deref().map(&filter),
            surroundings: self.surroundings.iter().map(|text| filter(text)).collect(),
            links: self.links.iter().map(|link| filter(link)).collect(),
        }
    }
}
