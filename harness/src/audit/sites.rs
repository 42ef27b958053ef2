//! What can be measured at each site of a frame without knowing what its values mean.

use std::fmt;

use spincheck_readers::Lattice;

pub const AXES: [&str; 3] = ["x", "y", "z"];
/// More kinds of value than this are taken for a continuum.
pub const MAX_KINDS: usize = 8;
/// From this share of unlike bonds on, values are amounts and not labels.
pub const GRADED_BONDS: f64 = 0.9;

/// From a site to a neighbour.
pub type Step = [isize; 3];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    /// Whether the site has this value.
    Kind(f32),
    /// Whether its neighbour has another.
    Unlike(Step),
    /// Whether it had another in the last frame.
    Changed,
    /// Its value, less the frame's mean.
    Value,
    /// The mean size of the differences from its neighbours.
    Jump,
    /// Whether all neighbours have more.
    Pits,
    /// Whether all have less.
    Peaks,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kind(value) => write!(f, "the density of {value}s"),
            Self::Unlike([_, 0, 0]) => f.write_str("the share of unlike bonds along x"),
            Self::Unlike([0, _, 0]) => f.write_str("the share of unlike bonds along y"),
            Self::Unlike([0, 0, _]) => f.write_str("the share of unlike bonds along z"),
            Self::Unlike([x, y, z]) => write!(f, "the share of unlike bonds along ({x}, {y}, {z})"),
            Self::Changed => f.write_str("the share of sites that change"),
            Self::Value => f.write_str("the value, in units of the mean jump,"),
            Self::Jump => f.write_str("the jump between neighbours"),
            Self::Pits => f.write_str("the share of local minima"),
            Self::Peaks => f.write_str("the share of local maxima"),
        }
    }
}

/// The sum of a function of the values, to which points that are no sites add nothing.
pub fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f64 {
    // Separate lanes let this be vectorised, and short stretches keep it precise.
    let term = |value: f32| if value.is_nan() { 0.0 } else { term(value) };
    let of_stretch = |stretch: &[f32]| {
        let ((whole, rest), mut lanes) = (stretch.as_chunks::<8>(), [0.0; 8]);
        whole.iter().for_each(|chunk| (0..8).for_each(|lane| lanes[lane] += term(chunk[lane])));
        lanes.into_iter().chain(rest.iter().map(|&value| term(value))).map(f64::from).sum::<f64>()
    };
    values.chunks(1024).map(of_stretch).sum()
}

/// A frame's mean and variance, and each of its kinds with their number if they are few.
pub struct Census {
    pub mean: f64,
    pub variance: f64,
    pub kinds: Option<Vec<(f32, f64)>>,
}

pub struct Sites {
    pub lattice: Lattice,
    pub count: f64,
    /// The shortest that lead from sites to sites, one of each opposite pair.
    pub steps: Vec<Step>,
    shifted: Vec<f32>,
    extremes: Vec<f32>,
}

/// Gives each point the value that lies a step further.
fn shift(values: &[f32], size: [usize; 3], step: Step, shifted: &mut Vec<f32>) {
    let [x, y, z] = [0, 1, 2].map(|axis| step[axis].rem_euclid(size[axis] as isize) as usize);
    shifted.clear();
    for layer in (z..size[2]).chain(0..z) {
        for row in (y..size[1]).chain(0..y) {
            let (start, rest) = values[(layer * size[1] + row) * size[0]..][..size[0]].split_at(x);
            shifted.extend_from_slice(rest);
            shifted.extend_from_slice(start);
        }
    }
}

fn add_each(sums: &mut [f32], values: &[f32], others: &[f32], term: impl Fn(f32, f32) -> f32) {
    sums.iter_mut().zip(values).zip(others).for_each(|((sum, &value), &other)| *sum += term(value, other));
}

