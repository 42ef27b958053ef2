//! The single-spin flip for any couplings, in integers. A set bit is a spin down.
//!
//! A spin flips if its support s·f is at most T/2 times an exponential number, or under heat bath a logistic one. Those
//! are right to 2⁻¹⁸ each, and to 3·10⁻⁸ on average.

use spincheck_kernels::magnets::{MAX_BONDS, Magnet, SPIN_WORDS, Site, TERMS};
use spincheck_kernels::rng::TICKS;
use spincheck_kernels::{Floats, Real, Word};

use super::physics::{Physics, Update, reduced};
use super::reading::{MAX_BETA, ONE, in_units, term};

/// The bits by which a wait is raised before it is multiplied.
const HEADROOM: u32 = 8;
/// Adding this lets signed numbers be compared as unsigned ones.
const MIDDLE: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) struct Ising {
    unit: f64,
    /// In that unit.
    field: u32,
    is_heat_bath: bool,
    /// The last axis, and the angle of a step along it in 2⁻³² turns.
    wave: (usize, u32),
}

impl Ising {
    pub fn new(physics: &Physics) -> Self {
        let (unit, last) = (physics.unit(), physics.size.len() - 1);
        let (field, is_heat_bath) = (in_units(physics.field, unit), physics.update == Update::HeatBath);
        Self { unit, field, is_heat_bath, wave: (last, u32::MAX / physics.size[last] + 1) }
    }
}

/// `value`, or its negative where the lowest bit is set.
#[inline(always)]
fn signed<W: Word>(bit: W, value: W) -> W {
    (bit & 1).if_zero(value, value.splat(0) - value)
}

impl Magnet for Ising {
    const WORDS: usize = 1;

    /// What turns a wait into a support, and β in single precision.
    fn heat(&self, temperature: f64) -> [u32; 2] {
        let factor = temperature / (2.0 * self.unit) * 2f64.powi(32) / f64::from(TICKS << HEADROOM);
        [factor.round() as u32, (reduced(self.unit, temperature).min(MAX_BETA) as f32).to_bits()]
    }

    #[inline(always)]
    fn start<W: Floats>(&self, random: [W; 4], is_random: bool) -> [W; SPIN_WORDS] {
        [if is_random { random[0] } else { random[0].splat(0) }; SPIN_WORDS]
    }

    #[inline(always)]
    fn update<W: Floats>(&self, site: &impl Site<W>) -> [W; SPIN_WORDS] {
        let down = site.own()[0];
        let zero = down.splat(0);
        // The field is one more bond, to a spin that is up.
        let (mut bonds, mut most) =
            ([(down, zero + self.field.wrapping_mul(2)); MAX_BONDS + 1], zero + MIDDLE + self.field);
        for (bond, found) in bonds.iter_mut().enumerate().take(MAX_BONDS) {
            if bond < site.bonds() {
                *found = (down ^ site.neighbour(bond)[0], site.coupling(bond) * 2);
                most = most + site.coupling(bond);
            }
        }
        let mut new = down;
        for block in 0..site.bits().div_ceil(4) {
            for (bit, random) in (4 * block..site.bits()).zip(site.block(block)) {
                let mut support = most;
                for (bond, &(unlike, loss)) in bonds.iter().enumerate() {
                    if bond < site.bonds() || bond == MAX_BONDS && self.field != 0 {
                        support = (unlike & (1 << bit)).if_zero(support, support - loss);
                    }
                }
                let factor = site.heat(bit, 0);
                let mut bound = (site.wait(random) << HEADROOM).mul_wide(factor).0 + (MIDDLE + 1);
                if self.is_heat_bath {
                    bound = bound - (site.wait(!random) << HEADROOM).mul_wide(factor).0 - (random >> 31);
                }
                new = support.if_less(bound, new ^ (1 << bit), new);
            }
        }
        [new; SPIN_WORDS]
    }

    #[inline(always)]
    fn terms<W: Floats>(&self, site: &impl Site<W>, twin: &impl Site<W>, count: usize) -> [W; TERMS] {
        let (down, [x, y, _]) = (site.own()[0], site.coordinates());
        let (zero, one) = (down.splat(0), down.splat(ONE as u32));
        let (mut terms, mut pulls) = ([zero; TERMS], [zero, zero + self.field]);
        for bond in 0..MAX_BONDS {
            if bond < site.bonds() && (bond % 2 == 1 || count > 1) {
                pulls[bond % 2] = pulls[bond % 2] + signed(site.neighbour(bond)[0], site.coupling(bond));
            }
        }
        terms[term::ENERGY] = signed(!down, pulls[1]);
        if count > 1 {
            let strength = Real::<W, false>::of_signed(signed((pulls[0] + pulls[1]) >> 31, pulls[0] + pulls[1]));
            let fall = (strength * Real::of_words([site.heat(0, 1); 2]) * -2.0).exp_m1();
            terms[term::RESPONSE] = (-strength * fall / (fall + 2.0)).round();
            terms[term::MAGNETISATION] = signed(down, one);
            for (term, parity) in (term::STAGGERED..).zip([x, y, x ^ y]) {
                terms[term] = signed(down ^ parity, one);
            }
        }
        if count > term::LINK {
            let apart = down ^ twin.own()[0];
            for bond in (1..site.bonds()).step_by(2) {
                terms[term::LINK] =
                    terms[term::LINK] + signed(apart ^ site.neighbour(bond)[0] ^ twin.neighbour(bond)[0], one);
            }
            let [cos, sin] = Real::<W, false>::cos_sin(site.coordinates()[self.wave.0] * self.wave.1);
            for (term, weight) in (term::OVERLAP..).zip([one, (cos * ONE).round(), (sin * ONE).round()]) {
                terms[term] = signed(apart, weight);
            }
        }
        terms
    }
}
