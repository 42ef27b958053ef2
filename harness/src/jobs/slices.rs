//! A slice of the first run, for the report.

use spincheck_models::{Field, Rows};
use spincheck_reports::Picture;

use super::dump::real;

/// A larger system shows its first corner.
const EDGE: u32 = 256;
pub const SPINS: [(char, &str); 2] = [('#', "down"), ('.', "up")];

/// The points of the first layer. For a gas in three dimensions, the second fills in where the first has no site.
/// A vector has the tenth of its range that its z lies in.
fn window(field: Field, size: &[u32], rows: Rows) -> Vec<Vec<i32>> {
    let (height, mut window) = (size.get(1).copied().unwrap_or(1), Vec::<Vec<i32>>::new());
    let points = |row: &[i32]| match field {
        Field::Vectors => {
            row.chunks(3).take(EDGE as usize).map(|spin| ((real(spin[2]) + 1.0) * 4.999) as i32).collect()
        }
        _ => row.iter().copied().take(EDGE as usize).collect(),
    };
    rows(0, 0..height.min(EDGE), &mut |row| window.push(points(row)));
    if size.len() == 3 && matches!(field, Field::Kinds(_)) {
        let mut lines = window.iter_mut();
        rows(0, height..height + height.min(EDGE), &mut |row| {
            lines.next().into_iter().flatten().zip(row).for_each(|(value, &behind)| *value = behind.max(*value));
        });
    }
    window
}

fn shade(label: u32, count: u32) -> char {
    char::from(b'0' + (9 * label / (count - 1)) as u8)
}

pub fn slice(field: Field, size: &[u32], time: u64, rows: Rows) -> Picture {
    let window = window(field, size, rows);
    let (lowest, highest) =
        window.iter().flatten().fold((i32::MAX, i32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let letter = |&value: &i32| match field {
        Field::Heights => char::from(b'0' + (9 * i64::from(value - lowest) / i64::from(highest - lowest).max(1)) as u8),
        Field::Spins => {
            if value < 0 {
                '#'
            } else {
                '.'
            }
        }
        Field::Vectors => shade(value as u32, 10),
        Field::Labels(count) => shade(value as u32, count),
        Field::Kinds(kinds) => {
            if value > 0 {
                kinds[value as usize - 1].0
            } else {
                '.'
            }
        }
    };
    let rows: Vec<String> = window.iter().map(|row| row.iter().map(letter).collect()).collect();
    let mut legend: Vec<_> = match field {
        Field::Heights => vec![('0', format!("height {lowest}")), ('9', format!("height {highest}"))],
        Field::Spins => SPINS.map(|(letter, name)| (letter, name.into())).into(),
        Field::Vectors => vec![('0', "down".into()), ('9', "up".into())],
        Field::Labels(count) => (0..count).map(|label| (shade(label, count), format!("state {label}"))).collect(),
        Field::Kinds(kinds) => kinds.iter().map(|&(letter, name)| (letter, name.into())).collect(),
    };
    legend.retain(|&(letter, _)| rows.iter().any(|row| row.contains(letter)));
    Picture { title: format!("t = {time}, {}x{} sites", rows[0].len(), rows.len()), rows, legend }
}
