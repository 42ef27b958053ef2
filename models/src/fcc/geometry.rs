//! The lattice on the host: the points of a grid whose coordinates have an even sum, or all points of a ring.

use spincheck_kernels::{Bits, Error, Result};

/// Opposite steps lie side by side, the one whose last non-zero distance is positive first.
const FCC_STEPS: [[i32; 3]; 12] = [
    [1, 1, 0],
    [-1, -1, 0],
    [-1, 1, 0],
    [1, -1, 0],
    [1, 0, 1],
    [-1, 0, -1],
    [-1, 0, 1],
    [1, 0, -1],
    [0, 1, 1],
    [0, -1, -1],
    [0, -1, 1],
    [0, 1, -1],
];
const RING_STEPS: [[i32; 3]; 2] = [[1, 0, 0], [-1, 0, 0]];

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    /// A ring has one row.
    pub size: [u32; 3],
    axes: usize,
}

/// What a count of each site's occupied neighbours comes to.
pub(super) struct Census {
    pub bonds: f64,
    pub occupied: f64,
    /// The particles with all neighbours, and with none.
    pub bulk: f64,
    pub dissolved: f64,
    /// The empty sites with no occupied neighbour.
    pub void: f64,
}

/// The rows that hold the neighbours of one row's sites.
pub(super) struct Surroundings<'a> {
    bits: &'a Bits,
    steps: &'static [[i32; 3]],
    rows: [&'a [u32]; 12],
}

impl Surroundings<'_> {
    /// For the sites of one word, their neighbours by each step.
    #[inline]
    pub fn of(&self, column: usize) -> impl Iterator<Item = u32> {
        self.steps.iter().zip(self.rows).map(move |(step, row)| match step[0] {
            0 => row[column],
            along => self.bits.beside(row, column)[usize::from(along > 0)],
        })
    }

    /// The sites of one word that have any occupied neighbour, and those that have only such.
    #[inline]
    pub fn any_and_all(&self, column: usize) -> (u32, u32) {
        self.of(column).fold((0, u32::MAX), |(any, all), neighbours| (any | neighbours, all & neighbours))
    }
}

/// Every step no longer than `radius`, nor than the `limits` along each axis, with its length. The list read backward
/// is its own mirror image.
pub(super) fn ball(radius: f64, limits: [u32; 3]) -> impl Iterator<Item = ([i32; 3], f64)> {
    let [x, y, z] = limits.map(|limit| limit.min(radius as u32) as i32);
    let cube = (-z..=z).flat_map(move |z| (-y..=y).flat_map(move |y| (-x..=x).map(move |x| [x, y, z])));
    let measured = cube.map(|step| (step, f64::from(step.iter().map(|along| along * along).sum::<i32>()).sqrt()));
    measured.filter(move |&(_, length)| length <= radius)
}

impl Geometry {
    pub fn new(size: &[u32], dimension: u32) -> Result<Self> {
        let size = match (dimension, size) {
            (1, &[length]) => [length, 1, 1],
            (3, &[edge]) => [edge; 3],
            (3, &[x, y, z]) => [x, y, z],
            (1, _) => return Err(Error::Input("a ring has one dimension; write the size as N".into())),
            (3, _) => return Err(Error::Input("this model has three dimensions; write the size as N or NxMxK".into())),
            _ => return Err(Error::Input(format!("dim={dimension} is not allowed; use dim=3, or dim=1 for a ring"))),
        };
        Ok(Self { size, axes: dimension as usize })
    }

    pub fn is_ring(self) -> bool {
        self.axes == 1
    }

    pub fn edges(&self) -> &[u32] {
        &self.size[..self.axes]
    }

    pub fn sites(self) -> f64 {
        self.size.iter().copied().map(f64::from).product::<f64>() / if self.is_ring() { 1.0 } else { 2.0 }
    }

    /// The layers along y.
    pub fn layers(self) -> u32 {
        self.size[1]
    }

    /// The (111) planes of a cube.
    pub fn diagonal_layers(self) -> u32 {
        self.size[1] / 2
    }

    /// The one of those that has a point.
    pub fn diagonal_layer(self, [x, y, z]: [u32; 3]) -> u32 {
        (x + y + z) % self.size[1] / 2
    }

    pub fn steps(self) -> &'static [[i32; 3]] {
        if self.is_ring() { &RING_STEPS } else { &FCC_STEPS }
    }

    /// The y and z of a row.
    #[inline]
    pub fn place(self, row: u32) -> [u32; 2] {
        [row % self.size[1], row / self.size[1]]
    }

    /// A point moved by at most an edge along each axis, as its row and its x.
    #[inline]
    pub fn moved(self, point: [u32; 3], step: [i32; 3]) -> (u32, u32) {
        let [x, y, z] = std::array::from_fn(|axis| {
            let moved = point[axis].wrapping_add_signed(step[axis]);
            moved.min(moved.wrapping_sub(self.size[axis])).min(moved.wrapping_add(self.size[axis]))
        });
        (z * self.size[1] + y, x)
    }

    /// The bits of a word that are sites, if the row is long enough.
    #[inline]
    pub fn pattern(self, row: u32) -> u32 {
        let [y, z] = self.place(row);
        if self.is_ring() { u32::MAX } else { 0x5555_5555 << ((y + z) % 2) }
    }

    #[inline]
    pub fn surroundings(self, bits: &Bits, run: u32, row: u32) -> Surroundings<'_> {
        let ([y, z], mut rows) = (self.place(row), [&[][..]; 12]);
        rows.iter_mut()
            .zip(self.steps())
            .for_each(|(words, &step)| *words = bits.row(run, self.moved([0, y, z], step).0));
        Surroundings { bits, steps: self.steps(), rows }
    }

    pub fn census(self, bits: &Bits, run: u32) -> Census {
        let sums = bits.sum_rows(5, |row, sums| {
            let (around, pattern, mut counts) = (self.surroundings(bits, run, row), self.pattern(row), [0; 5]);
            for (column, &here) in bits.row(run, row).iter().enumerate() {
                let (any, all) = around.any_and_all(column);
                counts[0] += around.of(column).step_by(2).map(|there| (here & there).count_ones()).sum::<u32>();
                let marks = [here, here & all, here & !any, pattern & bits.live(column) & !(here | any)];
                counts[1..].iter_mut().zip(marks).for_each(|(count, marks)| *count += marks.count_ones());
            }
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += i128::from(count));
        });
        let [bonds, occupied, bulk, dissolved, void] = std::array::from_fn(|index| sums[index] as f64);
        Census { bonds, occupied, bulk, dissolved, void }
    }
}
