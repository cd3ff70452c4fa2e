//! Whether a command's output is what a filter of its own picked, as in `tail -f log | grep Saved`.

use super::arguments::{has_option, literal_arguments, without_values};
use super::programs::{AWKS, GREPS};
use crate::builtins::listed;
use crate::{Analysis, Call, RedirectKind, Word};

/// Commands that say nothing about the output when they stand beside a pipeline.
const BYSTANDERS: &str =
    "sleep true false : test [ break continue exit return wait cd read set export local trap kill echo printf";

/// Commands that pass on the lines that they are given, perhaps reshaped or fewer.
const FORMATTERS: &str = "cut tr sed gsed awk gawk mawk nawk jq grep egrep fgrep ggrep rg uniq head tail sort cat tee \
    nl ts fold column read echo printf date";

/// How many stages of a pipeline are looked at. This keeps the work linear.
const MAX_STAGES: usize = 32;

/// What a command does with the lines that it reads.
#[derive(PartialEq)]
enum Effect {
    Picks,
    Formats,
    /// It prints nothing, as `grep -q` does.
    Silent,
    Other,
}

/// Judges the last pipeline that prints, which in a loop is the last one of its body.
pub(super) fn picks_lines(analysis: &Analysis) -> bool {
    let substitutions = &analysis.script().substitutions;
    let calls: Vec<Call<'_>> = analysis.calls().collect();
    let is_substituted = |call: &Call<'_>| substitutions.iter().any(|it| it.span.contains(&call.command.span.start));
    let Some(last) = calls.iter().rposition(|call| prints(call) && !is_substituted(call)) else { return false };
    let stages = calls[..=last].iter().rev().take(MAX_STAGES).filter(|call| !is_substituted(call));
    for call in stages {
        match effect(call) {
            Effect::Picks => return true,
            Effect::Formats if !call.command.upstream.is_empty() => {}
            _ => break,
        }
    }
    false
}

fn prints(call: &Call<'_>) -> bool {
    let command = call.command;
    let to_file = command.redirects.iter().any(|it| it.kind == RedirectKind::Write && it.descriptor.unwrap_or(1) == 1);
    // An `echo` that a pipeline feeds, in a `while read` loop, prints that pipeline's lines.
    let is_bystander = call.name().is_some_and(|name| {
        listed(BYSTANDERS, &name) && (command.upstream.is_empty() || !listed("echo printf", &name))
    });
    !(command.piped || command.words.is_empty() || to_file || is_bystander || effect(call) == Effect::Silent)
}

fn effect(call: &Call<'_>) -> Effect {
    if let Some(nested) = call.nested {
        return if picks_lines(&nested.analysis) { Effect::Picks } else { Effect::Other };
    }
    let (name, arguments) = (call.name().unwrap_or_default(), literal_arguments(call));
    let picks = match name.as_str() {
        name if listed(GREPS, name) => return grep_effect(call, &arguments),
        name if listed(AWKS, name) => awk_program(&arguments).is_some_and(awk_picks),
        "sed" | "gsed" => {
            has_option(&arguments, "n", "--quiet --silent")
                && arguments.iter().any(|word| is_sed_search(word) && !word.contains("!p"))
        }
        "jq" => arguments.iter().any(|word| word.contains("select(") || word.contains("select (")),
        _ => false,
    };
    if picks {
        Effect::Picks
    } else if listed(FORMATTERS, &name) {
        Effect::Formats
    } else {
        Effect::Other
    }
}

fn grep_effect(call: &Call<'_>, arguments: &[String]) -> Effect {
    // These patterns match every line, and are used to colour or to drop blank lines.
    let takes_all = |word: String| matches!(word.as_str(), "" | "." | "^" | "$" | ".*") || word.ends_with("|$");
    let is_option = |word: &Word| word.literal().is_some_and(|text| text.starts_with('-'));
    let pattern = call.arguments().iter().find(|word| !is_option(word)).and_then(Word::literal);
    if has_option(arguments, "q", "--quiet --silent") {
        Effect::Silent
    } else if has_option(arguments, "cl", "--count --files --files-with-matches") {
        Effect::Other
    } else if has_option(arguments, "v", "--invert-match --passthru") || pattern.is_some_and(takes_all) {
        Effect::Formats
    } else {
        Effect::Picks
    }
}

fn is_sed_search(script: &str) -> bool {
    script.contains('p') && matches!(script.as_bytes(), [b'/', ..] | [b's', b'/' | b'|' | b'#' | b',', ..])
}

/// The text of the program, unless `-f` names a file for it.
fn awk_program(arguments: &[String]) -> Option<&str> {
    without_values(arguments, "-F -v -W").take_while(|word| *word != "-f").find(|word| !word.starts_with('-'))
}

/// Whether the first rule asks for something in the line, as `/re/` and `$9 >= 500 { print }` do.
fn awk_picks(program: &str) -> bool {
    let program = program.trim();
    let rules = program.strip_prefix("BEGIN").and_then(|rest| rest.split_once('}')).map_or(program, |(_, rest)| rest);
    let (pattern, action) = rules.split_once('{').unwrap_or((rules, ""));
    let pattern = pattern.trim_start_matches([' ', ';', '\n']);
    let prints_the_rest = action.trim_end().ends_with('1') || action.trim_start().starts_with("next");
    pattern.contains(['/', '$']) && !pattern.starts_with('!') && !pattern.contains("!~") && !prints_the_rest
}
