//! The folder that `--out` names. No file in it is ever overwritten.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::spreadsheets::SHEETS;
use crate::{Record, html};

const RECORD: &str = "record.json";
const REPORT: &str = "report.html";

/// Why results cannot go to a folder.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// It holds results already.
    #[error("{0} exists, and results are never overwritten; choose another --out")]
    Taken(PathBuf),
    /// The system refused.
    #[error("cannot write to {0}: {1}; choose another --out")]
    Io(PathBuf, io::Error),
}

/// A folder that is ready for a record.
pub struct Folder(PathBuf);

impl Folder {
    /// Creates the folder if need be, and makes sure that a record can be saved there, before any work is done.
    pub fn prepare(path: &Path) -> Result<Self, FolderError> {
        let names = [RECORD, REPORT].into_iter().chain(SHEETS.iter().map(|sheet| sheet.name));
        if let Some(taken) = names.map(|name| path.join(name)).find(|file| file.symlink_metadata().is_ok()) {
            return Err(FolderError::Taken(taken));
        }
        let writable = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        writable.map(|_| Self(path.into())).map_err(|error| FolderError::Io(path.into(), error))
    }

    /// Writes the record, its CSV tables and its report, and returns the report's path.
    pub fn save(&self, record: &Record) -> Result<PathBuf, FolderError> {
        self.create(RECORD, |mut file| file.write_all(record.json().as_bytes()))?;
        for sheet in SHEETS.iter().filter(|sheet| !sheet.is_empty(record)) {
            self.create(sheet.name, |file| sheet.write(record, file))?;
        }
        self.create(REPORT, |mut file| file.write_all(html(record)?.as_bytes()))
    }

    fn create(&self, name: &str, write: impl FnOnce(File) -> io::Result<()>) -> Result<PathBuf, FolderError> {
        let path = self.0.join(name);
        match File::create_new(&path).and_then(write) {
            Ok(()) => Ok(path),
            Err(error) => Err(FolderError::Io(path, error)),
        }
    }
}
