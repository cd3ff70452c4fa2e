//! Tool arguments as models really send them: `"7"` and `7.0` mean 7; `null` and `""` mean absent.

use serde_json::{Map, Value};

/// The arguments of one call, taken one by one. Errors are messages for the model.
pub struct Arguments {
    given: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Arguments {
    pub fn new(given: Map<String, Value>) -> Self {
        Arguments { given, known: Vec::new() }
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<String>, String> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn required_text(&mut self, name: &'static str) -> Result<String, String> {
        self.text(name)?.ok_or_else(|| format!("{name} is required and cannot be empty."))
    }

    /// A regex. A model that wants `503` may send it as a number.
    pub fn pattern(&mut self, name: &'static str) -> Result<Option<String>, String> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned).or(value.as_u64().map(|n| n.to_string())))
    }

    /// A whole number from `least` to `most`.
    pub fn number(&mut self, name: &'static str, least: u64, most: u64) -> Result<Option<u64>, String> {
        let range = if most == u64::MAX { format!("of at least {least}") } else { format!("from {least} to {most}") };
        self.read(name, &format!("a whole number {range}"), |value| {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
            (number.fract() == 0.0 && (least as f64..=most as f64).contains(&number)).then_some(number as u64)
        })
    }

    /// One of a few words, which `choices` lists.
    pub fn word<T: std::str::FromStr>(&mut self, name: &'static str, choices: &str) -> Result<Option<T>, String> {
        self.read(name, choices, |value| value.as_str()?.parse().ok())
    }

    pub fn flag(&mut self, name: &'static str) -> Result<Option<bool>, String> {
        self.read(name, "true or false", |value| {
            value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok())
        })
    }

    /// Refuses any argument that was not taken.
    pub fn finish(self) -> Result<(), String> {
        let Some(name) = self.given.keys().next() else { return Ok(()) };
        let way_out = match self.known.join(", ") {
            known if known.is_empty() => "This tool takes none.".into(),
            known => format!("The arguments are: {known}."),
        };
        Err(format!("Unknown argument {}. {way_out}", brief(&name.as_str().into())))
    }

    fn read<T>(
        &mut self,
        name: &'static str,
        kind: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.known.push(name);
        let value = self.given.remove(name).filter(|value| !value.is_null() && value != "");
        value
            .map(|value| read(&value).ok_or_else(|| format!("{name} must be {kind}, not {}.", brief(&value))))
            .transpose()
    }
}

fn brief(value: &Value) -> String {
    tailcue_stream::cut(&value.to_string(), 60)
}
