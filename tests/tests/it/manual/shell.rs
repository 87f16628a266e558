//! A page's commands run in order, in bash, on a machine of their own.
//!
//! Output is shown after a command's `$` line in a `console` block, or in a `text` block that comes
//! next after an `sh` block under the same heading. Its lines must be printed in that order. Lines
//! may be left out, and `…` stands for any text.

use moonkeep_tests::{Machine, Run, assistant, configuration, id, machine, zip};

use super::{Block, Trials};

/// Lines that start so would build or change the repository, and are not tried.
const NOT_TRIED: &[&str] = &["cargo ", "git ", "rustup "];

/// Besides `moonkeep`, only lines that start so are run.
const HARMLESS: &[&str] = &["cat ", "cd ", "cp ", "echo ", "export ", "mkdir ", "printf "];

/// A command with one of these words is parsed and not run.
const ONLY_PARSED: &[&str] = &[
    // These ask a server, or wait for a client.
    "sync",
    "watch",
    "mcp",
    "ui",
    // The next search would download the model.
    "Knowledge.LocalModel",
    // The reader has to add this table to the catalog first.
    "BOOKMARKS",
];

pub(super) fn try_page(blocks: &[Block]) -> Trials {
    let (shell, mut trials) = (Shell::new(blocks), Trials::new());
    for (position, block) in blocks.iter().enumerate() {
        if position > 0 && blocks[position - 1].section != block.section {
            shell.return_to_start();
        }
        let mut printed_by_all = String::new();
        for Step { line, command, shown } in steps(block) {
            let printed = shell.run(&command).inspect(|it| printed_by_all += it);
            let outcome = printed.and_then(|printed| compare(&shown, &printed));
            trials.push((line, outcome.map_err(|fault| format!("{command}\n{fault}"))));
        }
        let next = blocks.get(position + 1).filter(|it| it.section == block.section);
        if let Some(shown) = next.filter(|it| block.language == "sh" && it.language == "text") {
            trials.push((shown.line, compare(&shown.code, &printed_by_all)));
        }
    }
    trials
}

struct Step {
    line: usize,
    command: String,
    shown: String,
}

fn steps(block: &Block) -> Vec<Step> {
    let prompt = match block.language.as_str() {
        "sh" => "",
        "console" => "$ ",
        _ => return Vec::new(),
    };
    let mut steps: Vec<Step> = Vec::new();
    for (text, line) in block.code.lines().zip(block.line + 1..) {
        match (steps.last_mut(), text.strip_prefix(prompt)) {
            (Some(step), _) if step.command.ends_with('\\') => {
                step.command.pop();
                step.command += text;
            }
            (_, Some(command)) if command.is_empty() || command.starts_with('#') => {}
            (_, Some(command)) => {
                steps.push(Step { line, command: command.to_owned(), shown: String::new() });
            }
            (step, None) => step.expect("a command comes first").shown += &format!("{text}\n"),
        }
    }
    steps
}

fn compare(shown: &str, printed: &str) -> Result<(), String> {
    let mut rest = printed;
    for piece in shown.split(['\n', '…']).map(str::trim) {
        let missing = || format!("`{piece}` is not printed, or not in this order:\n{printed}");
        (_, rest) = rest.split_once(piece).ok_or_else(missing)?;
    }
    Ok(())
}

struct Shell(Machine);

impl Shell {
    /// With the files that pages take for granted.
    fn new(blocks: &[Block]) -> Self {
        let mut machine = machine!();
        machine.set_variable("MOONKEEP_HOME", machine.path("home").to_str().unwrap());
        machine.write("shell-state", "");
        machine.copy_in("fixtures/acme/plugins", "fixtures/acme/plugins");
        let lua = blocks.iter().filter(|it| it.language == "lua").map(|it| it.code.as_str());
        machine.write("company/plugin.lua", lua.collect::<String>());
        machine.write("old/plugin.lua", configuration(1, "Old", ""));
        machine.write("translator/plugin.lua", assistant(2, "Translator", ""));
        machine.write("handbook/leave.md", "Everyone gets thirty days of paid vacation.");
        let served = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01";
        let archive = zip(&[("plugin.lua", &configuration(3, "Base", "").replace(&id(3), served))]);
        for folder in ["var/www/configs", "var/www/configs/pilot"] {
            machine.write(&format!("{folder}/{served}.zip"), &archive);
        }
        Self(machine)
    }

    /// A `cd` holds only up to the next heading.
    fn return_to_start(&self) {
        self.0.write("shell-state", self.0.read("shell-state") + "cd \"$ROOT\"\n");
    }

    /// What the line printed.
    fn run(&self, line: &str) -> Result<String, String> {
        let starts_with_any = |starts: &[&str]| starts.iter().any(|it| line.starts_with(it));
        if let Some(arguments) = line.strip_prefix("cargo run -- ") {
            return self.run(&format!("moonkeep {arguments}"));
        } else if starts_with_any(NOT_TRIED) {
            return Ok(String::new());
        } else if line.starts_with("moonkeep ") {
            let has =
                |word: &&str| line.split(" #").next().unwrap().split(' ').any(|it| it == *word);
            if ONLY_PARSED.iter().any(has) && !has(&"--print-config") {
                return self.0.parse(line).map(|()| String::new());
            }
        } else if !starts_with_any(HARMLESS) {
            return Err(format!("say in {} whether to run this", file!()));
        }
        let mut run = self.execute("", line);
        if run.stderr.contains("needs your consent") {
            run = self.execute(r#"moonkeep() { command moonkeep "$@" --yes; }"#, line);
        }
        if run.code == 0 { Ok(run.stderr + &run.stdout) } else { Err(run.to_string()) }
    }

    /// The directory and the exported variables last to the next line, and absolute paths lead into
    /// the machine's folder.
    fn execute(&self, prelude: &str, line: &str) -> Run {
        let line = line.replace(" /", r#" "$ROOT"/"#).replace("=/", r#"="$ROOT"/"#);
        let script = format!(
            r#"set -o pipefail; source "$ROOT/shell-state"; {prelude}
            {line}
            {{ export -p; printf 'cd %q\n' "$PWD"; }} > "$ROOT/shell-state""#
        );
        self.0.ended(self.0.bash(&script).env("ROOT", self.0.path(".")).output().unwrap())
    }
}
