//! JUnit XML: a finding is a failure, a job that could not run an error, and what is left open is skipped.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{Outcome, Record};

pub(super) fn report(record: &Record) -> Option<String> {
    let judged = |outcome| match outcome {
        Outcome::Pass => TestCaseStatus::success(),
        Outcome::Inconclusive => TestCaseStatus::skipped(),
        Outcome::Regression => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let gates = record
        .gates
        .iter()
        .map(|gate| (format!("{}: {}", gate.aspect, gate.name), judged(gate.counts_as), gate.reason.clone()));
    let checks = record.checks.iter().map(|check| {
        let name = format!("{}: {}", check.check, record.name_of(&check.case));
        (name, judged(check.expected.outcome(check.verdict)), format!("{}: {}", check.verdict, check.reason))
    });
    let streams = record.streams.iter().map(|found| {
        let name = format!("{} ({}): {}", found.test, found.group, found.rng);
        (name, judged(found.expected.outcome(found.verdict)), format!("{}: {}", found.verdict, found.reason))
    });
    let audits = record.audits.iter().map(|audit| {
        let name = format!("{}: {}", audit.test, audit.files);
        (name, judged(audit.expected.outcome(audit.verdict)), format!("{}: {}", audit.verdict, audit.reason))
    });
    let calibrations = record.calibrations.iter().map(|found| {
        let outcome = if found.too_many_alarms { Outcome::Regression } else { Outcome::Pass };
        (record.name_of(&found.case), judged(outcome), format!("the share of alarms is {}", found.alarms.value))
    });
    let timings = record.timings.iter().map(|timing| {
        (record.name_of(&timing.case), TestCaseStatus::success(), format!("{:e} updates/s", timing.updates_per_s.value))
    });
    let failures = record.failures.iter().map(|failure| {
        (failure.subject.clone(), TestCaseStatus::non_success(NonSuccessKind::Error), failure.reason.clone())
    });
    let suites = [
        suite("gate", gates),
        suite("check", checks),
        suite("rng", streams),
        suite("audit", audits),
        suite("calibrate", calibrations),
        suite("bench", timings),
        suite("could not run", failures),
    ];
    let mut report = Report::new("spincheck");
    report.add_test_suites(suites.into_iter().filter(|suite| !suite.test_cases.is_empty()));
    (!report.test_suites.is_empty())
        .then(|| crate::xml::writable(&report.to_string().expect("a string takes any text")))
}

fn suite(title: &str, tests: impl Iterator<Item = (String, TestCaseStatus, String)>) -> TestSuite {
    let mut suite = TestSuite::new(title);
    for (name, mut status, grounds) in tests {
        status.set_message(&grounds);
        let mut test = TestCase::new(name, status);
        test.set_classname(format!("spincheck.{title}")).set_system_out(grounds);
        suite.add_test_case(test);
    }
    suite
}
