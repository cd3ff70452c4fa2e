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

mod ending;
mod owner;
mod support;
mod sweeping;
mod world;

fn main() {
    tailcue_process::guardian_entry();
    owner::entry();
    let trials = [world::trials(), ending::trials(), sweeping::trials()];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
