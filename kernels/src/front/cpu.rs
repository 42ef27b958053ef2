//! The front on the CPU: a layer at a time, with rows shared among threads and quads among lanes.

use rayon::prelude::*;

use super::Layers;
use super::layer::{Quad, Shape};
use crate::backend::{Cpu, Lanes, MAX_LANES, Task};
use crate::rng::WAIT_TABLES;
use crate::rng::{Moment, ROUNDS, Rng};
use crate::{Bits, Result, Scalar};

/// Rows are handed to threads in pieces of at least this many words.
const PIECE_WORDS: usize = 1 << 14;

/// Where a layer's times lie. Each plane has a margin on either side, which lanes may read and overwrite.
#[derive(Clone, Copy)]
struct Rows {
    shape: Shape,
    /// The quads in a row of all systems.
    quads: usize,
    margin: usize,
    plane: usize,
}

impl Rows {
    fn words(&self) -> usize {
        4 * self.plane
    }

    fn in_piece(&self) -> usize {
        PIECE_WORDS.div_ceil(self.words())
    }

    /// One plane of a row, from `quad` on.
    #[inline(always)]
    fn at<'t>(&self, times: &'t [u32], y: usize, place: usize, quad: isize) -> &'t [u32] {
        &times[((4 * y + place) * self.plane + self.margin).wrapping_add_signed(quad)..]
    }
}

pub(super) struct OnCpu {
    rows: Rows,
    rng: Rng,
    cpu: Cpu,
    /// The top layer, and room for the next.
    times: [Vec<u32>; 2],
    /// Each with its words by row and then run, as the times are, and its anchors.
    probes: Vec<(Vec<u32>, Vec<u32>)>,
    runs: usize,
}

impl OnCpu {
    pub fn start(shape: Shape, runs: u32, rng: Rng, cpu: Cpu) -> Self {
        let (quads, margin) = (shape.quads as usize * runs as usize, shape.quads as usize);
        let rows = Rows { shape, quads, margin, plane: margin + quads + MAX_LANES };
        let times = [(); 2].map(|()| vec![0; rows.words() * shape.height as usize + margin]);
        let mut front = Self { rows, rng, cpu, times, probes: Vec::new(), runs: runs as usize };
        // A fresh page that is read before it is written faults twice, and the second time stops every core.
        front.zero();
        front
    }

    fn zero(&mut self) {
        self.cpu.install(|| self.times[0].par_chunks_mut(PIECE_WORDS).for_each(|piece| piece.fill(0)));
    }

    /// Changes each word of a probe, given its row, its run and its column.
    fn update(&mut self, probe: usize, change: impl Fn(&[u32], usize, usize, Scalar, &mut u32) + Sync) {
        let (columns, times) = (self.rows.shape.width.div_ceil(32) as usize, &self.times[0]);
        let rows = self.probes[probe].0.par_chunks_mut(columns * self.runs).with_min_len(self.rows.in_piece());
        self.cpu.install(|| {
            rows.enumerate().for_each(|(y, row)| {
                for (run, words) in row.chunks_mut(columns).enumerate() {
                    (0..).zip(words).for_each(|(column, word)| change(times, y, run, Scalar(column), word));
                }
            });
        });
    }
}

impl Layers for OnCpu {
    fn reset(&mut self) -> Result<()> {
        self.zero();
        Ok(())
    }

    fn rise(&mut self, first: u32, count: u32, shift: u32) -> Result<()> {
        let Self { rows, rng, cpu, times, .. } = self;
        let (rows, rng, piece) = (*rows, *rng, rows.in_piece());
        cpu.install(|| {
            for layer in first..first + count {
                let ([below, top], shift) = (&mut *times, if layer == first { shift } else { 0 });
                let pieces = top[..rows.words() * rows.shape.height as usize].par_chunks_mut(piece * rows.words());
                pieces.enumerate().for_each(|(index, top)| {
                    cpu.run(Rise { rows, rng, layer, shift, below, first_row: index * piece, top })
                });
                times.swap(0, 1);
            }
        });
        Ok(())
    }

