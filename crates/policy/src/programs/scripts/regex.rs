//! Finds the end of a delimited regular expression.

/// The text after the closing `delimiter`, or `None` unless all seds and awks agree on where it is.
pub(super) fn skip(text: &str, delimiter: char) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '\n' => return None,
            '\\' => drop(chars.next().filter(|&c| c != '\n')?),
            '[' => chars = skip_brackets(chars.as_str(), delimiter)?.chars(),
            c if c == delimiter => return Some(chars.as_str()),
            _ => {}
        }
    }
}

/// Between brackets, only some versions see a delimiter, an escape or a nested `[`.
fn skip_brackets(text: &str, delimiter: char) -> Option<&str> {
    let members = text.strip_prefix('^').unwrap_or(text);
    let mut chars = members.strip_prefix(']').unwrap_or(members).chars();
    loop {
        match chars.next()? {
            ']' => break,
            '\n' => return None,
            '\\' => drop(chars.next().filter(|c| !matches!(c, '[' | ']' | '\n'))?),
            '[' => {
                let class = chars.as_str().strip_prefix(':')?;
                chars = class.trim_start_matches(|c: char| c.is_ascii_lowercase()).strip_prefix(":]")?.chars();
            }
            _ => {}
        }
    }
    let rest = chars.as_str();
    text.strip_suffix(rest).filter(|inside| !inside.contains(delimiter)).map(|_| rest)
}
