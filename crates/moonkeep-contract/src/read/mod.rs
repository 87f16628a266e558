//! Holding a value against a contract.

mod paths;
mod scalars;
mod tables;
mod unions;

use moonkeep_value::{Finding, KeyPath, Severity, Value};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

pub use self::paths::Found;
use crate::shape::Shape;
use crate::{Contract, Naming, Secret, Target, codes, redact};

/// How a [`Reader`] treats a fault inside a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A bad optional field takes its default and a bad list item is skipped, each with a warning.
    /// Secrets and [`strict`](crate::policy::strict) fields are exempt.
    Forgiving,
    /// Any bad part refuses the whole value. A string may stand for a boolean or a number.
    Strict,
    /// As `Strict`, and an unknown field is an error too, since its author is there to mend it.
    UserInput,
    /// As `Strict`, for a value that another build stored. A field or an enum value with an unknown
    /// name is passed on to the type's own `Deserialize`, which may know it as a `#[serde(alias)]`.
    Stored,
}

/// With this many findings a reader stops, so that no input makes it work without end.
const MOST_FINDINGS: usize = 100_000;

/// Looking for the nearest name is slow, and nobody reads further than this.
const MOST_SUGGESTIONS: usize = 1_000;

/// Reads values and collects everything that is wrong with them.
///
/// After 100,000 findings it adds an error that says so, and refuses every further value.
pub struct Reader<'a> {
    mode: Mode,
    target: Target,
    look_up: Option<&'a dyn Fn(&str) -> Found>,
    findings: Vec<Finding>,
}

/// A value was not usable, and a finding says why.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Refused {
    /// A forgiving reader may carry on without it.
    Forgivable,
    /// The entry around it must not apply without it.
    Firmly,
}

pub(crate) type Reading<T = Json> = Result<T, Refused>;

impl<'a> Reader<'a> {
    /// A reader for the latest release that looks up no files.
    pub fn new(mode: Mode) -> Self {
        Self { mode, target: Target::Latest, look_up: None, findings: Vec::new() }
    }

    /// Judges names for this release.
    #[must_use]
    pub fn for_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Checks relative paths by asking `look_up` what lies there.
    #[must_use]
    pub fn with_files(self, look_up: &'a dyn Fn(&str) -> Found) -> Self {
        Self { look_up: Some(look_up), ..self }
    }

    /// The release that names are judged for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Reads `value`, which lies at `path`, as a `T`. `None` comes with at least one error.
    pub fn read<T: DeserializeOwned>(
        &mut self,
        contract: &Contract,
        value: &Value,
        path: &KeyPath,
    ) -> Option<T> {
        let data = self.normalize(contract, value, path)?;
        self.deserialize(&data, path)
    }

    /// The first half of [`read`](Self::read): checks `value` and gives it in its stored form.
    pub fn normalize(
        &mut self,
        contract: &Contract,
        value: &Value,
        path: &KeyPath,
    ) -> Option<Json> {
        self.value(contract, value, &mut path.clone()).ok()
    }

    /// The second half of [`read`](Self::read), in which a type's own `Deserialize` has its say.
    pub fn deserialize<T: DeserializeOwned>(&mut self, data: &Json, path: &KeyPath) -> Option<T> {
        let error = match T::deserialize(data) {
            Ok(typed) => return Some(typed),
            Err(error) => error.to_string(),
        };
        // serde's messages quote the offending value, which may be a secret.
        let may_quote_secret = redact(data) != *data && error.contains(Secret::PREFIX);
        let reason = if may_quote_secret { "it holds an encrypted value" } else { &error };
        let message = format!("{} is not valid: {reason}", subject(path));
        self.report(Finding::error(codes::INVALID_VALUE, message).at(path.clone()));
        None
    }

    /// Reports a verdict on a name, and says whether that name counts.
    #[doc(hidden)]
    pub fn admit(&mut self, naming: Naming) -> bool {
        let counts = !matches!(naming, Naming::Unknown(_));
        if let Naming::Former(finding) | Naming::Unknown(finding) | Naming::Unsure(finding) = naming
        {
            self.report(finding);
        }
        counts
    }

    /// Adds a finding of the caller's own.
    pub fn report(&mut self, finding: Finding) {
        if self.has_stopped() {
            return;
        }
        self.findings.push(finding);
        if self.findings.len() == MOST_FINDINGS {
            let message = format!("reading stopped after {MOST_FINDINGS} findings");
            let finding = Finding::error(codes::LIMIT_PASSED, message);
            self.findings
                .push(finding.with_help("mend the first ones; the others are probably alike"));
        }
    }

    fn has_stopped(&self) -> bool {
        self.findings.len() > MOST_FINDINGS
    }

