//! The speed of spin glasses by size and by packing, beside the figures of Schifano's talk, "Monte Carlo simulations of
//! spin glass systems on multi-core engines" (CCR 2010).

use crate::numbers::digits;
use crate::tables::{Table, grouped};
use crate::temperatures::{family, number};
use crate::{Case, Record, Timing};

pub(crate) const NOTE: &str = "SUT is the time in ns that a spin of one system takes, and GUT that time over the systems that \
     run together. The last columns are the SUT of Schifano's talk at CCR 2010.";

const EDGES: [u32; 7] = [16, 32, 48, 64, 80, 96, 128];
/// A machine, and its SUT at each of those.
type Published = (&'static str, [&'static str; EDGES.len()]);

const SIGNS: [Published; 4] = [
    ("Tesla C1060", ["8.48", "1.56", "1.16", "0.72", "0.88", "0.86", "0.64"]),
    ("Nehalem, 4 cores", ["0.92", "0.72", "0.72", "0.71", "0.69", "0.78", "3.29"]),
    ("Cell", ["0.83", "0.40", "0.48", "0.29", "0.82", "0.42", "0.12"]),
    ("Janus", ["0.0016", "0.0016", "0.0016", "0.0016", "0.0016", "", ""]),
];
const SINGLE: [Published; 1] = [("Tesla C1060", ["", "34.4", "29.6", "31.0", "28.3", "29.2", "28.9"])];
const DOUBLE: [Published; 2] =
    [("Tesla C1060", ["", "139.0", "134.8", "131.5", "130.7", "129.6", "129.1"]), ("Core i7", ["3570"; EDGES.len()])];

fn text(case: &Case, key: &str) -> String {
    case.params.get(key).map(ToString::to_string).unwrap_or_default()
}

/// If the case is a glass on a cube, swept by colours.
fn published(case: &Case) -> Option<&'static [Published]> {
    let is_cube = matches!(case.size[..], [x, y, z] if x == y && y == z);
    let figures: &[_] = match (&*case.model, &*text(case, "couplings"), &*text(case, "precision")) {
        ("ea-pmj", ..) => &SIGNS,
        ("ea-gauss", ..) => &[],
        ("heisenberg", "gauss", "f32") => &SINGLE,
        ("heisenberg", "gauss", _) => &DOUBLE,
        _ => return None,
    };
    (is_cube && case.scheme == "checkerboard" && !case.software).then_some(figures)
}

fn systems(case: &Case) -> f64 {
    ["samples", "replicas"].iter().filter_map(|key| number(case, key)).product::<f64>() * f64::from(case.runs)
}

/// One for each glass and backend that has several timings.
pub(crate) fn tables(record: &Record) -> Vec<Table> {
    let glasses = record.timings.iter().filter(|timing| published(&timing.case).is_some());
    let title = |timing: &Timing| {
        let case = &timing.case;
        let what = if text(case, "packing").parse::<u32>().is_ok() { "Sites or samples in a word" } else { "By size" };
        format!("{what}: {} on {}", family(case, &["replicas", "packing"]).trim_end(), case.engine())
    };
    let table = |(title, mut timings): (String, Vec<&Timing>)| {
        timings.sort_by_key(|timing| (timing.case.size[0], systems(&timing.case) as u64));
        let machines = published(&timings[0].case).unwrap_or_default();
        let row = |timing: &&Timing| {
            let (case, at) = (&timing.case, EDGES.iter().position(|&edge| edge == timing.case.size[0]));
            let [sut, gut] = [timing.ns_per_update_of_one_run, timing.ns_per_update].map(|time| digits(time.value, 3));
            let own = [
                case.size[0].to_string(),
                systems(case).to_string(),
                text(case, "packing").replace("auto", ""),
                sut,
                gut,
            ];
            own.into_iter().chain(machines.iter().map(|(_, suts)| at.map_or("", |at| suts[at]).into())).collect()
        };
        let header = ["L", "systems", "samples in a word", "SUT", "GUT"]
            .into_iter()
            .chain(machines.iter().map(|machine| machine.0));
        Table::new(title, &header.collect::<Vec<_>>(), timings.iter().map(row)).without_empty_columns()
    };
    let is_plain = |timing: &&Timing| text(&timing.case, "temperatures") == "none";
    grouped(glasses.filter(is_plain), title).into_iter().filter(|(_, timings)| timings.len() > 1).map(table).collect()
}
