//! The kinds of output that are poured through a reader.

use anyhow::Result;
use std::path::{Path, PathBuf};

const FILE_BYTES: usize = 100_000_000;

pub struct Shape {
    pub name: &'static str,
    /// The program that copies the file to stdout.
    pub writer: &'static str,
    /// Arguments of the monitor, with their regexes.
    pub patterns: &'static [(&'static str, &'static str)],
    piece: fn(u64) -> String,
}

const fn shape(name: &'static str, piece: fn(u64) -> String) -> Shape {
    Shape { name, writer: "cat", patterns: &[], piece }
}

pub const SHAPES: &[Shape] = &[
    shape("request log", |n| request(n, "INFO ")),
    shape("coloured log", |n| format!("\x1b[2m{}", request(n, "\x1b[0m\x1b[32mINFO \x1b[0m"))),
    shape("one line in 20 coloured", |n| request(n, if n % 20 == 0 { "\x1b[33mWARN \x1b[0m" } else { "INFO " })),
    // Eight rows are erased and drawn again, and every tenth time a finished line goes above them.
    shape("frames redrawn", |n| {
        let finished =
            if n % 10 == 0 { format!(" ✓ src/{}.test.ts (12 tests) {}ms\n", word(n), n % 97) } else { String::new() };
        let rows: String =
            (0..8).map(|row| format!(" ❯ src/{}.test.ts {}/40\n", word(n / 10 + row), (n + row) % 40)).collect();
        format!("{}{finished}{rows}", "\x1b[1A\x1b[2K".repeat(8))
    }),
    shape("rows rewritten in place", |n| {
        let up = 1 + scramble(n) % 12;
        let bar = "=".repeat(n as usize / 12 % 50);
        let rows = if n == 0 { "\n".repeat(12) } else { String::new() };
        format!(
            "{rows}\x1b[{up}A\x1b[2K\r{:012x}: Downloading [{bar:<50}] {}kB/52.4MB\r\x1b[{up}B",
            scramble(up) >> 16,
            n % 999
        )
    }),
    shape("a full screen redrawn", |n| {
        let start = if n == 0 { "\x1b[?1049h\x1b[1;50r" } else { "" };
        let (row, load) = (1 + n % 50, scramble(n) % 100);
        format!(
            "{start}\x1b[{row};1H\x1b[1m{row:5}\x1b[m {:<12} {load:3}% {:<60}\x1b[K",
            word(row),
            "|".repeat(load as usize / 2)
        )
    }),
    shape("JSON with `\"errors\":0`", |n| {
        let (id, rows) = (word(n) + &word(n + 1), scramble(n) % 997);
        format!(
            "{{\"time\":\"{}\",\"level\":30,\"id\":\"{id}\",\"msg\":\"batch of orders written\",\"rows\":{rows},\"errors\":0}}\n",
            time(n)
        )
    }),
    shape("progress bars", |n| {
        format!("\x1b[2K\r[{:<40}] {n} files{}", "=".repeat(n as usize % 40), if n % 5000 == 0 { "\n" } else { "" })
    }),
    shape("CJK text", |n| {
        format!("{} 信息 已处理第{n}个请求，用户は正常にログインしました 요청을 처리했습니다\n", time(n))
    }),
    shape("two-byte lines", |n| format!("{}\n", scramble(n) % 10)),
    shape("one endless line", |n| format!("{{\"id\":{n},\"name\":\"{}\"}},", word(n))),
    shape("every line an error", |n| request(n, "ERROR upstream failed")),
    shape("every line unique", |n| (0..12).map(|at| word(n * 12 + at) + if at == 11 { "\n" } else { " " }).collect()),
    shape("binary", |n| (0..8).map(|at| char::from((scramble(n) >> (at * 8)) as u8)).collect()),
    Shape { writer: "grep -h --line-buffered .", ..shape("a flush per line", |n| request(n, "INFO ")) },
    Shape {
        patterns: &[("match", r"dur=9\dms|WARN"), ("until", "Listening on")],
        ..shape("`match` (7%) and `until`", |n| request(n, "INFO "))
    },
    Shape { patterns: &[("ignore", "status=200")], ..shape("`ignore` (all)", |n| request(n, "INFO ")) },
];

impl Shape {
    /// Writes about 100 MB of it.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        // A tenth is made and repeated: far more than a reader remembers.
        let mut text = String::new();
        for n in 0.. {
            if text.len() >= FILE_BYTES / 10 {
                break;
            }
            text += &(self.piece)(n);
        }
        let path = folder.join("output");
        std::fs::write(&path, text.repeat(10))?;
        Ok(path)
    }
}

fn scramble(n: u64) -> u64 {
    let mixed = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 1
}

fn word(n: u64) -> String {
    (0..4 + n % 6).map(|at| char::from(b'a' + ((scramble(n) >> (at * 6)) % 26) as u8)).collect()
}

fn time(n: u64) -> String {
    format!("2026-03-01T10:{:02}:{:02}.{:03}Z", n / 60_000 % 60, n / 1000 % 60, n % 1000)
}

/// About 130 bytes.
fn request(n: u64, level: &str) -> String {
    let (id, item, ms) = (scramble(n) as u32, scramble(n + 1) % 9_999_999, scramble(n + 2) % 97);
    format!(
        "{} {level} api.gateway handled trace={id:08x} method=GET route=/v2/orders/{item:07}/lines status=200 dur={ms:02}ms\n",
        time(n)
    )
}
