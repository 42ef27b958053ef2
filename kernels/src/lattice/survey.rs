//! Measuring: sums over the bundles of each group of systems. They are integers, so their order does not matter.

use super::Layout;
use super::bundle::{Bundle, Cursor};
use crate::Word;
use crate::rng::philox;
use crate::rule::{Rule, tallies};

/// What is summed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Survey {
    /// For each run of the group, the sites that each of the rule's tallies marks.
    Tallies,
    /// Two words of Philox, with the bundle as its counter and the bundle's address as its key.
    Hash,
}

impl Survey {
    /// The number of sums for each group.
    pub fn width<R: Rule<2>>(self, layout: &Layout) -> usize {
        match self {
            Self::Tallies => layout.weave as usize * tallies::<2, R>(),
            Self::Hash => 2,
        }
    }

    /// Calls `add` with the number of each sum, and what the bundles of both colours at one place add to it.
    #[inline(always)]
    pub fn apply<W: Word, R: Rule<2>>(
        self,
        rule: &R,
        layout: &Layout,
        bundle: &Bundle<W>,
        memory: &impl Cursor<W>,
        mut add: impl FnMut(usize, W),
    ) {
        let Bundle { system, place, live, .. } = *bundle;
        let sites = [bundle.sites(memory, 0), bundle.sites(memory, 1)];
        if self == Self::Hash {
            for (colour, [a, b, c, d]) in (0..).zip(sites) {
                let counter = [a & live[0], b & live[1], c & live[2], d & live[3]];
                let [[high, low, ..]] = philox([counter], [place, system * 2 + colour]);
                // Lanes beyond the last bundle have no live bit, and add nothing.
                add(0, live[0].if_zero(live[0], high));
                add(1, live[0].if_zero(live[0], low));
            }
            return;
        }
        let around = [bundle.neighbours(memory, 0, 1), bundle.neighbours(memory, 1, 0)];
        let mut marks = [rule.tally(sites[0][0], around[0][0]); 8];
        for (word, marked) in marks.iter_mut().enumerate().skip(1) {
            *marked = rule.tally(sites[word / 4][word % 4], around[word / 4][word % 4]);
        }
        let first_run = u32::MAX / ((1 << layout.weave) - 1);
        for run in 0..layout.weave {
            for tally in 0..tallies::<2, R>() {
                let mut count = place.splat(0);
                for (word, marked) in marks.iter().enumerate() {
                    count = count + (marked.as_ref()[tally] & live[word % 4] & (first_run << run)).count_ones();
                }
                add(run as usize * tallies::<2, R>() + tally, count);
            }
        }
    }
}
