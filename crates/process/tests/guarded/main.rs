//! Runs real commands under real guardians.
#![allow(clippy::unwrap_used)]

/// Lists a module's test functions for the runner.
#[cfg(target_os = "linux")]
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            vec![$(libtest_mimic::Trial::test(stringify!($test), || {
                $test();
                Ok(())
            })),*]
        }
    };
}

#[cfg(target_os = "linux")]
mod ending;
#[cfg(target_os = "linux")]
mod grace;
#[cfg(target_os = "linux")]
mod owner;
#[cfg(target_os = "linux")]
mod stages;
#[cfg(target_os = "linux")]
mod support;
#[cfg(target_os = "linux")]
mod sweeping;
#[cfg(target_os = "linux")]
mod typing;
#[cfg(target_os = "linux")]
mod world;

/// These tests read `/proc`. The end-to-end tests cover the other systems.
#[cfg(not(target_os = "linux"))]
fn main() {}

#[cfg(target_os = "linux")]
fn main() {
    tailcue_process::guardian_entry();
    owner::entry();
    let trials =
        [world::trials(), ending::trials(), sweeping::trials(), grace::trials(), stages::trials(), typing::trials()];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
