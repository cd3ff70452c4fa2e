//! Scans a jq filter for the names that reach beyond its input.

use super::super::reason::{Check, Reason};
use tailcue_shell::listed;

const FORBIDDEN: &str =
    "env ENV import include modulemeta input_filename get_search_list get_prog_origin get_jq_origin";

pub(in crate::programs) fn check(filter: &str) -> Check {
    let mut chars = filter.chars().peekable();
    let mut in_string = false;
    // For each open parenthesis, whether it is the `\(` of a string.
    let mut parentheses = Vec::new();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        match c {
            '"' => in_string = !in_string,
            '\\' if in_string => {
                in_string = chars.next() != Some('(');
                if !in_string {
                    parentheses.push(true);
                }
            }
            _ if in_string => {}
            '(' => parentheses.push(false),
            ')' => in_string = parentheses.pop().unwrap_or(false),
            // Versions disagree on where a comment ends.
            '#' => return Err("has a filter with a comment".into()),
            'a'..='z' | 'A'..='Z' | '_' => {
                let mut name = String::from(c);
                name.extend(std::iter::from_fn(|| chars.next_if(|&c| c.is_ascii_alphanumeric() || c == '_')));
                let is_field = previous == '.';
                if !is_field && listed(FORBIDDEN, &name) {
                    return Err(Reason::Other(format!("has a filter that uses `{name}`")));
                }
            }
            _ => {}
        }
        previous = c;
    }
    Ok(())
}
