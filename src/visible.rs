//! Text for a person to approve, with nothing in it hidden.

/// Spells out control and invisible characters. A newline is marked, and the next line indented,
/// so that it can pass neither for nothing nor for a line of the question.
pub fn visible(text: impl AsRef<std::ffi::OsStr>) -> String {
    let spell = |c: char| match c {
        '\n' => "<LF>\n    ".into(),
        // The standard library knows which characters do not print.
        _ if !matches!(c, '\\' | '\'' | '"') && c.escape_debug().len() > 1 => format!("<U+{:04X}>", u32::from(c)),
        _ => c.to_string(),
    };
    text.as_ref().to_string_lossy().chars().map(spell).collect()
}
