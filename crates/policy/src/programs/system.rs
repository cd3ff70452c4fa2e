//! Programs that report on the machine: its clock, load, hardware and sockets.

use super::options::ParsedArgs;
use super::reason::{Check, require, unlisted};
use super::table::Flags::{Optional, Switch, Value};
use super::table::Operands::{Custom, Names, Nothing, Numbers, Text, Unparsed};
use super::table::{Program, every_operand, harmless, is_number, program};
use super::usage::{Arg, Reach, Usage};
use tailcue_shell::listed;

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("date gdate", &[
        Switch("-j -R -u --utc --universal --rfc-email"),
        Value("-d -r -v --date --reference --rfc-3339"),
        Optional("-I --iso-8601"),
    ], Custom(date)),
    harmless("uptime", &[Switch("-p -s --pretty --since")], Nothing),
    harmless("free", &[
        Switch("-b -g -h -k -l -m -t -v -w --bytes --kilo --mega --giga --kibi --mebi --gibi --human --si
                --total --wide"),
        Value("-c -s --count --seconds"),
    ], Nothing),
    harmless("vmstat", &[
        Switch("-a -d -D -m -n -s -t -w -y --active --disk --one-header --stats --timestamp --wide"),
        Value("-c -S --unit"),
    ], Text),
    harmless("vm_stat", &[Value("-c")], Numbers),
    harmless("iostat", &[
        Switch("-c -C -d -h -I -k -K -m -N -s -t -T -U -w -x -y -z --human --pretty --compact"),
        Value("-n -o"),
        Optional("-p"),
    ], Text),
    harmless("mpstat", &[Switch("-A -n -T -u"), Value("-I -N -o -P")], Numbers),
    program("sar", &[Switch("-A -b -B -d -h -H -p -q -r -S -u -v -w -W --human"), Value("-n -P")], Text),
    harmless("nproc", &[Switch("--all")], Nothing),
    program("uname", &[Switch("-a -i -m -n -o -p -r -s -v --all --machine --kernel-release")], Nothing),
    harmless("whoami", &[], Nothing),
    harmless("id", &[Switch("-g -G -n -r -u")], Text),
    program("hostname", &[Switch("-f -i -I -s --fqdn --short")], Nothing),
    harmless("who", &[Switch("-a -b -H -q -r -T -u")], Nothing),
    harmless("w", &[Switch("-f -h -i -s")], Text),
    harmless("lsblk", &[Switch("-a -b -d -f -J -l -m -n -p -r --fs --json"), Value("-e -o --output")], Names),
    harmless("lscpu", &[Switch("-a -b -J --json"), Optional("-e -p --extended --parse")], Nothing),
    program("sensors", &[Switch("-A -f -j -u --no-adapter --fahrenheit")], Text),
    program("nvidia-smi", &[], Unparsed(nvidia_smi)),
    // `-p` is left out: an allowed command cannot see other processes' descriptors, so the answer
    // would be wrong. `lsof` and `fuser` are missing for the same reason.
    program("ss", &[
        Switch("-4 -6 -a -e -E -H -i -l -m -n -o -O -s -t -u -w -x --all --events --extended --info
                --listening --memory --no-header --numeric --oneline --options --summary --tcp --udp --unix"),
    ], Custom(|call, _| every_operand(call, is_socket_filter))),
    program("netstat", &[
        Switch("-4 -6 -a -b -c -e -i -l -n -r -s -t -u -w -W -x --all --continuous --listening --numeric
                --statistics --tcp --udp"),
    ], Numbers),
];

fn date(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let only_formats = call.operands.iter().all(|arg| arg.is_one_word() && arg.known_start().starts_with('+'));
    require(only_formats, "sets the clock when it is given a date")?;
    // BSD's `-d` sets the kernel's daylight saving flag.
    require(cfg!(target_os = "linux") || !call.has("-d"), unlisted("-d"))?;
    for file in call.values("-r --reference") {
        usage.report(file, Reach::Names);
    }
    Ok(())
}

/// Flags such as `-lgc`, which locks the clocks, are not clusters, so only whole words are known.
fn nvidia_smi(args: &[Arg], _: &mut Usage) -> Check {
    const WORDS: &str = "dmon pmon -L --list-gpus -q --query -x --xml-format -l --loop -lms -i";
    const VALUES: &str = "--query-gpu --query-compute-apps --format --loop --loop-ms --id --display";
    let mut words = args.iter().map(|arg| arg.spelled_out("an argument"));
    let monitors = args.first().and_then(Arg::as_literal).is_some_and(|verb| listed("dmon pmon", verb));
    while let Some(word) = words.next().transpose()? {
        if word == "-d" || (monitors && listed("-c -s -o", word)) {
            let value = words.next().transpose()?.unwrap_or_default();
            require(!value.starts_with('-'), unlisted(value))?;
            continue;
        }
        let known = match word.split_once('=') {
            Some((name, _)) => listed(VALUES, name),
            None => listed(WORDS, word) || word.split(',').all(is_number),
        };
        require(known, unlisted(word))?;
    }
    Ok(())
}

/// A host name in a filter would be looked up.
fn is_socket_filter(filter: &str) -> bool {
    const KEYWORDS: &str = "state exclude all connected synchronized established listening closed closing syn-sent
                            syn-recv fin-wait-1 fin-wait-2 time-wait close-wait last-ack src dst sport dport
                            and or not eq ne lt le gt ge";
    filter.split([' ', '(', ')']).all(|word| {
        let is_port_name = word.strip_prefix(':').is_some_and(|name| name.chars().all(|c| c.is_ascii_lowercase()));
        listed(KEYWORDS, word) || is_port_name || word.chars().all(|c| c.is_ascii_digit() || ".:/*=!<>[]".contains(c))
    })
}
