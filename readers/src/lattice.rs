//! The grid that a frame's values lie on.

use std::{fmt, io};

use crate::{MAX_EDGE, MAX_SITES, fault};

/// A box of points, along x, y and z.
#[derive(Debug, Clone, PartialEq)]
pub struct Lattice {
    /// The points along each axis.
    pub size: [usize; 3],
    /// The axes that the file says have walls.
    pub open: [bool; 3],
    /// The first point, in the file's coordinates.
    pub origin: [f64; 3],
    /// The distance between points.
    pub spacing: [f64; 3],
    /// Whether the points are cells in which atoms are counted, since those lie on no lattice.
    pub is_binned: bool,
}

impl Lattice {
    /// A periodic one with these edges, x first.
    pub fn new(edges: impl IntoIterator<Item = u64>) -> io::Result<Self> {
        let edges: Vec<_> = edges.into_iter().collect();
        let sites: f64 = edges.iter().map(|&edge| edge as f64).product();
        if edges.len() > 3 {
            return Err(fault(format!(
                "a frame has 1 to 3 axes, not {}; leave those of time and runs out",
                edges.len()
            )));
        } else if !(1.0..=MAX_SITES as f64).contains(&sites) || edges.iter().any(|&edge| edge > MAX_EDGE as u64) {
            return Err(fault(format!(
                "a frame has 1 to {MAX_SITES} sites and at most {MAX_EDGE} along an edge, not the edges {edges:?}"
            )));
        }
        let size = [0, 1, 2].map(|axis| edges.get(axis).map_or(1, |&edge| edge as usize));
        Ok(Self { size, open: [false; 3], origin: [0.0; 3], spacing: [1.0; 3], is_binned: false })
    }

    /// The same from a shape in numpy's order.
    pub(crate) fn of_shape(shape: &[u32]) -> io::Result<Self> {
        Self::new(shape.iter().rev().map(|&edge| edge.into()))
    }

    /// All its points.
    pub fn points(&self) -> usize {
        self.size.iter().product()
    }

    /// Its edges, up to the last that is above 1.
    pub fn edges(&self) -> &[usize] {
        &self.size[..=self.size.iter().rposition(|&edge| edge > 1).unwrap_or(0)]
    }

    /// Refuses a frame with a value that is no number.
    pub(crate) fn check_finite(&self, values: &[f32], frame: u64) -> io::Result<()> {
        if values.iter().fold(true, |all, value| all & value.is_finite()) {
            return Ok(());
        }
        let (at, [width, height, _]) = (values.iter().position(|value| !value.is_finite()).unwrap_or(0), self.size);
        let (x, y, z) = (at % width, at / width % height, at / width / height);
        Err(fault(format!("frame {frame} has {} at x, y, z = {x}, {y}, {z}, which cannot be averaged", values[at])))
    }
}

impl fmt::Display for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.edges().iter().map(usize::to_string).collect::<Vec<_>>().join("x"))
    }
}
