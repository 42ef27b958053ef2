//! The time series of some runs, in bounded memory: rows at ever wider distances, and sums over blocks that double.

use std::rc::Rc;

use crate::stats::MIN_RUNS;

/// The blocks of each run while runs are too few to give the error, and of any further one.
const BLOCKS: [usize; 2] = [1024, 16];
/// The first rows of a run, which are all kept.
const FIRST_ROWS: usize = 16;
const MAX_ROWS: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: f64,
    pub signed: f64,
    pub absolute: f64,
    pub squares: f64,
}

impl std::ops::Add for Sums {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            count: self.count + more.count,
            signed: self.signed + more.signed,
            absolute: self.absolute + more.absolute,
            squares: self.squares + more.squares,
        }
    }
}

/// One run.
pub struct Trace {
    names: Rc<[String]>,
    rows: u64,
    /// The rows in a block.
    length: u64,
    /// Block after block, a column after another.
    blocks: Vec<Sums>,
    /// Some rows with their times, the time from which another is due, and the last of all.
    kept: Vec<(f64, Vec<f64>)>,
    due: f64,
    last: (f64, Vec<f64>),
    /// The least and the greatest of each column.
    ranges: Vec<[f64; 2]>,
    /// The last step in time, and how many were less than half as long as the one before.
    jolts: (f64, u64),
}

/// The least number with one significant digit that lies beyond a time. Runs that are sampled differently still share those.
fn next_round(time: f64) -> f64 {
    let unit = 10f64.powf((time * (1.0 + 1e-9)).log10().floor());
    ((time / unit + 1e-9).floor() + 1.0) * unit * (1.0 - 1e-9)
}

impl Trace {
    fn add(&mut self, time: f64, values: &[f64], most_blocks: usize, first_rows: usize) {
        let columns = values.len();
        if self.rows == self.length * most_blocks as u64 {
            let merge =
                |pair: &[Sums]| (0..columns).map(|column| pair[column] + pair[columns + column]).collect::<Vec<_>>();
            (self.blocks, self.length) = (self.blocks.chunks(2 * columns).flat_map(merge).collect(), 2 * self.length);
        }
        let start = (self.rows >> self.length.ilog2()) as usize * columns;
        self.blocks.resize(start + columns, Sums::default());
        for ((sums, range), &value) in self.blocks[start..].iter_mut().zip(&mut self.ranges).zip(values) {
            if value.is_finite() {
                *sums = *sums + Sums { count: 1.0, signed: value, absolute: value.abs(), squares: value * value };
                *range = [range[0].min(value), range[1].max(value)];
            }
        }
        let step = if self.rows == 0 { 0.0 } else { time - self.last.0 };
        if step > 0.0 {
            self.jolts = (step, self.jolts.1 + u64::from(step < 0.5 * self.jolts.0));
        }
        self.last.0 = time;
        values.clone_into(&mut self.last.1);
        if self.kept.len() < first_rows || time >= self.due && self.kept.len() < MAX_ROWS {
            self.kept.push(self.last.clone());
            self.due = if time > 0.0 { next_round(time) } else { f64::MIN_POSITIVE };
        }
        self.rows += 1;
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    /// The rows that were kept. The last may come twice.
    fn kept(&self) -> impl Iterator<Item = &(f64, Vec<f64>)> {
        self.kept.iter().chain([&self.last])
    }
}

/// One party to a comparison.
#[derive(Default)]
pub struct Side {
    traces: Vec<Option<Trace>>,
    /// Whether the times were chosen, so that all rows are kept.
    is_sparse: bool,
    /// The latest names, which most runs share.
    names: Rc<[String]>,
}

impl Side {
    pub fn sparse() -> Self {
        Self { is_sparse: true, ..Self::default() }
    }

    /// A run keeps the names of its first row.
    pub fn add(&mut self, run: usize, time: f64, names: &[String], values: &[f64]) {
        self.traces.resize_with(self.traces.len().max(run + 1), || None);
        let trace = self.traces[run].get_or_insert_with(|| {
            if *self.names != *names {
                self.names = names.into();
            }
            let (blocks, kept, last, jolts) = Default::default();
            let ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; names.len()];
            Trace { names: self.names.clone(), rows: 0, length: 1, blocks, kept, due: 0.0, last, ranges, jolts }
        });
        trace.add(
            time,
            values,
            BLOCKS[usize::from(run >= MIN_RUNS)],
            if self.is_sparse { MAX_ROWS } else { FIRST_ROWS },
        );
    }

