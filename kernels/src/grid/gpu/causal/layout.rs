//! The two buffers of scratch. A pass only reads the *history*, and writes what it finds to the *log*.
//!
//! Words of sites are taken in *chunks*, each with its own part of either buffer, so that no counter is shared by all.

/// The words of a chunk. Its queue has room for 11 standard deviations above their mean number of attempts.
pub const CHUNK: u32 = 512;
pub const QUEUE: u32 = 5 * CHUNK;
/// The attempts of a chunk that can wait for company, once they are known to need a full trial.
pub const SIFTED: u32 = 768;
/// The most work-groups that share the chunks.
pub const GROUPS: u32 = 1 << 13;
/// The entries that a chunk's attempts may make. If all that can be are accepted, they make about two thirds of these.
const ENTRIES: u32 = 8 * CHUNK;

// The history begins with the state of the work, which is set afresh for each batch of systems.
pub const STATE: u32 = 0;
pub const TICK: u32 = 1;
pub const END_TICK: u32 = 2;
pub const FIRST_TIME: u32 = 3;
pub const FIRST_SYSTEM: u32 = 4;
pub const WORDS: u32 = 5;
pub const FAILED: u32 = 6;
pub const HEADER: u32 = 32;

// What the state may be, after a pass.
pub const UNSETTLED: u32 = 0;
pub const SETTLED: u32 = 1;
pub const IDLE: u32 = 2;

// The log begins with two flags.
pub const CHANGED: u32 = 0;
pub const OVERFLOWED: u32 = 1;

#[derive(Clone, Copy)]
pub struct Layout {
    pub chunks: u32,
    /// The changes of mind that a chunk can hold.
    pub changes: u32,
    /// In the history: for each word its latest entry and the sites that have any; and the entries.
    pub heads: u32,
    pub entries: u32,
    /// An entry is its time above its bit, its attempt's id, the number of the word's entry before it, from 1, and the
    /// mask of a wide site.
    pub entry_words: u32,
    /// In the log: each chunk's changes before and after the last pass; the sites of each word that are due to be tried
    /// again; the round in which all are, if it has a far attempt; and the ids of the changes.
    pub counts: u32,
    pub due: u32,
    pub far_due: u32,
    pub ids: u32,
}

impl Layout {
    pub fn new(words: u32, targets: u32, is_wide: bool) -> Self {
        let chunks = words.div_ceil(CHUNK);
        let (words, due) = (chunks * CHUNK, HEADER + (2 * chunks).next_multiple_of(32));
        Self {
            chunks,
            changes: ENTRIES / targets,
            heads: HEADER,
            entries: HEADER + 2 * words,
            entry_words: 3 + u32::from(is_wide),
            counts: HEADER,
            due,
            far_due: due + words,
            ids: due + 2 * words,
        }
    }

    /// The lengths of the history and of the log.
    pub fn lengths(&self) -> [u64; 2] {
        [(self.entries, ENTRIES * self.entry_words), (self.ids, self.changes)]
            .map(|(start, each)| u64::from(start) + u64::from(self.chunks) * u64::from(each))
    }
}
