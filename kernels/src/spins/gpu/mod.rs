//! Spins on a GPU: buffers and launches. A colour takes one launch, and a round of swaps three.

mod kernels;

use std::ops::Range;

use super::census::Census;
use super::{Dynamics, Initial, LOG_WORDS, Order, Snapshot, Spec, SpinRule, Traversal};
use crate::Result;
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, pieces};
use crate::rng::{Starts, Store};
use kernels::{GROUP_SIZE, Recorded};

/// What tempering needs.
struct Swaps {
    /// The launches that count the energies, and those that follow.
    count: Vec<Launch>,
    launches: Vec<Launch>,
    /// The counts and the masks, which start each round at zero.
    scratch: [Buffer; 2],
    books: Buffer,
    systems: usize,
}

pub(super) struct OnGpu {
    gpu: Box<dyn Gpu>,
    spec: Spec,
    colours: Vec<Buffer>,
    /// What a planted fault reads.
    stale: Vec<Buffer>,
    couplings: Option<Buffer>,
    /// The launches of each turn, and whether `stale` is renewed before it.
    turns: Vec<(Vec<Launch>, bool)>,
    swaps: Option<Swaps>,
    /// With its log, from the first survey on.
    survey: Option<(Vec<Launch>, Buffer)>,
    logged: usize,
}

fn filled(gpu: &mut dyn Gpu, words: &[u32]) -> Result<Buffer> {
    let buffer = gpu.allocate(words.len())?;
    gpu.write(buffer, words).map(|()| buffer)
}

/// The launches that cover a kernel's threads.
fn launches(gpu: &mut dyn Gpu, spec: &Spec, recorded: Recorded, buffers: &[Buffer]) -> Result<Vec<Launch>> {
    let ((kernel, threads), [low, high]) = (recorded?, spec.rng.seed.key());
    let program = gpu.compile(&kernel)?;
    let launch = |groups: Range<u32>| {
        Launch::new(program, groups.len() as u32, buffers, &[0, low, high, groups.start * kernel.group_size])
    };
    Ok(pieces(0..threads.div_ceil(kernel.group_size), MAX_GROUPS).map(launch).collect())
}

fn launch_all(gpu: &mut dyn Gpu, launches: &mut [Launch], time: u32, extra: u32) -> Result<()> {
    launches.iter_mut().try_for_each(|launch| {
        (launch.arguments[0], launch.arguments[4]) = (time, extra);
        gpu.launch(launch)
    })
}

impl OnGpu {
    pub fn start(
        dynamics: Dynamics<impl SpinRule>,
        initial: Initial,
        starts: Option<Starts>,
        mut gpu: Box<dyn Gpu>,
    ) -> Result<Self> {
        let (spec, layout, device) = (&dynamics.spec, &dynamics.spec.layout, &mut *gpu);
        let mut upload = || initial.colours.iter().map(|words| filled(device, words)).collect::<Result<Vec<_>>>();
        let colours = upload()?;
        let stale = if spec.order == Order::Colours { colours.clone() } else { upload()? };
        let couplings = initial.couplings.map(|words| filled(device, &words)).transpose()?;
        let table =
            filled(device, &dynamics.thresholds.iter().flat_map(|rung| rung.values()).copied().collect::<Vec<_>>())?;
        let store = starts.map(|starts| Store::new(starts.of(0..starts.deal.rows), device)).transpose()?;

        let group_size = device.limits().group_size.unwrap_or(GROUP_SIZE);
        let turn = |(colour, is_renewed): (usize, bool)| {
            let mut buffers = stale.clone();
            buffers[colour] = colours[colour];
            buffers.extend([table].into_iter().chain(couplings).chain(store.as_ref().map(|store| store.buffer)));
            let own =
                launches(device, spec, kernels::update(&dynamics, colour, couplings.is_some(), group_size), &buffers)?;
            Ok((store.iter().flat_map(|store| store.fills.clone()).chain(own).collect(), is_renewed))
        };
        let turns = spec.order.turns(layout.bonds).into_iter().map(turn).collect::<Result<_>>()?;

        let swaps = dynamics.ladder.as_ref().map(|ladder| {
            let (systems, books) = (ladder.systems() as usize, filled(device, &ladder.fresh_books())?);
            let [counts, masks] = [device.allocate(3 * systems)?, device.allocate(systems / layout.weave as usize)?];
            let stages = [
                (
                    kernels::count(layout, Census::Energy { has_field: ladder.has_field }, couplings.is_some()),
                    [&colours, &[counts][..], couplings.as_slice()].concat(),
                ),
                (kernels::decide(layout, ladder), vec![counts, books, masks]),
                (kernels::exchange(layout, ladder), [&colours[..], &[masks]].concat()),
            ];
            let [count, decide, exchange] =
                stages.map(|(recorded, buffers)| launches(device, spec, recorded, &buffers));
            Ok::<_, crate::Error>(Swaps {
                count: count?,
                launches: [decide?, exchange?].concat(),
                scratch: [counts, masks],
                books,
                systems,
            })
        });
        let swaps = swaps.transpose()?;
        Ok(Self { gpu, spec: dynamics.spec, colours, stale, couplings, turns, swaps, survey: None, logged: 0 })
    }
}

