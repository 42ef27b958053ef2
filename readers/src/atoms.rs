//! From a dump's atoms to values on a grid.
//!
//! Atoms whose coordinates are all multiples of a spacing lie on a lattice, which may leave points of the grid out, as
//! fcc does. Any others are counted in cells of about one atom each.

use std::io;

use crate::{Lattice, MAX_EDGE, MAX_SITES, fault};

/// How far from a point an atom may be, in spacings, since coordinates are printed with few digits.
const SLACK: f64 = 0.1;
/// The most points of a grid for each atom.
const SPARSEST: f64 = 4096.0;

/// One frame of a dump.
#[derive(Default)]
pub struct Atoms {
    /// x, y, z and the value.
    pub rows: Vec<[f32; 4]>,
    pub bounds: [[f64; 2]; 3],
    pub open: [bool; 3],
    /// Whether every site may be expected to have a row, as with SPPARKS.
    pub lists_sites: bool,
}

pub struct Placer {
    pub lattice: Lattice,
    /// What each point holds without an atom: 0 if it is an empty site, and NaN if it is none.
    blank: Vec<f32>,
    /// Whether z is the value of each point of a plane.
    is_surface: bool,
    is_taken: Vec<bool>,
}

/// The first point, the spacing and the number of points along an axis, if coordinates are that regular.
fn regular(frames: &[&Atoms], axis: usize) -> Option<(f64, f64, u64)> {
    let mut places: Vec<f32> = frames.iter().flat_map(|frame| &frame.rows).map(|row| row[axis]).collect();
    places.dedup();
    places.sort_unstable_by(f32::total_cmp);
    let [low, high] = frames[0].bounds[axis];
    places.dedup_by(|later, earlier| f64::from(*later - *earlier) <= (high - low) * 1e-7);
    let (first, last) = (f64::from(*places.first()?), f64::from(*places.last()?));
    let gaps = places.windows(2).map(|pair| f64::from(pair[1] - pair[0]));
    let Some(least) = gaps.clone().reduce(f64::min) else { return Some((first, 1.0, 1)) };
    let steps: f64 = gaps.map(|gap| (gap / least).round()).sum();
    let spacing = (last - first) / steps;
    let is_whole = |length: f64| (length / spacing - (length / spacing).round()).abs() < SLACK;
    if steps >= MAX_EDGE as f64 || !places.iter().all(|&place| is_whole(f64::from(place) - first)) {
        None
    } else if is_whole(high - low) && !frames[0].open[axis] {
        let origin = first - ((first - low) / spacing + SLACK).floor() * spacing;
        Some((origin, spacing, ((high - low) / spacing).round() as u64))
    } else {
        Some((first, spacing, steps as u64 + 1))
    }
}

impl Placer {
    /// For a dump that opens with these frames. Two are needed to tell a crystal that melts from a lattice.
    pub fn new(frames: &[&Atoms]) -> io::Result<Self> {
        let is_one_kind = || frames[0].rows.windows(2).all(|pair| pair[0][3] == pair[1][3]);
        let surface = (frames[0].open[2] && is_one_kind()).then(|| Self::on_lattice(frames, true));
        surface.flatten().or_else(|| Self::on_lattice(frames, false)).map_or_else(|| Self::binned(frames), Ok)
    }

    fn on_lattice(frames: &[&Atoms], is_surface: bool) -> Option<Self> {
        let along = |axis| if is_surface && axis == 2 { Some((0.0, 1.0, 1)) } else { regular(frames, axis) };
        let axes = [along(0)?, along(1)?, along(2)?];
        let lattice = Lattice {
            open: frames[0].open,
            origin: axes.map(|axis| axis.0),
            spacing: axes.map(|axis| axis.1),
            ..Lattice::new(axes.map(|axis| axis.2)).ok()?
        };
        let (points, atoms) = (lattice.points(), frames[0].rows.len());
        if points as f64 > SPARSEST * atoms as f64 || is_surface && points != atoms {
            return None;
        }
        let mut placer = Self { lattice, blank: vec![0.0; points], is_surface, is_taken: vec![false; points] };
        let mut is_ever_taken = vec![false; points];
        for frame in frames {
            placer.place(frame, &mut Vec::new()).ok()?;
            is_ever_taken.iter_mut().zip(&placer.is_taken).for_each(|(ever, now)| *ever |= now);
        }
        // Without a list of the sites, only a sublattice that no atom is on can be told from empty sites.
        let [width, height, _] = placer.lattice.size;
        let sublattice = |at: usize| at % width % 2 + at / width % height % 2 * 2 + at / width / height % 2 * 4;
        let mut is_used = [atoms < 128; 8];
        (0..points).for_each(|at| is_used[sublattice(at)] |= is_ever_taken[at]);
        let is_listed = frames[0].lists_sites && is_ever_taken.iter().filter(|&&ever| ever).count() == atoms;
        for (at, blank) in placer.blank.iter_mut().enumerate() {
            *blank = if is_ever_taken[at] || !is_listed && is_used[sublattice(at)] { 0.0 } else { f32::NAN };
        }
        Some(placer)
    }

