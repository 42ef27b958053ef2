//! The places where seams may be, and the shapes that they may have.

/// Seams closer than this cannot be told from order.
const MIN_PERIOD: usize = 4;
/// The most domains along an axis that need not divide it, and the largest such tile that is no power of two.
const UNEVEN_DOMAINS: usize = 16;
const UNEVEN_TILE: usize = 50;

/// How a seam departs from its surroundings. A narrow one is blind to a slope, so smooth variation hardly shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// One line does.
    Line,
    /// The lines on both sides of a border do.
    Pair,
    /// They do so in opposite directions.
    Step,
    /// Four lines depart from the mean of all. That is no seam, but it may be a wide one.
    Band,
}

impl Shape {
    pub const NARROW: [Self; 3] = [Self::Line, Self::Pair, Self::Step];

    /// Of the six lines from two before it on.
    fn weights(self) -> [f64; 6] {
        match self {
            Self::Line => [-0.25, -0.25, 1.0, -0.25, -0.25, 0.0],
            Self::Pair => [-0.25, -0.25, 0.5, 0.5, -0.25, -0.25],
            Self::Band => [0.0, 0.25, 0.25, 0.25, 0.25, 0.0],
            Self::Step => [0.0, 1.0 / 6.0, -0.5, 0.5, -1.0 / 6.0, 0.0],
        }
    }

    pub fn norm(self) -> f64 {
        self.weights().iter().map(|weight| weight * weight).sum::<f64>().sqrt()
    }

    /// The departure at a line, or at the border after it.
    pub fn at(self, means: &[f64], line: usize) -> f64 {
        (line + means.len() - 2..).zip(self.weights()).map(|(line, weight)| weight * means[line % means.len()]).sum()
    }
}

/// Evenly spaced lines, which may be moved together by less than their `period`.
#[derive(Debug, Clone, PartialEq)]
pub struct Comb {
    pub teeth: Vec<usize>,
    pub period: usize,
}

impl Comb {
    /// How far before its teeth a comb starts, so that a border at 0 is among its places if it does not fit the edge.
    pub const LEAD: usize = 3;

    /// The line at a place that is counted from the lead.
    pub fn line(at: usize, edge: usize) -> usize {
        (at + edge - Self::LEAD) % edge
    }

    fn of_tiles(edge: usize, period: usize) -> Self {
        Self { teeth: (0..edge / period).map(|tooth| tooth * period).collect(), period }
    }

    /// Those of a known tile and its half, or else all that domains and the usual tiles would make.
    pub fn all(edge: usize, tile: Option<usize>) -> Vec<Self> {
        let is_usual = |period: usize| period <= UNEVEN_TILE || period.is_power_of_two();
        let is_wanted = |&period: &usize| match tile {
            Some(tile) => period == tile || 2 * period == tile,
            None => edge.is_multiple_of(period) || is_usual(period) && 3 * period <= edge,
        };
        let mut combs: Vec<_> =
            (MIN_PERIOD..=edge).filter(is_wanted).map(|period| Self::of_tiles(edge, period)).collect();
        for domains in (2..=UNEVEN_DOMAINS.min(edge / MIN_PERIOD)).filter(|_| tile.is_none()) {
            for rounding in [0, domains - 1] {
                let teeth = (0..domains).map(|tooth| (tooth * edge + rounding) / domains).collect();
                let comb = Self { teeth, period: edge / domains };
                if !combs.contains(&comb) {
                    combs.push(comb);
                }
            }
        }
        combs
    }

    /// What its odd teeth may be multiplied by: sectors that are visited in turn leave seams of alternating sign.
    pub fn signs(&self) -> &'static [f64] {
        if self.teeth.len().is_multiple_of(2) { &[1.0, -1.0] } else { &[1.0] }
    }

    /// The sums over its even and its odd teeth at each offset, of values that start at the lead and go on past the end.
    pub fn fold(&self, values: &[f64]) -> [Vec<f64>; 2] {
        let mut sums = [vec![0.0; self.period], vec![0.0; self.period]];
        for (number, &tooth) in self.teeth.iter().enumerate() {
            sums[number % 2].iter_mut().zip(&values[tooth..]).for_each(|(sum, value)| *sum += value);
        }
        sums
    }
}
