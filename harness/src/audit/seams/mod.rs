//! The search for seams: lines of sites, at even distances, that differ from those around them.
//!
//! Sound runs on a periodic lattice are the same everywhere on average, whatever their model and whether or not they
//! have relaxed, unless they order or began with a pattern. So no reference is needed. But a tiling whose origin moves
//! leaves no such trace.

mod combs;
mod dead;
mod doubts;
mod errors;
mod findings;
mod ledger;
mod lines;
mod picture;
mod search;
mod verdict;
mod wording;

use super::order::Pattern;
use super::sites::{Census, Feature, MAX_KINDS, Sites};
pub use findings::Terms;
use ledger::Ledger;

/// All that the search keeps of the frames.
#[derive(Default)]
pub struct Seams {
    ledgers: Vec<Ledger>,
    /// The values so far, or one more than are told apart.
    kinds: Vec<f32>,
    /// The last frame, its run, and its number in that.
    before: Vec<f32>,
    place: Option<(usize, usize)>,
    first: Pattern,
    pub mean: Pattern,
}

impl Seams {
    pub fn add(&mut self, sites: &mut Sites, run: usize, values: &[f32], census: &Census) {
        let frame = self.place.filter(|place| place.0 == run).map_or(0, |place| place.1 + 1);
        if self.place.replace((run, frame)).is_none() {
            self.first.add(values, census, sites.count);
        }
        self.mean.add(values, census, sites.count);
        for (kind, _) in census.kinds.iter().flatten() {
            if !self.kinds.contains(kind) && self.kinds.len() <= MAX_KINDS {
                self.kinds.push(*kind);
            }
        }
        if census.kinds.is_none() || self.kinds.len() > MAX_KINDS {
            self.kinds.resize(MAX_KINDS + 1, 0.0);
            self.ledgers.retain(|ledger| !matches!(ledger.feature, Feature::Kind(_)));
        }
        let kinds = self.kinds.iter().filter(|_| self.kinds.len() <= MAX_KINDS).map(|&kind| Feature::Kind(kind));
        let graded = [Feature::Value, Feature::Jump, Feature::Pits, Feature::Peaks];
        let features = kinds
            .chain(sites.steps.clone().into_iter().map(Feature::Unlike))
            .chain((frame > 0).then_some(Feature::Changed))
            .chain(graded.into_iter().filter(|_| self.kinds.len() > 2));
        for feature in features {
            let at = self.ledgers.iter().position(|ledger| ledger.feature == feature).unwrap_or_else(|| {
                self.ledgers.push(Ledger::new(feature, sites.lattice.size));
                self.ledgers.len() - 1
            });
            self.ledgers[at].enter(run, frame, |sums| sites.add(feature, [values, &self.before], census, sums));
        }
        values.clone_into(&mut self.before);
    }

    fn ledger(&self, feature: Feature) -> Option<&Ledger> {
        self.ledgers.iter().find(|ledger| ledger.feature == feature)
    }
}
