//! The organization's secret, and the values that are encrypted with it.

use moonkeep_contract::Secret;
use moonkeep_plugins::{DeploymentNames, OrganizationSecret};
use moonkeep_store::{ErrorKind, OrganizationKey, Plaintext};
use moonkeep_value::{Finding, KeyPath, Severity};
use serde_json::Value as Json;

use super::{Contribution, Loader};
use crate::catalog::Catalog;
use crate::codes;
use crate::error::Error;

/// Whether loading a plugin tries its encrypted values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decryption {
    /// A host decrypts only on request.
    Never,
    WherePossible,
    Demanded,
}

impl Loader {
    /// It is read anew each time, so a changed secret counts at once and none stays in memory.
    pub(crate) fn organization_key(&self) -> Result<OrganizationKey, Error> {
        let policy = self.policy();
        if let Some(fault) = policy.as_ref().and_then(|policy| policy.secret_fault()) {
            let place = fault.location.as_ref().map(|it| format!("{}: ", it.file));
            let message = format!("{}{}", place.unwrap_or_default(), fault.message);
            let help = fault.help.as_deref().unwrap_or_default();
            let hint = format!("{help}; the key is `config_encryption_secret`");
            return Err(moonkeep_store::Error::new(ErrorKind::InvalidKey, message, hint).into());
        }
        let Some(secret) = policy.as_ref().and_then(|policy| policy.secret()) else {
            return Err(Error::NoOrganizationSecret { hint: self.where_the_secret_goes() });
        };
        parse_key(secret)
    }

    /// Opens a value with the organization's secret, or else with the one that it is replacing.
    pub(crate) fn decrypt(&self, secret: &Secret) -> Result<Plaintext, Error> {
        self.organization_key()?.decrypt(secret.sealed()).or_else(|error| {
            match self.policy().as_ref().and_then(|policy| policy.previous_secret()) {
                Some(previous) => {
                    Ok(parse_key(previous)?.decrypt(secret.sealed()).map_err(|_| error)?)
                }
                None => Err(error.into()),
            }
        })
    }

    fn where_the_secret_goes(&self) -> String {
        let Some(names) = self.catalog.role::<DeploymentNames>() else {
            return "bind `DeploymentNames` as a role of the catalog".to_owned();
        };
        let folder = names.policy_folders(&self.environment).pop().unwrap_or_default();
        format!(
            "put the line `config_encryption_secret: SECRET` in {}, or set {}",
            folder.join("config_encryption_secret.yaml").display(),
            names.secret_variable()
        )
    }

    /// What trying the encrypted values of one plugin shows.
    pub(crate) fn try_decrypting(&self, contribution: &Contribution) -> Vec<Finding> {
        if self.decryption == Decryption::Never {
            return Vec::new();
        }
        let values = encrypted_values(&self.catalog, contribution);
        let Some((first, _)) = values.first() else { return Vec::new() };
        let key = match self.organization_key() {
            Ok(key) => key,
            Err(error) => return vec![self.not_decrypted(values.len(), &error).at(first.clone())],
        };
        let faults = values.into_iter().filter_map(|(path, value)| {
            let error = key.decrypt(value.sealed()).err()?;
            let message = format!("`{path}` does not decrypt: {error}");
            Some(Finding::error(codes::UNDECRYPTABLE, message).with_help(error.hint()).at(path))
        });
        faults.collect()
    }

    fn not_decrypted(&self, count: usize, cause: &Error) -> Finding {
        let is_excused = matches!(cause, Error::NoOrganizationSecret { .. })
            && self.decryption != Decryption::Demanded;
        let severity = if is_excused { Severity::Note } else { Severity::Error };
        let values = match count {
            1 => "1 encrypted value has the right form, but was".to_owned(),
            _ => format!("{count} encrypted values have the right form, but were"),
        };
        let message = format!("{values} not decrypted: {cause}");
        Finding::new(severity, codes::NOT_DECRYPTED, message)
            .with_help(cause.hint().unwrap_or_default())
    }
}

fn parse_key(secret: &OrganizationSecret) -> Result<OrganizationKey, Error> {
    secret.expose().parse().map_err(|error: moonkeep_store::Error| {
        let message = format!("{}: {error}", secret.origin());
        moonkeep_store::Error::new(ErrorKind::InvalidKey, message, error.hint()).into()
    })
}

/// The encrypted values in `data`, which lies at `path`. This goes by their form and not by a
/// contract, since a map of plain strings can hold one too.
pub(crate) fn secrets_in(data: &Json, path: &KeyPath, found: &mut Vec<(KeyPath, Secret)>) {
    match data {
        Json::String(text) => found.extend(text.parse().map(|secret| (path.clone(), secret))),
        Json::Array(items) => items.iter().for_each(|item| secrets_in(item, path, found)),
        Json::Object(entries) => {
            entries.iter().for_each(|(key, it)| secrets_in(it, &path.join(key.as_str()), found));
        }
        _ => {}
    }
}

fn encrypted_values(catalog: &Catalog, contribution: &Contribution) -> Vec<(KeyPath, Secret)> {
    let Contribution { settings, tables, .. } = contribution;
    let claims = settings.claims().iter();
    let claims = claims.filter_map(|(key, claim)| Some((claim.value(), settings.path_of(key)?)));
    let entries =
        catalog.objects().tables().filter_map(|(it, _)| tables.get(it)).flat_map(|it| it.entries());
    let mut found = Vec::new();
    for (data, path) in claims.chain(entries.map(|(entry, path)| (&entry.fields, path))) {
        secrets_in(data, path, &mut found);
    }
    found
}
