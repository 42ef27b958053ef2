//! Machines side by side, and one machine through time, for people.

use crate::numbers::{digits, signed_percent};
use crate::tables::{Row, Table, grouped};
use crate::{Estimate, Record, Standing};

fn ratio(ratio: Option<Estimate>) -> String {
    ratio
        .map(|Estimate { value, low, high }| {
            format!("{} ({} to {})", digits(value, 3), digits(low, 3), digits(high, 3))
        })
        .unwrap_or_default()
}

pub(crate) fn means(record: &Record) -> Table {
    let rows = record.means.iter().map(|mean| {
        vec![
            mean.machine.clone(),
            mean.backend.clone(),
            mean.over.clone(),
            ratio(Some(mean.ratio)),
            mean.cases.to_string(),
        ]
    });
    Table::new(
        "Geometric means of the speed-up",
        &["machine", "backend", "over", "times as fast (95% interval)", "cases"],
        rows,
    )
}

/// What each machine's backends are.
pub(crate) fn entrants(record: &Record) -> Table {
    let entrant =
        |standing: &Standing| format!("{} {} {}", standing.machine, standing.case.engine(), standing.case.device);
    let row = |(_, standings): (String, Vec<&Standing>)| {
        let Standing { machine, case, .. } = standings[0];
        let latest = standings.iter().map(|standing| standing.date.clone()).max().unwrap_or_default();
        vec![machine.clone(), case.engine(), case.device.clone(), latest]
    };
    Table::new(
        "Machines",
        &["machine", "backend", "device", "last timed"],
        grouped(&record.standings, entrant).into_iter().map(row),
    )
}

/// A table for each case, without the columns that are empty.
pub(crate) fn standings(record: &Record) -> Vec<Table> {
    let number = |figure: Option<f64>| figure.map(|figure| digits(figure, 3)).unwrap_or_default();
    let row = |standing: &&Standing| {
        vec![
            standing.machine.clone(),
            standing.case.engine(),
            digits(standing.updates_per_s.value / 1e9, 4),
            ratio(standing.over_first),
            ratio(standing.over_first_best),
            ratio(standing.over_cpu),
            number(standing.job_s),
            format!("{:.0}%", 100.0 * standing.share_of_ceiling),
            number(standing.updates_per_joule) + if standing.watts_are_stated { " (stated power)" } else { "" },
            number(standing.updates_per_s_per_price),
        ]
    };
    let table = |(title, standings): (String, Vec<&Standing>)| {
        let (first, steps) = (&record.standings[0].machine, standings[0].job_steps);
        let [same, best, job] =
            [format!("× {first}, same backend"), format!("× {first}, best of each"), format!("s for {steps} steps")];
        let header = [
            "machine",
            "backend",
            "updates/ns",
            &same,
            &best,
            "× own CPU",
            &job,
            "of ceiling",
            "updates/J",
            "updates/s per price",
        ];
        Table::new(title, &header, standings.iter().map(row)).without_empty_columns()
    };
    let title = |Standing { case, .. }: &Standing| format!("{}, {}", case.physics(), case.systems());
    grouped(&record.standings, title).into_iter().map(table).collect()
}

pub(crate) fn published(record: &Record) -> Table {
    let rows = record.published.iter().map(|figure| {
        vec![
            figure.model.clone(),
            figure.case.clone(),
            figure.device.clone(),
            digits(figure.updates_per_s / 1e9, 3),
            figure.source.clone(),
        ]
    });
    Table::new(
        "Published figures of other codes, not measured here",
        &["model", "case", "device", "updates/ns, published", "source"],
        rows,
    )
}

/// Where each change of speed began.
pub(crate) fn changes(record: &Record) -> Table {
    let rows = record.trends.iter().flat_map(|trend| {
        (1..trend.points.len()).filter_map(|place| {
            let (before, point) = (&trend.points[place - 1], &trend.points[place]);
            let (change, since) = (point.change?, trend.points.len() - place);
            let basis = if since == 1 { "1, so it may be a stray".into() } else { since.to_string() };
            let cells = [
                signed_percent(change),
                point.commit.clone(),
                before.commit.clone(),
                point.date.clone(),
                basis,
                trend.name.clone(),
            ];
            Some(Row::new(cells, if change < 0.0 { "bad" } else { "good" }))
        })
    });
    Table::of_rows("Changes of speed", &["change", "began at", "after", "date", "records since", "case"], rows)
}
