//! The tables and the text of an audit.

use crate::numbers::{digits, measured, signed_percent};
use crate::tables::{Row, Table, effect, grouped};
use crate::{Audit, Difference, Record, Seam, Verdict};

/// The most cells along an edge of a map in a terminal.
const MAP_EDGE: usize = 32;

pub(crate) fn verdicts(record: &Record) -> Vec<Table> {
    let row = |audit: &Audit| {
        let chance = audit.p_value.filter(|_| audit.verdict == Verdict::Biased).map(|p| format!(" ({})", p_value(p)));
        let shown = audit.effect.map(|found| effect(found, audit.relative)).unwrap_or_default();
        let cells = [
            audit.verdict.to_string(),
            audit.test.to_string(),
            shown,
            audit.reason.clone() + &chance.unwrap_or_default(),
        ];
        Row::new(cells, audit.expected.tone(audit.verdict))
    };
    let table = |(title, audits): (String, Vec<&Audit>)| {
        Table::of_rows(title, &["verdict", "test", "effect", "grounds"], audits.into_iter().map(row))
            .without_empty_columns()
    };
    grouped(&record.audits, |audit| format!("Audit of {}: {}", audit.files, audit.data))
        .into_iter()
        .map(table)
        .collect()
}

fn p_value(p: f64) -> String {
    if p < 1e-15 { "p < 1e-15".into() } else { format!("p = {}", digits(p, 2)) }
}

/// The seams, or the comparisons. With `briefly`, only those comparisons that bear on the verdict.
pub(crate) fn details(audit: &Audit, briefly: bool) -> [Table; 2] {
    let seam = |seam: &Seam| {
        let kinds = [(seam.is_step, ", opposite on the two sides"), (seam.alternates, ", alternating")];
        let kind: String = kinds.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect();
        let more = if seam.places.len() > 8 { ", …" } else { "" };
        let places = seam.places[..seam.places.len().min(8)].join(", ") + more;
        vec![
            seam.axis.clone(),
            places,
            seam.period.to_string(),
            effect(seam.effect, true) + &kind,
            seam.feature.clone(),
        ]
    };
    let difference = |found: &Difference| {
        vec![
            found.quantity.clone(),
            found.t.map(|time| (time as f32).to_string()).unwrap_or_default(),
            found.verdict.to_string(),
            found.effect.map(|size| effect(size, found.relative)).unwrap_or_default(),
            measured(found.measured),
            measured(found.reference),
        ]
    };
    let shown =
        audit.differences.iter().filter(|found| !briefly || found.is_needed || found.verdict == Verdict::Biased);
    let title = format!("Against {}", audit.against.as_deref().unwrap_or_default());
    [
        Table::new("Seams", &["axis", "places", "period", "departure", "of"], audit.seams.iter().map(seam)),
        Table::new(title, &["quantity", "t", "verdict", "effect", "measured", "reference"], shown.map(difference))
            .without_empty_columns(),
    ]
}

/// The map of a seam in letters, from y = 0 on.
pub(crate) fn map(audit: &Audit) -> Option<String> {
    audit.seams.iter().find(|seam| seam.axis != "z" && seam.feature == audit.pictured)?;
    let rows: Vec<_> = audit.map.iter().take(MAP_EDGE).map(|row| &row[..row.len().min(MAP_EDGE)]).collect();
    let reach = rows.iter().copied().flatten().fold(f64::MIN_POSITIVE, |reach, value| value.abs().max(reach));
    let letter =
        |value: &f64| [" =", " -", " .", " +", " #"][((value / reach * 2.49).round() + 2.0).clamp(0.0, 4.0) as usize];
    let lines: String = rows.iter().map(|row| row.iter().map(letter).collect::<String>() + "\n").collect();
    let (low, high) = (signed_percent(-reach), signed_percent(reach));
    Some(format!("Map of {}, x across and y down: = - . + # from {low} to {high}\n{lines}", audit.pictured))
}
