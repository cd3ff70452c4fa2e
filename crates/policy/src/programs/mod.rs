//! The read-only table: which uses of which programs write nothing, run nothing, reach no
//! arbitrary host and show no secret by themselves. Whatever the table does not list asks.
//!
//! # How to add a program
//!
//! 1. Read its manual, both the GNU and the BSD or macOS one. Leave out every flag that writes,
//!    runs something, names a host, loads configuration, takes a list of files from a file, or
//!    follows links while it recurses. A flag that takes a value in only one version, or
//!    that never takes an attached one, is `Detached` or left out: every reading must be harmless.
//! 2. Add a [`Program`] to the `PROGRAMS` of its family, with the [`Flags`](table::Flags) that
//!    remain and what its [`Operands`](table::Operands) are:
//!
//!    ```text
//!    program("sort", &[Switch("-n -r --reverse"), Value("-k --key")], Files)
//!    ```
//!
//!    Use `harmless` in place of `program` only if no flag or operand at all, listed or not, can
//!    write or run. Such a program may be given `*.log` or `$x`, which could turn into flags.
//! 3. Add a use that passes and one that asks to the lists in `tests/`.

mod builtins;
mod compose;
mod containers;
mod files;
mod folder;
mod git;
mod github;
mod kubernetes;
mod options;
mod processes;
mod reason;
mod scripts;
mod search;
mod services;
mod system;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod usage;

pub(crate) use reason::Reason;
use table::Program;
pub(crate) use usage::{Arg, Read, Search, Shown, Usage};

const FAMILIES: &[&[Program]] = &[
    builtins::PROGRAMS,
    text::PROGRAMS,
    search::PROGRAMS,
    scripts::PROGRAMS,
    files::PROGRAMS,
    system::PROGRAMS,
    processes::PROGRAMS,
    services::PROGRAMS,
    git::PROGRAMS,
    containers::PROGRAMS,
    kubernetes::PROGRAMS,
    github::PROGRAMS,
];

/// What `name` reads when it is given `args`, or why the user has to be asked.
pub(crate) fn judge(name: &str, args: &[Arg]) -> Result<Usage, Reason> {
    let program = FAMILIES.iter().find_map(|family| Program::find(family, name)).ok_or(Reason::UnknownProgram)?;
    let mut usage = Usage::default();
    program.judge(args, &mut usage)?;
    Ok(usage)
}
