//! Judging several variants of one base, which no device has all at once.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use moonkeep_value::Finding;

use super::{Check, Checker, survey_paths};
use crate::pass::Survey;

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
        let variants: Vec<Survey> =
            each.iter().map(|it| survey_paths(&self.loader, &[it])).collect();
        let mut base = survey_paths(&self.loader, shared);
        let claimed = variants.iter().flat_map(|variant| &variant.candidates);
        let claimed: HashSet<_> = claimed.filter_map(|it| it.path.canonicalize().ok()).collect();
        base.candidates.retain(|it| !it.path.canonicalize().is_ok_and(|it| claimed.contains(&it)));
        let mut findings = std::mem::take(&mut base.findings);
        let shared_folders: HashSet<&Path> = base.candidates.iter().map(|it| &*it.path).collect();

        let (mut plugins, mut tallies) = (Vec::new(), HashMap::<_, Tally>::new());
        for (path, mut variant) in each.iter().zip(variants) {
            findings.append(&mut variant.findings);
            variant.candidates.extend(base.candidates.iter().cloned());
            for mut plugin in self.judge(&variant).plugins {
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
