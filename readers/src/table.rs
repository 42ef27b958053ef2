//! Time series: tables with any delimiter, and those within the logs of LAMMPS and SPPARKS.

use std::io;

use crate::layout::{Columns, decimals, fields, is_comment};
use crate::lines::{Lines, quoted, words};
use crate::number::number;
use crate::runs::{Runs, Stamp};
use crate::{Content, fault};

/// The rows that show a format to be fixed.
const FORMAT_ROWS: u64 = 32;

pub fn is_missing(field: &[u8]) -> bool {
    let marks = ["", "na", "n/a", "#n/a", "null", "none", "-", "-nan(ind)"];
    marks.iter().any(|mark| field.eq_ignore_ascii_case(mark.as_bytes()))
}

/// A table's rows, one at a time.
struct Rows {
    columns: Columns,
    names: Vec<String>,
    /// Each column's place among the values.
    places: Vec<Option<usize>>,
    values: Vec<f64>,
    label: Vec<u8>,
    time: Option<f64>,
    /// Whether any number had a decimal point, and any a comma.
    marks: [bool; 2],
}

impl Rows {
    fn new(columns: Columns) -> Self {
        let names: Vec<_> = columns.measured.iter().map(|&column| columns.names[column].clone()).collect();
        let places = (0..columns.names.len()).map(|column| columns.measured.binary_search(&column).ok()).collect();
        Self {
            values: vec![0.0; names.len()],
            names,
            places,
            columns,
            label: Vec::new(),
            time: None,
            marks: [false; 2],
        }
    }

    /// Takes a line, or says why it is no row.
    fn parse(&mut self, line: &[u8]) -> Result<(), String> {
        let mut count = 0;
        for (column, field) in fields(line, self.columns.delimiter).enumerate() {
            count += usize::from(column < self.places.len() || !field.is_empty());
            let place = self.places.get(column).copied().flatten();
            if self.columns.run == Some(column) {
                field.clone_into(&mut self.label);
            } else if self.columns.time == Some(column) || place.is_some() {
                let value = number(field).filter(|value| value.is_finite());
                self.marks = [self.marks[0] || field.contains(&b'.'), self.marks[1] || field.contains(&b',')];
                match (place, value) {
                    (Some(place), Some(value)) => self.values[place] = value,
                    (Some(place), _) if is_missing(field) || number(field).is_some() => self.values[place] = f64::NAN,
                    (None, Some(_)) => self.time = value,
                    _ => {
                        return Err(format!(
                            "{} under `{}` is not a number",
                            quoted(field),
                            self.columns.names[column]
                        ));
                    }
                }
            }
        }
        match self.places.len() {
            columns if count == columns => Ok(()),
            columns => Err(format!("{} has {count} fields, and the table has {columns} columns", quoted(line))),
        }
    }

    fn add(&self, is_afresh: bool, runs: &mut Runs) -> io::Result<()> {
        let stamp = Stamp { label: &self.label, time: self.time, step: None, is_afresh };
        runs.add(stamp, Content::Row(&self.names, &self.values))
    }

    /// Whether a line is empty, a comment, or the header again.
    fn is_idle(&self, line: &[u8]) -> bool {
        let fields = || fields(line, self.columns.delimiter);
        is_comment(line)
            || fields().all(<[u8]>::is_empty)
            || fields().eq(self.columns.names.iter().map(String::as_bytes))
    }
}

pub fn read(lines: &mut Lines, columns: Columns, runs: &mut Runs) -> io::Result<()> {
    if columns.measured.is_empty() {
        return Err(fault("it has no column of measurements"));
    }
    for &column in &columns.texts {
        runs.note(format!(
            "the column {} holds no numbers, and was left out",
            quoted(columns.names[column].as_bytes())
        ));
    }
    (0..columns.skip).try_for_each(|_| lines.next().map(drop))?;
    let (mut rows, mut stray, mut flawed) = (Rows::new(columns), None, 0);
    while let Some((line, is_last)) = lines.next_or_unfinished()? {
        match rows.parse(line) {
            _ if is_comment(line) => {}
            Ok(()) if rows.time.is_none() && rows.values[0].is_nan() && rows.is_idle(line) => {}
            Ok(()) if rows.marks == [true; 2] => {
                return Err(lines.fault("numbers have both points and commas; write them with no thousands separator"));
            }
            // Digits may be missing where rows otherwise have a fixed format.
            Ok(()) if runs.next_number() > FORMAT_ROWS && is_last && decimals(line) < rows.columns.decimals => {
                runs.note("its last row is cut short, and was left out");
            }
            Ok(()) => stray.take().map_or_else(|| rows.add(false, runs), Err)?,
            Err(_) if rows.is_idle(line) => {}
            Err(cause) => {
                flawed += usize::from(line.trim_ascii_start().iter().take(2).any(u8::is_ascii_digit));
                stray = stray.or(Some(lines.fault(cause)));
            }
        }
        stray.take_if(|_| flawed > 1).map_or(Ok(()), Err)?;
    }
    // What is left is a footer, or one row that was cut short.
    stray.into_iter().for_each(|stray| runs.note(format!("its end was left out, from {stray}")));
    Ok(())
}

/// A stage with other columns, or whose time starts again, takes the place of those before it.
pub fn read_log(lines: &mut Lines, runs: &mut Runs) -> io::Result<()> {
    let (mut rows, mut last, mut is_within) = (None::<Rows>, None, false);
    while let Some(line) = lines.next()? {
        let first = words(line).next().unwrap_or_default();
        if matches!(first, b"Step" | b"Time") && words(line).all(|word| number(word).is_none() && word != b":") {
            let names: Vec<_> = words(line).map(|name| String::from_utf8_lossy(name).into_owned()).collect();
            if rows.as_ref().is_none_or(|rows| rows.columns.names != names) {
                (rows, last) = (Some(Rows::new(Columns::new(names, b' '))), last.and(Some(f64::INFINITY)));
            }
            is_within = true;
        } else if first == b"Loop" {
            is_within = false;
        } else if let Some(rows) = rows.as_mut().filter(|_| is_within)
            && rows.parse(line).is_ok()
            && rows.time != last
        {
            if lines.is_unfinished() {
                runs.note("its last row is cut short, and was left out");
                break;
            } else if rows.time < last {
                runs.note("only its last stage was used, since the columns change or the time starts again");
            }
            rows.add(rows.time < last, runs)?;
            last = rows.time;
        }
    }
    match rows {
        None => Err(fault("the log has no table that begins with Step or Time; use thermo_style one or custom")),
        Some(_) => Ok(()),
    }
}
