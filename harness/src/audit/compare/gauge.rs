//! Turns each snapshot into a row of figures, so that snapshots are compared as time series are.

use spincheck_models::Field;
use spincheck_readers::Lattice;

use crate::audit::sites::{Feature, GRADED_BONDS, Sites, sum};

/// The figures that do not depend on what the kinds of site are called.
pub const UNLIKE: &str = "unlike_bonds";
const COMMONEST: &str = "commonest_kind";
/// The unlike bonds in the first direction, less those in the last.
const ANISOTROPY: &str = "anisotropy";
/// Those that take the values for amounts.
pub const MEAN: &str = "mean";
pub const GRADED: [&str; 5] = [MEAN, "variance", "jump", "minima", "maxima"];
/// What the name of each ripple begins with: the mean square of the slope between lines, when those are folded by a
/// period. A seam raises it wherever the origin is.
const RIPPLE: &str = "ripple_";
const RIPPLES: usize = 6;
const LONGEST_RIPPLE: usize = 256;

pub struct Gauge {
    sites: Sites,
    names: Vec<String>,
    periods: Vec<usize>,
    /// Of a lattice gas: 0 at each site, and NaN at any other point. It is measured as empty or occupied.
    gas: Option<Vec<f32>>,
    is_graded: bool,
    scratch: [Vec<f32>; 2],
}

/// The sites of a gas in 3D are the points of one parity, if those of the other are all alike.
fn sites_of_gas(lattice: &Lattice, values: &[f32]) -> Vec<f32> {
    let [width, height, depth] = lattice.size;
    let parity = |at: usize| (at % width + at / width % height + at / width / height) % 2;
    let is_blank = |&own: &usize| {
        (0..values.len()).filter(|&at| parity(at) == own).all(|at| values[at].total_cmp(&values[own]).is_eq())
    };
    let blank = (depth > 1 && width > 1).then(|| [1, 0].into_iter().find(is_blank)).flatten();
    (0..values.len()).map(|at| if blank == Some(parity(at)) || values[at].is_nan() { f32::NAN } else { 0.0 }).collect()
}

impl Gauge {
    /// For frames like this one, of a model's `field` if that is known.
    pub fn new(lattice: &Lattice, values: &[f32], field: Option<Field>) -> Self {
        let gas = matches!(field, Some(Field::Kinds(_))).then(|| sites_of_gas(lattice, values));
        let fits = |period: &usize| lattice.edges().iter().any(|edge| edge.is_multiple_of(*period));
        let mut periods: Vec<_> = (4..=LONGEST_RIPPLE).filter(fits).collect();
        periods.sort_by_key(|period| (!period.is_power_of_two(), *period));
        periods.truncate(RIPPLES);
        let is_graded = matches!(field, None | Some(Field::Heights));
        let plain = [UNLIKE, COMMONEST, ANISOTROPY]
            .into_iter()
            .chain(GRADED.into_iter().filter(|_| is_graded))
            .map(String::from);
        let names = plain.chain(periods.iter().map(|period| format!("{RIPPLE}{period}"))).collect();
        let sites = Sites::new(lattice, gas.as_deref().unwrap_or(values));
        Self { sites, names, periods, gas, is_graded, scratch: Default::default() }
    }

    pub fn measure(&mut self, values: &[f32], keep: impl FnOnce(&[String], &[f64])) {
        let Self { sites, scratch: [occupied, sums], .. } = self;
        let values = self.gas.as_ref().map_or(values, |gas| {
            let empty = values.iter().zip(gas).map(|(value, site)| value + site).fold(f32::MAX, f32::min);
            occupied.clear();
            occupied.extend(values.iter().zip(gas).map(|(&value, site)| f32::from(value > empty) + site));
            occupied
        });
        let (census, bonds) =
            (sites.census(values), sites.steps.iter().copied().map(Feature::Unlike).collect::<Vec<_>>());
        let mut mean = |features: &[Feature], sums: &mut Vec<f32>| {
            sums.clear();
            sums.resize(values.len(), 0.0);
            features.iter().for_each(|&feature| sites.add(feature, [values; 2], &census, sums));
            sum(sums, |sum| sum) / sites.count / features.len() as f64
        };
        let by_step: Vec<_> = bonds.chunks(1).map(|bond| mean(bond, sums)).collect();
        let unlike = by_step.iter().sum::<f64>() / by_step.len() as f64;
        let commonest =
            census.kinds.iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| unlike < GRADED_BONDS);
        let mut row =
            vec![unlike, f64::NAN, by_step.first().zip(by_step.last()).map_or(0.0, |(first, last)| first - last)];
        if self.is_graded {
            row.extend([census.mean, census.variance]);
            row.extend([Feature::Jump, Feature::Pits, Feature::Peaks].map(|feature| mean(&[feature], sums)));
        }
        let share = mean(&[commonest.map_or(Feature::Value, |kind| Feature::Kind(kind.0))], sums);
        let variance = if commonest.is_some() { share * (1.0 - share) } else { census.variance };
        row[1] = commonest.map_or(f64::NAN, |_| share);
        let lines = lines(sums, sites.lattice.size);
        row.extend(
            self.periods.iter().map(|&period| lines.iter().map(|means| ripple(means, period)).sum::<f64>() / variance),
        );
        keep(&self.names, &row);
    }
}

/// The mean of each line, along each axis.
fn lines(values: &[f32], size: [usize; 3]) -> [Vec<f64>; 3] {
    let mut lines = size.map(|edge| vec![0.0; edge]);
    for (number, row) in values.chunks(size[0]).enumerate() {
        lines[0].iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        let total = sum(row, |value| value);
        lines[1][number % size[1]] += total;
        lines[2][number / size[1]] += total;
    }
    lines.map(|sums| sums.iter().map(|sum| sum * sums.len() as f64 / values.len() as f64).collect())
}

fn ripple(means: &[f64], period: usize) -> f64 {
    if !means.len().is_multiple_of(period) {
        return 0.0;
    }
    let folded = |offset: usize| {
        means[offset % period..].iter().step_by(period).sum::<f64>() * period as f64 / means.len() as f64
    };
    (0..period).map(|offset| (folded(offset + 1) - folded(offset)).powi(2)).sum::<f64>() / period as f64
}

/// Whether a pass needs a figure to be resolved. The others are too noisy or too slow, and can only show a bias.
pub fn is_main(name: &str) -> bool {
    ![COMMONEST, ANISOTROPY].contains(&name) && !is_ripple(name)
}

pub fn is_ripple(name: &str) -> bool {
    name.starts_with(RIPPLE)
}

/// The power of the values' unit that a figure has.
pub fn power(name: &str) -> i32 {
    GRADED.iter().zip([1, 2, 1]).find_map(|(known, power)| (*known == name).then_some(power)).unwrap_or(0)
}
