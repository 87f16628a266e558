//! The state of the home: terms, findings, deployments and plugins.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use maud::{Markup, html};
use moonkeep_host::{Deployment, Info, Plugin, PluginState, ReportedConfiguration};
use moonkeep_value::Finding;

use super::Page;
use crate::render;
use crate::ui::visit::{Done, Fields, Problem, Visit};
use crate::ui::widgets::{self, Tone, badge, hidden};

pub(super) static PAGE: Page = Page {
    path: "",
    title: "Overview",
    icon: "M2.5 7.5 8 2.5l5.5 5v6h-4v-4h-3v4h-4z",
    is_bound: |_| true,
    view,
    act,
    changes_the_home: true,
};

fn view(visit: &Visit<'_>) -> Result<Markup, Problem> {
    let model = &visit.model;
    let (terms, terms_pager) = visit.paged("terms", &model.terms);
    let (findings, findings_pager) = visit.paged("findings", &model.findings);
    let (plugins, plugins_pager) = visit.paged("plugins", &model.plugins);
    let home = render::path(visit.app.host.home().root());
    Ok(html! {
        (widgets::heading("Overview", &format!("The plugins in `{home}`, and how they fare.")))
        @if !terms.is_empty() {
            section #terms {
                h2 { "Terms" }
                div.card.rows { @for info in terms { (terms_row(visit, info)) } }
                (terms_pager)
            }
        }
        @if !model.deployments.is_empty() {
            section #deployments {
                h2 { "Deployments" }
                div.card.rows { @for (deployment, reported) in &model.deployments { (deployment_row(deployment, reported)) } }
            }
        }
        section #plugins {
            h2 { "Plugins" }
            @if plugins.is_empty() {
                (widgets::empty("No plugin yet", &format!(
                    "Install one with `{0} plugin install`, or start your own with `{0} plugin new`.", visit.app.program
                )))
            } @else {
                div.card.rows { @for plugin in plugins { (plugin_row(visit, plugin)) } }
            }
            (plugins_pager)
        }
        section #findings {
            h2 { "Findings" }
            @if findings.is_empty() {
                (widgets::empty("All is well", "No error and no warning was found."))
            } @else {
                div.card.rows { @for finding in findings { (widgets::finding(finding)) } }
            }
            (findings_pager)
        }
    })
}

fn terms_row(visit: &Visit<'_>, info: &Info) -> Markup {
    visit.form(&format!("terms-{}", info.id), "row", html! {
        div.text {
            h3 { (info.terms.title) }
            p.muted { "Version " (info.terms.version) ", from " (info.origin.to_string()) }
        }
        @if let Some(acceptance) = &info.acceptance {
            (badge(Tone::Good, format!("Accepted on {}", acceptance.accepted_at.get(..10).unwrap_or_default())))
        } @else {
            (badge(Tone::Warning, "Not accepted"))
            div.wide { (widgets::markdown(&info.terms.markdown)) }
            (hidden("id", info.id)) (hidden("shown", fingerprint(info)))
            div.wide { button.primary name="do" value="accept" { "Accept" } }
        }
    })
}

/// Tells the terms that a page has shown from any later ones.
fn fingerprint(info: &Info) -> String {
    let mut hasher = DefaultHasher::new();
    [&info.terms.title, &info.terms.version, &info.terms.markdown].hash(&mut hasher);
    hasher.finish().to_string()
}

fn deployment_row(deployment: &Deployment, reported: &ReportedConfiguration) -> Markup {
    html! {
        div.row {
            div.text {
                h3 {
                    (reported.name.clone().unwrap_or_else(|| deployment.id.to_string()))
                    @if let Some(version) = reported.version { " " span.muted { (version.to_string()) } }
                }
                p.muted { (deployment.url) }
                p.muted { @if let Some(time) = &deployment.synced_at { "Last synced at " (time) } @else { "Never synced" } }
                @if let Some(error) = &reported.error { p.error { (widgets::code_spans(&widgets::sentence(error))) } }
            }
            div.actions {
                @if reported.signed { (badge(Tone::Good, "Signed")) } @else { (badge(Tone::Plain, "Not signed")) }
                @if reported.modified { (badge(Tone::Bad, "Modified since its download")) }
                @else if deployment.installed { (badge(Tone::Good, "As downloaded")) }
            }
        }
    }
}

fn plugin_row(visit: &Visit<'_>, plugin: &Plugin) -> Markup {
    let tone = match plugin.state {
        PluginState::Active if plugin.findings.iter().any(Finding::is_error) => Tone::Warning,
        PluginState::Active => Tone::Good,
        PluginState::Disabled | PluginState::Superseded | PluginState::Blocked => Tone::Plain,
        _ => Tone::Bad,
    };
    let folder = render::path(&plugin.folder);
    let name = plugin.name.as_deref().unwrap_or("Unnamed plugin");
    let switch = match plugin.state {
        _ if plugin.plugin_type.as_deref().is_none_or(|it| it == "CONFIGURATION") => None,
        PluginState::Disabled => Some(("enable", "Enable")),
        _ => Some(("disable", "Disable")),
    };
    visit.form(&widgets::id("plugin", &folder), "row", html! {
        div.text {
            h3 { (name) @if let Some(version) = plugin.version { " " span.muted { (version.to_string()) } } }
            p.muted title=(folder) {
                (widgets::label(plugin.plugin_type.as_deref().unwrap_or("Unknown type"))) " · " (plugin.authority.to_string())
                @if !plugin.findings.is_empty() { " · " a href="#findings" { (render::count(plugin.findings.len(), "finding")) } }
            }
        }
        div.actions {
            (badge(tone, widgets::sentence(&render::plugin_state(plugin)).trim_end_matches('.')))
            @if let Some(((action, text), id)) = switch.zip(plugin.id) {
                (hidden("id", id))
                button name="do" value=(action) aria-label={ (text) " " (name) } { (text) }
            }
        }
    })
}

fn act(visit: &Visit<'_>, fields: &Fields) -> Result<Done, Problem> {
    let (host, id) = (&visit.app.host, fields.get("id"));
    match fields.get("do") {
        "enable" => host.enable_plugin(host.find_plugin(id)?)?,
        "disable" => host.disable_plugin(host.find_plugin(id)?)?,
        "accept" => {
            let info = host.find_info(id)?;
            if fingerprint(&info) != fields.get("shown") {
                return Err(Problem::new("the terms have just changed", Some("read them again")));
            }
            host.edit(|edit| {
                edit.accept(&info);
                Ok(())
            })?;
        }
        _ => return Err(Problem::stale()),
    }
    Ok(Done::Said("Saved"))
}
