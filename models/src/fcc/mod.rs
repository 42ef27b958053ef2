//! Kinetic Monte Carlo of a lattice gas: particles on the fcc sites of a cubic grid, with an energy of −eps kT for each
//! bond. A particle hops to an empty neighbour by Metropolis' rule, and ions may knock it further (Kelling, Ódor, Heinig
//! and Gemming, "Efficient large scale simulation of stochastic lattice models on GPUs", 2015).

mod balance;
mod clusters;
mod geometry;
mod measure;
mod recoil;
mod rule;
mod solubility;
mod start;
mod structure;
mod studies;

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::{self, Grid};
use spincheck_kernels::oracle::{Outline, check_cost};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::{Bits, Error, Result};

use crate::schemes::{self, Scheme};
use crate::sites::Sites;
use crate::{
    About, Domain, Ensemble, Enumerated, Enumeration, Equilibrium, Estimator, Facts, Field, Key, Model, Params,
    PowerLaw, Setup, Study,
};
use geometry::Geometry;
use measure::Running;
use start::Start;

/// The model.
pub struct FccKmc;

const fn real(name: &'static str, summary: &'static str, default: f64, [min, max]: [f64; 2]) -> Key {
    Key { name, summary, domain: Domain::Real { default, min, max } }
}

const fn choice(name: &'static str, summary: &'static str, choices: &'static [&'static str]) -> Key {
    Key { name, summary, domain: Domain::Choice(choices) }
}

static ABOUT: About = About {
    name: "fcc-kmc",
    summary: "kinetic Metropolis lattice gas on a periodic fcc lattice, with recoil mixing",
    unit: "attempt",
    keys: &[
        real("eps", "strength of a bond in kT", 0.3, [-20.0, 20.0]),
        real("c", "share of sites with a particle", 0.3, [0.0, 1.0]),
        choice("move", "kind of move", &["exchange", "particle"]),
        choice("start", "initial state", &["random", "slab100", "slab111", "spheres"]),
        real("radius", "mean radius of the spheres", 8.0, [1.0, 1024.0]),
        real("inert", "share of sites that stay empty", 0.0, [0.0, 1.0]),
        real("attracting", "share of sites that stay occupied", 0.0, [0.0, 1.0]),
        real("grain", "radius of each group of such sites", 0.0, [0.0, 1024.0]),
        real("recoil", "rate of ballistic jumps", 0.0, [0.0, 0.01]),
        real("lambda", "decay length of their range", 2.0, [0.1, 1e6]),
        real("r_max", "longest jump", 8.0, [2.0, 32.0]),
        choice("filter", "fate of jumps that could collide (drop is a planted fault)", &["defer", "drop"]),
        choice("thermal", "switch for the hops", &["on", "off"]),
        Key { name: "dim", summary: "dimension (1 makes a ring)", domain: Domain::Whole(3) },
    ],
    schemes: &[
        schemes::EXACT,
        schemes::SEQUENTIAL,
        schemes::TILED,
        schemes::DEAD_BORDER,
        schemes::TWO_LAYER_IN_3D,
        schemes::LOST_HALO,
    ],
    holes: &[("--scheme checkerboard", "a hop changes two sites, and reads the neighbours of both")],
    observables: &measure::OBSERVABLES,
    field: Field::Kinds(measure::KINDS),
    random_start: Some(("start", "random")),
    equilibrium_checks: &[],
    kinetic_checks: &[
        "conservation",
        "seam",
        "attempt-rate",
        "detailed-balance",
        "diffusion",
        "coarsening",
        "solubility",
        "recoil",
    ],
    is_enumerable: true,
    power_laws: &[PowerLaw { name: "coarsening", observable: measure::DOMAIN_LENGTH, factor: 1.0 }],
};

impl Model for FccKmc {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        let (geometry, scheme) =
            (Geometry::new(size, params.wholes("dim")[0])?, Scheme::parse(scheme.unwrap_or("exact"), &ABOUT)?);
        let case = Case { geometry, runs, scheme, start: Start::of(params), params: params.clone() };
        case.picks().check_size(geometry.edges(), case.stencil())?;
        let (recoil, shortest) = (params.real("recoil"), geometry.edges().iter().copied().min().unwrap_or_default());
        let faults = [
            (
                params.real("c") + case.fixed_share() > 1.0,
                "c, inert and attracting add up to more than 1; lower one of them",
            ),
            (
                geometry.is_ring() && (recoil > 0.0 || case.start != Start::Random),
                "a ring takes neither recoil nor a start other than random",
            ),
            (
                recoil > 0.0 && recoil < recoil::SMALLEST_RATE,
                "so rare a jump cannot be drawn precisely; use recoil=0, or 1e-6 and more",
            ),
            (
                recoil > 0.0 && params.real("r_max") > shortest.into(),
                "a jump may be no longer than an edge; lower r_max, or raise --size",
            ),
            (
                matches!(case.start, Start::Slab { .. }) && !(1..case.layers() as usize).contains(&case.slab().len()),
                "the slab would have no layer, or fill the box; change c, or raise --size",
            ),
            (
                case.start == Start::Slab { diagonal: true } && geometry.size != [shortest; 3],
                "slab111 needs a cube; write the size as N",
            ),
        ];
        match faults.into_iter().find(|(applies, _)| *applies) {
            Some((_, fault)) => Err(Error::Input(fault.into())),
            None => Ok(Box::new(case)),
        }
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        schemes::default_size(scheme, &ABOUT, if large { 256 } else { 32 }, 0)
    }
}

