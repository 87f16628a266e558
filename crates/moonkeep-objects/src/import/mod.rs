//! Turning someone else's snippet into an object that the user can own.

mod entry;
mod files;
mod importing;
mod locate;

use std::any::Any;
use std::fmt;

use moonkeep_contract::{Contract, Id, Mode, Reader, Secret};
use moonkeep_snippet::Limits;
use moonkeep_value::{Finding, KeyPath, Severity, Source, Value, nearest};
use serde_json::Value as Json;

use self::entry::Entry;
pub use self::importing::Importing;
pub(crate) use self::importing::change;
use self::locate::SnippetSource;
use crate::{Descriptor, Import, ObjectType, Registry, codes};

type SecretCheck<'a> = Box<dyn Fn(&str) -> Result<(), Box<Finding>> + 'a>;
type Exists<'a> = Box<dyn Fn(&str, Id) -> bool + 'a>;
type Review<'a> = Box<dyn Fn(&Json, &mut Importing<'_>) -> Option<Json> + 'a>;

/// Reads snippets as data. It runs nothing, stores nothing, and looks up nothing that they name.
#[must_use]
pub struct Importer<'a> {
    registry: &'a Registry,
    limits: Limits,
    table: Option<&'a str>,
    check_secret: SecretCheck<'a>,
    exists: Exists<'a>,
    /// Each with the table that it is for.
    reviews: Vec<(&'static str, Review<'a>)>,
    app: &'a dyn Any,
}

/// A snippet for a type that may be imported. Its fields are not yet checked.
#[must_use]
pub struct ParsedSnippet<'a> {
    importer: &'a Importer<'a>,
    object_type: &'a ObjectType,
    value: Value,
    source: SnippetSource,
}

/// A snippet's object as the user would own it. Show it to them, and once they agree, pass its
/// fields to [`ObjectType::create`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Imported {
    /// Its table.
    pub table: &'static str,
    /// What people call it.
    pub name: String,
    /// Its fields, without secrets.
    pub fields: Json,
    /// Its secrets by field, still encrypted. They belong in the user's secret store.
    pub secrets: Vec<(String, Secret)>,
    /// The hosts that it would send requests to, and with them its secrets.
    pub hosts: Vec<String>,
    /// What is dropped, or will not work here.
    pub hints: Vec<Finding>,
    contract: Contract,
}

impl<'a> Importer<'a> {
    /// Takes a snippet for any type of `registry` that may be imported, within the default limits.
    pub fn new(registry: &'a Registry) -> Self {
        Self {
            registry,
            limits: Limits::default(),
            table: None,
            check_secret: Box::new(|_| Ok(())),
            exists: Box::new(|_, _| true),
            reviews: Vec::new(),
            app: &(),
        }
    }

    /// Bounds the snippet.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Refuses a snippet for any other table.
    pub fn table(self, table: &'a str) -> Self {
        Self { table: Some(table), ..self }
    }

    /// Asks `check` whether the text of a secret field can be decrypted here. If not, the secret is
    /// dropped, and an object that needs it is refused. Otherwise only its form is checked.
    pub fn check_secrets(self, check: impl Fn(&str) -> Result<(), Box<Finding>> + 'a) -> Self {
        Self { check_secret: Box::new(check), ..self }
    }

    /// Warns of each reference for whose table and `Id` `exists` is false.
    pub fn check_references(self, exists: impl Fn(&str, Id) -> bool + 'a) -> Self {
        Self { exists: Box::new(exists), ..self }
    }

    /// Runs `review` on each `T` after [`Descriptor::import`], for checks that need the app's state.
    pub fn review<T: Descriptor>(
        mut self,
        review: impl Fn(&mut T, &mut Importing<'_>) + 'a,
    ) -> Self {
        let erased: Review<'a> = Box::new(move |fields, it| change(fields, it, &review));
        self.reviews.push((T::TABLE, erased));
        self
    }

    /// Supplies [`Importing::app`].
    #[doc(hidden)]
    pub fn app(self, app: &'a dyn Any) -> Self {
        Self { app, ..self }
    }

    /// Reads a snippet's syntax and finds its type. If your app has settings that permit imports,
    /// check [`ObjectType::import_permissions`] before you go on.
    ///
    /// # Errors
    /// The text is no snippet, or is for a table that cannot be imported.
    pub fn parse(&self, snippet: &Source) -> Result<ParsedSnippet<'_>, Vec<Finding>> {
        let source = SnippetSource::new(self.registry, snippet);
        let parsed =
            self.limits.parse(snippet.text()).map_err(|it| source.locate([it.to_finding()]))?;
        let object_type =
            self.importable(parsed.table()).map_err(|it| source.locate([source.at_head(*it)]))?;
        Ok(ParsedSnippet { importer: self, object_type, value: parsed.into_value(), source })
    }

