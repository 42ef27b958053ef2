//! Handing a case to its traversal.

use spincheck_kernels::backend::Engine;
use spincheck_kernels::grid::{self, Grid, Stencil};
use spincheck_kernels::magnets::{self, Couplings, Magnet};
use spincheck_kernels::rng::Rng;
use spincheck_kernels::spins::{self, Signs, Spins};
use spincheck_kernels::{Result, lattice};

use super::case::{Case, Traversal};
use super::heisenberg::Heisenberg;
use super::ising::Ising;
use super::physics::{Kind, Physics, Spin, Update};
use super::reading::in_units;
use super::running::{Picked, Swept};
use super::sliced::{Cubic, Equal, Flip, Plain, Unequal};
use crate::Ensemble;
use crate::schemes::Scheme;
use crate::sites::Sites;

impl Case {
    fn slices(&self, size: &[u32]) -> Result<spins::Layout> {
        spins::Layout::new(self.physics().bonds(), size, self.crowd(), self.packing())
    }

    pub fn rows(&self, scheme: grid::Scheme, rng: Rng) -> grid::Spec<3> {
        let size = std::array::from_fn(|axis| self.physics().size[axis]);
        grid::Spec { size, runs: self.runs, scheme, stencil: Stencil::Flip, rng }
    }

    /// Systems in one word would pick the same sites, so each then has its own.
    fn magnets(&self, size: &[u32]) -> Result<magnets::Layout> {
        let is_packed = self.physics().spin == Spin::Ising && self.scheme.picks().is_none();
        magnets::Layout::new(self.physics().bonds(), size, self.crowd(), if is_packed { 32 } else { 1 })
    }

    /// How many threads could be busy at once at some size, if the traversal takes that.
    pub fn workers(&self, size: &[u32]) -> Result<u64> {
        let swept = match self.traversal {
            Traversal::Slices => self.slices(size)?.workers(),
            Traversal::Rows(_) => 0,
            Traversal::Magnets => self.magnets(size)?.workers(),
        };
        let systems = self.crowd().into_iter().map(u64::from).product::<u64>();
        let picks = self.scheme.picks().filter(|&scheme| scheme != grid::Scheme::Exact || swept == 0);
        Ok(picks.map_or(swept, |scheme| scheme.cells(size, Stencil::Flip).saturating_mul(systems)))
    }

    fn is_hot(&self) -> bool {
        self.params.is("start", "hot")
    }

    pub fn launch(&self, engine: Engine, rng: Rng) -> Result<Box<dyn Ensemble>> {
        let physics = self.physics();
        let spins = match (self.traversal, physics.spin) {
            (Traversal::Rows(scheme), _) => {
                let grid = Grid::of_flips::<3>(
                    Flip::<6, 0, 13>(physics.clone()),
                    self.rows(scheme, rng),
                    self.is_hot(),
                    engine,
                )?;
                return Ok(Box::new(Picked { case: self.clone(), sites: Sites::Picks(grid) }));
            }
            (Traversal::Slices, _) => self.launch_slices(engine, rng),
            (_, Spin::Ising) => self.launch_magnets([Ising::new(physics); 2], engine, rng),
            (_, Spin::Vector { is_double: false }) => {
                self.launch_magnets(Heisenberg::<false>::pair(physics), engine, rng)
            }
            (_, Spin::Vector { is_double: true }) => {
                self.launch_magnets(Heisenberg::<true>::pair(physics), engine, rng)
            }
        };
        Ok(Box::new(Swept::new(self.clone(), spins?, rng.seed)))
    }

    fn launch_slices(&self, engine: Engine, rng: Rng) -> Result<Spins> {
        let physics = self.physics().clone();
        let spec = spins::Spec {
            layout: self.slices(&physics.size)?,
            order: match self.scheme {
                Scheme::Colours(lattice::Scheme::AllAtOnce) => spins::Order::AllAtOnce,
                Scheme::TwoColours => spins::Order::TwoColours,
                _ => spins::Order::Colours,
            },
            is_shared: self.is_shared(),
            random_start: self.is_hot(),
            tempering: self.tempering(),
            rng,
        };
        let drawn = self
            .physics()
            .disorder
            .as_ref()
            .map(|disorder| move |sample, axis, word| disorder.signs(rng.seed, sample, axis, word));
        let signs = drawn.as_ref().map(|drawn| drawn as Signs);
        match physics {
            Physics { kind: Kind::Frustrated, strengths: [near, far], .. } if near == far => {
                Spins::of_slices::<Equal>(Flip(physics), spec, None, engine)
            }
            Physics { kind: Kind::Frustrated, .. } => Spins::of_slices::<Unequal>(Flip(physics), spec, None, engine),
            Physics { field: 0.0, update: Update::Metropolis, .. } => {
                Spins::of_slices::<Plain>(Flip(physics), spec, signs, engine)
            }
            _ => Spins::of_slices::<Cubic>(Flip(physics), spec, signs, engine),
        }
    }

    /// Takes the rule, and that of over-relaxation.
    fn launch_magnets<M: Magnet>(&self, [rule, relaxation]: [M; 2], engine: Engine, rng: Rng) -> Result<Spins> {
        let (physics, unit) = (self.physics(), self.physics().unit());
        let spec = magnets::Spec {
            layout: self.magnets(&physics.size)?,
            order: match self.scheme {
                Scheme::Picks(scheme) => magnets::Order::Picks(scheme),
                Scheme::Colours(lattice::Scheme::AllAtOnce) => magnets::Order::AllAtOnce,
                _ => magnets::Order::Colours,
            },
            rule,
            relaxation: (relaxation, self.relaxations()),
            random_start: self.is_hot(),
            temperatures: physics.temperatures.clone(),
            tempering: self.tempering(),
            terms: physics.terms(self.meter.replicas),
            rng,
        };
        let scaled = move |coupling| in_units(coupling, unit);
        let drawn = physics
            .disorder
            .as_ref()
            .map(|disorder| move |sample, site| disorder.from(rng.seed, sample, site).map(scaled));
        let uniform = [0, 1, 2, 3].map(|step| scaled(physics.strengths[usize::from(step >= physics.size.len())]));
        Spins::of_magnets(
            spec,
            drawn.as_ref().map_or(Couplings::Uniform(uniform), |drawn| Couplings::Quenched(drawn)),
            engine,
        )
    }
}
