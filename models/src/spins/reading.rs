//! What the device has counted or summed of one system, per spin.

use spincheck_kernels::spins::tally;

use super::physics::{Kind, Physics, Spin, reduced};

/// What stands for 1 in a term that is no energy.
pub(super) const ONE: f64 = (1 << 28) as f64;
/// What stands for 1/T at T = 0.
pub(super) const MAX_BETA: f64 = 1e20;

/// The places of a site's terms.
pub(super) mod term {
    /// These two are in [units](super::Physics::unit).
    pub const ENERGY: usize = 0;
    pub const RESPONSE: usize = 1;
    /// Along the field. A vector's other two components follow, and then a count of those of the wrong length.
    pub const MAGNETISATION: usize = 2;
    pub const DEFECTS: usize = 5;
    /// Of Ising spins, with the other sign at odd x, at odd y, and at odd x + y.
    pub const STAGGERED: usize = 3;
    /// The rest need two replicas. These are over the bonds ahead: s·s′ times the same of the twin, and times itself.
    pub const LINK: usize = 6;
    pub const SELF_LINK: usize = 7;
    /// Each component times each of the twin's. Ising spins have the cosine and the sine of that next.
    pub const OVERLAP: usize = 8;
}

#[derive(Default)]
pub(super) struct Reading {
    pub energy: f64,
    /// Along the field.
    pub magnetisation: f64,
    /// Its size, that of the stripes, or that of the overlap with the next replica.
    pub order: f64,
    pub row_shifted: f64,
    /// Of the overlap's longest wave along the last axis.
    pub wave_square: f64,
    pub link_overlap: f64,
    pub self_link: f64,
    /// What ⟨s·f⟩ would be in the local fields f as they are.
    pub response: f64,
    /// Whether the state can occur.
    pub is_sound: bool,
}

/// What each of the [`tally::pulled`] adds to the mean of f tanh βf, and that mean if no neighbour pulls downwards.
pub(super) struct Responses(Vec<(usize, f64)>, f64);

pub(super) fn in_units(energy: f64, unit: f64) -> u32 {
    (energy / unit).round() as i32 as u32
}

fn length(components: impl IntoIterator<Item = f64>) -> f64 {
    components.into_iter().map(|component| component * component).sum::<f64>().sqrt()
}

/// The order parameters of stripes and of the row-shifted phase, from the magnetisation as it is
/// and staggered.
fn frustrated([all, x, y, both]: [f64; 4]) -> (f64, f64) {
    let [a, b, c, d] = [all + x + y + both, all - x + y - both, all + x - y - both, all - x - y + both].map(f64::abs);
    (length([x, y]), length([a + b - c - d, a - b + c - d]) / 2.0)
}

impl Physics {
    /// The energy that counts 1 in integers. No field reaches 2³⁰ of it, and nor does what a random number can outweigh.
    pub fn unit(&self) -> f64 {
        let thermal = if self.spin == Spin::Ising { 16.0 * self.hottest() } else { 0.0 };
        libm::exp2(libm::log2(self.strongest_field().max(thermal).max(1e-30)).floor() - 29.0)
    }

    /// How many terms a measurement takes.
    pub fn terms(&self, replicas: u32) -> usize {
        if replicas == 1 { term::LINK } else { term::OVERLAP + if self.spin == Spin::Ising { 3 } else { 9 } }
    }

    pub fn responses(&self, temperature: f64) -> Responses {
        let bonds = self.bonds();
        let of = |near: usize, far: usize| {
            let field = self.support(bonds.shells(), [near, far]) + self.field;
            field * libm::tanh(reduced(field, temperature))
        };
        let rise = |near: usize, far: usize| of(near, far) - near.checked_sub(1).map_or(0.0, |fewer| of(fewer, far));
        let term = |[near, far]: [usize; 2]| {
            let step = rise(near, far) - far.checked_sub(1).map_or(0.0, |fewer| rise(near, fewer));
            (tally::pulled(bonds, [near, far]), step / self.sites())
        };
        let counts = (0..=bonds.shells()[1]).flat_map(|far| (0..=bonds.shells()[0]).map(move |near| [near, far]));
        Responses(counts.skip(1).map(term).collect(), of(0, 0))
    }

