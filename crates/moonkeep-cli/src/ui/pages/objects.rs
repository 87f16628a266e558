//! The objects of each table: listing, editing, exporting and importing them.

use maud::{Markup, html};
use moonkeep_contract::{Field, Id};
use moonkeep_host::{Action, ExportOptions, ImportOptions, ImportReport, Object, SecretState};
use moonkeep_objects::{Import, ObjectType};
use moonkeep_value::Source;
use serde_json::{Map, Value as Json};

use super::Page;
use crate::ui::controls::{Control, Place};
use crate::ui::visit::{Done, Fields, Problem, Visit, address};
use crate::ui::widgets::{self, Tone, badge, hidden, label};

pub(super) static PAGE: Page = Page {
    path: "objects",
    title: "Objects",
    icon: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6",
    is_bound: |app| !app.host.catalog().object_types().is_empty(),
    view,
    act,
    changes_the_home: true,
};

/// The table that the query names, or else the first.
fn table<'a>(visit: &Visit<'a>) -> Result<&'a ObjectType, Problem> {
    let catalog = visit.app.host.catalog();
    match visit.query.get("table") {
        "" => catalog.object_types().first().ok_or_else(Problem::stale),
        name => Ok(catalog.object_type(name)?),
    }
}

/// The object that the query names.
fn object<'v>(visit: &'v Visit<'_>, kind: &ObjectType) -> Result<&'v Object, Problem> {
    let id = visit.query.get("id").parse::<Id>().ok();
    let position = id.and_then(|id| visit.model.positions.get(&(kind.table(), id)));
    let gone = || Problem::new("this object is gone", Some("choose another from the list"));
    Ok(&visit.model.objects[kind.table()][*position.ok_or_else(gone)?])
}

fn view(visit: &Visit<'_>) -> Result<Markup, Problem> {
    let kind = table(visit)?;
    let back =
        html! { a.back href=(address([("table", kind.table())])) { "← " (label(kind.table())) } };
    Ok(match visit.query.get("id") {
        "" => list(visit, kind),
        "new" => html! {
            (back) (widgets::heading(&format!("Add to {}", label(kind.table())), kind.contract().description().unwrap_or_default()))
            (editor(visit, kind, None))
        },
        "import" => html! { (back) (importer(visit)) },
        _ => html! { (back) (details(visit, kind, object(visit, kind)?)) },
    })
}

fn list(visit: &Visit<'_>, kind: &ObjectType) -> Markup {
    let (host, table, words) = (&visit.app.host, kind.table(), visit.query.get("q").trim());
    let (all, lower) = (&visit.model.objects[table], words.to_lowercase());
    let found = (!words.is_empty())
        .then(|| Vec::from_iter(all.iter().filter(|it| it.name.to_lowercase().contains(&lower))));
    let (shown, pager) = match &found {
        Some(found) => {
            let (shown, pager) = visit.paged("page", found);
            (shown.to_vec(), pager)
        }
        None => {
            let (shown, pager) = visit.paged("page", all);
            (shown.iter().collect(), pager)
        }
    };
    let to = |id: &str| address([("table", table), ("id", id)]);
    html! {
        (widgets::heading("Objects", "Those that plugins manage, and your own."))
        nav.tabs aria-label="Tables" {
            @for other in host.catalog().object_types().iter().map(ObjectType::table) {
                a href=(address([("table", other)])) aria-current=[(other == table).then_some("page")] {
                    (label(other)) " " span.count { (visit.model.objects[other].len()) }
                }
            }
        }
        form #filter .filter.live role="search" {
            (hidden("table", table))
            input type="search" name="q" value=(words) placeholder="Search by name" aria-label="Search by name";
            @if kind.import_rule() != Import::Never && host.require(Action::ImportObject).is_ok() {
                a.button href=(to("import")) { "Import a snippet" }
            }
            a.button.primary href=(to("new")) { "Add" }
        }
        @if !shown.is_empty() {
            div.card.rows #list {
                @for object in shown {
                    a.row href=(to(&object.id.to_string())) {
                        span.text { strong { (object.name) } }
                        @if object.origin.plugin.is_some() { (badge(Tone::Managed, format!("Managed by {}", object.origin))) }
                        @else { (badge(Tone::Good, "Yours")) }
                    }
                }
            }
        } @else if words.is_empty() {
            (widgets::empty("Nothing here yet", &format!("{} Add your own, or wait for a plugin to bring one.", kind.contract().description().unwrap_or_default())))
        } @else {
            (widgets::empty("No name fits", "Try fewer letters, or another table."))
        }
        (pager)
    }
}

