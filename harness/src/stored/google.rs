//! The JSON of Google Benchmark. Its real time counts, and its repetitions are samples within one process.

use serde::Deserialize;
use serde_json::Value;
use spincheck_reports::{Unreadable, grouped};
use statrs::statistics::{Data, Median};

use super::{Figure, Results};
use crate::stats::mean_and_error;

#[derive(Deserialize)]
struct Output {
    #[serde(default)]
    context: Value,
    benchmarks: Vec<Run>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Run {
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    repetitions: f64,
    real_time: Option<f64>,
    time_unit: Option<String>,
    error_occurred: bool,
    skipped: bool,
}

impl Run {
    fn nanoseconds(&self) -> f64 {
        let unit = match self.time_unit.as_deref() {
            None | Some("ns") => 1.0,
            Some("us") => 1e3,
            Some("ms") => 1e6,
            Some("s") => 1e9,
            Some(_) => f64::NAN,
        };
        self.real_time.unwrap_or(f64::NAN) * unit
    }
}

/// A benchmark that failed or was skipped has no figure, and nor has a fit of complexity.
fn figure((name, runs): (String, Vec<&Run>)) -> Option<Result<Figure, Unreadable>> {
    if runs.iter().any(|run| run.error_occurred || run.skipped) {
        return None;
    }
    let times: Vec<_> = runs.iter().filter(|run| run.aggregate_name.is_none()).map(|run| run.nanoseconds()).collect();
    let aggregate = |kind| runs.iter().find(|run| run.aggregate_name.as_deref() == Some(kind));
    let (time, error) = if times.is_empty() {
        let error = aggregate("stddev").map_or(0.0, |run| run.nanoseconds() / run.repetitions.max(1.0).sqrt());
        (aggregate("median").or(aggregate("mean"))?.nanoseconds(), error)
    } else {
        let all = mean_and_error(times.iter().copied());
        (if all.mean.is_finite() { Data::new(times).median() } else { all.mean }, all.error)
    };
    Some(Figure::of_time(&name, time, error / time))
}

/// If a text is that.
pub fn parse(text: &str) -> Option<Result<Results, Unreadable>> {
    let Output { context, benchmarks } = serde_json::from_str(text).ok()?;
    let runs = grouped(&benchmarks, |run| run.run_name.as_ref().unwrap_or(&run.name).clone());
    let sizes = context["caches"].as_array().map(|caches| caches.iter().map(|cache| cache["size"].clone()).collect());
    let parts = [("number of CPUs", context.get("num_cpus").cloned()), ("size of the caches", sizes)];
    let hardware = parts.into_iter().filter_map(|(part, value)| Some((part.into(), value?.to_string()))).collect();
    Some(runs.into_iter().filter_map(figure).collect::<Result<_, _>>().map(|figures| Results {
        figures,
        hardware,
        ..Results::default()
    }))
}
