//! Each form of a record keeps what is in it, and keeps text as text.

use spincheck_reports::*;

fn record(label: &str) -> Record {
    let case = Case { model: label.into(), device: label.into(), size: vec![8, 8], runs: 1, ..Case::default() };
    let figure = Estimate { value: 0.1 + 0.2, low: 0.25, high: 0.5 };
    let curve = Curve { mean: vec![Some(-1.5), None], error: vec![None, None] };
    Record {
        format: FORMAT,
        timings: vec![Timing {
            case: case.clone(),
            unit: label.into(),
            updates_per_s: figure,
            ns_per_update: figure,
            ..Timing::default()
        }],
        checks: vec![Check { case: case.clone(), check: label.into(), reason: label.into(), ..Check::default() }],
        series: vec![Series { case, t: vec![1, 2], observables: [(label.into(), curve)].into(), ..Series::default() }],
        failures: vec![Remark { subject: label.into(), reason: label.into() }],
        ..Record::default()
    }
}

#[test]
fn json_gives_back_the_same_record() {
    let record = record("\"quoted\" ü");
    assert_eq!(serde_json::from_str::<Record>(&record.json()).unwrap(), record);
}

#[test]
fn markup_in_a_label_stays_text_on_the_page() {
    let page = html(&record("<script>alert(1)</script>")).unwrap();
    assert!(page.contains("alert(1)") && !page.contains("<script"));
}

#[test]
fn a_formula_in_a_label_stays_text_in_a_spreadsheet_and_numbers_stay_numbers() {
    let folder = tempfile::tempdir().unwrap();
    Folder::prepare(folder.path()).unwrap().save(&record("=1+1,x")).unwrap();
    let mut table = csv::Reader::from_path(folder.path().join("series.csv")).unwrap();
    let row = table.records().next().unwrap().unwrap();
    assert_eq!([&row[0], &row[row.len() - 2], &row[row.len() - 1]], ["'=1+1,x", "-1.5", ""]);
}

#[test]
fn a_software_adapter_or_a_flawed_scheme_gets_no_headline() {
    let has_headline = |change: fn(&mut Case)| {
        let mut record = record("label");
        change(&mut record.timings[0].case);
        html(&record).unwrap().contains("its fastest case")
    };
    assert!(has_headline(|_| ()));
    assert!(!has_headline(|case| case.software = true));
    assert!(!has_headline(|case| case.known_flaw = Some("biased".into())));
}

#[test]
fn shared_random_numbers_are_named_and_make_no_headline_beside_independent_ones() {
    let mut record = record("label");
    (record.timings[0].case.rng, record.timings[0].case.seeding) = ("philox".into(), "distinct".into());
    let mut shared = record.timings[0].clone();
    shared.case.params.insert("shared_random".into(), Param::Text("true".into()));
    shared.updates_per_s.value *= 2.0;
    record.timings.push(shared);
    assert!(!html(&record).unwrap().contains("with shared random numbers"));
    record.timings.drain(..record.timings.len() - 1);
    assert_eq!(html(&record).unwrap().matches("with shared random numbers").count(), 2);
}

#[test]
fn a_label_stays_text_in_every_file_for_ci() {
    let (folder, label) = (tempfile::tempdir().unwrap(), "=<script>|*a*\n\u{1}[b](c)\u{ffff}");
    let gate =
        Gate { name: label.into(), counts_as: Outcome::Regression, figures: Some([1.0, 2.0]), ..Gate::default() };
    Folder::prepare(folder.path()).unwrap().save(&Record { gates: vec![gate], ..record(label) }).unwrap();
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();

    assert!(read("summary.md").contains(r"| =&lt;script&gt;\|\*a\*  \[b\](c)") && !read("summary.md").contains('<'));
    assert!(read("gates.csv").contains("\n\"'=<script>|"));
    let junit = quick_junit::Report::deserialize_from_str(&read("junit.xml")).unwrap();
    assert_eq!((junit.tests, junit.failures, junit.errors), (4, 1, 1));
    assert!(junit.test_suites[0].test_cases[0].name.starts_with("speed: =<script>|*a*"));
    let bencher: serde_json::Value = serde_json::from_str(&read("bencher.json")).unwrap();
    let tracked: serde_json::Value = serde_json::from_str(&read("github-action-benchmark.json")).unwrap();
    assert_eq!([&bencher[label]["throughput"]["value"], &tracked[1]["value"]], [0.5, 0.5]);
    for chart in std::fs::read_dir(folder.path().join("charts")).unwrap() {
        let svg = std::fs::read_to_string(chart.unwrap().path()).unwrap();
        assert!(!svg.contains("<script") && !svg.contains(['\u{1}', '\u{ffff}']));
    }
}
