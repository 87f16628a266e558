//! The tools: their switches, permissions and settings, a trial call, and the audit log.

use std::sync::Arc;

use maud::{Markup, html};
use moonkeep_guard::{Block, Provider};
use moonkeep_tools::{Conversation, Permission, Tool, ToolSetting, ToolSettingSource, Toolbox};
use serde_json::{Map, Value as Json};

use super::Page;
use crate::ui::controls::{Control, Place};
use crate::ui::model::lock;
use crate::ui::visit::{Done, Fields, Problem, Visit};
use crate::ui::widgets::{self, Tone, badge, code_spans, hidden, sentence};

/// How many calls the page shows of the audit log.
const MOST_CALLS: usize = 15;

pub(super) static PAGE: Page = Page {
    path: "tools",
    title: "Tools",
    icon: "M9 2 3.5 9H8l-1 5 5.5-7H8z",
    is_bound: |app| app.toolbox.is_some(),
    view,
    act,
    changes_the_home: true,
};

fn toolbox<'a>(visit: &Visit<'a>) -> Result<&'a Toolbox, Problem> {
    visit.app.toolbox.as_ref().ok_or_else(Problem::stale)
}

fn conversation(visit: &Visit<'_>) -> Conversation {
    match visit.query.get("provider").trim() {
        "" => Conversation::new(Provider::unknown()),
        provider => Conversation::with_configured(provider),
    }
}

fn tools(visit: &Visit<'_>) -> Result<Arc<[Tool]>, Problem> {
    let (provider, mut known) = (visit.query.get("provider"), lock(&visit.model.tools));
    if let Some((_, tools)) = known.as_ref().filter(|(asked, _)| asked == provider) {
        return Ok(Arc::clone(tools));
    }
    let tools = toolbox(visit)?.list(&conversation(visit))?.into();
    Ok(Arc::clone(&known.insert((provider.to_owned(), tools)).1))
}

fn view(visit: &Visit<'_>) -> Result<Markup, Problem> {
    let (tools, wanted) = (tools(visit), visit.query.get("tool"));
    if let Some(tool) = tools.iter().flat_map(|it| it.iter()).find(|it| it.id == wanted) {
        return Ok(details(visit, tool));
    }
    let (shown, pager) = visit.paged("page", tools.as_deref().unwrap_or_default());
    Ok(html! {
        (widgets::heading("Tools", "What AI models may call, and what they have called."))
        (super::draft_findings(visit))
        (provider_form(visit))
        @if let Err(problem) = &tools {
            (widgets::problem(problem))
        } @else if shown.is_empty() {
            (widgets::empty("No plugin offers a tool", &format!("`{} plugin new TOOL DIR` starts one.", visit.app.program)))
        } @else {
            div.card.rows #list { @for tool in shown { (row(visit, tool, true)) } }
        }
        (pager)
        section #log { h2 { "Latest calls" } (log(&toolbox(visit)?.latest_calls(MOST_CALLS)?)) }
    })
}

/// What is held back depends on who gets the results.
fn provider_form(visit: &Visit<'_>) -> Markup {
    html! {
        form #filter .filter {
            (hidden("tool", visit.query.get("tool")))
            label for="provider" { "For the provider" }
            input #provider type="text" name="provider" value=(visit.query.get("provider")) placeholder="Its name or ID. Without one, it counts as unknown";
            button { "Show" }
        }
    }
}

fn row(visit: &Visit<'_>, tool: &Tool, is_in_list: bool) -> Markup {
    let is_off = |code: &str| {
        [Block::ToolSwitchedOff, Block::ToolSwitchedOffByUser].iter().any(|it| it.code() == code)
    };
    let (held_back, title) = (tool.held_back.as_ref(), tool.title.as_ref().unwrap_or(&tool.id));
    visit.form(&widgets::id("tool", &tool.id), "row immediate", html! {
        div.text {
            @if is_in_list {
                h2.name { a href=(visit.link(&[("tool", &tool.id)])) { (title) } }
                p.muted { (code_spans(tool.description.lines().next().unwrap_or_default())) }
            } @else {
                p { "From " (tool.plugin_name.as_deref().unwrap_or("the app")) @if let Some(name) = &tool.collection { ", switched with all of " code { (name) } } }
            }
            @if let Some(why) = held_back {
                p.held { (code_spans(&sentence(&why.reason))) @if let Some(help) = &why.help { " " (code_spans(&sentence(help))) } }
            }
        }
        div.actions {
            @if held_back.is_some() { (badge(Tone::Warning, "Held back")) } @else { (badge(Tone::Good, "Offered")) }
            (hidden("do", "switch")) (hidden("tool", &tool.id))
            input type="checkbox" role="switch" name="on" value="true" aria-label={ "Use " (title) }
                checked[!held_back.is_some_and(|it| is_off(it.code))];
        }
    })
}

