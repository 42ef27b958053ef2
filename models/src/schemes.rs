//! The lattice schemes, by the names that users write: `NAME` or `NAME:key=value,...`.

use std::fmt;

use spincheck_kernels::grid::{self, AnyTiling, Clock};
use spincheck_kernels::{Error, Result, lattice};

use crate::{About, Domain, Facts, Key, Params, SchemeEntry, added, unknown};

const ORIGIN: Key =
    Key { name: "origin", summary: "offset of the tiles in each sweep", domain: Domain::Choice(&["random", "fixed"]) };

const fn tile(default: u32) -> Key {
    Key { name: "tile", summary: "edge of a tile", domain: Domain::Whole(default) }
}

const fn inner(default: u32) -> Key {
    Key { name: "inner", summary: "edge of a thread's tile", domain: Domain::Whole(default) }
}

pub(crate) const EXACT: SchemeEntry =
    SchemeEntry { name: "exact", summary: "parallel, with the law of sequential", options: &[] };
pub(crate) const SEQUENTIAL: SchemeEntry = SchemeEntry {
    name: "sequential",
    summary: "one random site at a time",
    options: &[Key {
        name: "clock",
        summary: "number of attempts in a sweep",
        domain: Domain::Choice(&["poisson", "fixed"]),
    }],
};
pub(crate) const CHECKERBOARD: SchemeEntry = SchemeEntry {
    name: "checkerboard",
    summary: "the two colours in turn; right in equilibrium, different in kinetics",
    options: &[],
};
pub(crate) const FOUR_COLOURS: SchemeEntry = SchemeEntry { summary: "the four colours in turn", ..CHECKERBOARD };
pub(crate) const TWO_COLOURS: SchemeEntry = SchemeEntry {
    name: "two-colours",
    summary: "planted fault: only two colours, so that diagonal neighbours are updated at once",
    options: &[],
};
pub(crate) const TILED: SchemeEntry = SchemeEntry {
    name: "tiled",
    summary: "double tiling: one part of every tile is active at a time",
    options: &[
        tile(16),
        ORIGIN,
        Key { name: "order", summary: "order of the parts", domain: Domain::Choice(&["random", "fixed"]) },
        Key { name: "hits", summary: "length of a visit", domain: Domain::Choice(&["sweep", "single"]) },
    ],
};
pub(crate) const DEAD_BORDER: SchemeEntry = SchemeEntry {
    name: "dead-border",
    summary: "all tiles at once, each with a frozen rim",
    options: &[tile(32), ORIGIN],
};
pub(crate) const TWO_LAYER: SchemeEntry = SchemeEntry {
    name: "two-layer",
    summary: "double tiling across work-groups, and single hits across their threads",
    options: &[tile(256), inner(16), ORIGIN],
};
pub(crate) const TWO_LAYER_IN_3D: SchemeEntry = SchemeEntry { options: &[tile(64), inner(8), ORIGIN], ..TWO_LAYER };
pub(crate) const ALL_AT_ONCE: SchemeEntry = SchemeEntry {
    name: "all-at-once",
    summary: "planted fault: all sites are updated from the old state",
    options: &[],
};
pub(crate) const STALE_HALO: SchemeEntry =
    SchemeEntry { name: "stale-halo", summary: "planted fault: slabs exchange halos only once a sweep", options: &[] };
pub(crate) const LOST_HALO: SchemeEntry = SchemeEntry {
    name: "lost-halo",
    summary: "planted fault: fixed tiles whose parts never hand on what they write outside",
    options: &[],
};

const ADDED_OPTIONS: &[Key] = &[tile(16)];

/// The tiling that `lost-halo` spoils.
const LOSSY: grid::Scheme =
    grid::Scheme::Tiled { tile: 8, random_origin: false, random_order: true, single_hits: false };
/// What stands in for a tile where a scheme has none.
const NOMINAL_TILE: u32 = 16;

impl About {
    /// Its own schemes, and those that were added if it takes tiles.
    pub fn all_schemes(&self) -> Vec<SchemeEntry> {
        let entry =
            |tiling: AnyTiling| SchemeEntry { name: tiling.name, summary: tiling.summary, options: ADDED_OPTIONS };
        let takes_tiles = self.schemes.iter().any(|scheme| scheme.name == TILED.name);
        self.schemes.iter().copied().chain(added().schemes.into_iter().filter(|_| takes_tiles).map(entry)).collect()
    }
}

/// A scheme, by the traversal that runs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Colours(lattice::Scheme),
    Picks(grid::Scheme),
    /// `exact`, for a surface that only grows.
    Front,
    LostHalo,
    TwoColours,
}

