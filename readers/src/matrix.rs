//! Frames as rows of numbers.
//!
//! Without a shape, the first frame ends at the first line that holds no numbers, and the others have its size. With
//! one, lines matter only in that a frame ends with a line. A line such as `# t = 100` gives the next frame's time.

use std::io;

use crate::layout::is_time;
use crate::lines::{Lines, quoted, words};
use crate::number::{Numbers, number};
use crate::runs::{Runs, Stamp};
use crate::{Content, Hints, Lattice, MAX_SITES, fault};

/// Without a shape, a frame may be so many times as tall as it is wide.
const TALLEST: usize = 16;

fn time_in(line: &[u8]) -> Option<f64> {
    let parts = line.split(|byte| b" \t#=:,;".contains(byte)).filter(|part| !part.is_empty());
    let mut named = parts.clone().zip(parts.skip(1)).filter(|(name, _)| is_time(&String::from_utf8_lossy(name)));
    named.find_map(|(_, value)| number(value)).filter(|time| time.is_finite())
}

/// What separates the numbers of a line, beside blanks. A comma that does not is a decimal one.
fn separator(line: &[u8]) -> u8 {
    let is_decimal = words(line).nth(1).is_some() && words(line).all(|word| !word.ends_with(b",") && word != b",");
    if line.contains(&b';') || is_decimal { b';' } else { b',' }
}

fn ambiguous(rows: usize, width: usize) -> io::Error {
    fault(format!(
        "it has {rows} or more rows of {width} numbers, and nothing says where a frame ends; give --shape, such as \
         {width}x{width}, or put a header over the columns of a time series"
    ))
}

pub fn read(lines: &mut Lines, hints: &Hints, runs: &mut Runs) -> io::Result<()> {
    let mut lattice = hints.shape.as_deref().map(Lattice::of_shape).transpose()?;
    let (mut values, mut width, mut between, mut time) = (Vec::new(), 0, None, None);
    let mut finish = |lattice: &Lattice, values: &mut Vec<f32>, time: &mut Option<f64>| {
        lattice.check_finite(values, runs.next_number())?;
        runs.add(Stamp { time: time.take(), ..Stamp::default() }, Content::Frame(lattice, values))?;
        values.clear();
        io::Result::Ok(())
    };
    while let Some(line) = lines.next()? {
        let (before, gap) = (values.len(), between.unwrap_or_else(|| separator(line)));
        let stray = Numbers::new(line, gap).find_map(|found| found.map(|value| values.push(value as f32)).err());
        let (stray, count) = (stray.map(quoted), values.len() - before);
        if count == 0 {
            let named = time_in(line);
            if lattice.is_none() && before > width {
                let first = lattice.insert(Lattice::new([width as u64, (before / width) as u64])?);
                finish(first, &mut values, &mut time)?;
            } else if lattice.is_none() {
                // A lone line of numbers above the frames is a title.
                values.clear();
            } else if before > 0 && hints.shape.is_none() {
                return Err(lines.fault(format!("a frame ends after {} rows, and the first had more", before / width)));
            }
            time = named.or(time);
            continue;
        }
        (between, width) = (Some(gap), if before == 0 && lattice.is_none() { count } else { width });
        let cause = match (&lattice, stray) {
            (_, Some(word)) => format!("{word} is not a number"),
            _ if hints.shape.is_none() && count != width => {
                format!("it has {count} numbers, and the rows above have {width}")
            }
            (Some(lattice), _) if values.len() > lattice.points() => {
                format!("a frame of {} sites ends within this line; check --shape", lattice.points())
            }
            (Some(lattice), _) if values.len() == lattice.points() => {
                finish(lattice, &mut values, &mut time)?;
                continue;
            }
            (None, _) if values.len() > MAX_SITES.min(TALLEST * width * width) => {
                return Err(ambiguous(values.len() / width, width));
            }
            _ => continue,
        };
        if !lines.is_unfinished() {
            return Err(lines.fault(cause));
        }
        values.truncate(before + 1);
    }
    match lattice {
        _ if values.is_empty() => {}
        None if values.len() == width * width => finish(&Lattice::new([width as u64; 2])?, &mut values, &mut time)?,
        None => return Err(ambiguous(values.len() / width, width)),
        Some(_) => runs.note_cut(),
    }
    Ok(())
}
