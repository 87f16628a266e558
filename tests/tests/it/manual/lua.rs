//! Each block of Lua is a plugin, a snippet, or a part of a plugin.

use moonkeep_tests::{Machine, configuration, machine, plugin};

use super::{Block, Trials};

pub(super) fn try_page(blocks: &[Block]) -> Trials {
    let machine = machine!();
    // The parts of a configuration add up, since one may refer to an object of another.
    let mut growing = configuration(1, "Manual", "");
    let mut try_block = |code: &str| {
        let is_plugin = code.lines().any(|line| line.starts_with("ID = "));
        let mut lines = code.lines().map(str::trim);
        let first = lines.find(|it| !it.is_empty() && !it.starts_with("--")).unwrap_or_default();
        if is_plugin {
            if code.contains("\nCONFIG = ") {
                code.clone_into(&mut growing);
            }
            check(&machine, code)
        } else if first.starts_with("CONFIG[") && first.contains("[#CONFIG[") {
            // What only an organization may bring cannot be imported.
            succeed(&machine, &["import", "-", "--dry-run"], code).or_else(|fault| {
                let table = first.split_once("[#").unwrap().0;
                let source = configuration(1, "Manual", &format!("{table} = {{}}\n{code}"));
                if fault.contains("[not-importable]") {
                    check(&machine, &source)
                } else {
                    Err(fault)
                }
            })
        } else if first.starts_with("CONFIG") {
            growing += code;
            check(&machine, &growing)
        } else if first.starts_with("MODELS = ") {
            check(&machine, &plugin(1, "Manual", "MODEL", code))
        } else if first.starts_with("test(") {
            // A test is for the plugin that the page has shown last.
            machine.write("shown/tests/shown.lua", code);
            succeed(&machine, &["plugin", "test", "shown"], "")
        } else if first.starts_with("PYTHON_PACKAGES = ") {
            check(&machine, &(machine.read("shown/plugin.lua") + code))
        } else if first.starts_with("Run = ") {
            let tool = format!("TOOLS = {{ {{ Id = 'shown', Description = 'Shown.', {code} }} }}");
            check(&machine, &plugin(1, "Manual", "TOOL", &tool))
        } else {
            Err(format!("teach {} what plugin this is a part of", file!()))
        }
    };
    let lua = blocks.iter().filter(|block| block.language == "lua");
    lua.map(|block| (block.line, try_block(&block.code))).collect()
}

fn check(machine: &Machine, source: &str) -> Result<(), String> {
    machine.write("shown/plugin.lua", source);
    succeed(machine, &["check", "--strict", "shown"], "")
}

fn succeed(machine: &Machine, arguments: &[&str], input: &str) -> Result<(), String> {
    let run = machine.run_with_input(arguments, input);
    if run.code == 0 { Ok(()) } else { Err(run.to_string()) }
}
