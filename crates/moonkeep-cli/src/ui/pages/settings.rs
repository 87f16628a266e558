//! Every setting of the app and its plugins, each with its control.

use std::collections::BTreeSet;

use maud::{Markup, html};
use moonkeep_host::SettingDescription;
use moonkeep_settings::Source;
use serde_json::Value as Json;

use super::Page;
use crate::commands::explain;
use crate::ui::controls::{Control, Place};
use crate::ui::visit::{Done, Fields, Problem, Visit};
use crate::ui::widgets::{self, Tone, badge, code_spans, hidden, label};

/// The most layers that are shown for one setting.
const MOST_LAYERS: usize = 8;

pub(super) static PAGE: Page = Page {
    path: "settings",
    title: "Settings",
    icon: "M2 4.5h6m3 0h3M2 11.5h3m3 0h6M9.5 3v3M6.5 10v3",
    is_bound: |app| !app.model().settings.is_empty(),
    view,
    act,
    changes_the_home: true,
};

fn view(visit: &Visit<'_>) -> Result<Markup, Problem> {
    let [words, section, only] = ["q", "section", "only"].map(|name| visit.query.get(name).trim());
    let found = (!words.is_empty()).then(|| visit.app.host.search(words).settings);
    let found = found.map(|it| BTreeSet::from_iter(it.into_iter().map(|it| it.key)));
    let is_wanted = |setting: &&SettingDescription| {
        let state = &setting.state;
        let is_of_kind = match only {
            "managed" => state.origin.plugin.is_some(),
            "own" => state.source == Source::User,
            _ => true,
        };
        is_of_kind
            && (section.is_empty() || section_of(setting) == section)
            && found.as_ref().is_none_or(|it| it.contains(&state.key))
    };
    let wanted = Vec::from_iter(visit.model.settings.iter().filter(is_wanted));
    let (shown, pager) = visit.paged("page", &wanted);
    let mut sections = Vec::from_iter(visit.model.settings.iter().map(section_of));
    sections.dedup();
    Ok(html! {
        (widgets::heading("Settings", "Your own values, and what your organization has set."))
        form #filter .filter.live role="search" {
            input type="search" name="q" value=(words) placeholder="Search by plain words" aria-label="Search the settings";
            select name="section" aria-label="Section" {
                option value="" { "All sections" }
                @for name in sections { option value=(name) selected[name == section] { (label(name)) } }
            }
            select name="only" aria-label="Set by" {
                @for (value, text) in [("", "Set by anyone"), ("managed", "Set by a plugin"), ("own", "Set by you")] {
                    option value=(value) selected[value == only] { (text) }
                }
            }
        }
        @for settings in shown.chunk_by(|a, b| section_of(a) == section_of(b)) {
            section id=(widgets::id("section", section_of(settings[0]))) {
                h2 { (label(section_of(settings[0]))) }
                div.card.rows { @for setting in settings { (row(visit, setting)) } }
            }
        }
        @if shown.is_empty() { (widgets::empty("No setting fits", "Try fewer or other words, and look in all sections.")) }
        (pager)
    })
}

fn section_of(setting: &SettingDescription) -> &str {
    setting.state.key.split('.').next().unwrap_or_default()
}

/// The words for the key without its section. A plugin's key has its name in place of its ID.
fn title(visit: &Visit<'_>, key: &str) -> String {
    let word =
        |part: &str| match part.parse().ok().and_then(|id| visit.app.host.plugin(id).ok()?.name) {
            Some(plugin) => plugin,
            None => label(part),
        };
    Vec::from_iter(key.split('.').skip(1).map(word)).join(" › ")
}

fn row(visit: &Visit<'_>, setting: &SettingDescription) -> Markup {
    let (state, control) = (&setting.state, Control::of(&setting.schema, &setting.schema));
    let (form, title) = (widgets::id("setting", &state.key), title(visit, &state.key));
    let (id, outcome) = (format!("{form}-value"), format!("{form}-outcome"));
    let place =
        Place { id: &id, name: "value", described_by: &outcome, is_disabled: !setting.editable };
    let layers = visit.app.host.explain(&state.key).map(|it| it.layers).unwrap_or_default();
    let has_own = setting.editable && layers.iter().any(|it| it.source == Source::User);
    visit.form(&form, if control.is_immediate() { "row immediate" } else { "row" }, html! {
        div.text {
            label for=(id) { (title) }
            @if let Some(description) = &setting.description { p.muted { (code_spans(description)) } }
        }
        div.control.wide[control.is_wide()] {
            (hidden("key", &state.key))
            (control.render(place, &title, &state.value))
            @if setting.editable && !control.is_immediate() { button.primary.save aria-label={ "Save " (title) } { "Save" } }
        }
        div.wide.about {
            @match state.source {
                Source::Lock => (widgets::lock("Locked by", &state.origin)),
                _ if !setting.editable => p.muted { "Only your organization can set this." },
                Source::User => (badge(Tone::Good, "Set by you")),
                Source::EditableDefault => (badge(Tone::Managed, format!("Default of {}", state.origin))),
                Source::Added => (badge(Tone::Managed, format!("Added to by {}", state.origin))),
                Source::AppLayer => (badge(Tone::Warning, format!("From {}", state.layer.as_deref().unwrap_or_default()))),
                _ => {}
            }
            @if has_own { button.quiet name="do" value="reset" aria-label={ "Reset " (title) } { "Reset" } }
            details.layers id={ (form) "-layers" } {
                summary aria-label={ (state.key) ": where its value comes from" } { code { (state.key) } }
                table {
                    thead { tr { th { "Layer" } th { "Value" } th { "Outcome" } } }
                    tbody {
                        @for layer in layers.iter().take(MOST_LAYERS) {
                            tr { td { (explain::who(layer)) } td { code { (layer.value.to_string()) } } td { (explain::fate(layer, &layers)) } }
                        }
                    }
                }
                @if layers.len() > MOST_LAYERS {
                    p.muted { code { (visit.app.program) " explain " (state.key) } " shows all " (layers.len()) "." }
                }
            }
        }
    })
}

fn act(visit: &Visit<'_>, fields: &Fields) -> Result<Done, Problem> {
    let (host, key) = (&visit.app.host, fields.get("key"));
    if fields.get("do") == "reset" {
        host.reset(key)?;
        return Ok(Done::Said("Reset"));
    }
    let setting =
        visit.model.settings.iter().find(|it| it.state.key == key).ok_or_else(Problem::stale)?;
    let control = Control::of(&setting.schema, &setting.schema);
    let mut value = control.read(fields, "value")?;
    if value.is_null() && matches!(control, Control::Secret) {
        return Err(Problem::new("the secret is blank", Some("type one, or reset it")));
    }
    // What only a plugin has added must not become the user's, or it would outlast that plugin.
    if let (Json::Array(items), Source::Added) = (&mut value, setting.state.source) {
        let layers = host.explain(key)?.layers;
        let is_in = |source, item: &Json| {
            let lists =
                layers.iter().filter(|it| it.source == source).filter_map(|it| it.value.as_array());
            lists.flatten().any(|it| it == item)
        };
        items.retain(|item| is_in(Source::User, item) || !is_in(Source::Added, item));
    }
    let warnings = host.edit(|edit| edit.set(key, value).map(|()| edit.warnings().to_vec()))?;
    Ok(match &warnings[..] {
        [] => Done::Said("Saved"),
        _ => Done::Shown(html! { @for warning in &warnings { (widgets::finding(warning)) } }),
    })
}
