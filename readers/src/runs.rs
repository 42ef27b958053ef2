//! Which run a sample belongs to.
//!
//! A run ends where its file says so, where time starts again, or with the file. But a file whose time goes on from
//! the last one's continues its run, and so do files of one frame each that give no time.

use std::collections::HashMap;
use std::io;

use crate::{Content, MAX_RUNS, Sample, Visit, fault};

/// What a file says of a sample's place.
#[derive(Clone, Copy, Default)]
pub struct Stamp<'a> {
    /// The file's own name for the run.
    pub label: &'a [u8],
    pub time: Option<f64>,
    /// What rises within a run, if that is not the time.
    pub step: Option<f64>,
    /// Whether it belongs to the last sample's run, in place of all that this had.
    pub is_afresh: bool,
}

#[derive(Clone, Copy)]
struct Run {
    number: usize,
    samples: usize,
    /// Of its first sample, and of its last.
    first: Option<f64>,
    step: Option<f64>,
}

pub struct Runs<'a> {
    times: Option<&'a [f64]>,
    visit: Visit<'a>,
    count: usize,
    /// The run of the last sample, and its label.
    current: Option<Run>,
    label: Vec<u8>,
    /// The file's other runs.
    others: HashMap<Vec<u8>, Run>,
    /// The samples of this file, and of the one before.
    samples: [u64; 2],
    notes: Vec<String>,
}

impl<'a> Runs<'a> {
    pub fn new(times: Option<&'a [f64]>, visit: Visit<'a>) -> Self {
        let (label, others, notes) = Default::default();
        Self { times, visit, count: 0, current: None, label, others, samples: [0; 2], notes }
    }

    pub fn begin_file(&mut self) {
        self.samples = [0, self.samples[0]];
        self.others.clear();
        self.current.take_if(|_| !std::mem::take(&mut self.label).is_empty());
    }

    pub fn end_file(&mut self) -> io::Result<Vec<String>> {
        let notes = std::mem::take(&mut self.notes);
        match self.samples[0] {
            0 => Err(fault(
                notes.iter().fold("it holds no whole frame or row".into(), |all, note| format!("{all}: {note}")),
            )),
            _ => Ok(notes),
        }
    }

    /// The number of the file's next sample, from 1 on.
    pub fn next_number(&self) -> u64 {
        self.samples[0] + 1
    }

    /// Says something once.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn note_cut(&mut self) {
        self.note(format!("frame {} is cut short, and was left out", self.next_number()));
    }

    pub fn add(&mut self, Stamp { label, time, step, is_afresh }: Stamp, content: Content) -> io::Result<()> {
        // Comparing empty slices as memory is slow on some processors.
        if !label.iter().eq(&self.label) {
            let left = std::mem::replace(&mut self.label, label.into());
            self.others.extend(self.current.map(|run| (left, run)));
            self.current = self.others.remove(label);
        }
        let step = step.or(time);
        let goes_on = |run: &Run| match (self.times, run.step.zip(step)) {
            _ if is_afresh => true,
            (Some(times), _) => run.samples < times.len() && (self.samples[0] > 0 || self.samples[1] == 1),
            // Times that are printed with few digits repeat.
            (_, Some((last, step))) => step > last || step == last && self.samples[0] > 0,
            _ => self.samples[0] > 0 || self.samples[1] == 1,
        };
        let mut run = self.current.filter(goes_on).unwrap_or(Run { number: self.count, samples: 0, first: step, step });
        self.count = self.count.max(run.number + 1);
        if self.count > MAX_RUNS {
            return Err(fault(format!("there may be at most {MAX_RUNS} runs; one begins wherever time falls")));
        }
        run.samples = if is_afresh { 1 } else { run.samples + 1 };
        (self.current, self.samples[0]) = (Some(Run { step, ..run }), self.samples[0] + 1);
        let time = self.times.map_or(time, |times| times.get(run.samples - 1).copied());
        (self.visit)(Sample { run: run.number, time, is_afresh, content })
    }

    /// Whether a step is that of the last sample, in a run that is under way: a program wrote it again on restarting.
    pub fn repeats(&self, step: Option<f64>) -> bool {
        self.current.is_some_and(|run| run.first != step && step.is_some() && run.step == step)
    }
}
