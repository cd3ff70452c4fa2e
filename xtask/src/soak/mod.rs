//! `cargo xtask soak`: very many monitors, long floods and many takeovers, and nothing may grow.

mod footprint;
mod takeovers;

use crate::client::Client;
use crate::project;
use anyhow::{Result, ensure};
use footprint::{Footprint, compare};
use serde_json::json;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

const POOL: usize = 16;
/// 16 full logs fill the 1 GiB cap exactly. The rest is for the records, the trace, and each segment's last line.
const DISK_CAP: u64 = (1024 + 2) << 20;

/// Run many short monitors and 16 floods on one server, then many takeovers, and check that nothing grows
#[derive(clap::Args)]
pub struct Soak {
    #[arg(long, default_value_t = 10_000)]
    monitors: usize,
    #[arg(long, default_value_t = 600)]
    flood_seconds: u64,
    #[arg(long, default_value_t = 1000)]
    takeovers: usize,
}

struct Run {
    client: Client,
    /// How many endings each monitor has had.
    endings: HashMap<String, u32>,
}

impl Soak {
    pub fn main(self) -> Result<()> {
        let tailcue = project::build("release")?;
        self.one_server(&tailcue)?;
        takeovers::soak(&tailcue, self.takeovers)
    }

    fn one_server(&self, tailcue: &Path) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut run = Run { client: Client::as_host(tailcue, folder.path())?, endings: HashMap::new() };
        let mut warm = None;
        for round in 0..self.monitors.div_ceil(POOL) {
            for slot in 0..POOL {
                let command = ["echo one", "seq 3000; exit 1", "printf 'no newline'", "kill -9 $$"][slot % 4];
                run.start(json!({"command": command, "tty": slot % 3 == 0}))?;
            }
            while !run.call("task_wait", json!({}))?.starts_with("No monitor") {}
            if round == self.monitors / POOL / 10 {
                warm = Some(run.footprint()?);
            }
        }
        let rested = run.footprint()?;
        compare(&format!("{} short monitors", run.endings.len()), warm.unwrap_or(rested), rested)?;

        let flood = |n| json!({"command": format!("yes '2026-01-01 INFO worker {n} handled a request in 12ms'"), "persistent": true});
        let floods = (0..POOL).map(|n| run.start(flood(n))).collect::<Result<Vec<_>>>()?;
        let (start, length) = (Instant::now(), Duration::from_secs(self.flood_seconds));
        let (mut warm, mut most_disk) = (None, 0);
        while start.elapsed() < length {
            run.call("task_wait", json!({"timeout_ms": 2000}))?;
            most_disk = most_disk.max(size(&folder.path().join("state")));
            if start.elapsed() > length / 5 && warm.is_none() {
                warm = Some(run.footprint()?);
            }
        }
        let flooded = run.footprint()?;
        compare(&format!("{POOL} floods for {} s", self.flood_seconds), warm.unwrap_or(flooded), flooded)?;
        for id in floods {
            run.call("task_stop", json!({"task_id": id}))?;
        }
        let end = run.footprint()?;
        println!("at the end: {end:?}; most on disk: {} MiB", most_disk >> 20);
        ensure!(end.children == 0 && end.descriptors <= rested.descriptors, "a process or a descriptor is left");
        ensure!(most_disk <= DISK_CAP, "the state folder went over its cap");
        ensure!(run.endings.values().all(|&endings| endings == 1), "a monitor did not end exactly once");
        println!("{} monitors, one ending each", run.endings.len());
        Ok(())
    }
}

impl Run {
    fn start(&mut self, arguments: serde_json::Value) -> Result<String> {
        let (id, reply) = self.client.monitor(arguments)?;
        self.endings.entry(id.clone()).or_default();
        self.count_endings(&reply);
        Ok(id)
    }

    fn call(&mut self, tool: &str, arguments: serde_json::Value) -> Result<String> {
        self.client.call(tool, arguments).inspect(|reply| self.count_endings(reply))
    }

    fn count_endings(&mut self, reply: &str) {
        for element in reply.split("<task-id>").skip(1).filter(|element| !element.contains("<status>running")) {
            *self.endings.entry(element.split('<').next().unwrap_or_default().into()).or_default() += 1;
        }
    }

    fn footprint(&self) -> Result<Footprint> {
        Footprint::of(self.client.owner())
    }
}

fn size(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}
