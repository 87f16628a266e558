//! What the binary says about its own commands.

use crate::Machine;

impl Machine {
    /// The `--help` of the program and of each command that it lists, such as `object` and
    /// `object list`, by the command's words.
    pub fn help_pages(&self) -> Vec<(String, String)> {
        self.help_pages_from(&[])
    }

    fn help_pages_from(&self, command: &[&str]) -> Vec<(String, String)> {
        let run = self.run(&[command, &["--help"]].concat());
        assert_eq!(run.code, 0, "{run}");
        let list = run.stdout.split_once("\nCommands:\n").map_or("", |(_, list)| list);
        let names = list.lines().map_while(|line| line.split_whitespace().next());
        let below = names
            .filter(|name| *name != "help")
            .flat_map(|name| self.help_pages_from(&[command, &[name]].concat()));
        [(command.join(" "), run.stdout.clone())].into_iter().chain(below).collect()
    }

    /// The commands that do something, as opposed to those that only group others.
    pub fn commands(&self) -> Vec<String> {
        let pages = self.help_pages().into_iter();
        let commands: Vec<String> =
            pages.filter(|(_, help)| !help.contains("\nCommands:\n")).map(|it| it.0).collect();
        assert!(commands.iter().any(|it| it == "plugin list"), "the help is not understood");
        commands
    }

    /// Has the binary parse a shell's line that starts with the program's name, and run nothing.
    ///
    /// # Errors
    /// What the binary says about the wrong usage.
    pub fn parse(&self, line: &str) -> Result<(), String> {
        let words = shlex::split(line).ok_or("a quote is not closed")?;
        let words = words.iter().skip(1).map(String::as_str);
        let mut words: Vec<&str> =
            words.take_while(|word| !["<", ">", ">>", "|"].contains(word)).collect();
        // An unknown release is refused after all else has been parsed, and before anything is done.
        match words.iter().position(|word| *word == "--target") {
            Some(flag) => words[flag + 1] = "0.0.1",
            None => words.extend(["--target", "0.0.1"]),
        }
        let run = self.run(&words);
        match run.stderr.starts_with("error: cannot judge for release 0.0.1") {
            true => Ok(()),
            false => Err(run.to_string()),
        }
    }
}
