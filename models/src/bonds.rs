//! Couplings as a list of bonds, which is how files have them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use spincheck_kernels::{Error, Result};

/// A sample, two sites that are numbered with x fastest, and their coupling.
pub type Bond = ([u32; 3], f64);

/// The bonds of a file.
#[derive(Debug)]
pub struct BondFile {
    pub(crate) name: String,
    /// With the samples numbered from 0, in the order that they first appear.
    bonds: Vec<Bond>,
    pub(crate) samples: u32,
    /// Tells it from another of the same name.
    pub digest: u64,
    /// For the first size that was asked for.
    table: OnceLock<(Vec<u32>, Result<Arc<Table>>)>,
}

/// The couplings from each site of each sample along each axis.
#[derive(Debug)]
pub(crate) struct Table {
    sites: usize,
    couplings: Vec<[f64; 3]>,
    /// The largest size, the root mean square, and the median of those that are not 0.
    pub strongest: f64,
    pub scale: f64,
    pub median: f64,
    pub has_only_signs: bool,
}

impl Table {
    /// The samples repeat.
    pub fn from(&self, sample: u32, site: u32) -> [f64; 3] {
        self.couplings[(sample as usize * self.sites + site as usize) % self.couplings.len()]
    }
}

/// The next site along an axis of a periodic lattice.
pub(crate) fn ahead(size: &[u32], site: u32, axis: usize) -> u32 {
    let stride: u32 = size[..axis].iter().product();
    if site / stride % size[axis] == size[axis] - 1 { site - (size[axis] - 1) * stride } else { site + stride }
}

impl PartialEq for BondFile {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl BondFile {
    pub(crate) fn new(name: &str, mut bonds: Vec<Bond>) -> Self {
        let mut numbers = HashMap::new();
        for ([sample, ..], _) in &mut bonds {
            let next = numbers.len() as u32;
            *sample = *numbers.entry(*sample).or_insert(next);
        }
        let mix = |digest: u64, ([sample, a, b], coupling): &Bond| {
            let words = [u64::from(*sample), u64::from(*a) << 32 | u64::from(*b), coupling.to_bits()];
            words
                .iter()
                .fold(digest, |digest, word| (digest ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
        };
        Self {
            name: name.into(),
            digest: bonds.iter().fold(1, mix),
            bonds,
            samples: numbers.len() as u32,
            table: OnceLock::new(),
        }
    }

    /// It must have every bond of the lattice once. Its sites count from 0 or from 1.
    pub(crate) fn table(&self, size: &[u32]) -> Result<Arc<Table>> {
        let arranged =
            || self.arranged(size).map(Arc::new).map_err(|why| Error::Input(format!("{}: {why}", self.name)));
        match self.table.get_or_init(|| (size.into(), arranged())) {
            (known, table) if known == size => table.clone(),
            _ => arranged(),
        }
    }

    fn arranged(&self, size: &[u32]) -> Result<Table, String> {
        let (sites, found) = (size.iter().map(|&edge| edge as usize).product::<usize>(), self.bonds.len());
        if sites.checked_mul(size.len() * self.samples as usize) != Some(found) {
            return Err(format!(
                "it has {found} bonds in {} samples, as the first of four columns names them, and this lattice has {} in each; check --size and dim, and list every \
                 bond once, with 0 for one that is absent",
                self.samples,
                sites * size.len()
            ));
        }
        let first = self.bonds.iter().map(|([_, a, b], _)| *a.min(b)).min().unwrap_or_default().min(1);
        let mut couplings =
            vec![[0, 1, 2].map(|axis| if axis < size.len() { f64::NAN } else { 0.0 }); found / size.len()];
        for &([sample, a, b], coupling) in &self.bonds {
            let ways = [[a, b], [b, a]].map(|ends| ends.map(|end| end - first)).into_iter();
            let ways = ways.flat_map(|[from, to]| (0..size.len()).map(move |axis| (from, to, axis)));
            let mut slots = ways
                .filter(|&(from, to, axis)| (from as usize) < sites && ahead(size, from, axis) == to)
                .map(|(from, _, axis)| (sample as usize * sites + from as usize, axis))
                .peekable();
            slots
                .peek()
                .ok_or_else(|| format!("{a} and {b} are not neighbours, if sites are numbered with x fastest"))?;
            let vacant = slots.find(|&(site, axis)| couplings[site][axis].is_nan());
            let (site, axis) = vacant.ok_or_else(|| format!("it has the bond of {a} and {b} twice"))?;
            couplings[site][axis] = coupling;
        }
        let mut sizes: Vec<_> = self.bonds.iter().map(|bond| bond.1.abs()).filter(|&size| size > 0.0).collect();
        let middle = sizes.len().checked_sub(1).ok_or("all its couplings are 0")? / 2;
        Ok(Table {
            sites,
            couplings,
            strongest: sizes.iter().copied().fold(0.0, f64::max),
            scale: (sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len() as f64).sqrt(),
            has_only_signs: sizes.len() == found && sizes.iter().all(|&size| size == 1.0),
            median: *sizes.select_nth_unstable_by(middle, f64::total_cmp).1,
        })
    }
}
