//! From a plugin's table of settings to its claims.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use moonkeep_contract::codes::{INVALID_VALUE, LIMIT_PASSED, UNKNOWN_KEY, WRONG_TYPE};
use moonkeep_contract::{Contract, Naming, Reader, Target};
use moonkeep_value::{Finding, Key, KeyPath, Severity, Value};

use crate::{Author, Claim, Claims, Registry, Setting, codes};

/// After a key, this names the flag that turns a lock into an editable default.
const OVERRIDE: &str = ".AllowUserOverride";

/// After the key of an entry of a merged map, this names the flag that keeps it out of the map.
const FORBIDDEN: &str = ".Forbidden";

/// The most entries of merged maps that one plugin may name one by one.
const MOST_ENTRIES: usize = 10_000;

static FLAG: LazyLock<Contract> =
    LazyLock::new(|| Contract::of::<bool>().expect("a boolean is a supported shape"));

/// What a plugin's table of settings says today.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    claims: Claims,
    invalid: BTreeSet<String>,
    /// An entry has no key, so any setting may still be meant.
    has_unidentified: bool,
    paths: BTreeMap<String, KeyPath>,
}

impl Reading {
    /// The valid claims.
    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Where the plugin writes the valid value of the setting with this key.
    #[doc(hidden)]
    pub fn path_of(&self, key: &str) -> Option<&KeyPath> {
        self.paths.get(key)
    }

    /// The plugin's claims from now on, given its `previous` ones. A setting whose value is
    /// invalid keeps its last good claim, and so does one that `registry` does not know. While an
    /// entry has no key, no claim is withdrawn.
    pub fn succeeding(&self, previous: &Claims, registry: &Registry) -> Claims {
        let is_unsettled = |key: &str| {
            self.invalid.contains(key)
                || (self.has_unidentified && !self.claims.0.contains_key(key))
        };
        let stays = |key: &str| registry.find(key).is_none_or(|it| is_unsettled(it.key()));
        let kept = previous.0.iter().filter(|(key, _)| stays(key));
        Claims(
            kept.chain(&self.claims.0).map(|(key, claim)| (key.clone(), claim.clone())).collect(),
        )
    }
}

/// A finding says why a plugin's value is unusable.
struct Invalid;

/// One plugin's table, while it is read.
struct Table<'a, 'r> {
    entries: &'a Value,
    path: &'a KeyPath,
    author: Author,
    reader: &'a mut Reader<'r>,
}

impl Registry {
    /// Reads a plugin's table of settings, which lies at `path`, and reports to `reader`.
    pub fn read(
        &self,
        table: &Value,
        path: &KeyPath,
        author: Author,
        reader: &mut Reader<'_>,
    ) -> Reading {
        let (mut mentioned, mut reading) = (BTreeMap::new(), Reading::default());
        let (target, mut entries) = (reader.target(), 0);
        let known = LazyCell::new(|| self.keys_in(target));
        for (key, _) in table.entries().unwrap_or_default() {
            let Key::Name(name) = &key else {
                reader.report(keyless(path.join(key)));
                reading.has_unidentified = true;
                continue;
            };
            let name = name.strip_suffix(OVERRIDE).unwrap_or(name);
            let forbidden = name.strip_suffix(FORBIDDEN).and_then(|it| self.find(it));
            let Some(setting) = forbidden.filter(|it| it.is_entry()).or_else(|| self.find(name))
            else {
                self.report_unknown(name, path.join(key.clone()), &known, reader);
                continue;
            };
            entries += usize::from(setting.is_entry() || setting.is_open());
            if entries > MOST_ENTRIES {
                let message = format!(
                    "`{path}` names more than {MOST_ENTRIES} entries of maps, so it is not read"
                );
                let finding = Finding::error(LIMIT_PASSED, message).at(path.clone());
                reader.report(
                    finding.with_help("look for a loop that adds too many, or set the whole map"),
                );
                return Reading { has_unidentified: true, ..Reading::default() };
            }
            mentioned.insert(setting.key().to_owned(), setting);
        }
        let mut table = Table { entries: table, path, author, reader };
        for (key, setting) in mentioned {
            match table.claim(&setting) {
                Ok(Some((claim, path))) => {
                    reading.claims.0.insert(key.clone(), claim);
                    reading.paths.insert(key, path);
                }
                Ok(None) => {}
                Err(Invalid) => _ = reading.invalid.insert(key),
            }
        }
        reading
    }

