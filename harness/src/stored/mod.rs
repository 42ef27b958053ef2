//! Results that were stored: this program's records, and the output of criterion and of Google Benchmark.

mod criterion;
mod google;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use spincheck_reports::{Folder, MAX_RECORD_BYTES, Record, Remark, Timing, Unreadable, read_text};

use crate::{Error, Result, stats};

/// Bounds on the search of a folder: its depth, and the entries that it meets.
const MAX_DEPTH: usize = 12;
const MAX_ENTRIES: usize = 1_000_000;

/// The part of the hardware that is a CPU's threads and instructions.
pub const CORES: &str = "CPU's make-up";

/// One measure of speed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    pub name: String,
    pub unit: String,
    pub higher_is_better: bool,
    /// Positive and finite.
    pub value: f64,
    /// Its relative standard error within its process.
    pub error: f64,
    /// The share of the CPU that others are known to have taken.
    pub interference: f64,
    /// What the device did at the time with a fixed piece of work, if that is known: the higher the better.
    pub ceiling: Option<f64>,
    /// Where it ran, if that is known.
    pub backend: String,
}

impl Figure {
    /// A time, unless it is no positive number.
    fn of_time(name: &str, nanoseconds: f64, error: f64) -> Result<Self, Unreadable> {
        let figure =
            Self { name: name.into(), unit: "ns".into(), value: nanoseconds, error: error.max(0.0), ..Self::default() };
        let fault = || Unreadable::Damaged(format!("the time of {name} is no positive number"));
        (nanoseconds.is_normal() && nanoseconds > 0.0).then_some(figure).ok_or_else(fault)
    }

    /// The logarithm of its time, but for a constant.
    pub fn log_time(&self) -> f64 {
        if self.higher_is_better { -self.value.ln() } else { self.value.ln() }
    }
}

/// What one process measured.
#[derive(Default)]
pub struct Results {
    pub figures: Vec<Figure>,
    /// Each part of the hardware that is known.
    pub hardware: BTreeMap<String, String>,
    /// Empty, for another program's results.
    pub record: Record,
}

impl From<Record> for Results {
    fn from(record: Record) -> Self {
        let figure = |timing: &Timing| Figure {
            name: record.name_of(&timing.case),
            unit: "updates/s".into(),
            higher_is_better: true,
            value: timing.updates_per_s.value,
            error: stats::error_within(timing),
            interference: stats::interference(timing),
            ceiling: Some(timing.ceiling_words_per_s).filter(|&rate| rate > 0.0),
            backend: timing.case.backend.clone(),
        };
        let mut hardware = BTreeMap::from([("CPU".to_string(), record.machine.cpu.clone())]);
        let cores = record.machine.devices.iter().filter(|device| device.backend == "cpu");
        hardware.extend(cores.map(|device| (CORES.into(), device.driver.clone())));
        for (backend, timings) in spincheck_reports::grouped(&record.timings, |timing| timing.case.backend.clone()) {
            let mut names: Vec<_> = timings.iter().map(|timing| timing.case.device.as_str()).collect();
            names.sort_unstable();
            names.dedup();
            hardware.insert(format!("{backend} device"), names.join(" and "));
        }
        let figures = Self::new(record.timings.iter().map(figure).collect()).figures;
        Self { figures, hardware, record }
    }
}

impl Results {
    /// Whichever kind a text is, with or without colours.
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        match Record::parse(text) {
            Err(foreign @ Unreadable::Foreign(_)) => {
                let text = strip_ansi_escapes::strip_str(text);
                google::parse(&text).or_else(|| criterion::parse(&text)).unwrap_or(Err(foreign))
            }
            record => record.map(Self::from),
        }
    }

    /// Figures of one name are told apart by their order.
    fn new(mut figures: Vec<Figure>) -> Self {
        let mut counts = HashMap::new();
        for figure in &mut figures {
            if let count @ 2.. = *counts.entry(figure.name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                figure.name += &format!(" (number {count})");
            }
        }
        Self { figures, ..Self::default() }
    }
}

/// Whether a text has the marks of a program that times itself, and runs for as long as that takes.
pub fn is_self_timed(text: &str) -> bool {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#""(updates_per_s|real_time)"|time: +\[|Time +CPU +Iterations|iterations,real_time| bench: .* ns/iter|updates/s +95% interval"#,
        )
    });
    MARKS.is_match(text)
}

/// Refuses results from different hardware, with some `advice`.
pub fn check_hardware<'a>(all: impl IntoIterator<Item = &'a (PathBuf, Results)>, advice: &str) -> Result<()> {
    let mut known = HashMap::new();
    for (file, results) in all {
        for (part, own) in &results.hardware {
            let (first, theirs) = *known.entry(part).or_insert((file, own));
            if theirs != own {
                let files = format!("{} and {}", first.display(), file.display());
                let how = format!("the {part} is {theirs} in one and {own} in the other");
                return Err(Error::Input(format!("{files} come from different hardware: {how}; {advice}")));
            }
        }
    }
    Ok(())
}

pub fn in_file(path: &Path, cause: impl Display) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
}

/// In which ^ and $ are the ends of a line.
fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?mR){text}")).expect("the pattern is valid")
}

fn text(path: &Path) -> Result<String> {
    read_text(path, MAX_RECORD_BYTES).map_err(|error| in_file(path, error))
}

/// A file, or the JSON files in and below a folder. Those that only repeat a record are left out.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let walk = walkdir::WalkDir::new(path).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name().into_iter();
    let visible =
        walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = Vec::new();
    for (number, entry) in visible.enumerate() {
        let file = entry.map_err(|error| in_file(path, error))?.into_path();
        if number == MAX_ENTRIES {
            return Err(in_file(path, format!("it has over {MAX_ENTRIES} entries; name a folder within it")));
        } else if file.extension().is_some_and(|kind| kind == "json") && !Folder::is_derived(&file) {
            files.push(file);
        }
    }
    if files.is_empty() { Err(in_file(path, "it holds no record.json, and no other JSON file")) } else { Ok(files) }
}

/// The records in a file or a folder, each with its file.
pub fn records(path: &Path) -> Result<Vec<(PathBuf, Results)>> {
    let read = |file: PathBuf| {
        Record::parse(&text(&file)?).map_err(|error| in_file(&file, error)).map(|record| (file, record.into()))
    };
    files(path)?.into_iter().map(read).collect()
}

/// The warning for a record that is unfinished.
pub fn unfinished((file, results): &(PathBuf, Results)) -> Option<Remark> {
    let left = results.record.unfinished.as_ref()?;
    Some(Remark::new(file.display(), format!("its run is unfinished, after {} of {} steps", left.done, left.steps)))
}

/// The same, of any kind.
pub fn results(path: &Path) -> Result<Vec<(PathBuf, Results)>> {
    let files = files(path)?;
    if let Some(results) = criterion::folder(path, &files)? {
        return Ok(vec![(path.into(), results)]);
    }
    let refuse = |file: &Path, error| match error {
        Unreadable::Foreign(_) => {
            in_file(file, format!("{error}. Nor is it the output of criterion or Google Benchmark"))
        }
        _ => in_file(file, error),
    };
    let read = |file: PathBuf| {
        Results::parse(&text(&file)?).map_err(|error| refuse(&file, error)).map(|results| (file, results))
    };
    files.into_iter().map(read).collect()
}
