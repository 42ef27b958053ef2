//! What a traversal needs of a GPU, whichever API reaches it.

use std::ops::Range;

use crate::Result;
use crate::record::{Kernel, MAX_ARGUMENTS};

/// The most work-groups in one launch that every API allows.
pub const MAX_GROUPS: u32 = 65_535;

/// Words in device memory, which live as long as the [`Gpu`] that allocated them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer(pub usize);

/// A compiled kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Program(pub usize);

/// One start of a kernel.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Launch {
    /// The kernel.
    pub program: Program,
    /// Its work-groups, at most [`MAX_GROUPS`].
    pub groups: u32,
    /// What it binds, in the order that it declared them.
    pub buffers: Vec<Buffer>,
    /// What it is passed.
    pub arguments: [u32; MAX_ARGUMENTS],
}

impl Launch {
    /// A launch with zeros after the `given` arguments.
    pub fn new(program: Program, groups: u32, buffers: &[Buffer], given: &[u32]) -> Self {
        let mut arguments = [0; MAX_ARGUMENTS];
        arguments[..given.len()].copy_from_slice(given);
        Self { program, groups, buffers: buffers.into(), arguments }
    }
}

/// `range` in pieces of at most `length`, such as one launch can take.
pub(crate) fn pieces(range: Range<u32>, length: u32) -> impl Iterator<Item = Range<u32>> {
    let (end, length) = (range.end, length.max(1));
    range.step_by(length as usize).map(move |start| start..end.min(start.saturating_add(length)))
}

/// [`Gpu::repeat`], launch by launch.
pub(super) fn repeat_singly(gpu: &mut (impl Gpu + ?Sized), launches: &[Launch], rounds: Range<u32>) -> Result<()> {
    let mut launches = launches.to_vec();
    for round in rounds {
        for launch in &mut launches {
            launch.arguments[0] = round;
            gpu.launch(launch)?;
        }
    }
    Ok(())
}

/// How much a device holds.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Bytes available in all.
    pub memory: u64,
    /// Words in one buffer.
    pub buffer_words: u64,
    /// Words that a work-group can share.
    pub shared_words: u32,
    /// See [`Tuning::group_size`](super::Tuning::group_size).
    pub group_size: Option<u32>,
    /// Whether kernels may use double precision.
    pub has_doubles: bool,
}

/// A queue of work on one GPU. Commands take effect in order, but may return before they have.
///
/// Kernels are trusted to stay inside their buffers.
pub trait Gpu {
    /// How much the device holds.
    fn limits(&self) -> Limits;

    /// A new buffer of zeros.
    fn allocate(&mut self, words: usize) -> Result<Buffer>;

    /// Overwrites the start of a buffer.
    fn write(&mut self, buffer: Buffer, words: &[u32]) -> Result<()>;

    /// Sets a buffer to zeros.
    fn clear(&mut self, buffer: Buffer) -> Result<()>;

    /// Copies between two different buffers, each given with the first word concerned.
    fn copy(&mut self, from: (Buffer, usize), to: (Buffer, usize), words: usize) -> Result<()>;

    /// Compiles a kernel for this device.
    fn compile(&mut self, kernel: &Kernel) -> Result<Program>;

    /// Starts a kernel.
    fn launch(&mut self, launch: &Launch) -> Result<()>;

    /// Makes all the launches once for each round, with the round's number as argument 0.
    fn repeat(&mut self, launches: &[Launch], rounds: Range<u32>) -> Result<()> {
        repeat_singly(self, launches, rounds)
    }

    /// Waits for all commands, and copies out the start of a buffer.
    fn read_into(&mut self, buffer: Buffer, words: &mut [u32]) -> Result<()>;

    /// The same, into a new vector.
    fn read(&mut self, buffer: Buffer, words: usize) -> Result<Vec<u32>> {
        let mut words = vec![0; words];
        self.read_into(buffer, &mut words).map(|()| words)
    }

    /// Waits for all commands.
    fn finish(&mut self) -> Result<()>;
}
