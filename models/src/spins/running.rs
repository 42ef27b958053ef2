//! The systems under way.

use std::cell::OnceCell;

use spincheck_kernels::rng::Seed;
use spincheck_kernels::spins::{Counts, Snapshot, Spins, tally};
use spincheck_kernels::{Bits, Result};

use super::case::{Case, Traversal};
use super::heisenberg::Heisenberg;
use super::measure::{MOMENTS, Moment, Moments, SHARERS};
use super::physics::Spin;
use super::reading::Reading;
use super::truths::sample_energies;
use crate::sites::Sites;
use crate::{Ensemble, Rows, Watcher};

/// Under any traversal but that of rows.
pub(super) struct Swept {
    gauge: Gauge,
    spins: Spins,
}

struct Gauge {
    case: Case,
    seed: Seed,
    /// See [`sample_energies`].
    exact: OnceCell<Vec<Vec<f64>>>,
}

/// In rows of bits.
pub(super) struct Picked {
    pub case: Case,
    pub sites: Sites,
}

fn mean(rows: impl ExactSizeIterator<Item = Moments>) -> Moments {
    let count = rows.len() as f64;
    rows.fold([0.0; MOMENTS], |sum, row| std::array::from_fn(|at| sum[at] + row[at] / count))
}

/// Gives `visit` some rows, from the values that each site `adds`.
fn spin_rows(
    size: &[u32],
    rows: std::ops::Range<u32>,
    visit: &mut dyn FnMut(&[i32]),
    add: impl Fn([u32; 3], &mut Vec<i32>),
) {
    let (height, mut values) = (size.get(1).copied().unwrap_or(1), Vec::new());
    for row in rows {
        values.clear();
        (0..size[0]).for_each(|x| add([x, row % height, row / height], &mut values));
        visit(&values);
    }
}

fn components(is_double: bool, words: &[u32]) -> Box<dyn Iterator<Item = f64> + '_> {
    if is_double {
        Box::new(Heisenberg::<true>::components(words))
    } else {
        Box::new(Heisenberg::<false>::components(words))
    }
}

impl Gauge {
    /// Of each replica of each sample, at a rung.
    fn readings(&self, counts: &Counts, rung: u32) -> Vec<([u32; 3], Reading)> {
        let (physics, [samples, replicas, _]) = (self.case.physics(), self.case.crowd());
        let (responses, unit) = (physics.responses(physics.temperatures[rung as usize]), physics.unit());
        let read = |system| match self.case.traversal {
            Traversal::Magnets => (system, physics.summed(counts.of(system), unit)),
            _ => (system, physics.counted(counts.of(system), &responses)),
        };
        (0..samples).flat_map(|sample| (0..replicas).map(move |replica| [rung, replica, sample])).map(read).collect()
    }

    /// The moments of each unit, rung after rung.
    fn measure(&self, counts: &Counts) -> Vec<f64> {
        let (meter, [samples, replicas, rungs], mut values) = (&self.case.meter, self.case.crowd(), Vec::new());
        let (exact, replicas) =
            (self.exact.get_or_init(|| sample_energies(&meter.physics, self.seed, samples)), replicas as usize);
        for rung in 0..rungs {
            let readings = self.readings(counts, rung);
            let of_system = |(at, (system, reading)): (usize, &([u32; 3], Reading))| {
                let next = readings[at / replicas * replicas + (at + 1) % replicas].1.energy;
                let mut moments =
                    meter.moments(reading, next, exact.get(at / replicas).map_or(0.0, |exact| exact[rung as usize]));
                [moments[Moment::SwapRate as usize], moments[Moment::RoundTrips as usize]] =
                    counts.swaps(*system).unwrap_or_default();
                moments
            };
            let mut systems: Vec<_> = readings.iter().enumerate().map(of_system).collect();
            systems
                .chunks_mut(SHARERS as usize * replicas)
                .filter(|_| replicas > 1)
                .for_each(|sharers| add_noise(sharers, replicas));
            for unit in systems.chunks(self.case.unit() as usize * replicas) {
                values.extend(meter.arranged(mean(unit.iter().copied())).chain(meter.distribution(unit)));
            }
        }
        values
    }

    /// Of the first replica at the lowest temperature.
    fn add_spin(&self, snapshot: &Snapshot, unit: u32, site: [u32; 3], values: &mut Vec<i32>) {
        let (words, bit) = snapshot.spin([0, 0, unit * self.case.unit()], site);
        match self.case.physics().spin {
            Spin::Ising => values.push(1 - 2 * (words[0] >> bit & 1) as i32),
            Spin::Vector { is_double } => {
                values.extend(components(is_double, words).take(3).map(|value| (value as f32).to_bits().cast_signed()));
            }
        }
    }
}

