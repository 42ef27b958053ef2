//! The launches of a round that follow its `pass`, in their order.

use super::layout::{CHANGED, END_TICK, FAILED, GROUPS, IDLE, Layout, OVERFLOWED, SETTLED, STATE, TICK, UNSETTLED};
use super::tick::Tick;
use crate::grid::Dynamics;
use crate::grid::moves::{Moves, Target};
use crate::record::{Atomic, Kernel};
use crate::{Divisor, Result, Word};

pub const THREADS: u32 = 64;

pub struct Kernels<'a, M, const D: usize> {
    pub dynamics: &'a Dynamics<M, D>,
    pub layout: Layout,
}

/// Counts a tick as settled if no attempt has changed its mind.
pub fn steer() -> Result<Kernel> {
    Kernel::record("steer", 32, |k| {
        let (history, log, zero) = (k.buffer(), k.buffer(), k.constant(0));
        k.when(k.thread().equals(0), || {
            let (tick, failed) = (history.load(zero, TICK), log.load(zero, OVERFLOWED));
            let (end, outcome) = (
                failed.if_zero(history.load(zero, END_TICK), zero),
                log.load(zero, CHANGED).if_zero(zero + SETTLED, zero + UNSETTLED),
            );
            let state = tick.if_less(end, outcome, zero + IDLE);
            for (field, value) in
                [(STATE, state), (TICK, tick + state.equals(SETTLED)), (END_TICK, end), (FAILED, failed)]
            {
                history.store(zero, field, value);
            }
            log.store(zero, CHANGED, zero);
        });
    })
}

impl<const D: usize, M: Moves<D>> Kernels<'_, M, D> {
    /// Adds up what the attempts at each system's origin do to its anchor, once they have settled.
    pub fn lift_anchors(&self) -> Result<Kernel> {
        let Dynamics { shape, moves, .. } = self.dynamics;
        Kernel::record("lift_anchors", THREADS, |k| {
            let (tick, anchors) = (Tick::new(k, self.dynamics, self.layout, true), k.buffer());
            let systems = Divisor::new(shape.run_words).divide(tick.words).0 * tick.header(STATE).equals(SETTLED);
            k.for_range(k.index(), systems, GROUPS * THREADS, |system| {
                let (word, run) = (system * shape.run_words, tick.first_system + system);
                k.for_range(word * 32, word * 32 + tick.count(word), 1, |id| {
                    let attempt = tick.attempt(id);
                    k.when(moves.targets(&attempt.pick)[0].off_origin(shape, system).equals(0), || {
                        anchors.store(run, 0, anchors.load(run, 0) + tick.in_time(&attempt).0.lift);
                    });
                });
            });
        })
    }

    /// Enters the new changes in the history, and marks their readers. If the tick has settled, it applies them all.
    pub fn note_changes(&self) -> Result<Kernel> {
        let (layout, Dynamics { shape, moves, .. }) = (self.layout, self.dynamics);
        Kernel::record("note_changes", THREADS, |k| {
            let (tick, log, zero) = (Tick::new(k, self.dynamics, layout, true), k.buffer(), k.constant(0));
            let (Tick { sites, history, table, .. }, is_settled) = (&tick, tick.header(STATE).equals(SETTLED));
            let note = |change| {
                let id = log.load_fixed(change, layout.ids);
                let attempt = tick.attempt(id);
                let targets = &moves.targets(&attempt.pick)[..M::TARGETS];
                k.when(is_settled, || {
                    for target in targets {
                        sites.atomic(Atomic::Xor, tick.whole(target.word), 0, target.mask << target.bit);
                        (0..2).for_each(|field| history.store(target.word * 2, layout.heads + field, zero));
                    }
                });
                k.when(is_settled ^ 1, || {
                    let entries = (0..).map(|number| change * M::TARGETS as u32 + number);
                    let link = |(target, entry): (&Target<_>, _)| {
                        (*target, entry, history.fetch(Atomic::Exchange, target.word * 2, layout.heads, entry + 1))
                    };
                    let linked: Vec<_> = targets.iter().zip(entries).map(link).collect();
                    let [own, other] = [targets[0], targets[M::TARGETS - 1]].map(|target| {
                        let (system, word) = tick.place(target.word);
                        moves.readers(shape, system, shape.locate(word, target.bit & 31).0, table)
                    });
                    // The readers of two neighbours mostly share their words.
                    for ((word, readers), (other_word, others)) in own.into_iter().zip(other) {
                        log.atomic(Atomic::Or, word, layout.due, readers | (word ^ other_word).if_zero(others, zero));
                        k.when(word ^ other_word, || log.atomic(Atomic::Or, other_word, layout.due, others));
                    }
                    for (Target { word, bit, mask }, entry, before) in linked {
                        history.atomic(Atomic::Or, word * 2, layout.heads + 1, (zero + 1) << bit);
                        for (field, value) in
                            (0..layout.entry_words).zip([attempt.event.stamp * 32 + (bit & 31), id, before, mask])
                        {
                            history.store(entry * layout.entry_words, layout.entries + field, value);
                        }
                    }
                });
            };
            k.when(tick.header(STATE).equals(IDLE) ^ 1, || {
                tick.chunks(|chunk| {
                    let [from, to] = [0, 1].map(|field| log.load_fixed(chunk * 2, layout.counts + field));
                    k.for_range(
                        chunk * layout.changes + is_settled.if_zero(from, zero) + k.thread(),
                        chunk * layout.changes + to,
                        THREADS,
                        note,
                    );
                });
            });
        })
    }
}
