import { joinSession } from "@github/copilot-sdk/extension";
import { opendir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

// A question that nobody answers is a no, and must not hold up later ones.
const ANSWER_TIMEOUT = 600_000;
// A command that reads more paths than this is asked about, where content exclusion may apply.
const MAX_PATHS = 5000;

// Whether Copilot CLI can ask is known only after joining, which needs the server's tools.
let session, unattended;
const canAsk = () => !unattended && Boolean(session?.capabilities.ui?.elicitation);
let server = startServer(process.cwd(), canAsk);
const tools = await server.tools();

const context = async (typed, agent, called) => {
  const additionalContext = await server.pending(typed, agent, called);
  if (additionalContext) return { additionalContext };
};
// Checks what a read-only command reads against an organization's content exclusion. Resolves to an `excluded` path
// that it names, and to whether it `mayBeExcluded`, as when a folder holds such a path. Rejects if there is no answer.
const checkExclusion = async (args, cwd, signal) => {
  const { isAuthenticated, copilotPlan } = await session.rpc.gitHubAuth.getStatus();
  if (!isAuthenticated || copilotPlan?.startsWith("individual")) return {};
  const { paths: named } = await server.hook({ is: "reads", cwd, tool_input: args }, signal);
  if (named.length === 0) return {};
  const paths = [...named];
  for (const path of named) {
    if (!(await stat(path).catch(() => null))?.isDirectory()) continue;
    for await (const entry of await opendir(path, { recursive: true })) {
      if (paths.push(join(entry.parentPath, entry.name)) > MAX_PATHS) break;
    }
  }
  const { available, checks } = await session.rpc.contentExclusion.checkPaths({ paths });
  const first = checks.findIndex((check) => check.excluded);
  return { excluded: named[first], mayBeExcluded: !available || first >= 0 || paths.length > MAX_PATHS };
};
const call = async (name, args, { signal, agentId }) => {
  if (name === "task_input" && (await session.rpc.mode.get()) === "plan") {
    return { textResultForLlm: "task_input is refused in plan mode. Nothing was typed.", resultType: "failure" };
  }
  const select = (question, labels) =>
    Promise.race([session.ui.select(question, labels), delay(ANSWER_TIMEOUT, null, { signal, ref: false })]);
  const [sandbox, snapshot] = await Promise.all([session.rpc.sandbox.getEnforcementStatus(), session.rpc.metadata.snapshot()]);
  const meta = { "tailcue/subagent": agentId, "tailcue/sandbox": sandbox.required, "tailcue/cwd": snapshot.workingDirectory };
  if (name === "monitor") {
    const unknown = () => ({ mayBeExcluded: true });
    const { excluded, mayBeExcluded } = await checkExclusion(args, snapshot.workingDirectory, signal).catch(unknown);
    if (excluded) {
      return { textResultForLlm: `${excluded} is excluded by your organization. Nothing was started.`, resultType: "failure" };
    }
    meta["tailcue/mayBeExcluded"] = mayBeExcluded;
  }
  const { content, isError } = await server.call(name, args, { signal, meta, ask: askBy(select) });
  return { textResultForLlm: content.map((block) => block.text).join("\n"), resultType: isError ? "failure" : "success" };
};

let push;
const config = {
  // tailcue asks about each command that needs it, so Copilot CLI's prompt for the tool would be a second one.
  tools: tools.map(({ name, description, inputSchema }) => ({
    name: `tailcue_${name}`,
    description,
    parameters: inputSchema,
    skipPermission: true,
    defer: "never",
    handler: (args, invocation) => call(name, args, invocation),
  })),
  hooks: {
    onUserPromptSubmitted: ({ prompt, agentId }) => context(prompt !== push?.text, agentId),
    onPostToolUse: ({ agentId, toolName }) => context(false, agentId, [toolName]),
    onPostToolUseFailure: ({ agentId }) => context(false, agentId),
    onAgentStop: async ({ stopHookActive }) => {
      if (unattended) return (await server.hook({ is: "finishing", stop_hook_active: Boolean(stopHookActive) })) ?? undefined;
    },
  },
};
// Copilot CLI keeps these from extensions and gives them to its shell. It asks the user only if one is set.
const TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
session = await joinSession({ ...config, requestedEnvironmentVariables: TOKENS }).catch(() => joinSession(config));
if (TOKENS.some((name) => process.env[name])) {
  server.stop();
  server = startServer(process.cwd(), canAsk);
}

session.on("user.message", ({ data }) => {
  if (push && data.content.includes(push.text)) server.tell({ is: "read", serial: push.serial });
});
session.on("session.compaction_complete", () => server.tell({ is: "compacted" }));
session.on("session.idle", async () => {
  const status = await server.idle();
  if (status && canAsk()) await session.log(status).catch(() => {});
});
unattended = await server.open(session.sessionId);
const deliver = (next) => {
  push = next;
  const sent = session.send({ prompt: next.text, source: "system", mode: "immediate" });
  sent.catch(() => server.tell({ is: "deferred", serial: next.serial }));
};
// A headless run is never idle.
if (!unattended) server.listen(new AbortController().signal, deliver);
