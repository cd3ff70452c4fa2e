// For a permission that it does not know, OpenCode shows only the name. So the name holds the question.
const ASKING = "tailcue_monitor:";

// Only a plugin's own tool can prompt, so the plugin offers the server's tools as its own.
export const Tailcue = async ({ client, directory }) => {
  const server = startServer(directory, () => true);
  const { hook, tell } = server;
  const tools = await server.tools().catch((error) => {
    server.stop();
    throw error;
  });
  const headless = await server.open();

  // A session can need a reminder of its monitors only when this plugin first meets it, and after compaction.
  const reminded = new Set();
  const reminder = async (session) => {
    if (reminded.has(session)) return;
    reminded.add(session);
    return (await tell({ is: "remind", session }))?.text;
  };
  const toast = (message) => message && client.tui.showToast({ body: { message, variant: "info" } });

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
  server.listen(new AbortController().signal, (reply) => (pushing = push(reply)));

  // A rule that allows everything lets `ask` return with no prompt. That is not a yes.
  const prompted = new Map();
  const replies = new Map();
  const ask = async (context, message, choices) => {
    const id = crypto.randomUUID();
    const permission = `${ASKING} ${message}`;
    await context.ask({ permission, patterns: ["*"], always: [], metadata: { tailcue: id } });
    // "Allow always" adds no rule to OpenCode, and stands for "this session".
    if (prompted.has(id)) {
      const reply = await Promise.race([prompted.get(id), new Promise((resume) => setTimeout(resume, 200))]);
      prompted.delete(id);
      return reply === "always" && choices.includes("session") ? "session" : "once";
    }
    throw new Error("OpenCode's permission rules skipped the prompt for this command, so nothing was started.");
  };
  let merged;
  const call = async (name, args, context) => {
    // The rest of the settings can hold keys.
    const own = { permission: merged?.agent?.[context.agent]?.permission };
    const settings = { permission: merged?.permission, agent: { [context.agent]: own } };
    const meta = { "tailcue/session": context.sessionID, "tailcue/agent": context.agent, "tailcue/settings": settings };
    meta["tailcue/cwd"] = context.directory;
    const result = await server.call(name, args, { signal: context.abort, meta, ask: (...question) => ask(context, ...question) });
    const text = result.content.map((block) => block.text).join("\n");
    if (result.isError) throw new Error(text);
    return text;
  };
  const offered = new Map(tools.map((tool) => [`tailcue_${tool.name}`, tool]));
  const asTool = ({ name, description, inputSchema }) => ({
    description,
    args: inputSchema.properties,
    execute: (args, context) => call(name, args, context),
  });

  // For each session's current step, a signal that fires when the model calls a tool.
  const steps = new Map();
  // The sessions in which the user has typed `/undo`, and may yet type `/redo`.
  const undone = new Set();

  return {
    tool: Object.fromEntries([...offered].map(([id, tool]) => [id, asTool(tool)])),
    // OpenCode would otherwise mark every argument as required.
    "tool.definition": async ({ toolID }, output) => {
      if (offered.has(toolID)) output.jsonSchema = offered.get(toolID).inputSchema;
    },
    // The last rule that matches wins, and an agent's rules come after the general ones.
    config: async (config) => {
      merged = config;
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
    "tool.execute.after": async ({ sessionID, tool }, result) => {
      if (typeof result?.output !== "string") return;
      const isEdit = ["edit", "write", "multiedit", "patch", "apply_patch"].includes(tool);
      const remark = isEdit && (await tell({ is: "edited", session: sessionID, tool_name: tool }))?.text;
      for (const text of [remark, await reminder(sessionID)]) if (text) result.output += `\n\n${text}`;
    },
    // `opencode run` stays for as long as this is held. A tool call shows that the text was not the model's last word.
    "experimental.text.complete": async ({ sessionID: session }) => {
      const signal = steps.get(session)?.signal;
      if (!headless || !signal || signal.aborted) return;
      await server.told();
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
      if (type === "session.updated" && undone.has(properties.info.id) !== Boolean(properties.info.revert)) {
        if (properties.info.revert) undone.add(properties.info.id);
        else undone.delete(properties.info.id);
        tell({ is: "undone", session: properties.info.id, undone: undone.has(properties.info.id) });
      }
      if (type === "session.idle") server.idle(properties.sessionID).then(toast).catch(() => {});
      if (type === "session.compacted") {
        tell({ is: "compacted", session: properties.sessionID });
        reminded.delete(properties.sessionID);
      }
      if (type === "session.deleted") {
        for (const known of [latest, steps, reminded, undone]) known.delete(properties.info.id);
        tell({ is: "deleted", session: properties.info.id });
      }
    },
    dispose: async () => server.stop(),
  };
};
