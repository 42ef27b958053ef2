//! Systems on a ladder of temperatures, under way: when they swap, and what is counted of them.

use std::ops::Range;

use super::Tempering;
use crate::backend::{Cpu, MAX_LANES};
use crate::lattice::MAX_SWEEPS;
use crate::{Bits, Error, Result};

/// Measurements gather on the device up to so many words before they are read.
pub(crate) const LOG_WORDS: usize = 1 << 22;

/// A backend's loops and memory.
pub(crate) trait Traversal {
    fn sweep(&mut self, times: Range<u32>) -> Result<()>;

    /// One round of swaps at a time, of the pairs that begin at the rung `parity`.
    fn swap(&mut self, time: u32, parity: u32) -> Result<()>;

    /// Adds to the log the counts of every system, and then the first two planes of the ladder's books.
    fn survey(&mut self) -> Result<()>;

    /// Waits for the device, and takes the log.
    fn drain(&mut self) -> Result<Vec<u32>>;

    fn snapshot(&mut self) -> Result<Snapshot>;
}

/// The systems that a traversal keeps.
#[derive(Clone)]
pub(crate) struct Roster {
    pub samples: u32,
    pub replicas: u32,
    pub rungs: u32,
    /// The words that are counted of each.
    pub counts: usize,
    pub tempering: Option<Tempering>,
}

impl Roster {
    fn systems(&self) -> usize {
        self.samples as usize * self.replicas as usize * self.rungs as usize
    }

    /// The words that one survey adds to the log.
    pub fn survey_words(&self) -> usize {
        self.systems() * (self.counts + if self.tempering.is_some() { 2 } else { 0 })
    }
}

/// The running systems of one case.
pub struct Spins {
    roster: Roster,
    bytes: f64,
    time: u32,
    host: Cpu,
    traversal: Box<dyn Traversal>,
}

/// What was counted at one time.
pub struct Counts<'a> {
    roster: &'a Roster,
    time: u32,
    words: &'a [u32],
}

impl Counts<'_> {
    fn system(&self, [rung, replica, sample]: [u32; 3]) -> usize {
        ((rung * self.roster.replicas + replica) * self.roster.samples + sample) as usize
    }

    /// Of a rung's replica of a sample: each [`tally`](super::tally), or the low and the high word of each sum of
    /// [terms](crate::magnets::Magnet::terms).
    pub fn of(&self, system: [u32; 3]) -> &[u32] {
        &self.words[self.system(system) * self.roster.counts..][..self.roster.counts]
    }

    /// The share of its swaps with the next rung up that were accepted so far, and the round trips along its ladder.
    pub fn swaps(&self, [rung, replica, sample]: [u32; 3]) -> Option<[f64; 2]> {
        let (systems, Tempering { every, betas, .. }) = (self.roster.systems(), self.roster.tempering.as_ref()?);
        let (books, rounds) = (&self.words[systems * self.roster.counts..], self.time.div_ceil(*every));
        let tried = if rung as usize + 1 < betas.len() { (rounds + 1 - rung % 2) / 2 } else { 0 };
        let (swaps, trips) =
            (books[self.system([rung, replica, sample])], books[systems + self.system([0, replica, sample])]);
        Some([f64::from(swaps) / f64::from(tried), trips.into()])
    }
}

/// Gives the first word and the bit of a system's site.
type Locate = Box<dyn Fn(&[u32], [u32; 3], [u32; 3]) -> (usize, u32)>;

/// A copy of all the systems.
pub struct Snapshot {
    /// Their spins, in an order that depends on the case alone.
    pub words: Vec<u32>,
    /// Which of them has which temperature, if they stay in place.
    pub(crate) holders: Vec<u32>,
    pub(crate) locate: Locate,
}

impl Snapshot {
    /// The words from one spin of a rung's replica of a sample on, and its bit.
    pub fn spin(&self, system: [u32; 3], site: [u32; 3]) -> (&[u32], u32) {
        let (word, bit) = (self.locate)(&self.holders, system, site);
        (&self.words[word..], bit)
    }
}

impl Spins {
    pub(crate) fn new(roster: Roster, bytes: f64, host: Cpu, traversal: Box<dyn Traversal>) -> Self {
        Self { roster, bytes, time: 0, host, traversal }
    }

    /// The memory that the state takes.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// The sweeps done.
    pub fn time(&self) -> u64 {
        self.time.into()
    }

    fn launch_to(&mut self, time: u64) -> Result<()> {
        let end = u32::try_from(time).ok().filter(|&end| end >= self.time);
        let end = end.ok_or_else(|| {
            Error::Input(format!("times must ascend, up to {MAX_SWEEPS} sweeps; {time} follows {}", self.time))
        })?;
        while self.time < end {
            let every = self.roster.tempering.as_ref().map(|tempering| tempering.every);
            let due = every
                .and_then(|every| self.time.checked_next_multiple_of(every)?.checked_add(1))
                .filter(|&due| due <= end);
            self.traversal.sweep(self.time..due.unwrap_or(end))?;
            due.zip(every).map_or(Ok(()), |(due, every)| self.traversal.swap(due, (due - 1) / every % 2))?;
            self.time = due.unwrap_or(end);
        }
        Ok(())
    }

    /// Runs to a time, and returns when the device has finished.
    pub fn go_to(&mut self, time: u64) -> Result<()> {
        self.launch_to(time)?;
        self.traversal.drain().map(drop)
    }

    /// Runs to each of the ascending `times`, and counts there.
    pub fn observe(&mut self, times: &[u64], visit: &mut dyn FnMut(u64, &Counts)) -> Result<()> {
        let words = self.roster.survey_words();
        for times in times.chunks((LOG_WORDS / words).max(1)) {
            times.iter().try_for_each(|&time| self.launch_to(time).and_then(|()| self.traversal.survey()))?;
            let log = self.traversal.drain()?;
            times
                .iter()
                .zip(log.chunks(words))
                .for_each(|(&time, words)| visit(time, &Counts { roster: &self.roster, time: time as u32, words }));
        }
        Ok(())
    }

    /// A copy of all the systems.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.traversal.snapshot()
    }

    /// A digest of them.
    pub fn state_hash(&mut self) -> Result<u64> {
        let Snapshot { mut words, holders, .. } = self.snapshot()?;
        words.extend(holders);
        let size = [32 * MAX_LANES as u32, words.len().div_ceil(MAX_LANES) as u32];
        let fill = |into: &mut [u32]| {
            into[..words.len()].copy_from_slice(&words);
            Ok(())
        };
        Ok(Bits::gather(&size, 1, &self.host, fill)?.hash())
    }
}
