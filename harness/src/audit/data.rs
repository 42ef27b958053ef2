//! What an audit keeps of some files.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::PathBuf;

use spincheck_models::Model;
use spincheck_readers::{Content, Hints, Reader, Sample};
use spincheck_reports::Remark;

use super::AuditSpec;
use super::compare::{Gauge, Side};
use super::seams::Seams;
use super::sites::Sites;
use crate::stats::MIN_RUNS;
use crate::stored::in_file;
use crate::{Error, Result};

/// The share of the variance in one wave of the mean frame that shows a run to be stuck in a pattern.
const STUCK: f64 = 0.1;
/// The values of each sample that go into a file's digest.
const DIGESTED: usize = 64;

pub struct Frames {
    pub sites: Sites,
    pub seams: Seams,
    gauge: Option<Gauge>,
}

#[derive(Default)]
pub struct Data {
    pub name: String,
    /// None for time series.
    pub frames: Option<Frames>,
    /// Empty unless there is a comparison.
    pub side: Side,
    /// Whether the samples have times, from the files or from options.
    pub is_timed: bool,
    pub bytes: u64,
    /// The samples of each run, with those that were discarded.
    counts: Vec<u64>,
    kept: u64,
}

/// What is known of the file that is being read.
#[derive(Default)]
struct Tally {
    samples: u64,
    missing: u64,
    digest: DefaultHasher,
    first: Option<u64>,
    varies: bool,
}

impl Tally {
    fn add(&mut self, values: impl Iterator<Item = f64>) {
        let mixed = values
            .fold(0u64, |mixed, value| (mixed ^ value.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29));
        self.digest.write_u64(mixed);
        self.varies |= *self.first.get_or_insert(mixed) != mixed;
        self.samples += 1;
    }
}

impl Data {
    /// Reads files in the order of the numbers in their names.
    pub fn read(
        paths: &[PathBuf],
        spec: &AuditSpec,
        model: Option<&dyn Model>,
        warnings: &mut Vec<Remark>,
    ) -> Result<Self> {
        let mut paths: Vec<_> = paths.iter().map(|path| (path.display().to_string(), path)).collect();
        paths.sort_by(|a, b| natord::compare(&a.0, &b.0));
        let hints = Hints {
            shape: spec.shape.clone().map(|shape| shape.0),
            dtype: spec.dtype,
            column: spec.columns.first().cloned(),
            times: Some(spec.at.clone()).filter(|times| !times.is_empty()),
        };
        let name = match &paths[..] {
            [(first, _), _, .., (last, _)] | [(first, _), (last, _)] => {
                format!("{first} to {last} ({} files)", paths.len())
            }
            paths => paths.iter().map(|path| path.0.as_str()).collect(),
        };
        let (mut data, tally) =
            (Self { name, is_timed: true, ..Self::default() }, std::cell::RefCell::new(Tally::default()));
        let mut visit =
            |sample: Sample| data.add(sample, spec, model, &mut tally.borrow_mut()).map_err(io::Error::other);
        let (mut reader, mut seen) = (Reader::new(&hints, &mut visit), std::collections::HashMap::new());
        let bytes = paths.iter().filter_map(|(_, path)| path.metadata().ok()).map(|file| file.len()).sum();
        for (name, path) in &paths {
            let notes = File::open(path).and_then(|file| reader.read(file)).map_err(|cause| in_file(path, cause))?;
            let Tally { samples, missing, digest, varies, .. } = tally.take();
            let missing =
                (missing > 0).then(|| format!("{missing} values are missing or not finite, and were left out"));
            warnings.extend(notes.into_iter().chain(missing).map(|note| Remark::new(name, note)));
            let identity = if varies && samples >= 8 {
                Ok(digest.finish())
            } else {
                Err(path.canonicalize().unwrap_or(path.into()))
            };
            if let Some(twin) = seen.insert(identity, name) {
                return Err(in_file(
                    path,
                    format!("it holds the same values as {twin}, and runs must be independent; check their seeds"),
                ));
            }
        }
        if data.kept == 0 {
            return Err(Error::Input(format!("{}: --discard leaves nothing of it", data.name)));
        }
        Ok(Self { bytes, ..data })
    }

