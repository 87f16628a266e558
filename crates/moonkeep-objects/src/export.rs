//! Writing one of the user's objects as a snippet.

use std::collections::HashSet;

use moonkeep_contract::{Contract, Id, Marker, Mode, PluginPath, Reader, Secret, Target};
use moonkeep_snippet::Writer;
use moonkeep_value::{Finding, KeyPath, Remedy};
use serde_json::{Map, Value as Json};

use crate::table::ID;
use crate::{Descriptor, ObjectType, Owner, Stored, codes};

/// How to export. By default that is for the latest release, without secrets and without files.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ExportOptions {
    target: Target,
    bundles_files: bool,
    secrets: Vec<(String, Secret)>,
}

impl ExportOptions {
    /// Writes only what this release reads.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Has the snippet name the object's files by places inside a plugin. Copying them there, as
    /// [`Exported::files`] lists them, is up to you.
    pub fn bundle_files(self, bundles_files: bool) -> Self {
        Self { bundles_files, ..self }
    }

    /// Shares an encrypted value in a secret `field`. All other secret fields stay empty.
    pub fn secret(mut self, field: &str, secret: Secret) -> Self {
        self.secrets.push((field.to_owned(), secret));
        self
    }
}

/// An export under way, as [`Descriptor::export`] sees it.
#[derive(Debug)]
pub struct Exporting {
    id: Id,
    own_id: Id,
    target: Target,
    bundles_files: bool,
    writer: Writer,
    omitted: Vec<String>,
    files: Vec<(PluginPath, PluginPath)>,
    /// The places of `files` in lower case, since many file systems ignore case.
    taken: HashSet<String>,
    findings: Vec<Finding>,
}

/// An object as a snippet.
#[derive(Clone)]
#[non_exhaustive]
pub struct Exported {
    /// The `Id` that the snippet gives it.
    pub id: Id,
    /// The text, without a final line break.
    pub snippet: String,
    /// Each file that the snippet expects inside its plugin: where it is, and where it belongs.
    pub files: Vec<(PluginPath, PluginPath)>,
    /// What the snippet cannot say for the targeted release.
    pub hints: Vec<Finding>,
}

impl Exporting {
    /// The `Id` that the snippet will have.
    pub fn id(&self) -> Id {
        self.id
    }

    /// Gives the snippet the object's own `Id`, and not a fresh one.
    pub fn keep_id(&mut self) {
        self.id = self.own_id;
    }

    /// Leaves a field out. One that is `None` is left out anyway.
    pub fn omit(&mut self, field: &str) {
        self.omitted.push(field.to_owned());
    }

    /// Puts a comment above the snippet.
    pub fn comment(&mut self, text: &str) {
        self.writer = std::mem::take(&mut self.writer).comment(text);
    }

    /// Writes every text in quotes, never as a long string.
    pub fn quote_all(&mut self) {
        self.writer = std::mem::take(&mut self.writer).quote_all();
    }

    /// Writes the texts of one field in quotes.
    pub fn quote_field(&mut self, field: &str) {
        self.writer = std::mem::take(&mut self.writer).quote_field(field);
    }

    /// The release that has to read the snippet.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether the user has asked for the object's files to be copied into a plugin.
    pub fn bundles_files(&self) -> bool {
        self.bundles_files
    }

    /// Changes `path` to that file's place in `folder` of a plugin. Namesakes get `-2`, `-3`.
    pub fn bundle(&mut self, path: &mut PluginPath, folder: &str) {
        let name = path.as_str().rsplit(['/', '\\']).next().unwrap_or_default();
        let (stem, extension) =
            name.split_at(name.rfind('.').filter(|at| *at > 0).unwrap_or(name.len()));
        let numbered = (2_u64..).map(|number| format!("{folder}/{stem}-{number}{extension}"));
        let mut places = std::iter::once(format!("{folder}/{name}")).chain(numbered);
        let place = places.find(|place| self.taken.insert(place.to_lowercase()));
        match place.and_then(|place| place.parse::<PluginPath>().ok()) {
            Some(place) if !name.is_empty() => {
                self.files.push((std::mem::replace(path, place.clone()), place));
            }
            _ => self.refuse(format!("{:?} names no file", path.as_str()), "correct that path"),
        }
    }

    /// Refuses the export.
    pub fn refuse(&mut self, cause: impl Into<String>, remedy: impl Into<String>) {
        self.findings.push(Finding::error(codes::NOT_EXPORTABLE, cause).with_help(remedy));
    }

