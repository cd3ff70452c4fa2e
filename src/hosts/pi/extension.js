// Connects pi to tailcue. Written by `tailcue install pi`, which does not renew an edited copy.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const PROGRAM = "@PROGRAM@";
const TIMEOUT = 10_000;
// `/new` and `/reload` load this file afresh. The server waits here meanwhile, so that its monitors go on.
const PARKED = Symbol.for("tailcue.server");
const CHOICES = { once: "Yes, once", session: "Yes, for this session", always: "Yes, always" };

// The extension is the MCP client, so that the server's question can go to pi's dialog. Nothing else holds this pipe.
function startServer({ cwd, hasUI }) {
  const child = spawn(PROGRAM, ["mcp", "--host", "pi"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "pi", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": hasUI ? { elicitation: { form: {} } } : {},
  };
  const waiting = new Map();
  const server = { cwd, pid: child.pid, alive: true, stop: () => child.stdin.end() };
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const stopped = { error: { message: "tailcue has stopped. The user can start it again with /reload." } };
  const died = () => ((server.alive = false), waiting.forEach((settle) => settle(stopped)));
  child.on("error", died).on("close", died).stdin.on("error", died);
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const reply = JSON.parse(line);
      waiting.get(reply.id)?.(reply);
    } catch {
      // A server that crashes can leave half a line, and an exception here would end pi.
    }
  });
  let serial = 0;
  server.request = (method, params, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const id = ++serial;
      const settle = ({ result, error }) => {
        waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        error ? reject(new Error(error.message)) : resolve(result);
      };
      const cancel = () => {
        send({ method: "notifications/cancelled", params: { requestId: id } });
        settle({ error: { message: "Cancelled." } });
      };
      if (!server.alive) return settle(stopped);
      waiting.set(id, settle);
      signal?.addEventListener("abort", cancel);
      send({ id, method, params: { ...params, _meta } });
    });
  return server;
}

// A server's workspace is the folder that it started in, so a session in another folder needs a new one.
function takeServer(reason, ctx) {
  if (reason === "startup") return startServer(ctx);
  const parked = globalThis[PARKED];
  delete globalThis[PARKED];
  if (parked?.alive && parked.cwd === ctx.cwd) return parked;
  parked?.stop();
  return startServer(ctx);
}

export default function (pi) {
  const closed = new AbortController();
  const message = (content, serial) => ({ customType: "tailcue", content, display: true, details: { serial } });
  let server;

  // Resolves to the reply, or to null if there is none.
  const hook = (input, signal) =>
    new Promise((resolve) => {
      if (!server?.alive) return resolve("");
      const child = spawn(PROGRAM, ["hook", "pi"], { signal, stdio: ["pipe", "pipe", "ignore"] });
      let reply = "";
      child.on("error", () => resolve("")).on("close", () => resolve(reply));
      child.stdout.setEncoding("utf8").on("data", (text) => (reply += text));
      child.stdin.on("error", () => {}).end(JSON.stringify({ server: server.pid, ...input }));
    }).then(JSON.parse).catch(() => null);

  // The server hears of things in the order in which they happened.
  let told = Promise.resolve();
  const tell = (news) => (told = told.then(() => hook(news, AbortSignal.timeout(TIMEOUT))));
  const pending = async (typed) => (await tell({ is: "step", typed }))?.hookSpecificOutput?.additionalContext;

  // Calls can run side by side, and a second dialog would take the place of the first.
  let asked = Promise.resolve();
  const ask = async ({ params }, signal, ctx) => {
    const choices = params.requestedSchema.properties.approve.enum;
    const labels = [...choices.map((choice) => CHOICES[choice]), "No"];
    const label = await (asked = asked.catch(() => {}).then(() => ctx.ui.select(params.message, labels, { signal })));
    const approve = choices[labels.indexOf(label)];
    return approve ? { action: "accept", content: { approve } } : { action: "decline" };
  };
  const call = async (params, signal, ctx) => {
    const result = await server.request("tools/call", params, signal);
    if (!result.inputRequests) return { content: result.content, isError: result.isError, details: {} };
    const inputResponses = {};
    for (const [key, request] of Object.entries(result.inputRequests)) inputResponses[key] = await ask(request, signal, ctx);
    return call({ ...params, inputResponses, requestState: result.requestState }, signal, ctx);
  };

  const listen = async (ctx) => {
    while (server.alive && !closed.signal.aborted) {
      const push = await hook({ is: "wait" }, closed.signal);
      if (!push?.text) await new Promise((resume) => setTimeout(resume, 5000).unref());
      // Outside a run pi can be busy with a summary, and a run must not start under that.
      else if (closed.signal.aborted || !(ctx.isIdle() || ctx.signal)) tell({ is: "deferred", serial: push.serial });
      else pi.sendMessage(message(push.text, push.serial), { deliverAs: "steer", triggerTurn: true });
    }
  };

  pi.on("session_start", async ({ reason }, ctx) => {
    server = takeServer(reason, ctx);
    const describe = (method) => server.request(method, {}, AbortSignal.timeout(TIMEOUT));
    const [{ instructions }, { tools }] = await Promise.all(["server/discover", "tools/list"].map(describe));
    for (const { name, description, inputSchema } of tools) {
      pi.registerTool({
        name: `tailcue_${name}`,
        label: name,
        description: name === "monitor" ? `${description}\n${instructions}` : description,
        parameters: inputSchema,
        execute: (_id, args, signal, _onUpdate, ctx) => call({ name, arguments: args }, signal, ctx),
      });
    }
    await tell({ is: "opened", conversation: ctx.sessionManager.getSessionId() });
    // A headless run is never idle. If the session ends under the loop, the server sends its last push again.
    if (ctx.hasUI) listen(ctx).catch(() => {});
  });
  pi.on("session_shutdown", async ({ reason }) => {
    closed.abort();
    await told;
    if (reason === "quit") server?.stop();
    else globalThis[PARKED] = server;
  });

  pi.on("before_agent_start", async ({ messageType }) => {
    const text = await pending(messageType === "user");
    if (text) return { message: message(text) };
  });
  pi.on("message_end", ({ message: { customType, details } }) => {
    if (customType === "tailcue" && details?.serial) tell({ is: "read", serial: details.serial });
  });
  const append = (entries, text) => [...entries, { type: "custom_message", ...message(text) }];
  // Only a step that called a tool is followed by another request.
  pi.on("turn_end", async ({ outcome, toolResults, entries }) => {
    const text = outcome === "completed" && toolResults.length > 0 && (await pending(false));
    if (text) return { entries: append(entries, text) };
  });
  let isHeld = false;
  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    if (ctx.hasUI || outcome !== "completed") return;
    const reply = await hook({ is: "finishing", stop_hook_active: isHeld }, closed.signal);
    isHeld = Boolean(reply?.reason);
    if (isHeld) return { entries: append(entries, reply.reason), continue: true };
  });
  pi.on("agent_settled", async (_event, ctx) => {
    const status = (await tell({ is: "idle" }))?.systemMessage;
    if (status && ctx.hasUI) ctx.ui.notify(status, "info");
  });
  pi.on("session_compact", () => void tell({ is: "compacted" }));
}
