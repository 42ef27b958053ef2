//! The sites of many systems on the host, one bit each, in plain order. Every traversal can give its state so.

use rayon::prelude::*;

use crate::backend::{Cpu, Engine, host_memory};
use crate::rng::philox;
use crate::rule::Neighbours;
use crate::{Error, Result, Scalar};

const MAX_EDGE: u32 = 1 << 24;
/// Rows are handed to threads in pieces of at least this many words.
const PIECE_WORDS: usize = 1 << 10;

/// Run after run and row after row, with x along the row. Rows are padded with zeros to whole words.
#[derive(Clone)]
pub struct Bits {
    size: Vec<u32>,
    width: u32,
    rows: u32,
    words: Vec<u32>,
    /// For each run, the whole value at the origin, if the rule [keeps one](crate::rule::Rule::ANCHORED).
    pub anchors: Vec<i64>,
    host: Cpu,
}

impl Bits {
    /// Takes what `fill` writes over zeros: the sites, and then a word for each run's anchor.
    pub(crate) fn gather(
        size: &[u32],
        runs: u32,
        host: &Cpu,
        fill: impl FnOnce(&mut [u32]) -> Result<()>,
    ) -> Result<Self> {
        let sites = Self::words_for(size, runs) as usize;
        let mut words = vec![0; sites + runs as usize];
        // Fresh pages fault far sooner on all threads than under one thread's copy.
        host.install(|| words.par_chunks_mut(64 * PIECE_WORDS).for_each(|piece| piece.fill(0)));
        fill(&mut words)?;
        let anchors = words.drain(sites..).map(|anchor| (anchor as i32).into()).collect();
        Ok(Self {
            size: size.into(),
            width: size[0],
            rows: size[1..].iter().product(),
            words,
            anchors,
            host: host.clone(),
        })
    }

    pub(crate) fn words_for(size: &[u32], runs: u32) -> f64 {
        size[1..].iter().chain([&size[0].div_ceil(32), &runs]).copied().map(f64::from).product()
    }

    /// Refuses systems that need more than one buffer on the device, or more memory than the host has for a copy.
    pub(crate) fn check_room(size: &[u32], runs: u32, engine: &Engine) -> Result<()> {
        Self::check_words(Self::words_for(size, runs) + f64::from(runs), engine)
    }

    /// The same for so many words.
    pub(crate) fn check_words(words: f64, engine: &Engine) -> Result<()> {
        engine.check_room(4.0 * words)?;
        let most = if let Engine::Gpu(gpu) = engine { gpu.limits().buffer_words } else { u64::MAX };
        if words < most.min(1 << 31).min(host_memory() / 8) as f64 {
            return Ok(());
        }
        Err(Error::Device(
            "this scheme keeps all sites in one buffer, and they do not fit; lower --size or --runs".into(),
        ))
    }

    /// Refuses edges that are not multiples of an even `period`, and names the nearest that are.
    pub(crate) fn check_size(size: &[u32], period: u32) -> Result<()> {
        Self::check_edges(size, period, period.max(4))
    }

    /// The same with another shortest edge.
    pub(crate) fn check_edges(size: &[u32], period: u32, smallest: u32) -> Result<()> {
        let fault = |edge: u32| match (edge / period * period, edge.div_ceil(period).saturating_mul(period)) {
            _ if edge < smallest => Some(format!("is too short; the smallest size is {smallest}")),
            _ if edge > MAX_EDGE => Some(format!("is too long; the limit is {MAX_EDGE}")),
            (lower, upper) if lower == upper => None,
            (lower, upper) if period == 2 => {
                Some(format!("is odd, and a periodic lattice of two colours needs even ones; use {lower} or {upper}"))
            }
            (lower, upper) => {
                Some(format!("is no multiple of {period}, which this case repeats after; use {lower} or {upper}"))
            }
        };
        size.iter().try_for_each(|&edge| {
            fault(edge).map_or(Ok(()), |why| Err(Error::Input(format!("an edge of {edge} {why}"))))
        })
    }

    /// The edges of a system.
    pub fn size(&self) -> &[u32] {
        &self.size
    }

    /// The sites in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The rows in a run.
    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// The number of systems.
    pub fn runs(&self) -> u32 {
        self.anchors.len() as u32
    }

    #[inline]
    fn span(&self, run: u32, row: u32) -> std::ops::Range<usize> {
        let length = self.width().div_ceil(32) as usize;
        let first = (run as usize * self.rows() as usize + row as usize) * length;
        first..first + length
    }

    /// One row's words. Site x is bit x mod 32 of word ⌊x/32⌋.
    #[inline]
    pub fn row(&self, run: u32, row: u32) -> &[u32] {
        &self.words[self.span(run, row)]
    }

