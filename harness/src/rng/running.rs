//! The tests that suit a source, under way.

use spincheck_models::{Assay, Truth, assays};
use spincheck_reports::{Group, Remark, StreamTest, Verdict};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Source;
use super::battery::{self, BLOCK, COMPLEXITY_BITS, Test};
use super::neighbours::{Layout, Neighbours};
use super::overlap::Overlap;
use crate::stats::{MIN_RUNS, Reading, Runs, Standard};

/// One block, in each order that tests take it in.
pub struct Views<'a> {
    /// One stream after another.
    pub along: &'a [u32],
    /// A word from each stream in turn.
    pub in_turn: &'a [u32],
    /// Other words of the same generator, as the kernels draw them.
    pub layout: &'a [u32],
}

pub struct Running {
    kind: Kind,
    blocks: u64,
    /// What its last look found. Physics has two findings.
    pub found: Vec<StreamTest>,
}

enum Kind {
    Significance {
        group: Group,
        name: &'static str,
        in_turn: bool,
        test: Box<dyn Test>,
    },
    /// Each block is a run.
    Physics(Box<dyn Assay>, Runs),
}

impl Running {
    /// The tests that suit a source, and those that do not.
    pub fn all(source: &Source) -> (Vec<Self>, Vec<Remark>) {
        let (mut kinds, mut skipped) = (Vec::new(), Vec::new());
        let mut add = |group, in_turn, (name, test)| kinds.push(Kind::Significance { group, name, in_turn, test });
        for (name, test) in battery::all(source.streams) {
            if name == "linear-complexity" && BLOCK / source.streams < COMPLEXITY_BITS {
                let reason = format!("it takes at most {} streams of 32 bits; test one alone", BLOCK / COMPLEXITY_BITS);
                skipped.push(Remark { subject: "linear-complexity along a stream".into(), reason });
            } else {
                add(Group::Along, false, (name, test));
            }
        }
        add(
            if source.streams > 1 { Group::Across } else { Group::Along },
            false,
            ("overlap", Box::<Overlap>::default()),
        );
        if source.streams > 1 {
            let distances: &[_] =
                if source.is_wide { &[("neighbours", 2), ("halves", 1)] } else { &[("neighbours", 1)] };
            for &(name, distance) in distances {
                add(Group::Across, true, (name, Box::new(Neighbours::new(distance))));
            }
            let rest = battery::all(1).into_iter().filter(|(name, _)| !["bit-frequency", "serial"].contains(name));
            rest.for_each(|test| add(Group::Across, true, test));
        }
        if source.built_in.is_some() {
            add(Group::Layout, false, ("overlap", Box::<Overlap>::default()));
            for (axis, distance) in Layout::AXES {
                add(Group::Layout, false, (axis, Box::new(Neighbours::new(distance))));
            }
        }
        kinds.extend(assays().into_iter().map(|assay| Kind::Physics(assay, Runs::new(3, &[]))));
        (kinds.into_iter().map(|kind| Self { kind, blocks: 0, found: Vec::new() }).collect(), skipped)
    }

    pub fn findings(&self) -> usize {
        if let Kind::Physics(..) = self.kind { 2 } else { 1 }
    }

    /// How many of those are `biased`.
    pub fn failures(&self) -> usize {
        self.found.iter().filter(|found| found.verdict == Verdict::Biased).count()
    }

    pub fn take(&mut self, views: &Views) {
        match &mut self.kind {
            Kind::Significance { group: Group::Layout, test, .. } => test.take(views.layout, self.blocks),
            Kind::Significance { in_turn: true, test, .. } => test.take(views.in_turn, self.blocks),
            Kind::Significance { test, .. } => test.take(views.along, self.blocks),
            Kind::Physics(assay, runs) => {
                runs.extend(&assay.take(if assay.reads_across() { views.in_turn } else { views.along }));
            }
        }
        self.blocks += 1;
    }

    /// What was found biased stays so.
    pub fn look(&mut self, alpha: f64) {
        let blank = StreamTest { words: self.blocks * BLOCK as u64, alpha, ..StreamTest::default() };
        let found = match &self.kind {
            &Kind::Significance { group, name, ref test, .. } => {
                let p_value = (self.blocks > 0).then(|| test.p_value());
                let (verdict, reason) = match p_value {
                    Some(p) if p < alpha => (Verdict::Biased, "no chance explains it"),
                    _ => (Verdict::Pass, "chance explains it"),
                };
                let words = if group == Group::Layout { self.blocks * Layout::WORDS as u64 } else { blank.words };
                vec![StreamTest { test: name.into(), group, verdict, p_value, words, reason: reason.into(), ..blank }]
            }
            Kind::Physics(assay, runs) => assay.truths().map(|truth| judge(&truth, runs, blank.clone())).into(),
        };
        let keep = |(place, new)| {
            self.found.get(place).filter(|old: &&StreamTest| old.verdict == Verdict::Biased).cloned().unwrap_or(new)
        };
        self.found = found.into_iter().enumerate().map(keep).collect();
    }
}

fn judge(truth: &Truth, runs: &Runs, blank: StreamTest) -> StreamTest {
    let reading = (runs.len() >= MIN_RUNS)
        .then(|| Reading::new(runs, &truth.estimator.formula, truth.estimator.span, blank.alpha));
    let effect = reading.and_then(|reading| reading.ratio(&Reading::exact(truth.exact)));
    let p_value = reading.map(|reading| (reading.measurement.mean - truth.exact).abs() / reading.measurement.error);
    let p_value = p_value.filter(|errors| errors.is_finite()).map(|errors| {
        2.0 * StudentsT::new(0.0, 1.0, runs.len() as f64 - 1.0).expect("there are several runs").sf(errors)
    });
    let standard = Standard { tolerance: 0.0, resolution: truth.resolution, relative: true };
    let verdict = standard.judge(effect, runs.len() as u64).verdict;
    let reason = match verdict {
        Verdict::Biased => "the interval lies clear of zero",
        Verdict::Pass => "any bias lies within the interval",
        Verdict::Inconclusive if effect.is_none() => "the simulation never moves, or repeats itself",
        Verdict::Inconclusive => "the interval is too wide; raise --words",
    };
    StreamTest {
        test: truth.estimator.name.into(),
        group: Group::Physics,
        verdict,
        p_value,
        effect,
        reason: reason.into(),
        ..blank
    }
}
