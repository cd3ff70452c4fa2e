//! Learns the exit codes of the last pipeline's stages, which only bash knows.
//!
//! A trap or an open descriptor would show, and `eval` overwrites `PIPESTATUS`. So one more line, the
//! *trailer*, follows the script and writes the codes to a file. It is not reached after `exit` or `exec`.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

const FILE: &str = "stages";

/// The trailer must not be what makes a script too long for an environment variable.
const MAX_SCRIPT_BYTES: usize = 100 * 1024;

/// Whether `script` may have a pipeline, and a line can follow it unnoticed.
pub(super) fn can_report(script: &OsStr, bash: &Path) -> bool {
    let text = script.to_string_lossy();
    script.len() <= MAX_SCRIPT_BYTES
        && text.replace("||", "").contains('|')
        && !text.trim_end().ends_with('\\')
        && !may_show_trailer(&text)
        && is_complete(script, bash)
}

/// `set -v` prints each line as it is read, and the others trace where the trailer cannot silence them.
fn may_show_trailer(script: &str) -> bool {
    let is_loud =
        |word: &str| matches!(word, "verbose" | "functrace") || word.starts_with('-') && word.contains(['v', 'T']);
    let mut commands = script.split(['\n', ';', '&', '|', '(', ')']);
    script.contains("BASH_XTRACEFD")
        || commands.any(|command| command.split_whitespace().skip_while(|&word| word != "set").any(is_loud))
}

/// An open quote, here-document or `&&` would take in the next line. Here it takes in the closing brace.
fn is_complete(script: &OsStr, bash: &Path) -> bool {
    let mut check = Command::new(bash);
    check.args(["--noprofile", "--norc", "-n"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut check) = check.spawn() else { return false };
    let text = [b"{ ", script.as_bytes(), b"\n}\n"].concat();
    let written = check.stdin.take().is_some_and(|mut stdin| stdin.write_all(&text).is_ok());
    check.wait().is_ok_and(|status| status.success()) && written
}

/// `script`, followed by a line that writes the codes into `folder` and keeps the status.
///
/// Subshells keep the line from changing what an `EXIT` trap sees, and `&&` keeps it from setting off
/// `set -e` or an `ERR` trap.
pub(super) fn with_trailer(script: &OsStr, folder: &Path) -> OsString {
    let Some(folder) = folder.to_str().map(|folder| folder.replace('\'', r"'\''")) else { return script.into() };
    let trailer = format!(
        r#"{{ (\builtin set -- "$?" "${{PIPESTATUS[@]}}"; \builtin trap '' XFSZ; [[ -O '{folder}' ]] && \builtin printf '%s ' "${{@:2}}" >|'{folder}/{FILE}'; \builtin exit "$1") && (\builtin :); }} 2>/dev/null"#
    );
    [script, trailer.as_ref()].join(OsStr::new("\n"))
}

/// The codes that the trailer wrote, if it ran after a pipeline.
pub(super) fn read(folder: &Path) -> Vec<i32> {
    let text = std::fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    let codes: Vec<_> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
    if codes.len() > 1 { codes } else { Vec::new() }
}
