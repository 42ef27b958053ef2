//! The wgpu backend: finding adapters, and opening them with their own features and limits.

#![allow(unsafe_code)]

mod queue;

use wgpu::{DeviceType, Features};

use super::{Backend, Device, Handle, Limits, Tuning, host_memory};
use crate::record::WgslFeatures;
use crate::{Error, Result};
use queue::Queue;

/// Doubles reach memory as 64-bit integers.
const DOUBLES: Features = Features::SHADER_F64.union(Features::SHADER_INT64);

pub(super) fn devices() -> Result<Vec<Device>> {
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    if adapters.is_empty() {
        return Err(Error::Device(
            "no Vulkan, Metal or Direct3D 12 adapter was found; install the GPU's driver and the Vulkan loader \
             (Debian: libvulkan1, and mesa-vulkan-drivers for AMD, Intel and a software adapter)"
                .into(),
        ));
    }
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::Cpu => 2,
        _ => 1,
    });
    Ok(adapters.into_iter().enumerate().map(|(index, adapter)| Adapter(adapter).describe(index)).collect())
}

#[derive(Clone)]
pub(super) struct Adapter(wgpu::Adapter);

impl Adapter {
    fn describe(self, index: usize) -> Device {
        let info = self.0.get_info();
        Device {
            backend: Backend::Wgpu,
            index,
            name: info.name,
            driver: format!("{:?}, {} {}", info.backend, info.driver, info.driver_info).trim().into(),
            software: info.device_type == DeviceType::Cpu,
            memory: self.memory(),
            has_doubles: self.0.features().contains(DOUBLES),
            handle: Handle::Wgpu(self),
        }
    }

    /// wgpu does not tell how much memory an adapter has. Vulkan does; others are taken to share the host's.
    fn memory(&self) -> u64 {
        #[cfg(not(target_vendor = "apple"))]
        if self.0.get_info().device_type == DeviceType::DiscreteGpu
            // SAFETY: the handle is only read from, while the adapter lives.
            && let Some(vulkan) = unsafe { self.0.as_hal::<wgpu::hal::api::Vulkan>() }
        {
            const DEVICE_LOCAL: u32 = 1;
            let instance = vulkan.shared_instance().raw_instance();
            // SAFETY: the physical device belongs to that instance.
            let memory = unsafe { instance.get_physical_device_memory_properties(vulkan.raw_physical_device()) };
            let local = memory.memory_heaps_as_slice().iter().filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0);
            return local.map(|heap| heap.size).max().unwrap_or_default();
        }
        host_memory()
    }

    pub fn open(&self, Tuning { portable, group_size, .. }: Tuning) -> Result<Queue> {
        let (required_features, required_limits) = if portable {
            (Features::empty(), wgpu::Limits::downlevel_defaults())
        } else {
            (self.0.features() & (DOUBLES | Features::SUBGROUP), self.0.limits())
        };
        let features = WgslFeatures {
            int64: required_features.contains(Features::SHADER_INT64),
            subgroups: required_features.contains(Features::SUBGROUP),
        };
        let limits = Limits {
            memory: self.memory(),
            buffer_words: required_limits.max_storage_buffer_binding_size.min(required_limits.max_buffer_size) / 4,
            shared_words: required_limits.max_compute_workgroup_storage_size / 4,
            group_size,
            has_doubles: required_features.contains(DOUBLES),
        };
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(self.0.request_device(&descriptor)).map_err(failure)?;
        Ok(Queue::new(device, queue, features, limits))
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Device(format!("wgpu failed: {cause}"))
}
