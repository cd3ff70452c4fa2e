//! A yes typed on a terminal. An agent's shell has none, so it cannot widen its own rules this way.

use std::io::{self, IsTerminal, Write};

/// Returns only on a yes.
pub fn require(question: &str) -> Result<(), Box<dyn std::error::Error>> {
    if !io::stdin().is_terminal() {
        return Err("this needs a yes typed on a terminal, and stdin is not one. Nothing was changed.".into());
    }
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err("nothing was changed.".into()),
    }
}
