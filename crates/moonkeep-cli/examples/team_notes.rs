//! An app's command line, from its catalog alone.

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Editor {
    /// The column at which lines wrap.
    width: u16,
}

fn main() -> std::process::ExitCode {
    let catalog = moonkeep_host::Catalog::builder("Team Notes").settings::<Editor>("Editor");
    moonkeep_cli::run(catalog.build().expect("the declarations are sound"))
}
