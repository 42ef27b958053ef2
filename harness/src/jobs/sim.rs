//! Running a case and measuring it.

use spincheck_kernels::backend::Device;
use spincheck_reports::{Curve, Measured, Record, Series};

use super::power_laws::PowerLawFits;
use super::time_averages::TimeAverages;
use super::{hex, reachable};
use crate::case::Case;
use crate::plan::{MAX_TIMES, SimSpec};
use crate::stats::mean_and_error;
use crate::{Error, Result};

/// The measurements up to `--until`, without `--every`.
const DEFAULT_TIMES: u64 = 100;

#[derive(Clone)]
pub struct Sim {
    times: Vec<u64>,
    discard: Option<u64>,
}

impl Sim {
    pub fn new(spec: &SimSpec, case: &Case) -> Result<Self> {
        let times = match &spec.at {
            Some(times) => times.0.clone(),
            None => regular(spec.until.unwrap_or_default(), spec.every)?,
        };
        let last = times.last().copied().unwrap_or_default();
        reachable(case, last)?;
        if spec.discard.is_some_and(|discard| discard >= last) {
            return Err(Error::Input(format!(
                "nothing is left to average; --discard must be earlier than the last time, {last}"
            )));
        }
        Ok(Self { times, discard: spec.discard })
    }

    pub fn run(&self, case: &Case, device: &Device, record: &mut Record) -> Result<()> {
        let (names, moments, runs) = (&case.facts.observables, case.facts.moments, case.runs as usize);
        let mut ensemble = case.start(device)?;
        let mut curves = vec![Curve::default(); names.len()];
        let mut averages = self.discard.map(|discard| TimeAverages::new(discard, runs, moments));
        let mut fits: Vec<_> =
            case.model.about().power_laws.iter().map(|&law| PowerLawFits::new(law, &self.times)).collect();
        ensemble.observe(&self.times, &mut |time, values| {
            for (observable, curve) in curves.iter_mut().enumerate() {
                let Measured { mean, error } =
                    mean_and_error(values[observable..].iter().copied().step_by(moments)).into();
                curve.mean.push(mean);
                curve.error.push(error);
            }
            averages.iter_mut().for_each(|averages| averages.add(time, values));
            fits.iter_mut().for_each(|fits| fits.add(time, values, moments));
        })?;
        let mut series = Series {
            case: case.on(device),
            state_hash: hex(ensemble.state_hash(self.times[self.times.len() - 1])?),
            t: self.times.clone(),
            observables: names.iter().cloned().zip(curves).collect(),
            discard: self.discard,
            exponents: fits.iter().flat_map(PowerLawFits::exponents).collect(),
            ..Series::default()
        };
        if let Some(averages) = averages {
            averages.report(&case.setup()?.averages(), &mut series);
        }
        record.series.push(series);
        Ok(())
    }
}

/// The multiples of `every` before `until`, and then that.
fn regular(until: u64, every: Option<u64>) -> Result<Vec<u64>> {
    let every = every.unwrap_or(until.div_ceil(DEFAULT_TIMES).max(1));
    let fewest = until.div_ceil(MAX_TIMES).max(1);
    if every == 0 {
        return Err(Error::Input("--every must be 1 or more".into()));
    } else if every < fewest {
        return Err(Error::Input(format!(
            "a series holds at most {MAX_TIMES} times; raise --every to {fewest} or more"
        )));
    }
    Ok((1..).map(|count| count * every).take_while(|&time| time < until).chain([until]).collect())
}
