//! The sums of one feature over each line of sites, kept apart by strip, by stretch of time and by group of runs.
//!
//! The scatter between those parts gives the errors. Stretches merge in pairs as frames come, so memory does not grow.

use crate::audit::sites::{Feature, sum};

/// A shorter axis has no room for a seam and its surroundings.
pub const MIN_EDGE: usize = 8;
/// The edge of the corner that is kept site by site, for a picture.
pub const CORNER: usize = 256;
pub const GROUPS: usize = 32;
/// Beyond this edge runs are not kept apart, which would take too much memory.
const GROUPED_EDGE: usize = 4096;
const STRIPS: usize = 16;
const STRETCHES: usize = 16;
/// Frames of up to so many points are summed site by site, up to so many at a time, before their lines are.
const PENDING_POINTS: usize = 1 << 22;
const PENDING_FRAMES: f64 = 4096.0;

/// Where each strip across an edge begins, and the last ends. They have pairs of rows, in which a checkerboard cancels.
fn cuts(edge: usize) -> Vec<usize> {
    let strips = (edge / 2).clamp(1, STRIPS);
    (0..strips).map(|strip| strip * (edge / 2) / strips * 2).chain([edge]).collect()
}

/// Some frames' sums: for each axis, those of each line in each strip.
#[derive(Clone, Default)]
pub struct Sums {
    pub frames: f64,
    pub lines: [Vec<f64>; 3],
}

fn add(sums: &mut Vec<f64>, more: &[f64]) {
    sums.resize(more.len(), 0.0);
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Sums {
    fn absorb(&mut self, more: &Self) {
        if more.frames > 0.0 {
            self.frames += more.frames;
            self.lines.iter_mut().zip(&more.lines).for_each(|(sums, more)| add(sums, more));
        }
    }

    /// With one strip.
    fn whole(&self, size: [usize; 3]) -> Self {
        let mut lines: [Vec<f64>; 3] = Default::default();
        (0..3).for_each(|axis| self.lines[axis].chunks(size[axis]).for_each(|strip| add(&mut lines[axis], strip)));
        Self { frames: self.frames, lines }
    }
}

#[derive(Clone, Default)]
pub struct Stretch {
    pub strips: Sums,
    pub groups: [Sums; GROUPS],
}

impl Stretch {
    fn absorb(&mut self, more: &Self) {
        self.strips.absorb(&more.strips);
        self.groups.iter_mut().zip(&more.groups).for_each(|(group, more)| group.absorb(more));
    }

    pub fn of_all(stretches: &[Self]) -> Self {
        let mut all = Self::default();
        stretches.iter().for_each(|stretch| all.absorb(stretch));
        all
    }
}

pub struct Ledger {
    pub feature: Feature,
    pub size: [usize; 3],
    /// Where the strips of the lines along each axis are cut.
    pub cuts: [Vec<usize>; 3],
    stretches: Vec<Stretch>,
    /// The frames of a run that make a stretch.
    length: usize,
    /// The sums at each point of some frames, with their number, stretch and group.
    pending: (Vec<f32>, f64, [usize; 2]),
    /// The sums over z and all frames, row by row.
    pub corner: Vec<f64>,
}

impl Ledger {
    pub fn new(feature: Feature, size: [usize; 3]) -> Self {
        let (cuts, corner) =
            ([size[1].max(size[2]), size[0], size[0]].map(cuts), size[0].min(CORNER) * size[1].min(CORNER));
        Self {
            feature,
            size,
            cuts,
            stretches: Vec::new(),
            length: 1,
            pending: Default::default(),
            corner: vec![0.0; corner],
        }
    }

    /// Has `add` add the feature of one more frame of a run, which are counted from 0.
    pub fn enter(&mut self, run: usize, frame: usize, add: impl FnOnce(&mut [f32])) {
        while frame >= STRETCHES * self.length {
            self.settle();
            (self.stretches, self.length) = (self.stretches.chunks(2).map(Stretch::of_all).collect(), 2 * self.length);
        }
        let group = if self.size.iter().all(|&edge| edge <= GROUPED_EDGE) { run % GROUPS } else { 0 };
        let (place, points) = ([frame / self.length, group], self.size.iter().product());
        if place != self.pending.2 || self.pending.1 == PENDING_FRAMES {
            self.settle();
        }
        self.pending.0.resize(points, 0.0);
        add(&mut self.pending.0);
        (self.pending.1, self.pending.2) = (self.pending.1 + 1.0, place);
        if points > PENDING_POINTS {
            self.settle();
            self.pending.0 = Vec::new();
        }
    }

    /// Sums the lines of the frames that are pending.
    pub fn settle(&mut self) {
        let (frames, [stretch, group], size) = (std::mem::take(&mut self.pending.1), self.pending.2, self.size);
        if frames == 0.0 {
            return;
        }
        let mut lines = [0, 1, 2].map(|axis| vec![0.0; (self.cuts[axis].len() - 1) * size[axis]]);
        let add =
            |sums: &mut [f64], row: &[f32]| sums.iter_mut().zip(row).for_each(|(sum, &more)| *sum += f64::from(more));
        for (number, row) in self.pending.0.chunks(size[0]).enumerate() {
            let (y, z, width) = (number % size[1], number / size[1], size[0].min(CORNER));
            let strip = self.cuts[0].partition_point(|&cut| cut <= if size[1] >= size[2] { y } else { z }) - 1;
            add(&mut lines[0][strip * size[0]..], row);
            add(self.corner.get_mut(y * width..(y + 1) * width).unwrap_or_default(), row);
            for (strip, ends) in self.cuts[1].windows(2).enumerate() {
                let part = &row[ends[0]..ends[1]];
                let total = if part.len() < 16 { part.iter().sum::<f32>().into() } else { sum(part, |value| value) };
                lines[1][strip * size[1] + y] += total;
                lines[2][strip * size[2] + z] += total;
            }
        }
        self.pending.0.clear();
        self.stretches.resize_with(self.stretches.len().max(stretch + 1), Stretch::default);
        let sums = Sums { frames, lines };
        self.stretches[stretch].strips.absorb(&sums);
        self.stretches[stretch].groups[group].absorb(&sums.whole(size));
    }

    pub fn frames(&self) -> f64 {
        self.stretches.iter().map(|stretch| stretch.strips.frames).sum()
    }

    /// Each line's sum over all frames.
    pub fn totals(&self, axis: usize) -> Vec<f64> {
        std::mem::take(&mut Stretch::of_all(&self.stretches).strips.whole(self.size).lines[axis])
    }

    /// All but the first eighth of each run.
    pub fn kept(&self) -> &[Stretch] {
        &self.stretches[self.stretches.len() / 8..]
    }
}
