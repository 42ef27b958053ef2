//! The exit status.

use spincheck_reports::{Outcome, Record};

use crate::Error;

/// How a command ended. The first that applies counts, in the order given here.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The command or its plan is wrong.
    BadInput = 2,
    /// A bias or a regression was found, or a control slipped through.
    Finding = 1,
    /// Something that was asked for could not run.
    CouldNotRun = 4,
    /// A check or a gate was left open.
    Inconclusive = 3,
    /// All is well.
    Success = 0,
}

impl Status {
    /// The status of a command that made this record.
    pub fn of(record: &Record) -> Self {
        let checks = record.verdicts().map(|(expected, verdict)| expected.outcome(verdict));
        match checks.chain(record.gates.iter().map(|gate| gate.counts_as)).max() {
            Some(Outcome::Regression) => Self::Finding,
            _ if record.calibrations.iter().any(|found| found.too_many_alarms) => Self::Finding,
            _ if !record.failures.is_empty() => Self::CouldNotRun,
            Some(Outcome::Inconclusive) => Self::Inconclusive,
            _ => Self::Success,
        }
    }
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error {
            Error::Input(_) => Self::BadInput,
            Error::Device(_) => Self::CouldNotRun,
        }
    }
}
