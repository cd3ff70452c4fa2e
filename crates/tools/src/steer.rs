//! The `task_update` and `task_input` tools, which act on a running monitor.

use crate::arguments::Argument;
use crate::arguments::Kind::{Regex, Text, Toggle, Word};
use crate::call::{Call, Output, unknown};
use crate::failure::Failure;
use crate::monitor::WAKES;
use crate::tasks::task_id;
use crate::unblock::unblock;
use tailcue_session::Changes;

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

pub async fn update(call: &Call<'_>, args: UpdateArgs) -> Result<Output, Failure> {
    let monitor = call.own_monitor(&args.task_id).await.map_err(unknown)?;
    if args.changes == Changes::default() {
        return Err(Failure::Refused("Nothing to change. Give match, ignore, until, wake or persistent.".into()));
    }
    let task = unblock(move || monitor.update(args.changes)).await??;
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

pub async fn input(call: &Call<'_>, args: InputArgs) -> Result<Output, Failure> {
    let monitor = call.own_monitor(&args.task_id).await.map_err(unknown)?;
    let enter = if args.text.ends_with(['\n', '\r']) { "and Enter" } else { "with no Enter" };
    unblock(move || monitor.type_text(&args.text)).await??;
    Ok(Output::Text(format!("Typed, {enter}. The answer will be an event.")))
}
