use std::fmt::Write as _;
use std::io::{self, IsTerminal as _};

use anyhow::{Context as _, Result, bail, ensure};
use moonkeep_contract::Id;
use moonkeep_host::{Host, SecretState};
use moonkeep_plugins::{DeploymentNames, Environment, Policy};
use moonkeep_store::{OrganizationKey, Plaintext};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::failure::Refusal;
use crate::{input, output, render};

/// Encrypt values for plugins, and keep your own keys. Secrets come from stdin or a prompt
#[derive(clap::Subcommand)]
pub(crate) enum Secret {
    /// Print a new secret for an organization
    #[command(after_help = "Example:\n  moonkeep secret generate")]
    Generate,
    /// Encrypt a value with the organization's secret, for a plugin
    #[command(after_help = "Example:\n  moonkeep secret encrypt < api-key.txt")]
    Encrypt(NoArgument),
    Rotate(super::rotate::Rotate),
    /// Store your secret for your own object, or for a managed one that allows it
    #[command(after_help = "Example:\n  moonkeep secret set LLM_PROVIDERS Gateway APIKey")]
    Set {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        rest: NoArgument,
    },
    /// List the objects' secrets, without their values
    #[command(after_help = "Example:\n  moonkeep secret list")]
    List,
    /// Print a secret in the clear
    #[command(after_help = "Example:\n  moonkeep secret show LLM_PROVIDERS Gateway APIKey")]
    Show(Place),
    /// Delete one of your secrets
    #[command(after_help = "Example:\n  moonkeep secret remove LLM_PROVIDERS Gateway APIKey")]
    Remove(Place),
}

#[derive(clap::Args)]
pub(crate) struct Place {
    /// The table's Lua name
    table: String,
    /// The object's Id, or its name if that is unique
    id: String,
    /// The secret field
    field: String,
}

/// Catches a secret that is given as an argument, which clap's own refusal would print.
#[derive(clap::Args)]
pub(crate) struct NoArgument {
    #[arg(hide = true)]
    misplaced: Vec<String>,
}

/// A secret that was asked for: generated, encrypted or revealed.
#[derive(Serialize, JsonSchema)]
pub(crate) struct SecretValue {
    value: String,
}

/// The secret that was stored or deleted.
#[derive(Serialize, JsonSchema)]
pub(crate) struct SecretChange {
    table: String,
    id: Id,
    field: String,
    /// Whether it is stored now.
    stored: bool,
}

impl Secret {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let print =
            |value: &str| context.emit_verbatim(&SecretValue { value: value.to_owned() }, value);
        match self {
            Self::Generate => print(OrganizationKey::generate()?.to_base64().expose()),
            Self::Encrypt(rest) => {
                rest.refuse();
                let host = context.open()?;
                // Nobody should type a secret only to hear that it cannot be encrypted.
                host.encrypt("", context.target())?;
                warn_of_conflict(context);
                print(&host.encrypt(read()?.expose(), context.target())?)
            }
            Self::Set { place, rest } => {
                rest.refuse();
                let host = context.open()?;
                let (Place { table, field, .. }, id) = (&place, place.object(&host)?);
                host.require_own_secret(table, id, field)?;
                host.set_secret(table, id, field, read()?.expose())?;
                place.report(context, id, true)
            }
            Self::Rotate(command) => command.run(context),
            Self::List => list(context),
            Self::Show(place) => {
                let host = context.open()?;
                let secret =
                    host.reveal_secret(&place.table, place.object(&host)?, &place.field)?;
                let absent = || {
                    let remedy = format!("store one with `{} secret set`", context.program());
                    Refusal::new(format!("no `{}` is set", place.field), remedy)
                };
                print(secret.ok_or_else(absent)?.expose())
            }
            Self::Remove(place) => {
                let host = context.open()?;
                // The object of an unused secret may be gone.
                let id = place.id.parse().or_else(|_| place.object(&host))?;
                if !host.remove_secret(&place.table, id, &place.field)? {
                    let remedy =
                        format!("`{} secret list` shows those that are stored", context.program());
                    bail!(Refusal::new("you have no such secret", remedy));
                }
                place.report(context, id, false)
            }
        }
    }
}

impl Place {
    fn object(&self, host: &Host) -> Result<Id> {
        Ok(host.find_object(&self.table, &self.id)?.id)
    }

    fn report(self, context: &Context, id: Id, stored: bool) -> Result<()> {
        let table = context.catalog().object_type(&self.table)?.table().to_owned();
        let change = SecretChange { table, id, field: self.field, stored };
        let verb = if stored { "Stored" } else { "Deleted" };
        context.emit(&change, |out| writeln!(out, "{verb} the {} of {:?}.", change.field, self.id))
    }
}

impl NoArgument {
    fn refuse(self) {
        if !self.misplaced.is_empty() {
            refuse_argument();
        }
    }
}

/// Ends the program as wrong usage does.
pub(super) fn refuse_argument() -> ! {
    let message = "a secret is never an argument, since other programs can see those; \
                   leave it out, and type it at the prompt or pipe it in\n";
    clap::Error::raw(clap::error::ErrorKind::UnknownArgument, message).exit()
}

fn list(context: &Context) -> Result<()> {
    let secrets = context.open()?.secrets()?;
    context.emit(&secrets, |out| {
        let rows = secrets.iter().map(|it| {
            let state = match it.state {
                SecretState::Managed => format!("managed by {}", it.origin),
                SecretState::Stored => "yours".to_owned(),
                SecretState::Wanted => "yours to set".to_owned(),
                _ => "yours, unused".to_owned(),
            };
            let name = it.name.clone().unwrap_or_default();
            [it.table.clone(), name, it.id.to_string(), it.field.clone(), state]
        });
        render::table(out, ["TABLE", "NAME", "ID", "FIELD", "STATE"], rows)
    })
}

pub(super) fn read() -> Result<Plaintext> {
    ask("secret")
}

/// Gets a `noun` from a prompt that does not echo, or from stdin without its last line breaks.
pub(super) fn ask(noun: &str) -> Result<Plaintext> {
    let secret = if io::stdin().is_terminal() {
        let prompt = format!("{}{}: ", noun[..1].to_uppercase(), &noun[1..]);
        rpassword::prompt_password(prompt).with_context(|| format!("cannot read the {noun}"))?
    } else {
        let remedy = format!("pipe in the {noun} alone");
        input::stdin(1, &remedy)?.trim_end_matches(['\r', '\n']).to_owned()
    };
    let blank = Refusal::new(format!("the {noun} is blank"), "type it at the prompt or pipe it in");
    ensure!(!secret.trim().is_empty(), blank);
    Ok(secret.into())
}

/// Says which source has the secret that encrypts, if another source has a different one.
pub(super) fn warn_of_conflict(context: &Context) {
    let names = context.catalog().role::<DeploymentNames>();
    let policy = names.map(|names| Policy::read(names, &Environment::current()));
    output::warn(policy.as_ref().and_then(Policy::secret_conflict).cloned().as_slice());
}
