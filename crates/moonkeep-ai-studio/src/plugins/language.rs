use std::collections::BTreeMap;
use std::fmt;

use moonkeep_contract::codes::{MISSING_FIELD, WRONG_TYPE};
use moonkeep_contract::policy::read_apart;
use moonkeep_contract::{Id, Text};
use moonkeep_host::{Loading, PluginType};
use moonkeep_value::{Finding, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Metadata;
use super::metadata::invalid;

pub(crate) const TEXTS: &str = "UI_TEXT_CONTENT";
const SEPARATOR: &str = "::";

/// A plugin that translates the app, in its table `UI_TEXT_CONTENT`.
#[derive(Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Language {
    /// What it says about itself.
    #[serde(flatten)]
    pub metadata: Metadata,
    /// Its language and region, such as `de-DE`.
    #[serde(rename = "IETF_TAG")]
    #[schemars(example = &"de-DE")]
    pub tag: String,
    /// What its speakers call the language.
    #[serde(rename = "LANG_NAME")]
    pub name: Text,
    /// The table as Lua left it. It has thousands of entries, so it is neither checked against a
    /// contract nor flattened; a lookup walks it instead.
    #[serde(skip)]
    #[schemars(!skip, rename = "UI_TEXT_CONTENT", with = "BTreeMap<String, Json>")]
    #[schemars(description = "The translations, under the keys of the `en-US` plugin.")]
    #[schemars(transform = read_apart, example = json!({ "<KEY>": "<text>" }))]
    texts: Value,
}

impl Language {
    /// The `ID` of the `en-US` plugin, which supplies the texts that another language lacks.
    pub const BASE: Id = Id::from_u128(0x97dfb1ba_50c4_4440_8dfa_6575daf543c8);

    /// The text under a key such as `root::A::B`, where `::` may stand within one of the table's
    /// keys or between those of nested tables.
    pub fn get(&self, key: &str) -> Option<&str> {
        find(&self.texts, key.strip_prefix("root::")?)
    }
}

fn find<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table[key].as_str().or_else(|| {
        key.match_indices(SEPARATOR).find_map(|(at, _)| match &table[&key[..at]] {
            Value::Nil => None,
            inner => find(inner, &key[at + SEPARATOR.len()..]),
        })
    })
}

impl PluginType for Language {
    const TYPE: &str = "LANGUAGE";

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.metadata.finish(loading);
        if !matches!(
            self.tag.as_bytes(),
            [b'a'..=b'z', b'a'..=b'z', b'-', b'A'..=b'Z', b'A'..=b'Z']
        ) {
            let cause = "`IETF_TAG` must be a language and a region, such as \"de-DE\"";
            let remedy = "write two lower-case letters, a hyphen and two upper-case letters";
            loading.refuse(invalid("IETF_TAG", cause, remedy));
        }
        self.texts = loading.global(TEXTS);
        let finding = match &self.texts {
            Value::Map(_) | Value::List(_) | Value::Irregular(_) => return,
            Value::Nil => Finding::error(MISSING_FIELD, format!("`{TEXTS}` is missing")),
            other => {
                let message = format!("`{TEXTS}` must be a table, found {}", other.kind());
                Finding::error(WRONG_TYPE, message)
            }
        };
        loading.refuse(finding.with_help(format!("begin with `{TEXTS} = {{}}`")).at(TEXTS.into()));
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Language");
        fields.field("tag", &self.tag).field("name", &self.name).finish_non_exhaustive()
    }
}
