//! The site-picking traversal in one, two and three dimensions.

use spincheck_kernels::backend::{Cpu, Engine};
use spincheck_kernels::grid::{Clock, Grid, Relabel, Scheme, Spec, Stencil};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::rule::{Neighbours, Proposal, Rule};
use spincheck_kernels::{Result, Word};

use crate::equipment::open_gpus;
use crate::lattice::{Coin, sites};

const SCHEMES: [Scheme; 7] = [
    Scheme::Exact,
    Scheme::Sequential(Clock::Poisson),
    Scheme::Tiled { tile: 8, random_origin: true, random_order: true, single_hits: false },
    Scheme::Tiled { tile: 4, random_origin: false, random_order: true, single_hits: true },
    Scheme::DeadBorder { tile: 8, random_origin: true },
    Scheme::TwoLayer { tile: 8, inner: 2, random_origin: true },
    Scheme::TwoLayer { tile: 8, inner: 4, random_origin: false },
];

fn cpu() -> Result<Engine> {
    Ok(Engine::Cpu(Cpu::new(None, None)?))
}

/// Tells every neighbour from every other. It tallies the sites that are unlike the next along the last axis.
struct Lopsided;

impl<const D: usize> Rule<D> for Lopsided {
    type Classes<W: Word> = [W; 1];
    type Tallies<W: Word> = [W; 2];

    fn chances(&self) -> Vec<f64> {
        vec![0.0, 1.0]
    }

    fn propose<W: Word>(&self, site: W, neighbours: Neighbours<W, D>, odd: W) -> Proposal<W, [W; 1]> {
        let mixed = neighbours.iter().fold(odd, |mixed, &[before, after]| before ^ (after & mixed));
        Proposal { certain: site.splat(0), classes: [mixed] }
    }

    fn tally<W: Word>(&self, site: W, neighbours: Neighbours<W, D>) -> [W; 2] {
        [site & neighbours[0][0], site ^ neighbours[D - 1][1]]
    }
}

/// The CPU tries sites in place and a GPU in cells of its own, so their agreement proves both.
fn assert_one_trajectory<const D: usize>(size: [u32; D]) -> Result<()> {
    for scheme in SCHEMES {
        let run = |engine| -> Result<_> {
            let mut grid = Grid::of_flips(
                Lopsided,
                Spec { size, runs: 3, scheme, stencil: Stencil::Flip, rng: Rng::philox(Seed(1)) },
                true,
                engine,
            )?;
            grid.advance(3)?;
            Ok((sites(&grid.snapshot()?, 2), grid.tally()?))
        };
        let (state, counts) = run(cpu()?)?;
        let (width, layer) = (size[0] as usize, state.len() / size[D - 1] as usize);
        let count = |marked: &dyn Fn(usize) -> bool| (0..state.len()).filter(|&site| marked(site)).count() as u64;
        let pairs = count(&|site| state[site] && state[site / width * width + (site + width - 1) % width]);
        assert_eq!(counts[4..], [pairs, count(&|site| state[site] != state[(site + layer) % state.len()])]);
        for (name, gpu) in open_gpus() {
            assert!(run(Engine::Gpu(gpu))? == (state.clone(), counts.clone()), "{scheme} on {name}");
        }
    }
    Ok(())
}

/// Five states, whose changes tell every neighbour from every other.
pub struct Crooked;

impl<const D: usize> Relabel<D> for Crooked {
    const STATES: u32 = 5;

    fn chances(&self) -> Vec<f64> {
        vec![0.0, 1.0, 0.3, 0.7]
    }

    fn class<W: Word>(&self, old: W, new: W, neighbours: Neighbours<W, D>) -> W {
        (neighbours.as_flattened().iter().fold(old + new * 3, |mixed, &neighbour| mixed * 5 + neighbour) >> 1) & 3
    }
}

fn assert_labels_have_one_trajectory<const D: usize>(size: [u32; D]) -> Result<()> {
    for scheme in SCHEMES {
        let run = |engine| -> Result<Vec<u32>> {
            let spec = Spec { size, runs: 3, scheme, stencil: Stencil::Label, rng: Rng::philox(Seed(1)) };
            let mut grid = Grid::of_labels(Crooked, spec, true, engine)?;
            grid.advance(3)?;
            let bits = grid.snapshot()?;
            Ok((0..bits.rows()).flat_map(|row| bits.labels(2, row).take(size[0] as usize)).collect())
        };
        let labels = run(cpu()?)?;
        assert_eq!((labels.iter().min(), labels.iter().max()), (Some(&0), Some(&4)));
        for (name, gpu) in open_gpus() {
            assert!(run(Engine::Gpu(gpu))? == labels, "{scheme} on {name}");
        }
    }
    Ok(())
}

#[test]
fn labels_have_one_trajectory_in_each_dimension() -> Result<()> {
    assert_labels_have_one_trajectory([72])?;
    assert_labels_have_one_trajectory([40, 16])?;
    assert_labels_have_one_trajectory([40, 8, 16])
}

#[test]
fn every_scheme_has_one_trajectory_in_each_dimension() -> Result<()> {
    assert_one_trajectory([72])?;
    assert_one_trajectory([40, 16])?;
    assert_one_trajectory([40, 8, 16])
}

/// A site is set by its first attempt. The chance of escaping them all follows from each scheme's definition.
fn assert_attempts_are_spread<const D: usize>(size: [u32; D]) -> Result<()> {
    let (runs, volume) = (3000, |edge: f64| edge.powi(D as i32));
    let missed = |sites: f64, attempts: f64| (1.0 - 1.0 / sites).powf(attempts);
    let frozen = 1.0 - volume(7.0 / 8.0);
    let escapes = [
        (-1f64).exp(),
        (-1f64).exp(),
        missed(volume(4.0), volume(4.0)),
        missed(volume(4.0), volume(4.0)),
        frozen + (1.0 - frozen) * missed(volume(7.0), volume(8.0)),
        missed(volume(2.0), volume(2.0)),
        missed(volume(4.0), volume(4.0)),
    ];
    for (scheme, escape) in SCHEMES.into_iter().zip(escapes) {
        let mut grid = Grid::of_flips(
            Coin([1.0, 0.0]),
            Spec { size, runs, scheme, stencil: Stencil::Flip, rng: Rng::philox(Seed(1)) },
            false,
            cpu()?,
        )?;
        grid.advance(1)?;
        let (bits, mut escaped) = (grid.snapshot()?, vec![0.0; size.iter().product::<u32>() as usize]);
        (0..runs).for_each(|run| {
            escaped.iter_mut().zip(sites(&bits, run)).for_each(|(count, hit)| *count += f64::from(!hit))
        });
        let (mean, error) = (f64::from(runs) * escape, (f64::from(runs) * escape * (1.0 - escape)).sqrt());
        assert!(escaped.iter().all(|count| (count - mean).abs() < 5.5 * error), "{scheme} in {D} dimensions");
    }
    Ok(())
}

#[test]
fn every_site_gets_its_share_of_attempts() -> Result<()> {
    assert_attempts_are_spread([40])?;
    assert_attempts_are_spread([40, 8])?;
    assert_attempts_are_spread([8, 8, 16])
}
