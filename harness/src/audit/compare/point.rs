//! One figure on both sides, and the verdict on it.

use spincheck_reports::{Difference, Estimate, Verdict};

use super::gauge::is_ripple;
use super::side::Column;
use crate::stats::Measurement;

/// The share within which a bias must be confined, unless another is asked for.
const RESOLUTION: f64 = 0.02;
/// A figure is compared by ratio if it lies so many of its standard deviations from zero.
const CLEAR_OF_ZERO: f64 = 2.0;
/// What programs lose in printing six digits.
pub const PRINTING: f64 = 1e-5;

/// A column on both sides.
#[derive(Clone)]
pub struct Pair<'a> {
    pub own: Column<'a>,
    pub other: Column<'a>,
    /// Whether a pass needs it to be resolved.
    pub is_main: bool,
}

#[derive(Clone)]
pub struct Point {
    /// The index of its pair.
    pub pair: usize,
    pub name: String,
    /// None for an average over time.
    pub time: Option<f64>,
    pub own: Measurement,
    pub other: Measurement,
    /// Of one run or one measurement.
    pub deviation: f64,
    /// The half width of the interval of the difference, or why there is none.
    pub margin: Result<f64, &'static str>,
    /// How far down and up the difference might yet move, if runs have not quite settled.
    pub leeway: [f64; 2],
    /// Whether neither side leaves it to chance.
    pub is_fixed: bool,
    pub is_main: bool,
}

/// What points are held to.
#[derive(Clone, Copy)]
pub struct Standard {
    pub tolerance: f64,
    pub resolution: Option<f64>,
}

impl Point {
    pub fn difference(&self) -> f64 {
        self.own.mean - self.other.mean
    }

    pub fn is_relative(&self) -> bool {
        self.other.mean.abs() > CLEAR_OF_ZERO * self.deviation || is_ripple(&self.name)
    }

    /// Whether the sides are the same within the margin and some share more, if that is known.
    pub fn agrees(&self, slack: f64) -> Option<bool> {
        let margin = if self.is_fixed { PRINTING * self.other.mean.abs() } else { self.margin.ok()? };
        Some(self.difference().abs() <= margin + slack * self.other.mean.abs())
    }

    /// The largest difference that passes. What is noisy by nature need only be confined to a part of its scatter.
    pub fn allowed(&self, Standard { tolerance, resolution }: Standard) -> f64 {
        let scatter = self.deviation * if self.time.is_some() { 1.0 } else { 0.25 };
        let scatter = if resolution.is_none() || !self.is_relative() { scatter } else { 0.0 };
        scatter.max(resolution.unwrap_or(RESOLUTION).max(tolerance) * self.other.mean.abs())
    }

    /// How far the interval reaches, in units of what a pass allows.
    pub fn reach(&self, standard: Standard) -> f64 {
        self.margin.map_or(f64::INFINITY, |margin| (self.difference().abs() + margin) / self.allowed(standard))
    }

    /// By how many margins the difference lies beyond the tolerance, once the sides have moved all they might.
    pub fn excess(&self, standard: Standard, leeway: [f64; 2]) -> f64 {
        let least = (self.difference() + leeway[0]).max(-self.difference() - leeway[1]);
        self.margin.map_or(0.0, |margin| (least - standard.tolerance * self.other.mean.abs()) / margin)
    }

    pub fn verdict(&self, standard: Standard) -> Verdict {
        if self.excess(standard, self.leeway) > 1.0 {
            Verdict::Biased
        } else if self.excess(standard, [0.0; 2]) <= 1.0 && self.reach(standard) <= 1.0 {
            Verdict::Pass
        } else {
            Verdict::Inconclusive
        }
    }

    pub fn title(&self) -> String {
        self.time.map_or(self.name.clone(), |time| format!("{} at t = {}", self.name, time as f32))
    }

    pub fn effect(&self) -> Option<Estimate> {
        let unit = if self.is_relative() { self.other.mean } else { 1.0 };
        let (value, margin) = (self.difference() / unit, self.margin.ok()? / unit.abs());
        (value + margin).is_finite().then_some(Estimate { value, low: value - margin, high: value + margin })
    }

    pub fn record(&self, standard: Standard) -> Difference {
        Difference {
            quantity: self.name.clone(),
            t: self.time,
            verdict: self.verdict(standard),
            is_needed: self.is_main,
            relative: self.is_relative(),
            effect: self.effect(),
            measured: self.own.into(),
            reference: self.other.into(),
        }
    }
}
