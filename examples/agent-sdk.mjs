// A chat with Claude Code through its Agent SDK, after `tailcue install claude`.
import { query } from "@anthropic-ai/claude-agent-sdk";
import { createInterface } from "node:readline";

const lines = createInterface({ input: process.stdin });
let answer; // Set while a question is open.
// Monitors run, and wake the agent, for as long as this stream stays open.
async function* prompt() {
  for await (const content of lines) {
    if (answer) answer(content);
    else yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
  }
}

// A command that needs approval comes here, once, with tailcue's question as the reason.
async function canUseTool(tool, input, { decisionReason }) {
  console.log(`${decisionReason ?? `${tool} ${JSON.stringify(input)}`}\nAllow? [y/N]`);
  const typed = await new Promise((resolve) => (answer = resolve));
  answer = undefined;
  return typed === "y" ? { behavior: "allow", updatedInput: input } : { behavior: "deny", message: "The user said no." };
}

for await (const message of query({ prompt: prompt(), options: { canUseTool, permissionMode: "default" } })) {
  if (message.type === "result") console.log(message.result);
}
