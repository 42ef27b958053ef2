//! The sites at every time of a `sim`, written as they come: for numpy, or as a LAMMPS text dump for OVITO.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use npyz::{NpyWriter, WriteOptions, WriterBuilder};
use spincheck_models::{Field, Rows};

use super::output::{check_folder, check_vacant, failure, refusal};
use crate::Result;
use crate::case::Case;

const OPTION: &str = "--dump";

/// A file that can be written.
#[derive(Clone)]
pub struct Dump {
    path: PathBuf,
    is_array: bool,
}

enum Writer {
    Bytes(NpyWriter<i8, BufWriter<File>>),
    Heights(NpyWriter<i32, BufWriter<File>>),
    Reals(NpyWriter<f32, BufWriter<File>>),
    Atoms(BufWriter<File>),
}

/// That file, under way. After a failure it takes no more, and the series goes on.
pub struct Open<'a> {
    path: &'a Path,
    case: &'a Case,
    writer: io::Result<Writer>,
    times: Vec<u64>,
}

impl Dump {
    pub fn new(path: &Path, case: &Case) -> Result<Self> {
        let refuse = |why: &str| Err(refusal(OPTION, path, why));
        check_folder(OPTION, path)?;
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Ok(Self { path: path.into(), is_array: true }),
            Some("dump" | "lammpstrj") if case.units() > 1 => {
                refuse("a LAMMPS dump holds one run of one sample; use .npy, or 1 for --runs and any samples")
            }
            Some("dump" | "lammpstrj") => Ok(Self { path: path.into(), is_array: false }),
            _ => refuse("the name must end in .npy for numpy, or in .dump or .lammpstrj for OVITO"),
        }
    }

    pub fn check_vacant(&self) -> Result<()> {
        check_vacant(OPTION, &self.path)
    }

    /// An array has the axes time, run, and then z, y and x as far as the model has them, and any components. A second array, of the
    /// times, follows it.
    pub fn create<'a>(&'a self, case: &'a Case, times: usize) -> Result<Open<'a>> {
        let file = BufWriter::new(File::create_new(&self.path).map_err(|error| failure(&self.path, &error))?);
        let components = matches!(case.model.about().field, Field::Vectors).then_some(3);
        let edges = [case.units()].into_iter().chain(case.facts.size.iter().rev().copied()).chain(components);
        let shape: Vec<u64> = [times as u64].into_iter().chain(edges.map(u64::from)).collect();
        let writer = match case.model.about().field {
            _ if !self.is_array => Ok(Writer::Atoms(file)),
            Field::Heights => {
                WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd().map(Writer::Heights)
            }
            Field::Vectors => {
                WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd().map(Writer::Reals)
            }
            _ => WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd().map(Writer::Bytes),
        };
        Ok(Open { path: &self.path, case, writer, times: Vec::new() })
    }
}

/// A value of [`Field::Vectors`].
pub fn real(value: i32) -> f32 {
    f32::from_bits(value.cast_unsigned())
}

/// Gives `write` every row of every run, until it fails.
fn each_row(case: &Case, rows: Rows, mut write: impl FnMut(&[i32]) -> io::Result<()>) -> io::Result<()> {
    let mut outcome = Ok(());
    for run in 0..case.units() {
        rows(run, 0..case.facts.size[1..].iter().product(), &mut |row| {
            if outcome.is_ok() {
                outcome = write(row);
            }
        });
    }
    outcome
}

/// A frame with an atom for each spin, each site of a surface, or each site of a gas that is not empty.
fn write_atoms(file: &mut impl Write, case: &Case, time: u64, rows: Rows) -> io::Result<()> {
    let (field, edge) = (case.model.about().field, |axis| case.facts.size.get(axis).copied().unwrap_or(1));
    // A site's type, and its height.
    let atom = |value: i32| match field {
        Field::Heights => Some((1, value)),
        Field::Spins => Some((if value < 0 { 2 } else { 1 }, 0)),
        Field::Vectors => Some((1, 0)),
        Field::Labels(_) => Some((value + 1, 0)),
        Field::Kinds(_) => (value > 0).then_some((value, 0)),
    };
    let (width, columns) = if let Field::Vectors = field { (3, " spx spy spz") } else { (1, "") };
    let (mut atoms, mut bottom, mut top) = (0u64, i32::MAX, i32::MIN);
    each_row(case, rows, |row| {
        row.iter()
            .step_by(width)
            .filter_map(|&value| atom(value))
            .for_each(|(_, z)| (atoms, bottom, top) = (atoms + 1, bottom.min(z), top.max(z)));
        Ok(())
    })?;
    let (ends, bottom, top) =
        if let Field::Heights = field { ("ff", bottom, top + 1) } else { ("pp", 0, edge(2) as i32) };
    writeln!(file, "ITEM: TIMESTEP\n{time}\nITEM: NUMBER OF ATOMS\n{atoms}\nITEM: BOX BOUNDS pp pp {ends}")?;
    writeln!(file, "0 {}\n0 {}\n{bottom} {top}\nITEM: ATOMS id type x y z{columns}", edge(0), edge(1))?;
    let mut number = 0u64;
    each_row(case, rows, |row| {
        let (first, y, z) =
            (number * u64::from(edge(0)) + 1, number % u64::from(edge(1)), (number / u64::from(edge(1))) as i32);
        number += 1;
        let mut atoms = (0..).zip(row.chunks(width)).filter_map(|(x, values)| Some((x, values, atom(values[0])?)));
        atoms.try_for_each(|(x, values, (kind, height))| {
            write!(file, "{} {kind} {x} {y} {}", first + x, z + height)?;
            values.iter().filter(|_| width > 1).try_for_each(|&value| write!(file, " {}", real(value)))?;
            writeln!(file)
        })
    })
}

impl Open<'_> {
    pub fn add(&mut self, time: u64, rows: Rows) {
        self.times.push(time);
        let written = match &mut self.writer {
            Ok(Writer::Bytes(array)) => {
                each_row(self.case, rows, |row| array.extend(row.iter().map(|&value| value as i8)))
            }
            Ok(Writer::Heights(array)) => each_row(self.case, rows, |row| array.extend(row.iter().copied())),
            Ok(Writer::Reals(array)) => each_row(self.case, rows, |row| array.extend(row.iter().copied().map(real))),
            Ok(Writer::Atoms(file)) => write_atoms(file, self.case, time, rows),
            Err(_) => Ok(()),
        };
        if let Err(error) = written {
            self.writer = Err(error);
        }
    }

    pub fn finish(self) -> Result<()> {
        let add_times = |()| {
            let file = BufWriter::new(File::options().append(true).open(self.path)?);
            let mut array =
                WriteOptions::new().default_dtype().shape(&[self.times.len() as u64]).writer(file).begin_nd()?;
            array.extend(self.times.iter().copied())?;
            array.finish()
        };
        let finished = self.writer.and_then(|writer| match writer {
            Writer::Bytes(array) => array.finish().and_then(add_times),
            Writer::Heights(array) => array.finish().and_then(add_times),
            Writer::Reals(array) => array.finish().and_then(add_times),
            Writer::Atoms(mut file) => file.flush(),
        });
        finished.map_err(|error| failure(self.path, &error))
    }
}