    /// Every key that a table for `target` may have.
    fn keys_in(&self, target: Target) -> Vec<String> {
        (self.with_parts().filter_map(|it| it.key_in(target)))
            .flat_map(|key| [key.clone(), format!("{key}{OVERRIDE}")])
            .collect()
    }

    fn report_unknown(&self, name: &str, path: KeyPath, known: &[String], reader: &mut Reader<'_>) {
        if self.sections().iter().any(|section| section.name() == name) {
            let finding =
                Finding::warning(UNKNOWN_KEY, format!("`{name}` is a section, not a setting"));
            let help = format!("write each key whole, in quotes: `[\"{name}.…\"] = …`");
            return reader.report(finding.with_help(help).at(path));
        }
        reader.report_unknown("setting", &path, known.iter().map(String::as_str));
    }
}

fn keyless(path: KeyPath) -> Finding {
    Finding::error(WRONG_TYPE, format!("`{path}` has no key, so it sets nothing"))
        .with_help(r#"write each setting as `["Section.Name"] = value`, without further braces"#)
        .with_note("meanwhile, none of the plugin's settings is withdrawn")
        .at(path)
}

/// Tells an author who writes a whole struct or merged map that this claims more than it names.
fn whole_value(setting: &Setting, value: &Value) -> Option<Finding> {
    fn sort_parts<'s>(
        setting: &'s Setting,
        value: &Value,
        given: &mut Vec<&'s str>,
        missing: &mut Vec<&'s str>,
    ) {
        for part in setting.parts() {
            let mut names =
                std::iter::once(part.field().name()).chain(part.field().history().former_names());
            match names.find_map(|name| Some(&value[name]).filter(|it| !it.is_nil())) {
                None => missing.push(part.key()),
                Some(inner) if inner.as_map().is_some() && !part.parts().is_empty() => {
                    sort_parts(part, inner, given, missing)
                }
                Some(_) => given.push(part.key()),
            }
        }
    }

    let (key, entries) = (setting.key(), value.as_map()?);
    if setting.field().is_merged() {
        let message = format!("`{key}` is the whole map, so it replaces everyone else's entries");
        let example =
            entries.keys().next().map_or("NAME".into(), |it| it.escape_debug().to_string());
        let help =
            format!("to set one entry and leave the others, write `[\"{key}.{example}\"] = …`");
        return Some(Finding::new(Severity::Note, codes::WHOLE_VALUE, message).with_help(help));
    }
    let (mut given, mut missing) = (Vec::new(), Vec::new());
    sort_parts(setting, value, &mut given, &mut missing);
    let example = given.first().or(missing.first()).filter(|_| !missing.is_empty())?;
    let message = format!("`{key}` also sets what it leaves out: `{}`", missing.join("`, `"));
    let help = format!("to set one field and leave the others, write `[\"{example}\"] = …`");
    Some(Finding::warning(codes::WHOLE_VALUE, message).with_help(help))
}

