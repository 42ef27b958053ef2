//! The front on a GPU: buffers and launches.
//!
//! A layer too large for one buffer is cut into slabs of rows, with a halo as deep as the layers that one launch
//! makes. A slab that is the whole layer wraps around by itself.

mod kernels;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::layer::Shape;
use super::{FUSED, Layers};
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, Program};
use crate::rng::Rng;
use crate::rng::WAIT_TABLES;
use crate::{Bits, Error, Result};
use kernels::{GROUP_SIZE, Job};

/// Enough work-groups to fill a large GPU several times over, and the fewest and most rows that one walks down.
const FULL_GROUPS: u32 = 1 << 12;
const STRIP_ROWS: (u32, u32) = (8, 1 << 12);

struct Slab {
    first_row: u32,
    rows: u32,
    /// The top layer, and room for the next.
    times: [Buffer; 2],
}

pub(super) struct OnGpu {
    shape: Shape,
    runs: u32,
    rng: Rng,
    /// In a work-group that makes layers.
    threads: u32,
    gpu: Box<dyn Gpu>,
    slabs: Vec<Slab>,
    table: Buffer,
    extremes: Buffer,
    /// Each is the words of [`Bits`], and then the anchors.
    probes: Vec<Buffer>,
    programs: HashMap<(Job, u32), Program>,
}

impl OnGpu {
    pub fn start(shape: Shape, runs: u32, rng: Rng, mut gpu: Box<dyn Gpu>, slabs: u32) -> Result<Self> {
        let threads = gpu.limits().group_size.unwrap_or(GROUP_SIZE);
        let row_words = 4 * u64::from(shape.quads) * u64::from(runs);
        let rows_in_room = (gpu.limits().buffer_words.min(1 << 30) / row_words) as u32;
        let halos = if slabs > 1 || rows_in_room < shape.height { 2 * FUSED } else { 0 };
        if rows_in_room < (halos + 2 * FUSED).min(shape.height + halos)
            || kernels::columns(shape, runs, threads) > MAX_GROUPS.into()
        {
            return Err(Error::Device("a row of all runs is too long for the device; lower --size or --runs".into()));
        }
        let count = slabs.max(shape.height.div_ceil((rows_in_room - halos) / 2 * 2)).min(shape.height / FUSED);
        let edge = |slab: u32| 2 * (u64::from(shape.height / 2) * u64::from(slab) / u64::from(count)) as u32;
        let slab = |slab| {
            let rows = edge(slab + 1) - edge(slab);
            let words = row_words as usize * (rows + 2 * kernels::halo(shape, rows)) as usize;
            Ok(Slab { first_row: edge(slab), rows, times: [gpu.allocate(words)?, gpu.allocate(words)?] })
        };
        let slabs = (0..count).map(slab).collect::<Result<_>>()?;
        let (table, extremes) = (gpu.allocate(WAIT_TABLES.as_flattened().len())?, gpu.allocate(2)?);
        gpu.write(table, WAIT_TABLES.as_flattened())?;
        Ok(Self {
            shape,
            runs,
            rng,
            threads,
            gpu,
            slabs,
            table,
            extremes,
            probes: Vec::new(),
            programs: HashMap::new(),
        })
    }

    /// Launches a job on each slab. `launch` gives its work-groups, its buffers, and the first five arguments.
    fn each_slab(&mut self, job: Job, launch: impl Fn(&Slab) -> (u32, Vec<Buffer>, [u32; 5])) -> Result<()> {
        for slab in &self.slabs {
            let program = match self.programs.entry((job, slab.rows)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => *unknown.insert(self.gpu.compile(&job.record(
                    self.shape,
                    slab.rows,
                    self.rng.rounds(),
                    self.threads,
                )?)?),
            };
            let (groups, buffers, [a, b, c, d, e]) = launch(slab);
            self.gpu.launch(&Launch::new(program, groups, &buffers, &[a, b, c, d, e, self.runs, slab.first_row]))?;
        }
        Ok(())
    }