fn details(visit: &Visit<'_>, tool: &Tool) -> Markup {
    let grants = &tool.permissions;
    let sets = [
        (&grants.held, Tone::Good, "Held"),
        (&grants.ungranted, Tone::Warning, "Not granted"),
        (&grants.forbidden, Tone::Bad, "Not allowed here"),
    ];
    html! {
        a.back href=(visit.link(&[("tool", "")])) { "← Tools" }
        (widgets::heading(tool.title.as_ref().unwrap_or(&tool.id), &tool.description))
        (super::draft_findings(visit))
        (provider_form(visit))
        div.card.rows #state { (row(visit, tool, false)) }
        @if sets.iter().any(|it| !it.0.is_empty()) {
            section #permissions {
                h2 { "Permissions of its plugin" }
                div.card.rows {
                    @for (set, tone, state) in sets { @for it in set { (permission(visit, tool, it, badge(tone, state))) } }
                }
            }
        }
        @if !tool.settings.is_empty() {
            section #settings { h2 { "Settings" } div.card.rows { @for it in &tool.settings { (setting(visit, it)) } } }
        }
        section #trial {
            h2 { "Try it" }
            (visit.form("call", "card fields", html! {
                @for (name, schema, control) in arguments(tool) {
                    @let (id, field) = (widgets::id("argument", name), format!("argument.{name}"));
                    @let outcome = format!("{id}-outcome");
                    @let place = Place { id: &id, name: &field, described_by: &outcome, is_disabled: false };
                    (control.labelled(place, name, schema, &schema["default"], visit.field_outcome("call", name, &outcome)))
                }
                (hidden("tool", &tool.id))
                div { button.primary name="do" value="call" data-keep { "Call" } }
                p.muted { "This is a real call: it has the tool's effects, and goes into the audit log." }
            }))
        }
    }
}

fn permission(visit: &Visit<'_>, tool: &Tool, permission: &Permission, state: Markup) -> Markup {
    let (name, grants) = (permission.to_string(), &tool.permissions);
    let is_draft = visit.model.loaded.drafts.iter().any(|it| it.id == tool.plugin);
    let plugin = tool.plugin.and_then(|id| visit.app.host.plugin(id).ok());
    let own = plugin.filter(|it| !is_draft && !it.authority.is_organization()).and_then(|it| it.id);
    visit.form(&widgets::id("permission", &name), "row", html! {
        div.text { code { (name) } }
        div.actions {
            (state)
            @if let Some(id) = own {
                (hidden("plugin", id))
                @if *permission == Permission::Read(None) {
                    input type="text" name="permission" value="read:~/" aria-label="The permission with its folder";
                } @else { (hidden("permission", &name)) }
                @if grants.held.contains(permission) { button name="do" value="revoke" aria-label={ "Revoke " (name) } { "Revoke" } }
                @else if grants.ungranted.contains(permission) { button.primary name="do" value="grant" aria-label={ "Grant " (name) } { "Grant" } }
            }
        }
    })
}

