//! One entry of a model plugin's `MODELS`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use moonkeep_contract::{Contract, Mode, Reader, Text, codes};
use moonkeep_value::{Finding, Key, KeyPath, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use super::name::{Name, normalize, vendor_key};
use super::{Capability, MatchKind, ModelKind, Reasoning, TokenizerKind};
use crate::ProviderFamily;

static CONTRACT: LazyLock<Contract> = LazyLock::new(|| {
    Contract::of::<ModelEntry>().expect("the declaration is fixed, and uses supported shapes")
});

/// What the models whose names match a pattern can do.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub struct ModelEntry {
    /// Lower-case letters, digits and dots, with single hyphens between parts.
    #[schemars(example = &"example-7b")]
    pub(super) pattern: String,
    /// How the pattern meets a name.
    #[serde(default, rename = "MATCH")]
    match_kind: MatchKind,
    /// Parts that the name must have too.
    #[serde(default)]
    #[schemars(example = vec!["instruct"])]
    also_contains: Vec<String>,
    /// Parts that the name must not have.
    #[serde(default)]
    #[schemars(example = vec!["vision"])]
    not_contains: Vec<String>,
    /// The only provider family for which the entry holds.
    only_on: Option<ProviderFamily>,
    /// The only vendor for whose models the entry holds.
    only_from: Option<Text>,
    /// Everything that the model can do. What is not listed, it cannot.
    #[schemars(length(min = 1))]
    pub(super) capabilities: BTreeSet<Capability>,
    /// Whether it reasons.
    #[serde(default)]
    pub(super) reasoning: Reasoning,
    /// What it is for.
    #[serde(default)]
    pub(super) kind: ModelKind,
    /// Its context window, in tokens.
    #[schemars(range(min = 1))]
    #[schemars(example = 32_768)]
    pub(super) context_window: Option<u32>,
    /// The window that an operator can raise it to. Needs `CONTEXT_WINDOW`.
    #[schemars(range(min = 1))]
    #[schemars(example = 131_072)]
    pub(super) context_window_raisable_to: Option<u32>,
    /// What counts its tokens. Needs `TOKENIZER_ID`.
    pub(super) tokenizer_kind: Option<TokenizerKind>,
    /// The tokenizer's name. Needs `TOKENIZER_KIND`.
    pub(super) tokenizer_id: Option<Text>,
    /// The most images in one message.
    pub(super) max_images_per_message: Option<u32>,
    /// The most images in one request.
    pub(super) max_images_per_request: Option<u32>,
    /// Where these facts come from.
    #[schemars(example = &"https://example.org/models")]
    pub(super) source_url: Text,
    /// When they were checked, as `YYYY-MM-DD`.
    #[schemars(example = &"2026-01-31")]
    pub(super) source_checked_on: String,
    /// What else a reader should know about the source.
    pub(super) source_note: Option<String>,
}

/// Everything that decides which models an entry is for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Conditions {
    pattern: String,
    match_kind: MatchKind,
    also_contains: BTreeSet<String>,
    not_contains: BTreeSet<String>,
    only_on: Option<ProviderFamily>,
    only_from: Option<String>,
}

impl Conditions {
    /// The more specific of two entries has the greater value.
    pub(super) fn specificity(&self) -> impl Ord + use<> {
        let extra = self.also_contains.len() + self.not_contains.len();
        let bindings = usize::from(self.only_on.is_some()) + usize::from(self.only_from.is_some());
        (self.match_kind, self.pattern.len(), extra, bindings)
    }
}

