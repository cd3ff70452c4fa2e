//! `Monitor(…)` deny and ask rules. They see through wrappers, folders and expansions.

use super::{Approval, Judge, Outcome, Stop};
use crate::Refusal;
use crate::expand::Field;
use crate::pattern::{Token, exact};
use crate::refusal::excerpt;
use crate::rules::{CommandPattern, Rule};
use tailcue_shell::{Analysis, Call, Part, Word};

/// Programs that take a command among their arguments, in a form that is not parsed.
const LAUNCHERS: &str = "env sudo doas su xargs watch find parallel flock chroot script strace ssh nice nohup \
    timeout stdbuf setsid time exec command builtin eval trap alias bash sh dash zsh ksh busybox";
/// Programs that, with no literal string, run commands from a file or their input.
const SHELLS: &[&str] = &["bash", "sh", "dash", "ash", "zsh", "ksh"];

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
    /// Applies the rules for which `matches` holds. If it is not `sure`, a deny rule only asks.
    fn apply(&mut self, shown: &str, sure: bool, matches: impl Fn(&CommandPattern) -> bool) -> Outcome {
        let shown = excerpt(shown);
        match first(&self.permissions.deny, &matches).map(Rule::text) {
            Some(rule) if sure => return Err(Stop::Refused(Refusal::Denied { subject: shown, rule: rule.into() })),
            Some(rule) => self.ask(Approval::Saved, format!("`{shown}` may run what the rule `{rule}` denies.")),
            None => {}
        }
        if let Some(rule) = first(&self.permissions.ask, &matches).map(Rule::text) {
            self.ask(Approval::EachTime, format!("The rule `{rule}` asks about `{shown}`."));
        }
        Ok(())
    }

    /// Applies the rules that are not one simple command.
    pub(super) fn restrict_text(&mut self, source: &str) -> Outcome {
        self.apply(source, true, |pattern| pattern.matches_text(source))
    }

    pub(super) fn restrict(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        if !self.permissions.deny.iter().chain(&self.permissions.ask).any(|rule| rule.command().is_some()) {
            return Ok(());
        }
        let (command, shown) = (call.command, text.text(&call.command.span));
        self.restrict_text(shown)?;
        for start in [0].into_iter().chain(call.wrappers.iter().map(|wrapper| wrapper.words.end)) {
            let words = command.words.get(start..).unwrap_or_default();
            self.spend(shown.len())?;
            self.apply(shown, true, |pattern| pattern.covers(words, text.source(), 0))?;
            for fields in self.variables.fields(text, words)? {
                // No rule holds a NUL, so only a wildcard matches a word that is not known.
                let token = |field: &Field| exact(&field.literal().unwrap_or_else(|| "\0".into())).collect();
                let lines = lines(&fields.iter().map(token).collect::<Vec<_>>());
                self.spend(lines.iter().map(Vec::len).sum::<usize>() / 2)?;
                self.apply(shown, true, |pattern| lines.iter().any(|line| pattern.overlaps(line)))?;
            }
            let lines = lines(&words.iter().map(shape).collect::<Vec<_>>());
            self.apply(shown, false, |pattern| lines.iter().any(|line| pattern.overlaps(line)))?;
        }
        if call.wrappers.iter().any(|wrapper| wrapper.name == "xargs") {
            let words = call.program().into_iter().chain(call.arguments()).map(shape).take(1);
            let lines = lines(&words.chain([vec![Token::Anything]]).collect::<Vec<_>>());
            self.apply(shown, false, |pattern| lines.iter().any(|line| pattern.overlaps(line)))?;
        }
        self.restrict_launched(call, shown)
    }

    fn restrict_launched(&mut self, call: &Call<'_>, shown: &str) -> Outcome {
        let name = call.name().unwrap_or_default();
        let has =
            |wanted: &dyn Fn(&str) -> bool| call.arguments().iter().filter_map(Word::literal).any(|text| wanted(&text));
        if call.nested.is_some()
            || !LAUNCHERS.split_ascii_whitespace().any(|launcher| launcher == name)
            || name == "find" && !has(&|text| text.starts_with("-exec") || text.starts_with("-ok"))
        {
            return Ok(());
        }
        let mut line = call.arguments().iter().map(shape).collect::<Vec<_>>().join(&Token::Gap);
        if SHELLS.contains(&name.as_str()) && !has(&|text| !text.starts_with('-')) {
            line = vec![Token::Anything];
        }
        // Once with shell syntax as word boundaries, and once with slashes too, for a program's folder.
        for separators in [" \t\n;&|()='\"", " \t\n;&|()='\"/"] {
            let split = |token: &Token| match token {
                Token::Char(c) if separators.contains(*c) => Token::Gap,
                Token::Star => Token::Anything,
                other => other.clone(),
            };
            let mut line: Vec<Token> = line.iter().map(split).collect();
            line.dedup_by(|a, b| *a == Token::Gap && *b == Token::Gap);
            self.apply(shown, false, |pattern| pattern.overlaps_tail(&line))?;
        }
        Ok(())
    }
}
