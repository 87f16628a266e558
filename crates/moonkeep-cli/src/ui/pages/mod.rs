//! The pages, and the frame around them.

#[cfg(feature = "ai-studio")]
mod assistant_form;
#[cfg(feature = "ai-studio")]
mod assistants;
mod objects;
mod overview;
mod settings;
mod tools;

use maud::{DOCTYPE, Markup, html};

#[cfg(feature = "ai-studio")]
pub(super) use self::assistants::{Assistant, OpenForms};
use super::model::App;
use super::visit::{Done, Fields, Problem, Visit};
use super::widgets;

const MOON: &str = "M13.5 9.6A6 6 0 0 1 6.4 2.5a6 6 0 1 0 7.1 7.1z";

pub(super) struct Page {
    /// Below the guard's prefix. It has no slash, so that links between pages need no prefix.
    pub(super) path: &'static str,
    title: &'static str,
    /// The outline of its icon, in a square of 16.
    icon: &'static str,
    /// Whether the catalog has something for it.
    is_bound: fn(&App) -> bool,
    view: fn(&Visit<'_>) -> Result<Markup, Problem>,
    pub(super) act: fn(&Visit<'_>, &Fields) -> Result<Done, Problem>,
    pub(super) changes_the_home: bool,
}

pub(super) fn bound(app: &App) -> impl Iterator<Item = &'static Page> {
    let all = [
        &overview::PAGE,
        &settings::PAGE,
        &objects::PAGE,
        &tools::PAGE,
        #[cfg(feature = "ai-studio")]
        &assistants::PAGE,
    ];
    all.into_iter().filter(|page| (page.is_bound)(app))
}

pub(super) fn render(page: &Page, visit: &Visit<'_>) -> Markup {
    let (name, program) = (visit.app.host.catalog().name(), &visit.app.program);
    let content = (page.view)(visit).unwrap_or_else(|problem| {
        html! { header.title { h1 { (page.title) } } (widgets::problem(&problem)) }
    });
    let favicon = format!(
        "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'>\
         <path fill='%236470e0' d='{MOON}'/></svg>"
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (page.title) " · " (name) }
                link rel="icon" href=(favicon);
                link rel="stylesheet" href="page.css";
                script type="module" src="page.js" {}
            }
            body {
                header.side {
                    a.skip href="#content" { "Skip to the content" }
                    p.brand { svg viewBox="0 0 16 16" aria-hidden="true" { path d=(MOON) {} } (name) }
                    nav aria-label="Pages" {
                        @for other in bound(visit.app) {
                            a href={ "./" (other.path) } aria-current=[(other.path == page.path).then_some("page")] {
                                svg viewBox="0 0 16 16" aria-hidden="true" { path d=(other.icon) {} }
                                (other.title)
                            }
                        }
                    }
                }
                main #content tabindex="-1" data-version=(visit.model.version) data-refused[visit.is_refused()]
                    data-stopped={ "The server has stopped. Run “" (program) " ui” again, and use its new link." } {
                    div #failures { @for failure in &visit.model.loaded.failures { (widgets::problem(failure)) } }
                    div #page { (content) }
                    div.outcome.toast #toast role="status" { (visit.rest_of_outcome()) }
                }
                noscript { p.error { "This page needs JavaScript to keep what you type, and to follow changes." } }
            }
        }
    }
}

/// What is wrong with the folders of `--plugin`.
fn draft_findings(visit: &Visit<'_>) -> Markup {
    let (findings, pager) = visit.paged("findings", &visit.model.loaded.findings);
    html! {
        div #drafts {
            @if !findings.is_empty() { div.card.rows { @for finding in findings { (widgets::finding(finding)) } } (pager) }
        }
    }
}