    /// Names the action that the remedy of the last refusal asks for.
    pub fn offer(&mut self, remedy: Remedy) {
        if let Some(finding) = self.findings.last_mut() {
            finding.remedy = Some(remedy);
        }
    }

    /// `data` as the targeted release spells it, without the fields that it lacks.
    fn spell(&mut self, contract: &Contract, data: Json, path: &KeyPath) -> Json {
        let (Some(written), fields @ [_, ..]) = (data.as_object(), contract.fields()) else {
            return data;
        };
        let mut spelled = Map::new();
        for field in fields {
            let Some(value) = written.get(field.name()).filter(|it| !it.is_null()) else {
                continue;
            };
            let path = path.join(field.name());
            if let Some(name) = field.history().name_in(field.name(), self.target) {
                spelled.insert(name.to_owned(), self.spell(field.contract(), value.clone(), &path));
            } else if field.default() != Some(value) {
                let message = format!("`{path}` is left out: release {} lacks it", self.target);
                let finding = Finding::warning(codes::LEFT_OUT, message);
                self.findings.push(finding.with_help("to keep it, target another release"));
            }
        }
        spelled.into()
    }
}

pub(crate) fn prepare<T: Descriptor>(fields: &Json, exporting: &mut Exporting) -> Option<Json> {
    let mut object = T::deserialize(fields).ok()?;
    object.export(exporting);
    serde_json::to_value(object).ok()
}

impl ObjectType {
    /// Writes `object` as a snippet, which a plugin can contain and another user can import.
    ///
    /// # Errors
    /// The descriptor refuses, or the targeted release would not read the snippet.
    pub fn export(
        &self,
        object: &Stored,
        options: &ExportOptions,
    ) -> Result<Exported, Vec<Finding>> {
        let &ExportOptions { target, bundles_files, ref secrets } = options;
        let refusal = |cause: String| vec![Finding::error(codes::NOT_EXPORTABLE, cause)];
        let mut exporting = Exporting {
            id: Id::random(),
            own_id: object.id,
            target,
            bundles_files,
            writer: Writer::new(),
            omitted: Vec::new(),
            files: Vec::new(),
            taken: HashSet::new(),
            findings: Vec::new(),
        };
        let (mut fields, mut left_out) = (object.fields.clone(), Vec::new());
        self.contract().replace_marked(&mut fields, |marked| {
            (marked.marker == Marker::Secret && marked.path.keys().len() > 1).then(|| {
                let message = format!("`{}` is left out: it is a secret", marked.path);
                let finding = Finding::warning(codes::LEFT_OUT, message);
                left_out
                    .push(finding.with_help("write it into the snippet, if you mean to share it"));
                Json::Null
            })
        });
        let mut fields = fields.as_object().cloned().unwrap_or_default();
        for field in self.secret_fields() {
            let shared = secrets.iter().rfind(|(name, _)| name == field);
            fields.insert(field.to_owned(), shared.map(|(_, secret)| secret.sealed()).into());
        }
        let Some(Json::Object(mut fields)) = (self.export)(&fields.into(), &mut exporting) else {
            left_out.extend(refusal(format!("these are not the fields of `{}`", self.table())));
            return Err(left_out);
        };
        if !exporting.findings.is_empty() {
            return Err(exporting.findings);
        }
        exporting.findings = left_out;
        fields.retain(|name, _| !exporting.omitted.contains(name));
        let fields = exporting.spell(
            self.contract(),
            self.contract().tidied(fields.into()),
            &KeyPath::root(),
        );

        let (path, history) = (KeyPath::from(self.table()), self.contract().history());
        let table = history.name_in(self.table(), target).unwrap_or(self.table());
        let mut reader = Reader::new(Mode::Strict).for_target(target);
        let is_readable = reader.admit(history.judge(self.table(), table, target, &path))
            && self.read_fields(&(&fields).into(), &path, Owner::Plugin, &mut reader).is_some();
        if !is_readable {
            return Err(reader.into_findings().into_iter().filter(Finding::is_error).collect());
        }

        let Exporting { id, writer, files, findings: hints, .. } = exporting;
        let mut entry = Map::from_iter([(ID.to_owned(), id.to_string().into())]);
        entry.extend(fields.as_object().cloned().unwrap_or_default());
        let snippet = writer.snippet(table, &entry.into()).map_err(|it| refusal(it.to_string()))?;
        Ok(Exported { id, snippet, files, hints })
    }
}

/// Leaves out the text, which may hold encrypted values.
impl std::fmt::Debug for Exported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Exported").field("id", &self.id).finish_non_exhaustive()
    }
}
