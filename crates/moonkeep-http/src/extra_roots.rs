//! Root certificates of an organization, trusted for its own hosts only.

use std::path::{Path, PathBuf};

/// A PEM bundle of root certificates, and the hosts for which they count. The default is off.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ExtraRoots {
    enabled: bool,
    bundle: PathBuf,
    hosts: Vec<String>,
}

impl ExtraRoots {
    /// Trusts `bundle` for `hosts`. `*.example.org` stands for exactly one more label.
    pub fn new(bundle: impl Into<PathBuf>, hosts: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            enabled: true,
            bundle: bundle.into(),
            hosts: hosts.into_iter().map(Into::into).collect(),
        }
    }

    /// Switches them on or off.
    #[must_use]
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// With each part that is given in place of its own.
    #[doc(hidden)]
    #[must_use]
    pub fn overridden(
        self,
        enabled: Option<bool>,
        bundle: Option<PathBuf>,
        hosts: Option<Vec<String>>,
    ) -> Self {
        Self {
            enabled: enabled.unwrap_or(self.enabled),
            bundle: bundle.unwrap_or(self.bundle),
            hosts: hosts.unwrap_or(self.hosts),
        }
    }

    /// The bundle, if it counts for `host`.
    pub fn bundle_for(&self, host: &str) -> Option<&Path> {
        let canonical = |name: &str| name.trim().trim_end_matches('.').to_ascii_lowercase();
        let host = canonical(host);
        let wildcard = host.split_once('.').map(|(_, parent)| format!("*.{parent}"));
        let mut patterns = self.hosts.iter().map(|pattern| canonical(pattern));
        let is_allowed = patterns.any(|pattern| pattern == host || Some(pattern) == wildcard);
        (self.enabled && is_allowed).then_some(&self.bundle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extra_roots_count_for_allowed_hosts_only() {
        let roots = ExtraRoots::new("ca.pem", ["*.Intra.test", " exact.test "]);
        for host in ["a.intra.test", "EXACT.test."] {
            assert_eq!(roots.bundle_for(host), Some(Path::new("ca.pem")), "{host}");
        }
        for host in ["intra.test", "a.b.intra.test", "aintra.test", "a.exact.test"] {
            assert_eq!(roots.bundle_for(host), None, "{host}");
        }
    }
}
