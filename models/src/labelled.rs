//! The short way to a model: a rule for sites of a few states on a square lattice, and what to measure at a site.
//!
//! It runs under every scheme that picks sites. Its kinetic checks come with it, and it is measured on the host.

use std::marker::PhantomData;

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::{self, Grid, Relabel, Stencil};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::rule::Neighbours;
use spincheck_kernels::{Bits, Result};

use crate::schemes::{self, Scheme};
use crate::seam::Places;
use crate::sites::Sites;
use crate::study::{at_time, by_run};
use crate::{
    About, Domain, Ensemble, Equilibrium, Estimator, Facts, Field, Key, Model, Params, Quantity, Rows, Setup, Study,
    Truth, Visitor, Watcher,
};

const START: Key = Key { name: "start", summary: "initial state", domain: Domain::Choice(&["hot", "cold"]) };
const TIMES: [u64; 4] = [1, 2, 5, 10];
/// The share of the largest term within which a bias of the kinetics must be confined.
const RESOLUTION: f64 = 0.002;
const SEAM_TIME: u64 = 2;

/// The physics of such a model, at given parameters.
pub trait LatticeModel: Relabel<2> + Clone {
    /// Its name on the command line.
    const NAME: &'static str;
    /// One line for `list`.
    const SUMMARY: &'static str;
    /// What `--set` takes, beside `start`: `hot` for random labels, or `cold` for zeros.
    const KEYS: &'static [Key];
    /// What it measures, each as the mean of a term over the sites.
    const OBSERVABLES: &'static [&'static str];
    /// The names of its [truths](Self::truths).
    const CHECKS: &'static [&'static str];

    /// From a value for each key.
    fn new(params: &Params) -> Self;

    /// Writes a site's term of each observable.
    fn measure(&self, label: u32, neighbours: Neighbours<u32, 2>, terms: &mut [f64]);

    /// What is exact in equilibrium at this size, as functions of the means of the observables.
    fn truths(&self, size: [u32; 2]) -> Vec<Truth>;

    /// Sweeps enough to forget either start.
    fn relaxation(&self, size: [u32; 2]) -> u64 {
        4 * u64::from(size[0].max(size[1])).pow(2) + 100
    }

    /// The model, to be registered.
    fn model() -> &'static dyn Model {
        let about = About {
            name: Self::NAME,
            summary: Self::SUMMARY,
            unit: "spin",
            keys: [Self::KEYS, &[START]].concat().leak(),
            schemes: &[schemes::SEQUENTIAL, schemes::EXACT, schemes::TILED, schemes::DEAD_BORDER, schemes::TWO_LAYER],
            holes: &[("--scheme checkerboard", "its rule sees one site at a time")],
            observables: Self::OBSERVABLES,
            field: Field::Labels(Self::STATES),
            random_start: Some((START.name, "hot")),
            equilibrium_checks: Self::CHECKS,
            kinetic_checks: &["relaxation", "seam"],
            is_enumerable: false,
            power_laws: &[],
        };
        Box::leak(Box::new(Labelled::<Self>(Box::leak(about.into()), PhantomData)))
    }
}

struct Labelled<P>(&'static About, PhantomData<P>);

impl<P: LatticeModel> Model for Labelled<P> {
    fn about(&self) -> &'static About {
        self.0
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        let (size, scheme) = (schemes::square(size)?, Scheme::parse(scheme.unwrap_or("exact"), self.0)?);
        let case = Case { physics: P::new(params), size, runs, scheme, is_hot: params.is(START.name, "hot") };
        case.spec(Rng::philox(Seed(0))).scheme.check_size(&size, Stencil::Label)?;
        Ok(Box::new(case))
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        schemes::default_size(scheme, self.0, if large { 1024 } else { 16 }, 256)
    }
}

#[derive(Clone)]
struct Case<P> {
    physics: P,
    size: [u32; 2],
    runs: u32,
    scheme: Scheme,
    is_hot: bool,
}

impl<P: LatticeModel> Case<P> {
    fn spec(&self, rng: Rng) -> grid::Spec<2> {
        let scheme = self.scheme.picks().expect("every scheme of this model picks sites");
        grid::Spec { size: self.size, runs: self.runs, scheme, stencil: Stencil::Label, rng }
    }

    /// Gives `visit` each site of a run, with its label and those of its neighbours.
    fn each_site(&self, bits: &Bits, run: u32, mut visit: impl FnMut([u32; 2], u32, Neighbours<u32, 2>)) {
        let ([width, height], last) = (self.size, self.size[0] as usize - 1);
        let row = |y: u32| bits.labels(run, y % height).take(width as usize).collect::<Vec<_>>();
        let (mut above, mut here) = (row(height - 1), row(0));
        for y in 0..height {
            let below = row(y + 1);
            for x in 0..=last {
                let beside = [here[x.checked_sub(1).unwrap_or(last)], here[if x == last { 0 } else { x + 1 }]];
                visit([x as u32, y], here[x], [beside, [above[x], below[x]]]);
            }
            (above, here) = (here, below);
        }
    }

