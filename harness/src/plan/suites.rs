//! The built-in plans.

use super::Plan;
use crate::Result;

const QUICK: &str = include_str!("../../suites/quick.toml");
const STANDARD: &str = include_str!("../../suites/standard.toml");
const FULL: &str = include_str!("../../suites/full.toml");
const SCHEMES: &str = include_str!("../../suites/schemes.toml");
const GENERATORS: &str = include_str!("../../suites/generators.toml");
const CALIBRATION: &str = include_str!("../../suites/calibration.toml");

/// A built-in plan.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Suite {
    /// Every model, timed and checked, in about 90 seconds on two cores
    Quick,
    /// That, and longer timings of every scheme at larger sizes, for comparing hardware
    Standard,
    /// That, the two below, the largest sizes, and each size of work-group
    Full,
    /// The speed and the bias of every scheme of kpz
    Schemes,
    /// The quality and the cost of every random number generator
    Generators,
    /// The clean cases and graded faults of `calibrate`
    #[value(skip)]
    Calibration,
}

impl Suite {
    /// Its TOML.
    pub fn text(self) -> String {
        match self {
            Self::Quick => QUICK.into(),
            Self::Standard => [QUICK, STANDARD].concat(),
            Self::Full => [QUICK, STANDARD, FULL, SCHEMES, GENERATORS].concat(),
            Self::Schemes => SCHEMES.into(),
            Self::Generators => GENERATORS.into(),
            Self::Calibration => CALIBRATION.into(),
        }
    }

    /// Its jobs.
    pub fn plan(self) -> Result<Plan> {
        Plan::parse(&self.text())
    }
}
