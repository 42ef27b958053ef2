//! An `rng` job.

use std::fmt;

use spincheck_kernels::rng::{Rng, Seed};
use spincheck_reports::{Expected, Record, StreamTest};

use crate::plan::RngSpec;
use crate::rng::{self, Source, Trial};
use crate::{Error, Result};

pub struct Streams {
    /// Without one, the words come from standard input.
    rng: Option<Rng>,
    spec: RngSpec,
}

impl Streams {
    pub fn new(spec: &RngSpec, seed: Seed) -> Result<Self> {
        let rng =
            spec.rng.map(|algorithm| Rng { algorithm, seeding: spec.seeding, seed: spec.seed.map_or(seed, Seed) });
        if spec.expect == Expected::Biased && rng.is_none_or(|rng| rng::known_failures(rng).is_empty()) {
            return Err(Error::Input("a control must have known failures, and this has none; use --expect any".into()));
        }
        let job = Self { rng, spec: spec.clone() };
        job.trial(Trial::default().alpha).check().and(rng::allowed(spec.streams)).map(|_| job)
    }

    fn trial(&self, alpha: f64) -> Trial {
        Trial { words: self.spec.words, budget: self.spec.budget, alpha, fail_fast: self.spec.fail_fast }
    }

    pub fn source(&self) -> Result<Source<'static>> {
        match self.rng {
            Some(rng) => Source::built_in(rng, self.spec.streams),
            None => Source::bytes("standard input", std::io::stdin().lock(), self.spec.streams, self.spec.word),
        }
    }

    pub fn run(&self, alpha: f64, record: &mut Record) -> Result<()> {
        let (found, skipped) = rng::examine(&mut self.source()?, &self.trial(alpha))?;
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
