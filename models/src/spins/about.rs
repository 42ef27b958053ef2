//! The keys and the schemes of each member of the family.

use crate::schemes::{self, ALL_AT_ONCE, CHECKERBOARD};
use crate::{About, Domain, Field, Key};

const fn real(name: &'static str, summary: &'static str, default: f64, [min, max]: [f64; 2]) -> Key {
    Key { name, summary, domain: Domain::Real { default, min, max } }
}

const fn choice(name: &'static str, summary: &'static str, choices: &'static [&'static str]) -> Key {
    Key { name, summary, domain: Domain::Choice(choices) }
}

const fn temperature(default: f64) -> Key {
    real("T", "temperature", default, [0.0, 1e9])
}

const FIELD: Key = real("h", "field", 0.0, [-1e6, 1e6]);
const RULE: Key = choice("rule", "update rule", &["metropolis", "heat-bath"]);
const START: Key = choice("start", "initial state", &["hot", "cold"]);
const LADDER: Key =
    Key { name: "temperatures", summary: "ladder for parallel tempering, in place of T", domain: Domain::Ladder };
const SWAP_EVERY: Key =
    Key { name: "swap_every", summary: "sweeps between swaps of temperature", domain: Domain::Whole(16) };
const SWAPS: Key = choice("swaps", "rule for swaps (always is a planted fault)", &["metropolis", "always"]);
const PACKING: Key =
    choice("packing", "samples in a word, whose other bits are far sites", &["auto", "1", "2", "4", "8", "16", "32"]);

const FAMILY: About = About {
    name: "",
    summary: "",
    unit: "spin",
    keys: &[],
    schemes: &[],
    observables: &[],
    field: Field::Spins,
    random_start: Some(("start", "hot")),
    equilibrium_checks: &["local-field"],
    kinetic_checks: &[],
    is_enumerable: false,
    power_laws: &[],
};

pub(super) static FERROMAGNET: About = About {
    name: "ising3d",
    summary: "Ising ferromagnet on a periodic cubic lattice",
    keys: &[temperature(4.5115), FIELD, RULE, START, LADDER, SWAP_EVERY, SWAPS, PACKING],
    schemes: &[
        CHECKERBOARD,
        schemes::EXACT,
        schemes::SEQUENTIAL,
        schemes::TILED,
        schemes::DEAD_BORDER,
        schemes::TWO_LAYER_IN_3D,
        ALL_AT_ONCE,
    ],
    observables: &["energy", "magnetisation", "abs_magnetisation", "swap_rate", "round_trips"],
    ..FAMILY
};

pub(super) static FRUSTRATED: About = About {
    name: "j1j2",
    summary: "Ising model on a periodic square lattice, with diagonal bonds and a field",
    keys: &[
        temperature(2.082),
        FIELD,
        RULE,
        START,
        real("J1", "coupling of nearest sites", -1.0, [-1e3, 1e3]),
        real("J2", "coupling along diagonals", -1.0, [-1e3, 1e3]),
        LADDER,
        SWAP_EVERY,
        SWAPS,
        PACKING,
    ],
    schemes: &[schemes::FOUR_COLOURS, schemes::TWO_COLOURS, ALL_AT_ONCE],
    observables: &["energy", "magnetisation", "stripe", "swap_rate", "round_trips"],
    equilibrium_checks: &["energy", "local-field"],
    ..FAMILY
};

pub(super) static GLASS: About = About {
    name: "ea-pmj",
    summary: "Edwards–Anderson spin glass on a periodic cubic lattice, with couplings of ±1",
    keys: &[
        temperature(1.102),
        FIELD,
        RULE,
        START,
        real("p", "chance that a coupling is +1", 0.5, [0.0, 1.0]),
        Key { name: "samples", summary: "draws of the couplings in a run", domain: Domain::Whole(32) },
        Key { name: "replicas", summary: "systems with each draw at each temperature", domain: Domain::Whole(2) },
        choice("shared_random", "switch that gives 32 samples one random number", &["false", "true"]),
        LADDER,
        SWAP_EVERY,
        SWAPS,
        PACKING,
    ],
    schemes: &[CHECKERBOARD, ALL_AT_ONCE],
    observables: &["energy", "magnetisation", "abs_overlap", "link_overlap", "swap_rate", "round_trips"],
    equilibrium_checks: &["energy", "local-field", "independence"],
    ..FAMILY
};
