//! The command lines that hosts give to a shell.
//!
//! Hosts read a hook's exit status as a verdict: Gemini CLI denies on anything but 0 and 1, and the others
//! on 2. A binary that is missing, crashes or does not know a verb cannot choose its status, so the shell does.

use super::Target;

/// The status by which the relay asks for a wake. No shell, panic, signal or usage error gives it.
const WAKE: u8 = 75;

impl Target {
    /// Runs this binary, and lets any failure show.
    pub fn command(&self, arguments: &[&str]) -> String {
        // Quoting fails only on a NUL, which no path holds.
        shlex::try_join([&*self.program].iter().chain(arguments).copied()).unwrap_or_default()
    }

    /// What every hook runs. A failure becomes an empty reply, since with no reply at all
    /// Qwen Code and Gemini CLI take any text on stderr for "allow".
    pub fn hook_command(&self) -> String {
        format!("{} || echo '{{}}'", self.command(&["hook", &self.host.name()]))
    }

    /// What Claude Code's `asyncRewake` hook runs. It exits with 2 only when there is something to say.
    pub fn rewake_command(&self) -> String {
        let relay = self.command(&["relay", "rewake", "--wake-status", &WAKE.to_string()]);
        format!("{relay}; [ $? -ne {WAKE} ] || exit 2")
    }
}
