//! What Codex's `config.toml` says about our plugin.

use super::{MARKETPLACE, PLUGIN};
use crate::hosts::setup::Step;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item};

pub struct Config {
    path: PathBuf,
    document: DocumentMut,
}

fn is_our_hook(key: &str) -> bool {
    key.split(':').next() == Some(PLUGIN)
}

impl Config {
    /// A file that does not parse reads as empty. Codex's own commands then say what is wrong with it.
    pub fn read(home: &Path) -> Self {
        let path = home.join("config.toml");
        let document = tailcue_policy::read_settings(&path).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
        Config { path, document }
    }

    pub fn has_plugin(&self) -> bool {
        self.get(&["plugins", PLUGIN]).is_some()
    }

    pub fn has_marketplace(&self) -> bool {
        self.get(&["marketplaces", MARKETPLACE]).is_some()
    }

    pub fn is_off(&self, keys: &[&str]) -> bool {
        self.get(keys).and_then(Item::as_bool) == Some(false)
    }

    /// For how many seconds the daemon keeps a thread that is idle and has no UI.
    pub fn unload_delay(&self) -> u64 {
        self.get(&["thread_unload_delay_secs"]).and_then(Item::as_integer).map_or(60, i64::unsigned_abs)
    }

    /// How many of our hooks the user has trusted and left on.
    pub fn trusted_hooks(&self) -> usize {
        let runs = |key: &&str| {
            self.get(&["hooks", "state", key, "trusted_hash"]).is_some()
                && !self.is_off(&["hooks", "state", key, "enabled"])
        };
        self.our_hooks().filter(runs).count()
    }

    /// The edit that withdraws that trust, which Codex keeps when a plugin is removed. `None` if there is none.
    pub fn forget_hooks(&self) -> Option<Step> {
        self.our_hooks().next()?;
        let mut document = self.document.clone();
        let states = document.get_mut("hooks")?.get_mut("state")?.as_table_like_mut()?;
        for key in self.our_hooks() {
            states.remove(key);
        }
        Some(Step::Edit { path: self.path.clone(), text: document.to_string() })
    }

    fn our_hooks(&self) -> impl Iterator<Item = &str> {
        let states = self.get(&["hooks", "state"]).and_then(Item::as_table_like);
        states.into_iter().flat_map(|states| states.iter()).map(|(key, _)| key).filter(|key| is_our_hook(key))
    }

    fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_hooks_are_counted_and_forgotten() {
        let theirs = "# mine\nmodel = 'x'\n[hooks.state.'other@tailcue:hooks.json:stop:0:0']\ntrusted_hash = 'a'\n";
        let ours = "[hooks.state.'tailcue@tailcue:hooks.json:stop:0:0']\ntrusted_hash = 'b'\n\
                    [hooks.state.'tailcue@tailcue:hooks.json:interrupt:0:0']\ntrusted_hash = 'c'\nenabled = false\n";
        let config = |text: &str| Config { path: PathBuf::new(), document: text.parse().unwrap() };
        let both = config(&format!("{theirs}{ours}"));
        assert_eq!(both.trusted_hooks(), 1);
        assert!(matches!(both.forget_hooks(), Some(Step::Edit { text, .. }) if text == theirs));
        assert!(config(theirs).forget_hooks().is_none());
    }
}
