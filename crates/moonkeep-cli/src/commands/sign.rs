//! `plugin keygen` and `plugin sign`.

use std::fmt::Write as _;
use std::io::{self, IsTerminal as _};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use moonkeep_plugins::{SignatureErrorKind, SigningKey};

use super::secret::ask;
use crate::context::Context;
use crate::failure::Refusal;
use crate::{output, render};

/// Make a key that signs archives, and beside it the public key for the machines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin keygen it.key")]
pub(crate) struct Keygen {
    /// The new secret key. The public key of it.key is it.pub
    file: PathBuf,
    /// Protect it with a password, from a prompt or stdin
    #[arg(long)]
    encrypt: bool,
}

/// Sign an archive, so that machines with trusted keys install it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin sign configs/ID.zip --key it.key")]
pub(crate) struct Sign {
    /// The archive, under the name that it is served with
    archive: PathBuf,
    /// The secret key. A password comes from a prompt or stdin
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
}

impl Keygen {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let password = self.encrypt.then(|| ask("password")).transpose()?;
        if let Some(password) = password.as_ref().filter(|_| io::stdin().is_terminal()) {
            let differs = Refusal::new("the passwords differ", "type the same one twice");
            ensure!(ask("password again")?.expose() == password.expose(), differs);
        }
        let files = SigningKey::create(&self.file, password.as_ref().map(|it| it.expose()))?;
        context.emit(&files, |out| {
            let [secret, public] =
                [&files.secret_key, &files.public_key].map(|it| render::path(it.as_ref()));
            writeln!(out, "Made the key {}.", files.key_id)?;
            writeln!(out, "Keep {secret} to yourself, and off the configuration server.")?;
            writeln!(out, "Put {public} into trusted_keys/ in the policy folder of each machine.")
        })
    }
}

impl Sign {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let signed = open_key(&self.key)?.sign(&self.archive)?;
        output::warn(&signed.findings);
        context.emit(&signed, |out| render::signed(out, &signed))
    }
}

/// Asks for the password only if the key has one.
pub(super) fn open_key(path: &Path) -> Result<SigningKey> {
    match SigningKey::open(path, None) {
        Err(error) if error.kind() == SignatureErrorKind::PasswordNeeded => {
            Ok(SigningKey::open(path, Some(ask("password")?.expose()))?)
        }
        key => Ok(key?),
    }
}
