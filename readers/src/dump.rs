//! The text dumps of LAMMPS and SPPARKS: for each frame some `ITEM:` lines, and then a line for each atom or site.

use std::io;

use crate::atoms::{Atoms, Placer};
use crate::lines::{Lines, quoted, words};
use crate::number::Numbers;
use crate::runs::{Runs, Stamp};
use crate::{Content, Hints, Lattice, MAX_SITES, fault};

/// The columns that are taken for the state, the likeliest first.
const STATES: [&str; 4] = ["type", "site", "i1", "spin"];
/// What may follow the x, y or z of a coordinate's name, and whether it is then a share of the box.
const COORDINATES: [(&str, bool); 4] = [("", false), ("u", false), ("s", true), ("su", true)];
/// A column's role is its place in an atom's row, or this.
const UNUSED: usize = 4;

pub fn is_dump(opening: &[u8]) -> bool {
    let mut lines = opening.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii).take(100);
    lines.any(|line| line.starts_with(b"ITEM:"))
}

#[derive(Default)]
struct Frame {
    atoms: Atoms,
    step: Option<f64>,
    time: Option<f64>,
}

/// Why a frame was not read.
enum Stop {
    End,
    Cut,
    Fault(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fault(error)
    }
}

/// Whatever is wrong with an unfinished last line is put down to that.
fn bad(lines: &Lines, cause: impl std::fmt::Display) -> Stop {
    if lines.is_unfinished() { Stop::Cut } else { Stop::Fault(lines.fault(cause)) }
}

/// The numbers of the next line, of which there are at least so many.
fn figures(lines: &mut Lines, count: usize) -> Result<Vec<f64>, Stop> {
    loop {
        let line = lines.next()?.ok_or(Stop::Cut)?;
        let (shown, found) = (quoted(line), Numbers::new(line, b' ').take(3).collect::<Result<Vec<_>, _>>().ok());
        match found {
            Some(found) if found.is_empty() => {}
            Some(found) if found.len() >= count && found.iter().all(|figure| figure.abs() < 1e30) => return Ok(found),
            _ => return Err(bad(lines, format!("{shown} stands where {count} or more numbers should"))),
        }
    }
}

/// The columns of a frame.
struct Columns {
    roles: Vec<usize>,
    is_scaled: [bool; 3],
    /// Whether ids stand in for coordinates.
    is_by_id: bool,
}

impl Columns {
    fn new(names: &[&str], wanted: Option<&str>) -> Result<Self, String> {
        let find = |name: &str| names.iter().position(|&own| own == name);
        let (mut roles, mut is_scaled) = (vec![UNUSED; names.len()], [false; 3]);
        for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
            let spelled = |&(suffix, is_share): &(&str, bool)| Some((find(&format!("{letter}{suffix}"))?, is_share));
            if let Some((column, is_share)) = COORDINATES.iter().find_map(spelled) {
                (roles[column], is_scaled[axis]) = (axis, is_share);
            }
        }
        let (is_by_id, listed) = (!roles.contains(&0), quoted(names.join(" ").as_bytes()));
        if is_by_id {
            roles[find("id").ok_or(format!("the columns {listed} have neither coordinates nor ids"))?] = 0;
        }
        let state = match wanted {
            Some(name) => Some(find(name).ok_or(format!("there is no column `{name}` among {listed}"))?),
            None => STATES.into_iter().find_map(find),
        };
        let other = || (0..names.len()).find(|&column| roles[column] == UNUSED && names[column] != "id");
        if let Some(column) = state.or_else(other)
            && std::mem::replace(&mut roles[column], 3) != UNUSED
        {
            return Err(format!("`{}` places the atoms, and cannot be their state too", names[column]));
        }
        Ok(Self { roles, is_scaled, is_by_id })
    }

    #[inline]
    fn row(&self, line: &[u8]) -> Result<[f32; 4], String> {
        let (mut row, mut numbers) = ([0.0, 0.0, 0.0, 1.0, 0.0], Numbers::new(line, b' '));
        for &role in &self.roles {
            match numbers.next() {
                Some(Ok(number)) if role == UNUSED || (number as f32).is_finite() => row[role] = number as f32,
                Some(Err(_)) if role == UNUSED => {}
                Some(_) => return Err(format!("{} has a value that is no finite number", quoted(line))),
                None => {
                    return Err(format!("{} stands where an atom's {} values should", quoted(line), self.roles.len()));
                }
            }
        }
        match numbers.next() {
            None => Ok([row[0], row[1], row[2], row[3]]),
            Some(_) => Err(format!("{} has more than the {} columns that are named", quoted(line), self.roles.len())),
        }
    }
}

