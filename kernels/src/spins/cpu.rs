//! Spins on the CPU. Each lane is another cell, and each thread takes pieces of the places of all sheets.

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;

use super::cell::{Cell, Memory};
use super::census::{Census, Counter, MAX_CELLS, Wave, tally, total};
use super::layout::{Layout, Link, MAX_BONDS};
use super::{Around, Dynamics, Initial, Order, Snapshot, SpinRule, Traversal, couplings};
use crate::backend::{Cpu, Lanes, MAX_LANES, Task};
use crate::rng::{Bank, Moment, Purpose, Starts, Till};
use crate::{Result, Scalar};

/// The places in a piece of work.
const PIECE: usize = 1 << 10;
/// The words before and after a colour's, which idle lanes may read.
const MARGIN: usize = MAX_LANES;

/// Some colours' words, seen from the cells in the lanes.
struct Window<'a, W> {
    cell: &'a Cell<'a, W>,
    colours: &'a [Vec<u32>],
    /// The first lane's index in a plane.
    first: usize,
    /// The words of the colour that is being updated, which is not among the others.
    own: Option<[W; 4]>,
}

impl<W: Lanes> Window<'_, W> {
    #[inline(always)]
    fn load(&self, colour: usize, row: usize, offset: i32) -> W {
        let (words, index) = (&self.colours[colour], MARGIN + row * self.cell.layout.plane() as usize + self.first);
        // A load that would leave the colour is one that no lane takes.
        self.cell.gaps[0][0].load(&words[index.wrapping_add_signed(offset as isize).min(words.len() - W::COUNT)..])
    }

    #[inline(always)]
    fn along(&self, link: &Link, axis: usize, offset: i32) -> W {
        let (within, across, gap) = self.cell.step(axis, link.shift[axis]);
        gap.if_zero(
            self.load(link.colour, link.row, offset + across),
            self.load(link.colour, link.row, offset + within),
        )
    }
}

impl<W: Lanes> Memory<W> for Window<'_, W> {
    #[inline(always)]
    fn own(&self, colour: usize, row: usize) -> W {
        match &self.own {
            Some(words) => words[row],
            None => self.load(colour, row, 0),
        }
    }

    #[inline(always)]
    fn beside(&self, link: &Link) -> W {
        match link.shift {
            [0, 0, 0] => self.load(link.colour, link.row, 0),
            [_, 0, 0] => self.along(link, 0, 0),
            [0, _, 0] => self.along(link, 1, 0),
            [0, 0, _] => self.along(link, 2, 0),
            [_, shift, _] => {
                let (within, across, gap) = self.cell.step(1, shift);
                gap.if_zero(self.along(link, 0, across), self.along(link, 0, within))
            }
        }
    }
}

#[inline(always)]
fn signs<W: Lanes>(layout: &Layout, planes: Option<&[u32]>, [colour, row, place]: [usize; 3], zero: W) -> Around<W> {
    let mut signs = [zero; MAX_BONDS];
    if let Some(planes) = planes {
        for (bond, sign) in signs[..6].iter_mut().enumerate() {
            *sign = zero.load(&planes[couplings::plane(layout, colour, row, bond) as usize + place..]);
        }
    }
    signs
}

struct Update<'a, R> {
    dynamics: &'a Dynamics<R>,
    others: &'a [Vec<u32>],
    couplings: Option<&'a [u32]>,
    colour: usize,
    time: u32,
    /// The piece's index in a plane, and its words in each row.
    first: usize,
    rows: [&'a mut [u32]; 4],
    bank: Option<&'a mut Bank>,
}

