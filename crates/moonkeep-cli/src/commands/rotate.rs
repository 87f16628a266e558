//! `secret rotate`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use moonkeep_host::rotate_secret;
use moonkeep_store::OrganizationKey;

use crate::context::Context;
use crate::{input, output, render};

/// Encrypt every ENC: value in some files again with a new secret, and change nothing else
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep secret rotate base legal --from old.txt --to new.txt")]
pub(crate) struct Rotate {
    /// Files, and folders to search
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file with the old secret: alone, or as a policy file has it
    #[arg(long, value_name = "FILE")]
    from: PathBuf,
    /// The file with the new secret
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
}

impl Rotate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let rotation = rotate_secret(&self.paths, &read_key(&self.from)?, &read_key(&self.to)?)?;
        output::warn(&rotation.findings);
        context.emit(&rotation, |out| {
            for file in &rotation.files {
                writeln!(
                    out,
                    "{}: {}",
                    render::path(&file.path),
                    render::count(file.values, "value")
                )?;
            }
            let values = render::count(rotation.files.iter().map(|it| it.values).sum(), "value");
            write!(out, "Rotated {values} in {}.", render::count(rotation.files.len(), "file"))?;
            match rotation.already_rotated {
                0 => writeln!(out),
                count => {
                    writeln!(out, " {} had the new secret already.", render::count(count, "value"))
                }
            }
        })
    }
}

fn read_key(path: &Path) -> Result<OrganizationKey> {
    // The error would print it.
    if !path.exists() && path.to_string_lossy().parse::<OrganizationKey>().is_ok() {
        let message = "a secret is never an argument, since other programs can see those; \
                       put it into a file, and name that\n";
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).exit();
    }
    let text = input::file(path, 1, "name a file that holds the secret alone")?;
    let in_policy =
        text.lines().rev().find_map(|it| it.trim().strip_prefix("config_encryption_secret:"));
    let secret = in_policy.unwrap_or(&text).trim().trim_matches(['"', '\'']);
    secret.parse().with_context(|| path.display().to_string())
}
