//! Programs that take a script, which is read to see what it can do.

mod awk;
pub(super) mod jq;
mod regex;
mod sed;

use super::options::ParsedArgs;
use super::reason::{Check, require};
use super::table::Flags::{Checked, Pair, Switch, Value};
use super::table::Operands::Custom;
use super::table::{Program, program};
use super::usage::{Reach, Usage};

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("sed gsed", &[
        Switch("-E -l -n -r -s -u -z --quiet --silent --regexp-extended --separate --unbuffered
                --null-data --posix --sandbox"),
        Checked("-e --expression", sed::check),
    ], Custom(sed_call)),
    program("awk gawk mawk nawk", &[
        Value("-F -v"),
        Checked("-W", |value| require(value == "interactive", "is given a `-W` other than `interactive`")),
    ], Custom(awk_call)),
    program("jq", &[
        Switch("-a -c -C -e -j -M -n -r -R -s -S --ascii-output --compact-output --color-output
                --exit-status --join-output --monochrome-output --null-input --raw-output --raw-input
                --slurp --sort-keys --tab --unbuffered --stream --seq"),
        Value("--indent"),
        Pair("--arg --argjson"),
    ], Custom(jq_call)),
];

const LATE_FLAG: &str = "is given a flag after an operand, which its versions read differently";

fn check_first_operand(call: &ParsedArgs, check: fn(&str) -> Check) -> Check {
    call.operands.first().map_or(Ok(()), |script| check(script.spelled_out("a script")?))
}

fn sed_call(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let script_is_operand = !call.has("-e --expression");
    if script_is_operand {
        check_first_operand(call, sed::check)?;
    } else {
        require(!call.has_late_flag, LATE_FLAG)?;
    }
    let first_file = usize::from(script_is_operand);
    // GNU's `-l` takes a value and BSD's does not, so a file name could end up as the script.
    require(!call.has("-l") || call.operands_from(first_file).is_empty(), "is given both `-l` and a file")?;
    call.report_files(first_file, Reach::Contents, usage);
    Ok(())
}

fn awk_call(call: &ParsedArgs, usage: &mut Usage) -> Check {
    require(!call.has_late_flag, LATE_FLAG)?;
    check_first_operand(call, awk::check)?;
    for file in call.operands_from(1) {
        let start = file.known_start();
        let may_connect = start.starts_with("/inet") || (file.as_literal().is_none() && "/inet".starts_with(&start));
        require(!may_connect, "may open a network connection through `/inet`")?;
    }
    call.report_files(1, Reach::Contents, usage);
    Ok(())
}

fn jq_call(call: &ParsedArgs, usage: &mut Usage) -> Check {
    check_first_operand(call, jq::check)?;
    usage.report_inputs(call.operands_from(1), Reach::Contents);
    Ok(())
}
