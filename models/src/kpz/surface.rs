//! Measuring a surface from its bits: heights are summed from the origin, down the first column and along each row.
//!
//! Rows are read eight steps at a time, from tables. All sums are integers, so their order does not matter.

use std::sync::LazyLock;

use spincheck_kernels::rule::Neighbours;
use spincheck_kernels::{Bits, Result};

use crate::Ensemble;
use crate::seam::odd_sites;

pub(super) const OBSERVABLES: [&str; 7] =
    ["mean_height", "width2", "minima", "skewness", "kurtosis", "slope_auto", "height_auto"];
pub(super) const MEAN_HEIGHT: usize = 0;
pub(super) const WIDTH2: usize = 1;
pub(super) const MINIMA: usize = 2;
pub(super) const SKEWNESS: usize = 3;
pub(super) const KURTOSIS: usize = 4;
/// The two autocorrelations come once for each earlier time.
pub(super) const SLOPE_AUTO: usize = 5;
pub(super) const HEIGHT_AUTO: usize = 6;

/// Eight sites whose steps to the next are the bits of a byte.
struct Stretch {
    /// Their heights above the first.
    heights: [i16; 8],
    /// The sums of the first four powers of those.
    sums: [i64; 4],
    /// The height of the ninth.
    rise: i64,
}

static STRETCHES: LazyLock<[Stretch; 256]> = LazyLock::new(|| {
    std::array::from_fn(|steps| {
        let height = |site: usize| 2 * (steps & ((1 << site) - 1)).count_ones() as i16 - site as i16;
        let heights: [i16; 8] = std::array::from_fn(height);
        let sums = [1, 2, 3, 4].map(|power| heights.iter().map(|&height| i64::from(height).pow(power)).sum());
        Stretch { heights, sums, rise: height(8).into() }
    })
});

/// How many bits of a word are set, and the sum of their places.
#[inline]
fn count_and_places(word: u32) -> (u32, u32) {
    const BYTES: [u32; 256] = {
        let (mut table, mut byte) = ([0; 256], 1usize);
        while byte < 256 {
            table[byte] = table[byte & (byte - 1)] + (1 << 16) + byte.trailing_zeros();
            byte += 1;
        }
        table
    };
    let [a, b, c, d] = word.to_le_bytes().map(|byte| BYTES[usize::from(byte)]);
    let sum = a + b + c + d;
    (sum >> 16, (sum & 0xFFFF) + 8 * ((b + 2 * c + 3 * d) >> 16))
}

/// The sites that are below all their neighbours.
pub(super) fn minima(site: u32, [[a, b], [c, d]]: Neighbours<u32, 2>, odd: u32) -> u32 {
    ![a, b, c, d].into_iter().fold(0, |lower, neighbour| lower | (site ^ odd ^ neighbour))
}

/// One run at one time. Heights are relative to the origin's.
pub(super) struct Surface<'a> {
    bits: &'a Bits,
    run: u32,
    /// The height of each row's first site.
    starts: Vec<i64>,
}

impl<'a> Surface<'a> {
    pub fn new(bits: &'a Bits, run: u32) -> Self {
        let step = |height: &mut i64, y: u32| {
            let is_up = (bits.get(run, y, 0) ^ bits.get(run, (y + 1) % bits.rows(), 0)) == (y % 2 == 1);
            Some(std::mem::replace(height, *height + if is_up { 1 } else { -1 }))
        };
        Self { bits, run, starts: (0..bits.rows()).scan(0, step).collect() }
    }

    /// For each word of a row, the sites from which the surface goes up, along x and along y.
    #[inline]
    fn steps(&self, y: u32) -> impl Iterator<Item = [u32; 2]> {
        let odd = odd_sites(y);
        self.bits.around(self.run, y).map(move |(live, site, [[_, right], [_, below]])| {
            [!(site ^ odd ^ right) & live, !(site ^ odd ^ below) & live]
        })
    }

    /// The heights along a row.
    pub fn row(&self, y: u32) -> impl Iterator<Item = i64> {
        let steps = self.steps(y).flat_map(|[along, _]| along.to_le_bytes());
        let stretch = |height: &mut i64, steps: u8| {
            let stretch = &STRETCHES[usize::from(steps)];
            let first = std::mem::replace(height, *height + stretch.rise);
            Some(stretch.heights.map(|above| first + i64::from(above)))
        };
        steps.scan(self.starts[y as usize], stretch).flatten().take(self.bits.width() as usize)
    }

    /// The mean height alone, which is several times quicker than all the observables.
    pub fn mean_height(&self) -> f64 {
        let width = i64::from(self.bits.width());
        // Each step up raises all the sites after it by 2, against a row that only goes down.
        let sum = self.bits.sum_rows(1, |y, sums| {
            let (mut after, mut raised) = (width - 1, 0);
            for [steps, _] in self.steps(y) {
                let (count, places) = count_and_places(steps);
                (raised, after) = (raised + i64::from(count) * after - i64::from(places), after - 32);
            }
            sums[0] += i128::from(width * self.starts[y as usize] + 2 * raised - width * (width - 1) / 2);
        });
        self.bits.anchors[self.run as usize] as f64 + sum[0] as f64 / (width as f64 * f64::from(self.bits.rows()))
    }

