//! The running gas, and its observables. An attracting site counts as a particle.

use spincheck_kernels::rng::Rng;
use spincheck_kernels::{Bits, Result};

use super::geometry::Geometry;
use super::start::Start;
use super::structure::Cells;
use super::{Case, clusters, start};
use crate::seam::set_bits;
use crate::sites::Sites;
use crate::{Ensemble, Rows, Visitor, Watcher};

pub(super) const OBSERVABLES: [&str; 12] = [
    "energy",
    "solubility",
    "bulk",
    "interface",
    "dissolved",
    "clusters",
    "mean_cluster_size",
    "largest_cluster",
    "domain_length",
    "roughness",
    "bonds",
    "cluster_size_spread",
];
pub(super) const DOMAIN_LENGTH: usize = 8;

pub(super) const KINDS: &[(char, &str)] =
    &[('o', "dissolved"), ('+', "interface"), ('#', "bulk"), ('x', "inert"), ('@', "attracting")];

pub(super) struct Running {
    pub case: Case,
    pub rng: Rng,
    pub sites: Sites,
    pub fixed: Option<Bits>,
    /// The particles that each run began with.
    pub occupied: Vec<u64>,
}

/// The particles of each run.
pub(super) fn occupied(bits: &Bits) -> Vec<u64> {
    bits.map_runs(|run| start::count(bits.run(run)))
}

/// The density in each layer.
fn profile(case: &Case, bits: &Bits, run: u32) -> impl Iterator<Item = f64> {
    let (geometry, layers) = (case.geometry, case.layers() as usize);
    let counts = bits.sum_rows(layers, |row, counts| {
        let ([y, z], words) = (geometry.place(row), bits.row(run, row));
        match case.start {
            Start::Slab { diagonal: true } => {
                set_bits(words.iter().copied()).for_each(|x| counts[geometry.diagonal_layer([x, y, z]) as usize] += 1)
            }
            _ => counts[y as usize] += i128::from(start::count(words)),
        }
    });
    counts.into_iter().map(move |count| count as f64 * layers as f64 / geometry.sites())
}

fn measure(case: &Case, bits: &Bits, fixed: Option<&Bits>, run: u32) -> Vec<f64> {
    let geometry = case.geometry;
    let (census, clusters) = (geometry.census(bits, run), clusters::of(geometry, bits, fixed, run));
    let (cells, count) = (Cells::new(geometry, bits, run), clusters.sizes.len() as f64);
    let moment = |power| clusters.sizes.iter().fold(0.0, |sum, &size| sum + (size as f64).powi(power)) / count.max(1.0);
    let observables: [f64; OBSERVABLES.len()] = [
        0.0 - case.params.real("eps") * census.bonds / geometry.sites(),
        clusters.vapour / clusters.open_sites,
        census.bulk / census.occupied,
        (census.occupied - census.bulk - census.dissolved) / census.occupied,
        census.dissolved / census.occupied,
        count,
        moment(1),
        clusters.sizes.iter().max().map_or(0.0, |&size| size as f64),
        cells.domain_length(),
        cells.roughness(),
        census.bonds / geometry.sites(),
        (moment(2) - moment(1).powi(2)).max(0.0).sqrt() / moment(1).max(1.0),
    ];
    observables.into_iter().chain(profile(case, bits, run)).collect()
}

/// The points of a row, numbered as [`KINDS`].
fn kinds(geometry: Geometry, bits: &Bits, fixed: Option<&Bits>, run: u32, row: u32) -> Vec<i32> {
    let around = geometry.surroundings(bits, run, row);
    let of_word = |(column, &here): (usize, &u32)| {
        let ((any, all), fixed) = (around.any_and_all(column), fixed.map_or(0, |fixed| fixed.row(run, row)[column]));
        let marks = [geometry.pattern(row), here, here & any, here & all, fixed, fixed & here];
        (0..32).map(move |bit| marks.iter().rposition(|marks| marks >> bit & 1 == 1).map_or(-1, |kind| kind as i32))
    };
    bits.row(run, row).iter().enumerate().flat_map(of_word).take(bits.width() as usize).collect()
}

impl Ensemble for Running {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.sites.advance(steps)
    }

    fn time(&self) -> f64 {
        self.sites.time()
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let (case, fixed) = (&self.case, self.fixed.as_ref());
        self.sites.snapshots(times, &mut |time, bits| {
            let rows: Rows =
                &|run, rows, visit| rows.for_each(|row| visit(&kinds(case.geometry, bits, fixed, run, row)));
            let values = bits.map_runs(|run| measure(case, bits, fixed, run)).concat();
            visit(time, &values, shown.binary_search(&time).is_ok().then_some(rows));
        })
    }

    fn attempts(&self, visit: &mut dyn FnMut(u32, &[u32])) -> Result<()> {
        self.case.spec::<3>(self.rng).attempts(|run, site| visit(run, &site))
    }

    fn snapshots(&mut self, times: &[u64], visit: Visitor<Bits>) -> Result<()> {
        self.sites.snapshots(times, visit)
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.sites.state_hash(time)
    }

    fn is_sound(&mut self) -> Result<bool> {
        let mut found = Vec::new();
        self.sites.snapshots(&[self.sites.open_time()], &mut |_, bits| found = occupied(bits))?;
        Ok(found == self.occupied)
    }

    fn parts(&self) -> u32 {
        self.sites.slabs()
    }

    fn bytes(&self) -> f64 {
        self.sites.bytes()
    }
}
