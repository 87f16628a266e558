//! The built-in tool `semantic_search`.

use std::borrow::Cow;

use moonkeep_guard::injection::{Filter, Report, Screen};
use moonkeep_guard::{Readiness, Restrictions};
use moonkeep_knowledge::{Asker, Retriever, SEARCH_TOOL};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Knowledge;
use crate::threads::wait_for;
use crate::{Builtin, BuiltinError, Call, Error, ErrorKind};

const DESCRIPTION: &str = "Searches the user's documents and the organization's data sources, and \
    returns the passages that fit best. `failed` and `withheld` name sources that were left out; \
    tell the user of them.";

#[derive(Deserialize)]
struct Arguments {
    query: String,
    count: usize,
}

pub(super) fn tool(knowledge: &Knowledge) -> Builtin {
    let parameters = json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "A question or keywords, as plain text." },
            "count": {
                "type": "integer", "minimum": 1, "maximum": 20, "default": 5,
                "description": "The most passages from each source.",
            },
        },
        "required": ["query"],
    });
    let (searcher, knowledge) = (knowledge.clone(), knowledge.clone());
    let run = move |call: &Call, arguments| {
        let (searcher, asker) = (searcher.clone(), call.clone());
        let go_on = || match call.is_cancelled() {
            true => Err(Error::new(ErrorKind::Cancelled, "the call was cancelled")),
            false => Ok(()),
        };
        wait_for(move || search(&searcher, &asker, arguments), go_on)?
    };
    let tool = Builtin::new(SEARCH_TOOL, DESCRIPTION, &parameters, run);
    tool.expect("the schema is fixed, and tests build it").declaring(move |host, _| {
        let is_ready = knowledge.0.has_sources(host);
        Retriever::tool().with_readiness(if is_ready {
            Readiness::Ready
        } else {
            Readiness::Unavailable
        })
    })
}

fn search(knowledge: &Knowledge, call: &Call, arguments: Json) -> Result<Json, BuiltinError> {
    let Arguments { query, count } = serde_json::from_value(arguments)?;
    // The toolbox has already held the provider against the conversation's own restrictions.
    let (mut demands, screen) = (Restrictions::default(), Screen::new(LeftToToolbox, drop));
    let asker = Asker::new(call.policy(), call.provider(), &demands, &screen);
    let found = Retriever::new(knowledge.sources(call.host())).search(&asker, &query, count)?;
    let answer = found.deliver(call.policy(), call.provider(), &mut demands)?;
    call.admit(&demands)?;
    Ok(serde_json::to_value(answer)?)
}

/// The toolbox filters every result with the app's own filter, and reports once for the call.
struct LeftToToolbox;

impl Filter for LeftToToolbox {
    fn filter<'t>(&self, text: &'t str) -> (Cow<'t, str>, Report) {
        (text.into(), Report::default())
    }
}