    fn extremes(&mut self) -> Result<(u32, u32)> {
        let (rows, times) = (self.rows, &self.times[0]);
        let of_plane = |plane: usize| {
            let mut extremes = (u32::MAX, 0);
            self.cpu.run(Extremes(&rows.at(times, plane / 4, plane % 4, 0)[..rows.quads], &mut extremes));
            extremes
        };
        let planes = (0..4 * rows.shape.height as usize).into_par_iter().with_min_len(16 * rows.in_piece());
        Ok(self.cpu.install(|| planes.map(of_plane).reduce(|| (u32::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)))))
    }

    fn open(&mut self, probe: usize, layer: u32) -> Result<()> {
        let shape = self.rows.shape;
        if probe == self.probes.len() {
            self.probes
                .push((vec![0; Bits::words_for(&[shape.width, shape.height], self.runs as u32) as usize], Vec::new()));
        }
        self.probes[probe].1 = vec![0; self.runs];
        self.update(probe, |_, y, _, column, word| *word = shape.flat(column, Scalar(y as u32), Scalar(layer)).0);
        Ok(())
    }

    fn collect(&mut self, probe: usize, layer: u32, limit: u32) -> Result<()> {
        let rows = self.rows;
        let lifted = |times: &[u32], y: usize, run: usize, word: Scalar| {
            let planes = [0, 1, 2, 3].map(|place| rows.at(times, y, place, (run * rows.shape.quads as usize) as isize));
            let time = |column: Scalar, place: u32| Scalar(planes[place as usize][column.0 as usize]);
            rows.shape.lifted(word, Scalar((y as u32 ^ layer) & 1), Scalar(limit), time).0
        };
        for (run, anchor) in self.probes[probe].1.iter_mut().enumerate() {
            *anchor += 2 * (lifted(&self.times[0], 0, run, Scalar(0)) & 1);
        }
        self.update(probe, |times, y, run, column, word| *word ^= lifted(times, y, run, column));
        Ok(())
    }

    fn read(&mut self, probe: usize, into: &mut [u32]) -> Result<()> {
        let ((words, anchors), Shape { width, height, .. }) = (&self.probes[probe], self.rows.shape);
        let columns = width.div_ceil(32) as usize;
        for (index, row) in words.chunks(columns).enumerate() {
            into[(index % self.runs * height as usize + index / self.runs) * columns..][..columns].copy_from_slice(row);
        }
        into[words.len()..].copy_from_slice(anchors);
        Ok(())
    }

    fn slabs(&self) -> u32 {
        1
    }
}

/// Some rows of one layer.
struct Rise<'a> {
    rows: Rows,
    rng: Rng,
    layer: u32,
    shift: u32,
    below: &'a [u32],
    first_row: usize,
    top: &'a mut [u32],
}

impl Task for Rise<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        // The default generator has a loop of its own, with nothing left to decide.
        match self.rng.moment(self.layer, zero) {
            moment @ Moment { rounds: ROUNDS, .. } => self.each_row(Moment { rounds: ROUNDS, ..moment }, zero),
            moment => self.each_row(moment, zero),
        }
    }
}

impl Rise<'_> {
    #[inline(always)]
    fn each_row<W: Lanes>(self, moment: Moment<W>, zero: W) {
        let Self { rows, layer, shift, below, first_row, top, .. } = self;
        let (shape, tables) = (rows.shape, &*WAIT_TABLES);
        let (height, span) = (shape.height as usize, shape.quads as isize - 1);
        for (y, top) in (first_row..).zip(top.chunks_mut(rows.words())) {
            let (ys, odd) = ([(y + height - 1) % height, y, (y + 1) % height], (y as u32 ^ layer) & 1 == 1);
            let length = rows.quads.next_multiple_of(W::COUNT);
            let plane = |y, place, quad| &rows.at(below, y, place, quad)[..length];
            let planes = ys.map(|y| [0, 1, 2, 3].map(|place| plane(y, place, 0)));
            let (wrapped, near) =
                if odd { (plane(y, 0, -span), plane(y, 0, 1)) } else { (plane(y, shape.last, span), plane(y, 3, -1)) };
            for first in (0..length).step_by(W::COUNT) {
                let (system, column) = shape.by_quads.divide(zero.ramp(first as u32));
                let (mut around, lanes) = ([[zero; 4]; 3], first..first + W::COUNT);
                for (time, plane) in around.as_flattened_mut().iter_mut().zip(planes.as_flattened()) {
                    *time = zero.load(&plane[lanes.clone()]);
                }
                let at_end = if odd { column ^ span as u32 } else { column };
                let times = shape.rise(
                    Quad { moment, system, column, y: zero + y as u32, odd },
                    around,
                    at_end.if_zero(zero.load(&wrapped[lanes.clone()]), zero.load(&near[lanes])),
                    #[inline(always)]
                    |table, index| index.look_up(&tables[table]),
                );
                for (place, time) in times.into_iter().enumerate() {
                    (time - shift).store(&mut top[place * rows.plane + rows.margin + first..]);
                }
            }
        }
    }
}

/// Widens a pair of extremes. The compiler vectorises it.
struct Extremes<'a>(&'a [u32], &'a mut (u32, u32));

impl Task for Extremes<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, _: W) {
        *self.1 = self.0.iter().fold(*self.1, |(low, high), &time| (low.min(time), high.max(time)));
    }
}
