//! From the ledgers to a verdict.

use rayon::prelude::*;
use spincheck_reports::{Audit, AuditKind, Estimate, Seam, Verdict, bound, signed_percent};

use super::combs::{Comb, Shape};
use super::doubts::Doubts;
use super::ledger::{Ledger, Lines, MIN_EDGE};
use super::search::{Candidate, Search};
use super::{Seams, dead, picture};
use crate::audit::sites::{AXES, Feature, Sites};

/// A feature that is rarer than this need not be resolved for a pass, unless there is little else.
const COMMON: f64 = 0.05;
/// The places that a sentence lists.
const LISTED: usize = 4;

/// What a search is asked for.
#[derive(Clone, Copy)]
pub struct Terms {
    pub tile: [Option<usize>; 3],
    pub open: [bool; 3],
    pub alpha: f64,
    pub tolerance: f64,
    pub resolution: f64,
}

/// A feature that varies.
struct Measure<'a> {
    ledger: &'a Ledger,
    scale: f64,
    room: f64,
    /// Whether a pass needs its bound.
    is_main: bool,
}

/// What was found of a feature along one axis, or along all at once.
struct Finding<'a> {
    measure: &'a Measure<'a>,
    axes: &'a [usize],
    lines: Lines,
    best: Candidate,
    bound: f64,
    doubt: Option<String>,
}

fn lag(feature: Feature, axis: usize) -> isize {
    if let Feature::Unlike(step) = feature { step[axis] } else { 0 }
}

/// Lines, or the borders that follow them, in the file's coordinates.
pub fn places(sites: &Sites, axis: usize, lines: impl Iterator<Item = isize>, are_borders: bool) -> Vec<String> {
    let (lattice, edge) = (&sites.lattice, sites.lattice.size[axis] as isize);
    let name = |line: isize| {
        ((lattice.origin[axis] + line.rem_euclid(edge) as f64 * lattice.spacing[axis]) * 1e4).round() / 1e4 + 0.0
    };
    let mut lines: Vec<_> = lines.map(|line| line.rem_euclid(edge)).collect();
    lines.sort_unstable();
    lines
        .into_iter()
        .map(|line| if are_borders { format!("{}|{}", name(line), name(line + 1)) } else { name(line).to_string() })
        .collect()
}

fn listed(seams: &[Seam]) -> String {
    let of_axis = |Seam { axis, places, .. }: &Seam| {
        let more = if places.len() > LISTED { format!(", … ({} in all)", places.len()) } else { String::new() };
        format!("{axis} = {}{more}", places[..places.len().min(LISTED)].join(", "))
    };
    seams.iter().map(of_axis).collect::<Vec<_>>().join(" and ")
}

impl Finding<'_> {
    fn effect(&self) -> Estimate {
        let Candidate { departure, margin, alternates, shape, .. } = self.best;
        let value = if alternates || shape == Shape::Step { departure.abs() } else { departure };
        Estimate { value, low: value - margin, high: value + margin }
    }

    fn seams(&self, sites: &Sites) -> Vec<Seam> {
        let (best, feature) = (&self.best, self.measure.ledger.feature);
        let seam = |&axis: &usize| {
            let ahead = (lag(feature, axis) + isize::from(best.shape != Shape::Line)).div_euclid(2);
            Seam {
                axis: AXES[axis].into(),
                places: places(
                    sites,
                    axis,
                    best.places.iter().map(|place| place.0 as isize + ahead),
                    best.is_on_borders,
                ),
                period: best.comb.period,
                feature: feature.to_string(),
                is_step: best.shape == Shape::Step,
                alternates: best.alternates,
                effect: self.effect(),
                p_value: best.p_value,
            }
        };
        self.axes.iter().map(seam).collect()
    }

    fn sentence(&self, sites: &Sites) -> String {
        let (value, best) = (self.effect().value, &self.best);
        let size = match best.shape {
            Shape::Step => format!("steps by {}", &signed_percent(2.0 * value)[1..]),
            _ if best.alternates => format!("departs by ±{} in turn", &signed_percent(value)[1..]),
            _ => format!("departs by {}", signed_percent(value)),
        };
        let kind = if best.is_on_borders { "at the borders" } else { "on the lines" };
        format!("{} {size} {kind} {}", self.measure.ledger.feature, listed(&self.seams(sites)))
    }
}

