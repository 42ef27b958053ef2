//! The orders in which sites can be updated.

use std::fmt;

use super::Clock;
use super::colour::{Pass, SPARE, Step};
use super::layout::BAND;
use crate::{Error, Result};

const MAX_EDGE: u32 = 1 << 24;
/// The attempts of one sweep are numbered in 32 bits, and the system lies in one slab.
const MAX_SEQUENTIAL_SITES: u64 = 1 << 30;

/// An order of updates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// The two colours in turn.
    Checkerboard,
    /// One random site at a time.
    Sequential(Clock),
    /// A planted fault: both colours are updated from the old state.
    AllAtOnce,
    /// A planted fault: a checkerboard in two or more slabs, which exchange halos only after both colours.
    StaleHalo,
}

const EVEN: Step = Step::Pass(Pass::Update { colour: 0, from: 1 });
const ODD: Step = Step::Pass(Pass::Update { colour: 1, from: 0 });

impl Scheme {
    /// Refuses a size that the scheme cannot run, and names the nearest that it can.
    pub fn check_size(self, [width, height]: [u32; 2]) -> Result<()> {
        let refuse = |why: String| Err(Error::Input(why));
        for edge in [width, height] {
            if edge < 4 {
                return refuse(format!("an edge of {edge} is too short; the smallest size is 4"));
            } else if edge > MAX_EDGE {
                return refuse(format!("an edge of {edge} is too long; the limit is {MAX_EDGE}"));
            } else if edge % 2 == 1 {
                let (lower, upper) = (edge - 1, edge + 1);
                return refuse(format!(
                    "an edge of {edge} is odd, and a periodic lattice of two colours needs even ones; use {lower} or {upper}"
                ));
            }
        }
        if self.picks_sites() && u64::from(width) * u64::from(height) > MAX_SEQUENTIAL_SITES {
            return refuse(
                "sequential takes at most 2^30 sites (size 32768); lower --size, or use checkerboard".into(),
            );
        }
        if self == Self::StaleHalo && height <= BAND {
            return refuse("stale-halo needs two slabs; use a size of 6 or more".into());
        }
        Ok(())
    }

    /// Whether it updates single sites at random, rather than colours.
    pub fn picks_sites(self) -> bool {
        self.clock().is_some()
    }

    pub(super) fn clock(self) -> Option<Clock> {
        match self {
            Self::Sequential(clock) => Some(clock),
            _ => None,
        }
    }

    pub(super) fn sheets(self) -> u32 {
        if self == Self::AllAtOnce { 3 } else { 2 }
    }

    /// The fewest slabs to cut a system into, if `wanted` are asked for.
    pub(super) fn slabs(self, wanted: u32) -> u32 {
        match self {
            Self::Sequential(_) => 1,
            Self::StaleHalo => wanted.max(2),
            _ => wanted.max(1),
        }
    }

    /// The steps of one sweep, if it goes by colours.
    pub(super) fn sweep(self) -> &'static [Step] {
        use Step::Exchange;
        match self {
            Self::Sequential(_) => &[],
            Self::Checkerboard => &[EVEN, Exchange(0), ODD, Exchange(1)],
            Self::StaleHalo => &[EVEN, ODD, Exchange(0), Exchange(1)],
            Self::AllAtOnce => &[
                Step::Pass(Pass::Remember),
                Exchange(SPARE),
                EVEN,
                Step::Pass(Pass::Update { colour: 1, from: SPARE }),
                Exchange(0),
                Exchange(1),
            ],
        }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkerboard => f.write_str("checkerboard"),
            Self::Sequential(clock) => write!(f, "sequential:clock={clock}"),
            Self::AllAtOnce => f.write_str("all-at-once"),
            Self::StaleHalo => f.write_str("stale-halo"),
        }
    }
}
