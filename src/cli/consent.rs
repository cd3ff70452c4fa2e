//! A yes typed on a terminal. An agent's shell has none, so it cannot widen its own rules this way.

use std::io::{self, IsTerminal, Write};

/// Returns only on a yes.
pub fn require(question: &str) -> Result<(), Box<dyn std::error::Error>> {
    if !io::stdin().is_terminal() {
        return Err("this needs a yes typed on a terminal, and stdin is not one. Nothing was changed.".into());
    }
    if ask(question)? { Ok(()) } else { Err("nothing was changed.".into()) }
}

/// Whether the next line of stdin is a yes.
pub fn ask(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
