//! Lists of bonds: a line `site site J` for each, or `sample site site J`.

use std::io::{self, Read, Seek};

use crate::fault;
use crate::input::Input;
use crate::lines::{Lines, quoted, words};
use crate::number::Numbers;

const MAX_BONDS: usize = 1 << 27;
const MAX_COUPLING: f64 = 1e6;

/// The numbers of a line, before any `#`. A comma parts them unless something else does.
fn numbers(line: &[u8]) -> Result<Vec<f64>, String> {
    let uncommented = line.iter().take_while(|&&byte| byte != b'#');
    let plain: Vec<_> = uncommented.map(|&byte| if b";\"".contains(&byte) { b' ' } else { byte }).collect();
    let has_commas = words(&plain).count() < 3 || words(&plain).any(|word| word.ends_with(b","));
    let found = Numbers::new(&plain, if has_commas { b',' } else { b' ' }).take(5);
    found.map(|number| number.map_err(|word| format!("{} is not a number", quoted(word)))).collect()
}

fn bond(numbers: &[f64]) -> Result<([u32; 3], f64), String> {
    let (names, coupling) = match *numbers {
        [a, b, coupling] => ([0.0, a, b], coupling),
        [sample, a, b, coupling] => ([sample, a, b], coupling),
        _ => return Err("a bond has three numbers, or four".into()),
    };
    if names.iter().any(|&name| f64::from(name as u32) != name) {
        Err("samples and sites are whole numbers from 0 up, and the coupling comes last".into())
    } else if coupling.abs() <= MAX_COUPLING {
        Ok((names.map(|name| name as u32), coupling))
    } else {
        Err(format!("a coupling lies within ±{MAX_COUPLING}"))
    }
}

/// Each bond's sample and two sites, and its coupling. Titles, headers and counts may stand above the first.
pub fn bonds(file: impl Read + Seek) -> io::Result<Vec<([u32; 3], f64)>> {
    let (mut lines, mut bonds, mut width) = (Lines::new(Input::new(file)?)?, Vec::new(), None);
    while let Some(line) = lines.next()? {
        let found = numbers(line);
        // Counts, such as the edges or the shape of a matrix, join no two sites.
        let is_header =
            found.as_ref().map_or(true, |found| found.len() < 3 || matches!(found[..], [a, b, _] if a == b));
        if found.as_ref().is_ok_and(Vec::is_empty) || is_header && width.is_none() {
            continue;
        }
        let found = found.map_err(|cause| lines.fault(cause))?;
        if *width.get_or_insert(found.len()) != found.len() {
            return Err(lines.fault("it has another count of numbers than the first bond"));
        } else if bonds.len() == MAX_BONDS {
            return Err(fault("it has more than 2^27 bonds"));
        }
        bonds.push(bond(&found).map_err(|cause| lines.fault(cause))?);
    }
    match (lines.was_torn(), bonds.is_empty()) {
        (true, _) => Err(fault("its gzip stream is cut short")),
        (_, true) => Err(fault("it has no bonds")),
        _ => Ok(bonds),
    }
}
