//! What a `sim` gathers at one temperature.

use spincheck_kernels::backend::Device;
use spincheck_models::{Equilibrium, ROUND_TRIPS};
use spincheck_reports::{Curve, Profile, Record, Remark, Series};

use super::power_laws::PowerLawFits;
use super::time_averages::TimeAverages;
use crate::Result;
use crate::case::Case;
use crate::stats::{FEWEST_POOLED, MIN_RUNS, Runs, mean_and_error};

/// The errors from which a glass is taken to drift.
const DRIFTING: f64 = 3.5;
/// The same for its distance from what is exact in equilibrium.
const ASTRAY: f64 = 4.5;
const ROUNDING: f64 = 1e-9;

pub struct Course {
    case: Case,
    curves: Vec<Curve>,
    fits: Vec<PowerLawFits>,
    profiles: Vec<Profile>,
    discard: Option<u64>,
    averages: Option<TimeAverages>,
    /// Of a glass: those over the second half of that time.
    late: Option<TimeAverages>,
}

impl Course {
    pub fn new(case: Case, times: &[u64], discard: Option<u64>) -> Self {
        let after = |discard| TimeAverages::new(discard, case.units() as usize, case.facts.moments);
        let is_glassy = case.facts.crowd.as_ref().is_some_and(|crowd| crowd.is_glassy);
        Self {
            curves: vec![Curve::default(); case.facts.observables.len()],
            fits: case.model.about().power_laws.iter().map(|&law| PowerLawFits::new(law, times)).collect(),
            profiles: Vec::new(),
            averages: discard.map(after),
            late: discard.filter(|_| is_glassy).map(|discard| after(discard.midpoint(times[times.len() - 1]))),
            discard,
            case,
        }
    }

    pub fn add(&mut self, time: u64, values: &[f64], has_profile: bool) {
        let (moments, layers) = (self.case.facts.moments, self.case.facts.profile);
        let over_units = |moment: usize| mean_and_error(values[moment..].iter().copied().step_by(moments)).into();
        self.curves.iter_mut().enumerate().for_each(|(observable, curve)| curve.push(over_units(observable)));
        self.averages.iter_mut().chain(&mut self.late).for_each(|averages| averages.add(time, values));
        self.fits.iter_mut().for_each(|fits| fits.add(time, values, moments));
        if has_profile && layers > 0 {
            let mut density = Curve::default();
            (moments - layers..moments).for_each(|layer| density.push(over_units(layer)));
            self.profiles.push(Profile { t: time, density });
        }
    }

    /// Why a glass is not to be averaged, if so. It ages ever more slowly, so a drift can be too small to see.
    fn objection(&self, known: &Equilibrium) -> Option<String> {
        let (all, late, moments) =
            (self.averages.as_ref()?.by_run(), self.late.as_ref()?.by_run(), self.case.facts.moments);
        let units = Runs::new(moments, &all);
        let missed = known.truths.iter().filter(|truth| !truth.bracketed && units.len() >= MIN_RUNS).find(|truth| {
            let found = units.jackknife(&truth.estimator.formula);
            (found.mean - truth.exact).abs() > ASTRAY * found.error + truth.resolution * truth.exact.abs()
        });
        let drifts = Runs::new(moments, &late.iter().zip(all).map(|(late, all)| late - all).collect::<Vec<_>>());
        let drifting = known.witnesses.iter().filter(|_| drifts.len() >= FEWEST_POOLED).find(|witness| {
            let drift = drifts.jackknife(&witness.formula);
            drift.mean.abs() > DRIFTING * drift.error + ROUNDING
        });
        let trips = self
            .case
            .facts
            .observables
            .iter()
            .position(|name| name == ROUND_TRIPS)
            .and_then(|at| *self.curves[at].mean.last()?);
        if let Some(witness) = drifting {
            Some(format!("{} still drifts; give a longer --discard", witness.name))
        } else if trips.is_some_and(|trips| trips < self.case.rungs().len() as f64) {
            Some(
                "its ladders have had fewer round trips than they have rungs; give more temperatures, or more time"
                    .into(),
            )
        } else if known.relaxation >= self.case.facts.last_step {
            Some(
                "that may take longer than any run; give temperatures that reach 1.3 J or more, or a smaller --size"
                    .into(),
            )
        } else if self.discard? < known.relaxation {
            Some(format!("that may take until t = {}; give that as --discard", known.relaxation))
        } else {
            missed.map(|truth| format!("it misses {}; give a longer --discard", truth.source))
        }
    }

    /// The series, but for its times, its hash and its slices.
    pub fn finish(self, device: &Device, warnings: &mut Vec<Remark>) -> Result<Series> {
        let setup = self.case.setup()?;
        let objection = self.late.as_ref().and_then(|_| self.objection(&setup.equilibrium()?));
        let mut series = Series {
            case: self.case.on(device),
            observables: self.case.facts.observables.iter().cloned().zip(self.curves).collect(),
            discard: self.discard,
            exponents: self.fits.iter().flat_map(PowerLawFits::exponents).collect(),
            profiles: self.profiles,
            ..Series::default()
        };
        match (objection, self.averages) {
            (Some(why), _) => warnings.push(Remark::new(
                Record::default().name_of(&series.case),
                format!("it is not averaged, since it may not have equilibrated: {why}"),
            )),
            (None, Some(averages)) => {
                averages.report(&setup.averages(), &mut series);
                let (means, moments) = (averages.by_run(), self.case.facts.moments);
                for node in moments - self.case.facts.distribution..moments {
                    series.distribution.push(mean_and_error(means[node..].iter().copied().step_by(moments)).into());
                }
            }
            (None, None) => {}
        }
        Ok(series)
    }
}
