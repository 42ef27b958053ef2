//! One case of the family, and what follows from it.

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::{self, Stencil};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::spins::Tempering;
use spincheck_kernels::{Error, Result, lattice, magnets};

use super::couplings::Disorder;
use super::measure::{MOMENTS, Meter, SHARERS};
use super::physics::{Kind, Physics, Spin, Update};
use crate::bonds::ahead;
use crate::schemes::Scheme;
use crate::{Agreement, Bond, Crowd, Ensemble, Equilibrium, Estimator, Facts, Params, Setup, Study, Value};

const MAX_REPLICAS: u32 = 1 << 10;
const MAX_SAMPLES: u32 = 1 << 24;
/// Beyond so many times the strongest field, a temperature would leave too few digits for the couplings.
const MAX_HEAT: f64 = 1000.0;
const MAX_ROUNDING: f64 = 1e-5;

/// The fastest traversal that takes a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Traversal {
    /// Bit-sliced colour sweeps.
    Slices,
    /// Picked sites in rows of bits.
    Rows(grid::Scheme),
    Magnets,
}

#[derive(Clone)]
pub(super) struct Case {
    pub meter: Meter,
    pub params: Params,
    pub runs: u32,
    /// Of each run.
    pub samples: u32,
    pub scheme: Scheme,
    pub traversal: Traversal,
}

impl Physics {
    /// As for `ising2d`, Metropolis always takes a flip that costs nothing, so that under colours some states only cycle
    /// among themselves. In a chain all do, and on the smallest lattices their weight shows.
    pub fn traps_colours(&self) -> bool {
        let is_small =
            if self.size.len() == 3 { self.sites() <= 16.0 } else { self.size.iter().any(|&edge| edge <= 4) };
        let has_ties = self.spin == Spin::Ising && !matches!(self.disorder, Some(Disorder::Gauss));
        has_ties && self.update == Update::Metropolis && (is_small || self.size.len() == 1)
    }
}

impl Case {
    pub fn new(physics: Physics, params: &Params, runs: u32, scheme: Scheme) -> Result<Self> {
        let has_classes =
            params.get("packing").is_some() && (physics.size.len() == 3 || physics.kind == Kind::Frustrated);
        let has_rows = has_classes && physics.kind == Kind::Ferromagnet && physics.size.iter().all(|&edge| edge >= 4);
        let traversal = match scheme.picks() {
            None if has_classes => Traversal::Slices,
            Some(picks) if has_rows && physics.temperatures.len() == 1 => Traversal::Rows(picks),
            _ => Traversal::Magnets,
        };
        let [samples, replicas] = ["samples", "replicas"].map(|key| params.whole_or(key, 1));
        let case =
            Self { meter: Meter::new(physics, replicas), params: params.clone(), runs, samples, scheme, traversal };
        if let Some(fault) = case.fault() {
            return Err(Error::Input(fault.into()));
        }
        let physics = case.physics();
        case.workers(&physics.size)?;
        case.tempering().map(|tempering| tempering.point(physics.sites())).transpose()?;
        // Only tiles, and rows of bits, need more than even edges.
        let picks = scheme.picks().filter(|scheme| traversal != Traversal::Magnets || scheme.tile().is_some());
        picks.map_or(Ok(()), |scheme| scheme.check_size(&physics.size, Stencil::Flip))?;
        Ok(case)
    }

