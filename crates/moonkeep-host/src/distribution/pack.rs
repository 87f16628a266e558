//! Making the archive that a server hands out.

use std::path::{Path, PathBuf};

use moonkeep_contract::Id;
use moonkeep_plugins::{Package, disk};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::CONFIGURATION;
use crate::check::{Check, Checker};
use crate::codes;
use crate::error::{Error, Refusal, RefusalKind, invalid};
use crate::pass::{Plugin, Survey};

const ARCHIVE_EXTENSIONS: [&str; 2] = ["zip", "mwplugin"];

/// An archive that has been written.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Packed {
    /// Its path.
    #[serde(serialize_with = "crate::pass::lossily")]
    pub archive: PathBuf,
    /// The `ID` of its main plugin, under which a server hands it out.
    pub id: Id,
    /// The plugins in it, and their warnings.
    #[serde(flatten)]
    pub check: Check,
}

/// An archive that is yet to be written.
struct Draft {
    packed: Packed,
    bytes: Vec<u8>,
}

impl Checker {
    /// Judges the plugins at and below `source`, and packs them. The same names and contents give
    /// the same bytes.
    ///
    /// `output` is the archive if it ends in `.zip` or `.mwplugin`. Otherwise it is a folder, which
    /// gets `<ID>.zip`, the name that machines ask a server for. The file appears in one step.
    ///
    /// # Errors
    /// A plugin has errors, the files break a rule of [`Package`](moonkeep_plugins::Package), or the archive cannot be written.
    pub fn pack(&self, source: &Path, output: &Path) -> Result<Packed, Error> {
        self.draft(source, output)?.publish()
    }

    /// Like [`pack`](Self::pack), with one archive for each of `sources`. None is written unless all
    /// pass their checks.
    ///
    /// # Errors
    /// As for `pack`, or two sources would get the same archive.
    pub fn pack_all(
        &self,
        sources: &[impl AsRef<Path>],
        output: &Path,
    ) -> Result<Vec<Packed>, Error> {
        let (mut drafts, mut faults) = (Vec::<(&Path, Draft)>::new(), Vec::new());
        for source in sources.iter().map(AsRef::as_ref) {
            let draft = match self.draft(source, output) {
                Err(Error::Invalid(findings)) => {
                    faults.extend(findings);
                    continue;
                }
                draft => draft?,
            };
            let archive = &draft.packed.archive;
            if let Some((other, _)) = drafts.iter().find(|(_, it)| it.packed.archive == *archive) {
                let [other, source, archive] = [other, source, archive].map(Path::display);
                let message = format!("both {other} and {source} would be packed into {archive}");
                return Err(Refusal::new(RefusalKind::SameArchive, message).into());
            }
            drafts.push((source, draft));
        }
        if !faults.is_empty() {
            return Err(Error::Invalid(faults));
        }
        drafts.into_iter().map(|(_, draft)| draft.publish()).collect()
    }

    fn draft(&self, source: &Path, output: &Path) -> Result<Draft, Error> {
        let source = disk::folder_of_entry_file(source);
        let package = disk::read(source, self.loader.package_limits).map_err(invalid)?;
        if let Some(name) = disk::secret_key_in(&package) {
            let finding = Finding::error(codes::SECRET_KEY, "this secret key would be handed out");
            let finding = finding.with_help("move it out of the plugin's folder");
            return Err(invalid(disk::at(&source.join(name), finding)));
        }
        // The copy is judged, so what is packed is what was checked.
        let copy = disk::copy(&package, source).map_err(invalid)?;
        let check =
            self.judge(&Survey::of(&self.loader, &[disk::deployed_root(source, copy.path())]));
        if check.findings.iter().any(Finding::is_error) {
            return Err(Error::Invalid(check.findings));
        }
        let id = main_plugin(&check.plugins).ok_or_else(|| {
            let message =
                format!("cannot tell which plugin in {} names the archive", source.display());
            Refusal::new(RefusalKind::NoMainPlugin, message)
        })?;

        let served_name = format!("{id}.zip");
        let is_file = output.extension().is_some_and(|extension| {
            ARCHIVE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        let archive = if is_file { output.to_owned() } else { output.join(&served_name) };
        let package = disk::without_earlier_archives(package, source, &archive, &served_name);
        let bytes = package.to_zip().map_err(|it| invalid(disk::at(source, it)))?;
        let mut packed = Packed { archive, id, check };
        for (name, _) in package.files().filter(|it| it.0.rsplit('/').next() == Some(".env")) {
            let finding = Finding::warning(codes::SECRET_KEY, "this file is handed out too");
            let finding = finding.with_help("if it holds a secret, move it out and pack again");
            packed.check.findings.push(disk::at(&source.join(name), finding));
        }
        let warnings = self.on_replacing(&packed, &package, &bytes);
        packed.check.findings.extend(warnings.into_iter().map(|it| disk::at(&packed.archive, it)));
        Ok(Draft { packed, bytes })
    }

    /// The warnings about the archive that `new` is about to replace, if there is one.
    fn on_replacing(&self, new: &Packed, package: &Package, bytes: &[u8]) -> Vec<Finding> {
        let mut warnings = Vec::new();
        let has_same_bytes = std::fs::read(&new.archive).is_ok_and(|old| old == bytes);
        if !has_same_bytes && disk::signature_path(&new.archive).exists() {
            let message = "the signature beside this archive is for the one that it replaces";
            let finding = Finding::warning(codes::STALE_SIGNATURE, message);
            warnings.push(finding.with_help("sign it again, or machines with keys refuse it"));
        }
        let version_in =
            |check: &Check| check.plugins.iter().find(|it| it.id == Some(new.id))?.version;
        if let Ok(old) = Package::read(&new.archive, self.loader.package_limits)
            && !old.files().eq(package.files())
            && let Some(version) = version_in(&new.check)
            && version_in(&self.check(&[&new.archive])) == Some(version)
        {
            let message = format!(
                "this replaces an archive with other content and the same version, {version}"
            );
            let finding = Finding::warning(codes::SAME_VERSION, message);
            warnings
                .push(finding.with_help("raise `VERSION`, so that people can tell the two apart"));
        }
        warnings
    }
}

impl Draft {
    fn publish(self) -> Result<Packed, Error> {
        let archive = &self.packed.archive;
        disk::publish(archive, &self.bytes)
            .map_err(|cause| Refusal::file("write", archive, cause))?;
        Ok(self.packed)
    }
}

/// The topmost plugin. Among several that are equally deep, the only configuration.
pub(super) fn main_plugin(plugins: &[Plugin]) -> Option<Id> {
    let rank = |plugin: &Plugin| {
        (plugin.folder.components().count(), plugin.plugin_type.as_deref() != Some(CONFIGURATION))
    };
    let best = plugins.iter().map(rank).min()?;
    let mut mains = plugins.iter().filter(|plugin| rank(plugin) == best);
    mains.next().filter(|_| mains.next().is_none())?.id
}
