//! Kardar–Parisi–Zhang growth, as the octahedron model: integer heights on a square lattice, with neighbours that
//! differ by one. A local minimum rises by 2 with probability p, and a local maximum sinks with probability q.

mod rule;
pub(crate) mod serial;
mod studies;
mod surface;

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid;
use spincheck_kernels::rng::Rng;
use spincheck_kernels::rule::Rule;
use spincheck_kernels::{Bits, Error, Result};

use crate::schemes::{self, Scheme};
use crate::sites::{Sites, Systems};
use crate::{
    About, Domain, Ensemble, Equilibrium, Estimator, Facts, Field, Key, Model, Params, PowerLaw, Rows, Setup, Study,
    Visitor, Watcher,
};
use rule::Octahedra;
use surface::{KURTOSIS, MINIMA, SKEWNESS, Surface, WIDTH2};

/// A height rises by at most 2 a sweep, as a rule, and is kept in 32 bits.
const LAST_SWEEP: u64 = 1 << 29;
/// Below this, times lose their precision.
const SMALLEST_RATE: f64 = 1e-6;

/// The model.
pub struct Kpz;

static ABOUT: About = About {
    name: "kpz",
    summary: "Kardar–Parisi–Zhang growth: the octahedron model on a periodic square lattice",
    unit: "attempt",
    keys: &[
        Key {
            name: "p",
            summary: "chance that a minimum rises",
            domain: Domain::Real { default: 1.0, min: 0.0, max: 1.0 },
        },
        Key {
            name: "q",
            summary: "chance that a maximum sinks",
            domain: Domain::Real { default: 0.0, min: 0.0, max: 1.0 },
        },
        Key { name: "s", summary: "time that autocorrelations refer to", domain: Domain::Times(10) },
    ],
    schemes: &[
        schemes::EXACT,
        schemes::SEQUENTIAL,
        schemes::CHECKERBOARD,
        schemes::TILED,
        schemes::DEAD_BORDER,
        schemes::TWO_LAYER,
    ],
    holes: &[("temperatures", "a surface has no Boltzmann law to swap by")],
    observables: &surface::OBSERVABLES,
    field: Field::Heights,
    random_start: None,
    equilibrium_checks: &[],
    kinetic_checks: &[
        "growth",
        "growth-speed",
        "slope-autocorrelation",
        "height-autocorrelation",
        "seam",
        "structure-factor",
    ],
    is_enumerable: false,
    power_laws: &[PowerLaw { name: "beta", observable: WIDTH2, factor: 0.5 }],
};

impl Model for Kpz {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        let rule = Octahedra { rise: params.real("p"), sink: params.real("q") };
        if rule.rise.max(rule.sink) < SMALLEST_RATE {
            return Err(Error::Input(format!("nothing would move; raise p or q to {SMALLEST_RATE} or more")));
        }
        let scheme = match Scheme::parse(scheme.unwrap_or("exact"), &ABOUT)? {
            Scheme::Picks(grid::Scheme::Exact) if rule.sink == 0.0 => Scheme::Front,
            scheme => scheme,
        };
        let earlier = params.wholes("s").into_iter().map(u64::from).collect();
        Ok(Box::new(Case { rule, earlier, systems: Systems::new(schemes::square(size)?, runs, scheme, false)? }))
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        schemes::default_size(scheme, &ABOUT, if large { 4096 } else { 64 }, 256)
    }
}

#[derive(Clone)]
struct Case {
    rule: Octahedra,
    /// The times `s`.
    earlier: Vec<u64>,
    systems: Systems,
}

impl Setup for Case {
    fn facts(&self) -> Facts {
        let facts = self.systems.facts(&self.rule.chances());
        let is_automaton = matches!(self.systems.scheme, Scheme::Colours(_));
        let (own, against_earlier) = surface::OBSERVABLES.split_at(surface::SLOPE_AUTO);
        let suffixes =
            self.earlier.iter().enumerate().map(|(index, s)| if index == 0 { String::new() } else { format!("_s{s}") });
        let autos = suffixes.flat_map(|suffix| against_earlier.iter().map(move |name| format!("{name}{suffix}")));
        let observables: Vec<String> = own.iter().map(|&name| name.into()).chain(autos).collect();
        Facts {
            known_flaw: facts
                .known_flaw
                .or(is_automaton.then_some("checkerboard makes growth a cellular automaton, with other kinetics")),
            last_step: LAST_SWEEP,
            moments: observables.len(),
            observables,
            ..facts
        }
    }

    fn start(&self, engine: Engine, rng: Rng, parts: u32) -> Result<Box<dyn Ensemble>> {
        Ok(Box::new(Running { sites: self.systems.start(self.rule, engine, rng, parts)?, case: self.clone() }))
    }

    /// The steady state, if enough is discarded.
    fn averages(&self) -> Vec<Estimator> {
        let plain = |moment| Estimator::plain(surface::OBSERVABLES[moment], moment, f64::INFINITY);
        [WIDTH2, MINIMA, SKEWNESS, KURTOSIS].map(plain).into()
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        None
    }

    fn studies(&self, checks: &[&str], until: Option<u64>) -> Result<Vec<Study>> {
        studies::of(self, checks, until)
    }
}

struct Running {
    case: Case,
    sites: Sites,
}

impl Ensemble for Running {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.sites.advance(steps)
    }

    fn time(&self) -> f64 {
        self.sites.time()
    }

    fn events(&self) -> Option<(&'static str, f64)> {
        let (Sites::Front { front, .. }, Systems { size: [width, height], runs, .. }) =
            (&self.sites, self.case.systems)
        else {
            return None;
        };
        Some(("depositions", front.layers() as f64 * f64::from(width / 2) * f64::from(height) * f64::from(runs)))
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let earlier = self.case.earlier.clone();
        surface::observe(self, &earlier, times, |time, values, bits| {
            let heights: Rows = &|run, rows, visit| {
                let (surface, anchor) = (Surface::new(bits, run), bits.anchors[run as usize]);
                rows.for_each(|y| visit(&surface.row(y).map(|height| (anchor + height) as i32).collect::<Vec<_>>()));
            };
            visit(time, values, shown.binary_search(&time).is_ok().then_some(heights));
        })
    }

    fn snapshots(&mut self, times: &[u64], visit: Visitor<Bits>) -> Result<()> {
        self.sites.snapshots(times, visit)
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.sites.state_hash(time)
    }

    fn is_sound(&mut self) -> Result<bool> {
        let mut sound = true;
        self.snapshots(&[self.sites.open_time()], &mut |_, bits| {
            sound = !bits.map_runs(|run| surface::is_sound(bits, run)).contains(&false)
        })?;
        Ok(sound)
    }

    fn parts(&self) -> u32 {
        self.sites.slabs()
    }

    fn bytes(&self) -> f64 {
        self.sites.bytes()
    }
}
