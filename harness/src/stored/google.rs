//! What Google Benchmark writes. Its real time counts, and its repetitions are samples within one process.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use spincheck_reports::{Record, Remark, Unreadable, grouped};
use statrs::statistics::{Data, Median};

use super::{Figure, Results, pattern};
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
    error_message: String,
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

/// Its JSON has these where a counter is undefined.
static NO_NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r": -?(NaN|Infinity)(,?)$"));
/// A row of its table, and one of its CSV.
static ROWS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let [name, time, unit] =
        [r"(?<name>\S.*?)(_(?<kind>mean|median|stddev))?", r"(?<time>[0-9.e+-]+)", "(?<unit>[num]?s)"];
    [
        format!(r"^{name} +{time} {unit} +\S+ [num]?s +(?<count>\d+)"),
        format!(r#"^"{name}",(?<count>\d+),{time},[^,]*,{unit},"#),
    ]
    .map(|row| pattern(&row))
});

fn printed(text: &str) -> Option<Output> {
    let run = |row: Captures| Run {
        name: row["name"].into(),
        aggregate_name: row.name("kind").map(|kind| kind.as_str().into()),
        repetitions: row["count"].parse().unwrap_or(1.0),
        real_time: row["time"].parse().ok(),
        time_unit: Some(row["unit"].into()),
        ..Run::default()
    };
    let has_header = ["  Iterations", "name,iterations,real_time"].iter().any(|header| text.contains(header));
    let benchmarks: Vec<_> =
        ROWS.iter().filter(|_| has_header).flat_map(|row| row.captures_iter(text)).map(run).collect();
    (!benchmarks.is_empty()).then_some(Output { context: Value::Null, benchmarks })
}

/// If a text is its JSON, its table or its CSV.
pub fn parse(text: &str) -> Option<Result<Results, Unreadable>> {
    let json = serde_json::from_str(&NO_NUMBERS.replace_all(text, ": null$2"));
    let Output { context, benchmarks } = json.ok().or_else(|| printed(text))?;
    let runs = grouped(&benchmarks, |run| run.run_name.as_ref().unwrap_or(&run.name).clone());
    let failed =
        benchmarks.iter().filter(|run| run.error_occurred).map(|run| Remark::new(&run.name, &run.error_message));
    let record = Record { failures: failed.collect(), ..Record::default() };
    let sizes = context["caches"].as_array().map(|caches| caches.iter().map(|cache| cache["size"].clone()).collect());
    let parts = [("number of CPUs", context.get("num_cpus").cloned()), ("size of the caches", sizes)];
    let hardware = parts.into_iter().filter_map(|(part, value)| Some((part.into(), value?.to_string()))).collect();
    Some(runs.into_iter().filter_map(figure).collect::<Result<_, _>>().map(|figures| Results {
        hardware,
        record,
        ..Results::new(figures)
    }))
}
