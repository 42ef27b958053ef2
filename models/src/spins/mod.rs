//! Ising spins with more bonds than the square lattice has: the cubic ferromagnet, the square lattice with diagonal
//! bonds, and the Edwards–Anderson glass. All take a field, and a ladder of temperatures.

mod about;
mod measure;
mod physics;
mod rule;
mod running;
mod truths;

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::{self, Grid, Stencil};
use spincheck_kernels::rng::{Moment, Purpose, Rng, Seed};
use spincheck_kernels::spins::{self, Layout, Order, Signs, Spins, Tempering};
use spincheck_kernels::{Error, Result, Scalar, lattice};

use crate::schemes::{self, Scheme};
use crate::sites::Sites;
use crate::{About, Crowd, Ensemble, Equilibrium, Estimator, Facts, Model, Params, Setup, Study, Value};
use measure::{MOMENTS, Meter, SHARERS};
use physics::{Kind, Physics};
use running::{Picked, Swept};

const MAX_REPLICAS: u32 = 1 << 10;
const MAX_SAMPLES: u32 = 1 << 24;

/// A member of the family.
pub struct Family(Kind);

/// The cubic ferromagnet.
pub static ISING3D: Family = Family(Kind::Ferromagnet);
/// The square lattice with diagonal bonds.
pub static J1J2: Family = Family(Kind::Frustrated);
/// The glass.
pub static EA_PMJ: Family = Family(Kind::Glass);

impl Family {
    fn physics(&self, size: &[u32], params: &Params) -> Result<Physics> {
        let size = match (self.0, size) {
            (Kind::Frustrated, _) => schemes::square(size)?.into(),
            (_, &[edge]) => vec![edge; 3],
            (_, [_, _, _]) => size.into(),
            _ => return Err(Error::Input("this model has three dimensions; write the size as N or NxMxK".into())),
        };
        let (temperature, ladder) = (params.real("T"), params.reals("temperatures"));
        if !ladder.is_empty()
            && !ladder.contains(&temperature)
            && Value::Real(temperature) != self.about().keys[0].default_value()
        {
            return Err(Error::Input("both T and temperatures are set; keep one".into()));
        }
        Ok(Physics {
            kind: self.0,
            size,
            strengths: if self.0 == Kind::Frustrated { ["J1", "J2"].map(|key| params.real(key)) } else { [1.0, 0.0] },
            field: params.real("h"),
            positive: if self.0 == Kind::Glass { params.real("p") } else { 1.0 },
            heat_bath: params.is("rule", "heat-bath"),
            temperatures: if ladder.is_empty() { vec![temperature] } else { ladder },
        })
    }
}

impl Model for Family {
    fn about(&self) -> &'static About {
        match self.0 {
            Kind::Ferromagnet => &about::FERROMAGNET,
            Kind::Frustrated => &about::FRUSTRATED,
            Kind::Glass => &about::GLASS,
        }
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, named: Option<&str>) -> Result<Box<dyn Setup>> {
        let (physics, scheme) =
            (self.physics(size, params)?, Scheme::parse(named.unwrap_or("checkerboard"), self.about())?);
        let [samples, replicas] =
            ["samples", "replicas"].map(|key| if self.0 == Kind::Glass { params.wholes(key)[0] } else { 1 });
        let case = Case { meter: Meter::new(physics, replicas), params: params.clone(), runs, samples, scheme };
        let faults = [
            (
                replicas > MAX_REPLICAS || samples.saturating_mul(runs) > MAX_SAMPLES,
                "a case has at most 1024 replicas, and 2^24 samples in all runs",
            ),
            (
                case.is_shared() && !samples.is_multiple_of(SHARERS),
                "32 samples share each random number; make samples a multiple of 32",
            ),
            (case.is_shared() && case.packing() != Some(SHARERS), "shared_random takes packing=32"),
            (
                scheme.picks().is_some() && case.tempering().is_some(),
                "tempering runs only under checkerboard; leave out --scheme",
            ),
            (
                named.is_none() && case.is_trapped(),
                "Metropolis on colours is not ergodic at an edge of 4; use rule=heat-bath, or name --scheme checkerboard",
            ),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::Input(fault.into()));
        }
        case.layout(&case.meter.physics.size)?;
        case.tempering().map(|tempering| tempering.point(case.meter.physics.sites())).transpose()?;
        scheme.picks().map_or(Ok(()), |scheme| scheme.check_size(&case.meter.physics.size, Stencil::Flip))?;
        Ok(Box::new(case))
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        let [small, timed] = match self.0 {
            Kind::Ferromagnet => [8, 256],
            Kind::Frustrated => [16, 2048],
            Kind::Glass => [4, 64],
        };
        schemes::default_size(scheme, self.about(), if large { timed } else { small }, 0)
    }
}

