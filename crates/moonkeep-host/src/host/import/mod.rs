//! Making someone else's snippet the user's own object, in two steps: a preview, then consent.

mod files;
mod read;

use moonkeep_contract::{Id, redact};
use moonkeep_objects::{Import, Imported, ObjectType};
use moonkeep_snippet::Limits;
use moonkeep_store::Plaintext;
use moonkeep_value::{Finding, Severity, Source};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::Host;
use super::read::require_true;
use super::secret_slot::own_name;
use crate::load::SnippetSource;
use crate::review::dangling_references;
use crate::{Action, Error, codes};

/// How to read a snippet. By default, one of any type is taken, within the default limits.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    table: Option<String>,
    limits: Limits,
}

/// What an import would do, or has done.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ImportReport {
    /// The object's table.
    pub table: String,
    /// Its `Id` here, which is fresh.
    pub id: Id,
    /// What people call it.
    pub name: String,
    /// Its fields, under their Lua names.
    pub fields: Json,
    /// The local files that it attaches. Before saving, nobody has looked whether they exist.
    pub files: Vec<String>,
    /// The hosts that it sends requests to.
    pub hosts: Vec<String>,
    /// The fields whose secrets go to the secret store, and from there to those hosts.
    pub secrets: Vec<String>,
    /// All of that as notes, and as warnings what is dropped or will not work here.
    pub hints: Vec<Finding>,
    /// Whether the object is saved.
    pub saved: bool,
}

/// An import that waits for the user's consent. Dropping it leaves no trace.
#[derive(Debug)]
#[must_use = "nothing is stored before `Host::import`"]
pub struct PendingImport {
    preview: ImportReport,
    local: Imported,
    secrets: Vec<(String, Plaintext)>,
}

impl ImportOptions {
    /// Refuses a snippet for any other table.
    pub fn table(self, table: &str) -> Self {
        Self { table: Some(table.to_owned()), ..self }
    }

    /// Bounds the snippet.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

impl PendingImport {
    /// What to show the user.
    pub fn preview(&self) -> &ImportReport {
        &self.preview
    }
}

impl Host {
    /// Reads a snippet as data, and says what importing it would do. Nothing is run or stored, no
    /// file that it names is looked up, and no server is contacted.
    ///
    /// # Errors
    /// Importing is not permitted, or the snippet is not valid; its findings then have lines.
    pub fn preview_import(
        &self,
        snippet: &Source,
        options: &ImportOptions,
    ) -> Result<PendingImport, Error> {
        self.require(Action::ImportObject)?;
        let source = SnippetSource::new(self.catalog(), snippet);
        let refusal = |findings| Error::Invalid(source.locate(findings));

        let parsed = options.limits.parse(snippet.text());
        let parsed = parsed.map_err(|error| refusal(vec![error.to_finding()]))?;
        let wanted = options.table.as_ref().map(|it| self.catalog().object_type(it)).transpose()?;
        let object_type = read::object_type(self.catalog(), parsed.table(), wanted);
        let object_type = object_type.map_err(|finding| refusal(vec![source.at_head(*finding)]))?;
        permissions(object_type).try_for_each(|key| require_true(self.get(key)?))?;

        let entry = read::Entry::read(self, object_type, parsed.into_value()).map_err(refusal)?;
        let read::Entry { path, fields, secrets, mut hints } = entry;
        let inside = |mut findings: Vec<Finding>| {
            for relative in findings.iter_mut().filter_map(|it| it.path.as_mut()) {
                *relative = path.keys().iter().chain(relative.keys()).cloned().collect();
            }
            findings
        };
        let mut local = object_type.make_local(&fields, self).map_err(|it| refusal(inside(it)))?;
        files::drop_foreign(object_type, &mut local);
        let snapshot = self.snapshot();
        let exists = |table: &str, id| {
            self.catalog().object_type(table).is_ok_and(|it| snapshot.view.object(it, id).is_some())
        };
        let (contract, fields) = (object_type.contract(), &local.fields);
        hints.extend(dangling_references(self.catalog(), contract, fields, &path, exists));
        hints.extend(inside(std::mem::take(&mut local.hints)));
        local.hints = source.locate(hints);

        let name = read::name_as_the_users(object_type, &local.fields).map_err(refusal)?;
        let preview = report(object_type, Id::random(), name, &local, &secrets);
        Ok(PendingImport { preview, local, secrets })
    }

    /// Saves an import that the user has agreed to. Only now are its local files looked up, and
    /// the missing ones dropped.
    ///
    /// # Errors
    /// Importing is no longer permitted, or the object or a secret cannot be stored. Neither is then.
    pub fn import(&self, pending: PendingImport) -> Result<ImportReport, Error> {
        let PendingImport { preview: ImportReport { table, id, name, .. }, mut local, secrets } =
            pending;
        let object_type = self.catalog().object_type(&table)?;
        files::drop_missing(object_type, &mut local, self.home().root());
        self.edit(|edit| {
            edit.require(self.catalog().permissions(Action::ImportObject))?;
            edit.require(permissions(object_type))?;
            edit.insert_object(object_type, id, &local.fields)?;
            let named = secrets.iter().map(|(field, it)| (own_name(&table, id, field), it.clone()));
            edit.secrets.added.extend(named);
            Ok(())
        })?;
        Ok(ImportReport { saved: true, ..report(object_type, id, name, &local, &secrets) })
    }
}

fn permissions(object_type: &ObjectType) -> impl Iterator<Item = &'static str> {
    let to_import = if let Import::Allowed(keys) = object_type.import() { keys } else { &[] };
    to_import.iter().chain(object_type.add_permissions()).copied()
}

fn report(
    object_type: &ObjectType,
    id: Id,
    name: String,
    local: &Imported,
    secrets: &[(String, Plaintext)],
) -> ImportReport {
    let note = |code, message| Finding::new(Severity::Note, code, message);
    let (files, hosts) = (files::named(object_type, &local.fields), local.hosts.clone());
    let secrets: Vec<String> = secrets.iter().map(|(field, _)| field.clone()).collect();
    let receivers = if hosts.is_empty() {
        String::new()
    } else {
        format!(", and sent to {}", hosts.join(" and "))
    };

    let mut hints = local.hints.clone();
    hints.extend(files.iter().map(|it| note(codes::NAMED_FILE, format!("it uses the file {it}"))));
    hints.extend(hosts.iter().map(|it| note(codes::NAMED_HOST, format!("it sends data to {it}"))));
    hints.extend(secrets.iter().map(|field| {
        note(codes::NAMED_SECRET, format!("its `{field}` is kept as your secret{receivers}"))
    }));
    let (table, fields) = (object_type.table().to_owned(), redact(&local.fields));
    ImportReport { table, id, name, fields, files, hosts, secrets, hints, saved: false }
}
