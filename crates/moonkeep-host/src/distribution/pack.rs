//! Making the archive that a server hands out.

use std::path::{Path, PathBuf};

use moonkeep_contract::Id;
use moonkeep_plugins::disk;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::CONFIGURATION;
use crate::check::{Check, Checker};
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
        let source = disk::folder_of_entry_file(source);
        let package = disk::read(source, self.loader.package_limits).map_err(invalid)?;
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
        disk::publish(&archive, &bytes).map_err(|cause| Refusal::file("write", &archive, cause))?;
        Ok(Packed { archive, id, check })
    }
}

/// The topmost plugin. Among several that are equally deep, the only configuration.
fn main_plugin(plugins: &[Plugin]) -> Option<Id> {
    let rank = |plugin: &Plugin| {
        (plugin.folder.components().count(), plugin.plugin_type.as_deref() != Some(CONFIGURATION))
    };
    let best = plugins.iter().map(rank).min()?;
    let mut mains = plugins.iter().filter(|plugin| rank(plugin) == best);
    mains.next().filter(|_| mains.next().is_none())?.id
}
