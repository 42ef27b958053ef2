//! Taking runs until a question is decided: *looks* at doubling sample sizes, within a budget.
//!
//! Look k takes 1/k(k + 1) of a test's false-alarm rate, so all looks together take no more than the whole. The sizes
//! of batches and their seeds follow from the case alone, so one seed gives one verdict on any machine, unless the
//! budget comes near its end. That depends on the clock and not on the data, so the last look stays valid.

use std::time::Instant;

use spincheck_kernels::backend::Device;
use spincheck_models::{Ensemble, Setting};

use crate::Result;
use crate::case::Case;
use crate::devices::fastest;
use crate::jobs::clocked;
use crate::stats::Runs;

/// Bounds on one batch: its runs, and its sites.
const BATCH_RUNS: f64 = (1 << 16) as f64;
const BATCH_SITES: f64 = (1 << 30) as f64;

/// Gives the features of a fresh batch of runs, one run after another.
pub type Measure<'a> = &'a mut dyn FnMut(&Case, &mut dyn Ensemble) -> Result<Vec<f64>>;

/// How many runs to take.
#[derive(Clone, Copy)]
pub struct Effort {
    pub first: u32,
    /// Whether the first look is the only one.
    pub fixed: bool,
}

/// Equally many runs of each of some cases.
pub struct Sampler<'d> {
    pub arms: Vec<(Case, Runs)>,
    pub runs: u64,
    /// See [`Study::variants`](spincheck_models::Study::variants).
    variants: Vec<Vec<Setting>>,
    /// Where the first case last ran.
    pub device: &'d Device,
    devices: &'d [&'d Device],
    effort: Effort,
    looks: u32,
    batches: u32,
    /// The most runs in the first batch, which finds out how long a run takes.
    trial_runs: u64,
    seconds_per_run: f64,
    is_spent: bool,
}

impl<'d> Sampler<'d> {
    /// The cases get seeds of their own, which differ for each `stream`. A run takes so many `steps`.
    pub fn new(
        cases: Vec<Case>,
        variants: &[Vec<Setting>],
        stream: u32,
        steps: u64,
        devices: &'d [&'d Device],
        effort: Effort,
    ) -> Self {
        let in_seconds = |case: &Case| (8.0 * case.facts.proof.1 / (case.facts.updates_per_step * steps as f64)) as u64;
        let trial_runs = cases.iter().map(in_seconds).min().unwrap_or_default().max(1);
        let arm = |(arm, case): (u32, Case)| (Case { rng: case.rng.child(stream).child(arm), ..case }, Runs::default());
        let arms = (0..).zip(cases).map(arm).collect();
        Self {
            arms,
            runs: 0,
            variants: variants.into(),
            device: devices[0],
            devices,
            effort,
            looks: 0,
            batches: 0,
            trial_runs,
            seconds_per_run: 0.0,
            is_spent: false,
        }
    }

    /// Whether another look can be taken.
    pub fn can_grow(&self) -> bool {
        !self.is_spent && (self.looks == 0 || !self.effort.fixed)
    }

    /// The runs that the next look will have.
    pub fn next_look(&self) -> u64 {
        (2 * self.runs).max(self.effort.first.into())
    }

    /// The present look's part of a test's false-alarm rate.
    pub fn share(&self, alpha: f64) -> f64 {
        if self.effort.fixed { alpha } else { alpha / f64::from(self.looks * (self.looks + 1)) }
    }

    /// Takes the runs of the next look, as far as they can be expected to end by the deadline.
    pub fn grow(&mut self, deadline: Option<Instant>, measure: Measure) -> Result<()> {
        let (before, target) = (self.runs, self.next_look());
        let most = (BATCH_SITES / self.arms[0].0.facts.updates_per_step).clamp(1.0, BATCH_RUNS) as u64;
        while self.runs < target && !self.is_spent {
            let affordable = match deadline {
                None => most,
                Some(_) if self.runs == 0 => self.trial_runs,
                Some(deadline) => {
                    (deadline.saturating_duration_since(Instant::now()).as_secs_f64() / self.seconds_per_run) as u64
                }
            };
            let wanted = most.min(target - self.runs);
            // A few more runs are not worth a batch.
            self.is_spent = affordable < wanted && affordable <= self.runs / 16;
            if !self.is_spent {
                let count = wanted.min(affordable);
                self.seconds_per_run = clocked(|| self.batch(count as u32, measure))?.1 / count as f64;
            }
        }
        self.looks += u32::from(self.runs > before);
        Ok(())
    }

    fn batch(&mut self, count: u32, measure: Measure) -> Result<()> {
        for (case, runs) in self.arms.iter_mut().rev() {
            let mut by_variant = Vec::new();
            for (variant, settings) in (0..).zip(&self.variants) {
                let rng = case.rng.child(self.batches * self.variants.len() as u32 + variant);
                let case = Case { rng, params: case.params.with(settings), ..case.clone() };
                let case = case.reshaped(&case.facts.size, count, &case.facts.scheme)?;
                self.device = fastest(self.devices, &case);
                by_variant.push(measure(&case, &mut *case.start(self.device)?)?);
            }
            let width = by_variant[0].len() / count as usize;
            let of_run = |run| by_variant.iter().flat_map(move |features| &features[run * width..][..width]);
            let features: Vec<f64> = (0..count as usize).flat_map(of_run).copied().collect();
            match self.runs {
                0 => *runs = Runs::new(features.len() / count as usize, &features),
                _ => runs.extend(&features),
            }
        }
        (self.batches, self.runs) = (self.batches + 1, self.runs + u64::from(count));
        Ok(())
    }
}
