//! The files that an option asks a job to write.

use std::io;
use std::path::Path;

use crate::{Error, Result};

pub fn refusal(option: &str, path: &Path, why: &str) -> Error {
    Error::Input(format!("{option} {}: {why}", path.display()))
}

pub fn check_folder(option: &str, path: &Path) -> Result<()> {
    let is_absent = path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir());
    if is_absent { Err(refusal(option, path, "its folder does not exist")) } else { Ok(()) }
}

pub fn check_vacant(option: &str, path: &Path) -> Result<()> {
    let why = "it exists, and is never overwritten; choose another name, or remove it";
    path.symlink_metadata().map_or(Ok(()), |_| Err(refusal(option, path, why)))
}

pub fn failure(path: &Path, error: &io::Error) -> Error {
    Error::Device(format!("cannot write to {}: {error}", path.display()))
}
