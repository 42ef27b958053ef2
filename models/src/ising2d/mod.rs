//! The Ising ferromagnet on a periodic square lattice: E = −Σ s·s′ − h Σ s, with J = 1 and k = 1.

pub mod kaufman;
mod measure;
mod rule;

use spincheck_kernels::backend::Engine;
use spincheck_kernels::lattice::{Clock, Lattice, Layout, MAX_SWEEPS, Scheme, Spec};
use spincheck_kernels::rng::Seed;
use spincheck_kernels::{Error, Result};

use crate::{About, Domain, Ensemble, Equilibrium, Estimator, Facts, Key, Model, Params, Setup, schemes};
use measure::Running;
use rule::Flip;

/// The model.
pub struct Ising2d;

static ABOUT: About = About {
    name: "ising2d",
    summary: "Ising ferromagnet on a periodic square lattice",
    unit: "spin",
    keys: &[
        Key { name: "T", summary: "temperature", domain: Domain::Real { default: 2.269, min: 0.0, max: 1e9 } },
        Key { name: "h", summary: "field", domain: Domain::Real { default: 0.0, min: -1e6, max: 1e6 } },
        Key { name: "rule", summary: "update rule", domain: Domain::Choice(&["metropolis", "heat-bath"]) },
        Key { name: "start", summary: "initial state", domain: Domain::Choice(&["hot", "cold"]) },
    ],
    schemes: schemes::LATTICE,
    observables: measure::OBSERVABLES,
    checks: &["energy", "specific-heat", "local-field"],
    large_size: 4096,
    small_size: 16,
};

impl Model for Ising2d {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        let size = match *size {
            [edge] => [edge, edge],
            [width, height] => [width, height],
            _ => return Err(Error::Input("ising2d has two dimensions; write the size as N or NxM".into())),
        };
        let physics = Physics {
            size,
            temperature: params.real("T"),
            field: params.real("h"),
            heat_bath: params.is("rule", "heat-bath"),
        };
        let scheme = match scheme {
            Some(text) => schemes::parse(text)?,
            None if physics.traps_checkerboard() => Scheme::Sequential(Clock::Poisson),
            None => Scheme::Checkerboard,
        };
        scheme.check_size(size)?;
        Ok(Box::new(Case { physics, runs, scheme, hot: params.is("start", "hot") }))
    }
}

#[derive(Clone, Copy)]
struct Physics {
    size: [u32; 2],
    temperature: f64,
    field: f64,
    heat_bath: bool,
}

impl Physics {
    fn sites(&self) -> f64 {
        self.size.iter().copied().map(f64::from).product()
    }

    /// An energy over the temperature, with its limit at T = 0.
    fn reduced(&self, energy: f64) -> f64 {
        if energy == 0.0 { 0.0 } else { energy / self.temperature }
    }

    /// Metropolis always takes a flip that costs nothing, so under `checkerboard` some striped states only ever
    /// cycle among themselves. Their share of the Boltzmann weight shows when an edge is 4.
    fn traps_checkerboard(&self) -> bool {
        !self.heat_bath && self.size.contains(&4)
    }

    /// Sweeps to forget the start: several times the square of the length that has to order. That is the edge,
    /// or above T_c a few correlation lengths, 1/ξ = −ln tanh β − 2β. When it is very hot, Metropolis flips nearly
    /// every spin each sweep, and takes of the order of T sweeps to mix them.
    fn relaxation(&self) -> u64 {
        let beta = self.reduced(1.0);
        let inverse_length = (-libm::log(libm::tanh(beta)) - 2.0 * beta).max(0.0);
        let length = f64::from(self.size[0].max(self.size[1])).min(4.0 / inverse_length);
        (4.0 * (length * length + self.temperature)) as u64 + 100
    }
}

struct Case {
    physics: Physics,
    runs: u32,
    scheme: Scheme,
    hot: bool,
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let Self { physics, runs, scheme, .. } = *self;
        let ([width, height], layout) = (physics.size, Layout::new(physics.size, runs, scheme));
        Facts {
            size: physics.size.into(),
            half_size: (height >= 16).then(|| vec![width, height / 4 * 2]),
            scheme: scheme.to_string(),
            follows: if scheme == Scheme::StaleHalo { Scheme::Checkerboard } else { scheme }.to_string(),
            known_flaw: match scheme {
                Scheme::AllAtOnce | Scheme::StaleHalo => {
                    Some("this scheme is a planted fault, and its results are biased")
                }
                Scheme::Checkerboard if physics.traps_checkerboard() => {
                    Some("checkerboard Metropolis is not ergodic, which biases results at an edge of 4")
                }
                _ => None,
            },
            updates_per_step: physics.sites(),
            random_words_per_update: layout.random_words_per_update(),
            serial: scheme.picks_sites(),
            workers: layout.workers(),
            last_step: MAX_SWEEPS,
            moments: measure::MOMENTS,
        }
    }

    fn start(&self, engine: Engine, seed: Seed, parts: u32) -> Result<Box<dyn Ensemble>> {
        let Self { physics, runs, scheme, hot } = *self;
        let spec = Spec { size: physics.size, runs, scheme, random_start: hot, seed };
        let lattice = match physics {
            Physics { field: 0.0, heat_bath: false, .. } => Lattice::start(Flip::<1, 3>(physics), spec, engine, parts),
            Physics { field: 0.0, .. } => Lattice::start(Flip::<4, 3>(physics), spec, engine, parts),
            _ => Lattice::start(Flip::<9, 7>(physics), spec, engine, parts),
        };
        Ok(Box::new(Running { physics, lattice: lattice? }))
    }

    fn averages(&self) -> Vec<Estimator> {
        self.physics.averages()
    }

    fn equilibrium(&self) -> Equilibrium {
        self.physics.equilibrium()
    }
}
