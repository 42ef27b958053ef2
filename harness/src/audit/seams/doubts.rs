//! The innocent causes of a significant departure.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use super::Seams;
use super::combs::{Comb, Shape};
use super::ledger::GROUPS;
use super::lines::Lines;
use super::search::Candidate;
use crate::audit::order::{Pattern, Shares};
use crate::audit::sites::{AXES, Feature, MAX_KINDS, Sites};

/// The share of the variance that counts as order: in the mean frame, and in one frame with all its noise.
const ORDER: f64 = 0.1;
const ORDER_AT_ONCE: f64 = 0.3;
/// Noise hardly ever puts more than so many sites' share of the variance in one wave.
const NOISE: f64 = 30.0;
/// The share in one wave from which domains are so large that neither strips nor two or three places give an error.
const DOMAINS: f64 = 0.01;
/// The departure from which the lines of a pattern that stays put are taken for the walls of domains.
const WALL: f64 = 0.5;
/// The least ratio of a seam's peak to the root mean square of its profile. A sine has 1.41.
const NARROW: f64 = 1.5;
/// The same for its departure from its surroundings, which waves of ten lines or more do not reach.
const SHARP: f64 = 1.1;
/// The share of a profile in one wave from which it is no seam: stripes have 81% or more, and two lines in six 75%.
const PURE: f64 = 0.78;
/// The same for that wave's amplitude, over the departure.
const TALL: f64 = 0.85;
/// A wave with less of the variance than this could not keep itself in place, as order does.
const SELF_SUSTAINING: f64 = 0.001;
/// A pattern changes the bonds by twice its share of the variance, and one wave has at least a quarter of that share.
const ECHO: f64 = 8.0;
/// The share of a profile from which a period of two or three lines, too short for a tile, accounts for it.
const FINE: f64 = 0.7;
/// The share of the variance from which the shape of the state's profile is not just noise.
const VISIBLE: f64 = 0.01;
/// Up to this period, even single lines with that share may be order.
const STRIPED: usize = 4;
/// The share that a pattern from the start loses between the halves of a run, and by how many errors.
const FADING: f64 = 0.2;
const SURELY: f64 = 2.5;

pub struct Doubts<'a> {
    sites: &'a Sites,
    /// Of the mean frame, the first and the last.
    shares: [Shares; 3],
    has_few_kinds: bool,
}

/// A profile folded over two periods, less its mean.
struct Folded(Vec<f64>);

impl Folded {
    fn new(means: &[f64], comb: &Comb, margin: usize) -> Self {
        let mut sums = vec![(0.0, 0.0); 2 * comb.period];
        for (number, tooth) in comb.teeth.iter().enumerate() {
            let is_used = |offset: &usize| (margin..means.len() - margin).contains(&(tooth + offset));
            for offset in (0..comb.period).filter(is_used) {
                let (sum, count) = &mut sums[number % 2 * comb.period + offset];
                (*sum, *count) = (*sum + means[tooth + offset], *count + 1.0);
            }
        }
        let profile = sums.iter().filter(|(_, count)| *count > 0.0).map(|(sum, count)| sum / count);
        let mean = profile.clone().sum::<f64>() / profile.clone().count() as f64;
        Self(profile.map(|value| value - mean).collect())
    }

    fn mean_square(&self) -> f64 {
        self.0.iter().map(|value| value * value).sum::<f64>() / self.0.len() as f64
    }

    /// Over the root of that.
    fn peak(&self) -> f64 {
        self.0.iter().fold(0.0, |peak, value| value.abs().max(peak)) / self.mean_square().sqrt()
    }
}

/// The mean square of a profile's strongest wave of four lines or more.
fn strongest_wave(profile: &[f64]) -> f64 {
    let mut modes: Vec<_> = profile.iter().map(|value| Complex64::from(value / profile.len() as f64)).collect();
    FftPlanner::new().plan_fft_forward(modes.len()).process(&mut modes);
    modes[..=modes.len() / 4].iter().skip(1).map(|mode| 2.0 * mode.norm_sqr()).fold(0.0, f64::max)
}

/// The mean square of the part of a profile that has a period.
fn repeating(means: &[f64], period: usize) -> f64 {
    let whole = &means[..means.len() / period * period];
    let (mean, share) = (whole.iter().sum::<f64>() / whole.len() as f64, period as f64 / whole.len() as f64);
    (0..period).map(|first| (whole[first..].iter().step_by(period).sum::<f64>() * share - mean).powi(2)).sum::<f64>()
        / period as f64
}

