//! Runs of one of this project's models, measured as a user's files are.

use std::time::{Duration, Instant};

use spincheck_kernels::backend::{Backend, Device};
use spincheck_kernels::rng::{Algorithm, Seeding};
use spincheck_models::{Field, Rows};
use spincheck_readers::Lattice;
use strum::VariantArray;

use super::{Gauge, Side};
use crate::audit::data::Data;
use crate::audit::{AuditSpec, Clock};
use crate::case::Case;
use crate::devices::{Pool, fastest};
use crate::plan::{CaseSpec, Size};
use crate::runner::given_or_drawn;
use crate::stats::MIN_RUNS;
use crate::{Error, Result, Settings};

/// The most sites in one batch of runs, beyond the first.
const BATCH_SITES: f64 = (1 << 26) as f64;

pub struct Reference {
    /// Under the model's default scheme, which has the right equilibrium.
    pub case: Case,
    /// The scheme whose kinetics the files should have.
    pub kinetic_scheme: String,
    pub pool: Pool,
    pub budget: Duration,
    /// That of the user's snapshots, if the files are those.
    lattice: Option<Lattice>,
}

impl Reference {
    pub fn new(spec: &AuditSpec, own: &Data, settings: &Settings) -> Result<Self> {
        let (given, lattice) = (&spec.reference, own.frames.as_ref().map(|frames| frames.sites.lattice.clone()));
        let of_frames = lattice.as_ref().map(|lattice| Size(lattice.edges().iter().map(|&edge| edge as u32).collect()));
        let size = given.size.clone().or(of_frames.clone());
        let case = CaseSpec {
            model: given.model.clone().unwrap_or_default(),
            scheme: None,
            size: Some(size.ok_or(Error::Input("a time series does not tell its lattice; give --size".into()))?),
            runs: Some(MIN_RUNS as u32),
            set: given.set.clone(),
            rng: Algorithm::Philox,
            seeding: Seeding::Distinct,
            seed: given.seed,
            backend: given.backend,
            device: None,
            threads: None,
            simd: None,
            slabs: 1,
            portable: false,
            group_size: None,
        };
        let case = Case::resolve(&case, false, given_or_drawn(given.seed)?)?;
        if let Some(lattice) = lattice.as_ref().filter(|_| of_frames.is_some_and(|size| size.0 != case.facts.size)) {
            return Err(Error::Input(format!(
                "the frames are {lattice}, and the model is {case}; check --size and --shape"
            )));
        } else if spec.open.len()
            + lattice.iter().filter(|lattice| lattice.open[..lattice.edges().len()].contains(&true)).count()
            > 0
        {
            return Err(Error::Input("the models are periodic, so a box with walls needs --against".into()));
        }
        if lattice.is_some() && matches!(case.model.about().field, Field::Vectors) {
            return Err(Error::Input(
                "a snapshot has one value a site, and this model has three; give a time series".into(),
            ));
        } else if case.systems() > case.runs.into() {
            return Err(Error::Input(
                "a reference has one system in a run; leave out temperatures, and set samples and replicas to 1".into(),
            ));
        }
        let under = |scheme: &str| case.reshaped(&case.facts.size, case.runs, scheme).map(|case| case.facts.scheme);
        let kinetic_scheme = match (&given.scheme, given.clock) {
            (Some(scheme), _) => under(scheme)?,
            (_, Some(Clock::Fixed)) => under("sequential:clock=fixed")?,
            _ => under("exact").or_else(|_| under("sequential")).unwrap_or(case.facts.scheme.clone()),
        };
        let backends = given.backend.as_ref().map_or(Backend::VARIANTS, std::slice::from_ref);
        let pool = Pool::probe(backends, given.backend.as_slice(), settings.require_hardware)?;
        Ok(Self { case, kinetic_scheme, pool, budget: given.budget, lattice })
    }

    pub fn kinetic(&self) -> Result<Case> {
        self.case.reshaped(&self.case.facts.size, self.case.runs, &self.kinetic_scheme)
    }

    fn device(&self, case: &Case) -> Result<&Device> {
        Ok(fastest(&self.pool.matching(case)?, case))
    }

    /// The last time that the fewest runs should reach within a part of the budget.
    pub fn horizon(&self, case: &Case) -> Result<f64> {
        let steps = self.budget.as_secs_f64() / 2.0 / case.seconds(self.device(case)?, MIN_RUNS as f64, 1.0);
        Ok(steps.clamp(1.0, case.facts.last_step as f64).floor())
    }

    /// So many runs to ascending `times`, or as many as a `share` of the budget allows. Each `stream` has its own seeds.
    pub fn run(&self, case: &Case, times: &[u64], runs: usize, stream: u32, share: f64) -> Result<Side> {
        let (mut side, start, mut gauge) = (Side::sparse(), Instant::now(), None);
        for batch in (0..).take_while(|_| !times.is_empty()) {
            let (done, spent) = (side.runs(), start.elapsed().as_secs_f64());
            let count =
                done.min(runs.saturating_sub(done)).min((BATCH_SITES / case.facts.sites) as usize).max(MIN_RUNS);
            if done >= runs
                || done > 0 && spent * (done + count) as f64 / done as f64 > share * self.budget.as_secs_f64()
            {
                break;
            }
            let case = Case {
                rng: case.rng.child(stream).child(batch),
                ..case.reshaped(&case.facts.size, count as u32, &case.facts.scheme)?
            };
            let shown = if self.lattice.is_some() { times } else { &[] };
            case.start(self.device(&case)?)?.watch(times, shown, &mut |time, values, rows| {
                for (run, moments) in values.chunks(case.facts.moments).enumerate() {
                    let mut keep =
                        |names: &[String], row: &[f64]| side.add(done + run, time as f64, names, &row[..names.len()]);
                    match self.lattice.as_ref().zip(rows) {
                        Some((lattice, rows)) => {
                            let (field, frame) = (case.model.about().field, frame(&case, rows, run as u32));
                            gauge.get_or_insert_with(|| Gauge::new(lattice, &frame, Some(field))).measure(&frame, keep);
                        }
                        None => keep(&case.facts.observables, moments),
                    }
                }
            })?;
        }
        Ok(side)
    }
}

fn frame(case: &Case, rows: Rows, run: u32) -> Vec<f32> {
    let (mut frame, has_gaps) = (Vec::new(), matches!(case.model.about().field, Field::Kinds(_)));
    rows(run, 0..case.facts.size[1..].iter().product(), &mut |row| {
        frame.extend(row.iter().map(|&value| if has_gaps && value < 0 { f32::NAN } else { value as f32 }));
    });
    frame
}
