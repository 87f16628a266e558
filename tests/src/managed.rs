//! AI Studio's commands, with a system folder in the working directory, since a test cannot write to
//! `/etc`. A real program must not let its user choose that folder.

fn main() -> std::process::ExitCode {
    let catalog = moonkeep_ai_studio::builder().build().expect("the declarations are sound");
    moonkeep_cli::App::new(catalog).name("moonkeep").system_folder("system/plugins").run()
}
