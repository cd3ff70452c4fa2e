//! One simple command: is it read-only, and if not, does an allow rule cover it?

use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::expand::{Field, assigned_word, may_export, may_set};
use crate::programs::{self, Search, Usage};
use crate::refusal::excerpt;
use crate::rules::CommandPattern;
use tailcue_shell::{Analysis, Call, Role, is_builtin};

/// The table's reasons are clauses.
fn sentence(reason: &str) -> String {
    let reason: String = reason.chars().map(|c| if c.is_control() { ' ' } else { c }).take(300).collect();
    format!("{}.", reason.trim_end_matches('.'))
}

fn look_up(name: &str, fields: &[Field]) -> Result<Usage, String> {
    let args = |path_as_glob| fields.iter().map(|field| field.arg(path_as_glob)).collect::<Vec<_>>();
    programs::judge(name, &args(true)).or_else(|_| programs::judge(name, &args(false))).map_err(|why| sentence(&why))
}

impl<'a> Judge<'a> {
    /// Judges the whole command, or a string in it that a shell runs.
    pub(super) fn text(&mut self, text: &'a Analysis) -> Outcome {
        let script = text.script();
        self.restrict_compound(text)?;
        let outer = self.directories.clone();
        let certain = self.certain_commands(text);
        let moves = text.calls().any(|call| call.changes_directory());
        let may_repeat = !script.loops.is_empty() || script.commands.iter().any(|command| command.open_loops > 0);
        let calls: Vec<_> = text.calls().enumerate().collect();
        // After a `cd` in a loop, the commands before it run again somewhere else.
        let settled = certain.last().map_or(0, |last| last + 1);
        let (once, rest) = calls.split_at(settled.min(calls.len()));
        for (index, call) in once {
            self.command(text, call, certain.binary_search(index).is_ok())?;
        }
        loop {
            let before = self.directories.len();
            for (_, call) in rest {
                self.command(text, call, false)?;
            }
            if !moves || !may_repeat || self.directories.len() == before {
                break;
            }
        }
        for redirect in &script.compound_redirects {
            let doubt = self.redirect(text, redirect, None)?;
            self.doubt(doubt);
        }
        self.constructs(text)?;
        for inner in text.backticks() {
            self.text(inner)?;
        }
        self.add_directories(outer);
        Ok(())
    }

    /// `certain`: the command is sure to run, once, in the shell itself.
    pub(super) fn command(&mut self, text: &'a Analysis, call: &Call<'a>, certain: bool) -> Outcome {
        let command = call.command;
        self.spend(20 + command.span.len() / 2)?;
        self.restrict(text, call)?;
        let mut around = self.assignments(text, call, None);
        for redirect in &command.redirects {
            around = around.or(self.redirect(text, redirect, None)?);
        }
        let mut doubt = None;
        for word in command.assignments.iter().map(|assignment| &assignment.value).chain(&command.words) {
            doubt = doubt.or(self.word(text, word));
        }
        let (opaque_wrapper, wrapper_doubt) = self.wrappers(text, call)?.unzip();
        let strayed = self.strayed;
        let program_doubt = self.program(text, call, certain)?;
        if program_doubt.is_some() {
            self.restrict_arguments(text, call)?;
            self.evaluated_arguments(text, call)?;
        }
        let doubt = wrapper_doubt.or(program_doubt).or(doubt);
        let Some(reason) = doubt.or(around) else {
            // A command that a rule covers is not allowed only because it is read-only.
            if !strayed && let Ok(rule) = self.covering_rule(text, call, None)? {
                self.strayed = false;
                self.findings.rule.get_or_insert(rule);
            }
            return Ok(());
        };
        match self.covering_rule(text, call, opaque_wrapper)? {
            Ok(rule) if strayed => {
                self.doubt(Some(format!("`{rule}` does not hold after a `cd` out of the workspace.")));
            }
            Ok(rule) => {
                self.strayed = false;
                self.findings.rule.get_or_insert(rule);
            }
            Err(uncovered) => {
                self.doubt(uncovered.or(Some(reason)));
                self.findings.uncovered.push(text.text(&command.span));
            }
        }
        Ok(())
    }

