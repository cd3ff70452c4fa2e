//! Whether one line is worth a wake, from the facts about it. What a whole run is worth is decided in `runs`.

use super::cue::Cue;
use super::history::Facts;
use super::kinds::Novelty;
use super::pace::{Pace, SPARSE_GAP};
use crate::features::{Features, Severity};
use crate::{Reason, State};
use std::time::Duration;

/// A line that differs only in its numbers wakes this many times. After that it is progress.
const FIRST_FEW: u32 = 4;
const LONG_SILENCE: Duration = Duration::from_secs(60);

/// What holds for the monitor as a line comes in.
pub(super) struct Context<'a> {
    pub(super) pace: &'a Pace,
    pub(super) state: Option<State>,
    /// The agent's own filter picked every line.
    pub(super) picked: bool,
    /// The line is part of a watcher's run, which is judged as a whole.
    pub(super) in_rerun: bool,
}

pub(super) fn reason(features: &Features, facts: &Facts, context: &Context<'_>) -> Option<Reason> {
    let status = facts.status_changed.then_some(Reason::StatusChanged);
    let not_finite = facts.became_not_finite.then_some(Reason::NotANumber);
    let message = if context.picked { picked(facts, context.pace) } else { message(facts, context) };
    let failure = failure(features, facts, context.pace).filter(|_| !context.in_rerun);
    [failure, status, not_finite, message].into_iter().flatten().max()
}

fn failure(features: &Features, facts: &Facts, pace: &Pace) -> Option<Reason> {
    match facts.failure? {
        Novelty::Known => None,
        Novelty::Variant => Some(Reason::PossibleFailure),
        Novelty::New if !features.stressed && pace.is_busy() => Some(Reason::PossibleFailure),
        Novelty::New if features.severity == Severity::Fatal && features.stressed => Some(Reason::Fatal),
        Novelty::New if pace.is_busy() => Some(Reason::NewFailureWhileBusy),
        Novelty::New => Some(Reason::NewFailure),
    }
}

fn picked(facts: &Facts, pace: &Pace) -> Option<Reason> {
    let is_fresh = facts.count <= FIRST_FEW && !facts.is_repeat && facts.failure != Some(Novelty::Known);
    (pace.gap() >= SPARSE_GAP || (is_fresh && !pace.is_busy())).then_some(Reason::Picked)
}

fn message(facts: &Facts, &Context { pace, state, in_rerun, .. }: &Context<'_>) -> Option<Reason> {
    let is_sparse = pace.gap() >= SPARSE_GAP && !pace.is_wordy();
    let is_routine = facts.failure == Some(Novelty::Known) || facts.cues.first == Some(Cue::Request);
    // One new word in a line of the usual shape is a name, as in "copying amber".
    let has_new_name = facts.is_usual && facts.new_words == 1;
    let in_new_words = facts.count == 1 && !is_routine && !has_new_name && !pace.is_wordy();
    let has_new_numbers = (2..=FIRST_FEW).contains(&facts.count) && !facts.is_repeat && !is_routine;
    match state {
        _ if in_rerun && (state.is_some() || facts.failure.is_some() || facts.cues.first.is_some()) => None,
        Some(_) => (is_sparse && in_new_words).then_some(Reason::NewMessage),
        None if in_new_words => Some(Reason::NewMessage),
        None if pace.gap() >= LONG_SILENCE => Some(Reason::AfterSilence),
        None => (is_sparse && has_new_numbers).then_some(Reason::NewNumbers),
    }
}