impl<'a> Table<'a, '_> {
    fn claim(&mut self, setting: &Setting) -> Result<Option<(Claim, KeyPath)>, Invalid> {
        let (mut value, flag) = (self.entry(setting, ""), self.entry(setting, OVERRIDE));
        if let Some(path) = self.prohibition(setting)? {
            if let Ok(Some((_, path))) = value {
                let message = format!("`{}` has a value, and is forbidden too", setting.key());
                self.reader.report(
                    Finding::error(INVALID_VALUE, message)
                        .with_help("remove one of the two")
                        .at(path),
                );
                return Err(Invalid);
            }
            value = Ok(Some((&Value::Nil, path)));
        }
        let Some((value, path)) = value? else {
            if let Ok(Some((_, path))) = flag {
                let message = format!("`{}` has an override flag, but no value", setting.key());
                self.ignore_flag(message, "set the value too, or remove the flag", path);
            }
            return Ok(None);
        };
        if let Some(refusal) = self.lack_of_say(setting) {
            self.reader.report(refusal.at(path));
            return Ok(None);
        }
        let whole = whole_value(setting, value).map(|it| it.at(path.clone()));
        let value = setting.read(value, &path, self.reader).ok_or(Invalid);
        if let (Some(finding), Ok(_)) = (whole, &value) {
            self.reader.report(finding);
        }
        let is_editable = flag.and_then(|flag| self.is_editable(setting, flag));
        let claim = match (value?, is_editable?) {
            (value, _) if setting.field().is_additive() => Claim::Add(value),
            (value, true) => Claim::EditableDefault(value),
            (value, false) => Claim::Lock(value),
        };
        Ok(Some((claim, path)))
    }

    /// The entry under the first of the setting's keys that the targeted release understands.
    fn entry(
        &mut self,
        setting: &Setting,
        suffix: &str,
    ) -> Result<Option<(&'a Value, KeyPath)>, Invalid> {
        let mut written = Vec::new();
        for spelling in setting.spellings() {
            let key = format!("{spelling}{suffix}");
            let value = &self.entries[&key];
            if !value.is_nil() {
                let path = self.path.join(key.as_str());
                written.push((setting.judge(spelling, self.reader.target(), &path), value, path));
            }
        }
        // A plugin may write a key under each of its names, to serve several releases.
        if written.iter().any(|(naming, ..)| *naming == Naming::Current) {
            written.retain(|(naming, ..)| *naming == Naming::Current);
        }
        let mut found = Ok(None);
        for (naming, value, path) in written {
            let counts = self.reader.admit(naming);
            if !matches!(found, Ok(Some(_))) {
                found = if counts { Ok(Some((value, path))) } else { Err(Invalid) };
            }
        }
        found
    }

    /// Where the plugin forbids an entry, if it does.
    fn prohibition(&mut self, setting: &Setting) -> Result<Option<KeyPath>, Invalid> {
        let flag = if setting.is_entry() { self.entry(setting, FORBIDDEN)? } else { None };
        let Some((flag, path)) = flag else { return Ok(None) };
        let is_forbidden: bool = self.reader.read(&FLAG, flag, &path).ok_or(Invalid)?;
        Ok(is_forbidden.then_some(path))
    }

    fn lack_of_say(&self, setting: &Setting) -> Option<Finding> {
        let (whose, help) = if setting.field().is_user_only() {
            ("the user", "remove it")
        } else if setting.field().is_organization_only() && self.author == Author::Local {
            ("the organization", "remove it, or have this plugin deployed")
        } else {
            return None;
        };
        let message = format!("only {whose} may set `{}`", setting.key());
        Some(Finding::error(codes::NOT_MANAGEABLE, message).with_help(help))
    }

    fn is_editable(
        &mut self,
        setting: &Setting,
        flag: Option<(&Value, KeyPath)>,
    ) -> Result<bool, Invalid> {
        let Some((flag, path)) = flag else { return Ok(false) };
        if setting.field().allows_override() {
            return self.reader.read(&FLAG, flag, &path).ok_or(Invalid);
        }
        if flag.as_bool() != Some(false) {
            let message = format!("`{}` cannot be an editable default", setting.key());
            self.ignore_flag(message, "remove the flag; the value applies without it", path);
        }
        Ok(false)
    }

    fn ignore_flag(&mut self, message: String, help: &str, path: KeyPath) {
        let finding = Finding::warning(codes::IGNORED_OVERRIDE, message);
        self.reader.report(finding.with_help(help).at(path));
    }
}
