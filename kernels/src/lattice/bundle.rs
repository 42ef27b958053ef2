//! One bundle of a slab: where it lies, which of its bits are sites, and who their neighbours are.

use super::layout::BAND;
use super::slab::Frame;
use crate::Word;
use crate::rule::Neighbours;

/// A slab's memory, seen from one bundle. Offsets are those of [`Frame::row`].
pub(super) trait Cursor<W> {
    fn load(&self, offset: u32) -> W;

    /// The word at `if_zero` where `test` is zero, else the one at `otherwise`.
    fn load_either(&self, test: W, if_zero: u32, otherwise: u32) -> W;
}

/// The first group and band of a slab.
#[derive(Clone, Copy)]
pub(super) struct Origin<W> {
    pub group: W,
    pub band: W,
}

pub(super) struct Bundle<'f, W> {
    frame: &'f Frame,
    column: W,
    /// The number of its group, among all groups.
    pub system: W,
    /// Its number within that group and colour.
    pub place: W,
    /// For each row, the bits that are sites.
    pub live: [W; 4],
}

impl<'f, W: Word> Bundle<'f, W> {
    /// The bundle in the slab's `band`, `word` words along the rows.
    #[inline(always)]
    pub fn new(frame: &'f Frame, origin: Origin<W>, band: W, word: W) -> Self {
        let layout = &frame.layout;
        let (group, column) = frame.by_columns.divide(word);
        let in_last = word.splat(u32::MAX >> (32 - layout.last_bits));
        let upper = (column ^ (layout.columns - 1)).if_zero(in_last, word.splat(u32::MAX));
        let lower = match frame.rows % BAND {
            0 => upper,
            _ => (band ^ (frame.bands() - 1)).if_zero(word.splat(0), upper),
        };
        let place = (origin.band + band) * layout.columns + column;
        Self { frame, column, system: origin.group + group, place, live: [upper, upper, lower, lower] }
    }

    #[inline(always)]
    pub fn sites(&self, memory: &impl Cursor<W>, sheet: usize) -> [W; 4] {
        let mut sites = self.live;
        for (row, site) in sites.iter_mut().enumerate() {
            *site = memory.load(self.frame.row(sheet, row as i32));
        }
        sites
    }

    /// For each row of `colour`, its neighbours. `sheet` holds the other colour.
    #[inline(always)]
    pub fn neighbours(&self, memory: &impl Cursor<W>, colour: usize, sheet: usize) -> [Neighbours<W, 2>; 4] {
        let [a, b, c, d] = self.sites(memory, sheet);
        let rows = [memory.load(self.frame.row(sheet, -1)), a, b, c, d, memory.load(self.frame.row(sheet, 4))];
        let mut neighbours = [[[a; 2]; 2]; 4];
        for (row, around) in neighbours.iter_mut().enumerate() {
            let (above, level, below) = (rows[row], rows[row + 1], rows[row + 2]);
            let offset = self.frame.row(sheet, row as i32);
            *around = match (row + colour) % 2 {
                0 => [[self.previous(memory, offset, level), level], [above, below]],
                _ => [[level, self.next(memory, offset, level)], [above, below]],
            };
        }
        neighbours
    }

    /// The row at `offset`, whose word here is `level`, moved so that each site sees the one before it.
    #[inline(always)]
    fn previous(&self, memory: &impl Cursor<W>, offset: u32, level: W) -> W {
        let layout = &self.frame.layout;
        let beside = memory.load_either(self.column, offset + layout.columns - 1, offset - 1);
        (level << layout.weave) | (beside >> self.shift(self.column))
    }

    /// The same, so that each site sees the one after it.
    #[inline(always)]
    fn next(&self, memory: &impl Cursor<W>, offset: u32, level: W) -> W {
        let layout = &self.frame.layout;
        let from_last = self.column ^ (layout.columns - 1);
        let beside = memory.load_either(from_last, offset + 1 - layout.columns, offset + 1);
        (level >> layout.weave) | (beside << self.shift(from_last))
    }

    /// Where the last sites of a word begin: of the row's last word if `test` is zero, else of a full one.
    #[inline(always)]
    fn shift(&self, test: W) -> W {
        let layout = &self.frame.layout;
        test.if_zero(test.splat(layout.last_bits - layout.weave), test.splat(32 - layout.weave))
    }
}
