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
mod neighbours;
mod overlap;
mod patient;
mod rank;
mod running;
mod source;

use std::borrow::Cow;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use spincheck_reports::{Record, Remark, StreamTest, Verdict};

pub use known::known_failures;
pub use source::Source;
pub use spincheck_kernels::rng::{Algorithm, Rng, Seed, Seeding};
pub(crate) use {known::flaw, patient::Patient, source::allowed};

use crate::{Error, Result, Settings, machine};
use battery::{BLOCK, DEAR};
use neighbours::Layout;
use running::{Running, Views};
use source::Short;

/// How hard a stream is tested.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    /// The words that a pass takes: from 2²⁶ to 2⁴⁰, and rounded up to a multiple of 2²⁰.
    pub words: u64,
    /// How long to read for.
    pub budget: Duration,
    /// The chance that a sound stream is called biased.
    pub alpha: f64,
    /// Whether to stop at the first test that fails.
    pub fail_fast: bool,
}

impl Default for Trial {
    fn default() -> Self {
        Self { words: 1 << 28, budget: Duration::from_secs(30), alpha: Settings::default().alpha, fail_fast: false }
    }
}

impl Trial {
    pub(crate) fn check(&self) -> Result<()> {
        let refusal = || Error::Input("--words must be from 2^26 (about 7e7) to 2^40".into());
        (1 << 26..=1 << 40).contains(&self.words).then_some(()).ok_or_else(refusal)
    }
}

/// A generator's name, with its seeding if that is a mistake.
pub(crate) fn name(Rng { algorithm, seeding, .. }: Rng) -> String {
    if seeding == Seeding::Distinct { algorithm.to_string() } else { format!("{algorithm}, {seeding} seeding") }
}

/// Interleaved words, with those of each stream brought together. The dear tests see only the start of a block, so the
/// streams take turns to come first.
fn stream_by_stream(block: &[u32], streams: usize, number: u64) -> Cow<'_, [u32]> {
    if streams == 1 {
        return block.into();
    }
    let mut along = Vec::with_capacity(block.len());
    let order = (0..streams).cycle().skip((number / DEAR) as usize % streams).take(streams);
    order.for_each(|stream| along.extend(block[stream..].iter().step_by(streams)));
    along.into()
}

/// Runs every test that suits a source.
pub fn test(source: &mut Source, trial: &Trial) -> Result<Record> {
    Settings { alpha: trial.alpha, ..Settings::default() }.check()?;
    let (streams, skipped) = examine(source, trial)?;
    Ok(Record { alpha: trial.alpha, streams, skipped, ..machine::record(&[]) })
}

/// What those find, and which are left out.
pub(crate) fn examine(source: &mut Source, trial: &Trial) -> Result<(Vec<StreamTest>, Vec<Remark>)> {
    trial.check()?;
    let (mut tests, skipped) = Running::all(source);
    let looks = trial.words.div_ceil(BLOCK as u64).ilog2() + 2;
    let alpha = trial.alpha / (tests.iter().map(Running::findings).sum::<usize>() as f64 * f64::from(looks));
    let shortfall = read(source, &mut tests, trial, alpha)?;
    tests.iter_mut().for_each(|test| test.look(alpha));

    let known = source.built_in.map(known_failures).unwrap_or_default();
    let finish = |found: StreamTest| {
        let (seed, known) = (source.built_in.map(|rng| rng.seed.0), known.contains(&(found.group, &found.test)));
        let found = StreamTest { rng: source.name.clone(), seed, streams: source.streams, known, ..found };
        match &shortfall {
            Some(why) if found.verdict != Verdict::Biased => {
                StreamTest { verdict: Verdict::Inconclusive, reason: why.clone(), ..found }
            }
            _ => found,
        }
    };
    Ok((tests.into_iter().flat_map(|test| test.found).map(finish).collect(), skipped))
}

/// Gives the tests their blocks. If it stops short, it says why.
fn read(source: &mut Source, tests: &mut [Running], trial: &Trial, alpha: f64) -> Result<Option<String>> {
    let (wanted, deadline, bytes) =
        (trial.words.div_ceil(BLOCK as u64), Instant::now() + trial.budget, 4 * BLOCK as u64);
    let (mut block, mut layout) = (vec![0; BLOCK], source.built_in.map(Layout::new).transpose()?);
    let is_open = |test: &Running| test.failures() < test.findings();
    for done in 0..wanted {
        if !tests.iter().any(is_open) {
            break;
        }
        match if Instant::now() > deadline { Some(Short::Stalled) } else { source.fill(&mut block)? } {
            Some(Short::Stalled) => {
                return Ok(Some(format!("the budget ended after {done} of {wanted} blocks; raise --budget")));
            }
            Some(Short::Ended(read)) => {
                let (read, needed) = (done * bytes + read as u64, wanted * bytes);
                return Ok(Some(format!("the input ended after {read} bytes, and {needed} are needed")));
            }
            None => {}
        }
        let (along, layout) = (stream_by_stream(&block, source.streams, done), layout.as_mut().map(Layout::words));
        let views = Views { along: &along, in_turn: &block, layout: layout.as_deref().unwrap_or_default() };
        // A gross fault shows in the first block, where the cheap tests need not wait for the dear ones.
        let together = if trial.fail_fast && done == 0 { 1 } else { tests.len() };
        for tests in tests.chunks_mut(together) {
            tests.par_iter_mut().with_max_len(1).filter(|test| is_open(test)).for_each(|test| {
                test.take(&views);
                if (done + 1).is_power_of_two() {
                    test.look(alpha);
                }
            });
            if trial.fail_fast && tests.iter().any(|test| test.failures() > 0) {
                return Ok(Some("another test failed first".into()));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use spincheck_kernels::rng::Sequence;

    use super::*;

    /// So many sound words.
    pub fn philox(seed: u64, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        Sequence::new(Algorithm::Philox, &Rng::philox(Seed(seed)).states(1)).fill(&mut words);
        words
    }
}
