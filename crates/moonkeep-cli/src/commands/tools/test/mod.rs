//! `plugin test`: the Lua files in a plugin's `tests` folder.

#[cfg(feature = "ai-studio")]
mod assistant;
mod compare;
mod harness;

use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result, bail, ensure};
use moonkeep_host::{NewPlugin, Plugin};
use moonkeep_runtime::{Callback, Limits, Modules, Sandbox, Worker};
use moonkeep_tools::Permission;
use schemars::JsonSchema;
use serde::Serialize;

use self::harness::Harness;
use crate::context::Context;
use crate::failure::Refusal;
use crate::output;
use crate::render::{self, Plain, style};

const FOLDER: &str = "tests";

/// Run the tests in a plugin's folder `tests`, each in a throw-away home
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin test my-tools")]
pub(crate) struct Test {
    /// The plugin's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Give the plugin a permission that reaches beyond the test, such as env:NAME
    #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
    allow: Vec<Permission>,
}

/// The outcome of a plugin's tests.
#[derive(Serialize, JsonSchema)]
pub(crate) struct TestRun {
    /// How many passed.
    passed: usize,
    /// How many failed.
    failed: usize,
    /// Each of them, in the order in which they ran.
    tests: Vec<TestOutcome>,
}

/// The outcome of one test.
#[derive(Serialize, JsonSchema)]
struct TestOutcome {
    /// Its file, relative to the plugin's folder.
    file: String,
    /// Its name. Empty for a file that does not load or has no test.
    name: String,
    /// The file and line at which it failed, and why. Null if it passed.
    failure: Option<String>,
}

impl Test {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<ExitCode> {
        let (plugin, mut tests) = (self.load(context)?, Vec::new());
        for file in self.files()? {
            self.run_file(context, &plugin, &file, &mut tests)?;
        }
        let failed = tests.iter().filter(|it| it.failure.is_some()).count();
        let run = TestRun { passed: tests.len() - failed, failed, tests };
        context.emit(&run, |out| {
            for TestOutcome { file, name, failure } in &run.tests {
                let (verdict, style) =
                    if failure.is_some() { ("FAILED", style::ERROR) } else { ("ok", style::ADDED) };
                let title = if name.is_empty() { file.clone() } else { format!("{file}: {name}") };
                writeln!(out, "{style}{verdict:6}{style:#} {}", Plain(title))?;
                if let Some(failure) = failure {
                    writeln!(out, "  {}", render::indented(failure))?;
                }
            }
            writeln!(out, "{} passed, {failed} failed", run.passed)
        })?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn load(&self, context: &Context) -> Result<Plugin> {
        let mut check = context.checker().check(&[std::path::absolute(&self.folder)?]);
        check.findings.retain(|it| it.is_error());
        ensure!(check.findings.is_empty(), moonkeep_host::Error::Invalid(check.findings));
        match <[Plugin; 1]>::try_from(check.plugins) {
            Ok([plugin]) if self.folder.is_dir() => Ok(plugin),
            _ => bail!(Refusal::new(
                format!("{} is not the folder of one plugin", self.folder.display()),
                "name the folder that holds its `plugin.lua`"
            )),
        }
    }

    /// The files below `tests` are left to `require`.
    fn files(&self) -> Result<Vec<String>> {
        let folder = self.folder.join(FOLDER);
        let mut names = Vec::new();
        if folder.exists() {
            let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
            names.extend(entries.iter().map(|it| it.file_name().to_string_lossy().into_owned()));
        }
        names.retain(|name| name.ends_with(".lua") && !name.starts_with('.'));
        names.sort();
        let hint = "put Lua files there; `plugin new` writes an example";
        ensure!(!names.is_empty(), Refusal::new(format!("{} has no test", folder.display()), hint));
        Ok(names.iter().map(|name| format!("{FOLDER}/{name}")).collect())
    }

    fn run_file(
        &self,
        context: &Context,
        plugin: &Plugin,
        file: &str,
        outcomes: &mut Vec<TestOutcome>,
    ) -> Result<()> {
        let mut record = |name: String, failure: Option<String>| {
            outcomes.push(TestOutcome { file: file.to_owned(), name, failure });
        };
        let (folder, path, limits) = (plugin.folder.clone(), file.to_owned(), context.limits());
        let mut worker = Worker::new();
        let (_sandbox, tests) = match worker.run(move || declared(&folder, &path, limits)).flatten()
        {
            Ok(loaded) => loaded,
            Err(error) => {
                record(String::new(), Some(describe(&error, file)));
                return Ok(());
            }
        };
        if tests.is_empty() {
            let failure = r#"the file has no test; write `test("name", function(t) … end)`"#;
            record(String::new(), Some(failure.to_owned()));
        }
        for (name, body) in tests {
            let harness = Arc::new(Harness::new(context, plugin, &self.allow)?);
            let t = harness.functions();
            let outcome = worker.run(move || body.call::<()>(t)).flatten();
            harness.end();
            record(name, outcome.err().map(|error| describe(&error, file)));
        }
        Ok(())
    }
}

type Declared = Vec<(String, Callback)>;

/// Runs a file, and gives the tests that it declares. They last as long as the sandbox.
fn declared(
    folder: &Path,
    file: &str,
    limits: Limits,
) -> Result<(Sandbox, Declared), moonkeep_runtime::Error> {
    let (modules, tests) = (Modules::folder(folder), Arc::new(Mutex::new(Declared::new())));
    let source = modules.read(file.trim_end_matches(".lua"), &limits)?;
    let list = Arc::clone(&tests);
    let declare = move |test: (String, Callback)| {
        list.lock().unwrap_or_else(PoisonError::into_inner).push(test);
        Ok(())
    };
    let mut sandbox = (Sandbox::builder().limits(limits).modules(modules.with_dotted_names()))
        .on_print(output::note)
        .function("test", declare)
        .build()?;
    sandbox.run(&source)?;
    let tests = std::mem::take(&mut *tests.lock().unwrap_or_else(PoisonError::into_inner));
    Ok((sandbox, tests))
}

fn describe(error: &moonkeep_runtime::Error, file: &str) -> String {
    let place = error.location().map_or_else(|| file.to_owned(), ToString::to_string);
    format!("{place}: {}", error.message())
}

/// Gives a new tool plugin or assistant a test that passes, and types for the editor.
pub(crate) fn add_first_test(mut plugin: NewPlugin, folder: &Path) -> Result<NewPlugin> {
    let example = match plugin.plugin_type.as_str() {
        "TOOL" => include_str!("tool_example.lua"),
        #[cfg(feature = "ai-studio")]
        "ASSISTANT" => include_str!("assistant_example.lua"),
        _ => return Ok(plugin),
    };
    let files =
        [("example.lua", example), (".definitions.luacats", include_str!("definitions.lua"))];
    let tests = folder.join(FOLDER);
    if !tests.exists() {
        let write = |(name, text)| std::fs::write(tests.join(name), text);
        (std::fs::create_dir(&tests).and_then(|()| files.into_iter().try_for_each(write)))
            .with_context(|| format!("cannot write {}", tests.display()))?;
        plugin.files.extend(files.map(|(name, _)| format!("{FOLDER}/{name}")));
    }
    Ok(plugin)
}
