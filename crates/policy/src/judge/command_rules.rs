//! `Monitor(…)` deny and ask rules. They see through wrappers, folders and expansions.

use super::{Approval, Judge, Outcome, Stop};
use crate::Refusal;
use crate::expand::Field;
use crate::pattern::{Token, exact};
use crate::refusal::excerpt;
use crate::rules::{Argument, CommandPattern, Rule};
use tailcue_shell::{Analysis, Call, Part, RedirectKind, Role, Word};

/// What separates words in a command that is held in a string, in shell or in another language.
const SEPARATORS: &str = " \t\n;&|()<>[],=!`";

/// Whether a command is known to be what a rule names. If it only may be, a deny rule asks.
#[derive(Clone, Copy, PartialEq)]
enum Match {
    Sure,
    Possible,
}

fn argument(field: &Field) -> Argument {
    field.literal().map_or_else(|| Argument::Unknown(field.pattern()), Argument::Known)
}

/// Any number of words, with any text.
fn any_words() -> Argument {
    Argument::Unknown(vec![Token::Anything])
}

/// The words in an argument that may itself be a command, as in `watch 'git push'`.
///
/// Only a program that is known to start others is suspected of running what cannot be seen.
fn inner_words(field: &Field, starts_others: bool) -> Vec<Argument> {
    let Some(text) = field.literal() else {
        return vec![if starts_others { any_words() } else { Argument::Placeholder }];
    };
    let word = |word: &str| match starts_others && word.contains(['$', '{', '*', '?']) {
        true => Argument::Placeholder,
        false => Argument::Known(word.into()),
    };
    let unquoted = text.replace(['\'', '"', '\\'], "");
    unquoted.split(|c| SEPARATORS.contains(c)).filter(|word| !word.is_empty()).map(word).collect()
}

/// Whether the program may run commands that reach it on its input, where no rule can see them.
fn runs_input(call: &Call<'_>) -> bool {
    let command = call.command;
    let words = || call.arguments().iter().filter_map(Word::literal);
    let is_fed = !command.upstream.is_empty()
        || command.redirects.iter().any(|one| matches!(one.kind, RedirectKind::Heredoc | RedirectKind::HereString));
    match call.role() {
        Some(Role::Interprets) => {
            let names_input = |word: String| word == "-s" || word.starts_with("/dev/") || word.starts_with("/proc/");
            is_fed || words().any(names_input) || words().all(|word| word.starts_with('-'))
        }
        Some(Role::Elevates | Role::AddsArguments) => is_fed,
        _ => false,
    }
}

/// What a word may become, judging by its form alone.
fn shape(word: &Word) -> Vec<Token> {
    let mut tokens = Vec::new();
    for part in &word.parts {
        match part {
            Part::Literal(text) | Part::Quoted(text) => tokens.extend(exact(text)),
            Part::Parameter(one)
                if one.quoted && one.name != "@" && one.operator.is_empty() && one.subscript.is_none() =>
            {
                tokens.push(Token::Star);
            }
            Part::Tilde(_) | Part::Arithmetic(_) => tokens.push(Token::Star),
            _ => {
                tokens.push(Token::Anything);
                break;
            }
        }
    }
    tokens
}

/// The words joined, as they are and with the program's folder left out.
fn lines(words: &[Vec<Token>]) -> [Vec<Token>; 2] {
    let whole = words.join(&Token::Gap);
    let name = words.first().map_or(&[][..], Vec::as_slice);
    let folder = name.iter().rposition(|token| *token == Token::Char('/')).map_or(0, |slash| slash + 1);
    [whole.get(folder..).unwrap_or_default().to_vec(), whole]
}

fn first(rules: &[Rule], matches: impl Fn(&CommandPattern) -> bool) -> Option<&Rule> {
    rules.iter().find(|rule| rule.command().is_some_and(&matches))
}

