//! The `moonkeep` command, for AI Studio's plugins.

use std::process::ExitCode;

fn main() -> ExitCode {
    let app = moonkeep_cli::App::new(moonkeep_ai_studio::catalog());
    app.name("moonkeep").version(env!("CARGO_PKG_VERSION")).run()
}
