//! The single-spin flip, bit-sliced. A set bit is a spin down.
//!
//! A flip costs 2(4 − 2u) + 2hs, where u neighbours are unlike the spin s. So its class is u, plus 5 for a spin
//! down. A case needs only the first few classes when there is no field.

use spincheck_kernels::Word;
use spincheck_kernels::rule::{Neighbours, Proposal, Rule};

use super::Physics;

/// The rule with `MASKS + 1` classes: 2 for Metropolis without a field, where all others flip for certain,
/// 5 for heat bath without a field, and 10 in a field.
///
/// It tallies spins down and unlike bonds along x and y; then, with `TALLIES` = 7, the sites that have at least
/// 1, 2, 3 and 4 neighbours down.
pub(super) struct Flip<const MASKS: usize, const TALLIES: usize>(pub Physics);

/// The sites at which at least 1, 2, 3 and 4 of the words are set.
#[inline(always)]
pub(super) fn at_least<W: Word>([a, b, c, d]: [W; 4]) -> [W; 4] {
    let (one, two, three) = (a | b | c, (a & b) | (c & (a | b)), a & b & c);
    [one | d, two | (one & d), three | (two & d), three & d]
}

#[inline(always)]
fn first<W: Word, const N: usize>(words: &[W]) -> [W; N] {
    *words.first_chunk().expect("the rule has that many masks")
}

impl<const MASKS: usize, const TALLIES: usize> Rule<2> for Flip<MASKS, TALLIES> {
    type Classes<W: Word> = [W; MASKS];
    type Tallies<W: Word> = [W; TALLIES];

    fn chances(&self) -> Vec<f64> {
        let Self(physics) = self;
        let chance = |class: usize| {
            let (unlike, spin) = ((class % 5) as f64, if class < 5 { 1.0 } else { -1.0 });
            let cost = physics.reduced(2.0 * (4.0 - 2.0 * unlike + physics.field * spin));
            if physics.heat_bath { 1.0 / (1.0 + libm::exp(cost)) } else { libm::exp(-cost).min(1.0) }
        };
        (0..=MASKS).map(chance).collect()
    }

    #[inline(always)]
    fn propose<W: Word>(&self, down: W, [[a, b], [c, d]]: Neighbours<W, 2>, _: W) -> Proposal<W, [W; MASKS]> {
        let [one, two, three, four] = at_least([down ^ a, down ^ b, down ^ c, down ^ d]);
        Proposal {
            certain: if MASKS == 1 { two } else { down.splat(0) },
            classes: first(&[one, two, three, four, down, down & one, down & two, down & three, down & four]),
        }
    }

    #[inline(always)]
    fn tally<W: Word>(&self, down: W, [[a, b], [c, d]]: Neighbours<W, 2>) -> [W; TALLIES] {
        let [one, two, three, four] = at_least([a, b, c, d]);
        first(&[down, down ^ b, down ^ d, one, two, three, four])
    }
}
