//! A model's name, in the form that patterns meet.

use super::MatchKind;
use crate::ProviderFamily;

/// Lower-case ASCII letters, digits and dots, with one hyphen for each run of anything else.
pub(super) fn normalize(name: &str) -> String {
    let parts = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// Vendors are compared without case and punctuation, so that `OPEN_AI` is `openai`.
pub(super) fn vendor_key(vendor: &str) -> String {
    normalize(vendor).replace(['-', '.'], "")
}

/// A model's ID without the routing around it.
pub(super) struct Name {
    /// Normalized, with a hyphen at each end, so that every part lies between two.
    fenced: String,
    vendors: Vec<String>,
}

impl Name {
    pub(super) fn new(id: &str, family: ProviderFamily, vendor: Option<&str>) -> Self {
        let (route, mut name) = id.rsplit_once('/').unwrap_or(("", id));
        // For these routers, what follows a colon picks a route. For Ollama it picks a model.
        if matches!(family, ProviderFamily::OpenRouter | ProviderFamily::Huggingface) {
            name = name.split_once(':').map_or(name, |(name, _)| name);
        }
        let vendors = match vendor {
            Some(vendor) => vec![vendor_key(vendor)],
            None => {
                let owner = route.rsplit_once('/').map_or(route, |(_, owner)| owner);
                let brand = owner.split_once('-').map_or(owner, |(brand, _)| brand);
                [owner, brand, &family.to_string()].map(vendor_key).into()
            }
        };
        Self { fenced: format!("-{}-", normalize(name)), vendors }
    }

    pub(super) fn matches(&self, kind: MatchKind, pattern: &str) -> bool {
        let parts = format!("-{pattern}-");
        match kind {
            MatchKind::Substring => self.fenced.contains(pattern),
            MatchKind::Segment => self.fenced.contains(&parts),
            MatchKind::Prefix => self.fenced.starts_with(&parts),
            MatchKind::Exact => self.fenced == parts,
        }
    }

    pub(super) fn is_from(&self, vendor: &str) -> bool {
        let key = vendor_key(vendor);
        !key.is_empty() && self.vendors.contains(&key)
    }
}
