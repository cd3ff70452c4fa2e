//! The check for Windows' `cmd`, whose syntax tailcue does not follow. Nothing is allowed for being
//! read-only. Deny and ask rules are tried on each piece that might be a command.

use crate::judge::Approval;
use crate::verdict::Traits;
use crate::{Approved, Policy, Question, Refusal, Verdict};
use std::path::Path;
use tailcue_process::Shell;
use tailcue_shell::Rewrite;

/// The tool's description has told the model to write bash.
const NOT_BASH: &str = "It runs under cmd, not bash. To follow a file: powershell -Command Get-Content -Wait FILE";

impl Policy {
    pub(crate) fn judge_for_cmd(&self, command: &str, directory: Option<&Path>) -> Result<Verdict, Refusal> {
        crate::policy::check_form(command)?;
        let command = command.trim();
        let command =
            command.strip_suffix('&').filter(|rest| !rest.ends_with(['&', '^'])).unwrap_or(command).trim_end();
        // cmd would run the first line and drop the rest in silence.
        if command.contains(['\n', '\r']) {
            return Err(Refusal::CmdLines);
        }
        let folder = self.workspace.directory(directory)?;
        let mut approval = Approval::Rule;
        if !self.permissions.limits.is_empty() {
            for piece in pieces(command)? {
                match self.judge_for_bash(&piece, directory) {
                    Err(refusal @ (Refusal::Denied { .. } | Refusal::TooComplex)) => return Err(refusal),
                    Ok(Verdict::Ask(question)) => approval = approval.max(question.approval),
                    _ => {}
                }
            }
        }
        let allowed = approval == Approval::Rule && self.exact_rule(command).is_some()
            || approval <= Approval::Saved && self.is_saved(command, &folder);
        let reason = if allowed {
            "The user allows exactly this command."
        } else {
            "Git Bash is missing or cannot start here, and under cmd every command asks."
        };
        let rewrite = Rewrite { hints: vec![NOT_BASH.into()], ..Rewrite::verbatim(command) };
        let pending = Approved {
            command: command.into(),
            shell: Shell::Cmd,
            directory: folder,
            reason: reason.into(),
            rewrite,
            read_only: false,
            traits: Traits::default(),
        };
        let rules = if approval == Approval::Rule { vec![format!("Monitor({command})")] } else { Vec::new() };
        Ok(if allowed { Verdict::Allow(pending) } else { Verdict::Ask(Question { pending, approval, rules }) })
    }
}

/// More than anyone writes on one line of `cmd`.
const MAX_PIECES: usize = 256;

/// Each stretch between operators as a bash command, also with its program's name as Windows compares it.
fn pieces(command: &str) -> Result<Vec<String>, Refusal> {
    let plain = command.replace(['^', '"'], "").replace('\\', "/");
    let mut pieces = Vec::new();
    for stretch in plain.split(['&', '|', '(', ')']) {
        let mut words = stretch
            .split([' ', '\t', '<', '>', ',', ';'])
            .map(|word| word.trim_start_matches('@'))
            .filter(|word| !word.is_empty());
        let Some(program) = words.next() else { continue };
        let arguments: Vec<String> = words.map(|word| tailcue_shell::quote(word).to_string()).collect();
        let lower = program.to_lowercase();
        let bare =
            [".exe", ".cmd", ".bat", ".com"].iter().find_map(|ending| lower.strip_suffix(ending)).unwrap_or(&lower);
        pieces.extend(
            [program, bare].map(|program| format!("{} {}", tailcue_shell::quote(program), arguments.join(" "))),
        );
    }
    if pieces.len() > MAX_PIECES { Err(Refusal::TooComplex) } else { Ok(pieces) }
}

#[cfg(test)]
mod tests {
    use crate::{Permissions, Policy, Verdict, Workspace};

    #[test]
    fn only_an_exact_rule_allows_and_deny_rules_still_hold() {
        let workspace = Workspace::new(vec![std::env::temp_dir()]).unwrap().with_shell(super::Shell::Cmd);
        let rules = Permissions::from_rules(&workspace, &["Monitor(npm test)"], &[], &["Monitor(whoami)"]).unwrap();
        let policy = Policy::new(workspace, rules);
        for (command, expected) in [
            ("echo hi", "ask"),
            ("for /l %i in (1,1,3) do @echo %i", "ask"),
            ("npm test &", "allow"),
            ("npm test & del *", "ask"),
            (r"echo a && @C:\Windows\WHO^AMI.exe", "deny"),
            ("echo a\ndel *", "deny"),
            (" ", "deny"),
        ] {
            let verdict = match policy.check(command, None) {
                Verdict::Allow(_) => "allow",
                Verdict::Ask(_) => "ask",
                Verdict::Deny(_) => "deny",
            };
            assert_eq!(verdict, expected, "{command}");
        }
    }
}
