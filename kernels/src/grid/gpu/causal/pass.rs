//! The kernel that tries the attempts of a tick, and logs those that change their minds.

use super::kernels::Kernels;
use super::layout::{CHANGED, CHUNK, END_TICK, OVERFLOWED, QUEUE, SIFTED, STATE, TICK, UNSETTLED};
use super::tick::Tick;
use crate::grid::gpu::MAX_THREADS;
use crate::grid::moves::Moves;
use crate::record::{Array, Atomic, Kernel, Recorder, Value};
use crate::{Result, Word};

// What the threads of a work-group count together.
const QUEUED: u32 = 0;
const SIFTED_OUT: u32 = 1;
const CHANGES: u32 = 2;
const DUE_WORDS: u32 = 3;
const COUNTERS: u32 = 4;

/// One work-group's pass over a chunk. Attempts go through a queue, so that all threads have equally many, and
/// those that a glance does not settle go through another.
struct Pass<'a, 'k, M, const D: usize> {
    k: &'k Recorder,
    threads: u32,
    kernels: &'a Kernels<'a, M, D>,
    tick: Tick<'a, 'k, M, D>,
    log: Array<'k>,
    queue: Array<'k>,
    counters: Array<'k>,
}

impl<'k, const D: usize, M: Moves<D>> Pass<'_, 'k, M, D> {
    /// Takes so many places of a counter, and gives the first.
    fn reserve(&self, counter: u32, places: Value<'k>) -> Value<'k> {
        self.counters.fetch(Atomic::Add, self.k.constant(0), counter, places)
    }

    /// The sites of a word that are to be tried again.
    fn due(&self, word: Value<'k>) -> Value<'k> {
        let Self { kernels: Kernels { dynamics, layout }, tick, log, .. } = self;
        match dynamics.moves.range() {
            0 => log.load(word, layout.due),
            _ => {
                (log.load(word, layout.far_due) ^ tick.round).if_zero(word.splat(u32::MAX), log.load(word, layout.due))
            }
        }
    }

    fn enqueue(&self, word: Value<'k>) {
        let count = self.tick.count(word);
        let first = self.reserve(QUEUED, count);
        let end = (first + count).min(word.splat(QUEUE));
        self.k.for_range(first, end, 1, |place| self.queue.store(place, 0, word * 32 + place - first));
    }

    /// Queues the attempts of a chunk's words that are due, and moves their `marks` to work-group memory.
    /// The words wait in a `list`, so that few of them keep few warps busy.
    fn enqueue_due(&self, chunk: Value<'k>, marks: Array<'k>, list: Array<'k>) {
        let (k, zero) = (self.k, self.k.constant(0));
        let words = (0..CHUNK).step_by(self.threads as usize).map(|first| chunk * CHUNK + k.thread() + first);
        for (word, sites) in words.map(|word| (word, self.due(word))).collect::<Vec<_>>() {
            k.when(sites, || {
                marks.store(word & (CHUNK - 1), 0, sites);
                self.log.store(word, self.kernels.layout.due, zero);
                list.store(self.reserve(DUE_WORDS, zero + 1), 0, word);
            });
        }
        k.barrier();
        k.for_range(k.thread(), self.counters.load(zero, DUE_WORDS), self.threads, |place| {
            self.enqueue(list.load(place, 0))
        });
    }

    /// The first pass of a tick, or one `again`.
    fn run(&self, chunk: Value<'k>, again: bool) {
        let Self { k, kernels: Kernels { dynamics, layout }, tick, log, counters, .. } = self;
        let (zero, is_first) = (k.constant(0), k.thread().equals(0));
        let (marks, sifted) = (again.then(|| k.shared(CHUNK)), k.shared(SIFTED));
        let before = if again { log.load(chunk * 2, layout.counts + 1) } else { zero };
        let try_fully = |id| {
            let attempt = tick.attempt(id);
            let has_changed = if again {
                let (outcome, was_accepted) = tick.in_time(&attempt);
                outcome.accepted ^ was_accepted
            } else {
                tick.first_guess(&attempt)
            };
            k.when(has_changed, || {
                let change = (before + self.reserve(CHANGES, zero + 1)).min(zero + (layout.changes - 1));
                log.store(chunk * layout.changes + change, layout.ids, id);
            });
        };
        let sift = |id| {
            let attempt = tick.attempt(id);
            let is_due =
                marks.map_or(zero + 1, |marks| (marks.load((id >> 5) & (CHUNK - 1), 0) >> attempt.event.bit) & 1);
            k.when(is_due, || {
                k.when(tick.may_succeed(&attempt, again), || {
                    let place = self.reserve(SIFTED_OUT, zero + 1);
                    k.when(place.below(zero + SIFTED), || sifted.store(place, 0, id));
                    k.when((zero + (SIFTED - 1)).below(place), || try_fully(id));
                });
            });
            // Nothing marks an attempt that reads far away, so its word is due in every pass.
            k.when(dynamics.moves.is_far(&attempt.pick), || log.store(id >> 5, layout.far_due, tick.round + 1));
        };
        k.when(is_first, || (0..COUNTERS).for_each(|counter| counters.store(zero, counter, zero)));
        k.barrier();
        match marks {
            Some(marks) => self.enqueue_due(chunk, marks, sifted),
            None => {
                k.for_range(chunk * CHUNK + k.thread(), tick.words.min(chunk * CHUNK + CHUNK), self.threads, |word| {
                    self.enqueue(word)
                })
            }
        }
        k.barrier();
        let queued = counters.load(zero, QUEUED);
        k.for_range(k.thread(), queued.min(zero + QUEUE), self.threads, |place| sift(self.queue.load(place, 0)));
        k.barrier();
        k.for_range(k.thread(), counters.load(zero, SIFTED_OUT).min(zero + SIFTED), self.threads, |place| {
            try_fully(sifted.load(place, 0))
        });
        k.barrier();
        k.when(is_first, || {
            let after = before + counters.load(zero, CHANGES);
            log.store(chunk * 2, layout.counts, before);
            log.store(chunk * 2, layout.counts + 1, after.min(zero + layout.changes));
            k.when(after ^ before, || log.store(zero, CHANGED, zero + 1));
            k.when((zero + QUEUE).below(queued) | (zero + layout.changes).below(after), || {
                log.store(zero, OVERFLOWED, zero + 1)
            });
        });
    }
}

impl<const D: usize, M: Moves<D>> Kernels<'_, M, D> {
    /// The first pass of a tick, or one `again`. It does nothing if the other is due.
    pub fn try_attempts(&self, again: bool) -> Result<Kernel> {
        let threads = if again { MAX_THREADS / 2 } else { MAX_THREADS };
        Kernel::record(if again { "try_again" } else { "try_first" }, threads, |k| {
            let tick = Tick::new(k, self.dynamics, self.layout, false);
            let is_due = tick.header(TICK).below(tick.header(END_TICK))
                & tick.header(STATE).equals(UNSETTLED).equals(again.into());
            let pass = Pass {
                k,
                threads,
                kernels: self,
                tick,
                log: k.buffer(),
                queue: k.shared(QUEUE),
                counters: k.shared(COUNTERS),
            };
            k.when(is_due, || pass.tick.chunks(|chunk| pass.run(chunk, again)));
        })
    }
}
