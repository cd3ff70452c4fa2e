// Connects the host to tailcue. Written by `tailcue install @HOST@`, which does not renew an edited copy.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const PROGRAM = "@PROGRAM@";
const TIMEOUT = 10_000;
const CHOICES = { once: "Yes, once", session: "Yes, for this session", always: "Yes, always" };

// The extension is the MCP client, so that the server's question can go to the host's dialog. Nothing else holds this pipe.
// oxlint-disable-next-line no-unused-vars -- Install puts this file in front of a host's own.
function startServer(cwd, canAsk) {
  const child = spawn(PROGRAM, ["mcp", "--host", "@HOST@"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const meta = () => ({
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "@HOST@", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": canAsk() ? { elicitation: { form: {} } } : {},
  });
  const waiting = new Map();
  const server = { cwd, pid: child.pid, alive: true, stop: () => child.stdin.end() };
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const stopped = { error: { message: "tailcue has stopped. The user can restart the host to start it again." } };
  const died = () => {
    server.alive = false;
    for (const settle of waiting.values()) settle(stopped);
  };
  child.on("error", died).on("close", died).stdin.on("error", died);
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const reply = JSON.parse(line);
      waiting.get(reply.id)?.(reply);
    } catch {
      // A server that crashes can leave half a line, and an exception here would be the host's own.
    }
  });
  let serial = 0;
  const request = (method, params, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const id = ++serial;
      const settle = ({ result, error }) => {
        waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (error) reject(new Error(error.message));
        else resolve(result);
      };
      const cancel = () => {
        send({ method: "notifications/cancelled", params: { requestId: id } });
        settle({ error: { message: "Cancelled." } });
      };
      if (!server.alive) return settle(stopped);
      waiting.set(id, settle);
      signal?.addEventListener("abort", cancel);
      send({ id, method, params: { ...params, _meta: { ...meta(), ...params._meta } } });
    });

  // Sends the server a message, and resolves to the reply or to null.
  const hook = (input, signal) =>
    new Promise((resolve) => {
      if (!server.alive) return resolve("");
      const child = spawn(PROGRAM, ["hook", "@HOST@"], { signal, stdio: ["pipe", "pipe", "ignore"] });
      let reply = "";
      child.on("error", () => resolve("")).on("close", () => resolve(reply));
      child.stdout.setEncoding("utf8").on("data", (text) => (reply += text));
      child.stdin.on("error", () => {}).end(JSON.stringify({ server: server.pid, ...input }));
    }).then(JSON.parse).catch(() => null);

  // Like `hook`, but messages reach the server in the order of the calls, even if one is given as a promise.
  let told = Promise.resolve();
  const tell = (message) => {
    told = told.then(async () => hook(await message, AbortSignal.timeout(TIMEOUT))).catch(() => null);
    return told;
  };
  // Resolves to whether the host has no user.
  const open = async (conversation) => (await tell({ is: "opened", conversation }))?.unattended;
  // Resolves to a line for the user, if there is one.
  const idle = async (session) => (await tell({ is: "idle", session }))?.systemMessage;
  // Resolves to what the model's next request should also hold. `called` names the tools whose results it follows.
  const pending = async (typed, session, called = []) => {
    const reply = await tell({ is: "step", typed, session, tool_calls: called.map((tool_name) => ({ tool_name })) });
    return reply?.hookSpecificOutput?.additionalContext;
  };

  const tools = async () => {
    const describe = (method) => request(method, {}, AbortSignal.timeout(TIMEOUT));
    const [{ instructions }, { tools }] = await Promise.all(["server/discover", "tools/list"].map(describe));
    return tools.map((tool) => (tool.name === "monitor" ? { ...tool, description: `${tool.description}\n${instructions}` } : tool));
  };

  // `ask` puts each of the server's questions to the user, and resolves to the choice or to nothing.
  const call = async (name, args, { signal, meta, ask }) => {
    const params = { name, arguments: args, _meta: meta };
    let result = await request("tools/call", params, signal);
    while (result.inputRequests) {
      const inputResponses = {};
      for (const [key, { params: question }] of Object.entries(result.inputRequests)) {
        const approve = await ask(question.message, question.requestedSchema.properties.approve.enum);
        inputResponses[key] = approve ? { action: "accept", content: { approve } } : { action: "decline" };
      }
      result = await request("tools/call", { ...params, inputResponses, requestState: result.requestState }, signal);
    }
    return result;
  };

  // Gives each push to `deliver`. One that never joins the conversation is sent again by the server.
  const listen = async (signal, deliver) => {
    while (server.alive && !signal.aborted) {
      const push = await hook({ is: "wait" }, signal);
      if (push?.text) await deliver(push);
      else await new Promise((resume) => setTimeout(resume, 5000).unref());
    }
  };
  return Object.assign(server, { hook, tell, told: () => told, open, idle, pending, tools, call, listen });
}

// An `ask` for a host whose dialog is a menu. Calls can run side by side, and a second menu would replace the first.
let menu = Promise.resolve();
// oxlint-disable-next-line no-unused-vars
const askBy = (select) => async (question, choices) => {
  const labels = [...choices.map((choice) => CHOICES[choice]), "No"];
  menu = menu.catch(() => {}).then(() => select(question, labels));
  return choices[labels.indexOf(await menu)];
};
