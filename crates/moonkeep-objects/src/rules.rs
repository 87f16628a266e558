//! What a type's own check can see and say.

use moonkeep_contract::Target;
use moonkeep_value::{Finding, KeyPath, Remedy, Severity};

use crate::codes;

/// Whose object is being read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// A plugin's. It carries its secrets with it, encrypted.
    Plugin,
    /// The user's. Its secrets are kept in a secret store, so its secret fields are empty.
    User,
}

/// Takes the faults that a check finds in one entry.
pub struct Rules<'a> {
    pub(crate) owner: Owner,
    pub(crate) target: Target,
    pub(crate) path: &'a KeyPath,
    pub(crate) written: &'a serde_json::Value,
    pub(crate) findings: Vec<Finding>,
}

impl std::fmt::Debug for Rules<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Rules");
        fields.field("owner", &self.owner).field("target", &self.target).field("path", &self.path);
        fields.field("findings", &self.findings).finish_non_exhaustive()
    }
}

impl Rules<'_> {
    /// Whose entry this is.
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// The release that it is judged for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Refuses the entry because of `field`.
    pub fn refuse(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        self.report(Severity::Error, field, cause.into(), remedy.into());
    }

    /// Lets the entry apply, with a warning about `field`.
    pub fn warn(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        self.report(Severity::Warning, field, cause.into(), remedy.into());
    }

    /// Names the action that the remedy of the last refusal or warning asks for.
    pub fn offer(&mut self, remedy: Remedy) {
        if let Some(finding) = self.findings.last_mut() {
            finding.remedy = Some(remedy);
        }
    }

    fn report(&mut self, severity: Severity, field: &str, cause: String, remedy: String) {
        // A field that is absent has no line of its own, so the finding points at the entry.
        let is_written = self.written.get(field).is_some();
        let path = if is_written { self.path.join(field) } else { self.path.clone() };
        let finding = Finding::new(severity, codes::INCONSISTENT_FIELDS, cause);
        self.findings.push(finding.with_help(remedy).at(path));
    }
}
