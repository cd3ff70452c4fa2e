//! The programs that share a monitor's output, and the one state that they add up to.

use super::health::{Health, PartKind};
use super::part::Part;
use super::ports::Ports;
use super::run::Trouble;
use crate::features::{Signs, Tag, message};
use crate::{Options, Standing, State, Verdict};
use std::collections::BTreeMap;

/// Lines with further tags count as untagged.
const MAX_PARTS: usize = 64;
/// The place of the part for lines with no tag.
pub(super) const UNTAGGED: usize = 0;

pub(super) struct Parts {
    pub(super) all: Vec<Part>,
    pub(super) ports: Ports,
}

impl Parts {
    pub(super) fn new(options: &Options, ports: Ports) -> Self {
        let mut untagged = Part::new(String::new(), options.is_watcher);
        untagged.record.has_steps = options.has_steps;
        Parts { all: vec![untagged], ports }
    }

    /// The place of the part that printed `line`, and what the line says about its run.
    pub(super) fn route(&mut self, line: &str) -> (usize, Signs) {
        if let Some(tag) = Tag::of(line) {
            let signs = Signs::of(message(tag.rest));
            // Turborepo writes `ui#build` for `ui:build` in its errors.
            let name = tag.name.replace('#', ":");
            if let Some(at) = self.all.iter().position(|part| part.name == name) {
                return (at, signs);
            }
            // Under a tool that gives its own verdicts, a mere tag is some logger's, or a part of a verdict.
            let is_runners = tag.is_certain && self.all[UNTAGGED].record.kind == PartKind::Unknown;
            // `a.zip: OK` is no test suite's verdict.
            let has_sign = signs.sign.is_some() && (tag.is_certain || tag.rest.contains(' '));
            let is_part = has_sign || (is_runners && Signs::of(message(line)).sign.is_none());
            if is_part && self.all.len() < MAX_PARTS {
                self.all.push(Part::new(name, false));
                return (self.all.len() - 1, signs);
            }
        }
        (UNTAGGED, Signs::of(message(line)))
    }

    /// Failing while any part is, and good only if no part is in doubt.
    pub(super) fn state(&self) -> Option<State> {
        let any = |health| self.ports.health == health || self.all.iter().any(|part| part.record.health == health);
        if any(Health::Failing) {
            Some(State::Failing)
        } else if any(Health::Doubtful) || !any(Health::Good) || self.ports.awaited_since.is_some() {
            None
        } else if self.ports.health == Health::Good || self.has(PartKind::Server) {
            Some(State::Ready)
        } else {
            Some(State::Passing)
        }
    }

    /// The state of each tagged part for which there has been any evidence.
    pub(super) fn states(&self) -> BTreeMap<String, Option<State>> {
        let known = self.all.iter().skip(1).filter(|part| part.record.health != Health::Unknown);
        known.map(|part| (part.name.clone(), part.record.state())).collect()
    }

    pub(super) fn standing(&self) -> Standing {
        let mut verdicts = Vec::new();
        for part in self.all.iter().filter(|part| part.record.health != Health::Unknown) {
            if let Some(verdict) = part.verdict.clone() {
                verdicts.push(Verdict { part: part.name.clone(), state: part.record.state(), ..verdict });
            }
        }
        let gives_verdicts = self.has(PartKind::Checker) || self.has(PartKind::Server) || self.state().is_some();
        // A server that has crashed will neither open its port nor say that it is up.
        let is_down = |part: &Part| part.has_crashed() && (part.record.kind == PartKind::Server || self.ports.is_named);
        let awaits_port = self.ports.is_unsettled() && !self.all.iter().any(is_down);
        let is_under_way = awaits_port || self.all.iter().any(|part| part.is_under_way() && !is_down(part));
        Standing { gives_verdicts, is_under_way, verdicts }
    }

    pub(super) fn has(&self, kind: PartKind) -> bool {
        self.all.iter().any(|part| part.record.kind == kind)
    }

    /// Whether a watcher is between its runs.
    pub(super) fn is_watching(&self) -> bool {
        let is_working = |part: &Part| {
            let owes_verdict = part.run.tool.is_some() || (part.is_rerun && part.record.kind == PartKind::Checker);
            owes_verdict && !part.run.is_over()
        };
        self.all.iter().any(|part| part.is_watcher) && !self.all.iter().any(is_working)
    }

    /// Resets a part that has never had good news of its own, since good news from elsewhere covers it. A certain
    /// failure in its current run prevents that, unless it is only the `echo` of a failure that is now over.
    pub(super) fn reset_if_covered(&mut self, at: usize, echo: bool) {
        let part = &mut self.all[at];
        if part.record.kind == PartKind::Unknown
            && !part.awaits_verdict
            && (echo || part.run.trouble != Trouble::Certain)
        {
            part.start_afresh();
        }
    }
}
