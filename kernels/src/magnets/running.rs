//! The buffers and the calls of a case.

use std::ops::Range;

use rayon::prelude::*;

use super::colours::{Colour, Due, Start, Update};
use super::picks::{AnyPlan, Attempts};
use super::site::Frame;
use super::sums::Sums;
use super::swaps::{Books, Swaps};
use super::{BOOKS, Couplings, LOG, Layout, Magnet, Order, STATE, Spec};
use crate::backend::{Cpu, Engine};
use crate::grid::Scheme;
use crate::passes::{Arguments, Machine, Ready, Transfer};
use crate::rng::WAIT_TABLES;
use crate::spins::{LOG_WORDS, Ladder, Roster, Snapshot, Spins, Traversal};
use crate::{Bits, Divisor, Error, Result, Scalar};

/// Under `exact`: the rounds that a sweep takes at least, as a rule, and those between two looks from then on.
const ROUNDS: [u32; 2] = [8, 3];

type Calls = Vec<(Ready, Arguments)>;

struct Running<M> {
    frame: Frame<M>,
    machine: Machine,
    host: Cpu,
    roster: Roster,
    /// See [`Sums::new`].
    threads: [u32; 2],
    sweep: Calls,
    /// Under `exact`, the rounds so far.
    rounds: Option<u32>,
    /// Those that sum the energies, and the one that swaps.
    swap: Option<(Calls, Ready)>,
    /// From the first survey on.
    survey: Vec<Ready>,
    logged: usize,
}

/// The planes of the couplings along each axis.
fn planes(layout: &Layout, couplings: &(dyn Fn(u32, u32) -> [u32; 3] + Sync), words: &mut Vec<u32>) {
    let by_half = Divisor::new(layout.half);
    let of_spot = |spot: u32| {
        let (sample, member) = layout.member(Scalar((spot % layout.pitch()).min(layout.places() - 1)), by_half);
        couplings(sample.0, layout.number(layout.site(Scalar(spot / layout.pitch()), member, None)).0)
    };
    let by_spot: Vec<_> = (0..layout.spots()).into_par_iter().map(of_spot).collect();
    words.reserve_exact(layout.dimensions * by_spot.len());
    (0..layout.dimensions).for_each(|axis| words.par_extend(by_spot.par_iter().map(|found| found[axis])));
}

/// Refuses buffers of so many words if they cannot be had, and gives their bytes.
fn check_room(lengths: [f64; 3], engine: &Engine, host: &Cpu) -> Result<f64> {
    engine.check_room(4.0 * lengths.iter().sum::<f64>())?;
    Engine::Cpu(host.clone()).check_room(8.0 * lengths.iter().sum::<f64>())?;
    lengths.into_iter().try_for_each(|words| Bits::check_words(words, engine))?;
    Ok(4.0 * (lengths[0] + lengths[1]))
}

