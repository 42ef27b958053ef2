//! The physics: for each model its parameters, update rule, observables and exact results.
//!
//! A model knows no backend, no statistics and no file. To add one, write a module that implements [`Model`],
//! and list it in [`REGISTRY`].

mod assay;
pub mod fcc;
pub mod ising2d;
pub mod kpz;
mod model;
mod names;
mod params;
mod schemes;
mod seam;
mod sites;
mod study;
mod walk;

pub use assay::{Assay, assays};
pub use model::{
    About, Ensemble, Enumerated, Enumeration, Facts, Field, Model, Rows, SchemeEntry, Setup, Visitor, Watcher,
};
pub use names::unknown;
pub use params::{Domain, Key, Params, Setting, Value};
pub use study::{Equilibrium, Estimator, Formula, PowerLaw, Quantity, Study, Truth};

use spincheck_kernels::Result;

/// Every model.
pub static REGISTRY: &[&dyn Model] = &[&ising2d::Ising2d, &kpz::Kpz, &fcc::FccKmc];

/// The model of that name.
pub fn find(name: &str) -> Result<&'static dyn Model> {
    let found = REGISTRY.iter().copied().find(|model| model.about().name == name);
    found.ok_or_else(|| unknown("model", name, REGISTRY.iter().map(|model| model.about().name)))
}
