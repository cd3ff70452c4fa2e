//! A new session takes over the monitors that its host's earlier ones have left.

use super::Link;
use super::protocol::{Handover, Order, Phase, VERSION};
use crate::command::PumpHandle;
use crate::shared::Shared;
use crate::{Agent, Cause, Clearance, Offer, Offers, Owner, Request, Session, Task, TaskId, Wake};
use crate::{one_line, read_message, write_message};
use std::io::{self, BufReader};
use std::sync::Arc;
use std::time::{Duration, Instant};

const HANDOVER_TIMEOUT: Duration = Duration::from_secs(10);
const NOTE_CHARS: usize = 600;

const TAKEN_OVER: &str = "taken over from an earlier session, and still running. Do not start it again";
const NO_TYPING: &str = "it can no longer be typed into. If you must type, start it again with replace";
const ENDED_MEANWHILE: &str = "it ran for an earlier session";

/// Which agents get the monitors that are taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agents {
    /// The main one gets all.
    Main,
    /// The host's agents are chats that outlive a server, and each gets its own back.
    Same,
}

/// Takes over what earlier sessions under the same host process have left in this project. A monitor that this
/// session's `clearance` bars is ended instead. The agent is told either way.
///
/// `is_successor` is asked only if there is anything to take.
pub fn take_over(
    session: &Session,
    agents: Agents,
    is_successor: impl Fn() -> bool,
    clearance: impl Fn(&Task) -> Clearance,
) {
    let shared = &session.shared;
    let host = session.starter.host.lock().clone();
    for keeper in Owner::siblings(&shared.store, &shared.name) {
        let Some(Offers { version, root, opened_ms, mut monitors }) = keeper.offers() else { continue };
        let is_same_root = root == shared.root.to_string_lossy();
        monitors.retain(|Offer { task, .. }| task.host == host && (is_same_root || task.project == shared.root));
        // A session that was there before is a neighbour, and not the next one.
        if monitors.is_empty() || opened_ms > shared.opened_ms || !is_successor() {
            continue;
        }
        for offer in monitors {
            let id = offer.task.task_id;
            if let Some(why) = clearance(&offer.task).obstacle(offer.was_asked) {
                let why = format!("An earlier session started it, and this one may not take it over. {why}");
                decline(shared, &keeper, id, Cause::NoLongerAllowed, &why);
            } else if version != VERSION {
                let why = format!("tailcue {version} started it, and {VERSION} cannot take it over. Read its log.");
                if let Some(task) = decline(shared, &keeper, id, Cause::OwnerExited, &why) {
                    shared.table().add_finished(&task, offer.task.ending.is_none());
                }
            } else if let Err(error) = subscribe(shared, &keeper, &offer, agents) {
                tracing::info!(task = %id, kind = %error.kind(), "not taken over");
            }
        }
    }
}

/// Ends the monitor, tells the agent that and why, and returns it. None of its output is passed on.
fn decline(shared: &Shared, keeper: &Owner, id: TaskId, cause: Cause, why: &str) -> Option<Task> {
    let mut task = keeper.decline(&shared.store, id, cause).filter(|task| task.ending.is_some())?;
    tracing::info!(task = %id, %cause, "declined");
    task.notes = vec![one_line(why, NOTE_CHARS)];
    let mut table = shared.table();
    table.inbox.open(&task, Agent::MAIN, Wake::Auto, Instant::now());
    table.inbox.end(&task, Instant::now());
    table.save_conversations();
    shared.notify();
    Some(task)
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
            if entry.args.interactive {
                undelivered.add_notice(NO_TYPING);
            }
            undelivered.add_notice(TAKEN_OVER);
            let mut running = entry.with_pump(PumpHandle::Linked(Link::open(shared, id, connection)?));
            if table.closed {
                running.stop(Cause::OwnerExited);
            }
            table.running.push(running);
            table.inbox.put_in(undelivered, Instant::now());
        }
        Phase::Ended { was_watching } => {
            write_message(&connection, &Order::Ack)?;
            undelivered.add_notice(ENDED_MEANWHILE);
            let task = undelivered.task.clone();
            table.inbox.put_in(undelivered, Instant::now());
            table.add_finished(&task, was_watching);
        }
    }
    if offer.was_asked {
        table.asked.insert(id);
    }
    table.save_conversations();
    tracing::info!(task = %id, "taken over");
    Ok(())
}
