//! Whether the last lines on the screen are a menu or a dialog that waits for a key.

/// What menus put before the line that is selected.
const POINTERS: [char; 9] = ['❯', '>', '›', '»', '●', '◉', '▸', '▶', '→'];
/// A menu shows at most this many lines below its question.
const LONGEST_MENU: usize = 30;
/// And this many lines below its choices, about the keys.
const MOST_HINTS: usize = 2;

/// The buttons of `dialog` and `whiptail`, without their spaces.
const BUTTONS: [&str; 5] = ["<ok>", "<yes>", "<cancel>", "<exit>", "<select>"];

/// How many of the last `lines` are a menu.
pub(crate) fn menu_length(lines: &[String]) -> Option<usize> {
    // From the bottom up. Some menus have a bar down their side.
    let last: Vec<&str> = lines.iter().rev().take(LONGEST_MENU).map(|line| line.trim_start_matches('│')).collect();
    pointed_list(&last).or_else(|| open_question(&last)).or_else(|| dialog(&last))
}

/// A question that starts with `? `, and then only hints about the keys, or a list with boxes to tick.
fn open_question(last: &[&str]) -> Option<usize> {
    let question = last.iter().position(|line| line.starts_with("? "))?;
    let is_hint = |line: &&str| line.contains("ctrl+") || line.contains('↑');
    let is_open = last[0].trim_start().starts_with(['◯', '◉']) || last[..question].iter().all(is_hint);
    (question > 0 && is_open).then_some(question + 1)
}

/// A box with buttons near its bottom.
fn dialog(last: &[&str]) -> Option<usize> {
    let has_button = |line: &&str| {
        let text = line.replace(' ', "").to_lowercase();
        text.ends_with('│') && BUTTONS.iter().any(|button| text.contains(button))
    };
    let is_in_box = |line: &&&str| line.trim_end().ends_with(['│', '┐', '┘', '┤']);
    last.iter().take(MOST_HINTS + 1).any(has_button).then(|| last.iter().take_while(is_in_box).count())
}

/// A question, choices of which one has a pointer, and maybe some hints.
fn pointed_list(last: &[&str]) -> Option<usize> {
    let pointer = last.iter().position(|line| pointer_column(line).is_some())?;
    let column = pointer_column(last[pointer])?;
    // The other choices have a blank or an empty bullet where the pointer would be, and then their text.
    let is_choice = |line: &&&str| {
        let text = line.trim_start();
        let indentation = line.len() - text.len();
        (column + 1..=column + 4).contains(&indentation) || (indentation == column && text.starts_with(['○', '◯']))
    };
    let above = last[pointer + 1..].iter().take_while(is_choice).count();
    let below = last[..pointer].iter().rev().take_while(is_choice).count();
    let question = pointer + above + 1;
    // A code frame points at a line too, but has numbers down its side.
    let is_frame = last[pointer].contains(" | ") || last[pointer].contains('│');
    let is_menu =
        above + below > 0 && pointer - below <= MOST_HINTS && !is_frame && is_question(last.get(question)?.trim());
    is_menu.then_some(question + 1)
}

fn pointer_column(line: &str) -> Option<usize> {
    let text = line.trim_start();
    text.strip_prefix(POINTERS).filter(|rest| rest.starts_with([' ', '◯', '◉'])).map(|_| line.len() - text.len())
}

fn is_question(line: &str) -> bool {
    let lower = line.to_lowercase();
    let invites = ["select", "choose", "pick", "arrow"].iter().any(|word| lower.contains(word));
    line.starts_with(['?', '◆']) || line.contains("? ") || line.ends_with('?') || invites
}

#[cfg(test)]
mod tests {
    use super::menu_length;

    fn length(screen: &str) -> Option<usize> {
        menu_length(&screen.lines().map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn a_menu_is_told_from_other_lines_with_a_pointer() {
        for menu in [
            "Is users created or renamed?\n❯ + users  create table\n  ~ accounts › users  rename table",
            "? Pick one (Use arrow keys)\n  red\n❯ green\n  blue\n↑↓ navigate • ⏎ select",
            "◆  Framework:\n│  ● Vanilla\n│  ○ Vue\n└",
            "Choose a branch\n> main\n  next",
            "? Pick some ›\nInstructions:\n    a: Toggle all\n◉   lint\n◯   test",
            "? Admin password [input is masked]\nctrl+t toggle visibility",
            "  ┌───────┐\n  │ Go on?  │\n  │ ┌───┐ │\n  │ └───┘ │\n  │ < Yes >  < No > │\n  └───────┘",
        ] {
            assert_eq!(length(&format!("loaded config\n{menu}")), Some(menu.lines().count()), "{menu}");
        }
        for other in [
            "> shop@1.0.0 test\n> vitest\n  RUN v3",
            " ❯ cart.test.js 1/3\n   ✓ adds",
            "  a ? b : c\n ❯ parse lib/a.js:1:1\n ❯ run lib/b.js:1:1\n FAIL  Tests failed.\n    press h",
            "Did you mean x?\n> 3 | let y;\n  4 | }",
            "? Name: shop\ninstalling",
            "● cart › adds\n● cart › removes",
            "? Pick one\n❯ red\n  blue\ncreating\ninstalling\nbuilding",
        ] {
            assert_eq!(length(other), None, "{other}");
        }
    }
}
