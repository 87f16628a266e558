//! The functions of `t` that fill in an assistant's form.

use std::sync::{Arc, Mutex, PoisonError};

use moonkeep_ai_studio::assistant::{Error, Session};
use moonkeep_host::Plugin;
use moonkeep_runtime::{HostError, HostTable};
use moonkeep_value::Finding;
use serde_json::Value as Json;

/// The form, which is opened by the first function that needs it.
struct Form {
    plugin: Plugin,
    session: Mutex<Option<Session>>,
}

pub(super) fn add_functions(table: HostTable, plugin: &Plugin) -> HostTable {
    let form = Arc::new(Form { plugin: plugin.clone(), session: Mutex::default() });
    let [fill, click, submit] = [&form; 3].map(Arc::clone);
    table
        .function("fill", move |(name, value): (String, Json)| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            fill.step(|session| Ok(((), session.set_text(&name, &text)?)))
        })
        .function("click", move |name: String| click.step(|it| Ok(((), it.click(&name)?))))
        .function("submit", move |()| {
            submit.step(|session| {
                let mut request = session.request();
                let findings = std::mem::take(&mut request.findings);
                Ok((request, findings))
            })
        })
}

impl Form {
    /// An error in one of the form's callbacks fails the test, though an app would carry on.
    fn step<T>(
        &self,
        step: impl FnOnce(&mut Session) -> Result<(T, Vec<Finding>), Error>,
    ) -> Result<T, HostError> {
        let explain = |error: Error| format!("{error}; {}", error.hint());
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let session = match &mut *session {
            Some(session) => session,
            unopened => unopened.insert(Session::open(&self.plugin).map_err(explain)?),
        };
        let (result, findings) = step(session).map_err(explain)?;
        findings.iter().find(|it| it.is_error()).map_or(Ok(result), |it| Err(it.to_string().into()))
    }
}
