//! Chooses the flag or prefix that makes one program flush its lines, or leaves it alone.

use super::arguments::{known_name, literal_arguments};
use super::edits::{Edits, quote};
use super::flow::Flow;
use super::programs::{self, Pace};
use super::rewriter::Rewriter;
use super::system::{LineBuffer, System};
use crate::builtins::listed;
use crate::{Call, RedirectKind, Word, is_builtin};
use std::io::Read;
use std::path::Path;

/// An AddressSanitizer build refuses to start under `stdbuf`'s preload without this option.
const ASAN_ASSIGNMENT: &str = r#"ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0" "#;

enum Remedy {
    /// It flushes as it is.
    Unneeded,
    /// Words to go after the program's name.
    Flags(&'static [&'static str]),
    Stdbuf,
    /// `stdbuf` for a program that may be an AddressSanitizer build.
    GuardedStdbuf,
    /// mawk waits for a full buffer of input unless it is in interactive mode.
    InteractiveMawk,
    /// It buffers, and no edit is sure to be harmless.
    Unavailable,
    /// Some filters of uutils buffer even on a terminal, and `stdbuf` does not reach them.
    AlwaysBuffers,
    /// Nothing is known about it.
    Unknown,
}

impl Rewriter<'_> {
    /// Edits the call, asks for a terminal or gives a hint. A `frozen` call is never edited.
    pub(super) fn make_flush(&mut self, call: &Call<'_>, flow: Flow, frozen: bool, edits: &mut Edits) {
        if flow.stored || flow.output == Pace::Prompt {
            return;
        }
        let name = call.name().unwrap_or_else(|| "the program".into());
        let is_piped = flow.piped || self.on_pipe;
        // A program that flushes gets SIGPIPE sooner, which would end a job early or show in its status.
        let may_break =
            flow.cut_short && (flow.output == Pace::Unknown || flow.output == Pace::Paused && self.pipefail);
        let remedy = match self.remedy(call, is_piped) {
            // Only its output can be late, and `stdbuf` leaves its reading alone.
            Remedy::InteractiveMawk if flow.input == Pace::Prompt => Remedy::Stdbuf,
            remedy => remedy,
        };
        match remedy {
            Remedy::Unneeded => {}
            Remedy::Unknown if !self.on_pipe || flow.piped => self.needs_tty |= !flow.piped,
            Remedy::Unknown if programs::flushes_anywhere(&name) => {}
            _ if may_break => self.hint(format!(
                "`{name}` may hold its output back, since flushing into a stage that stops reading could end the \
                 command early, so drop that stage and use `until` or `max_events`."
            )),
            remedy if !frozen && self.apply(&remedy, call, edits).is_some() => {}
            // A terminal changes how mawk writes, but not how it reads.
            remedy if !is_piped && !self.is_mawk(call) && !matches!(remedy, Remedy::AlwaysBuffers) => self.needs_tty = true,
            _ => self.hint(format!(
                "`{name}` may hold its output back in a pipe, so make it flush each line, or run it alone and filter with `match`."
            )),
        }
    }

    /// Makes the edit, or returns `None` if it cannot be made safely.
    fn apply(&mut self, remedy: &Remedy, call: &Call<'_>, edits: &mut Edits) -> Option<()> {
        let (first, program) = (call.command.words.first()?, call.program()?);
        let name = program.literal()?;
        // Where the script may change what a name means, bash checks it just before it runs.
        let mut expected = None;
        if self.names_may_change && !name.contains('/') {
            if !call.wrappers.is_empty() {
                return None;
            }
            expected = Some(self.path.find(&name, &self.directory)?.to_str()?.to_owned());
        }
        let word = |word: &str| match &expected {
            Some(file) => format!(r#"$([ "$(command -v {name})" != {} ] || printf %s {word})"#, quote(file)),
            None => word.to_owned(),
        };
        match remedy {
            Remedy::Flags(flags) => {
                for flag in *flags {
                    edits.insert(program.span.end, format!(" {}", word(flag)));
                }
            }
            Remedy::Stdbuf | Remedy::GuardedStdbuf => {
                let LineBuffer { program: prefix, argument } = self.line_buffer?;
                // `env` would take a name with `=` in it for a variable.
                if argument.contains('=') && name.contains('=') {
                    return None;
                }
                if matches!(remedy, Remedy::GuardedStdbuf) {
                    edits.insert(first.span.start, ASAN_ASSIGNMENT.into());
                }
                self.added_program = Some(prefix);
                edits.insert(program.span.start, format!("{} {} ", word(prefix), word(argument)));
            }
            Remedy::InteractiveMawk if expected.is_none() => {
                self.drop_nul_bytes(call, edits)?;
                edits.insert(program.span.end, " -W interactive".into());
            }
            _ => return None,
        }
        Some(())
    }

    /// In interactive mode mawk loses a line from its first NUL on, and a log that was truncated
    /// under its writer starts with NULs. The group keeps the pipeline's stages as they were.
    /// `None` if they cannot be dropped.
    fn drop_nul_bytes(&mut self, call: &Call<'_>, edits: &mut Edits) -> Option<()> {
        let command = call.command;
        let is_fed = !command.upstream.is_empty()
            && command.redirects.iter().all(|it| matches!(it.kind, RedirectKind::Write | RedirectKind::Duplicate));
        // If mawk left early, `tr` would keep the pipe open and the command would not end.
        let may_leave = programs::stops_reading("awk", &literal_arguments(call));
        if !is_fed || may_leave || !command.assignments.is_empty() {
            return None;
        }
        let LineBuffer { program, argument } = self.line_buffer?;
        self.added_program = Some(program);
        let tr = Path::new(program).with_file_name("tr");
        edits.insert(command.span.start, format!(r"{{ {program} {argument} {} -d '\000' | ", tr.display()));
        edits.insert(command.span.end, "; }".into());
        Some(())
    }

    fn is_mawk(&mut self, call: &Call<'_>) -> bool {
        let file = call.program().and_then(Word::literal).and_then(|path| self.find(&path));
        file.is_some_and(|file| file.ends_with("mawk"))
    }

    fn remedy(&mut self, call: &Call<'_>, is_piped: bool) -> Remedy {
        let Some(path) = call.program().and_then(Word::literal).filter(|path| !listed("source . eval", path)) else {
            return Remedy::Unknown;
        };
        if is_builtin(&path) || self.functions.contains(path.as_str()) {
            return Remedy::Unneeded;
        }
        let file = self.find(&path);
        if let Some(remedy) = file.as_deref().and_then(|file| known_remedy(self.system, call, file, is_piped)) {
            return remedy;
        }
        if !is_piped || !path.contains('/') {
            return Remedy::Unknown;
        }
        match file.as_deref().map(first_line) {
            Some(line) if line.starts_with(b"\x7fELF") => guarded_stdbuf(call),
            Some(line) if [b"ruby", b"perl"].iter().any(|name| line.windows(4).any(|text| text == *name)) => {
                Remedy::Unavailable
            }
            // An earlier command may be about to build it.
            None if call.command.span.start > 0 => guarded_stdbuf(call),
            _ => Remedy::Unknown,
        }
    }
}