    fn importable(&self, table: &str) -> Result<&'a ObjectType, Box<Finding>> {
        let types =
            self.registry.object_types().iter().filter(|it| it.import_rule() != Import::Never);
        let Some(found) = types.clone().find(|it| it.table() == table) else {
            return Err(not_importable(table, types.map(ObjectType::table).collect()).into());
        };
        let Some(wanted) = self.table.filter(|wanted| *wanted != table) else { return Ok(found) };
        let message = format!("the snippet is for `{table}`, and not for `{wanted}`");
        let help = format!("import it into `{table}`, or paste another");
        Err(Finding::error(codes::OTHER_TYPE, message).with_help(help).into())
    }

    /// The findings have key paths, and no lines yet.
    fn make_local(&self, object_type: &ObjectType, value: Value) -> Result<Imported, Vec<Finding>> {
        let (table, contract) = (object_type.table(), object_type.contract());
        let Entry { path, fields, secrets, mut hints } =
            Entry::read(object_type, value, &self.check_secret)?;

        let mut importing = Importing::new(self.app);
        let mut fields = (object_type.make_local)(&fields, &mut importing);
        for (_, review) in self.reviews.iter().filter(|(wanted, _)| *wanted == table) {
            fields = fields.and_then(|fields| review(&fields, &mut importing));
        }
        let Some(fields) = fields.map(|it| contract.tidied(it)) else {
            let cause = format!("these are not the fields of `{table}`");
            return Err(vec![Finding::error(codes::NOT_IMPORTABLE, cause)]);
        };
        let Importing { hosts, home_folders, hints: said, .. } = importing;
        let said: Vec<Finding> = said.into_iter().map(|it| inside(&path, it)).collect();
        if said.iter().any(Finding::is_error) {
            return Err(said);
        }

        let (name, contract) = (String::new(), contract.clone());
        let mut imported = Imported { table, name, fields, secrets, hosts, hints: said, contract };
        imported.drop_foreign_files(&home_folders);
        let Imported { contract, fields, .. } = &imported;
        hints.extend(self.registry.dangling_references(contract, fields, &path, &self.exists));
        imported.hints.splice(..0, hints);
        imported.name = name_as_the_users(object_type, &imported.fields)?;
        Ok(imported)
    }
}

impl<'a> ParsedSnippet<'a> {
    /// The type of its object.
    pub fn object_type(&self) -> &'a ObjectType {
        self.object_type
    }

    /// Checks its object as a plugin's entry, and makes that fit for the user.
    ///
    /// # Errors
    /// The object is not valid, or its descriptor or a review refuses it.
    pub fn import(self) -> Result<Imported, Vec<Finding>> {
        let Self { importer, object_type, value, source } = self;
        let mut imported =
            importer.make_local(object_type, value).map_err(|it| source.locate(it))?;
        imported.hints = source.locate(imported.hints);
        Ok(imported)
    }
}

impl Imported {
    /// What the user agrees to by importing it: a note for each file, host and secret.
    pub fn notes(&self) -> Vec<Finding> {
        let note = |code, message| Finding::new(Severity::Note, code, message);
        let receivers = match self.hosts.as_slice() {
            [] => String::new(),
            hosts => format!(", and sent to {}", hosts.join(" and ")),
        };
        let files = (self.files().into_iter())
            .map(|file| note(codes::NAMED_FILE, format!("it uses the file {file}")));
        let hosts = (self.hosts.iter())
            .map(|host| note(codes::NAMED_HOST, format!("it sends data to {host}")));
        let secrets = self.secrets.iter().map(|(field, _)| {
            note(codes::NAMED_SECRET, format!("its `{field}` is kept as your secret{receivers}"))
        });
        files.chain(hosts).chain(secrets).collect()
    }
}

fn not_importable(table: &str, importable: Vec<&str>) -> Finding {
    let shown: String = table.chars().take(60).collect();
    let help = match nearest(&shown, importable.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("paste a snippet for one of {}", importable.join(", ")),
    };
    let message = format!("the snippet is for {shown:?}, which cannot be imported");
    Finding::error(codes::NOT_IMPORTABLE, message).with_help(help)
}

/// Makes the path of a finding, which starts at the object, start where `object` does.
fn inside(object: &KeyPath, mut finding: Finding) -> Finding {
    if let Some(relative) = &mut finding.path {
        *relative = object.keys().iter().chain(relative.keys()).cloned().collect();
    }
    finding
}

/// The object's name, once it is certain that the user's own object can have these fields.
fn name_as_the_users(object_type: &ObjectType, fields: &Json) -> Result<String, Vec<Finding>> {
    let mut reader = Reader::new(Mode::UserInput);
    let object = object_type.create(Id::NIL, fields, &mut reader);
    let name = object.and_then(|it| Some(object_type.read_stored(&it.fields).ok()?.0));
    name.ok_or_else(|| reader.into_findings().into_iter().filter(Finding::is_error).collect())
}

impl fmt::Debug for Importer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Importer").field("limits", &self.limits).finish_non_exhaustive()
    }
}

/// Leaves out the fields, which may hold a secret in the clear.
impl fmt::Debug for ParsedSnippet<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = self.object_type.table();
        formatter.debug_struct("ParsedSnippet").field("table", &table).finish_non_exhaustive()
    }
}

impl fmt::Debug for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Imported");
        fields.field("table", &self.table).field("name", &self.name).field("hints", &self.hints);
        fields.finish_non_exhaustive()
    }
}
