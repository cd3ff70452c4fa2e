//! `grep` and `rg`.

use super::options::ParsedArgs;
use super::reason::Check;
use super::table::Flags::{self, Counts, Optional, Path, Shared, Switch, Value};
use super::table::Operands::Custom;
use super::table::{Program, harmless, program};
use super::usage::{Arg, Reach, Search, Usage};
use crate::pattern::name_glob;

#[rustfmt::skip]
const COMMON: &[Flags] = &[
    Switch("-a -b -c -F -H -i -l -n -o -P -q -s -U -v -w -x --text --byte-offset --count --quiet
            --fixed-strings --with-filename --no-filename --ignore-case --files-with-matches
            --files-without-match --line-number --only-matching --invert-match --word-regexp
            --line-regexp --line-buffered --no-messages --null --null-data"),
    Value("-e -m -A -B -C --regexp --max-count --after-context --before-context"),
    Path("-f --file"),
];

// `grep -R` and `rg -L` are left out: they follow links out of the folder that is reported.
#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    harmless("grep egrep fgrep ggrep", &[
        Shared(COMMON),
        Switch("-E -G -h -I -L -r -T -z -Z --extended-regexp --basic-regexp --perl-regexp --silent
                --recursive --no-group-separator --no-ignore-case --initial-tab --binary"),
        Value("--include --exclude --exclude-dir --label --binary-files --group-separator"),
        Optional("--color --colour --context"),
        Counts,
    ], Custom(grep)),
    program("rg", &[
        Shared(COMMON),
        Switch("-0 -I -N -p -S -u -. --smart-case --case-sensitive --no-line-number --heading
                --no-heading --hidden --no-ignore --no-config --json --pcre2 --multiline --passthru
                --passthrough --pretty --trim --column --vimgrep --stats --count-matches --files"),
        Value("-d -g -j -M -r -t -T --glob --iglob --type --type-not --replace --color --colors
               --context --max-columns --max-depth --max-filesize --threads --sort --sortr"),
    ], Custom(ripgrep)),
];

/// The index of the first operand that is a path: the pattern comes first, unless a flag gave it.
fn first_path(call: &ParsedArgs) -> usize {
    let all_paths = call.has("-e -f --regexp --file --files");
    let pattern_spills = call.operands.first().is_some_and(|first| !first.is_one_word());
    usize::from(!all_paths && !pattern_spills)
}

fn grep(call: &ParsedArgs, usage: &mut Usage) -> Check {
    usage.search.skips_links = true;
    // Any other flag could widen the search, as an `--exclude` before an `--include` does.
    if call.has_only("-r -n -i -I -l -c -v -w -E -F -H -h -o -q -s --line-buffered --include") {
        usage.search.only = call.values("--include").filter_map(Arg::as_literal).map(name_glob).collect();
    }
    let first = first_path(call);
    // A pattern that is not known may turn out to be `-re.`.
    let may_recurse = |arg: &Arg| matches!(arg, Arg::Unknown { numeric: false, .. }) && arg.may_hide_flag();
    let exposed = call.operands.iter().take(call.before_dashes.unwrap_or(usize::MAX));
    let possible_flags = exposed.filter(|arg| may_recurse(arg)).count();
    if call.has("-r --recursive") || possible_flags > 0 {
        // If no more than the pattern is left once those are flags, the working directory is searched.
        let patterns = usize::from(!call.has("-e -f --regexp --file"));
        if call.operands.len() > first && call.operands.len() - possible_flags <= patterns {
            usage.report_or_here(&[], Reach::ContentsBelow);
        }
        usage.report_or_here(call.operands_from(first), Reach::ContentsBelow);
    } else {
        usage.report_inputs(call.operands_from(first), Reach::Contents);
    }
    // Where flags end at the first operand, what a later `-e` names is a file.
    usage.report_inputs(&call.late_values, Reach::Contents);
    Ok(())
}

fn ripgrep(call: &ParsedArgs, usage: &mut Usage) -> Check {
    // A glob or a type picks its files even if they are hidden, and a glob even if they are ignored.
    let skips_ignored = !call.has("-u -g --no-ignore --glob --iglob");
    let skips_hidden = skips_ignored && !call.has("-. -t --hidden --type --type-not");
    usage.search = Search { skips_links: true, skips_hidden, skips_ignored, ..Search::default() };
    let first = first_path(call);
    let reach = if call.has("--files") { Reach::NamesBelow } else { Reach::ContentsBelow };
    if call.operands.first().is_some_and(|pattern| !pattern.is_one_word()) && call.operands.len() == 1 {
        usage.report_or_here(&[], reach);
    }
    usage.report_or_here(call.operands_from(first), reach);
    Ok(())
}
