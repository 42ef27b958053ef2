//! What the built-in generators are known for.

use spincheck_kernels::rng::Algorithm;

/// The tests that one stream fails within the default number of words.
pub fn known_failures(algorithm: Algorithm) -> &'static [&'static str] {
    match algorithm {
        Algorithm::Philox | Algorithm::Philox7 | Algorithm::Lcg64 | Algorithm::Xoshiro256 => &[],
        Algorithm::Mt19937 => &["linear-complexity"],
        Algorithm::TinyMt32 | Algorithm::Xorwow => &["matrix-rank", "linear-complexity"],
        Algorithm::ParisiRapuano => &["gap", "matrix-rank", "linear-complexity"],
        Algorithm::R250 => &["matrix-rank", "linear-complexity", "wolff-specific-heat"],
        Algorithm::Lcg32 => {
            &["repeats", "serial", "birthday-spacings", "matrix-rank", "linear-complexity", "hamming-weight"]
        }
        Algorithm::Randu => &[
            "bit-frequency",
            "repeats",
            "serial",
            "gap",
            "birthday-spacings",
            "matrix-rank",
            "linear-complexity",
            "hamming-weight",
        ],
        Algorithm::Philox4 => {
            &["repeats", "gap", "birthday-spacings", "hamming-weight", "wolff-energy", "wolff-specific-heat"]
        }
    }
}
