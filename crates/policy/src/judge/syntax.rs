//! What is no simple command: words, redirections, loops, functions, arithmetic and `[[ … ]]`.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::expand::{is_understood, may_set};
use crate::refusal::excerpt;
use crate::rules::CommandPattern;
use tailcue_shell::{Analysis, Conditional, Dialect, Redirect, RedirectKind, Word};

const NUMBER_COMPARISONS: &[&str] = &["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

impl<'a> Judge<'a> {
    /// Judges the loops, functions, arithmetic and conditionals of a script.
    pub(super) fn constructs(&mut self, text: &'a Analysis) -> Outcome {
        let script = text.script();
        if text.dialect() == Dialect::Posix && script.bash_only {
            self.may_run_hidden_code("The string uses bash syntax, which `sh` may read differently.".into());
        }
        if let Some(function) = script.functions.first() {
            self.may_run_hidden_code(format!("The function `{}` can change what runs.", excerpt(&function.name)));
        }
        for each in &script.loops {
            // `select` also sets `REPLY`, to whatever it reads.
            let is_select = text.text(&each.span).starts_with('s');
            if is_select || !may_set(&each.variable, None, self.environment) {
                self.doubt(Some(format!("Setting `{}` can change what runs.", excerpt(&each.variable))));
            }
        }
        for expression in &script.arithmetic {
            if !self.variables.is_plain_arithmetic(text, expression)? {
                let shown = excerpt(text.text(&expression.span));
                self.may_run_hidden_code(format!(
                    "Evaluating `{shown}` can run code, as it may hold more than numbers."
                ));
            }
        }
        for conditional in &script.conditionals {
            self.conditional(text, conditional)?;
        }
        let loop_words = script.loops.iter().flat_map(|each| each.words.iter().flatten());
        for word in loop_words.clone() {
            for field in self.variables.fields(text, std::slice::from_ref(word))?.iter().flatten() {
                let doubt = self.listed_by_glob(field)?;
                self.doubt(doubt);
            }
        }
        for word in script.heredocs.iter().chain(&script.case_words).chain(&script.arithmetic).chain(loop_words) {
            let doubt = self.word(text, word);
            self.doubt(doubt);
        }
        Ok(())
    }

    fn conditional(&mut self, text: &'a Analysis, conditional: &Conditional) -> Outcome {
        let words = &conditional.words;
        for (index, word) in words.iter().enumerate() {
            let doubt = self.word(text, word);
            self.doubt(doubt);
            let operator = word.literal().unwrap_or_default();
            let mut evaluates = matches!(operator.as_str(), "-v" | "-R");
            if NUMBER_COMPARISONS.contains(&operator.as_str()) {
                for side in [index.wrapping_sub(1), index + 1].iter().filter_map(|side| words.get(*side)) {
                    evaluates |= !self.variables.is_number(text, side)?;
                }
            } else if operator.len() == 2 && operator.starts_with('-') && !operator.ends_with(['n', 'z']) {
                let operand = words.get(index + 1..index + 2).unwrap_or_default();
                for field in self.variables.fields(text, operand)?.iter().flatten() {
                    let doubt = self.read_field(field, Access::NAME)?;
                    self.doubt(doubt);
                }
            }
            if evaluates {
                self.may_run_hidden_code(format!("`{operator}` in `[[ … ]]` can run code hidden in its operand."));
            }
        }
        Ok(())
    }

    /// Asks about a word that may run code. Returns the doubt that it shows the environment.
    pub(super) fn word(&mut self, text: &Analysis, word: &Word) -> Doubt {
        if !is_understood(word) {
            self.may_run_hidden_code(format!(
                "What `{}` expands to cannot be checked.",
                excerpt(text.text(&word.span))
            ));
        }
        let name = self.variables.inherited(word).filter(|_| self.checks_reads)?;
        Some(format!("`${}` comes from the environment and may hold a secret.", excerpt(name)))
    }

    /// The doubt about a redirection, unless `rule` spells it out.
    pub(super) fn redirect(
        &mut self,
        text: &Analysis,
        redirect: &Redirect,
        rule: Option<&CommandPattern>,
    ) -> Outcome<Doubt> {
        let shown = excerpt(text.text(&redirect.span));
        if redirect.variable.is_some() {
            return Ok(Some(format!("`{shown}` sets a variable.")));
        }
        let writes = match redirect.kind {
            RedirectKind::Duplicate | RedirectKind::Heredoc => return Ok(None),
            RedirectKind::HereString => return Ok(self.word(text, &redirect.target)),
            kind => kind == RedirectKind::Write,
        };
        let mut doubt = self.word(text, &redirect.target);
        for fields in self.variables.fields(text, std::slice::from_ref(&redirect.target))? {
            // `sh` neither splits nor globs a target, and bash opens nothing unless one word is left.
            if fields.len() > 1 {
                doubt = doubt.or(Some(format!("The target of `{shown}` is not one word.")));
            }
            for field in &fields {
                doubt = doubt.or(self.read_field(field, Access::CONTENT)?);
            }
        }
        if writes && redirect.target.literal().as_deref() != Some("/dev/null") {
            doubt = Some(format!("`{shown}` writes to a file."));
        }
        Ok(doubt.filter(|_| !rule.is_some_and(|rule| rule.names_redirect(writes, &redirect.target, text.source()))))
    }
}
