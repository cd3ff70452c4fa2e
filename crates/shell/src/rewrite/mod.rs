//! Turns an approved command into the script that bash runs.
//!
//! The rewrite only inserts words and removes the final `&`, so the rest of the text reaches bash
//! as it was checked. It defines no functions and preloads nothing globally: either would leak
//! into programs that were never meant to be changed. Where an edit might change what the command
//! does, prints or returns, the rewrite gives a hint instead.

mod arguments;
mod edits;
mod flow;
mod flushing;
mod hazards;
mod old_bash;
mod picking;
mod programs;
mod rewriter;
mod system;

pub use edits::{Insertion, quote};
pub use system::System;

use crate::builtins::listed;
use crate::{Analysis, Call, SearchPath, is_builtin};
use arguments::{known_name, literal_arguments};
use edits::Edits;
use flow::Flow;
use programs::Pace;
use rewriter::Rewriter;
use std::path::Path;

/// Builtins after which a name may not mean a program, or the shell has work left at exit.
const PREVENT_EXEC: &str = "trap source . eval alias enable hash";

/// How far back in a pipeline to look for an endless producer. Keeps the work linear.
const MAX_PRODUCERS: usize = 32;

/// How to launch a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rewrite {
    /// The text for bash to `eval`.
    pub script: String,
    /// Whether some program may hold its output back unless it writes to a terminal.
    pub needs_tty: bool,
    /// One sentence for each delay that could not be prevented.
    pub hints: Vec<String>,
    /// The program that the script runs and the command does not name.
    pub added_program: Option<&'static str>,
    /// Whether the output is what a filter in the command picked, such as `grep` but not `grep -v`.
    pub picks_lines: bool,
}

impl Rewrite {
    /// Runs a command as it stands, for a shell that is not bash.
    pub fn verbatim(command: &str) -> Self {
        Self { script: command.into(), needs_tty: false, hints: Vec::new(), added_program: None, picks_lines: false }
    }

    /// Rewrites a command that will start on `system`, in `directory` and with `path` as its `PATH`.
    /// The `insertions` go ahead of whatever else is inserted at the same places.
    pub fn for_system(
        system: System,
        analysis: &Analysis,
        directory: &Path,
        path: &SearchPath,
        insertions: &[Insertion],
    ) -> Self {
        let mut fresh = Rewriter::new(system, analysis, directory, path, insertions);
        if system == (System::MacOs { old_bash: true }) {
            fresh.hints.extend(old_bash::hint(analysis));
        }
        let context = Context { last: true, flow: Flow::OUTERMOST, frozen: false, shares_shell: false };
        let mut rewriter = fresh.clone();
        let mut script = rewriter.rewrite(analysis, context);
        // One program needs a terminal and another a pipe. The pipe wins, which calls for other edits.
        if rewriter.needs_tty && rewriter.needs_pipe {
            rewriter = fresh;
            rewriter.on_pipe = true;
            script = rewriter.rewrite(analysis, context);
        }
        Self {
            script,
            needs_tty: rewriter.needs_tty,
            hints: rewriter.hints,
            added_program: rewriter.added_program,
            picks_lines: picking::picks_lines(analysis),
        }
    }
}

