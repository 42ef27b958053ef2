//! The observables of every run, sample and temperature, written as they come.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::output::failure;
use crate::Result;
use crate::case::Case;

pub const OPTION: &str = "--raw";

/// The file that it writes in a folder.
pub fn file_in(folder: &Path) -> PathBuf {
    folder.join("raw.csv")
}

/// After a failure it takes no more, and the series goes on.
pub struct Raw<'a> {
    path: &'a Path,
    case: &'a Case,
    file: io::Result<BufWriter<File>>,
}

impl<'a> Raw<'a> {
    /// Temperatures and samples have a column only if there are several.
    pub fn create(path: &'a Path, case: &'a Case) -> Result<Self> {
        let rung = case.facts.crowd.iter().filter_map(|crowd| crowd.rungs.first()).map(|rung| rung.0);
        let labels = ["t"].into_iter().chain(rung).chain(["run"]).chain((case.units() > case.runs).then_some("sample"));
        let header: Vec<_> = labels.chain(case.facts.observables.iter().map(String::as_str)).collect();
        let created = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(path));
        let mut file = BufWriter::new(created.map_err(|error| failure(path, &error))?);
        Ok(Self { path, case, file: writeln!(file, "{}", header.join(",")).map(|()| file) })
    }

    pub fn add(&mut self, time: u64, values: &[f64]) {
        let (Case { facts, runs, .. }, units) = (self.case, self.case.units());
        let Ok(file) = &mut self.file else { return };
        let written = (0..).zip(values.chunks(facts.moments)).try_for_each(|(at, moments): (u32, _)| {
            let (rung, unit, samples) = ((at / units) as usize, at % units, units / runs);
            write!(file, "{time}")?;
            facts
                .crowd
                .iter()
                .filter_map(|crowd| crowd.rungs.get(rung))
                .try_for_each(|rung| write!(file, ",{}", rung.1))?;
            write!(file, ",{}", unit / samples)?;
            (samples > 1).then(|| write!(file, ",{}", unit % samples)).transpose()?;
            for value in &moments[..facts.observables.len()] {
                if value.is_finite() { write!(file, ",{value}") } else { write!(file, ",") }?;
            }
            writeln!(file)
        });
        if let Err(error) = written {
            self.file = Err(error);
        }
    }

    pub fn finish(self) -> Result<()> {
        self.file.and_then(|mut file| file.flush()).map_err(|error| failure(self.path, &error))
    }
}
