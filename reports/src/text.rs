//! The record for a terminal.

use crate::tables::{self, Table};
use crate::{Expected, Picture, Record, audits, comparison, gates, generators, overview, temperatures, tradeoff};

/// The record as plain tables. Failures and warnings are left to standard error.
pub fn text(record: &Record) -> String {
    let tables = (record.models.iter().map(tables::model))
        .chain([generators::catalogue(record)])
        .chain((!record.has_results() && record.failures.is_empty()).then(|| tables::devices(record)))
        .chain(tables::timings(record))
        .chain(generators::costs(record))
        .chain(tables::all_series(record).into_iter().filter(|_| record.timings.is_empty()))
        .chain([temperatures::crossings(record)])
        .chain(tables::parts(record).into_iter().filter(|_| record.timings.is_empty()))
        .chain(record.checks.iter().filter_map(tables::matrix).filter(|_| record.timings.is_empty()))
        .chain(tables::checks(record))
        .chain(record.audits.iter().flat_map(|audit| audits::details(audit, true)))
        .chain(audits::verdicts(record))
        .chain(generators::tests(record).into_iter().filter(|_| record.timings.is_empty()))
        .chain([generators::summary(record)])
        .chain([
            tables::calibrations(record),
            tables::forecasts(record),
            gates::table(record),
            comparison::entrants(record),
        ])
        .chain(comparison::standings(record))
        .chain([comparison::published(record), comparison::means(record), comparison::changes(record)])
        .chain(
            [tables::remarks("Skipped", &record.skipped)]
                .into_iter()
                .filter(|_| record.has_results() || record.failures.is_empty()),
        );
    let maps = record.audits.iter().filter_map(audits::map);
    let mut blocks: Vec<String> = maps.chain(tables.filter(|table| !table.rows.is_empty()).map(plain)).collect();
    blocks
        .extend(record.audits.iter().filter(|audit| !audit.limits.is_empty()).map(|audit| audit.limits.clone() + "\n"));
    let pictures = record
        .checks
        .iter()
        .filter(|check| check.expected != Expected::Biased)
        .flat_map(|check| &check.matrix)
        .flat_map(|matrix| &matrix.pictures);
    blocks.extend(pictures.map(|Picture { title, rows, .. }| format!("{title}\n {}\n", rows.join("\n "))));
    blocks.extend(tradeoff::of(record).iter().map(|choice| choice.sentence() + "\n"));
    let seeds =
        record.checks.iter().map(|check| check.case.seed).chain(record.streams.iter().filter_map(|found| found.seed));
    let seed =
        seeds.chain(record.audits.iter().filter_map(|audit| audit.seed)).take(1).map(|seed| format!("Seed {seed}."));
    let sentences: Vec<_> = overview::sentences(record).into_iter().map(|(sentence, _)| sentence).chain(seed).collect();
    blocks.extend((!sentences.is_empty()).then(|| sentences.join(" ") + "\n"));
    blocks.join("\n")
}

fn plain(Table { title, header, rows }: Table) -> String {
    let mut table = comfy_table::Table::new();
    let rows = rows.into_iter().map(|row| row.cells.into_iter().map(|cell| cell.text));
    table.load_preset(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    format!("{title}\n{}\n", table.trim_fmt())
}
