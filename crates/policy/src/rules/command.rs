//! The command in a `Monitor(…)` rule.

use super::loose::{Argument, LoosePattern, operand};
use crate::pattern::{Token, exact, matches, overlap, starred, wildcard};
use tailcue_shell::{Assignment, Part, Redirect, RedirectKind, Word, parse};

/// What follows a prefix of whole words.
const MORE_WORDS: [Token; 3] = [Token::Optional, Token::Gap, Token::Anything];

/// A pattern for simple commands, or for the exact text of anything else.
#[derive(Debug, Clone)]
pub(crate) struct CommandPattern {
    text: String,
    /// The rule as a pattern for text, with no regard to shell syntax.
    as_text: Vec<Token>,
    /// `None` unless the rule is one simple command.
    simple: Option<Simple>,
    /// Each simple command in the rule, as deny and ask rules read it.
    loose: Vec<LoosePattern>,
    /// The kind and target of each redirection in the rule.
    redirects: Vec<(RedirectKind, Vec<Token>)>,
    /// `NAME=` for each variable that the rule sets.
    assigned: Vec<String>,
}

#[derive(Debug, Clone, Default)]
struct Simple {
    words: Vec<Vec<Token>>,
    /// Any further words match.
    open: bool,
    /// It has no assignment, redirection, operator or comment.
    is_only_words: bool,
    assignments: Vec<Vec<Token>>,
    /// The targets of its redirections, and whether each is written.
    redirects: Vec<(bool, Vec<Token>)>,
}

/// The parts of a whole command, wherever in it they stand.
pub(crate) struct Parts<'a> {
    pub source: &'a str,
    /// The words of each simple command, and of what each wrapper starts.
    pub commands: Vec<Vec<Argument>>,
    /// The kind and target of each redirection.
    pub redirects: Vec<(RedirectKind, Argument)>,
}

/// A word with its quoting removed and its expansions as written.
fn written(word: &Word, source: &str) -> String {
    let text = |part: &Part| match part {
        Part::Literal(text) | Part::Quoted(text) => Some(text.clone()),
        Part::Glob(c) | Part::Brace(c) => Some(c.to_string()),
        Part::Tilde(user) => Some(format!("~{user}")),
        _ => None,
    };
    let plain: Option<String> = word.parts.iter().map(text).collect();
    plain.unwrap_or_else(|| source.get(word.span.clone()).unwrap_or_default().to_owned())
}

/// A command's word as an allow rule sees it.
fn subject(word: &Word, source: &str) -> Vec<Token> {
    exact(&written(word, source)).collect()
}

impl Simple {
    fn new(text: &str) -> Option<Self> {
        let stem = text.strip_suffix(":*").or_else(|| text.strip_suffix(" *"));
        let open = stem.is_some() || !text.contains('*');
        let text = stem.unwrap_or(text).trim_end();
        if text.is_empty() {
            return Some(Self { open, is_only_words: true, ..Self::default() });
        }
        let script = parse(text).ok()?;
        let [command] = script.commands.as_slice() else { return None };
        let tokens = |word: &Word| starred(&written(word, text)).collect::<Vec<_>>();
        if script.last_command.is_none() || command.words.is_empty() {
            return None;
        }
        let assignment = |one: &Assignment| exact(&format!("{}=", one.name)).chain(tokens(&one.value)).collect();
        let redirect = |one: &Redirect| (one.kind == RedirectKind::Write, tokens(&one.target));
        Some(Self {
            words: command.words.iter().map(tokens).collect(),
            open,
            is_only_words: command.span == (0..text.len())
                && command.assignments.is_empty()
                && command.redirects.is_empty(),
            assignments: command.assignments.iter().map(assignment).collect(),
            redirects: command.redirects.iter().map(redirect).collect(),
        })
    }

    /// The pattern for a command's words. `by_base_name` leaves out the program's folder.
    fn tokens(&self, by_base_name: bool) -> Vec<Token> {
        let Some((name, arguments)) = self.words.split_first() else {
            return vec![Token::Anything];
        };
        let is_plain = by_base_name && !name.contains(&Token::Anything);
        let base = name.rsplit(|token| is_plain && *token == Token::Char('/')).next();
        let mut tokens = base.unwrap_or(name).to_vec();
        tokens.extend(arguments.iter().flat_map(|word| [Token::Gap].into_iter().chain(word.iter().cloned())));
        if self.open {
            tokens.extend(MORE_WORDS);
        }
        tokens
    }
}

