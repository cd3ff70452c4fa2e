//! Changes one value in a user's JSON settings, keeping comments, layout and all the rest.

use super::SetupError;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const BOM: &str = "\u{feff}";

pub struct Document {
    path: PathBuf,
    root: CstRootNode,
    bom: &'static str,
}

impl Document {
    /// A missing file reads as an empty one.
    pub fn open(path: &Path) -> Result<Self, SetupError> {
        let unreadable = |cause: String| SetupError::UnreadableSettings { path: path.into(), cause };
        let text = match tailcue_policy::read_settings(path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            Err(error) => return Err(unreadable(error.to_string())),
        };
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        let root = CstRootNode::parse(&text[bom.len()..], &Default::default());
        Ok(Document { path: path.into(), root: root.map_err(|error| unreadable(error.to_string()))?, bom })
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn get(&self, keys: &[String]) -> Option<Value> {
        keys.iter().try_fold(self.value(), |mut value, key| value.get_mut(key).map(Value::take))
    }

    pub fn lists(&self, keys: &[String], item: &str) -> bool {
        self.get(keys).is_some_and(|list| list.as_array().is_some_and(|list| list.iter().any(|known| known == item)))
    }

    /// How many of the keys, from the first on, are there.
    pub fn depth(&self, keys: &[String]) -> usize {
        (1..=keys.len()).take_while(|&depth| self.get(&keys[..depth]).is_some()).count()
    }

    pub fn with_value(self, keys: &[String], value: &Value) -> Result<String, SetupError> {
        let (parent, key) = self.parent_of(keys)?;
        match parent.get(key) {
            Some(property) => property.set_value(input(value)),
            None => drop(parent.append(key, input(value))),
        }
        Ok(self.text())
    }

    pub fn without_value(self, keys: &[String], depth: usize) -> Result<String, SetupError> {
        let (parent, key) = self.parent_of(keys)?;
        if let Some(property) = parent.get(key) {
            property.remove();
        }
        self.without_empty(keys, depth)
    }

    pub fn with_item(self, keys: &[String], item: &str) -> Result<String, SetupError> {
        self.list(keys)?.append(item.into());
        Ok(self.text())
    }

    pub fn without_item(self, keys: &[String], item: &str, depth: usize) -> Result<String, SetupError> {
        let mut elements = self.list(keys)?.elements().into_iter();
        if let Some(ours) = elements.rfind(|known| known.to_serde_value().is_some_and(|known| known == item)) {
            ours.remove();
        }
        self.without_empty(keys, depth)
    }

    fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    fn wrong_type(&self, keys: &[String], expected: &'static str) -> SetupError {
        SetupError::WrongType { path: self.path.clone(), keys: keys.join("."), expected }
    }

    fn list(&self, keys: &[String]) -> Result<CstArray, SetupError> {
        let (parent, key) = self.parent_of(keys)?;
        parent.array_value_or_create(key).ok_or_else(|| self.wrong_type(keys, "a list"))
    }

    fn parent_of<'a>(&self, keys: &'a [String]) -> Result<(CstObject, &'a str), SetupError> {
        let wrong = || self.wrong_type(keys, "in an object");
        let (key, parents) = keys.split_last().ok_or_else(wrong)?;
        let mut object = self.root.object_value_or_create().ok_or_else(wrong)?;
        for parent in parents {
            object = object.object_value_or_create(parent).ok_or_else(wrong)?;
        }
        Ok((object, key))
    }

    /// Drops the containers on the way to `keys` that a removal has left with nothing in them, not even a comment.
    /// The first `kept` of them are the user's, and stay.
    fn without_empty(self, keys: &[String], kept: usize) -> Result<String, SetupError> {
        for depth in (kept + 1..=keys.len()).rev() {
            let (parent, key) = self.parent_of(&keys[..depth])?;
            let is_empty = |text: String| text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
            if let Some(property) =
                parent.get(key).filter(|property| property.value().is_some_and(|value| is_empty(value.to_string())))
            {
                property.remove();
            }
        }
        Ok(self.text())
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests;