impl Scheme {
    /// One of a model's schemes.
    pub fn parse(text: &str, about: &About) -> Result<Self> {
        let (name, options) = text.split_once(':').unwrap_or((text, ""));
        let entries = about.all_schemes();
        let entry = entries.iter().find(|entry| entry.name == name.trim());
        let entry = entry.ok_or_else(|| unknown("scheme", name, entries.iter().map(|entry| entry.name)))?;
        let options = Params::parse(entry.options, options.split_terminator(','))?;
        let (whole, random_origin) = (|key| options.wholes(key)[0], options.is("origin", "random"));
        Ok(match entry.name {
            "exact" => Self::Picks(grid::Scheme::Exact),
            "lost-halo" => Self::LostHalo,
            "two-colours" => Self::TwoColours,
            "sequential" if options.is("clock", "fixed") => Self::Picks(grid::Scheme::Sequential(Clock::Fixed)),
            "sequential" => Self::Picks(grid::Scheme::Sequential(Clock::Poisson)),
            "tiled" => Self::Picks(grid::Scheme::Tiled {
                tile: whole("tile"),
                random_origin,
                random_order: options.is("order", "random"),
                single_hits: options.is("hits", "single"),
            }),
            "dead-border" => Self::Picks(grid::Scheme::DeadBorder { tile: whole("tile"), random_origin }),
            "two-layer" => {
                Self::Picks(grid::Scheme::TwoLayer { tile: whole("tile"), inner: whole("inner"), random_origin })
            }
            "all-at-once" => Self::Colours(lattice::Scheme::AllAtOnce),
            "stale-halo" => Self::Colours(lattice::Scheme::StaleHalo),
            name => match added().schemes.into_iter().find(|tiling| tiling.name == name) {
                Some(tiling) => Self::Picks(grid::Scheme::Added { tile: whole("tile"), tiling }),
                None => Self::Colours(lattice::Scheme::Checkerboard),
            },
        })
    }

    /// The order in which it picks sites, if it does.
    pub fn picks(self) -> Option<grid::Scheme> {
        match self {
            Self::Picks(scheme) => Some(scheme),
            Self::LostHalo => Some(LOSSY),
            Self::Colours(_) | Self::Front | Self::TwoColours => None,
        }
    }

    pub fn tile(self) -> Option<u32> {
        self.picks()?.tile()
    }

    /// The other scheme with the true kinetics.
    pub fn reference(self) -> Option<String> {
        Some(if matches!(self, Self::Front | Self::Picks(grid::Scheme::Exact)) { "sequential" } else { "exact" }.into())
    }

    /// The length after which it repeats, or one that divides the system if it has no tiles.
    pub fn period(self, size: &[u32]) -> u32 {
        let divides = |period: &u32| size.iter().all(|edge| edge.is_multiple_of(*period));
        self.tile().or((2..=NOMINAL_TILE).rev().step_by(2).find(divides)).unwrap_or(2)
    }

    /// The distance between the lines where workers meet.
    pub fn seam_period(self, size: &[u32]) -> u32 {
        match self {
            Self::Picks(grid::Scheme::DeadBorder { tile, .. } | grid::Scheme::Added { tile, .. }) => tile,
            _ => (self.period(size) / 2).max(2),
        }
    }

    /// What follows from it alone, for systems whose edges are multiples of `unit`, if it picks sites.
    pub fn facts(self, size: &[u32], unit: u32) -> Facts {
        let can_halve = size.iter().rposition(|&edge| edge >= 2 * unit.max(8));
        let halved = |axis: usize| [&size[..axis], &[size[axis] / (2 * unit) * unit], &size[axis + 1..]].concat();
        let claimed = match self {
            Self::Colours(lattice::Scheme::StaleHalo) => Self::Colours(lattice::Scheme::Checkerboard),
            Self::LostHalo => Self::Picks(LOSSY),
            _ => self,
        };
        Facts {
            size: size.into(),
            half_size: can_halve.map(halved),
            scheme: self.to_string(),
            follows: claimed.to_string(),
            known_flaw: match self {
                Self::Colours(lattice::Scheme::AllAtOnce | lattice::Scheme::StaleHalo)
                | Self::LostHalo
                | Self::TwoColours => Some("this scheme is a planted fault, and its results are biased"),
                Self::Picks(grid::Scheme::Added { .. }) => None,
                _ => self.tile().map(|_| "tiles bias the kinetics; `spincheck check` measures by how much"),
            },
            serial: self.picks().is_some(),
            needs_counter: matches!(self, Self::Front | Self::Picks(grid::Scheme::Exact)),
            fixes_group_size: self == Self::Picks(grid::Scheme::Exact),
            proof: (2, 2f64.powi(24)),
            claims_kinetics: true,
            last_step: lattice::MAX_SWEEPS,
            ..Facts::default()
        }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colours(scheme) => scheme.fmt(f),
            Self::Picks(scheme) => scheme.fmt(f),
            Self::Front => f.write_str("exact"),
            Self::LostHalo => f.write_str("lost-halo"),
            Self::TwoColours => f.write_str("two-colours"),
        }
    }
}

/// The first multiple of the scheme's tile from `edge` up. It takes four tiles if they fit within `most`, since one
/// alone hides some of what a tiling does.
pub(crate) fn default_size(scheme: Option<&str>, about: &About, edge: u32, most: u32) -> Result<u32> {
    let tile = scheme.map(|text| Scheme::parse(text, about)).transpose()?.and_then(Scheme::tile).unwrap_or(1);
    Ok(edge.max(tile.saturating_mul(4).min(most)).next_multiple_of(tile))
}

/// A width and a height.
pub(crate) fn square(size: &[u32]) -> Result<[u32; 2]> {
    match *size {
        [edge] => Ok([edge, edge]),
        [width, height] => Ok([width, height]),
        _ => Err(Error::Input("this model has two dimensions; write the size as N or NxM".into())),
    }
}