impl ModelEntry {
    /// Reads the list at `path`. An entry with any invalid field is left out, and reported.
    pub fn read_list(list: &Value, path: &KeyPath) -> (Vec<Self>, Vec<Finding>) {
        let Some(items) = list.as_list() else {
            let code = if list.is_nil() { codes::MISSING_FIELD } else { codes::WRONG_TYPE };
            let message = format!("`{path}` must be a list of tables, found {}", list.kind());
            let help = format!("write `{path} = {{ {{ PATTERN = … }}, … }}`");
            return (
                Vec::new(),
                vec![Finding::error(code, message).with_help(help).at(path.clone())],
            );
        };
        let mut reader = Reader::new(Mode::Strict);
        let (mut entries, mut seen) = (Vec::new(), BTreeMap::new());
        for (index, item) in (1..).zip(items) {
            let path = path.join(Key::Index(index));
            let Some(entry) = reader.read::<Self>(&CONTRACT, item, &path) else { continue };
            let faults = entry.check(&path);
            if !faults.is_empty() {
                faults.into_iter().for_each(|fault| reader.report(fault));
                continue;
            }
            if let Some(earlier) = seen.insert(entry.conditions(), path.clone()) {
                let message =
                    format!("`{path}` is for the same models as `{earlier}`, and replaces it");
                let finding = Finding::warning(crate::codes::REPEATED_MODEL, message);
                reader.report(finding.with_help("keep one of the two").at(path.join("PATTERN")));
            }
            entries.push(entry);
        }
        (entries, reader.into_findings())
    }

    /// The errors that the schema cannot express, for the entry at `path`.
    fn check(&self, path: &KeyPath) -> Vec<Finding> {
        let mut faults = Vec::new();
        let mut fault = |at: KeyPath, cause: &str, help: &str| {
            let finding = Finding::error(codes::INVALID_VALUE, format!("`{at}` {cause}"));
            faults.push(finding.with_help(help).at(at));
        };

        let lists = [("ALSO_CONTAINS", &self.also_contains), ("NOT_CONTAINS", &self.not_contains)];
        let parts = lists.into_iter().flat_map(|(field, parts)| {
            (1..)
                .zip(parts)
                .map(move |(index, part)| (path.join(field).join(Key::Index(index)), part))
        });
        for (at, written) in [(path.join("PATTERN"), &self.pattern)].into_iter().chain(parts) {
            match normalize(written) {
                normal if normal.is_empty() => {
                    fault(at, "names nothing", "write a part of the model's name")
                }
                normal if normal != *written => {
                    fault(
                        at,
                        "is not normalized, so it would never match",
                        &format!("write \"{normal}\""),
                    );
                }
                _ => {}
            }
        }

        let raised = path.join("CONTEXT_WINDOW_RAISABLE_TO");
        match (self.context_window, self.context_window_raisable_to) {
            (None, Some(_)) => fault(raised, "needs `CONTEXT_WINDOW`", "set both, or neither"),
            (Some(window), Some(limit)) if limit < window => {
                fault(
                    raised,
                    "is smaller than `CONTEXT_WINDOW`",
                    &format!("write at least {window}"),
                );
            }
            _ => {}
        }
        match (self.tokenizer_kind, &self.tokenizer_id) {
            (Some(_), None) => {
                fault(path.join("TOKENIZER_KIND"), "needs `TOKENIZER_ID`", "set both, or neither")
            }
            (None, Some(_)) => {
                fault(path.join("TOKENIZER_ID"), "needs `TOKENIZER_KIND`", "set both, or neither")
            }
            _ => {}
        }
        // The parser also takes other ISO forms, which do not print back as they were written.
        let date = self.source_checked_on.trim();
        if !date.parse::<jiff::civil::Date>().is_ok_and(|parsed| parsed.to_string() == date) {
            fault(path.join("SOURCE_CHECKED_ON"), "is not a date", "write it as \"YYYY-MM-DD\"");
        }
        faults
    }

    pub(super) fn conditions(&self) -> Conditions {
        Conditions {
            pattern: self.pattern.clone(),
            match_kind: self.match_kind,
            also_contains: self.also_contains.iter().cloned().collect(),
            not_contains: self.not_contains.iter().cloned().collect(),
            only_on: self.only_on,
            only_from: self.only_from.as_deref().map(vendor_key),
        }
    }

    pub(super) fn matches(&self, name: &Name, family: ProviderFamily) -> bool {
        let has = |part: &String| name.matches(MatchKind::Segment, part);
        name.matches(self.match_kind, &self.pattern)
            && self.also_contains.iter().all(has)
            && !self.not_contains.iter().any(has)
            && self.only_on.is_none_or(|only| only == family)
            && self.only_from.as_ref().is_none_or(|vendor| name.is_from(vendor))
    }
}