    /// The known name that `name` probably misspells.
    fn suggestion<'n>(
        &self,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        (self.findings.len() < MOST_SUGGESTIONS).then(|| moonkeep_value::nearest(name, known))?
    }

    /// Reports that nothing reads the key at `path`, suggesting the nearest of the `known` names.
    /// `noun` says what such a key is: "field", "setting".
    #[doc(hidden)]
    pub fn report_unknown<'n>(
        &mut self,
        noun: &str,
        path: &KeyPath,
        known: impl IntoIterator<Item = &'n str>,
    ) {
        if self.has_stopped() {
            return;
        }
        let name = match path.keys().last() {
            Some(moonkeep_value::Key::Name(name)) => name.clone(),
            Some(moonkeep_value::Key::Index(index)) => format!("[{index}]"),
            None => String::new(),
        };
        let help = match self.suggestion(&name, known) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "remove it; it has no effect".to_owned(),
        };
        let severity =
            if self.mode == Mode::UserInput { Severity::Error } else { Severity::Warning };
        let message = format!("unknown {noun} `{}`", name.escape_debug());
        let finding = Finding::new(severity, codes::UNKNOWN_KEY, message);
        self.report(finding.with_help(help).at(path.clone()));
    }

    /// What has been found so far, in the order of reading.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Ends the reading.
    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }

    fn value(&mut self, contract: &Contract, value: &Value, path: &mut KeyPath) -> Reading {
        if self.has_stopped() {
            return Err(Refused::Firmly);
        }
        if contract.nullable && value.is_nil() {
            return Ok(Json::Null);
        }
        match contract.conversions.is_empty() {
            true => self.shaped(contract, value, path),
            false => self.convertible(contract, value, path),
        }
    }

    /// A strict reader like this one, to try a value without reporting anything.
    pub(crate) fn trial(&self) -> Self {
        Self { mode: Mode::Strict, findings: Vec::new(), ..*self }
    }

    /// Reads a value that is not `nil` by today's type.
    pub(crate) fn shaped(
        &mut self,
        contract: &Contract,
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        match &*contract.shape {
            Shape::Any => value.to_json().map_err(|error| {
                let inner = path.keys().iter().chain(error.path().keys()).cloned().collect();
                let message = format!("{} must be plain data: {error}", subject(path));
                self.refuse(Finding::error(codes::WRONG_TYPE, message), &inner)
            }),
            Shape::Bool => self.boolean(contract, value, path),
            Shape::Integer { range, advisory } => {
                self.integer(contract, range, advisory.as_ref(), value, path)
            }
            Shape::Number { range, is_f32 } => self.number(contract, range, *is_f32, value, path),
            Shape::String(rules) => self.string(contract, rules, value, path),
            Shape::Path(rules) => self.path(contract, rules, value, path),
            Shape::Secret => self.secret(contract, value, path),
            Shape::Enum(variants) => self.variant(variants, value, path).map(Json::from),
            Shape::Union(cases) => self.union(contract, cases, value, path),
            Shape::Tuple(items) => self.tuple(contract, items, value, path),
            Shape::List { item, unique, length } => {
                let items = self.list(contract, item, *unique, value, path)?;
                if !length.contains(&items.len()) {
                    let found = format!("{} usable", items.len());
                    return Err(self.invalid(contract, &found, path));
                }
                Ok(items.into())
            }
            Shape::Map { key, value: item } => self.map(contract, key, item, value, path),
            Shape::Struct { fields, shorthand } => match (shorthand, value) {
                (Some(field), Value::String(_)) => {
                    self.fields(contract, fields, &Value::map([(field, value.clone())]), path)
                }
                _ => self.fields(contract, fields, value, path),
            },
        }
    }

    pub(crate) fn refuse(&mut self, finding: Finding, path: &KeyPath) -> Refused {
        self.report(finding.at(path.clone()));
        Refused::Forgivable
    }

    fn wrong_type(&mut self, contract: &Contract, value: &Value, path: &KeyPath) -> Refused {
        let (expected, found) = (contract.expected(), value.kind());
        let message = format!("{} must be {expected}, found {found}", subject(path));
        let help = match (&*contract.shape, value) {
            (_, Value::Bytes(_)) => "use only whole UTF-8 characters".to_owned(),
            (Shape::List { .. }, Value::Irregular(_)) => {
                "write the items one after another, without keys and without nil".to_owned()
            }
            (Shape::List { .. }, _) => "write the items in braces, even a single one".to_owned(),
            (Shape::Bool | Shape::Integer { .. } | Shape::Number { .. }, Value::String(_)) => {
                format!("write {expected}, without quotes")
            }
            (Shape::String(_), Value::Integer(_) | Value::Float(_) | Value::Bool(_)) => {
                "put it in quotes".to_owned()
            }
            _ => format!("write {expected}"),
        };
        self.refuse(Finding::error(codes::WRONG_TYPE, message).with_help(help), path)
    }

    fn invalid(&mut self, contract: &Contract, found: &str, path: &KeyPath) -> Refused {
        let expected = contract.expected();
        let message = format!("{} must be {expected}, found {found}", subject(path));
        let finding = Finding::error(codes::INVALID_VALUE, message);
        self.refuse(finding.with_help(format!("write {expected}")), path)
    }
}

impl Contract {
    /// What a person typed for the setting or field `name`: bare text for a single value, and JSON
    /// for a list or a table. It has yet to be read, in [`Mode::UserInput`].
    ///
    /// # Errors
    /// It must be JSON, and is not. The finding does not quote it.
    #[doc(hidden)]
    pub fn parse_text(&self, name: &str, text: &str) -> Result<Json, Box<Finding>> {
        let example = match &*self.shape {
            Shape::List { .. } | Shape::Tuple(_) => r#"["a", "b"]"#,
            Shape::Union(_) if text.trim_start().starts_with(['{', '[']) => r#"{"a": "b"}"#,
            Shape::Struct { shorthand: Some(_), .. } if !text.trim_start().starts_with('{') => {
                return Ok(text.into());
            }
            Shape::Map { .. } | Shape::Struct { .. } => r#"{"a": "b"}"#,
            _ => return Ok(text.into()),
        };
        serde_json::from_str(text).map_err(|error| {
            let finding =
                Finding::error(codes::WRONG_TYPE, format!("`{name}` needs JSON: {error}"));
            Box::new(finding.with_help(format!("write it like `{example}`")))
        })
    }
}

/// How a message names the value at `path`.
pub(crate) fn subject(path: &KeyPath) -> String {
    if path.keys().is_empty() { "the value".to_owned() } else { format!("`{path}`") }
}

/// How a message quotes a string: escaped, shortened, and never if it is encrypted.
fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    if text.contains(Secret::PREFIX) {
        return "an encrypted value".to_owned();
    }
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("mode", &self.mode)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}
