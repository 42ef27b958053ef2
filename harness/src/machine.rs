//! What a record says of the computer and the program.

use std::time::SystemTime;

use spincheck_kernels::backend::{Backend, Device};
use spincheck_reports::{self as reports, FORMAT, Machine, Record};
use sysinfo::System;

/// An empty record, made now on this machine.
pub fn record(devices: &[Device]) -> Record {
    let describe = |device: &Device| reports::Device {
        backend: device.backend.to_string(),
        index: device.index,
        name: device.name.clone(),
        driver: device.driver.clone(),
        software: device.software,
        memory_bytes: device.memory,
    };
    let machine = Machine {
        date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        os: format!("{}, {}", System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
        cpu: Backend::Cpu.devices().into_iter().flatten().map(|cpu| cpu.name).collect(),
        devices: devices.iter().map(describe).collect(),
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("SPINCHECK_COMMIT").map(String::from),
        compiler: env!("SPINCHECK_COMPILER").into(),
    };
    Record { format: FORMAT, machine, ..Record::default() }
}

/// The maker of a GPU on the PCI bus, whether or not it has a driver. Only Linux tells.
pub fn gpu_on_bus() -> Option<&'static str> {
    const DISPLAY_CLASS: &str = "0x03";
    std::fs::read_dir("/sys/bus/pci/devices").ok()?.flatten().find_map(|device| {
        let read = |name| std::fs::read_to_string(device.path().join(name)).unwrap_or_default();
        match read("vendor").trim() {
            _ if !read("class").starts_with(DISPLAY_CLASS) => None,
            "0x10de" => Some("NVIDIA"),
            "0x1002" => Some("AMD"),
            "0x8086" => Some("Intel"),
            _ => None,
        }
    })
}
