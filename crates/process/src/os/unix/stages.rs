//! Learns the exit codes of the last pipeline's stages, which only bash knows.
//!
//! A trap or an open descriptor would show, and `eval` overwrites `PIPESTATUS`. So one more line, the
//! *trailer*, follows the script and writes the codes to a file. It is not reached after `exit` or `exec`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const FILE: &str = "stages";

/// The trailer must not be what makes a script too long for an environment variable.
const MAX_SCRIPT_BYTES: usize = 100 * 1024;

/// Whether `script` may have a pipeline, and a line can follow it unnoticed.
pub(super) fn can_report(script: &str, bash: &Path) -> bool {
    script.len() <= MAX_SCRIPT_BYTES
        && script.replace("||", "").contains('|')
        && !script.trim_end().ends_with('\\')
        && !may_show_trailer(script)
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

/// An open quote, here-document or `&&` would swallow the trailer. Here it swallows a closing brace, which fails.
fn is_complete(script: &str, bash: &Path) -> bool {
    let mut check = Command::new(bash);
    check.args(["--noprofile", "--norc", "-n"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut check) = check.spawn() else { return false };
    let text = format!("{{ {script}\n}}\n");
    let written = check.stdin.take().is_some_and(|mut stdin| stdin.write_all(text.as_bytes()).is_ok());
    check.wait().is_ok_and(|status| status.success()) && written
}

/// `script`, followed by a line that writes the codes into `folder` and keeps the status.
///
/// Subshells keep the line from changing what an `EXIT` trap sees, and `&&` keeps it from setting off
/// `set -e` or an `ERR` trap.
pub(super) fn with_trailer(script: &str, folder: &Path) -> String {
    let Some(folder) = folder.to_str().map(|folder| folder.replace('\'', r"'\''")) else { return script.into() };
    let trailer = format!(
        r#"{{ (\builtin set -- "$?" "${{PIPESTATUS[@]}}"; \builtin trap '' XFSZ; [[ -O '{folder}' ]] && \builtin printf '%s ' "${{@:2}}" >|'{folder}/{FILE}'; \builtin exit "$1") && (\builtin :); }} 2>/dev/null"#
    );
    format!("{script}\n{trailer}")
}

/// The codes that the trailer wrote, if it ran after a pipeline.
pub(super) fn read(folder: &Path) -> Vec<i32> {
    let text = std::fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    let codes: Vec<_> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
    if codes.len() > 1 { codes } else { Vec::new() }
}
