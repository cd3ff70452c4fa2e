//! A tool's arguments as a table, from which come its schema, its parser and any command-line flags.
//!
//! The parser takes them as models really send them: `"7"` and `7.0` mean 7; `null` and `""` mean absent.

use serde_json::{Map, Value, json};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// One argument of a tool whose arguments make a `T`.
#[non_exhaustive]
pub struct Argument<T> {
    /// Its name in JSON.
    pub name: &'static str,
    /// What it takes, and where that goes.
    pub kind: Kind<T>,
    /// Whether a call must give it.
    pub is_required: bool,
    /// What a model is told. Every word is paid for in each request.
    pub description: Option<String>,
    /// What a person is told of its flag. Without this it has none.
    pub help: Option<String>,
}

/// A type of value, with the function that stores one.
pub enum Kind<T> {
    /// Any text.
    Text(fn(&mut T, String)),
    /// A regex. A model that wants `503` may send it as a number.
    Regex(fn(&mut T, String)),
    /// A glob, or a list of them. The function adds one.
    Globs(fn(&mut T, String)),
    /// A folder's path.
    Folder(fn(&mut T, PathBuf)),
    /// A whole number in a range.
    Number(RangeInclusive<u64>, fn(&mut T, u64)),
    /// One of a few words.
    Word(&'static [&'static str], fn(&mut T, &str)),
    /// A boolean that is false unless given.
    Switch(fn(&mut T, bool)),
    /// A boolean for which false differs from absent, with the help for its `--no-` flag.
    Toggle(&'static str, fn(&mut T, bool)),
}

impl<T> Argument<T> {
    pub(super) fn new(name: &'static str, kind: Kind<T>) -> Self {
        Argument { name, kind, is_required: false, description: None, help: None }
    }

    pub(super) fn required(self) -> Self {
        Argument { is_required: true, ..self }
    }

    pub(super) fn description(self, text: impl Into<String>) -> Self {
        Argument { description: Some(text.into()), ..self }
    }

    pub(super) fn help(self, text: impl Into<String>) -> Self {
        Argument { help: Some(text.into()), ..self }
    }

    fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Text(_) | Kind::Regex(_) | Kind::Folder(_) => json!({"type": "string"}),
            Kind::Globs(_) => json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
            Kind::Number(range, _) if *range.end() == u64::MAX => json!({"type": "integer", "minimum": range.start()}),
            Kind::Number(range, _) => json!({"type": "integer", "minimum": range.start(), "maximum": range.end()}),
            Kind::Word(words, _) => json!({"type": "string", "enum": words}),
            Kind::Switch(_) | Kind::Toggle(..) => json!({"type": "boolean"}),
        };
        if let Some(description) = &self.description {
            schema["description"] = json!(description);
        }
        schema
    }
}

impl<T> Kind<T> {
    /// `None` if the value is not of this kind.
    fn store(&self, target: &mut T, value: &Value) -> Option<()> {
        let text = value.as_str();
        match self {
            Kind::Text(set) => set(target, text?.into()),
            Kind::Regex(set) => set(target, text.map(str::to_owned).or(value.as_u64().map(|n| n.to_string()))?),
            Kind::Globs(add) => {
                // Some models write the list into a string.
                let globs: Vec<String> = match text {
                    Some(text) => serde_json::from_str(text).unwrap_or_else(|_| vec![text.into()]),
                    None => serde_json::from_value(value.clone()).ok()?,
                };
                for glob in globs.into_iter().filter(|glob| !glob.trim().is_empty()) {
                    add(target, glob);
                }
            }
            Kind::Folder(set) => set(target, text?.into()),
            Kind::Number(range, set) => {
                let number = value.as_f64().or_else(|| text?.trim().parse().ok())?;
                let fits = number.fract() == 0.0 && (*range.start() as f64..=*range.end() as f64).contains(&number);
                set(target, fits.then_some(number as u64)?);
            }
            Kind::Word(words, set) => set(target, text.filter(|word| words.contains(word))?),
            Kind::Switch(set) | Kind::Toggle(_, set) => {
                set(target, value.as_bool().or_else(|| text?.trim().to_ascii_lowercase().parse().ok())?);
            }
        }
        Some(())
    }

    fn expected(&self) -> String {
        match self {
            Kind::Text(_) | Kind::Regex(_) | Kind::Folder(_) => "a string".into(),
            Kind::Globs(_) => "a glob or a list of globs".into(),
            Kind::Number(range, _) if *range.end() == u64::MAX => {
                format!("a whole number of at least {}", range.start())
            }
            Kind::Number(range, _) => format!("a whole number from {} to {}", range.start(), range.end()),
            Kind::Word(words, _) => one_of(words),
            Kind::Switch(_) | Kind::Toggle(..) => "true or false".into(),
        }
    }
}

/// The words of a [`Kind::Word`] as a message lists them: `a, b or c`.
pub fn one_of(words: &[&str]) -> String {
    match words {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} or {last}", earlier.join(", ")),
        _ => words.concat(),
    }
}

/// The JSON Schema of a call's arguments.
pub(super) fn schema<T>(table: &[Argument<T>]) -> Value {
    let properties: Map<String, Value> = table.iter().map(|row| (row.name.into(), row.schema())).collect();
    let required: Vec<&str> = table.iter().filter(|row| row.is_required).map(|row| row.name).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// Why a call's arguments cannot be read. The message is for the model.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum BadArguments {
    #[error("The arguments must be an object, not {}.", brief(.0))]
    NotAnObject(Value),
    #[error("{name} must be {expected}, not {}.", brief(given))]
    WrongKind { name: &'static str, expected: String, given: Value },
    #[error("Unknown argument {}. This tool takes none.", brief(.0))]
    NoneExpected(Value),
    #[error("Unknown argument {}. The arguments are: {known}.", brief(name))]
    Unknown { name: Value, known: String },
    #[error("{0} is required and cannot be empty.")]
    Missing(&'static str),
}

/// Reads a call's arguments.
pub fn parse<T: Default>(table: &[Argument<T>], given: Value) -> Result<T, BadArguments> {
    let mut given = match given {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        other => return Err(BadArguments::NotAnObject(other)),
    };
    let mut parsed = T::default();
    let mut missing = None;
    for Argument { name, kind, is_required, .. } in table {
        match given.remove(*name).filter(|value| !value.is_null() && value != "") {
            Some(value) if kind.store(&mut parsed, &value).is_none() => {
                return Err(BadArguments::WrongKind { name, expected: kind.expected(), given: value });
            }
            None if *is_required && missing.is_none() => missing = Some(name),
            _ => {}
        }
    }
    // A misspelt name is better reported as unknown than as missing.
    match (given.keys().next(), missing) {
        (Some(name), _) if table.is_empty() => Err(BadArguments::NoneExpected(json!(name))),
        (Some(name), _) => {
            let known = table.iter().map(|row| row.name).collect::<Vec<_>>().join(", ");
            Err(BadArguments::Unknown { name: json!(name), known })
        }
        (None, Some(name)) => Err(BadArguments::Missing(name)),
        (None, None) => Ok(parsed),
    }
}

fn brief(value: &Value) -> String {
    tailcue_stream::cut(&value.to_string(), 60)
}
