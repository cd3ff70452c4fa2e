//! tailcue's slow checks, which `cargo test` leaves out. They run on Linux.

mod bench;
mod client;
mod cross;
mod dist;
mod eval;
mod hosts;
mod model;
mod proc;
mod project;
mod sandbox;
mod soak;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Hosts(hosts::Hosts),
    Cross(cross::Cross),
    Bench(bench::Bench),
    Soak(soak::Soak),
    Eval(eval::Eval),
    Dist(dist::Dist),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Hosts(task) => task.main(),
        Task::Cross(task) => task.main(),
        Task::Bench(task) => task.main(),
        Task::Soak(task) => task.main(),
        Task::Dist(task) => task.main(),
        Task::Eval(task) => task.main(),
    }
}
