//! Serving a folder that is not installed, for whoever is writing it.

use std::collections::BTreeSet;
use std::path::Path;

use moonkeep_contract::Id;
use moonkeep_host::{Action, Checker, Host, Plugin};
use moonkeep_plugins::Authority;
use moonkeep_value::{Finding, Severity};

use super::Toolbox;
use crate::threads::lock;
use crate::{Error, Permission, ToolPlugin, codes};

pub(super) struct Trial {
    pub(super) id: Id,
    plugin: Plugin,
    pub(super) allowed: BTreeSet<Permission>,
}

impl Toolbox {
    /// Serves the tool plugin in `folder` as a local one, in place of any that has its `ID`, with
    /// `allowed` as its only grants. Call it again after each save. The result is the errors and
    /// warnings that `checker` found, and a warning for each of `allowed` that the plugin does not
    /// ask for.
    ///
    /// The organization's policy holds for it as for an installed plugin.
    ///
    /// # Errors
    /// The user may not install plugins, the folder does not hold exactly one tool plugin that
    /// loads, or the organization has its `ID`. No folder is then on trial.
    pub fn try_folder(
        &self,
        checker: &Checker,
        folder: &Path,
        allowed: &BTreeSet<Permission>,
    ) -> Result<Vec<Finding>, Error> {
        self.try_folders(checker, &[folder], allowed)
    }

    /// Like [`try_folder`](Self::try_folder), for several plugins at once. Each gets those of
    /// `allowed` that it declares.
    ///
    /// # Errors
    /// The first folder that cannot be served. The others are on trial all the same.
    #[doc(hidden)]
    pub fn try_folders(
        &self,
        checker: &Checker,
        folders: &[impl AsRef<Path>],
        allowed: &BTreeSet<Permission>,
    ) -> Result<Vec<Finding>, Error> {
        let (mut trials, mut findings, mut fault) = (Vec::<Trial>::new(), Vec::new(), None);
        for folder in folders {
            match self.load_trial(checker, folder.as_ref(), allowed) {
                Ok((trial, _)) if trials.iter().any(|it| it.id == trial.id) => {
                    let message = format!("two of the folders have the ID {}", trial.id);
                    fault.get_or_insert(Error::refused(message, "give each its own `ID`"));
                }
                Ok((trial, found)) => {
                    trials.push(trial);
                    findings.extend(found);
                }
                Err(error) => _ = fault.get_or_insert(error),
            }
        }
        findings.extend(allowed.iter().filter_map(|it| undeclared(&trials, it)));
        *lock(&self.trials) = trials.into();
        fault.map_or(Ok(findings), Err)
    }

    fn load_trial(
        &self,
        checker: &Checker,
        folder: &Path,
        allowed: &BTreeSet<Permission>,
    ) -> Result<(Trial, Vec<Finding>), Error> {
        self.host.require(Action::InstallPlugin)?;
        let check = checker.check(&[std::path::absolute(folder)?]);
        let (id, plugin) =
            match (&check.plugins[..], check.findings.iter().find(|it| it.is_error())) {
                ([plugin @ Plugin { id: Some(id), .. }], _)
                    if plugin.content::<ToolPlugin>().is_some() =>
                {
                    (*id, plugin)
                }
                ([] | [_], Some(error)) => {
                    return Err(Error::refused(error.to_string(), "mend the plugin"));
                }
                _ => {
                    let message = format!("{} is not one tool plugin", folder.display());
                    return Err(Error::refused(
                        message,
                        r#"name the folder of one with `TYPE = "TOOL"`"#,
                    ));
                }
            };
        if is_organizations(id, &self.host.plugins()) {
            let message = format!("the organization has a plugin with the ID {id}");
            return Err(Error::refused(message, "give yours another `ID`"));
        }
        let mut plugin = plugin.clone();
        // A checker judges every plugin as deployed.
        plugin.authority = Authority::Local;
        let mut findings = check.findings;
        // A note is about a rollout, and would be repeated on each run.
        findings.retain(|it| it.severity > Severity::Note);
        Ok((Trial { id, plugin, allowed: allowed.clone() }, findings))
    }
}

fn undeclared(trials: &[Trial], allowed: &Permission) -> Option<Finding> {
    let contents = trials.iter().filter_map(|it| it.plugin.content::<ToolPlugin>());
    let mut declared = contents.flat_map(ToolPlugin::permissions);
    (!declared.any(|it| it.covers(allowed) || allowed.covers(it))).then(|| {
        let message = format!("the plugin does not ask for `{allowed}`, so it does not get it");
        Finding::warning(codes::UNDECLARED_PERMISSION, message).with_help("add it to `PERMISSIONS`")
    })
}

impl Trial {
    /// Puts the plugin among `plugins`, unless the policy has come to forbid that since it loaded.
    pub(super) fn join(&self, host: &Host, plugins: &mut Vec<Plugin>) -> bool {
        if host.require(Action::InstallPlugin).is_err() || is_organizations(self.id, plugins) {
            return false;
        }
        plugins.retain(|installed| installed.id != Some(self.id));
        plugins.insert(0, self.plugin.clone());
        true
    }
}

fn is_organizations(id: Id, plugins: &[Plugin]) -> bool {
    plugins.iter().any(|it| it.id == Some(id) && it.authority.is_organization())
}
