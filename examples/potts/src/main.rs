//! A model of your own: the three-state Potts ferromagnet, E = −Σ δ(s, s′), under Metropolis' rule.
//!
//!     cargo run --release -p potts -- check --model potts --set T=1.2

use std::process::ExitCode;

use spincheck::kernels::Word;
use spincheck::kernels::grid::Relabel;
use spincheck::kernels::rule::Neighbours;
use spincheck::models::{Domain, Estimator, Key, LatticeModel, Params, Truth};

#[derive(Clone)]
struct Potts {
    /// The Boltzmann weight of a site with each number of like neighbours.
    weights: [f64; 5],
    /// A planted fault, for the check to catch: it raises the chance of each costly change by this share.
    slip: f64,
}

/// The rule is written once, over `Word`, and becomes scalar code, SIMD, WGSL and CUDA.
impl Relabel<2> for Potts {
    const STATES: u32 = 3;

    /// A change in class n breaks n − 4 more bonds than it makes.
    fn chances(&self) -> Vec<f64> {
        let costly = self.weights[1..].iter().map(|weight| (1.0 + self.slip) / weight);
        [1.0; 5].into_iter().chain(costly).collect()
    }

    #[inline(always)]
    fn class<W: Word>(&self, old: W, new: W, neighbours: Neighbours<W, 2>) -> W {
        let mut class = old.splat(4);
        for &neighbour in neighbours.as_flattened() {
            class = (neighbour ^ old).if_zero(class + 1, (neighbour ^ new).if_zero(class - 1, class));
        }
        class
    }
}

impl LatticeModel for Potts {
    const NAME: &str = "potts";
    const SUMMARY: &str = "three-state Potts ferromagnet on a periodic square lattice";
    const KEYS: &[Key] = &[
        Key { name: "T", summary: "temperature", domain: Domain::Real { default: 1.2, min: 0.1, max: 1e3 } },
        Key { name: "slip", summary: "planted fault", domain: Domain::Real { default: 0.0, min: 0.0, max: 1.0 } },
    ];
    const OBSERVABLES: &[&str] = &["energy", "local_energy"];
    const CHECKS: &[&str] = &["local-energy"];

    fn new(params: &Params) -> Self {
        let weights = std::array::from_fn(|like| (like as f64 / params.real("T")).exp());
        Self { weights, slip: params.real("slip") }
    }

    /// The site's half of its bonds, and the Boltzmann mean of that among these neighbours.
    fn measure(&self, label: u32, neighbours: Neighbours<u32, 2>, terms: &mut [f64]) {
        let like = |state| neighbours.as_flattened().iter().filter(|&&other| other == state).count();
        let (mut total, mut bonds) = (0.0, 0.0);
        for like in (0..Self::STATES).map(like) {
            total += self.weights[like];
            bonds += self.weights[like] * like as f64;
        }
        terms.copy_from_slice(&[-0.5 * like(label) as f64, -0.5 * bonds / total]);
    }

    /// In equilibrium those two have the same mean, at any size.
    fn truths(&self, _: [u32; 2]) -> Vec<Truth> {
        vec![Truth {
            estimator: Estimator::derived("local-energy", |mean| mean[0] / mean[1]),
            exact: 1.0,
            source: "the Boltzmann law of a site, given its neighbours",
            resolution: 0.01,
            bracketed: false,
        }]
    }
}

fn main() -> spincheck::Result<ExitCode> {
    spincheck::register_model(Potts::model())?;
    Ok(spincheck::cli::main())
}

#[test]
fn the_rule_keeps_the_boltzmann_law_and_a_slip_is_caught() -> spincheck::Result<()> {
    use spincheck::{assert_verdict, reports::Verdict};

    spincheck::register_model(Potts::model())?;
    let case = "--model potts --size 8 --check local-energy --runs 64 --until 2000 --seed 1";
    assert_verdict(case, Verdict::Pass);
    assert_verdict(&format!("{case} --set slip=0.02"), Verdict::Biased);
    assert_verdict("--model potts --size 20 --check state-hash --seed 1", Verdict::Pass);
    assert_verdict("--model potts --scheme tiled:tile=8 --check relaxation --seed 1", Verdict::Biased);
    Ok(())
}
