//! Booleans, numbers, strings, secrets and enum values.

use std::ops::RangeInclusive;

use moonkeep_value::{Finding, KeyPath, Remedy, Value};
use serde_json::Value as Json;

use super::{Mode, Reader, Reading, Refused, quoted, subject};
use crate::shape::{Form, StringRules, Variant};
use crate::tidy::shortest_f32;
use crate::{Contract, Id, Markdown, Naming, Secret, Target, Text, Version, codes};

impl Reader<'_> {
    /// The text that stands for a boolean or a number, in the modes that allow that.
    fn spelled<'v>(&self, value: &'v Value) -> Option<&'v str> {
        value.as_str().filter(|_| self.mode != Mode::Forgiving).map(str::trim)
    }

    pub(super) fn boolean(
        &mut self,
        contract: &Contract,
        value: &Value,
        path: &KeyPath,
    ) -> Reading {
        let flag = match self.spelled(value) {
            Some(text) => text.to_lowercase().parse().map_err(|_| quoted(text)),
            None => Ok(value.as_bool().ok_or_else(|| self.wrong_type(contract, value, path))?),
        };
        flag.map(Json::Bool).map_err(|found| self.invalid(contract, &found, path))
    }

    pub(super) fn integer(
        &mut self,
        contract: &Contract,
        range: &RangeInclusive<i64>,
        advisory: Option<&RangeInclusive<i64>>,
        value: &Value,
        path: &KeyPath,
    ) -> Reading {
        let number = match (value.as_i64(), self.spelled(value), value) {
            (Some(number), ..) => Ok(number),
            (_, Some(text), _) => text.parse().map_err(|_| quoted(text)),
            (.., Value::Float(number)) if number.is_finite() => Err(format!("{number:?}")),
            _ => return Err(self.wrong_type(contract, value, path)),
        };
        let number = number
            .and_then(|it| if range.contains(&it) { Ok(it) } else { Err(it.to_string()) })
            .map_err(|found| self.invalid(contract, &found, path))?;
        if let Some(usual) = advisory.filter(|usual| !usual.contains(&number)) {
            let message = format!("{} is {number}, outside its usual range", subject(path));
            let help = format!("choose a number from {} to {}", usual.start(), usual.end());
            let finding = Finding::warning(codes::UNUSUAL_VALUE, message);
            self.report(finding.with_help(help).at(path.clone()));
        }
        Ok(number.into())
    }

    pub(super) fn number(
        &mut self,
        contract: &Contract,
        range: &RangeInclusive<f64>,
        is_f32: bool,
        value: &Value,
        path: &KeyPath,
    ) -> Reading {
        let number = match (self.spelled(value), value) {
            (_, Value::Integer(number)) => Ok(*number as f64),
            (_, Value::Float(number)) => Ok(*number),
            (Some(text), _) => text.parse().map_err(|_| quoted(text)),
            _ => return Err(self.wrong_type(contract, value, path)),
        };
        number
            .map(|it| if is_f32 { shortest_f32(it) } else { it })
            .and_then(|it| if range.contains(&it) { Ok(it.into()) } else { Err(format!("{it:?}")) })
            .map_err(|found| self.invalid(contract, &found, path))
    }

    pub(super) fn string(
        &mut self,
        contract: &Contract,
        rules: &StringRules,
        value: &Value,
        path: &KeyPath,
    ) -> Reading {
        let written = value.as_str().ok_or_else(|| self.wrong_type(contract, value, path))?;
        let text = if rules.trimmed { written.trim() } else { written };
        if rules.form == Form::Id && contract.nullable && text.trim().is_empty() {
            return Ok(Json::Null);
        }
        let stored = match rules.form {
            Form::Plain => Ok(text.to_owned()),
            Form::Text => text.parse::<Text>().map(|it| it.to_string()),
            Form::Markdown => text.parse::<Markdown>().map(|it| it.to_string()),
            Form::Id => text.parse::<Id>().map(|it| it.to_string()),
            Form::Version => text.parse::<Version>().map(|it| it.to_string()),
        };
        let stored = stored.map_err(|_| self.invalid(contract, &quoted(written), path))?;
        let length = stored.chars().count();
        if !rules.length.contains(&length) {
            return Err(self.invalid(contract, &length.to_string(), path));
        }
        Ok(stored.into())
    }

    pub(super) fn secret(&mut self, contract: &Contract, value: &Value, path: &KeyPath) -> Reading {
        let Some(text) = value.as_str().map(str::trim) else {
            self.wrong_type(contract, value, path);
            return Err(Refused::Firmly);
        };
        let finding = match text.parse::<Secret>() {
            Ok(secret) => return Ok(secret.sealed().into()),
            Err(_) if text.is_empty() && contract.nullable => return Ok(Json::Null),
            Err(error) if text.starts_with(Secret::PREFIX) => Finding::error(
                codes::MALFORMED_SECRET,
                format!("{} is not a whole encrypted value: {error}", subject(path)),
            )
            .with_help("copy it again, or encrypt the secret anew"),
            Err(_) => Finding::error(
                codes::PLAINTEXT_SECRET,
                format!("{} is a secret, and is not encrypted", subject(path)),
            )
            .with_help("encrypt it with the organization's secret, and write the `ENC:` value")
            .with_remedy(Remedy::EncryptSecret),
        };
        self.refuse(finding, path);
        Err(Refused::Firmly)
    }

    /// The current name of the enum value that `value` names, in any letter case.
    pub(super) fn variant(
        &mut self,
        variants: &[Variant],
        value: &Value,
        path: &KeyPath,
    ) -> Reading<String> {
        let written = value.as_str().map(str::trim);
        let Some((variant, spelling)) = written.and_then(|text| spelled_as(variants, text)) else {
            if let Some(name) = value.as_str().filter(|_| self.mode == Mode::Stored) {
                return Ok(name.to_owned());
            }
            let finding = self.no_such_variant(variants, value, path);
            return Err(self.refuse(finding, path));
        };
        let naming = variant.history.judge(&variant.name, spelling, self.target, path);
        // The latest release forgives a value that it has retired. Judging for an earlier one asks
        // whether every line takes effect there.
        let is_firm = matches!(naming, Naming::Unknown(_)) && self.target != Target::Latest;
        match self.admit(naming) {
            true => Ok(variant.name.clone()),
            false if is_firm => Err(Refused::Firmly),
            false => Err(Refused::Forgivable),
        }
    }

    fn no_such_variant(&self, variants: &[Variant], value: &Value, path: &KeyPath) -> Finding {
        const MOST_LISTED: usize = 12;
        let names: Vec<&str> =
            variants.iter().filter_map(|it| it.history.name_in(&it.name, self.target)).collect();
        let mut listed = names[..names.len().min(MOST_LISTED)].join(", ");
        if names.len() > MOST_LISTED {
            listed += &format!(" or {} more", names.len() - MOST_LISTED);
        }
        let (code, found) = match value.as_str() {
            Some(text) => (codes::INVALID_VALUE, quoted(text)),
            None => (codes::WRONG_TYPE, value.kind().to_owned()),
        };
        let help =
            match value.as_str().and_then(|text| self.suggestion(text, names.iter().copied())) {
                Some(nearest) => format!("did you mean \"{nearest}\"?"),
                None => "write one of these names, as a string".to_owned(),
            };
        let message = format!("{} must be one of {listed}, found {found}", subject(path));
        Finding::error(code, message).with_help(help)
    }
}

/// The variant that has `text` as its current or a former name, and that name.
pub(super) fn spelled_as<'v>(
    variants: &'v [Variant],
    text: &str,
) -> Option<(&'v Variant, &'v str)> {
    let current = variants.iter().map(|variant| (variant, variant.name.as_str()));
    let former = variants.iter().flat_map(|it| it.history.former_names().map(move |n| (it, n)));
    let exact = current.clone().find(|(_, name)| *name == text);
    exact.or_else(|| current.chain(former).find(|(_, name)| name.eq_ignore_ascii_case(text)))
}
