//! Updates of unit vectors.
//!
//! Metropolis proposes a direction that is uniform on the sphere. Heat bath draws one from the Boltzmann law in the
//! local field (Miyatake, Yamamoto, Kim, Toyonaga and Nagai, 1986). Over-relaxation reflects the spin in that field.

use spincheck_kernels::magnets::{Magnet, SPIN_WORDS, Site, TERMS};
use spincheck_kernels::{Floats, Real, Scalar};

use super::physics::{Physics, Update, reduced};
use super::reading::{MAX_BETA, ONE, term};

/// A field with this much along z is never zero, and its square is not either.
const LEAST_FIELD: f64 = 1e-18;

type Vector<W, const DOUBLE: bool> = [Real<W, DOUBLE>; 3];

#[derive(Clone, Copy)]
pub(super) struct Heisenberg<const DOUBLE: bool> {
    /// Fields and temperatures are in this unit.
    unit: f64,
    field: f64,
    update: Update,
}

#[inline(always)]
fn dot<W: Floats, const DOUBLE: bool>(a: Vector<W, DOUBLE>, b: Vector<W, DOUBLE>) -> Real<W, DOUBLE> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn scaled<W: Floats, const DOUBLE: bool>([x, y, z]: Vector<W, DOUBLE>, factor: Real<W, DOUBLE>) -> Vector<W, DOUBLE> {
    [x * factor, y * factor, z * factor]
}

/// The direction at an angle about z, whose cosine with z is 1 less `drop`.
#[inline(always)]
fn direction<W: Floats, const DOUBLE: bool>(drop: Real<W, DOUBLE>, turn: W) -> Vector<W, DOUBLE> {
    let (radius, [cos, sin]) = ((drop * (drop.splat(2.0) - drop)).at_least(0.0).sqrt(), Real::cos_sin(turn));
    [radius * cos, radius * sin, drop.splat(1.0) - drop]
}

impl<const DOUBLE: bool> Heisenberg<DOUBLE> {
    /// How far the square of a spin's length may be from 1.
    const SLACK: f64 = if DOUBLE { 1e-14 } else { 2e-6 };
    /// The words of a component.
    const WIDTH: usize = if DOUBLE { 2 } else { 1 };

    /// The case's own rule, and over-relaxation.
    pub fn pair(physics: &Physics) -> [Self; 2] {
        [physics.update, Update::OverRelaxation].map(|update| Self {
            unit: physics.unit(),
            field: physics.field / physics.unit(),
            update,
        })
    }

    /// The components of some spins.
    pub fn components(words: &[u32]) -> impl Iterator<Item = f64> {
        words
            .chunks(Self::WIDTH)
            .map(|words| Real::<_, DOUBLE>::of_words([words[0], words[Self::WIDTH - 1]].map(Scalar)).into())
    }

    #[inline(always)]
    fn spin<W: Floats>([a, b, c, d, e, f]: [W; SPIN_WORDS]) -> Vector<W, DOUBLE> {
        let [x, y, z] = if DOUBLE { [[a, b], [c, d], [e, f]] } else { [[a; 2], [b; 2], [c; 2]] };
        [Real::of_words(x), Real::of_words(y), Real::of_words(z)]
    }

    #[inline(always)]
    fn words<W: Floats>([x, y, z]: Vector<W, DOUBLE>) -> [W; SPIN_WORDS] {
        let [[a, b], [c, d], [e, f]] = [x.words(), y.words(), z.words()];
        if DOUBLE { [a, b, c, d, e, f] } else { [a, c, e, e, e, e] }
    }

    /// The field of the bonds from `first` on, in steps of one more than that, with the external one.
    #[inline(always)]
    fn local_field<W: Floats>(&self, site: &impl Site<W>, first: usize) -> Vector<W, DOUBLE> {
        let zero = Real::constant(site.coupling(0), 0.0);
        let mut field = [zero, zero, zero.splat(self.field)];
        for bond in (first..6).step_by(first + 1) {
            if bond < site.bonds() {
                let pull = scaled(Self::spin(site.neighbour(bond)), Real::of_signed(site.coupling(bond)));
                field = [field[0] + pull[0], field[1] + pull[1], field[2] + pull[2]];
            }
        }
        [field[0], field[1], field[2] + LEAST_FIELD]
    }

    #[inline(always)]
    fn beta<W: Floats>(site: &impl Site<W>) -> Real<W, DOUBLE> {
        Real::of_words([site.heat(0, 0), site.heat(0, Self::WIDTH - 1)])
    }
}

impl<const DOUBLE: bool> Magnet for Heisenberg<DOUBLE> {
    const WORDS: usize = 3 * Self::WIDTH;
    const IS_DOUBLE: bool = DOUBLE;

    fn heat(&self, temperature: f64) -> [u32; 2] {
        Real::<_, DOUBLE>::constant(Scalar(0), reduced(self.unit, temperature).min(MAX_BETA)).words().map(|word| word.0)
    }

    #[inline(always)]
    fn start<W: Floats>(&self, [height, turn, ..]: [W; 4], is_random: bool) -> [W; SPIN_WORDS] {
        Self::words(direction(Real::uniform(height) * if is_random { 2.0 } else { 0.0 }, turn))
    }

