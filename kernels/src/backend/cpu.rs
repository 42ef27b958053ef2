//! The CPU backend: a pool of threads and an instruction set.

use std::sync::{Arc, Barrier, Mutex, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::{Backend, Device, Handle, InstructionSet, Task};
use crate::{Error, Result};

/// The open CPU.
#[derive(Clone)]
pub struct Cpu {
    pool: Arc<ThreadPool>,
    pub(crate) instructions: InstructionSet,
}

impl Cpu {
    /// By default, all threads and the widest instructions.
    pub fn new(threads: Option<usize>, instructions: Option<InstructionSet>) -> Result<Self> {
        let instructions = instructions.unwrap_or_else(InstructionSet::widest).checked()?;
        let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or_else(Self::all_threads)).build();
        let pool = pool.map_err(|error| Error::Device(format!("cannot start threads: {error}; lower --threads")))?;
        Ok(Self { pool: pool.into(), instructions })
    }

    /// How many threads this process can run at once.
    pub fn all_threads() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The size of the pool.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Whether it runs the plain code that all else is proved against.
    pub(crate) fn is_reference(&self) -> bool {
        self.instructions == InstructionSet::Scalar
    }

    /// Runs `work` so that its parallel iterators use the pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The same, for work that forks every few microseconds. Idle threads poll, as waking them takes longer.
    pub fn install_awake<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        // The thread that takes the work holds the lock until it is done, or panics.
        let work = Mutex::new(Some(work));
        let everyone = Barrier::new(self.threads());
        let outcomes = self.pool.broadcast(|_| {
            // A thread that came late could take a piece of the work, and start polling while that piece waits.
            everyone.wait();
            loop {
                match work.try_lock() {
                    Ok(mut slot) => return slot.take().map(|work| work()),
                    Err(TryLockError::Poisoned(_)) => return None,
                    Err(_) if rayon::yield_now() == Some(Yield::Idle) => std::thread::yield_now(),
                    Err(_) => {}
                }
            }
        });
        outcomes.into_iter().flatten().next().expect("one thread took the work")
    }

    /// Runs a task on this thread.
    pub fn run(&self, task: impl Task) {
        self.instructions.run(task);
    }
}

fn memory() -> System {
    System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()))
}

/// Bytes of main memory that this process could still take, within its container's limit.
pub fn host_memory() -> u64 {
    let system = memory();
    let allowed = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(allowed)
}

pub(super) fn device() -> Device {
    let mut system = memory();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    Device {
        backend: Backend::Cpu,
        index: 0,
        name: system.cpus().first().map_or("CPU", |cpu| cpu.brand().trim()).into(),
        driver: format!("{} threads, {}", Cpu::all_threads(), InstructionSet::widest()),
        software: false,
        memory: system.total_memory(),
        has_doubles: true,
        handle: Handle::Cpu,
    }
}
