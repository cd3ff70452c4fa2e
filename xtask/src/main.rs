//! tailcue's slow checks, which `cargo test` leaves out. They run on Linux.

mod hosts;
mod model;
mod project;
mod sandbox;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Hosts(hosts::Hosts),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Hosts(task) => task.main(),
    }
}
