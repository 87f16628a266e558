//! The assistants, each as its form beside the prompt that it gives.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use maud::{Markup, html};
use moonkeep_ai_studio::assistant::{
    self, Body, ComponentType, Definition, InputValue, Session, Usability, usability,
};
use moonkeep_ai_studio::objects::Profile;
use moonkeep_ai_studio::plugins::Assistant as Content;
use moonkeep_host::{Plugin, PluginType as _};
use moonkeep_plugins::PluginHash;

use super::Page;
use super::assistant_form::{self, FORM, PROFILE, field_name};
use crate::ui::model::lock;
use crate::ui::visit::{Done, Fields, Problem, Visit, address};
use crate::ui::widgets::{self, Tone, badge};

/// Each open form holds a sandbox, so past this number all are opened anew.
const MOST_OPEN: usize = 16;

pub(super) static PAGE: Page = Page {
    path: "assistants",
    title: "Assistants",
    icon: "M2.5 3h11v8h-6l-3 2.5V11h-2z",
    is_bound: |app| moonkeep_ai_studio::is_registered(app.host.catalog()),
    view,
    act,
    changes_the_home: false,
};

pub(in crate::ui) struct Assistant {
    /// Its folder as text. Unlike an `ID`, a plugin keeps that while it is broken.
    key: String,
    plugin: Plugin,
    /// `None` for a folder of `--plugin`.
    usability: Option<Usability>,
}

/// The forms that are being filled in, by their plugin's folder.
#[derive(Default)]
pub(in crate::ui) struct OpenForms(Mutex<HashMap<PathBuf, Arc<Mutex<Option<OpenForm>>>>>);

struct OpenForm {
    code: Option<PluginHash>,
    session: Session,
    /// The `Id` of the chosen profile, or nothing.
    profile: String,
}

impl From<assistant::Error> for Problem {
    fn from(error: assistant::Error) -> Self {
        Self::new(&error, Some(error.hint()))
    }
}

impl Assistant {
    fn definition(&self) -> Option<&Definition> {
        self.plugin.content::<Content>()?.definition()
    }

    fn title(&self) -> &str {
        self.definition()
            .map(|it| &*it.title)
            .or(self.plugin.name.as_deref())
            .unwrap_or("Unnamed assistant")
    }

    fn state(&self) -> Markup {
        match self.usability {
            None => badge(Tone::Managed, "Refreshes on each save"),
            Some(Usability::Blocked(obstacle)) => {
                badge(Tone::Warning, format!("Blocked: {obstacle}"))
            }
            Some(Usability::Usable) => badge(Tone::Good, "Usable"),
            Some(_) => badge(Tone::Warning, "Needs confirmation"),
        }
    }

    /// Works on its form. After a change of its code, the form is a new one with the old values.
    fn with_form<T>(
        &self,
        visit: &Visit<'_>,
        work: impl FnOnce(&mut OpenForm) -> T,
    ) -> Result<T, Problem> {
        let slot = {
            let mut all = lock(&visit.app.forms.0);
            if all.len() > MOST_OPEN {
                all.retain(|folder, _| *folder == self.plugin.folder);
            }
            Arc::clone(all.entry(self.plugin.folder.clone()).or_default())
        };
        let mut slot = lock(&slot);
        if let Some(open) =
            slot.as_mut().filter(|it| it.code == self.plugin.hash && self.definition().is_some())
        {
            return Ok(work(open));
        }
        let mut session = Session::open(&self.plugin)?;
        if let Some(mut earlier) = slot.take() {
            let entered = earlier.session.values().clone();
            earlier.session.reset();
            // A value that was left alone follows the new code, and one that no longer fits is dropped.
            for (name, value) in
                entered.into_iter().filter(|(name, it)| earlier.session.values()[name] != *it)
            {
                _ = session.set(&name, value);
            }
        }
        Ok(work(slot.insert(OpenForm {
            code: self.plugin.hash.clone(),
            session,
            profile: String::new(),
        })))
    }
}

fn all<'v>(visit: &'v Visit<'_>) -> &'v [Assistant] {
    let (model, host) = (&visit.model, &visit.app.host);
    model.assistants.get_or_init(|| {
        let assistant = |plugin: &Plugin, usability| Assistant {
            key: crate::render::path(&plugin.folder),
            plugin: plugin.clone(),
            usability,
        };
        // A draft that does not load has no type, and its page must go on showing why.
        let drafts = model
            .loaded
            .drafts
            .iter()
            .filter(|it| it.plugin_type.as_deref().is_none_or(|it| it == Content::TYPE));
        let installed =
            model.plugins.iter().filter(|it| it.plugin_type.as_deref() == Some(Content::TYPE));
        let installed = installed.map(|it| assistant(it, Some(usability(host, it, None))));
        drafts.map(|it| assistant(it, None)).chain(installed).collect()
    })
}

fn chosen<'v>(visit: &'v Visit<'_>) -> Result<&'v Assistant, Problem> {
    let found = all(visit).iter().find(|it| it.key == visit.query.get("in"));
    found
        .ok_or_else(|| Problem::new("this assistant is gone", Some("choose another from the list")))
}

