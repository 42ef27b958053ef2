//! Passes over the sites of one colour, none of which are neighbours.
//!
//! They also serve `exact`. Each site then keeps the time of its next attempt, and makes it once no neighbour's is
//! earlier (Lubachevsky, 1987). The colours take turns until every site has reached the end of the sweep.

use super::site::{Frame, Luck, Seat, waited};
use super::{BOOKS, MAX_BONDS, Magnet, STATE};
use crate::passes::{Arguments, Pass, Thread};
use crate::rng::{Moment, Purpose, Stream, TICKS};
use crate::{Divisor, Floats};

/// The threads of one colour.
pub(super) struct Colour<M> {
    frame: Frame<M>,
    /// With diagonal bonds, the higher bit is the parity of its rows.
    colour: u32,
    sites: Divisor,
    places: Divisor,
    walk: u32,
    threads: u32,
}

impl<M: Magnet> Colour<M> {
    pub fn all(frame: &Frame<M>) -> impl Iterator<Item = Self> {
        let (layout, colours) = (frame.layout, if frame.layout.has_diagonals() { 4 } else { 2 });
        let most = if frame.couplings.is_err() && layout.bits == 1 { layout.walk } else { 1 };
        let walk = (1..=most).rev().find(|&walk| layout.leaves.is_multiple_of(walk)).unwrap_or(1);
        let (sites, places) = (2 * layout.half / colours, 2 * layout.places() / colours);
        (0..colours).map(move |colour| Self {
            frame: frame.clone(),
            colour,
            sites: Divisor::new(sites),
            places: Divisor::new(places),
            walk,
            threads: layout.leaves / walk * places,
        })
    }

    fn extent(&self) -> (u32, u32) {
        (self.threads, self.walk * self.frame.layout.bits)
    }

    /// Gives `visit` a thread's site in each of its leaves, with the number of that leaf's systems.
    #[inline(always)]
    fn each<W: Floats>(&self, thread: &impl Thread<W>, number: W, visit: impl Fn(&Seat<W>, W, W)) {
        let (layout, (lap, place)) = (&self.frame.layout, self.places.divide(number));
        let (sample, member) = layout.member(place, self.sites);
        let site =
            layout.site(number.splat(self.colour % 2), member, layout.has_diagonals().then_some(self.colour / 2));
        let seat = self.frame.seat(thread, sample, site);
        for step in 0..self.walk {
            let leaf = lap * self.walk + step;
            visit(&seat, leaf, leaf * layout.samples + sample);
        }
    }
}

/// Sets the spins, and their clocks if they have any.
pub(super) struct Start<M> {
    pub colour: Colour<M>,
    pub is_random: bool,
    pub has_clocks: bool,
}

impl<M: Magnet> Pass for Start<M> {
    const NAME: &'static str = "start_magnets";
    const IS_WORTH_LANES: bool = false;

    fn extent(&self) -> (u32, u32) {
        self.colour.extent()
    }

    #[inline(always)]
    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, _: Arguments<W>) {
        let frame = &self.colour.frame;
        self.colour.each(
            thread,
            number,
            #[inline(always)]
            |seat, leaf, system| {
                let random = moment.stream(Purpose::Start(0), system, seat.number).block(leaf.splat(0));
                frame.store(thread, leaf, seat.spot, frame.rule.start(random, self.is_random));
                if self.has_clocks {
                    thread.store(
                        STATE,
                        leaf * frame.layout.spots() + seat.spot,
                        frame.words(),
                        waited(thread, random[3]),
                    );
                }
            },
        );
    }
}

/// Updates each site.
pub(super) struct Update<M>(pub Colour<M>);

impl<M: Magnet> Pass for Update<M> {
    const NAME: &'static str = "update_magnets";

    fn extent(&self) -> (u32, u32) {
        self.0.extent()
    }

    #[inline(always)]
    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, _: Arguments<W>) {
        self.0.each(
            thread,
            number,
            #[inline(always)]
            |seat, leaf, system| {
                self.0.frame.update(
                    thread,
                    seat,
                    leaf,
                    Luck::Stream(moment.stream(Purpose::Sweep(0), system, seat.number)),
                );
            },
        );
    }
}

/// Updates the sites whose turn it is. If any has more to do in this sweep, the books begin with the first argument.
pub(super) struct Due<M>(pub Colour<M>);

impl<M: Magnet> Pass for Due<M> {
    const NAME: &'static str = "due_magnets";

    fn extent(&self) -> (u32, u32) {
        self.0.extent()
    }

    #[inline(always)]
    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, [round, ..]: Arguments<W>) {
        let (frame, zero, start) = (&self.0.frame, number.splat(0), moment.time * TICKS);
        self.0.each(
            thread,
            number,
            #[inline(always)]
            |seat, leaf, system| {
                // Clocks wrap, and only their distance from the start of the sweep counts.
                let own = thread.load(STATE, leaf * frame.layout.spots() + seat.spot, frame.words()) - start;
                thread.when(
                    own.if_less(zero + TICKS, zero + 1, zero),
                    #[inline(always)]
                    || {
                        self.contend(
                            thread,
                            seat,
                            [leaf, own, start],
                            moment.stream(Purpose::Pick, system, seat.number),
                        );
                        thread.when(
                            thread.load(BOOKS, zero, 0) ^ round,
                            #[inline(always)]
                            || thread.store(BOOKS, zero, 0, round),
                        );
                    },
                );
            },
        );
    }
}

impl<M: Magnet> Due<M> {
    /// Makes the attempt at a site's `own` time, if no neighbour's is earlier.
    #[inline(always)]
    fn contend<W: Floats>(
        &self,
        thread: &impl Thread<W>,
        seat: &Seat<W>,
        [leaf, own, start]: [W; 3],
        stream: Stream<W>,
    ) {
        let (frame, zero) = (&self.0.frame, own.splat(0));
        let (first, mut earliest) = (leaf * frame.layout.spots(), own);
        for bond in 0..MAX_BONDS {
            if bond < 2 * frame.layout.steps.len() {
                earliest = earliest.min(thread.load(STATE, first + seat.around[bond], frame.words()) - start);
            }
        }
        thread.when(
            (own ^ earliest).if_zero(zero + 1, zero),
            #[inline(always)]
            || {
                let random = stream.block(own);
                frame.update(thread, seat, leaf, Luck::Given(random));
                thread.store(
                    STATE,
                    first + seat.spot,
                    frame.words(),
                    start + own + waited(thread, random[3]).max(zero + 1),
                );
            },
        );
    }
}