impl<R: SpinRule> Task for Update<'_, R> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self {
            dynamics: Dynamics { rule, thresholds, spec, .. },
            others,
            couplings,
            colour,
            time,
            first,
            mut rows,
            bank,
        } = self;
        let (layout, moment, bank) = (&spec.layout, spec.rng.moment(time, zero), bank.map(RefCell::new));
        for at in (0..rows[0].len()).step_by(W::COUNT) {
            let (sheet, place) = ((first + at) as u32 / layout.pitch, (first + at) as u32 % layout.pitch);
            let (places, mut own, mut all_signs) = (zero.ramp(place), [zero; 4], [[zero; MAX_BONDS]; 4]);
            for row in 0..4 {
                own[row] = zero.load(&rows[row][at..]);
                all_signs[row] = signs(layout, couplings, [colour, row, place as usize], zero);
            }
            let cell = Cell::new(layout, places);
            let new = cell.update(
                (rule, &thresholds[(sheet / layout.replicas) as usize], spec.is_shared),
                &Window { cell: &cell, colours: others, first: first + at, own: Some(own) },
                (colour, &all_signs),
                (
                    moment.stream(Purpose::Sweep(colour), zero + sheet, places),
                    &Till { bank: bank.as_ref(), first: at as u32, zero },
                ),
            );
            for (row, word) in rows.iter_mut().zip(new) {
                places.if_less(zero + layout.places, word, zero).store(&mut row[at..]);
            }
        }
    }
}

struct Count<'a> {
    layout: &'a Layout,
    colours: &'a [Vec<u32>],
    couplings: Option<&'a [u32]>,
    census: Census,
    sheet: u32,
    places: Range<u32>,
    /// Of each sample, from the first of the first place's group on.
    sums: &'a mut [u32],
}

impl Task for Count<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { layout, colours, couplings, census, sheet, places, sums } = self;
        let (tallies, lanes) = (census.tallies(layout.bonds), W::COUNT as u32);
        let twin = sheet / layout.replicas * layout.replicas + (sheet + 1) % layout.replicas;
        let (mut counters, mut added) = (vec![Counter::new(zero); tallies], 0);
        for place in places.clone().step_by(W::COUNT) {
            let (cell, live) =
                (Cell::new(layout, zero.ramp(place)), zero.ramp(place).if_less(zero + places.end, !zero, zero));
            let [own, twin] = [sheet, twin].map(|sheet| (sheet * layout.pitch + place) as usize);
            let windows = [
                &Window { cell: &cell, colours, first: own, own: None },
                &Window { cell: &cell, colours, first: twin, own: None },
            ];
            for (colour, row) in (0..4 * layout.bonds.colours()).map(|site| (site / 4, site % 4)) {
                let signs = signs(layout, couplings, [colour, row, place as usize], zero);
                census.add(&cell, windows, (colour, row, &signs), live, &mut counters);
            }
            added += 1;
            // The counters go on as long as each lane stays in its group, and those of layers in its layer.
            let stays = |span: u32| place + lanes < places.end && place / span == (place + 2 * lanes - 1) / span;
            let (goes_on, wave) = (added < MAX_CELLS && stays(layout.cells), tally::wave(layout.bonds));
            if goes_on && (tallies < wave || layout.replicas == 1 || stays(layout.stride(2))) {
                continue;
            }
            let mut starts = [0; MAX_LANES];
            for (lane, start) in (0..lanes).zip(&mut starts) {
                *start =
                    ((place + lane).min(places.end - 1) / layout.cells - places.start / layout.cells) * layout.weave;
            }
            for (tally, counter) in counters.iter_mut().enumerate().skip(if goes_on { wave } else { 0 }) {
                let digits = counter.finish();
                let weights = if tally < wave || digits.is_empty() {
                    None
                } else {
                    Some(Wave::new(layout, zero.ramp(place), (tally - wave) as u32))
                };
                for sample in (0..layout.weave).filter(|_| !digits.is_empty()) {
                    let mask = zero + (layout.first_sample() << sample);
                    let (totals, tallied) = match &weights {
                        Some(weights) => (weights.totals(digits, mask), wave..wave + 2),
                        None => ([total(digits, mask); 2], tally..tally + 1),
                    };
                    for (totals, tally) in totals.iter().zip(tallied) {
                        for (lane, start) in starts.iter().enumerate().take(W::COUNT) {
                            let sum = &mut sums[(start + sample) as usize * tallies + tally];
                            *sum = sum.wrapping_add(totals.lane(lane).0);
                        }
                    }
                }
                *counter = Counter::new(zero);
            }
            added *= u32::from(goes_on);
        }
    }
}

