//! Making someone else's snippet the user's own object, in two steps: a preview, then consent.

use std::path::Path;

use moonkeep_contract::{Found, Id, redact};
use moonkeep_objects::{Descriptor, Imported, Importer, Importing};
use moonkeep_plugins::disk;
use moonkeep_snippet::Limits;
use moonkeep_store::{EncryptionFormat, Plaintext};
use moonkeep_value::{Finding, Source};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::{Action, CatalogBuilder};
use crate::codes;
use crate::error::Error;
use crate::host::Host;
use crate::host::pending_secrets::own_name;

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
    imported: Imported,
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

/// Adds one of the app's reviews to an importer.
type AddReview = Box<dyn for<'a> Fn(Importer<'a>, &'a Host) -> Importer<'a> + Send + Sync>;

impl CatalogBuilder {
    /// Runs `review` on each imported `T` after [`Descriptor::import`], for checks that need the
    /// host, such as whether what the object names is allowed here.
    pub fn review_import<T: Descriptor>(
        mut self,
        review: fn(&mut T, &Host, &mut Importing<'_>),
    ) -> Self {
        let mut reviews: Vec<AddReview> = self.take_role().unwrap_or_default();
        reviews.push(Box::new(move |importer, host| {
            importer.review(move |object, importing| review(object, host, importing))
        }));
        self.role(reviews)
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
        let (catalog, now) = (self.catalog(), self.snapshot());
        let exists = |table: &str, id| now.view.objects[table].iter().any(|it| it.id == id);
        let mut importer = (Importer::new(catalog.objects()).limits(options.limits).app(self))
            .check_secrets(|text| self.check_secret(text))
            .check_references(exists);
        if let Some(table) = &options.table {
            importer = importer.table(catalog.object_type(table)?.table());
        }
        for add_review in catalog.role::<Vec<AddReview>>().into_iter().flatten() {
            importer = add_review(importer, self);
        }

        let parsed = importer.parse(snippet).map_err(Error::Invalid)?;
        now.view.require(catalog, parsed.object_type().import_permissions())?;
        let imported = parsed.import().map_err(Error::Invalid)?;
        let secrets =
            imported.secrets.iter().map(|(field, it)| Ok((field.clone(), self.decrypt(it)?)));
        let secrets = secrets.collect::<Result<_, Error>>()?;
        Ok(PendingImport { preview: report(Id::random(), &imported), imported, secrets })
    }

    /// Saves an import that the user has agreed to. Only now are its local files looked up, and
    /// the missing ones dropped.
    ///
    /// # Errors
    /// Importing is no longer permitted, or the object or a secret cannot be stored. Neither is then.
    pub fn import(&self, pending: PendingImport) -> Result<ImportReport, Error> {
        let PendingImport { preview: ImportReport { table, id, .. }, mut imported, secrets } =
            pending;
        let object_type = self.catalog().object_type(&table)?;
        imported.drop_missing_files(|file| match Path::new(file) {
            path if path.is_absolute() => path.is_file(),
            _ => matches!(disk::look_up(self.home().root(), file), Found::File(_)),
        });
        self.edit(|edit| {
            edit.require(self.catalog().permissions(Action::ImportObject))?;
            edit.require(object_type.import_permissions())?;
            edit.put_object(object_type, |reader| {
                object_type.create(id, &imported.fields, reader)
            })?;
            let named = secrets.into_iter().map(|(field, it)| (own_name(&table, id, &field), it));
            edit.secrets.added.extend(named);
            Ok(())
        })?;
        Ok(ImportReport { saved: true, ..report(id, &imported) })
    }

    /// Says whether this machine can decrypt `text`. The form comes first, because a plain or
    /// cut-off value is that on every machine.
    fn check_secret(&self, text: &str) -> Result<(), Box<Finding>> {
        let check = || -> Result<(), Error> {
            EncryptionFormat::of(text.trim())?;
            // The importer reports what is malformed.
            text.parse().map_or(Ok(()), |secret| self.decrypt(&secret).map(drop))
        };
        check().map_err(|error| {
            let finding = Finding::error(codes::UNDECRYPTABLE, error.to_string());
            finding.with_help(error.hint().unwrap_or_default()).into()
        })
    }
}

fn report(id: Id, imported: &Imported) -> ImportReport {
    ImportReport {
        table: imported.table.to_owned(),
        id,
        name: imported.name.clone(),
        fields: redact(&imported.fields),
        files: imported.files(),
        hosts: imported.hosts.clone(),
        secrets: imported.secrets.iter().map(|(field, _)| field.clone()).collect(),
        hints: [imported.hints.clone(), imported.notes()].concat(),
        saved: false,
    }
}
