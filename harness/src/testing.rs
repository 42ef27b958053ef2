//! Verdicts in other crates' tests.

use clap::Parser;
use spincheck_reports::{Verdict, text};

use crate::plan::{CheckSpec, Job};
use crate::{Settings, prepare};

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Line {
    #[command(flatten)]
    spec: CheckSpec,
}

/// Runs `spincheck check` with these options in this process, and panics with its output unless it comes to `wanted`:
/// to `Biased` if any check does, and to `Pass` if all do. Without `--seed`, each call draws another.
///
/// ```
/// # use spincheck::reports::Verdict;
/// spincheck::assert_verdict("--model kpz --scheme tiled --check growth --backend cpu --seed 1", Verdict::Biased);
/// ```
#[track_caller]
pub fn assert_verdict(options: &str, wanted: Verdict) {
    let Line { spec } = Line::try_parse_from(options.split_whitespace()).unwrap_or_else(|error| panic!("{error}"));
    let prepared = prepare(&Job::Check(spec).into(), &Settings::default());
    let record = prepared.unwrap_or_else(|error| panic!("{options}: {error}")).run(drop);
    assert!(record.failures.is_empty(), "{options} could not run: {:?}", record.failures);
    let has = |verdict: &Verdict| record.checks.iter().any(|check| check.verdict == *verdict);
    let found = [Verdict::Biased, Verdict::Inconclusive, Verdict::Pass].into_iter().find(has).unwrap_or_default();
    assert!(found == wanted, "{options} should be {wanted}, and is {found}\n{}", text(&record));
}
