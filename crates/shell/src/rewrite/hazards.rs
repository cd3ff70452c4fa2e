//! What in a command makes an edit unsafe.

use super::arguments::has_letter;
use crate::builtins::listed;
use crate::{Analysis, Call, Role, Word};
use std::collections::HashSet;

/// Whether the script may change which program a name stands for.
pub(super) fn names_may_change(analysis: &Analysis) -> bool {
    analysis.all().into_iter().any(|text| {
        text.script().loops.iter().any(|each| each.variable == "PATH")
            || text.calls().any(|call| {
                let name = call.name().unwrap_or_default();
                let names_path = |word: &Word| word.is_bare("PATH") || text.text(&word.span).contains("PATH=");
                listed("source . alias enable hash", &name)
                    || name == "eval" && call.nested.is_none()
                    || listed("export declare typeset local readonly read unset", &name)
                        && call.arguments().iter().any(names_path)
                    || (call.program().is_none() || call.nested.is_some()) && sets_path(&call)
            })
    })
}

pub(super) fn sets_path(call: &Call<'_>) -> bool {
    call.command.assignments.iter().any(|assignment| assignment.name == "PATH")
        || call.wrapper_assignments().any(|word| word.assigned_name() == Some("PATH"))
}

/// Whether something in front of the program reads its words or may start another program by that
/// name: `xargs -I` replaces text in them, and the rules of `sudo` may name the exact command line.
pub(super) fn is_opaque(call: &Call<'_>, functions: &HashSet<&str>) -> bool {
    sets_path(call) && call.nested.is_none()
        || call.wrappers.iter().any(|wrapper| {
            functions.contains(wrapper.name)
                || matches!(wrapper.role, Role::Elevates | Role::AddsArguments)
                || wrapper.role == Role::Starts && wrapper.has_options
                // It starts no program, so none can be put behind it.
                || wrapper.name == "builtin"
        })
}

/// Whether the shell prints each command before it runs.
pub(super) fn traces(call: &Call<'_>) -> bool {
    let is_option = |word: String| word == "xtrace" || has_letter(&word, "x");
    call.is_named("set") && call.arguments().iter().filter_map(Word::literal).any(is_option)
}