#[derive(Clone)]
struct Case {
    geometry: Geometry,
    runs: u32,
    scheme: Scheme,
    start: Start,
    params: Params,
}

impl Case {
    fn picks(&self) -> grid::Scheme {
        self.scheme.picks().expect("every scheme of this model picks sites")
    }

    fn fixed_share(&self) -> f64 {
        self.params.real("inert") + self.params.real("attracting")
    }

    /// The sites that a key's share comes to.
    fn count(&self, key: &str) -> u64 {
        (self.params.real(key) * self.geometry.sites()).round() as u64
    }

    fn spec<const D: usize>(&self, rng: Rng) -> grid::Spec<D> {
        let size = std::array::from_fn(|axis| self.geometry.size[axis]);
        grid::Spec { size, runs: self.runs, scheme: self.picks(), stencil: self.stencil(), rng }
    }

    fn enumeration_in<const D: usize>(&self, work: f64) -> Result<Enumeration> {
        let outline = Outline::of_swaps(self.spec::<D>(Rng::philox(Seed(0))), self.count("c"), work)?;
        let (gas, geometry, eps) = (self.gas(), self.geometry, self.params.real("eps"));
        // A hop breaks bonds to the other particles, or makes them with the other holes.
        let others = (self.count("c") as f64).min(geometry.sites() - self.count("c") as f64) - 1.0;
        check_cost(eps.abs() * others.min(if geometry.is_ring() { 1.0 } else { 7.0 }))?;
        Ok(Box::new(move |host| {
            let chain = outline.swapping(&gas, host);
            let log_weight = |state| eps * geometry.census(chain.states(), state).bonds;
            Enumerated { log_weights: chain.states().map_runs(log_weight), chain }
        }))
    }
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let (unit, range) = (self.picks().period(self.stencil()), self.params.real("r_max").ceil() as u32);
        let has_jumps = self.params.real("recoil") > 0.0;
        let facts =
            self.scheme.facts(self.geometry.edges(), if has_jumps { range.next_multiple_of(unit) } else { unit });
        let (workers, random_words_per_update) = match self.geometry.is_ring() {
            true => (
                self.spec::<1>(Rng::philox(Seed(0))).workers(),
                self.spec::<1>(Rng::philox(Seed(0))).random_words_per_update(&[0.5]),
            ),
            false => (
                self.spec::<3>(Rng::philox(Seed(0))).workers(),
                self.spec::<3>(Rng::philox(Seed(0))).random_words_per_update(&[0.5]),
            ),
        };
        let drops = has_jumps && self.params.is("filter", "drop") && self.scheme.tile().is_some();
        let profile = self.layers() as usize;
        Facts {
            known_flaw: drops.then_some("this filter is a planted fault, and loses jumps").or(facts.known_flaw),
            sites: self.geometry.sites(),
            updates_per_step: self.geometry.sites() / f64::from(self.stencil().span()),
            random_words_per_update,
            proof: (2, 2f64.powi(21)),
            workers,
            observables: measure::OBSERVABLES.map(String::from).into(),
            moments: measure::OBSERVABLES.len() + profile,
            profile,
            ..facts
        }
    }

    fn start(&self, engine: Engine, rng: Rng, _: u32) -> Result<Box<dyn Ensemble>> {
        let (mut fixed, mut occupied) = (None, Vec::new());
        let fill = |empty: Bits| {
            let (sites, marks) = start::fill(self, rng.seed, empty);
            (fixed, occupied) = (marks.clone(), measure::occupied(&sites));
            (sites, marks)
        };
        let grid = match self.geometry.is_ring() {
            true => Grid::of_swaps::<1>(&self.gas(), self.spec(rng), fill, engine),
            false => Grid::of_swaps::<3>(&self.gas(), self.spec(rng), fill, engine),
        };
        Ok(Box::new(Running { sites: Sites::Picks(grid?), case: self.clone(), rng, fixed, occupied }))
    }

    /// The steady state, if enough is discarded.
    fn averages(&self) -> Vec<Estimator> {
        measure::OBSERVABLES
            .iter()
            .enumerate()
            .map(|(moment, name)| Estimator::plain(name, moment, f64::INFINITY))
            .collect()
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        None
    }

    fn studies(&self, _: &[&str], until: Option<u64>) -> Result<Vec<Study>> {
        studies::of(self, until)
    }

    fn objection(&self, check: &str, named: bool) -> Option<&'static str> {
        let (particles, sites) = (self.count("c"), self.geometry.sites() as u64);
        let is_still = self.params.is("thermal", "off")
            || particles == 0
            || particles + self.count("inert") + self.count("attracting") >= sites;
        match check {
            "conservation" => None,
            _ if self.geometry.is_ring() => Some("a ring has only conservation and transition-matrix"),
            "recoil" => (self.params.real("recoil") == 0.0).then_some("it needs recoil above 0"),
            "attempt-rate" => None,
            _ if is_still => Some("no particle can hop"),
            "solubility" => (!named).then_some("it is slow, and runs only when named"),
            _ => None,
        }
    }

    fn enumeration(&self, work: f64) -> Result<Enumeration> {
        if self.params.real("recoil") > 0.0 || self.fixed_share() > 0.0 || self.params.is("thermal", "off") {
            return Err(Error::Input("it takes thermal hops alone, with no recoil and no fixed sites".into()));
        } else if self.start != Start::Random || self.scheme == Scheme::LostHalo {
            return Err(Error::Input("it takes a random start, and a scheme that keeps the particles".into()));
        }
        if self.geometry.is_ring() { self.enumeration_in::<1>(work) } else { self.enumeration_in::<3>(work) }
    }
}
