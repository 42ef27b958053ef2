//! How sites are packed into words. This depends on the case alone, and is part of the trajectory.
//!
//! Site (x, y) has colour (x + y) mod 2, and the two colours are stored apart. Within a colour, a row is a string
//! of bits, padded to whole words. So that small systems do not waste most of a word, a *group* of up to 16 runs
//! is woven into one string: site x of the group's run r is bit ⌊x/2⌋·weave + r. Four rows make a *band*, and the
//! four words that a band has in one column make a *bundle*, the place that random numbers are addressed by.

use super::Scheme;
use crate::rng::{Deal, Rng};
use crate::rule::{BLOCKS_PER_BUNDLE, WORDS_PER_BUNDLE};
use crate::{Error, Result};

/// The rows in a band.
pub(super) const BAND: u32 = 4;

/// The packing of one case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) runs: u32,
    /// The runs in a group.
    pub(super) weave: u32,
    /// The last group is filled up with runs that nobody asked for.
    pub(super) groups: u32,
    /// The words in a row of one colour of one group.
    pub(super) columns: u32,
    /// The bits in use in the last of those words.
    pub(super) last_bits: u32,
    pub(super) scheme: Scheme,
}

impl Layout {
    /// The weave that takes the fewest words. The size must have passed [`Scheme::check_size`].
    pub fn new([width, height]: [u32; 2], runs: u32, scheme: Scheme) -> Self {
        let woven = |weave: u32| {
            let bits = width / 2 * weave;
            let (groups, columns, last_bits) = (runs.div_ceil(weave), bits.div_ceil(32), (bits - 1) % 32 + 1);
            Self { width, height, runs, weave, groups, columns, last_bits, scheme }
        };
        let words = |layout: &Self| u64::from(layout.groups) * u64::from(layout.columns);
        [2, 4, 8, 16].map(woven).into_iter().fold(woven(1), |best, next| std::cmp::min_by_key(best, next, words))
    }

    pub(super) fn bands(&self) -> u32 {
        self.height.div_ceil(BAND)
    }

    /// The bundles of one colour of one group.
    pub(super) fn bundles(&self) -> u64 {
        u64::from(self.bands()) * u64::from(self.columns)
    }

    /// How many threads could be busy at once.
    pub fn workers(&self) -> u64 {
        u64::from(self.groups).saturating_mul(self.bundles())
    }

    /// The fewest random words that an attempt on one site takes.
    pub fn random_words_per_update(&self) -> f64 {
        WORDS_PER_BUNDLE as f64 / f64::from(32 * BAND)
    }

    /// For a generator with state, a band of a group is a row, and a place serves both colours.
    pub(super) fn deal(&self, rng: Rng) -> Result<Option<Deal>> {
        Deal::new(rng, u64::from(self.groups) * u64::from(self.bands()), self.columns, BLOCKS_PER_BUNDLE)
    }

    /// The words of one band of one group, in all its sheets.
    pub(super) fn band_words(&self) -> u64 {
        u64::from(self.scheme.sheets() * BAND) * u64::from(self.columns)
    }

    /// The memory for all groups, each cut into `slabs` slabs with a band of halo on either side.
    pub(super) fn bytes(&self, slabs: u32) -> f64 {
        let bands = self.bands() + 2 * slabs.min(self.bands());
        4.0 * self.band_words() as f64 * f64::from(bands) * f64::from(self.groups)
    }

    pub(super) fn check_addresses(&self) -> Result<()> {
        if u32::try_from(self.bundles()).is_ok() {
            return Ok(());
        }
        Err(Error::Input("random numbers can address fewer than 2^40 sites in one system; lower --size".into()))
    }
}
