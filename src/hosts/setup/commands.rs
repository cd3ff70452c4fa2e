//! The command lines that hosts give to a shell.
//!
//! Hosts read a hook's exit status as a verdict: Gemini CLI denies on anything but 0 and 1, and the others
//! on 2. A binary that is missing, crashes or does not know a verb cannot choose its status, so the shell does.

use super::Target;
use serde_json::{Value, json};
use tailcue_process::Shell;

/// The status by which the relay asks for a wake. No shell, panic, signal or usage error gives it.
const WAKE: u8 = 75;

/// The language of the shell that runs a host's hooks.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Syntax {
    Posix,
    /// What Windows PowerShell 5.1 and PowerShell 7 share. It has no double quotes, which hosts escape unevenly.
    PowerShell,
}

impl Syntax {
    /// On Windows, Claude Code uses Git Bash where there is one, and the others use PowerShell or can be told to.
    fn of(host: &str, is_windows: bool, shell: Shell) -> Self {
        if !is_windows || host == "claude" && shell == Shell::Bash { Self::Posix } else { Self::PowerShell }
    }

    fn command(self, program: &str, arguments: &[&str]) -> String {
        let words = std::iter::once(program).chain(arguments.iter().copied());
        match self {
            // Quoting fails only on a NUL, which no path holds.
            Self::Posix => shlex::try_join(words).unwrap_or_default(),
            Self::PowerShell => words.fold("&".into(), |line, word| format!("{line} {}", powershell_word(word))),
        }
    }

    fn hook(self, command: &str) -> String {
        match self {
            Self::Posix => format!("{command} || echo '{{}}'"),
            Self::PowerShell => format!("{}; if ($LASTEXITCODE -ne 0) {{ '{{}}' }}; exit 0", with_status(command)),
        }
    }

    fn rewake(self, command: &str) -> String {
        match self {
            Self::Posix => format!("{command}; [ $? -ne {WAKE} ] || exit 2"),
            Self::PowerShell => format!("{}; if ($LASTEXITCODE -eq {WAKE}) {{ exit 2 }}; exit 0", with_status(command)),
        }
    }

    /// Adds the shell's name to each hook in a hooks file, unless it is the default.
    fn name_in(self, hooks: &mut Value) {
        if self == Self::Posix {
            return;
        }
        let events = hooks["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut());
        let groups = events.filter_map(Value::as_array_mut).flatten();
        for hook in groups.filter_map(|group| group["hooks"].as_array_mut()).flatten() {
            hook["shell"] = "powershell".into();
        }
    }
}

/// PowerShell takes the typographic single quotes for quotes too. Each is escaped by doubling it.
fn powershell_word(word: &str) -> String {
    let doubled = word.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("'{}'", doubled.collect::<String>())
}

/// In PowerShell a program that cannot start throws, and sets no status.
fn with_status(command: &str) -> String {
    format!("$LASTEXITCODE = 1; try {{ {command} }} catch {{}}")
}

impl Target {
    fn syntax(&self) -> Syntax {
        Syntax::of(&self.host.name(), cfg!(windows), tailcue_process::shell())
    }

    /// Runs this binary, and lets any failure show.
    pub fn command(&self, arguments: &[&str]) -> String {
        self.syntax().command(&self.program, arguments)
    }

    /// The entry by which the host starts the server. `approval` is the value of its `--approval` flag.
    pub fn mcp_server(&self, approval: &str) -> Value {
        json!({"command": self.program, "args": ["mcp", "--host", self.host.name(), "--approval", approval]})
    }

    /// What every hook runs. A failure becomes an empty reply, since with no reply at all
    /// Qwen Code and Gemini CLI take any text on stderr for "allow".
    pub fn hook_command(&self) -> String {
        self.syntax().hook(&self.command(&["hook", &self.host.name()]))
    }

    /// What Claude Code's `asyncRewake` hook runs. It exits with 2 only when there is something to say.
    pub fn rewake_command(&self) -> String {
        self.syntax().rewake(&self.command(&["relay", "rewake", "--wake-status", &WAKE.to_string()]))
    }

    /// A hooks file whose hooks name PowerShell if they are written for it, for a host that could choose another shell.
    pub fn with_shell_named(&self, mut hooks: Value) -> Value {
        self.syntax().name_in(&mut hooks);
        hooks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_hooks_are_for_powershell_unless_claude_code_has_git_bash() {
        for host in ["codex", "gemini", "qwen"] {
            assert_eq!(Syntax::of(host, true, Shell::Bash), Syntax::PowerShell);
            assert_eq!(Syntax::of(host, false, Shell::Bash), Syntax::Posix);
        }
        assert_eq!(Syntax::of("claude", true, Shell::Bash), Syntax::Posix);
        assert_eq!(Syntax::of("claude", true, Shell::Cmd), Syntax::PowerShell);
        for (syntax, shell) in [(Syntax::Posix, Value::Null), (Syntax::PowerShell, json!("powershell"))] {
            let mut hooks = json!({"hooks": {"Stop": crate::hosts::setup::command_hook("x", None, 1)}});
            syntax.name_in(&mut hooks);
            assert_eq!(hooks["hooks"]["Stop"][0]["hooks"][0]["shell"], shell);
        }
    }

    #[cfg(unix)]
    #[test]
    fn powershell_runs_a_hook_and_chooses_its_status() {
        let Ok(pwsh) = which::which("pwsh") else { return tailcue_testing::skip("pwsh is not installed") };
        let folder = tempfile::tempdir().unwrap();
        let (program, input) = (folder.path().join("O'Neil’s $x [é] & co"), folder.path().join("input"));
        std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
        std::fs::write(&input, "{\"a\":\"日本\"}\n").unwrap();
        let shell = Syntax::PowerShell;
        let sh = |script| shell.command(program.to_str().unwrap(), &["-c", script]);
        for (line, reply, status) in [
            (shell.hook(&sh("cat")), "{\"a\":\"日本\"}\n", 0),
            (shell.hook(&sh("exit 2")), "{}\n", 0),
            (shell.hook(&shell.command("/missing", &[])), "{}\n", 0),
            (shell.rewake(&sh("exit 75")), "", 2),
            (shell.rewake(&sh("exit 2")), "", 0),
        ] {
            // Gemini CLI adds this to every hook.
            let line = format!("{line}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}");
            let mut run = std::process::Command::new(&pwsh);
            run.args(["-NoProfile", "-NonInteractive", "-Command", &line]).env("HOME", folder.path());
            run.envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")]);
            let output = run.stdin(std::fs::File::open(&input).unwrap()).output().unwrap();
            assert_eq!(
                (&*String::from_utf8_lossy(&output.stdout), output.status.code()),
                (reply, Some(status)),
                "{line}"
            );
        }
    }
}