impl Traversal for OnGpu {
    fn sweep(&mut self, times: Range<u32>) -> Result<()> {
        let Self { gpu, spec, colours, stale, turns, .. } = self;
        if spec.order == Order::Colours {
            return gpu.repeat(&turns.iter().flat_map(|turn| turn.0.clone()).collect::<Vec<_>>(), times);
        }
        for (time, (launches, is_renewed)) in times.flat_map(|time| turns.iter().map(move |turn| (time, turn))) {
            for (&from, &to) in colours.iter().zip(&*stale).filter(|_| *is_renewed) {
                gpu.copy((from, 0), (to, 0), 4 * spec.layout.plane() as usize)?;
            }
            gpu.repeat(launches, time..time + 1)?;
        }
        Ok(())
    }

    fn swap(&mut self, time: u32, parity: u32) -> Result<()> {
        let (Some(swaps), gpu) = (&mut self.swaps, &mut *self.gpu) else { return Ok(()) };
        swaps.scratch.iter().try_for_each(|&buffer| gpu.clear(buffer))?;
        launch_all(gpu, &mut swaps.count, time, 0)?;
        launch_all(gpu, &mut swaps.launches, time, parity)
    }

    fn survey(&mut self) -> Result<()> {
        let (gpu, words) = (&mut *self.gpu, self.spec.roster().survey_words());
        let (count, log) = match &mut self.survey {
            Some(survey) => survey,
            none => {
                let log = gpu.allocate(words.max(LOG_WORDS))?;
                let (kernel, buffers) = (
                    kernels::count(&self.spec.layout, Census::Whole, self.couplings.is_some()),
                    [&self.colours, &[log][..], self.couplings.as_slice()].concat(),
                );
                none.insert((launches(gpu, &self.spec, kernel, &buffers)?, log))
            }
        };
        launch_all(gpu, count, 0, self.logged as u32)?;
        self.logged += words;
        self.swaps.as_ref().map_or(Ok(()), |swaps| {
            gpu.copy((swaps.books, 0), (*log, self.logged - 2 * swaps.systems), 2 * swaps.systems)
        })
    }

    fn drain(&mut self) -> Result<Vec<u32>> {
        match (&self.survey, std::mem::take(&mut self.logged)) {
            (&Some((_, log)), words @ 1..) => {
                self.gpu.read(log, words).and_then(|found| self.gpu.clear(log).map(|()| found))
            }
            _ => self.gpu.finish().map(|()| Vec::new()),
        }
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let colours = self.colours.iter().map(|&colour| self.gpu.read(colour, 4 * self.spec.layout.plane() as usize));
        Ok(self.spec.snapshot(&colours.collect::<Result<Vec<_>>>()?))
    }
}
