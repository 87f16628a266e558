use std::fmt::Write as _;

use anyhow::{Result, bail};
use moonkeep_contract::Id;
use moonkeep_host::{Edit, Error, Host};
use serde_json::{Map, Value as Json};

use crate::context::Context;
use crate::failure::Refusal;
use crate::{input, output, render};

/// List the objects of a table, and change your own
#[derive(clap::Subcommand)]
pub(crate) enum Object {
    /// List a table's objects: the plugins' and your own
    #[command(after_help = "Example:\n  moonkeep object list PROFILES")]
    List {
        /// The table's Lua name
        table: String,
    },
    /// Add an object of your own
    #[command(
        after_help = "Examples:\n  moonkeep object add PROFILES Name=Editor NeedToKnow= Actions='Be brief.'\n  \
            moonkeep object add LLM_PROVIDERS InstanceName=Mine UsedLLMProvider=OPEN_AI Host=NONE \
            Hostname= 'Model={\"Id\": \"gpt-5\", \"DisplayName\": \"GPT-5\"}'"
    )]
    Add {
        /// The table's Lua name
        table: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change some fields of one of your objects
    #[command(
        after_help = "Example:\n  moonkeep object edit PROFILES Editor '{\"Name\": \"Copy editor\"}'"
    )]
    Edit {
        /// The table's Lua name
        table: String,
        /// The object's Id, or its name if that is unique
        id: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Delete one of your objects
    #[command(after_help = "Example:\n  moonkeep object remove PROFILES Editor")]
    Remove {
        /// The table's Lua name
        table: String,
        /// The object's Id, or its name if that is unique
        id: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct Fields {
    /// NAME=VALUE for one field, a JSON object for several, or - to read such an object from stdin
    #[arg(required = true)]
    fields: Vec<String>,
}

impl Object {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        let (verb, object) = match self {
            Self::List { table } => return list(context, &host, &table),
            Self::Add { table, fields } => {
                let fields = fields.parse(context, &table)?;
                ("Added", save(&host, &table, |edit| edit.add_object(&table, fields))?)
            }
            Self::Edit { table, id, fields } => {
                let (id, fields) =
                    (host.find_stored_object(&table, &id)?.id, fields.parse(context, &table)?);
                (
                    "Changed",
                    save(&host, &table, |it| it.update_object(&table, id, fields).map(|()| id))?,
                )
            }
            Self::Remove { table, id } => {
                let object = host.find_stored_object(&table, &id)?;
                host.edit(|edit| edit.remove_object(&table, object.id))?;
                ("Removed", object)
            }
        };
        context.emit(&object, |out| writeln!(out, "{verb} {:?} ({}).", object.name, object.id))
    }
}

fn list(context: &Context, host: &Host, table: &str) -> Result<()> {
    let objects = host.objects_in(table)?;
    context.emit(&objects, |out| {
        let rows = objects.iter().map(|it| {
            [it.num.to_string(), it.name.clone(), it.id.to_string(), it.origin.to_string()]
        });
        render::table(out, ["NUM", "NAME", "ID", "OWNER"], rows)
    })
}

fn save(
    host: &Host,
    table: &str,
    change: impl FnOnce(&mut Edit<'_>) -> Result<Id, Error>,
) -> Result<moonkeep_host::Object> {
    let (id, warnings) = host.edit(|edit| Ok((change(edit)?, edit.warnings().to_vec())))?;
    output::warn(&warnings);
    Ok(host.find_object(table, &id.to_string())?)
}

impl Fields {
    fn parse(self, context: &Context, table: &str) -> Result<Map<String, Json>> {
        let declared = context.catalog().object_type(table)?.contract().fields();
        let mut fields = Map::new();
        for mut argument in self.fields {
            let is_piped = argument == "-";
            if is_piped {
                argument = input::stdin(16, "shorten its texts")?;
            }
            if is_piped || argument.trim_start().starts_with('{') {
                fields.extend(json_object(&argument)?);
                continue;
            }
            let Some((name, text)) = argument.split_once('=') else {
                // The argument is not quoted, since it may be a secret.
                bail!(Refusal::new(
                    "a field has no `=`",
                    "write each as NAME=VALUE, with quotes around a value that has spaces"
                ));
            };
            let value = match declared.iter().find(|it| it.name() == name) {
                Some(field) => (field.contract().parse_text(name, text))
                    .map_err(|finding| Error::Invalid(vec![*finding]))?,
                None => Json::from(text),
            };
            fields.insert(name.to_owned(), value);
        }
        Ok(fields)
    }
}

fn json_object(text: &str) -> Result<Map<String, Json>, Refusal> {
    // serde's own message can quote a value, which may be a secret.
    serde_json::from_str(text).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        let cause = format!("the fields are not a JSON object, from line {line}, column {column}");
        Refusal::new(cause, r#"write them as `{"Name": "value"}`"#)
    })
}
