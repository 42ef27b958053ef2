//! An `rng` job.

use std::fmt;
use std::time::Duration;

use spincheck_kernels::rng::{Rng, Seed, Seeding};
use spincheck_reports::{Expected, Record, StreamTest};

use crate::plan::RngSpec;
use crate::rng::{self, Patient, Source, Trial};
use crate::{Error, Result};

/// The streams that show a mistaken seeding, unless told.
const SEEDED_STREAMS: usize = 16;
/// The words that two cores test in a second, roughly.
const RATE: f64 = 6e7;

pub struct Streams {
    /// Without one, the words come from standard input.
    rng: Option<Rng>,
    streams: usize,
    spec: RngSpec,
}

impl Streams {
    pub fn new(spec: &RngSpec, seed: Seed) -> Result<Self> {
        let rng =
            spec.rng.map(|algorithm| Rng { algorithm, seeding: spec.seeding, seed: spec.seed.map_or(seed, Seed) });
        if spec.expect == Expected::Biased && rng.is_none_or(|rng| rng::known_failures(rng).is_empty()) {
            return Err(Error::Input("a control must have known failures, and this has none; use --expect any".into()));
        }
        let streams = spec.streams.unwrap_or(if spec.seeding == Seeding::Distinct { 1 } else { SEEDED_STREAMS });
        let job = Self { rng, streams, spec: spec.clone() };
        job.trial(Trial::default().alpha).check().and(rng::allowed(streams, spec.seeding)).map(|_| job)
    }

    pub fn budget(&self) -> Duration {
        self.spec.budget
    }

    /// A rough forecast.
    pub fn seconds(&self) -> f64 {
        (self.spec.words as f64 / RATE).min(self.spec.budget.as_secs_f64())
    }

    fn trial(&self, alpha: f64) -> Trial {
        Trial { words: self.spec.words, budget: self.spec.budget, alpha, fail_fast: self.spec.fail_fast }
    }

    pub fn source(&self) -> Result<Source<'static>> {
        match self.rng {
            Some(rng) => Source::built_in(rng, self.streams),
            None => Source::bytes(
                "standard input",
                Patient::new(std::io::stdin(), self.spec.budget),
                self.streams,
                self.spec.word,
            ),
        }
    }

    pub fn run(&self, alpha: f64, record: &mut Record) -> Result<()> {
        let (found, skipped) = rng::examine(&mut self.source()?, &self.trial(alpha))?;
        if self.spec.expect == Expected::Biased && !found.iter().any(|found| found.known) {
            return Err(Error::Input("no test that it is known to fail suits so many streams; lower --streams".into()));
        }
        let expecting = |found: StreamTest| match self.spec.expect {
            Expected::Biased if !found.known => StreamTest { expected: Expected::Any, ..found },
            expected => StreamTest { expected, ..found },
        };
        record.streams.extend(found.into_iter().map(expecting));
        record.skipped.extend(skipped);
        Ok(())
    }
}

impl fmt::Display for Streams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rng {}", self.rng.map_or("standard input".into(), rng::name))
    }
}
