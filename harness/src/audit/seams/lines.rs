//! From a ledger's sums to the mean at a site of each line.
//!
//! Lines may differ in their number of sites, or have none, as on a honeycomb. Those of different kinds are brought to
//! one level, since nothing says that they should agree.

use super::ledger::{Ledger, Stretch, Sums};
use crate::audit::sites::{Feature, Sites};

/// The most kinds of line that a lattice has.
const MAX_KINDS: usize = 12;

/// A part of the data: its share of the whole, and its mean on each line.
pub type Part = (f64, Vec<f64>);

/// A feature's mean on each line, and the same in each part.
pub struct Lines {
    pub means: Vec<f64>,
    pub strips: Vec<Part>,
    pub stretches: Vec<Part>,
    pub groups: Vec<Part>,
}

/// The sites of each line in each strip, along each axis.
pub struct Floor {
    counts: [Vec<f64>; 3],
    /// The same in all strips, and the period with which those repeat.
    pub totals: [Vec<f64>; 3],
    pub periods: [usize; 3],
}

impl Floor {
    pub fn new(sites: &Sites, frame: &[f32]) -> Self {
        let mut ledger = Ledger::new(Feature::Value, sites.lattice.size);
        ledger
            .enter(0, 0, |sums| sums.iter_mut().zip(frame).for_each(|(sum, value)| *sum = f32::from(!value.is_nan())));
        ledger.settle();
        let totals = [0, 1, 2].map(|axis| ledger.totals(axis));
        let period = |totals: &Vec<f64>| {
            (1..=MAX_KINDS).find(|&period| totals.iter().zip(totals.iter().skip(period)).all(|(a, b)| a == b))
        };
        Self {
            counts: ledger.kept()[0].strips.lines.clone(),
            periods: totals.each_ref().map(|totals| period(totals).unwrap_or(1)),
            totals,
        }
    }

    /// The means along an axis, from sums and their numbers of sites.
    fn level(&self, axis: usize, sums: &[f64], counts: &[f64]) -> Vec<f64> {
        let mean = |first: usize, step: usize| {
            sums[first..].iter().step_by(step).sum::<f64>() / counts[first..].iter().step_by(step).sum::<f64>().max(1.0)
        };
        let (period, all) = (self.periods[axis].min(sums.len()), mean(0, 1));
        let levels: Vec<_> = (0..period).map(|first| mean(first, period)).collect();
        (0..sums.len())
            .map(|line| if counts[line] > 0.0 { sums[line] / counts[line] - levels[line % period] + all } else { all })
            .collect()
    }

    /// A ledger's lines, over axes of one length. Each line is cut into so many `segments`, which count with alternating signs.
    pub fn lines(&self, ledger: &Ledger, axes: &[usize], segments: usize) -> Lines {
        let (all, edge, cuts) = (Stretch::of_all(ledger.kept()), ledger.size[axes[0]], &ledger.cuts[axes[0]]);
        let (strips, width) = (cuts.len() - 1, cuts[cuts.len() - 1]);
        let sign = |strip: usize| {
            if ((cuts[strip] + cuts[strip + 1]) * segments / (2 * width)).is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        let part = |sums: &Sums, among: std::ops::Range<usize>, counts: &[Vec<f64>; 3]| {
            let mut means = vec![0.0; edge];
            for &axis in axes.iter().filter(|_| sums.frames > 0.0) {
                let over = |values: &[f64], weight: &dyn Fn(usize) -> f64| {
                    let weights: Vec<_> = among.clone().map(|strip| (strip, weight(strip))).collect();
                    (0..edge)
                        .map(|line| weights.iter().map(|(strip, weight)| weight * values[strip * edge + line]).sum())
                        .collect::<Vec<f64>>()
                };
                let levelled =
                    self.level(axis, &over(&sums.lines[axis], &sign), &over(&counts[axis], &|_| sums.frames));
                means.iter_mut().zip(levelled).for_each(|(mean, own)| *mean += own / axes.len() as f64);
            }
            (sums.frames / all.strips.frames, means)
        };
        let of_strip = |strip: usize| {
            ((cuts[strip + 1] - cuts[strip]) as f64 / width as f64, part(&all.strips, strip..strip + 1, &self.counts).1)
        };
        let groups = all.groups.iter().filter(|group| group.frames > 0.0 && segments == 1);
        Lines {
            means: part(&all.strips, 0..strips, &self.counts).1,
            strips: (0..strips).map(of_strip).collect(),
            stretches: ledger
                .kept()
                .iter()
                .filter(|own| own.strips.frames > 0.0)
                .map(|own| part(&own.strips, 0..strips, &self.counts))
                .collect(),
            groups: groups.map(|group| part(group, 0..1, &self.totals)).collect(),
        }
    }
}
