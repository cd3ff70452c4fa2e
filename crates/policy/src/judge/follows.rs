//! Which logs a command follows, and whether it starts with their old lines.

use super::glob::Glob;
use super::state::Judge;
use crate::expand::{Budget, Field};
use std::path::{Path, PathBuf};
use tailcue_shell::{Call, listed};

const MAX_FILES: usize = 64;

/// A program's options with their values, and its operands. Unlike the table's parser this accepts any option,
/// since a command that is not read-only can follow a log too.
struct Arguments<'f> {
    options: Vec<(String, String)>,
    operands: Vec<&'f Field>,
}

impl<'f> Arguments<'f> {
    /// `valued` lists the options that take a value.
    fn new(fields: &'f [Field], valued: &str) -> Self {
        let mut options = Vec::new();
        let mut operands = Vec::new();
        let mut fields = fields.iter();
        while let Some(field) = fields.next() {
            let word = field.literal().unwrap_or_default();
            let mut add = |name: String, attached: &str| {
                let is_valued = listed(valued, &name);
                let next = if is_valued && attached.is_empty() { fields.next().and_then(Field::literal) } else { None };
                options.push((name, next.unwrap_or_else(|| attached.into())));
                is_valued
            };
            if word == "--" {
                operands.extend(fields.by_ref());
            } else if word.starts_with("--") {
                let (name, value) = word.split_once('=').unwrap_or((&word, ""));
                add(name.into(), value);
            } else if let Some(mut letters) = word.strip_prefix('-').map(str::chars) {
                while let Some(letter) = letters.next() {
                    let took_the_rest = add(format!("-{letter}"), letters.as_str());
                    if took_the_rest {
                        break;
                    }
                }
            } else {
                operands.push(field);
            }
        }
        Self { options, operands }
    }

    /// The value of the last of these options that is given.
    fn value(&self, names: &str) -> Option<&str> {
        self.options.iter().rfind(|(name, _)| listed(names, name)).map(|(_, value)| value.as_str())
    }

    fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }

    /// Whether one of the `counts` or `since` options leaves out all that is already there.
    fn starts_now(&self, counts: &str, since: &str) -> bool {
        self.value(counts) == Some("0") || self.value(since).is_some_and(|time| listed("now 0 0s 0m 1s", time))
    }
}

/// The files that a field names in `directory`.
fn paths(budget: &Budget, directory: &Path, field: &Field) -> Vec<PathBuf> {
    let directory = dunce::simplified(directory);
    match (field.literal(), field.glob()) {
        (Some(path), _) => vec![directory.join(path)],
        (_, Some(glob)) => Glob::new(&glob).and_then(|glob| glob.expand(directory, budget)).unwrap_or_default(),
        _ => Vec::new(),
    }
}

impl Judge<'_> {
    pub(super) fn note_follows(&mut self, call: &Call<'_>, name: &str, fields: &[Field]) {
        let replays = match name {
            "tail" | "gtail" => self.note_tail(call, fields),
            "journalctl" => {
                let given = Arguments::new(fields, "-n --lines -S --since -u -t -p -o -g");
                given.has("-f --follow") && !given.starts_now("-n --lines", "-S --since")
            }
            "docker" | "docker-compose" | "podman" | "kubectl" | "oc" => {
                let verb = fields.iter().position(|field| field.literal().as_deref() == Some("logs"));
                let rest = verb.and_then(|verb| fields.get(verb..)).unwrap_or_default();
                let given = Arguments::new(rest, "-n --tail --since -c -l");
                given.has("-f --follow") && !given.starts_now("-n --tail", "--since")
            }
            _ => false,
        };
        self.findings.follows.replays_old_lines |= replays;
    }

    /// Returns whether this `tail` follows and replays.
    fn note_tail(&mut self, call: &Call<'_>, fields: &[Field]) -> bool {
        let given = Arguments::new(fields, "-n --lines -c --bytes -s --sleep-interval --pid --max-unchanged-stats");
        if !given.has("-f -F --follow") || given.operands.is_empty() && !call.command.upstream.is_empty() {
            return false;
        }
        let by_name = given.has("-F") || given.value("--follow") == Some("name");
        if !by_name && !self.directory_unknown {
            let files = &mut self.findings.follows.files;
            for directory in &self.directories {
                for path in given.operands.iter().flat_map(|operand| paths(&self.follow_entries, directory, operand)) {
                    if files.len() < MAX_FILES && !files.contains(&path) {
                        files.push(path);
                    }
                }
            }
        }
        // The old form of a count, as in `tail -0f`, reads as one option for each digit.
        let is_old_zero = given.has("-0") && !given.has("-1 -2 -3 -4 -5 -6 -7 -8 -9");
        !(is_old_zero || given.starts_now("-n --lines -c --bytes", ""))
    }
}
