//! `tool list`, `on`, `off`, `set` and `run`.

use std::fmt::{self, Write as _};

use anyhow::{Context as _, Result, bail};
use moonkeep_runtime::CancelHandle;
use moonkeep_tools::{ToolSetting, ToolSettingSource};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Recipient, Trial, signals};
use crate::commands::secret;
use crate::context::Context;
use crate::output;
use crate::render::{self, Plain, style};

/// List, set up and run the tools that plugins offer to AI models
#[derive(clap::Subcommand)]
pub(crate) enum Tool {
    /// List the tools, with the reason for each that is held back
    #[command(after_help = "Example:\n  moonkeep tool list --provider 'Acme Chat'")]
    List {
        #[command(flatten)]
        recipient: Recipient,
        #[command(flatten)]
        trial: Trial,
    },
    /// Switch a tool or its collection back on
    #[command(after_help = "Example:\n  moonkeep tool on csv_report")]
    On {
        /// The Id of a tool or a collection
        name: String,
    },
    /// Switch a tool or its collection off
    #[command(after_help = "Example:\n  moonkeep tool off csv_report")]
    Off {
        /// The Id of a tool or a collection
        name: String,
    },
    Set(Set),
    Run(Run),
}

/// Give a tool's setting your own value
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep tool set csv_report.separator ';'")]
pub(crate) struct Set {
    /// The tool's Id, a dot and the setting's name
    key: String,
    /// The value. Leave a secret out, and type it at the prompt or pipe it in
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Delete your value
    #[arg(long, conflicts_with = "value")]
    reset: bool,
    #[command(flatten)]
    trial: Trial,
}

/// Call a tool, as a model would
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  moonkeep tool run greet '{\"name\": \"Ada\"}' --plugin my-tools"
)]
pub(crate) struct Run {
    /// The tool's Id
    name: String,
    /// The arguments as a JSON object, or `-` to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    recipient: Recipient,
    #[command(flatten)]
    trial: Trial,
}

/// One tool, as it stands for one conversation.
#[derive(Serialize, JsonSchema)]
#[serde(rename = "Tool")]
pub(crate) struct ListedTool {
    #[serde(flatten)]
    tool: moonkeep_tools::Tool,
    /// Those of its plugin's `PYTHON_PACKAGES` that are not installed, or too old.
    missing_packages: Vec<String>,
}

/// The user's switch for some tools.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ToolSwitch {
    /// The tools that it governs.
    tools: Vec<String>,
    /// How it stands now.
    on: bool,
}

impl Tool {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::List { recipient, trial } => {
                let toolbox = trial.open(context)?;
                let tools = toolbox.list(&recipient.conversation())?;
                recipient.explain(tools.iter().filter_map(|it| Some(it.held_back.as_ref()?.code)));
                let missing = super::packages::note_missing(&toolbox, &toolbox.plugins()?);
                let tools = Vec::from_iter(tools.into_iter().map(|tool| {
                    let missing = tool.plugin.and_then(|id| missing.get(&id));
                    ListedTool { missing_packages: missing.cloned().unwrap_or_default(), tool }
                }));
                context.emit(&tools, |out| match tools.is_empty() {
                    true => writeln!(out, "No plugin offers a tool."),
                    false => tools.iter().try_for_each(|tool| write_tool(out, tool)),
                })
            }
            Self::On { name } => switch(context, &name, true),
            Self::Off { name } => switch(context, &name, false),
            Self::Set(command) => command.run(context),
            Self::Run(command) => command.run(context),
        }
    }
}

fn switch(context: &Context, name: &str, on: bool) -> Result<()> {
    let tools = super::toolbox(context, context.open()?)?.switch(name, on)?;
    let switch = ToolSwitch { tools, on };
    context.emit(&switch, |out| {
        writeln!(out, "Switched {}: {}", if on { "on" } else { "off" }, switch.tools.join(", "))
    })
}

impl Set {
    fn run(self, context: &Context) -> Result<()> {
        let toolbox = self.trial.open(context)?;
        let setting = match (&self.value, toolbox.setting(&self.key)?.secret) {
            _ if self.reset => toolbox.set(&self.key, None)?,
            (Some(value), false) => toolbox.set(&self.key, Some(value))?,
            (Some(_), true) => secret::refuse_argument(),
            (None, true) => toolbox.set(&self.key, Some(secret::read()?.expose()))?,
            (None, false) => bail!("give a value, or `--reset`"),
        };
        context.emit(&setting, |out| write_setting(out, &setting))
    }
}

