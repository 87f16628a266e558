//! Judging several variants of one base, which no device has all at once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use moonkeep_contract::redact;
use moonkeep_settings::Claim;
use moonkeep_value::{Finding, Severity};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Check, Checker, survey_paths};
use crate::codes;
use crate::pass::{Plugin, PluginState, Report, Survey, lossily};

impl Checker {
    /// Judges the plugins of each path of `each` beside those of `shared`, and never beside one
    /// another. A path of `each` that lies below a shared one is not shared.
    ///
    /// A shared plugin is listed once. Where it has a finding beside only some of `each`, a note
    /// names those.
    pub fn check_each(&self, shared: &[impl AsRef<Path>], each: &[impl AsRef<Path>]) -> Check {
        if each.is_empty() {
            return self.check(shared);
        }
        let (mut base, variants) = self.apart(shared, each);
        let mut findings = std::mem::take(&mut base.findings);
        let shared_folders: HashSet<&Path> = base.candidates.iter().map(|it| &*it.path).collect();

        let (mut plugins, mut tallies) = (Vec::new(), HashMap::<_, Tally>::new());
        for (path, mut variant) in each.iter().zip(variants) {
            findings.append(&mut variant.findings);
            variant.candidates.extend(base.candidates.iter().cloned());
            let mut judged = self.judge(&variant).plugins;
            self.note_replaced_locks(&mut judged, &shared_folders);
            for mut plugin in judged {
                let is_first = !tallies.contains_key(&plugin.folder);
                let tally = tallies.entry(plugin.folder.clone()).or_default();
                tally.add(std::mem::take(&mut plugin.findings), path.as_ref());
                plugins.extend(is_first.then_some(plugin));
            }
        }
        plugins.sort_by_key(|plugin| !shared_folders.contains(&*plugin.folder));
        for plugin in &mut plugins {
            plugin.findings = tallies.remove(&plugin.folder).unwrap_or_default().into_findings();
            findings.extend_from_slice(&plugin.findings);
        }
        Check { plugins, findings }
    }

    /// Like [`compare`](Self::compare), once for each variant beside the shared plugins.
    ///
    /// The first paths of `from` and `to` tell where the two sides lie: with `before/base` and `base`,
    /// the paths `before/legal` and `legal` are one variant. Naming either is enough, and it may be
    /// missing on one side. A path that lies on neither side is the same on both.
    pub fn compare_each(
        &self,
        from: &[impl AsRef<Path>],
        to: &[impl AsRef<Path>],
        each: &[impl AsRef<Path>],
    ) -> Vec<VariantPlan> {
        let roots = roots(
            [from.first().map(AsRef::as_ref), to.first().map(AsRef::as_ref)]
                .map(|it| it.unwrap_or(Path::new(""))),
        );
        let on_both_sides = |path: &Path| {
            let path = plain(path);
            let below = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
            let name = below.min_by_key(|it| it.components().count());
            match roots.each_ref().map(|root| root.join(name.unwrap_or(&path))) {
                [old, new] if old.exists() || new.exists() => (old, new),
                _ => (path.clone(), path.clone()),
            }
        };
        let pairs = BTreeSet::from_iter(each.iter().map(|it| on_both_sides(it.as_ref())));
        let (old_paths, new_paths): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let (old_base, old_variants) = self.apart(from, &old_paths);
        let (new_base, new_variants) = self.apart(to, &new_paths);

        let beside = |base: &Survey, mut variant: Survey, counts: bool| {
            let mut all = base.clone();
            if counts {
                all.candidates.append(&mut variant.candidates);
                all.findings.append(&mut variant.findings);
            }
            all
        };
        let sides = old_paths.iter().zip(old_variants).zip(new_paths.into_iter().zip(new_variants));
        let plans = sides.map(|((old_path, old), (path, new))| {
            // A variant that is on neither side is a slip, which its survey reports.
            let (old, new) = (
                beside(&old_base, old, old_path.exists()),
                beside(&new_base, new, path.exists() || !old_path.exists()),
            );
            VariantPlan { path, report: self.compare_surveys(&old, &new) }
        });
        plans.collect()
    }

