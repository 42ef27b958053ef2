//! The keys and the schemes of each member of the family.

use crate::schemes::{self, ALL_AT_ONCE, CHECKERBOARD, DEAD_BORDER, EXACT, SEQUENTIAL, TILED};
use crate::{About, Domain, Field, Key};

const fn real(name: &'static str, summary: &'static str, default: f64, [min, max]: [f64; 2]) -> Key {
    Key { name, summary, domain: Domain::Real { default, min, max } }
}

const fn choice(name: &'static str, summary: &'static str, choices: &'static [&'static str]) -> Key {
    Key { name, summary, domain: Domain::Choice(choices) }
}

const fn whole(name: &'static str, summary: &'static str, default: u32) -> Key {
    Key { name, summary, domain: Domain::Whole(default) }
}

const fn temperature(default: f64) -> Key {
    real("T", "temperature", default, [0.0, 1e9])
}

pub(crate) const fn dimension(default: u32) -> Key {
    whole("dim", "dimension, up to 3", default)
}

const fn crowd([samples, replicas]: [u32; 2]) -> [Key; 2] {
    [
        whole("samples", "draws of the couplings in a run", samples),
        whole("replicas", "systems with each draw at each temperature", replicas),
    ]
}

const fn couplings(choices: &'static [&'static str]) -> Key {
    Key { name: "couplings", summary: "source of the couplings", domain: Domain::Bonds(choices) }
}

const FIELD: Key = real("h", "field", 0.0, [-1e6, 1e6]);
const RULE: Key = choice("rule", "update rule", &["metropolis", "heat-bath"]);
const START: Key = choice("start", "initial state", &["hot", "cold"]);
pub(crate) const LADDER: Key =
    Key { name: "temperatures", summary: "ladder for parallel tempering, in place of T", domain: Domain::Ladder };
pub(crate) const SWAP_EVERY: Key = whole("swap_every", "sweeps between swaps of temperature", 16);
pub(crate) const SWAPS: Key = choice("swaps", "rule for swaps (always is a planted fault)", &["metropolis", "always"]);
const PACKING: Key =
    choice("packing", "samples in a word, whose other bits are far sites", &["auto", "1", "2", "4", "8", "16", "32"]);

const NO_DIAGONALS: (&str, &str) = ("--scheme two-colours", "without diagonal bonds, that is checkerboard");
const NO_HALOS: (&str, &str) = ("--scheme stale-halo", "its systems are not cut into slabs; ising2d has that fault");
const COUNTER_ONLY: &str = "sites draw their numbers by address, so only Philox serves, in any number of rounds";

const FAMILY: About = About {
    name: "",
    summary: "",
    unit: "spin",
    keys: &[],
    schemes: &[CHECKERBOARD, EXACT, SEQUENTIAL, TILED, DEAD_BORDER, schemes::TWO_LAYER_IN_3D, ALL_AT_ONCE],
    holes: &[],
    observables: &[],
    field: Field::Spins,
    random_start: Some(("start", "hot")),
    equilibrium_checks: &["energy", "local-field"],
    kinetic_checks: &["relaxation"],
    is_enumerable: false,
    power_laws: &[],
};

pub(super) static FERROMAGNET: About = About {
    name: "ising3d",
    summary: "Ising ferromagnet on a periodic cubic lattice",
    keys: &[temperature(4.5115), FIELD, RULE, START, dimension(3), LADDER, SWAP_EVERY, SWAPS, PACKING],
    holes: &[NO_DIAGONALS, NO_HALOS, ("packing, with picked sites", "a word then holds a row of one system")],
    observables: &["energy", "magnetisation", "abs_magnetisation", "swap_rate", "round_trips"],
    kinetic_checks: &["relaxation", "chain-decay"],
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
    schemes: &[
        schemes::FOUR_COLOURS,
        EXACT,
        SEQUENTIAL,
        TILED,
        DEAD_BORDER,
        schemes::TWO_LAYER,
        schemes::TWO_COLOURS,
        ALL_AT_ONCE,
    ],
    holes: &[
        NO_HALOS,
        ("packing, with picked sites", "each system picks its own"),
        ("--rng, with picked sites", COUNTER_ONLY),
    ],
    observables: &["energy", "magnetisation", "stripe", "row_shifted", "swap_rate", "round_trips"],
    ..FAMILY
};

const GLASSY: About = About {
    observables: &["energy", "magnetisation", "abs_overlap", "link_overlap", "swap_rate", "round_trips"],
    ..FAMILY
};

pub(super) static SIGN_GLASS: About = About {
    name: "ea-pmj",
    summary: "Edwards–Anderson spin glass on a periodic cubic lattice, with couplings of ±1",
    keys: &[
        temperature(1.102),
        FIELD,
        RULE,
        START,
        real("p", "chance that a coupling is +1", 0.5, [0.0, 1.0]),
        crowd([32, 2])[0],
        crowd([32, 2])[1],
        couplings(&["random"]),
        choice("shared_random", "switch that gives 32 samples one random number", &["false", "true"]),
        dimension(3),
        LADDER,
        SWAP_EVERY,
        SWAPS,
        PACKING,
    ],
    holes: &[
        NO_DIAGONALS,
        NO_HALOS,
        ("packing or shared_random, with picked sites", "each system picks its own"),
        ("--rng, with picked sites or dim below 3", COUNTER_ONLY),
    ],
    equilibrium_checks: &["energy", "sample-energy", "local-field", "independence"],
    ..GLASSY
};

pub(super) static GAUSSIAN_GLASS: About = About {
    name: "ea-gauss",
    summary: "Edwards–Anderson spin glass on a periodic cubic lattice, with Gaussian couplings",
    keys: &[
        temperature(0.95),
        FIELD,
        RULE,
        START,
        crowd([32, 2])[0],
        crowd([32, 2])[1],
        couplings(&["random"]),
        dimension(3),
        LADDER,
        SWAP_EVERY,
        SWAPS,
    ],
    holes: &[NO_DIAGONALS, NO_HALOS, ("--rng", COUNTER_ONLY)],
    equilibrium_checks: &["link-overlap", "sample-energy", "local-field"],
    ..GLASSY
};

pub(super) static HEISENBERG: About = About {
    name: "heisenberg",
    summary: "Unit vectors on a periodic cubic lattice: a ferromagnet, or a glass",
    keys: &[
        temperature(1.443),
        couplings(&["ferro", "gauss"]),
        choice(
            "rule",
            "update rule (over-relaxation alone keeps the energy)",
            &["metropolis", "heat-bath", "over-relaxation"],
        ),
        choice("precision", "floating point", &["f32", "f64"]),
        FIELD,
        START,
        Key { name: "over_relax", summary: "sweeps of over-relaxation after each sweep", domain: Domain::Count(64) },
        crowd([1, 1])[0],
        crowd([1, 1])[1],
        dimension(3),
        LADDER,
        SWAP_EVERY,
        SWAPS,
    ],
    holes: &[
        NO_DIAGONALS,
        NO_HALOS,
        ("over_relax, with picked sites", "its sweeps by colour would undo the kinetics that picking is for"),
        ("precision=f64, on some adapters", "Metal has no double precision, nor has --portable"),
        ("--rng", COUNTER_ONLY),
    ],
    observables: &[
        "energy",
        "magnetisation",
        "abs_magnetisation",
        "abs_overlap",
        "link_overlap",
        "swap_rate",
        "round_trips",
    ],
    field: Field::Vectors,
    equilibrium_checks: &["energy", "link-overlap", "local-field"],
    kinetic_checks: &["relaxation", "over-relaxation"],
    ..FAMILY
};
