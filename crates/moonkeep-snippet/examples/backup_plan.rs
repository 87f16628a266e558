//! Loads a backup plan that a person wrote in Lua, adds a job, and prints the new file. It then
//! shows what that person is told about a mistake.

use std::collections::BTreeMap;

use moonkeep_snippet::{Writer, from_str};
use serde::{Deserialize, Serialize};

const FILE: &str = r#"
-- What is saved each night.
return {
    keep_days = 30,
    jobs = {
        documents = {
            folders = { "/srv/documents", [[C:\Users\Public]] },
            exclude = {},
            target = { type = "disk", path = "/mnt/backup" },
            max_bytes = 5e9,
        },
    },
}
"#;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    keep_days: u16,
    jobs: BTreeMap<String, Job>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    folders: Vec<String>,
    exclude: Vec<String>,
    target: Target,
    max_bytes: Option<u64>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Target {
    Disk { path: String },
    Server { host: String, port: u16 },
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut plan: Plan = from_str(FILE)?;
    let mail = Job {
        folders: vec!["/var/mail".to_owned()],
        exclude: vec!["*.lock".to_owned()],
        target: Target::Server { host: "backup.example.org".to_owned(), port: 22 },
        max_bytes: None,
    };
    plan.jobs.insert("mail".to_owned(), mail);

    let saved = Writer::new().comment("What is saved each night.").serialize(&plan)?;
    assert_eq!(from_str::<Plan>(&saved)?, plan);
    println!("{saved}");

    let mistaken = FILE.replace("max_bytes", "max_size");
    let error = from_str::<Plan>(&mistaken).expect_err("a job has no `max_size`");
    println!("plan.lua:{error}\n  help: {}", error.hint());
    Ok(())
}
