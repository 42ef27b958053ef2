//! Lattices on the CPU: the SIMD loops over one slab. Each lane is another bundle.

use std::cell::RefCell;

use crate::Scalar;
use crate::backend::{Lanes, Task};
use crate::lattice::Dynamics;
use crate::lattice::bundle::{Bundle, Cursor, Origin};
use crate::lattice::colour::Pass;
use crate::lattice::slab::Slab;
use crate::lattice::survey::Survey;
use crate::rng::{Bank, Moment, ROUNDS, Till};
use crate::rule::Rule;

/// A slab's words from some bundle on.
struct Window<'a, W>(&'a [u32], W);

impl<W: Lanes> Cursor<W> for Window<'_, W> {
    #[inline(always)]
    fn load(&self, offset: u32) -> W {
        self.1.load(&self.0[offset as usize..offset as usize + W::COUNT])
    }

    #[inline(always)]
    fn load_either(&self, test: W, if_zero: u32, otherwise: u32) -> W {
        test.if_zero(self.load(if_zero), self.load(otherwise))
    }
}

/// The bundles from number `first` on. Lanes beyond the slab's last have no live bits.
#[inline(always)]
fn bundles<W: Lanes>(slab: &Slab, first: u32, zero: W) -> Bundle<'_, W> {
    let (frame, numbers) = (&slab.frame, zero.ramp(first));
    let (band, word) = frame.by_row_words.divide(numbers);
    let origin = Origin { group: zero + slab.first_group, band: zero + slab.first_band };
    let mut bundle = Bundle::new(frame, origin, band, word);
    for live in &mut bundle.live {
        *live = numbers.if_less(zero + frame.bundles(), *live, zero);
    }
    bundle
}

pub(super) struct PassLoop<'a, R> {
    pub dynamics: &'a Dynamics<R>,
    pub pass: Pass,
    pub slab: &'a Slab,
    pub words: &'a mut [u32],
    pub bank: Option<&'a mut Bank>,
    pub time: u32,
}

impl<R: Rule<2>> Task for PassLoop<'_, R> {
    /// The default generator has a loop of its own, with nothing left to decide.
    #[inline(always)]
    fn run<W: Lanes>(mut self, zero: W) {
        let moment = self.dynamics.spec.rng.moment(self.time, zero);
        match self.bank.take() {
            None if moment.rounds == ROUNDS => self.each_bundle(Moment { rounds: ROUNDS, ..moment }, None, zero),
            bank => self.each_bundle(moment, bank.map(RefCell::new).as_ref(), zero),
        }
    }
}

impl<R: Rule<2>> PassLoop<'_, R> {
    #[inline(always)]
    fn each_bundle<W: Lanes>(self, moment: Moment<W>, bank: Option<&RefCell<&mut Bank>>, zero: W) {
        let Self { dynamics, pass, slab: &slab, words, .. } = self;
        for first in (0..slab.frame.bundles()).step_by(W::COUNT) {
            let (words, till) = (&mut words[first as usize..], Till { bank, first, zero });
            let rows = pass.apply(dynamics, (moment, &till), &bundles(&slab, first, zero), &Window(words, zero));
            for (row, word) in (0..).zip(rows) {
                word.store(&mut words[slab.frame.row(pass.sheet(), row) as usize..]);
            }
        }
    }
}

pub(super) struct SurveyLoop<'a, R> {
    pub rule: &'a R,
    pub survey: Survey,
    pub slab: &'a Slab,
    pub words: &'a [u32],
    /// Ordered by group, then by the survey's own numbering.
    pub sums: &'a mut [u32],
}

impl<R: Rule<2>> Task for SurveyLoop<'_, R> {
    /// Sums down each column first, where lanes need not be told apart, and over a group's columns at the end.
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { rule, survey, slab, words, sums } = self;
        let (frame, layout) = (&slab.frame, &slab.frame.layout);
        let (width, span) = (survey.width::<R>(layout), frame.row_words as usize + W::COUNT);
        let mut by_column = vec![0; width * span];
        for first in (0..frame.bundles()).step_by(W::COUNT) {
            let start = frame.by_row_words.divide(Scalar(first)).1.0 as usize;
            survey.apply(
                rule,
                layout,
                &bundles(slab, first, zero),
                &Window(&words[first as usize..], zero),
                #[inline(always)]
                |sum, part| {
                    let columns = &mut by_column[sum * span + start..];
                    (zero.load(columns) + part).store(columns);
                },
            );
        }
        for (sum, parts) in by_column.chunks(span).enumerate() {
            let groups = (0..frame.groups as usize).cycle();
            for (group, columns) in groups.zip(parts.chunks(layout.columns as usize)) {
                let total = &mut sums[group * width + sum];
                *total = columns.iter().fold(*total, |total, &part| total.wrapping_add(part));
            }
        }
    }
}