impl Seams {
    /// Of two kinds, only the rarer is looked at.
    fn measures(&self, sites: &Sites, axis: usize) -> Vec<Measure<'_>> {
        let mean = |ledger: &Ledger| {
            ledger.lines(&[axis], sites.count).means.iter().sum::<f64>() / sites.lattice.size[axis] as f64
        };
        let mut by_share: Vec<_> = self.ledgers.iter().map(|ledger| (ledger, mean(ledger))).collect();
        by_share.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (jump, mut kinds) = (self.ledger(Feature::Jump).map_or(0.0, mean), 0);
        let measure = |(ledger, mean): (&'_ Ledger, f64)| {
            kinds += usize::from(matches!(ledger.feature, Feature::Kind(_)));
            let share = |is_main: bool| Some((mean, mean.min(1.0 - mean), is_main || mean >= COMMON));
            match ledger.feature {
                Feature::Kind(_) if kinds == 1 && self.kinds.len() == 2 => None,
                Feature::Kind(_) => share(kinds == 2),
                Feature::Unlike(_) => share(true),
                Feature::Value => Some((jump, jump, false)),
                Feature::Jump => Some((jump, jump, true)),
                _ => share(false),
            }
        };
        let measures = by_share.iter().copied().map(measure).zip(&by_share);
        let measures = measures.filter_map(|(found, &(ledger, _))| {
            found.map(|(scale, room, is_main)| Measure { ledger, scale, room, is_main })
        });
        measures.filter(|measure| measure.room > 1e-12 * measure.scale).collect()
    }

    pub fn judge(&mut self, sites: &Sites, terms: &Terms) -> Audit {
        self.ledgers.iter_mut().for_each(Ledger::settle);
        let (size, open) = (sites.lattice.size, [0, 1, 2].map(|axis| terms.open[axis] || sites.lattice.open[axis]));
        let margin = |axis: usize| if open[axis] { (size[axis] / 8).max(4) } else { 0 };
        let combs = [0, 1, 2].map(|axis| Comb::all(size[axis], terms.tile[axis]));
        let is_searched = |&axis: &usize| size[axis] >= MIN_EDGE + margin(axis) && !combs[axis].is_empty();
        let axes: Vec<_> = (0..3).filter(is_searched).collect();
        let audit = Audit { test: AuditKind::Seams, alpha: terms.alpha, relative: true, ..Audit::default() };
        let Some(&first) = axes.first() else {
            return Audit {
                reason: format!("a seam needs an edge of {MIN_EDGE} sites or more to show, and more between walls"),
                ..audit
            };
        };
        let measures = self.measures(sites, first);
        let are_alike = axes.len() > 1
            && axes
                .iter()
                .all(|&axis| (&combs[axis], size[axis], open[axis]) == (&combs[first], size[first], open[first]));
        let mut tasks = Vec::new();
        for measure in &measures {
            let can_pool = are_alike && !matches!(measure.ledger.feature, Feature::Unlike(_));
            tasks.extend(axes.chunks(1).chain(can_pool.then_some(&axes[..])).map(|axes| (measure, axes)));
        }
        let tried = |axis: usize| {
            combs[axis].iter().map(|comb| comb.period * comb.signs().len() * Shape::ALL.len()).sum::<usize>()
        };
        let candidates = tasks.iter().map(|(_, axes)| tried(axes[0])).sum::<usize>() as f64;
        let mut findings: Vec<_> = (tasks.into_par_iter())
            .filter_map(|(measure @ &Measure { ledger, scale, room, .. }, axes)| {
                let (lines, Terms { tolerance, alpha, .. }) = (ledger.lines(axes, sites.count), *terms);
                let (combs, margin, lag) = (&combs[axes[0]], margin(axes[0]), lag(ledger.feature, axes[0]));
                let (best, bound) =
                    Search { lines: &lines, combs, margin, scale, room, lag, tolerance, alpha, candidates }.run();
                Some(Finding { measure, axes, best: best?, lines, bound, doubt: None })
            })
            .collect();
        let doubts = std::cell::LazyCell::new(|| Doubts::new(self, sites));
        for found in findings.iter_mut().filter(|found| found.best.is_significant) {
            found.doubt = doubts.about(&found.best, &found.lines, found.axes, margin(found.axes[0]));
        }
        let is_proven = |found: &Finding| found.best.is_significant && found.doubt.is_none();
        let standing = |found: &Finding| (is_proven(found), found.best.is_significant);
        findings.sort_by(|a, b| standing(b).cmp(&standing(a)).then(b.best.clarity.total_cmp(&a.best.clarity)));
        let bounded = findings.iter().filter(|found| found.measure.is_main && found.axes.len() == 1);
        let (Some(top), Some(loosest)) = (findings.first(), bounded.max_by(|a, b| a.bound.total_cmp(&b.bound))) else {
            return Audit { reason: "the sites all have one value, so no seam could show".into(), ..audit };
        };

        let dead = dead::lines(self, sites, &axes).filter(|_| terms.tolerance < 1.0);
        let (is_significant, p_value) =
            (top.best.is_significant, findings.iter().map(|found| found.best.p_value).reduce(f64::min));
        let changes = measures.iter().find(|measure| measure.ledger.feature == Feature::Changed);
        let (&Measure { ledger, scale, .. }, period) = match dead.as_ref().zip(changes) {
            Some((seams, changes)) => (changes, Some(seams[0].period)),
            None if is_significant => (top.measure, Some(top.best.comb.period)),
            None => (loosest.measure, None),
        };
        let profile = |&axis: &usize| {
            (AXES[axis].into(), picture::profile(&ledger.lines(&[axis], sites.count).means, period, scale))
        };
        let audit = Audit {
            pictured: ledger.feature.to_string(),
            map: picture::map(ledger, size, &self.before, period, scale),
            profiles: axes.iter().map(profile).collect(),
            ..audit
        };
        let allowed = terms.resolution.max(terms.tolerance);
        if let Some(seams) = dead {
            let reason = format!("no site ever changes on the lines {}", listed(&seams));
            Audit { verdict: Verdict::Biased, effect: Some(seams[0].effect), reason, seams, ..audit }
        } else if is_proven(top) {
            let mut seams: Vec<Seam> = Vec::new();
            for seam in findings.iter().take_while(|found| is_proven(found)).flat_map(|found| found.seams(sites)) {
                if seams.iter().all(|known| known.axis != seam.axis) {
                    seams.push(seam);
                }
            }
            let (effect, p_value) = (Some(top.effect()), Some(top.best.p_value));
            Audit { verdict: Verdict::Biased, effect, p_value, reason: top.sentence(sites), seams, ..audit }
        } else if let Some(doubt) = &top.doubt {
            Audit { reason: format!("{}, but {doubt}", top.sentence(sites)), ..audit }
        } else if loosest.bound <= allowed {
            let reason = format!("no seam above {}", bound(loosest.bound, true));
            Audit { verdict: Verdict::Pass, bound: Some(loosest.bound), p_value, reason, ..audit }
        } else {
            let reason = format!(
                "no seam was found, but one of {} in {} is possible, and a pass needs {}; about {:.0} times as many \
                 independent frames would decide",
                bound(loosest.bound, true),
                ledger.feature,
                bound(allowed, true),
                (1.2 * loosest.bound / allowed).powi(2).ceil()
            );
            Audit { bound: Some(loosest.bound), p_value, reason, ..audit }
        }
    }
}
