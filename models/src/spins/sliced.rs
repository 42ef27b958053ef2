//! The single-spin flip, bit-sliced. A set bit is a spin down.
//!
//! A site's class counts first the nearest bonds that are unsatisfied, then the next, and then whether it is down.

use spincheck_kernels::Word;
use spincheck_kernels::rule::{Neighbours, Proposal, Rule, at_least};
use spincheck_kernels::spins::{Around, SpinRule};

use super::physics::{Physics, Update, reduced};

/// The rule for so many bonds of the first strength and of the second, with `MASKS + 1` classes.
pub(super) struct Flip<const NEAR: usize, const FAR: usize, const MASKS: usize>(pub Physics);

/// Metropolis' rule on a cubic lattice with no field, where three unsatisfied bonds make a flip certain.
pub(super) type Plain = Flip<6, 0, 2>;
pub(super) type Cubic = Flip<6, 0, 13>;
/// Diagonal bonds as strong as the others, and of any strength.
pub(super) type Equal = Flip<8, 0, 17>;
pub(super) type Unequal = Flip<4, 4, 49>;

impl<const NEAR: usize, const FAR: usize, const MASKS: usize> SpinRule for Flip<NEAR, FAR, MASKS> {
    type Classes<W: Word> = [W; MASKS];

    fn chances(&self) -> Vec<Vec<f64>> {
        let Self(physics) = self;
        let chance = |temperature: f64, class: usize| {
            let (against, is_down) =
                ([class % (NEAR + 1), class / (NEAR + 1) % (FAR + 1)], class >= (NEAR + 1) * (FAR + 1));
            let cost =
                2.0 * (physics.support([NEAR, FAR], against) + if is_down { -physics.field } else { physics.field });
            let weight = libm::exp(reduced(cost, temperature));
            if physics.update == Update::HeatBath { 1.0 / (1.0 + weight) } else { weight.recip().min(1.0) }
        };
        physics
            .temperatures
            .iter()
            .map(|&temperature| (0..=MASKS).map(|class| chance(temperature, class)).collect())
            .collect()
    }

    #[inline(always)]
    fn propose<W: Word>(&self, down: W, mut bonds: Around<W>) -> Proposal<W, [W; MASKS]> {
        for bond in &mut bonds {
            *bond = *bond ^ down;
        }
        let all = down.splat(u32::MAX);
        let (near, far): ([W; 9], [W; 5]) = (at_least(&bonds[..NEAR], all), at_least(&bonds[NEAR..NEAR + FAR], all));
        let mut classes = [down; MASKS];
        for (class, mask) in (1..).zip(&mut classes) {
            let either = near[class % (NEAR + 1)] & far[class / (NEAR + 1) % (FAR + 1)];
            *mask = if class >= (NEAR + 1) * (FAR + 1) { either & down } else { either };
        }
        Proposal { certain: if MASKS == 2 { near[3] } else { !all }, classes }
    }
}

/// For the schemes that pick sites, with the counts in the order that colour sweeps have.
impl Rule<3> for Cubic {
    type Classes<W: Word> = [W; 13];
    type Tallies<W: Word> = [W; 14];

    fn chances(&self) -> Vec<f64> {
        SpinRule::chances(self).remove(0)
    }

    #[inline(always)]
    fn propose<W: Word>(&self, down: W, [[a, b], [c, d], [e, f]]: Neighbours<W, 3>, _: W) -> Proposal<W, [W; 13]> {
        SpinRule::propose(self, down, [a, b, c, d, e, f, down, down])
    }

    /// The unsatisfied bonds along y and z stand where the cubic lattice has no counts.
    #[inline(always)]
    fn tally<W: Word>(&self, down: W, neighbours: Neighbours<W, 3>) -> [W; 14] {
        let ([[_, x], [_, y], [_, z]], zero) = (neighbours, down.splat(0));
        let [_, a, b, c, d, e, f] = at_least(neighbours.as_flattened(), !zero);
        [down, down ^ x, zero, down ^ y, down ^ z, zero, zero, zero, a, b, c, d, e, f]
    }
}