    fn binned(frames: &[&Atoms]) -> io::Result<Self> {
        let Atoms { rows, bounds, open, .. } = frames[frames.len() - 1];
        let varies = |axis: usize| rows.iter().any(|row| row[axis] != rows[0][axis]);
        let lengths = [0, 1, 2].map(|axis| varies(axis).then(|| bounds[axis][1] - bounds[axis][0]));
        let (volume, axes) = (lengths.iter().flatten().product::<f64>(), lengths.iter().flatten().count());
        let width = (volume / rows.len().min(MAX_SITES / 4) as f64).powf(1.0 / axes as f64);
        // Multiples of 4 suit the usual ways of cutting a box.
        let edges =
            lengths.map(|length| length.map_or(1, |length| ((length / width / 4.0).round() * 4.0).max(1.0) as u64));
        let lattice = Lattice::new(edges)?;
        if lattice.points() as f64 > SPARSEST * rows.len() as f64 {
            return Err(fault("its atoms lie on no lattice, and their box is too thin to be cut into cells"));
        }
        let spacing = [0, 1, 2].map(|axis| (bounds[axis][1] - bounds[axis][0]) / edges[axis] as f64);
        let origin = [0, 1, 2].map(|axis| bounds[axis][0] + spacing[axis] / 2.0);
        let (blank, lattice) =
            (vec![0.0; lattice.points()], Lattice { open: *open, origin, spacing, is_binned: true, ..lattice });
        Ok(Self { lattice, blank, is_surface: false, is_taken: Vec::new() })
    }

    /// Writes the value of each point. A cell has the sum of its atoms' values.
    pub fn place(&mut self, atoms: &Atoms, values: &mut Vec<f32>) -> Result<(), String> {
        let Lattice { size, mut origin, mut spacing, is_binned, .. } = self.lattice;
        if is_binned {
            spacing = [0, 1, 2].map(|axis| (atoms.bounds[axis][1] - atoms.bounds[axis][0]) / size[axis] as f64);
            origin = [0, 1, 2].map(|axis| atoms.bounds[axis][0] + spacing[axis] / 2.0);
        }
        let (density, value) = (spacing.map(f64::recip), if self.is_surface { 2 } else { 3 });
        values.clone_from(&self.blank);
        self.is_taken.fill(false);
        for row in &atoms.rows {
            let (mut at, mut is_on_point) = (0, true);
            for axis in (0..value).rev() {
                // The offset makes truncation round, since rounding is slow.
                const FAR: f64 = (1u64 << 32) as f64;
                let place = (f64::from(row[axis]) - origin[axis]) * density[axis];
                let point = ((place + FAR + 0.5) as i64).saturating_sub(FAR as i64);
                is_on_point &= (place - point as f64).abs() < SLACK;
                let wrapped = if (point as usize) < size[axis] { point } else { point.rem_euclid(size[axis] as i64) };
                at = at * size[axis] + wrapped as usize;
            }
            let [x, y, z, _] = row;
            if !is_binned && (!is_on_point || values[at].is_nan()) {
                return Err(format!("has an atom at {x} {y} {z}, off the lattice that the first two frames lie on"));
            } else if !is_binned && std::mem::replace(&mut self.is_taken[at], true) {
                return Err(format!("has two atoms at {x} {y} {z}"));
            }
            values[at] += row[value];
        }
        Ok(())
    }
}
