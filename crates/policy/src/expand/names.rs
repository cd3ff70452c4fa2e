//! Which variables are harmless to read or to set.

use tailcue_process::Environment;
use tailcue_shell::listed;

/// Inherited variables that hold no secret.
const PUBLIC: &str = "HOME PWD OLDPWD USER LOGNAME HOSTNAME SHELL PATH LANG LC_ALL TZ TERM TMPDIR OSTYPE BASH_VERSION";

/// Variables that bash fills with a number.
const NUMBERS: &str = "RANDOM SECONDS LINENO PPID UID EUID";

/// Variables that change only how a program words its output.
const COSMETIC: &str = "TZ NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLUMNS LINES TIME_STYLE GREP_COLORS \
    PYTHONUNBUFFERED RUST_LOG RUST_BACKTRACE NODE_ENV CI DEBUG LOG_LEVEL PORT";

/// Variables that steer a shell even when they are not exported, or that the launch exports.
const SPECIAL: &str = "_ IFS CDPATH ENV SHELLOPTS SHLVL GLOBIGNORE GLOBSORT EXECIGNORE FIGNORE POSIXLY_CORRECT \
    OPTIND OPTARG OPTERR SRANDOM TMOUT TIMEFORMAT FUNCNAME FUNCNEST GROUPS DIRSTACK PIPESTATUS CHILD_MAX IGNOREEOF \
    HOSTFILE HOSTTYPE MACHTYPE INPUTRC NLSPATH LOCPATH TERMCAP TERMINFO LANGUAGE PAGER MANPAGER KUBECACHEDIR \
    PS0 PS1 PS2 PS3 PS4 auto_resume histchars";
const SPECIAL_STARTS: &str = "BASH COMP_ COMPREPLY HIST MAIL PROMPT_ READLINE_ TEXTDOMAIN EPOCH LC_ LD_ DYLD_ GIT_ \
    GH_ XDG_ SYSTEMD_ CUE_ TAILCUE_ PYTHON";

/// Tools that take settings from lower-case variables.
const LOWER_CASE_SETTINGS: &str = "npm_ pnpm_ yarn_ bun_ pip_ rvm_";

fn starts(prefixes: &str, name: &str) -> bool {
    prefixes.split_ascii_whitespace().any(|prefix| name.starts_with(prefix))
}

pub(super) fn is_public(name: &str, environment: &Environment) -> bool {
    listed(PUBLIC, name) || is_shell_number(name, environment) || !is_name(name)
}

pub(super) fn is_shell_number(name: &str, environment: &Environment) -> bool {
    listed(NUMBERS, name) && environment.get(name).is_none()
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether the variable has no value and no effect but what the command gives it.
pub(super) fn is_free(name: &str, environment: &Environment) -> bool {
    is_name(name)
        && ![PUBLIC, NUMBERS, COSMETIC, SPECIAL].iter().any(|names| listed(names, name))
        && !starts(SPECIAL_STARTS, name)
        && environment.get(name).is_none()
}

/// Whether a shell variable may be set, to `value` if that is known.
pub(crate) fn may_set(name: &str, value: Option<&str>, environment: &Environment) -> bool {
    if name == "LANG" || name.starts_with("LC_") {
        // In some other encodings a character swallows the quote or backslash after it.
        let is_plain = |value: &str| listed("C POSIX", value) || value.ends_with(".UTF-8") || value.ends_with(".utf8");
        return value.is_some_and(|value| is_plain(value) && !value.contains('/'));
    }
    is_free(name, environment) || name == "_" || listed(COSMETIC, name) && value.is_some()
}

/// Whether a variable may be set for a program.
pub(crate) fn may_export(name: &str, value: Option<&str>, environment: &Environment) -> bool {
    let is_own = !name.contains(char::is_uppercase) && !name.ends_with("_proxy") && !starts(LOWER_CASE_SETTINGS, name);
    may_set(name, value, environment) && (is_own || !is_free(name, environment))
}