fn known_remedy(system: System, call: &Call<'_>, file: &Path, is_piped: bool) -> Option<Remedy> {
    let (name, arguments) = (known_name(call), literal_arguments(call));
    let real_name = file.file_name()?.to_str()?;
    let flags = programs::flush_flags(system, &name, file);
    let uses_stdio = programs::is_stdio_filter(&name)
        || programs::is_streaming_tail(&name, &arguments) && !call.command.upstream.is_empty();
    let has_stdbuf = call.wrappers.iter().any(|wrapper| wrapper.name.ends_with("stdbuf"));
    Some(match (name.as_str(), flags) {
        _ if (flags.is_some() || uses_stdio) && matches!(real_name, "busybox" | "toybox") => Remedy::Unavailable,
        ("cut", _) if is_uutils(file) => Remedy::Unavailable,
        _ if uses_stdio && is_uutils(file) => Remedy::AlwaysBuffers,
        _ if uses_stdio && real_name == "mawk" => mawk(call),
        (_, Some(flags)) => Remedy::Flags(flags),
        _ if uses_stdio && has_stdbuf => Remedy::Unneeded,
        _ if uses_stdio => Remedy::Stdbuf,
        _ if programs::flushes(&name, &arguments) => Remedy::Unneeded,
        ("perl", _) if is_piped => Remedy::Flags(&["'-M5;$|=1'"]),
        ("ruby", _) if is_piped && programs::ruby_has_inline_program(&arguments) => {
            Remedy::Flags(&["-e", "STDOUT.sync=true"])
        }
        ("ruby", _) => Remedy::Unavailable,
        _ => return None,
    })
}

/// Whether the program is one of the coreutils in Rust. Like GNU's, they may be one file named `coreutils`.
fn is_uutils(file: &Path) -> bool {
    let is_coreutils = file.iter().any(|name| name == "coreutils");
    is_coreutils && std::fs::read(file).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"uucore").is_some())
}

/// In interactive mode mawk reads lines whatever `RS` says, so all that could set it must be in sight.
fn mawk(call: &Call<'_>) -> Remedy {
    let is_plain = |word: &Word| match word.literal() {
        Some(text) => {
            !["-f", "-vRS", "-W"].iter().any(|option| text.starts_with(option))
                && !text.contains("\\0")
                && !text.split(|c: char| !c.is_ascii_alphanumeric()).any(|name| name == "RS")
        }
        None => word.assigned_name().is_some_and(|name| name != "RS"),
    };
    if literal_arguments(call).concat().contains("-Wi") {
        Remedy::Unneeded
    } else if call.arguments().iter().all(is_plain) {
        Remedy::InteractiveMawk
    } else {
        Remedy::Unavailable
    }
}

/// `env` can replace the option that an AddressSanitizer build needs.
fn guarded_stdbuf(call: &Call<'_>) -> Remedy {
    let resets = call.command.words.iter().any(|word| word.assigned_name() == Some("ASAN_OPTIONS"));
    if resets { Remedy::Unavailable } else { Remedy::GuardedStdbuf }
}

/// The start of a file's first line. Empty if it cannot be read.
fn first_line(file: &Path) -> Vec<u8> {
    let bytes = std::fs::File::open(file).into_iter().flat_map(|file| std::io::BufReader::new(file).bytes());
    bytes.take(128).map_while(Result::ok).take_while(|byte| *byte != b'\n').collect()
}
