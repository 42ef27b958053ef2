//! The vapour over a slab that fills half the box, at three strengths of the bond, and the fit c₀ e^(−B eps) to it.
//!
//! Two measures are fitted. The odds that a site with no occupied neighbour is occupied have c₀ = 1 and B = 6 exactly,
//! in equilibrium. The vapour's density also counts small clusters, and only tends to that as eps grows. Both are
//! judged against a scheme with the true kinetics, which needs no equilibrium.

use super::{Case, clusters};
use crate::{Ensemble, Estimator, Quantity, Study, Value};

/// The weakest bond of the scan is the case's, but no weaker than this: the gas separates only above 0.41.
const WEAKEST: f64 = 0.6;
const SCAN: [(&str, f64); 3] = [("odds_at_weakest", 1.0), ("odds_at_middle", 1.25), ("odds_at_strongest", 1.5)];
const SNAPSHOTS: u64 = 48;
/// For each bond: the numerator and the denominator of the odds, and then of the density.
const FEATURES: usize = 4;

/// The least-squares ln c₀ and B of the ratio whose numerator is that `feature`.
fn fit(bonds: [f64; 3], feature: usize, mean: &[f64]) -> (f64, f64) {
    let logs = [0, 1, 2].map(|bond| libm::log(mean[FEATURES * bond + feature] / mean[FEATURES * bond + feature + 1]));
    // The bonds are evenly spaced.
    let slope = (logs[0] - logs[2]) / (bonds[2] - bonds[0]);
    (logs.iter().sum::<f64>() / 3.0 + slope * bonds[1], slope)
}

pub(super) fn study(case: &Case, until: Option<u64>) -> Study {
    let (geometry, weakest) = (case.geometry, case.params.real("eps").clamp(WEAKEST, 10.0));
    let (bonds, until) =
        (SCAN.map(|(_, factor)| factor * weakest), until.unwrap_or(2 * u64::from(geometry.layers()).pow(2)));
    let part = |estimator, resolution| Quantity::relative("solubility", estimator, until, resolution);
    let odds = SCAN.iter().enumerate().map(|(bond, (name, _))| {
        part(Estimator::derived(name, move |mean| mean[FEATURES * bond] / mean[FEATURES * bond + 1]), 0.1)
    });
    let fits = [(0, "c0_of_odds", "B_of_odds"), (2, "c0", "B")].into_iter().flat_map(|(feature, factor, slope)| {
        [
            part(Estimator::derived(factor, move |mean| libm::exp(fit(bonds, feature, mean).0)), 0.4),
            part(Estimator::derived(slope, move |mean| fit(bonds, feature, mean).1), 0.1),
        ]
    });
    // Whole sweeps, from a quarter of the time on.
    let mut times: Vec<u64> =
        (0..SNAPSHOTS).rev().map(|back| (until - back * until / (4 * SNAPSHOTS / 3)) & !1).collect();
    times.dedup();
    let measure = move |ensemble: &mut dyn Ensemble| {
        let mut sums = Vec::new();
        ensemble.snapshots(&times, &mut |_, bits| {
            let found = bits.map_runs(|run| {
                let (census, clusters) = (geometry.census(bits, run), clusters::of(geometry, bits, None, run));
                [census.dissolved, census.void, clusters.vapour, clusters.open_sites]
            });
            sums.resize(FEATURES * found.len(), 0.0);
            sums.iter_mut().zip(found.as_flattened()).for_each(|(sum, count)| *sum += count);
        })?;
        Ok(sums)
    };
    let variant = |eps| {
        vec![
            ("start", Value::Choice("slab100")),
            ("c", Value::Real(0.5)),
            ("eps", Value::Real(eps)),
            ("inert", Value::Real(0.0)),
            ("attracting", Value::Real(0.0)),
        ]
    };
    Study {
        variants: bonds.map(variant).into(),
        ..Study::new(until, case.scheme.reference(), odds.chain(fits).collect(), measure)
    }
}
