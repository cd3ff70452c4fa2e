//! `cargo xtask dist`: the packages that install without Rust.
//!
//! maturin builds the wheel. The other packages take their binary out of it, so all hold the same one.

use crate::project::{node_path, root, run, tools};
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

/// One system, by the names that Rust, Node and a wheel's platform tag have for it.
struct Platform {
    target: &'static str,
    os: &'static str,
    cpu: &'static str,
    /// The tag's start and end. A version may stand between them.
    tag: (&'static str, &'static str),
}

const PLATFORMS: [Platform; 5] = [
    Platform { target: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64", tag: ("manylinux", "x86_64") },
    Platform { target: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64", tag: ("manylinux", "aarch64") },
    Platform { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64", tag: ("macosx", "x86_64") },
    Platform { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64", tag: ("macosx", "arm64") },
    Platform { target: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64", tag: ("win", "amd64") },
];

/// Make a wheel, the npm packages and an archive in target/dist
#[derive(clap::Args)]
#[command(after_help = "Needs Python with venv, and Node 22 or micromamba.")]
pub struct Dist {
    /// Build nothing, and make the packages for the platforms of these wheels
    #[arg(long, num_args = 1..)]
    wheels: Vec<PathBuf>,
}

impl Dist {
    pub fn main(self) -> Result<()> {
        let work = tempfile::tempdir()?;
        let wheels = if self.wheels.is_empty() { build_wheel(&work.path().join("wheels"))? } else { self.wheels };
        // target/dist is replaced last, since the wheels may be in it.
        let out = tempfile::tempdir_in(root().join("target"))?;
        for wheel in &wheels {
            repack(wheel, work.path(), out.path()).with_context(|| wheel.display().to_string())?;
        }
        pack_launcher(&work.path().join("launcher"), out.path())?;
        let dist = root().join("target/dist");
        if dist.exists() {
            fs::remove_dir_all(&dist)?;
        }
        fs::rename(out.keep(), &dist)?;
        files_in(&dist)?.iter().for_each(|file| println!("{}", file.display()));
        Ok(())
    }
}

impl Platform {
    fn of_wheel(name: &str) -> Option<&'static Platform> {
        let (_, tag) = name.strip_suffix(".whl")?.rsplit_once('-')?;
        PLATFORMS.iter().find(|platform| tag.starts_with(platform.tag.0) && tag.ends_with(platform.tag.1))
    }

    fn package(&self) -> String {
        format!("tailcue-{}-{}", self.os, self.cpu)
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn build_wheel(out: &Path) -> Result<Vec<PathBuf>> {
    let venv = tools().join("maturin");
    let bin = venv.join("bin");
    if !bin.join("pip").exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    }
    run(Command::new(bin.join("pip"))
        .args(["install", "--quiet", "--disable-pip-version-check", "-r", "packaging/requirements.txt"])
        .current_dir(root()))?;
    let mut maturin = Command::new(bin.join("maturin"));
    maturin.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH")?)).current_dir(root());
    maturin.args(["build", "--release", "--out"]).arg(out);
    if cfg!(target_os = "linux") {
        // maturin also checks that the binary asks for nothing newer.
        maturin.args(["--zig", "--compatibility", "manylinux_2_28"]);
    }
    run(&mut maturin)?;
    files_in(out)
}

/// Puts the wheel in `out`, with the npm package and the archive for its platform.
fn repack(wheel: &Path, work: &Path, out: &Path) -> Result<()> {
    let name = wheel.file_name().unwrap_or_default().to_string_lossy();
    let platform = Platform::of_wheel(&name).context("this is not a wheel for a known platform")?;
    ensure!(name.starts_with(&format!("tailcue-{VERSION}-")), "this is not a wheel of tailcue {VERSION}");
    fs::copy(wheel, out.join(&*name))?;

    let (unzipped, package) = (work.join(platform.target), work.join(platform.package()));
    run(Command::new("python3").args(["-m", "zipfile", "-e"]).args([wheel, &unzipped]))?;
    let binary = if platform.os == "win32" { "tailcue.exe" } else { "tailcue" };
    fs::create_dir_all(package.join("bin"))?;
    let packed = package.join("bin").join(binary);
    fs::rename(unzipped.join(format!("tailcue-{VERSION}.data/scripts/{binary}")), &packed)?;
    fs::set_permissions(packed, fs::Permissions::from_mode(0o755))?;

    let mut manifest = json!({
        "name": platform.package(),
        "description": format!("The tailcue binary for {}", platform.target),
        "os": [platform.os],
        "cpu": [platform.cpu],
        "preferUnplugged": true,
    });
    if platform.os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    npm_pack(&package, manifest, out)?;
    let archive = out.join(format!("tailcue-{}.tar.gz", platform.target));
    run(Command::new("tar").arg("-czf").arg(archive).args(DOCUMENTS).args(["-C", "bin", binary]).current_dir(package))
}

/// The package that users name. npm installs only the one of its optional dependencies that fits the system.
fn pack_launcher(package: &Path, out: &Path) -> Result<()> {
    fs::create_dir_all(package)?;
    fs::copy(root().join("packaging/launcher.js"), package.join("launcher.js"))?;
    let binaries: Map<_, _> = PLATFORMS.iter().map(|platform| (platform.package(), VERSION.into())).collect();
    let manifest = json!({
        "name": "tailcue",
        "description": "Runs a long-lived shell command for a coding agent and tells the agent when something happens",
        "bin": {"tailcue": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": binaries,
    });
    npm_pack(package, manifest, out)
}

fn npm_pack(package: &Path, mut manifest: Value, out: &Path) -> Result<()> {
    manifest["version"] = VERSION.into();
    manifest["license"] = env!("CARGO_PKG_LICENSE").into();
    fs::write(package.join("package.json"), format!("{manifest:#}\n"))?;
    for document in DOCUMENTS {
        fs::copy(root().join(document), package.join(document))?;
    }
    run(Command::new("npm")
        .env("PATH", node_path()?)
        .args(["pack", "--loglevel=warn", "--no-update-notifier", "--pack-destination"])
        .arg(out)
        .current_dir(package))
}
