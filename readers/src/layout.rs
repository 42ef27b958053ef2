//! What the first lines of a text say about its columns.
//!
//! The delimiter and the number of columns are those that make the most numbers of the opening. Whatever comes before
//! the first such row is a title, but for the line that names the columns.

use std::collections::BTreeMap;
use std::io;

use crate::fault;
use crate::number::number;

/// The likeliest first. A space stands for any blanks.
const DELIMITERS: [u8; 5] = [b';', b'\t', b',', b'|', b' '];
/// Those that come first are taken first.
const TIMES: [&str; 12] =
    ["sweep", "sweeps", "mcs", "t", "step", "timestep", "time_step", "steps", "iteration", "iter", "time", "frame"];
const RUNS: [&str; 6] = ["run", "run_id", "replica", "seed", "realisation", "realization"];
/// Rows this wide, with no header and no time, are a snapshot's.
const MATRIX_WIDTH: usize = 8;
const OPENING_LINES: usize = 1000;
const MAX_COLUMNS: usize = 1024;

pub enum Layout {
    Matrix,
    Table(Columns),
    /// Of LAMMPS or SPPARKS.
    Log,
}

#[derive(Default)]
pub struct Columns {
    pub delimiter: u8,
    /// The lines above the first row.
    pub skip: u64,
    /// The fewest characters that follow the last point of a row.
    pub decimals: usize,
    /// Each column's name, or its number from 1 on.
    pub names: Vec<String>,
    pub time: Option<usize>,
    pub run: Option<usize>,
    /// Of the others, those that hold numbers, and those that do not.
    pub measured: Vec<usize>,
    pub texts: Vec<usize>,
}

/// A name in lower case, with `_` between its words and without its unit.
pub fn plain_name(name: &str) -> String {
    let name = name.split(['(', '[']).next().filter(|name| !name.trim().is_empty()).unwrap_or(name).to_lowercase();
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

pub fn is_time(name: &str) -> bool {
    TIMES.contains(&plain_name(name).as_str())
}

/// The fields of a line, without their quotes.
#[inline]
pub fn fields(line: &[u8], delimiter: u8) -> impl Iterator<Item = &[u8]> {
    let mut is_quoted = false;
    let parts = line.split(move |&byte| {
        is_quoted ^= byte == b'"';
        !is_quoted && (byte == delimiter || delimiter == b' ' && byte == b'\t')
    });
    parts.filter(move |part| delimiter != b' ' || !part.is_empty()).map(|part| match part.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        bare => bare,
    })
}

/// The characters of a row's last number that follow its point.
pub fn decimals(line: &[u8]) -> usize {
    let mut last = line.trim_ascii().iter().rev().take_while(|byte| b"0123456789.eEdD+-".contains(byte));
    last.position(|&byte| byte == b'.').unwrap_or(0)
}

pub fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [b'#' | b'%' | b'@' | b'!', ..] | [b'/', b'/', ..])
}

/// A line's fields, and by how many its numbers outnumber its words, if it could be a row.
fn as_row(line: &[u8], delimiter: u8) -> Option<(usize, isize)> {
    let (mut count, mut numbers, mut words) = (0, 0, 0);
    for field in fields(line, delimiter) {
        count += 1;
        *if number(field).is_some() { &mut numbers } else { &mut words } += isize::from(!field.is_empty());
    }
    (!is_comment(line) && numbers > 0).then_some((count, 2 * numbers - words)).filter(|row| row.1 > 0)
}

