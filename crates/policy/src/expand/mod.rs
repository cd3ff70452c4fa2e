//! Works out what words may become, without running anything.
//!
//! A variable stands for every value that the command gives it anywhere, so the result may hold
//! words that never occur, but misses none that can.

mod braces;
mod field;
mod names;
mod order;
mod variables;

pub(crate) use field::Field;
pub(crate) use names::{may_export, may_set};
pub(crate) use order::certain_commands;
pub(crate) use variables::{Variables, assigned_word, read_names};

use field::Piece;
use std::cell::Cell;
use tailcue_shell::{Analysis, Parameter, Part, Word};

/// The most variants of one word or command that are judged.
const MAX_VARIANTS: usize = 256;

/// There are too many cases to judge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TooComplex;

/// The work that one check may still do.
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub(crate) fn new(steps: usize) -> Self {
        Self(Cell::new(steps))
    }

    pub(crate) fn spend(&self, steps: usize) -> Result<(), TooComplex> {
        let left = self.0.get();
        self.0.set(left.saturating_sub(steps));
        if steps <= left { Ok(()) } else { Err(TooComplex) }
    }
}

/// The variants of some text.
type Variants = Vec<Vec<Piece>>;

/// Each of `starts` followed by each of `ends`.
fn product(mut starts: Variants, ends: &Variants, budget: &Budget) -> Result<Variants, TooComplex> {
    let size = |variants: &Variants| variants.iter().flatten().map(Piece::size).sum::<usize>();
    budget.spend(size(ends) * starts.len() + 1)?;
    if let [end] = ends.as_slice() {
        for start in &mut starts {
            start.extend_from_slice(end);
        }
        return Ok(starts);
    } else if starts.len() * ends.len() > MAX_VARIANTS {
        return Err(TooComplex);
    }
    budget.spend(size(&starts) * ends.len())?;
    Ok(starts.iter().flat_map(|start| ends.iter().map(move |end| [start.as_slice(), end].concat())).collect())
}

/// Whether bash does nothing with `word` that this module cannot follow.
pub(crate) fn is_understood(word: &Word) -> bool {
    braces::groups(word).is_some()
        && word.parts.iter().all(|part| match part {
            Part::Parameter(parameter) => {
                parameter.prefix != Some('!')
                    && parameter.subscript.is_none()
                    && !matches!(parameter.operator, "@" | "*" | "=" | ":=")
                    && is_understood(&parameter.operand)
            }
            Part::Glob(c) => "*?[".contains(*c),
            Part::Array(_) => false,
            _ => true,
        })
}

impl Variables<'_> {
    /// Each list of arguments that `words` may become.
    pub(crate) fn fields(&self, text: &Analysis, words: &[Word]) -> Result<Vec<Vec<Field>>, TooComplex> {
        let mut variants = vec![Vec::new()];
        for word in words {
            let Some(groups) = braces::groups(word) else {
                variants = product(variants, &vec![vec![Piece::Words, Piece::Split]], &self.budget)?;
                continue;
            };
            for parts in braces::expand(&groups, &self.budget)? {
                variants = product(variants, &self.pieces(text, word, &parts, true)?, &self.budget)?;
                for variant in &mut variants {
                    variant.push(Piece::Split);
                }
            }
        }
        Ok(variants.iter().map(|pieces| Field::split(pieces)).collect())
    }

    /// The values of a word that is neither split nor globbed.
    fn scalar(&self, text: &Analysis, word: &Word) -> Result<Variants, TooComplex> {
        self.pieces(text, word, &word.parts.iter().map(braces::Item::Part).collect::<Vec<_>>(), false)
    }

    fn pieces(
        &self,
        text: &Analysis,
        word: &Word,
        items: &[braces::Item],
        splits: bool,
    ) -> Result<Variants, TooComplex> {
        let mut variants = vec![Vec::new()];
        for (index, item) in items.iter().enumerate() {
            let piece = match item {
                braces::Item::Piece(piece) => piece.clone(),
                braces::Item::Part(part) => match part {
                    Part::Literal(text) if splits => Piece::Bare(text.clone()),
                    Part::Literal(text) | Part::Quoted(text) => Piece::Quoted(text.clone()),
                    Part::Glob(c) if splits => Piece::Wild(*c),
                    Part::Glob(c) | Part::Brace(c) => Piece::Quoted(c.to_string()),
                    Part::Arithmetic(_) => Piece::Number,
                    Part::Tilde(user) if user.is_empty() && index == 0 && ends_tilde(word.parts.get(1)) => self.home(),
                    Part::Tilde(_) | Part::Bytes => Piece::Unknown,
                    Part::Substitution(_) | Part::Array(_) => Piece::Words,
                    Part::Parameter(parameter) => {
                        let mut values = self.parameter(text, word.span.start, parameter)?;
                        if splits && !parameter.quoted {
                            values =
                                values.iter().map(|value| value.iter().flat_map(Piece::unquoted).collect()).collect();
                        } else {
                            for value in &mut values {
                                value.push(Piece::Quoted(String::new()));
                            }
                        }
                        variants = product(variants, &values, &self.budget)?;
                        continue;
                    }
                },
            };
            variants = product(variants, &vec![vec![piece]], &self.budget)?;
        }
        Ok(variants)
    }

    fn parameter(&self, text: &Analysis, at: usize, parameter: &Parameter) -> Result<Variants, TooComplex> {
        // `"$@"` is many words even in quotes, and so is whatever holds it.
        let plain = |word: &Word| word.parts.iter().all(|part| matches!(part, Part::Literal(_) | Part::Quoted(_)));
        if parameter.name == "@" || parameter.subscript.is_some() || parameter.prefix == Some('!') {
            return Ok(vec![vec![Piece::Words]]);
        } else if parameter.prefix == Some('#') {
            return Ok(vec![vec![Piece::Number]]);
        }
        let default = parameter.operand.literal().filter(|text| !text.contains(['~', '\\', '\'', '"', '*', '?', '[']));
        Ok(match (parameter.operator, default) {
            ("", _) => self.values(text, at, &parameter.name)?,
            (":-" | "-", Some(default)) if !default.is_empty() && !default.contains(char::is_whitespace) => {
                [self.values(text, at, &parameter.name)?, vec![vec![Piece::Quoted(default)]]].concat()
            }
            (":-" | "-" | ":+" | "+", _) if !plain(&parameter.operand) => vec![vec![Piece::Words]],
            _ => vec![vec![Piece::Unknown]],
        })
    }
}

/// Whether a `~` before `next` stands alone, and so is the home folder.
fn ends_tilde(next: Option<&Part>) -> bool {
    next.is_none_or(|part| matches!(part, Part::Literal(text) if text.starts_with('/')))
}
