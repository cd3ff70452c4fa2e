//! `cargo xtask cross`: lints for Windows and macOS, and runs the Windows tests under Wine.

use crate::project::{root, run, tools};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

const RUST: &str = "1.95.0";
const WINDOWS_GNU: &str = "x86_64-pc-windows-gnu";

/// Wine 8 lacks this library, from which Rust's standard library takes its random numbers.
const PROCESS_PRNG: &str = "
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, (ULONG)size); }
";

/// Lint for Windows and macOS, and run the Windows tests under Wine
#[derive(clap::Args)]
#[command(after_help = "Needs micromamba, and Debian's gcc-mingw-w64-x86-64-win32, wine64 and wine.")]
pub struct Cross {
    /// Skip the lints
    #[arg(long)]
    wine_only: bool,
    /// Passed to `cargo test`
    #[arg(last = true)]
    test_arguments: Vec<String>,
}

impl Cross {
    pub fn main(self) -> Result<()> {
        let toolchain = tools().join("rust-cross");
        if !toolchain.exists() {
            let packages = ["rust", "rust-src", "rust-std-x86_64-pc-windows-msvc"].map(|name| format!("{name}={RUST}"));
            run(Command::new("micromamba")
                .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
                .arg(&toolchain)
                .args(packages))?;
        }
        let cargo = |verb: &str, target: &str| {
            let mut cargo = Command::new(toolchain.join("bin/cargo"));
            cargo.env("PATH", format!("{}/bin:{}", toolchain.display(), std::env::var("PATH").unwrap_or_default()));
            // `cargo run` sets these, and they lead back to its own toolchain.
            cargo.env_remove("CARGO").env_remove("LD_LIBRARY_PATH").env_remove("RUSTUP_TOOLCHAIN");
            cargo.env("CARGO_TARGET_DIR", root().join("target/cross")).current_dir(root());
            cargo.args([verb, "--locked", "--workspace", "--exclude", "xtask", "--target", target]);
            // There is a standard library to download only for the MSVC target.
            if !target.ends_with("msvc") {
                cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
            }
            cargo
        };
        for target in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"].into_iter().filter(|_| !self.wine_only) {
            run(cargo("clippy", target).args(["--all-targets", "--", "-D", "warnings"]))?;
        }
        let prefix = tools().join("wine");
        prepare_wine(&prefix).context("cannot set up Wine")?;
        let mut test = cargo("test", WINDOWS_GNU);
        test.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine")
            .env("WINEPREFIX", &prefix)
            .env("WINEDEBUG", "-all");
        // Under Wine the snapshot library cannot ask cargo where the workspace is.
        test.env("INSTA_WORKSPACE_ROOT", root());
        run(test.args(["--tests", "--no-fail-fast"]).args(self.test_arguments))
    }
}

fn prepare_wine(prefix: &Path) -> Result<()> {
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !prefix.exists() {
        run(Command::new("wineboot").arg("--init").env("WINEPREFIX", prefix).env("WINEDEBUG", "-all"))?;
    }
    if !library.exists() {
        let source = prefix.join("prng.c");
        std::fs::write(&source, PROCESS_PRNG)?;
        run(Command::new("x86_64-w64-mingw32-gcc")
            .arg("-shared")
            .arg(source)
            .arg("-o")
            .arg(library)
            .arg("-ladvapi32"))?;
    }
    Ok(())
}
