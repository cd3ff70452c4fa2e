//! The `tailcue` command.

mod cli;
mod mcp;

fn main() -> std::process::ExitCode {
    tailcue::guardian_entry();
    cli::main()
}
