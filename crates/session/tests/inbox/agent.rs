//! The simulated agent, with what these tests ask of it.

use tailcue_session::{Simulation, Wake};
use tailcue_stream::Options;

pub const NONE: [&str; 0] = [];
pub const UNKNOWN: &str = "the state is no longer known";

pub fn agent() -> Simulation {
    agent_with(Options::default())
}

pub fn agent_with(options: Options) -> Simulation {
    Simulation::new(1, &options, Wake::Auto)
}

pub trait Heard {
    fn say(&mut self, line: &str) -> &mut Self;
    fn times(&self) -> Vec<u64>;
    fn all(&self) -> String;
    fn last(&self) -> &str;
    /// Whether any delivery has said that all is well, by its state or its reason.
    fn has_heard_good_news(&self) -> bool;
    /// How long after `since` the agent first heard `text`.
    fn delay(&self, text: &str, since: u64) -> u64;
    /// Prints `output` and then nothing for `ms`. Returns the reasons of the wakes that this caused.
    fn reasons(&mut self, output: &str, ms: u64) -> Vec<String>;
}

impl Heard for Simulation {
    fn say(&mut self, line: &str) -> &mut Self {
        self.write(0, &format!("{line}\n"))
    }

    fn times(&self) -> Vec<u64> {
        self.wakes.iter().map(|wake| wake.0).collect()
    }

    fn all(&self) -> String {
        self.wakes.iter().map(|wake| wake.1.as_str()).collect()
    }

    fn last(&self) -> &str {
        &self.wakes.last().unwrap().1
    }

    fn has_heard_good_news(&self) -> bool {
        let good = ["<state>ready", "<state>passing", "now ready", "now passing", "no longer failing"];
        good.iter().any(|news| self.all().contains(news))
    }

    #[track_caller]
    fn delay(&self, text: &str, since: u64) -> u64 {
        let wake = self.wakes.iter().find(|wake| wake.0 >= since && wake.1.contains(text));
        wake.unwrap_or_else(|| panic!("no {text:?} in {}", self.all())).0 - since
    }

    fn reasons(&mut self, output: &str, ms: u64) -> Vec<String> {
        let before = self.wakes.len();
        self.say(output).wait(ms);
        let reason = |text: &str| text.split_once("Reason: ").unwrap().1.split_once('.').unwrap().0.to_owned();
        self.wakes[before..].iter().map(|wake| reason(&wake.1)).collect()
    }
}

/// A request log's line, varied as real ones are. The same `n` gives the same line.
pub fn request(n: u64) -> String {
    let random = |salt: u64| {
        (n * 31 + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33
    };
    let pick = |salt, from: &[&'static str]| from[random(salt) as usize % from.len()];
    format!(
        "2026-03-01T10:{:02}:{:02}.{:03}Z INFO req={:08x} {} /api/{}/{} {} {}ms user={}",
        n / 3000,
        n / 50 % 60,
        n % 50 * 20,
        random(1),
        pick(2, &["GET", "GET", "GET", "POST", "PUT", "DELETE"]),
        pick(3, &["users", "orders", "items", "cart", "search", "sessions", "invoices", "reports"]),
        random(4) % 9999,
        pick(5, &["200", "200", "200", "200", "200", "200", "200", "201", "204", "304", "404"]),
        random(6) % 700,
        pick(7, &["amber", "birch", "cedar", "dune", "elm", "fern", "gorse", "heath", "iris", "juniper"]),
    )
}
