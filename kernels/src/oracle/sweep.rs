//! A sweep as a tree, whose leaves are single attempts and whose branches average over the scheme's choices.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use crate::Scalar;
use crate::grid::{Attempts, Clock, Schedule, Scheme, Shape, Spec};

/// The vectors that are worked on at once.
pub(super) const WIDTH: usize = 8;

/// A value for each state, and then the changes so far.
type Vectors = Vec<[f64; WIDTH]>;

/// One way for an attempt to succeed.
pub(super) struct Change {
    pub from: u32,
    pub to: u32,
    pub chance: f64,
}

enum Step {
    /// An attempt at a random site of a cell.
    Try(usize),
    /// All of these in order, one of them, or all in a random order.
    Each(Vec<Step>),
    Any(Vec<Step>),
    Shuffled(Vec<Step>),
    /// A step taken a number of times, with the chance of each number from 0 on.
    Repeat(Box<Step>, Vec<f64>),
}

impl Step {
    fn times(self, count: u32) -> Self {
        Self::Repeat(self.into(), (0..=count).map(|number| f64::from(number == count)).collect())
    }
}

struct Cell {
    sites: Vec<usize>,
    /// The chance that each state is left alone. It is exactly 0 where it should be, so that periods show.
    stays: Vec<f64>,
}

pub(super) struct Sweep {
    root: Step,
    cells: Vec<Cell>,
    /// By site.
    changes: Vec<Vec<Change>>,
}

/// The leaves that applying a sweep goes through, and the sites of a cell.
pub(super) fn effort<const D: usize>(spec: &Spec<D>) -> (f64, f64) {
    let (sites, parts) = (spec.stencil.sites(&spec.size), f64::from(1 << D));
    let origins = |random| if random { f64::from(spec.scheme.tile().unwrap_or(1)).powi(D as i32) } else { 1.0 };
    let (orders, cell) = ((parts - 1.0).exp2(), spec.stencil.sites(&Schedule::new(spec, true).cell));
    match spec.scheme {
        Scheme::Sequential(_) | Scheme::Exact => (f64::from(Attempts::new(Clock::Poisson, sites).bound()), sites),
        Scheme::Tiled { random_origin, random_order: false, .. } | Scheme::DeadBorder { random_origin, .. } => {
            (sites * origins(random_origin), cell)
        }
        Scheme::Tiled { random_origin, single_hits, .. } => {
            (sites * origins(random_origin) * if single_hits { parts } else { orders }, cell)
        }
        Scheme::TwoLayer { random_origin, .. } => (sites * origins(random_origin) * orders * parts, cell / parts),
        Scheme::Added { .. } => (f64::INFINITY, cell),
    }
}

/// Every point of a box.
fn points<const D: usize>(edges: [u32; D]) -> impl Iterator<Item = [Scalar; D]> {
    (0..edges.iter().product()).map(move |number: u32| {
        std::array::from_fn(|axis| Scalar(number / edges[..axis].iter().product::<u32>() % edges[axis]))
    })
}

/// Turns a schedule into steps.
struct Builder<const D: usize> {
    scheme: Scheme,
    schedule: Schedule<D>,
    shape: Shape<D>,
    span: u32,
    numbers: HashMap<[u32; D], usize>,
    cells: BTreeMap<BTreeSet<usize>, usize>,
}

impl<const D: usize> Builder<D> {
    fn attempt(&mut self, origin: [Scalar; D], edges: [u32; D]) -> Step {
        let number = |offset| self.numbers[&self.shape.site(origin, offset).map(|coordinate| coordinate.0)];
        let (sites, next) = (points(edges).map(number).collect(), self.cells.len());
        Step::Try(*self.cells.entry(sites).or_insert(next))
    }

