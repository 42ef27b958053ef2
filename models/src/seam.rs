//! A local observable against position in the tile. Translation symmetry makes it uniform, so no reference is needed.

use spincheck_kernels::rule::Neighbours;
use spincheck_kernels::{Bits, Result};

use crate::sites::Systems;
use crate::study::at_time;
use crate::{Ensemble, Estimator, Quantity, Study};

/// The cells along an edge of the picture, at most.
const MAP_EDGE: u32 = 16;
const RESOLUTION: f64 = 0.01;

/// Marks sites, given a word of them, their neighbours, and which of them are odd.
pub(crate) type Marks = fn(u32, Neighbours<u32, 2>, u32) -> u32;

/// The sites of a word of row `y` whose coordinates have an odd sum.
pub(crate) fn odd_sites(y: u32) -> u32 {
    0xAAAA_AAAA >> (y % 2)
}

/// The places of sites in a square or a cube that repeats.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    period: u32,
    /// Of the picture, which looks down the third axis.
    pub edge: u32,
}

impl Places {
    pub fn new(period: u32) -> Self {
        Self { period, edge: (1..=MAP_EDGE).rev().find(|&edge| period.is_multiple_of(edge)).unwrap_or(1) }
    }

    /// The cell of the picture that has a site.
    pub fn cell(self, site: [u32; 2]) -> usize {
        let [x, y] = site.map(|coordinate| coordinate % self.period * self.edge / self.period);
        (y * self.edge + x) as usize
    }

    /// The counters: of all sites, of those in the first and in the last layer along any axis, and of each cell.
    pub fn counters(self) -> usize {
        3 + (self.edge * self.edge) as usize
    }

    pub fn count(self, site: &[u32], counts: &mut [i128]) {
        counts[0] += 1;
        for layer in site.iter().map(|coordinate| coordinate % self.period) {
            counts[1] += i128::from(layer == 0);
            counts[2] += i128::from(layer == self.period - 1);
        }
        counts[3 + self.cell([site[0], site[1]])] += 1;
    }

    /// The counts, weighted so as to be alike if the sites are spread evenly over so many `axes`.
    pub fn features(self, counts: &[i128], axes: usize) -> Vec<f64> {
        let layers = f64::from(self.period) / axes as f64;
        let weights = [1.0, layers, layers].into_iter().chain(std::iter::repeat(f64::from(self.edge * self.edge)));
        counts.iter().zip(weights).map(|(&count, weight)| count as f64 * weight).collect()
    }

    /// The features of the sites that `marks` gives for each row of a run, word by word.
    pub fn of_marks<I: Iterator<Item = u32>>(self, bits: &Bits, marks: impl Fn(u32) -> I + Sync) -> Vec<f64> {
        let (axes, height) = (bits.size().len(), bits.size()[1]);
        let counts = bits.sum_rows(self.counters(), |row, counts| {
            set_bits(marks(row)).for_each(|x| self.count(&[x, row % height, row / height][..axes], counts));
        });
        self.features(&counts, axes)
    }

    /// A check that such features are alike.
    pub fn study(
        self,
        check: &'static str,
        time: u64,
        measure: impl Fn(&mut dyn Ensemble) -> Result<Vec<f64>> + 'static,
    ) -> Study {
        let line = |(name, feature): (_, usize)| {
            Quantity::relative(check, Estimator::derived(name, move |mean| mean[feature] / mean[0]), time, RESOLUTION)
        };
        let quantities = [("first_line", 1), ("last_line", 2)].map(line).into();
        Study { map_edge: self.edge as usize, ..Study::new(time, None, quantities, measure) }
    }
}

/// The places of the set bits in a row of words.
pub(crate) fn set_bits(words: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    (0..).zip(words).flat_map(|(column, word)| {
        let remainders = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        remainders.take_while(|&rest| rest != 0).map(move |rest| 32 * column + rest.trailing_zeros())
    })
}

/// The `seam` check of the marks on a square lattice at one time.
pub(crate) fn study(systems: Systems, time: u64, marks: Marks) -> Study {
    let places = Places::new(systems.scheme.seam_period(&systems.size));
    places.study("seam", time, move |ensemble| {
        at_time(ensemble, time, |bits, run| {
            places.of_marks(bits, |y| {
                bits.around(run, y).map(move |(live, site, around)| marks(site, around, odd_sites(y)) & live)
            })
        })
    })
}
