//! Gating stored results. Nothing pairs their timings, so all that varies between processes is noise.

use std::collections::HashMap;
use std::path::PathBuf;

use spincheck_reports::{Estimate, Gate, Outcome, Record, Remark, grouped};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::{Terms, changes};
use crate::stats::{PROCESS_NOISE, errors_for};
use crate::stored::{self, Figure, Results};
use crate::{Error, Result};

/// From so many cases of one backend on, those that got faster show the noise too. Beyond `MOST_SHOWN`, they show a real gain.
const CASES_TO_SHOW: usize = 6;
const MOST_SHOWN: f64 = 0.05;
/// The logarithm of a time may rise by so much for each share of the CPU that others take, since threads wait for each
/// other.
const CROWDING: f64 = 3.0;
/// The neighbours of a virtual machine show only in its ceiling. Where that moved by more than its own noise, a case
/// may have moved so many times as far.
const CEILING_NOISE: f64 = 0.05;
const CEILING_LEVER: f64 = 2.5;
/// The chance that a slowdown just beyond the threshold passes.
const MISS: f64 = 0.05;

/// Two sides, each a file or a folder. Each file is one process.
#[derive(Debug, Clone)]
pub struct Records {
    /// The base, and the new.
    pub paths: [PathBuf; 2],
    /// The least standard deviation of a time between processes.
    pub noise: f64,
    /// Whether the hardware may differ.
    pub any_hardware: bool,
}

impl Records {
    /// With the default noise, on one machine.
    pub fn new(base: impl Into<PathBuf>, new: impl Into<PathBuf>) -> Self {
        Self { paths: [base.into(), new.into()], noise: PROCESS_NOISE, any_hardware: false }
    }

    fn read(&self, warnings: &mut Vec<Remark>) -> Result<[Vec<Results>; 2]> {
        let sides = [stored::results(&self.paths[0])?, stored::results(&self.paths[1])?];
        if let Some(Remark { subject, reason }) = sides.iter().flatten().find_map(stored::unfinished) {
            return Err(Error::Input(format!("{subject}: {reason}; repeat its command to go on with it")));
        } else if !self.any_hardware {
            stored::check_hardware(sides.iter().flatten(), "use compare, or --any-hardware")?;
        }
        let unnamed = sides.iter().flatten().find(|(_, results)| results.hardware.is_empty());
        warnings.extend(unnamed.map(|(file, _)| {
            Remark::new(file.display(), "it does not name its hardware, so that is taken to be the same")
        }));
        let keep = |(_, results): (_, Results)| if self.any_hardware { on_any_cpu(results) } else { results };
        Ok(sides.map(|side| side.into_iter().map(keep).collect()))
    }
}

/// The cases that took the whole CPU then have the same name on any machine.
fn on_any_cpu(results: Results) -> Results {
    let Some(whole) = results.hardware.get(stored::CORES).cloned() else { return results };
    let mut record = results.record;
    let timed = record.timings.iter_mut().map(|timing| &mut timing.case);
    let others = record
        .checks
        .iter_mut()
        .map(|check| &mut check.case)
        .chain(record.series.iter_mut().map(|series| &mut series.case));
    for case in timed.chain(others) {
        case.simd.take_if(|simd| whole == format!("{} threads, {simd}", case.threads));
    }
    record.into()
}

/// One case, as each process of each side timed it.
struct Matched<'a>([Vec<&'a Figure>; 2]);