    #[inline(always)]
    fn update<W: Floats>(&self, site: &impl Site<W>) -> [W; SPIN_WORDS] {
        let field = self.local_field(site, 0);
        if self.update == Update::OverRelaxation {
            let old = Self::spin(site.own());
            let along = scaled(field, dot(old, field) * 2.0 / dot(field, field));
            let new = [along[0] - old[0], along[1] - old[1], along[2] - old[2]];
            // A step of Newton's method keeps roundings of the length from adding up.
            return Self::words(scaled(new, dot(new, new) * -0.5 + 1.5));
        }
        let ([height, turn, chance, _], beta) = (site.block(0), Self::beta(site));
        if self.update == Update::Metropolis {
            let (old, new) = (Self::spin(site.own()), direction(Real::uniform(height) * 2.0, turn));
            let (gain, least) = ((dot(new, field) - dot(old, field)) * beta, Real::uniform(chance).ln());
            return Self::words([
                least.if_less(gain, new[0], old[0]),
                least.if_less(gain, new[1], old[1]),
                least.if_less(gain, new[2], old[2]),
            ]);
        }
        let strength = dot(field, field).sqrt();
        let (reduced, one) = ((strength * beta).at_least(LEAST_FIELD), beta.splat(1.0));
        let rise = (Real::uniform(height) * (reduced * -2.0).exp_m1()).ln_1p() / reduced;
        let [a, b, c] = direction(-rise.at_least(-2.0), turn);
        // The shortest turn that takes the nearer pole to the field's direction, after a mirror if that is the south pole.
        let [x, y, z] = scaled(field, one / strength);
        let sign = z.if_less(one.splat(0.0), -one, one);
        let across = (a * x + b * y) * sign;
        let along = c - across / (sign + z);
        let new = [a + x * along, b + y * along, c * z - across];
        Self::words(scaled(new, dot(new, new) * -0.5 + 1.5))
    }

    #[inline(always)]
    fn terms<W: Floats>(&self, site: &impl Site<W>, twin: &impl Site<W>, count: usize) -> [W; TERMS] {
        let spin = Self::spin(site.own());
        let (zero, one) = (spin[0].splat(0.0), spin[0].splat(1.0));
        let mut terms = [zero; TERMS];
        terms[term::ENERGY] = -dot(spin, self.local_field(site, 1));
        if count > 1 {
            let field = self.local_field(site, 0);
            let strength = dot(field, field).sqrt();
            let x = (strength * Self::beta(site)).at_least(LEAST_FIELD);
            let (fall, series) = ((x * -2.0).exp_m1(), x * ((x * x * (2.0 / 945.0) - 1.0 / 45.0) * x * x + 1.0 / 3.0));
            terms[term::RESPONSE] = strength * x.if_less(x.splat(0.125), series, -(fall + 2.0) / fall - one / x);
            for (term, component) in (term::MAGNETISATION..).zip([spin[2], spin[0], spin[1]]) {
                terms[term] = component * ONE;
            }
            let excess = dot(spin, spin) - 1.0;
            terms[term::DEFECTS] = (excess * excess).if_less(one.splat(Self::SLACK * Self::SLACK), zero, one);
        }
        if count > term::LINK {
            let other = Self::spin(twin.own());
            for bond in (1..site.bonds()).step_by(2) {
                let link = dot(spin, Self::spin(site.neighbour(bond)));
                terms[term::LINK] = terms[term::LINK] + link * dot(other, Self::spin(twin.neighbour(bond))) * ONE;
                terms[term::SELF_LINK] = terms[term::SELF_LINK] + link * link * ONE;
            }
            for pair in 0..9 {
                terms[term::OVERLAP + pair] = spin[pair / 3] * other[pair % 3] * ONE;
            }
        }
        let mut words = [site.coupling(0); TERMS];
        for (word, term) in words.iter_mut().zip(terms).take(count) {
            *word = term.round();
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A site whose one neighbour lies along x, with given random words.
    struct Beside(f32, [u32; 4]);

    impl Site<Scalar> for Beside {
        fn own(&self) -> [Scalar; SPIN_WORDS] {
            self.neighbour(0)
        }
        fn bonds(&self) -> usize {
            1
        }
        fn neighbour(&self, _: usize) -> [Scalar; SPIN_WORDS] {
            [1f32.to_bits(), 0, 0, 0, 0, 0].map(Scalar)
        }
        fn coupling(&self, _: usize) -> Scalar {
            Scalar(1)
        }
        fn coordinates(&self) -> [Scalar; 3] {
            [Scalar(0); 3]
        }
        fn bits(&self) -> u32 {
            1
        }
        fn heat(&self, _: u32, _: usize) -> Scalar {
            Scalar(self.0.to_bits())
        }
        fn block(&self, _: u32) -> [Scalar; 4] {
            self.1.map(Scalar)
        }
        fn wait(&self, random: Scalar) -> Scalar {
            random
        }
    }

    #[test]
    fn the_extreme_random_words_give_unit_vectors_at_any_temperature() {
        for update in [Update::HeatBath, Update::Metropolis] {
            for (beta, word) in (-80..80).flat_map(|step| [0, u32::MAX].map(|word| (1.3f32.powi(step), word))) {
                let new = Heisenberg::<false> { unit: 1.0, field: 0.0, update }.update(&Beside(beta, [word; 4]));
                let square: f32 = new[..3].iter().map(|word| f32::from_bits(word.0).powi(2)).sum();
                assert!((square - 1.0).abs() < 1e-6, "{update:?} {beta} {word}: {square}");
            }
        }
    }
}
