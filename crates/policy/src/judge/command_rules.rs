//! `Monitor(…)` deny and ask rules. They see through wrappers, folders and expansions.

use super::findings::Outcome;
use super::state::Judge;
use crate::expand::Field;
use crate::limits::Match;
use crate::pattern::{Token, exact};
use crate::refusal::excerpt;
use crate::rules::{Argument, CommandPattern, Parts};
use tailcue_shell::{Analysis, Call, Part, RedirectKind, Role, Word};

/// What separates words in a command that is held in a string, in shell or in another language.
const SEPARATORS: &str = " \t\n;&|()<>[],=!`";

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
    let word = |word: &str| {
        let may_expand = starts_others && word.contains(['$', '{', '*', '?']);
        if may_expand { Argument::Placeholder } else { Argument::Known(word.into()) }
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
    let is_plain_glob =
        word.parts.iter().all(|part| matches!(part, Part::Literal(_) | Part::Quoted(_) | Part::Glob(_)));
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
                // Each word that a glob makes has the same start.
                tokens.push(if is_plain_glob { Token::Star } else { Token::Anything });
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

impl Judge<'_> {
    /// Applies the limits for which `matches` finds a match. `from` is the word at which the command in question
    /// starts, which lies behind any wrappers.
    fn apply_limits(
        &mut self,
        text: &Analysis,
        call: &Call<'_>,
        from: usize,
        matches: impl Fn(&CommandPattern) -> Option<Match>,
    ) -> Outcome {
        let span = &call.command.span;
        let start = call.command.words.get(from).map_or(span.start, |word| word.span.start);
        let from_program = text.text(&(start..span.end));
        let written = if from == 0 { text.text(span) } else { from_program };
        for limit in &self.limits.commands {
            let found = matches(&limit.pattern).and_then(|found| limit.after_exceptions(found, written, from_program));
            if let Some(found) = found {
                self.enforce(limit.effect, found, &limit.label, &excerpt(text.text(span)))?;
            }
        }
        Ok(())
    }

    /// Applies the rules that are more than words, such as `Monitor(curl * | sh)` and `Monitor(* > .env)`.
    pub(super) fn limit_script(&mut self, text: &Analysis) -> Outcome {
        let limits: Vec<_> = self.limits.commands.iter().filter(|limit| !limit.pattern.is_only_words()).collect();
        if limits.is_empty() {
            return Ok(());
        }
        let source = text.source();
        let parts = self.parts(text)?;
        for limit in limits {
            let found = if limit.pattern.matches_text(source) {
                Match::Sure
            } else if limit.pattern.may_be_among(&parts) {
                Match::Possible
            } else {
                continue;
            };
            if let Some(found) = limit.after_exceptions(found, source, source) {
                self.enforce(limit.effect, found, &limit.label, &excerpt(source))?;
            }
        }
        Ok(())
    }

    fn parts<'t>(&self, whole: &'t Analysis) -> Outcome<Parts<'t>> {
        let mut parts = Parts { source: whole.source(), commands: Vec::new(), redirects: Vec::new() };
        for text in whole.all() {
            let mut redirects: Vec<_> = text.script().compound_redirects.iter().collect();
            for call in text.calls() {
                redirects.extend(&call.command.redirects);
                for (_, words) in starts(&call) {
                    let variants = self.variables.fields(text, words)?;
                    parts.commands.extend(variants.iter().map(|fields| fields.iter().map(argument).collect()));
                }
            }
            for redirect in redirects.iter().filter(|one| one.target.literal().as_deref() != Some("/dev/null")) {
                let targets = self.variables.fields(text, std::slice::from_ref(&redirect.target))?;
                parts.redirects.extend(targets.iter().flatten().map(|target| (redirect.kind, argument(target))));
            }
        }
        Ok(parts)
    }

    /// Applies the rules to a simple command, and to what each of its wrappers starts.
    pub(super) fn limit_command(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        if self.limits.commands.is_empty() {
            return Ok(());
        }
        let shown = text.text(&call.command.span);
        // A lone assignment runs nothing, so a rule for every program is not about it.
        let only_assigns = call.command.words.is_empty() && call.command.redirects.is_empty();
        self.apply_limits(text, call, 0, |pattern| {
            let applies = !only_assigns || !pattern.is_only_words();
            (applies && pattern.matches_text(shown)).then_some(Match::Sure)
        })?;
        if only_assigns {
            return Ok(());
        }
        for (from, words) in starts(call) {
            self.spend(shown.len())?;
            // A sourced file may have changed any variable, so the form of the words counts too.
            let shapes = lines(&words.iter().map(shape).collect::<Vec<_>>());
            for fields in self.variables.fields(text, words)? {
                // No rule holds a NUL, so only a wildcard matches a word that is not known.
                let token = |field: &Field| exact(&field.literal().unwrap_or_else(|| "\0".into())).collect();
                let lines = lines(&fields.iter().map(token).collect::<Vec<_>>());
                self.spend(lines.iter().map(Vec::len).sum::<usize>() / 2)?;
                let arguments: Vec<_> = fields.iter().map(argument).collect();
                self.apply_limits(text, call, from, |pattern| {
                    if !pattern.is_only_words() {
                        None
                    } else if pattern.covers(words, text.source(), 0)
                        || lines.iter().any(|line| pattern.overlaps(line))
                        || pattern.loose().is_some_and(|loose| loose.surely_matches(&arguments))
                    {
                        Some(Match::Sure)
                    } else if pattern.loose().is_some_and(|loose| loose.may_match(&arguments))
                        || shapes.iter().any(|line| pattern.overlaps(line))
                    {
                        Some(Match::Possible)
                    } else {
                        None
                    }
                })?;
            }
        }
        if let Some(at) = call.wrappers.iter().position(|wrapper| wrapper.role == Role::AddsArguments) {
            // The input can supply any argument, and so any command if what `xargs` starts is a wrapper or a shell.
            let starts_others = at + 1 < call.wrappers.len() || call.role().is_some();
            let program = call.name().filter(|_| !starts_others).map_or_else(any_words, Argument::Known);
            self.limit_words(text, call, &[program, Argument::Placeholder])?;
        }
        Ok(())
    }

    /// Looks for a command among the arguments of a program that is not read-only. Any such program
    /// may be a wrapper, as `uv run` and `docker exec` are.
    pub(super) fn limit_arguments(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        if call.nested.is_some() || self.limits.commands.is_empty() {
            return Ok(());
        }
        if runs_input(call) {
            return self.limit_words(text, call, &[any_words()]);
        }
        let executes = |word: String| word.starts_with("-exec") || word.starts_with("-ok");
        let starts_others = match call.name().as_deref() {
            Some("find") => call.arguments().iter().any(|word| word.literal().is_some_and(executes)),
            _ => call.role().is_some(),
        };
        for fields in self.variables.fields(text, call.arguments())? {
            let mut words: Vec<_> = fields.iter().flat_map(|field| inner_words(field, starts_others)).collect();
            if call.role() == Some(Role::AddsArguments) {
                words.push(Argument::Placeholder);
            }
            self.limit_words(text, call, &words)?;
        }
        Ok(())
    }

    fn limit_words(&mut self, text: &Analysis, call: &Call<'_>, words: &[Argument]) -> Outcome {
        self.spend(words.len())?;
        self.apply_limits(text, call, call.program_index(), |pattern| {
            pattern.loose()?.may_match_anywhere(words).then_some(Match::Possible)
        })
    }
}

/// The command's words, and those that each of its wrappers starts, each with the index of the first.
fn starts<'a>(call: &Call<'a>) -> impl Iterator<Item = (usize, &'a [Word])> + use<'a> {
    let words = &call.command.words;
    let starts = [0].into_iter().chain(call.wrappers.iter().map(|wrapper| wrapper.words.end));
    starts.filter_map(|start| Some((start, words.get(start..)?)))
}
