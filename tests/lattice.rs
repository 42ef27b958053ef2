//! The traversals, under rules whose outcome is known without them.

use proptest::prelude::*;
use spincheck_kernels::backend::{Cpu, Engine, InstructionSet};
use spincheck_kernels::lattice::{Lattice, Scheme, Spec};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::rule::{Neighbours, Proposal, Rule};
use spincheck_kernels::{Bits, Result, Word};

use crate::equipment::{open_gpus, seeded};

/// A cellular automaton that tells all four neighbours apart. It tallies the site and each neighbour's likeness.
struct Automaton;

impl Rule<2> for Automaton {
    type Classes<W: Word> = [W; 0];
    type Tallies<W: Word> = [W; 3];

    fn chances(&self) -> Vec<f64> {
        vec![0.0]
    }

    fn propose<W: Word>(&self, _: W, [[left, right], [above, below]]: Neighbours<W, 2>, odd: W) -> Proposal<W, [W; 0]> {
        Proposal { certain: left ^ (right & (above | !below)) ^ odd, classes: [] }
    }

    fn tally<W: Word>(&self, site: W, [[left, right], [above, below]]: Neighbours<W, 2>) -> [W; 3] {
        [!site, site & left & !above, right & below & site]
    }
}

/// The automaton on a plain array.
#[derive(Clone)]
struct Plain {
    width: usize,
    sites: Vec<bool>,
}

impl Plain {
    fn around(&self, index: usize) -> [bool; 4] {
        let (width, count, x) = (self.width, self.sites.len(), index % self.width);
        let beside = [index - x + (x + width - 1) % width, index - x + (x + 1) % width];
        [beside[0], beside[1], (index + count - width) % count, (index + width) % count].map(|index| self.sites[index])
    }

    fn sweep(&mut self, all_at_once: bool) {
        let old = self.clone();
        for colour in 0..2 {
            for index in (0..old.sites.len()).filter(|index| (index % old.width + index / old.width) % 2 == colour) {
                let [left, right, above, below] = if all_at_once { old.around(index) } else { self.around(index) };
                self.sites[index] ^= left ^ (right && (above || !below)) ^ (colour == 1);
            }
        }
    }

    fn tallies(&self) -> Vec<u64> {
        let marks = |index: usize| {
            let (site, [left, right, above, below]) = (self.sites[index], self.around(index));
            [!site, site && left && !above, right && below && site]
        };
        (0..3).map(|tally| (0..self.sites.len()).filter(|&index| marks(index)[tally]).count() as u64).collect()
    }
}

/// One run's sites, row by row.
pub fn sites(bits: &Bits, run: u32) -> Vec<bool> {
    (0..bits.rows()).flat_map(|row| (0..bits.width()).map(move |x| bits.get(run, row, x))).collect()
}

fn layouts() -> impl Strategy<Value = (Spec, u32)> {
    let edge = || prop_oneof![2..20u32, 30..35u32, 62..110u32].prop_map(|half| 2 * half);
    let scheme = prop_oneof![3 => Just(Scheme::Checkerboard), 1 => Just(Scheme::AllAtOnce)];
    let (runs, slabs) = (prop_oneof![Just(1), 2..40u32], prop_oneof![Just(1), 2..9u32]);
    (edge(), edge(), runs, scheme, any::<u64>(), slabs).prop_map(|(width, height, runs, scheme, seed, slabs)| {
        (Spec { size: [width, height], runs, scheme, random_start: true, rng: Rng::philox(Seed(seed)) }, slabs)
    })
}

fn assert_follows_plain_array(spec: Spec, engine: Engine, slabs: u32) -> Result<()> {
    let mut lattice = Lattice::start(Automaton, spec, engine, slabs)?;
    let watched = [0, spec.runs / 2, spec.runs - 1];
    let before = lattice.snapshot()?;
    let counts = lattice.observe(&[3])?;
    let after = lattice.snapshot()?;
    for run in watched {
        let mut plain = Plain { width: spec.size[0] as usize, sites: sites(&before, run) };
        assert_eq!(plain.sites.len() as u32, spec.size[0] * spec.size[1]);
        (0..3).for_each(|_| plain.sweep(spec.scheme == Scheme::AllAtOnce));
        assert!(sites(&after, run) == plain.sites, "run {run} differs");
        assert_eq!(counts[3 * run as usize..][..3], plain.tallies());
    }
    Ok(())
}