    /// The bits of a row's word that are points of the grid.
    #[inline]
    pub fn live(&self, column: usize) -> u32 {
        u32::MAX >> (32 * (column as u32 + 1)).saturating_sub(self.width)
    }

    /// For the points of one word of a row, those before and those after them along x. Padding is left undefined.
    #[inline]
    pub fn beside(&self, row: &[u32], column: usize) -> [u32; 2] {
        let (last, top) = (row.len() - 1, (self.width - 1) % 32);
        let before = if column == 0 { row[last] >> top } else { row[column - 1] >> 31 };
        let after = if column == last { row[0] << top } else { row[column + 1] << 31 };
        [row[column] << 1 | before, row[column] >> 1 | after]
    }

    /// Each word of a row of a two-dimensional system: which of its bits are sites, those sites, and their neighbours.
    #[inline]
    pub fn around(&self, run: u32, y: u32) -> impl Iterator<Item = (u32, u32, Neighbours<u32, 2>)> {
        let row = self.row(run, y);
        let [above, below] = [y + self.rows - 1, y + 1].map(|y| self.row(run, y % self.rows));
        row.iter().zip(above).zip(below).enumerate().map(move |(column, ((&site, &above), &below))| {
            (self.live(column), site, [self.beside(row, column), [above, below]])
        })
    }

    /// All the words of a run.
    #[inline]
    pub fn run(&self, run: u32) -> &[u32] {
        &self.words[self.span(run, 0).start..self.span(run + 1, 0).start]
    }

    /// One site.
    #[inline]
    pub fn get(&self, run: u32, row: u32, x: u32) -> bool {
        self.row(run, row)[x as usize / 32] >> (x % 32) & 1 == 1
    }

    /// Lets `edit` change the words of each row, given its run and its number. It must leave the padding clear.
    pub fn edit_rows(&mut self, edit: impl Fn(u32, u32, &mut [u32]) + Sync + Send) {
        let (length, rows) = (self.span(0, 1).start, self.rows as usize);
        let all = self.words.par_chunks_mut(length).with_min_len(PIECE_WORDS.div_ceil(length)).enumerate();
        self.host.install(|| all.for_each(|(index, row)| edit((index / rows) as u32, (index % rows) as u32, row)));
    }

    /// The same for all the words of each run.
    pub fn edit_runs(&mut self, edit: impl Fn(u32, &mut [u32]) + Sync + Send) {
        let length = self.span(1, 0).start;
        let all = self.words.par_chunks_mut(length).with_min_len(PIECE_WORDS.div_ceil(length)).enumerate();
        self.host.install(|| all.for_each(|(run, words)| edit(run as u32, words)));
    }

    /// `measure` of each run, worked out in parallel.
    pub fn map_runs<T: Send>(&self, measure: impl Fn(u32) -> T + Sync + Send) -> Vec<T> {
        let runs_in_piece = PIECE_WORDS.div_ceil(self.span(1, 0).start);
        self.host.install(|| (0..self.runs()).into_par_iter().with_min_len(runs_in_piece).map(measure).collect())
    }

    /// The sum over a run's rows of what `add` puts into `length` counters. Large systems take all threads.
    pub fn sum_rows(&self, length: usize, add: impl Fn(u32, &mut [i128]) + Sync + Send) -> Vec<i128> {
        let rows = (0..self.rows()).into_par_iter().with_min_len((64 * PIECE_WORDS).div_ceil(self.span(0, 1).start));
        let add_row = |mut sums: Vec<i128>, row| {
            add(row, &mut sums);
            sums
        };
        let merge = |a: Vec<i128>, b: Vec<i128>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
        self.host.install(|| rows.fold(|| vec![0; length], add_row).reduce_with(merge).unwrap_or_default())
    }

    /// A digest of sites and anchors: a sum over places of Philox, keyed by the place.
    pub fn hash(&self) -> u64 {
        let digest = |kind: u32, place: usize, words: &[u32]| {
            let counter = [0, 1, 2, 3].map(|index| Scalar(words.get(index).copied().unwrap_or_default()));
            let [[high, low, ..]] = philox([counter], [Scalar(place as u32), Scalar(kind)]);
            u64::from(high.0) << 32 | u64::from(low.0)
        };
        let sites = self.words.par_chunks(4).enumerate().map(|(place, words)| digest(0, place, words));
        let anchors = self.anchors.iter().enumerate().map(|(run, &anchor)| digest(1, run, &[anchor as u32]));
        anchors.fold(self.host.install(|| sites.reduce(|| 0, u64::wrapping_add)), u64::wrapping_add)
    }
}