fn details(visit: &Visit<'_>, kind: &ObjectType, object: &Object) -> Markup {
    let is_own = object.origin.plugin.is_none();
    html! {
        (widgets::heading(&object.name, kind.contract().description().unwrap_or_default()))
        @if !is_own { (widgets::lock("Managed by", &object.origin)) }
        (editor(visit, kind, Some(object)))
        @if kind.secret_fields().next().is_some() { (secrets(visit, kind, object)) }
        @if is_own {
            section #more {
                h2 { "Share or remove" }
                div.card.rows {
                    (visit.form("export", "row", html! {
                        div.text { p { "A snippet of Lua, without secrets, for a plugin or for someone's import." } }
                        button name="do" value="export" { "Export" }
                    }))
                    (visit.form("remove", "row", html! {
                        div.text { p { "This deletes the object and its secrets." } }
                        button.danger name="do" value="remove" data-confirm={ "Remove “" (object.name) "”?" } { "Remove" }
                    }))
                }
            }
        }
    }
}

/// The fields that a form has, each with its schema. Secrets have forms of their own.
fn editable(kind: &ObjectType) -> impl Iterator<Item = (&Field, &Json, Control<'_>)> {
    let root = kind.contract().schema();
    let fields = kind.contract().fields().iter().filter(|it| !it.contract().is_secret());
    fields.filter_map(move |field| {
        let schema = root["properties"].get(field.name())?;
        Some((field, schema, Control::of(schema, root)))
    })
}

fn editor(visit: &Visit<'_>, kind: &ObjectType, object: Option<&Object>) -> Markup {
    let is_disabled = object.is_some_and(|it| it.origin.plugin.is_some());
    visit.form("object", "card fields", html! {
        @for (field, schema, control) in editable(kind).filter(|it| is_disabled || !it.0.is_organization_only()) {
            @let id = widgets::id("field", field.name());
            @let (name, outcome) = (format!("field.{}", field.name()), format!("{id}-outcome"));
            @let value = object.and_then(|it| it.fields.get(field.name())).unwrap_or(&schema["default"]);
            @let place = Place { id: &id, name: &name, described_by: &outcome, is_disabled };
            (control.labelled(place, field.name(), schema, value, visit.field_outcome("object", field.name(), &outcome)))
        }
        @if !is_disabled { div { button.primary name="do" value="save" { @if object.is_some() { "Save" } @else { "Add" } } } }
    })
}

fn secrets(visit: &Visit<'_>, kind: &ObjectType, object: &Object) -> Markup {
    let host = &visit.app.host;
    let entries = match visit.model.secrets.get_or_init(|| Ok(host.secrets()?)) {
        Ok(entries) => entries,
        Err(problem) => return widgets::problem(problem),
    };
    html! {
        section #secrets {
            h2 { "Secrets" }
            div.card.rows {
                @for field in kind.secret_fields() {
                    @let state = entries.iter().find(|it| it.id == object.id && it.table == kind.table() && it.field == field).map(|it| it.state);
                    @let form = widgets::id("secret", field);
                    (visit.form(&form, "row", html! {
                        div.text {
                            label for={ (form) "-value" } { (label(field)) }
                            p.muted {
                                @match state {
                                    Some(SecretState::Managed) => "Your organization provides it.",
                                    Some(SecretState::Stored) => "Yours is stored. It is never shown.",
                                    _ => "None is stored.",
                                }
                            }
                        }
                        @if host.require_own_secret(kind.table(), object.id, field).is_ok() {
                            div.control {
                                (hidden("field", field))
                                input id={ (form) "-value" } type="password" name="secret" autocomplete="new-password";
                                button.primary name="do" value="set-secret" { "Store" }
                                @if state == Some(SecretState::Stored) { button name="do" value="remove-secret" { "Remove" } }
                            }
                        }
                    }))
                }
            }
        }
    }
}

