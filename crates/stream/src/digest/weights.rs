//! The numbers that decide which lines a digest shows.

/// Every weight of the ranking, so that an evaluation can vary them. Scores are only compared with each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights {
    /// A stressed fatal word, or a fatal level.
    pub(crate) fatal: f32,
    /// A stressed failure word, or an error level.
    pub(crate) failure: f32,
    /// A word that would be stressed but for the line's low level.
    pub(crate) muted_failure: f32,
    /// Such a word in capitals, which is how build tools give a verdict at the info level.
    pub(crate) muted_verdict: f32,
    /// A failure word in passing.
    pub(crate) mention: f32,
    /// Added for a line that starts with its failure word or has an error's level.
    pub(crate) label: f32,
    /// Added for a failure word in capitals.
    pub(crate) capitals: f32,
    /// The share of its score that a line at the debug level keeps.
    pub(crate) in_debug: f32,
    /// The share of its wording's weight that quoted code keeps.
    pub(crate) in_code: f32,
    /// Added for the first line of each kind of stressed failure. None of it passes to the lines around,
    /// so that every failure is named before any is explained at length.
    pub(crate) headline: f32,
    /// A word that often explains a failure.
    pub(crate) trouble: f32,
    /// A warning.
    pub(crate) warning: f32,
    /// A file and a line number.
    pub(crate) location: f32,
    /// Carets under source text, or the heading of a report.
    pub(crate) pointer: f32,
    /// A line of a diff.
    pub(crate) diff: f32,
    /// A line that is news.
    pub(crate) news: f32,
    /// A line unlike any other.
    pub(crate) rarity: f32,

    /// Rare lines stop standing out when more than this many share an outline.
    pub(crate) list_length: f32,
    /// How fast weight falls with each earlier line of the same kind.
    pub(crate) kind_damping: f32,
    /// How fast weight falls with each earlier kind of the same outline.
    pub(crate) outline_damping: f32,
    /// The least share of its weight that the last line of a kind keeps.
    pub(crate) last_of_kind: f32,
    /// The share of its weight that a common failure keeps.
    pub(crate) common_failure: f32,
    /// The share of its weight that any other common line keeps.
    pub(crate) common_signs: f32,
    /// The share of its worth that a line keeps when all its words are already in the digest.
    pub(crate) said_before: f32,
    /// The share of its worth that a line with no failure of its own keeps while no line beside it is shown.
    pub(crate) alone: f32,

    /// The share of a line's weight that passes to the next line.
    pub(crate) fade_after: f32,
    /// The share that passes to the line before.
    pub(crate) fade_before: f32,
    /// The share that passes to the next line within a message's body or a stack trace.
    pub(crate) fade_after_in_body: f32,
    /// The share that passes to the line before within a body or a trace.
    pub(crate) fade_before_in_body: f32,
    /// How much the weaker of two reasons to show a line adds to the stronger.
    pub(crate) second_reason: f32,

    /// What it is worth to be the last line before an ending.
    pub(crate) end: f32,
    /// The number of lines over which that halves.
    pub(crate) end_lines: f32,
    /// How much more signs count just before an ending.
    pub(crate) late: f32,
    /// The number of lines over which that halves.
    pub(crate) late_lines: f32,
    /// How much of an ending the last line is when a failing exit came shortly before. What follows one is clean-up.
    pub(crate) end_after_exit: f32,
    /// How much of an ending a failing exit is when the output went on long after it.
    pub(crate) early_exit: f32,
    /// The share of `end` that a common line gets.
    pub(crate) common_end: f32,

    /// Long lines must earn their room. The larger this is, the less length counts.
    pub(crate) length_tolerance: f32,
    /// A line less rare than this is routine.
    pub(crate) routine_rarity: f32,
    /// A line near a failure is not routine if it scores this much.
    pub(crate) context_score: f32,
}

impl Weights {
    pub(crate) const DEFAULT: Weights = Weights {
        fatal: 12.0,
        failure: 8.0,
        muted_failure: 6.0,
        muted_verdict: 12.0,
        mention: 3.0,
        label: 2.0,
        capitals: 1.5,
        in_debug: 0.5,
        in_code: 0.6,
        headline: 3.5,
        trouble: 3.0,
        warning: 1.0,
        location: 6.5,
        pointer: 5.0,
        diff: 3.5,
        news: 8.0,
        rarity: 0.6,
        list_length: 6.0,
        kind_damping: 0.55,
        outline_damping: 0.1,
        last_of_kind: 0.7,
        common_failure: 0.7,
        common_signs: 0.7,
        said_before: 0.75,
        alone: 0.5,
        fade_after: 0.75,
        fade_before: 0.7,
        fade_after_in_body: 0.95,
        fade_before_in_body: 0.88,
        second_reason: 0.2,
        end: 10.0,
        end_lines: 6.0,
        late: 1.1,
        late_lines: 50.0,
        end_after_exit: 0.3,
        early_exit: 0.7,
        common_end: 0.7,
        length_tolerance: 100.0,
        routine_rarity: 0.15,
        context_score: 4.0,
    };
}