impl Run {
    fn run(self, context: &Context) -> Result<()> {
        let (arguments, toolbox) = (self.arguments()?, self.trial.open(context)?);
        let (conversation, cancel) = (self.recipient.conversation(), CancelHandle::new());
        let outcome = signals::runtime()?.block_on(async {
            let (termination, stop) = (signals::termination()?, cancel.clone());
            tokio::spawn(async move {
                termination.await;
                stop.cancel();
            });
            let call = move || toolbox.call(&conversation, &self.name, arguments, &cancel);
            anyhow::Ok(tokio::task::spawn_blocking(call).await?)
        })?;
        self.recipient.explain(outcome.as_ref().err().map(|it| it.kind().code()).into_iter());
        let answer = outcome?;

        for artifact in &answer.artifacts {
            output::note(&format!("saved {}", artifact.path.display()));
        }
        if answer.filtered > 0 {
            let removed = render::count(answer.filtered, "suspect passage");
            output::note(&format!("the injection filter removed {removed} from the result"));
        }
        context.emit(&answer, |out| {
            let text = answer
                .result
                .as_str()
                .map_or_else(|| format!("{:#}", answer.result), str::to_owned);
            text.lines().try_for_each(|line| writeln!(out, "{}", Plain(line)))
        })
    }

    fn arguments(&self) -> Result<Json> {
        let text = match self.arguments.as_str() {
            "-" => crate::input::stdin(16, "shorten the arguments")?,
            text => text.to_owned(),
        };
        serde_json::from_str(&text).context(
            r#"the arguments are not JSON; write them like '{"name": "Ada"}', with both kinds of quotes"#,
        )
    }
}

fn write_tool(out: &mut String, listed: &ListedTool) -> fmt::Result {
    let ListedTool { tool, missing_packages } = listed;
    write!(out, "{0}{1}{0:#}", style::BOLD, Plain(&tool.id))?;
    tool.collection.iter().try_for_each(|it| write!(out, " in {it}"))?;
    tool.plugin_name.iter().try_for_each(|it| write!(out, ", from \"{}\"", Plain(it)))?;
    writeln!(out)?;
    tool.description.lines().take(1).try_for_each(|line| writeln!(out, "  {}", Plain(line)))?;
    write_arguments(out, &tool.parameters)?;
    if let Some(held_back) = &tool.held_back {
        write!(out, "  {0}held back{0:#}: {1}", style::CHANGED, Plain(&held_back.reason))?;
        held_back.help.iter().try_for_each(|help| write!(out, "; {}", Plain(help)))?;
        writeln!(out)?;
    }
    if !missing_packages.is_empty() {
        writeln!(out, "  missing Python packages: {}", missing_packages.join(" "))?;
    }
    let grants = &tool.permissions;
    crate::commands::grant::write_grants(
        out,
        [&grants.held, &grants.ungranted, &grants.forbidden],
    )?;
    tool.settings.iter().try_for_each(|it| write!(out, "  ").and_then(|()| write_setting(out, it)))
}

/// The names that `tool run` takes, the optional ones in brackets.
fn write_arguments(out: &mut String, schema: &Json) -> fmt::Result {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let names = schema["properties"].as_object().into_iter().flat_map(|it| it.keys());
    let shown = |name: &String| match required.iter().any(|it| it == name) {
        true => name.clone(),
        false => format!("[{name}]"),
    };
    match &names.map(shown).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        names => writeln!(out, "  arguments: {}", Plain(names.join(" "))),
    }
}

fn write_setting(out: &mut String, setting: &ToolSetting) -> fmt::Result {
    let source = match setting.source {
        None => return writeln!(out, "{} is not set", setting.key),
        Some(ToolSettingSource::Lock) => "locked by the organization",
        Some(ToolSettingSource::User) => "set by the user",
        Some(ToolSettingSource::EditableDefault) => "the organization's default",
        Some(_) => "the tool's default",
    };
    let value = match (&setting.value, &setting.fault) {
        (_, Some(fault)) => format!("is unusable: {fault}"),
        (Some(value), _) => format!("= {}", Plain(Json::from(value.as_str()))),
        (None, _) => "is secret".to_owned(),
    };
    writeln!(out, "{} {value}  {1}({source}){1:#}", setting.key, style::DIM)
}
