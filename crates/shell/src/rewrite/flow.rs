//! How lines flow through a text: how fast they reach each command, and what becomes of its output.
//!
//! Flushing helps only where lines come over time and someone sees them. Anywhere else it can only
//! do harm: it is slower, and it meets a closed pipe that one large write would have missed.

use super::arguments::{known_name, literal_arguments};
use super::programs::{self, Pace};
use crate::{Analysis, Call, Redirect, RedirectKind, Script, Span, SubstitutionKind, Word};
use std::collections::HashSet;
use std::path::Path;

/// How far back in a pipeline to look. Keeps the work linear.
const UPSTREAM_WINDOW: usize = 256;

/// One command's place in the flow.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    pub input: Pace,
    pub output: Pace,
    /// It writes to a pipe.
    pub piped: bool,
    /// Its output ends in a file.
    pub stored: bool,
    /// A later stage may stop reading, as `head` does.
    pub cut_short: bool,
}

impl Flow {
    /// The flow around a whole command, whose stdin is closed.
    pub const OUTERMOST: Self =
        Self { input: Pace::Prompt, output: Pace::Prompt, piped: false, stored: false, cut_short: false };
}

/// The flow of each of the text's commands.
pub(super) fn flows(text: &Analysis, outer: Flow, functions: &HashSet<&str>, directory: &Path) -> Vec<Flow> {
    let script = text.script();
    let calls: Vec<Call<'_>> = text.calls().collect();
    let sources = Sources { directory, makes_fifo: calls.iter().any(|call| call.is_named("mkfifo")) };
    // What feeds a function, a `>(…)` or a redirected group is not traced.
    let mut untraced: Vec<&Span> = (script.substitutions.iter())
        .filter(|it| it.kind == SubstitutionKind::Process && text.text(&it.span).starts_with('>'))
        .map(|it| &it.span)
        .collect();
    if calls.iter().any(|call| call.is_among(functions) && !call.command.upstream.is_empty()) {
        untraced.extend(script.functions.iter().map(|function| &function.span));
    }
    untraced.truncate(UPSTREAM_WINDOW);
    let group_streams = script.compound_redirects.iter().any(|redirect| sources.redirect_streams(redirect));

    let mut flows: Vec<Flow> = Vec::new();
    for call in &calls {
        let command = call.command;
        let name = call.name().unwrap_or_default();
        let upstream = command.upstream.clone().rev().take(UPSTREAM_WINDOW);
        let fed = upstream.filter_map(|index| calls.get(index).zip(flows.get(index))).map(|(producer, flow)| {
            flow.output.max(if producer.command.open_loops > command.open_loops { Pace::Paused } else { Pace::Prompt })
        });
        let is_untraced = group_streams || untraced.iter().any(|span| span.contains(&command.span.start));
        let mut input = fed.max().unwrap_or(if is_untraced { outer.input.max(Pace::Unknown) } else { outer.input });
        if sources.streams(call, &name) {
            input = input.max(Pace::Unknown);
        }
        let output = match call.nested {
            Some(nested) => {
                let inner = self::flows(&nested.analysis, Flow { input, ..outer }, functions, directory);
                let loops = nested.analysis.calls().any(|call| call.command.open_loops > 0);
                inner.iter().map(|flow| flow.output).chain(loops.then_some(Pace::Paused)).max().unwrap_or(input)
            }
            None if call.is_among(functions) => input.max(Pace::Unknown),
            None if call.program().is_none() || matches!(name.as_str(), "echo" | "printf") => Pace::Prompt,
            None => input.max(programs::pace(&known_name(call), &literal_arguments(call))),
        };
        let stored = command.redirects.iter().any(Redirect::stores_output) || command.stored || outer.stored;
        flows.push(Flow { input, output, piped: command.piped || outer.piped, stored, cut_short: outer.cut_short });
    }

    mark_producers(script, &calls, &mut flows);
    flows
}

/// Tells the earlier stages of each pipeline what the later ones do with their output.
fn mark_producers(script: &Script, calls: &[Call<'_>], flows: &mut [Flow]) {
    let last_stages: HashSet<&Span> = script.pipelines.iter().filter_map(|pipeline| pipeline.stages.last()).collect();
    for (index, call) in calls.iter().enumerate().rev() {
        let Some(&flow) = flows.get(index) else { continue };
        let cuts = stops_reading(call);
        // A stage that stops at a line ends the pipeline, so that line must reach it wherever it prints.
        let stores_all = flow.stored && !cuts && last_stages.contains(&call.command.span);
        for index in call.command.upstream.clone().rev().take(UPSTREAM_WINDOW) {
            if let Some(producer) = flows.get_mut(index) {
                producer.stored |= stores_all;
                producer.cut_short |= cuts;
            }
        }
    }
}

fn stops_reading(call: &Call<'_>) -> bool {
    match (call.nested, call.name().unwrap_or_default().as_str()) {
        (Some(nested), _) => nested.analysis.calls().any(|call| stops_reading(&call)),
        (_, "read") => call.command.open_loops == 0,
        (_, name) => programs::stops_reading(name, &literal_arguments(call)),
    }
}

/// Tells ordinary files from those whose lines come over time, such as FIFOs and devices.
struct Sources<'a> {
    directory: &'a Path,
    makes_fifo: bool,
}

impl Sources<'_> {
    fn streams(&self, call: &Call<'_>, name: &str) -> bool {
        call.command.redirects.iter().any(|redirect| self.redirect_streams(redirect))
            || programs::is_filter(name) && call.arguments().iter().any(|word| self.may_stream(word, name == "cat"))
    }

    fn redirect_streams(&self, redirect: &Redirect) -> bool {
        redirect.kind == RedirectKind::Read && self.may_stream(&redirect.target, true)
    }

    /// Unless the word `is_path` for sure, a variable in it is taken for a pattern or an option.
    fn may_stream(&self, word: &Word, is_path: bool) -> bool {
        let Some(path) = word.literal() else {
            return word.is_substitution() || is_path && word.has_parameter();
        };
        let is_special = |file: std::fs::Metadata| !file.is_file() && !file.is_dir() && path != "/dev/null";
        word.is_device()
            || path == "/proc/kmsg"
            || path.ends_with("/trace_pipe")
            || self.directory.join(&path).metadata().map_or(self.makes_fifo, is_special)
    }
}