    /// Loads the `shared` plugins without those of `each`, and each of those by itself.
    fn apart(
        &self,
        shared: &[impl AsRef<Path>],
        each: &[impl AsRef<Path>],
    ) -> (Survey, Vec<Survey>) {
        let variants: Vec<Survey> =
            each.iter().map(|it| survey_paths(&self.loader, &[it])).collect();
        let mut base = survey_paths(&self.loader, shared);
        let claimed = variants.iter().flat_map(|variant| &variant.candidates);
        let claimed: HashSet<_> = claimed.filter_map(|it| it.path.canonicalize().ok()).collect();
        base.candidates.retain(|it| !it.path.canonicalize().is_ok_and(|it| claimed.contains(&it)));
        (base, variants)
    }

    /// Gives a variant's plugin a note for each lock of a shared plugin that it beats with another claim.
    fn note_replaced_locks(&self, plugins: &mut [Plugin], shared: &HashSet<&Path>) {
        let (base, own): (Vec<_>, Vec<_>) =
            plugins.iter_mut().partition(|it| shared.contains(&*it.folder));
        let loaded = |plugin: &Plugin| {
            let candidate = plugin
                .candidate
                .clone()
                .filter(|it| it.loaded().is_some() && plugin.state == PluginState::Active)?;
            Some((candidate.place.strength(plugin.priority), candidate))
        };
        let mut base = Vec::from_iter(base.iter().filter_map(|it| loaded(it)));
        base.sort_by(|left, right| right.0.cmp(&left.0));
        for plugin in own {
            let Some((strength, candidate)) = loaded(plugin) else { continue };
            let Some((_, contribution)) = candidate.loaded() else { continue };
            for (key, claim) in contribution.settings.claims().iter() {
                let setting = self.loader.catalog.settings().find(key);
                let strongest = base.iter().find_map(|(theirs, it)| {
                    let (manifest, contribution) = it.loaded()?;
                    Some((
                        theirs,
                        manifest,
                        contribution.settings.claims().covering(setting.as_ref()?)?,
                    ))
                });
                if let Some((theirs, manifest, lock @ Claim::Lock(value))) = strongest
                    && *theirs < strength
                    && lock != claim
                    && let Some(path) = contribution.settings.path_of(key)
                {
                    let message = format!(
                        "this replaces the lock of {:?} on `{key}`, which is {}",
                        manifest.name.as_str(),
                        redact(value)
                    );
                    let finding = Finding::new(Severity::Note, codes::REPLACED_LOCK, message);
                    plugin.report(
                        finding
                            .with_help("remove it, unless this exception is meant")
                            .at(path.clone()),
                    );
                }
            }
        }
    }
}

/// What changes for the devices that get one variant.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct VariantPlan {
    /// The variant, on the later side.
    #[serde(serialize_with = "lossily")]
    pub path: PathBuf,
    /// The changes and findings.
    #[serde(flatten)]
    pub report: Report,
}

/// What is left of two paths without the end that they share.
fn roots(paths: [&Path; 2]) -> [PathBuf; 2] {
    let [mut old, mut new] = paths.map(plain);
    while old.file_name().is_some() && old.file_name() == new.file_name() {
        old.pop();
        new.pop();
    }
    [old, new]
}

/// A path without any `.` in it.
fn plain(path: &Path) -> PathBuf {
    path.components().filter(|it| *it != Component::CurDir).collect()
}

/// The findings of one plugin, over all the variants that it is judged in.
#[derive(Default)]
struct Tally<'a> {
    rounds: usize,
    /// Each with the variants in which it arises.
    findings: Vec<(Finding, Vec<&'a Path>)>,
    /// By a finding's place, cause and remedy.
    positions: HashMap<String, usize>,
}

impl<'a> Tally<'a> {
    fn add(&mut self, findings: Vec<Finding>, variant: &'a Path) {
        self.rounds += 1;
        for finding in findings {
            let identity = format!("{:?} {finding}", finding.path);
            let position = *self.positions.entry(identity).or_insert(self.findings.len());
            match self.findings.get_mut(position) {
                Some((_, variants)) if variants.last() == Some(&variant) => {}
                Some((_, variants)) => variants.push(variant),
                None => self.findings.push((finding, vec![variant])),
            }
        }
    }

    fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by(|(left, _), (right, _)| left.location.cmp(&right.location));
        let findings = self.findings.into_iter().map(|(finding, variants)| {
            if variants.len() == self.rounds {
                return finding;
            }
            let names: Vec<_> = variants.iter().map(|it| format!("`{}`", it.display())).collect();
            finding.with_note(format!("this is so only beside {}", names.join(", ")))
        });
        findings.collect()
    }
}
