//! What one monitor says in one delivery, and its text.
//!
//! Choosing the lines is slow, so a content is taken out of its queue and rendered with no lock held.

use super::frame::{Frame, Notification};
use super::pending::{Pending, Takeover, Untold};
use crate::{Status, Task, Wake, notes};
use std::time::Instant;
use tailcue_stream::{Occasion, Reason, Report, State, cut};

const LAST_LINE_CHARS: usize = 200;

const TAKEN_OVER: &str = "[tailcue: taken over from an earlier session, and still running. Do not start it again]";
const NO_TYPING: &str = "[tailcue: it can no longer be typed into. If you must type, start it again with replace]";
const ENDED_SINCE: &str = "[tailcue: it ran for an earlier session]";

pub(super) struct Content {
    pub(super) task: Task,
    pub(super) wake: Wake,
    pub(super) pending: Pending,
    /// The reason that the summary gives.
    pub(super) reason: Option<Reason>,
    /// Each reason that was pending and since when, and the state that the agent had been told. They go back to the
    /// queue if the delivery has no room.
    pub(super) reasons: Vec<(Reason, Instant)>,
    pub(super) told: Option<State>,
    /// The command's latest line, for news that brings no lines of its own.
    pub(super) last_line: Option<String>,
    /// How many lines earlier deliveries have shown.
    pub(super) shown: u64,
    /// A sentence on how old it is, if it is late.
    pub(super) age: Option<String>,
}

/// A content as text.
pub(super) struct Rendered {
    pub(super) text: String,
    pub(super) chars: usize,
    /// The numbers of the lines in it.
    pub(super) lines: Vec<u64>,
}

/// The order of contents in a delivery.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    NewFailure,
    FailedEnding,
    KnownFailure,
    Ending,
    Other,
}

impl Content {
    pub(super) fn rank(&self) -> Rank {
        match self.task.status() {
            _ if self.reason.is_some_and(Reason::is_failure) => Rank::NewFailure,
            Status::Failed => Rank::FailedEnding,
            _ if self.pending.backlog.has_failure() => Rank::KnownFailure,
            Status::Completed | Status::Cancelled => Rank::Ending,
            Status::Running => Rank::Other,
        }
    }

    /// What has happened, in a few words.
    pub(super) fn news(&self) -> String {
        match (self.task.ending, self.reason) {
            (Some(ending), _) if ending.cause.status() == Status::Failed => format!("failed, {}", ending.cause),
            (Some(ending), _) => ending.cause.to_string(),
            (None, Some(reason)) => reason.to_string(),
            (None, None) if self.pending.takeover.is_some() => "taken over".into(),
            (None, None) => "more output".into(),
        }
    }

    /// Its lines where room is no limit. Choosing them is most of the cost of a delivery, so it is done once.
    pub(super) fn full_report(&self) -> Report {
        self.report(usize::MAX)
    }

    /// All of the `full` report, with the ending in an element of its own.
    pub(super) fn render_whole(&self, full: &Report, frame: Frame) -> Rendered {
        self.render(full.clone(), frame, false)
    }

    /// One element, with fewer and fewer lines until it is within `max_chars` or can shrink no further.
    pub(super) fn render_within(&self, full: &Report, frame: Frame, max_chars: usize) -> Rendered {
        let mut rendered = self.render(full.clone(), frame, true);
        let mut budget = max_chars.saturating_sub(self.render(Report::default(), frame, true).chars);
        while rendered.chars > max_chars {
            rendered = self.render(self.report(budget), frame, true);
            if budget == 0 {
                break;
            }
            // Escaping can make text several times longer, so shrink by ratio and not by difference.
            budget = (budget * max_chars / rendered.chars).min(budget * 19 / 20);
        }
        rendered
    }

    fn report(&self, max_chars: usize) -> Report {
        let occasion = match (self.wake, self.task.status()) {
            (Wake::All, _) => Occasion::EveryEvent,
            (Wake::End, _) | (_, Status::Failed) => Occasion::Postmortem,
            (_, Status::Completed) => Occasion::Completion,
            (_, Status::Running | Status::Cancelled) => Occasion::Update,
        };
        self.pending.backlog.report(occasion, max_chars)
    }

    /// The report's `text`, then tailcue's own words. News that has neither repeats the command's last line.
    fn output(&self, text: String) -> String {
        let mut output = Vec::new();
        if !text.is_empty() {
            output.push(text);
        }
        match self.pending.takeover {
            None => {}
            Some(_) if self.task.ending.is_some() => output.push(ENDED_SINCE.into()),
            Some(Takeover { was_interactive: false }) => output.push(TAKEN_OVER.into()),
            Some(Takeover { was_interactive: true }) => output.extend([TAKEN_OVER.into(), NO_TYPING.into()]),
        }
        output.extend(self.pending.notices.iter().cloned());
        if let Untold { endings: endings @ 1.., failed } = self.pending.untold {
            output.push(format!(
                "[tailcue: too many to report: {endings} more ended earlier, and {failed} of those failed]"
            ));
        }
        if self.task.ending.is_none() {
            let needs_last_line = output.is_empty() && self.pending.backlog.is_empty();
            if let Some(silence) = self.pending.stalled_for {
                output.push(format!("[tailcue: {}]", notes::stall(silence)));
            }
            if needs_last_line && let Some(line) = &self.last_line {
                output.push(format!("Its last line was: {}", cut(line, LAST_LINE_CHARS)));
            }
        }
        output.join("\n")
    }

    fn render(&self, Report { text, lines, .. }: Report, frame: Frame, is_one_element: bool) -> Rendered {
        let has_no_lines = text.is_empty();
        let output = self.output(text);
        let mut task = self.task.clone();
        task.tally.omitted = (task.tally.omitted + task.tally.shown).saturating_sub(self.shown + lines.len() as u64);
        let reason = self.reason.or(task.ending.is_none().then_some(Reason::Summary));
        let running = |output| match &self.pending.events {
            Some(events) => Notification::events(&task, *events.start(), *events.end(), output).because(reason),
            None => Notification::notice(&task, output).because(self.reason),
        };
        let mut elements = match task.ending.filter(|_| self.pending.has_ending) {
            None => vec![running(output)],
            Some(ending) if is_one_element || has_no_lines || self.pending.is_repeat => {
                vec![Notification::ending(&task, ending.cause, &output)]
            }
            Some(ending) => vec![running(output), Notification::ending(&task, ending.cause, "")],
        };
        if let (Some(first), Some(age)) = (elements.first_mut(), &self.age) {
            first.add_to_summary(age);
        }
        let text = elements.iter().map(|element| element.render(frame)).collect::<Vec<_>>().join("\n");
        Rendered { chars: text.chars().count(), text, lines }
    }
}
