//! What models of one bit a site on a square lattice have in common: handing them to the scheme's traversal.

use spincheck_kernels::backend::Engine;
use spincheck_kernels::front::Front;
use spincheck_kernels::grid::{self, Grid, Stencil};
use spincheck_kernels::lattice::{self, Lattice, Layout};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::rule::Rule;
use spincheck_kernels::{Bits, Error, Result};

use crate::schemes::Scheme;
use crate::{Facts, Visitor};

/// The height, or the layers, that a front gains in a mean wait at late times. It serves as a scale, never as a truth.
pub(crate) const GROWTH_SPEED: f64 = 0.3414;

/// Systems of a size that their scheme can run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Systems {
    pub size: [u32; 2],
    pub runs: u32,
    pub scheme: Scheme,
    random_start: bool,
}

impl Systems {
    pub fn new(size: [u32; 2], runs: u32, scheme: Scheme, random_start: bool) -> Result<Self> {
        match scheme {
            Scheme::Colours(scheme) => scheme.check_size(size),
            Scheme::Picks(scheme) => scheme.check_size(&size, Stencil::Flip),
            _ => Front::check_size(size),
        }?;
        Ok(Self { size, runs, scheme, random_start })
    }

    pub fn grid(self, scheme: grid::Scheme, rng: Rng) -> grid::Spec<2> {
        grid::Spec { size: self.size, runs: self.runs, scheme, stencil: Stencil::Flip, rng }
    }

    /// What follows from the scheme, under a rule with these chances. For a front, the last is the rate.
    pub fn facts(self, chances: &[f64]) -> Facts {
        let Self { size, runs, scheme, .. } = self;
        let sites = Stencil::Flip.sites(&size);
        let facts = Facts { sites, updates_per_step: sites, ..scheme.facts(&size, scheme.tile().unwrap_or(2)) };
        match scheme {
            Scheme::Colours(scheme) => {
                let (layout, is_certain) =
                    (Layout::new(size, runs, scheme), chances.iter().all(|chance| chance.fract() == 0.0));
                Facts {
                    workers: layout.workers(),
                    random_words_per_update: if is_certain { 0.0 } else { layout.random_words_per_update() },
                    proof: (2, 2f64.powi(30)),
                    deterministic: is_certain && !self.random_start,
                    ..facts
                }
            }
            Scheme::Picks(scheme) => {
                let spec = self.grid(scheme, Rng::philox(Seed(0)));
                Facts {
                    workers: spec.workers(),
                    random_words_per_update: spec.random_words_per_update(chances),
                    ..facts
                }
            }
            _ => {
                let rate = chances[chances.len() - 1];
                Facts {
                    workers: (sites * f64::from(runs) / 64.0) as u64,
                    random_words_per_update: rate * GROWTH_SPEED / 2.0,
                    proof: ((128.0 / rate) as u64, 2f64.powi(29) / rate),
                    ..facts
                }
            }
        }
    }

    pub fn start(self, rule: impl Rule<2>, engine: Engine, rng: Rng, slabs: u32) -> Result<Sites> {
        let Self { size, runs, random_start, .. } = self;
        Ok(match self.scheme {
            Scheme::Colours(scheme) => Sites::Colours(Lattice::start(
                rule,
                lattice::Spec { size, runs, scheme, random_start, rng },
                engine,
                slabs,
            )?),
            Scheme::Picks(scheme) => Sites::Picks(Grid::of_flips(rule, self.grid(scheme, rng), random_start, engine)?),
            _ => {
                let rate = rule.chances().pop().unwrap_or(1.0);
                Sites::Front { front: Front::start(size, runs, rng, engine, slabs)?, rate, last: None }
            }
        })
    }
}

/// Those systems, running.
pub(crate) enum Sites {
    Colours(Lattice),
    Picks(Grid),
    /// A front cannot go back to a time that it has shown, so it keeps the last surface.
    Front {
        front: Front,
        rate: f64,
        last: Option<(u64, Bits)>,
    },
}

impl Sites {
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        match self {
            Self::Colours(lattice) => lattice.advance(steps),
            Self::Picks(grid) => grid.advance(steps),
            Self::Front { front, rate, .. } => front.advance((steps as f64 * *rate * GROWTH_SPEED).ceil() as u64),
        }
    }

    /// The time that every site has reached.
    pub fn time(&self) -> f64 {
        match self {
            Self::Colours(lattice) => lattice.time() as f64,
            Self::Picks(grid) => grid.time() as f64,
            Self::Front { front, rate, .. } => front.reach().0 / rate,
        }
    }

    /// The first time that no site has passed.
    pub fn open_time(&self) -> u64 {
        if let Self::Front { front, rate, .. } = self {
            (front.reach().1 / rate) as u64 + 2
        } else {
            self.time() as u64
        }
    }

    fn go_to(&mut self, time: u64) -> Result<()> {
        self.advance(
            time.checked_sub(self.time() as u64).ok_or_else(|| Error::Input(format!("time {time} has passed")))?,
        )
    }

    /// The rule's tallies at each time, by run.
    pub fn tally(&mut self, times: &[u64]) -> Result<Vec<u64>> {
        if let Self::Colours(lattice) = self {
            return lattice.observe(times);
        }
        let mut counts = Vec::new();
        for &time in times {
            self.go_to(time)?;
            let Self::Picks(grid) = self else { return Err(Error::Input("a front keeps no tallies".into())) };
            counts.extend(grid.tally()?);
        }
        Ok(counts)
    }

    pub fn snapshots(&mut self, times: &[u64], visit: Visitor<Bits>) -> Result<()> {
        if let Self::Front { front, rate, last } = self {
            let waits: Vec<f64> = times.iter().map(|&time| time as f64 * *rate).collect();
            return front.observe(&waits, &mut |index, bits| {
                visit(times[index], &bits);
                *last = Some((times[index], bits));
            });
        }
        for &time in times {
            self.go_to(time)?;
            match self {
                Self::Colours(lattice) => visit(time, &lattice.snapshot()?),
                Self::Picks(grid) => visit(time, &grid.snapshot()?),
                Self::Front { .. } => {}
            }
        }
        Ok(())
    }

    pub fn state_hash(&mut self, time: u64) -> Result<u64> {
        if let Self::Colours(lattice) = self {
            lattice.advance(time.saturating_sub(lattice.time()))?;
            return lattice.state_hash();
        } else if let Self::Front { last: Some((shown, bits)), .. } = self
            && *shown == time
        {
            return Ok(bits.hash());
        }
        let mut hash = 0;
        self.snapshots(&[time], &mut |_, bits| hash = bits.hash())?;
        Ok(hash)
    }

    pub fn slabs(&self) -> u32 {
        match self {
            Self::Colours(lattice) => lattice.slabs(),
            Self::Picks(_) => 1,
            Self::Front { front, .. } => front.slabs(),
        }
    }

    pub fn bytes(&self) -> f64 {
        match self {
            Self::Colours(lattice) => lattice.bytes(),
            Self::Picks(grid) => grid.bytes(),
            Self::Front { front, .. } => front.bytes(),
        }
    }
}
