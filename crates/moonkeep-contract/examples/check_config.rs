//! Reads a hand-written JSON file into a struct, and reports every fault in it at once.

use moonkeep_contract::policy::trimmed;
use moonkeep_contract::value::{KeyPath, Value};
use moonkeep_contract::{Contract, Mode, Reader, Secret};
use serde_json::{Value as Json, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Backup {
    /// The server that gets the copies.
    #[schemars(transform = trimmed)]
    server: String,
    /// How many copies are kept.
    #[schemars(range(min = 1, max = 30))]
    copies: u8,
    #[serde(default)]
    compression: Compression,
    password: Option<Secret>,
}

#[derive(Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
enum Compression {
    #[default]
    Fast,
    Small,
}

fn read(contract: &Contract, file: &Json) -> Option<Backup> {
    let mut reader = Reader::new(Mode::UserInput);
    let backup = reader.read(contract, &Value::from(file), &KeyPath::root());
    for finding in reader.findings() {
        println!("{}[{}]: {finding}", finding.severity, finding.code);
    }
    backup
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let contract = Contract::of::<Backup>()?;
    println!("For your editor:\n{:#}\n", contract.schema());

    // Plain serde would stop at the first of these, and quote the password.
    let faulty =
        json!({ "sever": "nas", "copies": 90, "compression": "Smal", "password": "hunter2" });
    assert!(read(&contract, &faulty).is_none());

    let mended = json!({ "server": " nas ", "copies": "7", "compression": "Small" });
    let backup = read(&contract, &mended).ok_or("the file is not valid")?;
    assert_eq!((&*backup.server, backup.copies), ("nas", 7));
    assert_eq!((backup.compression, backup.password), (Compression::Small, None));
    Ok(())
}