impl CommandPattern {
    pub(crate) fn new(text: &str) -> Self {
        let stem = text.strip_suffix(":*").unwrap_or(text);
        let script = parse(stem).unwrap_or_default();
        let mut pattern = Self::with_no_more_words(text);
        pattern.simple = Simple::new(text);
        if stem != text || !pattern.is_only_words() && !text.ends_with(" *") {
            pattern.as_text = wildcard(&format!("{stem} *"));
        }
        let mut redirects = script.compound_redirects;
        for command in script.commands {
            pattern.loose.extend(LoosePattern::new(command.words.iter().map(|word| written(word, stem))));
            pattern.assigned.extend(command.assignments.iter().map(|assignment| format!("{}=", assignment.name)));
            redirects.extend(command.redirects);
        }
        pattern.redirects = redirects.iter().map(|one| (one.kind, operand(&written(&one.target, stem)))).collect();
        pattern
    }

    /// Unlike a prefix of words, this matches only the command itself.
    pub(crate) fn with_no_more_words(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            as_text: wildcard(text),
            simple: Simple::new(text).map(|simple| Simple { open: false, ..simple }),
            loose: Vec::new(),
            redirects: Vec::new(),
            assigned: Vec::new(),
        }
    }

    /// Whether the rule is one program with its arguments. Any other rule denies only what matches it as text.
    pub(crate) fn is_only_words(&self) -> bool {
        self.simple.as_ref().is_some_and(|simple| simple.is_only_words)
    }

    /// The rule as deny and ask rules read it, if it is only words.
    pub(crate) fn loose(&self) -> Option<&LoosePattern> {
        self.loose.first().filter(|_| self.is_only_words())
    }

    /// Whether a command may have each program, redirection and variable that the rule names.
    pub(crate) fn may_be_among(&self, parts: &Parts<'_>) -> bool {
        let names_something = !self.loose.iter().all(LoosePattern::matches_every_command)
            || !self.redirects.is_empty()
            || !self.assigned.is_empty();
        let has_redirect = |(kind, target): &(RedirectKind, Vec<Token>)| {
            parts.redirects.iter().any(|(given, argument)| given == kind && argument.may_be_operand(target))
        };
        names_something
            && self.loose.iter().all(|own| parts.commands.iter().any(|words| own.may_match(words)))
            && self.redirects.iter().all(has_redirect)
            && self.assigned.iter().all(|name| parts.source.contains(name))
    }

    /// Whether the rule spells out this whole command.
    pub(crate) fn is_exactly(&self, command: &str) -> bool {
        self.text == command
    }

    /// Whether the rule matches this text, with no regard to shell syntax.
    pub(crate) fn matches_text(&self, text: &str) -> bool {
        matches(&self.as_text, text)
    }

    /// Whether the rule matches some command that `words` stands for, whatever the program's folder.
    pub(crate) fn overlaps(&self, words: &[Token]) -> bool {
        self.simple
            .as_ref()
            .is_some_and(|simple| [false, true].iter().any(|base| overlap(&simple.tokens(*base), words)))
    }

    /// Whether the rule allows `words`. It must spell out at least `spelled` of them.
    pub(crate) fn covers(&self, words: &[Word], source: &str, spelled: usize) -> bool {
        self.simple.as_ref().is_some_and(|simple| {
            let words: Vec<Vec<Token>> = words.iter().map(|word| subject(word, source)).collect();
            simple.words.len() >= spelled && overlap(&simple.tokens(false), &words.join(&Token::Gap))
        })
    }

    /// Whether the rule names this program and nothing after it.
    pub(crate) fn names_only(&self, word: &Word, source: &str) -> bool {
        self.simple.as_ref().is_some_and(|simple| simple.words == [subject(word, source)])
    }

    /// Whether one of the rule's words is exactly this one.
    pub(crate) fn names_word(&self, word: &Word, source: &str) -> bool {
        self.simple.as_ref().is_some_and(|simple| simple.words.contains(&subject(word, source)))
    }

    /// Whether the rule names this variable, before the program or after `env`, with a value that fits.
    pub(crate) fn names_assignment(&self, name: &str, assignment: &str) -> bool {
        let start: Vec<_> = exact(&format!("{name}=")).collect();
        let mut named = self.simple.iter().flat_map(|simple| simple.assignments.iter().chain(&simple.words));
        named.any(|own| own.starts_with(&start) && matches(own, assignment))
    }

    /// Whether the rule has a redirection of this kind with exactly this target.
    pub(crate) fn names_redirect(&self, writes: bool, target: &Word, source: &str) -> bool {
        self.simple.as_ref().is_some_and(|simple| simple.redirects.contains(&(writes, subject(target, source))))
    }
}
