//! What criterion leaves in its folder, and what it prints.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use spincheck_reports::{Estimate, Unreadable};

use super::{Figure, Results, in_file, pattern, text};
use crate::{Result, stats};

#[derive(Deserialize)]
struct Benchmark {
    full_id: String,
}

#[derive(Deserialize)]
struct Estimates {
    mean: Statistic,
    slope: Option<Statistic>,
}

#[derive(Deserialize)]
struct Statistic {
    point_estimate: f64,
    standard_error: f64,
}

impl Estimates {
    /// The one that criterion itself shows.
    fn figure(self, name: &str) -> Result<Figure, Unreadable> {
        let Statistic { point_estimate, standard_error } = self.slope.unwrap_or(self.mean);
        Figure::of_time(name, point_estimate, standard_error / point_estimate)
    }
}

/// The latest results below `root`, or those of the baseline that it is, if its `files` are criterion's.
pub fn folder(root: &Path, files: &[PathBuf]) -> Result<Option<Results>> {
    let is_wanted = |folder: &Path| folder == root || folder.ends_with("new");
    let mut figures = Vec::new();
    for file in files.iter().filter(|file| file.ends_with("benchmark.json") && file.parent().is_some_and(is_wanted)) {
        let estimates = file.with_file_name("estimates.json");
        if estimates.exists() {
            let Benchmark { full_id } = serde_json::from_str(&text(file)?).map_err(|error| in_file(file, error))?;
            let found: Estimates =
                serde_json::from_str(&text(&estimates)?).map_err(|error| in_file(&estimates, error))?;
            figures.push(found.figure(&full_id).map_err(|error| in_file(&estimates, error))?);
        }
    }
    Ok((!figures.is_empty()).then(|| Results::new(figures)))
}

/// A name, on the same line or the one before, and three times with their units.
static PRINTED: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"([0-9.]+|NaN) (ps|ns|[µμu]s|ms|s)";
    pattern(&format!(r"^(\S.*?)\s+time: +\[{time} {time} {time}\]"))
});
/// A line of `--output-format bencher`, which Rust's own benchmarks print too.
static BENCHER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^test (.+?) +\.\.\. bench: +([0-9,.]+) ns/iter"));

/// One `estimates.json`, or what criterion printed, if a text is either.
pub fn parse(text: &str) -> Option<Result<Results, Unreadable>> {
    let printed = |found: Captures| {
        let [low, value, high] = [2, 4, 6].map(|group| {
            let unit = [("ps", 1e-3), ("ns", 1.0), ("ms", 1e6), ("s", 1e9)]
                .into_iter()
                .find(|unit| *unit.0 == found[group + 1]);
            found[group].parse().unwrap_or(f64::NAN) * unit.map_or(1e3, |unit| unit.1)
        });
        Figure::of_time(&found[1], value, stats::relative_error(Estimate { value, low, high }))
    };
    let of_bencher =
        |found: Captures| Figure::of_time(&found[1], found[2].replace(',', "").parse().unwrap_or(f64::NAN), 0.0);
    let figures: Vec<_> = match serde_json::from_str::<Estimates>(text) {
        Ok(estimates) => vec![estimates.figure("the benchmark")],
        Err(_) => PRINTED.captures_iter(text).map(printed).chain(BENCHER.captures_iter(text).map(of_bencher)).collect(),
    };
    (!figures.is_empty()).then(|| figures.into_iter().collect::<Result<_, _>>().map(Results::new))
}
