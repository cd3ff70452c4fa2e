//! The numbers that decide which lines a digest shows. Scores are only compared with each other.

/// A fatal word with strong evidence, or a fatal level.
pub(super) const FATAL: f32 = 12.0;
/// A failure word with strong evidence, or an error level.
pub(super) const FAILURE: f32 = 8.0;
/// A failure word that the line's low level overrules.
pub(super) const OVERRULED: f32 = 6.0;
/// Such a word in capitals, which is how build tools give a verdict at the info level.
pub(super) const OVERRULED_IN_CAPITALS: f32 = 12.0;
/// A failure word in passing.
pub(super) const MENTION: f32 = 3.0;
/// Added for a line that starts with its failure word or has an error's level.
pub(super) const LABEL: f32 = 2.0;
/// Added for a failure word in capitals.
pub(super) const CAPITALS: f32 = 1.5;
/// The share of its score that a line at the debug level keeps.
pub(super) const IN_DEBUG: f32 = 0.5;
/// The share of its wording's weight that quoted code keeps.
pub(super) const IN_CODE: f32 = 0.6;
/// Added for the first line of each kind of reported failure. None of it passes to the lines around,
/// so that every failure is named before any is explained at length.
pub(super) const HEADLINE: f32 = 3.5;
/// A word that often explains a failure.
pub(super) const PROBLEM: f32 = 3.0;
/// A warning.
pub(super) const WARNING: f32 = 1.0;
/// A file and a line number.
pub(super) const LOCATION: f32 = 6.5;
/// Carets under source text, or the heading of a report.
pub(super) const POINTER: f32 = 5.0;
/// A line of a diff.
pub(super) const DIFF: f32 = 3.5;
/// A line that is news.
pub(super) const NEWS: f32 = 8.0;
/// A line unlike any other.
pub(super) const RARITY: f32 = 0.6;

/// Rare lines stop standing out when more than this many share an outline.
pub(super) const LIST_LENGTH: f32 = 6.0;
/// How fast weight falls with each earlier line of the same kind.
pub(super) const KIND_DAMPING: f32 = 0.55;
/// How fast weight falls with each earlier kind of the same outline.
pub(super) const OUTLINE_DAMPING: f32 = 0.1;
/// The least share of its weight that the last line of a kind keeps.
pub(super) const LAST_OF_KIND: f32 = 0.7;
/// The share of its weight that a common failure keeps.
pub(super) const COMMON_FAILURE: f32 = 0.7;
/// The share of its weight that any other common line keeps.
pub(super) const COMMON_SIGNS: f32 = 0.7;
/// The share of its worth that a line keeps when all its words are already in the digest.
pub(super) const SAID_BEFORE: f32 = 0.75;
/// The share of its worth that a line with no failure of its own keeps while no line beside it is shown.
pub(super) const ALONE: f32 = 0.5;

/// The share of a line's weight that passes to the next line.
pub(super) const FADE_AFTER: f32 = 0.75;
/// The share that passes to the line before.
pub(super) const FADE_BEFORE: f32 = 0.7;
/// The share that passes to the next line within a message's body or a stack trace.
pub(super) const FADE_AFTER_IN_BODY: f32 = 0.95;
/// The share that passes to the line before within a body or a trace.
pub(super) const FADE_BEFORE_IN_BODY: f32 = 0.88;
/// How much the weaker of two reasons to show a line adds to the stronger.
pub(super) const SECOND_REASON: f32 = 0.2;

/// What it is worth to be the last line before an ending.
pub(super) const END: f32 = 10.0;
/// The number of lines over which that halves.
pub(super) const END_LINES: f32 = 6.0;
/// How much more signs count just before an ending.
pub(super) const LATE: f32 = 1.1;
/// The number of lines over which that halves.
pub(super) const LATE_LINES: f32 = 50.0;
/// How much of an ending the last line is when a failing exit came shortly before. What follows one is clean-up.
pub(super) const END_AFTER_EXIT: f32 = 0.3;
/// How much of an ending a failing exit is when the output went on long after it.
pub(super) const EARLY_EXIT: f32 = 0.7;
/// The share of [`END`] that a common line gets.
pub(super) const COMMON_END: f32 = 0.7;

/// Long lines must earn their room. The larger this is, the less length counts.
pub(super) const LENGTH_TOLERANCE: f32 = 100.0;
/// A line less rare than this is routine.
pub(super) const ROUTINE_RARITY: f32 = 0.15;
/// A line near a failure is not routine if it scores this much.
pub(super) const CONTEXT_SCORE: f32 = 4.0;
