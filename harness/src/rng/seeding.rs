//! Ways to start many streams of one generator: a sound one, and common mistakes.

use spincheck_kernels::rng::{Algorithm, Seed, Sequence};

/// How streams are started. They alternate between two jobs with consecutive seeds, so stream n has the rank n / 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Seeding {
    /// Philox draws each state from the job's seed and the rank.
    Distinct,
    /// Every rank takes the job's seed.
    Same,
    /// Each rank starts 1000 words after the one before.
    Shifted,
    /// The first word of the state counts up from stream to stream.
    Consecutive,
    /// A rank adds its number to the job's seed, and so repeats a rank of the other job.
    SeedPlusRank,
}

impl Seeding {
    pub(super) fn sequence(self, algorithm: Algorithm, seed: u64, stream: u32) -> Sequence {
        let (job, rank) = (stream % 2, stream / 2);
        let seeded = |above: u32, rank| Sequence::seeded(algorithm, Seed(seed.wrapping_add(above.into())), rank);
        match self {
            Self::Distinct => seeded(job, rank),
            Self::Same => seeded(job, 0),
            Self::Shifted => {
                let mut sequence = seeded(job, 0);
                sequence.fill(&mut vec![0; 1000 * rank as usize]);
                sequence
            }
            Self::Consecutive => seeded(0, 0).raised(stream),
            Self::SeedPlusRank => seeded(job + rank, 0),
        }
    }
}
