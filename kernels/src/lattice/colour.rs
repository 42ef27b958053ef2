//! Colour sweeps: all sites of one colour at once, since no two of them are neighbours.

use super::Dynamics;
use super::bundle::{Bundle, Cursor};
use super::slab::Frame;
use crate::Word;
use crate::rng::{Moment, Purpose, ROUNDS, Supply};
use crate::rule::{Odds, Rule};

/// The sheet that keeps a copy of colour 0, in schemes that have three.
pub(super) const SPARE: usize = 2;

/// Something done to every bundle of one sheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    /// Sets a colour at random.
    Randomise(usize),
    /// Applies the rule to a colour, with the neighbours in another sheet.
    Update { colour: usize, from: usize },
    /// Copies colour 0 to [`SPARE`].
    Remember,
}

/// A step of a schedule.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    Pass(Pass),
    /// Brings a sheet's halos up to date between slabs.
    Exchange(usize),
    /// Brings the anchors up to date, if the rule has any, before the origin's neighbours change.
    Follow,
}

/// The new anchor of a run of the top slab of a stack. `load` takes an index and an offset.
pub(super) fn follow<W: Word>(rule: &impl Rule<2>, frame: &Frame, run: W, load: impl Fn(W, u32) -> W) -> W {
    let (weave, columns) = (frame.layout.weave, frame.layout.columns);
    let first_site = |colour| load((run >> weave.ilog2()) * columns, frame.row(colour, 0)) >> (run & (weave - 1));
    rule.follow(load(run, frame.anchors()), first_site(0), first_site(1))
}

impl Step {
    pub fn pass(&self) -> Option<Pass> {
        match *self {
            Self::Pass(pass) => Some(pass),
            Self::Exchange(_) | Self::Follow => None,
        }
    }
}

/// What makes a random initial state.
pub(super) const RANDOM_START: [Step; 4] =
    [Step::Pass(Pass::Randomise(0)), Step::Pass(Pass::Randomise(1)), Step::Exchange(0), Step::Exchange(1)];

impl Pass {
    /// The sheet that it writes.
    #[inline(always)]
    pub fn sheet(self) -> usize {
        match self {
            Self::Randomise(colour) | Self::Update { colour, .. } => colour,
            Self::Remember => SPARE,
        }
    }

    /// Whether it draws from the case's generator.
    pub fn draws(self) -> bool {
        matches!(self, Self::Update { .. })
    }

    /// The bundle's new words.
    #[inline(always)]
    pub fn apply<W: Word>(
        self,
        dynamics: &Dynamics<impl Rule<2>>,
        (moment, supply): (Moment<W>, &impl Supply<W>),
        bundle: &Bundle<W>,
        memory: &impl Cursor<W>,
    ) -> [W; 4] {
        let Bundle { system, place, live, .. } = *bundle;
        match self {
            Self::Randomise(colour) => {
                let stream = Moment { rounds: ROUNDS, ..moment }.stream(Purpose::Start(colour), system, place);
                let [a, b, c, d] = stream.block(place.splat(0));
                [a & live[0], b & live[1], c & live[2], d & live[3]]
            }
            Self::Update { colour, from } => {
                let (sites, around) = (bundle.sites(memory, colour), bundle.neighbours(memory, colour, from));
                let odd = place.splat((colour as u32).wrapping_neg());
                let proposals = [
                    dynamics.rule.propose(sites[0], around[0], odd),
                    dynamics.rule.propose(sites[1], around[1], odd),
                    dynamics.rule.propose(sites[2], around[2], odd),
                    dynamics.rule.propose(sites[3], around[3], odd),
                ];
                let stream = moment.stream(Purpose::Sweep(colour), system, place);
                let [a, b, c, d] = dynamics.thresholds.accept_bundle(&proposals, live, stream, supply);
                [sites[0] ^ a, sites[1] ^ b, sites[2] ^ c, sites[3] ^ d]
            }
            Self::Remember => bundle.sites(memory, 0),
        }
    }
}