struct State<R> {
    dynamics: Dynamics<R>,
    colours: Vec<Vec<u32>>,
    /// What a planted fault reads.
    stale: Vec<Vec<u32>>,
    couplings: Option<Vec<u32>>,
    /// For each piece, if the generator has state.
    banks: Vec<Option<Bank>>,
    books: Vec<u32>,
}

pub(super) struct OnCpu<R> {
    state: State<R>,
    cpu: Cpu,
    log: Vec<u32>,
}

impl<R: SpinRule> OnCpu<R> {
    pub fn start(
        dynamics: Dynamics<R>,
        Initial { colours, couplings }: Initial,
        starts: Option<Starts>,
        cpu: Cpu,
    ) -> Self {
        let rows = dynamics.spec.layout.plane() / MAX_LANES as u32;
        let bank = |rows| starts.as_ref().map(|starts| Bank::new(starts.of(rows), cpu.instructions));
        let state = State {
            colours: colours.into_iter().map(|words| [&[0; MARGIN], &words[..], &[0; MARGIN]].concat()).collect(),
            stale: Vec::new(),
            couplings,
            banks: crate::backend::pieces(0..rows, (PIECE / MAX_LANES) as u32).map(bank).collect(),
            books: dynamics.ladder.as_ref().map_or(Vec::new(), |ladder| ladder.fresh_books()),
            dynamics,
        };
        Self { state, cpu, log: Vec::new() }
    }
}

impl<R: SpinRule> State<R> {
    fn update(&mut self, cpu: &Cpu, colour: usize, time: u32) {
        let (mut words, plane) =
            (std::mem::take(&mut self.colours[colour]), self.dynamics.spec.layout.plane() as usize);
        let (dynamics, couplings) = (&self.dynamics, self.couplings.as_deref());
        let others = if dynamics.spec.order == Order::Colours { &self.colours } else { &self.stale };
        let mut planes = words[MARGIN..].chunks_mut(plane).map(|plane| plane.par_chunks_mut(PIECE));
        let [a, b, c, d] = [(); 4].map(|()| planes.next().expect("a colour has four planes"));
        (a, b, c, d, &mut self.banks).into_par_iter().enumerate().for_each(|(piece, (a, b, c, d, bank))| {
            cpu.run(Update {
                dynamics,
                others,
                couplings,
                colour,
                time,
                first: piece * PIECE,
                rows: [a, b, c, d],
                bank: bank.as_mut(),
            });
            bank.iter_mut().for_each(Bank::release);
        });
        self.colours[colour] = words;
    }

    fn count(&self, cpu: &Cpu, census: Census) -> Vec<u32> {
        let (layout, colours, couplings) = (&self.dynamics.spec.layout, &self.colours[..], self.couplings.as_deref());
        let (width, pieces) =
            (layout.weave as usize * census.tallies(layout.bonds), layout.places.div_ceil(PIECE as u32));
        let of_piece = |number: u32| {
            let (sheet, start) = (number / pieces, number % pieces * PIECE as u32);
            let places = start..layout.places.min(start + PIECE as u32);
            let mut sums = vec![0; ((places.end - 1) / layout.cells + 1 - start / layout.cells) as usize * width];
            cpu.run(Count { layout, colours, couplings, census, sheet, places, sums: &mut sums });
            ((sheet * layout.groups + start / layout.cells) as usize * width, sums)
        };
        let mut sums = vec![0; (layout.sheets * layout.groups) as usize * width];
        for (first, part) in (0..layout.sheets * pieces).into_par_iter().map(of_piece).collect::<Vec<_>>() {
            sums[first..].iter_mut().zip(part).for_each(|(sum, part): (&mut u32, _)| *sum = sum.wrapping_add(part));
        }
        sums
    }

