//! The system's logs and services.

use super::reason::{Check, require, unlisted};
use super::table::Flags::{self, Checked, Counts, Optional, Shared, Switch, Value};
use super::table::Operands::{Custom, Nothing, Text, Verbs};
use super::table::{NO_VERB, Program, program};
use tailcue_shell::listed;

#[rustfmt::skip]
const SYSTEMCTL: &[Flags] = &[
    Switch("-a -l -q --all --failed --full --no-legend --no-pager --plain --quiet --system --user --value"),
    Value("-n -t --lines --state --type"),
    Checked("-o --output", message_format),
];

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("journalctl", &[
        Switch("-a -e -f -k -l -m -q -r -x --all --catalog --disk-usage --dmesg --follow --full --list-boots
                --merge --no-full --no-hostname --no-pager --no-tail --pager-end --quiet --reverse
                --show-cursor --system --user --utc"),
        Value("-c -g -p -S -t -u -U --after-cursor --cursor --facility --grep --identifier
               --priority --since --unit --until --user-unit"),
        Checked("-o --output", message_format),
        Optional("-b -n --boot --lines --case-sensitive"),
        Counts,
    ], Text),
    program("systemctl", SYSTEMCTL, Verbs(&[
        program("status is-active is-enabled is-failed is-system-running list-automounts list-dependencies
                 list-jobs list-paths list-sockets list-timers list-unit-files list-units", SYSTEMCTL, Text),
        program(NO_VERB, &[], Nothing),
        program("show", &[Shared(SYSTEMCTL), Checked("-p -P --property", state_properties)], Custom(|call, _| {
            require(call.has("-p -P --property"), "shows a unit's environment unless properties are named")
        })),
    ])),
    program("dmesg", &[
        Switch("-d -e -H -J -k -L -P -r -t -T -u -w -W -x --ctime --decode --follow --follow-new --human --json
                --kernel --nopager --notime --raw --reltime --userspace"),
        Value("-f -l --facility --level --since --until --time-format"),
        Optional("--color"),
    ], Nothing),
    program("log", &[], Verbs(&[
        program("stream show", &[
            Switch("--backtrace --debug --info --no-pager --signpost --source"),
            Value("--color --end --last --level --process --start --style --timeout --type"),
            Checked("--predicate", plain_predicate),
        ], Nothing),
    ])),
];

/// The other formats print every field of an entry, and a core dump's entry has the program's environment.
fn message_format(format: &str) -> Check {
    require(format.starts_with("short") || listed("cat with-unit", format), unlisted(format))
}

fn state_properties(list: &str) -> Check {
    const STATE: &str =
        "ActiveEnterTimestamp ActiveState CPUUsageNSec ExecMainStatus Id LoadState MainPID MemoryCurrent
                         NRestarts Result SubState TasksCurrent UnitFileState";
    require(list.split(',').all(|name| listed(STATE, name)), unlisted(list))
}

/// A predicate can call Objective-C methods through `FUNCTION` and `CAST`.
fn plain_predicate(predicate: &str) -> Check {
    let lower = predicate.to_ascii_lowercase();
    require(!lower.contains("function") && !lower.contains("cast"), "has a predicate that may call a function")
}
