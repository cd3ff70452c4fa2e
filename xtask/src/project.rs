//! The checkout: where things are, and how to build and fetch them.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// Where downloaded tools are kept between runs: `$TAILCUE_TOOLS`, else `target/tools`.
pub fn tools() -> PathBuf {
    std::env::var_os("TAILCUE_TOOLS").map_or_else(|| root().join("target/tools"), Into::into)
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(())
}

/// Builds tailcue under a cargo profile, and returns the binary.
pub fn build(profile: &str) -> Result<PathBuf> {
    run(Command::new("cargo")
        .args(["build", "--quiet", "--package", "tailcue", "--profile", profile])
        .current_dir(root()))?;
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from);
    Ok(target.join(if profile == "dev" { "debug" } else { profile }).join("tailcue"))
}

/// Installs a host from npm at a pinned version, and returns a PATH that has it and a Node that can run it.
pub fn npm_package(package: &str) -> Result<String> {
    Ok(format!("{}:{}", npm_install("hosts", package)?.display(), node_path()?))
}

/// A PATH with Node 22 or later, and the system's programs.
pub fn node_path() -> Result<String> {
    let node = tools().join("node22");
    let version = Command::new("node").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let mut node_bin = node.join("bin");
    if !node_bin.exists() && version.as_slice() >= b"v22".as_slice() {
        let found = Command::new("node").args(["-p", "path.dirname(process.execPath)"]).output()?;
        node_bin = String::from_utf8(found.stdout)?.trim().into();
    } else if !node_bin.exists() {
        run(Command::new("micromamba")
            .args(["create", "-y", "-q", "-c", "conda-forge", "nodejs>=22", "-p"])
            .arg(&node))
        .context("the hosts need Node 22 or later, or micromamba to fetch it")?;
    }
    Ok(format!("{}:/usr/bin:/bin", node_bin.display()))
}

/// Installs a package at a pinned version into this folder of the tools, and returns where its programs are.
pub fn npm_install(folder: &str, package: &str) -> Result<PathBuf> {
    let packages = tools().join(folder);
    let (name, wanted) = package.rsplit_once('@').context("a package needs a version")?;
    let manifest = std::fs::read(packages.join("node_modules").join(name).join("package.json")).unwrap_or_default();
    if serde_json::from_slice::<serde_json::Value>(&manifest).unwrap_or_default()["version"] != wanted {
        std::fs::create_dir_all(&packages)?;
        let mut npm = Command::new("npm");
        run(npm
            .env("PATH", node_path()?)
            .args(["install", "--no-audit", "--no-fund", "--save-exact", package, "--prefix"])
            .arg(&packages))?;
    }
    Ok(packages.join("node_modules/.bin"))
}

/// Polls until `look` finds something.
pub fn wait_for<T>(what: &str, seconds: u64, mut look: impl FnMut() -> Option<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return Ok(found);
        }
        ensure!(start.elapsed().as_secs() < seconds, "waited {seconds} s for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