impl Spins {
    /// Allocates systems of [magnets](crate::magnets), and sets their initial state.
    pub fn of_magnets<M: Magnet>(spec: Spec<M>, couplings: Couplings, engine: Engine) -> Result<Self> {
        let Spec { layout, order, ref rule, ref tempering, terms, rng, .. } = spec;
        rng.check_counted()?;
        if matches!(&engine, Engine::Gpu(gpu) if M::IS_DOUBLE && !gpu.limits().has_doubles) {
            return Err(Error::Device("this adapter has no double precision; use another backend".into()));
        }
        let (host, is_cpu) = (engine.host()?, matches!(engine, Engine::Cpu(_)));
        let (layout, threads) = if is_cpu { (layout.for_lanes(), [256, 1]) } else { (layout, [1 << 17, 8]) };
        let (samples, replicas, rungs) = (layout.samples, layout.replicas, layout.rungs);
        let roster = Roster { samples, replicas, rungs, counts: 2 * terms, tempering: tempering.clone() };

        let (spots, is_exact) = (f64::from(layout.spots()), order == Order::Picks(Scheme::Exact));
        let per_spot = M::WORDS * if order == Order::AllAtOnce { 2 } else { 1 } + usize::from(is_exact);
        let planes_of_bonds = if let Couplings::Quenched(_) = couplings { layout.dimensions } else { 0 };
        let state = spots * f64::from(layout.leaves) * per_spot as f64;
        let log = roster.survey_words().max(LOG_WORDS);
        let bytes = check_room([state, spots * planes_of_bonds as f64, log as f64], &engine, &host)?;

        let plan = match order {
            Order::Picks(scheme) if !is_exact => Some(AnyPlan::new(&layout, scheme, rng)),
            _ => None,
        };
        let mut fixed = [WAIT_TABLES.as_flattened(), plan.as_ref().map_or(&[], AnyPlan::clock_table)].concat();
        let couplings = match couplings {
            Couplings::Uniform(uniform) => Ok(uniform),
            Couplings::Quenched(couplings) => {
                let start = fixed.len().next_multiple_of(32);
                fixed.resize(start, 0);
                host.install(|| planes(&layout, couplings, &mut fixed));
                Err(start as u32)
            }
        };
        let sites = 2.0 * f64::from(layout.half);
        let ladder =
            tempering.as_ref().map(|tempering| Ladder::new(tempering, [samples, replicas], sites)).transpose()?;
        let heats: Vec<_> = spec.temperatures.iter().map(|&temperature| rule.heat(temperature)).collect();
        let (heat, books) = match ladder.as_ref().map(|ladder| Books::new(&layout, ladder, &heats)) {
            Some((books, words)) => (Err(books), words),
            None => (Ok(heats[0]), vec![0]),
        };
        let buffers = [(state as usize, Vec::new()), (fixed.len(), fixed), (books.len(), books), (log, Vec::new())];
        let mut running = Running {
            frame: Frame { layout, rule: rule.clone(), couplings, heat, stale: 0 },
            machine: Machine::new(engine, rng, buffers)?,
            host: host.clone(),
            roster: roster.clone(),
            threads,
            sweep: Vec::new(),
            rounds: is_exact.then_some(0),
            swap: None,
            survey: Vec::new(),
            logged: 0,
        };
        running.start(spec.random_start)?;
        running.sweep = running.calls(&spec, plan)?;
        running.swap = ladder.zip(heat.err()).map(|(ladder, books)| running.swaps(ladder, books)).transpose()?;
        Ok(Self::new(roster, bytes, host, Box::new(running)))
    }
}

impl<M: Magnet> Running<M> {
    fn start(&mut self, is_random: bool) -> Result<()> {
        Colour::all(&self.frame).try_for_each(|colour| {
            let start = self.machine.prepare(Start { colour, is_random, has_clocks: self.rounds.is_some() })?;
            self.machine.repeat(&[(start, [0; 3])], 0..1)
        })
    }

    /// Those of a sweep, or under `exact` of a round.
    fn calls(&mut self, spec: &Spec<M>, plan: Option<AnyPlan>) -> Result<Calls> {
        let Self { frame, machine, .. } = self;
        if let Some(plan) = plan {
            let calls = plan.calls();
            let pass = machine.prepare(Attempts { frame: frame.clone(), plan })?;
            return Ok(calls.into_iter().map(|arguments| (pass, arguments)).collect());
        } else if self.rounds.is_some() {
            return Colour::all(frame).map(|colour| Ok((machine.prepare(Due(colour))?, [0; 3]))).collect();
        }
        let (stale, mut calls) = (if spec.order == Order::AllAtOnce { frame.words() } else { 0 }, Vec::new());
        for (rule, sweeps) in [(spec.rule.clone(), 1), spec.relaxation.clone()].into_iter().filter(|stage| stage.1 > 0)
        {
            let copy = Transfer { from: Some((STATE, 0)), to: (STATE, stale), words: stale };
            let mut passes: Vec<_> = (stale > 0).then(|| machine.prepare(copy)).into_iter().collect();
            passes.extend(
                Colour::all(&Frame { rule, stale, ..frame.clone() }).map(|colour| machine.prepare(Update(colour))),
            );
            calls.extend(passes.into_iter().collect::<Result<Vec<_>>>()?.repeat(sweeps as usize));
        }
        Ok(calls.into_iter().map(|pass| (pass, [0; 3])).collect())
    }

    fn swaps(&mut self, ladder: Ladder, books: Books) -> Result<(Calls, Ready)> {
        let (Self { frame, machine, threads, .. }, to) = (self, (BOOKS, books.energies));
        let clear = machine.prepare(Transfer { from: None, to, words: 3 * frame.layout.systems() })?;
        let sum = machine.prepare(Sums::new(frame, to, [1, 3], *threads))?;
        Ok((vec![(clear, [0; 3]), (sum, [0; 3])], machine.prepare(Swaps { layout: frame.layout, ladder, books })?))
    }
}

