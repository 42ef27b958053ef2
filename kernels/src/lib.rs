//! Running things fast: backends, the kernel recorder, random numbers, and lattice traversals.
//!
//! Logic is written once against [`Word`], and runs on scalars, on SIMD lanes, or on recorded values that
//! are printed as CUDA C and WGSL. Nothing here knows any model's physics.

pub mod backend;
mod bits;
pub mod ceiling;
mod divisor;
mod error;
pub mod front;
pub mod grid;
pub mod lattice;
pub mod magnets;
pub mod oracle;
mod passes;
mod real;
pub mod record;
pub mod rng;
pub mod rule;
pub mod spins;
mod word;

pub use bits::Bits;
pub use divisor::Divisor;
pub use error::{Error, Result};
pub use real::{Floats, Math, Real};
pub use word::{Op, Scalar, Word};

/// Rises whenever some case and seed come to give another state hash.
pub const TRAJECTORY_VERSION: u32 = 2;
