//! From a plugin's table of settings to its claims.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use moonkeep_contract::codes::{UNKNOWN_KEY, WRONG_TYPE};
use moonkeep_contract::{Contract, Reader, Target};
use moonkeep_value::{Finding, Key, KeyPath, Value};

use crate::{Author, Claim, Claims, Registry, Setting, codes};

/// After a key, this names the flag that turns a lock into an editable default.
const OVERRIDE: &str = ".AllowUserOverride";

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
        let stays = |key: &str| registry.get(key).is_none_or(|it| is_unsettled(it.key()));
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
        let target = reader.target();
        let known = LazyCell::new(|| self.keys_in(target));
        for (key, _) in table.entries().unwrap_or_default() {
            let Key::Name(name) = &key else {
                reader.report(keyless(path.join(key)));
                reading.has_unidentified = true;
                continue;
            };
            let name = name.strip_suffix(OVERRIDE).unwrap_or(name);
            match self.get(name) {
                Some(setting) => _ = mentioned.insert(setting.key(), setting),
                None => self.report_unknown(name, path.join(key.clone()), &known, reader),
            }
        }
        let mut table = Table { entries: table, path, author, reader };
        for (key, setting) in mentioned {
            match table.claim(setting) {
                Ok(Some((claim, path))) => {
                    reading.claims.0.insert(key.to_owned(), claim);
                    reading.paths.insert(key.to_owned(), path);
                }
                Ok(None) => {}
                Err(Invalid) => _ = reading.invalid.insert(key.to_owned()),
            }
        }
        reading
    }

    /// Every key that a table for `target` may have.
    fn keys_in(&self, target: Target) -> Vec<String> {
        (self.settings().iter())
            .filter_map(|it| it.field().history().name_in(it.key(), target))
            .flat_map(|key| [key.to_owned(), format!("{key}{OVERRIDE}")])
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

impl<'a> Table<'a, '_> {
    fn claim(&mut self, setting: &Setting) -> Result<Option<(Claim, KeyPath)>, Invalid> {
        let (value, flag) = (self.entry(setting, ""), self.entry(setting, OVERRIDE));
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
        let value = setting.read(value, &path, self.reader).ok_or(Invalid);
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
        let mut found = Ok(None);
        for spelling in setting.spellings() {
            let key = format!("{spelling}{suffix}");
            let value = &self.entries[&key];
            if value.is_nil() {
                continue;
            }
            let path = self.path.join(key.as_str());
            let history = setting.field().history();
            let written = if setting.is_alias(spelling) { setting.key() } else { spelling };
            let naming = history.judge(setting.key(), written, self.reader.target(), &path);
            let counts = self.reader.admit(naming);
            if !matches!(found, Ok(Some(_))) {
                found = if counts { Ok(Some((value, path))) } else { Err(Invalid) };
            }
        }
        found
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
