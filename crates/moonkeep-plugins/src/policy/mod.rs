//! What the organization has told this machine: its configurations, its secret, its roots.

mod assignment;
mod environment;
mod extra_roots;
mod files;
mod names;
mod source;

use std::collections::HashSet;
use std::fmt;

use moonkeep_contract::Id;
use moonkeep_http::ExtraRoots;
use moonkeep_value::{Code, Finding};

pub use self::assignment::Assignment;
pub use self::environment::Environment;
use self::extra_roots::Overrides;
pub use self::names::DeploymentNames;
use self::source::{Field, Source, UNLIKE_AI_STUDIO, Written};

/// The instructions in the registry, the policy files and the environment, in that order.
///
/// The first source with a complete pair of ID and URL supplies all assignments. Independently, the
/// first with a secret supplies that.
///
/// | Registry value, or variable after its prefix | Policy file and key |
/// |---|---|
/// | `config_id_N`, `config_server_url_N` | `config_N.yaml`: `id`, `server_url` |
/// | `configs`, as `id@url;id@url` | |
/// | `config_id`, `config_server_url` | |
/// | `config_encryption_secret` | `config_encryption_secret.yaml`: `config_encryption_secret` |
/// | `config_previous_encryption_secret` | The same file: `config_previous_encryption_secret` |
///
/// ```
/// use moonkeep_plugins::{DeploymentNames, Environment, Policy};
///
/// let names = DeploymentNames::new("notes");
/// let id = "9c1f3a52-0b7e-4d68-8a41-5e2d7c90b6f3".parse().unwrap();
/// assert!(Policy::read(&names, &Environment::empty()).withdraws(id));
///
/// // A source that cannot be understood withdraws nothing.
/// let typo = Environment::empty().with_variable("NOTES_CONFIGS", "no at sign");
/// assert!(!Policy::read(&names, &typo).withdraws(id));
/// ```
#[derive(Debug, Clone)]
pub struct Policy {
    assignments: Vec<Assignment>,
    is_complete: bool,
    secret: Option<OrganizationSecret>,
    previous_secret: Option<OrganizationSecret>,
    secret_fault: Option<Finding>,
    secret_conflict: Option<Finding>,
    extra_roots: Overrides,
    findings: Vec<Finding>,
}

impl Policy {
    /// Reads the sources. Whatever is wrong with them becomes a [finding](Self::findings).
    pub fn read(names: &DeploymentNames, environment: &Environment) -> Self {
        let sources = [
            Source::registry(names, environment),
            files::read_folders(&names.policy_folders(environment)),
            Source::variables(names, environment),
        ];
        let mut findings = Vec::new();
        let assignments = assignments(&sources, &mut findings);
        let is_complete = !findings.iter().any(Finding::is_error);
        for error in findings.iter_mut().filter(|finding| finding.is_error()) {
            error.notes.push("no configuration is withdrawn until this is mended".to_owned());
        }
        let secret = sources.iter().find_map(|source| {
            findings.extend_from_slice(&source.secret_faults);
            source.values.get(&Field::Secret).map(OrganizationSecret::of)
        });
        let previous_secret = sources.iter().find_map(|it| it.values.get(&Field::PreviousSecret));
        let previous_secret = previous_secret.map(OrganizationSecret::of);
        let secret_conflict = secret.as_ref().and_then(|secret| secret.conflict(&sources));
        findings.extend(secret_conflict.clone());
        let mut secret_faults = sources.iter().flat_map(|source| &source.secret_faults);
        let secret_fault = secret_faults.find(|it| it.is_error() && secret.is_none()).cloned();
        let extra_roots = Overrides::read(names, environment, &mut findings);
        findings.retain(|it| names.is_shared_with_ai_studio || it.code != UNLIKE_AI_STUDIO);
        Self {
            assignments,
            is_complete,
            secret,
            previous_secret,
            secret_fault,
            secret_conflict,
            extra_roots,
            findings,
        }
    }

    /// The valid assignments, each ID once: numbered slots, then the list, then the single pair.
    pub fn assignments(&self) -> &[Assignment] {
        &self.assignments
    }

    /// Whether these are all assignments. If not, a source is unreadable or malformed.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether the configuration `id` is known to be no longer assigned.
    pub fn withdraws(&self, id: Id) -> bool {
        self.is_complete && !self.assignments.iter().any(|it| it.id() == id)
    }

    /// The secret for encrypted values.
    pub fn secret(&self) -> Option<&OrganizationSecret> {
        self.secret.as_ref()
    }

    /// The secret that is being replaced. It only decrypts, so that a machine keeps its keys until
    /// it has the configurations that were encrypted again.
    #[doc(hidden)]
    pub fn previous_secret(&self) -> Option<&OrganizationSecret> {
        self.previous_secret.as_ref()
    }

    /// A warning if a weaker source has another secret than the one that counts.
    #[doc(hidden)]
    pub fn secret_conflict(&self) -> Option<&Finding> {
        self.secret_conflict.as_ref()
    }

    /// Why there is no secret, if a source that is meant to hold it is unreadable or malformed.
    pub fn secret_fault(&self) -> Option<&Finding> {
        self.secret_fault.as_ref()
    }

    /// The app's own choice of extra roots, overridden by each part that the policy sets.
    pub fn extra_roots(&self, from_settings: ExtraRoots) -> ExtraRoots {
        self.extra_roots.clone().apply(from_settings)
    }

    /// What is wrong with the sources that were consulted. No finding quotes a value.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

fn assignments(sources: &[Source], findings: &mut Vec<Finding>) -> Vec<Assignment> {
    for source in sources {
        findings.extend_from_slice(&source.faults);
        let pairs = assignment::pairs(source, findings);
        if !pairs.is_empty() {
            let mut seen = HashSet::new();
            let valid = pairs.iter().filter_map(|pair| pair.check(findings));
            return valid.filter(|assignment| seen.insert(assignment.id())).collect();
        }
    }
    Vec::new()
}

/// The organization's secret as it is written. Whoever decrypts with it checks its form.
#[derive(Clone)]
pub struct OrganizationSecret {
    text: String,
    origin: String,
}

impl OrganizationSecret {
    /// The secret's text, trimmed.
    pub fn expose(&self) -> &str {
        &self.text
    }

    /// The file, variable or registry value that holds it.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    fn of(Written { text, place }: &Written) -> Self {
        Self { text: text.clone(), origin: place.file.clone() }
    }

    fn conflict(&self, sources: &[Source]) -> Option<Finding> {
        let mut all = sources
            .iter()
            .flat_map(|it| it.values.get(&Field::Secret).into_iter().chain(&it.further_secrets));
        let (used, other) = (&self.origin, &all.find(|it| it.text != self.text)?.place.file);
        let message =
            format!("the organization's secret is taken from {used}; the one in {other} differs");
        let finding = Finding::warning(Code::new("shadowed-secret"), message);
        Some(finding.with_help("remove the one that is out of date"))
    }
}

impl fmt::Debug for OrganizationSecret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("OrganizationSecret")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
