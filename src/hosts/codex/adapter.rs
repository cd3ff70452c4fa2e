//! Serves one Codex thread. Which one is learnt from its first tool call.

use super::app_server::created;
use super::frontend::Frontend;
use super::{sandbox, wake};
use crate::hosts::delivery::{Driver, Profile, Signal};
use crate::hosts::dispatch::{Dispatcher, Hook, HookEvent};
use crate::hosts::setup::Target;
use crate::hosts::{Adapter, CallOrigin, CallRefusal, Host, INPUT_TOOL, McpCall, hook, lineage};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Hangup, HookAnswer, MAX_MONITORS, Routing, hosting};

/// A hook tells of each turn's end, also after Esc. A server has one route or the other.
static PROFILE: Profile = Profile::new(Duration::from_secs(120), &[&wake::APP_SERVER, &wake::QUEUE]);

/// An event of our own, by which the servers of an agent and its subagents count each other's monitors.
const CENSUS: &str = "TailcueCensus";

/// Codex starts a new thread's server within this time.
const SERVER_DELAY: Duration = Duration::from_secs(10);

pub struct CodexAdapter {
    session: Arc<Session>,
    frontend: Frontend,
    /// Hooks may be installed and not trusted, so delivery goes by whether any is heard.
    is_installed: bool,
    daemon: Option<Arc<wake::Daemon>>,
    thread: OnceLock<Thread>,
    last_meta: Mutex<Map<String, Value>>,
    started: SystemTime,
    dispatcher: Dispatcher,
}

struct Thread {
    id: String,
    /// The main agent's thread. For a subagent it is not `id`.
    root: String,
    can_be_woken: bool,
}

impl CodexAdapter {
    pub fn new(session: Arc<Session>, is_installed: bool) -> Self {
        let frontend = Frontend::of(lineage::host_arguments());
        let target = Target::of(Host::Codex).ok().filter(|_| frontend == Frontend::Daemon);
        // Earlier logs may hold values of Codex's variables, which approved commands get and this server does not.
        let variables = std::env::vars_os().chain(lineage::host_environment().into_iter().flatten());
        Routing::of(&session).mask_earlier_logs(tailcue_stream::Masker::new(variables));
        CodexAdapter {
            dispatcher: Dispatcher { finishing_layout: Layout::PLAIN, ..Dispatcher::new(&PROFILE, &session) },
            session,
            frontend,
            is_installed,
            daemon: target.and_then(|target| wake::Daemon::find(&super::home(&target))).map(Arc::new),
            thread: OnceLock::new(),
            last_meta: Mutex::default(),
            started: SystemTime::now(),
        }
    }

    fn thread_of(&self, meta: &Map<String, Value>) -> Option<&Thread> {
        let id = meta.get("threadId")?.as_str()?;
        let root = meta.get("sessionId").and_then(Value::as_str).unwrap_or(id);
        Some(self.bind(id, root, sandbox::executable(meta).map(Into::into)))
    }

    /// Settles which thread this server is for, unless that is settled.
    fn bind(&self, id: &str, root: &str, codex: Option<PathBuf>) -> &Thread {
        self.thread.get_or_init(|| {
            // A subagent's thread takes no input from outside.
            let can_be_woken = id == root && self.start_route(id.into(), codex).is_some();
            Thread { id: id.into(), root: root.into(), can_be_woken }
        })
    }

    /// Without the daemon, a server may take monitors over before any call has told it its thread. It is that of the
    /// main thread `id` if it started just after that was made.
    fn bind_if_own(&self, id: &str) {
        let delay = created(id).and_then(|created| self.started.duration_since(created).ok());
        if !self.session.tasks().is_empty() && delay.is_some_and(|delay| delay < SERVER_DELAY) {
            self.bind(id, id, lineage::host_executable());
        }
    }

    fn start_route(&self, thread: String, codex: Option<PathBuf>) -> Option<()> {
        let started = match self.frontend {
            Frontend::Headless => return None,
            Frontend::Daemon => {
                let daemon = self.daemon.clone()?;
                let watched = Arc::clone(&daemon);
                std::thread::Builder::new().name("codex UIs".into()).spawn(move || watched.watch_uis()).ok()?;
                self.driver().serve(&wake::APP_SERVER, move |push| daemon.wake(push, &thread))
            }
            Frontend::Private => {
                let codex = codex?;
                self.driver().serve(&wake::QUEUE, move |push| wake::by_queue(push, &codex, &thread))
            }
        };
        started.ok()
    }

    fn running(&self) -> usize {
        self.session.tasks().iter().filter(|task| task.ending.is_none()).count()
    }
}