#[derive(Clone)]
struct Case {
    meter: Meter,
    params: Params,
    runs: u32,
    /// Of each run.
    samples: u32,
    scheme: Scheme,
}

/// The signs of 32 of a sample's couplings along an axis. They do not depend on how the samples are packed.
fn signs(seed: Seed, positive: f64, sample: u32, axis: usize, word: u32) -> u32 {
    let stream = Moment::new(seed, 0, Scalar(0)).stream(Purpose::Bond(axis), Scalar(sample), Scalar(word));
    let is_negative = |random: Scalar| u32::from(f64::from(random.0) >= positive * 2f64.powi(32));
    match positive {
        0.5 => stream.block(Scalar(0))[0].0,
        _ => (0..8)
            .flat_map(|block| stream.block(Scalar(block)))
            .fold(0, |signs, random| signs << 1 | is_negative(random)),
    }
}

impl Case {
    fn all_samples(&self) -> u32 {
        self.runs * self.samples
    }

    fn is_shared(&self) -> bool {
        self.params.is("shared_random", "true")
    }

    /// The samples that are not independent of each other.
    fn unit(&self) -> u32 {
        if self.is_shared() { SHARERS } else { 1 }
    }

    fn packing(&self) -> Option<u32> {
        let named =
            self.params.iter().find(|(key, _)| *key == "packing").and_then(|(_, value)| value.to_string().parse().ok());
        named.or(self.is_shared().then_some(SHARERS))
    }

    /// As for `ising2d`, a flip that costs nothing is always taken, and some states only cycle among themselves.
    fn is_trapped(&self) -> bool {
        let Physics { kind, heat_bath, size, .. } = &self.meter.physics;
        *kind == Kind::Frustrated && !heat_bath && size.contains(&4)
    }

    fn layout(&self, size: &[u32]) -> Result<Layout> {
        let Meter { physics, replicas, .. } = &self.meter;
        Layout::new(
            physics.bonds(),
            size,
            [self.all_samples(), *replicas, physics.temperatures.len() as u32],
            self.packing(),
        )
    }

    fn tempering(&self) -> Option<Tempering> {
        let physics = &self.meter.physics;
        (physics.temperatures.len() > 1).then(|| Tempering {
            betas: physics.temperatures.iter().map(|temperature| temperature.recip()).collect(),
            weights: physics.weights(),
            every: self.params.wholes("swap_every")[0],
            is_careless: self.params.is("swaps", "always"),
        })
    }

    fn grid(&self, scheme: grid::Scheme, rng: Rng) -> grid::Spec<3> {
        grid::Spec {
            size: std::array::from_fn(|axis| self.meter.physics.size[axis]),
            runs: self.runs,
            scheme,
            stencil: Stencil::Flip,
            rng,
        }
    }