impl<M: Magnet> Traversal for Running<M> {
    fn sweep(&mut self, times: Range<u32>) -> Result<()> {
        let Some(round) = &mut self.rounds else { return self.machine.repeat(&self.sweep, times) };
        for time in times {
            let mut rounds = ROUNDS[0];
            while rounds > 0 {
                for _ in 0..rounds {
                    *round = round.wrapping_add(1);
                    self.sweep.iter_mut().for_each(|call| call.1[0] = *round);
                    self.machine.repeat(&self.sweep, time..time + 1)?;
                }
                rounds = if self.machine.read(BOOKS, 1)?[0] == *round { ROUNDS[1] } else { 0 };
            }
        }
        Ok(())
    }

    fn swap(&mut self, time: u32, parity: u32) -> Result<()> {
        let Some((sums, swap)) = &self.swap else { return Ok(()) };
        self.machine.repeat(&[&sums[..], &[(*swap, [parity, 0, 0])]].concat(), time - 1..time)
    }

    fn survey(&mut self) -> Result<()> {
        let Self { frame, machine, roster, survey, .. } = self;
        if survey.is_empty() {
            let systems = frame.layout.systems();
            let words = systems * roster.counts as u32;
            survey.push(machine.prepare(Transfer { from: None, to: (LOG, 0), words })?);
            survey.push(machine.prepare(Sums::new(
                frame,
                (LOG, 0),
                [roster.counts / 2, roster.counts],
                self.threads,
            ))?);
            if let Err(books) = frame.heat {
                let copy = Transfer { from: Some((BOOKS, books.ladder)), to: (LOG, words), words: 2 * systems };
                survey.push(machine.prepare(copy)?);
            }
        }
        let calls: Vec<_> = survey.iter().map(|&pass| (pass, [self.logged as u32, 0, 0])).collect();
        self.logged += roster.survey_words();
        machine.repeat(&calls, 0..1)
    }

    fn drain(&mut self) -> Result<Vec<u32>> {
        self.machine.read(LOG, std::mem::take(&mut self.logged))
    }

    /// Its words run over the leaves, the samples, the sites and those of a spin.
    fn snapshot(&mut self) -> Result<Snapshot> {
        let (layout, stored) = (self.frame.layout, self.machine.read(STATE, self.frame.words() as usize)?);
        let ([width, height, depth], spots) = (layout.size, layout.spots() as usize);
        let mut words = vec![0; (layout.leaves * 2 * layout.places()) as usize * M::WORDS];
        let copy = |(row, words): (usize, &mut [u32])| {
            let (row, system) = (row as u32 % (height * depth), row as u32 / (height * depth));
            let leaf = &stored[(system / layout.samples) as usize * M::WORDS * spots..];
            for (x, spin) in (0..).zip(words.chunks_mut(M::WORDS)) {
                let [sample, colour, number] =
                    [system % layout.samples, (x + row % height + row / height) % 2, row * width + x].map(Scalar);
                let spot = (layout.origin(sample) + layout.offset(colour, number)).0 as usize;
                spin.iter_mut().enumerate().for_each(|(word, value)| *value = leaf[word * spots + spot]);
            }
        };
        self.host.install(|| words.par_chunks_mut(width as usize * M::WORDS).enumerate().for_each(copy));
        let holders = match self.frame.heat {
            Ok(_) => Vec::new(),
            Err(books) => self.machine.read(BOOKS, books.energies as usize)?.split_off(books.holders as usize),
        };
        let locate = move |holders: &[u32], [rung, replica, sample]: [u32; 3], site: [u32; 3]| {
            let sheet = rung * layout.replicas + replica;
            let sheet = holders.get((sheet * layout.samples + sample) as usize).map_or(sheet, |&holder| holder);
            let spin =
                (sheet / layout.bits * layout.samples + sample) * 2 * layout.half + layout.number(site.map(Scalar)).0;
            (spin as usize * M::WORDS, sheet % layout.bits)
        };
        Ok(Snapshot { words, holders, locate: Box::new(locate) })
    }
}
