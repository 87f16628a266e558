//! How time and memory are measured.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use crate::row::Amount;

/// The flag with which this program calls itself to run one [`Probe`].
pub(crate) const PROBE: &str = "--probe";

/// The best time of each of two jobs, dropping its result included. They take turns, so that a
/// disturbance hits both.
pub(crate) fn race<A, B>(
    rounds: usize,
    mut measured: impl FnMut() -> Result<A>,
    mut reference: impl FnMut() -> Result<B>,
) -> Result<[Duration; 2]> {
    let mut best = [Duration::MAX; 2];
    for _ in 0..rounds {
        best = [best[0].min(time(&mut measured)?), best[1].min(time(&mut reference)?)];
    }
    Ok(best)
}

fn time<T>(job: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    drop(black_box(job()?));
    Ok(start.elapsed())
}

/// A job whose memory is measured, in a process of its own so that no earlier peak hides it.
pub(crate) struct Probe {
    pub(crate) name: &'static str,
    /// Prepares the job for the input at a path. What that takes does not count.
    pub(crate) prepare: fn(&Path) -> Result<Job>,
}

pub(crate) type Job = Box<dyn FnOnce() -> Result<()>>;

impl Probe {
    /// How far the job raises resident memory at its peak.
    pub(crate) fn peak(&self, input: &Path) -> Result<Amount> {
        let output =
            Command::new(std::env::current_exe()?).args([PROBE, self.name]).arg(input).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(Amount::Bytes(String::from_utf8(output.stdout)?.trim().parse()?))
    }

    pub(crate) fn serve(&self, input: &Path) -> Result<()> {
        let job = (self.prepare)(input)?;
        let before = memory_of("self", "VmRSS")?;
        job()?;
        println!("{}", memory_of("self", "VmHWM")?.saturating_sub(before));
        Ok(())
    }
}

/// A field of Linux's `/proc/<process>/status`, in bytes.
pub(crate) fn memory_of(process: &str, field: &str) -> Result<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))
        .context("memory is measured on Linux only")?;
    let line = status.lines().find(|line| line.starts_with(field));
    let kibibytes =
        line.and_then(|line| line.split_whitespace().nth(1)).context("no such field")?;
    Ok(kibibytes.parse::<u64>()? * 1024)
}
