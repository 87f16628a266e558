//! What a machine's policy says about extra roots.

use std::path::{Path, PathBuf};

use moonkeep_http::ExtraRoots;
use moonkeep_value::{Finding, Location};

use super::source::{Written, malformed, unlike_ai_studio};
use super::{DeploymentNames, Environment, files};

/// What the machine says about extra roots. They are needed before the first download, when no
/// plugin can set them yet.
#[derive(Debug, Clone, Default)]
pub(super) struct Overrides {
    enabled: Option<bool>,
    bundle: Option<PathBuf>,
    hosts: Option<Vec<String>>,
}

impl Overrides {
    /// From the first policy file that says `enabled`, or else from the variables.
    pub(super) fn read(
        names: &DeploymentNames,
        environment: &Environment,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let folders = names.policy_folders(environment);
        let paths = folders.iter().map(|folder| folder.join(&names.extra_roots_file));
        for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
            match files::read(&path, ["enabled", "bundle_path", "allowed_hosts"], findings) {
                Ok([None, Some(value), _] | [None, _, Some(value)]) => {
                    findings.push(malformed(
                        value.place,
                        "the file is ignored without `enabled`",
                        "add `enabled: true`",
                    ));
                }
                Ok(values) => match Self::parse(values, findings) {
                    overrides @ Self { enabled: Some(_), .. } => {
                        findings.extend(overrides.inheritance(&path));
                        return overrides;
                    }
                    _ => continue,
                },
                Err(fault) => findings.push(*fault),
            }
        }
        let variable = |name: &String| {
            Written::new(environment.variable(name)?, Location::file(format!("${name}")))
        };
        Self::parse(names.extra_roots_variables.each_ref().map(variable), findings)
    }

    fn parse([enabled, bundle, hosts]: [Option<Written>; 3], findings: &mut Vec<Finding>) -> Self {
        let enabled =
            enabled.and_then(|Written { text, place }| match &*text.to_ascii_lowercase() {
                "true" | "1" | "yes" | "on" => Some(true),
                "false" | "0" | "no" | "off" => Some(false),
                _ => {
                    findings.push(malformed(
                        place,
                        "this is not a switch",
                        "write `true` or `false`",
                    ));
                    None
                }
            });
        Self {
            enabled,
            bundle: bundle.map(|bundle| bundle.text.into()),
            hosts: hosts.map(|hosts| hosts.text.split([';', ',']).map(Into::into).collect()),
        }
    }

    /// A warning if the file at `path` switches the roots on, and leaves a key to the settings.
    fn inheritance(&self, path: &Path) -> Option<Finding> {
        let missing = match (self.enabled?, &self.bundle, &self.hosts) {
            (true, None, None) => "`bundle_path` and `allowed_hosts`",
            (true, None, _) => "`bundle_path`",
            (true, _, None) => "`allowed_hosts`",
            _ => return None,
        };
        let message =
            "what this file leaves out is taken from the settings, which AI Studio would not do";
        let place = Location::file(path.display().to_string());
        Some(unlike_ai_studio(place, message, format!("add {missing}")))
    }

    pub(super) fn apply(self, base: ExtraRoots) -> ExtraRoots {
        base.overridden(self.enabled, self.bundle, self.hosts)
    }
}
