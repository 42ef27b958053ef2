//! Which features are searched along which axes, and what each search finds.

use rayon::prelude::*;

use super::Seams;
use super::combs::{Comb, Shape};
use super::doubts::Doubts;
use super::ledger::{Ledger, MIN_EDGE};
use super::lines::{Floor, Lines};
use super::search::{Candidate, Search};
use crate::audit::sites::{Feature, Sites};

/// A feature that is rarer than this need not be resolved for a pass, unless there is little else.
const COMMON: f64 = 0.05;
/// Sectors that are visited as a checkerboard leave seams whose sign changes along them, in so many segments.
const SEGMENTS: [usize; 5] = [2, 4, 6, 8, 16];

/// A seam in the density shows in the bonds too, where it is smaller, and the errors that rank the two are noisy. So what
/// is derived from the sites describes a seam only if its departure, over its error, is larger by this factor.
const DERIVED: f64 = 2.0;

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
pub struct Measure<'a> {
    pub ledger: &'a Ledger,
    pub scale: f64,
    room: f64,
    /// Whether a pass needs its bound.
    is_main: bool,
}

/// A feature along one axis, or along all at once.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub measure: &'a Measure<'a>,
    pub axes: &'a [usize],
    pub segments: usize,
    shapes: &'static [Shape],
}

pub struct Finding<'a> {
    pub task: Task<'a>,
    lines: Lines,
    pub best: Candidate,
    /// If a pass needs one.
    pub bound: Option<f64>,
    pub doubt: Option<String>,
}

impl Finding<'_> {
    pub fn is_proven(&self) -> bool {
        self.best.is_significant && self.doubt.is_none()
    }

    fn merit(&self) -> f64 {
        let is_density = matches!(self.task.measure.ledger.feature, Feature::Kind(_));
        self.best.clarity / if is_density { 1.0 } else { DERIVED }
    }
}

pub fn lag(feature: Feature, axis: usize) -> isize {
    if let Feature::Unlike(step) = feature { step[axis] } else { 0 }
}

/// A whole search.
pub struct Hunt<'a> {
    seams: &'a Seams,
    sites: &'a Sites,
    terms: Terms,
    pub floor: Floor,
    /// Those that are long enough.
    pub axes: Vec<usize>,
    margins: [usize; 3],
    combs: [Vec<Comb>; 3],
}

impl<'a> Hunt<'a> {
    pub fn new(seams: &'a Seams, sites: &'a Sites, terms: Terms) -> Self {
        let size = sites.lattice.size;
        let margins = [0, 1, 2]
            .map(|axis| if terms.open[axis] || sites.lattice.open[axis] { (size[axis] / 8).max(4) } else { 0 });
        let combs = [0, 1, 2].map(|axis| Comb::all(size[axis], terms.tile[axis]));
        let axes = (0..3).filter(|&axis| size[axis] >= MIN_EDGE + margins[axis] && !combs[axis].is_empty()).collect();
        Self { seams, sites, terms, floor: Floor::new(sites, &seams.before), axes, margins, combs }
    }

