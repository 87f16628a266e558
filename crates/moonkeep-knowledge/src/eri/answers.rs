//! What an ERI server answers. Servers differ in the letter case of names, write an enum as its name
//! or its number, and send `null` for what they do not have.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

use crate::Passage;

/// An object whose keys are read in lower case and without underscores.
pub(super) struct AnyCase<T>(pub(super) T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Map::deserialize(deserializer)?.into_iter().map(|(key, it)| (plain(&key), it));
        T::deserialize(Json::Object(fields.collect())).map(Self).map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
pub(super) struct Session {
    pub(super) success: bool,
    pub(super) token: Option<String>,
    pub(super) message: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Requirements {
    #[serde(rename = "allowedprovidertype")]
    allowed: Json,
}

#[derive(Clone, Copy)]
pub(super) enum AllowedProviders {
    Any,
    SelfHosted,
    None,
}

impl Requirements {
    /// A value that this client does not know admits nobody.
    pub(super) fn allowed(&self) -> AllowedProviders {
        match variant(&self.allowed, &["none", "any", "selfhosted"]) {
            Some("any") => AllowedProviders::Any,
            Some("selfhosted") => AllowedProviders::SelfHosted,
            _ => AllowedProviders::None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Context {
    name: Option<String>,
    path: Option<String>,
    #[serde(rename = "type", default)]
    kind: Json,
    /// It must be there, since that tells an ERI server's answer from any other list.
    #[serde(rename = "matchedcontent", deserialize_with = "Option::deserialize")]
    text: Option<String>,
    #[serde(rename = "surroundingcontent")]
    surroundings: Option<Vec<Option<String>>>,
    links: Option<Vec<Option<String>>>,
}

impl Context {
    /// `None` for images, sound and video.
    pub(super) fn passage(self, source: &str) -> Option<Passage> {
        const KINDS: [&str; 7] = ["none", "unknown", "text", "image", "video", "audio", "speech"];
        if variant(&self.kind, &KINDS).is_some_and(|it| KINDS[3..].contains(&it)) {
            return None;
        }
        let texts = |list: Option<Vec<Option<String>>>| {
            Vec::from_iter(list.into_iter().flatten().flatten())
        };
        let (path, mut links) = (self.path.filter(|it| !it.trim().is_empty()), texts(self.links));
        if let Some(path) = path.clone().filter(|it| !links.contains(it)) {
            links.insert(0, path);
        }
        Some(Passage {
            source: source.to_owned(),
            document: self.name.or(path).unwrap_or_default(),
            text: self.text?,
            surroundings: texts(self.surroundings),
            links,
            ..Passage::default()
        })
    }
}

/// `names` are in the order of the enum's numbers.
fn variant(value: &Json, names: &[&'static str]) -> Option<&'static str> {
    match value.as_str() {
        Some(name) => names.iter().find(|it| **it == plain(name)).copied(),
        None => names.get(usize::try_from(value.as_u64()?).ok()?).copied(),
    }
}

fn plain(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}
