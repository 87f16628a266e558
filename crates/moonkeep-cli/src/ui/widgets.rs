//! The parts that several pages have. Whatever a plugin or a user wrote is escaped by the templates.

use std::fmt::Display;

use maud::{Markup, PreEscaped, html};
use moonkeep_host::Origin;
use moonkeep_value::{Finding, Severity};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::visit::Problem;

/// What a badge's colour says.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    Good,
    Managed,
    Warning,
    Bad,
}

pub(super) fn badge(tone: Tone, text: impl Display) -> Markup {
    let class = match tone {
        Tone::Plain => "badge",
        Tone::Good => "badge good",
        Tone::Managed => "badge managed",
        Tone::Warning => "badge warning",
        Tone::Bad => "badge bad",
    };
    html! { span class=(class) { (text.to_string()) } }
}

pub(super) fn heading(title: &str, about: &str) -> Markup {
    html! { header.title { h1 { (title) } p { (code_spans(about)) } } }
}

pub(super) fn empty(title: &str, advice: &str) -> Markup {
    html! { div.card.empty { p { strong { (title) } } p { (code_spans(advice)) } } }
}

/// Who manages something, and whom to ask about it.
pub(super) fn lock(verb: &str, origin: &Origin) -> Markup {
    html! {
        p.lock {
            svg viewBox="0 0 16 16" aria-hidden="true" {
                rect x="3" y="7" width="10" height="7" rx="1.5" {}
                path d="M5.5 7V5a2.5 2.5 0 0 1 5 0v2" {}
            }
            span {
                (verb) " " strong { (origin.plugin_name.as_deref().unwrap_or("a plugin")) } "."
                @if let Some(contact) = &origin.contact { " To have it changed, ask " (contact) "." }
            }
        }
    }
}

pub(super) fn hidden(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value.to_string()); }
}

pub(super) fn problem(Problem(causes): &Problem) -> Markup {
    html! {
        @for cause in causes {
            @if let Some(located) = &cause.located {
                div role="alert" { (finding(located)) }
            } @else {
                p.error role="alert" {
                    (code_spans(&sentence(&cause.message)))
                    @if let Some(help) = &cause.help { " " (code_spans(&sentence(help))) }
                }
            }
        }
    }
}

pub(super) fn finding(finding: &Finding) -> Markup {
    let (tone, word) = match finding.severity {
        Severity::Error => (Tone::Bad, "Error"),
        Severity::Warning => (Tone::Warning, "Warning"),
        _ => (Tone::Plain, "Note"),
    };
    html! {
        div.finding {
            p { (badge(tone, word)) " " (code_spans(&sentence(&finding.message))) }
            @if let Some(location) = &finding.location {
                div.source {
                    p { (crate::render::path(location.file.as_ref())) @if let Some(line) = location.line { ":" (line) } }
                    @if let Some(excerpt) = &finding.excerpt { pre { (excerpt.trim()) } }
                }
            }
            @for text in finding.help.iter().chain(&finding.notes) { p.muted { (code_spans(&sentence(text))) } }
        }
    }
}

/// The libraries' messages start in lower case and have no full stop.
pub(super) fn sentence(message: &str) -> String {
    let end = if message.ends_with(['.', '?', '\n']) { "" } else { "." };
    capitalized(message) + end
}

fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Text in which backticks mark code, and nothing else is markup.
pub(super) fn code_spans(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (at, part) in text.split('`').enumerate() {
                @if at % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else { (text) }
    }
}

/// `StartPage` as "Start page", `UseAPIKey` as "Use API key", and `LLM_PROVIDERS` as "LLM providers".
pub(super) fn label(name: &str) -> String {
    let letters = Vec::from_iter(name.chars());
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let after = |is: fn(char) -> bool| at > 0 && is(letters[at - 1]);
        let before_lower = letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        if letter.is_uppercase()
            && (after(char::is_lowercase) || (after(char::is_uppercase) && before_lower))
        {
            spaced.push(' ');
        }
        spaced.push(if letter == '_' { ' ' } else { letter });
    }
    let is_shouted = !name.contains(char::is_lowercase);
    let is_acronym = |word: &str| match is_shouted {
        true => !word.contains(['A', 'E', 'I', 'O', 'U', 'Y']),
        false => word.len() > 1 && !word.contains(char::is_lowercase),
    };
    let words = spaced
        .split_whitespace()
        .map(|it| if is_acronym(it) { it.into() } else { it.to_lowercase() });
    capitalized(&Vec::from_iter(words).join(" "))
}

/// Only these kinds of address run no script when they are clicked.
pub(super) fn is_safe_link(address: &str) -> bool {
    let address = address.to_ascii_lowercase();
    ["https://", "http://", "mailto:"].iter().any(|it| address.starts_with(it))
}

/// A plugin's Markdown. Its HTML is shown as text, and a picture as its description.
pub(super) fn markdown(text: &str) -> Markup {
    let mut is_in_safe_link = false;
    let events = Parser::new_ext(text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            is_in_safe_link = is_safe_link(dest_url);
            is_in_safe_link.then_some(event)
        }
        Event::End(TagEnd::Link) => is_in_safe_link.then_some(event),
        // Its headings lie below the page's own.
        Event::Start(Tag::Heading { .. }) => Some(Event::Start(Tag::Heading {
            level: HeadingLevel::H4,
            id: None,
            classes: vec![],
            attrs: vec![],
        })),
        Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H4))),
        other => Some(other),
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { div.prose { (PreEscaped(rendered)) } }
}

/// A name as a part of an element's ID.
pub(super) fn id(kind: &str, name: &str) -> String {
    let encoded = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    format!("{kind}-{}", encoded.to_string().replace("%2E", "-").replace('%', "_"))
}