    /// Every ring of a lattice without frustration has an even number of unsatisfied bonds, and no count exceeds its sites.
    fn is_possible(&self, counts: &[u32]) -> bool {
        let nearest = self.bonds().shells()[0];
        let pulls: u64 = (1..=nearest).map(|near| u64::from(counts[tally::pulled(self.bonds(), [near, 0])])).sum();
        let is_plain = self.disorder.is_some()
            || counts[tally::UNSATISFIED[0]].is_multiple_of(2)
                && pulls == nearest as u64 * u64::from(counts[tally::DOWN]);
        is_plain && pulls.is_multiple_of(2) && f64::from(counts[tally::DOWN]) <= self.sites()
    }

    /// From the [`tally`] of bit-sliced spins.
    pub fn counted(&self, counts: &[u32], Responses(responses, base): &Responses) -> Reading {
        let sites = self.sites();
        let share = |tally: usize| f64::from(counts[tally]) / sites;
        let magnetisation = 1.0 - 2.0 * share(tally::DOWN);
        let (order, row_shifted) = match self.kind {
            Kind::Ferromagnet => (magnetisation.abs(), 0.0),
            Kind::Frustrated => {
                let [odd_x, odd_y, both] = tally::DOWN_BY_PARITY.map(share);
                let [x, y, both] =
                    [odd_x + both, odd_y + both, odd_x + odd_y].map(|odd| 4.0 * odd - 2.0 * share(tally::DOWN));
                frustrated([magnetisation, x, y, both])
            }
            Kind::Glass => ((1.0 - 2.0 * share(tally::APART[0])).abs(), 0.0),
        };
        let wave = counts[tally::wave(self.bonds())..].iter().map(|sum| f64::from(sum.cast_signed()));
        Reading {
            energy: self.energy(counts),
            magnetisation,
            order,
            row_shifted,
            wave_square: (2.0 * length(wave) / (sites * tally::wave_scale(sites))).powi(2),
            link_overlap: 1.0 - 2.0 * share(tally::APART[1]) / 3.0,
            self_link: 1.0,
            response: base + responses.iter().map(|&(tally, step)| step * f64::from(counts[tally])).sum::<f64>(),
            is_sound: self.is_possible(counts),
        }
    }

    /// From the sums of each [`term`], which are in a `unit`.
    pub fn summed(&self, words: &[u32], unit: f64) -> Reading {
        let sites = self.sites();
        let sum = |term: usize| {
            words.get(2 * term..2 * term + 2).map_or(0, |sum| i64::from(sum[1].cast_signed()) << 32 | i64::from(sum[0]))
        };
        let mean = |term: usize| sum(term) as f64 / sites / ONE;
        let (components, is_ising) = if self.spin == Spin::Ising { (1, true) } else { (3, false) };
        let (order, row_shifted) = match self.kind {
            Kind::Ferromagnet => (length((term::MAGNETISATION..).take(components).map(mean)), 0.0),
            Kind::Frustrated => frustrated([0, 1, 2, 3].map(|next| mean(term::MAGNETISATION + next))),
            Kind::Glass => (length((term::OVERLAP..).take(components * components).map(mean)), 0.0),
        };
        let downs = (sites - sum(term::MAGNETISATION) as f64 / ONE) / 2.0;
        Reading {
            energy: mean(term::ENERGY) * ONE * unit,
            magnetisation: mean(term::MAGNETISATION),
            order,
            row_shifted,
            wave_square: length([1, 2].map(|next| mean(term::OVERLAP + next))).powi(2),
            link_overlap: mean(term::LINK) / self.dimensions(),
            self_link: if is_ising { 1.0 } else { mean(term::SELF_LINK) / self.dimensions() },
            response: mean(term::RESPONSE) * ONE * unit,
            is_sound: if is_ising {
                downs.fract() == 0.0 && (0.0..=sites).contains(&downs)
            } else {
                sum(term::DEFECTS) == 0
            },
        }
    }
}
