//! Whole passes over AI Studio's plugins: one large plugin, and how the cost grows.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::{Result, ensure};
use moonkeep_host::{Catalog, Checker, Host};
use tempfile::TempDir;

use crate::measure::{Probe, race};
use crate::row::Row;
use crate::sandbox::run_bare;

pub(crate) const MEMORY: Probe = Probe {
    name: "pass",
    prepare: |home| {
        let (catalog, home) = (moonkeep_ai_studio::catalog(), home.to_owned());
        Ok(Box::new(move || open(&catalog, &home)))
    },
};

pub(crate) fn rows() -> Result<Vec<Row>> {
    let catalog = moonkeep_ai_studio::catalog();
    let mut rows = Vec::from(language(&catalog)?);
    rows.push(parallel(&catalog)?);
    let growths = [
        ("1,000 plugins, against 100", [home(1_000, 2)?, home(100, 2)?]),
        ("10,000 objects, against 1,000", [home(1, 10_000)?, home(1, 1_000)?]),
    ];
    for (what, [large, small]) in growths {
        let (large, small) = (large.path(), small.path());
        let times = race(7, || open(&catalog, large), || open(&catalog, small))?;
        rows.push(Row::new(format!("A pass over {what}"), times).at_most(12.0));
        rows.push(Row::new("Its memory", [MEMORY.peak(large)?, MEMORY.peak(small)?]).at_most(12.0));
    }
    Ok(rows)
}

fn language(catalog: &Catalog) -> Result<[Row; 2]> {
    let mut source = metadata(1, "LANGUAGE");
    source += "IETF_TAG = \"de-DE\"\nLANG_NAME = \"Deutsch\"\nUI_TEXT_CONTENT = {}\n";
    for text in 0..3_600_u32 {
        writeln!(source, "\n-- Choose the provider that answers in chat number {text}.")?;
        writeln!(
            source,
            "UI_TEXT_CONTENT[\"AISTUDIO::COMPONENTS::SETTINGS::PANEL{}::T{}\"] = \
             \"Wählen Sie den Anbieter, der im Chat mit der Nummer {text} künftig antwortet.\"",
            text / 20,
            text.wrapping_mul(2_654_435_761),
        )?;
    }
    let home = TempDir::new()?;
    let folder = home.path().join("plugins/languages/de-DE");
    let file = write_plugin(&folder, &source)?;
    let bare = || run_bare(&std::fs::read_to_string(&file)?);
    let size = source.len() / 1000;
    let what = format!("A pass that reads, runs and validates a {size} KB language plugin");
    Ok([
        Row::new(what, race(100, || open(catalog, home.path()), bare)?).at_most(1.5),
        Row::new("`check` on it, with the lints", race(20, || check(catalog, &folder), bare)?)
            .at_most(4.0),
    ])
}

fn parallel(catalog: &Catalog) -> Result<Row> {
    let tree = TempDir::new()?;
    let folders: Vec<_> = (1..=8).map(|number| tree.path().join(number.to_string())).collect();
    for (number, folder) in (1..).zip(&folders) {
        let busy = "CONFIG = { SETTINGS = {} } for _ = 1, 2000000 do end";
        write_plugin(folder, &(metadata(number, "CONFIGURATION") + busy))?;
    }
    let one_by_one = || folders.iter().try_for_each(|folder| check(catalog, folder));
    let times = race(7, || check(catalog, tree.path()), one_by_one)?;
    Ok(Row::new("8 busy plugins in one pass, against one by one", times))
}

fn check(catalog: &Catalog, folder: &Path) -> Result<()> {
    let check = Checker::new(catalog.clone()).check(&[folder]);
    ensure!(!check.findings.iter().any(|it| it.is_error()), "{:?}", check.findings);
    Ok(())
}

/// What an app does at its start: loads the stored state, runs every plugin and reconciles the two.
fn open(catalog: &Catalog, home: &Path) -> Result<()> {
    let findings = Host::open(catalog.clone(), home)?.findings();
    ensure!(findings.is_empty(), "{findings:?}");
    Ok(())
}

/// A home whose plugins each have three settings and this many profiles.
pub(crate) fn home(plugins: u32, profiles: u32) -> Result<TempDir> {
    let home = TempDir::new()?;
    for number in 1..=plugins {
        let mut source = metadata(number, "CONFIGURATION");
        writeln!(
            source,
            r#"PRIORITY = {number}
            CONFIG = {{ PROFILES = {{}}, SETTINGS = {{
                ["DataApp.StartPage"] = "CHAT",
                ["DataApp.HiddenAssistants"] = {{ "ERI_ASSISTANT" }},
                ["DataApp.EnabledPreviewFeatures"] = {{ "PRE_RAG_2024" }},
            }} }}"#
        )?;
        for profile in 0..profiles {
            writeln!(
                source,
                r#"CONFIG.PROFILES[#CONFIG.PROFILES+1] = {{ Id = "{number:016}{profile:016}",
                    Name = "Profile {profile}", NeedToKnow = "I write contracts.", Actions = "Be brief." }}"#
            )?;
        }
        write_plugin(&home.path().join(format!("plugins/.config/{number:032}")), &source)?;
    }
    Ok(home)
}

fn metadata(number: u32, plugin_type: &str) -> String {
    format!(
        r#"ID = "{number:032}" NAME = "Plugin {number}" VERSION = "1.0.0" TYPE = "{plugin_type}"
        DESCRIPTION = "Generated" AUTHORS = {{ "IT" }} SUPPORT_CONTACT = "it@example.org"
        SOURCE_URL = "https://example.org" CATEGORIES = {{ "CORE" }} TARGET_GROUPS = {{ "EVERYONE" }}
        IS_MAINTAINED = true DEPRECATION_MESSAGE = ""
        "#
    )
}

fn write_plugin(folder: &Path, source: &str) -> Result<std::path::PathBuf> {
    std::fs::create_dir_all(folder)?;
    let file = folder.join("plugin.lua");
    std::fs::write(&file, source)?;
    Ok(file)
}
