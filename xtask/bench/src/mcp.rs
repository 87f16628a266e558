//! `moonkeep mcp` beside the official TypeScript SDK's server, each with one echo tool.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value as Json, json};

use crate::measure::{memory_of, race};
use crate::row::{Amount, Row};

const ROUNDS: usize = 5;
/// Untimed, so that Node.js has compiled its hot code.
const WARM_UP: u32 = 2000;
const CALLS: u32 = 3000;
const TEXT: &str = "The quick brown fox jumps over the lazy dog.";

const PLUGIN: &str = r#"
ID, NAME, VERSION, TYPE = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01", "Echo", "1.0.0", "TOOL"
TOOLS = { {
    Id = "echo",
    Description = "Returns its text.",
    Parameters = { properties = { text = { type = "string" } }, required = { "text" } },
    Run = function(ctx, params) return params.text end,
} }
"#;

/// One sentence without an end, which is the hardest text for the injection filter.
const LARGE_PLUGIN: &str = r#"
ID, NAME, VERSION, TYPE = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a02", "Large", "1.0.0", "TOOL"
TOOLS = { {
    Id = "large",
    Description = "Returns so many bytes.",
    Run = function(ctx, params) return ("a few more words to "):rep(params.bytes // 20) end,
} }
"#;

const SAVING_PLUGIN: &str = r#"
ID, NAME, VERSION, TYPE = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a03", "Saving", "1.0.0", "TOOL"
TOOLS = { {
    Id = "echo",
    Description = "Saves its text, and returns it.",
    Run = function(ctx, params) ctx.fs.saveArtifact(ctx.crypto.uuid(), params.text) return params.text end,
} }
"#;

/// What one run of a server took.
struct Sample {
    first_answer: Duration,
    call: Duration,
    call_after_pause: Duration,
    call_among_16: Duration,
    memory: u64,
}

pub(crate) fn rows() -> Result<Vec<Row>> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let sdk = repository.join("tests/mcp-sdk");
    prepare(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit"]).current_dir(&sdk))?;

    let home = tempfile::tempdir()?;
    std::fs::create_dir_all(home.path().join("plugins/echo"))?;
    std::fs::write(home.path().join("plugins/echo/plugin.lua"), PLUGIN)?;
    let mut ours = Command::new(std::env::current_exe()?.with_file_name("moonkeep"));
    ours.arg("mcp").arg("--home").arg(home.path());
    let mut theirs = Command::new("node");
    theirs.arg(sdk.join("echo-server.mjs"));

    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        samples[0].push(sample(&mut ours)?);
        samples[1].push(sample(&mut theirs)?);
    }
    let best = |part: fn(&Sample) -> Duration| {
        samples.each_ref().map(|side| side.iter().map(part).min().unwrap_or_default())
    };
    let memory = samples.each_ref().map(|side| side.iter().map(|it| it.memory).min().unwrap_or(0));
    std::fs::write(home.path().join("plugins/echo/plugin.lua"), LARGE_PLUGIN)?;
    let (large_memory, large_times) = large_result(&mut ours)?;
    std::fs::write(home.path().join("plugins/echo/plugin.lua"), SAVING_PLUGIN)?;
    let artifacts = artifacts(&mut ours)?;
    Ok(vec![
        Row::new("MCP: one echo call, beside the TypeScript SDK", best(|it| it.call)).at_most(1.5),
        Row::new("MCP: the same after a pause of 1 ms", best(|it| it.call_after_pause)),
        Row::new(
            "MCP: calls a second with 16 in flight",
            best(|it| it.call_among_16).map(Amount::rate),
        ),
        Row::new("MCP: from start to the first answer", best(|it| it.first_answer)).at_most(0.2),
        Row::new("MCP: peak memory", memory.map(Amount::Bytes)).at_most(1.0 / 3.0),
        Row::new("MCP: a result of 20 MB, against 2 MB", large_times).at_most(12.0),
        Row::new("Its memory, against its size", large_memory).at_most(5.0),
        Row::new("MCP: the third thousand artifacts, against the first", artifacts).at_most(1.5),
    ])
}