impl Frame {
    fn read(&mut self, lines: &mut Lines, hints: &Hints) -> Result<(), Stop> {
        let (mut count, mut has_box, mut has_begun) = (None, false, false);
        (self.step, self.time) = (None, None);
        let columns = loop {
            let line = lines.next()?.ok_or(if has_begun { Stop::Cut } else { Stop::End })?;
            let text: Vec<_> = words(line).take(4096).map(|word| String::from_utf8_lossy(word).into_owned()).collect();
            let item: Vec<&str> = text.iter().map(String::as_str).collect();
            has_begun |= item.first() == Some(&"ITEM:");
            match item[..] {
                [] => {}
                [first, ..] if first.starts_with('#') => {}
                ["ITEM:", "TIMESTEP"] => {
                    // SPPARKS gives a frame's index, and then its time.
                    let found = figures(lines, 1)?;
                    (self.step, self.time) = (Some(found[0]), self.time.or(found.last().copied()));
                    self.atoms.lists_sites = found.len() > 1;
                }
                ["ITEM:", "TIME"] => self.time = Some(figures(lines, 1)?[0]),
                ["ITEM:", "UNITS"] => drop(lines.next()?),
                ["ITEM:", "NUMBER", "OF", "ATOMS"] => match figures(lines, 1)?[0] {
                    atoms if (0.0..=MAX_SITES as f64).contains(&atoms) => count = Some(atoms as usize),
                    atoms => return Err(bad(lines, format!("a frame has at most {MAX_SITES} atoms, not {atoms}"))),
                },
                ["ITEM:", "BOX", "BOUNDS", ref flags @ ..] => has_box = self.read_box(lines, flags).map(|()| true)?,
                ["ITEM:", "ATOMS", ref names @ ..] if count.is_some() && has_box => {
                    break Columns::new(names, hints.column.as_deref()).map_err(|cause| bad(lines, cause))?;
                }
                ["ITEM:", "ATOMS", ..] => return Err(bad(lines, "atoms come before their number and their box")),
                _ => {
                    let shown = quoted(item.join(" ").as_bytes());
                    return Err(bad(lines, format!("{shown} stands where a frame's ITEM: lines should")));
                }
            }
        };
        self.atoms.rows.clear();
        while Some(self.atoms.rows.len()) < count {
            let line = lines.next()?.ok_or(Stop::Cut)?;
            match columns.row(line) {
                Ok(row) => self.atoms.rows.push(row),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(cause) => return Err(bad(lines, cause)),
            }
        }
        Ok(self.locate(&columns, hints)?)
    }

    fn read_box(&mut self, lines: &mut Lines, flags: &[&str]) -> Result<(), Stop> {
        for axis in 0..3 {
            let found = figures(lines, 2)?;
            if found.get(2).is_some_and(|&tilt| tilt != 0.0) || flags.contains(&"abc") {
                return Err(bad(lines, "the box is tilted, and only upright ones can be read"));
            } else if found[0] > found[1] {
                return Err(bad(lines, "the box ends before it begins"));
            }
            self.atoms.bounds[axis] = [found[0], found[1]];
            self.atoms.open[axis] = flags.iter().rev().nth(2 - axis).is_some_and(|&ends| ends != "pp");
        }
        Ok(())
    }

    /// Turns shares of the box, or ids, into coordinates.
    fn locate(&mut self, columns: &Columns, hints: &Hints) -> io::Result<()> {
        let Atoms { rows, bounds, .. } = &mut self.atoms;
        for axis in (0..3).filter(|&axis| columns.is_scaled[axis]) {
            let [low, high] = bounds[axis];
            rows.iter_mut().for_each(|row| row[axis] = (low + f64::from(row[axis]) * (high - low)) as f32);
        }
        if columns.is_by_id {
            let of_box = || Lattice::new(bounds.map(|[low, high]| (high - low).round().max(1.0) as u64));
            let lattice = hints.shape.as_deref().map_or_else(of_box, Lattice::of_shape)?;
            if lattice.points() != rows.len() || rows.len() > 1 << f32::MANTISSA_DIGITS {
                return Err(fault(format!(
                    "its {} sites have no coordinates; dump those, or give --shape",
                    rows.len()
                )));
            }
            let [width, height, _] = lattice.size;
            for row in rows {
                let at = (row[0] - 1.0) as usize;
                *row = [(at % width) as f32, (at / width % height) as f32, (at / width / height) as f32, row[3]];
            }
            *bounds = lattice.size.map(|edge| [0.0, edge as f64]);
        }
        Ok(())
    }
}

pub fn read(lines: &mut Lines, hints: &Hints, runs: &mut Runs) -> io::Result<()> {
    let (mut is_cut, mut values) = (false, Vec::new());
    // Whether there was a frame, and then whether its last line may lack digits.
    let mut next = |frame: &mut Frame| match frame.read(lines, hints) {
        Ok(()) => Ok(Some(lines.is_unfinished())),
        Err(Stop::Fault(error)) => Err(error),
        Err(stop) => {
            is_cut |= matches!(stop, Stop::Cut);
            Ok(None)
        }
    };
    let (mut frame, mut ahead) = (Frame::default(), Frame::default());
    let (mut state, mut state_ahead) = (next(&mut frame)?, next(&mut ahead)?);
    if state.is_some() {
        let mut placer = Placer::new(&[&frame.atoms, &ahead.atoms][..if state_ahead == Some(false) { 2 } else { 1 }])?;
        while let Some(is_unfinished) = state {
            let Frame { ref atoms, step, time } = frame;
            match placer.place(atoms, &mut values) {
                Err(_) if is_unfinished => runs.note_cut(),
                Err(cause) => return Err(fault(format!("frame {} {cause}", runs.next_number()))),
                Ok(()) if runs.repeats(step) => runs.note("a frame that repeats the step before it was left out"),
                Ok(()) => {
                    runs.add(Stamp { step, time, ..Stamp::default() }, Content::Frame(&placer.lattice, &values))?
                }
            }
            std::mem::swap(&mut frame, &mut ahead);
            (state, state_ahead) = (state_ahead, next(&mut ahead)?);
        }
    }
    if is_cut {
        runs.note_cut();
    }
    Ok(())
}
