//! Streams the snapshots and the tables that other simulation codes write. It knows no statistics.
//!
//! A file's kind follows from its content, and any may be packed with gzip. Each is read once, a frame or a row at a
//! time, so it may be larger than memory.

mod array;
mod atoms;
mod bonds;
mod dtype;
mod dump;
mod input;
mod lattice;
mod layout;
mod lines;
mod matrix;
mod number;
mod runs;
mod table;

use std::io::{self, Read, Seek};

pub use bonds::bonds;
pub use dtype::Dtype;
use input::Input;
pub use lattice::Lattice;
use layout::Layout;
pub use layout::plain_name;
use lines::Lines;
use runs::Runs;

/// The most sites in a frame.
pub const MAX_SITES: usize = 1 << 28;
/// The most sites along an edge.
pub const MAX_EDGE: usize = 1 << 20;
/// The most runs, in all files together.
pub const MAX_RUNS: usize = 1 << 18;

/// What a file may not say for itself.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    /// The edges of one frame in numpy's order: the slowest first, and x last.
    pub shape: Option<Vec<u32>>,
    /// The type of a raw file's values.
    pub dtype: Option<Dtype>,
    /// The column of a dump that holds the state.
    pub column: Option<String>,
    /// The times of each run's samples, in place of the file's. A run ends when they do.
    pub times: Option<Vec<f64>>,
}

/// One state of a system, or one row of measurements.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// The value of each point, with x fastest. NaN marks a point that is no site.
    Frame(&'a Lattice, &'a [f32]),
    /// The names of the columns, and their values. NaN marks one that is missing.
    Row(&'a [String], &'a [f64]),
}

/// That, with its place. Frames come run after run; the rows of different runs may alternate.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    /// Counted from 0, over all files.
    pub run: usize,
    /// None if the file gives none.
    pub time: Option<f64>,
    /// Whether the run's earlier samples are void: a log has moved on to another stage.
    pub is_afresh: bool,
    /// What was found.
    pub content: Content<'a>,
}

/// Is given each sample, and may refuse it.
pub type Visit<'a> = &'a mut dyn FnMut(Sample) -> io::Result<()>;

/// Reads files one after another, and numbers their runs.
pub struct Reader<'a> {
    hints: &'a Hints,
    runs: Runs<'a>,
}

impl<'a> Reader<'a> {
    /// One that has read nothing.
    pub fn new(hints: &'a Hints, visit: Visit<'a>) -> Self {
        Self { hints, runs: Runs::new(hints.times.as_deref(), visit) }
    }

    /// Reads one file, and says what was left out of it or had to be assumed. Only some arrays need to seek.
    pub fn read(&mut self, file: impl Read + Seek) -> io::Result<Vec<String>> {
        let (hints, runs, mut input) = (self.hints, &mut self.runs, Input::new(file)?);
        runs.begin_file();
        if input.starts_with(array::MAGIC)? {
            array::read_npy(input, hints, runs)?;
        } else if let Some(dtype) = hints.dtype {
            array::read_raw(input, dtype, hints, runs)?;
        } else {
            let mut lines = Lines::new(input)?;
            if dump::is_dump(lines.opening()) {
                dump::read(&mut lines, hints, runs)?;
            } else if hints.shape.is_some() {
                matrix::read(&mut lines, hints, runs)?;
            } else {
                match Layout::of(lines.opening())? {
                    Layout::Matrix => matrix::read(&mut lines, hints, runs)?,
                    Layout::Table(columns) => table::read(&mut lines, columns, runs)?,
                    Layout::Log => table::read_log(&mut lines, runs)?,
                }
            }
            if lines.was_torn() {
                runs.note("its gzip stream is cut short");
            }
        }
        runs.end_file()
    }
}

fn fault(cause: impl Into<String>) -> io::Error {
    io::Error::other(cause.into())
}
