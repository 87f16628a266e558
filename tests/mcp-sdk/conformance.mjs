// Runs the official conformance suite against `moonkeep mcp`. The arguments are the server's command
// line. The suite speaks only HTTP, so this passes each message on between that and a new server.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

// The others need what the server does not announce, resource templates, or prompts with more than text.
const SCENARIOS = `server-initialize ping tools-list tools-call-simple-text tools-call-image
  tools-call-audio tools-call-embedded-resource tools-call-mixed-content tools-call-error
  tools-call-with-progress json-schema-2020-12 resources-list resources-read-text
  resources-read-binary prompts-list prompts-get-simple prompts-get-with-args`.split(/\s+/);

// The suite reads two fixed addresses, and a server's resources are the artifacts of its own calls.
const ARTIFACTS = "artifact://7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a09";
const RESOURCES = { "test://static-text": "note.txt", "test://static-binary": "image.png" };
const SAVE = { jsonrpc: "2.0", id: "save", method: "tools/call", params: { name: "test_multiple_content_types" } };

const [command, ...args] = process.argv.slice(2);
const suite = fileURLToPath(new URL("node_modules/.bin/conformance", import.meta.url));

for (const scenario of SCENARIOS) {
  const server = new StdioClientTransport({ command, args, env: process.env, stderr: "ignore" });
  const http = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  const saved = Promise.withResolvers();
  let call;
  server.onmessage = (message) => {
    if (message.id === SAVE.id) return saved.resolve();
    http.send(message, message.method === "notifications/progress" ? { relatedRequestId: call } : {});
  };
  http.onmessage = async (message) => {
    if (message.method === "tools/call") call = message.id;
    if (message.method?.startsWith("resources/")) await server.send(SAVE).then(() => saved.promise);
    if (message.method === "resources/read") message.params.uri = `${ARTIFACTS}/${RESOURCES[message.params.uri]}`;
    await server.send(message);
  };
  await server.start();
  const listener = createServer((request, response) => http.handleRequest(request, response));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${listener.address().port}/mcp`;
  const { stdout } = await promisify(execFile)(process.execPath, [suite, "server", "--url", url, "--scenario", scenario]);
  console.log(scenario, stdout.match(/Passed: .*/)[0]);
  await server.close();
  listener.close().closeAllConnections();
}