    fn swap(&mut self, cpu: &Cpu, time: u32, parity: u32) {
        let Some(ladder) = &self.dynamics.ladder else { return };
        let (layout, counts) =
            (&self.dynamics.spec.layout, self.count(cpu, Census::Energy { has_field: ladder.has_field }));
        let (books, zero) = (std::cell::Cell::from_mut(&mut self.books[..]).as_slice_of_cells(), Scalar(0));
        let (moment, rung_systems) =
            (Moment::new(self.dynamics.spec.rng.seed, time, zero), layout.replicas * layout.samples());
        let accepts = |cold: u32| {
            let random = moment.stream(Purpose::Swap, zero, Scalar(cold)).block(zero)[0];
            let load = |index: Scalar, offset| Scalar(books[(index.0 + offset) as usize].get());
            let store = |index: Scalar, offset, word: Scalar| books[(index.0 + offset) as usize].set(word.0);
            ladder
                .swap(
                    [cold / rung_systems, cold].map(Scalar),
                    random,
                    |index, offset| Scalar(counts[(index.0 + offset) as usize]),
                    (load, store),
                )
                .0
        };
        let mask = |first: u32| {
            (0..layout.weave).fold(0, |mask, sample| mask | (accepts(first + sample) * layout.first_sample()) << sample)
        };
        let of_pair = |pair: u32| {
            (0..rung_systems)
                .step_by(layout.weave as usize)
                .map(move |first| mask((2 * pair + parity) * rung_systems + first))
        };
        let masks: Vec<Vec<u32>> = (0..ladder.pairs(parity)).map(|pair| of_pair(pair).collect()).collect();

        let (rung, [pitch, cells]) =
            ((layout.replicas * layout.pitch) as usize, [layout.pitch, layout.cells].map(|count| count as usize));
        let planes = self
            .colours
            .par_iter_mut()
            .flat_map(|words| words[MARGIN..].par_chunks_exact_mut(layout.plane() as usize).take(4));
        planes.flat_map(|plane| plane[parity as usize * rung..].par_chunks_exact_mut(2 * rung).zip(&masks)).for_each(
            |(pair, masks)| {
                let (cold, hot) = pair.split_at_mut(rung);
                for ((cold, hot), masks) in
                    cold.chunks_mut(pitch).zip(hot.chunks_mut(pitch)).zip(masks.chunks(layout.groups as usize))
                {
                    for ((cold, hot), mask) in cold.chunks_mut(cells).zip(hot.chunks_mut(cells)).zip(masks) {
                        cold.iter_mut().zip(hot).for_each(|(cold, hot)| {
                            (*cold, *hot) = (*cold ^ (*cold ^ *hot) & mask, *hot ^ (*cold ^ *hot) & mask)
                        });
                    }
                }
            },
        );
    }
}

impl<R: SpinRule> Traversal for OnCpu<R> {
    fn sweep(&mut self, times: Range<u32>) -> Result<()> {
        let Self { state, cpu, .. } = self;
        let turns = state.dynamics.spec.order.turns(state.dynamics.spec.layout.bonds);
        cpu.install(|| {
            for (time, &(colour, is_renewed)) in times.flat_map(|time| turns.iter().map(move |turn| (time, turn))) {
                if is_renewed {
                    state.stale.clone_from(&state.colours);
                }
                state.update(cpu, colour, time);
            }
        });
        Ok(())
    }

    fn swap(&mut self, time: u32, parity: u32) -> Result<()> {
        self.cpu.install(|| self.state.swap(&self.cpu, time, parity));
        Ok(())
    }

    fn survey(&mut self) -> Result<()> {
        let Self { state, cpu, log } = self;
        log.extend(cpu.install(|| state.count(cpu, Census::Whole)));
        log.extend(state.dynamics.ladder.iter().flat_map(|ladder| &state.books[..2 * ladder.systems() as usize]));
        Ok(())
    }

    fn drain(&mut self) -> Result<Vec<u32>> {
        Ok(std::mem::take(&mut self.log))
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let colours: Vec<_> = self.state.colours.iter().map(|words| &words[MARGIN..words.len() - MARGIN]).collect();
        Ok(self.state.dynamics.spec.snapshot(&colours))
    }
}
