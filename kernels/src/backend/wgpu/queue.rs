//! An open wgpu device. Commands are gathered and submitted in batches, since a submission costs as much as
//! dozens of launches.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroU64;
use std::sync::{Arc, OnceLock};

use wgpu::{BufferBindingType, BufferUsages};

use super::failure;
use crate::backend::{Buffer, Gpu, Launch, Limits, Program};
use crate::record::{Kernel, MAX_ARGUMENTS, WgslFeatures};
use crate::{Error, Result};

/// Batches double from the first size to the second, so that an idle device gets work soon.
const BATCH: (usize, usize) = (16, 2048);
/// Each launch has its own slot in a buffer of arguments, at the alignment that any adapter accepts.
/// Immediates would need an optional feature, and were slower on an H100.
const SLOT_WORDS: usize = 64;
const ARGUMENT_BYTES: Option<NonZeroU64> = NonZeroU64::new(bytes(MAX_ARGUMENTS));
/// Submissions that may be unfinished at once.
const IN_FLIGHT: usize = 4;

const fn bytes(words: usize) -> u64 {
    4 * words as u64
}

enum Command {
    Launch { program: Program, bindings: wgpu::BindGroup, groups: u32, slot: usize },
    Copy { from: (wgpu::Buffer, u64), to: (wgpu::Buffer, u64), bytes: u64 },
    Clear(Buffer),
}

pub struct Queue {
    device: wgpu::Device,
    queue: wgpu::Queue,
    features: WgslFeatures,
    limits: Limits,
    /// wgpu reports errors to a callback. The first is kept, and returned by every later call.
    error: Arc<OnceLock<Error>>,
    buffers: Vec<wgpu::Buffer>,
    pipelines: Vec<wgpu::ComputePipeline>,
    bindings: HashMap<(Program, Vec<Buffer>), wgpu::BindGroup>,
    argument_buffer: wgpu::Buffer,
    arguments: Vec<u32>,
    commands: Vec<Command>,
    batch: usize,
    submitted: VecDeque<wgpu::SubmissionIndex>,
}

fn new_buffer(device: &wgpu::Device, words: usize, usage: BufferUsages) -> wgpu::Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size: bytes(words), usage, mapped_at_creation: false })
}

impl Queue {
    pub(super) fn new(device: wgpu::Device, queue: wgpu::Queue, features: WgslFeatures, limits: Limits) -> Self {
        let error = Arc::new(OnceLock::new());
        let (uncaptured, lost) = (error.clone(), error.clone());
        device.on_uncaptured_error(Arc::new(move |cause| drop(uncaptured.set(failure(cause)))));
        device.set_device_lost_callback(move |_, cause| drop(lost.set(failure(format!("device lost: {cause}")))));
        Self {
            argument_buffer: new_buffer(&device, BATCH.1 * SLOT_WORDS, BufferUsages::UNIFORM),
            device,
            queue,
            features,
            limits,
            error,
            buffers: Vec::new(),
            pipelines: Vec::new(),
            bindings: HashMap::new(),
            arguments: Vec::new(),
            commands: Vec::new(),
            batch: BATCH.0,
            submitted: VecDeque::new(),
        }
    }

    fn healthy(&self) -> Result<()> {
        self.error.get().cloned().map_or(Ok(()), Err)
    }

