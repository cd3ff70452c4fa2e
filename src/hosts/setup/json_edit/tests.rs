#![allow(clippy::unwrap_used)]

use super::Document;
use crate::hosts::setup::Step;
use crate::hosts::setup::receipt::Receipt;
use serde_json::json;
use std::path::PathBuf;
use tempfile::TempDir;

const COMMENTED: &str =
    "// mine\n{\n  /* why */\n  \"tools\": {\n    \"shell\": {\"pager\": \"less\"} // kept\n  },\n  \"z\": 1.50\n}\n";

struct Settings {
    path: PathBuf,
    _folder: TempDir,
}

impl Settings {
    fn holding(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        std::fs::write(&path, text).unwrap();
        Settings { path, _folder: folder }
    }

    fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    /// Makes a new value, a nested one and a list item, and returns the steps that undo them.
    fn install(&self) -> Vec<Step> {
        let steps = [
            Step::set(self.path.clone(), &["experimental", "steering"], json!(true)),
            Step::set(self.path.clone(), &["tools", "mode"], json!("inject")),
            Step::add_to_list(self.path.clone(), &["permissions", "allow"], "ours"),
        ];
        let mut receipt = Receipt::default();
        for step in steps.iter().filter(|step| !step.is_done()) {
            receipt.record(step).unwrap();
            step.apply().unwrap();
        }
        assert!(steps.iter().all(Step::is_done), "{}", self.text());
        serde_json::from_value::<Receipt>(json!(receipt)).unwrap().undo_settings().unwrap()
    }
}

fn installed(text: &str) -> String {
    let settings = Settings::holding(text);
    settings.install();
    settings.text()
}

#[test]
fn comments_and_spelling_are_kept() {
    let text = installed(COMMENTED);
    for kept in ["// mine\n", "/* why */", "{\"pager\": \"less\"}", "// kept\n", "1.50"] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
}

#[test]
fn new_lines_end_as_the_old_ones_do() {
    assert_eq!(installed(&COMMENTED.replace('\n', "\r\n")), installed(COMMENTED).replace('\n', "\r\n"));
}

#[test]
fn a_byte_order_mark_stays_in_front() {
    assert_eq!(installed(&format!("\u{feff}{COMMENTED}")), format!("\u{feff}{}", installed(COMMENTED)));
}

#[test]
fn an_uninstall_restores_the_text() {
    let texts = [
        COMMENTED,
        &COMMENTED.replace('\n', "\r\n"),
        &format!("\u{feff}{COMMENTED}"),
        "{}\n",
        "{\n  \"permissions\": {\n    \"allow\": []\n  },\n  \"tools\": {\n    \"mode\": null\n  }\n}\n",
        "{\n\t\"a\": 1,\n}",
        "{\n  \"tools\": {\n    \"mode\": \"silent\" // theirs\n  }\n}\n",
        "{\n  \"permissions\": {\n    \"allow\": [\"theirs\"]\n  }\n}\n",
        "{\n  \"permissions\": {\n    \"allow\": [\"ours\", \"theirs\"]\n  }\n}\n",
        "{\n  \"tools\": {\n    // none yet\n  }\n}\n",
    ];
    for text in texts {
        let settings = Settings::holding(text);
        for step in settings.install().iter().filter(|step| !step.is_done()) {
            step.apply().unwrap();
        }
        assert_eq!(settings.text(), text);
    }
}

#[test]
fn a_file_that_does_not_parse_is_named() {
    let settings = Settings::holding("{\"a\": ");
    let error = Document::open(&settings.path).err().unwrap().to_string();
    assert!(error.contains("settings.json") && error.contains("Correct that file"), "{error}");
}

#[test]
fn a_value_of_another_kind_is_not_overwritten() {
    let text = "{\"tools\": 5}";
    let settings = Settings::holding(text);
    let path = || settings.path.clone();
    for step in [Step::set(path(), &["tools", "mode"], json!(1)), Step::add_to_list(path(), &["tools"], "ours")] {
        assert!(step.apply().unwrap_err().to_string().starts_with("tools"));
        assert_eq!(settings.text(), text);
    }
}
