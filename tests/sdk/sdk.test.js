// The official SDK as the client, on the everyday uses of a monitor. Needs `cargo build` first.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const here = path.dirname(fileURLToPath(import.meta.url));
const tailcue = process.env.TAILCUE_BIN ?? path.join(here, "../../target/debug/tailcue");

async function connect(t, files) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tailcue-sdk-")));
  const project = path.join(home, "project");
  const write = (name, text, flag = "w") => {
    fs.mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
    fs.writeFileSync(path.join(project, name), text, { flag });
  };
  Object.entries(files).forEach(([name, text]) => write(name, text));

  const asked = [];
  const client = new Client({ name: "sdk-test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    asked.push(params.message);
    return { action: "accept", content: {} };
  });
  const env = {
    HOME: home,
    PATH: `${here}/node_modules/.bin:${process.env.PATH}`,
    npm_config_update_notifier: "false",
  };
  await client.connect(new StdioClientTransport({ command: tailcue, args: ["mcp"], cwd: project, env }));
  t.after(() => client.close().then(() => fs.rmSync(home, { recursive: true })));

  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, result.content[0].text);
    return result.content[0].text;
  };
  let heard = "";
  const start = async (args) => {
    const reply = await call("monitor", args);
    heard = reply.split("<task-notification>").slice(1).join("");
    return reply.match(/^id: (\w+)/m)[1];
  };
  const hear = async (wanted) => {
    while (!heard.includes(wanted)) {
      const reply = await call("task_wait", { timeout_ms: 40000 });
      assert.match(reply, /<task-notification>/, `no ${wanted} in ${heard}`);
      heard += reply;
    }
    heard = "";
  };
  const stop = async (id) => assert.match(await call("task_stop", { task_id: id }), /<status>cancelled/);
  return { project, write, asked, start, hear, stop };
}

test("a log tail needs no approval", async (t) => {
  const { write, asked, start, hear, stop } = await connect(t, { "logs/app.log": "started\n" });
  const id = await start({ command: "tail -f logs/app.log" });
  await hear("started");
  write("logs/app.log", "an appended line\n", "a");
  await hear("<result>an appended line</result>");
  await stop(id);
  assert.deepEqual(asked, []);
});

test("a build watcher reports a new error", async (t) => {
  const { write, asked, start, hear, stop } = await connect(t, {
    "package.json": JSON.stringify({ scripts: { build: "tsc --noEmit --lib es5 a.ts" } }),
    "a.ts": "const a: number = 1;\n",
  });
  const id = await start({ command: "npm run build -- --watch" });
  await hear("Found 0 errors");
  write("a.ts", "const a: number = 'one';\n");
  await hear("TS2322");
  await stop(id);
  assert.match(asked.join(), /npm run build -- --watch/);
});

test("a health loop reports replies that have no newline", async (t) => {
  let status = "ok";
  const server = http.createServer((_, response) => response.end(JSON.stringify({ status })));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close());
  const { asked, start, hear, stop } = await connect(t, { "package.json": "{}" });
  const id = await start({ command: `while true; do curl -s http://127.0.0.1:${server.address().port}/health; sleep 1; done` });
  await hear('<result>{"status":"ok"}</result>');
  status = "degraded";
  await hear('{"status":"degraded"}');
  await stop(id);
  assert.equal(asked.length, 1);
});

test("a dev server runs in a sub-folder and is gone after a stop", async (t) => {
  const { project, asked, start, hear, stop } = await connect(t, {
    "web/package.json": JSON.stringify({ scripts: { dev: "node dev.js" } }),
    "web/dev.js": "require('fs').writeFileSync('pid', `${process.pid}`); console.log('ready'); setInterval(() => {}, 1e6);",
  });
  const id = await start({ command: "npm run dev", directory: path.join(project, "web") });
  await hear("ready");
  await stop(id);
  assert.throws(() => process.kill(Number(fs.readFileSync(path.join(project, "web/pid"))), 0), /ESRCH/);
  assert.ok(asked[0].includes(path.join(project, "web")));
});
