//! The physics: for each model its parameters, update rule, observables and exact results.
//!
//! A model knows no backend, no statistics and no file. To add one, implement [`LatticeModel`] or, for full control,
//! [`Model`], and [register](register_model) it.

mod assay;
mod bonds;
pub mod fcc;
pub mod ising2d;
pub mod kpz;
mod labelled;
mod model;
mod names;
mod params;
mod registry;
mod schemes;
mod seam;
mod sites;
pub mod spins;
mod study;
mod walk;

pub use assay::{Assay, assays};
pub use bonds::{Bond, BondFile};
pub use labelled::LatticeModel;
pub use model::{
    About, Agreement, Crowd, Ensemble, Enumerated, Enumeration, Facts, Field, Model, ROUND_TRIPS, Rows, SchemeEntry,
    Setup, Visitor, Watcher,
};
pub use names::unknown;
pub use params::{Domain, Key, Params, ReadBonds, Setting, Value};
pub use registry::{Added, added, find, models, register_model, register_scheme};
pub use study::{Equilibrium, Estimator, Formula, PowerLaw, Quantity, Study, Truth};