impl<'a> Doubts<'a> {
    pub fn new(seams: &Seams, sites: &'a Sites) -> Self {
        let mut last = Pattern::default();
        last.add(&seams.before, &sites.census(&seams.before), sites.count);
        let shares = [&seams.mean, &seams.first, &last].map(|pattern| pattern.shares(sites.lattice.size));
        Self { sites, shares, has_few_kinds: seams.kinds.len() <= MAX_KINDS }
    }

    /// Why a candidate may be no seam, if so.
    pub fn about(
        &self,
        found: &Candidate,
        feature: Feature,
        lines: &Lines,
        axes: &[usize],
        margin: usize,
    ) -> Option<String> {
        let ([mean, first, last], comb) = (&self.shares, &found.comb);
        let wave =
            |shares: &Shares| axes.iter().map(|&axis| shares.wave(axis, comb.teeth.len() / 2)).fold(0.0, f64::max);
        // One frame's longest waves are strong near a critical point, and all are in a small one.
        let at_once = if comb.teeth.len() < 4 { ORDER_AT_ONCE } else { ORDER + NOISE / self.sites.count };
        let has_bands = |&axis: &usize| {
            let profile = Folded::new(&mean.lines[axis], comb, margin);
            let share = profile.mean_square();
            share > 1.5 * ORDER
                || self.has_few_kinds && share > VISIBLE && (profile.peak() < NARROW || comb.period <= STRIPED)
        };
        let (early, late) = lines.stretches.split_at(lines.stretches.len() / 2);
        let fall = (found.within(early) - found.within(late)) / found.within(&lines.stretches);
        let fades = fall > FADING && fall * found.clarity / 2.0 > SURELY;
        let (own, size) = (Folded::new(&lines.means, comb, margin).mean_square(), found.within(&lines.stretches).abs());
        let strongest = strongest_wave(&lines.means[margin..lines.means.len() - margin]);
        let is_pure = strongest > PURE * own || (2.0 * strongest).sqrt() > TALL * size;
        let is_wave = size < SHARP * own.sqrt() || is_pure && wave(mean) > SELF_SUSTAINING;
        // Bonds and changes are products of two sites, so they repeat twice as often as a wave of the state.
        let echoed = axes.iter().map(|&axis| mean.wave(axis, comb.teeth.len() / 4)).fold(0.0, f64::max);
        let is_echo =
            self.has_few_kinds && !matches!(feature, Feature::Kind(_)) && found.departure.abs() < ECHO * echoed;
        let is_fine = [2, 3].into_iter().any(|period| repeating(&lines.means, period) > FINE * own);
        let is_at_end = found
            .places
            .iter()
            .any(|&(line, _)| line.min(lines.means.len() - line) <= Comb::LEAD.min(lines.means.len() / 8));
        let names = axes.iter().map(|&axis| AXES[axis]).collect::<Vec<_>>().join(",");
        Some(if found.shape == Shape::Band {
            "it is too wide to be told from order".into()
        } else if found.places.len() == 1 && is_at_end && margin == 0 {
            format!(
                "only the end of the box has it; if that is a wall, give --open {names}, and if not, suspect the wrap-around"
            )
        } else if !found.is_repeated {
            "it does not repeat, and may be an interface or a defect".into()
        } else if wave(mean) > ORDER || wave(last) > at_once || axes.iter().any(has_bands) || is_echo {
            "the state is ordered on that scale, as stripes and separated phases are".into()
        } else if comb.teeth.len() < 4 && mean.whole > ORDER && (0..3).any(|axis| mean.wave(axis, 1) > DOMAINS) {
            "a few large domains keep their places, and may line up by chance".into()
        } else if mean.whole > ORDER_AT_ONCE && found.departure.abs() > WALL {
            "the state hardly changes, and these may be the walls of its domains".into()
        } else if self.sites.lattice.is_binned && mean.whole > ORDER_AT_ONCE {
            "the atoms keep their places, and a crystal beats against the cells that they are counted in".into()
        } else if is_wave || is_fine {
            "it is a wave across all lines, as order is, and not narrow like a seam".into()
        } else if fades && (lines.groups.len() < GROUPS || wave(first) > ORDER) {
            "it fades with time, as a pattern in the start would; run for longer, or give --discard".into()
        } else {
            return None;
        })
    }
}
