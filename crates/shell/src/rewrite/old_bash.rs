//! Finds what bash 3.2 lacks.

use super::literal_arguments;
use crate::{Analysis, Call, Part, Word};

/// A hint for the first thing in the command that needs a newer bash.
pub(super) fn hint(analysis: &Analysis) -> Option<String> {
    let (feature, instead) = operator(analysis).or_else(|| {
        analysis.calls().find_map(|call| {
            builtin(&call).or_else(|| {
                let changes = call.command.words.iter().any(|word| changes_case(word, analysis.source()));
                changes.then_some(("`${x,,}` or `${x^^}`", "`tr`"))
            })
        })
    })?;
    Some(format!("This Mac's bash is 3.2, which has no {feature}, so use {instead}, or ask the user to install bash."))
}

fn operator(analysis: &Analysis) -> Option<(&'static str, &'static str)> {
    // Within a word these characters are only text.
    let mut bare = analysis.source().as_bytes().to_vec();
    for word in analysis.calls().flat_map(|call| &call.command.words) {
        bare.get_mut(word.span.clone()).unwrap_or_default().fill(b' ');
    }
    let bare = String::from_utf8_lossy(&bare);
    let operators = [("|&", ("`|&`", "`2>&1 |`")), ("&>>", ("`&>>`", "`>>file 2>&1`"))];
    operators.into_iter().find_map(|(operator, advice)| bare.contains(operator).then_some(advice))
}

fn builtin(call: &Call<'_>) -> Option<(&'static str, &'static str)> {
    let arguments = literal_arguments(call);
    let is_option = |word: &String, letter| word.starts_with('-') && word.contains(letter);
    let is_fraction = |(at, word): (usize, &String)| {
        let value = if word.ends_with('t') { arguments.get(at + 1) } else { Some(word) };
        is_option(word, 't') && value.is_some_and(|value| value.contains('.'))
    };
    match call.name()?.as_str() {
        "read" if arguments.iter().enumerate().any(is_fraction) => Some(("fractions in `read -t`", "whole seconds")),
        "mapfile" | "readarray" => Some(("`mapfile`", "`while read`")),
        "declare" | "local" | "typeset" if arguments.iter().any(|word| is_option(word, 'A')) => {
            Some(("associative arrays", "`awk`"))
        }
        _ => None,
    }
}

fn changes_case(word: &Word, source: &str) -> bool {
    let has_operator =
        |text: &str| text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with([',', '^']);
    word.parts.iter().any(|part| matches!(part, Part::Parameter(_)))
        && source.get(word.span.clone()).is_some_and(|text| text.split("${").skip(1).any(has_operator))
}
