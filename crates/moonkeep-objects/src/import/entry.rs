//! Reading a snippet's table as a plugin's entry, and taking its secrets out.

use std::collections::HashSet;

use moonkeep_contract::{Mode, Reader, Secret};
use moonkeep_value::{Finding, KeyPath, Remedy, Value};
use serde_json::Value as Json;

use super::{SecretCheck, files};
use crate::{ObjectType, Owner, codes};

/// Takes the place of a secret that is plain or cut off, so that the descriptor can say whether
/// the object would use it.
const STAND_IN: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// A valid entry.
pub(super) struct Entry {
    /// Where a plugin would have it.
    pub(super) path: KeyPath,
    /// Without secrets.
    pub(super) fields: Json,
    pub(super) secrets: Vec<(String, Secret)>,
    pub(super) hints: Vec<Finding>,
}

impl Entry {
    pub(super) fn read(
        object_type: &ObjectType,
        mut value: Value,
        check: &SecretCheck<'_>,
    ) -> Result<Self, Vec<Finding>> {
        let list = KeyPath::from("CONFIG").join(object_type.table());
        let path = list.join(1);
        let mut taken = Vec::new();
        if let Value::Map(written) = &mut value {
            for field in object_type.secret_fields() {
                if let Some(Value::String(text)) = written.get_mut(field)
                    && !text.trim().is_empty()
                {
                    taken.push((field, check(text).and_then(|()| parse_secret(text))));
                    STAND_IN.clone_into(text);
                }
            }
        }
        let garbled = files::garbled(object_type, &value, &path);

        let mut reader = Reader::new(Mode::Forgiving);
        let reading = object_type.read_table(&Value::List(vec![value]), &list, &mut reader);
        let mut hints = reader.into_findings();
        // The reader only sees that such a path is not valid, and not why.
        let explained: HashSet<_> = garbled.iter().map(|it| it.path.clone()).collect();
        hints.retain(|it| it.is_error() || !explained.contains(&it.path));
        hints.extend(garbled);
        let Some((entry, _)) = reading.entries().first() else { return Err(hints) };

        let (mut fields, mut secrets) = (entry.fields.clone(), Vec::new());
        taken.retain(|(field, _)| !entry.fields[field].is_null());
        for (field, secret) in taken {
            fields[field] = Json::Null;
            match secret {
                Ok(secret) => secrets.push((field.to_owned(), secret)),
                Err(cause) => {
                    hints.push(unusable(object_type, &entry.fields, field, *cause, &path))
                }
            }
        }
        if hints.iter().any(Finding::is_error) {
            return Err(hints);
        }
        Ok(Self { path, fields, secrets, hints })
    }
}

fn parse_secret(text: &str) -> Result<Secret, Box<Finding>> {
    text.parse().map_err(|error| {
        let finding = Finding::error(codes::UNDECRYPTABLE, format!("it is malformed: {error}"));
        finding.with_help("copy the whole value again").into()
    })
}

/// An error if the entry is not valid without this secret, and otherwise a warning.
fn unusable(
    object_type: &ObjectType,
    fields: &Json,
    field: &str,
    Finding { message: cause, help, .. }: Finding,
    path: &KeyPath,
) -> Finding {
    let (mut without, mut reader) = (fields.clone(), Reader::new(Mode::Forgiving));
    without[field] = Json::Null;
    let is_optional =
        object_type.read_fields(&(&without).into(), path, Owner::Plugin, &mut reader).is_some();
    let finding = if is_optional {
        Finding::warning(codes::UNDECRYPTABLE, format!("`{field}` is dropped: {cause}"))
            .with_help("after the import, put your own in the secret store")
            .with_remedy(Remedy::StoreSecret)
    } else {
        Finding::error(codes::UNDECRYPTABLE, format!("`{field}` is unreadable: {cause}"))
            .with_help(help.unwrap_or_default())
    };
    finding.at(path.join(field))
}
