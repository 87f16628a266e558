//! How a command that was refused, or failed, ends.

use std::fmt;
use std::process::ExitCode;

use moonkeep_host::ItemKind;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::output;
use crate::render::{Plain, indented, style};

/// What a command prints in place of its result when it is refused or fails.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Failure {
    /// The cause.
    error: String,
    /// The remedy.
    help: Option<String>,
    /// Each fault of the input, where there are several or they have a place.
    findings: Vec<Finding>,
}

/// A command's own reason to stop, with the remedy kept apart as the libraries keep it.
#[derive(Debug)]
pub(crate) struct Refusal {
    cause: String,
    remedy: String,
}

impl Refusal {
    pub(crate) fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Refusal {}

pub(crate) fn report(context: &Context, error: &anyhow::Error) -> ExitCode {
    // The cause is on stderr already, and the exit code tells of the failure either way.
    let _ = context.emit(&explain(context, error), |_| Ok(()));
    ExitCode::FAILURE
}

/// Writes the cause and the remedy to stderr.
pub(crate) fn explain(context: &Context, error: &anyhow::Error) -> Failure {
    let mut failure = Failure { error: format!("{error:#}"), help: None, findings: Vec::new() };
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        failure.help = Some(refusal.remedy.clone());
    } else if let Some(error) = error.downcast_ref::<moonkeep_host::Error>() {
        failure.help = error.hint().or_else(|| where_to_look(context, error));
        if let moonkeep_host::Error::Invalid(findings) = error {
            failure.findings.clone_from(findings);
        }
    } else if let Some(error) = error.downcast_ref::<moonkeep_store::Error>() {
        failure.help = Some(error.hint().to_owned());
    } else if let Some(error) = error.downcast_ref::<moonkeep_plugins::SignatureError>() {
        failure.help = Some(error.hint().to_owned());
    }
    #[cfg_attr(not(feature = "tools"), allow(unused_mut))]
    let mut is_from_a_tool = false;
    #[cfg(feature = "tools")]
    if let Some(error) = error.downcast_ref::<moonkeep_tools::Error>() {
        failure.help = error.hint().map(str::to_owned);
        is_from_a_tool = *error.kind() == moonkeep_tools::ErrorKind::Failed;
    }

    if failure.findings.is_empty() {
        // A tool's error often holds a traceback. In any other, a line break came with a name.
        let error = match is_from_a_tool {
            true => indented(&failure.error),
            false => Plain(&failure.error).to_string(),
        };
        output::aside(&format!("{0}error{0:#}: {error}\n", style::ERROR));
        if let Some(help) = &failure.help {
            output::aside(&format!("{0}help{0:#}: {1}\n", style::BOLD, Plain(help)));
        }
    }
    output::warn(&failure.findings);
    failure
}

/// For an unknown name that resembles no known one, the command that lists them.
fn where_to_look(context: &Context, error: &moonkeep_host::Error) -> Option<String> {
    let moonkeep_host::Error::Unknown { kind, .. } = error else { return None };
    let command = match kind {
        ItemKind::Setting => "get",
        ItemKind::Table => "object list --help",
        ItemKind::Object => "object list TABLE",
        ItemKind::Plugin => "plugin list",
        ItemKind::Info => "info list",
        _ => return None,
    };
    Some(format!("`{} {command}` names them all", context.program()))
}
