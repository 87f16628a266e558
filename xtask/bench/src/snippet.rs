//! Reading a snippet or a data file as data, beside running it.

use std::fmt::Write as _;

use anyhow::{Result, anyhow, ensure};
use mlua::{Lua, LuaSerdeExt as _};
use serde::Deserialize;

use crate::measure::{Probe, race};
use crate::row::{Amount, Row};
use crate::sandbox::run_bare;

pub(crate) const MEMORY: Probe = Probe {
    name: "snippet",
    prepare: |file| {
        let text = std::fs::read_to_string(file)?;
        Ok(Box::new(move || Ok(moonkeep_snippet::parse(&text).map(drop)?)))
    },
};

pub(crate) fn rows() -> Result<Vec<Row>> {
    let snippet = chat_template()?;
    let program = format!("CONFIG = {{ CHAT_TEMPLATES = {{}} }} {snippet}");
    let times = race(20, || Ok(moonkeep_snippet::parse(&snippet)?), || run_bare(&program))?;
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, &snippet)?;
    let memory = [MEMORY.peak(file.path())?, Amount::Bytes(64_000_000)];
    Ok(vec![
        Row::new("A 1 MB snippet, against Lua's load and run", times).at_most(3.0),
        Row::new("Its memory, against the budget", memory).at_most(1.0),
        data_file()?,
    ])
}

/// The longest snippet of a kind that people share: a template with a long example conversation.
fn chat_template() -> Result<String> {
    let mut text = r#"CONFIG["CHAT_TEMPLATES"][#CONFIG["CHAT_TEMPLATES"]+1] = {"#.to_owned();
    text += "\n    [\"Name\"] = \"Long\",\n    [\"ExampleConversation\"] = {\n";
    for turn in 0.. {
        if text.len() > 999_000 {
            break;
        }
        writeln!(text, "        {{\n            [\"Role\"] = \"USER\",")?;
        writeln!(
            text,
            r#"            ["Content"] = "Turn {turn}: what does \"clause 4\" mean here?","#
        )?;
        writeln!(text, "        }},")?;
    }
    Ok(text + "    },\n}")
}

#[derive(PartialEq, Deserialize)]
struct Item {
    id: u32,
    name: String,
    description: String,
    rarity: Rarity,
    weight: f64,
    stackable: bool,
    tags: Vec<String>,
    price: Price,
    replaces: Option<u32>,
}

#[derive(PartialEq, Deserialize)]
enum Rarity {
    Common,
    Rare,
}

#[derive(PartialEq, Deserialize)]
struct Price {
    buy: u32,
    sell: u32,
}

fn data_file() -> Result<Row> {
    let text = item_catalog()?;
    let read = || Ok(moonkeep_snippet::from_str::<Vec<Item>>(&text)?);
    let run = || {
        let lua = Lua::new();
        let items = lua.load(&text).eval().and_then(|value| lua.from_value::<Vec<Item>>(value));
        items.map_err(|error| anyhow!("{error}"))
    };
    ensure!(read()? == run()?, "the two readers disagree");
    let what = "`from_str` on a 1 MB data file, against `mlua`'s load and serde conversion";
    Ok(Row::new(what, race(20, read, run)?).at_most(1.5))
}

/// A game's items as a person would write them, with short values of every type and some comments.
fn item_catalog() -> Result<String> {
    let mut text = "return {\n".to_owned();
    for id in 1_u32.. {
        if text.len() > 999_000 {
            break;
        }
        if id % 10 == 1 {
            writeln!(text, "    -- The items of level {}.", id / 10)?;
        }
        let rarity = if id % 7 == 0 { "Rare" } else { "Common" };
        let weight = f64::from(id % 400) / 8.0;
        let stackable = id % 2 == 0;
        let buy = id * 37 % 5_000;
        let sell = buy / 2;
        writeln!(
            text,
            r#"    {{
        id = {id},
        name = "Lantern {id}",
        description = "Lights {buy} steps of the \"Old Road\".",
        rarity = "{rarity}",
        weight = {weight:?},
        stackable = {stackable},
        tags = {{ "tool", "light", "set-{sell}" }},
        price = {{ buy = {buy}, sell = {sell} }},"#
        )?;
        if id % 5 == 0 {
            writeln!(text, "        replaces = {},", id - 1)?;
        }
        text += "    },\n";
    }
    Ok(text + "}\n")
}
