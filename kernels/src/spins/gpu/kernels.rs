//! Spins on a GPU: the kernels. Each takes the time, the key, the number of its first thread, and one more argument.

use crate::record::{Array, Atomic, Kernel, Recorder, Value};
use crate::rng::{Moment, Purpose, ROUNDS, Tap};
use crate::rule::{Odds, Thresholds};
use crate::spins::cell::{Cell, Memory};
use crate::spins::census::{Census, Counter, Wave, tally, total};
use crate::spins::layout::{Layout, Link};
use crate::spins::tempering::Ladder;
use crate::spins::{Around, Dynamics, SpinRule, couplings};
use crate::{Divisor, Result, Word};

pub(super) const GROUP_SIZE: u32 = 128;
/// Couplings beyond so many words do not stay in a large GPU's cache, so a thread reads them once for several sheets.
const CACHED_WORDS: u32 = 1 << 23;
const MAX_SHEETS: u32 = 4;
/// The most cells whose energy a thread counts.
const MAX_CELLS: u32 = 8;

/// A kernel, and its threads.
pub(super) type Recorded = Result<(Kernel, u32)>;

/// The moment, the thread's number, and the last argument.
fn parameters(k: &Recorder, rounds: u32) -> (Moment<Value<'_>>, Value<'_>, Value<'_>) {
    let [time, low, high, first, extra] = k.arguments();
    (Moment { key: [low, high], time, rounds }, first + k.index(), extra)
}

/// The colours' buffers, seen from one cell.
struct Spot<'a, 'k> {
    cell: &'a Cell<'a, Value<'k>>,
    colours: &'a [Array<'k>],
    /// The cell's index in a plane.
    index: Value<'k>,
}

impl<'k> Memory<Value<'k>> for Spot<'_, 'k> {
    fn own(&self, colour: usize, row: usize) -> Value<'k> {
        self.colours[colour].load(self.index, row as u32 * self.cell.layout.plane())
    }

    fn beside(&self, link: &Link) -> Value<'k> {
        let moved = (0..3).fold(self.index, |index, axis| {
            let (within, across, gap) = self.cell.step(axis, link.shift[axis]);
            index + gap.if_zero(gap.splat(across as u32), gap.splat(within as u32))
        });
        self.colours[link.colour].load(moved, link.row as u32 * self.cell.layout.plane())
    }
}

fn signs<'k>(
    layout: &Layout,
    planes: Option<Array<'k>>,
    [colour, row]: [usize; 2],
    place: Value<'k>,
) -> Around<Value<'k>> {
    std::array::from_fn(|bond| match planes {
        Some(planes) if bond < 6 => planes.load(place, couplings::plane(layout, colour, row, bond)),
        _ => place.splat(0),
    })
}

/// The thresholds of a rung that is known only to the thread.
struct Rung<'a, 'k> {
    first: &'a Thresholds,
    values: Vec<Value<'k>>,
}

