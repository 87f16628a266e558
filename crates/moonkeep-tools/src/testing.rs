//! Stand-ins for the network and the clock, so that a test of a tool gives the same result each time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use moonkeep_runtime::ByteString;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Error;
use crate::threads::lock;

/// What `ctx.http` and `ctx.time` get in a [toolbox that has these](crate::Toolbox::with_fakes).
/// Permissions are checked as ever, but no request is sent. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Fakes(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    answers: Vec<(String, String, CannedResponse)>,
    sent: Vec<SentRequest>,
    time: Option<Timestamp>,
}

/// An answer to a request. It also deserializes from any of `status` (200 by default), `headers`,
/// and `body` or `json`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CannedResponse {
    #[serde(default = "ok")]
    pub(crate) status: u16,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) body: ByteString,
    pub(crate) json: Option<Json>,
}

impl CannedResponse {
    /// An answer with this status and a body of JSON.
    pub fn json(status: u16, json: Json) -> Self {
        Self { status, headers: BTreeMap::new(), body: ByteString::default(), json: Some(json) }
    }
}

fn ok() -> u16 {
    200
}

/// A request that a tool has made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SentRequest {
    /// In upper case.
    pub method: String,
    /// With its query.
    pub url: String,
    /// With names in lower case.
    pub headers: BTreeMap<String, String>,
    /// As text, with invalid bytes replaced.
    pub body: Option<String>,
}

impl Fakes {
    /// Answers each request with this method and address. An address that ends in `*` stands for
    /// all that start like it. Of several answers that fit, the latest counts.
    pub fn answer(&self, method: &str, url: &str, response: CannedResponse) {
        let url = url::Url::parse(url)
            .ok()
            .filter(|_| !url.ends_with('*'))
            .map_or(url.into(), String::from);
        lock(&self.0).answers.push((method.to_ascii_uppercase(), url, response));
    }

    /// The requests so far, in their order.
    pub fn requests(&self) -> Vec<SentRequest> {
        lock(&self.0).sent.clone()
    }

    /// Stops the clock at a date or time in ISO 8601. `ctx.time.sleep` then moves it on at once.
    ///
    /// # Errors
    /// The text is no such moment.
    pub fn set_time(&self, moment: &str) -> Result<(), Error> {
        let hint = "write it as `2026-03-01` or `2026-03-01T09:30:00Z`";
        let moment = crate::ctx::parse_moment(moment);
        lock(&self.0).time = Some(moment.ok_or_else(|| Error::refused("that is no date", hint))?);
        Ok(())
    }

    pub(crate) fn time(&self) -> Option<Timestamp> {
        lock(&self.0).time
    }

    /// `false` if the clock is the real one.
    pub(crate) fn advance(&self, span: Duration) -> bool {
        let mut state = lock(&self.0);
        state.time = state.time.map(|it| it.checked_add(span).unwrap_or(Timestamp::MAX));
        state.time.is_some()
    }

    pub(crate) fn respond(&self, request: SentRequest) -> Option<CannedResponse> {
        let mut state = lock(&self.0);
        let fits = |url: &str| match url.strip_suffix('*') {
            Some(start) => request.url.starts_with(start),
            None => request.url == url,
        };
        let found = state.answers.iter().rfind(|it| it.0 == request.method && fits(&it.1));
        let response = found.map(|(.., response)| response.clone());
        state.sent.push(request);
        response
    }
}
