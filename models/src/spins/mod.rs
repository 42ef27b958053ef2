//! The spin family: ferromagnets, the square lattice with diagonal bonds, Edwards–Anderson glasses and unit vectors.
//! All take a field and a ladder of temperatures, and run under every scheme.

pub(crate) mod about;
mod case;
mod couplings;
mod heisenberg;
mod ising;
mod kinetics;
mod measure;
mod physics;
mod reading;
mod running;
mod sliced;
mod start;
mod truths;

use spincheck_kernels::{Error, Result};

use crate::schemes::{self, Scheme};
use crate::{About, Model, Params, Setup, Value};
use case::Case;
use couplings::Disorder;
use physics::{Kind, Physics, Spin, Update};

/// A member of the family, with its edges for statistics and for timing.
pub struct Family(pub(crate) &'static About, pub(crate) [u32; 2]);

/// The cubic ferromagnet.
pub static ISING3D: Family = Family(&about::FERROMAGNET, [8, 256]);
/// The square lattice with diagonal bonds.
pub static J1J2: Family = Family(&about::FRUSTRATED, [16, 2048]);
/// The glass with couplings of either sign.
pub static EA_PMJ: Family = Family(&about::SIGN_GLASS, [4, 64]);
/// That with Gaussian ones.
pub static EA_GAUSS: Family = Family(&about::GAUSSIAN_GLASS, [4, 64]);
/// Unit vectors.
pub static HEISENBERG: Family = Family(&about::HEISENBERG, [8, 128]);

/// A member is what its keys make it.
impl Family {
    fn size(size: &[u32], params: &Params) -> Result<Vec<u32>> {
        match (params.whole_or("dim", 2) as usize, size) {
            (4.., _) => Err(Error::Input("dim must be 1, 2 or 3".into())),
            (dimensions, &[edge]) => Ok(vec![edge; dimensions]),
            (dimensions, _) if dimensions == size.len() => Ok(size.into()),
            (dimensions, _) => {
                let (count, form) =
                    [("one dimension", "N"), ("two dimensions", "N or NxM"), ("three dimensions", "N or NxMxK")]
                        [dimensions - 1];
                let cure = if params.get("dim").is_some() { ", or set dim" } else { "" };
                Err(Error::Input(format!("this model has {count}; write the size as {form}{cure}")))
            }
        }
    }

    fn disorder(size: &[u32], params: &Params) -> Result<Option<Disorder>> {
        Ok(match (params.get("couplings"), params.get("p")) {
            (None | Some(Value::Choice("ferro")), _) => None,
            (Some(Value::Bonds(file)), signs) => {
                let table = file.table(size)?;
                if signs.is_some() && !table.has_only_signs {
                    return Err(Error::Input(format!("{}: ea-pmj takes only +1 and -1; use ea-gauss", file.name)));
                } else if signs.is_some_and(|positive| positive != Value::Real(0.5)) {
                    return Err(Error::Input("both p and a file of couplings are set; keep one".into()));
                } else if params.wholes("samples") != [file.samples] {
                    return Err(Error::Input(format!("{} has {} samples; leave out samples", file.name, file.samples)));
                }
                Some(Disorder::Given(table))
            }
            (_, Some(Value::Real(positive))) => Some(Disorder::Signs(positive)),
            _ => Some(Disorder::Gauss),
        })
    }

    fn physics(&self, size: &[u32], params: &Params) -> Result<Physics> {
        let (size, temperature, ladder) = (Self::size(size, params)?, params.real("T"), params.reals("temperatures"));
        if !ladder.is_empty()
            && !ladder.contains(&temperature)
            && Value::Real(temperature) != self.0.keys[0].default_value()
        {
            return Err(Error::Input("both T and temperatures are set; keep one".into()));
        }
        let (disorder, has_diagonals) = (Self::disorder(&size, params)?, params.get("J2").is_some());
        let updates = [("heat-bath", Update::HeatBath), ("over-relaxation", Update::OverRelaxation)];
        Ok(Physics {
            kind: match disorder {
                Some(_) => Kind::Glass,
                None if has_diagonals => Kind::Frustrated,
                None => Kind::Ferromagnet,
            },
            spin: params
                .get("precision")
                .map_or(Spin::Ising, |_| Spin::Vector { is_double: params.is("precision", "f64") }),
            size,
            strengths: if has_diagonals { ["J1", "J2"].map(|key| params.real(key)) } else { [1.0, 0.0] },
            disorder,
            field: params.real("h"),
            update: updates
                .into_iter()
                .find(|(name, _)| params.is("rule", name))
                .map_or(Update::Metropolis, |found| found.1),
            temperatures: if ladder.is_empty() { vec![temperature] } else { ladder },
        })
    }
}

impl Model for Family {
    fn about(&self) -> &'static About {
        self.0
    }

    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>> {
        let physics = self.physics(size, params)?;
        let scheme = Scheme::parse(
            scheme.unwrap_or(if physics.traps_colours() { "sequential" } else { "checkerboard" }),
            self.0,
        )?;
        Ok(Box::new(Case::new(physics, params, runs, scheme)?))
    }

    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32> {
        schemes::default_size(scheme, self.0, self.1[usize::from(large)], 0)
    }
}
