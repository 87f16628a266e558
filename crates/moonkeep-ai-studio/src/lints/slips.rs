//! Lints on what runs without a fault, and still does not do what its author meant.

use std::collections::HashSet;

use moonkeep_host::{PluginState, PluginType, Subject};
use moonkeep_snippet::{GlobalUse, overwrites};
use moonkeep_value::{Finding, Key, Severity, Value};

use super::{CONFIG, is_of_type};
use crate::address::is_web_url;
use crate::assistant::{ASSISTANT, HELPERS};
use crate::codes;
use crate::plugins::{Assistant, Configuration, Language, MODELS, Models, TEXTS};

/// The globals of any Lua since 5.1, since portable code asks whether one is there.
const STANDARD_GLOBALS: &str = "_VERSION assert bit32 collectgarbage coroutine debug dofile error \
    getfenv getmetatable io ipairs loadfile loadstring math module next os package pairs pcall print \
    rawequal rawget rawlen rawset require select setfenv setmetatable string table tonumber tostring \
    type unpack utf8 warn xpcall";

/// Through these, a plugin can set globals that its text does not name.
const REFLECTIVE_GLOBALS: &[&str] = &["_G", "_ENV", "load"];

/// The globals in which `plugin new` writes a name in angle brackets.
const PLACEHOLDERS: &[&str] =
    &["NAME", "DESCRIPTION", "AUTHORS", "SUPPORT_CONTACT", "LANG_NAME", TEXTS, MODELS];

/// The global that holds what a running plugin is for.
fn content_table(subject: &Subject<'_>) -> Option<&'static str> {
    let tables = [
        (Configuration::TYPE, CONFIG),
        (Language::TYPE, TEXTS),
        (Models::TYPE, MODELS),
        (Assistant::TYPE, ASSISTANT),
    ];
    let (_, table) = tables.into_iter().find(|(name, _)| is_of_type(subject, name))?;
    (subject.plugin().state == PluginState::Active).then_some(table)
}

/// `False` or an unquoted `CHAT` is nil to Lua, and assigning nil leaves no trace in the result.
pub(super) fn undefined_globals(subject: &Subject<'_>, uses: &[GlobalUse]) -> Vec<Finding> {
    if uses.iter().filter_map(global_of).any(|name| REFLECTIVE_GLOBALS.contains(&name)) {
        return Vec::new();
    }
    let assigned = uses.iter().filter(|used| used.is_assigned).filter_map(global_of);
    let helpers = HELPERS.into_iter().filter(|_| is_of_type(subject, Assistant::TYPE));
    let defined: HashSet<&str> =
        assigned.chain(STANDARD_GLOBALS.split_whitespace()).chain(helpers).collect();
    let findings = uses.iter().filter_map(|used| {
        let name = global_of(used).filter(|name| !defined.contains(name))?;
        let help = match name.to_ascii_lowercase().as_str() {
            "true" | "yes" => "write `true`",
            "false" | "no" => "write `false`",
            _ => "put text in quotes, or correct the name",
        };
        // The name is not repeated: it may be a key that lacks its quotes.
        let finding =
            Finding::warning(codes::UNDEFINED_NAME, "nothing defines this name, so it is nil");
        Some(finding.with_help(help).located(used.location.clone()))
    });
    findings.collect()
}

fn global_of(used: &GlobalUse) -> Option<&str> {
    match used.path.keys().first()? {
        Key::Name(name) => Some(name.as_str()),
        Key::Index(_) => None,
    }
}

/// Pasting an example brings its `= {}` along, and a long file hides a key's first line.
pub(super) fn overwritten(subject: &Subject<'_>) -> Vec<Finding> {
    let Some(table) = content_table(subject) else { return Vec::new() };
    let sources = subject.sources();
    let findings = sources.iter().flat_map(|source| overwrites(source, table)).map(|it| {
        let (message, help) = match it.earlier.and_then(|location| location.line) {
            Some(line) => (
                format!("this replaces `{}`, so line {line} has no effect", it.path),
                "remove one of the two",
            ),
            None => (
                format!("this replaces the local `{table}`, so what follows has no effect"),
                "remove this line",
            ),
        };
        Finding::warning(codes::OVERWRITTEN, message).with_help(help).located(it.location)
    });
    findings.collect()
}

pub(super) fn server_addresses(subject: &Subject<'_>) -> Vec<Finding> {
    let faulty = subject.entries().filter(|entry| {
        entry.fields["UsedLLMProvider"] == "SELF_HOSTED"
            && entry.fields["Hostname"].as_str().is_some_and(|it| !is_web_url(it.trim()))
    });
    let findings = faulty.map(|entry| {
        Finding::warning(codes::INCOMPLETE_ADDRESS, "a self-hosted provider needs its server's URL")
            .with_help("write it like `https://models.example.org`")
            .at(entry.path.join("Hostname"))
    });
    findings.collect()
}

/// One note for all of them, so that a new plugin passes a strict check.
pub(super) fn placeholders(subject: &Subject<'_>) -> Option<Finding> {
    let is_unfilled = |name: &&str| has_placeholder(name, subject.global(name));
    let unfilled: Vec<&str> = PLACEHOLDERS.iter().copied().filter(is_unfilled).collect();
    let first = *unfilled.first()?;
    let message = format!("a placeholder is left in `{}`", unfilled.join("`, `"));
    let finding = Finding::new(Severity::Note, codes::PLACEHOLDER, message);
    Some(finding.with_help("replace what stands in angle brackets").at(first.into()))
}

/// Whether `value` or a part of it is its own name in angle brackets, or has the sample's key.
fn has_placeholder(name: &str, value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(|item| has_placeholder(name, item)),
        Value::Map(fields) => {
            fields.iter().any(|(key, field)| key == "<KEY>" || has_placeholder(key, field))
        }
        _ => value.as_str().and_then(|it| it.strip_prefix('<')?.strip_suffix('>')) == Some(name),
    }
}
