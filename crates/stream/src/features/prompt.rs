//! Whether text that has no newline yet asks for an answer.

/// With `can_type`, the command has a keyboard, so a bare `Name: ` or `>>> ` counts too.
pub(crate) fn is_prompt(text: &str, can_type: bool) -> bool {
    let lower = text.trim().to_ascii_lowercase();
    let asks = ["? ", "y/n", "yes/no", "password", "passphrase"].iter().any(|word| lower.contains(word));
    if lower.ends_with('?') || lower.starts_with("? ") || (asks && lower.ends_with([']', ')', ':'])) {
        return true;
    }
    let first_word = lower.split([' ', ':']).next().unwrap_or_default();
    let invites = can_type || ["enter", "type", "choose", "select"].contains(&first_word);
    // "Downloading model: " is a label that waits for its result.
    invites && text.ends_with(' ') && lower.ends_with([':', '>']) && !first_word.ends_with("ing")
}

#[cfg(test)]
mod tests {
    use super::is_prompt;

    #[test]
    fn a_prompt_is_told_from_other_text_with_no_newline() {
        for text in ["Continue? [y/N] ", "Password:", "Enter a name: ", "? Project name › ", "? Overwrite? › no / yes"]
        {
            assert!(is_prompt(text, false), "{text}");
        }
        for text in ["Name: ", ">>> "] {
            assert!(is_prompt(text, true) && !is_prompt(text, false), "{text}");
        }
        for text in ["[1,2]", "<p>hi</p>", " 40%|####| 4/10 [00:04<00:06]", "Downloading model: "] {
            assert!(!is_prompt(text, true), "{text}");
        }
    }
}
