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

/// A timing and a check of each model that the program has added, and of each added scheme on every model that
/// can be checked for seams.
fn added_jobs() -> String {
    let added = spincheck_models::added();
    let has_seams = |about: &&spincheck_models::About| about.kinetic_checks.contains(&"seam");
    let all: Vec<_> = spincheck_models::models()
        .iter()
        .map(|model| model.about())
        .filter(has_seams)
        .map(|about| about.name)
        .collect();
    let models = added.models.iter().map(|model| format!("model = {:?}", model.about().name));
    let schemes = added.schemes.iter().map(|scheme| format!("model = {all:?}\nscheme = {:?}", scheme.name));
    models.chain(schemes).map(|case| format!("\n[[bench]]\n{case}\n[[check]]\n{case}\n")).collect()
}

impl Suite {
    /// Its TOML.
    pub fn text(self) -> String {
        let quick = [QUICK, &added_jobs()].concat();
        match self {
            Self::Quick => quick,
            Self::Standard => [&quick, STANDARD].concat(),
            Self::Full => [&quick, STANDARD, FULL, SCHEMES, GENERATORS].concat(),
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
