//! The CUDA backend: one stream on the device's primary context.
//!
//! A launch costs the host a few microseconds, as long as a colour of 4096² takes. So launches that repeat are
//! captured in a graph, and replayed.

#![allow(unsafe_code)]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudarc::driver::{
    CudaContext, CudaFunction, CudaGraph, CudaModule, CudaSlice, CudaStream, DevicePtr, DriverError, result, sys,
};
use cudarc::nvrtc::Ptx;

use super::gpu::repeat_singly;
use super::{Backend, Buffer, Device, Gpu, Handle, Launch, Limits, Program, Tuning, nvrtc};
use crate::record::Kernel;
use crate::{Error, Result};

/// What a kernel may declare as `__shared__`.
const SHARED_BYTES: u32 = 48 << 10;
/// The rounds in a graph.
const GRAPH_ROUNDS: u32 = 64;

pub(super) fn devices() -> Result<Vec<Device>> {
    // SAFETY: this only tries to open the library, which cudarc's other functions would panic without.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::Device("no NVIDIA driver was found; CUDA needs an NVIDIA GPU and its driver".into()));
    }
    // Without any device, starting the driver fails.
    let count = CudaContext::device_count()?;
    let mut version = 0;
    // SAFETY: the library is present, and the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    let cuda = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    if version < 12_000 {
        return Err(Error::Device(format!("the NVIDIA driver offers {cuda}; update it to one for CUDA 12 or later")));
    }
    let driver = format!("{cuda}, NVRTC {}", nvrtc::version()?);
    let describe = |ordinal| {
        let device = result::device::get(ordinal)?;
        Ok(Device {
            backend: Backend::Cuda,
            index: ordinal as usize,
            name: result::device::get_name(device)?,
            driver: driver.clone(),
            software: false,
            has_doubles: true,
            // SAFETY: the handle is the driver's own.
            memory: unsafe { result::device::total_mem(device) }? as u64,
            handle: Handle::Cuda(Card {
                ordinal: ordinal as usize,
                driver_version: version,
                context: Arc::default(),
                code: Arc::default(),
            }),
        })
    };
    (0..count).map(describe).collect()
}

/// Machine code by its source. A check starts the same kernels many times.
type Code = Arc<Mutex<HashMap<String, Vec<u8>>>>;

/// A CUDA device. Its context is slow to make, so it is made when first needed, and kept.
#[derive(Clone)]
pub(super) struct Card {
    ordinal: usize,
    driver_version: i32,
    code: Code,
    context: Arc<OnceLock<std::result::Result<Arc<CudaContext>, DriverError>>>,
}

impl Card {
    pub fn open(&self, tuning: Tuning) -> Result<Cuda> {
        let context = self.context.get_or_init(|| CudaContext::new(self.ordinal)).clone()?;
        // SAFETY: each buffer is used on the one stream that allocated it, which orders all accesses.
        unsafe { context.disable_event_tracking() };
        let capability = context.compute_capability()?;
        Ok(Cuda {
            stream: context.new_stream()?,
            capability,
            // Graphs can hold overlapping launches from CUDA 12.3 on.
            overlaps: capability.0 >= 9 && self.driver_version >= 12_030,
            code: self.code.clone(),
            graphs: HashMap::new(),
            limits: Limits {
                memory: context.mem_get_info()?.0 as u64,
                buffer_words: 1 << 31,
                shared_words: SHARED_BYTES / 4,
                group_size: tuning.group_size,
                has_doubles: true,
            },
            buffers: Vec::new(),
            programs: Vec::new(),
        })
    }
}

pub(super) struct Cuda {
    stream: Arc<CudaStream>,
    capability: (i32, i32),
    /// Whether a kernel may be launched before the one ahead of it has ended.
    overlaps: bool,
    limits: Limits,
    code: Code,
    graphs: HashMap<Vec<Launch>, CudaGraph>,
    buffers: Vec<CudaSlice<u32>>,
    programs: Vec<Compiled>,
}

struct Compiled {
    module: Arc<CudaModule>,
    function: CudaFunction,
    group_size: u32,
}