    fn measure(&self, bits: &Bits, run: u32) -> Vec<f64> {
        let (mut terms, mut sums) = (vec![0.0; P::OBSERVABLES.len()], vec![0.0; P::OBSERVABLES.len()]);
        self.each_site(bits, run, |_, label, neighbours| {
            self.physics.measure(label, neighbours, &mut terms);
            sums.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += term);
        });
        sums.iter().map(|sum| sum / Stencil::Label.sites(&self.size)).collect()
    }

    /// How far apart each observable's terms can be.
    fn spans(&self) -> Vec<f64> {
        let (mut terms, mut ends) = (vec![0.0; P::OBSERVABLES.len()], vec![[f64::MAX, f64::MIN]; P::OBSERVABLES.len()]);
        for number in 0..P::STATES.pow(5) {
            let [label, a, b, c, d] = [0, 1, 2, 3, 4].map(|digit| number / P::STATES.pow(digit) % P::STATES);
            self.physics.measure(label, [[a, b], [c, d]], &mut terms);
            ends.iter_mut().zip(&terms).for_each(|(ends, &term)| *ends = [ends[0].min(term), ends[1].max(term)]);
        }
        ends.iter().map(|[low, high]| high - low).collect()
    }

    fn relaxation(&self) -> Study {
        let (spans, case) = (self.spans(), self.clone());
        let quantity = |feature: usize| {
            let (time, observable) = (TIMES[feature / spans.len()], feature % spans.len());
            let estimator = Estimator::plain(P::OBSERVABLES[observable], feature, spans[observable]);
            Quantity::absolute("relaxation", estimator, time, RESOLUTION * spans[observable])
        };
        let quantities = (0..TIMES.len() * spans.len()).map(quantity).collect();
        Study::new(TIMES[TIMES.len() - 1], Some("sequential".into()), quantities, move |ensemble| {
            let mut by_time = Vec::new();
            ensemble.snapshots(&TIMES, &mut |_, bits| by_time.push(bits.map_runs(|run| case.measure(bits, run))))?;
            Ok(by_run(&by_time))
        })
    }

    /// Of the sites that are unlike two or more of their neighbours.
    fn seam(&self) -> Study {
        let (places, case) = (Places::new(self.scheme.seam_period(&self.size)), self.clone());
        places.study("seam", SEAM_TIME, move |ensemble| {
            at_time(ensemble, SEAM_TIME, |bits, run| {
                let mut counts = vec![0; places.counters()];
                case.each_site(bits, run, |site, label, neighbours| {
                    if neighbours.as_flattened().iter().filter(|&&other| other != label).count() >= 2 {
                        places.count(&site, &mut counts);
                    }
                });
                places.features(&counts, 2)
            })
        })
    }
}

impl<P: LatticeModel> Setup for Case<P> {
    fn facts(&self) -> Facts {
        let (spec, sites) = (self.spec(Rng::philox(Seed(0))), Stencil::Label.sites(&self.size));
        Facts {
            sites,
            updates_per_step: sites,
            workers: spec.workers(),
            random_words_per_update: spec.random_words_per_update(&[0.5]),
            proof: (2, 2f64.powi(22)),
            claims_kinetics: !matches!(spec.scheme, grid::Scheme::Sequential(_)),
            observables: P::OBSERVABLES.iter().map(|&name| name.into()).collect(),
            moments: P::OBSERVABLES.len(),
            ..self.scheme.facts(&self.size, self.scheme.tile().unwrap_or(2))
        }
    }

    fn start(&self, engine: Engine, rng: Rng, _: u32) -> Result<Box<dyn Ensemble>> {
        let grid = Grid::of_labels(self.physics.clone(), self.spec(rng), self.is_hot, engine)?;
        Ok(Box::new(Running { case: self.clone(), sites: Sites::Picks(grid) }))
    }

    fn averages(&self) -> Vec<Estimator> {
        (0..).zip(P::OBSERVABLES).zip(self.spans()).map(|((at, name), span)| Estimator::plain(name, at, span)).collect()
    }

    fn equilibrium(&self) -> Option<Equilibrium> {
        Some(Equilibrium {
            starts: (START.name, ["hot", "cold"]),
            relaxation: self.physics.relaxation(self.size),
            witnesses: self.averages(),
            truths: self.physics.truths(self.size),
            excuse: "the model knows no exact value for this case",
        })
    }

    fn studies(&self, _: &[&str], _: Option<u64>) -> Result<Vec<Study>> {
        Ok(vec![self.relaxation(), self.seam()])
    }
}

struct Running<P> {
    case: Case<P>,
    sites: Sites,
}

impl<P: LatticeModel> Ensemble for Running<P> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.sites.advance(steps)
    }

    fn time(&self) -> f64 {
        self.sites.time()
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let case = &self.case;
        self.sites.snapshots(times, &mut |time, bits| {
            let row = |run, y| bits.labels(run, y).take(case.size[0] as usize).map(u32::cast_signed);
            let rows: Rows = &|run, rows, visit| rows.for_each(|y| visit(&row(run, y).collect::<Vec<_>>()));
            let values = bits.map_runs(|run| case.measure(bits, run)).concat();
            visit(time, &values, shown.binary_search(&time).is_ok().then_some(rows));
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
        self.sites.snapshots(&[self.sites.open_time()], &mut |_, bits| {
            let of_run = |run| (0..bits.rows()).all(|y| bits.labels(run, y).all(|label| label < P::STATES));
            sound = !bits.map_runs(of_run).contains(&false);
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
