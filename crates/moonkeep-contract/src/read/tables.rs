//! Lists, maps and structs. Each reads all its parts, so that one run reports every fault.

use std::collections::HashSet;

use moonkeep_value::{Finding, Key, KeyPath, Severity, Value};
use serde_json::{Map, Value as Json};

use super::{Mode, Reader, Reading, Refused, subject};
use crate::shape::MapKey;
use crate::{Contract, Field, codes};

/// The gravest refusal among the parts of one table.
#[derive(Default)]
struct Verdict(Option<Refused>);

impl Verdict {
    fn note<T>(&mut self, part: Reading<Option<T>>) -> Option<T> {
        self.0 = self.0.max(part.as_ref().err().copied());
        part.ok().flatten()
    }

    fn or<T>(self, whole: T) -> Reading<T> {
        self.0.map_or(Ok(whole), Err)
    }
}

impl Reader<'_> {
    /// Reads a part that the table can do without. A forgiving reader turns its errors into
    /// warnings, which it explains with `consequence`.
    fn dispensable<T>(
        &mut self,
        consequence: &str,
        read: impl FnOnce(&mut Self) -> Reading<T>,
    ) -> Reading<Option<T>> {
        let first = self.findings.len();
        match read(self) {
            Err(Refused::Forgivable) if self.mode == Mode::Forgiving && !self.has_stopped() => {
                for finding in self.findings[first..].iter_mut().filter(|it| it.is_error()) {
                    finding.severity = Severity::Warning;
                    finding.notes.push(consequence.to_owned());
                }
                Ok(None)
            }
            part => part.map(Some),
        }
    }

    pub(super) fn list(
        &mut self,
        contract: &Contract,
        item: &Contract,
        unique: bool,
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading<Vec<Json>> {
        let written = value.as_list().ok_or_else(|| self.wrong_type(contract, value, path))?;
        let (mut items, mut verdict) = (Vec::new(), Verdict::default());
        for (index, value) in (1..).zip(written) {
            path.push(Key::Index(index));
            let part = self.dispensable("the item is skipped", |it| it.value(item, value, path));
            items.extend(verdict.note(part));
            path.pop();
        }
        if unique {
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(item.clone()));
        }
        verdict.or(items)
    }

    /// No item of a tuple can be done without.
    pub(super) fn tuple(
        &mut self,
        contract: &Contract,
        items: &[Contract],
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        let written = value.as_list().ok_or_else(|| self.wrong_type(contract, value, path))?;
        if written.len() != items.len() {
            return Err(self.invalid(contract, &written.len().to_string(), path));
        }
        let (mut read, mut verdict) = (Vec::new(), Verdict::default());
        for (index, (item, value)) in (1..).zip(items.iter().zip(written)) {
            path.push(Key::Index(index));
            read.extend(verdict.note(self.value(item, value, path).map(Some)));
            path.pop();
        }
        verdict.or(read.into())
    }

    pub(super) fn map(
        &mut self,
        contract: &Contract,
        keys: &MapKey,
        item: &Contract,
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        let has_numbers = matches!(keys, MapKey::Integer { .. });
        let written = value.entries().filter(|_| has_numbers || value.as_map().is_some());
        let written = written.ok_or_else(|| self.wrong_type(contract, value, path))?;
        let (mut entries, mut verdict) = (Map::new(), Verdict::default());
        for (key, value) in written {
            path.push(key.clone());
            let part = self.dispensable("the entry is skipped", |reader| {
                let name = reader.map_key(keys, key, path);
                let value = reader.value(item, value, path)?;
                reader.once(&entries, name?, path).map(|name| (name, value))
            });
            entries.extend(verdict.note(part));
            path.pop();
        }
        verdict.or(entries.into())
    }

    pub(crate) fn map_key(&mut self, keys: &MapKey, key: Key, path: &KeyPath) -> Reading<String> {
        let name = match key {
            Key::Index(index) => index.to_string(),
            Key::Name(name) => name,
        };
        match keys {
            MapKey::Text => Ok(name),
            MapKey::Enum(variants) => self.variant(variants, &name.into(), path),
            MapKey::Integer { minimum } => {
                let number = name.trim().parse::<i64>().ok().filter(|number| number >= minimum);
                number.map(|number| number.to_string()).ok_or_else(|| {
                    let message = format!("the key of {} must be a whole number", subject(path));
                    let finding = Finding::error(codes::INVALID_VALUE, message);
                    self.refuse(finding.with_help("write it as `[1] = …`"), path)
                })
            }
        }
    }

    /// Two spellings of one key would leave the winner to chance.
    fn once(
        &mut self,
        entries: &Map<String, Json>,
        key: String,
        path: &KeyPath,
    ) -> Reading<String> {
        if entries.contains_key(&key) {
            let message = format!("{} repeats the key `{key}`", subject(path));
            let finding = Finding::error(codes::INVALID_VALUE, message);
            return Err(self.refuse(finding.with_help("keep one of the two"), path));
        }
        Ok(key)
    }

    pub(super) fn fields(
        &mut self,
        contract: &Contract,
        fields: &[Field],
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        let written = value.as_map().ok_or_else(|| self.wrong_type(contract, value, path))?;
        let (mut entries, mut verdict) = (Map::new(), Verdict::default());
        for field in fields.iter().filter(|field| !field.is_read_apart()) {
            let part = self.field(field, value, path);
            entries.extend(verdict.note(part).map(|data| (field.name.clone(), data)));
        }
        for name in written.keys() {
            if fields.iter().any(|field| spellings(field).any(|known| known == name)) {
                continue;
            }
            if self.mode == Mode::Stored {
                entries.extend(written[name].to_json().ok().map(|data| (name.clone(), data)));
            } else {
                self.report_unknown(
                    "field",
                    &path.join(name.as_str()),
                    fields.iter().map(Field::name),
                );
                if self.mode == Mode::UserInput {
                    verdict.note::<()>(Err(Refused::Forgivable));
                }
                // A key in the clear must not ship because its field's name is miscased.
                let mut secrets = fields.iter().filter(|field| field.contract.is_secret());
                if let Some(meant) = secrets.find(|field| field.name().eq_ignore_ascii_case(name)) {
                    let mut path = path.join(name.as_str());
                    verdict.note(self.value(&meant.contract, &written[name], &mut path).map(Some));
                }
            }
        }
        verdict.or(entries.into())
    }

    fn field(&mut self, field: &Field, table: &Value, path: &mut KeyPath) -> Reading<Option<Json>> {
        let Some(name) = spellings(field).find(|name| !table[name].is_nil()) else {
            // JSON can say null where Lua can only leave the field out.
            let is_null = table.as_map().is_some_and(|map| map.contains_key(field.name()));
            return match field.required && self.mode != Mode::Stored {
                true => Err(self.missing(field, path)),
                false => Ok((is_null && field.contract.nullable).then_some(Json::Null)),
            };
        };
        path.push(name);
        let read = |reader: &mut Self, path: &mut KeyPath| {
            reader.value(&field.contract, &table[name], path)
        };
        let part = if !self.admit(field.history().judge(field.name(), name, self.target, path)) {
            Err(Refused::Firmly)
        } else if field.flags.strict {
            // Nothing inside it is forgiven either: a skipped item can loosen a rule too.
            let mode = self.mode;
            self.mode = if mode == Mode::Forgiving { Mode::Strict } else { mode };
            let part = read(self, path);
            self.mode = mode;
            part.map(Some).map_err(|_| Refused::Firmly)
        } else if field.required {
            read(self, path).map(Some)
        } else {
            self.dispensable("the field's default is used", |reader| read(reader, path))
        };
        path.pop();
        part
    }

    fn missing(&mut self, field: &Field, path: &KeyPath) -> Refused {
        let name = field.history().name_in(field.name(), self.target).unwrap_or(field.name());
        let message = match path.keys() {
            [] => format!("`{name}` is missing"),
            _ => format!("{} lacks the field `{name}`", subject(path)),
        };
        let help = format!("set `{name}` to {}", field.contract.expected());
        self.refuse(Finding::error(codes::MISSING_FIELD, message).with_help(help), path)
    }
}

/// A former name counts only where the current one is absent.
fn spellings(field: &Field) -> impl Iterator<Item = &str> {
    std::iter::once(field.name()).chain(field.history().former_names())
}
