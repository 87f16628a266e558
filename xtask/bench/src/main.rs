//! Speed and memory, each beside a reference that is measured in the same run.
//!
//! `cargo xtask bench [SUBJECT]…` prints the rows of `docs/performance.md`. A miss is marked and
//! does not fail the run, since timings also depend on what else the machine is doing.

mod backup;
mod events;
mod fleet;
mod knowledge;
mod mcp;
mod measure;
mod page;
mod pass;
mod row;
mod sandbox;
mod settings;
mod snippet;

use anyhow::{Result, bail};

use crate::measure::{PROBE, Probe};
use crate::row::Row;

type Subject = (&'static str, fn() -> Result<Vec<Row>>);

const SUBJECTS: &[Subject] = &[
    ("sandbox", sandbox::rows),
    ("events", events::rows),
    ("pass", pass::rows),
    ("settings", settings::rows),
    ("snippet", snippet::rows),
    ("backup", backup::rows),
    ("fleet", fleet::rows),
    ("knowledge", knowledge::rows),
    ("mcp", mcp::rows),
    ("page", page::rows),
];

const PROBES: &[Probe] =
    &[events::MEMORY, pass::MEMORY, snippet::MEMORY, backup::BACKUP_MEMORY, backup::RESTORE_MEMORY];

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, name, path] = &wanted[..]
        && flag == PROBE
    {
        return PROBES
            .iter()
            .filter(|it| it.name == name)
            .try_for_each(|it| it.serve(path.as_ref()));
    }
    let names: Vec<&str> = SUBJECTS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("there is no subject `{unknown}`; choose among {}", names.join(", "));
    }
    println!("{}", Row::HEADER);
    for (name, rows) in SUBJECTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            rows()?.iter().for_each(|row| println!("{row}"));
        }
    }
    Ok(())
}