    /// Adds a row's sums of h, h², h³ and h⁴, and its minima.
    fn add_moments(&self, y: u32, sums: &mut [i128]) {
        let (table, mut left) = (&*STRETCHES, self.bits.width() as usize);
        let (mut h, mut row) = (self.starts[y as usize], [0i64; 5]);
        for (live, site, neighbours) in self.bits.around(self.run, y) {
            row[4] += i64::from((minima(site, neighbours, odd_sites(y)) & live).count_ones());
            for steps in (!(site ^ odd_sites(y) ^ neighbours[0][1])).to_le_bytes().into_iter().take(left.div_ceil(8)) {
                let Stretch { heights, sums: [a, b, c, d], rise } = table[usize::from(steps)];
                let powers = match left {
                    8.. => [
                        8 * h + a,
                        (8 * h + 2 * a) * h + b,
                        ((8 * h + 3 * a) * h + 3 * b) * h + c,
                        (((8 * h + 4 * a) * h + 6 * b) * h + 4 * c) * h + d,
                    ],
                    _ => [1, 2, 3, 4]
                        .map(|power| heights[..left].iter().map(|&above| (h + i64::from(above)).pow(power)).sum()),
                };
                row.iter_mut().zip(powers).for_each(|(sum, power)| *sum += power);
                (h, left) = (h + rise, left.saturating_sub(8));
            }
        }
        sums.iter_mut().zip(row).for_each(|(sum, part)| *sum += i128::from(part));
    }

    /// Adds a row's steps that differ from an earlier surface's, its sum of that one's heights, and of the products.
    fn add_overlap(&self, earlier: &Self, y: u32, sums: &mut [i128]) {
        let (table, mut left) = (&*STRETCHES, self.bits.width() as usize);
        let (mut h, mut g, mut row) = (self.starts[y as usize], earlier.starts[y as usize], [0i64; 3]);
        for (now, then) in self.steps(y).zip(earlier.steps(y)) {
            row[0] += i64::from((now[0] ^ then[0]).count_ones() + (now[1] ^ then[1]).count_ones());
            for (now, then) in now[0].to_le_bytes().into_iter().zip(then[0].to_le_bytes()).take(left.div_ceil(8)) {
                let (now, then) = (&table[usize::from(now)], &table[usize::from(then)]);
                let pairs = now.heights.iter().zip(then.heights);
                if left >= 8 {
                    let cross: i16 = pairs.map(|(a, b)| a * b).sum();
                    row[1] += 8 * g + then.sums[0];
                    row[2] += (8 * g + then.sums[0]) * h + g * now.sums[0] + i64::from(cross);
                } else {
                    for (a, b) in pairs.take(left).map(|(&a, b)| (h + i64::from(a), g + i64::from(b))) {
                        (row[1], row[2]) = (row[1] + b, row[2] + a * b);
                    }
                }
                (h, g, left) = (h + now.rise, g + then.rise, left.saturating_sub(8));
            }
        }
        sums.iter_mut().zip(row).for_each(|(sum, part)| *sum += i128::from(part));
    }

    /// The observables, with autocorrelations against each of the `earlier` surfaces that there is, and else NaN.
    fn measure(&self, earlier: &[Option<Bits>]) -> Vec<f64> {
        let sites = f64::from(self.bits.width()) * f64::from(self.bits.rows());
        let means = |sums: Vec<i128>| sums.into_iter().map(|sum| sum as f64 / sites).collect::<Vec<_>>();
        let raw = means(self.bits.sum_rows(5, |y, sums| self.add_moments(y, sums)));
        let (mean, width2) = (raw[0], raw[1] - raw[0] * raw[0]);
        let third = raw[2] - mean * (3.0 * width2 + mean * mean);
        let fourth = raw[3] - mean * (4.0 * third + mean * (6.0 * width2 + mean * mean));
        let height = self.bits.anchors[self.run as usize] as f64 + mean;
        let against = |earlier: &Option<Bits>| {
            earlier.as_ref().map(|bits| Surface::new(bits, self.run)).map_or([f64::NAN; 2], |earlier| {
                let raw = means(self.bits.sum_rows(3, |y, sums| self.add_overlap(&earlier, y, sums)));
                [1.0 - raw[0], raw[2] - mean * raw[1]]
            })
        };
        let own = [height, width2, raw[4], third / (width2 * width2.sqrt()), fourth / (width2 * width2) - 3.0];
        own.into_iter().chain(earlier.iter().flat_map(against)).collect()
    }
}

/// Measures fresh runs at `times`, with autocorrelations against each of the `earlier` times.
pub(super) fn observe(
    ensemble: &mut dyn Ensemble,
    earlier: &[u64],
    times: &[u64],
    mut visit: impl FnMut(u64, &[f64], &Bits),
) -> Result<()> {
    let needed = earlier.iter().filter(|&s| times.last().is_some_and(|last| s <= last));
    let mut stops: Vec<u64> = times.iter().chain(needed).copied().collect();
    stops.sort_unstable();
    stops.dedup();
    let mut kept = vec![None; earlier.len()];
    ensemble.snapshots(&stops, &mut |time, bits| {
        if let Ok(index) = earlier.binary_search(&time) {
            kept[index] = Some(bits.clone());
        }
        if times.binary_search(&time).is_ok() {
            visit(time, &bits.map_runs(|run| Surface::new(bits, run).measure(&kept)).concat(), bits);
        }
    })
}

/// Whether every row comes back to the height that it began at, and the origin's bit is its height's.
pub(super) fn is_sound(bits: &Bits, run: u32) -> bool {
    let surface = Surface::new(bits, run);
    let unclosed = bits.sum_rows(1, |y, rows| {
        let ups: u32 = surface.steps(y).map(|[along, _]| along.count_ones()).sum();
        rows[0] += i128::from(2 * ups != bits.width());
    });
    unclosed[0] == 0 && (bits.anchors[run as usize] & 2 != 0) == bits.get(run, 0, 0)
}