    fn exchange(&mut self) -> Result<()> {
        let (row_words, halo) = (4 * self.shape.quads as usize * self.runs as usize, FUSED as usize);
        let pairs = self.slabs.iter().zip(self.slabs.iter().cycle().skip(1));
        for (upper, lower) in pairs.filter(|_| self.slabs.len() > 1) {
            let ([upper_end, lower_end], rows) = ([upper, lower].map(|slab| slab.times[0]), upper.rows as usize);
            self.gpu.copy((upper_end, rows * row_words), (lower_end, 0), halo * row_words)?;
            self.gpu.copy((lower_end, halo * row_words), (upper_end, (halo + rows) * row_words), halo * row_words)?;
        }
        Ok(())
    }

    fn probe_words(&self) -> usize {
        Bits::words_for(&[self.shape.width, self.shape.height], self.runs) as usize + self.runs as usize
    }

    fn probe(&mut self, job: Job, probe: usize, layer: u32, limit: u32) -> Result<()> {
        let (words, probe) = (self.shape.width.div_ceil(32) * self.runs, self.probes[probe]);
        self.each_slab(job, |slab| {
            let groups = (words * slab.rows).div_ceil(GROUP_SIZE).min(MAX_GROUPS);
            (groups, vec![slab.times[0], probe], [layer, limit, groups, 0, 0])
        })
    }
}

impl Layers for OnGpu {
    fn reset(&mut self) -> Result<()> {
        self.slabs.iter().try_for_each(|slab| self.gpu.clear(slab.times[0]))
    }

    fn rise(&mut self, first: u32, count: u32, mut shift: u32) -> Result<()> {
        let (columns, [low, high], table) =
            (kernels::columns(self.shape, self.runs, self.threads) as u32, self.rng.seed.key(), self.table);
        let mut layer = first;
        while layer < first + count {
            let depth = if first + count - layer >= FUSED { FUSED } else { 1 };
            self.each_slab(Job::Rise { depth, odd: layer % 2 == 1 }, |slab| {
                let wanted =
                    FULL_GROUPS.div_ceil(columns).min(slab.rows / STRIP_ROWS.0).max(slab.rows.div_ceil(STRIP_ROWS.1));
                let log_strips = wanted.next_power_of_two().ilog2().min((MAX_GROUPS / columns).ilog2());
                (
                    columns << log_strips,
                    vec![slab.times[0], slab.times[1], table],
                    [layer, low, high, shift, log_strips],
                )
            })?;
            self.slabs.iter_mut().for_each(|slab| slab.times.swap(0, 1));
            self.exchange()?;
            (layer, shift) = (layer + depth, 0);
        }
        Ok(())
    }

    fn extremes(&mut self) -> Result<(u32, u32)> {
        let (extremes, row_words) = (self.extremes, 4 * self.shape.quads * self.runs);
        self.gpu.clear(extremes)?;
        self.each_slab(Job::Extremes, |slab| {
            let groups = (slab.rows * row_words).div_ceil(16 * GROUP_SIZE).min(4 * FULL_GROUPS);
            (groups, vec![slab.times[0], extremes], [groups, 0, 0, 0, 0])
        })?;
        let found = self.gpu.read(extremes, 2)?;
        Ok((!found[0], found[1]))
    }

    fn open(&mut self, probe: usize, layer: u32) -> Result<()> {
        if probe == self.probes.len() {
            self.probes.push(self.gpu.allocate(self.probe_words())?);
        }
        self.probe(Job::Open, probe, layer, 0)
    }

    fn collect(&mut self, probe: usize, layer: u32, limit: u32) -> Result<()> {
        self.probe(Job::Collect, probe, layer, limit)
    }

    fn read(&mut self, probe: usize, into: &mut [u32]) -> Result<()> {
        self.gpu.read_into(self.probes[probe], into)
    }

    fn slabs(&self) -> u32 {
        self.slabs.len() as u32
    }
}
