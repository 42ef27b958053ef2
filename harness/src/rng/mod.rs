//! Testing streams of random words: each by a battery, side by side, and by what they do to physics.
//!
//! Every test sees the same words, once. Each is looked at after a doubling number of blocks and at the end, and the
//! false-alarm rate is split evenly over tests and looks. A test is `biased` as soon as a look says so, and passes only
//! when the whole sample has been read.
//!
//! ```no_run
//! # fn test(generator: impl rand_core::RngCore) -> spincheck::Result<()> {
//! let mut source = spincheck::rng::Source::generators("mine", [generator])?;
//! let record = spincheck::rng::test(&mut source, &Default::default())?;
//! println!("{}", spincheck::reports::text(&record));
//! # Ok(()) }
//! ```

mod battery;
mod known;
mod linear;
mod overlap;
mod seeding;
mod source;

use std::borrow::Cow;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use spincheck_models::ising2d::serial::{Method, Serial};
use spincheck_reports::{Group, Record, Remark, StreamTest, Verdict};

pub use known::known_failures;
pub use seeding::Seeding;
pub use source::Source;

use crate::stats::{MIN_RUNS, Reading, Runs, Standard};
use crate::{Error, Result, Settings, machine};
use battery::{BLOCK, COMPLEXITY_BITS, Test};
use overlap::Overlap;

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
    /// Whether it reads a word from each stream in turn, or else one stream after another.
    in_turn: bool,
    found: Vec<StreamTest>,
}

enum Kind {
    Battery(Group, &'static str, Box<dyn Test>),
    /// Each block is a run.
    Physics(Serial, Runs),
}

impl Running {
    fn is_decided(&self) -> bool {
        self.found.iter().all(|found| found.verdict == Verdict::Biased)
    }

    fn take(&mut self, block: &[u32], number: u64) {
        match &mut self.kind {
            Kind::Battery(.., test) => test.take(block, number),
            Kind::Physics(spins, runs) => runs.extend(&spins.take(block)),
        }
    }

    /// What was found biased stays so.
    fn look(&mut self, blocks: u64, alpha: f64) {
        let blank = StreamTest { words: blocks * BLOCK as u64, alpha, ..StreamTest::default() };
        let found = match &self.kind {
            &Kind::Battery(group, name, ref test) => {
                let p = if blocks == 0 { 1.0 } else { test.p_value() };
                let (verdict, reason) = if p < alpha {
                    (Verdict::Biased, "no chance explains it")
                } else {
                    (Verdict::Pass, "chance explains it")
                };
                vec![StreamTest { test: name.into(), group, verdict, p_value: Some(p), reason: reason.into(), ..blank }]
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
                        group: Group::Physics,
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

/// The tests that suit so many streams, and those that do not.
fn tests(streams: usize) -> (Vec<Running>, Vec<Remark>) {
    let battery = |group| battery::all().into_iter().map(move |(name, test)| Kind::Battery(group, name, test));
    let physics = |method| Kind::Physics(Serial::new(method), Runs::new(3, &[]));
    let mut tests: Vec<_> = battery(Group::Along).map(|kind| (kind, false)).collect();
    let mut skipped = Vec::new();
    if BLOCK / streams < COMPLEXITY_BITS {
        tests.retain(|(kind, _)| !matches!(kind, Kind::Battery(_, "linear-complexity", _)));
        let reason = format!("it takes at most {} streams of 32 bits; test one alone", BLOCK / COMPLEXITY_BITS);
        skipped.push(Remark { subject: "linear-complexity along a stream".into(), reason });
    }
    if streams > 1 {
        tests.push((Kind::Battery(Group::Across, "overlap", Box::<Overlap>::default()), false));
        tests.extend(battery(Group::Across).map(|kind| (kind, true)));
    }
    tests.extend([(physics(Method::Wolff), false), (physics(Method::Metropolis), true)]);
    (tests.into_iter().map(|(kind, in_turn)| Running { kind, in_turn, found: Vec::new() }).collect(), skipped)
}

/// Interleaved words, with those of each stream brought together.
fn stream_by_stream(block: &[u32], streams: usize) -> Cow<'_, [u32]> {
    if streams == 1 {
        return block.into();
    }
    let mut along = Vec::with_capacity(block.len());
    (0..streams).for_each(|stream| along.extend(block[stream..].iter().step_by(streams)));
    along.into()
}

/// Runs every test that suits a source.
pub fn test(source: &mut Source, trial: &Trial) -> Result<Record> {
    Settings { alpha: trial.alpha, ..Settings::default() }.check()?;
    if !(1 << 26..=1 << 40).contains(&trial.words) {
        return Err(Error::Input("--words must be from 2^26 (about 7e7) to 2^40".into()));
    }
    let (wanted, deadline) = (trial.words.div_ceil(BLOCK as u64), Instant::now() + trial.budget);
    let (mut tests, skipped) = tests(source.streams);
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
        let along = stream_by_stream(&block, source.streams);
        tests.par_iter_mut().filter(|test| !test.is_decided()).for_each(|test| {
            test.take(if test.in_turn { &block } else { &along }, blocks - 1);
            if blocks.is_power_of_two() {
                test.look(blocks, alpha);
            }
        });
    }
    tests.iter_mut().for_each(|test| test.look(blocks, alpha));
    let finish = |found: StreamTest| {
        let (algorithm, seed) = source.built_in.unzip();
        let known = found.group != Group::Across
            && algorithm.is_some_and(|algorithm| known_failures(algorithm).contains(&found.test.as_str()));
        let found = StreamTest { rng: source.name.clone(), seed, streams: source.streams, known, ..found };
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
        skipped,
        ..machine::record(&[])
    })
}
