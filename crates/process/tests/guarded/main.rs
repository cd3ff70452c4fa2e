//! Runs real commands under real guardians.
#![allow(clippy::unwrap_used)]

/// Lists a module's test functions for the runner.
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
#[cfg(unix)]
mod portable;
#[cfg(target_os = "linux")]
mod stages;
#[cfg(target_os = "linux")]
mod support;
#[cfg(target_os = "linux")]
mod sweeping;
#[cfg(target_os = "linux")]
mod typing;
#[cfg(windows)]
mod windows;
#[cfg(target_os = "linux")]
mod world;

#[cfg(windows)]
fn main() {
    tailcue_process::guardian_entry();
    windows::entry();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), windows::trials()).exit();
}

/// The other tests read `/proc`.
#[cfg(target_os = "macos")]
fn main() {
    tailcue_process::guardian_entry();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), portable::trials()).exit();
}

#[cfg(target_os = "linux")]
fn main() {
    tailcue_process::guardian_entry();
    owner::entry();
    let trials =
        [world::trials(), ending::trials(), sweeping::trials(), grace::trials(), stages::trials(), typing::trials()];
    let trials = trials.into_iter().flatten().chain(portable::trials()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
