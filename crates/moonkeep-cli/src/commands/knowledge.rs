//! `knowledge add`, `search`, `list` and `remove`.

use std::fmt::{self, Write as _};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use moonkeep_contract::Id;
use moonkeep_host::Host;
use moonkeep_knowledge::{Document, Extractor, Hit, Index, Owner, Visible};
use moonkeep_tools::knowledge;

use crate::context::Context;
use crate::output;
use crate::progress::ProgressLine;
use crate::render::{self, Plain, style};

/// How long it may take to turn one file into text.
const LONGEST_READING: Duration = Duration::from_secs(120);

/// Keep and search the documents that tools and models can search
#[derive(clap::Subcommand)]
pub(crate) enum Knowledge {
    /// Add text, Markdown, PDF, Word and HTML files, or bring their documents up to date
    #[command(after_help = "Example:\n  moonkeep knowledge add handbook/ notes.md")]
    Add {
        /// Files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Remove the documents of these folders whose files are gone
        #[arg(long)]
        prune: bool,
    },
    /// Show the passages that fit a question or keywords
    #[command(after_help = "Example:\n  moonkeep knowledge search how many days off do I get")]
    Search {
        /// Plain text. Nothing in it is an operator
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// More of it, so that it needs no quotes
        #[arg(value_name = "WORD", allow_negative_numbers = true)]
        words: Vec<String>,
        /// The most passages to show
        #[arg(long, short = 'n', default_value = "3")]
        count: NonZeroUsize,
    },
    /// List the documents, newest first
    #[command(after_help = "Example:\n  moonkeep knowledge list")]
    List,
    /// Remove a document, or all that came from a folder
    #[command(after_help = "Example:\n  moonkeep knowledge remove handbook/leave.md")]
    Remove {
        /// A name that `knowledge list` shows, or its start up to a slash
        name: String,
        /// Remove this plugin's document, not your own
        #[arg(long, value_name = "ID")]
        plugin: Option<String>,
    },
    /// Turn one file into text, as the child process of `add`
    #[command(hide = true)]
    Extract,
}

/// What `knowledge remove` did.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(rename = "DocumentRemoval")]
pub(crate) struct Removal {
    /// The names of the documents that are gone.
    removed: Vec<String>,
}

impl Knowledge {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if matches!(self, Self::Extract) {
            return Ok(Extractor::serve()?);
        }
        let catalog = context.catalog();
        ensure!(knowledge::is_registered(catalog), "{} has no knowledge base", catalog.name());
        let host = context.open()?;
        let unembedded = || search().keyword_index(&host);
        match self {
            Self::Add { paths, prune } => add(context, &embedded(&host)?, &paths, prune),
            Self::Search { query, words, count } => {
                let query = [vec![query], words].concat().join(" ");
                let hits = embedded(&host)?.search(Visible::All, &query, count.get())?;
                context.emit(&hits, |out| write_hits(out, &hits))
            }
            Self::Extract => Ok(()),
            Self::List => {
                let documents = match knowledge::Search::default().has_documents(&host) {
                    true => unembedded()?.documents(Visible::All)?,
                    false => Vec::new(),
                };
                context.emit(&documents, |out| write_documents(out, &documents))
            }
            Self::Remove { name, plugin } => {
                // A folder that was only tried has documents too, and the host does not know it.
                let find = |it: String| it.parse().or_else(|_| host.find_plugin(&it));
                remove(context, &unembedded()?, plugin.map(find).transpose()?, &name)
            }
        }
    }
}

/// Search whose hints name this program's commands.
pub(crate) fn search() -> knowledge::Knowledge {
    let search = knowledge::Search::default().with_secret_hint(|secret| {
        format!("enter one with `secret set {} {} {}`", secret.table, secret.id, secret.field)
    });
    let program = std::env::current_exe().unwrap_or_default();
    let extractor = Extractor::in_child_process(program, ["knowledge", "extract"], LONGEST_READING);
    search.with_extractor(extractor).into()
}

