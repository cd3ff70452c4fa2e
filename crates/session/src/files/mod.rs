//! Watches the files of `on_change`.
//!
//! The system's events only say which folders to list again, and the listing says what has changed. So a save by
//! rename, a lost event and a system with no watches left all come to the same thing.

mod globs;
mod tree;

pub(crate) use globs::Globs;
pub(crate) use tree::{Changed, unignored};

use notify::event::ModifyKind;
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};
use tree::{Depth, Tree};

/// A burst of saves is over after this much quiet, or this long after it began.
const QUIET: Duration = Duration::from_millis(80);
const LONGEST_BURST: Duration = Duration::from_secs(2);
/// Without watches, the files are listed this often, or less often if that would take over a tenth of the time.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// When more folders than this have events, one listing of all is quicker.
const MANY_FOLDERS: usize = 200;
/// Of one burst, this many files are named.
const MAX_NAMED: usize = 1000;
/// Linux needs a watch for each folder, which also spares it the ignored ones. Elsewhere one covers the tree.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

const NO_MATCH: &str = "on_change matches no file yet. Files that git ignores do not count.";
const NO_WATCHES: &str = "The system has no file watches left, so on_change looks at the files every second or so";

/// What a watch has to say.
pub(crate) enum FileNews {
    Changed(Vec<Changed>),
    Notice(String),
}

enum Message {
    Event(notify::Result<Event>),
    Look,
    Close,
}

/// Watches until it is dropped.
pub(crate) struct FileWatch(Sender<Message>);

impl FileWatch {
    /// Returns once every change from now on will be reported, with any `hints` for the caller.
    pub(crate) fn start(
        globs: Globs,
        hints: &mut Vec<String>,
        report: impl Fn(FileNews) + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let forward = move |event| events.send(Message::Event(event)).unwrap_or_default();
        let system = RecommendedWatcher::new(forward, Config::default().with_event_kinds(EventKindMask::CORE)).ok();
        let root = globs.root().to_owned();
        let mut watch = Watch {
            tree: Tree::new(globs),
            watches: Watches { system, watched: BTreeSet::new(), root: root.clone() },
            stale: BTreeMap::from([(root, Depth::Deep)]),
            listing_time: Duration::ZERO,
        };
        watch.list_stale(SystemTime::now());
        if watch.tree.is_empty() {
            hints.push(NO_MATCH.into());
        }
        if watch.watches.system.is_none() {
            hints.push(format!("{NO_WATCHES}."));
        }
        std::thread::Builder::new().name("files".into()).spawn(move || watch.run(&messages, report))?;
        Ok(FileWatch(sender))
    }

    /// Lists all the files now. A network drive, for one, sends no events.
    pub(crate) fn look(&self) {
        let _ = self.0.send(Message::Look);
    }
}

impl Drop for FileWatch {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Close);
    }
}

struct Watch {
    tree: Tree,
    watches: Watches,
    /// The folders to list once the burst is over.
    stale: BTreeMap<PathBuf, Depth>,
    listing_time: Duration,
}

impl Watch {
    fn run(mut self, messages: &Receiver<Message>, report: impl Fn(FileNews)) {
        // When the burst began, and when it last had an event.
        let mut burst: Option<(Instant, Instant)> = None;
        loop {
            // A folder that is gone cannot be watched for its return.
            let is_polling = self.watches.system.is_none() || !self.tree.has_folder(&self.watches.root);
            let wait = match burst {
                Some((first, last)) => {
                    (last + QUIET).min(first + LONGEST_BURST).saturating_duration_since(Instant::now())
                }
                None if is_polling => POLL_INTERVAL.max(self.listing_time * 10),
                None => Duration::MAX,
            };
            // A busy channel never times out, and would put the end of the burst off for ever.
            let message = if wait.is_zero() { Err(RecvTimeoutError::Timeout) } else { messages.recv_timeout(wait) };
            match message {
                Ok(Message::Close) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(Message::Event(event)) => {
                    if self.note(event) {
                        burst = Some((burst.map_or_else(Instant::now, |(first, _)| first), Instant::now()));
                    }
                    continue;
                }
                // The burst's own listing is about to come, and may be all that is needed.
                Ok(Message::Look) if burst.is_some() => continue,
                Ok(Message::Look) | Err(RecvTimeoutError::Timeout) => {}
            }
            let since_event = burst.take().map(|(_, last)| last.elapsed());
            if since_event.is_none() {
                self.stale.insert(self.watches.root.clone(), Depth::Deep);
            }
            let had_watches = self.watches.system.is_some();
            let changes = self.list_stale(SystemTime::now() - since_event.unwrap_or_default());
            if had_watches && self.watches.system.is_none() {
                report(FileNews::Notice(NO_WATCHES.into()));
            }
            if !changes.is_empty() {
                report(FileNews::Changed(changes));
            }
        }
    }

