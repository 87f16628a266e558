//! Summing up the reports of very many devices.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use moonkeep_host::Fleet;
use serde_json::json;
use tempfile::TempDir;

use crate::measure::race;
use crate::row::Row;

pub(crate) fn rows() -> Result<Vec<Row>> {
    let (large, small) = (reports(100_000)?, reports(10_000)?);
    let times = race(5, || sum_up(&large, 100_000), || sum_up(&small, 10_000))?;
    Ok(vec![Row::new("`fleet` over 100,000 reports, against 10,000", times).at_most(12.0)])
}

/// A folder with one file for each device. They have five versions, and every 50th is modified.
fn reports(devices: usize) -> Result<TempDir> {
    let folder = TempDir::new()?;
    for number in 0..devices {
        let (version, modified) = (number % 5, number % 50 == 0);
        let configuration = json!({
            "id": "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01", "name": "Base",
            "version": format!("1.{version}.0"), "hash": format!("{version:064}"),
            "signed": true, "modified": modified, "error": null,
        });
        let report = json!({
            "device": format!("pc-{number}"), "time": "2026-01-01T00:00:00Z",
            "healthy": !modified, "configurations": [configuration],
        });
        fs::write(folder.path().join(format!("pc-{number}.json")), format!("{report:#}"))?;
    }
    Ok(folder)
}

fn sum_up(folder: &TempDir, devices: usize) -> Result<()> {
    let fleet = Fleet::read(&[folder.path()], Duration::MAX);
    ensure!(fleet.devices == devices && fleet.modified.len() == devices / 50);
    Ok(())
}