impl Matched<'_> {
    fn means(&self, of: impl Fn(&Figure) -> f64) -> [f64; 2] {
        self.0.each_ref().map(|side| side.iter().map(|figure| of(figure)).mean())
    }

    fn change(&self) -> f64 {
        self.means(Figure::log_time)[1] - self.means(Figure::log_time)[0]
    }

    /// Its standard error, if a process has at least so much `noise`.
    fn error(&self, noise: f64) -> f64 {
        let variance = |side: &Vec<&Figure>| {
            let assumed = noise * noise + side.iter().map(|figure| figure.error.powi(2)).mean();
            assumed.max(side.iter().map(|figure| figure.log_time()).variance()) / side.len() as f64
        };
        self.0.iter().map(variance).sum::<f64>().sqrt()
    }

    /// How much slower the machine alone may have made the new side, and how much faster.
    fn machine_bounds(&self) -> [f64; 2] {
        let ([before, after], ceilings) =
            (self.means(|figure| figure.interference), self.means(|figure| figure.ceiling.unwrap_or(f64::NAN).ln()));
        [1.0, -1.0].map(|sign| {
            let fall = sign * (ceilings[0] - ceilings[1]) - CEILING_NOISE;
            (sign * CROWDING * (after - before)).max(CEILING_LEVER * fall).max(0.0)
        })
    }

    fn judge(&self, error: f64, alpha: f64, terms: &Terms) -> Gate {
        let (value, threshold, [slower, faster]) = (self.change(), terms.threshold.ln_1p(), self.machine_bounds());
        // A measurement does not vary from itself.
        let error = if self.0[0] == self.0[1] { 0.0 } else { error };
        let (low, high) = (value - errors_for(alpha) * error - slower, value + errors_for(MISS) * error + faster);
        let outcome = match (low > threshold, high <= threshold) {
            (true, _) => Outcome::Regression,
            (_, true) => Outcome::Pass,
            _ => Outcome::Inconclusive,
        };
        let figures = self.means(|figure| figure.value.ln()).map(f64::exp);
        let mut gate = terms.of_speed(self.0[0][0], figures, outcome, Some(Estimate { value, low, high }));
        if outcome == Outcome::Inconclusive {
            gate.reason += if slower.max(faster) > error {
                "; the machine was busier on one side, or its ceiling lower"
            } else {
                "; more records would tell"
            };
        }
        gate
    }
}

/// Each case of a side. A copy of a measurement is no second one.
fn cases(side: &[Results]) -> Vec<(String, Vec<&Figure>)> {
    let mut cases = grouped(side.iter().flat_map(|results| &results.figures), |figure| figure.name.clone());
    for (_, figures) in &mut cases {
        figures.sort_by(|a, b| a.value.total_cmp(&b.value));
        figures.dedup();
    }
    cases
}

/// Compares all that the two sides have stored.
pub fn gate_records(records: &Records, terms: &Terms) -> Result<Record> {
    let mut warnings = Vec::new();
    let [base, new] = records.read(&mut warnings)?;
    if !changes::overlap(&base, &new) {
        let [base, new] = records.paths.each_ref().map(|path| path.display());
        return Err(Error::Input(format!(
            "{base} and {new} have no case in common; time the same cases on both sides"
        )));
    }
    let mut news: HashMap<_, _> = cases(&new).into_iter().collect();
    let matched: Vec<_> =
        cases(&base).into_iter().filter_map(|(name, figures)| Some(Matched([figures, news.remove(&name)?]))).collect();
    let alpha = terms.alpha / matched.len() as f64;
    let judge_all = |(_, cases): (String, Vec<&Matched>)| {
        // One normal value in six lies over a standard deviation below the mean.
        let shown = -Data::new(cases.iter().map(|case| case.change()).collect::<Vec<_>>()).quantile(0.16);
        let shown = if cases.len() < CASES_TO_SHOW { 0.0 } else { shown.min(MOST_SHOWN) };
        cases.iter().map(|case| case.judge(case.error(records.noise).max(shown), alpha, terms)).collect::<Vec<_>>()
    };
    let speeds = grouped(&matched, |case| case.0[0][0].backend.clone()).into_iter().flat_map(judge_all);
    let (others, cautions) = changes::between(&base, &new);
    let mut record = terms.record(speeds.chain(others).collect(), [warnings, cautions].concat());
    record.failures = changes::failures(&base, &new);
    let mut added: Vec<_> = news.into_keys().collect();
    added.sort();
    record.skipped = added.into_iter().map(|name| Remark::new(name, "the base lacks it")).collect();
    Ok(record)
}
