//! Programs that list processes, without their environments.

use super::options::ParsedArgs;
use super::reason::{Check, Reason, require, unlisted};
use super::table::Flags::{Checked, Detached, Optional, Path, Switch, Value};
use super::table::Operands::{Custom, Numbers, Text};
use super::table::{Program, is_number, program};
use super::usage::{Arg, Usage};

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("ps", &[
        Switch("-a -A -c -e -f -F -h -H -j -l -L -m -M -r -T -u -v -w -x --forest --no-headers --no-header"),
        Value("-p -q --pid --ppid --sort --user"),
        Checked("-o -O --format", columns),
        Checked("-G -U", not_bsd_e),
        // On macOS it takes no value.
        Detached("-C"),
    ], Custom(ps)),
    program("pgrep", &[
        Switch("-a -c -f -i -l -n -o -q -v -x --count --exact --full --ignore-case --list-full --list-name
                --newest --oldest"),
        Value("-d -g -G -P -t -u -U --delimiter --euid --parent --uid"),
        Path("-F --pidfile"),
    ], Text),
    program("pidstat", &[
        Switch("-d -h -H -I -l -r -R -s -t -u -v -w --human"),
        Value("-C -G -p -T"),
    ], Numbers),
    program("pidof", &[Switch("-q -s -x"), Value("-o")], Text),
    program("pstree", &[Switch("-a -A -c -g -h -l -n -p -s -t -T -u -U -w")], Text),
    // The optional ones take a value on only one of Linux and macOS.
    program("top", &[
        Switch("-1 -b -c -F -H -i -R -S --batch-mode"),
        Value("-E -l -n -o -p -U --delay --iterations --pid"),
        Optional("-d -s -u -w"),
    ], Custom(|call, _| require(call.has("-b --batch-mode -l"), "takes commands unless it is in batch mode"))),
];

const SHOWS_ENVIRONMENT: &str = "may show the environment of processes";

fn columns(list: &str) -> Check {
    require(!list.to_ascii_lowercase().contains("env"), SHOWS_ENVIRONMENT)
}

/// When procps cannot parse its arguments it tries again as if they were BSD options, among
/// which `e` shows the environment, as `E` does on macOS. So a name must not pass for a run of
/// options with either.
fn not_bsd_e(name: &str) -> Check {
    // These are not BSD options, or take the rest of the word as their value.
    let options = name.split(['b', 'd', 'i', 'k', 'o', 'p', 'q', 't', 'y', 'z']).next().unwrap_or(name);
    require(!options.contains(['e', 'E']), SHOWS_ENVIRONMENT)?;
    columns(name)
}

fn ps(call: &ParsedArgs, _: &mut Usage) -> Check {
    for name in call.values("-C") {
        not_bsd_e(name.spelled_out("a name")?)?;
    }
    // Where `-u` takes the next flag for a user's name, that flag's value may be read as flags.
    let is_plain = |value: &Arg| !value.may_hide_flag() || value.is_numeric();
    require(!call.has("-u") || call.values("-p -q --pid --ppid --sort --user").all(is_plain), Reason::HiddenFlag)?;
    if call.has("-e") {
        return every_process(call);
    }
    let mut words = call.operands.iter().map(|arg| arg.spelled_out("an operand"));
    while let Some(word) = words.next().transpose()? {
        let options = word.strip_suffix('o').unwrap_or(word);
        if options.chars().all(|c| "acfhjlmruvwx".contains(c)) {
            if options != word {
                columns(words.next().transpose()?.unwrap_or_default())?;
            }
        } else if call.has("-u") {
            not_bsd_e(word)?;
        } else {
            require(word.split(',').all(is_number), unlisted(word))?;
        }
    }
    Ok(())
}

/// `-e` means every process only as long as procps accepts the flags beside it, and never on the BSDs.
fn every_process(call: &ParsedArgs) -> Check {
    let clashes = !call.operands.is_empty()
        || call.has("-a -c -h -j -m -M -r -T -u -v -x -C -G -O -U -p -q --pid --ppid --user")
        || (call.has("-o --format") && call.has("-f -F -l"))
        || (call.has("-L") && call.has("-H --forest"))
        || call.values("--sort").count() > 1
        || call.count("--no-headers --no-header") > 1;
    require(cfg!(any(target_os = "linux", target_os = "macos")) && !clashes, SHOWS_ENVIRONMENT)
}
