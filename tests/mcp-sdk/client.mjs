// Drives `moonkeep mcp` with the official client. The arguments are the server's command line.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1.0.0" });
client.onerror = (error) => assert.fail(error);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const names = async () => (await client.listTools()).tools.map((tool) => tool.name);

assert.deepEqual(await names(), ["csv_report", "run_python"]);
console.log("listed");

const table = { columns: ["city", "sum"], rows: [["Köln", 3]] };
const report = await client.callTool({ name: "csv_report", arguments: table });
assert.equal(report.structuredContent.rows, 1);
assert.equal((await client.callTool({ name: "csv_report", arguments: {} })).isError, true);
console.log("called");

const { uri } = report.content.find((part) => part.type === "resource_link");
const { contents } = await client.readResource({ uri });
assert.deepEqual(contents, [{ uri, mimeType: "text/csv", text: "city,sum\r\nKöln,3\r\n" }]);
console.log("read an artifact");

const [minutes] = (await client.listPrompts()).prompts;
assert.deepEqual(minutes.arguments.map((argument) => argument.name), ["notes", "language", "tasks"]);
const { messages } = await client.getPrompt({ name: minutes.name, arguments: { notes: "Köln", language: "German" } });
assert.equal(messages.at(-1).content.text, "Write minutes in German.\n\nNotes:\nKöln");
console.log("listed and got a prompt");

const slow = { name: "run_python", arguments: { code: "import time; time.sleep(120)", seconds: 120 } };
await assert.rejects(client.callTool(slow, undefined, { signal: AbortSignal.timeout(1000) }));
const log = () => readFileSync(`${process.env.MOONKEEP_HOME}/tool-audit/current.jsonl`, "utf8");
for (let tries = 0; !log().includes("CANCELLED"); tries++) {
  assert.ok(tries < 300, `the call was not cancelled:\n${log()}`);
  await sleep(100);
}
console.log("cancelled");

const changed = new Promise((resolve, reject) => {
  client.setNotificationHandler(ToolListChangedNotificationSchema, resolve);
  setTimeout(reject, 30_000, new Error("no notification came")).unref();
});
execFileSync(command, ["tool", "off", "run_python"]);
await changed;
assert.deepEqual(await names(), ["csv_report"]);
console.log("saw the list change");

await client.close();
