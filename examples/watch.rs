//! Watches a command and prints what an agent would be told, wake by wake.
//!
//!     cargo run --example watch -- 'seq 2000; echo "FATAL: disk full"; seq 2000; exit 1'

use tailcue::{Layout, MonitorArgs, Scope, Session, Woken};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    tailcue::guardian_entry();
    // This program starts nothing but monitors, so it may also catch what a killed guardian leaves.
    tailcue::adopt_orphans();

    let command = std::env::args().nth(1).unwrap_or_else(|| "for i in 1 2 3; do echo tick $i; sleep 1; done".into());
    let session = Session::builder().host("example").build()?;
    // Whoever runs this example typed the command. An agent host would ask its user instead.
    let launch = session.prepare(MonitorArgs::new(command))?.approved_by_user();
    println!("started {}", session.start(launch)?.task.task_id);

    let receiver = session.receiver(Scope::All);
    while receiver.wait(None) == Woken::Due {
        if let Some(lease) = receiver.lease(Layout::default()) {
            println!("\n{}", lease.confirm());
        }
    }
    Ok(())
}
