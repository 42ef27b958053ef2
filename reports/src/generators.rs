//! The tables of random number generators: their tests, and their cost.

use crate::numbers::{digits, signed_percent};
use crate::tables::{Row, Table, effect, grouped, outcome};
use crate::{Group, Record, StreamTest, Timing, Verdict};

impl Group {
    fn title(self) -> &'static str {
        match self {
            Self::Along => "the battery, along a stream",
            Self::Across => "the battery, across streams",
            Self::Layout => "neighbours in the kernels' layout",
            Self::Physics => "physics, against exact results",
        }
    }
}

/// The distinct names of some items, in the order that they first appear.
fn names<'a, T: 'a>(items: impl IntoIterator<Item = &'a T>, name: impl Fn(&T) -> String) -> Vec<String> {
    grouped(items, name).into_iter().map(|(name, _)| name).collect()
}

fn source(found: &StreamTest) -> String {
    let streams = if found.streams > 1 { format!(", {} streams of 32 bits", found.streams) } else { String::new() };
    found.rng.clone() + &streams + &found.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default()
}

/// The same, but without a seed that all the tests of a record share.
fn short_source(record: &Record) -> impl Fn(&StreamTest) -> String + Copy {
    let is_shared = record.streams.iter().all(|found| found.seed == record.streams[0].seed);
    move |found| source(&StreamTest { seed: found.seed.filter(|_| !is_shared), ..found.clone() })
}

/// For each source, what it fails of each kind.
pub(crate) fn summary(record: &Record) -> Table {
    let row = |(source, tests): (String, Vec<&StreamTest>)| {
        let cell = |groups: &[Group]| {
            let tests: Vec<_> = tests.iter().copied().filter(|found| groups.contains(&found.group)).collect();
            let with = |verdict| {
                names(tests.iter().copied().filter(|found| found.verdict == verdict), |found| found.test.clone())
            };
            match (with(Verdict::Biased), with(Verdict::Inconclusive)) {
                (failed, _) if !failed.is_empty() => (failed.join(", "), "bad"),
                (_, open) if !open.is_empty() => ("inconclusive".into(), "open"),
                _ if tests.is_empty() => ("not tested".into(), ""),
                _ => ("no".into(), "good"),
            }
        };
        Row::toned([
            (source, ""),
            cell(&[Group::Along]),
            cell(&[Group::Across, Group::Layout]),
            cell(&[Group::Physics]),
        ])
    };
    let header = ["generator", "fails the battery", "fails across streams", "biases the physics"];
    Table::of_rows("Generators", &header, grouped(&record.streams, short_source(record)).into_iter().map(row))
}

/// For each group of tests, every source against every test.
pub(crate) fn grids(record: &Record) -> Vec<Table> {
    let cell = |found: &StreamTest| match (found.verdict, found.effect) {
        (Verdict::Biased, effect) => {
            let what = effect.map_or("fails".into(), |effect| signed_percent(effect.value));
            (what + if found.known { " (known)" } else { "" }, "bad")
        }
        (Verdict::Pass, _) => ("pass".into(), "good"),
        (Verdict::Inconclusive, _) => ("open".into(), "open"),
    };
    let table = |(title, tests): (String, Vec<&StreamTest>)| {
        let columns = names(tests.iter().copied(), |found| found.test.clone());
        let row = |(source, tests): (String, Vec<&StreamTest>)| {
            let of_column = |name| tests.iter().find(|found| &found.test == name).map(|found| cell(found));
            Row::toned([(source, "")].into_iter().chain(columns.iter().map(|name| of_column(name).unwrap_or_default())))
        };
        let header: Vec<_> = ["generator"].into_iter().chain(columns.iter().map(String::as_str)).collect();
        Table::of_rows(title, &header, grouped(tests, short_source(record)).into_iter().map(row))
    };
    grouped(&record.streams, |found| format!("Grid of {}", found.group.title())).into_iter().map(table).collect()
}

/// For each source, its groups of tests in full.
pub(crate) fn tests(record: &Record) -> Vec<Table> {
    let row = |found: &StreamTest| {
        let figure =
            found.effect.map(|found| effect(found, true)).or(found.p_value.map(|p| format!("p = {}", digits(p, 2))));
        let cells = [
            outcome(found.expected, found.verdict),
            found.test.clone(),
            figure.unwrap_or_default(),
            digits(found.words as f64, 2),
            format!("{}{}", found.reason, if found.known { "; a known failure" } else { "" }),
        ];
        Row::new(cells, found.expected.tone(found.verdict))
    };
    let table = |(title, tests): (String, Vec<&StreamTest>)| {
        Table::of_rows(title, &["verdict", "test", "found", "words", "grounds"], tests.into_iter().map(row))
    };
    let title = |found: &StreamTest| format!("{}: {}", source(found), found.group.title());
    grouped(&record.streams, title).into_iter().map(table).collect()
}

/// Whether timings differ in their generators, so that those are what is compared.
pub(crate) fn are_compared(record: &Record) -> bool {
    names(&record.timings, |timing| timing.case.generator()).len() > 1
}

/// For each backend, every generator alone and in every case.
pub(crate) fn costs(record: &Record) -> Vec<Table> {
    let column = |Timing { case, .. }: &Timing| {
        format!("{} {} {}, {}", case.model, case.scheme, case.settings(), case.systems())
    };
    let table = |(engine, timings): (String, Vec<&Timing>)| {
        let columns = names(timings.iter().copied(), column);
        let row = |(generator, timings): (String, Vec<&Timing>)| {
            let in_case = |name: &String| timings.iter().find(|timing| column(timing) == *name);
            let rates = columns.iter().map(|name| in_case(name).map(|timing| timing.updates_per_s.value));
            let rates = [Some(timings[0].ceiling_words_per_s)].into_iter().chain(rates);
            let cells = rates.map(|rate| rate.map(|rate| digits(rate / 1e9, 3)).unwrap_or_default());
            [generator].into_iter().chain(cells).collect()
        };
        let header: Vec<_> = ["generator", "words/ns"].into_iter().chain(columns.iter().map(String::as_str)).collect();
        let rows = grouped(timings, |timing| timing.case.generator()).into_iter().map(row);
        Table::new(format!("Cost on {engine}: words/ns alone, and updates/ns in each case"), &header, rows)
    };
    let timings = record.timings.iter().filter(|_| are_compared(record));
    grouped(timings, |timing| timing.case.engine()).into_iter().map(table).collect()
}

/// What `list` shows.
pub(crate) fn catalogue(record: &Record) -> Table {
    let rows = record.generators.iter().map(|entry| vec![format!("--rng {}", entry.name), entry.summary.clone()]);
    Table::new("Generators", &["option", "known failures"], rows)
}
