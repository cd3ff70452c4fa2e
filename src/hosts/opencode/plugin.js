// Connects OpenCode to tailcue. Written by `tailcue install opencode`, which does not renew an edited copy.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const PROGRAM = "@PROGRAM@";
// For a permission that it does not know, OpenCode shows only the name. So the name holds the question.
const ASKING = "tailcue_monitor:";
const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "opencode", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
};

// Only a plugin's own tool can prompt, so the plugin is the MCP client. Nothing else holds this pipe.
function startServer(cwd) {
  const child = spawn(PROGRAM, ["mcp", "--host", "opencode"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map();
  const server = { pid: child.pid, alive: true, stop: () => child.stdin.end() };
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const stopped = { error: { message: "tailcue has stopped. The user can restart OpenCode to start it again." } };
  const died = () => ((server.alive = false), waiting.forEach((settle) => settle(stopped)));
  child.on("error", died).on("close", died).stdin.on("error", died);
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const reply = JSON.parse(line);
      waiting.get(reply.id)?.(reply);
    } catch {
      // A server that crashes can leave half a line, and an exception here would be OpenCode's own.
    }
  });
  let serial = 0;
  server.request = (method, params, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = ++serial;
      const settle = ({ result, error }) => {
        waiting.delete(id);
        signal.removeEventListener("abort", cancel);
        error ? reject(new Error(error.message)) : resolve(result);
      };
      const cancel = () => {
        send({ method: "notifications/cancelled", params: { requestId: id } });
        settle({ error: { message: "Cancelled." } });
      };
      if (!server.alive) return settle(stopped);
      waiting.set(id, settle);
      signal.addEventListener("abort", cancel);
      send({ id, method, params: { ...params, _meta: { ...META, ...params._meta } } });
    });
  return server;
}

