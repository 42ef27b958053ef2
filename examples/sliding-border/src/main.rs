//! A scheme of your own, with a flaw that is easy to overlook, and its repair.
//!
//! Every tile is active but for a frozen rim, and the tiles slide to a random origin in each sweep, so that all sites
//! should get the same number of attempts. `sliding` draws that origin from 0 to the tile's edge, both included. Those
//! two are the same place, so one line in each tile is frozen twice as often as any other.
//!
//!     cargo run --release -p sliding-border -- check --model ising2d --scheme sliding --check seam
//!     cargo run --release -p sliding-border -- check --model ising2d --scheme sliding-repaired --check seam

use std::process::ExitCode;

use spincheck::kernels::Word;
use spincheck::kernels::grid::{Luck, Tiling, Visits};

/// `EXCESS` is the number of origins that it draws from, less the tile's edge.
struct Sliding<const EXCESS: u32>;

impl<const EXCESS: u32> Tiling for Sliding<EXCESS> {
    const NAME: &str = if EXCESS == 0 { "sliding-repaired" } else { "sliding" };
    const SUMMARY: &str = "all tiles at once, with a frozen rim that moves each sweep";

    /// One phase takes all of a tile but its rim.
    fn visits(&self, tile: u32, rim: u32) -> Visits {
        Visits { phases: 1, cell: tile - rim }
    }

    /// This runs on the host, and is printed into the kernels for wgpu and CUDA.
    fn corner<W: Word>(&self, tile: u32, _phase: W, random: Luck<W>) -> [W; 3] {
        // The high half of the product of a random word and n is uniform from 0 to n − 1.
        let origin = |word: W| word.mul_wide(word.splat(tile + EXCESS)).0;
        [0, 1, 2].map(|axis| origin(random.of_sweep[axis]))
    }
}

fn register() -> spincheck::Result<()> {
    spincheck::register_scheme(&Sliding::<1>)?;
    spincheck::register_scheme(&Sliding::<0>)
}

fn main() -> spincheck::Result<ExitCode> {
    register()?;
    Ok(spincheck::cli::main())
}

#[cfg(test)]
mod tests {
    use spincheck::assert_verdict;
    use spincheck::reports::Verdict;

    #[test]
    fn the_origin_that_comes_twice_leaves_a_seam() -> spincheck::Result<()> {
        super::register()?;
        assert_verdict("--model ising2d --scheme sliding:tile=8 --check seam --seed 1", Verdict::Biased);
        assert_verdict("--model ising2d --scheme sliding-repaired:tile=8 --check seam --seed 1", Verdict::Pass);
        Ok(())
    }

    /// A hash proves the kernels, and not the scheme.
    #[test]
    fn every_backend_follows_one_trajectory_flaw_and_all() -> spincheck::Result<()> {
        super::register()?;
        for model in ["ising2d", "kpz", "fcc-kmc"] {
            assert_verdict(
                &format!("--model {model} --scheme sliding --size 32 --check state-hash --seed 1"),
                Verdict::Pass,
            );
        }
        Ok(())
    }
}
