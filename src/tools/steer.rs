//! The `task_update` and `task_input` tools, which act on a running monitor.

use super::arguments::Argument;
use super::arguments::Kind::{Regex, Text, Toggle, Word};
use super::call::{Failure, Output};
use super::caller::Caller;
use super::monitor::WAKES;
use super::tasks::{task_id, unknown};
use super::unblock::unblock;
use crate::{Changes, Session};

#[derive(Default)]
pub struct UpdateArgs {
    task_id: String,
    changes: Changes,
}

pub fn update_arguments() -> Vec<Argument<UpdateArgs>> {
    let row = Argument::<UpdateArgs>::new;
    vec![
        task_id(|args: &mut UpdateArgs, id| args.task_id = id),
        row("match", Regex(|args, regex| args.changes.matching = Some(regex))).description("Pass . to remove it."),
        row("ignore", Regex(|args, regex| args.changes.ignore = Some(regex))).description("Pass ^$ to remove it."),
        row("until", Regex(|args, regex| args.changes.until = Some(regex))).description("Pass ^$ to remove it."),
        row("wake", Word(WAKES, |args, word| args.changes.wake = word.parse().ok())),
        row("persistent", Toggle("", |args, on| args.changes.persistent = Some(on))),
    ]
}

pub async fn update(session: &Session, caller: &dyn Caller, args: UpdateArgs) -> Result<Output, Failure> {
    let monitor = session.monitor_of(&caller.agent(), &args.task_id).map_err(unknown)?;
    if args.changes == Changes::default() {
        return Err("Nothing to change. Give match, ignore, until, wake or persistent.".to_owned().into());
    }
    let task = unblock(move || monitor.update(args.changes)).await?.map_err(|error| error.to_string())?;
    Ok(Output::Text(format!("Updated {}, for the output still to come.", task.task_id)))
}

#[derive(Default)]
pub struct InputArgs {
    task_id: String,
    text: String,
}

pub fn input_arguments() -> Vec<Argument<InputArgs>> {
    vec![
        task_id(|args: &mut InputArgs, id| args.task_id = id),
        Argument::new("text", Text(|args: &mut InputArgs, text| args.text = text)).required(),
    ]
}

pub async fn input(session: &Session, caller: &dyn Caller, args: InputArgs) -> Result<Output, Failure> {
    let monitor = session.monitor_of(&caller.agent(), &args.task_id).map_err(unknown)?;
    let enter = if args.text.ends_with(['\n', '\r']) { "and Enter" } else { "with no Enter" };
    unblock(move || monitor.type_text(&args.text)).await?.map_err(|error| error.to_string())?;
    Ok(Output::Text(format!("Typed, {enter}. The answer will be an event.")))
}
