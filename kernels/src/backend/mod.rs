//! The three backends, and the devices that each of them reaches.
//!
//! The CUDA and Vulkan libraries are looked for at run time, so one binary starts on any machine.

mod cpu;
mod cuda;
mod gpu;
mod lanes;
pub mod nvrtc;
#[cfg(target_arch = "x86_64")]
mod permute;
mod shared;
mod wgpu;

pub use cpu::{Cpu, host_memory};
pub(crate) use gpu::pieces;
pub use gpu::{Buffer, Gpu, Launch, Limits, MAX_GROUPS, Program};
pub use lanes::{InstructionSet, Lanes, MAX_LANES, Task};
pub(crate) use shared::Shared;

use crate::{Error, Result};

/// A way to run kernels, from the slowest to the fastest.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    /// Threads and SIMD.
    Cpu,
    /// Vulkan, Metal or Direct3D 12.
    Wgpu,
    /// NVIDIA's driver, with kernels compiled by NVRTC.
    Cuda,
}

impl Backend {
    /// Its devices, the best first. If there is none, the error says why and what would cure it.
    pub fn devices(self) -> Result<Vec<Device>> {
        match self {
            Self::Cpu => Ok(vec![cpu::device()]),
            Self::Wgpu => wgpu::devices(),
            Self::Cuda => cuda::devices(),
        }
    }
}

/// A processor, as one backend sees it.
#[derive(Clone)]
pub struct Device {
    /// The backend that reaches it.
    pub backend: Backend,
    /// Its place among that backend's devices.
    pub index: usize,
    /// The maker's name for it.
    pub name: String,
    /// The driver and its version, or the instruction set of a CPU.
    pub driver: String,
    /// Whether it is a GPU emulated on the CPU.
    pub software: bool,
    /// Bytes of memory.
    pub memory: u64,
    /// Whether it calculates in double precision.
    pub has_doubles: bool,
    handle: Handle,
}

#[derive(Clone)]
enum Handle {
    Cpu,
    Wgpu(wgpu::Adapter),
    Cuda(cuda::Card),
}

/// How a device is used. None of this changes a trajectory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// CPU threads; all by default.
    pub threads: Option<usize>,
    /// The CPU's instructions; the widest by default.
    pub instructions: Option<InstructionSet>,
    /// Keeps wgpu to the features and limits that every adapter has.
    pub portable: bool,
    /// The threads in a work-group of the kernels that update sites: 32, 64, 128 or 256. Each has a default.
    pub group_size: Option<u32>,
}

impl Device {
    /// Makes the device ready for one simulation.
    pub fn open(&self, tuning: Tuning) -> Result<Engine> {
        Ok(match &self.handle {
            Handle::Cpu => Engine::Cpu(Cpu::new(tuning.threads, tuning.instructions)?),
            Handle::Wgpu(adapter) => Engine::Gpu(Box::new(adapter.open(tuning)?)),
            Handle::Cuda(card) => Engine::Gpu(Box::new(card.open(tuning)?)),
        })
    }
}

/// An open device. Each family of traversals has one loop nest for the CPU, and one set of kernels for all GPUs.
pub enum Engine {
    /// Runs [`Task`]s.
    Cpu(Cpu),
    /// Runs recorded kernels.
    Gpu(Box<dyn Gpu>),
}

impl Engine {
    /// The CPU, for the host's share of the work.
    pub fn host(&self) -> Result<Cpu> {
        match self {
            Self::Cpu(cpu) => Ok(cpu.clone()),
            Self::Gpu(_) => Cpu::new(None, None),
        }
    }

    /// The bytes available.
    pub fn room(&self) -> f64 {
        match self {
            Self::Cpu(_) => host_memory() as f64,
            Self::Gpu(gpu) => gpu.limits().memory as f64,
        }
    }

    /// Refuses `bytes` of state if they cannot fit, before anything is allocated.
    pub fn check_room(&self, bytes: f64) -> Result<()> {
        let free = self.room();
        if bytes <= free {
            return Ok(());
        }
        let [needed, free] = [bytes, free].map(|bytes| bytes / f64::from(1 << 30));
        Err(Error::Device(format!(
            "this case needs {needed:.1} GiB of memory and the device has {free:.1} GiB available; lower --size or --runs"
        )))
    }
}
