//! What an approved command gets beyond a read-only one, in a host whose sandbox holds every monitor.

use super::Host;
use super::dialog::Prompt;
use serde_json::{Map, Value};
use std::ffi::OsString;
use tailcue::{Launch, Prepared, StartError};
use tailcue_session::hosting;

pub struct Grant {
    /// The program and arguments that take the place of the caller's sandbox.
    pub sandbox: Vec<OsString>,
    /// The user's variables, which the host withholds from its servers.
    pub environment: Option<Vec<(OsString, OsString)>>,
    pub network: Network,
}

/// What a grant does about the network.
#[derive(Debug, PartialEq, Eq)]
pub enum Network {
    /// The host's own commands have it already.
    Unchanged,
    Opened,
    /// It stays closed, for this reason.
    Withheld(String),
}

#[derive(Debug, thiserror::Error)]
#[error("This command needs the network, so nothing was started. {0}")]
pub struct NoNetwork(String);

const OPENED: &str = "It gets the network, which the sandbox otherwise blocks.";
const VARIABLES: &str = "It gets the variables of your shell, which may hold credentials.";

impl Grant {
    /// The grant that the command gets if it starts. `prompt` becomes a question that says so.
    pub fn offer(
        host: Option<Host>,
        meta: &Map<String, Value>,
        prepared: &Prepared,
        prompt: &mut Option<Prompt>,
    ) -> Result<Option<Grant>, NoNetwork> {
        let read_only = match prepared {
            Prepared::Ready(launch) => Some(hosting::approval(launch)).filter(|command| command.read_only()),
            Prepared::NeedsApproval(_) => None,
        };
        if read_only.is_some_and(|command| !command.connects()) {
            return Ok(None);
        }
        let Some(grant) = host.and_then(|host| host.integration().grant(meta)) else { return Ok(None) };
        match (&grant.network, read_only) {
            (Network::Withheld(why), Some(_)) => {
                return Err(NoNetwork(why.clone()));
            }
            (Network::Opened | Network::Unchanged, Some(command)) => {
                let reason = if grant.network == Network::Opened { OPENED } else { VARIABLES };
                let is_plain = command.command().chars().all(|c| c.is_alphanumeric() || " -_./=:,@".contains(c));
                let rules = if is_plain { vec![format!("Monitor({})", command.command())] } else { Vec::new() };
                *prompt = Some(Prompt { reason: reason.into(), rules, ..Prompt::of_allowed(command) });
            }
            (Network::Opened, None) => {
                if let Some(prompt) = prompt {
                    prompt.reason = format!("{OPENED} {}", prompt.reason);
                }
            }
            (Network::Withheld(_) | Network::Unchanged, None) => {}
        }
        Ok(Some(grant))
    }

    /// What the model should know of a command that starts with this grant.
    pub fn hint(&self) -> Option<String> {
        let Network::Withheld(why) = &self.network else { return None };
        Some(format!("It runs with no more network than the sandbox gives. {why}"))
    }

    pub fn apply(self, launch: Launch) -> Result<Launch, StartError> {
        // A read-only command is offered a grant only together with a question.
        let launch = launch.confirmed_by_user().inside(self.sandbox);
        match self.environment {
            Some(variables) => launch.with_environment(variables),
            None => Ok(launch),
        }
    }
}
