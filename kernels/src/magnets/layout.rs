//! Where spins lie in memory.
//!
//! A *leaf* holds one word of each spin's *spot*, for one or more *sheets*: a replica at a temperature. Spots run over
//! the two colours of a checkerboard, over groups of samples, over the sites of the colour, and fastest over the `weave`
//! samples of a group. The weave suits the backend, and has no part in the trajectory.

use crate::backend::MAX_LANES;
use crate::spins::Bonds;
use crate::{Divisor, Error, Result, Word};

/// The most bonds of a site.
pub const MAX_BONDS: usize = 8;
/// The sums of a system are kept in 59 bits, and its sites' numbers in 28.
const MAX_SITES: f64 = (1 << 28) as f64;
const MAX_SPOTS: f64 = (1 << 30) as f64;
const MAX_SYSTEMS: f64 = (1 << 25) as f64;
/// The spots after each colour's, which keep the words of one site from meeting in a cache.
const PADDING: u32 = 96;

/// The systems of one case.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub(super) size: [u32; 3],
    pub(super) dimensions: usize,
    /// From a site along its bonds.
    pub(super) steps: &'static [[i32; 3]],
    pub(super) samples: u32,
    pub(super) replicas: u32,
    pub(super) rungs: u32,
    /// The sheets in a leaf. The last is filled up with some that nobody asked for.
    pub(super) bits: u32,
    pub(super) leaves: u32,
    pub(super) weave: u32,
    /// The most leaves that a thread takes, so as to read their couplings once.
    pub(super) walk: u32,
    /// The sites of one colour in one system.
    pub(super) half: u32,
    pub(super) by_samples: Divisor,
    pub(super) by_weave: Divisor,
    by_half_width: Divisor,
    by_height: Divisor,
}

impl Layout {
    /// Up to `packing` sheets share a word. Diagonal bonds need two dimensions.
    pub fn new(bonds: Bonds, edges: &[u32], [samples, replicas, rungs]: [u32; 3], packing: u32) -> Result<Self> {
        crate::Bits::check_edges(edges, 2, 2)?;
        let (size, sheets) = ([0, 1, 2].map(|axis| edges.get(axis).copied().unwrap_or(1)), replicas * rungs);
        let (sites, leaves) = (size.iter().copied().map(f64::from).product::<f64>(), sheets.div_ceil(packing));
        if sites > MAX_SITES {
            return Err(Error::Input("this case takes at most 2^28 sites; lower --size".into()));
        } else if sites * f64::from(samples) * f64::from(leaves) > MAX_SPOTS
            || f64::from(samples) * f64::from(sheets) > MAX_SYSTEMS
        {
            return Err(Error::Input(
                "all systems together have too many spins for one case; lower --size, --runs or samples".into(),
            ));
        }
        Ok(Self {
            size,
            dimensions: edges.len(),
            steps: if bonds == Bonds::Cubic { &bonds.steps()[..edges.len()] } else { bonds.steps() },
            samples,
            replicas,
            rungs,
            bits: sheets.div_ceil(leaves),
            leaves,
            weave: 1,
            walk: 4,
            half: sites as u32 / 2,
            by_samples: Divisor::new(samples),
            by_weave: Divisor::new(1),
            by_half_width: Divisor::new(size[0] / 2),
            by_height: Divisor::new(size[1]),
        })
    }

    /// The same for a CPU, whose lanes want their words side by side. A GPU's threads have that along a row.
    pub(super) fn for_lanes(self) -> Self {
        let weave = if self.samples.is_multiple_of(MAX_LANES as u32) { MAX_LANES as u32 } else { self.samples };
        Self { weave, by_weave: Divisor::new(weave), walk: 1, ..self }
    }

    /// How many threads could be busy at once in a colour sweep.
    pub fn workers(&self) -> u64 {
        u64::from(self.places()) * u64::from(self.leaves)
    }

    pub(super) fn has_diagonals(&self) -> bool {
        self.steps.len() > self.dimensions
    }

    /// The spots of one colour; those with its padding; and those of both colours.
    #[inline(always)]
    pub(super) fn places(&self) -> u32 {
        self.samples * self.half
    }

    #[inline(always)]
    pub(super) fn pitch(&self) -> u32 {
        self.places().next_multiple_of(32) + PADDING
    }

    #[inline(always)]
    pub(super) fn spots(&self) -> u32 {
        2 * self.pitch()
    }

    pub(super) fn systems(&self) -> u32 {
        self.samples * self.replicas * self.rungs
    }

    /// The sample and the member of a thread, if each sample has a team of them.
    #[inline(always)]
    pub(super) fn member<W: Word>(&self, thread: W, team: Divisor) -> (W, W) {
        let (rest, within) = self.by_weave.divide(thread);
        let (group, member) = team.divide(rest);
        (group * self.weave + within, member)
    }

    /// The site of a colour that has this number among those. With `rows`, only rows of that parity count.
    #[inline(always)]
    pub(super) fn site<W: Word>(&self, colour: W, number: W, rows: Option<u32>) -> [W; 3] {
        let (mut row, column) = self.by_half_width.divide(number);
        if let Some(parity) = rows {
            row = row * 2 + parity;
        }
        let (z, y) = if self.dimensions == 3 { self.by_height.divide(row) } else { (row.splat(0), row) };
        [column * 2 + ((colour + y + z) & 1), y, z]
    }

    /// A site's number in its system, with x fastest.
    #[inline(always)]
    pub(super) fn number<W: Word>(&self, [x, y, z]: [W; 3]) -> W {
        (z * self.size[1] + y) * self.size[0] + x
    }

    /// The spot of a sample's first site.
    #[inline(always)]
    pub(super) fn origin<W: Word>(&self, sample: W) -> W {
        let (group, within) = self.by_weave.divide(sample);
        group * (self.half * self.weave) + within
    }

    /// From that to the spot of a site, given by its colour and its number.
    #[inline(always)]
    pub(super) fn offset<W: Word>(&self, colour: W, number: W) -> W {
        colour.if_zero(colour, colour.splat(self.pitch())) + (number >> 1) * self.weave
    }
}
