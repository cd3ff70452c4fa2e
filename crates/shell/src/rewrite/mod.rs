//! Turns an approved command into the script that bash runs.
//!
//! The rewrite only inserts words and removes the final `&`, so the rest of the text reaches bash
//! as it was checked. It defines no functions and preloads nothing globally: either would leak
//! into programs that were never meant to be changed. Where an edit might change what the command
//! does, prints or returns, the rewrite gives a hint instead.

mod doubts;
mod flow;
mod flushing;
mod old_bash;
mod picking;
mod programs;
mod system;

use crate::builtins::listed;
use crate::{Analysis, Call, SearchPath, Span, is_builtin};
use flow::{Flow, Pace};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use system::LineBuffer;
pub use system::System;

/// Builtins after which a name may not mean a program, or the shell has work left at exit.
const PREVENT_EXEC: &str = "trap source . eval alias enable hash";

/// How far back in a pipeline to look for an endless producer. Keeps the work linear.
const UPSTREAM_WINDOW: usize = 32;

const MAX_HINTS: usize = 4;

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

/// Words that the script must gain, beyond those that make it flush.
#[derive(Debug, Clone, Copy)]
pub struct Insertion<'a> {
    /// The command, or one of the shell strings in it.
    pub text: &'a Analysis,
    /// The offset in that text.
    pub at: usize,
    /// The words, with the blanks around them.
    pub words: &'static str,
}

impl Rewrite {
    /// Runs a command as it stands, for a shell that is not bash.
    pub fn verbatim(command: &str) -> Self {
        Self { script: command.into(), needs_tty: false, hints: Vec::new(), added_program: None, picks_lines: false }
    }

    /// Rewrites a command that will start in `directory` with `path` as its `PATH`.
    pub fn new(analysis: &Analysis, directory: &Path, path: &SearchPath) -> Self {
        Self::for_system(System::native(false), analysis, directory, path, &[])
    }

    /// Like [`Rewrite::new`], for `system` and with `insertions` ahead of whatever else goes in at the same places.
    pub fn for_system(
        system: System,
        analysis: &Analysis,
        directory: &Path,
        path: &SearchPath,
        insertions: &[Insertion],
    ) -> Self {
        let functions = analysis.all().into_iter().flat_map(|text| &text.script().functions);
        let fresh = Rewriter {
            path,
            insertions,
            added_program: None,
            directory: directory.to_owned(),
            functions: functions.map(|function| function.name.as_str()).collect(),
            system,
            line_buffer: system.line_buffer(path, directory),
            found: HashMap::new(),
            names_may_change: doubts::names_may_change(analysis),
            pipefail: ["pipefail", "PIPESTATUS"].iter().any(|word| analysis.source().contains(word)),
            on_pipe: false,
            needs_pipe: false,
            needs_tty: false,
            hints: Vec::from_iter(
                (system == System::MacOs { old_bash: true }).then(|| old_bash::hint(analysis)).flatten(),
            ),
        };
        let context = Context { last: true, flow: Flow::OUTERMOST, frozen: false, shares_shell: false };
        let mut rewriter = fresh.clone();
        let mut script = rewriter.rewrite(analysis, context);
        if rewriter.needs_tty && rewriter.needs_pipe {
            rewriter = Rewriter { on_pipe: true, ..fresh };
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

/// Quotes `text` as one word for any POSIX shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[derive(Clone)]
struct Rewriter<'a> {
    path: &'a SearchPath,
    insertions: &'a [Insertion<'a>],
    added_program: Option<&'static str>,
    /// Where the script is taken to be, after each literal `cd` so far.
    directory: PathBuf,
    functions: HashSet<&'a str>,
    system: System,
    line_buffer: Option<LineBuffer>,
    found: HashMap<String, Option<PathBuf>>,
    /// The script may define functions that the rewrite cannot see, or change `PATH`.
    names_may_change: bool,
    /// The status of a stage other than the last may matter.
    pipefail: bool,
    /// The output is a pipe, whatever a program would like.
    on_pipe: bool,
    /// Some program would act differently on a terminal.
    needs_pipe: bool,
    needs_tty: bool,
    hints: Vec<String>,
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

/// Replacements in one text. Insertions at one place keep the order in which they were made.
#[derive(Default)]
struct Edits(Vec<(Span, String)>);

impl Edits {
    fn insert(&mut self, at: usize, text: String) {
        self.0.push((at..at, text));
    }

    fn apply(mut self, source: &str) -> String {
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let mut result = String::new();
        let mut done = 0;
        for (span, text) in self.0 {
            result.extend([source.get(done..span.start).unwrap_or_default(), &text]);
            done = span.end;
        }
        result + source.get(done..).unwrap_or_default()
    }
}

fn literal_arguments(call: &Call<'_>) -> Vec<String> {
    call.arguments().iter().map(|word| word.literal().unwrap_or_default()).collect()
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
        if let Some(span) = script.final_ampersand.clone().filter(|_| outer.last) {
            edits.0.push((span, " ".into()));
        }
        for (index, (call, &flow)) in calls.iter().zip(&flows).enumerate() {
            let context = Context {
                last: outer.last && script.last_command == Some(index),
                flow,
                frozen: outer.frozen || doubts::is_opaque(call, &self.functions),
                ..outer
            };
            let is_shown = !flow.piped && !flow.stored;
            self.needs_pipe |= call.wrappers.iter().any(|wrapper| wrapper.name == "nohup")
                || is_shown && programs::differs_on_terminal(&flow::known_name(call), &literal_arguments(call));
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
                self.make_flush(call, context, &mut edits);
                self.hint_if_starved(call, &calls, &flows);
                self.follow_cd(call);
            }
        }
        edits.apply(analysis.source())
    }

