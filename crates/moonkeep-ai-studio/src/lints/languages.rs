//! Holding a language against the base language, where the two are checked together.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_host::{PluginSet, Subject};
use moonkeep_value::{Finding, Key, KeyPath, Severity, Value};

use crate::codes;
use crate::plugins::{Language, TEXTS};

/// After a key, this names the text for informal address.
const INFORMAL: &str = "::INFORMAL";

pub(super) fn against_base(subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding> {
    let is_language = |it: &Subject<'_>| it.plugin().content::<Language>().is_some();
    let is_base = |it: &Subject<'_>| it.plugin().id == Some(Language::BASE);
    let base = plugins
        .subjects()
        .iter()
        .filter(|_| is_language(subject) && !is_base(subject))
        .find(|it| is_base(it) && is_language(it));
    let Some(base) = base else { return Vec::new() };
    let (own, base) = (texts(subject), texts(base));
    let original = |key: &str| base.get(key.strip_suffix(INFORMAL).unwrap_or(key));

    let count = |code, message: String, help: &str, items: Vec<String>| {
        let mut finding =
            Finding::new(Severity::Note, code, message).with_help(help).at(TEXTS.into());
        finding.items = items;
        Some(finding).filter(|it| !it.items.is_empty())
    };
    let missing = Vec::from_iter(
        base.keys().filter(|it| !own.contains_key(*it) && !it.ends_with(INFORMAL)).cloned(),
    );
    let obsolete = Vec::from_iter(own.keys().filter(|it| original(it).is_none()).cloned());
    let mut findings = Vec::new();
    findings.extend(count(
        codes::MISSING_TEXTS,
        format!("it lacks {} of the base language's {} texts", missing.len(), base.len()),
        "translate them; until then they are shown in English",
        missing,
    ));
    findings.extend(count(
        codes::OBSOLETE_TEXTS,
        format!("the base language lacks {} of its {} texts", obsolete.len(), own.len()),
        "remove them, unless another release needs them",
        obsolete,
    ));

    for (key, (text, path)) in &own {
        let Some((english, _)) = original(key) else { continue };
        let [has, needs] = [text, english].map(|it| placeholders(it));
        if has != needs {
            let [has, needs] = [has, needs].map(|it| {
                match Vec::from_iter(it.iter().map(|it| format!("{{{it}}}"))).join(" ") {
                    none if none.is_empty() => "none".to_owned(),
                    some => some,
                }
            });
            let finding = Finding::warning(
                codes::OTHER_PLACEHOLDERS,
                format!("the placeholders are {has} here, and {needs} in the base language"),
            );
            findings.push(finding.with_help("use the same ones, in any order").at(path.clone()));
        }
    }
    findings
}

/// Each text that is not blank and where it is written, by its key with `::` between nested tables.
fn texts<'a>(subject: &Subject<'a>) -> BTreeMap<String, (&'a str, KeyPath)> {
    let (mut all, mut pending) =
        (BTreeMap::new(), vec![(String::new(), KeyPath::from(TEXTS), subject.global(TEXTS))]);
    while let Some((start, path, table)) = pending.pop() {
        for (key, value) in table.entries().unwrap_or_default() {
            let Key::Name(name) = &key else { continue };
            match value {
                Value::String(text) if !text.trim().is_empty() => {
                    _ = all.insert(format!("{start}{name}"), (text.as_str(), path.join(key)))
                }
                Value::Map(_) | Value::Irregular(_) => {
                    pending.push((format!("{start}{name}::"), path.join(key), value))
                }
                _ => {}
            }
        }
    }
    all
}

/// The numbers in `{0}` and `{1:N2}`. A doubled brace is only a brace.
fn placeholders(text: &str) -> BTreeSet<u32> {
    let number =
        |after_brace: &str| after_brace[..after_brace.find(['}', ':', ','])?].trim().parse().ok();
    text.replace("{{", "").split('{').skip(1).filter_map(number).collect()
}
