//! What the built-in generators are known for.

use spincheck_kernels::rng::{Algorithm, Rng, Seeding};
use spincheck_reports::Group;

/// Why no simulation should use it, if that is so.
pub fn flaw(rng: Rng) -> Option<&'static str> {
    match (rng.algorithm, rng.seeding) {
        (Algorithm::Randu | Algorithm::R250 | Algorithm::Philox4 | Algorithm::Lcg32, _) => {
            Some("this generator is known to be bad, and may bias the results; `spincheck rng` shows how")
        }
        (_, Seeding::Distinct) => None,
        _ => Some("this seeding is a known mistake, which makes streams depend on each other"),
    }
}

const LINEAR: &[&str] = &["matrix-rank", "linear-complexity"];
const AXES: &[&str] = &["places", "rows", "runs", "seeds", "times"];
const MODULO: &[&str] = &["kpz-modulo-speed", "kpz-modulo-width"];

/// The tests that it surely fails within the default number of words.
pub fn known_failures(rng: Rng) -> Vec<(Group, &'static str)> {
    let (along, layout, physics): (&[&[_]], &[_], &[&[_]]) = match rng.algorithm {
        Algorithm::Philox | Algorithm::Philox7 | Algorithm::Lcg64 | Algorithm::Xoshiro256 => (&[], &[], &[]),
        Algorithm::Mt19937 => (&[&["linear-complexity"]], &[], &[]),
        Algorithm::TinyMt32 | Algorithm::Xorwow => (&[LINEAR], &[], &[]),
        Algorithm::ParisiRapuano => (&[&["gap"], LINEAR], &[], &[]),
        Algorithm::R250 => (&[LINEAR], &[], &[&["wolff-specific-heat", "walk-side"]]),
        Algorithm::Lcg32 => (&[&["repeats", "serial", "birthday-spacings", "hamming-weight"], LINEAR], AXES, &[MODULO]),
        Algorithm::Randu => (
            &[&["bit-frequency", "repeats", "serial", "gap", "birthday-spacings", "hamming-weight"], LINEAR],
            AXES,
            &[MODULO],
        ),
        Algorithm::Philox4 => (
            &[&["repeats", "gap", "birthday-spacings", "hamming-weight"]],
            AXES,
            &[&["walk-spread", "kpz-speed", "kpz-width"], MODULO],
        ),
    };
    let layout = match rng.seeding {
        Seeding::Distinct => layout,
        Seeding::Consecutive => &["rows"],
        Seeding::Same | Seeding::Shifted | Seeding::SeedPlusRank => &["overlap"],
    };
    let groups = [(Group::Along, along.concat()), (Group::Layout, layout.into()), (Group::Physics, physics.concat())];
    groups.into_iter().flat_map(|(group, names)| names.into_iter().map(move |name| (group, name))).collect()
}
