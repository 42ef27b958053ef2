//! What the kernels know of a tick: its attempts, and the state at the time of each.

use std::cell::{Cell, RefCell};

use super::layout::{CHUNK, FIRST_SYSTEM, FIRST_TIME, GROUPS, Layout, SETTLED, STATE, TICK, WORDS};
use crate::grid::Dynamics;
use crate::grid::moves::{Moves, Outcome};
use crate::grid::schedule::Event;
use crate::record::{Array, Recorder, Value, Variable};
use crate::rng::Moment;
use crate::{Divisor, Word};

/// Words and ids count from the first system of the batch.
pub struct Tick<'a, 'k, M, const D: usize> {
    k: &'k Recorder,
    dynamics: &'a Dynamics<M, D>,
    layout: Layout,
    pub sites: Array<'k>,
    pub table: Array<'k>,
    pub history: Array<'k>,
    pub round: Value<'k>,
    moment: Moment<Value<'k>>,
    phase: Value<'k>,
    pub first_system: Value<'k>,
    pub words: Value<'k>,
}

/// A flip in the history. Its bit counts modulo 32.
struct Entry<'k> {
    stamp: Value<'k>,
    bit: Value<'k>,
    id: Value<'k>,
    mask: Option<Value<'k>>,
}

/// An attempt of a tick.
pub struct Attempt<'k, M: Moves<D>, const D: usize> {
    id: Value<'k>,
    pub event: Event<Value<'k>, D>,
    pub pick: M::Pick<Value<'k>>,
}

impl<'a, 'k, const D: usize, M: Moves<D>> Tick<'a, 'k, M, D> {
    /// Binds the first three buffers. `after_pass`, a tick that has settled is already counted, and is still meant.
    pub fn new(k: &'k Recorder, dynamics: &'a Dynamics<M, D>, layout: Layout, after_pass: bool) -> Self {
        let (sites, table, history, [round, low, high]) = (k.buffer(), k.buffer(), k.buffer(), k.arguments());
        let [state, tick, time, first_system, words] =
            [STATE, TICK, FIRST_TIME, FIRST_SYSTEM, WORDS].map(|field| history.load_fixed(k.constant(0), field));
        let (later, phase) =
            Divisor::new(dynamics.schedule.phases).divide(tick - state.equals(SETTLED) * u32::from(after_pass));
        let moment = Moment { key: [low, high], time: time + later, rounds: dynamics.spec.rng.rounds() };
        let first_system = if dynamics.spec.runs == 1 { k.constant(0) } else { first_system };
        Self { k, dynamics, layout, sites, table, history, round, moment, phase, first_system, words }
    }

