//! Colour sweeps of periodic square lattices with one bit a site, under any [`Rule`] and [`Scheme`], on any backend.
//!
//! The arithmetic of a scheme (`colour`) and of measuring (`survey`)
//! is written once, over [`Word`](crate::Word). `cpu` and `gpu` only arrange loops and memory around it.

mod bundle;
mod colour;
mod cpu;
mod gpu;
mod layout;
mod panel;
mod scheme;
mod slab;
mod survey;

use std::ops::Range;

pub use layout::Layout;
pub use panel::Panel;
pub use scheme::Scheme;

use crate::backend::{Cpu, Engine};
use crate::rng::{Deal, Rng};
use crate::rule::{self, Rule, Thresholds};
use crate::{Bits, Error, Result};
use slab::Slab;
use survey::Survey;

/// The last time that the random numbers can address.
pub const MAX_SWEEPS: u64 = u32::MAX as u64;

/// Everything that decides a trajectory, but for the rule.
#[derive(Debug, Clone, Copy)]
pub struct Spec {
    /// Width and height, as [`Scheme::check_size`] accepts them.
    pub size: [u32; 2],
    /// The number of independent systems.
    pub runs: u32,
    /// The order of updates.
    pub scheme: Scheme,
    /// Whether sites start at random, or all clear.
    pub random_start: bool,
    /// The random numbers.
    pub rng: Rng,
}

/// A rule with what the traversals need beside it.
struct Dynamics<R> {
    rule: R,
    thresholds: Thresholds,
    spec: Spec,
    /// Of all the systems, if the generator has state.
    deal: Option<Deal>,
}

/// A backend's loops and memory.
trait Traversal {
    /// Runs the sweeps of each leg in turn, and waits for them. After each leg, a survey adds the sums of every
    /// group of systems to that leg's part of `sums`.
    fn run(&mut self, legs: &[Range<u32>], survey: Option<Survey>, sums: &mut [u64]) -> Result<()>;

    /// The slabs that each system is cut into.
    fn slabs(&self) -> usize;

    /// Every slab, with a copy of its words.
    fn download(&mut self) -> Result<Vec<(Slab, Vec<u32>)>>;
}

/// The running systems of one case.
pub struct Lattice {
    layout: Layout,
    tallies: usize,
    bytes: f64,
    time: u32,
    host: Cpu,
    traversal: Box<dyn Traversal>,
}

impl Lattice {
    /// Allocates the systems and sets their initial state. They are cut into at least `slabs` slabs, as far as
    /// their rows allow.
    pub fn start<R: Rule<2>>(rule: R, spec: Spec, engine: Engine, slabs: u32) -> Result<Self> {
        spec.scheme.check_size(spec.size)?;
        let layout = Layout::new(spec.size, spec.runs, spec.scheme);
        let slabs = spec.scheme.slabs(slabs);
        let deal = layout.deal(spec.rng)?;
        let bytes = layout.bytes(slabs) + deal.map_or(0.0, |deal| 4.0 * deal.words_on(&engine) as f64);
        engine.check_room(bytes)?;
        layout.check_addresses()?;
        let starts = deal.map(|deal| deal.start(spec.rng, &engine.host()?)).transpose()?;
        let host = engine.host()?;
        let dynamics = Dynamics { thresholds: Thresholds::new(&rule.chances()), rule, spec, deal };
        let traversal: Box<dyn Traversal> = match engine {
            Engine::Cpu(cpu) => Box::new(cpu::OnCpu::start(dynamics, layout, cpu, slabs, starts)?),
            Engine::Gpu(gpu) => Box::new(gpu::OnGpu::start(dynamics, layout, gpu, slabs, starts)?),
        };
        Ok(Self { layout, tallies: rule::tallies::<2, R>(), bytes, time: 0, host, traversal })
    }

    /// The memory that the state takes.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// The slabs that each system is cut into.
    pub fn slabs(&self) -> u32 {
        self.traversal.slabs() as u32
    }

    /// Runs some more sweeps, and returns when the device has finished.
    pub fn advance(&mut self, sweeps: u64) -> Result<()> {
        let legs = self.legs(&[sweeps.saturating_add(self.time.into())])?;
        self.traversal.run(&legs, None, &mut [])
    }

    /// Runs to each of the ascending `times`, and counts there the sites that [`Rule::tally`] marks.
    /// The counts are ordered by time, then run, then tally.
    pub fn observe(&mut self, times: &[u64]) -> Result<Vec<u64>> {
        let legs = self.legs(times)?;
        let padded = (self.layout.groups * self.layout.weave) as usize * self.tallies;
        let mut sums = vec![0; legs.len() * padded];
        self.traversal.run(&legs, Some(Survey::Tallies), &mut sums)?;
        let wanted = self.layout.runs as usize * self.tallies;
        Ok(if wanted == padded { sums } else { sums.chunks(padded).flat_map(|leg| &leg[..wanted]).copied().collect() })
    }

    /// A digest of all the systems. It is a sum over places, so no backend or cut can change it.
    pub fn state_hash(&mut self) -> Result<u64> {
        let mut sums = vec![0; 2 * self.layout.groups as usize];
        let now = self.time..self.time;
        self.traversal.run(&[now], Some(Survey::Hash), &mut sums)?;
        let half = |first| sums.iter().skip(first).step_by(2).fold(0u32, |total, &sum| total.wrapping_add(sum as u32));
        Ok(u64::from(half(0)) << 32 | u64::from(half(1)))
    }

    /// A copy of all the systems.
    pub fn snapshot(&mut self) -> Result<Bits> {
        let Layout { width, height, runs, .. } = self.layout;
        Bits::gather(&[width, height], runs, &self.host, |into| {
            self.traversal.download()?.iter().for_each(|(slab, words)| slab.unpack(words, into));
            Ok(())
        })
    }

    /// The sweeps done.
    pub fn time(&self) -> u64 {
        self.time.into()
    }

    /// The sweeps between one time and the next. The clock moves to the last.
    fn legs(&mut self, times: &[u64]) -> Result<Vec<Range<u32>>> {
        let mut now = self.time;
        let leg = |&time| match u32::try_from(time) {
            Ok(time) if time >= now => Ok(std::mem::replace(&mut now, time)..time),
            _ => Err(Error::Input(format!("times must ascend, up to {MAX_SWEEPS} sweeps; {time} follows {now}"))),
        };
        let legs = times.iter().map(leg).collect::<Result<_>>()?;
        self.time = now;
        Ok(legs)
    }
}
