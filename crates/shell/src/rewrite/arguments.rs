//! Reads the options of programs whose full grammar is not known.
//!
//! A wrong guess here costs only a hint or a flush. Wrappers decide what runs, so they have a strict parser of their own.

use crate::builtins::listed;
use crate::{Call, Word};

/// The name to look a program up by. A relative path is kept whole, since it names the project's own program.
pub(super) fn known_name(call: &Call<'_>) -> String {
    let path = call.program().and_then(Word::literal).unwrap_or_default();
    if path.starts_with('/') { call.name().unwrap_or_default() } else { path }
}

/// The program's arguments. One that is not literal is empty.
pub(super) fn literal_arguments(call: &Call<'_>) -> Vec<String> {
    call.arguments().iter().map(|word| word.literal().unwrap_or_default()).collect()
}

/// The options and operands among `arguments`, without the value that follows each of the `valued` options.
pub(super) fn without_values<'a>(arguments: &'a [String], valued: &'a str) -> impl Iterator<Item = &'a str> {
    let mut words = arguments.iter();
    std::iter::from_fn(move || {
        let word = words.next()?;
        if listed(valued, word) {
            words.next();
        }
        Some(word.as_str())
    })
}

/// Whether `word` is an option with one of `letters` anywhere in it.
pub(super) fn has_letter(word: &str, letters: &str) -> bool {
    word.starts_with('-') && word.contains(|c| letters.contains(c))
}

/// Whether a filter is given one of the short options in `letters`, or of the long ones in `names`.
pub(super) fn has_option(arguments: &[String], letters: &str, names: &str) -> bool {
    without_values(arguments, "-e").take_while(|word| *word != "--").any(|word| {
        // After one of these letters, the rest of the word is a value.
        let short = word.strip_prefix('-').and_then(|rest| rest.split(['-', 'e', 'f', 'g', 't']).next());
        listed(names, word) || short.is_some_and(|short| short.contains(|c| letters.contains(c)))
    })
}
