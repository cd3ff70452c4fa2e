// `/new` and `/reload` load this file afresh. The server waits here meanwhile, so that its monitors go on.
const PARKED = Symbol.for("tailcue.server");

// A server's workspace is the folder that it started in, so a session in another folder needs a new one.
function takeServer(reason, { cwd, hasUI }) {
  if (reason === "startup") return startServer(cwd, () => hasUI);
  const parked = globalThis[PARKED];
  delete globalThis[PARKED];
  if (parked?.alive && parked.cwd === cwd) return parked;
  parked?.stop();
  return startServer(cwd, () => hasUI);
}

export default function (pi) {
  const closed = new AbortController();
  const message = (content, serial) => ({ customType: "tailcue", content, display: true, details: { serial } });
  let server;

  pi.on("session_start", async ({ reason }, ctx) => {
    server = takeServer(reason, ctx);
    for (const { name, description, inputSchema } of await server.tools()) {
      const execute = async (_id, args, signal, _onUpdate, { ui, cwd }) => {
        const ask = askBy((question, labels) => ui.select(question, labels, { signal }));
        const { content, isError } = await server.call(name, args, { signal, ask, meta: { "tailcue/cwd": cwd } });
        return { content, isError, details: {} };
      };
      pi.registerTool({ name: `tailcue_${name}`, label: name, description, parameters: inputSchema, execute });
    }
    await server.open(ctx.sessionManager.getSessionId());
    const deliver = ({ text, serial }) => {
      // Outside a run pi can be busy with a summary, and a run must not start under that.
      if (closed.signal.aborted || !(ctx.isIdle() || ctx.signal)) server.tell({ is: "deferred", serial });
      else pi.sendMessage(message(text, serial), { deliverAs: "steer", triggerTurn: true });
    };
    // A headless run is never idle.
    if (ctx.hasUI) server.listen(closed.signal, deliver).catch(() => {});
  });
  pi.on("session_shutdown", ({ reason }) => {
    closed.abort();
    if (reason === "quit") server?.stop();
    else globalThis[PARKED] = server;
  });

  pi.on("before_agent_start", async ({ messageType }) => {
    const text = await server.pending(messageType === "user");
    if (text) return { message: message(text) };
  });
  pi.on("message_end", ({ message: { customType, details } }) => {
    if (customType === "tailcue" && details?.serial) server.tell({ is: "read", serial: details.serial });
  });
  const append = (entries, text) => [...entries, { type: "custom_message", ...message(text) }];
  // Only a step that called a tool is followed by another request.
  pi.on("turn_end", async ({ outcome, toolResults, entries }) => {
    const called = toolResults.map(({ toolName }) => toolName);
    const text = outcome === "completed" && called.length > 0 && (await server.pending(false, undefined, called));
    if (text) return { entries: append(entries, text) };
  });
  let isHeld = false;
  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    if (ctx.hasUI || outcome !== "completed") return;
    const reply = await server.hook({ is: "finishing", stop_hook_active: isHeld }, closed.signal);
    isHeld = Boolean(reply?.reason);
    if (isHeld) return { entries: append(entries, reply.reason), continue: true };
  });
  pi.on("agent_settled", async (_event, ctx) => {
    const status = await server.idle();
    if (status && ctx.hasUI) ctx.ui.notify(status, "info");
  });
  pi.on("session_compact", () => void server.tell({ is: "compacted" }));
}
