//! How a deny or ask rule matches a command whose words are not in the rule's order.
//!
//! Nothing is known here of any program's options. So a command *may* match when it has the rule's
//! program and, anywhere after it, each of its options and operands. It *surely* matches only when
//! the usual conventions for options leave no other likely reading.

use crate::pattern::{Token, exact, matches, overlap, starred};

/// More letters than this after one dash are taken for a word, as in `find -delete`.
const MAX_JOINED_FLAGS: usize = 4;

/// One word of a command, after expansion.
#[derive(Debug, Clone)]
pub(crate) enum Argument {
    Known(String),
    /// Text that fits this pattern. It may stand for a program too.
    Unknown(Vec<Token>),
    /// Any text, in a place where it is taken not to name a program.
    Placeholder,
}

/// One simple command of a rule.
#[derive(Debug, Clone)]
pub(crate) struct LoosePattern {
    program: Vec<Token>,
    /// Each option with its dashes. Joined flags are taken apart.
    options: Vec<String>,
    /// The other words, and the values of `--option=value`.
    operands: Vec<Vec<Token>>,
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && !matches!(word, "-" | "--")
}

/// The letters of `-rf`.
fn joined_flags(word: &str) -> Option<&str> {
    let letters = word.strip_prefix('-').filter(|letters| (1..=MAX_JOINED_FLAGS).contains(&letters.len()))?;
    letters.chars().all(|c| c.is_ascii_alphanumeric() && letters.matches(c).count() == 1).then_some(letters)
}

/// `-r` and `-f` for `-rf`. Any other option stays whole.
fn separate_flags(option: &str) -> Vec<String> {
    match joined_flags(option) {
        Some(letters) => letters.chars().map(|letter| format!("-{letter}")).collect(),
        None => vec![option.to_owned()],
    }
}

/// Drops what does not change the meaning of a path: `./build/` is `build`.
fn plain_path(word: &str) -> &str {
    let trimmed = word.trim_start_matches("./").trim_end_matches("/.").trim_end_matches('/');
    if trimmed.is_empty() { word.get(..1).unwrap_or(word) } else { trimmed }
}