export const Tailcue = async ({ client, directory }) => {
  const server = startServer(directory);
  const describe = (method) => server.request(method, {}, AbortSignal.timeout(10_000));
  let instructions, tools;
  try {
    ({ instructions } = await describe("server/discover"));
    ({ tools } = await describe("tools/list"));
  } catch (error) {
    server.stop();
    throw error;
  }

  // Resolves to the reply, or to null if the hook failed.
  const hook = (input, signal) =>
    new Promise((resolve) => {
      const child = spawn(PROGRAM, ["hook", "opencode"], { signal, stdio: ["pipe", "pipe", "ignore"] });
      let reply = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (reply += text));
      child.on("error", () => resolve("")).on("close", () => resolve(reply));
      child.stdin.on("error", () => {}).end(JSON.stringify({ server: server.pid, ...input }));
    }).then(JSON.parse).catch(() => null);

  const headless = (await hook({ is: "hello" }, AbortSignal.timeout(5000)))?.headless;

  // News goes out in order, and OpenCode does not wait for it.
  let told = Promise.resolve();
  const tell = (news) => {
    return (told = told.then(async () => hook(await news, AbortSignal.timeout(5000))).catch(() => {}));
  };

  // A session can need a reminder of its monitors only when this plugin first meets it, and after compaction.
  const reminded = new Set();
  const reminder = async (session) => {
    if (reminded.has(session)) return;
    reminded.add(session);
    return (await tell({ is: "remind", session }))?.text;
  };
  const toast = (reply) => reply?.toast && client.tui.showToast({ body: { message: reply.toast, variant: "info" } });

  // A push copies the session's latest user message. Without `agent`, it would leave plan mode.
  const latest = new Map();
  const note = (message) => {
    if (!(latest.get(message.sessionID)?.time.created > message.time.created)) latest.set(message.sessionID, message);
  };
  const push = async ({ session, text, serial, noReply }) => {
    try {
      const { agent, model: { variant, ...model }, system, format, tools } = latest.get(session);
      const parts = [{ type: "text", text, synthetic: true, metadata: { tailcue: serial } }];
      const body = { agent, model, variant, system, format, tools, noReply, parts };
      await client.session[noReply ? "prompt" : "promptAsync"]({ path: { id: session }, body, throwOnError: true });
    } catch {
      tell({ is: "failed", session, serial });
    }
  };
  let pushing;
  (async () => {
    while (server.alive) {
      const reply = await hook({ is: "wait" });
      if (reply?.text) await (pushing = push(reply));
      else if (server.alive) await new Promise((resume) => setTimeout(resume, 5000).unref());
    }
  })();

  // A rule that allows everything lets `ask` return with no prompt. That is not a yes.
  const prompted = new Map();
  const replies = new Map();
  const ask = async (context, { params: { message, requestedSchema } }) => {
    const id = crypto.randomUUID();
    const permission = `${ASKING} ${message}`;
    await context.ask({ permission, patterns: ["*"], always: [], metadata: { tailcue: id } });
    // "Allow always" adds no rule to OpenCode, and stands for "this session".
    if (prompted.has(id)) {
      const reply = await Promise.race([prompted.get(id), new Promise((resume) => setTimeout(resume, 200))]);
      prompted.delete(id);
      const lasts = reply === "always" && requestedSchema.properties.approve.enum.includes("session");
      return { action: "accept", content: { approve: lasts ? "session" : "once" } };
    }
    throw new Error("OpenCode's permission rules skipped the prompt for this command, so nothing was started.");
  };
  const call = async (params, context) => {
    const _meta = { "tailcue/session": context.sessionID, "tailcue/agent": context.agent };
    const result = await server.request("tools/call", { ...params, _meta }, context.abort);
    if (result.inputRequests) {
      const inputResponses = {};
      for (const [key, request] of Object.entries(result.inputRequests)) inputResponses[key] = await ask(context, request);
      return call({ ...params, inputResponses, requestState: result.requestState }, context);
    }
    const text = result.content.map((block) => block.text).join("\n");
    if (result.isError) throw new Error(text);
    return text;
  };
  const offered = new Map(tools.map((tool) => [`tailcue_${tool.name}`, tool]));
  const asTool = ({ name, description, inputSchema }) => ({
    description: name === "monitor" ? `${description}\n${instructions}` : description,
    args: inputSchema.properties,
    execute: (args, context) => call({ name, arguments: args }, context),
  });

  // For each session's current step, a signal that fires when the model calls a tool.
  const steps = new Map();

  return {
    tool: Object.fromEntries([...offered].map(([id, tool]) => [id, asTool(tool)])),
    // OpenCode would otherwise mark every argument as required.
    "tool.definition": async ({ toolID }, output) => {
      if (offered.has(toolID)) output.jsonSchema = offered.get(toolID).inputSchema;
    },
    // The last rule that matches wins, and an agent's rules come after the general ones.
    config: async (config) => {
      for (const owner of [config, ...Object.values(config.agent ?? {})]) {
        owner.permission = { ...owner.permission, [`${ASKING}*`]: "ask" };
      }
    },
    "chat.message": async ({ sessionID: session }, { message, parts }) => {
      note(message);
      const serial = parts[0]?.metadata?.tailcue;
      if (serial) tell({ is: "stored", session, serial, at: message.time.created });
      else tell(client.session.get({ path: { id: session } }).then(({ data }) => ({ is: "prompt", session, parent: data.parentID })));
      const text = parts.length > 0 && (await reminder(session));
      // Parts are kept in the order of their ids.
      if (text) parts.push({ id: `${parts.at(-1).id}t`, sessionID: session, messageID: message.id, type: "text", text, synthetic: true });
    },
    "chat.params": async ({ sessionID: session, agent, message }) => {
      // Titles and summaries are written by other agents.
      if (agent !== message.agent) return;
      note(message);
      tell({ is: "request", session, at: message.time.created, acted: steps.get(session)?.signal.aborted ?? false });
      steps.set(session, new AbortController());
    },
    "tool.execute.before": async ({ sessionID }) => steps.get(sessionID)?.abort(),
    "tool.execute.after": async ({ sessionID }, result) => {
      const text = typeof result?.output === "string" && (await reminder(sessionID));
      if (text) result.output += `\n\n${text}`;
    },
    // `opencode run` stays for as long as this is held. A tool call shows that the text was not the model's last word.
    "experimental.text.complete": async ({ sessionID: session }) => {
      const signal = steps.get(session)?.signal;
      if (!headless || !signal || signal.aborted) return;
      await told;
      const reply = await hook({ is: "finishing", session }, signal);
      if (reply?.text) await push(reply);
      await pushing;
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "permission.asked" && properties.metadata?.tailcue) {
        prompted.set(properties.metadata.tailcue, new Promise((resolve) => replies.set(properties.id, resolve)));
      }
      if (type === "permission.replied") {
        replies.get(properties.requestID)?.(properties.reply);
        replies.delete(properties.requestID);
      }
      if (type === "session.created") tell({ is: "created", session: properties.info.id });
      if (type === "session.idle") tell({ is: "idle", session: properties.sessionID }).then(toast).catch(() => {});
      if (type === "session.compacted") {
        tell({ is: "compacted", session: properties.sessionID });
        reminded.delete(properties.sessionID);
      }
      if (type === "session.deleted") {
        [latest, steps, reminded].forEach((known) => known.delete(properties.info.id));
        tell({ is: "deleted", session: properties.info.id });
      }
    },
    dispose: async () => server.stop(),
  };
};
