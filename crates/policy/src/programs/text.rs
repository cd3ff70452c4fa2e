//! Programs that read files or standard input and print some form of them.

use super::options::ParsedArgs;
use super::reason::{Check, require};
use super::table::Flags::{Counts, Optional, Switch, Value};
use super::table::Operands::{Custom, Files, Text};
use super::table::{Program, harmless, program};
use super::usage::{Arg, Reach, Usage};

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    harmless("tail gtail", &[
        Switch("-f -F -q -r -v -z --retry --quiet --silent --verbose --zero-terminated"),
        Value("-n -c -b -s --lines --bytes --pid --sleep-interval --max-unchanged-stats"),
        Optional("--follow"),
        Counts,
    ], Files),
    harmless("head", &[
        Switch("-q -v -z --quiet --silent --verbose --zero-terminated"),
        Value("-n -c --lines --bytes"),
        Counts,
    ], Files),
    harmless("cat", &[
        Switch("-A -b -e -E -n -s -t -T -u -v --number --number-nonblank --squeeze-blank --show-all
                --show-ends --show-tabs --show-nonprinting"),
    ], Files),
    harmless("tac", &[Switch("-b -r --before --regex"), Value("-s --separator")], Files),
    program("zcat gzcat", &[Switch("-f -q --force --quiet")], Custom(zcat)),
    harmless("cut", &[
        Switch("-n -s -w -z --complement --only-delimited --zero-terminated"),
        Value("-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"),
    ], Files),
    harmless("tr", &[
        Switch("-c -C -d -s -t -u --complement --delete --squeeze-repeats --truncate-set1"),
    ], Text),
    program("sort", &[
        Switch("-b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z --ignore-leading-blanks
                --dictionary-order --ignore-case --general-numeric-sort --human-numeric-sort
                --month-sort --numeric-sort --reverse --stable --unique --version-sort --merge
                --zero-terminated"),
        Value("-k -t -S --key --field-separator --buffer-size --sort --parallel"),
    ], Files),
    program("uniq", &[
        Switch("-c -d -i -u -z --count --repeated --ignore-case --unique --zero-terminated"),
        Value("-f -s -w --skip-fields --skip-chars --check-chars"),
        Optional("-D --all-repeated --group"),
    ], Custom(uniq)),
    harmless("wc", &[
        Switch("-c -l -L -m -w --bytes --chars --lines --words --max-line-length"),
    ], Files),
    harmless("nl", &[Switch("-p"), Value("-b -d -f -h -i -l -n -s -v -w")], Files),
    harmless("paste", &[Switch("-s -z --serial"), Value("-d --delimiters")], Files),
    harmless("column", &[
        Switch("-t -x -e -J -L --table --json"),
        Value("-c -s -o -N -R --separator --output-separator --output-width --table-columns"),
    ], Files),
    harmless("fold", &[Switch("-b -s --bytes --spaces"), Value("-w --width"), Counts], Files),
    harmless("expand unexpand", &[Switch("-a -i"), Value("-t --tabs")], Files),
    harmless("rev", &[], Files),
    harmless("comm", &[Switch("-1 -2 -3 -i -z --check-order --nocheck-order --total")], Files),
    program("diff", &[
        Switch("-a -b -B -c -d -E -i -N -p -q -s -t -T -u -w -y -Z --brief --text --minimal
                --ignore-case --ignore-all-space --ignore-space-change --ignore-blank-lines
                --new-file --report-identical-files --side-by-side --suppress-common-lines
                --strip-trailing-cr"),
        Value("-C -I -U -W -x --label --width --exclude --ignore-matching-lines"),
        Optional("--color --context --unified"),
    ], Custom(diff)),
    harmless("cmp", &[
        Switch("-b -l -s --print-bytes --verbose --quiet --silent"),
        Value("-i -n --ignore-initial --bytes"),
    ], Files),
    harmless("od", &[
        Switch("-a -b -c -d -f -i -l -o -v -x"),
        Value("-A -j -N -t --address-radix --skip-bytes --read-bytes --format"),
        Optional("-w --width"),
    ], Files),
    harmless("hexdump", &[Switch("-b -c -C -d -o -v -x"), Value("-e -n -s")], Files),
    program("strings", &[Switch("-a --all"), Value("-n -t --bytes --radix"), Counts], Custom(strings)),
    harmless("md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum", &[
        Switch("-b -t -z --binary --text --tag --zero"),
    ], Files),
    harmless("shasum", &[Switch("-b -t --tag"), Value("-a --algorithm")], Files),
    harmless("md5", &[Switch("-q -r")], Files),
    harmless("seq", &[
        Switch("-w --equal-width"),
        Value("-f -s --format --separator"),
        Counts,
    ], Text),
    harmless("basename", &[Switch("-a -z --multiple --zero"), Value("-s --suffix")], Text),
    harmless("dirname", &[Switch("-z --zero")], Text),
];

/// A second operand is the output file, and to BSD's `uniq` a flag after the first is one.
fn uniq(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let one_input = call.operands.len() <= 1 && call.operands.iter().all(Arg::is_one_word);
    require(one_input && !call.has_late_flag, "writes to its second operand")?;
    call.report_files(0, Reach::Contents, usage);
    Ok(())
}

/// Given folders, `diff` shows the files in them.
fn diff(call: &ParsedArgs, usage: &mut Usage) -> Check {
    call.report_files(0, Reach::ContentsBelow, usage);
    Ok(())
}

/// `zcat name` falls back to `name.gz`.
fn zcat(call: &ParsedArgs, usage: &mut Usage) -> Check {
    call.report_files(0, Reach::Contents, usage);
    for name in call.operands.iter().filter_map(Arg::as_literal) {
        if name != "-" && !name.ends_with(".gz") {
            usage.report(&Arg::Literal(format!("{name}.gz")), Reach::Contents);
        }
    }
    Ok(())
}

/// GNU's `strings` replaces any argument `@file` with the words in that file.
fn strings(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let plain = |arg: &Arg| arg.known_start().starts_with(|c| c != '@');
    let mut words = call.operands.iter().chain(call.values("-n -t --bytes --radix"));
    require(words.all(plain), "may take further arguments from a file")?;
    call.report_files(0, Reach::Contents, usage);
    Ok(())
}
