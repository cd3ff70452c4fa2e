//! The wording by which watchers and servers mark their runs. No pattern is for one tool alone.

use crate::features::after_timestamp;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet};
use std::sync::LazyLock;

/// Verdicts are short. The limit also keeps long lines cheap.
const LONGEST_CUE: usize = 240;

/// What a line says about the run that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    /// A served request, which is traffic and no part of a run.
    Request,
    /// A verdict that counts failures, or says that the whole run failed.
    Failed,
    /// A verdict that rules failures out, such as "0 errors" or "12 passed".
    Passed,
    /// A server is up.
    Ready,
    /// The run is over, whatever came of it, such as "built in 20ms".
    Finished,
    /// The program is waiting for the next change.
    Idle,
    /// A change has started a new run.
    Rerun,
    /// Work has begun, so more is to come.
    Working,
}

/// Matched against a line in lower case, with no timestamp. The first that applies is taken.
const PATTERNS: [(Cue, &str); 8] = [
    (
        Cue::Request,
        r#"\b(get|post|put|patch|delete|head|options)\b.{0,12}/.*\b[1-5]\d\d\b | \b[1-5]\d\d\b.{0,40}\b(get|post|put|patch|delete|head)\ +"?/"#,
    ),
    (
        Cue::Failed,
        r"(^|[\ (,])[1-9]\d*\ (tests?\ |specs?\ |checks?\ )?(errors?|failed|failing|failures?|problems?|offenses?)\b
        | \b(fail|failed|failures|errors)[:=\ ]\ *[1-9]\d*($|[,\ )])
        | ^\W*(fail|failed|failure)($|\t|\ \ |\ \()
        | \b(build|compilation|compile|tests?|checks?|result:)\ (has\ )?fail(ed|ure)
        | \b(failed\ to|could\ not)\ (compile|build) | \bfailed\ running | \bcrashed\b
        | \bexit(ed)?\ (with\ )?(code|status):?\ [1-9] | \*\*\*.*\berror\ \d",
    ),
    (
        Cue::Passed,
        r"(^|[\ (,])(0|no)\ (\w+\ )?(errors?|issues|problems|failures|offenses|failed)\b
        | (^|[\ (,])[1-9]\d*\ (tests?\ |specs?\ |checks?\ )?(passed|passing)\b
        | \b(fail|failed|failures)[:\ ]\ *0($|[,\ ]) | \ball\ (\w+\ ){0,2}pass(ed)?\b
        | \b(compiled|built|bundled)\ (successfully|with\ (\d+\ )?warnings?) | \bsuccessfully\ compiled
        | \b(build|compilation|tests?|checks?)\ (succeeded|success|successful|passed)\b
        | ^\W*(ok|pass|passed|success)($|[!.:\t]|\ \ |\ \()",
    ),
    (
        Cue::Ready,
        r"\b(listening|serving|running|available|started|ready|up)\ (\w+\ ){0,3}(on|at):?\ +(port|http|tcp|unix|localhost|ipv|\S*[\d\]:]:\d|:?\d{2,5}\b)
        | \bready\ (in\ \d|to\ accept|to\ handle|for\ connections) | ^\W*(\w+\ )?(is\ )?(ready|listening)\W*$
        | \b(server|service|app|application)\b.{0,40}\b(started|restarted|listening|is\ running|is\ ready)\W*$
        | \bserver\ (is\ running\ )?at\ http | \bstartup\ complete | \bstarted\ \w+\ in\ \d | ^\W*local:\ +http
        | \b(hmr|hot)\ (update|reload) | \bpage\ reload | \breloaded\b",
    ),
    (
        Cue::Finished,
        r"\b(built|rebuilt|compiled|bundled|finished|done|created|completed)\b.{0,80}\bin\ [\d.]+\ ?(ms|s|m|sec|seconds)\b
        | \b(build|rebuild|compilation)\ (finished|completed?|done) | ^[^a-z]*(compiled|rebuilt|built)\b | \b(finished|completed)\ running
        | \bexit(ed)?\ (with\ )?(code|status):?\ 0\b | \bclean\ exit | \bcommand\ was\ successful | \bis\ up\ to\ date\W*$",
    ),
    (
        Cue::Idle,
        r"\b(watching|waiting)\ (for\ )?(\w+\ ){0,2}(changes|modifications) | \bwatch\ (usage|mode)\W*$ | \bwatching\W*$",
    ),
    (
        Cue::Rerun,
        r"\bchanges?\ detected | \bdetected\ (a\ )?(file\ )?change | \bfiles?\ (has\ )?changed\b[^,] | \bdue\ to\ changes
        | (^\W*|[\],.:]\ +)re-?(building|compiling|running|starting|loading|bundling|run)\b | \bbuild\ started",
    ),
    (
        Cue::Working,
        r"\w\ ?(\.\.\.|…)$ | ^[>$]\ \w | ^[^a-z]*(\w+\]\ )?(compil|build|runn|start|check|bundl|collect|test|link)ing\b",
    ),
];

static CUES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let syntax = syntax::Config::new().unicode(false).utf8(false).ignore_whitespace(true);
    let config = Regex::config().match_kind(MatchKind::All).utf8_empty(false).onepass(false).dfa(false);
    Regex::builder().syntax(syntax).configure(config).build_many(&PATTERNS.map(|pattern| pattern.1)).ok()
});

