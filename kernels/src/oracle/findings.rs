//! What the matrix P of a sweep does with a law π. Nothing here is sampled.

use std::collections::HashMap;

use super::{Chain, WIDTH};
use crate::Scalar;
use crate::rng::philox;

/// The work that may go into looking at every pair of states.
const EXHAUSTIVE_WORK: f64 = (1u64 << 29) as f64;
/// How often the search for the worst pair moves on to the partners of its states.
const SEARCH_ROUNDS: usize = 2;
/// The work that may go into counting classes of states, each of which takes some sweeps.
const CLASS_WORK: f64 = (1u64 << 26) as f64;

/// The three properties of a chain.
#[derive(Debug, Clone)]
pub struct Findings {
    /// The largest |πP − π|.
    pub law: f64,
    /// The largest |πᵢPᵢⱼ − πⱼPⱼᵢ|, and its states, with the net flux from the first to the second.
    pub balance: f64,
    #[allow(missing_docs)]
    pub worst_pair: [usize; 2],
    /// Whether all pairs were looked at. If not, a breach is still never missed, but a larger one may exist.
    pub exhaustive: bool,
    /// What either of those can owe to thresholds being rounded.
    pub rounding: f64,
    /// The eigenvalues of modulus 1, at the least: the periods of all closed classes of states, summed.
    pub cycles: usize,
    /// The likeliest state, and the likeliest of those that it and they cannot both reach, if there are any.
    pub apart: Option<[usize; 2]>,
    /// The probability of all those.
    pub weight_apart: f64,
    /// The attempts of a sweep from π that succeed, on average.
    pub changes: f64,
}

impl Findings {
    /// Whether πP = π.
    pub fn keeps_law(&self) -> bool {
        self.law <= self.rounding
    }

    /// Whether every flux equals its reverse.
    pub fn obeys_balance(&self) -> bool {
        self.balance <= self.rounding
    }

    /// Whether every state leads to every other, with no period.
    pub fn is_ergodic(&self) -> bool {
        self.cycles == 1 && self.apart.is_none()
    }
}

/// The numbers of some values, from the largest value down.
pub fn ranked(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

impl Chain {
    /// Holds the sweep to the law whose weights have these logarithms.
    pub fn examine(&self, log_weights: &[f64]) -> Findings {
        let order = ranked(log_weights);
        let weights: Vec<f64> = log_weights.iter().map(|log| libm::exp(log - log_weights[order[0]])).collect();
        let total: f64 = weights.iter().sum();
        let law: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let (after, changes) = self.apply(|state, _| law[state], false);
        let exhaustive = 2 * law.len() <= self.affordable_rows(EXHAUSTIVE_WORK);
        let (balance, worst_pair) = self.worst_pair(&law, exhaustive);
        let (cycles, together) = self.classes(&order);
        let mut others = order.iter().copied().filter(|&state| !together[state]).peekable();
        Findings {
            law: after.iter().zip(&law).map(|(after, before)| (after[0] - before).abs()).fold(0.0, f64::max),
            balance,
            worst_pair,
            exhaustive,
            rounding: self.rounding * law[order[0]],
            cycles,
            apart: others.peek().map(|&other| [order[0], other]),
            weight_apart: others.map(|state| law[state]).fold(0.0, |sum, weight| sum + weight),
            changes,
        }
    }

    /// The states whose fluxes are furthest from balanced. Row i of the net fluxes, times a vector with no pattern, is
    /// zero only if all of the row is; and that product takes just two sweeps for all rows.
    fn suspects(&self, law: &[f64]) -> Vec<usize> {
        let probe = |state: usize, lane: usize| {
            f64::from(philox([[state as u32, lane as u32, 0, 0].map(Scalar)], [Scalar(0); 2])[0][0].0 as i32)
        };
        let (outward, inward) =
            (self.apply(probe, true).0, self.apply(|state, lane| law[state] * probe(state, lane), false).0);
        let score = |state: usize| {
            (0..WIDTH).map(|lane| (law[state] * outward[state][lane] - inward[state][lane]).powi(2)).sum()
        };
        ranked(&(0..law.len()).map(score).collect::<Vec<f64>>()).into_iter().take(WIDTH).collect()
    }

    fn worst_pair(&self, law: &[f64], exhaustive: bool) -> (f64, [usize; 2]) {
        let mut states = if exhaustive { (0..law.len()).collect() } else { self.suspects(law) };
        let mut worst = (0.0, [0, 0]);
        for _ in 0..if exhaustive { 1 } else { SEARCH_ROUNDS } {
            for states in states.chunks_mut(16 * WIDTH) {
                let lines = self.lines(states, false).into_iter().zip(self.lines(states, true));
                for (state, (row, column)) in states.iter_mut().zip(lines) {
                    let net = |other: usize| law[*state] * row[other] - law[other] * column[other];
                    let other = (0..law.len()).max_by(|&a, &b| net(a).abs().total_cmp(&net(b).abs())).unwrap_or(0);
                    if net(other).abs() > worst.0 {
                        worst = (net(other).abs(), if net(other) > 0.0 { [*state, other] } else { [other, *state] });
                    }
                    *state = other;
                }
            }
        }
        worst
    }

    /// The states that one leads to, or that lead to it, and the period with which those of one sweep come to recur.
    fn reach(&self, start: usize, backward: bool) -> (Vec<bool>, usize) {
        let mut now: Vec<bool> = (0..self.numbers.len()).map(|state| state == start).collect();
        let (mut reached, mut seen) = (now.clone(), HashMap::new());
        while !seen.contains_key(&now) {
            let next =
                self.apply(|state, _| f64::from(now[state]), backward).0.iter().map(|values| values[0] > 0.0).collect();
            seen.insert(std::mem::replace(&mut now, next), seen.len());
            reached.iter_mut().zip(&now).for_each(|(reached, now)| *reached |= now);
        }
        (reached, seen.len() - seen[&now])
    }

    /// The sum of the periods of the closed classes, and the states in the class of the first of `order`.
    fn classes(&self, order: &[usize]) -> (usize, Vec<bool>) {
        let (mut cycles, mut first, mut is_placed) = (0, Vec::new(), vec![false; order.len()]);
        for _ in 0..((CLASS_WORK / self.work) as usize).clamp(1, 256) {
            let Some(&state) = order.iter().find(|&&state| !is_placed[state]) else { break };
            let ((ahead, period), (behind, _)) = (self.reach(state, false), self.reach(state, true));
            let together: Vec<bool> = ahead.iter().zip(&behind).map(|(ahead, behind)| ahead & behind).collect();
            cycles += if together == ahead { period } else { 0 };
            is_placed.iter_mut().zip(behind).for_each(|(is_placed, behind)| *is_placed |= behind);
            if first.is_empty() {
                first = together;
            }
        }
        (cycles.max(1), first)
    }
}