impl Layout {
    pub fn of(opening: &[u8]) -> io::Result<Self> {
        let mut lines = Vec::new();
        for line in opening.split(|&byte| byte == b'\n').take(OPENING_LINES) {
            lines.extend(line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r').take(OPENING_LINES));
        }
        if lines.iter().any(|line| line.starts_with(b"LAMMPS (") || line.starts_with(b"SPPARKS (")) {
            return Ok(Self::Log);
        }
        let mut scores = BTreeMap::new();
        for (rank, &delimiter) in DELIMITERS.iter().enumerate() {
            for (count, score) in lines.iter().filter_map(|line| as_row(line, delimiter)) {
                *scores.entry((std::cmp::Reverse(rank), count)).or_insert(0) += score;
            }
        }
        let best = scores.into_iter().max_by_key(|&(_, score)| score);
        let ((rank, count), _) = best.ok_or_else(|| fault("its first lines hold no row of numbers"))?;
        let delimiter = DELIMITERS[rank.0];
        let is_row = |line: &[u8]| as_row(line, delimiter).is_some_and(|row| row.0 == count);
        let numbers = |line: &[u8]| fields(line, delimiter).map(number).collect::<Vec<_>>();
        // A title such as `seed 1` has as many fields as a row, but not the same kinds.
        let kinds = |line: &[u8]| numbers(line).iter().map(Option::is_some).collect::<Vec<_>>();
        let rows: Vec<_> = (0..lines.len()).filter(|&at| is_row(lines[at])).collect();
        let usual = kinds(lines[rows[rows.len() / 2]]);
        let is_like = |&at: &usize| {
            fields(lines[at], delimiter)
                .zip(&usual)
                .all(|(field, &is_number)| !is_number || number(field).is_some() || crate::table::is_missing(field))
        };
        let first = rows.iter().copied().find(is_like).unwrap_or(rows[0]);
        let (header, start) =
            header(&lines[..first], delimiter, count, fields(lines[first], delimiter).last() == Some(b"")).unzip();
        // Below a header, a row with a flaw is still a row.
        let rows: Vec<_> = rows.into_iter().filter(|&at| at >= start.unwrap_or(first)).collect();
        let rows_of = |column: usize| rows.iter().take(64).map(|&at| numbers(lines[at])[column]).collect::<Vec<_>>();
        let rises = count > 1 && rows.len() > 2 && {
            let times = rows_of(0);
            let falls = times.windows(2).filter(|pair| pair[1] <= pair[0]);
            times[0] < times[1] && falls.clone().all(|pair| pair[1] == times[0]) && falls.count() <= times.len() / 3
        };
        if count >= MATRIX_WIDTH
            && header.is_none()
            && !(rises && rows_of(0).iter().take(MATRIX_WIDTH).is_sorted_by(|a, b| a < b))
        {
            return Ok(Self::Matrix);
        } else if count > MAX_COLUMNS {
            return Err(fault(format!("a table has at most {MAX_COLUMNS} columns; for snapshots, give --shape")));
        } else if header.is_none() && (delimiter, count, rises) == (b',', 2, false) && !lines[rows[0]].contains(&b'.') {
            return Err(fault(
                "its commas may be decimal ones or part two columns; write points, or add a time column",
            ));
        }
        let names = header.unwrap_or_else(|| (1..=count).map(|column| column.to_string()).collect());
        let mut columns = Columns::new(names, delimiter);
        columns.time = columns.time.or((rises && columns.run != Some(0)).then_some(0));
        let has_numbers = |column: &usize| {
            rows.iter().any(|&at| fields(lines[at], delimiter).nth(*column).and_then(number).is_some())
        };
        (columns.measured, columns.texts) = columns
            .measured
            .iter()
            .filter(|&&column| columns.time != Some(column))
            .partition(|column| has_numbers(column));
        let decimals = rows.iter().take(rows.len() - 1).map(|&at| decimals(lines[at])).min().unwrap_or(0);
        Ok(Self::Table(Columns { skip: rows[0] as u64, decimals, ..columns }))
    }
}

/// The names of so many columns, and their line: the nearest that has a time among them, or else the nearest of all.
/// A comment counts last. Rows that end in a delimiter have a spare column.
fn header(above: &[&[u8]], delimiter: u8, count: usize, has_spare: bool) -> Option<(Vec<String>, usize)> {
    let names = |(at, delimiter): (usize, u8)| {
        let line = above[at];
        let bare = &line[line.iter().position(|byte| !b"#%@!/ ".contains(byte))?..];
        let mut names: Vec<String> = fields(bare, delimiter).map(|name| String::from_utf8_lossy(name).into()).collect();
        names.extend((has_spare && names.len() + 1 == count).then(String::new));
        let named = names.iter().filter(|name| !name.is_empty() && number(name.as_bytes()).is_none()).count();
        let is_setting = fields(bare, delimiter).any(|name| name.contains(&b'=') || number(name).is_some());
        (names.len() == count && 2 * named > count.saturating_sub(1) && !is_setting).then_some((names, at))
    };
    let tries = (0..above.len()).rev().flat_map(|at| [delimiter, b',', b' '].map(|delimiter| (at, delimiter)));
    let is_timed = |names: &[String]| names.iter().any(|name| is_time(name));
    tries.filter_map(names).min_by_key(|(names, at)| (!is_timed(names), is_comment(above[*at])))
}

impl Columns {
    /// By their names alone. `T` is a temperature, and a column with no name a spreadsheet's index.
    pub fn new(names: Vec<String>, delimiter: u8) -> Self {
        let plain: Vec<_> =
            names.iter().map(|name| if name == "T" { name.clone() } else { plain_name(name) }).collect();
        let first_of = |known: &[&str]| known.iter().find_map(|known| plain.iter().position(|name| name == known));
        let is_measured = |&column: &usize| {
            !plain[column].is_empty() && !TIMES.iter().chain(&RUNS).any(|&known| known == plain[column])
        };
        let measured = (0..names.len()).filter(is_measured).collect();
        Self {
            delimiter,
            skip: 0,
            decimals: 0,
            time: first_of(&TIMES),
            run: first_of(&RUNS),
            measured,
            texts: Vec::new(),
            names,
        }
    }
}
