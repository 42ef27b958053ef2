//! Schemes that other crates define.
//!
//! In each phase, every tile has one active cell at the same offset, and a cell is smaller than a tile by the rule's
//! reach. So no such scheme can race, and each has one trajectory on every backend.

use std::fmt;

use super::Stencil;
use crate::backend::{Lanes, MAX_LANES};
use crate::record::Value;
use crate::{Scalar, Word};

/// A way to move an active cell over periodic tiles. It works for every model that picks sites.
pub trait Tiling: Sync + 'static {
    /// Its name on the command line.
    const NAME: &'static str;
    /// One line for `list`.
    const SUMMARY: &'static str;

    /// How a sweep visits a tile of this edge. The `rim` is the layers that must lie between two cells.
    fn visits(&self, tile: u32, rim: u32) -> Visits;

    /// Where the cell begins along x, y and z in a phase: numbers below 2³¹, which count modulo the tile.
    fn corner<W: Word>(&self, tile: u32, phase: W, random: Luck<W>) -> [W; 3];
}

/// The shape of a sweep. It makes as many attempts in a tile as that has sites, shared evenly among the phases.
#[derive(Debug, Clone, Copy)]
pub struct Visits {
    /// The phases of a sweep.
    pub phases: u32,
    /// The edge of the active cell.
    pub cell: u32,
}

/// Uniform random words, which all the tiles of a system share.
#[derive(Clone, Copy)]
pub struct Luck<W> {
    /// The same in all phases of a sweep.
    pub of_sweep: [W; 4],
    /// Fresh in each phase.
    pub of_phase: [W; 4],
}

/// A [`Tiling`], for the two kinds of word that corners are worked out in.
pub(crate) trait Erased: Sync {
    fn visits(&self, tile: u32, rim: u32) -> Visits;
    fn on_host(&self, tile: u32, phase: Scalar, random: Luck<Scalar>) -> [Scalar; 3];
    fn in_kernel<'k>(&self, tile: u32, phase: Value<'k>, random: Luck<Value<'k>>) -> [Value<'k>; 3];
}

impl<T: Tiling> Erased for T {
    fn visits(&self, tile: u32, rim: u32) -> Visits {
        Tiling::visits(self, tile, rim)
    }

    fn on_host(&self, tile: u32, phase: Scalar, random: Luck<Scalar>) -> [Scalar; 3] {
        self.corner(tile, phase, random)
    }

    fn in_kernel<'k>(&self, tile: u32, phase: Value<'k>, random: Luck<Value<'k>>) -> [Value<'k>; 3] {
        self.corner(tile, phase, random)
    }
}

/// One of those two kinds.
pub(crate) trait Placing: Word {
    fn corner(tiling: AnyTiling, tile: u32, phase: Self, random: Luck<Self>) -> [Self; 3];
}

impl<W: Lanes> Placing for W {
    #[inline(always)]
    fn corner(tiling: AnyTiling, tile: u32, phase: Self, Luck { of_sweep, of_phase }: Luck<Self>) -> [Self; 3] {
        let mut corners = [[0; MAX_LANES]; 3];
        for lane in 0..W::COUNT {
            let own = |block: [W; 4]| block.map(|word| word.lane(lane));
            let found = tiling.erased.on_host(
                tile,
                phase.lane(lane),
                Luck { of_sweep: own(of_sweep), of_phase: own(of_phase) },
            );
            corners.iter_mut().zip(found).for_each(|(lanes, place)| lanes[lane] = place.0);
        }
        [phase.load(&corners[0]), phase.load(&corners[1]), phase.load(&corners[2])]
    }
}

impl Placing for Value<'_> {
    fn corner(tiling: AnyTiling, tile: u32, phase: Self, random: Luck<Self>) -> [Self; 3] {
        tiling.erased.in_kernel(tile, phase, random)
    }
}

/// Some [`Tiling`]. Two of one name are equal.
#[derive(Clone, Copy)]
pub struct AnyTiling {
    /// See [`Tiling::NAME`].
    pub name: &'static str,
    /// See [`Tiling::SUMMARY`].
    pub summary: &'static str,
    erased: &'static dyn Erased,
}

impl AnyTiling {
    /// Forgets its type.
    pub fn new<T: Tiling>(tiling: &'static T) -> Self {
        Self { name: T::NAME, summary: T::SUMMARY, erased: tiling }
    }

    pub(super) fn visits(self, tile: u32, stencil: Stencil) -> Visits {
        self.erased.visits(tile, stencil.rim())
    }

    /// Why its visits cannot be made, if so.
    pub(super) fn fault(self, tile: u32, stencil: Stencil, dimensions: usize) -> Option<String> {
        let (Visits { phases, cell }, name) = (self.visits(tile, stencil), self.name);
        let (sites, most) = (stencil.sites(&vec![tile; dimensions]) as u32, tile - stencil.border());
        if !(1..=most).contains(&cell) || (stencil.is_sparse(dimensions) && cell % 2 == 1) {
            Some(format!("{name} has cells of edge {cell}; this case allows 1 to {most}, and on fcc only even ones"))
        } else if !sites.is_multiple_of(phases) || (phases > 1 && !phases.is_multiple_of(stencil.span())) {
            Some(format!("{name} has {phases} phases, which cannot share a tile's {sites} attempts evenly"))
        } else {
            None
        }
    }
}

impl PartialEq for AnyTiling {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for AnyTiling {}

impl fmt::Debug for AnyTiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