    /// Of two kinds, only the rarer is looked at.
    pub fn measures(&self) -> Vec<Measure<'a>> {
        let mean = |ledger: &Ledger| {
            let means = self.floor.lines(ledger, &self.axes[..1], 1).means;
            means.iter().sum::<f64>() / means.len() as f64
        };
        let mut by_share: Vec<_> = self.seams.ledgers.iter().map(|ledger| (ledger, mean(ledger))).collect();
        by_share.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (jump, mut kinds) = (self.seams.ledger(Feature::Jump).map_or(0.0, mean), 0);
        let measure = |(ledger, mean): (&'a Ledger, f64)| {
            kinds += usize::from(matches!(ledger.feature, Feature::Kind(_)));
            let share = |is_main: bool| (mean, mean.min(1.0 - mean), is_main || mean >= COMMON);
            let (scale, room, is_main) = match ledger.feature {
                Feature::Kind(_) if kinds == 1 && self.seams.kinds.len() == 2 => return None,
                Feature::Kind(_) => share(kinds == 2),
                Feature::Unlike(_) => share(true),
                Feature::Value => (jump, jump, false),
                Feature::Jump => (jump, jump, true),
                _ => share(false),
            };
            (room > 1e-9 * scale).then_some(Measure { ledger, scale, room, is_main })
        };
        by_share.into_iter().filter_map(measure).collect()
    }

    fn tasks<'m>(&'m self, measure: &'m Measure<'m>) -> Vec<Task<'m>> {
        let nature = |axis: usize| (&self.combs[axis], &self.floor.totals[axis], self.margins[axis]);
        let are_alike = self.axes.len() > 1 && self.axes.iter().all(|&axis| nature(axis) == nature(self.axes[0]));
        let (feature, whole) =
            (measure.ledger.feature, |axes| Task { measure, axes, segments: 1, shapes: &Shape::NARROW });
        let mut tasks: Vec<_> = self.axes.chunks(1).map(whole).collect();
        if measure.is_main && matches!(feature, Feature::Kind(_)) {
            for task in tasks.clone() {
                let fitting =
                    SEGMENTS.into_iter().filter(|&segments| segments < measure.ledger.cuts[task.axes[0]].len());
                tasks.extend(
                    fitting.map(|segments| Task { segments, ..task }).chain([Task { shapes: &[Shape::Band], ..task }]),
                );
            }
        }
        tasks.extend((are_alike && !matches!(feature, Feature::Unlike(_))).then(|| whole(&self.axes)));
        tasks
    }

    fn combs(&self, task: &Task) -> Vec<Comb> {
        let suits = |comb: &&Comb| task.segments == 1 || SEGMENTS.contains(&comb.teeth.len());
        self.combs[task.axes[0]].iter().filter(suits).cloned().collect()
    }

    /// The findings, the most telling first.
    pub fn run<'m>(&'m self, measures: &'m [Measure<'m>]) -> Vec<Finding<'m>> {
        let tasks: Vec<_> = measures.iter().flat_map(|measure| self.tasks(measure)).collect();
        let tried = |task: &Task| {
            self.combs(task).iter().map(|comb| comb.period * comb.signs().len() * task.shapes.len()).sum::<usize>()
        };
        let (candidates, Terms { tolerance, alpha, resolution, .. }) =
            (tasks.iter().map(tried).sum::<usize>() as f64, self.terms);
        let search =
            |task @ Task { measure: &Measure { ledger, scale, room, is_main }, axes, segments, shapes }: Task<'m>| {
                let (lines, combs, is_narrow) =
                    (self.floor.lines(ledger, axes, segments), &self.combs(&task), shapes == Shape::NARROW);
                let (margin, lag) = (self.margins[axes[0]], lag(ledger.feature, axes[0]));
                // Wide bands stand in the way of a pass only if they are surely above half of what it allows.
                let tolerance = if is_narrow { tolerance } else { tolerance.max(resolution / 2.0) };
                let (best, bound) =
                    Search { lines: &lines, combs, shapes, margin, scale, room, lag, tolerance, alpha, candidates }
                        .run();
                let bound = (is_main && is_narrow && axes.len() == 1 && segments == 1).then_some(bound);
                Some(Finding { task, best: best?, lines, bound, doubt: None })
            };
        let mut findings: Vec<_> = tasks.into_par_iter().filter_map(search).collect();
        let doubts = std::cell::LazyCell::new(|| Doubts::new(self.seams, self.sites));
        for found in findings.iter_mut().filter(|found| found.best.is_significant) {
            let Task { measure, axes, .. } = found.task;
            found.doubt = doubts.about(&found.best, measure.ledger.feature, &found.lines, axes, self.margins[axes[0]]);
        }
        let standing =
            |found: &Finding| (found.is_proven(), found.best.is_significant, found.best.shape != Shape::Band);
        findings.sort_by(|a, b| standing(b).cmp(&standing(a)).then(b.merit().total_cmp(&a.merit())));
        findings
    }
}
