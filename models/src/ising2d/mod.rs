//! The Ising ferromagnet on a periodic square lattice: E = −Σ s·s′ − h Σ s, with J = 1 and k = 1.

pub mod kaufman;
mod kinetics;
mod measure;
mod rule;
pub(crate) mod serial;

use spincheck_kernels::Result;
use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::Scheme::Sequential;
use spincheck_kernels::lattice::Scheme::Checkerboard;
use spincheck_kernels::oracle::{Order, Outline, check_cost};
use spincheck_kernels::rng::Rng;
use spincheck_kernels::rule::Rule;

use crate::schemes::{self, Scheme};
use crate::sites::Systems;
use crate::spins::{Family, about};
use crate::{
    About, Domain, Ensemble, Enumerated, Enumeration, Equilibrium, Estimator, Facts, Field, Key, Model, Params, Setup,
    Study,
};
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
        about::dimension(2),
        about::LADDER,
        about::SWAP_EVERY,
        about::SWAPS,
    ],
    schemes: &[
        schemes::CHECKERBOARD,
        schemes::EXACT,
        schemes::SEQUENTIAL,
        schemes::TILED,
        schemes::DEAD_BORDER,
        schemes::TWO_LAYER,
        schemes::ALL_AT_ONCE,
        schemes::STALE_HALO,
    ],
    holes: &[
        ("--scheme two-colours", "without diagonal bonds, that is checkerboard"),
        (
            "stale-halo or --rng, with dim or temperatures",
            "those cases have no slabs, and draw their numbers by address",
        ),
    ],
    observables: measure::OBSERVABLES,
    field: Field::Spins,
    random_start: Some(("start", "hot")),
    equilibrium_checks: &["energy", "specific-heat", "local-field"],
    kinetic_checks: &["relaxation", "spin-autocorrelation", "seam", "chain-decay"],
    is_enumerable: true,
    power_laws: &[],
};

impl Model for Ising2d {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        if params.wholes("dim") != [2] || !params.reals("temperatures").is_empty() {
            return Family(&ABOUT, [0; 2]).configure(size, runs, params, scheme);
        }
        let size = schemes::square(size)?;
        let physics = Physics {
            size,
            temperature: params.real("T"),
            field: params.real("h"),
            heat_bath: params.is("rule", "heat-bath"),
        };
        let scheme = Scheme::parse(
            scheme.unwrap_or(if physics.traps_checkerboard() { "sequential" } else { "checkerboard" }),
            &ABOUT,
        )?;
        Ok(Box::new(Case { physics, systems: Systems::new(size, runs, scheme, params.is("start", "hot"))? }))
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        schemes::default_size(scheme, &ABOUT, if large { 4096 } else { 16 }, 256)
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
    systems: Systems,
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let Self { physics, systems } = *self;
        let facts = systems.facts(&Flip::<9, 7>(physics).chances());
        let is_trapped = systems.scheme == Scheme::Colours(Checkerboard) && physics.traps_checkerboard();
        let trap = is_trapped.then_some("checkerboard Metropolis is not ergodic, which biases results at an edge of 4");
        Facts {
            known_flaw: facts.known_flaw.or(trap),
            // Colours promise equilibrium only, and `sequential` is what kinetics are judged against.
            claims_kinetics: systems.scheme.picks().is_some_and(|scheme| !matches!(scheme, Sequential(_))),
            observables: measure::OBSERVABLES.iter().map(|&name| name.into()).collect(),
            moments: measure::MOMENTS,
            ..facts
        }
    }

    fn start(&self, engine: Engine, rng: Rng, parts: u32) -> Result<Box<dyn Ensemble>> {
        let Self { physics, systems } = *self;
        let sites = match physics {
            Physics { field: 0.0, heat_bath: false, .. } => systems.start(Flip::<1, 3>(physics), engine, rng, parts),
            Physics { field: 0.0, .. } => systems.start(Flip::<4, 3>(physics), engine, rng, parts),
            _ => systems.start(Flip::<9, 7>(physics), engine, rng, parts),
        };
        Ok(Box::new(Running { physics, runs: systems.runs as usize, sites: sites? }))
    }

    fn averages(&self) -> Vec<Estimator> {
        self.physics.averages()
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        Some(self.physics.equilibrium())
    }

    fn studies(&self, _: &[&str], _: Option<u64>) -> Result<Vec<Study>> {
        Ok(kinetics::studies(self.systems))
    }

    fn objection(&self, check: &str, _: bool) -> Option<&'static str> {
        (check == "chain-decay").then_some("it takes dim=1")
    }

    /// The planted faults of colour sweeps are held to the checkerboard that they pose as.
    fn enumeration(&self, work: f64) -> Result<Enumeration> {
        let Self { physics, systems } = *self;
        check_cost(physics.reduced(8.0 + 2.0 * physics.field.abs()))?;
        let outline =
            Outline::of_flips(physics.size, systems.scheme.picks().map_or(Order::Colours, Order::Picks), work)?;
        Ok(Box::new(move |host| {
            let chain = outline.flipping(Flip::<9, 7>(physics), host);
            let log_weight = |state| {
                let down: u32 = chain.states().run(state).iter().map(|word| word.count_ones()).sum();
                -physics
                    .reduced(2.0 * (kinetics::unlike_bonds(chain.states(), state) + physics.field * f64::from(down)))
            };
            Enumerated { log_weights: chain.states().map_runs(log_weight), chain }
        }))
    }
}