    /// That of the rung whose averages and truths are asked for: `T`, or else the coldest.
    fn temperature(&self) -> f64 {
        let temperatures = &self.meter.physics.temperatures;
        temperatures.iter().copied().find(|&rung| rung == self.params.real("T")).unwrap_or(temperatures[0])
    }
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let Meter { physics, replicas, names, .. } = &self.meter;
        let unit = self.scheme.tile().unwrap_or(if physics.kind == Kind::Frustrated { 4 } else { 2 });
        let (facts, rungs) = (self.scheme.facts(&physics.size, unit), physics.temperatures.len());
        let (workers, random_words_per_update, proof) =
            match self.scheme.picks().map(|scheme| self.grid(scheme, Rng::philox(Seed(0)))) {
                Some(spec) => (spec.workers(), spec.random_words_per_update(&[0.5]), facts.proof),
                None => (
                    self.layout(&physics.size).map_or(1, |layout| layout.workers()),
                    if self.is_shared() { 4.0 } else { 24.0 } / 128.0,
                    (2, 2f64.powi(29)),
                ),
            };
        let flaws = [
            (
                rungs > 1 && self.params.is("swaps", "always"),
                "this rule for swaps is a planted fault, and its results are biased",
            ),
            (self.is_trapped(), "Metropolis on colours is not ergodic, which biases results at an edge of 4"),
        ];
        let systems = f64::from(self.samples) * f64::from(*replicas) * rungs as f64;
        Facts {
            half_size: facts.half_size.clone().filter(|size| self.layout(size).is_ok()),
            known_flaw: facts.known_flaw.or(flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw))),
            sites: physics.sites(),
            updates_per_step: physics.sites() * systems,
            crowd: Some(Crowd {
                systems,
                units: self.samples / self.unit(),
                rungs: physics
                    .temperatures
                    .iter()
                    .filter(|_| rungs > 1)
                    .map(|&rung| ("T", Value::Real(rung)))
                    .collect(),
                is_glassy: physics.kind == Kind::Glass,
            }),
            claims_kinetics: false,
            observables: names.iter().map(|&name| name.into()).collect(),
            moments: MOMENTS + self.meter.nodes(),
            distribution: self.meter.nodes(),
            workers,
            random_words_per_update,
            proof,
            ..facts
        }
    }

    fn start(&self, engine: Engine, rng: Rng, _: u32) -> Result<Box<dyn Ensemble>> {
        let (case, physics, random_start) = (self.clone(), self.meter.physics.clone(), self.params.is("start", "hot"));
        let order = match self.scheme {
            Scheme::Picks(scheme) => {
                let grid =
                    Grid::of_flips(rule::Flip::<6, 0, 13>(physics), self.grid(scheme, rng), random_start, engine)?;
                return Ok(Box::new(Picked { case, sites: Sites::Picks(grid) }));
            }
            Scheme::Colours(lattice::Scheme::AllAtOnce) => Order::AllAtOnce,
            Scheme::TwoColours => Order::TwoColours,
            _ => Order::Colours,
        };
        let spec = spins::Spec {
            layout: self.layout(&physics.size)?,
            order,
            is_shared: self.is_shared(),
            random_start,
            tempering: self.tempering(),
            rng,
        };
        let positive = physics.positive;
        let drawn: Signs = &|sample, axis, word| signs(rng.seed, positive, sample, axis, word);
        let signs = (physics.kind == Kind::Glass).then_some(drawn);
        let spins = match physics {
            Physics { kind: Kind::Frustrated, strengths: [near, far], .. } if near == far => {
                Spins::start::<rule::Equal>(rule::Flip(physics), spec, None, engine)
            }
            Physics { kind: Kind::Frustrated, .. } => {
                Spins::start::<rule::Unequal>(rule::Flip(physics), spec, None, engine)
            }
            Physics { field: 0.0, heat_bath: false, .. } => {
                Spins::start::<rule::Plain>(rule::Flip(physics), spec, signs, engine)
            }
            _ => Spins::start::<rule::Cubic>(rule::Flip(physics), spec, signs, engine),
        };
        Ok(Box::new(Swept { case, spins: spins? }))
    }

    fn averages(&self) -> Vec<Estimator> {
        self.meter.averages(self.temperature())
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        Some(self.meter.equilibrium(self.temperature(), self.samples))
    }

    fn studies(&self, _: &[&str], _: Option<u64>) -> Result<Vec<Study>> {
        Ok(Vec::new())
    }
}
