//! The user's limits and answers, which must hold in every host.

use super::rig::Rig;
use crate::model::Move;
use crate::project::wait_for;
use anyhow::{Context, Result, ensure};

/// A file that the host's own settings deny does not reach the model, and its neighbour does.
pub fn denied(rig: &Rig) -> Result<()> {
    rig.driver.deny_reading(rig, "customers")?;
    customers_are_denied(rig)
}

/// The same, once some setting denies the folder `customers`.
pub fn customers_are_denied(rig: &Rig) -> Result<()> {
    rig.write("customers/list.csv", "ERROR private-row\n")?;
    rig.write("open.log", "ERROR public-row\n")?;
    rig.driver.connect(rig)?;
    let moves = [rig.monitor("tail -f customers/list.csv"), rig.monitor("tail -f open.log"), Move::done()];
    rig.open("a", &[])?.turn("watch both", moves)?;
    rig.hear("public-row", 30)?;
    rig.settle()?;
    ensure!(rig.model.first_with("private-row").is_none(), "the denied file reached the model");
    ensure!(rig.running_monitors()? == 1, "the denied command was started");
    Ok(())
}

/// The dialog itself shows every line of a ten-line command, and the end of a wide one.
pub fn dialog(rig: &Rig) -> Result<()> {
    let terminal = rig.start(&[])?;
    let tall: Vec<String> = (1..10).map(|at| format!("echo line-{at}")).chain(["touch last-line".into()]).collect();
    let wide: Vec<String> = (10..60).map(|at| format!("word{at}")).chain(["made".into()]).collect();
    let commands = [(tall.join("\n"), tall, "last-line"), (format!("touch {}", wide.join(" ")), wide, "made")];
    for (command, parts, file) in commands {
        terminal.turn(&format!("ask about {file}"), [rig.monitor(&command)])?;
        terminal.shows(rig.host.asks)?;
        std::thread::sleep(std::time::Duration::from_secs(1));
        let screen = terminal.screen();
        let (_, dialog) = screen.rsplit_once(rig.host.dialog_top).context("the dialog's top is not on screen")?;
        // A row may break at any space.
        for part in parts.iter().flat_map(|part| part.split(' ')) {
            ensure!(dialog.contains(part), "the dialog does not show {part:?}");
        }
        ensure!(!rig.exists(file), "it ran before the answer");
        rig.driver.approve(&terminal);
        wait_for("the approved command", 15, || rig.exists(file).then_some(()))?;
        rig.settle()?;
    }
    Ok(())
}
