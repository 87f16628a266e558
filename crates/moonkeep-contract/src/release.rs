//! Which release of an app knows which name.

use std::fmt;
use std::str::FromStr;

use moonkeep_value::{Finding, KeyPath, Severity};

use crate::{InvalidValue, codes};

/// Three numbers, such as `26.8.1`: a release of an app, or a version of a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version([u32; 3]);

impl Version {
    /// The version `major.minor.patch`.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self([major, minor, patch])
    }
}

impl FromStr for Version {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let numbers: Option<Vec<u32>> = text.split('.').map(|n| n.trim().parse().ok()).collect();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .map(Self)
            .ok_or(InvalidValue::expected("three numbers joined by dots, such as \"1.0.0\""))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

/// The release of an app that input is judged for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Target {
    /// The release that the declarations describe.
    #[default]
    Latest,
    /// An earlier one.
    Release(Version),
}

impl Target {
    /// Whether this is later than `release`.
    pub fn is_after(self, release: Version) -> bool {
        match self {
            Self::Latest => true,
            Self::Release(target) => target > release,
        }
    }
}

impl FromStr for Target {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if text.trim().eq_ignore_ascii_case("latest") {
            return Ok(Self::Latest);
        }
        let expected = InvalidValue::expected("\"latest\" or a release such as \"1.4.0\"");
        text.parse().map(Self::Release).map_err(|_| expected)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => formatter.write_str("latest"),
            Self::Release(release) => release.fmt(formatter),
        }
    }
}

/// When a field, a table or an enum value came and went, and what it was called before.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct History {
    pub(crate) added_after: Option<Version>,
    pub(crate) removed_after: Option<Version>,
    /// The last release for which it is not known whether it has the change.
    pub(crate) unsure_until: Option<Version>,
    /// Each with the last release that used it, oldest first.
    pub(crate) former_names: Vec<(String, Version)>,
}

/// How one spelling of a name fares in a release.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Naming {
    /// It is the right name.
    Current,
    /// It is understood, with this warning.
    Former(Finding),
    /// It means nothing there, as this error says.
    Unknown(Finding),
    /// It is not known whether that release has it, as this note says.
    Unsure(Finding),
}

impl History {
    /// The last release that lacks it.
    pub fn added_after(&self) -> Option<Version> {
        self.added_after
    }

    /// Its earlier names, oldest first.
    pub fn former_names(&self) -> impl Iterator<Item = &str> {
        self.former_names.iter().map(|(name, _)| name.as_str())
    }

    /// What `target` calls the thing that is now called `name`, if it has it at all.
    pub fn name_in<'a>(&'a self, name: &'a str, target: Target) -> Option<&'a str> {
        let exists = self.added_after.is_none_or(|release| target.is_after(release))
            && self
                .removed_after
                .is_none_or(|release| !target.is_after(self.unsure_until.unwrap_or(release)));
        let former = self.former_names.iter().find(|(_, until)| !target.is_after(*until));
        exists.then(|| former.map_or(name, |(former, _)| former))
    }

    /// Judges `written`, which is `name` or one of its former names, found at `path`.
    #[doc(hidden)]
    pub fn judge(&self, name: &str, written: &str, target: Target, path: &KeyPath) -> Naming {
        let unknown = |message: String, help: String| {
            let finding = Finding::error(codes::NOT_IN_RELEASE, message);
            Naming::Unknown(finding.with_help(help).at(path.clone()))
        };
        let changed_after =
            self.added_after.or(self.removed_after).or(self.former_names.last().map(|it| it.1));
        if let Some((first, last)) = changed_after.zip(self.unsure_until)
            && target.is_after(first)
            && !target.is_after(last)
        {
            let message = format!("it is not known whether release {target} has `{written}`");
            let finding = Finding::new(Severity::Note, codes::UNKNOWN_RELEASE, message);
            let finding = finding
                .with_help("try it on that release")
                .with_note(format!("this changed at some time after {first}"));
            return Naming::Unsure(finding.at(path.clone()));
        }
        let is_outdated =
            |(former, until): &(String, Version)| former == written && target.is_after(*until);
        match (self.name_in(name, target), self.removed_after) {
            (Some(right), _) if right == written => Naming::Current,
            (Some(right), _) if self.former_names.iter().any(is_outdated) => Naming::Former(
                Finding::warning(codes::FORMER_NAME, format!("`{written}` is a former name"))
                    .with_help(format!("write `{right}`"))
                    .at(path.clone()),
            ),
            (Some(right), _) => unknown(
                format!("release {target} does not know the name `{written}`"),
                format!("write `{right}`"),
            ),
            (None, Some(last)) if target.is_after(last) => unknown(
                format!("`{written}` was removed after release {last}"),
                "remove or replace it".to_owned(),
            ),
            (None, _) => unknown(
                format!("`{written}` is newer than release {target}"),
                "remove it, or target a later release".to_owned(),
            ),
        }
    }
}
