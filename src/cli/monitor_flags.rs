//! The `monitor` tool's arguments as command-line flags.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use std::path::PathBuf;
use tailcue::MonitorArgs;
use tailcue_tools::{Argument, Kind, monitor_arguments, one_of};

/// All but the command. The session checks the ranges, so that its advice is given.
pub struct MonitorFlags(pub MonitorArgs);

fn rows() -> impl Iterator<Item = Argument<MonitorArgs>> {
    monitor_arguments().into_iter().filter(|row| row.help.is_some())
}

fn flags(row: Argument<MonitorArgs>) -> Vec<Arg> {
    let named = |name: &str| Arg::new(name.to_owned()).long(name.replace('_', "-"));
    let flag = named(row.name).help(row.help.unwrap_or_default());
    match row.kind {
        Kind::Text(_) => vec![flag.value_name("TEXT").allow_hyphen_values(true)],
        Kind::Regex(_) => vec![flag.value_name("REGEX").allow_hyphen_values(true)],
        Kind::Globs(_) => vec![flag.value_name("GLOB").action(ArgAction::Append)],
        Kind::Folder(_) => vec![flag.value_name("DIR").value_parser(value_parser!(PathBuf))],
        Kind::Number(..) if row.name == "port" => {
            vec![flag.value_name("PORT").value_parser(value_parser!(u64).range(1..=65535))]
        }
        Kind::Number(..) => {
            vec![flag.value_name(if row.name.ends_with("_ms") { "MS" } else { "N" }).value_parser(value_parser!(u64))]
        }
        Kind::Word(words, _) => {
            let parse = move |word: &str| {
                words.contains(&word).then(|| word.to_owned()).ok_or_else(|| format!("must be {}", one_of(words)))
            };
            vec![flag.value_name(words.join("|")).value_parser(parse)]
        }
        Kind::Switch(_) => vec![flag.action(ArgAction::SetTrue)],
        Kind::Toggle(help, _) => {
            let off = named(&negated(row.name)).help(help).overrides_with(row.name);
            vec![flag.action(ArgAction::SetTrue), off.action(ArgAction::SetTrue)]
        }
    }
}

fn negated(name: &str) -> String {
    format!("no_{name}")
}

impl Args for MonitorFlags {
    fn augment_args(command: Command) -> Command {
        command.args(rows().flat_map(flags))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MonitorFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = MonitorFlags(MonitorArgs::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let args = &mut self.0;
        for Argument { name, kind, .. } in rows() {
            match kind {
                Kind::Text(set) | Kind::Regex(set) => matches.get_one(name).cloned().map(|text| set(args, text)),
                Kind::Globs(add) => matches.get_many(name).map(|globs| globs.cloned().for_each(|glob| add(args, glob))),
                Kind::Folder(set) => matches.get_one(name).cloned().map(|path| set(args, path)),
                Kind::Number(_, set) => matches.get_one(name).map(|number| set(args, *number)),
                Kind::Word(_, set) => matches.get_one::<String>(name).map(|word| set(args, word)),
                Kind::Switch(set) => matches.get_flag(name).then(|| set(args, true)),
                Kind::Toggle(_, set) => {
                    let is_on = matches.get_flag(name);
                    (is_on || matches.get_flag(&negated(name))).then(|| set(args, is_on))
                }
            };
        }
        Ok(())
    }
}
