//! What an app has to say about plugins that are judged, beyond what its declarations can.

mod subject;

use std::collections::HashMap;

use moonkeep_contract::{Id, Target};
use moonkeep_settings::{Claim, Setting};
use moonkeep_value::Finding;

pub use self::subject::{SettingClaim, Subject, TableEntry};
use crate::catalog::{Catalog, CatalogBuilder};
use crate::pass::{Change, Loader, Outcome, Plugin, View};

/// Advice for those who write an app's plugins.
///
/// It is given where plugins are judged: by a [`Checker`](crate::Checker), and in a
/// [`plan`](crate::Host::plan). It never changes what a plugin does, and a reload does not ask for
/// it.
///
/// ```
/// use moonkeep_host::{Catalog, Checker, PluginSet, Lints, Subject};
/// use moonkeep_value::{Code, Finding};
///
/// struct HouseRules;
///
/// impl Lints for HouseRules {
///     fn lint(&self, subject: &Subject<'_>, _: &PluginSet<'_>) -> Vec<Finding> {
///         let finding = Finding::warning(Code::new("loud-name"), "the name shouts");
///         let shouts = subject.global("NAME").as_str().is_some_and(|it| it.ends_with('!'));
///         Vec::from_iter(shouts.then(|| finding.at("NAME".into())))
///     }
/// }
///
/// let plugin = tempfile::tempdir()?;
/// std::fs::write(plugin.path().join("plugin.lua"), r#"NAME = "Use me!""#)?;
/// let catalog = Catalog::builder("notes").lints(HouseRules).build()?;
/// let findings = Checker::new(catalog).check(&[plugin.path()]).findings;
/// assert!(findings.iter().any(|it| it.to_string().ends_with("plugin.lua:1:8: the name shouts")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Lints: Send + Sync + 'static {
    /// Further findings about one plugin. One that has a path, or a location in one of the plugin's
    /// [`sources`](Subject::sources), gets its file, line and excerpt.
    fn lint(&self, subject: &Subject<'_>, plugins: &PluginSet<'_>) -> Vec<Finding>;

    /// A note for one of the findings that a plugin has without the lints.
    fn note_on_finding(
        &self,
        finding: &Finding,
        subject: &Subject<'_>,
        plugins: &PluginSet<'_>,
    ) -> Option<String> {
        let _ = (finding, subject, plugins);
        None
    }

    /// A note for one of the changes that lead to `plugins`.
    fn note_on_change(&self, change: &Change, plugins: &PluginSet<'_>) -> Option<String> {
        let _ = (change, plugins);
        None
    }
}

impl CatalogBuilder {
    /// Gives the catalog its lints, in place of any earlier ones.
    pub fn lints(self, lints: impl Lints) -> Self {
        self.role::<Box<dyn Lints>>(Box::new(lints))
    }
}

/// The plugins that are judged together.
pub struct PluginSet<'a> {
    loader: &'a Loader,
    /// Strongest first.
    subjects: Vec<Subject<'a>>,
    /// Positions in `subjects`, by the key of a setting.
    claimants: HashMap<&'a str, Vec<(usize, &'a Claim)>>,
    /// Positions in `subjects`, by table and `Id`.
    authors: HashMap<(&'a str, Id), Vec<usize>>,
}

impl<'a> PluginSet<'a> {
    /// The app's declarations.
    pub fn catalog(&self) -> &'a Catalog {
        &self.loader.catalog
    }

    /// The release that the plugins are judged for.
    pub fn target(&self) -> Target {
        self.loader.target
    }

    /// The plugins, strongest first.
    pub fn subjects(&self) -> &[Subject<'a>] {
        &self.subjects
    }

    /// The plugins that have a valid claim on `setting`, strongest first.
    pub fn claims(&self, setting: &Setting) -> impl Iterator<Item = (&Subject<'a>, &'a Claim)> {
        let claimants = self.claimants.get(setting.key()).map_or(&[][..], Vec::as_slice);
        claimants.iter().map(|(position, claim)| (&self.subjects[*position], *claim))
    }

    /// The plugins that have a valid entry with this `Id` in `table`, strongest first.
    #[doc(hidden)]
    pub fn authors(&self, table: &'a str, id: Id) -> impl Iterator<Item = &Subject<'a>> {
        let authors = self.authors.get(&(table, id)).map_or(&[][..], Vec::as_slice);
        authors.iter().map(|position| &self.subjects[*position])
    }

    fn new(loader: &'a Loader, view: &'a View, plugins: &'a [Plugin]) -> Self {
        let records: HashMap<_, _> =
            view.state.in_force().into_iter().map(|record| (&record.place, record)).collect();
        let subjects = plugins.iter().enumerate().filter_map(|(position, plugin)| {
            let candidate = plugin.candidate.as_deref()?;
            let record = records.get(&candidate.place).copied();
            Some(Subject { catalog: &loader.catalog, plugin, position, candidate, record })
        });
        let mut subjects: Vec<Subject<'a>> = subjects.collect();
        subjects.sort_by_cached_key(|it| {
            std::cmp::Reverse(it.candidate.place.strength(it.plugin.priority))
        });

        let mut claimants = HashMap::<_, Vec<_>>::new();
        let mut authors = HashMap::<_, Vec<_>>::new();
        for (position, subject) in subjects.iter().enumerate() {
            for SettingClaim { setting, claim, .. } in subject.claims() {
                claimants.entry(setting.key()).or_default().push((position, claim));
            }
            for entry in subject.entries() {
                authors.entry((entry.table, entry.id)).or_default().push(position);
            }
        }
        Self { loader, subjects, claimants, authors }
    }
}

/// Adds the catalog's advice to the plugins of `outcome`, and to the `changes` that lead to `view`.
pub(crate) fn advise(loader: &Loader, view: &View, outcome: &mut Outcome, changes: &mut [Change]) {
    let Some(lints) = loader.catalog.role::<Box<dyn Lints>>() else { return };
    let plugins = PluginSet::new(loader, view, &outcome.plugins);
    for change in changes {
        let note = lints.note_on_change(change, &plugins);
        match change {
            Change::Setting(change) => change.notes.extend(note),
            Change::Object(change) => change.notes.extend(note),
        }
    }
    let advised = plugins.subjects.iter().map(|subject| {
        let mut findings = subject.plugin.findings.clone();
        for finding in &mut findings {
            let note = lints.note_on_finding(finding, subject, &plugins);
            finding.notes.extend(note);
        }
        subject.candidate.sources.add_findings(&mut findings, lints.lint(subject, &plugins));
        (subject.position, findings)
    });
    for (position, findings) in advised.collect::<Vec<_>>() {
        outcome.plugins[position].findings = findings;
    }
}

impl std::fmt::Debug for PluginSet<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("PluginSet")
            .field("subjects", &self.subjects)
            .finish_non_exhaustive()
    }
}