fn view(visit: &Visit<'_>) -> Result<Markup, Problem> {
    if !visit.query.get("in").is_empty() {
        return Ok(details(visit, chosen(visit)?));
    }
    let (shown, pager) = visit.paged("page", all(visit));
    Ok(html! {
        (widgets::heading("Assistants", "Fill in a form, and see what a model would get. Nothing is sent."))
        (super::draft_findings(visit))
        @if shown.is_empty() {
            (widgets::empty("No assistant yet", &format!(
                "`{0} plugin new ASSISTANT DIR` starts one, and `{0} ui --plugin DIR` shows it here while you write.", visit.app.program
            )))
        } @else {
            div.card.rows #list {
                @for assistant in shown {
                    a.row href=(address([("in", &*assistant.key)])) {
                        div.text {
                            strong { (assistant.title()) }
                            @if let Some(definition) = assistant.definition() { p.muted { (definition.description) } }
                        }
                        (assistant.state())
                    }
                }
            }
        }
        (pager)
    })
}

fn details(visit: &Visit<'_>, assistant: &Assistant) -> Markup {
    let definition = assistant.definition();
    let filled = match definition.map(|it| &it.body) {
        Some(Body::Launcher(_)) => Ok(widgets::empty(
            "This is a launcher",
            "It opens a prepared chat in the app, and has no form.",
        )),
        _ => assistant.with_form(visit, |open| side_by_side(visit, assistant, open)),
    };
    html! {
        a.back href="assistants" { "← Assistants" }
        (widgets::heading(assistant.title(), definition.map_or("", |it| &it.description)))
        p { (assistant.state()) }
        @if assistant.usability.is_none() { (super::draft_findings(visit)) }
        (filled.unwrap_or_else(|problem| widgets::problem(&problem)))
    }
}

fn side_by_side(visit: &Visit<'_>, assistant: &Assistant, open: &mut OpenForm) -> Markup {
    let request = open.session.request();
    let form = assistant_form::render(visit, &assistant.plugin, &open.session, &open.profile);
    html! {
        div.split #filled {
            (visit.form(FORM, "card fields live", form))
            section.card.prompt #prompt aria-label="What the model would get" {
                @for finding in &request.findings { (widgets::finding(finding)) }
                @for (title, text) in [("System prompt", &request.system), ("Prompt", &request.prompt), ("Attachments", &request.attachments.join("\n"))] {
                    @if !text.trim().is_empty() { h2 { (title) } pre { (text.trim()) } }
                }
            }
        }
    }
}

fn act(visit: &Visit<'_>, fields: &Fields) -> Result<Done, Problem> {
    chosen(visit)?.with_form(visit, |open| {
        if fields.get("do") == "reset" {
            open.session.reset();
            return Ok(Done::Said("Reset"));
        }
        if open.profile != fields.get(PROFILE) {
            fields.get(PROFILE).clone_into(&mut open.profile);
            let profiles = visit.app.host.cached_objects::<Profile>();
            open.session
                .set_profile(profiles.iter().find(|it| it.id.to_string() == open.profile).cloned());
        }
        let (mut findings, mut refusals) = (Vec::new(), Vec::new());
        for (name, value) in changes(&open.session, fields) {
            match open.session.set(&name, value) {
                Ok(found) => findings.extend(found),
                Err(error) => refusals.extend(Problem::from(error).in_field(&name).0),
            }
        }
        if !refusals.is_empty() {
            return Err(Problem(refusals));
        }
        if let Some(button) = fields.all("click").first() {
            findings.extend(open.session.click(button)?);
        }
        Ok(Done::Shown(html! { @for finding in &findings { (widgets::finding(finding)) } }))
    })?
}

/// The inputs whose values the page has changed. Switches come last, since their callbacks may
/// change the others.
fn changes(session: &Session, fields: &Fields) -> Vec<(String, InputValue)> {
    let inputs = session.form().components().filter(|it| it.is_editable());
    let mut changes = Vec::from_iter(inputs.filter_map(|input| {
        let (name, field) = input.name().map(|name| (name, field_name(name)))?;
        let (known, typed) = (session.values().get(name)?, fields.get(&field));
        let value = match known {
            InputValue::Flag(_) => InputValue::Flag(typed == "true"),
            InputValue::Set(_) if input.component_type() == ComponentType::FileAttachments => {
                InputValue::Set(
                    typed.lines().filter(|it| !it.trim().is_empty()).map(str::to_owned).collect(),
                )
            }
            InputValue::Set(_) => {
                InputValue::Set(fields.all(&field).into_iter().map(str::to_owned).collect())
            }
            // A page that was rendered from other code may not have this input.
            _ => InputValue::Text(fields.all(&field).first()?.to_string()),
        };
        (value != *known).then(|| (name.to_owned(), value))
    }));
    changes.sort_by_key(|(_, value)| matches!(value, InputValue::Flag(_)));
    changes
}
