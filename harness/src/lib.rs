//! Times parallel simulations, and tests them for the bias that domain decomposition causes.
//!
//! Data flows one way: a [`Plan`] is resolved into cases, these run on devices, and their samples become the
//! timings, verdicts and series of a [`Record`](reports::Record).
//!
//! ```
//! use spincheck::{Plan, Settings, Status};
//!
//! let plan = Plan::parse("[[sim]]\nmodel = 'ising2d'\nbackend = 'cpu'\nruns = 8\nat = [10, 20]")?;
//! let record = spincheck::prepare(&plan, &Settings::default())?.run(|_progress| ());
//! assert_eq!(record.series[0].t, [10, 20]);
//! assert_eq!(Status::of(&record), Status::Success);
//! # Ok::<(), spincheck::Error>(())
//! ```

pub mod audit;
mod calibration;
mod case;
mod catalogue;
pub mod cli;
pub mod comparison;
mod devices;
pub mod gate;
mod jobs;
mod machine;
pub mod plan;
pub mod rng;
mod runner;
mod stats;
mod status;
mod stored;
mod testing;

pub use plan::Plan;
pub use runner::{Prepared, Settings, prepare};
pub use spincheck_kernels::{Error, Result};
pub use spincheck_models::{register_model, register_scheme};
pub use status::Status;
pub use testing::assert_verdict;
pub use {spincheck_kernels as kernels, spincheck_models as models, spincheck_reports as reports};
