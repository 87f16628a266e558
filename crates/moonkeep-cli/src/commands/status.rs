use std::fmt::{self, Write as _};

use anyhow::Result;
use moonkeep_host::{Deployment, Deployments, Host, Leftover, Plugin};
use moonkeep_plugins::Authority;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::render::{self, Plain, style};

/// Show each folder that is searched, each plugin's state, and its findings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep status")]
pub(crate) struct Status {
    /// List everything that the home may hold, and whether it belongs in a backup
    #[arg(long)]
    files: bool,
}

/// The state of a home.
#[derive(Serialize, JsonSchema)]
pub(crate) struct HomeStatus {
    /// The home's folder.
    home: String,
    /// The folders that were searched for plugins, weakest first.
    folders: Vec<SearchedFolder>,
    /// Everything that the home may hold. Where entries nest, the innermost decides.
    entries: Vec<HomeEntry>,
    /// The configurations that are assigned, or were at the last sync.
    deployments: Vec<Deployment>,
    /// Every plugin, each with its own findings.
    plugins: Vec<Plugin>,
    /// What plugins that are gone have left behind.
    leftovers: Vec<Leftover>,
    /// Everything that is wrong, with plugins, the home or its syncs.
    findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
struct SearchedFolder {
    path: String,
    /// What the plugins in it are entitled to.
    authority: Authority,
    exists: bool,
}

#[derive(Serialize, JsonSchema)]
struct HomeEntry {
    /// Its path from the home. A folder's ends in `/`.
    name: String,
    /// Why backups leave it out. Null if they include it.
    left_out: Option<&'static str>,
}

impl Status {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.host_builder()?.open()?;
        let mut deployments = host.deployments();
        deployments.findings.extend(host.decryption_findings());
        let status = HomeStatus::of(&host, &deployments);
        context.emit(&status, |out| {
            if self.files {
                return status.write_entries(out);
            }
            status.write_folders(out)?;
            render::deployments(out, &deployments.configurations)?;
            render::findings(out, &deployments.findings)?;
            render::findings(out, &host.home_findings())?;
            status.plugins.iter().try_for_each(|plugin| write_plugin(out, plugin))?;
            status.write_leftovers(out, context.program())?;
            let plugins = render::count(status.plugins.len(), "plugin");
            writeln!(out, "{plugins}: {}.", render::tally(&status.findings))
        })
    }
}

impl HomeStatus {
    fn of(host: &Host, deployments: &Deployments) -> Self {
        let folders = host.roots().iter().map(|root| SearchedFolder {
            path: root.path().display().to_string(),
            authority: root.authority(),
            exists: root.path().exists(),
        });
        let entries = host.home().entries().iter().map(|entry| HomeEntry {
            name: format!("{}{}", entry.name(), if entry.is_folder() { "/" } else { "" }),
            left_out: entry.left_out_reason(),
        });
        Self {
            entries: entries.collect(),
            home: host.home().root().display().to_string(),
            folders: folders.collect(),
            plugins: host.plugins(),
            leftovers: host.leftovers(),
            deployments: deployments.configurations.clone(),
            findings: [deployments.findings.clone(), host.findings()].concat(),
        }
    }

    fn write_entries(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "Home: {}\n", render::path(self.home.as_ref()))?;
        let rows = self.entries.iter().map(|entry| {
            let verdict = entry.left_out.map_or("yes".to_owned(), |reason| format!("no: {reason}"));
            [entry.name.clone(), verdict]
        });
        render::table(out, ["ENTRY", "IN A BACKUP"], rows)
    }

    fn write_leftovers(&self, out: &mut String, program: &str) -> fmt::Result {
        if self.leftovers.is_empty() {
            return Ok(());
        }
        writeln!(out, "{0}Left by plugins that are gone{0:#}", style::BOLD)?;
        self.leftovers.iter().try_for_each(|it| writeln!(out, "  {}", render::leftover(it)))?;
        writeln!(out, "  It returns with its plugin. `{program} plugin remove ID` deletes it.\n")
    }

    fn write_folders(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "Home: {}\n", render::path(self.home.as_ref()))?;
        let rows = self.folders.iter().map(|folder| {
            let absent = if folder.exists { "" } else { " (does not exist)" };
            [folder.authority.to_string(), render::path(folder.path.as_ref()) + absent]
        });
        render::table(out, ["LOCATION", "FOLDER SEARCHED"], rows)?;
        writeln!(out)
    }
}

fn write_plugin(out: &mut String, plugin: &Plugin) -> fmt::Result {
    let name = Plain(plugin.name.as_deref().unwrap_or("Unnamed plugin"));
    let version = plugin.version.map(|version| format!(" {version}")).unwrap_or_default();
    writeln!(out, "{0}{name}{0:#}{version}: {1}", style::BOLD, render::plugin_state(plugin))?;
    let folder = render::path(&plugin.folder);
    writeln!(out, "  {}, priority {}, in {folder}", plugin.authority, plugin.priority)?;
    if plugin.authority == Authority::Staged {
        writeln!(
            out,
            "  staged for a test: it outranks what is deployed, until an app next starts"
        )?;
    }
    writeln!(out)?;
    render::findings(out, &plugin.findings)
}
