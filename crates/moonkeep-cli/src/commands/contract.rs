//! `contract`: what the catalog and the commands say about themselves.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use anyhow::Result;
use moonkeep_contract::{Registry, Root};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::context::Context;
use crate::failure::Refusal;
use crate::outputs::Outputs;

/// Print the schemas, the editor's definitions or the reference
#[derive(clap::Subcommand)]
pub(crate) enum Contract {
    /// Print the JSON Schema of every stored file, section, object type and --json output
    #[command(after_help = "Examples:\n  moonkeep contract schema --list\n  \
                            moonkeep contract schema output/check")]
    Schema {
        /// Only the schema with this name
        name: Option<String>,
        /// Print only the names, and what each describes
        #[arg(long, conflicts_with = "name")]
        list: bool,
    },
    /// Print definitions for the Lua language server
    #[command(after_help = "Example:\n  moonkeep contract lua > .definitions.luacats")]
    Lua,
    /// Print the reference of every setting, object and live content
    #[command(after_help = "Example:\n  moonkeep contract markdown > reference.md")]
    Markdown,
}

/// A JSON Schema 2020-12.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Schema(#[schemars(with = "BTreeMap<String, Json>")] Json);

/// A schema, in brief.
#[derive(Serialize, JsonSchema)]
pub(crate) struct SchemaSummary {
    name: String,
    /// What it describes.
    description: String,
}

/// A generated file.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Generated {
    /// Its content.
    pub(super) text: String,
}

impl Contract {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let outline = || context.catalog().outline(context.target());
        let generated = match self {
            Self::Schema { name, list } => return schema(context, name.as_deref(), list),
            Self::Lua => Generated { text: outline().definitions() },
            Self::Markdown => Generated { text: outline().reference() },
        };
        context.emit(&generated, |out| out.write_str(&generated.text))
    }
}

fn schema(context: &Context, name: Option<&str>, list: bool) -> Result<()> {
    let registry = Registry::new(context.catalog().roots().into_iter().chain(Outputs::roots()))?;
    if let Some(name) = name {
        let root = registry.get(name).ok_or_else(|| unknown(context, name, &registry))?;
        let schema = Schema(root.schema());
        return context.emit(&schema, |out| writeln!(out, "{:#}", schema.0));
    }
    if list {
        let summaries: Vec<SchemaSummary> = registry.iter().map(summary).collect();
        let width = summaries.iter().map(|it| it.name.len()).max().unwrap_or(0);
        return context.emit(&summaries, |out| {
            summaries
                .iter()
                .try_for_each(|it| writeln!(out, "{:width$}  {}", it.name, it.description))
        });
    }
    let all = registry.schemas().into_iter().map(|(name, schema)| (name, Schema(schema)));
    let all: BTreeMap<String, Schema> = all.collect();
    let text = serde_json::to_string_pretty(&all)?;
    context.emit(&all, |out| writeln!(out, "{text}"))
}

fn summary(root: &Root) -> SchemaSummary {
    let schema = root.schema();
    let paragraph = schema["description"].as_str().and_then(|it| it.split("\n\n").next());
    let description = paragraph.unwrap_or_default().replace('\n', " ");
    SchemaSummary { name: root.name().to_owned(), description }
}

fn unknown(context: &Context, name: &str, registry: &Registry) -> Refusal {
    let mut names = registry.iter().map(Root::name);
    let nearest = moonkeep_value::nearest(name, registry.iter().map(Root::name));
    let remedy = match names.find(|it| it.ends_with(&format!("/{name}"))).or(nearest) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("`{} contract schema --list` names them all", context.program()),
    };
    Refusal::new(format!("there is no schema `{name}`"), remedy)
}
