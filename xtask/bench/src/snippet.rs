//! Reading a snippet as data, beside running it.

use std::fmt::Write as _;

use anyhow::Result;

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
