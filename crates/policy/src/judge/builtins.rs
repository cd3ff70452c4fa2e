//! The builtins that act on the shell itself.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::state::Judge;
use super::wrappers::are_plain_options;
use crate::expand::{Field, certain_commands, may_export, may_set, read_names};
use crate::links::{is_foreign, lexical, spellings};
use crate::refusal::excerpt;
use std::path::{Path, PathBuf};
use tailcue_process::Environment;
use tailcue_shell::{Analysis, Call, Word};

/// The most folders that a command is followed into.
const MAX_DIRECTORIES: usize = 24;

/// The folders that `cd target` may end in: by the names in `$PWD`, or else through symlinks.
fn destinations(directory: &Path, target: &str) -> Vec<PathBuf> {
    let path = directory.join(target);
    let by_name = lexical(&path);
    let real = spellings(&path).pop().filter(|real| Some(real) != spellings(&by_name).last());
    [by_name].into_iter().chain(real).collect()
}

/// Whether `cd target` looks nowhere but in the current folder.
fn is_direct(target: &str, environment: &Environment) -> bool {
    let is_anchored = matches!(target.split('/').next(), Some("" | "." | ".."));
    !target.starts_with('-')
        && !is_foreign(target)
        && (is_anchored || environment.get("CDPATH").is_none_or(|path| path.is_empty()))
}

impl Judge<'_> {
    /// Judges a builtin that changes the shell's state. `None` if `name` is not one.
    pub(super) fn builtin(
        &mut self,
        call: &Call<'_>,
        name: &str,
        variants: &[Vec<Field>],
        certain: bool,
    ) -> Outcome<Option<Doubt>> {
        let arguments = call.arguments();
        let is_harmless = match name {
            "cd" => return self.change_directory(variants, certain).map(Some),
            "pushd" | "popd" => {
                self.change_directory(variants, false)?;
                false
            }
            "read" => read_names(arguments)
                .is_some_and(|names| names.iter().all(|name| may_set(name, None, self.environment))),
            "export" => {
                // Literal words alone, because `sh` splits the value of `name=$other`.
                let is_plain = |text: String| {
                    text.contains('=') && !text.starts_with('-') || may_export(&text, None, self.environment)
                };
                !arguments.is_empty() && arguments.iter().all(|word| word.literal().is_some_and(is_plain))
            }
            "set" => !arguments.is_empty() && are_plain_options(arguments, "eux"),
            "exit" | "break" | "continue" => true,
            "wait" | "exec" => arguments.is_empty(),
            "command" => {
                let words: Vec<_> = arguments.iter().map(Word::literal).collect();
                matches!(words.as_slice(), [Some(option), Some(_)] if option == "-v")
            }
            _ => return Ok(None),
        };
        Ok(Some((!is_harmless).then(|| format!("`{name}` is not known to be read-only when used like this."))))
    }

    /// Asks about a builtin that may run code in its arguments, as in `printf -v 'a[$(b)]'`. An allow rule
    /// for the builtin says nothing of that code.
    pub(super) fn evaluated_arguments(&mut self, text: &Analysis, call: &Call<'_>) -> Outcome {
        let Some(name) = call.name().filter(|_| call.in_shell()) else { return Ok(()) };
        let code_options: &[char] = match name.as_str() {
            "declare" | "typeset" | "local" => &['i', 'n'],
            "mapfile" | "readarray" => &['C'],
            "compgen" => &['C', 'F', 'W'],
            "hash" => &['p'],
            "enable" => &['f'],
            "jobs" => &['x'],
            "let" | "readonly" | "export" | "unset" | "read" | "printf" | "test" | "[" | "wait" | "getopts" => &[],
            _ => return Ok(()),
        };
        let is_code = |word: &str| {
            let has_subscript = word.split('=').next().is_some_and(|name| name.contains('[') && name.contains(']'));
            has_subscript || word.contains("=(") || word.starts_with('-') && word.contains(code_options)
        };
        // The value in `export name=$value` is only stored.
        let is_stored = |word: &&Word| name == "export" && word.assigned_name().is_some();
        let words: Vec<Word> = call.arguments().iter().filter(|word| !is_stored(word)).cloned().collect();
        let variants = self.variables.fields(text, &words)?;
        if name == "let" || variants.iter().flatten().any(|field| field.literal().is_none_or(|word| is_code(&word))) {
            self.may_run_hidden_code(format!("`{name}` can run code hidden in its arguments."));
        }
        Ok(())
    }

    /// The indices of the commands that are sure to run once. A `cd` into a folder that exists cannot fail.
    pub(super) fn certain_commands(&self, text: &Analysis) -> Vec<usize> {
        let mut directories = self.directories.clone();
        certain_commands(text, |command| match command.words.as_slice() {
            [cd, target] if cd.is_bare("cd") => target.literal().is_some_and(|target| {
                let length: usize = directories.iter().map(|directory| directory.as_os_str().len()).sum();
                if self.spend(40 + length + target.len()).is_err() {
                    return false;
                }
                directories = directories.iter().map(|directory| lexical(&directory.join(&target))).collect();
                directories.iter().all(|directory| directory.is_dir())
            }),
            words => words.is_empty(),
        })
    }

    /// If the `cd` is `certain` to run and its target exists, the shell is no longer where it was.
    fn change_directory(&mut self, variants: &[Vec<Field>], certain: bool) -> Outcome<Doubt> {
        let mut reached = Vec::new();
        let mut doubt = None;
        let mut succeeds = certain;
        for fields in variants {
            let target = match fields.as_slice() {
                [] => self.workspace.command_home().and_then(Path::to_str).map(String::from),
                [field] => field.literal().filter(|target| is_direct(target, self.environment)),
                _ => None,
            };
            let Some(target) = target else {
                self.directory_unknown = true;
                self.may_be_outside = true;
                return Ok(Some("Where `cd` leads is not known until it runs.".into()));
            };
            for directory in self.directories.clone() {
                let exists = directory.join(&target).join(".").is_dir();
                succeeds &= exists;
                // A missing folder is followed once, in case it appears, but not into another missing one.
                if exists || directory.is_dir() {
                    reached.extend(destinations(&directory, &target));
                }
                doubt = doubt.or(self.read_path(&directory.join(&target), &excerpt(&target), Access::NAME, true)?);
            }
        }
        let is_inside = |path: &PathBuf| spellings(path).last().is_some_and(|real| self.workspace.contains(real));
        self.may_be_outside |= !reached.iter().all(is_inside);
        if succeeds {
            self.directories.clear();
        }
        self.add_directories(reached);
        Ok(doubt)
    }

    pub(super) fn add_directories(&mut self, directories: Vec<PathBuf>) {
        for directory in directories {
            if self.directories.contains(&directory) {
                continue;
            } else if self.directories.len() == MAX_DIRECTORIES {
                self.directory_unknown = true;
                return self.doubt(Some("The command changes folder too often to follow.".into()));
            }
            self.directories.push(directory);
        }
    }
}
