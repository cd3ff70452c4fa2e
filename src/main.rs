//! The `tailcue` command.

mod cli;
mod hosts;
mod mcp;
mod table;
mod top;
mod trace;
mod visible;

fn main() -> std::process::ExitCode {
    tailcue::guardian_entry();
    cli::main()
}