impl Cuda {
    /// Makes a graph of the first [`GRAPH_ROUNDS`] rounds.
    fn capture(&mut self, launches: &[Launch]) -> Result<CudaGraph> {
        self.stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        let captured = repeat_singly(self, launches, 0..GRAPH_ROUNDS);
        let graph =
            self.stream.end_capture(sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
        captured?;
        graph?.ok_or_else(|| Error::Device("CUDA failed: no graph was captured".into()))
    }

    fn set_first_round(&self, launches: &[Launch], round: u32) -> Result<()> {
        for launch in launches {
            let mut constant = self.programs[launch.program.0].module.get_global("first_round", &self.stream)?;
            self.stream.memcpy_htod(&round.to_ne_bytes(), &mut constant)?;
        }
        Ok(())
    }
}

impl Gpu for Cuda {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn allocate(&mut self, words: usize) -> Result<Buffer> {
        self.buffers.push(self.stream.alloc_zeros(words)?);
        Ok(Buffer(self.buffers.len() - 1))
    }

    fn write(&mut self, buffer: Buffer, words: &[u32]) -> Result<()> {
        Ok(self.stream.memcpy_htod(words, &mut self.buffers[buffer.0])?)
    }

    fn clear(&mut self, buffer: Buffer) -> Result<()> {
        Ok(self.stream.memset_zeros(&mut self.buffers[buffer.0])?)
    }

    fn copy(&mut self, (from, source): (Buffer, usize), (to, target): (Buffer, usize), words: usize) -> Result<()> {
        let [from, to] = self.buffers.get_disjoint_mut([from.0, to.0]).expect("a copy is between two buffers");
        Ok(self.stream.memcpy_dtod(&from.slice(source..source + words), &mut to.slice_mut(target..target + words))?)
    }

    fn compile(&mut self, kernel: &Kernel) -> Result<Program> {
        let code = match self.code.lock().unwrap_or_else(PoisonError::into_inner).entry(kernel.cuda()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown.insert(nvrtc::compile(kernel, self.capability)?).clone(),
        };
        let module = self.stream.context().load_module(Ptx::from_binary(code))?;
        self.programs.push(Compiled {
            function: module.load_function(&kernel.name)?,
            module,
            group_size: kernel.group_size,
        });
        Ok(Program(self.programs.len() - 1))
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let &Launch { program, groups, ref buffers, mut arguments } = launch;
        let Compiled { function, group_size, .. } = &self.programs[program.0];
        let mut addresses: Vec<_> = buffers.iter().map(|b| self.buffers[b.0].device_ptr(&self.stream).0).collect();
        let mut parameters: Vec<*mut c_void> = vec![arguments.as_mut_ptr().cast()];
        parameters.extend(addresses.iter_mut().map(|address| std::ptr::from_mut(address).cast()));
        let mut overlap = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: groups,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: *group_size,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: self.stream.cu_stream(),
            attrs: &mut overlap,
            numAttrs: self.overlaps.into(),
        };
        self.stream.context().bind_to_thread()?;
        // SAFETY: the parameters are the struct and the pointers that `Kernel::cuda` declares, and outlive the
        // call. Where launches overlap, that source waits for the kernel before it.
        let launched = unsafe {
            sys::cuLaunchKernelEx(&config, function.cu_function(), parameters.as_mut_ptr(), std::ptr::null_mut())
        };
        Ok(launched.result()?)
    }

    fn repeat(&mut self, launches: &[Launch], mut rounds: Range<u32>) -> Result<()> {
        if rounds.len() >= GRAPH_ROUNDS as usize {
            if !self.graphs.contains_key(launches) {
                let graph = self.capture(launches)?;
                self.graphs.insert(launches.into(), graph);
            }
            while rounds.len() >= GRAPH_ROUNDS as usize {
                self.set_first_round(launches, rounds.start)?;
                self.graphs[launches].launch()?;
                rounds.start += GRAPH_ROUNDS;
            }
            self.set_first_round(launches, 0)?;
        }
        repeat_singly(self, launches, rounds)
    }

    fn read_into(&mut self, buffer: Buffer, words: &mut [u32]) -> Result<()> {
        self.stream.memcpy_dtoh(&self.buffers[buffer.0].slice(..words.len()), words)?;
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }
}

impl Drop for Cuda {
    /// Memory is freed in stream order, and counts as available to the next case only after a wait.
    fn drop(&mut self) {
        self.buffers.clear();
        let _ = self.stream.synchronize();
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let cause =
            error.error_string().map_or_else(|_| format!("{:?}", error.0), |text| text.to_string_lossy().into());
        Self::Device(format!("CUDA failed: {cause}"))
    }
}
