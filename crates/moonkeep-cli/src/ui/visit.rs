//! One request for a page, and what became of the form that it sent.

use std::cell::Cell;
use std::sync::Arc;

use maud::{Markup, html};
use moonkeep_value::{Finding, Key};

use super::model::{App, Model};
use super::widgets;

/// How many items of a list one page shows.
const PAGE_SIZE: usize = 20;

/// The fields of a form or of a query.
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        let field = |(name, value): (String, String)| (name, value.replace("\r\n", "\n"));
        Self(form_urlencoded::parse(encoded).into_owned().map(field).collect())
    }

    /// The first value of this name, or an empty text.
    pub(super) fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    pub(super) fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(it, _)| it == name).map(|(_, value)| value.as_str()).collect()
    }
}

/// What a form has achieved.
pub(super) enum Done {
    /// A few words that confirm it.
    Said(&'static str),
    /// A result, to be shown below the form.
    Shown(Markup),
    GoTo(String),
}

/// Why a form was refused, or something cannot be shown.
#[derive(Clone)]
pub(super) struct Problem(pub(super) Vec<Cause>);

#[derive(Clone)]
pub(super) struct Cause {
    /// The name of the field that it is about, if it is about one.
    pub(super) field: Option<String>,
    pub(super) message: String,
    pub(super) help: Option<String>,
    /// The same as a finding, if that has a line to show.
    pub(super) located: Option<Finding>,
}

impl Problem {
    pub(super) fn new(message: impl ToString, help: Option<impl ToString>) -> Self {
        let (message, help) = (message.to_string(), help.map(|it| it.to_string()));
        Self(vec![Cause { field: None, message, help, located: None }])
    }

    /// For a request that no page of this server would have sent.
    pub(super) fn stale() -> Self {
        Self::new("this is no longer here", Some("reload the page"))
    }

    pub(super) fn in_field(mut self, name: &str) -> Self {
        for cause in &mut self.0 {
            cause.field = Some(name.to_owned());
        }
        self
    }
}

impl From<moonkeep_host::Error> for Problem {
    fn from(error: moonkeep_host::Error) -> Self {
        let moonkeep_host::Error::Invalid(findings) = error else {
            return Self::new(&error, error.hint());
        };
        let cause = |it: Finding| Cause {
            // The path of an object's field starts with its table.
            field: it.path.as_ref().and_then(|path| match path.keys().get(1)? {
                Key::Name(name) => Some(name.clone()),
                Key::Index(_) => None,
            }),
            message: it.message.clone(),
            help: it.help.clone(),
            located: it.excerpt.is_some().then_some(it),
        };
        Self(findings.into_iter().map(cause).collect())
    }
}

impl From<moonkeep_tools::Error> for Problem {
    fn from(error: moonkeep_tools::Error) -> Self {
        Self::new(&error, error.hint())
    }
}

pub(super) struct Visit<'a> {
    pub(super) app: &'a App,
    pub(super) model: Arc<Model>,
    pub(super) query: Fields,
    /// The ID of the form that was sent, and what came of it.
    sent: Option<(String, Result<Done, Problem>)>,
    /// For each cause of a refusal, whether the page has shown it yet.
    shown: Vec<Cell<bool>>,
}

impl<'a> Visit<'a> {
    pub(super) fn new(app: &'a App, query: &str) -> Self {
        let query = Fields::parse(query.as_bytes());
        Self { app, model: app.model(), query, sent: None, shown: Vec::new() }
    }

    pub(super) fn record(&mut self, form: &str, outcome: Result<Done, Problem>) {
        self.shown = vec![Cell::new(false); outcome.as_ref().err().map_or(0, |it| it.0.len())];
        self.sent = Some((form.to_owned(), outcome));
        self.model = self.app.model();
    }

    pub(super) fn is_refused(&self) -> bool {
        matches!(self.sent, Some((_, Err(_))))
    }

    /// A form that posts to this page, with the place for its outcome.
    pub(super) fn form(&self, id: &str, class: &str, body: Markup) -> Markup {
        html! {
            form id=(id) class=(class) method="post" novalidate autocomplete="off" {
                input type="hidden" name="form" value=(id);
                (body)
                div.outcome id={ (id) "-outcome" } aria-live="polite" {
                    @match self.sent.as_ref().filter(|(form, _)| form == id) {
                        Some((_, Ok(Done::Shown(result)))) => (result),
                        Some((_, Err(_))) => (self.take_causes(|_| true)),
                        _ => {}
                    }
                }
            }
        }
    }

    /// The place for the refusal of one field. The script leaves it alone until a form is sent.
    pub(super) fn field_outcome(&self, form: &str, field: &str, id: &str) -> Markup {
        let is_sent = self.sent.as_ref().is_some_and(|(it, _)| it == form);
        html! { div.outcome id=(id) { (self.take_causes(|it| is_sent && it.field.as_deref() == Some(field))) } }
    }

    /// The confirmation, or a refusal whose form is no longer on the page.
    pub(super) fn rest_of_outcome(&self) -> Markup {
        match &self.sent {
            Some((_, Ok(Done::Said(words)))) => html! { p.done { (words) } },
            _ => self.take_causes(|_| true),
        }
    }

    fn take_causes(&self, is_wanted: impl Fn(&Cause) -> bool) -> Markup {
        let Some((_, Err(Problem(causes)))) = &self.sent else { return html! {} };
        let unshown = causes
            .iter()
            .zip(&self.shown)
            .filter(|(it, shown)| is_wanted(it) && !shown.replace(true));
        widgets::problem(&Problem(unshown.map(|(it, _)| it.clone()).collect()))
    }

    /// This page's address with other values in its query. An empty value is left out.
    pub(super) fn link(&self, changes: &[(&str, &str)]) -> String {
        let kept = self.query.0.iter().filter(|(name, _)| changes.iter().all(|it| it.0 != name));
        let pairs = kept
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .chain(changes.iter().copied());
        address(pairs)
    }

    /// The part of a list that the query's field `name` asks for, and the links to the others.
    pub(super) fn paged<'t, T>(&self, name: &str, items: &'t [T]) -> (&'t [T], Markup) {
        let pages = items.len().div_ceil(PAGE_SIZE).max(1);
        let page = self.query.get(name).parse().unwrap_or(1).clamp(1, pages);
        let (start, end) = ((page - 1) * PAGE_SIZE, items.len().min(page * PAGE_SIZE));
        let to = |page: usize| self.link(&[(name, &page.to_string())]);
        let links = html! {
            @if pages > 1 {
                nav.pager aria-label={ "Pages of " (name) } {
                    span { (start + 1) "–" (end) " of " (items.len()) }
                    @if page > 1 { a.button href=(to(page - 1)) { "Previous" } }
                    @if page < pages { a.button href=(to(page + 1)) { "Next" } }
                }
            }
        };
        (&items[start..end], links)
    }
}

/// The address of the same page with this query. An empty value is left out.
pub(super) fn address<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}
