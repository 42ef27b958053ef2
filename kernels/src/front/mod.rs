//! A front in which each site waits for its four neighbours, and then for an exponential time.
//!
//! Start from heights (x + y) mod 2. Layer k lifts the sites of that parity from k to k + 2, each at the time
//! T_k(x) = max of T_{k−1} over its neighbours + a wait, with T_{−1} = 0. That is continuous-time deposition
//! exactly, with no attempts and no tiles. The price: the state is a layer, not a moment. The surface at time t is
//! collected by a *probe* over all the layers that straddle t, and a time that they have passed means starting again.
//!
//! Times are 32-bit ticks above a base that moves up with the front.

mod cpu;
mod gpu;
mod layer;

use std::collections::VecDeque;

use crate::backend::{Cpu, Engine};
use crate::rng::Rng;
use crate::rng::{LONGEST_WAIT, TICKS};
use crate::{Bits, Error, Result};
use layer::Shape;

/// The layers that a GPU makes in one pass over memory.
const FUSED: u32 = 4;
/// Beyond this many open probes, starting again is no slower.
const MAX_PROBES: usize = 4096;

/// A backend's loops and memory.
trait Layers {
    /// Sets all times to zero.
    fn reset(&mut self) -> Result<()>;

    /// Makes `count` layers, the first being number `first`, and lowers their times by `shift`.
    fn rise(&mut self, first: u32, count: u32, shift: u32) -> Result<()>;

    /// The earliest and the latest time of the top layer.
    fn extremes(&mut self) -> Result<(u32, u32)>;

    /// Sets a probe, made if it is new, to the flat surface under `layer`, with anchors of zero.
    fn open(&mut self, probe: usize, layer: u32) -> Result<()>;

    /// Lifts in a probe the sites of the top layer, number `layer`, whose times are below `limit`.
    fn collect(&mut self, probe: usize, layer: u32, limit: u32) -> Result<()>;

    /// Copies out a probe: its sites, and then its anchors.
    fn read(&mut self, probe: usize, into: &mut [u32]) -> Result<()>;

    /// The pieces that a layer is cut into.
    fn slabs(&self) -> u32;
}

/// The running fronts of one case. Times are in mean waits.
pub struct Front {
    size: [u32; 2],
    runs: u32,
    layers: Box<dyn Layers>,
    host: Cpu,
    bytes: f64,
    max_probes: usize,
    /// The next layer's number.
    layer: u32,
    /// The tick that stored times count from, and the top layer's extremes above it.
    base: u64,
    extremes: (u32, u32),
}

struct Probe {
    slot: usize,
    tick: u64,
    /// The origin's height when the probe was opened.
    height: i64,
}

impl Front {
    /// Refuses a size that the front cannot have.
    pub fn check_size(size: [u32; 2]) -> Result<()> {
        Bits::check_size(&size, 2)
    }

    /// Allocates the systems, on a GPU in at least `slabs` slabs as far as their rows allow.
    pub fn start(size: [u32; 2], runs: u32, rng: Rng, engine: Engine, slabs: u32) -> Result<Self> {
        Self::check_size(size)?;
        rng.check_counted()?;
        let (shape, host, probe_bytes) = (Shape::new(size), engine.host()?, 4.0 * Bits::words_for(&size, runs));
        let bytes = 32.0 * f64::from(shape.quads) * f64::from(shape.height) * f64::from(runs);
        engine.check_room(bytes + 2.0 * probe_bytes)?;
        Bits::check_room(&size, runs, &engine)?;
        let max_probes = (((engine.room() - bytes) / probe_bytes / 2.0) as usize).clamp(1, MAX_PROBES);
        let layers: Box<dyn Layers> = match engine {
            Engine::Cpu(cpu) => Box::new(cpu::OnCpu::start(shape, runs, rng, cpu)),
            Engine::Gpu(gpu) => Box::new(gpu::OnGpu::start(shape, runs, rng, gpu, slabs)?),
        };
        Ok(Self { size, runs, layers, host, bytes, max_probes, layer: 0, base: 0, extremes: (0, 0) })
    }

