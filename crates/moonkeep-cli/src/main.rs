//! The `moonkeep` command, for AI Studio's plugins.

use std::process::ExitCode;

fn main() -> ExitCode {
    let catalog = moonkeep_ai_studio::builder();
    #[cfg(feature = "tools")]
    let catalog = moonkeep_tools::register(catalog)
        .role(moonkeep_ai_studio::objects::InstalledTools::new(moonkeep_tools::registry));
    #[cfg(feature = "knowledge")]
    let catalog = moonkeep_tools::knowledge::register(catalog);
    let catalog = catalog.build().expect("the declarations are fixed, and every test builds them");
    let app = moonkeep_cli::App::new(catalog);
    app.name("moonkeep").version(env!("CARGO_PKG_VERSION")).run()
}