#[test]
fn the_cpu_sweeps_and_counts_as_a_plain_array_does() {
    proptest!(seeded(60), |((spec, slabs) in layouts(), threads in 1..4usize)| {
        for instructions in InstructionSet::available() {
            assert_follows_plain_array(spec, Engine::Cpu(Cpu::new(Some(threads), Some(instructions))?), slabs)?;
        }
    });
}

#[test]
fn every_gpu_sweeps_and_counts_as_a_plain_array_does() {
    proptest!(seeded(12), |((spec, slabs) in layouts())| {
        for (_, gpu) in open_gpus() {
            assert_follows_plain_array(spec, Engine::Gpu(gpu), slabs)?;
        }
    });
}

/// Flips a clear site with the first chance, and a set one with the second. It tallies the set sites.
pub struct Coin(pub [f64; 2]);

impl<const D: usize> Rule<D> for Coin {
    type Classes<W: Word> = [W; 1];
    type Tallies<W: Word> = [W; 1];

    fn chances(&self) -> Vec<f64> {
        self.0.into()
    }

    #[inline(always)]
    fn propose<W: Word>(&self, site: W, _: Neighbours<W, D>, _: W) -> Proposal<W, [W; 1]> {
        Proposal { certain: site.splat(0), classes: [site] }
    }

    #[inline(always)]
    fn tally<W: Word>(&self, site: W, _: Neighbours<W, D>) -> [W; 1] {
        [site]
    }
}

fn coin(chances: [f64; 2], size: [u32; 2], runs: u32, scheme: Scheme, random_start: bool) -> Result<Lattice> {
    let spec = Spec { size, runs, scheme, random_start, rng: Rng::philox(Seed(1)) };
    Lattice::start(Coin(chances), spec, Engine::Cpu(Cpu::new(None, None)?), 1)
}

/// The chances are decided in the first, second and third stage of the comparison, for two classes at once.
/// The variance over runs would show bits that were used twice.
#[test]
fn flips_are_binomial_whichever_bits_decide_them() -> Result<()> {
    let (sites, runs) = (64.0 * 64.0, 1 << 16);
    let bit = |place| 0.5f64.powi(place);
    for chances in
        [[0.3, 0.6], [bit(7), 1.0 - bit(8)], [bit(11), 1.0 - bit(12)], [0.25 + bit(6) + bit(10), 0.75 - bit(10)]]
    {
        let counts = coin(chances, [64, 64], runs, Scheme::Checkerboard, true)?.observe(&[1])?;
        let set = (chances[0] + 1.0 - chances[1]) / 2.0;
        let (mean, variance) = (sites * set, sites * set * (1.0 - set));
        let moment =
            |power| counts.iter().map(|&count| (count as f64 - mean).powi(power)).sum::<f64>() / f64::from(runs);
        let five_sigma = 5.0 / f64::from(runs).sqrt();
        assert!(moment(1).abs() < five_sigma * variance.sqrt(), "mean for {chances:?}");
        assert!(
            (moment(2) - variance).abs() < five_sigma * (2.0 * variance * variance + variance).sqrt(),
            "{chances:?}"
        );
    }
    Ok(())
}

#[test]
fn chances_of_zero_and_one_are_exact() -> Result<()> {
    assert_eq!(
        coin([1.0, 0.0], [1000, 1002], 1, Scheme::Checkerboard, false)?.observe(&[0, 1, 9])?,
        [0, 1_002_000, 1_002_000]
    );
    Ok(())
}

#[test]
fn many_threads_share_one_lattice_through_many_short_calls() -> Result<()> {
    let spec =
        Spec { size: [64, 256], runs: 1, scheme: Scheme::Checkerboard, random_start: true, rng: Rng::philox(Seed(1)) };
    let hash = |threads, slabs| {
        let mut lattice = Lattice::start(Coin([0.3, 0.6]), spec, Engine::Cpu(Cpu::new(Some(threads), None)?), slabs)?;
        (0..300).try_for_each(|_| lattice.advance(1))?;
        lattice.state_hash()
    };
    assert_eq!(hash(16, 64)?, hash(1, 1)?);
    Ok(())
}

#[test]
fn the_clock_refuses_to_wrap_or_to_run_backwards() -> Result<()> {
    let mut lattice = coin([0.5, 0.5], [4, 4], 1, Scheme::Checkerboard, false)?;
    lattice.advance(5)?;
    assert!(lattice.advance(u64::from(u32::MAX) - 4).is_err());
    assert!(lattice.observe(&[4]).is_err());
    Ok(())
}
