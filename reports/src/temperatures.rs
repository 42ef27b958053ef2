//! Time averages against temperature, and where the Binder ratios of two sizes cross.

use crate::numbers::{digits, measured};
use crate::tables::{Table, grouped};
use crate::{Case, Measured, Param, Record, Series};

/// The series of one size that differ only in their temperature.
pub(crate) struct Scan<'a> {
    pub case: &'a Case,
    pub series: Vec<&'a Series>,
}

pub(crate) fn number(case: &Case, key: &str) -> Option<f64> {
    if let Some(&Param::Number(number)) = case.params.get(key) { Some(number) } else { None }
}

/// What is simulated, but for its size, how much of it, and any `more` keys.
pub(crate) fn family(case: &Case, more: &[&str]) -> String {
    let hidden =
        ["T", "temperatures", "samples"].iter().chain(more).map(|&key| key.into()).chain(case.untouched.clone());
    format!("{} {}{} {}", case.model, case.scheme, case.under(), case.settings_without(&hidden.collect::<Vec<_>>()))
}

impl Scan<'_> {
    /// Each temperature that has an average, with its mean and its error, ascending.
    pub fn of(&self, average: &str) -> Vec<[f64; 3]> {
        let point = |series: &&Series| {
            let Measured { mean, error } = *series.averages.get(average)?;
            Some([number(&series.case, "T")?, mean?, error?])
        };
        let mut points: Vec<_> = self.series.iter().filter_map(point).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points
    }
}

/// Each family with its scans, from the smallest size on.
pub(crate) fn scans(record: &Record) -> Vec<(String, Vec<Scan<'_>>)> {
    let averaged =
        record.series.iter().filter(|series| !series.averages.is_empty() && number(&series.case, "T").is_some());
    let by_size = |(title, series): (String, Vec<_>)| {
        let sizes =
            grouped(series, |series: &Series| series.case.edges()).into_iter().filter(|(_, series)| series.len() > 1);
        let mut scans: Vec<_> = sizes.map(|(_, series)| Scan { case: &series[0].case, series }).collect();
        scans.sort_by_key(|scan| &scan.case.size);
        (!scans.is_empty()).then_some((title, scans))
    };
    grouped(averaged, |series| family(&series.case, &[])).into_iter().filter_map(by_size).collect()
}

/// Where the larger system's Binder ratio falls below the smaller one's, by a line through the temperatures around that.
///
/// It counts only if the two differ by two errors on either side. The rungs of a ladder are far from independent, so the
/// error is that of one of them.
pub(crate) fn crossing(small: &Scan, large: &Scan) -> Option<Measured> {
    let smaller = small.of("binder");
    let gap = |[temperature, mean, error]: [f64; 3]| {
        let other = smaller.iter().find(|other| other[0] == temperature)?;
        Some([temperature, mean - other[1], error.hypot(other[2])])
    };
    let gaps: Vec<_> = large.of("binder").into_iter().filter_map(gap).collect();
    let first = gaps.iter().rposition(|[_, gap, error]| *gap > 2.0 * error)?;
    let last = first + gaps[first..].iter().position(|[_, gap, error]| *gap < -2.0 * error)?;
    let (near, count) = (&gaps[first..=last], (last - first + 1) as f64);
    let [temperature, gap, error] = [0, 1, 2].map(|column| near.iter().map(|point| point[column]).sum::<f64>() / count);
    let moment =
        |of: &dyn Fn(&[f64; 3]) -> f64| near.iter().map(|point| (point[0] - temperature) * of(point)).sum::<f64>();
    let slope = moment(&|point| point[1] - gap) / moment(&|point| point[0] - temperature);
    Some(Measured { mean: Some(temperature - gap / slope), error: Some(error / slope.abs()) })
}

/// The last crossing, with its distance from the one before as one more error. Crossings close in as a high power of the
/// size, so that is more than they have left to go.
fn limit(scans: &[Scan]) -> Option<Measured> {
    let [small, middle, large] = scans.last_chunk()?;
    let (before, last) = (crossing(small, middle)?, crossing(middle, large)?);
    Some(Measured { error: Some(last.error?.hypot(last.mean? - before.mean?)), ..last })
}

pub(crate) fn crossings(record: &Record) -> Table {
    let mut rows = Vec::new();
    for (title, scans) in scans(record) {
        let row = |pair: &[Scan]| {
            let found = crossing(&pair[0], &pair[1]).map_or("none is shown".into(), measured);
            vec![title.clone(), format!("{} and {}", pair[0].case.edges(), pair[1].case.edges()), found]
        };
        rows.extend(scans.windows(2).map(row));
        rows.extend(limit(&scans).map(|found| vec![title.clone(), "in the limit".into(), measured(found)]));
    }
    Table::new("Crossings of the Binder ratio", &["case", "sizes", "T"], rows)
}

/// In place of the series themselves, if those are a ladder's.
pub(crate) fn ladders(record: &Record) -> Vec<Table> {
    let table = |(title, rungs): (String, Vec<&Series>)| {
        let averaged = rungs
            .iter()
            .max_by_key(|series| series.averages.len())
            .map(|series| series.averages.keys())
            .unwrap_or_default();
        let is_last = |name: &&String| rungs.iter().all(|series| !series.averages.contains_key(*name));
        let names: Vec<_> = averaged.chain(rungs[0].observables.keys().filter(is_last)).collect();
        let cell = |series: &Series, name: &String| match (series.averages.get(name), series.observables.get(name)) {
            (Some(&average), _) => measured(average),
            (_, Some(curve)) if is_last(&name) => {
                measured(Measured { mean: curve.mean[series.t.len() - 1], error: curve.error[series.t.len() - 1] })
            }
            _ => String::new(),
        };
        let row = |series: &&Series| {
            [digits(number(&series.case, "T").unwrap_or_default(), 6)]
                .into_iter()
                .chain(names.iter().map(|name| cell(series, name)))
                .collect()
        };
        let header: Vec<_> = ["T"].into_iter().chain(names.iter().map(|name| name.as_str())).collect();
        Table::new(title, &header, rungs.iter().map(row))
    };
    let title = |series: &Series| {
        let (case, last) = (&series.case, series.t[series.t.len() - 1]);
        let when = series
            .discard
            .filter(|_| !series.averages.is_empty())
            .map_or(format!("at t = {last}"), |discard| format!("averaged from t = {discard} to {last}"));
        format!(
            "{}, {}, {when}, on {}; seed {}, state hash {}",
            family(case, &[]),
            case.systems(),
            case.engine(),
            case.seed,
            series.state_hash
        )
    };
    grouped(record.series.iter().filter(|series| is_rung(series)), title).into_iter().map(table).collect()
}

pub(crate) fn is_rung(series: &Series) -> bool {
    matches!(series.case.params.get("temperatures"), Some(Param::List(ladder)) if !ladder.is_empty())
}