impl Sites {
    pub fn new(lattice: &Lattice, values: &[f32]) -> Self {
        let (count, mut shifted) = (sum(values, |_| 1.0), Vec::new());
        let length = |step: &Step| step.iter().map(|along| along * along).sum::<isize>();
        let mut tried: Vec<Step> = (63..125).map(|code| [code % 5 - 2, code / 5 % 5 - 2, code / 25 - 2]).collect();
        tried.retain(|step| (0..3).all(|axis| step[axis].unsigned_abs() < lattice.size[axis]));
        tried.sort_by_key(length);
        let mut joins_sites = |step: &&Step| {
            shift(values, lattice.size, **step, &mut shifted);
            values.iter().zip(&shifted).filter(|(own, other)| !(*own + *other).is_nan()).count() as f64 > 0.8 * count
        };
        let mut by_length = tried.chunk_by(|a, b| length(a) == length(b));
        let steps = by_length.find_map(|steps| {
            Some(steps.iter().filter(&mut joins_sites).copied().collect::<Vec<_>>()).filter(|steps| !steps.is_empty())
        });
        Self { lattice: lattice.clone(), count, steps: steps.unwrap_or_default(), shifted, extremes: Vec::new() }
    }

    pub fn census(&self, values: &[f32]) -> Census {
        let (mut kinds, mut counted) = (Vec::<(f32, f64)>::new(), 0.0);
        let mut rest = values.iter().copied().filter(|value| !value.is_nan());
        while counted < self.count
            && kinds.len() < MAX_KINDS
            && let Some(kind) = rest.find(|value| kinds.iter().all(|(known, _)| known != value))
        {
            let count = sum(values, |value| f32::from(value == kind));
            kinds.push((kind + 0.0, count));
            counted += count;
        }
        if counted < self.count {
            let mean = sum(values, |value| value - kinds[0].0) / self.count + f64::from(kinds[0].0);
            let variance = sum(values, |value| (value - mean as f32).powi(2)) / self.count;
            return Census { mean, variance, kinds: None };
        }
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            kinds.iter().map(|&(kind, count)| count * term(kind.into())).sum::<f64>() / self.count
        };
        let mean = mean_of(&|kind| kind);
        Census { mean, variance: mean_of(&|kind| (kind - mean).powi(2)), kinds: Some(kinds) }
    }

    /// Adds a feature of each site to `sums`. The frame `before` matters only for `Changed`.
    pub fn add(&mut self, feature: Feature, [values, before]: [&[f32]; 2], census: &Census, sums: &mut [f32]) {
        let Self { lattice: Lattice { size, .. }, steps, shifted, extremes, .. } = self;
        let differs = |value: f32, other: f32| f32::from((value - other).abs() > 0.0);
        match feature {
            Feature::Kind(kind) => add_each(sums, values, values, |value, _| f32::from(value == kind)),
            Feature::Changed => add_each(sums, values, before, differs),
            Feature::Value => {
                let mean = census.mean as f32;
                add_each(sums, values, values, |value, _| if value.is_nan() { 0.0 } else { value - mean });
            }
            Feature::Unlike(step) => {
                shift(values, *size, step, shifted);
                add_each(sums, values, shifted, differs);
            }
            Feature::Jump => {
                for &step in steps.iter() {
                    shift(values, *size, step, shifted);
                    add_each(sums, values, shifted, |value, other| (value - other).abs().max(0.0) / steps.len() as f32);
                }
            }
            Feature::Pits | Feature::Peaks => {
                let sign = if feature == Feature::Pits { 1.0 } else { -1.0 };
                extremes.clear();
                extremes.resize(values.len(), f32::MAX);
                for step in steps.iter().flat_map(|&step| [step, step.map(|along| -along)]) {
                    shift(values, *size, step, shifted);
                    let lower = |(least, other): (&mut f32, &f32)| {
                        *least = if sign * other < *least { sign * other } else { *least }
                    };
                    extremes.iter_mut().zip(shifted.iter()).for_each(lower);
                }
                add_each(sums, values, extremes, |value, least| f32::from(sign * value < least));
            }
        }
    }
}