/// What surrounds a command.
#[derive(Clone, Copy)]
struct Context {
    /// Nothing runs after it.
    last: bool,
    flow: Flow,
    /// Its words must stay as they are.
    frozen: bool,
    /// It is in an `eval` string, so the shell around it may have set a trap.
    shares_shell: bool,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, analysis: &Analysis, outer: Context) -> String {
        let script = analysis.script();
        let calls: Vec<Call<'_>> = analysis.calls().collect();
        let flows = flow::flows(analysis, outer.flow, &self.functions, &self.directory);
        let mut edits = Edits::default();
        for insertion in self.insertions.iter().filter(|insertion| std::ptr::eq(insertion.text, analysis)) {
            edits.insert(insertion.at, insertion.words.into());
        }
        if outer.last
            && let Some(span) = &script.final_ampersand
        {
            edits.replace(span.clone(), " ".into());
        }
        for (index, (call, &flow)) in calls.iter().zip(&flows).enumerate() {
            let context = Context {
                last: outer.last && script.last_command == Some(index),
                flow,
                frozen: outer.frozen || hazards::is_opaque(call, &self.functions),
                ..outer
            };
            let is_shown = !flow.piped && !flow.stored;
            self.needs_pipe |= call.wrappers.iter().any(|wrapper| wrapper.name == "nohup")
                || is_shown && programs::differs_on_terminal(&known_name(call), &literal_arguments(call));
            if context.last
                && !outer.frozen
                && !outer.shares_shell
                && let Some(at) = self.exec_position(call, &calls)
            {
                edits.insert(at, "exec ".into());
            }
            if call.nested.is_some() {
                self.rewrite_string(call, context, &mut edits);
            } else {
                self.make_flush(call, flow, context.frozen, &mut edits);
                self.hint_if_starved(call, &calls, &flows);
                self.follow_cd(call);
            }
        }
        edits.apply(analysis.source())
    }

    fn rewrite_string(&mut self, call: &Call<'_>, context: Context, edits: &mut Edits) {
        let Some(nested) = call.nested else { return };
        if call.is_among(&self.functions) {
            return;
        }
        let directory = self.directory.clone();
        let is_eval = call.is_named("eval");
        let text = self.rewrite(&nested.analysis, Context { shares_shell: is_eval, ..context });
        if !is_eval {
            self.change_directory(directory);
        }
        if text == nested.analysis.source() {
            return;
        }
        // Word by word, because a redirection may stand between the words of `eval`.
        let mut replacement = quote(&text);
        for word in call.command.words.get(nested.words.clone()).unwrap_or_default() {
            edits.replace(word.span.clone(), std::mem::take(&mut replacement));
        }
    }

    /// Where to put `exec`, so that the program replaces the shell and its signal is seen.
    fn exec_position(&mut self, call: &Call<'_>, calls: &[Call<'_>]) -> Option<usize> {
        let first = call.command.words.first()?;
        let name = first.literal()?;
        let prevents =
            |call: &Call<'_>| call.program().is_some() && call.name().is_none_or(|name| listed(PREVENT_EXEC, &name));
        let shadowed = [name.as_str(), "exec"].iter().any(|name| self.functions.contains(name));
        let is_unsure = !name.contains('/') && (self.names_may_change || hazards::sets_path(call));
        if is_unsure || calls.iter().any(hazards::traces) {
            return None;
        }
        if is_builtin(&name) || shadowed || name.starts_with('-') || calls.iter().any(prevents) {
            return None;
        }
        self.find(&name).map(|_| first.span.start)
    }

    /// Gives a hint if a program such as `sort` waits for the end of input that may never end.
    fn hint_if_starved(&mut self, call: &Call<'_>, calls: &[Call<'_>], flows: &[Flow]) {
        let name = call.name().unwrap_or_default();
        if !programs::waits_for_end(&name, &literal_arguments(call)) {
            return;
        }
        let stages = (call.command.upstream.clone().rev().take(MAX_PRODUCERS))
            .filter_map(|index| calls.get(index).zip(flows.get(index)))
            .take_while(|(producer, _)| !producer.is_named("head"))
            .collect::<Vec<_>>();
        // Each stage passes on the pace of those before it, so one behind a `head` is judged by its own.
        let is_whole = stages.len() == call.command.upstream.len();
        let starved = stages.iter().any(|(producer, flow)| {
            flow.output >= Pace::Unknown && (is_whole || flow.output > flow.input)
                || producer.command.open_loops > call.command.open_loops
        });
        if starved {
            self.hint(format!(
                "`{name}` prints nothing until its input ends, so drop it from the pipeline to see lines as they come."
            ));
        }
    }

    fn follow_cd(&mut self, call: &Call<'_>) {
        if call.is_named("cd")
            && let [target] = call.arguments()
            && let Some(target) = target.literal()
            && let Ok(directory) = self.directory.join(target).canonicalize()
        {
            self.change_directory(directory);
        }
    }
}
