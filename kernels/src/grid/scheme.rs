//! The schemes that pick sites at random. A *tile* is the part of the lattice that one worker, or one team, owns.

use std::fmt;

use super::{AnyTiling, Clock, Stencil};
use crate::{Bits, Error, Result};

/// The attempts of one sweep are numbered in 32 bits.
const MAX_SEQUENTIAL_SITES: f64 = (1 << 30) as f64;
/// The draws of one worker in one sweep are numbered in 24 bits.
const MAX_TILE_SITES: f64 = (1 << 24) as f64;
/// The attempts of one tick are numbered in 32 bits, five of them within a word.
const MAX_EXACT_WORDS: f64 = (1 << 27) as f64;

/// An order of attempts. With `random_origin` the tiles move each sweep, to any offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Scheme {
    /// One random site at a time.
    Sequential(Clock),
    /// Each site has a Poisson clock of its own, and attempts are made in an order that respects their times.
    Exact,
    /// Each tile is halved along every axis, and one part of all tiles is active at a time: for as many attempts
    /// as it has sites, or for a single hit. The order of the parts is fixed, or drawn afresh.
    Tiled { tile: u32, random_origin: bool, random_order: bool, single_hits: bool },
    /// All tiles are active at once, with their last layers along each axis frozen.
    DeadBorder { tile: u32, random_origin: bool },
    /// As `Tiled`, and the active part is itself cut into tiles of edge `inner`, which take single hits.
    TwoLayer { tile: u32, inner: u32, random_origin: bool },
    /// One that another crate defines.
    Added { tile: u32, tiling: AnyTiling },
}

impl Scheme {
    /// The edge of a tile.
    pub fn tile(self) -> Option<u32> {
        match self {
            Self::Sequential(_) | Self::Exact => None,
            Self::Tiled { tile, .. }
            | Self::DeadBorder { tile, .. }
            | Self::TwoLayer { tile, .. }
            | Self::Added { tile, .. } => Some(tile),
        }
    }

    /// Refuses a size or a tile that the scheme cannot run, and names the nearest that it can.
    pub fn check_size(self, size: &[u32], stencil: Stencil) -> Result<()> {
        let refuse = |why: String| Err(Error::Input(why));
        // Each half of a tile is a border for the others, and on the fcc lattice has an even edge.
        let unit = if stencil.is_sparse(size.len()) { 4 } else { 2 };
        let fitting = |tile: u32| tile.max(2 * stencil.border()).saturating_add(unit - 1) / unit * unit;
        let form = format!("a multiple of {unit} from {} up", fitting(0));
        match (self, self.tile()) {
            (_, Some(tile)) if tile != fitting(tile) => {
                refuse(format!("a tile must be {form}; use tile={}", fitting(tile)))
            }
            (_, Some(tile)) if stencil.sites(&vec![tile; size.len()]) > MAX_TILE_SITES => {
                refuse("a tile may have 2^24 sites; lower tile=".into())
            }
            (Self::TwoLayer { tile, inner, .. }, _) if inner != fitting(inner) || !(tile / 2).is_multiple_of(inner) => {
                let inner = fitting(inner.min(tile));
                let tile = tile.next_multiple_of(2 * inner);
                refuse(format!("inner must be {form}, and divide half the tile; use tile={tile},inner={inner}"))
            }
            (Self::Sequential(_), _) if stencil.sites(size) > MAX_SEQUENTIAL_SITES => {
                refuse("sequential takes at most 2^30 sites; lower --size".into())
            }
            (Self::Exact, _) if stencil.words(size) > MAX_EXACT_WORDS => refuse(format!(
                "exact takes at most 2^{} sites for this case; lower --size",
                if stencil == Stencil::Label { 30 } else { 32 }
            )),
            (Self::Added { tile, tiling }, _) => tiling
                .fault(tile, stencil, size.len())
                .map_or_else(|| Bits::check_size(size, self.period(stencil)), refuse),
            _ => Bits::check_size(size, self.period(stencil)),
        }
    }

    /// What every edge must be a multiple of.
    pub fn period(self, stencil: Stencil) -> u32 {
        let (tile, unit) = (self.tile().unwrap_or(2), if stencil.is_swap() { 4 } else { 2 });
        if tile.is_multiple_of(unit) { tile } else { tile.saturating_mul(2) }
    }

    /// The cells of one system that are active at once.
    pub fn cells(self, size: &[u32], stencil: Stencil) -> u64 {
        let team = if let Self::TwoLayer { tile, inner, .. } = self { tile / 2 / inner } else { 1 };
        match self {
            Self::Exact => stencil.words(size) as u64,
            _ => size.iter().map(|&edge| u64::from(self.tile().map_or(1, |tile| edge / tile * team))).product(),
        }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |random| if random { "random" } else { "fixed" };
        match *self {
            Self::Sequential(clock) => write!(f, "sequential:clock={clock}"),
            Self::Exact => f.write_str("exact"),
            Self::Tiled { tile, random_origin, random_order, single_hits } => {
                let (origin, order) = (word(random_origin), word(random_order));
                let hits = if single_hits { "single" } else { "sweep" };
                write!(f, "tiled:tile={tile},origin={origin},order={order},hits={hits}")
            }
            Self::DeadBorder { tile, random_origin } => {
                write!(f, "dead-border:tile={tile},origin={}", word(random_origin))
            }
            Self::TwoLayer { tile, inner, random_origin } => {
                write!(f, "two-layer:tile={tile},inner={inner},origin={}", word(random_origin))
            }
            Self::Added { tile, tiling } => write!(f, "{}:tile={tile}", tiling.name),
        }
    }
}