    fn bind(&mut self, program: Program, buffers: &[Buffer]) -> wgpu::BindGroup {
        let make = || {
            let arguments = wgpu::BufferBinding { buffer: &self.argument_buffer, offset: 0, size: ARGUMENT_BYTES };
            let resources = std::iter::once(wgpu::BindingResource::Buffer(arguments))
                .chain(buffers.iter().map(|buffer| self.buffers[buffer.0].as_entire_binding()));
            let entries: Vec<_> =
                (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
            let layout = &self.pipelines[program.0].get_bind_group_layout(0);
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        };
        self.bindings.entry((program, buffers.into())).or_insert_with(make).clone()
    }

    fn layout(&self, kernel: &Kernel) -> wgpu::PipelineLayout {
        let storage = kernel.writes().map(|written| BufferBindingType::Storage { read_only: !written });
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: binding == 0,
                min_binding_size: if binding == 0 { ARGUMENT_BYTES } else { NonZeroU64::new(bytes(1)) },
            },
            count: None,
        };
        let entries: Vec<_> =
            (0..).zip(std::iter::once(BufferBindingType::Uniform).chain(storage)).map(entry).collect();
        let group =
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let descriptor =
            wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&group)], immediate_size: 0 };
        self.device.create_pipeline_layout(&descriptor)
    }

    fn push(&mut self, command: Command) -> Result<()> {
        self.commands.push(command);
        if self.commands.len() < self.batch {
            return Ok(());
        }
        self.batch = BATCH.1.min(2 * self.batch);
        self.submit()
    }

    fn encode(&self) -> wgpu::CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = None;
        for command in &self.commands {
            match command {
                Command::Launch { program, bindings, groups, slot } => {
                    let pass =
                        pass.get_or_insert_with(|| encoder.begin_compute_pass(&Default::default()).forget_lifetime());
                    pass.set_pipeline(&self.pipelines[program.0]);
                    pass.set_bind_group(0, bindings, &[bytes(*slot) as u32]);
                    pass.dispatch_workgroups(*groups, 1, 1);
                }
                Command::Copy { from, to, bytes } => {
                    pass = None;
                    encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *bytes);
                }
                Command::Clear(buffer) => {
                    pass = None;
                    encoder.clear_buffer(&self.buffers[buffer.0], 0, None);
                }
            }
        }
        drop(pass);
        encoder.finish()
    }

    fn submit(&mut self) -> Result<()> {
        if !self.arguments.is_empty() {
            self.queue.write_buffer(&self.argument_buffer, 0, bytemuck::cast_slice(&self.arguments));
        }
        self.submitted.extend(self.queue.submit([self.encode()]));
        self.arguments.clear();
        self.commands.clear();
        if self.submitted.len() > IN_FLIGHT {
            let oldest = self.submitted.pop_front();
            self.wait(oldest)?;
        }
        self.healthy()
    }

    fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None }).map_err(failure)?;
        self.healthy()
    }
}

impl Gpu for Queue {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn allocate(&mut self, words: usize) -> Result<Buffer> {
        self.buffers.push(new_buffer(&self.device, words, BufferUsages::STORAGE | BufferUsages::COPY_SRC));
        self.healthy()?;
        Ok(Buffer(self.buffers.len() - 1))
    }

    fn write(&mut self, buffer: Buffer, words: &[u32]) -> Result<()> {
        self.submit()?;
        self.queue.write_buffer(&self.buffers[buffer.0], 0, bytemuck::cast_slice(words));
        self.healthy()
    }

    fn clear(&mut self, buffer: Buffer) -> Result<()> {
        self.push(Command::Clear(buffer))
    }

    fn copy(&mut self, from: (Buffer, usize), to: (Buffer, usize), words: usize) -> Result<()> {
        let [from, to] = [from, to].map(|(buffer, word)| (self.buffers[buffer.0].clone(), bytes(word)));
        self.push(Command::Copy { from, to, bytes: bytes(words) })
    }

    fn compile(&mut self, kernel: &Kernel) -> Result<Program> {
        let source = wgpu::ShaderSource::Wgsl(kernel.wgsl(self.features).into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&kernel.name), source };
        // SAFETY: `Gpu` trusts kernels to stay inside their buffers and to end, as CUDA must.
        let module =
            unsafe { self.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) };
        self.pipelines.push(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&kernel.name),
            layout: Some(&self.layout(kernel)),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        }));
        self.healthy()?;
        Ok(Program(self.pipelines.len() - 1))
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let &Launch { program, groups, ref buffers, arguments } = launch;
        let first = self.arguments.len();
        self.arguments.extend(arguments);
        self.arguments.resize(first + SLOT_WORDS, 0);
        let bindings = self.bind(program, buffers);
        self.push(Command::Launch { program, bindings, groups, slot: first })
    }

    fn read_into(&mut self, buffer: Buffer, into: &mut [u32]) -> Result<()> {
        let words = into.len();
        let staging = new_buffer(&self.device, words, BufferUsages::MAP_READ);
        let from = (self.buffers[buffer.0].clone(), 0);
        self.commands.push(Command::Copy { from, to: (staging.clone(), 0), bytes: bytes(words) });
        self.submit()?;
        // A failure to map shows below, when the range is asked for.
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.finish()?;
        bytemuck::cast_slice_mut(into).copy_from_slice(&staging.get_mapped_range(..).map_err(failure)?);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if !self.commands.is_empty() {
            self.submit()?;
        }
        self.batch = BATCH.0;
        self.submitted.clear();
        self.wait(None)
    }
}
