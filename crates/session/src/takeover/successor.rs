//! A new session takes over the monitors that its host's earlier ones have left.

use super::Link;
use super::protocol::{Handover, Order, Phase, VERSION};
use crate::command::PumpHandle;
use crate::shared::Shared;
use crate::{Agent, Cause, Clearance, Offer, Offers, Owner, Request, Session, Task, Wake};
use crate::{one_line, read_message, write_message};
use std::io::{self, BufReader};
use std::sync::Arc;
use std::time::{Duration, Instant};

const HANDOVER_TIMEOUT: Duration = Duration::from_secs(10);
const NOTE_CHARS: usize = 600;

/// A monitor that cannot be taken over for now. Its keeper lets it run for as long as a successor says so.
pub(crate) struct Postponed {
    pub(crate) task: Task,
    why: String,
}

impl Postponed {
    /// What the agent is told, after the monitor's name.
    pub(crate) fn explanation(&self) -> String {
        format!("cannot be taken over from an earlier session for now, so its events wait. {}", self.why)
    }
}

/// Which agents get the monitors that are taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agents {
    /// The main one gets all.
    Main,
    /// The host's agents are chats that outlive a server, and each gets its own back.
    Same,
}

/// Takes over what earlier sessions under the same host process have left in this project. A monitor that this
/// session's `clearance` bars is ended instead, and one that cannot be judged or has no room is postponed. The agent
/// is told in each case.
///
/// `is_successor` is asked only if there is anything to take.
pub fn take_over(
    session: &Session,
    agents: Agents,
    is_successor: impl Fn() -> bool,
    clearance: impl Fn(&Task) -> Clearance,
) {
    let _turn = session.taking_over.lock();
    let shared = &session.shared;
    let host = session.starter.host.lock().clone();
    let mut postponed = Vec::new();
    for keeper in Owner::siblings(&shared.store, &shared.name) {
        let Some(Offers { version, root, opened_ms, mut monitors }) = keeper.offers() else { continue };
        let is_same_root = root == shared.root.to_string_lossy();
        monitors.retain(|Offer { task, .. }| task.host == host && (is_same_root || task.project == shared.root));
        // A session that was there before is a neighbour, and not the next one.
        if monitors.is_empty() || opened_ms > shared.opened_ms || !is_successor() {
            continue;
        }
        for offer in monitors {
            let why_not_now = match clearance(&offer.task) {
                Clearance::Unknown(why) => Some(why),
                known => take(shared, &keeper, &offer, &version, known, agents).err().map(|error| error.to_string()),
            };
            if let Some(why) = why_not_now {
                tracing::info!(task = %offer.task.task_id, "postponed");
                postponed.push(Postponed { task: offer.task, why: one_line(&shared.masker.mask(&why), NOTE_CHARS) });
            }
        }
    }
    shared.table().postponed = postponed;
}

/// Takes over one monitor from a `keeper` of this `version`, or has it ended.
fn take(
    shared: &Arc<Shared>,
    keeper: &Owner,
    offer: &Offer,
    version: &str,
    clearance: Clearance,
    agents: Agents,
) -> io::Result<()> {
    if let Some(why) = clearance.obstacle(offer.was_asked) {
        let why = format!("An earlier session started it, and this one may not take it over. {why}");
        shared.table().barred.insert(offer.task.task_id);
        decline(shared, keeper, offer, Cause::NoLongerAllowed, &why);
    } else if version != VERSION {
        let why = format!("tailcue {version} started it, and {VERSION} cannot take it over. Read its log.");
        decline(shared, keeper, offer, Cause::OwnerExited, &why);
    } else if let Err(error) = subscribe(shared, keeper, offer, agents) {
        // A keeper hangs up if another successor was first.
        let is_still_offered = |offers: Offers| offers.monitors.iter().any(|it| it.task.task_id == offer.task.task_id);
        if keeper.offers().is_some_and(is_still_offered) {
            return Err(error);
        }
    }
    Ok(())
}

/// Ends the monitor, and tells the agent that and why. None of its output is passed on.
fn decline(shared: &Shared, keeper: &Owner, offer: &Offer, cause: Cause, why: &str) {
    let id = offer.task.task_id;
    let Some(mut task) = keeper.decline(&shared.store, id, cause).filter(|task| task.ending.is_some()) else { return };
    tracing::info!(task = %id, %cause, "declined");
    task.notes = vec![one_line(why, NOTE_CHARS)];
    let mut table = shared.table();
    table.inbox.open(&task, Agent::MAIN, Wake::Auto, Instant::now());
    table.end(&task, offer.was_watching || offer.task.ending.is_none());
    table.save_conversations();
    shared.notify();
}

/// It counts as a start, so that it has a place in the pool and the session waits for it.
fn subscribe(shared: &Arc<Shared>, keeper: &Owner, offer: &Offer, agents: Agents) -> io::Result<()> {
    {
        let mut table = shared.table();
        if offer.task.ending.is_none() {
            table.check_room().map_err(io::Error::other)?;
        }
        table.starting += 1;
    }
    let received = receive(shared, keeper, offer, agents);
    shared.table().starting -= 1;
    shared.notify();
    received
}

fn receive(shared: &Arc<Shared>, keeper: &Owner, offer: &Offer, agents: Agents) -> io::Result<()> {
    let id = offer.task.task_id;
    let connection = keeper.connect()?;
    connection.set_timeout(Some(HANDOVER_TIMEOUT))?;
    write_message(&connection, &Request::Subscribe { task_id: id })?;
    // Nothing follows it before the `Ack`, so this reader takes no more than it should.
    let Handover { mut undelivered, phase } = read_message(&mut BufReader::new(&connection))?;
    connection.set_timeout(None)?;
    if agents == Agents::Main {
        undelivered.agent = Agent::MAIN;
    }
    let mut table = shared.table();
    match phase {
        Phase::Running(entry) => {
            undelivered.note_takeover(entry.args.interactive);
            let mut running = entry.with_pump(PumpHandle::Linked(Link::open(shared, id, connection)?));
            if table.closed {
                running.stop(Cause::OwnerExited);
            }
            table.running.push(running);
            table.inbox.put_in(undelivered, Instant::now());
        }
        Phase::Ended { was_watching } => {
            write_message(&connection, &Order::Ack)?;
            undelivered.note_takeover(false);
            table.add_finished(&undelivered.task, undelivered.agent.clone(), was_watching);
            table.inbox.put_in(undelivered, Instant::now());
        }
    }
    if offer.was_asked {
        table.asked.insert(id);
    }
    table.save_conversations();
    tracing::info!(task = %id, "taken over");
    Ok(())
}
