//! Answers the extension. Each of the host's sessions has a server of its own.

use crate::hosts::delivery::{Confirmation, Driver, Profile, Route, Signal};
use crate::hosts::hold::Hold;
use crate::hosts::reminders::Reminders;
use crate::hosts::{Adapter, Call, Caller};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Answer, Hangup};

/// The host reports the end of every run, even an interrupted one, and queues a push that comes during a long step.
static PROFILE: Profile = Profile::new(Duration::from_secs(60), &[&EXTENSION]);

static EXTENSION: Route =
    Route { confirmation: Confirmation::Receipt(Duration::from_secs(600)), ..Route::new("the extension", Layout::XML) };

/// What the extension says through `tailcue hook`.
#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
enum Input {
    Opened {
        conversation: String,
    },
    /// Blocks until there is something to push.
    Wait,
    /// A push has joined the conversation.
    Read {
        serial: u64,
    },
    /// The host could not take a push just then.
    Deferred {
        serial: u64,
    },
    /// The model is about to be asked, and the reply goes with that request. `typed` says that the user spoke.
    Step {
        typed: bool,
        subagent: Option<String>,
    },
    /// A headless run is about to end. Blocks while its monitors are worth waiting for.
    Finishing,
    Idle,
    Compacted,
}

pub struct ExtensionAdapter {
    installed: bool,
    /// The host has no user, though it tells its extension that it has.
    unattended: bool,
    driver: Driver,
    hold: Hold,
    reminders: Reminders,
}

impl ExtensionAdapter {
    pub fn new(session: &Arc<Session>, installed: bool) -> Self {
        let driver = Driver::new(&PROFILE, session.routing());
        ExtensionAdapter {
            installed,
            unattended: false,
            driver,
            hold: Hold::default(),
            reminders: Reminders::new(session),
        }
    }

    pub fn unattended(self, unattended: bool) -> Self {
        ExtensionAdapter { unattended, ..self }
    }

    fn next_push(&self, hangup: &Hangup) -> Option<Answer> {
        let push = self.driver.next_push(&EXTENSION, hangup)?;
        let reply = json!({"text": push.text, "serial": push.number});
        Some(push.by_hook(reply))
    }
}

impl Adapter for ExtensionAdapter {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn can_wake(&self) -> bool {
        self.installed
    }

    fn is_unattended(&self) -> bool {
        self.unattended
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let agent = call.meta.get("tailcue/subagent").and_then(Value::as_str).unwrap_or_default().into();
        Ok(Caller { agent, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<Answer> {
        // One process can hold several sessions.
        if input["server"] != std::process::id() {
            return None;
        }
        let agent = &Agent::MAIN;
        match Input::deserialize(input).ok()? {
            Input::Opened { conversation } => {
                self.reminders.follow(agent, &conversation);
                self.driver.signal(agent, Signal::Idle);
                return Some(json!({"unattended": self.unattended}).into());
            }
            Input::Wait => return Some(self.next_push(hangup).unwrap_or_default()),
            Input::Read { serial } => self.driver.signal(agent, Signal::Read(serial)),
            Input::Deferred { serial } => self.driver.signal(agent, Signal::Deferred(serial)),
            Input::Step { typed, subagent } => {
                let agent = &Agent::from(subagent.as_deref().unwrap_or_default());
                self.driver.signal(agent, if typed { Signal::Prompted } else { Signal::Working });
                return Some(self.reminders.add_context(agent, Layout::XML, "Step", Vec::new()));
            }
            Input::Finishing => {
                return Some(self.hold.stop_hook(self.driver.routing().receiver(agent), input, Layout::XML, hangup));
            }
            Input::Idle => {
                self.driver.signal(agent, Signal::Idle);
                return Some(self.reminders.show_status(agent));
            }
            Input::Compacted => self.reminders.compacted(agent),
        }
        Some(Answer::default())
    }
}
