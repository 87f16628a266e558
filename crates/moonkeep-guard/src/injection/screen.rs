//! Telling the user once for each action.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::{Filter, Report};

/// What one action's texts held, by the name of their source.
pub type Alert = BTreeMap<String, Report>;

/// A filter, and the listener that hears what it finds.
pub struct Screen {
    filter: Box<dyn Filter>,
    listener: Box<dyn Fn(Alert) + Send + Sync>,
}

/// One action, such as answering a message, that may filter many texts on many threads. It raises
/// one alert when it is dropped, and none if nothing was found.
#[must_use = "a scope ends when it is dropped"]
pub struct Scope<'a> {
    screen: &'a Screen,
    outer: Option<&'a Scope<'a>>,
    found: Mutex<Alert>,
}

impl Screen {
    /// Runs `filter`, and calls `listener` with each alert.
    pub fn new(
        filter: impl Filter + 'static,
        listener: impl Fn(Alert) + Send + Sync + 'static,
    ) -> Self {
        Self { filter: Box::new(filter), listener: Box::new(listener) }
    }

    /// Begins an action. As part of an `outer` one, it leaves the alert to that.
    pub fn scope<'a>(&'a self, outer: Option<&'a Scope<'a>>) -> Scope<'a> {
        Scope { screen: self, outer, found: Mutex::default() }
    }

    /// Filters a text that came from `source`. Without a scope, the alert is raised at once.
    pub fn filter<'t>(
        &self,
        source: &str,
        text: &'t str,
        scope: Option<&Scope<'_>>,
    ) -> Cow<'t, str> {
        let (text, report) = self.filter.filter(text);
        if report.total() > 0 {
            self.scope(scope).record(source, report);
        }
        text
    }
}

impl Scope<'_> {
    fn record(&self, source: &str, report: Report) {
        if let Some(outer) = self.outer {
            return outer.record(source, report);
        }
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.entry(source.to_owned()).or_default().absorb(report);
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        let found = std::mem::take(self.found.get_mut().unwrap_or_else(PoisonError::into_inner));
        if !found.is_empty() {
            (self.screen.listener)(found);
        }
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Screen").finish_non_exhaustive()
    }
}

/// Leaves out what was found, which quotes the texts.
impl fmt::Debug for Scope<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scope").field("outer", &self.outer).finish_non_exhaustive()
    }
}
