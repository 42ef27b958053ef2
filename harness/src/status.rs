//! The exit status.

use spincheck_reports::{Expected, Record, Verdict};

use crate::Error;

/// How a command ended. The first that applies counts, in the order given here.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The command or its plan is wrong.
    BadInput = 2,
    /// A bias was found, or a control slipped through.
    Finding = 1,
    /// Something that was asked for could not run.
    CouldNotRun = 4,
    /// A check was left open.
    Inconclusive = 3,
    /// All is well.
    Success = 0,
}

impl Status {
    /// The status of a command that made this record.
    pub fn of(record: &Record) -> Self {
        let is_open = |(expected, verdict)| expected == Expected::Pass && verdict == Verdict::Inconclusive;
        if record.verdicts().any(|(expected, verdict)| expected.is_upset_by(verdict))
            || record.calibrations.iter().any(|found| found.too_many_alarms)
        {
            Self::Finding
        } else if !record.failures.is_empty() {
            Self::CouldNotRun
        } else if record.verdicts().any(is_open) {
            Self::Inconclusive
        } else {
            Self::Success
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
