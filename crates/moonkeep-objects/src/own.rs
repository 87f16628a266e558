//! Checking what the user enters for an object of their own.

use moonkeep_contract::codes::{INVALID_VALUE, WRONG_TYPE};
use moonkeep_contract::{Id, Marker, Reader};
use moonkeep_value::{Finding, Remedy};
use serde_json::{Map, Value as Json};

use crate::{ObjectType, Owner, Stored};

impl ObjectType {
    /// Makes an object for the user from its `fields`, which have their Lua names. Give `reader`
    /// the mode [`UserInput`](moonkeep_contract::Mode::UserInput). `None` comes with an error there.
    ///
    /// The user's secrets belong in a secret store, so a secret among the fields is refused.
    pub fn create(&self, id: Id, fields: &Json, reader: &mut Reader<'_>) -> Option<Stored> {
        let mut secrets = self.contract().marked(fields);
        secrets.retain(|it| it.marker == Marker::Secret);
        for secret in &secrets {
            let message =
                format!("`{}` is a secret, and no field of the user's own object", secret.path);
            let finding = Finding::error(INVALID_VALUE, message)
                .with_help("leave it out, and put it in the secret store afterwards");
            reader.report(finding.with_remedy(Remedy::StoreSecret));
        }
        if !secrets.is_empty() {
            return None;
        }
        let fields = self.read_fields(&fields.into(), &self.table().into(), Owner::User, reader)?;
        Some(Stored::new(id, fields))
    }

    /// Like [`create`](Self::create), for `object` with the fields that `changes` has replaced. A
    /// `null` restores a field's default. Fields that this build does not know are kept.
    pub fn update(
        &self,
        object: &Stored,
        changes: &Json,
        reader: &mut Reader<'_>,
    ) -> Option<Stored> {
        let Json::Object(changes) = changes else {
            let finding = Finding::error(WRONG_TYPE, "the fields to change must have names");
            reader.report(finding.with_help("give them as a JSON object"));
            return None;
        };
        let is_known = |name: &str| self.contract().fields().iter().any(|it| it.name() == name);
        let (mut known, unknown): (Map<_, _>, Map<_, _>) =
            self.under_current_names(object).into_iter().partition(|(name, _)| is_known(name));
        known.extend(changes.clone());

        let mut updated = self.create(object.id, &known.into(), reader)?;
        if let Json::Object(fields) = &mut updated.fields {
            fields.extend(unknown);
        }
        Some(updated)
    }

    fn under_current_names(&self, object: &Stored) -> Map<String, Json> {
        let mut fields = object.fields.as_object().cloned().unwrap_or_default();
        for field in self.contract().fields() {
            for former in field.history().former_names() {
                if let Some(value) = fields.shift_remove(former) {
                    fields.entry(field.name()).or_insert(value);
                }
            }
        }
        // The object's struct may read a field under an alias.
        if let Ok((_, Json::Object(current))) = self.read_stored(&fields.clone().into()) {
            fields.extend(current);
        }
        fields
    }
}
