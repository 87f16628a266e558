//! Text that a command is given in a file or on stdin.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context as _, Result, bail};

use crate::failure::Refusal;

/// All of stdin. More than `mebibytes` is refused, with `remedy`.
pub(crate) fn stdin(mebibytes: u64, remedy: &str) -> Result<String> {
    text(io::stdin(), mebibytes, remedy).context("cannot read stdin")
}

/// As [`stdin`], for a file.
pub(crate) fn file(path: &Path, mebibytes: u64, remedy: &str) -> Result<String> {
    let read = || text(File::open(path)?, mebibytes, remedy);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn text(input: impl Read, mebibytes: u64, remedy: &str) -> Result<String> {
    let (mut input, mut bytes) = (input.take((mebibytes << 20) + 1), Vec::new());
    input.read_to_end(&mut bytes)?;
    if input.limit() == 0 {
        bail!(Refusal::new(format!("it is longer than the limit of {mebibytes} MiB"), remedy));
    }
    Ok(moonkeep_value::decode_text(&bytes)?.into_owned())
}