/// The knowledge base, once each chunk has a vector of the current embedder.
fn embedded(host: &Host) -> Result<Index> {
    let line = ProgressLine::new();
    let mut download = |done, total| line.show("Downloading the model", done, total);
    let index = search().index(host, &mut download)?;
    let count = index.embed_missing(&mut |done, total| line.show("Embedding", done, total))?;
    line.erase();
    if count > 0 {
        output::note(&format!(
            "embedded {} with a new model",
            render::count(count as usize, "chunk")
        ));
    }
    Ok(index)
}

fn add(context: &Context, index: &Index, paths: &[PathBuf], prune: bool) -> Result<()> {
    let line = ProgressLine::new();
    let addition = index.add_files(paths, &mut |done, total| line.show("Adding", done, total))?;
    line.erase();
    for skipped in &addition.skipped {
        output::note(&format!("skipped {}: {}", skipped.path, skipped.cause));
    }
    for name in &addition.gone {
        if prune {
            index.remove(&Owner::User, name)?;
        } else {
            output::note(&format!("the file of {name} is gone; `--prune` removes its document"));
        }
    }
    let pruned = if prune { &addition.gone[..] } else { &[] };
    ensure!(
        addition.added.len() + addition.unchanged.len() + pruned.len() > 0,
        "nothing was added; name text, Markdown, PDF, Word or HTML files, or their folder"
    );
    context.emit(&addition, |out| {
        for document in &addition.added {
            let verb = if document.replaced { "Replaced" } else { "Added" };
            let chunks = render::count(document.chunks, "chunk");
            writeln!(out, "{verb} {} ({chunks})", Plain(&document.name))?;
        }
        pruned.iter().try_for_each(|name| writeln!(out, "Removed {}", Plain(name)))?;
        match addition.unchanged.len() {
            0 => Ok(()),
            count => writeln!(out, "Kept {} unchanged", render::count(count, "document")),
        }
    })
}

fn remove(context: &Context, index: &Index, plugin: Option<Id>, name: &str) -> Result<()> {
    let owners = match plugin.map(|id| id.to_string()) {
        Some(id) => vec![Owner::LocalPlugin(id.clone()), Owner::OrganizationPlugin(id)],
        None => vec![Owner::User],
    };
    let mut removed = Vec::new();
    for owner in &owners {
        removed.extend(index.remove_below(owner, name)?);
    }
    if removed.is_empty() {
        let whose = if plugin.is_none() { "you have" } else { "the plugin has" };
        bail!("{whose} no document `{name}`; `{} knowledge list` shows all", context.program());
    }
    let removal = Removal { removed };
    context.emit(&removal, |out| {
        removal.removed.iter().try_for_each(|name| writeln!(out, "Removed {}", Plain(name)))
    })
}

fn write_hits(out: &mut String, hits: &[Hit]) -> fmt::Result {
    if hits.is_empty() {
        return writeln!(out, "No passage fits.");
    }
    for hit in hits {
        write!(out, "{0}{1}{0:#}", style::BOLD, Plain(&hit.document))?;
        if let Some(page) = hit.page {
            write!(out, ", page {page}")?;
        }
        if let Some(heading) = &hit.heading {
            write!(out, ", under \"{}\"", Plain(heading))?;
        }
        writeln!(out, " ({:.2})", hit.similarity)?;
        for line in hit.text.lines() {
            writeln!(out, "{}", format!("  | {}", Plain(line)).trim_end())?;
        }
    }
    Ok(())
}

fn write_documents(out: &mut String, documents: &[Document]) -> fmt::Result {
    if documents.is_empty() {
        return writeln!(out, "There are no documents.");
    }
    let row = |it: &Document| {
        [it.name.clone(), it.chunks.to_string(), it.plugin.clone().unwrap_or_default()]
    };
    render::table(out, ["NAME", "CHUNKS", "PLUGIN"], documents.iter().map(row))
}