    fn add(
        &mut self,
        sample: Sample,
        spec: &AuditSpec,
        model: Option<&dyn Model>,
        tally: &mut Tally,
    ) -> Result<(), String> {
        let (Sample { run, time, is_afresh, content }, is_compared) =
            (sample, model.is_some() || !spec.against.is_empty());
        self.counts.resize(self.counts.len().max(run + 1), 0);
        if is_afresh {
            self.side.clear(run);
            self.kept = self.kept.saturating_sub(std::mem::take(&mut self.counts[run]));
        }
        self.counts[run] += 1;
        self.is_timed &= time.or(spec.every).is_some();
        let counted = self.counts[run] as f64 * spec.every.unwrap_or(1.0);
        let time = time.filter(|_| spec.every.is_none()).unwrap_or(counted);
        if spec.discard.is_some_and(|discard| time <= discard) {
            return Ok(());
        }
        self.kept += 1;
        match content {
            Content::Row(..) if !is_compared => {
                Err("it is a time series, which has no seams to search for; give --against or \
                --model, or --shape if it is a stack of snapshots"
                    .into())
            }
            Content::Row(names, _) if tally.samples == 0 && !self.side.takes(run, names) => {
                Err("its time goes on from the file before, and its columns are others".into())
            }
            Content::Row(names, values) if self.frames.is_none() => {
                tally.add(values.iter().copied());
                tally.missing += values.iter().filter(|value| value.is_nan()).count() as u64;
                self.side.add(run, time, names, values);
                Ok(())
            }
            Content::Frame(lattice, values) if self.frames.is_some() || self.kept == 1 => {
                let Frames { sites, seams, gauge } = self.frames.get_or_insert_with(|| Frames {
                    sites: Sites::new(lattice, values),
                    seams: Seams::default(),
                    gauge: is_compared.then(|| Gauge::new(lattice, values, model.map(|model| model.about().field))),
                });
                if lattice.size != sites.lattice.size {
                    return Err(format!("its frames are {lattice}, and those before were {}", sites.lattice));
                }
                let census = sites.census(values);
                tally.add(
                    values
                        .iter()
                        .step_by(values.len().div_ceil(DIGESTED) | 1)
                        .map(|&value| value.into())
                        .chain([census.mean]),
                );
                seams.add(sites, run, values, &census);
                gauge
                    .iter_mut()
                    .for_each(|gauge| gauge.measure(values, |names, row| self.side.add(run, time, names, row)));
                Ok(())
            }
            _ => Err("snapshots and time series cannot be audited together".into()),
        }
    }

    /// Says so if a few runs keep one pattern throughout, such as a stripe.
    pub fn stuck(&self) -> Option<String> {
        let Frames { sites, seams, .. } = self.frames.as_ref().filter(|_| self.side.runs() < MIN_RUNS)?;
        let shares = seams.mean.shares(sites.lattice.size);
        let is_stuck = (0..3).any(|axis| shares.wave(axis, 1) * self.side.runs() as f64 > STUCK);
        is_stuck.then(|| format!("{} keeps a pattern, and may be trapped in it", self.name))
    }

    pub fn summary(&self) -> String {
        let counted = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let samples = self.frames.as_ref().map_or_else(
            || counted(self.kept, "row"),
            |Frames { sites: Sites { lattice, .. }, .. }| {
                format!("{} of {lattice}{}", counted(self.kept, "frame"), if lattice.is_binned { " cells" } else { "" })
            },
        );
        format!("{samples}, in {}", counted(self.counts.len() as u64, "run"))
    }
}
