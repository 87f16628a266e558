//! What `cargo-semver-checks` cannot see of a release: its commands, and its re-exports.

use std::{env, fs};

use moonkeep_tests::{machine, repository};

/// Has a file for each release, whose lines together use each of its commands and flags.
const COMMANDS: &str = "fixtures/released/commands";

fn released_lines() -> Vec<String> {
    let files = fs::read_dir(repository().join(COMMANDS)).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    texts.flat_map(|text| Vec::from_iter(text.lines().map(str::to_owned))).collect()
}

#[test]
fn each_released_command_and_flag_still_parses() {
    let (machine, lines) = (machine!(), released_lines());
    for line in &lines {
        machine
            .parse(line)
            .unwrap_or_else(|refusal| panic!("`{line}` no longer parses:\n{refusal}"));
    }
    assert!(machine.parse("moonkeep apply --no-such-flag").is_err());

    // At a release, the lines must cover all that the help shows.
    if env::var_os("MOONKEEP_BASELINE").is_some() {
        let global = [
            "--help",
            "--home",
            "--json",
            "--target",
            "--time-limit",
            "--secrets",
            "--verbose",
            "--python",
        ];
        for (command, help) in machine.help_pages().into_iter().filter(|it| !it.0.is_empty()) {
            let uses =
                Vec::from_iter(lines.iter().filter(|it| it.contains(&format!("keep {command}"))));
            let options = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
            let flags =
                options.filter_map(|line| line.split(' ').take(2).find(|it| it.starts_with("--")));
            for flag in flags.filter(|flag| !global.contains(flag)).chain([""]) {
                assert!(
                    uses.iter().any(|it| it.contains(flag)),
                    "{COMMANDS} lacks `{command} {flag}`"
                );
            }
        }
    }
}

/// The checker does not follow a path into another crate. If one of these goes, this does not compile.
#[expect(unused_imports)]
mod paths_of_0_1_0 {
    use moonkeep::knowledge::{ExtraRoots as _, Network as _, NetworkError as _};
    use moonkeep::plugins::{ExtraRoots, Network, NetworkError};
    use moonkeep::runtime::{
        Code, Finding as _, Key, KeyPath, Location, NotData, Opaque, Severity, Source as _, Value,
    };
    use moonkeep::snippet::{
        Code as _, Finding as _, Key as _, KeyPath as _, Location as _, NotData as _, Opaque as _,
        Severity as _, Source as _, Value as _, serde_json,
    };
    use moonkeep::tools::CancelHandle;
    use moonkeep::{
        Action, Catalog, Change, Checker, Descriptor, Edit, Error, Exporting, Finding, Host, Id,
        Import, Importing, Live, LiveContent, Loading, Markdown, Object, Plugin, PluginPath,
        PluginType, Ref, Report, Rules, Secret, Source, Terms, Text, ai_studio, contract, guard,
        host, http, knowledge, objects, plugins, policy, runtime, settings, snippet, store, tools,
        value,
    };
}

#[expect(unused_imports)]
mod paths_of_0_2_0 {
    use moonkeep::contract::value as _;
    use moonkeep::objects::{contract as _, value as _};
    use moonkeep::settings::{contract as _, value as _};
    use moonkeep::{Api, AppLayer, Runner, access, search};
}