/// The cues of one line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cues {
    pub(super) first: Option<Cue>,
    /// It has [`Cue::Idle`], which often shares a line with a verdict.
    pub(super) idle: bool,
}

impl Cues {
    pub(super) fn of(line: &str, is_failure: bool) -> Self {
        let text = after_timestamp(line).trim();
        let Some(regex) = CUES.as_ref() else { return Cues::default() };
        let lower = text.as_bytes()[..text.len().min(LONGEST_CUE)].to_ascii_lowercase();
        let mut found = PatternSet::new(PATTERNS.len());
        regex.which_overlapping_matches(&Input::new(&lower), &mut found);
        let cues = || found.iter().map(|pattern| PATTERNS[pattern.as_usize()].0);
        // A structured record counts things without judging a run.
        let is_record = text.len() > LONGEST_CUE || text.starts_with('{');
        let applies = |cue: &Cue| match cue {
            Cue::Request => true,
            Cue::Failed => is_failure && !is_record,
            Cue::Ready => !is_failure,
            Cue::Passed | Cue::Finished | Cue::Working => !is_failure && !is_record,
            Cue::Idle | Cue::Rerun => !is_record,
        };
        Cues { first: cues().find(applies), idle: !is_record && cues().any(|cue| cue == Cue::Idle) }
    }
}

/// Whether text that has no newline yet asks for an answer.
pub(super) fn is_prompt(text: &str) -> bool {
    let lower = text.trim_end().to_ascii_lowercase();
    let asks = lower.contains("? ") || lower.contains("y/n") || lower.contains("yes/no");
    let invites = text.ends_with(' ') || lower.contains("pass");
    lower.ends_with('?') || (asks && lower.ends_with([']', ')', ':'])) || (invites && lower.ends_with([':', '>']))
}

#[cfg(test)]
mod tests {
    use super::{Cue, Cues, is_prompt};
    use crate::features::Features;

    #[test]
    fn the_usual_wordings_are_known() {
        let rows: &[(Option<Cue>, &[&str])] = &[
            (Some(Cue::Request), &["127.0.0.1 - \"GET /a HTTP/1.1\" 500 -", "[::1]:80 [200]: GET /index"]),
            (Some(Cue::Failed), &["Found 3 errors.", "1 failed, 2 passed in 0.1s", "FAIL", "# fail 2", "BUILD FAILED"]),
            (Some(Cue::Passed), &["Found 0 errors.", "  2 passing (4ms)", "ok  \tshop\t0.1s", "All checks passed!"]),
            (Some(Cue::Ready), &["Listening on port 3000", "ready", "* Running on http://127.0.0.1:5000"]),
            (Some(Cue::Finished), &["built in 20ms", "[watch] build finished"]),
            (Some(Cue::Idle), &["Waiting for file changes..."]),
            (Some(Cue::Rerun), &["File change detected.", "app.py changed, reloading."]),
            (Some(Cue::Working), &["   Compiling shop v0.1.0", "Bundling..."]),
            (None, &["Tests 0 passed (0)", "ok 3 - adds", "Failed password for root", "{\"msg\":\"0 errors\"}"]),
            (None, &["is the release note ready", "Finished server process [7]", "3 files changed, 2 insertions(+)"]),
        ];
        for (cue, lines) in rows {
            for line in *lines {
                assert_eq!(Cues::of(line, Features::of(line).is_failure()).first, *cue, "{line}");
            }
        }
    }

    #[test]
    fn a_prompt_is_told_from_other_text_with_no_newline() {
        assert!(["Continue? [y/N] ", "Password:", "Name: ", ">>> "].into_iter().all(is_prompt));
        assert!(!["[1,2]", "<p>hi</p>", " 40%|####| 4/10 [00:04<00:06]", "Downloading"].into_iter().any(is_prompt));
    }
}
