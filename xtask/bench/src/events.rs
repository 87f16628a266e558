//! Plugins that run inside an app: sending them an event, and reloading them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mlua::{Function, Lua};
use moonkeep_host::{Api, Catalog, Host, Runner};
use moonkeep_runtime::HostTable;
use tempfile::TempDir;

use crate::measure::{Probe, race};
use crate::row::Row;
use crate::sandbox::plain;

const PLUGINS: u32 = 100;

/// How many events are sent in one round.
const EVENTS: usize = 100;

/// About the least that a handler can do: it looks at its argument, keeps a count and answers.
const HANDLER: &str = "function(path) SAVES = (SAVES or 0) + 1 return path:sub(-4) == '.txt' end";

/// Its input is a folder that is named after the number of reloads.
pub(crate) const MEMORY: Probe = Probe {
    name: "reloads",
    prepare: |home| {
        let reloads: u32 = home.file_name().unwrap_or_default().to_string_lossy().parse()?;
        let (runner, main) =
            (Runner::new(host(home, 1)?, "EXTENSION")?, home.join("plugins/1/main.lua"));
        Ok(Box::new(move || {
            (0..reloads).try_for_each(|version| {
                fs::write(&main, format!("app.on('save', function() return {version} end)"))?;
                runner.host().reload()?;
                let answer =
                    runner.emit::<u32>("save", ())?.pop().map(|it| it.result).transpose()?;
                ensure!(answer == Some(version), "an old version runs");
                Ok(())
            })
        }))
    },
};

pub(crate) fn rows() -> Result<Vec<Row>> {
    let folder = TempDir::new()?;
    let host = host(&folder.path().join("many"), PLUGINS)?;
    let state = |_| {
        let lua = Lua::new();
        lua.load(format!("return {HANDLER}")).eval::<Function>().map(|handler| (handler, lua))
    };
    let states: Vec<_> = (0..PLUGINS).map(state).collect::<Result<_, _>>().map_err(plain)?;
    let bare = || {
        (0..EVENTS).try_for_each(|_| {
            let answers: Vec<mlua::Result<bool>> =
                states.iter().map(|(it, _)| it.call("notes.txt")).collect();
            all_agree(answers.iter().map(|it| matches!(it, Ok(true))))
        })
    };
    let runners = [
        (
            "100 events to 100 plugins, against 100 bare states",
            Runner::new(Arc::clone(&host), "EXTENSION")?,
        ),
        ("The same with `on_calling_thread`", Runner::new(host, "EXTENSION")?.on_calling_thread()),
    ];
    let mut rows = Vec::new();
    for (what, runner) in runners {
        let emit = |_| {
            all_agree(
                runner.emit("save", "notes.txt")?.iter().map(|it| matches!(it.result, Ok(true))),
            )
        };
        rows.push(Row::new(what, race(100, || (0..EVENTS).try_for_each(emit), bare)?).at_most(2.0));
    }
    let [many, few] = ["10000", "1000"].map(|reloads| MEMORY.peak(&folder.path().join(reloads)));
    rows.push(
        Row::new("Memory for 10,000 edits and reloads, against 1,000", [many?, few?]).at_most(1.2),
    );
    Ok(rows)
}

fn all_agree(answers: impl Iterator<Item = bool>) -> Result<()> {
    ensure!(answers.filter(|it| *it).count() == PLUGINS as usize, "a plugin has not answered");
    Ok(())
}

fn host(home: &Path, plugins: u32) -> Result<Arc<Host>> {
    for number in 1..=plugins {
        let folder = home.join(format!("plugins/{number}"));
        fs::create_dir_all(&folder)?;
        let manifest =
            format!("ID, NAME, VERSION, TYPE = '{number:032}', 'Plugin', '1.0.0', 'EXTENSION'");
        fs::write(folder.join("plugin.lua"), manifest)?;
        fs::write(folder.join("main.lua"), format!("app.on('save', {HANDLER})"))?;
    }
    let api = Api::new("EXTENSION", HostTable::new()).event("save", "function");
    Ok(Arc::new(Host::open(Catalog::builder("app").api(api).build()?, home)?))
}
