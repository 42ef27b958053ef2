//! The models and the schemes that can be named: those built in, and those that a program adds.

use std::sync::{PoisonError, RwLock};

use spincheck_kernels::grid::{AnyTiling, Tiling};
use spincheck_kernels::{Error, Result};

use crate::{Model, fcc, ising2d, kpz, spins, unknown};

static BUILT_IN: &[&dyn Model] = &[
    &ising2d::Ising2d,
    &spins::ISING3D,
    &spins::J1J2,
    &spins::EA_PMJ,
    &spins::EA_GAUSS,
    &spins::HEISENBERG,
    &kpz::Kpz,
    &fcc::FccKmc,
];
static ADDED: RwLock<Added> = RwLock::new(Added { models: Vec::new(), schemes: Vec::new() });

/// What the program has registered.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Added {
    pub models: Vec<&'static dyn Model>,
    pub schemes: Vec<AnyTiling>,
}

/// A copy of that.
pub fn added() -> Added {
    ADDED.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Every model.
pub fn models() -> Vec<&'static dyn Model> {
    [BUILT_IN, &added().models].concat()
}

/// The model of that name.
pub fn find(name: &str) -> Result<&'static dyn Model> {
    let found = models().into_iter().find(|model| model.about().name == name);
    found.ok_or_else(|| unknown("model", name, models().into_iter().map(|model| model.about().name)))
}

fn check_name(name: &str, mut built_in: impl Iterator<Item = &'static str>) -> Result<()> {
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
        return Err(Error::Input(format!("`{name}` cannot be registered; a name has letters, digits, - and _")));
    } else if built_in.any(|taken| taken == name) {
        return Err(Error::Input(format!("`{name}` is built in; register yours under another name")));
    }
    Ok(())
}

/// Adds a model for the rest of the process, in place of any that was added under its name.
pub fn register_model(model: &'static dyn Model) -> Result<()> {
    let name = model.about().name;
    check_name(name, BUILT_IN.iter().map(|model| model.about().name))?;
    let models = &mut ADDED.write().unwrap_or_else(PoisonError::into_inner).models;
    models.retain(|other| other.about().name != name);
    models.push(model);
    Ok(())
}

/// The same for a scheme, which every model that has `tiled` then has too.
pub fn register_scheme<T: Tiling>(tiling: &'static T) -> Result<()> {
    check_name(T::NAME, BUILT_IN.iter().flat_map(|model| model.about().schemes).map(|scheme| scheme.name))?;
    let schemes = &mut ADDED.write().unwrap_or_else(PoisonError::into_inner).schemes;
    schemes.retain(|other| other.name != T::NAME);
    schemes.push(AnyTiling::new(tiling));
    Ok(())
}
