//! Running a case and measuring it.

use std::path::PathBuf;

use spincheck_kernels::backend::Device;
use spincheck_models::Field;
use spincheck_reports::{Record, Series};

use super::course::Course;
use super::dump::Dump;
use super::output::check_vacant;
use super::proof::broken_invariants;
use super::raw::{self, Raw};
use super::{couplings, hex, reachable, slices};
use crate::case::Case;
use crate::plan::{MAX_TIMES, SimSpec};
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
    raw: Option<PathBuf>,
    couplings: Option<PathBuf>,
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
        if case.runs > 1 && case.facts.crowd.as_ref().is_some_and(|crowd| crowd.repeats) {
            return Err(Error::Input(
                "every run would repeat the file's samples; leave out --runs, and set replicas".into(),
            ));
        }
        let couplings = spec.write_couplings.as_deref().map(|path| couplings::checked(path, case)).transpose()?;
        let dump = spec.dump.as_deref().map(|path| Dump::new(path, case)).transpose()?;
        Ok(Self { times, discard: spec.discard, dump, raw: spec.raw.as_deref().map(raw::file_in), couplings })
    }

    /// Refuses it if it would overwrite a file.
    pub fn check_files(&self) -> Result<()> {
        self.raw.iter().try_for_each(|path| check_vacant(raw::OPTION, path))?;
        self.couplings.iter().try_for_each(|path| check_vacant(couplings::OPTION, path))?;
        self.dump.as_ref().map_or(Ok(()), Dump::check_vacant)
    }

    /// A rough forecast.
    pub fn seconds(&self, case: &Case, device: &Device) -> f64 {
        0.1 + case.seconds(device, case.runs.into(), self.times[self.times.len() - 1] as f64)
    }

    pub fn run(&self, case: &Case, device: &Device, record: &mut Record) -> Result<()> {
        let (mut ensemble, field, last) = (case.start(device)?, case.model.about().field, self.times.len() - 1);
        self.couplings.iter().try_for_each(|path| couplings::write(path, case))?;
        let mut courses: Vec<_> =
            case.rungs().into_iter().map(|rung| Course::new(rung, &self.times, self.discard)).collect();
        let mut pictured: Vec<_> = (0..PICTURES).map(|picture| self.times[last * picture / (PICTURES - 1)]).collect();
        pictured.dedup();
        // Other models measure on the device, or are fastest without a look at their sites.
        let shown = match &self.dump {
            Some(_) => &self.times[..],
            None if matches!(field, Field::Kinds(_)) => &pictured,
            None => &[],
        };
        let mut file = self.dump.as_ref().map(|dump| dump.create(case, self.times.len())).transpose()?;
        let mut raw = self.raw.as_deref().map(|path| Raw::create(path, case)).transpose()?;
        let mut slices = Vec::new();
        ensemble.watch(&self.times, shown, &mut |time, values, rows| {
            raw.iter_mut().for_each(|raw| raw.add(time, values));
            let by_rung = values.chunks(values.len() / courses.len());
            courses
                .iter_mut()
                .zip(by_rung)
                .for_each(|(course, values)| course.add(time, values, pictured.contains(&time)));
            slices.extend(
                rows.filter(|_| pictured.contains(&time))
                    .map(|rows| slices::slice(field, &case.facts.size, time, rows)),
            );
            file.iter_mut().zip(rows).for_each(|(file, rows)| file.add(time, rows));
        })?;
        let state_hash = hex(ensemble.state_hash(self.times[last])?);
        // Roundings may lead a real state astray.
        if case.facts.agreement.is_some() && !ensemble.is_sound()? {
            record.checks.push(broken_invariants(case, device));
            courses.clear();
        }
        for course in courses {
            let series = course.finish(device, &mut record.warnings)?;
            record.series.push(Series {
                state_hash: state_hash.clone(),
                t: self.times.clone(),
                slices: std::mem::take(&mut slices),
                ..series
            });
        }
        raw.map_or(Ok(()), Raw::finish).and(file.map_or(Ok(()), |file| file.finish()))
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
