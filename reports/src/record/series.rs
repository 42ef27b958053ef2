//! What `sim` records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Measured};

/// Sites drawn with a letter each. A space is no site.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// What it shows.
    pub title: String,
    /// From y = 0 on.
    pub rows: Vec<String>,
    /// What letters stand for. Digits are shades, from the lowest value to the highest.
    pub legend: Vec<(char, String)>,
}

/// The course of one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    /// What ran.
    pub case: Case,
    /// Of all runs, at the last time.
    pub state_hash: String,
    /// The times of measurement.
    pub t: Vec<u64>,
    /// Each observable at those times.
    pub observables: BTreeMap<String, Curve>,
    /// Time averages take the measurements after this time.
    pub discard: Option<u64>,
    /// What follows from time averages, if `discard` is given.
    pub averages: BTreeMap<String, Measured>,
    /// With those, of a glass: the probability density of the overlap's size, at even steps from 0 to 1.
    pub distribution: Curve,
    /// The integrated autocorrelation time of each of those, in steps, where the series was long enough to tell.
    pub autocorrelation_times: BTreeMap<String, f64>,
    /// Effective exponents, decade by decade, the latest first.
    pub exponents: Vec<Exponent>,
    /// The density in each layer, at up to four of the times, if the model has one.
    pub profiles: Vec<Profile>,
    /// A slice of the first run at those times.
    pub slices: Vec<Picture>,
}

/// A density against place, at one time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Profile {
    pub t: u64,
    pub density: Curve,
}

/// An exponent fitted over a window of time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exponent {
    /// Its name.
    pub name: String,
    /// The first and the last time of the fit.
    pub window: [u64; 2],
    /// With its jackknife error over runs.
    pub value: Measured,
}

/// Means and standard errors over runs, in line with [`Series::t`] or with a profile's layers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Curve {
    pub mean: Vec<Option<f64>>,
    pub error: Vec<Option<f64>>,
}

impl Curve {
    /// Adds a point.
    pub fn push(&mut self, Measured { mean, error }: Measured) {
        self.mean.push(mean);
        self.error.push(error);
    }
}