    fn fault(&self) -> Option<&'static str> {
        let (physics, is_sliced) = (self.physics(), self.traversal == Traversal::Slices);
        let is_counted = physics.spin == Spin::Ising && self.traversal == Traversal::Magnets;
        let is_coarse =
            matches!(&physics.disorder, Some(Disorder::Given(table)) if physics.unit() > MAX_ROUNDING * table.median);
        let faults = [
            (
                is_coarse && !is_sliced,
                "beside its largest coupling, h or T, the file's usual ones would keep fewer than five digits",
            ),
            (
                physics.update == Update::OverRelaxation && physics.temperatures.len() > 1,
                "over-relaxation alone has no temperature; use another rule, with over_relax",
            ),
            (
                self.meter.replicas > MAX_REPLICAS || self.samples.saturating_mul(self.runs) > MAX_SAMPLES,
                "a case has at most 1024 replicas, and 2^24 samples in all runs",
            ),
            (
                !is_sliced && self.packing().is_some(),
                "packing and shared_random take --scheme checkerboard and the model's own dim; leave them out",
            ),
            (
                self.is_shared() && !self.samples.is_multiple_of(SHARERS),
                "32 samples share each random number; make samples a multiple of 32",
            ),
            (self.is_shared() && self.packing() != Some(SHARERS), "shared_random takes packing=32"),
            (
                self.scheme == Scheme::Colours(lattice::Scheme::StaleHalo),
                "stale-halo takes two dimensions and one temperature",
            ),
            (
                self.relaxations() > 0 && self.scheme.picks().is_some(),
                "over_relax sweeps the colours in turn; use --scheme checkerboard, or leave it out",
            ),
            (
                is_counted && physics.hottest() > MAX_HEAT * physics.strongest_field().max(1.0),
                "this case takes temperatures up to 1000 times the strongest local field; lower T",
            ),
        ];
        faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
    }

    pub fn physics(&self) -> &Physics {
        &self.meter.physics
    }

    /// The samples of all runs, the replicas, and the rungs.
    pub fn crowd(&self) -> [u32; 3] {
        [self.runs * self.samples, self.meter.replicas, self.physics().temperatures.len() as u32]
    }

    pub fn is_shared(&self) -> bool {
        self.params.is("shared_random", "true")
    }

    pub fn relaxations(&self) -> u32 {
        self.params.whole_or("over_relax", 0)
    }

    /// The samples that are not independent of each other.
    pub fn unit(&self) -> u32 {
        if self.is_shared() { SHARERS } else { 1 }
    }

    pub fn packing(&self) -> Option<u32> {
        let named = self.params.get("packing").and_then(|value| value.to_string().parse().ok());
        named.or(self.is_shared().then_some(SHARERS))
    }

    pub fn tempering(&self) -> Option<Tempering> {
        let physics = self.physics();
        (physics.temperatures.len() > 1).then(|| Tempering {
            betas: physics.temperatures.iter().map(|temperature| temperature.recip()).collect(),
            weights: if self.traversal == Traversal::Slices {
                physics.weights()
            } else {
                magnets::energy_weights(physics.unit())
            },
            every: self.params.wholes("swap_every")[0],
            is_careless: self.params.is("swaps", "always"),
        })
    }

    /// That of the rung whose averages and truths are asked for: `T`, or else the coldest.
    pub fn temperature(&self) -> f64 {
        let temperatures = &self.physics().temperatures;
        temperatures.iter().copied().find(|&rung| rung == self.params.real("T")).unwrap_or(temperatures[0])
    }

    fn flaw(&self) -> Option<&'static str> {
        let flaws = [
            (
                self.crowd()[2] > 1 && self.params.is("swaps", "always"),
                "this rule for swaps is a planted fault, and its results are biased",
            ),
            (
                self.scheme.picks().is_none() && self.physics().traps_colours(),
                "Metropolis on colours is not ergodic, which biases results in a chain and at an edge of 4",
            ),
            (self.physics().update == Update::OverRelaxation, "over-relaxation alone keeps the energy, whatever T is"),
        ];
        flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw))
    }

    /// The random words of an update, and the updates that scalar code makes in about a second.
    fn costs(&self) -> (f64, f64) {
        let (physics, picks) = (self.physics(), self.scheme.picks());
        let slowness = picks.map_or(1.0, |scheme| if scheme == grid::Scheme::Exact { 32.0 } else { 8.0 });
        match (self.traversal, physics.spin, physics.update) {
            (Traversal::Slices, ..) => (if self.is_shared() { 4.0 } else { 24.0 } / 128.0, 2f64.powi(29)),
            (Traversal::Rows(scheme), ..) => {
                (self.rows(scheme, Rng::philox(Seed(0))).random_words_per_update(&[0.5]), 2f64.powi(24))
            }
            (_, Spin::Ising, _) => (if picks.is_some() { 2.0 } else { 1.0 }, 2f64.powi(25) / slowness),
            (_, _, update) => {
                let words =
                    [(Update::Metropolis, 3.0), (Update::HeatBath, 2.0)].into_iter().find(|found| found.0 == update);
                let words = words.map_or(0.0, |found| found.1) / f64::from(1 + self.relaxations());
                (words + f64::from(picks.is_some()), 2f64.powi(23) / slowness)
            }
        }
    }
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let (physics, [_, replicas, rungs]) = (self.physics(), self.crowd());
        let unit = self.scheme.tile().unwrap_or(if physics.kind == Kind::Frustrated { 4 } else { 2 });
        let (facts, (random_words_per_update, rate)) = (self.scheme.facts(&physics.size, unit), self.costs());
        let systems = f64::from(self.samples) * f64::from(replicas) * f64::from(rungs);
        let is_given = matches!(physics.disorder, Some(Disorder::Given(_)));
        Facts {
            half_size: facts.half_size.clone().filter(|size| !is_given && self.workers(size).is_ok()),
            known_flaw: facts.known_flaw.or(self.flaw()),
            sites: physics.sites(),
            updates_per_step: physics.sites() * systems * f64::from(1 + self.relaxations()),
            crowd: Some(Crowd {
                systems,
                units: self.samples / self.unit(),
                rungs: physics
                    .temperatures
                    .iter()
                    .filter(|_| rungs > 1)
                    .map(|&rung| ("T", Value::Real(rung)))
                    .collect(),
                repeats: is_given && self.samples > 1,
                is_glassy: physics.kind == Kind::Glass,
            }),
            observables: self.meter.names.iter().map(|&name| name.into()).collect(),
            moments: MOMENTS + self.meter.nodes(),
            distribution: self.meter.nodes(),
            workers: self.workers(&physics.size).unwrap_or(1),
            random_words_per_update,
            proof: (2, rate),
            serial: self.traversal != Traversal::Slices,
            needs_counter: facts.needs_counter || self.traversal == Traversal::Magnets,
            fixes_group_size: facts.fixes_group_size && self.traversal != Traversal::Magnets,
            needs_doubles: physics.spin == Spin::Vector { is_double: true },
            agreement: match physics.spin {
                Spin::Ising => None,
                Spin::Vector { is_double } => Some(Agreement {
                    tolerance: if is_double { 1e-11 } else { 1e-3 },
                    settings: vec![("over_relax", Value::Wholes(vec![self.relaxations().min(1)]))],
                }),
            },
            ..facts
        }
    }

    fn start(&self, engine: Engine, rng: Rng, _: u32) -> Result<Box<dyn Ensemble>> {
        self.launch(engine, rng)
    }

    fn averages(&self) -> Vec<Estimator> {
        let is_thermal = |average: &Estimator| ["specific_heat", "susceptibility"].contains(&average.name);
        let averages = self.meter.averages(self.temperature()).into_iter();
        averages.filter(|average| self.physics().update != Update::OverRelaxation || !is_thermal(average)).collect()
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        (self.physics().update != Update::OverRelaxation)
            .then(|| self.meter.equilibrium(self.temperature(), self.samples))
    }

    fn studies(&self, _: &[&str], _: Option<u64>) -> Result<Vec<Study>> {
        Ok(self.kinetic_studies())
    }

    fn objection(&self, check: &str, named: bool) -> Option<&'static str> {
        self.kinetic_objection(check, named)
    }

    fn bonds(&self, seed: Seed) -> Option<Box<dyn Iterator<Item = Bond> + '_>> {
        let (physics, disorder) = (self.physics(), self.physics().disorder.as_ref()?);
        let samples = if let Disorder::Given(_) = disorder { self.samples } else { self.crowd()[0] };
        let sites = (0..samples).flat_map(|sample| (0..physics.sites() as u32).map(move |site| (sample, site)));
        Some(Box::new(sites.flat_map(move |(sample, site)| {
            let bond = move |(axis, coupling)| ([sample, site, ahead(&physics.size, site, axis)], coupling);
            (0..physics.size.len()).zip(disorder.from(seed, sample, site)).map(bond)
        })))
    }
}
