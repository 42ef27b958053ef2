//! A chart as a file of its own, with its title and its legend drawn in.

use askama::Template;

use super::plot::Chart;
use crate::tables::slug;

/// The letters that fit a line.
const LINE: usize = 72;

#[derive(Template)]
#[template(path = "chart.svg")]
struct File<'a> {
    chart: &'a Chart,
    title: Vec<String>,
    top: usize,
    /// Each line, with the colour of the dot before it.
    legend: Vec<(&'a str, String)>,
}

/// The name and the text of the file for the chart with this number.
pub(super) fn of(number: usize, chart: &Chart) -> askama::Result<(String, String)> {
    let lines = |text: &str| textwrap::wrap(text, LINE).into_iter().map(String::from).collect::<Vec<_>>();
    let legend = chart
        .legend
        .iter()
        .flat_map(|(colour, name)| [colour.as_str()].into_iter().chain(std::iter::repeat("none")).zip(lines(name)));
    let title = lines(&chart.title);
    let file = File { chart, top: 16 * title.len() + 6, title, legend: legend.collect() };
    Ok((format!("{number:03}-{}.svg", slug(&chart.title)), crate::xml::writable(&file.render()?)))
}