fn family_is_full(thread: &Thread) -> bool {
    let census = json!({"hook_event_name": CENSUS, "session_id": thread.root});
    hook::replies(&census).filter_map(|count| count.value.as_u64()).sum::<u64>() >= MAX_MONITORS as u64
}

impl Adapter for CodexAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    fn can_wake(&self) -> bool {
        self.thread.get().is_some_and(|thread| thread.can_be_woken)
    }

    fn invite_successor(&self) -> bool {
        match (self.thread.get(), &self.daemon) {
            (Some(thread), _) if thread.id != thread.root => false,
            (Some(thread), Some(daemon)) => daemon.invite_successor(&thread.id),
            _ => true,
        }
    }

    fn is_successor(&self) -> bool {
        self.thread.get().map_or(self.daemon.is_none(), |thread| thread.id == thread.root)
    }

    fn last_meta(&self) -> Map<String, Value> {
        self.last_meta.lock().clone()
    }

    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let thread = self.thread_of(call.meta);
        if thread.is_some_and(|thread| call.meta.get("threadId").is_none_or(|id| *id != thread.id)) {
            return Err(CallRefusal::SharedServer);
        }
        self.last_meta.lock().clone_from(call.meta);
        if call.tool == wake::INVITATION {
            return Err(CallRefusal::Invitation);
        }
        self.driver().signal(&Agent::MAIN, Signal::Acted);
        if self.is_installed {
            // The thread has had its greeting.
            hosting::tell_of_others(&self.session);
        }
        if let Some(thread) = thread {
            self.dispatcher.reminders.follow(&Agent::MAIN, &thread.id);
        }
        if call.tool == INPUT_TOOL && sandbox::is_read_only(call.meta) {
            return Err(CallRefusal::NoInput);
        }
        if call.tool != "monitor" {
            return Ok(CallOrigin::default());
        }
        if thread.is_some_and(family_is_full) {
            return Err(CallRefusal::PoolFull);
        }
        Ok(CallOrigin { sandbox: sandbox::wrapper(call.meta)?, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        let (event, root) = (hook::event(input), input["session_id"].as_str()?);
        if event == CENSUS {
            let is_same_family = self.thread.get()?.root == root;
            return is_same_family.then(|| Value::from(self.running()).into());
        }
        if self.thread.get().is_none() && hook::agent(input).is_main() {
            self.bind_if_own(root);
        }
        let Some(thread) = self.thread.get() else {
            // The hook may be another thread's, but it shows that the user has trusted them.
            self.driver().signal(&Agent::MAIN, Signal::Idle);
            return None;
        };
        // The servers of all threads have the daemon as their parent, so each is offered every hook.
        if thread.id != input["agent_id"].as_str().unwrap_or(root) {
            return None;
        }
        // A subagent has a server of its own, where it is the main agent.
        let mut hook = Hook::decode(input, Agent::MAIN, self.frontend == Frontend::Headless);
        hook.conversation = Some(&thread.id);
        match event {
            "Interrupt" => hook.event = HookEvent::Idle,
            "UserPromptSubmit" => {
                let is_typed = input["prompt"] != wake::DOORBELL;
                hook.event = HookEvent::BeforeRequest { is_typed };
                if is_typed && let Some(daemon) = &self.daemon {
                    daemon.user_has_typed();
                }
            }
            _ => {}
        }
        Some(self.dispatcher.dispatch(hook, hangup))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tailcue::Store;

    #[test]
    fn it_serves_one_thread_and_starts_nothing_without_the_sandbox_state() {
        let folder = tempfile::tempdir().unwrap();
        let session = Session::builder().store(Store::at(folder.path())).build().unwrap();
        let adapter = CodexAdapter::new(Arc::new(session), true);
        let refusal = |tool, meta: Value| {
            adapter.caller(&mut McpCall { tool, arguments: &mut Map::new(), meta: meta.as_object().unwrap() }).err()
        };
        assert_eq!(refusal("monitor", json!({})), Some(CallRefusal::UnknownSandbox));
        assert_eq!(refusal("task_list", json!({"threadId": "child", "sessionId": "parent"})), None);
        assert_eq!(
            refusal("task_list", json!({"threadId": "parent", "sessionId": "parent"})),
            Some(CallRefusal::SharedServer)
        );
        let takes = |input: Value| adapter.answer(&input, &Hangup::default()).is_some();
        assert!(takes(json!({"hook_event_name": "PostToolUse", "session_id": "parent", "agent_id": "child"})));
        assert!(!takes(json!({"hook_event_name": "PostToolUse", "session_id": "parent"})));
    }
}
