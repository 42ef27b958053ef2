//! Testing one stream of random words: by a battery, and by what it does to physics.
//!
//! Every test sees the same words, once. Each is looked at after a doubling number of blocks and at the end, and the
//! false-alarm rate is split evenly over tests and looks. A test is `biased` as soon as a look says so, and passes only
//! when the whole sample has been read.
//!
//! ```no_run
//! # fn test(mut generator: impl rand_core::RngCore) -> spincheck::Result<()> {
//! let record = spincheck::rng::test(&mut spincheck::rng::Source::generator("mine", &mut generator), &Default::default())?;
//! println!("{}", spincheck::reports::text(&record));
//! # Ok(()) }
//! ```

mod battery;
mod linear;
mod source;

use std::time::{Duration, Instant};

use rayon::prelude::*;
use spincheck_models::ising2d::serial::{Method, Serial};
use spincheck_reports::{Record, StreamTest, Verdict};

pub use source::Source;

use crate::stats::{MIN_RUNS, Reading, Runs, Standard};
use crate::{Error, Result, Settings, machine};
use battery::{BLOCK, Test};

/// How hard a stream is tested.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    /// The words that a pass takes: from 2²⁶ to 2⁴⁰, and rounded up to a multiple of 2²⁰.
    pub words: u64,
    /// How long to read for.
    pub budget: Duration,
    /// The chance that a sound stream is called biased.
    pub alpha: f64,
}

impl Default for Trial {
    fn default() -> Self {
        Self { words: 1 << 28, budget: Duration::from_secs(30), alpha: Settings::default().alpha }
    }
}

/// A test under way, with what its last look found. Physics has two findings.
struct Running {
    kind: Kind,
    found: Vec<StreamTest>,
}

enum Kind {
    Battery(&'static str, Box<dyn Test>),
    /// Each block is a run.
    Physics(Serial, Runs),
}

impl Running {
    fn is_decided(&self) -> bool {
        !self.found.is_empty() && self.found.iter().all(|found| found.verdict == Verdict::Biased)
    }

    fn take(&mut self, block: &[u32], number: u64) {
        match &mut self.kind {
            Kind::Battery(_, test) => test.take(block, number),
            Kind::Physics(spins, runs) => runs.extend(&spins.take(block)),
        }
    }

    /// What was found biased stays so.
    fn look(&mut self, blocks: u64, alpha: f64) {
        let blank = StreamTest { words: blocks * BLOCK as u64, alpha, ..StreamTest::default() };
        let found = match &self.kind {
            &Kind::Battery(name, ref test) => {
                let p = if blocks == 0 { 1.0 } else { test.p_value() };
                let (verdict, reason) = if p < alpha {
                    (Verdict::Biased, "no chance explains it")
                } else {
                    (Verdict::Pass, "chance explains it")
                };
                vec![StreamTest { test: name.into(), verdict, p_value: Some(p), reason: reason.into(), ..blank }]
            }
            Kind::Physics(spins, runs) => {
                let judge = |truth: spincheck_models::Truth| {
                    let reading = (runs.len() >= MIN_RUNS)
                        .then(|| Reading::new(runs, &truth.estimator.formula, f64::INFINITY, alpha));
                    let effect = reading.and_then(|reading| reading.ratio(&Reading::exact(truth.exact)));
                    let verdict = Standard { tolerance: 0.0, resolution: truth.resolution, relative: true }
                        .judge(effect, blocks)
                        .verdict;
                    let reason = match verdict {
                        Verdict::Biased => "the interval lies clear of zero",
                        Verdict::Pass => "any bias lies within the interval",
                        Verdict::Inconclusive => "the interval is too wide, or the spins never move; raise --words",
                    };
                    StreamTest {
                        test: truth.estimator.name.into(),
                        in_physics: true,
                        verdict,
                        effect,
                        reason: reason.into(),
                        ..blank.clone()
                    }
                };
                spins.truths().map(judge).into()
            }
        };
        let keep = |(place, new)| {
            self.found.get(place).filter(|old: &&StreamTest| old.verdict == Verdict::Biased).cloned().unwrap_or(new)
        };
        self.found = found.into_iter().enumerate().map(keep).collect();
    }
}

/// Runs every test on a stream.
pub fn test(source: &mut Source, trial: &Trial) -> Result<Record> {
    Settings { alpha: trial.alpha, ..Settings::default() }.check()?;
    if !(1 << 26..=1 << 40).contains(&trial.words) {
        return Err(Error::Input("--words must be from 2^26 (about 7e7) to 2^40".into()));
    }
    let (wanted, deadline) = (trial.words.div_ceil(BLOCK as u64), Instant::now() + trial.budget);
    let battery = battery::all().into_iter().map(|(name, test)| Kind::Battery(name, test));
    let physics =
        [Method::Wolff, Method::Metropolis].map(|method| Kind::Physics(Serial::new(method), Runs::new(3, &[])));
    let mut tests: Vec<_> = battery.chain(physics).map(|kind| Running { kind, found: Vec::new() }).collect();
    tests.iter_mut().for_each(|test| test.look(0, 0.0));
    let findings: usize = tests.iter().map(|test| test.found.len()).sum();
    let alpha = trial.alpha / (findings as f64 * f64::from(wanted.ilog2() + 2));

    let (mut block, mut blocks, mut shortfall) = (vec![0; BLOCK], 0, None);
    while blocks < wanted && !tests.iter().all(Running::is_decided) {
        let bytes = 4 * BLOCK as u64;
        if Instant::now() > deadline {
            shortfall = Some(format!("the budget ended after {blocks} of {wanted} blocks; raise --budget"));
            break;
        } else if let Some(read) = source.fill(&mut block)? {
            shortfall = Some(format!(
                "the input ended after {} bytes, and {} are needed",
                blocks * bytes + read as u64,
                wanted * bytes
            ));
            break;
        }
        blocks += 1;
        tests.par_iter_mut().filter(|test| !test.is_decided()).for_each(|test| {
            test.take(&block, blocks - 1);
            if blocks.is_power_of_two() {
                test.look(blocks, alpha);
            }
        });
    }
    tests.iter_mut().for_each(|test| test.look(blocks, alpha));
    let finish = |found: StreamTest| {
        let found = StreamTest { rng: source.name.clone(), seed: source.seed, ..found };
        match &shortfall {
            Some(why) if found.verdict != Verdict::Biased => {
                StreamTest { verdict: Verdict::Inconclusive, reason: why.clone(), ..found }
            }
            _ => found,
        }
    };
    Ok(Record {
        alpha: trial.alpha,
        streams: tests.into_iter().flat_map(|test| test.found).map(finish).collect(),
        ..machine::record(&[])
    })
}
