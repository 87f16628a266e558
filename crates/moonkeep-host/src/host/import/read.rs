//! Reading a snippet's table as a plugin's entry, and taking its secrets out.

use std::collections::HashSet;

use moonkeep_contract::{Mode, Reader, Secret};
use moonkeep_objects::codes::NOT_IMPORTABLE;
use moonkeep_objects::{Import, ObjectType, Owner};
use moonkeep_store::{EncryptionFormat, Plaintext};
use moonkeep_value::{Finding, KeyPath, Value, nearest};
use serde_json::Value as Json;

use super::files;
use crate::host::secret_slot::secret_fields;
use crate::{Catalog, Error, Host, codes};

/// Takes the place of a secret that is plain or cut off, so that the descriptor can say whether
/// the object would use it.
const STAND_IN: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// A valid entry.
pub(super) struct Entry {
    /// Where a plugin would have it.
    pub(super) path: KeyPath,
    /// Without secrets.
    pub(super) fields: Json,
    pub(super) secrets: Vec<(String, Plaintext)>,
    pub(super) hints: Vec<Finding>,
}

/// The type that a snippet for `table` has, if that may be imported.
pub(super) fn object_type<'a>(
    catalog: &'a Catalog,
    table: &str,
    wanted: Option<&ObjectType>,
) -> Result<&'a ObjectType, Box<Finding>> {
    let importable = catalog.object_types().iter().filter(|it| it.import() != Import::Never);
    let tables: Vec<&str> = importable.clone().map(ObjectType::table).collect();
    let Some(found) = importable.into_iter().find(|it| it.table() == table) else {
        let shown: String = table.chars().take(60).collect();
        let help = match nearest(&shown, tables.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("paste a snippet for one of {}", tables.join(", ")),
        };
        let message = format!("the snippet is for {shown:?}, which cannot be imported");
        return Err(Finding::error(NOT_IMPORTABLE, message).with_help(help).into());
    };
    match wanted.map(ObjectType::table).filter(|wanted| *wanted != table) {
        None => Ok(found),
        Some(wanted) => {
            let message = format!("the snippet is for `{table}`, and not for `{wanted}`");
            let help = format!("import it into `{table}`, or paste another");
            Err(Finding::error(codes::OTHER_TYPE, message).with_help(help).into())
        }
    }
}

impl Entry {
    pub(super) fn read(
        host: &Host,
        object_type: &ObjectType,
        mut value: Value,
    ) -> Result<Self, Vec<Finding>> {
        let list = KeyPath::from("CONFIG").join(object_type.table());
        let path = list.join(1);
        let mut openings = Vec::new();
        if let Value::Map(written) = &mut value {
            for field in secret_fields(object_type) {
                if let Some(Value::String(text)) = written.get_mut(field)
                    && !text.trim().is_empty()
                {
                    openings.push((field, open(host, text)));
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
        openings.retain(|(field, _)| !entry.fields[field].is_null());
        for (field, opening) in openings {
            fields[field] = Json::Null;
            match opening {
                Ok(secret) => secrets.push((field.to_owned(), secret)),
                Err(error) => {
                    hints.push(unusable(object_type, &entry.fields, field, &error, &path))
                }
            }
        }
        if hints.iter().any(Finding::is_error) {
            return Err(hints);
        }
        Ok(Self { path, fields, secrets, hints })
    }
}

fn open(host: &Host, text: &str) -> Result<Plaintext, Error> {
    // The form comes first: a plain or cut-off value is that on every machine.
    EncryptionFormat::of(text.trim())?;
    let secret: Secret = text.parse().map_err(|error| {
        let finding = Finding::error(codes::UNDECRYPTABLE, format!("it is malformed: {error}"));
        Error::Invalid(vec![finding.with_help("copy the whole value again")])
    })?;
    host.decrypt(&secret)
}

/// An error if the entry is not valid without this secret, and otherwise a warning.
fn unusable(
    object_type: &ObjectType,
    fields: &Json,
    field: &str,
    cause: &Error,
    path: &KeyPath,
) -> Finding {
    let (mut without, mut reader) = (fields.clone(), Reader::new(Mode::Forgiving));
    without[field] = Json::Null;
    let finding =
        match object_type.read_fields(&(&without).into(), path, Owner::Plugin, &mut reader) {
            Some(_) => {
                Finding::warning(codes::UNDECRYPTABLE, format!("`{field}` is dropped: {cause}"))
                    .with_help("after the import, store your own with `secret set`")
            }
            None => {
                Finding::error(codes::UNDECRYPTABLE, format!("`{field}` is unreadable: {cause}"))
                    .with_help(cause.hint().unwrap_or_default())
            }
        };
    finding.at(path.join(field))
}

/// The object's name, once it is certain that saving will take these fields.
pub(super) fn name_as_the_users(
    object_type: &ObjectType,
    fields: &Json,
) -> Result<String, Vec<Finding>> {
    let (path, mut reader) = (KeyPath::from(object_type.table()), Reader::new(Mode::UserInput));
    let fields = object_type.read_fields(&fields.into(), &path, Owner::User, &mut reader);
    let name = fields.and_then(|fields| Some(object_type.revive(&fields).ok()?.0));
    name.ok_or_else(|| reader.into_findings().into_iter().filter(Finding::is_error).collect())
}