fn setting(visit: &Visit<'_>, setting: &ToolSetting) -> Markup {
    let form = widgets::id("setting", &setting.key);
    let is_locked = setting.source == Some(ToolSettingSource::Lock);
    visit.form(&form, "row", html! {
        div.text {
            label for={ (form) "-value" } { (widgets::label(setting.key.rsplit('.').next().unwrap_or_default())) }
            @if let Some(about) = &setting.description { p.muted { (code_spans(about)) } }
            @if let Some(fault) = &setting.fault { p.error { (sentence(fault)) } }
        }
        div.control {
            (hidden("key", &setting.key))
            input id={ (form) "-value" } name="value" type=(if setting.secret { "password" } else { "text" })
                value=(setting.value.as_deref().unwrap_or_default()) disabled[is_locked] aria-describedby={ (form) "-outcome" };
            @if !is_locked { button.primary.save name="do" value="set" { "Save" } }
        }
        div.wide.about {
            @match setting.source {
                None => (badge(if setting.required { Tone::Warning } else { Tone::Plain }, "Not set")),
                Some(ToolSettingSource::Lock) => (badge(Tone::Managed, "Locked by your organization")),
                Some(ToolSettingSource::EditableDefault) => (badge(Tone::Managed, "Your organization's default")),
                Some(ToolSettingSource::User) => { (badge(Tone::Good, "Set by you")) button.quiet name="do" value="reset" { "Reset" } },
                _ => {}
            }
        }
    })
}

fn arguments(tool: &Tool) -> impl Iterator<Item = (&str, &Json, Control<'_>)> {
    let properties = tool.parameters["properties"].as_object().into_iter().flatten();
    properties.map(|(name, schema)| (name.as_str(), schema, Control::of(schema, &tool.parameters)))
}

fn log(calls: &[Json]) -> Markup {
    if calls.is_empty() {
        return widgets::empty(
            "No call yet",
            "Each call and each refusal will be listed here, without its arguments.",
        );
    }
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    html! {
        div.card { table {
            thead { tr { th { "Time (UTC)" } th { "Tool" } th { "Outcome" } th { "Took" } } }
            tbody {
                @for call in calls {
                    tr {
                        td { (text(&call["time"]).get(..19).unwrap_or_default().replace('T', " ")) }
                        td { code { (text(&call["tool"])) } }
                        td {
                            @if call["outcome"] == "OK" { (badge(Tone::Good, "Done")) }
                            @else { (badge(Tone::Bad, widgets::label(&text(&call["outcome"])))) }
                            @for refusal in call["refusals"].as_array().into_iter().flatten() { p.muted { (code_spans(&sentence(&text(refusal)))) } }
                        }
                        td { (call["milliseconds"].to_string()) " ms" }
                    }
                }
            }
        } }
    }
}

fn act(visit: &Visit<'_>, fields: &Fields) -> Result<Done, Problem> {
    let (host, toolbox) = (&visit.app.host, toolbox(visit)?);
    let (plugin, permission) =
        (|| host.find_plugin(fields.get("plugin")), [fields.get("permission")]);
    match fields.get("do") {
        "switch" => _ = toolbox.switch(fields.get("tool"), fields.get("on") == "true")?,
        "grant" => _ = host.grant(plugin()?, &permission)?,
        "revoke" => _ = host.revoke(plugin()?, &permission)?,
        "set" => _ = toolbox.set(fields.get("key"), Some(fields.get("value")))?,
        "reset" => _ = toolbox.set(fields.get("key"), None)?,
        "call" => return call(visit, fields).map(Done::Shown),
        _ => return Err(Problem::stale()),
    }
    Ok(Done::Said("Saved"))
}

fn call(visit: &Visit<'_>, fields: &Fields) -> Result<Markup, Problem> {
    let tools = tools(visit)?;
    let tool = tools.iter().find(|it| it.id == fields.get("tool")).ok_or_else(Problem::stale)?;
    let mut given = Map::new();
    for (name, _, control) in arguments(tool) {
        let value =
            control.read(fields, &format!("argument.{name}")).map_err(|it| it.in_field(name))?;
        // An empty field is an argument that a model has left out.
        if !value.is_null() && value != "" && value.as_array().is_none_or(|it| !it.is_empty()) {
            given.insert(name.to_owned(), value);
        }
    }
    let answer =
        toolbox(visit)?.call(&conversation(visit), &tool.id, given.into(), &visit.app.cancel)?;
    Ok(html! {
        pre.result { (answer.text().0) }
        @for artifact in &answer.artifacts { p.muted { "Saved " code { (artifact.path.display().to_string()) } } }
    })
}