    /// Whether a run can take a row with these names.
    pub fn takes(&self, run: usize, names: &[String]) -> bool {
        self.traces.get(run).and_then(Option::as_ref).is_none_or(|trace| *trace.names == *names)
    }

    pub fn clear(&mut self, run: usize) {
        self.traces.get_mut(run).map(Option::take);
    }

    fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.traces.iter().flatten()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn runs(&self) -> usize {
        self.traces().count()
    }

    pub fn rows(&self) -> u64 {
        self.traces().map(|trace| trace.rows).sum()
    }

    /// The columns that every run has, and that have any value.
    pub fn columns(&self) -> Vec<Column<'_>> {
        let column = |name: &String| {
            let in_trace = |trace| Some((trace, Trace::place(trace, name)?));
            let runs: Vec<_> = self.traces().map(in_trace).collect::<Option<_>>()?;
            let column = Column { name: name.clone(), runs, factor: 1.0, offset: 0.0, time_scale: 1.0, averaged: 1.0 };
            column.range()[0].is_finite().then_some(column)
        };
        self.names.iter().filter_map(column).collect()
    }

    /// The times of the rows that its first runs kept, ascending.
    pub fn times(&self) -> Vec<f64> {
        let mut times: Vec<_> = self.traces().take(1 << 12).flat_map(|trace| trace.kept().map(|row| row.0)).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// Whether its rows come at random intervals, as when each is one event.
    pub fn is_irregular(&self) -> bool {
        10 * self.traces().map(|trace| trace.jolts.1.saturating_sub(1)).sum::<u64>() > self.rows()
    }
}

/// One column of a side, in the units of the comparison.
#[derive(Clone)]
pub struct Column<'a> {
    pub name: String,
    runs: Vec<(&'a Trace, usize)>,
    pub factor: f64,
    /// Added after the factor. Only curves take it.
    pub offset: f64,
    pub time_scale: f64,
    /// The runs that each value is the mean of.
    pub averaged: f64,
}

impl Column<'_> {
    /// The same in other units.
    pub fn converted(&self, factor: f64, offset: f64) -> Self {
        Self { factor: self.factor * factor, offset, ..self.clone() }
    }

    /// The least and the greatest value.
    pub fn range(&self) -> [f64; 2] {
        let ends = self.runs.iter().map(|&(trace, column)| trace.ranges[column]).filter(|range| range[0] <= range[1]);
        let widen = |[low, high]: [f64; 2], end: f64| [low.min(end * self.factor), high.max(end * self.factor)];
        ends.flatten().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
    }

    pub fn has_both_signs(&self) -> bool {
        matches!(self.range(), [low, high] if low < 0.0 && high > 0.0)
    }

    /// Whether it stays the same within each run.
    pub fn is_conserved(&self) -> bool {
        self.runs.iter().all(|&(trace, column)| trace.rows > 1 && trace.ranges[column][0] >= trace.ranges[column][1])
    }

    /// The whole blocks of each run that hold a value, but for the first of so many `parts`.
    pub fn blocks(&self, parts: usize) -> Vec<Vec<Sums>> {
        let of_run = |&(trace, column): &(&Trace, usize)| {
            let (whole, factor) = ((trace.rows / trace.length) as usize, self.factor);
            let blocks = trace.blocks[column..].iter().step_by(trace.names.len()).take(whole).skip(whole / parts);
            let scaled = |&Sums { count, signed, absolute, squares }| Sums {
                count,
                signed: signed * factor,
                absolute: absolute * factor.abs(),
                squares: squares * factor * factor,
            };
            blocks.filter(|sums| sums.count > 0.0).map(scaled).collect::<Vec<_>>()
        };
        self.runs.iter().map(of_run).filter(|blocks| !blocks.is_empty()).collect()
    }

    /// The time and the value as printed of each run that has a row within a share of this time.
    pub fn near(&self, time: f64, share: f64) -> Vec<(f64, f64)> {
        let of_run = |&(trace, column): &(&Trace, usize)| {
            let rows = trace.kept().map(|(own, row)| (own * self.time_scale, row[column]));
            let nearest = rows.min_by(|a, b| (a.0 - time).abs().total_cmp(&(b.0 - time).abs()))?;
            ((nearest.0 - time).abs() <= share * time.abs() && nearest.1.is_finite()).then_some(nearest)
        };
        self.runs.iter().filter_map(of_run).collect()
    }
}
