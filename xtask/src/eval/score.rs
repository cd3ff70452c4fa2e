//! Holds what an agent heard against what it should have.

use super::case::{Case, Expectation, Heard, Truth};
use std::fmt;

const GOOD_NEWS: [&str; 3] = ["no longer failing", "now passing", "now ready"];

/// How the states that an agent was told compare with the true ones, in rounds.
#[derive(Clone, Copy, Default)]
pub struct States {
    pub right: usize,
    pub absent: usize,
    pub told_good: usize,
    pub told_bad: usize,
    /// Bad rounds in which a delivery announced good news, or took `failing` back.
    pub false_all_clears: usize,
}

pub struct Score {
    pub met: usize,
    pub states: States,
    /// A line for each moment that was missed and each round that was not right.
    pub faults: Vec<String>,
}

impl Score {
    pub fn of(case: &Case, heard: &[Heard]) -> Self {
        let missed = case.expect.iter().filter(|want| !is_met(want, heard));
        let faults: Vec<String> = missed.map(|want| format!("missed {want:?}")).collect();
        let mut score = Score { met: case.expect.len() - faults.len(), states: States::default(), faults };
        let mut deliveries = heard.iter().peekable();
        let mut said = None;
        for round in &case.states {
            let mut is_false_all_clear = false;
            while let Some((_, text)) = deliveries.next_if(|(at, _)| *at <= round.at) {
                let before = std::mem::replace(&mut said, told(text));
                let announces = elements(text, "summary").any(|it| GOOD_NEWS.iter().any(|news| it.contains(news)));
                let takes_back = (before, said) == (Some(Truth::Bad), Some(Truth::Good));
                is_false_all_clear |= round.is == Truth::Bad && said != Some(Truth::Bad) && (announces || takes_back);
            }
            let mut fault = |what| score.faults.push(format!("{what} at {:.1} s: {}", round.at, round.note));
            if is_false_all_clear {
                score.states.false_all_clears += 1;
                fault("false all-clear");
            }
            match said {
                _ if round.is == Truth::Either => {}
                Some(said) if said == round.is => score.states.right += 1,
                None => {
                    score.states.absent += 1;
                    fault("no state");
                }
                Some(Truth::Good) => {
                    score.states.told_good += 1;
                    fault("told good");
                }
                Some(_) => {
                    score.states.told_bad += 1;
                    fault("told bad");
                }
            }
        }
        score
    }
}

impl States {
    pub fn rounds(self) -> usize {
        self.right + self.absent + self.told_good + self.told_bad
    }

    pub fn add(&mut self, more: States) {
        self.right += more.right;
        self.absent += more.absent;
        self.told_good += more.told_good;
        self.told_bad += more.told_bad;
        self.false_all_clears += more.false_all_clears;
    }
}

impl fmt::Display for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let States { right, absent, told_good, told_bad, false_all_clears } = self;
        match self.rounds() {
            0 => Ok(()),
            rounds => write!(
                f,
                "; of {rounds} rounds {right} right, {absent} absent, {told_good} told good, {told_bad} told bad, \
                 {false_all_clears} false all-clear"
            ),
        }
    }
}

fn is_met(want: &Expectation, heard: &[Heard]) -> bool {
    let in_time = heard.iter().filter(|(at, _)| (want.from..=want.by.unwrap_or(f64::MAX)).contains(at));
    let seen: String = in_time.flat_map(|(_, text)| elements(text, "result")).collect();
    let seen = squeeze(&seen.replace("&lt;", "").replace("&gt;", "").replace("&amp;", ""));
    want.any.iter().any(|texts| texts.iter().all(|text| seen.contains(&squeeze(text))))
}

/// What a delivery says of the state, if anything.
fn told(delivery: &str) -> Option<Truth> {
    match elements(delivery, "state").last() {
        _ if delivery.contains("<status>failed") => Some(Truth::Bad),
        Some("ready" | "passing") => Some(Truth::Good),
        Some("failing") => Some(Truth::Bad),
        _ => None,
    }
}

/// The text of each element with this name. Output is escaped, so it holds no `<`.
fn elements<'a>(delivery: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    delivery.split('<').filter_map(move |rest| rest.strip_prefix(name)?.strip_prefix('>'))
}

/// Only letters and digits are compared.
fn squeeze(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::{Case, Score};

    #[test]
    fn good_news_in_a_bad_round_is_a_false_all_clear_even_if_it_is_taken_back() {
        let states = r#"[{"at": 5, "is": "bad", "note": ""}, {"at": 9, "is": "bad", "note": ""}]"#;
        let case: Case =
            serde_json::from_str(&format!(r#"{{"output": [], "expect": [], "states": {states}}}"#)).unwrap();
        let heard = [(1.0, "failing"), (2.0, "passing"), (3.0, "failing"), (8.0, "ready")];
        let states = Score::of(&case, &heard.map(|(at, state)| (at, format!("<state>{state}</state>")))).states;
        assert_eq!((states.right, states.told_good, states.false_all_clears), (1, 1, 2));
    }
}
