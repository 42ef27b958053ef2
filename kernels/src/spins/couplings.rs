//! Bonds of either sign, packed as the spins are. Each is kept at both its ends, so a site reads only its own place.

use rayon::prelude::*;

use super::Layout;
use crate::Scalar;

/// Gives a sample's bonds along an axis, from the site 32 n on with x fastest. A set bit is a negative coupling.
pub type Signs<'a> = &'a (dyn Fn(u32, usize, u32) -> u32 + Sync);

/// The plane of one bond of one of a cell's sites.
#[inline(always)]
pub(super) fn plane(layout: &Layout, colour: usize, row: usize, bond: usize) -> u32 {
    ((colour * 4 + row) * 6 + bond) as u32 * layout.pitch
}

/// Of all planes. It saturates, far above what a device takes.
pub(super) fn words(layout: &Layout) -> u32 {
    layout.pitch.saturating_mul(2 * 4 * 6)
}

/// A group's bonds along an axis, as a word for each site of a block.
fn forward(layout: &Layout, signs: Signs, group: u32, axis: usize) -> Vec<u32> {
    let ([width, height, depth], block) = (layout.size, [0, 1, 2].map(|axis| layout.size[axis] / layout.folds[axis]));
    let mut words = vec![0; block.iter().product::<u32>() as usize];
    for sample in 0..layout.weave {
        let bits: Vec<_> = (0..(width * height * depth).div_ceil(32))
            .map(|word| signs(group * layout.weave + sample, axis, word))
            .collect();
        for first in (0..width * height * depth).step_by(block[0] as usize) {
            let [x, y, z] = [first % width, first / width % height, first / width / height];
            let [(_, a), (y, b), (z, c)] = [layout.unfold(0, x), layout.unfold(1, y), layout.unfold(2, z)];
            let row = &mut words[((z * block[1] + y) * block[0]) as usize..][..block[0] as usize];
            (first..).zip(row).for_each(|(site, word)| {
                *word |= (bits[site as usize / 32] >> (site % 32) & 1) << (sample + a + b + c)
            });
        }
    }
    words
}

/// All planes of a cubic lattice.
pub(super) fn pack(layout: &Layout, signs: Signs) -> Vec<u32> {
    let block = [0, 1, 2].map(|axis| layout.size[axis] / layout.folds[axis]);
    let forward: Vec<_> =
        (0..3 * layout.groups).into_par_iter().map(|at| forward(layout, signs, at / 3, at as usize % 3)).collect();
    let origins: Vec<_> = (0..layout.cells).map(|cell| layout.origin(cell)).collect();
    let mut planes = vec![0; words(layout) as usize];
    planes.par_chunks_mut(layout.pitch as usize).enumerate().for_each(|(number, plane)| {
        let (corner, axis, is_back) =
            (layout.bonds.corner(number / 24, number / 6 % 4), number % 6 / 2, number % 2 == 0);
        for (words, forward) in plane.chunks_mut(origins.len()).zip(forward[axis..].iter().step_by(3)) {
            for (word, origin) in words.iter_mut().zip(&origins) {
                let mut site = [0, 1, 2].map(|axis| origin[axis] + corner[axis]);
                let crosses = is_back && site[axis] == 0;
                site[axis] = if crosses { block[axis] } else { site[axis] } - u32::from(is_back);
                let found = forward[((site[2] * block[1] + site[1]) * block[0] + site[0]) as usize];
                *word = if crosses && layout.folds[axis] > 1 {
                    layout.rotated(Scalar(found), axis, false).0
                } else {
                    found
                };
            }
        }
    });
    planes
}
