//! A bare MCP client, which sees every line that the server prints.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::Machine;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A connection to `moonkeep mcp`. A line on its stdout that is not JSON-RPC fails the test.
pub struct McpClient {
    server: Child,
    lines: Receiver<String>,
    unclaimed: Vec<Json>,
    last_id: u64,
}

impl McpClient {
    /// Starts the server with these further arguments, and opens the session.
    pub fn connect(machine: &Machine, arguments: &[&str]) -> Self {
        let mut client = Self::start(machine, arguments);
        let identity = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": identity });
        client.request("initialize", hello);
        client.notify("notifications/initialized", json!({}));
        client.request("ping", json!({}));
        client
    }

    /// Starts the server, and says nothing yet.
    pub fn start(machine: &Machine, arguments: &[&str]) -> Self {
        let mut command = machine.command(&[&["mcp"], arguments].concat());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let log = std::fs::File::create(machine.path("mcp.log")).unwrap();
        let mut server = command.stderr(log).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { server, lines, unclaimed: Vec::new(), last_id: 0 }
    }

    /// Sends a notification.
    pub fn notify(&mut self, method: &str, params: Json) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends a request, and gives its ID.
    pub fn send(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.write(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    /// The result of a request, or its error.
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        let id = self.send(method, params);
        let response = self.next_where(|message| message["id"] == id);
        response.get("result").unwrap_or(&response["error"]).clone()
    }

    /// Sends a line as it is, and gives the next error that the server answers.
    pub fn provoke(&mut self, line: &str) -> Json {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
        self.next_where(|message| message.get("error").is_some())
    }

    /// Sends a line as it is, and gives the next line that the server prints.
    pub fn exchange(&mut self, line: &str) -> Json {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("the server answers"))
            .unwrap()
    }

    /// Calls a tool.
    pub fn call(&mut self, tool: &str, arguments: Json) -> Json {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// The text that a tool without arguments answers.
    pub fn text(&mut self, tool: &str) -> String {
        let result = self.call(tool, json!({}));
        result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}")).to_owned()
    }

    /// The names of the tools on offer.
    pub fn tools(&mut self) -> Vec<String> {
        let list = self.request("tools/list", json!({}));
        list["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].as_str().unwrap().into())
            .collect()
    }

    /// Waits for `notifications/NAME`, and gives its parameters.
    pub fn hear(&mut self, name: &str) -> Json {
        self.next_where(|it| it["method"] == format!("notifications/{name}"))["params"].take()
    }

    /// The server's process ID.
    pub fn process(&self) -> u32 {
        self.server.id()
    }

    /// Closes the server's stdin, and waits for its end.
    pub fn close(mut self) -> ExitStatus {
        self.server.wait().unwrap()
    }

    fn write(&mut self, message: &Json) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn next_where(&mut self, is_wanted: impl Fn(&Json) -> bool) -> Json {
        loop {
            if let Some(position) = self.unclaimed.iter().position(&is_wanted) {
                return self.unclaimed.remove(position);
            }
            let line = self.lines.recv_timeout(PATIENCE).expect("the server answers");
            let message: Json = serde_json::from_str(&line).unwrap_or_default();
            assert_eq!(message["jsonrpc"], "2.0", "the server printed {line:?}");
            self.unclaimed.push(message);
        }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
