//! `PYTHON_PACKAGES`: what a plugin's scripts need to have installed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use moonkeep_contract::codes::INVALID_VALUE;
use moonkeep_host::Loading;
use moonkeep_value::{Finding, KeyPath};
use regex_lite::Regex;

const GLOBAL: &str = "PYTHON_PACKAGES";

static FORM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Za-z0-9][A-Za-z0-9._-]*) *(?:>= *([0-9]+(?:\.[0-9]+)*))?$")
        .expect("the pattern is fixed, and tests use it")
});

/// A package's name as `pip` knows it, and the oldest release that will do.
#[derive(Debug)]
pub(crate) struct Requirement {
    /// As the plugin has it, which `pip install` takes too.
    pub(crate) written: String,
    name: String,
    oldest: Vec<u64>,
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        let parts = FORM.captures(text.trim())?;
        Some(Self {
            written: text.replace(' ', ""),
            name: normal_name(&parts[1]),
            oldest: release(parts.get(2).map_or("", |it| it.as_str())),
        })
    }

    /// `installed` has each package's version by its name.
    pub(crate) fn is_met(&self, installed: &BTreeMap<String, String>) -> bool {
        let fits = |(name, version): (&String, &String)| {
            normal_name(name) == self.name && release(version) >= self.oldest
        };
        installed.iter().any(fits)
    }
}

/// What cannot be read is left out with a warning, since the tools may still work.
pub(super) fn read(loading: &mut Loading<'_>) -> Vec<Requirement> {
    let (written, path) = (loading.global(GLOBAL), KeyPath::from(GLOBAL));
    let mut report = |message: &str, path: KeyPath| {
        let finding = Finding::warning(INVALID_VALUE, format!("`{path}` {message}")).at(path);
        loading.report(finding.with_help(r#"write a list such as `{ "numpy", "pandas>=2.1" }`"#));
    };
    if !written.is_nil() && written.entries().is_none() {
        report("is no list", path.clone());
    }
    let mut requirements = Vec::new();
    for (key, entry) in written.entries().into_iter().flatten() {
        match entry.as_str().and_then(Requirement::parse) {
            Some(requirement) => requirements.push(requirement),
            None => report("is neither a package's name nor `NAME>=VERSION`", path.join(key)),
        }
    }
    requirements
}

/// Python's packaging takes these signs for one another, and ignores letter case.
fn normal_name(name: &str) -> String {
    let words = Vec::from_iter(name.split(['-', '_', '.']).filter(|it| !it.is_empty()));
    words.join("-").to_ascii_lowercase()
}

/// The numbers with which a version starts, without the zeros at their end.
fn release(version: &str) -> Vec<u64> {
    let numbers = version.split(|it: char| !it.is_ascii_digit() && it != '.').next();
    let numbers = numbers.unwrap_or_default().split('.').map_while(|it| it.parse().ok());
    let mut numbers = Vec::from_iter(numbers);
    while numbers.pop_if(|it| *it == 0).is_some() {}
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_releases_compare_as_pip_has_them() {
        let installed = [("Typing_Extensions".to_owned(), "4.10.0rc1".to_owned())].into();
        let is_met = |text| Requirement::parse(text).map(|it| it.is_met(&installed));
        assert_eq!(is_met("typing-extensions"), Some(true));
        assert_eq!(is_met("typing.extensions >= 4.9"), Some(true));
        assert_eq!(is_met("typing-extensions>=4.10.0.0"), Some(true));
        assert_eq!(is_met("typing-extensions>=4.10.1"), Some(false));
        assert_eq!(is_met("typing"), Some(false));
        assert_eq!(is_met("--index-url x"), None);
    }
}
