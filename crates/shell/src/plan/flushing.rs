//! Chooses the flag or prefix that makes one program flush its lines.

use super::{Edits, Planner, Setting, literal_arguments, programs};
use crate::wrappers::base_name;
use crate::{Call, Part, Word, is_builtin};
use std::io::Read;
use std::path::Path;

/// An AddressSanitizer build refuses to start under `stdbuf`'s preload without this option.
const ASAN_ASSIGNMENT: &str = r#"ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0" "#;

enum Remedy {
    /// It flushes as it is.
    Unneeded,
    Flag(&'static str),
    Stdbuf,
    /// `stdbuf` for a program that may be an AddressSanitizer build.
    GuardedStdbuf,
    /// It buffers, and only a terminal stops that.
    Unavailable,
    /// Nothing is known about it.
    Unknown,
}

impl Planner<'_> {
    pub(super) fn make_flush(&mut self, call: &Call<'_>, setting: Setting, edits: &mut Edits) {
        let (Some(first), Some(program)) = (call.command.words.first(), call.program()) else {
            return;
        };
        let Some(path) = program.literal() else {
            self.needs_tty = true;
            return;
        };
        let remedy = self.remedy(call, &path, setting);
        match (&remedy, self.stdbuf.filter(|_| !setting.elevated)) {
            (Remedy::Unneeded, _) => {}
            (Remedy::Flag(flag), _) => edits.insert(program.span.end, format!(" {flag}")),
            (Remedy::Stdbuf | Remedy::GuardedStdbuf, Some(stdbuf)) => {
                if matches!(remedy, Remedy::GuardedStdbuf) {
                    edits.insert(first.span.start, ASAN_ASSIGNMENT.into());
                }
                self.added_program = Some(stdbuf);
                edits.insert(program.span.start, format!("{stdbuf} -oL "));
            }
            (Remedy::Unknown, _) => self.needs_tty = true,
            _ => {
                self.needs_tty = true;
                if setting.piped {
                    self.hint(format!(
                        "`{}` may hold its output back in a pipe, so make it flush each line, or run it last and filter with `match`.",
                        base_name(&path)
                    ));
                }
            }
        }
    }

    fn remedy(&mut self, call: &Call<'_>, path: &str, setting: Setting) -> Remedy {
        if matches!(path, "source" | "." | "eval") {
            return Remedy::Unknown;
        }
        if is_builtin(path) || self.functions.contains(path) {
            return Remedy::Unneeded;
        }
        let file = self.find(path);
        let arguments = literal_arguments(call);
        // A relative path names the project's own program, whatever it is called.
        let name = if path.starts_with('/') { base_name(path) } else { path };
        if let Some(remedy) = file.as_deref().and_then(|file| known(call, name, file, &arguments, setting)) {
            return remedy;
        }
        if !setting.piped || !path.contains('/') {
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

fn known(call: &Call<'_>, name: &str, file: &Path, arguments: &[String], setting: Setting) -> Option<Remedy> {
    let real_name = file.file_name()?.to_str()?;
    let name = if matches!(name, "awk" | "nawk") && real_name == "mawk" { "mawk" } else { name };
    let flag = programs::flush_flag(name);
    let uses_stdio = programs::is_stdio_filter(name)
        || programs::is_streaming_tail(name, arguments) && !call.command.upstream.is_empty();
    Some(match (name, flag) {
        _ if (flag.is_some() || uses_stdio) && matches!(real_name, "busybox" | "toybox") => Remedy::Unavailable,
        // In interactive mode mawk reads lines whatever RS says.
        ("mawk", _) if call.arguments().iter().any(may_set_record_separator) => Remedy::Unavailable,
        (_, Some(flag)) => Remedy::Flag(flag),
        ("sed", _) if !programs::STDBUF_WORKS && file.starts_with("/usr/bin") => Remedy::Flag(programs::BSD_SED_FLAG),
        _ if uses_stdio => Remedy::Stdbuf,
        _ if programs::flushes(name, arguments) => Remedy::Unneeded,
        ("perl", _) if setting.piped => Remedy::Flag("'-M5;$|=1'"),
        ("ruby", _) if setting.piped && programs::ruby_has_inline_program(arguments) => {
            Remedy::Flag("-e STDOUT.sync=true")
        }
        ("ruby", _) => Remedy::Unavailable,
        _ => return None,
    })
}

/// Whether an argument of awk mentions `RS` or names a program file, which might.
fn may_set_record_separator(word: &Word) -> bool {
    word.parts.iter().any(|part| match part {
        Part::Literal(text) | Part::Quoted(text) => {
            text.starts_with("-f")
                || text.starts_with("-vRS")
                || text.split(|c: char| !c.is_ascii_alphanumeric()).any(|name| name == "RS")
        }
        _ => false,
    })
}

/// `env` can drop or replace the option that an AddressSanitizer build needs.
fn guarded_stdbuf(call: &Call<'_>) -> Remedy {
    let resets = |word: &Word| {
        word.assigned_name() == Some("ASAN_OPTIONS") || word.literal().is_some_and(|text| text.starts_with('-'))
    };
    let mut env_words = (call.wrappers.iter().filter(|wrapper| wrapper.name == "env"))
        .flat_map(|wrapper| call.command.words.get(wrapper.words.clone()).unwrap_or_default());
    if env_words.any(resets) { Remedy::Unavailable } else { Remedy::GuardedStdbuf }
}

/// The start of a file's first line. Empty if it cannot be read.
fn first_line(file: &Path) -> Vec<u8> {
    let bytes = std::fs::File::open(file).into_iter().flat_map(|file| std::io::BufReader::new(file).bytes());
    bytes.take(128).map_while(Result::ok).take_while(|byte| *byte != b'\n').collect()
}
