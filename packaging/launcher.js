#!/usr/bin/env node
// Starts the binary from this platform's package. Hooks and MCP entries name the binary, and never come through here.
"use strict";

function fail(message) {
  console.error(`tailcue: ${message}`);
  process.exit(1);
}

const isWindows = process.platform === "win32";
const name = `tailcue-${process.platform}-${process.arch}`;
let binary;
try {
  binary = require.resolve(`${name}/bin/tailcue${isWindows ? ".exe" : ""}`);
} catch {
  fail(`the package ${name} is missing. Either it was not installed, or there is no binary for this system.`);
}
const args = process.argv.slice(2);

// Where Node can, the binary takes over this process, so that even SIGKILL reaches it.
if (process.execve && !isWindows) process.execve(binary, [binary, ...args], process.env);

const child = require("node:child_process").spawn(binary, args, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // A Windows console tells the child itself, and kill() there would end it without its clean-up.
  process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
