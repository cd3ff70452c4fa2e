//! Sees that a line is like earlier ones even though its template is new.
//!
//! A request log combines a few methods, paths and names into thousands of templates. Such a line
//! has a common shape, and about as many unseen words as the lines before it had.

const WORD_BITS: u32 = 16;
const SHAPE_BITS: u32 = 11;
/// Past this fill, too many new words would pass for known ones.
const MOST_WORDS: u32 = 1 << (WORD_BITS - 3);
const COMMON_SHAPE: u8 = 4;
/// How much of the running average one line makes up.
const RECENCY: f32 = 0.1;

pub(super) struct Vocabulary {
    /// One bit per word hash.
    words: Vec<u64>,
    word_count: u32,
    /// Per shape hash: how often it was seen, and in which burst first.
    shapes: Vec<(u8, u32)>,
    usual_new_words: f32,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Vocabulary {
            words: vec![0; 1 << (WORD_BITS - 6)],
            word_count: 0,
            shapes: vec![(0, 0); 1 << SHAPE_BITS],
            usual_new_words: 0.0,
        }
    }
}

impl Vocabulary {
    /// Notes a word, and says whether it was new.
    pub(super) fn learn(&mut self, word: u64) -> bool {
        if self.word_count == MOST_WORDS {
            self.words.fill(0);
            self.word_count = 0;
        }
        let bit = (word >> (64 - WORD_BITS)) as usize;
        let is_new = self.words[bit / 64] & (1 << (bit % 64)) == 0;
        self.words[bit / 64] |= 1 << (bit % 64);
        self.word_count += u32::from(is_new);
        is_new
    }

    /// Notes a line, and says whether it is like those of an earlier burst.
    pub(super) fn is_usual(&mut self, shape: u64, new_words: u32, burst: u64) -> bool {
        let (count, first_burst) = &mut self.shapes[(shape >> (64 - SHAPE_BITS)) as usize];
        if *count == 0 {
            *first_burst = burst as u32;
        }
        *count = count.saturating_add(1);
        let expected = new_words as f32 <= 1.5 * self.usual_new_words + 0.7;
        self.usual_new_words += (new_words as f32 - self.usual_new_words) * RECENCY;
        *count > COMMON_SHAPE && *first_burst != burst as u32 && expected
    }
}
