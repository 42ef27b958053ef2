//! The hops.
//!
//! Under `move=particle` an attempt lets the picked site's particle hop. Under `move=exchange` it also draws in the
//! neighbour's, so each hop is tried twice as often, and a sweep counts as two units of time.

use spincheck_kernels::grid::{Gas, Stencil};

use super::{Case, recoil};
use crate::schemes::Scheme;

impl Case {
    pub(super) fn stencil(&self) -> Stencil {
        Stencil::Swap { span: if self.params.is("move", "exchange") { 2 } else { 1 } }
    }

    pub(super) fn gas<const D: usize>(&self) -> Gas<D> {
        let (eps, hops) = (self.params.real("eps"), self.params.is("thermal", "on"));
        let metropolis = |class: usize| libm::exp(eps * (class as f64 - 7.0)).min(1.0);
        let chances = |allowed| if allowed { std::array::from_fn(metropolis) } else { [0.0; 15] };
        Gas {
            steps: self.geometry.steps().iter().map(|step| std::array::from_fn(|axis| step[axis])).collect(),
            chances: [hops && self.params.is("move", "exchange"), hops].map(chances),
            recoil: recoil::of(self),
            has_fixed_sites: self.fixed_share() > 0.0,
            loses_between: self.scheme.tile().filter(|_| self.scheme == Scheme::LostHalo).map(|tile| tile / 2),
        }
    }
}
