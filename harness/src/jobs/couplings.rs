//! A case's couplings as a file, which `--set couplings=` reads back.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::output::{check_folder, failure};
use crate::case::Case;
use crate::{Error, Result};

pub const OPTION: &str = "--write-couplings";

/// The path, if the case has couplings to write there.
pub fn checked(path: &Path, case: &Case) -> Result<PathBuf> {
    check_folder(OPTION, path)?;
    let has_bonds = case.setup()?.bonds(case.rng.seed).is_some();
    has_bonds.then(|| path.into()).ok_or(Error::Input(format!("{OPTION}: only a glass has couplings to write")))
}

pub fn write(path: &Path, case: &Case) -> Result<()> {
    let setup = case.setup()?;
    let written = File::create_new(path).map(BufWriter::new).and_then(|mut file| {
        writeln!(
            file,
            "# {case}, seed {}. Sites count from 0, with x fastest.\n# sample site site J",
            case.rng.seed.0
        )?;
        let mut bonds = setup.bonds(case.rng.seed).into_iter().flatten();
        bonds.try_for_each(|([sample, a, b], coupling)| writeln!(file, "{sample} {a} {b} {coupling}"))?;
        file.flush()
    });
    written.map_err(|error| failure(path, &error))
}
