//! `assistant list` and `assistant run`.

use std::fmt::Write as _;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches};
use moonkeep_ai_studio::assistant::{self, Body, Obstacle, Session, Usability, usability};
use moonkeep_ai_studio::objects::Profile;
use moonkeep_ai_studio::plugins::Assistant as AssistantPlugin;
use moonkeep_contract::Id;
use moonkeep_host::{Plugin, PluginType as _};
use moonkeep_objects::Descriptor as _;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::failure::Refusal;
use crate::output;
use crate::render::{self, Plain, style};

/// List assistants, and see what one would send to the model
#[derive(clap::Subcommand)]
pub(crate) enum Assistant {
    /// List the assistants of the home, and whether each can be used
    #[command(after_help = "Example:\n  moonkeep assistant list")]
    List,
    Run(Run),
}

/// Fill in an assistant's form, and print what the model would get
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  moonkeep assistant run ./minutes --set language=de --click example"
)]
pub(crate) struct Run {
    /// A folder, an archive, or the ID or name of an installed plugin
    plugin: String,
    #[command(flatten)]
    steps: Steps,
    /// The ID or name of a profile of the home, if the form allows one
    #[arg(long, value_name = "ID")]
    profile: Option<String>,
}

/// One assistant.
#[derive(Serialize, JsonSchema)]
pub(crate) struct AssistantSummary {
    /// Its plugin's `ID`.
    id: Option<Id>,
    /// Its plugin's `NAME`.
    name: Option<String>,
    /// Its `Title`, if it is active and has no error.
    title: Option<String>,
    /// Whether it opens a chat, and has no form.
    launcher: bool,
    /// What keeps it from being used. Null if nothing does.
    obstacle: Option<Obstacle>,
}

impl Assistant {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        require_catalog(context)?;
        match self {
            Self::List => list(context).map(super::done),
            Self::Run(run) => run.run(context),
        }
    }
}

pub(super) fn require_catalog(context: &Context) -> Result<()> {
    let catalog = context.catalog();
    ensure!(
        moonkeep_ai_studio::is_registered(catalog),
        "{} does not have AI Studio's catalog",
        catalog.name()
    );
    Ok(())
}

fn list(context: &Context) -> Result<()> {
    let host = context.open()?;
    let plugins = host
        .plugins()
        .into_iter()
        .filter(|it| it.plugin_type.as_deref() == Some(AssistantPlugin::TYPE));
    let summaries = Vec::from_iter(plugins.map(|plugin| {
        let definition = plugin.content().and_then(AssistantPlugin::definition);
        AssistantSummary {
            id: plugin.id,
            name: plugin.name.clone(),
            title: definition.map(|it| it.title.clone()),
            launcher: definition.is_some_and(|it| matches!(it.body, Body::Launcher(_))),
            obstacle: if let Usability::Blocked(it) = usability(&host, &plugin, None) {
                Some(it)
            } else {
                None
            },
        }
    }));
    context.emit(&summaries, |out| {
        let rows = summaries.iter().map(|it| {
            let kind =
                it.title.as_ref().map_or("-", |_| if it.launcher { "launcher" } else { "form" });
            let state = it.obstacle.map_or("usable".to_owned(), |it| format!("blocked: {it}"));
            [
                it.name.clone().unwrap_or_default(),
                kind.to_owned(),
                it.id.map(|it| it.to_string()).unwrap_or_default(),
                state,
            ]
        });
        render::table(out, ["NAME", "KIND", "ID", "STATE"], rows)
    })
}