    /// So many steps of every region of a part. Regions do not meet, so they may go one after another.
    fn phase(&mut self, corner: [Scalar; D], steps: u32) -> Step {
        let Schedule { regions, workers, cell, .. } = self.schedule;
        let mut region = |region| {
            let origins: Vec<_> =
                (0..workers).map(|worker| self.schedule.cell_origin(corner, Scalar(region), Scalar(worker))).collect();
            if !matches!(self.scheme, Scheme::TwoLayer { .. }) {
                return self.attempt(origins[0], cell).times(steps);
            }
            let half = cell.map(|edge| edge / 2);
            let mut hit = |part: [Scalar; D]| {
                let within = |origin: &[Scalar; D]| {
                    std::array::from_fn(|axis| self.shape.wrap(axis, origin[axis] + part[axis] * half[axis]))
                };
                let corners: Vec<_> = origins.iter().map(within).collect();
                Step::Each(corners.into_iter().map(|corner| self.attempt(corner, half)).collect())
            };
            Step::Any(points([2; D]).map(&mut hit).collect()).times(steps)
        };
        Step::Each((0..regions).map(&mut region).collect())
    }

    fn tiled(&mut self, origin: [Scalar; D]) -> Step {
        let (steps, phases) = (self.schedule.steps, self.schedule.phases * self.span);
        if let Scheme::DeadBorder { .. } = self.scheme {
            return self.phase(origin, steps * self.span);
        }
        let parts =
            (0..1 << D).map(|part| self.phase(self.schedule.part_corner(origin, Scalar(part)), steps)).collect();
        match self.scheme {
            Scheme::Tiled { random_order: false, .. } => Step::Each(parts).times(phases >> D),
            Scheme::Tiled { single_hits: true, .. } => Step::Any(parts).times(phases),
            _ => Step::Shuffled(parts),
        }
    }

    fn sweep(&mut self) -> Step {
        let (zero, sites) = ([Scalar(0); D], self.numbers.len());
        match self.scheme {
            Scheme::Sequential(Clock::Fixed) => self.attempt(zero, self.shape.size).times(sites as u32),
            Scheme::Sequential(Clock::Poisson) | Scheme::Exact => Step::Repeat(
                self.attempt(zero, self.shape.size).into(),
                Attempts::new(Clock::Poisson, sites as f64).chances(),
            ),
            Scheme::Tiled { tile, random_origin, .. }
            | Scheme::DeadBorder { tile, random_origin }
            | Scheme::TwoLayer { tile, random_origin, .. } => {
                Step::Any(points([if random_origin { tile } else { 1 }; D]).map(|origin| self.tiled(origin)).collect())
            }
            Scheme::Added { .. } => unreachable!("an outline refuses it"),
        }
    }

    /// The even sites, and then the odd ones.
    fn colours(&mut self, sites: &[[Scalar; D]]) -> Step {
        let mut sites = sites.to_vec();
        sites.sort_by_key(|site| site.iter().map(|coordinate| coordinate.0).sum::<u32>() % 2);
        Step::Each(sites.into_iter().map(|site| self.attempt(site, [1; D])).collect())
    }
}

