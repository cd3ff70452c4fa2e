//! The queries of git. What a repository's own configuration could run is dealt with elsewhere.

use super::options::ParsedArgs;
use super::reason::{Check, require, unlisted};
use super::table::Flags::{self, Checked, CheckedOptional, Counts, Folder, Optional, Shared, Switch, Value};
use super::table::Operands::{Custom, Nothing, Text, Verbs};
use super::table::{NO_VERB, Program, program};
use super::usage::{Arg, Reach, Shown, Usage};
use tailcue_shell::listed;

/// The flags that make `log` show or search the contents of files.
const PATCH: &str = "-p -u -U -G -S -W --patch --unified --word-diff --color-words --function-context --check";
/// The flags that keep `diff` and `show` to names and counts.
const SUMMARY: &str = "--stat --numstat --shortstat --name-only --name-status --compact-summary";

#[rustfmt::skip]
const DIFF: &[Flags] = &[
    Switch("-b -p -R -s -u -w -W -z --patch --no-patch --numstat --shortstat --name-only --name-status
            --compact-summary --summary --raw --check --exit-code --quiet --no-color --no-ext-diff
            --no-textconv --no-renames --no-prefix --minimal --patience --histogram --function-context
            --ignore-all-space --ignore-space-change --ignore-blank-lines"),
    Value("-G -S --diff-filter"),
    Optional("-M -U --stat --color --color-words --word-diff --unified --find-renames --abbrev --relative
              --ignore-submodules"),
];

/// The flags that change which commits are the first few.
const SELECTING: &str = "--merges --no-merges --first-parent --cherry-pick --topo-order --date-order --graph --skip
    --since --after --until --before --author --committer --grep -G -S --diff-filter";
const ALL_REFS: &str = "--all --branches --tags --remotes";
const COUNTS: &str = "-0 -n --max-count";

#[rustfmt::skip]
const COMMITS: &[Flags] = &[
    Switch("-E -F -i --all --oneline --graph --reverse --merges --no-merges --first-parent --left-right
            --cherry-pick --abbrev-commit --no-decorate --topo-order --date-order --parents --relative-date
            --invert-grep --all-match --regexp-ignore-case --no-color --no-show-signature"),
    Value("--max-count --skip --since --after --until --before --author --committer --grep --date"),
    CheckedOptional("--format --pretty", commit_format),
    Optional("--decorate --branches --tags --remotes --color"),
    Counts,
];

const LOG: &[Flags] = &[Shared(COMMITS), Shared(DIFF), Switch("--follow"), Value("-n")];

#[rustfmt::skip]
const REFS: &[Flags] = &[
    Switch("-i --ignore-case --list --no-color --no-column"),
    Value("--points-at"),
    Checked("--format --sort", ref_fields),
    Optional("--color --column --contains --no-contains --merged --no-merged"),
];

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("git", &[Switch("-P --no-pager --no-optional-locks"), Folder("-C")], Verbs(&[
        program("status", &[
            Switch("-b -s -z --branch --short --long --show-stash --ahead-behind --no-ahead-behind --no-renames"),
            Optional("-u --porcelain --untracked-files --ignored --ignore-submodules"),
        ], Custom(names)),
        program("log", LOG, Custom(log)),
        program("show", LOG, Custom(show)),
        program("diff", &[Shared(DIFF), Switch("--cached --staged --merge-base")], Custom(diff)),
        program("rev-list", &[Shared(COMMITS), Switch("--count"), Value("-n")], Custom(log)),
        program("shortlog", &[Shared(COMMITS), Switch("-e -n -s --email --numbered --summary")], Custom(log)),
        program("reflog", &[Shared(COMMITS), Value("-n")], Verbs(&[
            program("show", LOG, Custom(|call, usage| history(call, "log -g", usage))),
            program(NO_VERB, &[], Nothing),
        ])),
        program("stash", &[], Verbs(&[program("list", LOG, Custom(|call, usage| history(call, "stash list", usage)))])),
        program("rev-parse", &[
            Switch("-q --quiet --verify --symbolic-full-name --show-toplevel --show-prefix --git-dir
                    --is-inside-work-tree"),
            Optional("--short --abbrev-ref"),
        ], Text),
        program("merge-base", &[Switch("-a --all --is-ancestor")], Text),
        program("ls-files", &[
            Switch("-c -d -i -m -o -s -t -u -z --cached --deleted --directory --error-unmatch --exclude-standard
                    --full-name --ignored --modified --others --stage --unmerged"),
        ], Custom(names)),
        program("blame", &[
            Switch("-e -l -p -s -t -w --porcelain --line-porcelain --show-email"),
            Value("-L --date"),
        ], Custom(|call, usage| report_operands(call, Reach::Contents, usage))),
        // `--dirty` is left out: it rewrites the index.
        program("describe", &[
            Switch("--all --always --contains --exact-match --first-parent --long --tags"),
            Value("--exclude --match"),
            Optional("--abbrev"),
        ], Text),
        program("branch", &[
            Shared(REFS),
            Switch("-a -r -v --all --remotes --show-current --verbose"),
        ], Custom(|call, _| only_lists(call))),
        program("tag", &[Shared(REFS), Switch("-l"), Optional("-n")], Custom(|call, _| only_lists(call))),
    ])),
];

const CHECKS_SIGNATURES: &str = "has a format that may run a program to check signatures";

fn ref_fields(fields: &str) -> Check {
    require(!fields.contains("signature"), CHECKS_SIGNATURES)
}

/// Any other bare name is an alias, which the repository's configuration defines.
fn commit_format(format: &str) -> Check {
    let built_in = listed("oneline short medium full fuller reference email raw", format);
    require(built_in || format.contains('%') || format.is_empty() || format == "format:", unlisted(format))?;
    let mut placeholders = format.split('%').skip(1);
    require(!placeholders.any(|text| text.trim_start_matches(['+', '-', ' ']).starts_with('G')), CHECKS_SIGNATURES)
}

fn only_lists(call: &ParsedArgs) -> Check {
    let lists = call.has("-l --list --contains --no-contains --merged --no-merged --points-at");
    require(lists || call.operands.is_empty(), "creates a branch or tag when it is given a name")
}

fn names(call: &ParsedArgs, usage: &mut Usage) -> Check {
    report(call, Reach::NamesBelow, usage)
}

fn log(call: &ParsedArgs, usage: &mut Usage) -> Check {
    history(call, "log", usage)
}

fn history(call: &ParsedArgs, verb: &str, usage: &mut Usage) -> Check {
    if !call.has(PATCH) {
        return report(call, Reach::NamesBelow, usage);
    }
    report_shown(call, vec![commits_listing(call, verb)], usage)
}

fn show(call: &ParsedArgs, usage: &mut Usage) -> Check {
    // `show` prints a file's contents whatever the flags, if an operand names its blob.
    if is_summary(call) && call.operands.is_empty() {
        return report(call, Reach::NamesBelow, usage);
    }
    let is_file_in_head = |operand: &Arg| {
        operand.as_literal().and_then(|text| text.split_once(':')).is_some_and(|(revision, _)| is_from_head(revision))
    };
    if !call.operands.is_empty() && call.before_dashes.is_none() && call.operands.iter().all(is_file_in_head) {
        return report(call, Reach::ContentsBelow, usage);
    }
    // A count makes `show` go back through history as `log` does.
    let verb = if call.has(COUNTS) { "log" } else { "log --no-walk" };
    report_shown(call, vec![commits_listing(call, verb)], usage)
}

fn diff(call: &ParsedArgs, usage: &mut Usage) -> Check {
    if is_summary(call) && call.operands.is_empty() {
        return report(call, Reach::NamesBelow, usage);
    }
    let mut changed = split("diff --name-only -z --no-renames --no-ext-diff --no-textconv --ignore-submodules=dirty");
    changed
        .extend(["--cached", "--staged", "--merge-base"].into_iter().filter(|flag| call.has(flag)).map(String::from));
    changed.extend(operands(call));
    // Any tracked file may change while a watch repeats the query.
    let mut tracked = split("ls-files -z --full-name --");
    let paths = call.operands_from(call.before_dashes.unwrap_or(usize::MAX));
    tracked.extend(paths.iter().map(pathspec));
    if paths.is_empty() {
        tracked.push(":/".into());
    }
    report_shown(call, vec![changed, tracked], usage)
}

/// Whether it is `HEAD` or an ancestor of it, and so is known to be a commit without asking git.
fn is_from_head(revision: &str) -> bool {
    revision
        .strip_prefix("HEAD")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['~', '^']) && !rest.contains('{'))
}

fn is_summary(call: &ParsedArgs) -> bool {
    call.has(SUMMARY) && !call.has(PATCH)
}

fn split(words: &str) -> Vec<String> {
    words.split(' ').map(String::from).collect()
}

/// Git's own wildcards match all that the shell's do. An unknown word makes the query ask anyway.
fn pathspec(operand: &Arg) -> String {
    if let Arg::Glob(glob) = operand { glob.clone() } else { operand.known_start() }
}

fn operands(call: &ParsedArgs) -> Vec<String> {
    let mut words: Vec<String> = call.operands.iter().map(pathspec).collect();
    if let Some(at) = call.before_dashes {
        words.insert(at.min(words.len()), "--".into());
    }
    words
}

/// Lists the files of the commits that `call` shows. It leaves out the flags that narrow, and so may list more.
fn commits_listing(call: &ParsedArgs, verb: &str) -> Vec<String> {
    let mut words = split(&format!("{verb} --name-only -z --format= -m --no-renames --no-notes"));
    if call.has(ALL_REFS) {
        words.push("--all".into());
    }
    if call.has("--follow") {
        words.push("--follow".into());
    }
    // A count carries over only if no other flag or operand changes which commits come first.
    let counts: Option<Vec<u32>> = call.values(COUNTS).map(|count| count.as_literal()?.parse().ok()).collect();
    let is_plain = !call.has(SELECTING) && !call.has(ALL_REFS) && call.operands.is_empty();
    let counts = counts.filter(|counts| is_plain && counts.len() == call.count(COUNTS));
    words.extend(counts.and_then(|counts| counts.into_iter().max()).map(|count| format!("-n{count}")));
    words.extend(operands(call));
    words
}

fn report_shown(call: &ParsedArgs, listings: Vec<Vec<String>>, usage: &mut Usage) -> Check {
    let revisions = call.operands.iter().take(call.before_dashes.unwrap_or(usize::MAX)).filter_map(Arg::as_literal);
    let ends = revisions
        .flat_map(|text| text.split(".."))
        .filter_map(|end| end.trim_start_matches(['.', '^']).split(':').next());
    let objects = ends
        .filter(|name| !name.is_empty() && !name.starts_with('-') && !is_from_head(name))
        .map(String::from)
        .collect();
    usage.shown = Some(Shown { listings, objects });
    report(call, Reach::ContentsBelow, usage)
}

fn report(call: &ParsedArgs, reach: Reach, usage: &mut Usage) -> Check {
    // Only after `--` is an operand sure to be a path that narrows the query.
    let narrowed = call.before_dashes.is_some_and(|revisions| revisions < call.operands.len());
    if !narrowed || call.has("--follow") {
        usage.report_or_here(&[], reach);
    }
    report_operands(call, reach, usage)
}

/// An operand may be a revision, a path, a pattern that git expands itself, or `revision:path`.
fn report_operands(call: &ParsedArgs, reach: Reach, usage: &mut Usage) -> Check {
    for operand in &call.operands {
        let text = operand.known_start();
        let has_magic = text.strip_prefix(':').is_some_and(|rest| rest.starts_with(['(', '/', '!', '^']));
        require(!has_magic, unlisted(&text))?;
        usage.report(operand, reach);
        if operand.as_literal().is_none() {
            require(!text.contains(':'), "is given a `revision:path` that is not known until it runs")?;
            continue;
        }
        for path in text.match_indices(':').filter_map(|(colon, _)| text.get(colon + 1..)) {
            usage.report(&Arg::Literal(if path.is_empty() { "." } else { path }.into()), Reach::ContentsBelow);
        }
        if text.contains(['*', '?', '[', '\\']) {
            usage.report(&Arg::Glob(text), reach);
            usage.report_or_here(&[], reach);
        }
    }
    Ok(())
}
