//! Finds what bash 3.2 lacks.

use super::arguments::{has_letter, literal_arguments};
use crate::syntax::is_name_char;
use crate::{Analysis, Call, Word};

/// A feature that bash 3.2 lacks, and what to use instead.
type Advice = (&'static str, &'static str);

/// A hint for the first thing in the command that needs a newer bash.
pub(super) fn hint(analysis: &Analysis) -> Option<String> {
    let in_call = |call: Call<'_>| builtin(&call).or_else(|| case_change(&call, analysis));
    let (feature, instead) = operator(analysis).or_else(|| analysis.calls().find_map(in_call))?;
    Some(format!("This Mac's bash is 3.2, which has no {feature}, so use {instead}, or ask the user to install bash."))
}

fn operator(analysis: &Analysis) -> Option<Advice> {
    // Within a word these characters are only text.
    let mut bare = analysis.source().as_bytes().to_vec();
    for word in analysis.calls().flat_map(|call| &call.command.words) {
        bare.get_mut(word.span.clone()).unwrap_or_default().fill(b' ');
    }
    let bare = String::from_utf8_lossy(&bare);
    let operators = [("|&", ("`|&`", "`2>&1 |`")), ("&>>", ("`&>>`", "`>>file 2>&1`"))];
    operators.into_iter().find_map(|(operator, advice)| bare.contains(operator).then_some(advice))
}

fn builtin(call: &Call<'_>) -> Option<Advice> {
    let arguments = literal_arguments(call);
    let is_fraction = |(at, word): (usize, &String)| {
        let value = if word.ends_with('t') { arguments.get(at + 1) } else { Some(word) };
        has_letter(word, "t") && value.is_some_and(|value| value.contains('.'))
    };
    match call.name()?.as_str() {
        "read" if arguments.iter().enumerate().any(is_fraction) => Some(("fractions in `read -t`", "whole seconds")),
        "mapfile" | "readarray" => Some(("`mapfile`", "`while read`")),
        "declare" | "local" | "typeset" if arguments.iter().any(|word| has_letter(word, "A")) => {
            Some(("associative arrays", "`awk`"))
        }
        _ => None,
    }
}

fn case_change(call: &Call<'_>, analysis: &Analysis) -> Option<Advice> {
    let has_operator = |text: &str| text.trim_start_matches(is_name_char).starts_with([',', '^']);
    let changes_case =
        |word: &Word| word.has_parameter() && analysis.text(&word.span).split("${").skip(1).any(has_operator);
    call.command.words.iter().any(changes_case).then_some(("`${x,,}` or `${x^^}`", "`tr`"))
}