    /// The memory that the state takes.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// The slabs that each system is cut into.
    pub fn slabs(&self) -> u32 {
        self.layers.slabs()
    }

    /// The layers made. Each has lifted half the sites once.
    pub fn layers(&self) -> u64 {
        self.layer.into()
    }

    /// The time that every site has been followed to, and the time from which probes can still be opened.
    pub fn reach(&self) -> (f64, f64) {
        let time = |ticks: u32| (self.base + u64::from(ticks)) as f64 / f64::from(TICKS);
        (time(self.extremes.0), time(self.extremes.1))
    }

    /// Makes at least `layers` more layers, and returns when the device has finished.
    pub fn advance(&mut self, layers: u64) -> Result<()> {
        let end = u64::from(self.layer) + layers.next_multiple_of(FUSED.into());
        while u64::from(self.layer) < end {
            self.rise(end - u64::from(self.layer))?;
        }
        Ok(())
    }

    /// Gives `visit` the surfaces at each of the ascending `times`: bit 1 of the heights, and the origin's whole.
    pub fn observe(&mut self, times: &[f64], visit: &mut dyn FnMut(usize, Bits)) -> Result<()> {
        let tick = |index: usize| times.get(index).map(|time| (time * f64::from(TICKS)).round() as u64);
        let (mut open, mut done): (VecDeque<Probe>, usize) = (VecDeque::new(), 0);
        let mut spare: Vec<usize> = (0..self.max_probes).rev().collect();
        while let Some(first) = tick(done) {
            if open.is_empty() && self.layer > 0 && first <= self.latest() {
                // Some site of a layer already made is lifted after that time.
                self.layers.reset()?;
                (self.layer, self.base, self.extremes) = (0, 0, (0, 0));
            }
            // No wait can carry these layers to the first time, unless there is only one.
            let (before, safe) = (self.latest(), first.saturating_sub(self.latest() + 1) / u64::from(LONGEST_WAIT));
            self.rise(safe.max(1))?;
            let top = self.layer - 1;
            while let Some(tick) =
                tick(done + open.len()).filter(|&tick| (top == 0 || before < tick) && tick <= self.latest())
                && let Some(slot) = spare.pop()
            {
                self.layers.open(slot, top)?;
                open.push_back(Probe { slot, tick, height: top.next_multiple_of(2).into() });
            }
            for probe in &open {
                self.layers.collect(probe.slot, top, probe.tick.saturating_sub(self.base) as u32)?;
            }
            while let Some(probe) = open.pop_front_if(|probe| probe.tick <= self.base + u64::from(self.extremes.0)) {
                let mut bits =
                    Bits::gather(&self.size, self.runs, &self.host, |into| self.layers.read(probe.slot, into))?;
                bits.anchors.iter_mut().for_each(|anchor| *anchor += probe.height);
                visit(done, bits);
                done += 1;
                spare.push(probe.slot);
            }
        }
        Ok(())
    }

    /// The tick of the top layer's last site.
    fn latest(&self) -> u64 {
        self.base + u64::from(self.extremes.1)
    }

    /// Makes up to `most` layers: as many as cannot overflow, however long their waits.
    fn rise(&mut self, most: u64) -> Result<()> {
        let (earliest, latest) = self.extremes;
        let room = (u32::MAX - latest) / LONGEST_WAIT;
        let count = most.min(room.into()).min((u32::MAX - self.layer).into()) as u32;
        let count = if count >= FUSED { count / FUSED * FUSED } else { count };
        if count == 0 || latest - earliest > u32::MAX - u32::MAX / 8 {
            return Err(Error::Device(
                "the runs' clocks have drifted too far apart for 32 bits; raise --size, or lower --runs or the time"
                    .into(),
            ));
        }
        self.layers.rise(self.layer, count, earliest)?;
        (self.layer, self.base, self.extremes) =
            (self.layer + count, self.base + u64::from(earliest), self.layers.extremes()?);
        Ok(())
    }
}
