//! Brace expansion, for the forms that every version of bash reads alike.

use super::field::Piece;
use super::{Budget, MAX_VARIANTS, TooComplex};
use tailcue_shell::{Part, Word};

/// Longer sequences are judged as "some numbers".
const MAX_SPELLED_OUT: u64 = 12;
/// Bash holds all the words of a sequence in memory.
const MAX_WORDS: u64 = 100_000;

#[derive(Clone)]
pub(super) enum Item<'a> {
    Part(&'a Part),
    Piece(Piece),
}

pub(super) struct Group<'a> {
    choices: Vec<Vec<Item<'a>>>,
    /// How many words it makes.
    count: u64,
}

/// The word as a row of choices. `None` if braces nest, or could form another expansion.
pub(super) fn groups(word: &Word) -> Option<Vec<Group<'_>>> {
    let single = |parts| Group { choices: vec![items(parts)], count: 1 };
    let mut rest = word.parts.as_slice();
    if !rest.iter().any(|part| matches!(part, Part::Brace(_))) {
        return Some(vec![single(rest)]);
    }
    let is_stable = |(index, part): (usize, &Part)| {
        let before_slash = matches!(rest.get(index + 1), Some(Part::Literal(text)) if text.starts_with('/'));
        match part {
            Part::Literal(text) => !text.contains(['$', '~']),
            Part::Quoted(text) => !text.contains('$'),
            Part::Tilde(_) => index == 0 && before_slash,
            Part::Parameter(parameter) => parameter.operator.is_empty() && before_slash,
            Part::Glob(_) | Part::Brace(_) => true,
            _ => false,
        }
    };
    if !rest.iter().enumerate().all(is_stable) {
        return None;
    }
    let mut groups = Vec::new();
    while let Some(open) = rest.iter().position(|part| *part == Part::Brace('{')) {
        let (before, after) = (rest.get(..open)?, rest.get(open + 1..)?);
        let close = after.iter().position(|part| *part == Part::Brace('}'))?;
        groups.extend([single(before), group(after.get(..close)?)?]);
        rest = after.get(close + 1..)?;
    }
    groups.push(single(rest));
    let words = groups.iter().try_fold(1_u64, |words, group| words.checked_mul(group.count))?;
    (words <= MAX_WORDS).then_some(groups)
}

fn items(parts: &[Part]) -> Vec<Item<'_>> {
    parts.iter().map(Item::Part).collect()
}

fn group(inside: &[Part]) -> Option<Group<'_>> {
    if let [Part::Literal(text)] = inside {
        return sequence(text);
    }
    let choices: Vec<_> = inside.split(|part| *part == Part::Brace(',')).map(items).collect();
    (choices.len() > 1 && !inside.contains(&Part::Brace('{'))).then_some(Group { count: choices.len() as u64, choices })
}

fn sequence(text: &str) -> Option<Group<'static>> {
    let ends: Vec<&str> = text.split("..").collect();
    let number = |end: &&str| end.parse::<u32>().ok().filter(|_| !end.starts_with('+'));
    let numbers: Vec<u32> = ends.iter().map(number).collect::<Option<_>>()?;
    let ([first, last] | [first, last, _]) = *numbers.as_slice() else { return None };
    let count = u64::from(first.abs_diff(last)) + 1;
    let choices = if count <= MAX_SPELLED_OUT && format!("{first}..{last}") == text && first <= last {
        (first..=last).map(|number| vec![Item::Piece(Piece::Bare(number.to_string()))]).collect()
    } else {
        vec![vec![Item::Piece(Piece::Numbers)]]
    };
    Some(Group { choices, count })
}

/// The words that the groups make, in order.
pub(super) fn expand<'a>(groups: &[Group<'a>], budget: &Budget) -> Result<Vec<Vec<Item<'a>>>, TooComplex> {
    let mut words = vec![Vec::new()];
    for Group { choices, .. } in groups {
        if words.len() * choices.len() > MAX_VARIANTS {
            return Err(TooComplex);
        }
        words = words.iter().flat_map(|word| choices.iter().map(move |one| [word.as_slice(), one].concat())).collect();
        budget.spend(words.iter().map(Vec::len).sum())?;
    }
    Ok(words)
}
