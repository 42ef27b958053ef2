//! Small serial simulations with exact results, which any stream of words can drive: tests of those words.

use crate::ising2d::serial::{Method, Spins};
use crate::kpz::serial::{Bits, Deposition};
use crate::walk::Walks;
use crate::{Estimator, Truth};

/// Such a simulation, under way.
pub trait Assay: Send {
    /// Goes on as far as these words surely last. Gives a count of measurements, and two sums over them.
    fn take(&mut self, words: &[u32]) -> [f64; 3];

    /// What the means of those three must come to.
    fn truths(&self) -> [Truth; 2];

    /// Whether it takes a word from each stream in turn, or else many in a row from one.
    fn reads_across(&self) -> bool {
        false
    }
}

/// Every assay, at its start.
pub fn assays() -> Vec<Box<dyn Assay>> {
    vec![
        Box::new(Spins::new(Method::Wolff)),
        Box::new(Spins::new(Method::Metropolis)),
        Box::new(Walks),
        Box::new(Deposition::new(Bits::Highest)),
        Box::new(Deposition::new(Bits::Lowest)),
    ]
}

/// The truths of an assay whose two sums are plain ones: their names, exact means, spans and resolutions.
pub(crate) fn of_means(source: &'static str, known: [(&'static str, f64, f64, f64); 2]) -> [Truth; 2] {
    std::array::from_fn(|sum| {
        let (name, exact, span, resolution) = known[sum];
        let estimator = Estimator { span, ..Estimator::derived(name, move |mean| mean[1 + sum] / mean[0]) };
        Truth { estimator, exact, source, resolution, bracketed: false }
    })
}