impl Run {
    fn run(self, context: &Context) -> Result<ExitCode> {
        let refusal = |error: assistant::Error| Refusal::new(error.to_string(), error.hint());
        let mut session = Session::open(&self.find(context)?).map_err(refusal)?;
        if let Some(wanted) = &self.profile {
            ensure!(
                session.form().allows_profiles,
                Refusal::new("the form allows no profile", "leave out `--profile`")
            );
            let host = context.open()?;
            let id = host.find_object(Profile::TABLE, wanted)?.id;
            session.set_profile(host.objects::<Profile>().into_iter().find(|it| it.id == id));
        }
        let mut findings = Vec::new();
        for step in &self.steps.0 {
            let outcome = match step {
                Step::Set(name, value) => session.set_text(name, value),
                Step::Click(name) => session.click(name),
            };
            findings.extend(outcome.map_err(refusal)?);
        }
        let mut request = session.request();
        findings.append(&mut request.findings);
        output::warn(&findings);
        context.emit(&request, |out| {
            let attachments = request.attachments.join("\n");
            let parts = [
                ("System prompt", &request.system),
                ("Prompt", &request.prompt),
                ("Attachments", &attachments),
            ];
            for (position, (title, text)) in
                parts.into_iter().filter(|(_, it)| !it.is_empty()).enumerate()
            {
                writeln!(
                    out,
                    "{1}{0}{title}:{0:#}",
                    style::BOLD,
                    if position == 0 { "" } else { "\n" }
                )?;
                text.trim_end().lines().try_for_each(|line| writeln!(out, "{}", Plain(line)))?;
            }
            Ok(())
        })?;
        Ok(super::verdict(&findings))
    }

    /// Nothing is sent anywhere, so this also runs an assistant that awaits its approval.
    fn find(&self, context: &Context) -> Result<Plugin> {
        if !Path::new(&self.plugin).exists() {
            let host = context.open()?;
            let plugin = host.plugin(host.find_plugin(&self.plugin)?)?;
            if let (Usability::Blocked(obstacle), Some(_)) =
                (usability(&host, &plugin, None), plugin.content::<AssistantPlugin>())
            {
                output::note(&format!("an app would not open this assistant: {obstacle}"));
            }
            return Ok(plugin);
        }
        let check = context.checker().check(&[&self.plugin]);
        let mut plugins = check.plugins;
        if plugins.len() > 1 {
            plugins.retain(|it| it.plugin_type.as_deref() == Some(AssistantPlugin::TYPE));
        }
        match (plugins.pop(), plugins.is_empty(), check.findings.iter().find(|it| it.is_error())) {
            (Some(plugin), true, _) => Ok(plugin),
            (None, _, Some(fault)) => bail!(moonkeep_host::Error::Invalid(vec![fault.clone()])),
            _ => bail!(Refusal::new(
                format!("{:?} does not hold exactly one assistant", self.plugin),
                "name the folder of one"
            )),
        }
    }
}

enum Step {
    Set(String, String),
    Click(String),
}

/// `--set` and `--click` in the order in which they were given, which clap's derive does not keep.
struct Steps(Vec<Step>);

impl clap::Args for Steps {
    fn augment_args(command: clap::Command) -> clap::Command {
        let pair = |text: &str| {
            let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
            Ok::<_, &str>((name.to_owned(), value.to_owned()))
        };
        let repeatable = |name| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(
                repeatable("set")
                    .value_name("NAME=VALUE")
                    .value_parser(pair)
                    .help("Give an input a value: text, true or false, or a JSON list"),
            )
            .arg(
                repeatable("click")
                    .value_name("NAME")
                    .help("Click a button. Steps are taken in the order given"),
            )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let sets = matches
            .get_many::<(String, String)>("set")
            .into_iter()
            .flatten()
            .cloned()
            .map(|(name, value)| Step::Set(name, value));
        let clicks =
            matches.get_many::<String>("click").into_iter().flatten().cloned().map(Step::Click);
        let mut steps =
            Vec::from_iter(positions("set").zip(sets).chain(positions("click").zip(clicks)));
        steps.sort_by_key(|(position, _)| *position);
        Ok(Self(steps.into_iter().map(|(_, step)| step).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|steps| *self = steps)
    }
}