    /// The allow rule that covers the whole command, or else what a matching rule leaves out.
    fn covering_rule(
        &mut self,
        text: &'a Analysis,
        call: &Call<'a>,
        opaque_wrapper: Option<usize>,
    ) -> Outcome<Result<&'a str, Doubt>> {
        let (words, source) = (&call.command.words, text.source());
        let program = call.program_index();
        // A rule may leave out harmless wrappers. If it starts at one, it must go on to name what that runs.
        let key = opaque_wrapper.unwrap_or(program);
        let starts = call.wrappers.iter().map(|wrapper| wrapper.words.start).filter(|start| *start < key).chain([key]);
        let elevators = call.wrappers.iter().map(|wrapper| wrapper.words.start).chain([program]);
        let elevators: Vec<_> =
            elevators.filter_map(|at| words.get(at)).filter(|word| role(word) == Some(Role::Elevates)).collect();
        // `Monitor(timeout *)` covers no other program, even behind options that hide which one it is.
        let hiding = words
            .get(key)
            .filter(|word| matches!(role(word), Some(Role::Limits | Role::Starts)) && key + 1 < words.len());
        let mut left_out = None;
        for rule in self.allow_rules {
            let Some(pattern) = rule.command() else { continue };
            self.spend(call.wrappers.len() * call.command.span.len() / 8)?;
            let matches = starts.clone().any(|start| {
                let spelled = if start == key { 0 } else { key - start + 1 };
                pattern.covers(words.get(start..).unwrap_or_default(), source, spelled)
            });
            if !matches
                || hiding.is_some_and(|word| pattern.names_only(word, source))
                || !elevators.iter().all(|word| pattern.names_word(word, source))
            {
                continue;
            }
            let mut doubt = self.assignments(text, call, Some(pattern));
            for redirect in &call.command.redirects {
                doubt = doubt.or(self.redirect(text, redirect, Some(pattern))?);
            }
            if doubt.is_none() {
                return Ok(Ok(rule.text()));
            }
            left_out = doubt;
        }
        Ok(Err(left_out))
    }

    fn assignments(&self, text: &Analysis, call: &Call<'_>, rule: Option<&CommandPattern>) -> Doubt {
        let command = call.command;
        let program = command.words.first().and_then(tailcue_shell::Word::literal);
        let own = command.assignments.iter().map(|one| {
            let value = one.value.literal();
            let is_harmless = match program.as_deref() {
                Some("read") if one.name == "IFS" => true,
                _ if command.words.is_empty() => may_set(&one.name, value.as_deref(), self.environment),
                _ => may_export(&one.name, value.as_deref(), self.environment),
            };
            let value = value.unwrap_or_else(|| text.text(&one.value.span).to_owned());
            (one.name.clone(), format!("{}={value}", one.name), is_harmless && one.plain)
        });
        let exported = if call.name().as_deref() == Some("export") { call.arguments() } else { &[] };
        let passed = call.wrapper_assignments().chain(exported).filter_map(|word| {
            let whole = word.literal().unwrap_or_else(|| text.text(&word.span).to_owned());
            let name = whole.split_once('=').filter(|_| !whole.starts_with('-'))?.0.to_owned();
            let is_harmless =
                assigned_word(word).is_some_and(|(name, value)| may_export(name, value.as_deref(), self.environment));
            Some((name, whole, is_harmless))
        });
        let (name, ..) = own.chain(passed).find(|(name, whole, is_harmless)| {
            !is_harmless && !rule.is_some_and(|rule| rule.names_assignment(name, whole))
        })?;
        Some(format!("Setting `{}` can change what a program does.", excerpt(&name)))
    }

    /// Judges the program behind the wrappers.
    fn program(&mut self, text: &'a Analysis, call: &Call<'a>, certain: bool) -> Outcome<Doubt> {
        let Some(program) = call.program() else { return Ok(None) };
        let variants = self.variables.fields(text, call.arguments())?;
        let (Some(word), Some(name)) = (program.literal(), call.name()) else {
            variants.iter().try_for_each(|fields| self.opaque_arguments("", fields))?;
            return Ok(Some(format!("Which program `{}` names is not known.", excerpt(text.text(&program.span)))));
        };
        let in_shell = call.in_shell();
        if let Some(nested) = call.nested {
            let doubt = self.shell(call, &word, nested)?;
            self.text(&nested.analysis)?;
            return Ok(doubt);
        } else if in_shell && let Some(doubt) = self.builtin(call, &word, &variants, certain)? {
            return Ok(doubt);
        }
        let mut doubt = None;
        for fields in &variants {
            self.note_follows(call, &name, fields);
            let found = match look_up(&name, fields) {
                Ok(usage) if name == "git" => self.git_query(text, call, fields, usage)?,
                Ok(mut usage) => {
                    // A word that is not known could be any flag, and ripgrep's config can add any.
                    let is_configured = name == "rg" && self.environment.get("RIPGREP_CONFIG_PATH").is_some();
                    if is_configured || fields.iter().any(|field| field.literal().is_none()) {
                        usage.search = Search::default();
                    }
                    self.known_reads(fields, &usage)?.or_else(|| usage.doubt_in(&self.directories, self.environment))
                }
                Err(reason) => {
                    self.opaque_arguments(&name, fields)?;
                    Some(reason)
                }
            };
            doubt = doubt.or(found);
        }
        Ok(if in_shell && is_builtin(&word) { doubt } else { self.origin(&word)?.or(doubt) })
    }
}

fn role(word: &tailcue_shell::Word) -> Option<Role> {
    Role::of(word.literal()?.rsplit('/').next()?)
}
