//! Enums whose variants hold data.

use moonkeep_value::{Finding, KeyPath, Value};

use super::scalars::spelled_as;
use super::{Mode, Reader, Reading, quoted, subject};
use crate::shape::{Shape, Variant};
use crate::union::{Case, Tag};
use crate::{Contract, codes};

impl Reader<'_> {
    pub(super) fn union(
        &mut self,
        contract: &Contract,
        cases: &[Case],
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        let Some((case, written)) = self.choose_case(cases, value, path) else {
            // The type's own `Deserialize` may know the variant by an alias.
            if let (Mode::Stored, Ok(data)) = (self.mode, value.to_json()) {
                return Ok(data);
            }
            let finding = self.no_such_case(contract, cases, value, path);
            return Err(self.refuse(finding, path));
        };
        let Some(written) = written else { return self.value(&case.contract, value, path) };
        let name = self.variant(case.variants(), &written.into(), path)?;
        let mut table = value.as_map().cloned().unwrap_or_default();
        match &case.tag {
            Tag::Key(_) => table = table.into_values().map(|data| (name.clone(), data)).collect(),
            Tag::Field(field, _) => _ = table.insert(field.clone(), name.into()),
            Tag::Names(_) | Tag::None => return Ok(name.into()),
        }
        self.value(&case.contract, &Value::Map(table), path)
    }

    /// The alternative that `value` means, and the name by which it says so, if it does.
    ///
    /// Among untagged ones, that is the first which takes the value as it is. Failing that, it is the
    /// first which takes it at all, or the only one for its kind of value, whose findings then say
    /// what is wrong.
    pub(crate) fn choose_case<'c, 'v>(
        &self,
        cases: &'c [Case],
        value: &'v Value,
        path: &mut KeyPath,
    ) -> Option<(&'c Case, Option<&'v str>)> {
        let named = cases.iter().find_map(|case| {
            let name = case.name_in(value)?;
            spelled_as(case.variants(), name.trim()).map(|_| (case, Some(name)))
        });
        named.or_else(|| {
            let untagged = || cases.iter().filter(|case| matches!(case.tag, Tag::None));
            let mut of_its_kind = untagged().filter(|case| is_for(&case.contract, value));
            let mut takes = |case: &Case, mode| {
                let mut trial = Reader { mode, findings: Vec::new(), ..*self };
                trial.value(&case.contract, value, path).is_ok()
            };
            let found = (of_its_kind.clone().find(|case| takes(case, Mode::UserInput)))
                .or_else(|| of_its_kind.clone().find(|case| takes(case, Mode::Strict)))
                .or_else(|| untagged().find(|case| takes(case, self.mode)))
                .or_else(|| of_its_kind.next().filter(|_| of_its_kind.next().is_none()));
            Some((found?, None))
        })
    }

    fn no_such_case(
        &self,
        contract: &Contract,
        cases: &[Case],
        value: &Value,
        path: &KeyPath,
    ) -> Finding {
        let written = cases.iter().find_map(|case| case.name_in(value));
        let names = cases.iter().flat_map(Case::variants).map(|Variant { name, .. }| name.as_str());
        let help = match written.and_then(|name| self.suggestion(name, names)) {
            Some(nearest) => format!("did you mean \"{nearest}\"?"),
            None => "write one of these forms".to_owned(),
        };
        let (code, found) = match written {
            Some(name) => (codes::INVALID_VALUE, quoted(name)),
            None => (codes::WRONG_TYPE, value.kind().to_owned()),
        };
        let message = format!("{} must be {}, found {found}", subject(path), contract.expected());
        Finding::error(code, message).with_help(help)
    }
}

/// Whether `contract` is for this kind of value, without a string standing for another kind.
fn is_for(contract: &Contract, value: &Value) -> bool {
    match &*contract.shape {
        Shape::Any => true,
        Shape::Bool => matches!(value, Value::Bool(_)),
        Shape::Integer { .. } | Shape::Number { .. } => {
            matches!(value, Value::Integer(_) | Value::Float(_))
        }
        Shape::String(_) | Shape::Path(_) | Shape::Secret | Shape::Enum(_) => {
            value.as_str().is_some()
        }
        Shape::List { .. } | Shape::Tuple(_) => value.as_list().is_some(),
        Shape::Map { .. } | Shape::Struct { .. } => value.as_map().is_some(),
        Shape::Union(cases) => cases.iter().any(|case| is_for(&case.contract, value)),
    }
}
