//! Wrappers and shells that change nothing about what they run.

use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::refusal::excerpt;
use tailcue_shell::{Analysis, Call, Nested, Role, Word};

/// Whether these are only options that make a shell stricter or more talkative.
pub(super) fn are_plain_options(words: &[Word], letters: &str) -> bool {
    let mut words = words.iter().map(Word::literal);
    while let Some(word) = words.next() {
        let is_plain = match word.as_deref().map(|word| (word, word.strip_prefix(['-', '+']))) {
            Some(("--norc" | "--noprofile", _)) => true,
            Some((_, Some(own))) => match own.trim_start_matches(|c| letters.contains(c)) {
                "" => !own.is_empty(),
                "o" => matches!(words.next().flatten().as_deref(), Some("pipefail" | "errexit" | "nounset" | "xtrace")),
                _ => false,
            },
            _ => false,
        };
        if !is_plain {
            return false;
        }
    }
    true
}

impl Judge<'_> {
    /// The first wrapper that does more than start its program: where it stands, and why.
    pub(super) fn wrappers(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome<Option<(usize, String)>> {
        let mut found = None;
        for wrapper in call.wrappers {
            let words = call.command.words.get(wrapper.words.clone()).unwrap_or_default();
            let Some((first, arguments)) = words.split_first() else { continue };
            let word = first.literal().unwrap_or_default();
            let variants = self.variables.fields(text, arguments)?;
            // A word that splits or vanishes would move the program's name.
            let is_fixed = variants.iter().all(|fields| fields.len() == arguments.len())
                && arguments.iter().enumerate().all(|(index, word)| {
                    word.literal().is_some()
                        || wrapper.role == Role::Limits
                            && variants.iter().filter_map(|all| all.get(index)).all(|one| one.is_count())
                });
            let is_plain =
                is_fixed && (wrapper.role == Role::Limits || wrapper.role == Role::Starts && !wrapper.has_options);
            let doubt = if !is_plain {
                for fields in &variants {
                    self.unknown_reads(wrapper.name, fields)?;
                }
                self.directory_unknown |= wrapper.changes_directory;
                Some(format!("`{}` is not known to be read-only when used like this.", excerpt(&word)))
            } else if wrapper.in_shell {
                None
            } else {
                self.origin(&word)?
            };
            found = found.or(doubt.map(|doubt| (wrapper.words.start, doubt)));
        }
        Ok(found)
    }

    /// Judges the shell that runs a literal string, but not the string.
    pub(super) fn shell(&mut self, call: &Call<'_>, word: &str, nested: &Nested) -> Outcome<Doubt> {
        let first_option = call.program_index() + 1;
        let options = call.command.words.get(first_option..nested.words.start).unwrap_or_default();
        if word == "eval" {
            // The string shares the shell, so a `cd` in it may repeat with a loop around it.
            self.directory_unknown |= nested.analysis.calls().any(|call| call.changes_directory());
            Ok(Some("`eval` is not known to be read-only.".into()))
        } else if are_plain_options(options, "ceux") {
            self.origin(word)
        } else {
            Ok(Some(format!("With these options `{}` may run more than its string.", excerpt(word))))
        }
    }
}
