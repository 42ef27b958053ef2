//! The systems under way.

use spincheck_kernels::spins::{Counts, Spins, tally};
use spincheck_kernels::{Bits, Result};

use super::Case;
use super::measure::{MOMENTS, Moment, Moments, SHARERS};
use crate::sites::Sites;
use crate::{Ensemble, Rows, Watcher};

/// Under colour sweeps.
pub(super) struct Swept {
    pub case: Case,
    pub spins: Spins,
}

/// Under a scheme that picks sites.
pub(super) struct Picked {
    pub case: Case,
    pub sites: Sites,
}

fn mean(rows: impl ExactSizeIterator<Item = Moments>) -> Moments {
    let count = rows.len() as f64;
    rows.fold([0.0; MOMENTS], |sum, row| std::array::from_fn(|at| sum[at] + row[at] / count))
}

/// Every ring of a lattice without frustration has an even number of unsatisfied bonds, and no count exceeds its sites.
fn is_possible(case: &Case, counts: &[u32]) -> bool {
    let (physics, sites) = (&case.meter.physics, case.meter.physics.sites());
    let pulls: u64 = (1..=physics.bonds().shells()[0])
        .map(|near| u64::from(counts[tally::pulled(physics.bonds(), [near, 0])]))
        .sum();
    let is_plain = physics.positive < 1.0
        || counts[tally::UNSATISFIED[0]].is_multiple_of(2)
            && pulls == physics.bonds().shells()[0] as u64 * u64::from(counts[tally::DOWN]);
    is_plain && pulls.is_multiple_of(2) && f64::from(counts[tally::DOWN]) <= sites
}

fn spin_rows(
    size: &[u32],
    rows: std::ops::Range<u32>,
    visit: &mut dyn FnMut(&[i32]),
    is_down: impl Fn([u32; 3]) -> bool,
) {
    rows.for_each(|row| {
        visit(
            &(0..size[0]).map(|x| if is_down([x, row % size[1], row / size[1]]) { -1 } else { 1 }).collect::<Vec<_>>(),
        )
    });
}

impl Case {
    /// The moments of each unit, rung after rung.
    fn measure(&self, counts: &Counts) -> Vec<f64> {
        let (meter, mut values) = (&self.meter, Vec::new());
        for (rung, &temperature) in (0..).zip(&meter.physics.temperatures) {
            let responses = meter.responses(temperature);
            let energy =
                |replica: u32, sample| meter.physics.energy(counts.of([rung, replica % meter.replicas, sample]));
            let of_system = |system @ [_, replica, sample]: [u32; 3]| {
                let mut moments = meter.moments(counts.of(system), energy(replica + 1, sample), &responses);
                [moments[Moment::SwapRate as usize], moments[Moment::RoundTrips as usize]] =
                    counts.swaps(system).unwrap_or_default();
                moments
            };
            let systems = (0..self.all_samples())
                .flat_map(|sample| (0..meter.replicas).map(move |replica| [rung, replica, sample]));
            let (mut systems, replicas) = (systems.map(of_system).collect::<Vec<_>>(), meter.replicas as usize);
            for sharers in systems.chunks_mut(SHARERS as usize * replicas).filter(|_| replicas > 1) {
                let noise =
                    |sample: &[Moments]| sample[0][Moment::Energy as usize] - sample[1][Moment::Energy as usize];
                let common = sharers.chunks(replicas).map(noise).sum::<f64>() * replicas as f64 / sharers.len() as f64;
                for sample in sharers.chunks_mut(replicas) {
                    let squares = [noise(sample).powi(2), common * common];
                    sample.iter_mut().for_each(|moments| {
                        [moments[Moment::Noise2 as usize], moments[Moment::MeanNoise2 as usize]] = squares
                    });
                }
            }
            for unit in systems.chunks(self.unit() as usize * replicas) {
                values.extend(meter.arranged(mean(unit.iter().copied())).chain(meter.distribution(unit)));
            }
        }
        values
    }
}

impl Ensemble for Swept {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.spins.go_to(steps.saturating_add(self.spins.time()))
    }

    fn time(&self) -> f64 {
        self.spins.time() as f64
    }

    /// The sites are those of the first replica at the lowest temperature.
    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let (Self { case, spins }, is_shown) = (self, |time: &u64| shown.binary_search(time).is_ok());
        for batch in times.split_inclusive(is_shown) {
            let mut last = None;
            spins.observe(batch, &mut |time, counts| match is_shown(&time) {
                true => last = Some((time, case.measure(counts))),
                false => visit(time, &case.measure(counts), None),
            })?;
            if let Some((time, values)) = last {
                let (snapshot, size) = (spins.snapshot()?, &case.meter.physics.size);
                let rows: Rows = &|unit, rows, visit| {
                    spin_rows(size, rows, visit, |site| snapshot.is_down([0, 0, unit * case.unit()], site))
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

    fn is_sound(&mut self) -> Result<bool> {
        let (Self { case, spins }, mut is_sound) = (self, true);
        let rungs = case.meter.physics.temperatures.len() as u32;
        spins.observe(&[spins.time()], &mut |_, counts| {
            let sheets = (0..rungs).flat_map(|rung| (0..case.meter.replicas).map(move |replica| (rung, replica)));
            is_sound = sheets
                .flat_map(|(rung, replica)| (0..case.all_samples()).map(move |sample| [rung, replica, sample]))
                .all(|system| is_possible(case, counts.of(system)));
        })?;
        Ok(is_sound)
    }

    fn parts(&self) -> u32 {
        1
    }

    fn bytes(&self) -> f64 {
        self.spins.bytes()
    }
}

impl Picked {
    /// Each run's counts, with the bonds along all axes added up.
    fn counts(&mut self, time: u64) -> Result<Vec<Vec<u32>>> {
        let of_run = |counts: &[u64]| {
            let mut counts: Vec<_> = counts.iter().map(|&count| count as u32).collect();
            counts[tally::UNSATISFIED[0]] += counts[3] + counts[4];
            counts
        };
        Ok(self.sites.tally(&[time])?.chunks(tally::count(self.case.meter.physics.bonds())).map(of_run).collect())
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
        let (responses, size) = (meter.responses(meter.physics.temperatures[0]), &meter.physics.size);
        for &time in times {
            let values: Vec<_> = self
                .counts(time)?
                .iter()
                .flat_map(|counts| meter.arranged(meter.moments(counts, 0.0, &responses)))
                .collect();
            if shown.binary_search(&time).is_err() {
                visit(time, &values, None);
                continue;
            }
            self.sites.snapshots(&[time], &mut |_, bits: &Bits| {
                let rows: Rows =
                    &|run, rows, visit| spin_rows(size, rows, visit, |[x, y, z]| bits.get(run, z * size[1] + y, x));
                visit(time, &values, Some(rows));
            })?;
        }
        Ok(())
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.sites.state_hash(time)
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.counts(self.sites.open_time())?.iter().all(|counts| is_possible(&self.case, counts)))
    }

    fn parts(&self) -> u32 {
        1
    }

    fn bytes(&self) -> f64 {
        self.sites.bytes()
    }
}
