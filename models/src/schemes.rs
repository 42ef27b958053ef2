//! The lattice schemes, by the names that users write: `NAME` or `NAME:key=value,...`.

use std::fmt;

use spincheck_kernels::grid::{self, Clock};
use spincheck_kernels::{Error, Result, lattice};

use crate::{About, Domain, Key, Params, SchemeEntry, unknown};

const ORIGIN: Key =
    Key { name: "origin", summary: "offset of the tiles in each sweep", domain: Domain::Choice(&["random", "fixed"]) };

const fn tile(default: u32) -> Key {
    Key { name: "tile", summary: "edge of a tile", domain: Domain::Whole(default) }
}

/// A model takes a stretch of these: `exact` is for growth, and the planted faults are for spins.
pub(crate) const ENTRIES: &[SchemeEntry] = &[
    SchemeEntry { name: "exact", summary: "parallel, with the law of sequential; needs q = 0", options: &[] },
    SchemeEntry {
        name: "sequential",
        summary: "one random site at a time",
        options: &[Key {
            name: "clock",
            summary: "number of attempts in a sweep",
            domain: Domain::Choice(&["poisson", "fixed"]),
        }],
    },
    SchemeEntry {
        name: "checkerboard",
        summary: "the two colours in turn; right in equilibrium, different in kinetics",
        options: &[],
    },
    SchemeEntry {
        name: "tiled",
        summary: "double tiling: one quarter of every tile is active at a time",
        options: &[
            tile(16),
            ORIGIN,
            Key { name: "order", summary: "order of the quarters", domain: Domain::Choice(&["random", "fixed"]) },
            Key { name: "hits", summary: "length of a visit", domain: Domain::Choice(&["sweep", "single"]) },
        ],
    },
    SchemeEntry {
        name: "dead-border",
        summary: "all tiles at once, each with a frozen rim",
        options: &[tile(32), ORIGIN],
    },
    SchemeEntry {
        name: "two-layer",
        summary: "double tiling across work-groups, and single hits across their threads",
        options: &[
            tile(256),
            Key { name: "inner", summary: "edge of a thread's tile", domain: Domain::Whole(16) },
            ORIGIN,
        ],
    },
    SchemeEntry {
        name: "all-at-once",
        summary: "planted fault: all sites are updated from the old state",
        options: &[],
    },
    SchemeEntry { name: "stale-halo", summary: "planted fault: slabs exchange halos only once a sweep", options: &[] },
];

/// A scheme, by the traversal that runs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Colours(lattice::Scheme),
    Picks(grid::Scheme),
    Exact,
}

impl Scheme {
    /// One of a model's schemes.
    pub fn parse(text: &str, about: &About) -> Result<Self> {
        let (name, options) = text.split_once(':').unwrap_or((text, ""));
        let entry = about.schemes.iter().find(|entry| entry.name == name.trim());
        let entry = entry.ok_or_else(|| unknown("scheme", name, about.schemes.iter().map(|entry| entry.name)))?;
        let options = Params::parse(entry.options, options.split_terminator(','))?;
        let (whole, random_origin) = (|key| options.wholes(key)[0], options.is("origin", "random"));
        Ok(match entry.name {
            "exact" => Self::Exact,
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
            _ => Self::Colours(lattice::Scheme::Checkerboard),
        })
    }

    pub fn tile(self) -> Option<u32> {
        if let Self::Picks(scheme) = self { scheme.tile() } else { None }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colours(scheme) => scheme.fmt(f),
            Self::Picks(scheme) => scheme.fmt(f),
            Self::Exact => f.write_str("exact"),
        }
    }
}

/// The first multiple of the scheme's tile from `edge` up. One tile alone has no seam, so it takes four if they
/// fit within 256.
pub(crate) fn default_size(scheme: Option<&str>, about: &About, edge: u32) -> Result<u32> {
    let tile = scheme.map(|text| Scheme::parse(text, about)).transpose()?.and_then(Scheme::tile).unwrap_or(1);
    Ok(edge.max(tile.saturating_mul(4).min(256)).next_multiple_of(tile))
}

/// A width and a height.
pub(crate) fn square(size: &[u32]) -> Result<[u32; 2]> {
    match *size {
        [edge] => Ok([edge, edge]),
        [width, height] => Ok([width, height]),
        _ => Err(Error::Input("this model has two dimensions; write the size as N or NxM".into())),
    }
}
