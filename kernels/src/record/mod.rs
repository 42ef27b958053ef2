//! GPU kernels, written once in Rust.
//!
//! Arithmetic on a [`Value`] computes nothing: it appends a statement to a tape. Rust's own `if` and `for`
//! thus run while recording, and specialise the kernel; [`Recorder::when`] and its kin run on the device.
//! The finished [`Kernel`] prints itself as CUDA C or as WGSL. The price is a compilation for each case.
//!
//! ```
//! use spincheck_kernels::record::Kernel;
//!
//! let kernel = Kernel::record("scale", 64, |k| {
//!     let (data, [length, factor]) = (k.buffer(), k.arguments());
//!     let index = k.index();
//!     k.when(index.below(length), || data.store(index, 0, data.load(index, 0) * factor));
//! })?;
//! assert!(kernel.cuda().contains("__global__"));
//! # Ok::<(), spincheck_kernels::Error>(())
//! ```

mod cuda;
mod print;
mod recorder;
mod tape;
mod value;
mod wgsl;

pub use recorder::{Array, Recorder, Variable};
pub use tape::{Atomic, Kernel, MAX_ARGUMENTS};
pub use value::Value;
pub use wgsl::WgslFeatures;
