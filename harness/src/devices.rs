//! The devices that a command may use, and the choice among them.

use spincheck_kernels::backend::{Backend, Device};
use spincheck_reports::{Record, Remark};

use crate::case::Case;
use crate::{Error, Result, machine};

/// With fewer independent pieces of work than this, a GPU is slower than the CPU.
const GPU_WORKERS: u64 = 2048;

pub struct Pool {
    devices: Vec<Device>,
    absent: Vec<(Backend, Error)>,
    /// Whether both GPU backends were looked at.
    complete: bool,
    require_hardware: bool,
}

impl Pool {
    /// Looks for the devices of `backends`. It is an error if one that is `required` has none.
    pub fn probe(backends: &[Backend], required: &[Backend], require_hardware: bool) -> Result<Self> {
        let complete = backends.contains(&Backend::Wgpu) && backends.contains(&Backend::Cuda);
        let mut pool = Self { devices: Vec::new(), absent: Vec::new(), complete, require_hardware };
        for &backend in backends {
            match backend.devices() {
                Ok(devices) => pool.devices.extend(devices),
                Err(why) if required.contains(&backend) => return Err(absent(backend, &why)),
                Err(why) => pool.absent.push((backend, why)),
            }
        }
        if require_hardware && backends.iter().any(|&backend| backend != Backend::Cpu) && !pool.reaches_gpu() {
            let reasons: String = pool.absent.iter().map(|(backend, why)| format!("\n  {backend}: {why}")).collect();
            return Err(Error::Device(format!("--require-hardware is set, and no real GPU was reached{reasons}")));
        }
        Ok(pool)
    }

    fn reaches_gpu(&self) -> bool {
        self.devices.iter().any(|device| device.backend != Backend::Cpu && !device.software)
    }

    /// An empty record that describes the pool.
    pub fn record(&self) -> Record {
        let unreached = machine::gpu_on_bus().filter(|_| self.complete && !self.reaches_gpu()).map(|maker| {
            let reason = "this machine has one, but neither CUDA nor wgpu reaches it; `spincheck devices` says why";
            Remark::new(format!("{maker} GPU NOT USED"), reason)
        });
        Record {
            skipped: self.absent.iter().map(|(backend, why)| Remark::new(backend, why)).collect(),
            warnings: unreached.into_iter().collect(),
            ..machine::record(&self.devices)
        }
    }

    /// The devices that a case allows. There is at least one.
    pub fn matching(&self, case: &Case) -> Result<Vec<&Device>> {
        if let Some((backend, why)) = self.absent.iter().find(|(backend, _)| case.backend == Some(*backend)) {
            return Err(absent(*backend, why));
        }
        let is_named = |device: &Device| match &case.device {
            None => true,
            Some(name) => match name.parse::<usize>() {
                // A larger number is part of a name, as in RTX 4090.
                Ok(index @ ..100) => index == device.index,
                _ => device.name.to_lowercase().contains(&name.to_lowercase()),
            },
        };
        let allowed =
            |device: &&Device| case.backend.is_none_or(|backend| backend == device.backend) && is_named(device);
        let mut devices: Vec<_> = self.devices.iter().filter(allowed).collect();
        if devices.is_empty() {
            let name = case.device.as_deref().unwrap_or_default();
            return Err(Error::Device(format!("no device matches `{name}`; `spincheck devices` lists them")));
        }
        devices.retain(|device| !(self.require_hardware && device.software));
        if devices.is_empty() {
            return Err(Error::Device("--require-hardware is set, and the device is a software adapter".into()));
        }
        let has_doubles =
            |device: &Device| device.has_doubles && !(case.tuning.portable && device.backend == Backend::Wgpu);
        devices.retain(|device| !case.facts.needs_doubles || has_doubles(device));
        if devices.is_empty() {
            return Err(Error::Device("double precision is unsupported on this adapter; use another backend".into()));
        }
        Ok(devices)
    }
}

/// The one among `devices` that should run a case fastest. A software adapter is the last resort.
pub fn fastest<'d>(devices: &[&'d Device], case: &Case) -> &'d Device {
    let tuned_for_cpu = case.tuning.threads.is_some() || case.tuning.instructions.is_some();
    let wants_cpu = tuned_for_cpu || (case.facts.workers < GPU_WORKERS && case.tuning.group_size.is_none());
    let merit = |device: &&&Device| {
        let first = std::cmp::Reverse(device.index);
        (!device.software, wants_cpu && device.backend == Backend::Cpu, device.backend, first)
    };
    devices.iter().max_by_key(merit).expect("a case has at least one device")
}

fn absent(backend: Backend, why: &Error) -> Error {
    Error::Device(format!("the {backend} backend is not available: {why}"))
}
