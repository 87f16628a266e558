//! Lints on the names and settings of AI Studio's own tools, which take any string without a word.

use moonkeep_contract::Secret;
use moonkeep_contract::codes::{INVALID_VALUE, UNKNOWN_KEY};
use moonkeep_host::{SettingClaim, Subject};
use moonkeep_value::{Finding, KeyPath, nearest};
use serde_json::Value as Json;

use self::Takes::*;
use crate::address::is_web_url;

/// The tools and their collections.
const IDS: [&str; 11] = [
    "web_search",
    "read_web_page",
    "search_confluence",
    "semantic_search",
    "mailboxes",
    "search_mails",
    "read_mail",
    "count_mails",
    "mathematics",
    "calculate",
    "compute_symbolically",
];

enum Takes {
    Anything,
    Encrypted,
    Address(&'static str),
    NumberUpTo(u32),
    OneOf(&'static [&'static str]),
}

const NUMBER: Takes = NumberUpTo(i32::MAX as u32);

const SETTINGS: &[(&str, Takes)] = &[
    ("web_search.searxng.baseUrl", Address("http")),
    ("web_search.staan.apiKey", Encrypted),
    ("web_search.staan.market", OneOf(&["de-de", "en-us", "fr-fr"])),
    ("web_search.tavily.apiKey", Encrypted),
    ("web_search.tavily.searchDepth", OneOf(&["basic", "advanced"])),
    ("web_search.backendStrategy", OneOf(&["FAILOVER", "PARALLEL", "SPECIFIC"])),
    ("web_search.primaryBackend", OneOf(&["SEARXNG", "STAAN", "TAVILY"])),
    ("web_search.defaultLanguage", Anything),
    ("web_search.defaultSafeSearch", OneOf(&["OFF", "MODERATE", "STRICT"])),
    ("web_search.maxResults", NUMBER),
    ("web_search.searchTimeoutSeconds", NUMBER),
    ("web_search.pageTimeoutSeconds", NUMBER),
    ("web_search.allPagesRetrievalTimeoutSeconds", NUMBER),
    ("web_search.maxTotalContentCharacters", NUMBER),
    ("web_search.minContentCharactersPerResult", NUMBER),
    ("read_web_page.timeoutSeconds", NUMBER),
    ("read_web_page.maxContentCharacters", NUMBER),
    ("read_web_page.freeAddressChoice", OneOf(&["OFF", "ON"])),
    ("read_web_page.allowedPrivateHosts", Anything),
    ("read_web_page.internalPageOutboundDataRestriction", Anything),
    ("search_confluence.baseUrl", Address("https")),
    ("search_confluence.timeoutSeconds", NumberUpTo(120)),
];

pub(super) fn names_and_values(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for SettingClaim { setting, claim, path, .. } in subject.claims() {
        let entries = claim.value().as_object().into_iter().flatten();
        match setting.key() {
            "DataTools.LockedToolSettings" | "DataTools.DefaultToolSettings" => {
                findings.extend(entries.filter_map(|(key, value)| {
                    Some(tool_setting(key, value.as_str()?)?.at(path.join(key.as_str())))
                }));
            }
            "DataTools.MinimumProviderConfidenceByToolId" => {
                findings.extend(
                    entries.filter_map(|(id, _)| Some(misspelt(id)?.at(path.join(id.as_str())))),
                );
            }
            "DataTools.DisabledToolIds" => findings.extend(misspelt_among(claim.value(), path)),
            _ => {}
        }
    }
    for entry in subject.entries() {
        for field in ["ToolIds", "AllowedToolIds"] {
            findings.extend(misspelt_among(&entry.fields[field], &entry.path.join(field)));
        }
    }
    let of_assistant = subject.global("ASSISTANT")["ToolIds"].to_json().unwrap_or_default();
    findings.extend(misspelt_among(&of_assistant, &KeyPath::from("ASSISTANT").join("ToolIds")));
    findings
}

fn misspelt_among(ids: &Json, path: &KeyPath) -> Vec<Finding> {
    ids.as_array()
        .into_iter()
        .flatten()
        .filter_map(|id| Some(misspelt(id.as_str()?.trim())?.at(path.clone())))
        .collect()
}

/// Any other ID may be that of a tool plugin.
fn misspelt(id: &str) -> Option<Finding> {
    let meant = nearest(id, IDS).filter(|_| !IDS.contains(&id))?;
    Some(
        Finding::warning(UNKNOWN_KEY, format!("AI Studio has no tool {id:?}"))
            .with_help(format!("did you mean \"{meant}\"?")),
    )
}

fn tool_setting(key: &str, value: &str) -> Option<Finding> {
    let (tool, field) = key.split_once('.').unwrap_or((key, ""));
    let fields = SETTINGS
        .iter()
        .filter_map(|(key, takes)| Some((key.strip_prefix(tool)?.strip_prefix('.')?, takes)));
    let Some((_, takes)) = fields.clone().find(|(name, _)| *name == field) else {
        let help = match nearest(field, fields.clone().map(|(name, _)| name)) {
            _ if fields.count() == 0 => return misspelt(tool),
            Some(meant) => format!("did you mean `{tool}.{meant}`?"),
            None => "remove it; it has no effect".to_owned(),
        };
        return Some(
            Finding::warning(UNKNOWN_KEY, format!("the tool `{tool}` has no setting {field:?}"))
                .with_help(help),
        );
    };
    let value = value.trim();
    let wanted = match takes {
        Encrypted if value.parse::<Secret>().is_err() => "an encrypted value".to_owned(),
        Address(scheme) if !is_web_url(value) || !value.to_lowercase().starts_with(scheme) => {
            format!("an address that starts with `{scheme}`")
        }
        NumberUpTo(most) if !value.parse().is_ok_and(|it: u32| it <= *most) => {
            format!("a whole number up to {most}")
        }
        OneOf(names) if !names.iter().any(|it| it.eq_ignore_ascii_case(value)) => {
            format!("one of {}", names.join(", "))
        }
        _ => return None,
    };
    // The value is not quoted, since it may be a key in the clear.
    Some(
        Finding::warning(INVALID_VALUE, format!("`{key}` must be {wanted}"))
            .with_help("correct it, or remove it"),
    )
}
