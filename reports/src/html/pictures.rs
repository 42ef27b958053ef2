//! Pictures of sites, as SVG: a path for each letter, made of its stretches along the rows.

use std::collections::BTreeMap;

use super::plot::{COLOURS, Chart, css};
use crate::{Check, Picture, Series};

pub(super) fn of_series(series: &Series) -> impl Iterator<Item = Chart> {
    series.slices.iter().map(|slice| draw(slice, &format!("{}, {}", series.case.physics(), series.case.edges())))
}

pub(super) fn of_matrix(check: &Check) -> impl Iterator<Item = Chart> {
    check.matrix.iter().flat_map(|matrix| &matrix.pictures).map(|picture| draw(picture, &check.case.physics()))
}

fn colour(letter: char) -> String {
    match (letter.to_digit(10), "#o+@ x".find(letter)) {
        (Some(shade), _) => format!("hsl(205,70%,{}%)", 15 + 8 * shade),
        (_, Some(kind)) => css(COLOURS[[0, 1, 5, 4, 0, 3][kind]]),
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
    Chart {
        title: format!("{title}: {case}"),
        svg: format!(
            r#"<svg viewBox="0 0 {width} {}" shape-rendering="crispEdges" class="sites">{paths}</svg>"#,
            rows.len()
        ),
        legend: legend.iter().map(|(letter, meaning)| (colour(*letter), meaning.clone())).collect(),
    }
}
