//! The registry, the policy files and the environment, brought into one form.

use std::collections::BTreeMap;

use moonkeep_value::{Code, Finding, Location};

use super::environment::{Table, variable_key};
use super::{DeploymentNames, Environment};

pub(super) const UNLIKE_AI_STUDIO: Code = Code::new("policy-unlike-ai-studio");
pub(super) const SECRET_KEY: &str = "config_encryption_secret";
pub(super) const PREVIOUS_SECRET_KEY: &str = "config_previous_encryption_secret";

/// What a value in a source means. Ordered as assignments are: slots, the list, the single pair.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Id(Slot),
    Url(Slot),
    List,
    Secret,
    /// The secret that is being replaced.
    PreviousSecret,
}

/// What ties an ID to its URL.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    /// The number, and how many digits it is written with. `1` and `01` are different slots, and
    /// the shorter comes first, as in AI Studio.
    Numbered(u32, usize),
    Single,
}

impl Slot {
    /// Reads what follows a name: nothing, or up to five digits after an optional underscore.
    pub(super) fn parse(suffix: &str) -> Option<Self> {
        if suffix.is_empty() {
            return Some(Self::Single);
        }
        let digits = suffix.strip_prefix('_').unwrap_or(suffix);
        let is_number = digits.len() <= 5 && digits.bytes().all(|byte| byte.is_ascii_digit());
        Some(Self::Numbered(digits.parse().ok().filter(|_| is_number)?, digits.len()))
    }
}

impl Field {
    fn parse(name: &str) -> Option<Self> {
        let slot_after = |stem| name.strip_prefix(stem).and_then(Slot::parse);
        match name {
            "configs" => Some(Self::List),
            SECRET_KEY => Some(Self::Secret),
            PREVIOUS_SECRET_KEY => Some(Self::PreviousSecret),
            _ => slot_after("config_id")
                .map(Self::Id)
                .or(slot_after("config_server_url").map(Self::Url)),
        }
    }
}

/// A value, trimmed and not blank, and where it is written.
pub(super) struct Written {
    pub(super) text: String,
    pub(super) place: Location,
}

impl Written {
    pub(super) fn new(text: &str, place: Location) -> Option<Self> {
        let text = text.trim();
        (!text.is_empty()).then(|| Self { text: text.to_owned(), place })
    }
}

#[derive(Default)]
pub(super) struct Source {
    pub(super) values: BTreeMap<Field, Written>,
    /// Faults that may hide an assignment.
    pub(super) faults: Vec<Finding>,
    /// Faults that may hide the secret.
    pub(super) secret_faults: Vec<Finding>,
    /// The secrets that came after the first, such as those of weaker policy folders.
    pub(super) further_secrets: Vec<Written>,
}

impl Source {
    pub(super) fn registry(names: &DeploymentNames, environment: &Environment) -> Self {
        let key = format!(r"HKEY_CURRENT_USER\{}", names.registry_key);
        match environment.registry(&names.registry_key) {
            Ok(table) => Self::of_table(&table, "", |name| format!(r"{key}\{name}")),
            Err(cause) => {
                Self { faults: vec![unreadable(Location::file(key), cause)], ..Self::default() }
            }
        }
    }

    pub(super) fn variables(names: &DeploymentNames, environment: &Environment) -> Self {
        Self::of_table(&environment.variables, &variable_key(&names.variable_prefix), |name| {
            format!("${name}")
        })
    }

    fn of_table(table: &Table, prefix: &str, place: impl Fn(&str) -> String) -> Self {
        let mut source = Self::default();
        // Backwards, so that `config_id_1` comes before `config_id1`.
        for (name, text) in table.iter().rev() {
            let Some(short) = name.strip_prefix(prefix).map(str::to_ascii_lowercase) else {
                continue;
            };
            let place = Location::file(place(name));
            match (Field::parse(&short), text) {
                (Some(field), Some(text)) => source.offer(field, Written::new(text, place)),
                (Some(field), None) => {
                    let fault = malformed(place, "the value is not text", "store it as a string");
                    source.faults_for(&field).push(fault);
                }
                (None, _)
                    if short.starts_with("config_id") || short.starts_with("config_server") =>
                {
                    let help =
                        "end it with `config_id` or `config_server_url`, and up to five digits";
                    source.faults.push(malformed(place, "this name is not known", help));
                }
                (None, _) => {}
            }
        }
        source
    }

    /// Keeps a value, unless the field has one already.
    pub(super) fn offer(&mut self, field: Field, value: Option<Written>) {
        if field == Field::Secret && self.values.contains_key(&field) {
            self.further_secrets.extend(value);
        } else if let Some(value) = value {
            self.values.entry(field).or_insert(value);
        }
    }

    fn faults_for(&mut self, field: &Field) -> &mut Vec<Finding> {
        match field {
            Field::Secret | Field::PreviousSecret => &mut self.secret_faults,
            _ => &mut self.faults,
        }
    }
}

pub(super) fn unreadable(place: Location, cause: impl std::fmt::Display) -> Finding {
    Finding::error(Code::new("unreadable-policy"), format!("cannot read the policy: {cause}"))
        .with_help("check that this user may read it")
        .located(place)
}

/// Never quotes the value: it may be the secret, or a URL with a password.
pub(super) fn malformed(
    place: Location,
    cause: impl Into<String>,
    help: impl Into<String>,
) -> Finding {
    Finding::error(Code::new("malformed-policy"), cause).with_help(help).located(place)
}

/// A warning about a policy file that AI Studio reads in another way.
pub(super) fn unlike_ai_studio(place: Location, message: &str, help: impl Into<String>) -> Finding {
    Finding::warning(UNLIKE_AI_STUDIO, message).with_help(help).located(place)
}