impl Judge<'_> {
    /// Applies the deny and ask rules for which `matches` holds.
    fn apply(&mut self, shown: &str, kind: Match, matches: impl Fn(&CommandPattern) -> bool) -> Outcome {
        let shown = excerpt(shown);
        match first(&self.permissions.deny, &matches).map(Rule::text) {
            Some(rule) if kind == Match::Sure => {
                return Err(Stop::Refused(Refusal::Denied { subject: shown, rule: rule.into() }));
            }
            Some(rule) => self.ask(Approval::Saved, format!("`{shown}` may run what the rule `{rule}` denies.")),
            None => {}
        }
        if let Some(rule) = first(&self.permissions.ask, &matches).map(Rule::text) {
            self.ask(Approval::EachTime, format!("The rule `{rule}` asks about `{shown}`."));
        }
        Ok(())
    }

    fn restricting_patterns(&self) -> impl Iterator<Item = &CommandPattern> {
        self.permissions.deny.iter().chain(&self.permissions.ask).filter_map(Rule::command)
    }

    /// Applies the rules that are not one simple command, such as `Monitor(curl * | sh)`.
    pub(super) fn restrict_compound(&mut self, text: &Analysis) -> Outcome {
        let source = text.source();
        self.apply(source, Match::Sure, |pattern| pattern.matches_text(source))?;
        if !self.restricting_patterns().any(CommandPattern::is_compound) {
            return Ok(());
        }
        let mut commands = Vec::new();
        for text in text.all() {
            for call in text.calls() {
                for words in starts(&call) {
                    let variants = self.variables.fields(text, words)?;
                    commands.extend(variants.iter().map(|fields| fields.iter().map(argument).collect::<Vec<_>>()));
                }
            }
        }
        self.apply(source, Match::Possible, |pattern| pattern.may_be_among(&commands))
    }

    /// Applies the rules to a simple command, and to what each of its wrappers starts.
    pub(super) fn restrict(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        if self.restricting_patterns().next().is_none() {
            return Ok(());
        }
        let shown = text.text(&call.command.span);
        self.apply(shown, Match::Sure, |pattern| pattern.matches_text(shown))?;
        for words in starts(call) {
            self.spend(shown.len())?;
            self.apply(shown, Match::Sure, |pattern| pattern.covers(words, text.source(), 0))?;
            for fields in self.variables.fields(text, words)? {
                // No rule holds a NUL, so only a wildcard matches a word that is not known.
                let token = |field: &Field| exact(&field.literal().unwrap_or_else(|| "\0".into())).collect();
                let lines = lines(&fields.iter().map(token).collect::<Vec<_>>());
                self.spend(lines.iter().map(Vec::len).sum::<usize>() / 2)?;
                self.apply(shown, Match::Sure, |pattern| lines.iter().any(|line| pattern.overlaps(line)))?;
                let words: Vec<_> = fields.iter().map(argument).collect();
                self.apply(shown, Match::Sure, |pattern| {
                    pattern.loose().is_some_and(|own| own.surely_matches(&words))
                })?;
                self.apply(shown, Match::Possible, |pattern| pattern.loose().is_some_and(|own| own.may_match(&words)))?;
            }
            // A sourced file may have changed any variable, so the form of the words counts too.
            let lines = lines(&words.iter().map(shape).collect::<Vec<_>>());
            self.apply(shown, Match::Possible, |pattern| lines.iter().any(|line| pattern.overlaps(line)))?;
        }
        if let Some(at) = call.wrappers.iter().position(|wrapper| wrapper.role == Role::AddsArguments) {
            // The input can supply any argument, and so any command if what `xargs` starts is a wrapper or a shell.
            let starts_others = at + 1 < call.wrappers.len() || call.role().is_some();
            let program = call.name().filter(|_| !starts_others).map_or_else(any_words, Argument::Known);
            self.restrict_words(shown, &[program, Argument::Placeholder])?;
        }
        Ok(())
    }

    /// Looks for a command among the arguments of a program that is not read-only. Any such program
    /// may be a wrapper, as `uv run` and `docker exec` are.
    pub(super) fn restrict_arguments(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        if call.nested.is_some() || self.restricting_patterns().next().is_none() {
            return Ok(());
        }
        let shown = text.text(&call.command.span);
        if runs_input(call) {
            return self.restrict_words(shown, &[any_words()]);
        }
        let executes = |word: String| word.starts_with("-exec") || word.starts_with("-ok");
        let starts_others = match call.name().as_deref() {
            Some("find") => call.arguments().iter().any(|word| word.literal().is_some_and(executes)),
            _ => call.role().is_some(),
        };
        for fields in self.variables.fields(text, call.arguments())? {
            let mut words: Vec<_> = fields.iter().flat_map(|field| inner_words(field, starts_others)).collect();
            words.extend((call.role() == Some(Role::AddsArguments)).then_some(Argument::Placeholder));
            self.restrict_words(shown, &words)?;
        }
        Ok(())
    }

    fn restrict_words(&mut self, shown: &str, words: &[Argument]) -> Outcome {
        self.spend(words.len())?;
        self.apply(shown, Match::Possible, |pattern| pattern.loose().is_some_and(|own| own.may_match_anywhere(words)))
    }
}

/// The command's words, and those that each of its wrappers starts.
fn starts<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a [Word]> + use<'a> {
    let words = &call.command.words;
    let starts = [0].into_iter().chain(call.wrappers.iter().map(|wrapper| wrapper.words.end));
    starts.filter_map(|start| words.get(start..))
}