fn importer(visit: &Visit<'_>) -> Markup {
    html! {
        (widgets::heading("Import a snippet", "It is read as data, and never run. Nothing is saved before you agree."))
        (visit.form("import", "card fields", html! {
            div.field {
                label for="snippet" { "Snippet" }
                textarea.json #snippet name="snippet" rows="10" spellcheck="false" aria-describedby="import-outcome" {}
            }
            div { button name="do" value="preview" data-keep { "Preview" } }
        }))
    }
}

/// What is agreed to is the snippet that was previewed, whatever has been typed since.
fn preview(report: &ImportReport, snippet: &str) -> Markup {
    html! {
        div.preview {
            h2 { (report.name) ", for " (label(&report.table)) }
            table { tbody {
                @for (name, value) in report.fields.as_object().into_iter().flatten() {
                    tr { th scope="row" { (label(name)) } td { (value.as_str().map_or_else(|| value.to_string(), str::to_owned)) } }
                }
            } }
            @for hint in &report.hints { (widgets::finding(hint)) }
            (hidden("previewed", snippet))
            button.primary name="do" value="import" { "Agree and import" }
        }
    }
}

fn act(visit: &Visit<'_>, fields: &Fields) -> Result<Done, Problem> {
    let (host, kind) = (&visit.app.host, table(visit)?);
    let (table, id) = (kind.table(), || object(visit, kind).map(|it| it.id));
    let go_to =
        |table: &str, id: Id| Done::GoTo(address([("table", table), ("id", &id.to_string())]));
    let read = |name| {
        host.preview_import(&Source::new("snippet", fields.get(name)), &ImportOptions::default())
    };
    Ok(match fields.get("do") {
        "save" if visit.query.get("id") == "new" => {
            let values = changes(kind, &Json::Null, fields)?;
            go_to(table, host.edit(|edit| edit.add_object(table, values))?)
        }
        "save" => {
            let object = object(visit, kind)?;
            let values = changes(kind, &object.fields, fields)?;
            host.edit(|edit| edit.update_object(table, object.id, values))?;
            Done::Said("Saved")
        }
        "remove" => {
            let id = id()?;
            host.edit(|edit| edit.remove_object(table, id))?;
            Done::GoTo(address([("table", table)]))
        }
        "export" => {
            let export =
                host.export(table, id()?, &ExportOptions::default().target(visit.app.target))?;
            Done::Shown(html! {
                pre.result { (export.snippet) }
                @for hint in &export.hints { (widgets::finding(hint)) }
            })
        }
        "set-secret" => {
            host.set_secret(table, id()?, fields.get("field"), fields.get("secret"))?;
            Done::Said("Stored")
        }
        "remove-secret" => {
            host.remove_secret(table, id()?, fields.get("field"))?;
            Done::Said("Removed")
        }
        "preview" => Done::Shown(preview(read("snippet")?.preview(), fields.get("snippet"))),
        "import" => {
            let report = host.import(read("previewed")?)?;
            go_to(&report.table, report.id)
        }
        _ => return Err(Problem::stale()),
    })
}

/// The fields whose values in the form are not those that it was shown with.
fn changes(kind: &ObjectType, shown: &Json, fields: &Fields) -> Result<Map<String, Json>, Problem> {
    let mut changes = Map::new();
    for (field, schema, control) in editable(kind).filter(|it| !it.0.is_organization_only()) {
        let name = field.name();
        let value =
            control.read(fields, &format!("field.{name}")).map_err(|it| it.in_field(name))?;
        if value != *shown.get(name).unwrap_or(&schema["default"]) {
            changes.insert(name.to_owned(), value);
        }
    }
    Ok(changes)
}
