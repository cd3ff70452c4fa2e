//! Finds the commands that are sure to run, once, in the shell itself.

use tailcue_shell::{Analysis, Command};

/// The indices of such commands, up to the first compound command. `succeeds` says whether one of
/// them cannot fail, which makes the one after its `&&` certain too.
pub(crate) fn certain_commands(text: &Analysis, mut succeeds: impl FnMut(&Command) -> bool) -> Vec<usize> {
    let mut certain = Vec::new();
    let mut end = 0;
    let mut last_succeeds = false;
    for (index, command) in text.script().commands.iter().enumerate() {
        if command.span.start < end {
            break;
        }
        let runs = match text.text(&(end..command.span.start)).trim_matches([' ', '\t', '\n']) {
            "" | ";" => true,
            "&&" => last_succeeds,
            "||" | "|" => false,
            _ => break,
        };
        let is_certain = runs && !command.piped && command.redirects.is_empty();
        if is_certain {
            certain.push(index);
        }
        end = command.span.end;
        last_succeeds = is_certain && succeeds(command);
    }
    certain
}
