//! The orders in which colours can be updated.

use std::fmt;

use super::colour::{Pass, SPARE, Step};
use super::layout::BAND;
use crate::{Bits, Error, Result};

/// An order of updates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// The two colours in turn.
    Checkerboard,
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
        Bits::check_size(&[width, height], 2)?;
        if self == Self::StaleHalo && height <= BAND {
            return Err(Error::Input("stale-halo needs two slabs; use a size of 6 or more".into()));
        }
        Ok(())
    }

    pub(super) fn sheets(self) -> u32 {
        if self == Self::AllAtOnce { 3 } else { 2 }
    }

    /// The fewest slabs to cut a system into, if `wanted` are asked for.
    pub(super) fn slabs(self, wanted: u32) -> u32 {
        match self {
            Self::StaleHalo => wanted.max(2),
            _ => wanted.max(1),
        }
    }

    /// The steps of one sweep.
    pub(super) fn sweep(self) -> &'static [Step] {
        use Step::{Exchange, Follow};
        match self {
            Self::Checkerboard => &[EVEN, Follow, Exchange(0), ODD, Exchange(1)],
            Self::StaleHalo => &[EVEN, Follow, ODD, Exchange(0), Exchange(1)],
            Self::AllAtOnce => &[
                Step::Pass(Pass::Remember),
                Exchange(SPARE),
                EVEN,
                Follow,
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
            Self::AllAtOnce => f.write_str("all-at-once"),
            Self::StaleHalo => f.write_str("stale-halo"),
        }
    }
}