    pub fn header(&self, field: u32) -> Value<'k> {
        self.history.load_fixed(self.k.constant(0), field)
    }

    /// Visits the chunks of this work-group.
    pub fn chunks(&self, visit: impl FnOnce(Value<'k>)) {
        self.k.for_range(self.k.group(), (self.words + (CHUNK - 1)) >> CHUNK.ilog2(), GROUPS, visit);
    }

    /// A word's system in the batch, and its number in that.
    pub fn place(&self, word: Value<'k>) -> (Value<'k>, Value<'k>) {
        match self.dynamics.spec.runs {
            1 => (word.splat(0), word),
            _ => Divisor::new(self.dynamics.shape.run_words).divide(word),
        }
    }

    /// A word's place among those of all systems.
    pub fn whole(&self, word: Value<'k>) -> Value<'k> {
        self.first_system * self.dynamics.shape.run_words + word
    }

    /// The attempts of a word.
    pub fn count(&self, word: Value<'k>) -> Value<'k> {
        let (Dynamics { schedule, moves, .. }, (system, word)) = (self.dynamics, self.place(word));
        let entry = |index| self.table.load(index, moves.table().len() as u32);
        schedule.steps_of(self.moment, self.first_system + system, self.phase, word, entry)
    }

    pub fn attempt(&self, id: Value<'k>) -> Attempt<'k, M, D> {
        let (Dynamics { schedule, shape, moves, .. }, (system, word)) = (self.dynamics, self.place(id >> 5));
        let event = schedule.event(shape, self.moment, self.first_system + system, self.phase, word * 32 + (id & 31));
        Attempt { id, pick: moves.pick(shape, system, event.site, event.random, &self.table), event }
    }

    fn outcome(
        &self,
        Attempt { event, pick, .. }: &Attempt<'k, M, D>,
        load: impl Fn(Value<'k>) -> Value<'k>,
    ) -> Outcome<Value<'k>> {
        let Dynamics { shape, moves, .. } = self.dynamics;
        let outcome = moves.attempt(pick, load, |word| self.sites.load(self.whole(word), shape.end), &self.table);
        Outcome { accepted: outcome.accepted & event.exists, ..outcome }
    }

    /// 0 if an attempt is sure to fail and to have failed, at a glance. `again`, that takes its sites to have no history.
    pub fn may_succeed(&self, Attempt { pick, .. }: &Attempt<'k, M, D>, again: bool) -> Value<'k> {
        let (moves, first) = (&self.dynamics.moves, |word| self.sites.load(self.whole(word), 0));
        let targets = &moves.targets(pick)[..if again { M::TARGETS } else { 0 }];
        let has_history =
            targets.iter().map(|target| (self.history.load(target.word * 2, self.layout.heads + 1) >> target.bit) & 1);
        has_history.fold(moves.may_succeed(pick, first), |may, has_history| may | has_history)
    }

    /// Whether an attempt succeeds on the state before the tick.
    pub fn first_guess(&self, attempt: &Attempt<'k, M, D>) -> Value<'k> {
        self.outcome(attempt, |word| self.sites.load(self.whole(word), 0)).accepted
    }

    /// For each of some words, what its entries come to. `term` is given the word's place in the list, and an entry.
    /// Memory is slow to answer, so all the words are walked side by side.
    fn recall(&self, words: &[Value<'k>], term: impl Fn(usize, Entry<'k>) -> Value<'k>) -> Vec<Value<'k>> {
        let (k, zero) = (self.k, self.k.constant(0));
        let places: Vec<_> =
            words.iter().map(|&word| k.variable(self.history.load(word * 2, self.layout.heads))).collect();
        let sums: Vec<_> = words.iter().map(|_| k.variable(zero)).collect();
        let step = || {
            for (index, (place, sum)) in places.iter().zip(&sums).enumerate() {
                // A walk that has ended reads the words before the first entry, and ignores them.
                let (entry, Layout { entries, entry_words, .. }) = (place.get(), self.layout);
                let field = |field| self.history.load(entry * entry_words, entries - entry_words + field);
                let ([head, id, before], mask) = ([0, 1, 2].map(field), M::IS_WIDE.then(|| field(3)));
                sum.set(sum.get() ^ entry.if_zero(zero, term(index, Entry { stamp: head >> 5, bit: head, id, mask })));
                place.set(entry.if_zero(zero, before));
            }
        };
        k.repeat_while(|| places.iter().fold(zero, |any, place| any | place.get()), step);
        sums.iter().map(Variable::get).collect()
    }

    /// An attempt on the state at its own time, and 1 if the history has it as accepted.
    pub fn in_time(&self, attempt: &Attempt<'k, M, D>) -> (Outcome<Value<'k>>, Value<'k>) {
        let (&Attempt { id, ref event, ref pick }, moves) = (attempt, &self.dynamics.moves);
        // A dry run tells which words it reads.
        let (own, words) = (moves.targets(pick)[0], RefCell::new(vec![id >> 5]));
        self.outcome(attempt, |word| {
            words.borrow_mut().push(word);
            word
        });
        let sites: Vec<_> = words.borrow().iter().map(|&word| self.sites.load(self.whole(word), 0)).collect();
        let sums = self.recall(&words.borrow(), |index, entry| match index {
            0 => ((entry.id ^ id) | ((entry.bit ^ own.bit) & 31)).equals(0),
            _ => {
                let is_earlier = entry.stamp.below(event.stamp + entry.id.below(id));
                entry.mask.map_or(is_earlier, |mask| is_earlier * mask) << entry.bit
            }
        });
        let read = Cell::new(0);
        let next = |_| {
            read.update(|count| count + 1);
            sites[read.get()] ^ sums[read.get()]
        };
        (self.outcome(attempt, next), sums[0])
    }
}
