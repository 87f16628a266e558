//! `--help` and shell completion.

use moonkeep_tests::{machine, repository};

#[test]
fn every_help_has_examples_of_its_command_that_parse() {
    let machine = machine!();
    for (command, help) in machine.help_pages() {
        let (_, examples) = (help.rsplit_once("\nExample"))
            .unwrap_or_else(|| panic!("give `{command}` an example, in its `after_help`"));
        let examples: Vec<&str> = examples.lines().skip(1).collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            assert!(example.starts_with(&format!("  moonkeep {command}")), "{command}: {example}");
            machine.parse(example).unwrap_or_else(|fault| panic!("{example}\n{fault}"));
        }
    }
    assert_eq!(std::fs::read_dir(machine.path("")).unwrap().count(), 0, "an example has run");
}

#[test]
fn a_faulty_example_would_not_parse() {
    for line in ["moonkeep statsu", "moonkeep status --all", "moonkeep set Key > value"] {
        assert!(machine!().parse(line).is_err(), "{line}");
    }
}

#[test]
fn the_manual_lists_every_command() {
    let page = std::fs::read_to_string(repository().join("docs/commands.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split(" | ").next());
    // `info list\|accept` stands for two commands.
    let listed: Vec<String> = (rows.flat_map(|cell| cell.split('`').step_by(2)))
        .flat_map(|usage| {
            let (first, rest) = usage.split_once(' ').unwrap_or((usage, ""));
            let seconds = rest.split(' ').next().unwrap().split("\\|");
            seconds.map(move |second| format!("{first} {second}")).chain([first.to_owned()])
        })
        .collect();
    for command in machine!().commands() {
        assert!(listed.contains(&command), "add `{command}` to docs/commands.md");
    }
}

#[test]
fn an_unknown_name_leads_to_the_known_ones() {
    let machine = machine!();
    let lines = ["get x", "object list x", "export PROFILES x", "plugin enable x", "info accept x"];
    let refusals = lines.map(|line| machine.run(&line.split(' ').collect::<Vec<_>>()).stderr);
    insta::assert_snapshot!(refusals.concat(), @r"
    error: there is no setting `x`
    help: `moonkeep get` names them all
    error: there is no table `x`
    help: `moonkeep object list --help` names them all
    error: there is no object `x`
    help: `moonkeep object list TABLE` names them all
    error: there is no plugin `x`
    help: `moonkeep plugin list` names them all
    error: there is no info `x`
    help: `moonkeep info list` names them all
    ");
    let help = machine.run(&["object", "list", "--help"]).stdout;
    assert!(help.contains(", PROFILES") && help.contains("26.11.2, latest"), "{help}");
}

#[test]
fn each_shell_gets_a_script_without_a_home_being_made() {
    let machine = machine!();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let run = machine.run(&["completions", shell]);
        assert!(run.code == 0 && run.stdout.contains("print-config"), "{shell}: {}", run.stderr);
        assert!(!run.stdout.contains("misplaced"), "{shell} offers a hidden argument");
    }
    assert!(!machine.path("home").exists());
}

/// What bash offers at the end of `line`, with the script of the machine's program loaded.
#[cfg(unix)]
pub(crate) fn complete(machine: &moonkeep_tests::Machine, line: &str) -> String {
    machine.write("script.bash", machine.run(&["completions", "bash"]).stdout);
    let script = format!(
        r#"set +e; source script.bash
        COMP_WORDS=({line}) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        function=$(complete -p "$COMP_WORDS" | sed -E 's/.*-F ([^ ]+).*/\1/')
        "$function" "$COMP_WORDS" "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
        echo -n "${{COMPREPLY[*]}}""#
    );
    let run = machine.ended(machine.bash(&script).output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    run.stdout
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_keys_tables_and_releases() {
    let machine = machine!();
    for (line, offered) in [
        ("moonkeep sta", "status"),
        ("moonkeep plugin re", "remove revoke"),
        ("moonkeep check --st", "--strict"),
        ("moonkeep get DataApp.StartP", "DataApp.StartPage"),
        ("moonkeep object list PRO", "PROFILES"),
        ("moonkeep check --target 26.8", "26.8.1 26.8.2"),
    ] {
        assert_eq!(complete(&machine, line), offered, "{line}");
    }
}