fn add_scaled(sum: &mut [f64; WIDTH], factor: f64, values: &[f64; WIDTH]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// `sum` plus a multiple of `vectors`.
fn added(mut sum: Vectors, factor: f64, vectors: &Vectors) -> Vectors {
    sum.resize(vectors.len(), [0.0; WIDTH]);
    sum.iter_mut().zip(vectors).for_each(|(sum, values)| add_scaled(sum, factor, values));
    sum
}

/// The mean of so many results, which are worked out a few at a time and added in order.
fn mean(count: usize, result: impl Fn(usize) -> Vectors + Sync + Send) -> Vectors {
    let batch = |first: usize| (first..count.min(first + 16)).into_par_iter().map(&result).collect::<Vec<_>>();
    (0..count).step_by(16).flat_map(batch).fold(Vec::new(), |sum, next| added(sum, 1.0 / count as f64, &next))
}

impl Sweep {
    pub fn new<const D: usize>(
        spec: &Spec<D>,
        in_colours: bool,
        sites: &[[Scalar; D]],
        changes: Vec<Vec<Change>>,
    ) -> Self {
        let mut builder = Builder {
            scheme: spec.scheme,
            schedule: Schedule::new(spec, true),
            shape: Shape::new(spec.size, 1, spec.stencil),
            span: spec.stencil.span(),
            numbers: sites.iter().map(|site| site.map(|coordinate| coordinate.0)).zip(0..).collect(),
            cells: BTreeMap::new(),
        };
        let root = if in_colours { builder.colours(sites) } else { builder.sweep() };
        let mut cells: Vec<_> = builder.cells.into_iter().collect();
        cells.sort_by_key(|(_, number)| *number);
        let cell = |(sites, _): (BTreeSet<usize>, _)| {
            // Chances are multiples of 2⁻³², so these sums are exact.
            let mut stays = vec![sites.len() as f64; spec.runs as usize];
            sites
                .iter()
                .flat_map(|&site| &changes[site])
                .for_each(|change| stays[change.from as usize] -= change.chance);
            Cell {
                stays: stays.iter().map(|stay| stay / sites.len() as f64).collect(),
                sites: sites.into_iter().collect(),
            }
        };
        Self { root, cells: cells.into_par_iter().map(cell).collect(), changes }
    }

    /// See [`Chain::apply`](super::Chain::apply).
    pub fn apply(&self, mut vectors: Vectors, from_right: bool) -> (Vectors, f64) {
        vectors.push([0.0; WIDTH]);
        let mut vectors = self.take(&self.root, &vectors, from_right);
        let changes = vectors.pop().unwrap_or_default()[0];
        (vectors, changes)
    }

    fn take(&self, step: &Step, old: &Vectors, from_right: bool) -> Vectors {
        let take = |step, old: &Vectors| self.take(step, old, from_right);
        match step {
            Step::Try(cell) => self.attempt(&self.cells[*cell], old, from_right),
            Step::Each(steps) if from_right => steps.iter().rev().fold(old.clone(), |old, step| take(step, &old)),
            Step::Each(steps) => steps.iter().fold(old.clone(), |old, step| take(step, &old)),
            Step::Any(steps) => mean(steps.len(), |index| take(&steps[index], old)),
            // The mean over the orders of a set is that, over its members, of the member after the rest.
            Step::Shuffled(steps) => {
                let mut done = BTreeMap::from([(0usize, old.clone())]);
                for count in 1..=steps.len() {
                    let of_set = |set: usize| {
                        let members: Vec<_> = (0..steps.len()).filter(|member| set >> member & 1 == 1).collect();
                        (set, mean(count, |index| take(&steps[members[index]], &done[&(set ^ 1 << members[index])])))
                    };
                    done = (0..1usize << steps.len())
                        .filter(|set| set.count_ones() as usize == count)
                        .map(of_set)
                        .collect();
                }
                done.into_values().flatten().collect()
            }
            Step::Repeat(step, chances) => {
                let (mut sum, mut power) = (added(Vec::new(), chances[0], old), old.clone());
                for &chance in &chances[1..] {
                    power = take(step, &power);
                    if chance > 0.0 {
                        sum = added(sum, chance, &power);
                    }
                }
                sum
            }
        }
    }

    fn attempt(&self, Cell { sites, stays }: &Cell, old: &Vectors, from_right: bool) -> Vectors {
        let (mut new, mut changes) = (Vec::with_capacity(old.len()), old[stays.len()]);
        for (values, stay) in old.iter().zip(stays) {
            new.push(values.map(|value| value * stay));
            changes[0] += values[0] * (1.0 - stay);
        }
        new.push(changes);
        let share = 1.0 / sites.len() as f64;
        for &Change { from, to, chance } in sites.iter().flat_map(|&site| &self.changes[site]) {
            let (source, target) = if from_right { (to, from) } else { (from, to) };
            add_scaled(&mut new[target as usize], chance * share, &old[source as usize]);
        }
        new
    }
}
