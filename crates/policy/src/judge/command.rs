//! A script, and each simple command in it: is it read-only, and if not, does an allow rule cover it?

use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::expand::{Field, assigned_word, may_export, may_set};
use crate::programs::{self, Reason, Search, Usage};
use crate::refusal::{excerpt, shortened};
use crate::rules::CommandPattern;
use tailcue_shell::{Analysis, Assignment, Call, Role, Word, is_builtin};

/// Asks the table. A path that a loop took from a glob is tried as that glob, and then as an unknown word.
fn look_up(name: &str, fields: &[Field]) -> Result<Usage, Reason> {
    let args = |path_as_glob| fields.iter().map(|field| field.arg(path_as_glob)).collect::<Vec<_>>();
    programs::judge(name, &args(true)).or_else(|_| programs::judge(name, &args(false)))
}

/// Whether the allow rules cover a simple command.
enum Coverage<'a> {
    /// This rule covers all of it.
    Full(&'a str),
    /// A rule names its program, but not the assignment or redirection that this doubt is about.
    Partial(String),
    None,
}

impl<'a> Judge<'a> {
    /// Judges the whole command, or a string in it that a shell runs.
    pub(super) fn script(&mut self, text: &'a Analysis) -> Outcome {
        let script = text.script();
        self.limit_script(text)?;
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
            self.script(inner)?;
        }
        self.add_directories(outer);
        Ok(())
    }

    /// `certain`: the command is sure to run, once, in the shell itself.
    pub(super) fn command(&mut self, text: &'a Analysis, call: &Call<'a>, certain: bool) -> Outcome {
        let command = call.command;
        self.spend(20 + command.span.len() / 2)?;
        self.limit_command(text, call)?;
        let mut outer_doubt = self.assignments(text, call, None);
        for redirect in &command.redirects {
            outer_doubt = outer_doubt.or(self.redirect(text, redirect, None)?);
        }
        let mut doubt = None;
        for word in command.assignments.iter().map(|assignment| &assignment.value).chain(&command.words) {
            doubt = doubt.or(self.word(text, word));
        }
        let (opaque_wrapper, wrapper_doubt) = self.wrappers(text, call)?.unzip();
        // A `cd` in this very command does not count against it.
        let was_outside = self.may_be_outside;
        let program_doubt = self.program(text, call, certain)?;
        if program_doubt.is_some() {
            self.limit_arguments(text, call)?;
            self.evaluated_arguments(text, call)?;
        }
        let doubt = wrapper_doubt.or(program_doubt).or(doubt).or(outer_doubt);
        match (self.covering_rule(text, call, opaque_wrapper)?, doubt) {
            // Even with no doubt the rule is noted, since the command is then not allowed only for being read-only.
            (Coverage::Full(rule), _) if !was_outside => {
                self.may_be_outside = false;
                self.findings.rule.get_or_insert(rule);
            }
            (_, None) => {}
            (Coverage::Full(rule), _) => {
                self.doubt(Some(format!("`{rule}` does not hold after a `cd` out of the workspace.")));
            }
            (Coverage::Partial(reason), _) | (Coverage::None, Some(reason)) => {
                self.doubt(Some(reason));
                self.findings.uncovered.push(text.text(&command.span));
            }
        }
        Ok(())
    }

    /// `opaque_wrapper` is the index of the first wrapper that does more than start its program.
    fn covering_rule(
        &mut self,
        text: &'a Analysis,
        call: &Call<'a>,
        opaque_wrapper: Option<usize>,
    ) -> Outcome<Coverage<'a>> {
        let words = &call.command.words;
        let source = text.source();
        let program = call.program_index();
        // A rule may leave out harmless wrappers. If it starts at one, it must go on to name what that runs.
        let key = opaque_wrapper.unwrap_or(program);
        let starts = call.wrappers.iter().map(|wrapper| wrapper.words.start).filter(|start| *start < key).chain([key]);
        let elevators = call.wrappers.iter().map(|wrapper| wrapper.words.start).chain([program]);
        let elevators: Vec<_> =
            elevators.filter_map(|at| words.get(at)).filter(|word| role(word) == Some(Role::Elevates)).collect();
        // `Monitor(timeout *)` covers no other program, even behind options that hide which one it is.
        let bare_wrapper = words
            .get(key)
            .filter(|word| matches!(role(word), Some(Role::Limits | Role::Starts)) && key + 1 < words.len());
        let mut coverage = Coverage::None;
        for rule in self.allow_rules {
            let Some(pattern) = rule.command() else { continue };
            self.spend(call.wrappers.len() * call.command.span.len() / 8)?;
            let matches = starts.clone().any(|start| {
                let spelled = if start == key { 0 } else { key - start + 1 };
                pattern.covers(words.get(start..).unwrap_or_default(), source, spelled)
            });
            if !matches
                || bare_wrapper.is_some_and(|word| pattern.names_only(word, source))
                || !elevators.iter().all(|word| pattern.names_word(word, source))
            {
                continue;
            }
            let mut doubt = self.assignments(text, call, Some(pattern));
            for redirect in &call.command.redirects {
                doubt = doubt.or(self.redirect(text, redirect, Some(pattern))?);
            }
            match doubt {
                None => return Ok(Coverage::Full(&rule.text)),
                Some(doubt) => coverage = Coverage::Partial(doubt),
            }
        }
        Ok(coverage)
    }

    /// The doubt about the first variable that is set, is not harmless, and is not named in `rule`.
    fn assignments(&self, text: &Analysis, call: &Call<'_>, rule: Option<&CommandPattern>) -> Doubt {
        let doubt = |name: &str| Some(format!("Setting `{}` can change what a program does.", excerpt(name)));
        let is_in_rule = |name: &str, whole: &str| rule.is_some_and(|rule| rule.names_assignment(name, whole));
        let written = |word: &Word| word.literal().unwrap_or_else(|| text.text(&word.span).to_owned());
        for Assignment { name, value, plain, .. } in &call.command.assignments {
            let is_harmless = match call.command.words.first() {
                None => may_set(name, value.literal().as_deref(), self.environment),
                Some(program) if name == "IFS" && program.literal().as_deref() == Some("read") => true,
                Some(_) => may_export(name, value.literal().as_deref(), self.environment),
            };
            if !(is_harmless && *plain || is_in_rule(name, &format!("{name}={}", written(value)))) {
                return doubt(name);
            }
        }
        let exported = if call.name().as_deref() == Some("export") { call.arguments() } else { &[] };
        for word in call.wrapper_assignments().chain(exported) {
            let whole = written(word);
            let Some((name, _)) = whole.split_once('=').filter(|_| !whole.starts_with('-')) else { continue };
            let is_harmless =
                assigned_word(word).is_some_and(|(name, value)| may_export(name, value.as_deref(), self.environment));
            if !is_harmless && !is_in_rule(name, &whole) {
                return doubt(name);
            }
        }
        None
    }

    /// Judges the program behind the wrappers.
    fn program(&mut self, text: &'a Analysis, call: &Call<'a>, certain: bool) -> Outcome<Doubt> {
        let Some(program) = call.program() else { return Ok(None) };
        let variants = self.variables.fields(text, call.arguments())?;
        let (Some(word), Some(name)) = (program.literal(), call.name()) else {
            for fields in &variants {
                self.unknown_reads("", fields)?;
            }
            return Ok(Some(format!("Which program `{}` names is not known.", excerpt(text.text(&program.span)))));
        };
        let in_shell = call.in_shell();
        if let Some(nested) = call.nested {
            let doubt = self.shell(call, &word, nested)?;
            self.script(&nested.analysis)?;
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
                    self.unknown_reads(&name, fields)?;
                    let reason = shortened(&format!("`{name}` {reason}"), 300);
                    Some(format!("{}.", reason.trim_end_matches('.')))
                }
            };
            doubt = doubt.or(found);
        }
        Ok(if in_shell && is_builtin(&word) { doubt } else { self.origin(&word)?.or(doubt) })
    }
}

fn role(word: &Word) -> Option<Role> {
    Role::of(word.literal()?.rsplit('/').next()?)
}
