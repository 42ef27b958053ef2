//! A summary in GitHub's and GitLab's Markdown.

use crate::tables::{self, Table};
use crate::{Record, audits, comparison, gates, generators, overview};

/// A job's summary may have 1 MiB, and the report has the rest.
const MAX_ROWS: usize = 200;

pub(super) fn summary(record: &Record) -> Option<String> {
    let mut findings = tables::checks(record);
    findings.iter_mut().for_each(|table| table.rows.retain(|row| ["bad", "open"].contains(&row.cells[0].tone)));
    let tables =
        [tables::remarks("Could not run", &record.failures), gates::table(record), comparison::changes(record)];
    let tables = (tables.into_iter().chain(findings).chain(audits::verdicts(record)))
        .chain([overview::grid(record), generators::summary(record), comparison::means(record)])
        .chain([tables::remarks("Warnings", &record.warnings)]);
    let sentences = overview::sentences(record).into_iter().map(|(sentence, _)| format!("**{}**\n", text(&sentence)));
    let blocks: Vec<_> = sentences.chain(tables.filter(|table| !table.rows.is_empty()).map(table)).collect();
    Some(format!("## spincheck\n\n{}", blocks.join("\n")))
}

fn table(Table { title, header, rows }: Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = line(header.iter().map(|name| text(name)).collect()) + &line(vec!["---".into(); header.len()]);
    let rest = rows.len().checked_sub(MAX_ROWS + 1).map(|more| format!("\nThe report has {} more.\n", more + 1));
    let body: String =
        rows.iter().take(MAX_ROWS).map(|row| line(row.cells.iter().map(|cell| text(&cell.text)).collect())).collect();
    format!("### {}\n\n{head}{body}{}", text(&title), rest.unwrap_or_default())
}

/// One line, in which nothing is taken for markup.
fn text(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' | '@' => format!("\\{letter}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}
