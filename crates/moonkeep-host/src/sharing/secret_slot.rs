//! Whose secret a field holds, and under which name the user's is stored.

use moonkeep_contract::{Id, Secret};
use moonkeep_objects::{ObjectType, UserSecret};
use moonkeep_store::SecretName;

use crate::catalog::Catalog;
use crate::error::{Error, ItemKind};
use crate::host::pending_secrets::own_name;
use crate::pass::{Object, View};
use crate::sharing::{SecretEntry, SecretState};

/// One secret field of one object that is in force.
pub(super) struct Slot<'a> {
    catalog: &'a Catalog,
    view: &'a View,
    object_type: &'a ObjectType,
    pub(super) object: &'a Object,
    pub(super) field: &'a str,
}

impl<'a> Slot<'a> {
    pub(super) fn find(
        catalog: &'a Catalog,
        view: &'a View,
        table: &str,
        id: Id,
        field: &str,
    ) -> Result<Self, Error> {
        let object_type = catalog.object_type(table)?;
        let object = view.object(object_type, id)?;
        Ok(Self { catalog, view, object_type, object, field: secret_field(object_type, field)? })
    }

    pub(super) fn all(catalog: &'a Catalog, view: &'a View) -> impl Iterator<Item = Self> {
        catalog.object_types().iter().flat_map(move |object_type| {
            view.objects(object_type).iter().flat_map(move |object| {
                let slot = move |field| Self { catalog, view, object_type, object, field };
                object_type.secret_fields().map(slot)
            })
        })
    }

    pub(super) fn managed(&self) -> Option<Secret> {
        self.object.origin.plugin.and(self.object.fields[self.field].as_str()?.parse().ok())
    }

    /// Where the user's secret is stored: under this object, and then under those that share it.
    /// There is no such place if the user may not have one.
    pub(super) fn names(&self) -> Vec<SecretName> {
        let name = |it: &Self| own_name(it.object_type.table(), it.object.id, it.field);
        let Some(plugin) = self.object.origin.plugin else { return vec![name(self)] };
        let names: Vec<SecretName> = match self.user_secret() {
            UserSecret::Allowed => vec![name(self)],
            UserSecret::Shared => {
                let shares = |it: &Self| {
                    it.object.origin.plugin == Some(plugin)
                        && it.field == self.field
                        && !std::ptr::eq(it.object, self.object)
                        && it.user_secret() == UserSecret::Shared
                };
                let others = Self::all(self.catalog, self.view).filter(shares);
                std::iter::once(name(self)).chain(others.map(|it| name(&it))).collect()
            }
            _ => Vec::new(),
        };
        let record = self.view.state.plugins.iter().find(|it| it.id == plugin && !it.dormant);
        let owned = |name: SecretName| {
            Some(name.owned_by(plugin.to_string(), record?.place.authority.to_string()))
        };
        names.into_iter().filter_map(owned).collect()
    }

    fn user_secret(&self) -> UserSecret {
        match self.managed() {
            Some(_) => UserSecret::Forbidden,
            None => self.object_type.user_secret(&self.object.fields, self.field),
        }
    }

    pub(super) fn entry(&self, is_stored: bool) -> Option<SecretEntry> {
        let state = match (self.managed(), is_stored, self.object.origin.plugin) {
            (Some(_), ..) => SecretState::Managed,
            (_, true, _) => SecretState::Stored,
            (.., Some(_)) if !self.names().is_empty() => SecretState::Wanted,
            _ => return None,
        };
        Some(SecretEntry {
            table: self.object_type.table().to_owned(),
            id: self.object.id,
            name: Some(self.object.name.clone()),
            field: self.field.to_owned(),
            state,
            origin: self.object.origin.clone(),
        })
    }
}

pub(super) fn secret_field<'a>(
    object_type: &'a ObjectType,
    wanted: &str,
) -> Result<&'a str, Error> {
    let mut fields = object_type.secret_fields();
    fields.clone().find(|field| field.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let nearest = moonkeep_value::nearest(wanted, fields.clone()).or_else(|| fields.next());
        let (name, nearest) = (wanted.to_owned(), nearest.map(str::to_owned));
        Error::Unknown { kind: ItemKind::SecretField, name, nearest }
    })
}