/// How far a large result raises the server's peak beside its size, and its time beside a tenth's.
fn large_result(command: &mut Command) -> Result<([Amount; 2], [Duration; 2])> {
    const BYTES: u64 = 20_000_000;
    let call = |client: &mut Client, bytes: u64| {
        let answer = client
            .request("tools/call", &json!({ "name": "large", "arguments": { "bytes": bytes } }))?;
        let text = answer["result"]["content"][0]["text"].as_str().unwrap_or_default();
        ensure!(text.ends_with(&format!("of {bytes} characters]")), "the result was not cut");
        Ok(())
    };
    let (mut large, mut small) = (Client::connect(command)?, Client::connect(command)?);
    let process = large.server.id().to_string();
    let before = memory_of(&process, "VmRSS")?;
    call(&mut large, BYTES)?;
    let memory = [memory_of(&process, "VmHWM")? - before, BYTES].map(Amount::Bytes);
    let times = race(3, || call(&mut large, BYTES), || call(&mut small, BYTES / 10))?;
    large.server.wait()?;
    small.server.wait()?;
    Ok((memory, times))
}

/// The time of the third thousand calls that each save an artifact, and that of the first.
fn artifacts(command: &mut Command) -> Result<[Duration; 2]> {
    let mut client = Client::connect(command)?;
    let mut thousand = || {
        let start = Instant::now();
        (0..1000).try_for_each(|_| client.echo()).map(|()| start.elapsed())
    };
    let [first, _, third] = [thousand()?, thousand()?, thousand()?];
    client.server.wait()?;
    Ok([third, first])
}

fn prepare(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::null()).status();
    ensure!(
        status.with_context(|| format!("cannot run {command:?}"))?.success(),
        "{command:?} failed"
    );
    Ok(())
}

fn sample(command: &mut Command) -> Result<Sample> {
    let start = Instant::now();
    let mut client = Client::connect(command)?;
    client.echo()?;
    let first_answer = start.elapsed();

    (0..WARM_UP).try_for_each(|_| client.echo())?;
    let start = Instant::now();
    (0..CALLS).try_for_each(|_| client.echo())?;
    let call = start.elapsed() / CALLS;
    let memory = memory_of(&client.server.id().to_string(), "VmHWM")?;

    let mut times = Vec::new();
    for _ in 0..CALLS / 10 {
        std::thread::sleep(Duration::from_millis(1));
        let start = Instant::now();
        client.echo()?;
        times.push(start.elapsed());
    }
    times.sort();

    let start = Instant::now();
    (0..16).try_for_each(|_| client.ask_for_echo())?;
    (16..CALLS).try_for_each(|_| client.take_echo().and_then(|()| client.ask_for_echo()))?;
    (0..16).try_for_each(|_| client.take_echo())?;
    let call_among_16 = start.elapsed() / CALLS;
    client.server.wait()?;
    Ok(Sample {
        first_answer,
        call,
        call_after_pause: times[times.len() / 2],
        call_among_16,
        memory,
    })
}

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    fn connect(command: &mut Command) -> Result<Self> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(server.stdout.take().context("no stdout")?);
        let mut client = Self { server, answers, last_id: 0 };
        let identity = json!({ "name": "bench", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": identity });
        client.request("initialize", &hello)?;
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    fn echo(&mut self) -> Result<()> {
        self.ask_for_echo().and_then(|()| self.take_echo())
    }

    fn ask_for_echo(&mut self) -> Result<()> {
        self.ask("tools/call", &json!({ "name": "echo", "arguments": { "text": TEXT } }))
    }

    fn take_echo(&mut self) -> Result<()> {
        let answer = self.answer()?;
        ensure!(answer["result"]["content"][0]["text"] == TEXT, "the server answered {answer}");
        Ok(())
    }

    fn request(&mut self, method: &str, params: &Json) -> Result<Json> {
        self.ask(method, params).and_then(|()| self.answer())
    }

    fn ask(&mut self, method: &str, params: &Json) -> Result<()> {
        self.last_id += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        )
    }

    /// The next line that is no notification.
    fn answer(&mut self) -> Result<Json> {
        loop {
            let mut line = String::new();
            self.answers.read_line(&mut line)?;
            let message: Json = serde_json::from_str(&line).context("the server gave no answer")?;
            if message.get("id").is_some() {
                return Ok(message);
            }
        }
    }

    fn send(&mut self, message: &Json) -> Result<()> {
        let input = self.server.stdin.as_mut().context("no stdin")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }
}
