//! How spins are packed into words. This depends on the case alone, and is part of the trajectory.
//!
//! A word has one site of `weave` samples. If those are fewer than 32, each lattice is *folded*: cut into equal blocks,
//! whose sites share words. Neighbours are then the same bits of another word, but across the face of a block, where
//! that word is rotated. A block is made of *cells*, each with four sites of every colour. The cells of all *groups* of
//! samples are the *places* of a *sheet*, and there is a sheet for each replica at each temperature.

use crate::backend::MAX_LANES;
use crate::{Bits, Divisor, Error, Result, Word};

/// The most bonds of a site.
pub const MAX_BONDS: usize = 8;
/// The counts of one system are kept in 31 bits.
const MAX_SITES: f64 = (1 << 29) as f64;
const MAX_PLACES: f64 = (1 << 26) as f64;

/// Which sites are coupled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bonds {
    /// Nearest neighbours on a cubic lattice, which take two colours.
    Cubic,
    /// Nearest and diagonal neighbours on a square lattice, which take four.
    Diagonal,
}

impl Bonds {
    /// Bond 2k + 1 leads along step k, and bond 2k back.
    pub(crate) fn steps(self) -> &'static [[i32; 3]] {
        match self {
            Self::Cubic => &[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            Self::Diagonal => &[[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, -1, 0]],
        }
    }

    /// The bonds of a site to the nearest sites, and to the next.
    #[inline(always)]
    pub fn shells(self) -> [usize; 2] {
        if self == Self::Cubic { [6, 0] } else { [4, 4] }
    }

    #[inline(always)]
    pub(super) fn colours(self) -> usize {
        if self == Self::Cubic { 2 } else { 4 }
    }

    fn cell(self) -> [u32; 3] {
        if self == Self::Cubic { [2; 3] } else { [4, 4, 1] }
    }

    /// Where one of the four sites of a colour lies in its cell.
    pub(super) fn corner(self, colour: usize, row: usize) -> [u32; 3] {
        let (colour, [low, high]) = (colour as u32, [row as u32 % 2, row as u32 / 2]);
        match self {
            Self::Cubic => [(colour + low + high) % 2, low, high],
            Self::Diagonal => [colour % 2 + 2 * low, colour / 2 + 2 * high, 0],
        }
    }

    /// The converse.
    fn seat(self, [x, y, z]: [u32; 3]) -> (usize, usize) {
        let (colour, row) =
            if self == Self::Cubic { ((x + y + z) % 2, y + 2 * z) } else { (x % 2 + y % 2 * 2, x / 2 + y / 2 * 2) };
        (colour as usize, row as usize)
    }
}

/// The other end of a bond.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    pub colour: usize,
    pub row: usize,
    /// From the cell to its cell.
    pub shift: [i32; 3],
}

/// The packing of one case.
#[derive(Debug, Clone)]
pub struct Layout {
    pub(super) bonds: Bonds,
    pub(super) size: [u32; 3],
    pub(super) replicas: u32,
    pub(super) sheets: u32,
    /// The samples in a word.
    pub weave: u32,
    /// The last group is filled up with samples that nobody asked for.
    pub(super) groups: u32,
    /// The blocks along each axis, and the cells of a block.
    pub(super) folds: [u32; 3],
    pub(super) edges: [u32; 3],
    pub(super) cells: u32,
    pub(super) by_edges: [Divisor; 3],
    /// The places of a sheet, and those with its padding.
    pub(super) places: u32,
    pub(super) pitch: u32,
    /// By colour, row and bond.
    pub(super) links: [[[Link; MAX_BONDS]; 4]; 4],
}

/// The blocks along each axis that leave so many samples in a word, if the edges allow any.
fn folds(bonds: Bonds, size: [u32; 3], weave: u32) -> Option<[u32; 3]> {
    (0..(32 / weave).ilog2()).try_fold([1; 3], |mut folds, _| {
        let can_halve = |&axis: &usize| size[axis].is_multiple_of(2 * folds[axis] * bonds.cell()[axis]);
        folds[(0..3).filter(can_halve).max_by_key(|&axis| size[axis] / folds[axis])?] *= 2;
        Some(folds)
    })
}

