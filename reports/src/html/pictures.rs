//! Pictures of sites, as SVG: a path for each letter, made of its stretches along the rows.

use std::collections::BTreeMap;

use super::plot::{COLOURS, Chart, css};
use crate::{Check, Picture, Series};

/// A picture of no more rows has gaps between its sites, so that they can be counted.
const FEW_ROWS: usize = 20;

pub(super) fn of_series(series: &Series) -> impl Iterator<Item = Chart> {
    series.slices.iter().map(|slice| draw(slice, &format!("{}, {}", series.case.physics(), series.case.edges())))
}

pub(super) fn of_matrix(check: &Check) -> impl Iterator<Item = Chart> {
    check.matrix.iter().flat_map(|matrix| &matrix.pictures).map(|picture| draw(picture, &check.case.physics()))
}

fn colour(letter: char) -> String {
    const LETTERS: [(char, usize); 5] = [('#', 0), ('o', 1), ('x', 3), ('@', 4), ('+', 5)];
    match (letter.to_digit(10), LETTERS.iter().find(|known| known.0 == letter)) {
        (Some(shade), _) => format!("hsl(205,70%,{}%)", 15 + 8 * shade),
        (_, Some(&(_, colour))) => css(COLOURS[colour]),
        _ => "#8883".into(),
    }
}

fn draw(Picture { title, rows, legend }: &Picture, case: &str) -> Chart {
    let mut paths: BTreeMap<char, String> = BTreeMap::new();
    let mut width = 0;
    for (y, row) in rows.iter().enumerate() {
        let mut x = 0;
        for stretch in row.chars().collect::<Vec<_>>().chunk_by(|a, b| a == b) {
            *paths.entry(stretch[0]).or_default() += &format!("M{x} {y}.5h{}", stretch.len());
            x += stretch.len();
        }
        width = width.max(x);
    }
    let path = |(letter, path): (char, String)| format!(r#"<path stroke="{}" d="{path}"/>"#, colour(letter));
    let paths: String = paths.into_iter().filter(|(letter, _)| *letter != ' ').map(path).collect();
    let gaps = if rows.len() <= FEW_ROWS { r#" stroke-width=".9" stroke-dasharray=".9 .1""# } else { "" };
    Chart {
        title: format!("{title}: {case}"),
        svg: format!(
            r#"<svg viewBox="0 0 {width} {}" shape-rendering="crispEdges" class="sites"{gaps}>{paths}</svg>"#,
            rows.len()
        ),
        legend: legend.iter().map(|(letter, meaning)| (colour(*letter), meaning.clone())).collect(),
    }
}
