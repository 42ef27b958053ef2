//! The lattice schemes, by the names that users write: `NAME` or `NAME:key=value,...`.

use spincheck_kernels::Result;
use spincheck_kernels::lattice::{Clock, Scheme};

use crate::{Domain, Key, Params, SchemeEntry, unknown};

pub(crate) const LATTICE: &[SchemeEntry] = &[
    SchemeEntry {
        name: "checkerboard",
        summary: "the two colours in turn; right in equilibrium, different in kinetics",
        options: &[],
    },
    SchemeEntry {
        name: "sequential",
        summary: "one random site at a time; the reference",
        options: &[Key {
            name: "clock",
            summary: "number of attempts in a sweep",
            domain: Domain::Choice(&["poisson", "fixed"]),
        }],
    },
    SchemeEntry {
        name: "all-at-once",
        summary: "planted fault: all sites are updated from the old state",
        options: &[],
    },
    SchemeEntry { name: "stale-halo", summary: "planted fault: slabs exchange halos only once a sweep", options: &[] },
];

pub(crate) fn parse(text: &str) -> Result<Scheme> {
    let (name, options) = text.split_once(':').unwrap_or((text, ""));
    let entry = LATTICE.iter().find(|entry| entry.name == name.trim());
    let entry = entry.ok_or_else(|| unknown("scheme", name, LATTICE.iter().map(|entry| entry.name)))?;
    let options = Params::parse(entry.options, options.split_terminator(','))?;
    Ok(match entry.name {
        "sequential" if options.is("clock", "fixed") => Scheme::Sequential(Clock::Fixed),
        "sequential" => Scheme::Sequential(Clock::Poisson),
        "all-at-once" => Scheme::AllAtOnce,
        "stale-halo" => Scheme::StaleHalo,
        _ => Scheme::Checkerboard,
    })
}
