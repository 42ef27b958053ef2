//! Running a case and measuring it.

use spincheck_kernels::backend::Device;
use spincheck_models::Field;
use spincheck_reports::{Curve, Profile, Record, Series};

use super::dump::Dump;
use super::power_laws::PowerLawFits;
use super::time_averages::TimeAverages;
use super::{hex, reachable, slices};
use crate::case::Case;
use crate::plan::{MAX_TIMES, SimSpec};
use crate::stats::mean_and_error;
use crate::{Error, Result};

/// The measurements up to `--until`, without `--every`.
const DEFAULT_TIMES: u64 = 100;
/// The times that get a slice and a profile.
const PICTURES: usize = 4;

#[derive(Clone)]
pub struct Sim {
    times: Vec<u64>,
    discard: Option<u64>,
    dump: Option<Dump>,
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
        let dump = spec.dump.as_deref().map(|path| Dump::new(path, case)).transpose()?;
        Ok(Self { times, discard: spec.discard, dump })
    }

    /// Refuses it if it would overwrite a file.
    pub fn check_files(&self) -> Result<()> {
        self.dump.as_ref().map_or(Ok(()), Dump::check_vacant)
    }

    /// A rough forecast.
    pub fn seconds(&self, case: &Case, device: &Device) -> f64 {
        0.1 + case.seconds(device, case.runs.into(), self.times[self.times.len() - 1] as f64)
    }

    pub fn run(&self, case: &Case, device: &Device, record: &mut Record) -> Result<()> {
        let (names, moments, runs) = (&case.facts.observables, case.facts.moments, case.runs as usize);
        let mut ensemble = case.start(device)?;
        let mut curves = vec![Curve::default(); names.len()];
        let mut averages = self.discard.map(|discard| TimeAverages::new(discard, runs, moments));
        let mut fits: Vec<_> =
            case.model.about().power_laws.iter().map(|&law| PowerLawFits::new(law, &self.times)).collect();
        let (field, last) = (case.model.about().field, self.times.len() - 1);
        let mut pictured: Vec<_> = (0..PICTURES).map(|picture| self.times[last * picture / (PICTURES - 1)]).collect();
        pictured.dedup();
        // Other models measure on the device, or are fastest without a look at their sites.
        let shown = match &self.dump {
            Some(_) => &self.times[..],
            None if matches!(field, Field::Kinds(_)) => &pictured,
            None => &[],
        };
        let mut file = self.dump.as_ref().map(|dump| dump.create(case, self.times.len())).transpose()?;
        let (mut profiles, mut slices) = (Vec::new(), Vec::new());
        ensemble.watch(&self.times, shown, &mut |time, values, rows| {
            let over_runs = |moment: usize| mean_and_error(values[moment..].iter().copied().step_by(moments)).into();
            curves.iter_mut().enumerate().for_each(|(observable, curve)| curve.push(over_runs(observable)));
            averages.iter_mut().for_each(|averages| averages.add(time, values));
            fits.iter_mut().for_each(|fits| fits.add(time, values, moments));
            if pictured.contains(&time) {
                let mut density = Curve::default();
                (moments - case.facts.profile..moments).for_each(|layer| density.push(over_runs(layer)));
                profiles.extend((case.facts.profile > 0).then_some(Profile { t: time, density }));
                slices.extend(rows.map(|rows| slices::slice(field, &case.facts.size, time, rows)));
            }
            file.iter_mut().zip(rows).for_each(|(file, rows)| file.add(time, rows));
        })?;
        let mut series = Series {
            case: case.on(device),
            state_hash: hex(ensemble.state_hash(self.times[self.times.len() - 1])?),
            t: self.times.clone(),
            observables: names.iter().cloned().zip(curves).collect(),
            discard: self.discard,
            exponents: fits.iter().flat_map(PowerLawFits::exponents).collect(),
            profiles,
            slices,
            ..Series::default()
        };
        if let Some(averages) = averages {
            averages.report(&case.setup()?.averages(), &mut series);
        }
        record.series.push(series);
        file.map_or(Ok(()), |file| file.finish())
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