impl Layout {
    /// Without a `weave`, it is the largest of those that take the fewest words.
    pub fn new(bonds: Bonds, edges: &[u32], [samples, replicas, rungs]: [u32; 3], weave: Option<u32>) -> Result<Self> {
        Bits::check_edges(edges, bonds.cell()[0], bonds.cell()[0])?;
        let size = [0, 1, 2].map(|axis| edges.get(axis).copied().unwrap_or(1));
        let possible =
            || [32, 16, 8, 4, 2, 1].into_iter().filter_map(|weave| Some((weave, folds(bonds, size, weave)?)));
        let chosen = possible()
            .filter(|found| weave.is_none_or(|weave| weave == found.0))
            .min_by_key(|found| samples.next_multiple_of(found.0));
        let Some((weave, folds)) = chosen else {
            let fewest = possible().next_back().map_or(32, |found| found.0);
            return Err(Error::Input(format!("these edges cannot be halved so often; use packing={fewest} or more")));
        };
        let (edges, groups) =
            ([0, 1, 2].map(|axis| size[axis] / folds[axis] / bonds.cell()[axis]), samples.div_ceil(weave));
        let product = |factors: &[u32]| factors.iter().copied().map(f64::from).product::<f64>();
        let pitch = (product(&edges) * f64::from(groups) / MAX_LANES as f64).ceil() * MAX_LANES as f64;
        if product(&size) > MAX_SITES {
            return Err(Error::Input("this model takes at most 2^29 sites; lower --size".into()));
        } else if pitch * product(&[replicas, rungs]) > MAX_PLACES {
            return Err(Error::Input(
                "all systems together have too many spins for one case; lower --size, --runs or samples".into(),
            ));
        }
        let link = |colour, row, bond: usize| {
            let step = bonds
                .steps()
                .get(bond / 2)
                .map_or([0; 3], |step| step.map(|along| if bond % 2 == 1 { along } else { -along }));
            let (there, cell) = (
                [0, 1, 2].map(|axis| bonds.corner(colour, row)[axis] as i32 + step[axis]),
                bonds.cell().map(u32::cast_signed),
            );
            let (colour, row) = bonds.seat([0, 1, 2].map(|axis| there[axis].rem_euclid(cell[axis]) as u32));
            Link { colour, row, shift: [0, 1, 2].map(|axis| there[axis].div_euclid(cell[axis])) }
        };
        let cells = product(&edges) as u32;
        Ok(Self {
            bonds,
            size,
            replicas,
            sheets: replicas * rungs,
            weave,
            groups,
            folds,
            edges,
            cells,
            by_edges: edges.map(Divisor::new),
            places: groups * cells,
            pitch: pitch as u32,
            links: [0, 1, 2, 3]
                .map(|colour| [0, 1, 2, 3].map(|row| std::array::from_fn(|bond| link(colour, row, bond)))),
        })
    }

    /// How many threads could be busy at once.
    pub fn workers(&self) -> u64 {
        self.plane().into()
    }

    /// The words of one row of a colour, over all sheets. A colour has its four planes one after another.
    #[inline(always)]
    pub(super) fn plane(&self) -> u32 {
        self.sheets * self.pitch
    }

    /// The samples of a sheet, with those that fill up the last group.
    #[inline(always)]
    pub(super) fn samples(&self) -> u32 {
        self.groups * self.weave
    }

    /// From a cell to the next along an axis.
    #[inline(always)]
    pub(super) fn stride(&self, axis: usize) -> u32 {
        [1, self.edges[0], self.edges[0] * self.edges[1]][axis]
    }

    /// The bits of a word that belong to its first sample.
    #[inline(always)]
    pub(super) fn first_sample(&self) -> u32 {
        u32::MAX / (u32::MAX >> (32 - self.weave))
    }

    /// From the bits of a block to those of the next along an axis.
    #[inline(always)]
    fn bit_stride(&self, axis: usize) -> u32 {
        self.weave * [1, self.folds[0], self.folds[0] * self.folds[1]][axis]
    }

    /// A word in which each block has the bits of the block ahead of it along an axis, or of that behind it.
    #[inline(always)]
    pub(super) fn rotated<W: Word>(&self, word: W, axis: usize, is_ahead: bool) -> W {
        let (near, span) = (self.bit_stride(axis), self.bit_stride(axis) * self.folds[axis]);
        let first = (u64::from(u32::MAX) / ((1 << span) - 1)) as u32 * ((1 << near) - 1);
        match is_ahead {
            true => word.splat(first << (span - near)).blend(word << (span - near), word >> near),
            false => word.splat(first).blend(word >> (span - near), word << near),
        }
    }

    /// For a coordinate along an axis: where it lies in its block, and the first bit of that block.
    pub(super) fn unfold(&self, axis: usize, coordinate: u32) -> (u32, u32) {
        let block = self.size[axis] / self.folds[axis];
        (coordinate % block, coordinate / block * self.bit_stride(axis))
    }

    /// A cell's first site in its block.
    pub(super) fn origin(&self, cell: u32) -> [u32; 3] {
        [0, 1, 2].map(|axis| cell / self.stride(axis) % self.edges[axis] * self.bonds.cell()[axis])
    }

    /// The colour of a site of a sample, the index of its word in that, and its bit.
    pub(super) fn locate(&self, sheet: u32, sample: u32, site: [u32; 3]) -> (usize, usize, u32) {
        let (unfolded, cell) = ([0, 1, 2].map(|axis| self.unfold(axis, site[axis])), self.bonds.cell());
        let (colour, row) = self.bonds.seat([0, 1, 2].map(|axis| unfolded[axis].0 % cell[axis]));
        let place = sample / self.weave * self.cells
            + (0..3).map(|axis| unfolded[axis].0 / cell[axis] * self.stride(axis)).sum::<u32>();
        let bit = sample % self.weave + unfolded.iter().map(|found| found.1).sum::<u32>();
        (colour, row * self.plane() as usize + (sheet * self.pitch + place) as usize, bit)
    }
}
