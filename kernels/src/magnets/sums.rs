//! Sums over the sites of each system. They are integers of two words, so no order of adding can change them.

use super::site::{Frame, Luck, View};
use super::{BOOKS, Magnet, TERMS};
use crate::passes::{Arguments, Pass, Thread};
use crate::rng::Moment;
use crate::{Divisor, Floats};

/// The most sites of a colour that one thread takes.
const MAX_LAPS: u32 = 1 << 12;

/// Adds each system's terms, low word first, to a buffer from an offset and the first argument on.
///
/// Systems are in the order of their rungs, wherever they lie. A team of threads shares out the sites of each.
pub(super) struct Sums<M> {
    frame: Frame<M>,
    to: (usize, u32),
    terms: usize,
    /// The words from one system's sums to the next's.
    stride: u32,
    team: u32,
    /// The team, the threads of a sheet, the replicas, and the bits of a leaf.
    divisors: [Divisor; 4],
}

impl<M: Magnet> Sums<M> {
    /// It has about as many threads as are `wanted`, and at least so many for each system.
    pub fn new(frame: &Frame<M>, to: (usize, u32), [terms, stride]: [usize; 2], [wanted, fewest]: [u32; 2]) -> Self {
        let layout = &frame.layout;
        let team =
            (wanted / layout.systems()).max(fewest).max(layout.half / MAX_LAPS).next_power_of_two().min(layout.half);
        let divisors = [team, team * layout.samples, layout.replicas, layout.bits].map(Divisor::new);
        Self { frame: frame.clone(), to, terms, stride: stride as u32, team, divisors }
    }

    /// The leaf and the bit of a sample's system on a sheet.
    #[inline(always)]
    fn find<W: Floats>(&self, thread: &impl Thread<W>, sheet: W, sample: W) -> (W, W) {
        self.divisors[3].divide(match self.frame.heat {
            Ok(_) => sheet,
            Err(books) => thread.load(BOOKS, sheet * self.frame.layout.samples + sample, books.holders),
        })
    }
}

impl<M: Magnet> Pass for Sums<M> {
    const NAME: &'static str = "sum_magnets";

    fn extent(&self) -> (u32, u32) {
        (self.frame.layout.systems() * self.team, 2 * self.frame.layout.half / self.team)
    }

    #[inline(always)]
    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, _: Moment<W>, [moved, ..]: Arguments<W>) {
        let (Self { frame, terms, team, divisors: [by_team, by_sheet, by_replicas, _], .. }, zero) =
            (self, number.splat(0));
        let (layout, (sheet, place)) = (&frame.layout, by_sheet.divide(number));
        let (sample, member) = layout.member(place, *by_team);
        let next = by_replicas.divide(sheet + 1).1.if_zero(sheet + 1 - layout.replicas, sheet + 1);
        let (own, twin) = (self.find(thread, sheet, sample), self.find(thread, next, sample));
        let laps = by_team.divide(zero + (layout.half + team - 1) - member).0;
        let sums = thread.fold(
            zero..laps * 2,
            [zero; 2 * TERMS],
            #[inline(always)]
            |step: W, mut sums: [W; 2 * TERMS]| {
                let seat = &frame.seat(thread, sample, layout.site(step & 1, member + (step >> 1) * *team, None));
                let site = View { frame, thread, seat, leaf: own.0, bit: own.1, luck: Luck::Given([zero; 4]) };
                let twin = View { leaf: twin.0, bit: twin.1, ..site };
                for (term, word) in frame.rule.terms(&site, &twin, *terms).into_iter().enumerate() {
                    if term < *terms {
                        let low = sums[2 * term] + word;
                        (sums[2 * term], sums[2 * term + 1]) =
                            (low, sums[2 * term + 1] + low.if_less(word, zero + 1, zero) - (word >> 31));
                    }
                }
                sums
            },
        );
        let (index, (buffer, offset)) = ((sheet * layout.samples + sample) * self.stride + moved, self.to);
        for term in 0..*terms {
            let (low, offset) = (sums[2 * term], offset + 2 * term as u32);
            let carry = (thread.fetch_add(buffer, index, offset, low) + low).if_less(low, zero + 1, zero);
            thread.fetch_add(buffer, index, offset + 1, sums[2 * term + 1] + carry);
        }
    }
}
