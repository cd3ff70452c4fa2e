//! Programs that list, describe or watch files.

use super::options::ParsedArgs;
use super::reason::{Check, Reason, require, unlisted};
use super::table::Flags::{Detached, Optional, Switch, Value};
use super::table::Operands::{Custom, Files, Names, Text, Unparsed};
use super::table::{Program, harmless, program};
use super::usage::{Arg, Reach, Usage};
use tailcue_shell::listed;

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    harmless("ls", &[
        Switch("-1 -@ -a -A -b -B -c -C -d -e -f -F -g -G -h -H -i -k -l -m -n -N -o -O -p -q -Q -r -R -s -S
                -t -T -u -U -v -x -X -Z --all --almost-all --directory --full-time --human-readable --inode
                --recursive --reverse --size --si --group-directories-first --numeric-uid-gid"),
        Value("--sort --time --time-style --block-size --format --ignore --hide"),
        Optional("--color --classify"),
    ], Custom(ls)),
    // `-f` and `-t` take a value only in BSD's.
    harmless("stat", &[
        Switch("-l -L -n -q -r -s -x --dereference --file-system --terse"),
        Value("-c --format --printf"),
        Optional("-f -t"),
    ], Names),
    program("file", &[Switch("-b -h -i -I -k -L --brief --mime --mime-type --mime-encoding")], Files),
    // It takes values from the following words even within a cluster, so `-Io x FILE` writes to FILE.
    program("tree", &[
        Switch("-a -C -d -D -f -F -g -h -i -J -n -p -r -s -t -u --du --dirsfirst --noreport --prune"),
        Detached("-I -L -P"),
    ], Custom(names_below)),
    harmless("du", &[
        Switch("-a -b -c -g -h -k -m -s -S -x --all --apparent-size --bytes --human-readable --inodes
                --one-file-system --si --summarize --total"),
        Value("-B -d -t --block-size --exclude --max-depth --threshold"),
        Optional("--time"),
    ], Custom(names_below)),
    // `-t` and `-T` each take a value in only one version.
    harmless("df", &[
        Switch("-a -g -h -H -i -k -l -m -P -t -T --all --human-readable --inodes --local --portability
                --print-type --si --total"),
        Value("-B -x --block-size --exclude-type --type"),
        Optional("--output"),
    ], Names),
    harmless("realpath readlink", &[Switch("-e -f -m -n -q -s -z --canonicalize"), Value("--relative-to")], Names),
    harmless("which", &[Switch("-a -s")], Text),
    program("find", &[], Unparsed(find)),
    program("inotifywait", &[
        Switch("-c -m -P -q -r --csv --monitor --no-dereference --no-newline --quiet --recursive"),
        Value("-e -t --event --timeout --format --timefmt --exclude --excludei --include --includei"),
    ], Custom(inotifywait)),
    // On macOS it recurses without being told to.
    program("fswatch", &[
        Switch("-0 -1 -E -I -n -o -r -t -u -x --print0 --one-event --one-per-batch --recursive --timestamp
                --event-flags --extended --insensitive"),
        Value("-e -f -i -l --event --exclude --include --latency --format --format-time"),
    ], Custom(names_below)),
];

fn ls(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let reach = if call.has("-R --recursive") { Reach::NamesBelow } else { Reach::Names };
    usage.report_or_here(&call.operands, reach);
    Ok(())
}

fn names_below(call: &ParsedArgs, usage: &mut Usage) -> Check {
    usage.report_or_here(&call.operands, Reach::NamesBelow);
    Ok(())
}

fn inotifywait(call: &ParsedArgs, usage: &mut Usage) -> Check {
    call.report_files(0, if call.has("-r --recursive") { Reach::NamesBelow } else { Reach::Names }, usage);
    Ok(())
}

const FIND_OPTIONS: &str = "-E -H -P -s -x";
const FIND_SWITCHES: &str = "( ) ! -a -and -o -or -not -true -false -print -print0 -ls -prune -quit -empty -depth -xdev
                             -mount -daystart -readable -writable -executable -nouser -nogroup";
const FIND_VALUES: &str =
    "-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -size -perm -user
                           -group -uid -gid -links -inum -maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin
                           -newermt -newerct -newerat -printf";
const FIND_PATHS: &str = "-newer -anewer -cnewer -samefile";

fn find(args: &[Arg], usage: &mut Usage) -> Check {
    let mut words = args.iter().peekable();
    while words.next_if(|arg| arg.as_literal().is_some_and(|word| listed(FIND_OPTIONS, word))).is_some() {}
    let is_root = |arg: &&Arg| !arg.may_hide_flag() && !arg.known_start().starts_with(['-', '(', '!']);
    let roots: Vec<Arg> = std::iter::from_fn(|| words.next_if(is_root)).cloned().collect();
    usage.report_or_here(&roots, Reach::NamesBelow);
    while let Some(word) = words.next() {
        let word = word.as_literal().ok_or(Reason::HiddenFlag)?;
        if listed(FIND_SWITCHES, word) {
            continue;
        }
        require(listed(FIND_VALUES, word) || listed(FIND_PATHS, word), unlisted(word))?;
        let value = words.next().ok_or_else(|| Reason::MissingValue(word.into()))?;
        require(value.is_one_word(), Reason::HiddenFlag)?;
        if listed(FIND_PATHS, word) {
            usage.report(value, Reach::Names);
        }
    }
    Ok(())
}