impl<'k> Odds<Value<'k>> for Rung<'_, 'k> {
    fn sure(&self, class: usize, like: Value<'k>) -> Value<'k> {
        self.first.sure(class, like)
    }

    fn value(&self, class: usize, _: Value<'k>) -> Value<'k> {
        self.values[class]
    }

    fn plane(&self, plane: usize, class: usize, like: Value<'k>) -> Value<'k> {
        like.splat(0) - ((self.values[class] >> (31 - plane as u32)) & 1)
    }
}

/// Binds the colours, the thresholds of each rung, and the couplings and the generators' store if there are those.
pub(super) fn update(
    dynamics: &Dynamics<impl SpinRule>,
    colour: usize,
    has_couplings: bool,
    group_size: u32,
) -> Recorded {
    let (Dynamics { rule, thresholds, spec, deal, .. }, layout) = (dynamics, &dynamics.spec.layout);
    let most = if has_couplings && couplings::words(layout) > CACHED_WORDS { MAX_SHEETS } else { 1 };
    let walk = (1..=most).rev().find(|&walk| layout.sheets.is_multiple_of(walk)).unwrap_or(1);
    let threads = layout.sheets / walk * layout.pitch;
    let kernel = Kernel::record("update_spins", group_size, |k| {
        let colours: Vec<_> = (0..layout.bonds.colours()).map(|_| k.buffer()).collect();
        let (table, planes, store) = (k.buffer(), has_couplings.then(|| k.buffer()), Tap::bind(k, *deal));
        let (moment, thread, _) = parameters(k, spec.rng.rounds());
        let (lap, place) = Divisor::new(layout.pitch).divide(thread);
        k.when(thread.below(k.constant(threads)) & place.below(k.constant(layout.places)), || {
            let (cell, signs) =
                (Cell::new(layout, place), [0, 1, 2, 3].map(|row| signs(layout, planes, [colour, row], place)));
            let visit = |sheet| {
                let (rung, classes) = (Divisor::new(layout.replicas).divide(sheet).0, thresholds[0].values().len());
                let value = |(class, &first): (usize, &u32)| match thresholds
                    .iter()
                    .all(|other| other.values()[class] == first)
                {
                    true => k.constant(first),
                    false => table.load_fixed(rung * classes as u32, class as u32),
                };
                let odds = Rung {
                    first: &thresholds[0],
                    values: thresholds[0].values().iter().enumerate().map(value).collect(),
                };
                let spot = Spot { cell: &cell, colours: &colours, index: sheet * layout.pitch + place };
                let (stream, tap) =
                    (moment.stream(Purpose::Sweep(colour), sheet, place), Tap::open(k, store, || spot.index));
                let new = cell.update((rule, &odds, spec.is_shared), &spot, (colour, &signs), (stream, &tap));
                (0..).zip(new).for_each(|(row, word)| colours[colour].store(spot.index, row * layout.plane(), word));
                tap.close(k, || k.constant(1));
            };
            if walk == 1 { visit(lap) } else { k.for_range(lap * walk, (lap + 1) * walk, 1, visit) }
        });
    })?;
    Ok((kernel, threads))
}

/// Binds the colours, the sums, and the couplings if there are any. It adds to the sums from the last argument on.
///
/// A team shares out the cells of each group of samples. A large one fills whole work-groups, which sum among themselves.
pub(super) fn count(layout: &Layout, census: Census, has_couplings: bool) -> Recorded {
    let walk = if census == Census::Whole { 1 } else { MAX_CELLS.min(layout.cells) };
    let is_large = layout.cells / walk >= GROUP_SIZE;
    let team = layout.cells.div_ceil(walk).next_multiple_of(if is_large { GROUP_SIZE } else { 1 });
    let (teams, tallies) = (layout.sheets * layout.groups, census.tallies(layout.bonds));
    let kernel = Kernel::record("count_spins", GROUP_SIZE, |k| {
        let colours: Vec<_> = (0..layout.bonds.colours()).map(|_| k.buffer()).collect();
        let (sums, planes, [.., first, start]) = (k.buffer(), has_couplings.then(|| k.buffer()), k.arguments::<5>());
        let (number, member) = Divisor::new(team).divide(first + k.index());
        let number = if is_large { Divisor::new(team).divide(first + k.group() * GROUP_SIZE).0 } else { number };
        k.when(number.below(k.constant(teams)), || {
            let (sheet, group) = Divisor::new(layout.groups).divide(number);
            let twin =
                Divisor::new(layout.replicas).divide(sheet + 1).1.if_zero(sheet + 1 - layout.replicas, sheet + 1);
            let mut counters = vec![Counter::new(k.constant(0)); tallies];
            for lap in 0..walk {
                let (own, zero) = (member + lap * team, k.constant(0));
                let live = if (lap + 1) * team <= layout.cells {
                    !zero
                } else {
                    own.if_less(zero + layout.cells, !zero, zero)
                };
                let place = group * layout.cells + (own & live);
                let cell = Cell::new(layout, place);
                let spots = [sheet, twin].map(|sheet| Spot {
                    cell: &cell,
                    colours: &colours,
                    index: sheet * layout.pitch + place,
                });
                for (colour, row) in (0..4 * colours.len()).map(|site| (site / 4, site % 4)) {
                    census.add(
                        &cell,
                        spots.each_ref(),
                        (colour, row, &signs(layout, planes, [colour, row], place)),
                        live,
                        &mut counters,
                    );
                }
            }
            let digits: Vec<_> = counters.iter_mut().map(Counter::finish).collect();
            let (plain, layers) = digits.split_at(tallies.min(tally::wave(layout.bonds)));
            let layers = (0..).zip(layers).filter(|(_, digits)| !digits.is_empty());
            let waves: Vec<_> = layers.map(|(layer, digits)| (Wave::new(layout, member, layer), digits)).collect();
            k.for_range(k.constant(0), k.constant(layout.weave), 1, |sample| {
                let (index, mask) = (
                    start + (number * layout.weave + sample) * tallies as u32,
                    k.constant(layout.first_sample()) << sample,
                );
                let wave = waves
                    .iter()
                    .map(|(wave, digits)| wave.totals(digits, mask))
                    .reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
                let totals = plain.iter().map(|digits| (!digits.is_empty()).then(|| total(digits, mask)));
                for (tally, total) in (0..).zip(totals.chain(wave.into_iter().flatten().map(Some))) {
                    match total {
                        Some(total) if is_large => sums.group_add(index, tally, total),
                        Some(total) => sums.atomic(Atomic::Add, index, tally, total),
                        None => {}
                    }
                }
            });
        });
    })?;
    Ok((kernel, teams * team))
}

/// The sheet of the colder side of the pairs' `number`-th replica, and its rung.
fn colder<'k>(layout: &Layout, number: Value<'k>, parity: Value<'k>) -> [Value<'k>; 2] {
    let (pair, replica) = Divisor::new(layout.replicas).divide(number);
    [(pair * 2 + parity) * layout.replicas + replica, pair * 2 + parity]
}

/// Binds the counts, the books, and the masks of the samples that swap: a word for each group of each sheet, all clear.
/// The last argument is the parity.
pub(super) fn decide(layout: &Layout, ladder: &Ladder) -> Recorded {
    let kernel = Kernel::record("decide_swaps", GROUP_SIZE, |k| {
        let ([counts, books, masks], (moment, thread, parity)) = ([(); 3].map(|()| k.buffer()), parameters(k, ROUNDS));
        let (number, sample) = Divisor::new(layout.samples()).divide(thread);
        let [sheet, rung] = colder(layout, number, parity);
        k.when(sheet.below(k.constant(layout.sheets - layout.replicas)), || {
            let (cold, zero) = (sheet * layout.samples() + sample, k.constant(0));
            let random = moment.stream(Purpose::Swap, zero, cold).block(zero)[0];
            let books =
                (|index, offset| books.load(index, offset), |index, offset, word| books.store(index, offset, word));
            let accepted = ladder.swap([rung, cold], random, |index, offset| counts.load(index, offset), books);
            let (word, bit) = Divisor::new(layout.weave).divide(cold);
            masks.atomic(Atomic::Or, word, 0, (accepted * layout.first_sample()) << bit);
        });
    })?;
    Ok((kernel, ladder.pairs(0) * layout.replicas * layout.samples()))
}

/// Binds the colours and those masks.
pub(super) fn exchange(layout: &Layout, ladder: &Ladder) -> Recorded {
    let kernel = Kernel::record("exchange_spins", GROUP_SIZE, |k| {
        let colours: Vec<_> = (0..layout.bonds.colours()).map(|_| k.buffer()).collect();
        let (masks, (_, thread, parity)) = (k.buffer(), parameters(k, ROUNDS));
        let (number, place) = Divisor::new(layout.places).divide(thread);
        let [sheet, _] = colder(layout, number, parity);
        k.when(sheet.below(k.constant(layout.sheets - layout.replicas)), || {
            let (mask, index) = (
                masks.load(sheet * layout.groups + Divisor::new(layout.cells).divide(place).0, 0),
                sheet * layout.pitch + place,
            );
            k.when(mask, || {
                for colour in &colours {
                    let offsets = [0, 1, 2, 3]
                        .map(|row| [0, layout.replicas * layout.pitch].map(|side| row * layout.plane() + side));
                    let words = offsets.map(|pair| pair.map(|offset| colour.load(index, offset)));
                    for (pair, [cold, hot]) in offsets.into_iter().zip(words) {
                        colour.store(index, pair[0], mask.blend(hot, cold));
                        colour.store(index, pair[1], mask.blend(cold, hot));
                    }
                }
            });
        });
    })?;
    Ok((kernel, ladder.pairs(0) * layout.replicas * layout.places))
}
