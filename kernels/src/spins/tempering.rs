//! Parallel tempering: systems at neighbouring temperatures trade places, with the chance min(1, e^(Δβ ΔE)).
//!
//! Pairs that begin at even and at odd rungs of the ladder take turns, which keeps a walker going in one direction
//! (Okabe, Kawata, Okamoto and Mikami, 2001). The energy is a weighted sum of counts, and the chance is worked out in
//! integers, so every backend makes the same swaps.

use crate::{Error, Result, Word};

/// A walker's label once it has been at the coldest rung, and once it has gone on to the hottest.
const RISING: u32 = 1;
const FALLING: u32 = 2;

/// A ladder of temperatures, from the coldest on.
#[derive(Debug, Clone)]
pub struct Tempering {
    /// Each rung's inverse temperature.
    pub betas: Vec<f64>,
    /// What each of the first three counts adds to the energy.
    pub weights: [f64; 3],
    /// Swaps follow the first sweep, and each so many from then on.
    pub every: u32,
    /// A planted fault: every swap is accepted.
    pub is_careless: bool,
}

impl Tempering {
    /// What each count adds to the binary exponent of each pair's chance.
    fn exponents(&self) -> impl Iterator<Item = f64> {
        self.betas
            .windows(2)
            .flat_map(|pair| self.weights.map(|weight| (pair[0] - pair[1]) * weight * std::f64::consts::LOG2_E))
    }

    /// The binary digits after the point that leave room for the largest exponent of so many sites, if they are enough.
    pub fn point(&self, sites: f64) -> Result<u32> {
        let sizes: Vec<_> = self.exponents().map(f64::abs).collect();
        // A count differs by at most 3 a site.
        let largest = sizes.chunks(3).map(|pair| 3.0 * sites * pair.iter().sum::<f64>()).fold(1.0, f64::max);
        let point = Some((62 - (largest as u64).ilog2().min(62)).min(56)).filter(|&point| point > 32);
        point.ok_or(Error::Input(
            "these temperatures lie too far apart for systems of this size to swap; use more".into(),
        ))
    }
}

/// That, for so many replicas of so many samples.
///
/// Its *books* have a plane of a word a system for the swaps with the next rung up, the round trips, and the label of
/// the walker. Then come the pairs' coefficients.
pub(crate) struct Ladder {
    rungs: u32,
    replicas: u32,
    samples: u32,
    pub has_field: bool,
    is_careless: bool,
    /// Of each pair and count, in binary digits of which so many follow the point.
    coefficients: Vec<u32>,
    point: u32,
}

impl Ladder {
    pub fn new(tempering: &Tempering, [samples, replicas]: [u32; 2], sites: f64) -> Result<Self> {
        let (Tempering { betas, weights, is_careless, .. }, point) = (tempering, tempering.point(sites)?);
        let (exponents, is_careless) = (tempering.exponents(), *is_careless);
        let scaled = exponents.map(|exponent| (exponent * (1u64 << point) as f64).round() as i64);
        let coefficients = scaled.flat_map(|scaled| [scaled as u32, (scaled >> 32) as u32]).collect();
        Ok(Self {
            rungs: betas.len() as u32,
            replicas,
            samples,
            has_field: weights[0] != 0.0,
            is_careless,
            coefficients,
            point,
        })
    }

    pub fn systems(&self) -> u32 {
        self.rungs * self.replicas * self.samples
    }

    pub fn fresh_books(&self) -> Vec<u32> {
        [vec![0; 3 * self.systems() as usize], self.coefficients.clone()].concat()
    }

    /// The pairs of a round whose first begins at the rung `parity`.
    pub fn pairs(&self, parity: u32) -> u32 {
        (self.rungs - parity) / 2
    }

    /// 1 if a system swaps with that of the next rung up, else 0. `counts` has three for each system.
    pub fn swap<W: Word>(
        &self,
        [rung, cold]: [W; 2],
        random: W,
        counts: impl Fn(W, u32) -> W,
        (load, store): (impl Fn(W, u32) -> W, impl Fn(W, u32, W)),
    ) -> W {
        let (zero, hot, plane) = (rung.splat(0), cold + self.replicas * self.samples, self.systems());
        let (mut low, mut high) = (zero, zero);
        for count in 0..3 {
            let difference = counts(hot * 3, count) - counts(cold * 3, count);
            let [below, above] = [0, 1].map(|half| load(rung * 6, 3 * plane + 2 * count + half));
            let (carry, product) = below.mul_wide(difference);
            low = low + product;
            high =
                high + carry + above * difference - (difference >> 31) * below + low.if_less(product, zero + 1, zero);
        }
        let accepted =
            random.if_less(self.power_of_half([high, low]), zero + 1, (high >> 31) | u32::from(self.is_careless));
        let accepted = (high | low).if_zero(zero + 1, accepted);

        let labels = [load(cold, 2 * plane), load(hot, 2 * plane)];
        let [lower, upper] = [0, 1].map(|side| accepted.if_zero(labels[side], labels[1 - side]));
        let has_returned = (rung | (lower ^ FALLING)).if_zero(zero + 1, zero);
        store(cold, 0, load(cold, 0) + accepted);
        store(cold, plane, load(cold, plane) + has_returned);
        store(cold, 2 * plane, rung.if_zero(zero + RISING, lower));
        store(hot, 2 * plane, ((rung ^ (self.rungs - 2)) | (upper ^ RISING)).if_zero(zero + FALLING, upper));
        accepted
    }

    /// 2⁻ˣ in units of 2⁻³², for an x that is not negative: a factor for each binary digit after the point.
    fn power_of_half<W: Word>(&self, [high, low]: [W; 2]) -> W {
        let (whole, fraction) = (high >> (self.point - 32), (high << (64 - self.point)) | (low >> (self.point - 32)));
        let (mut power, mut root) = (high.splat(u32::MAX), 0.5f64);
        for digit in (0..32).rev() {
            root = root.sqrt();
            let factor = high.splat((root * 2f64.powi(32)).round() as u32);
            let (product, rest) = power.mul_wide(factor);
            power = (fraction & (1 << digit)).if_zero(power, product + (rest >> 31));
        }
        whole.if_less(high.splat(32), power >> whole, high.splat(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    #[test]
    fn a_swap_has_its_boltzmann_chance_to_eight_digits() {
        let tempering = Tempering { betas: vec![0.71, 0.7], weights: [0.6, -2.0, 3.0], every: 1, is_careless: false };
        let ladder = Ladder::new(&tempering, [1, 1], 4e5).unwrap();
        let books = ladder.fresh_books();
        for rises in
            [[0, 0, 0], [1, 0, 0], [-7, 5, 40], [900_000, 720_000, 300_001], [0, -900, 0], [3, 50, -2], [0, 0, 9999i32]]
        {
            let counts = |system: Scalar, count: u32| {
                Scalar(if system.0 == 0 { 1000 } else { (1000 + rises[count as usize]) as u32 })
            };
            let load = |index: Scalar, offset: u32| Scalar(books[(index.0 + offset) as usize]);
            let accepts = |share: f64| {
                ladder.swap([Scalar(0); 2], Scalar((share * 2f64.powi(32)) as u32), counts, (load, |_, _, _| ())).0 == 1
            };
            let chance =
                (-0.01 * (0..3).map(|count| tempering.weights[count] * f64::from(rises[count])).sum::<f64>()).exp();
            assert!(chance < 1e-8 || accepts(chance - 1e-8), "{rises:?}");
            assert!(chance >= 1.0 || !accepts(chance + 1e-8), "{rises:?}");
        }
    }
}
