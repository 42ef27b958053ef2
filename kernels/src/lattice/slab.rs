//! Cutting the systems into pieces of memory, and exchanging halos between them.
//!
//! A *stack* is some groups of systems, side by side; stacks never meet. A stack is cut across into *slabs* of
//! whole bands. A slab holds one *sheet* for each colour, each with a halo row above and below. A slab that is
//! the whole of its stack is its own neighbour, and whoever writes its first or last row writes the halo too.

use std::ops::Range;

use super::Layout;
use super::layout::BAND;
use crate::{Divisor, Error, Result};

/// Keeps any count of a slab's sites below 2³², and its bundles within one launch.
const MAX_WORDS: u64 = (1 << 27) - (1 << 12);
/// Room for the widest SIMD register to overhang the last bundle.
const OVERHANG: u32 = crate::backend::MAX_LANES as u32;

/// The order of a sheet's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    /// Row after row, so that a bundle's words are near each other.
    Rows,
    /// The first rows of all bands, then all second rows, and so on, so that consecutive bundles are at
    /// consecutive addresses however short the rows are.
    Planes,
}

/// The shape of a slab: all that a kernel is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub layout: Layout,
    pub groups: u32,
    pub rows: u32,
    /// The words in one row of all its groups.
    pub row_words: u32,
    pub band_step: u32,
    pub row_step: u32,
    pub sheet_step: u32,
    pub by_row_words: Divisor,
    pub by_columns: Divisor,
}

impl Frame {
    pub fn new(layout: Layout, groups: u32, rows: u32, order: Order) -> Self {
        let row_words = groups * layout.columns;
        let plane = (rows.div_ceil(BAND) + 2) * row_words + OVERHANG;
        let (band_step, row_step) = match order {
            Order::Rows => (BAND * row_words, row_words),
            Order::Planes => (row_words, plane),
        };
        let (by_row_words, by_columns) = (Divisor::new(row_words), Divisor::new(layout.columns));
        Self {
            layout,
            groups,
            rows,
            row_words,
            band_step,
            row_step,
            sheet_step: BAND * plane,
            by_row_words,
            by_columns,
        }
    }

    #[inline(always)]
    pub fn bands(&self) -> u32 {
        self.rows.div_ceil(BAND)
    }

    /// The bundles of one colour.
    #[inline(always)]
    pub fn bundles(&self) -> u32 {
        self.bands() * self.row_words
    }

    /// Where the sheets end, and a word for each run's anchor begins.
    pub fn anchors(&self) -> u32 {
        self.layout.scheme.sheets() * self.sheet_step
    }

    pub fn words(&self) -> u32 {
        self.anchors() + self.groups * self.layout.weave
    }

    /// Whether it is the only slab of its stack.
    pub fn is_whole(&self) -> bool {
        self.rows == self.layout.height
    }

    /// Where a row begins. Rows −1 and `rows` are the halos.
    #[inline(always)]
    pub fn row(&self, sheet: usize, row: i32) -> u32 {
        let row = BAND.wrapping_add_signed(row);
        sheet as u32 * self.sheet_step + row / BAND * self.band_step + row % BAND * self.row_step
    }
}

/// A frame at its place among the systems.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slab {
    pub frame: Frame,
    pub first_group: u32,
    pub first_band: u32,
}

impl Slab {
    /// Its rows of the [deal](Layout::deal), in the order of its bundles.
    pub fn rows(self) -> impl Iterator<Item = u32> {
        let Self { frame, first_group, first_band } = self;
        let of_band =
            move |band| (0..frame.groups).map(move |group| (first_group + group) * frame.layout.bands() + band);
        (first_band..first_band + frame.bands()).flat_map(of_band)
    }