    fn rewrite_string(&mut self, call: &Call<'_>, context: Context, edits: &mut Edits) {
        let Some(nested) = call.nested else { return };
        if call.name().is_some_and(|name| self.functions.contains(name.as_str())) {
            return;
        }
        let directory = self.directory.clone();
        let is_eval = call.name().as_deref() == Some("eval");
        let text = self.rewrite(&nested.analysis, Context { shares_shell: is_eval, ..context });
        if !is_eval {
            self.directory = directory;
            self.found.clear();
        }
        if text == nested.analysis.source() {
            return;
        }
        // Word by word, because a redirection may stand between the words of `eval`.
        let mut replacement = quote(&text);
        for word in call.command.words.get(nested.words.clone()).unwrap_or_default() {
            edits.0.push((word.span.clone(), std::mem::take(&mut replacement)));
        }
    }

    /// Where to put `exec`, so that the program replaces the shell and its signal is seen.
    fn exec_position(&mut self, call: &Call<'_>, calls: &[Call<'_>]) -> Option<usize> {
        let first = call.command.words.first()?;
        let name = first.literal()?;
        let prevents =
            |call: &Call<'_>| call.program().is_some() && call.name().is_none_or(|name| listed(PREVENT_EXEC, &name));
        let shadowed = [name.as_str(), "exec"].iter().any(|name| self.functions.contains(name));
        let is_unsure = !name.contains('/') && (self.names_may_change || doubts::sets_path(call));
        if is_unsure || calls.iter().any(doubts::traces) {
            return None;
        }
        if is_builtin(&name) || shadowed || name.starts_with('-') || calls.iter().any(prevents) {
            return None;
        }
        self.find(&name).map(|_| first.span.start)
    }

    fn hint_if_starved(&mut self, call: &Call<'_>, calls: &[Call<'_>], flows: &[Flow]) {
        let Some(name) = call.name().filter(|name| programs::waits_for_end(name, &literal_arguments(call))) else {
            return;
        };
        let stages = (call.command.upstream.clone().rev().take(UPSTREAM_WINDOW))
            .filter_map(|index| calls.get(index).zip(flows.get(index)))
            .take_while(|(producer, _)| producer.name().as_deref() != Some("head"))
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
        if let (Some("cd"), [target]) = (call.name().as_deref(), call.arguments())
            && let Some(Ok(directory)) = target.literal().map(|target| self.directory.join(target).canonicalize())
        {
            self.directory = directory;
            self.found.clear();
        }
    }

    /// The file that `name` runs, with symlinks resolved.
    fn find(&mut self, name: &str) -> Option<PathBuf> {
        let find = || self.path.find(name, &self.directory)?.canonicalize().ok();
        self.found.entry(name.to_owned()).or_insert_with(find).clone()
    }

    fn hint(&mut self, hint: String) {
        if self.hints.len() < MAX_HINTS && !self.hints.contains(&hint) {
            self.hints.push(hint);
        }
    }
}