/// Fills in the thermal noise of some samples that may share their random numbers.
fn add_noise(sharers: &mut [Moments], replicas: usize) {
    let noise = |sample: &[Moments]| sample[0][Moment::Energy as usize] - sample[1][Moment::Energy as usize];
    let common = sharers.chunks(replicas).map(noise).sum::<f64>() * replicas as f64 / sharers.len() as f64;
    for sample in sharers.chunks_mut(replicas) {
        let squares = [noise(sample).powi(2), common * common];
        sample
            .iter_mut()
            .for_each(|moments| [moments[Moment::Noise2 as usize], moments[Moment::MeanNoise2 as usize]] = squares);
    }
}

impl Swept {
    pub fn new(case: Case, spins: Spins, seed: Seed) -> Self {
        Self { gauge: Gauge { case, seed, exact: OnceCell::new() }, spins }
    }
}

impl Ensemble for Swept {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.spins.go_to(steps.saturating_add(self.spins.time()))
    }

    fn time(&self) -> f64 {
        self.spins.time() as f64
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let (Self { gauge, spins }, is_shown) = (self, |time: &u64| shown.binary_search(time).is_ok());
        for batch in times.split_inclusive(is_shown) {
            let mut last = None;
            spins.observe(batch, &mut |time, counts| match is_shown(&time) {
                true => last = Some((time, gauge.measure(counts))),
                false => visit(time, &gauge.measure(counts), None),
            })?;
            if let Some((time, values)) = last {
                let (snapshot, size) = (spins.snapshot()?, &gauge.case.physics().size);
                let rows: Rows = &|unit, rows, visit| {
                    spin_rows(size, rows, visit, |site, values| gauge.add_spin(&snapshot, unit, site, values))
                };
                visit(time, &values, Some(rows));
            }
        }
        Ok(())
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.spins.go_to(time)?;
        self.spins.state_hash()
    }

    fn components(&mut self) -> Result<Vec<f64>> {
        let Spin::Vector { is_double } = self.gauge.case.physics().spin else { return Ok(Vec::new()) };
        Ok(components(is_double, &self.spins.snapshot()?.words).collect())
    }

    fn is_sound(&mut self) -> Result<bool> {
        let (Self { gauge, spins }, mut is_sound) = (self, true);
        spins.observe(&[spins.time()], &mut |_, counts| {
            is_sound =
                (0..gauge.case.crowd()[2]).flat_map(|rung| gauge.readings(counts, rung)).all(|found| found.1.is_sound);
        })?;
        Ok(is_sound)
    }

    fn bytes(&self) -> f64 {
        self.spins.bytes()
    }
}

impl Picked {
    /// Of each run. The bonds along the three axes were counted apart.
    fn readings(&mut self, time: u64) -> Result<Vec<Reading>> {
        let physics = self.case.physics();
        let responses = physics.responses(physics.temperatures[0]);
        let of_run = |counts: &[u64]| {
            let mut counts: Vec<_> = counts.iter().map(|&count| count as u32).collect();
            counts[tally::UNSATISFIED[0]] += counts[3] + counts[4];
            physics.counted(&counts, &responses)
        };
        Ok(self.sites.tally(&[time])?.chunks(tally::wave(physics.bonds())).map(of_run).collect())
    }
}

impl Ensemble for Picked {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.sites.advance(steps)
    }

    fn time(&self) -> f64 {
        self.sites.time()
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let meter = self.case.meter.clone();
        for &time in times {
            let values: Vec<_> =
                self.readings(time)?.iter().flat_map(|found| meter.arranged(meter.moments(found, 0.0, 0.0))).collect();
            if shown.binary_search(&time).is_err() {
                visit(time, &values, None);
                continue;
            }
            self.sites.snapshots(&[time], &mut |_, bits: &Bits| {
                let size = &meter.physics.size;
                let rows: Rows = &|run, rows, visit| {
                    spin_rows(size, rows, visit, |[x, y, z], values| {
                        values.push(1 - 2 * i32::from(bits.get(run, z * size[1] + y, x)))
                    });
                };
                visit(time, &values, Some(rows));
            })?;
        }
        Ok(())
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.sites.state_hash(time)
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.readings(self.sites.open_time())?.iter().all(|found| found.is_sound))
    }

    fn bytes(&self) -> f64 {
        self.sites.bytes()
    }
}
