//! The folder that `--out` names. Nothing in it is ever overwritten, but for the files of a run that is unfinished.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::spreadsheets::SHEETS;
use crate::{MAX_RECORD_BYTES, Record, ci, html, read_text};

/// The name of the record in a folder.
pub const RECORD: &str = "record.json";
const REPORT: &str = "report.html";
const CHARTS: &str = "charts";
const LOCK: &str = ".spincheck-lock";
/// A record is written here first, so that an interruption leaves the last one whole.
const DRAFT: &str = ".spincheck-draft";

/// Why results cannot go to a folder.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// It holds results already.
    #[error("{0} exists, and results are never overwritten; choose another --out")]
    Taken(PathBuf),
    /// It is about to.
    #[error("another spincheck is writing to {0}; choose another --out")]
    Busy(PathBuf),
    /// The system refused.
    #[error("cannot write to {0}: {1}; choose another --out")]
    Io(PathBuf, io::Error),
}

/// A folder that is ready for a record, and that no other command can take meanwhile.
pub struct Folder {
    path: PathBuf,
    _lock: File,
    /// Whether the files there may be those of a save that was interrupted.
    is_resumed: bool,
}

impl Folder {
    /// Creates the folder if need be, and makes sure that a record can be saved there, before any work is done.
    pub fn prepare(path: &Path) -> Result<Self, FolderError> {
        Self::lock(path)?.vacant()
    }

    /// The same, but the folder may hold the record of an unfinished run.
    pub fn resume(path: &Path) -> Result<(Self, Option<Record>), FolderError> {
        let mut folder = Self::lock(path)?;
        let found = read_text(&path.join(RECORD), MAX_RECORD_BYTES).ok().and_then(|text| Record::parse(&text).ok());
        let Some(record) = found.filter(|record| record.unfinished.is_some()) else {
            return Ok((folder.vacant()?, None));
        };
        folder.is_resumed = record.unfinished.as_ref().is_some_and(|left| left.done == left.steps);
        Ok((folder, Some(record)))
    }

    /// Whether a file has the name of a form for CI, which says nothing that its record does not.
    pub fn is_derived(file: &Path) -> bool {
        ci::FORMS.iter().any(|(name, _)| file.ends_with(name))
    }

    fn lock(path: &Path) -> Result<Self, FolderError> {
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.map_err(|error| FolderError::Io(path.into(), error))?;
        // Some network file systems have no locks, and are still good for results.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(FolderError::Busy(path.into()));
        }
        Ok(Self { path: path.into(), _lock: lock, is_resumed: false })
    }

    fn vacant(self) -> Result<Self, FolderError> {
        let names = [RECORD, REPORT, CHARTS].into_iter().chain(SHEETS.iter().map(|sheet| sheet.name));
        let mut files = names.chain(ci::FORMS.map(|(name, _)| name)).map(|name| self.path.join(name));
        files.find(|file| file.symlink_metadata().is_ok()).map_or(Ok(self), |taken| Err(FolderError::Taken(taken)))
    }

    /// Writes the record alone, in place of the one that it kept before.
    pub fn keep(&self, record: &Record) -> Result<(), FolderError> {
        let (draft, path) = (self.path.join(DRAFT), self.path.join(RECORD));
        let written =
            File::create(&draft).and_then(|mut file| file.write_all(record.json().as_bytes()).and(file.sync_all()));
        written.and_then(|()| fs::rename(draft, &path)).map_err(|error| FolderError::Io(path, error))
    }

    /// Writes the record in all its forms, and returns the report's path. The record itself comes last, since it marks
    /// a run as finished, and is written whatever becomes of the others.
    pub fn save(&self, record: &Record) -> Result<PathBuf, FolderError> {
        let forms = self.save_forms(record);
        self.keep(record).and(forms)
    }

    fn save_forms(&self, record: &Record) -> Result<PathBuf, FolderError> {
        for sheet in SHEETS.iter().filter(|sheet| !sheet.is_empty(record)) {
            self.create(sheet.name, |file| sheet.write(record, file))?;
        }
        for (name, text) in ci::FORMS.into_iter().filter_map(|(name, form)| Some((name, form(record)?))) {
            self.create(name, |mut file| file.write_all(text.as_bytes()))?;
        }
        let report = html::report(record).map_err(|error| FolderError::Io(self.path.join(REPORT), error))?;
        for (name, svg) in report.charts {
            fs::create_dir_all(self.path.join(CHARTS))
                .map_err(|error| FolderError::Io(self.path.join(CHARTS), error))?;
            self.create(&format!("{CHARTS}/{name}"), |mut file| file.write_all(svg.as_bytes()))?;
        }
        self.create(REPORT, |mut file| file.write_all(report.page.as_bytes()))
    }

    fn create(&self, name: &str, write: impl FnOnce(File) -> io::Result<()>) -> Result<PathBuf, FolderError> {
        let path = self.path.join(name);
        match if self.is_resumed { File::create(&path) } else { File::create_new(&path) }.and_then(write) {
            Ok(()) => Ok(path),
            Err(error) => Err(FolderError::Io(path, error)),
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(LOCK));
    }
}