    /// Marks the folders that an event may have changed, and says whether there are any.
    fn note(&mut self, event: notify::Result<Event>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.watches.watched.clear();
            self.stale.insert(self.watches.root.clone(), Depth::Deep);
            return true;
        };
        let is_write =
            matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_) | ModifyKind::Any));
        let mut matters = false;
        for path in &event.paths {
            matters |= self.tree.has_tracked(path);
            let parent = path.parent().filter(|parent| self.tree.has_folder(parent));
            if !is_write && self.tree.has_folder(path) {
                // Another folder may have taken its place.
                self.watches.forget(path);
                self.stale.insert(path.clone(), Depth::Deep);
                matters = true;
            }
            let Some(parent) = parent else { continue };
            if path.ends_with(".gitignore") {
                self.stale.insert(parent.into(), Depth::Deep);
                matters = true;
            } else if self.tree.has_file(path) || (!is_write && (self.tree.globs.matches(path) || path.is_dir())) {
                self.stale.entry(parent.into()).or_insert(Depth::Shallow);
                matters = true;
            }
        }
        matters
    }

    /// `seen` is when the last event came.
    fn list_stale(&mut self, seen: SystemTime) -> Vec<Changed> {
        let started = Instant::now();
        let mut stale = std::mem::take(&mut self.stale);
        let root = self.watches.root.clone();
        if stale.len() > MANY_FOLDERS {
            stale = BTreeMap::from([(root.clone(), Depth::Deep)]);
        }
        let mut changes = Vec::new();
        let mut changed = |path: &Path, modified: Option<SystemTime>| {
            if changes.len() < MAX_NAMED {
                changes.push(Changed { path: path.into(), at: modified.map_or(seen, |modified| modified.min(seen)) });
            }
        };
        // A parent comes first, and says whether its child is still there and not ignored.
        for (folder, depth) in stale {
            if folder == root || self.tree.has_folder(&folder) {
                self.tree.list(&folder, depth, &mut |folder| self.watches.add(folder), &mut changed);
            }
        }
        self.tree.list_tracked(&mut |folder| self.watches.add(folder), &mut changed);
        self.listing_time = started.elapsed();
        changes
    }
}

/// The system's watches.
struct Watches {
    /// `None` once the system has refused one. Those that it gave are then left to other programs.
    system: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    root: PathBuf,
}

impl Watches {
    fn add(&mut self, folder: &Path) {
        let Some(system) = self.system.as_mut().filter(|_| WATCHES_EACH_FOLDER || folder == self.root) else { return };
        if self.watched.contains(folder) {
            return;
        }
        let mode = if WATCHES_EACH_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        match system.watch(folder, mode) {
            Ok(()) => drop(self.watched.insert(folder.into())),
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) || folder == self.root => self.system = None,
            // It has just gone, or cannot be read.
            Err(_) => {}
        }
    }

    /// Gives up the watches on `top` and the folders in it.
    fn forget(&mut self, top: &Path) {
        let below = self.watched.range(top.to_owned()..).take_while(|folder| folder.starts_with(top));
        for folder in below.cloned().collect::<Vec<_>>() {
            self.watched.remove(&folder);
            if let Some(system) = &mut self.system {
                let _ = system.unwatch(&folder);
            }
        }
    }
}
