//! What an edit to a file may do to a verdict, as far as the file's name says.

use std::path::Path;

/// These count at the top of a project even if git ignores them, as it mostly does.
pub(super) const ENV_FILES: [&str; 4] = [".env", ".env.local", ".env.development", ".env.test"];
const SOURCE_NAMES: &str = "Makefile Gemfile";
const SOURCE_EXTENSIONS: &str = "c cc cjs clj cpp cs cts dart elm erl ex exs fs go h hpp hs java jl js jsx kt lua mjs ml \
    mts php pl py rb rs scala sh svelte swift ts tsx vue zig cfg gradle ini json mk mod proto sql toml yaml yml";
const PROSE_NAMES: &str = "AUTHORS CHANGELOG COPYING LICENSE NOTICE README TODO";
const PROSE_AND_PICTURES: &str = "adoc md rst txt gif ico jpeg jpg pdf png svg webp";
/// Running programs and editors write these at any time.
const SCRATCH: &str =
    "bak db db-journal db-shm db-wal jsonl out pid sqlite sqlite3 sqlite3-journal swp tmp tsbuildinfo";
/// In such a folder, any file may be what a test reads or expects.
const TEST_FOLDERS: &str = "__snapshots__ __tests__ fixtures spec test testdata tests";
/// In such a folder, prose and pictures are what a program reads.
const INPUT_FOLDERS: &str = "assets content data locales prompts resources static templates views";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Prose, a picture or a scratch file. Nothing need run for it.
    Inert,
    /// A template, a fixture, or anything unknown. It may change a verdict, though most watchers pass it over.
    Data,
    /// Code or settings, for which a watcher should run.
    Source,
}

impl Kind {
    /// `path` is relative to the project.
    pub(super) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        if has(SOURCE_EXTENSIONS, &extension) || has(SOURCE_NAMES, &name) || ENV_FILES.contains(&&*name) {
            return Kind::Source;
        }
        // Python writes these beside the tests that it runs.
        if extension == "pyc" {
            return Kind::Inert;
        }
        let is_build_list = name == "CMakeLists.txt" || name.contains("requirements") || name == "constraints.txt";
        let is_prose = has(PROSE_AND_PICTURES, &extension) || has(PROSE_NAMES, &name);
        let is_inert = has(SCRATCH, &extension) || (is_prose && !is_build_list && !is_in(INPUT_FOLDERS, path));
        if is_inert && !is_in(TEST_FOLDERS, path) { Kind::Inert } else { Kind::Data }
    }
}

/// A log is written all the time, and is no edit at all.
pub(super) fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "log") && !is_in(TEST_FOLDERS, path)
}

fn is_in(folders: &str, path: &Path) -> bool {
    path.iter().any(|folder| has(folders, &folder.to_string_lossy()))
}

fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