    /// Copies the sites and anchors that it holds into their places in [`Bits`](crate::Bits).
    pub fn unpack(&self, words: &[u32], into: &mut [u32]) {
        let Frame { layout, groups, rows, .. } = self.frame;
        let (weave, first_run, row_words) =
            (layout.weave, self.first_group * layout.weave, layout.width.div_ceil(32) as usize);
        let (sites, anchors) = into.split_at_mut(into.len() - layout.runs as usize);
        for run in 0..(groups * weave).min(layout.runs - first_run) {
            if self.first_band == 0 {
                anchors[(first_run + run) as usize] = words[(self.frame.anchors() + run) as usize];
            }
            let first_row = (first_run + run) as usize * layout.height as usize + (self.first_band * BAND) as usize;
            for (y, row) in (0..rows).zip(sites[first_row * row_words..].chunks_mut(row_words)) {
                for parity in 0..2 {
                    let first = self.frame.row((y + parity) as usize % 2, y as i32) + run / weave * layout.columns;
                    for x in (parity..layout.width).step_by(2) {
                        let bit = x / 2 * weave + run % weave;
                        row[x as usize / 32] |= (words[(first + bit / 32) as usize] >> (bit % 32) & 1) << (x % 32);
                    }
                }
            }
        }
    }
}

/// What a backend asks of a cut.
pub(super) struct Cut {
    pub order: Order,
    /// The fewest stacks.
    pub stacks: u32,
    /// The fewest slabs in a stack.
    pub slabs: u32,
    /// The most words in a slab.
    pub words: u64,
}

impl Cut {
    /// The slabs of each stack.
    pub fn apply(&self, layout: Layout) -> Result<Vec<Vec<Slab>>> {
        let room = self.words.min(MAX_WORDS) - u64::from(layout.scheme.sheets() * BAND * OVERHANG + 16);
        let bands_in_room = (room / layout.band_words()) as u32;
        // Two bands are halo, and the anchors take no more than two; a slab of one group needs less.
        let groups_in_room = bands_in_room / (layout.bands() + 4);
        if bands_in_room < 4 {
            return Err(Error::Device(
                "this lattice cannot be cut to fit the device's largest buffer; lower --size, or use --backend cpu"
                    .into(),
            ));
        }
        let stacks = self.stacks.max(layout.groups.div_ceil(groups_in_room.max(1)));
        let slabs = self.slabs.max(layout.bands().div_ceil(bands_in_room - 3));
        let slab = |groups: &Range<u32>, bands: Range<u32>| {
            let rows = layout.height.min(bands.end * BAND) - bands.start * BAND;
            let frame = Frame::new(layout, groups.len() as u32, rows, self.order);
            Slab { frame, first_group: groups.start, first_band: bands.start }
        };
        let stack = |groups| split(layout.bands(), slabs).map(|bands| slab(&groups, bands)).collect();
        Ok(split(layout.groups, stacks).map(stack).collect())
    }
}

/// `0..total` in up to `parts` ranges of nearly one length.
fn split(total: u32, parts: u32) -> impl Iterator<Item = Range<u32>> {
    let parts = parts.min(total);
    let edge = move |part| (u64::from(total) * u64::from(part) / u64::from(parts)) as u32;
    (0..parts).map(move |part| edge(part)..edge(part + 1))
}

/// A row to copy into a halo. Each end is a slab's number in its stack, and a word in that slab.
pub(super) struct Transfer {
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub words: usize,
}

/// The copies that bring the halos of one sheet of a stack up to date. How they travel is the backend's affair.
pub(super) fn exchange(stack: &[Slab], sheet: usize) -> impl Iterator<Item = Transfer> {
    (0..stack.len()).flat_map(move |upper| {
        let lower = (upper + 1) % stack.len();
        let end = |slab: usize, row| (slab, stack[slab].frame.row(sheet, row) as usize);
        let (rows, words) = (stack[upper].frame.rows as i32, stack[upper].frame.row_words as usize);
        [
            Transfer { from: end(upper, rows - 1), to: end(lower, -1), words },
            Transfer { from: end(lower, 0), to: end(upper, rows), words },
        ]
    })
}
