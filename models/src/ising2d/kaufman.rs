//! The exact partition function of the periodic m × n lattice without a field (Kaufman, Phys. Rev. 76, 1232).
//!
//! With K = 1/T, Z = ½ (2 sinh 2K)^(mn/2) (Π 2cosh + Π 2sinh over odd k, plus the same over even k), where
//! the argument is mγₖ/2, k runs below 2n, and cosh γₖ = cosh 2K coth 2K − cos(πk/n). The gap γ₀ = 2K + ln tanh K
//! keeps its sign, which changes at T_c. Dual numbers carry the two derivatives by K.

use std::f64::consts::PI;

use num_dual::{Dual2_64, DualNum};

/// Outside these temperatures, rounding spoils the specific heat.
pub const RANGE: std::ops::RangeInclusive<f64> = 0.5..=100.0;

/// Equilibrium values per spin.
#[derive(Debug, Clone, Copy)]
pub struct Exact {
    /// ⟨E⟩/N.
    pub energy: f64,
    /// (⟨E²⟩ − ⟨E⟩²)/NT².
    pub specific_heat: f64,
}

/// The values for a lattice of that width and height, at a positive temperature.
pub fn solve(size: [u32; 2], temperature: f64) -> Exact {
    let coupling = Dual2_64::from_re(temperature.recip()).derivative();
    // Summing along the shorter edge is quicker, and keeps mγ large, where the products are well conditioned.
    let (m, n) = (f64::from(size[0].max(size[1])), size[0].min(size[1]));
    let (sinh, gap) = ((coupling * 2.0).sinh(), coupling * 2.0 + coupling.tanh().ln());
    let gamma = |k: u32| {
        if k == 0 {
            return gap;
        }
        // sinh²(γₖ/2) = sinh²(γ₀/2) + sin²(πk/2n), which keeps its digits where γₖ is small.
        let angle = PI * f64::from(k) / f64::from(2 * n);
        ((gap * 0.5).sinh().powi(2) + angle.sin().powi(2)).sqrt().asinh() * 2.0
    };
    // Each factor is split into exp(m|γ|/2), whose logarithms are added, and a rest that is at most 2.
    let half = |parity: u32| {
        let (mut log, mut coshes, mut sinhs) = (Dual2_64::from(0.0), Dual2_64::from(1.0), Dual2_64::from(1.0));
        for gamma in (parity..2 * n).step_by(2).map(gamma) {
            let sign = gamma.re.signum();
            let decay = (gamma * (-sign * m)).exp();
            log += gamma * (sign * m / 2.0);
            coshes *= decay + 1.0;
            sinhs *= (-decay + 1.0) * sign;
        }
        (log, coshes + sinhs)
    };
    let [(even_log, even), (odd_log, odd)] = [0, 1].map(half);
    let sites = m * f64::from(n);
    let log_z = (sinh * 2.0).ln() * 0.5 + (odd_log + (odd + even * (even_log - odd_log).exp()).ln()) / sites;
    Exact { energy: -log_z.v1, specific_heat: log_z.v2 / temperature.powi(2) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRITICAL: f64 = 2.269_185_314_213_022;

    fn by_enumeration([width, height]: [u32; 2], temperature: f64) -> (f64, f64) {
        let sites = width * height;
        let mut states_by_unlike = vec![0.0; 2 * sites as usize + 1];
        for state in 0..1u32 << sites {
            let spin = |x: u32, y: u32| state >> (y % height * width + x % width) & 1;
            let unlike = |site| {
                let (x, y) = (site % width, site / width);
                (spin(x, y) ^ spin(x + 1, y)) + (spin(x, y) ^ spin(x, y + 1))
            };
            states_by_unlike[(0..sites).map(unlike).sum::<u32>() as usize] += 1.0;
        }
        let moment = |power: i32| -> f64 {
            let term = |(unlike, states): (i32, &f64)| {
                let excess = 2.0 * f64::from(unlike);
                states * excess.powi(power) * (-excess / temperature).exp()
            };
            (0..).zip(&states_by_unlike).map(term).sum()
        };
        let (mean, square) = (moment(1) / moment(0), moment(2) / moment(0));
        (mean / f64::from(sites) - 2.0, (square - mean * mean) / f64::from(sites) / temperature.powi(2))
    }

    #[test]
    fn it_equals_the_sum_over_all_states() {
        for size in [[4, 4], [4, 5], [6, 3]] {
            for temperature in [0.5, 1.5, CRITICAL, 2.269, 3.0, 100.0] {
                let (exact, (energy, specific_heat)) = (solve(size, temperature), by_enumeration(size, temperature));
                assert!((exact.energy / energy - 1.0).abs() < 1e-10, "{size:?} at {temperature}");
                assert!((exact.specific_heat / specific_heat - 1.0).abs() < 1e-7, "{size:?} at {temperature}");
            }
        }
    }

    #[test]
    fn a_large_lattice_has_onsagers_energy() {
        assert!((solve([131_072; 2], 2.0).energy + 1.745_565).abs() < 1e-6);
        assert!((solve([131_072; 2], CRITICAL).energy + 2f64.sqrt()).abs() < 1e-5);
    }

    #[test]
    fn the_critical_specific_heat_grows_as_the_logarithm_of_the_size() {
        let amplitude = 8.0 / PI / CRITICAL.powi(2);
        let [small, large] = [16_384, 131_072].map(|edge| solve([edge; 2], CRITICAL).specific_heat);
        assert!((large - small - amplitude * 8f64.ln()).abs() < 1e-3);
    }
}