/// A program's name as the most lenient file system compares it.
fn program_name(word: &str) -> String {
    let name = word.rsplit('/').next().unwrap_or(word).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

/// Whether `word` may give `option`: joined to other flags, shortened, lengthened, or in its long or short form.
fn may_give(word: &str, option: &str) -> bool {
    let name = |word: &str| word.trim_start_matches('-').split('=').next().unwrap_or_default().to_lowercase();
    let (given, wanted) = (name(word), name(option));
    let Some(initial) = wanted.chars().next().filter(|_| is_option(word) && !given.is_empty()) else { return false };
    let may_be_joined =
        !word.starts_with("--") && (wanted.len() == 1 || option.starts_with("--") && joined_flags(word).is_some());
    given.starts_with(&wanted) || wanted.starts_with(&given) || may_be_joined && given.contains(initial)
}

/// Whether two options are both long, both of single letters, or both words after one dash.
fn have_same_form(word: &str, option: &str) -> bool {
    word.starts_with("--") == option.starts_with("--") && (option.len() == 2 || word.len() > 2)
}

/// The pattern for an operand in a rule, or for the target of a redirection.
pub(super) fn operand(word: &str) -> Vec<Token> {
    if word.contains('*') {
        starred(word.trim_start_matches("./")).collect()
    } else {
        exact(plain_path(word)).collect()
    }
}

impl Argument {
    /// In a rule `for_any_program`, `-f` is not taken for `--force`: to most programs it means something else.
    fn may_be_option(&self, option: &str, for_any_program: bool) -> bool {
        match self {
            Self::Known(word) if for_any_program && !have_same_form(word, option) => false,
            Self::Known(word) => may_give(word, option),
            Self::Unknown(tokens) => overlap(tokens, &[Token::Char('-'), Token::Anything]),
            Self::Placeholder => true,
        }
    }

    pub(super) fn may_be_operand(&self, operand: &[Token]) -> bool {
        match self {
            Self::Known(word) => {
                // The value in `--namespace=prod`, `alias.p=push` or `-nprod`.
                let values = [
                    word.split_once('=').map(|(_, value)| value),
                    word.get(2..).filter(|_| is_option(word) && !word.starts_with("--")),
                ];
                values.into_iter().flatten().chain([word.as_str()]).any(|text| matches(operand, plain_path(text)))
            }
            Self::Unknown(tokens) => overlap(tokens, operand),
            Self::Placeholder => true,
        }
    }
}

impl LoosePattern {
    /// `None` if there are no words.
    pub(super) fn new(mut words: impl Iterator<Item = String>) -> Option<Self> {
        let program = words.next()?;
        // `scripts/*` must not become `*`.
        let program = if program.contains('*') { program } else { program_name(&program) };
        let mut pattern = Self { program: starred(&program).collect(), options: Vec::new(), operands: Vec::new() };
        for word in words.filter(|word| word != "*" && word != "--") {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            // `-rf*` and `--force*` name an option, with anything after it.
            let name = name.trim_end_matches('*');
            if !is_option(name) || name.contains('*') {
                pattern.operands.push(operand(&word));
                continue;
            }
            pattern.options.extend(separate_flags(name));
            pattern.operands.extend(value.map(|value| starred(plain_path(value)).collect()));
        }
        Some(pattern)
    }

    fn is_for_any_program(&self) -> bool {
        self.program.iter().all(|token| *token == Token::Anything)
    }

    pub(super) fn matches_every_command(&self) -> bool {
        self.is_for_any_program() && self.options.is_empty() && self.operands.is_empty()
    }

    fn is_program(&self, word: &str) -> bool {
        matches(&self.program, &program_name(word)) || matches(&self.program, word)
    }

    /// Whether the command `words` may be what the rule names.
    pub(crate) fn may_match(&self, words: &[Argument]) -> bool {
        self.may_match_within(words, 1)
    }

    /// Whether what the rule names may start at any of `words`.
    pub(crate) fn may_match_anywhere(&self, words: &[Argument]) -> bool {
        self.may_match_within(words, words.len())
    }

    /// Looks for the program among the first `starts` words. Only the first hit is tried, since it has the most arguments.
    fn may_match_within(&self, words: &[Argument], starts: usize) -> bool {
        let found = words.iter().take(starts).enumerate().find_map(|(at, word)| match word {
            Argument::Known(word) if self.is_program(word) => Some((at, None)),
            // `git-push` and `docker-compose` hold their first operand in their name.
            Argument::Known(word) if !self.operands.is_empty() => {
                let name = program_name(word);
                let (program, operand) = name.split_once('-')?;
                self.is_program(program).then(|| (at, Some(Argument::Known(operand.into()))))
            }
            Argument::Unknown(tokens) => {
                let name = tokens.rsplit(|token| *token == Token::Char('/')).next().unwrap_or_default();
                // A word that can split may hold the arguments too.
                overlap(name, &self.program)
                    .then(|| (at, tokens.contains(&Token::Anything).then_some(Argument::Placeholder)))
            }
            _ => None,
        });
        let Some((at, extra)) = found else { return false };
        let arguments = || words.iter().skip(at + 1).chain(&extra);
        self.options.iter().all(|option| arguments().any(|word| word.may_be_option(option, self.is_for_any_program())))
            && self.operands.iter().all(|operand| arguments().any(|word| word.may_be_operand(operand)))
    }

    /// Whether the command has the rule's options and starts with its operands, once other options are passed over.
    pub(crate) fn surely_matches(&self, words: &[Argument]) -> bool {
        let mut words =
            words.iter().map(|word| if let Argument::Known(word) = word { Some(word.as_str()) } else { None });
        if !words.next().flatten().is_some_and(|word| self.is_program(word)) {
            return false;
        }
        let mut options = Vec::new();
        let mut operands = self.operands.iter();
        let mut may_be_value = false;
        let mut options_ended = false;
        for word in words {
            let follows_option = std::mem::take(&mut may_be_value);
            match word {
                Some("--") if !options_ended => options_ended = true,
                Some(word) if is_option(word) && !options_ended => {
                    options.extend(separate_flags(word));
                    may_be_value = !word.contains('=') && !word.starts_with("--no-");
                }
                _ if follows_option => {}
                _ => {
                    if operands.next().is_some_and(|own| !word.is_some_and(|word| matches(own, plain_path(word)))) {
                        return false;
                    }
                }
            }
        }
        operands.next().is_none() && self.options.iter().all(|option| options.contains(option))
    }
}
