//! What else happens while a case is timed: the load of other processes, and the power that a card draws.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nvml_wrapper::Nvml;
use spincheck_kernels::backend::{Backend, Device};
use sysinfo::{MINIMUM_CPU_UPDATE_INTERVAL, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Result;

/// A card's counter of energy moves about ten times a second.
const POLL: Duration = Duration::from_millis(5);

/// The result of some work, and the share of the CPU that others took meanwhile.
pub fn with_interference<T>(work: impl FnOnce() -> T) -> (T, Option<f64>) {
    let mut system = System::new();
    let mut own_seconds = || {
        system.refresh_cpu_usage();
        let own = sysinfo::get_current_pid().ok()?;
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[own]),
            false,
            ProcessRefreshKind::nothing().with_cpu(),
        );
        Some(system.process(own)?.accumulated_cpu_time() as f64 / 1e3)
    };
    let (before, start, result) = (own_seconds(), Instant::now(), work());
    let (elapsed, after) = (start.elapsed(), own_seconds());
    let own =
        after.zip(before).map(|(after, before)| (after - before) / elapsed.as_secs_f64() / system.cpus().len() as f64);
    let others = own.map(|own| (f64::from(system.global_cpu_usage()) / 100.0 - own).clamp(0.0, 1.0));
    (result, others.filter(|others| elapsed >= MINIMUM_CPU_UPDATE_INTERVAL && others.is_finite()))
}

/// The watts that a device draws during `work`, which is only done if NVML can tell. Of several cards with its name,
/// the one that draws most is taken for it.
pub fn watts(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Option<f64>> {
    static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());
    let nvml = (device.backend != Backend::Cpu && !device.software).then(|| NVML.as_ref()).flatten();
    let all = nvml
        .into_iter()
        .flat_map(|nvml| (0..nvml.device_count().unwrap_or(0)).flat_map(|index| nvml.device_by_index(index)));
    let cards: Vec<_> = all
        .filter(|card| card.name().is_ok_and(|name| name == device.name) && card.total_energy_consumption().is_ok())
        .collect();
    if cards.is_empty() {
        return Ok(None);
    }
    let is_done = AtomicBool::new(false);
    let watch = |card: &nvml_wrapper::Device| {
        let mut readings = Vec::new();
        while !is_done.load(Relaxed) {
            readings.push((card.total_energy_consumption().ok()?, Instant::now()));
            std::thread::sleep(POLL);
        }
        // From the first move of the counter to the last.
        readings.dedup_by_key(|reading| reading.0);
        let [_, first, .., last] = readings[..] else { return None };
        Some(last.0.checked_sub(first.0)? as f64 / 1e3 / (last.1 - first.1).as_secs_f64())
    };
    std::thread::scope(|scope| {
        let watchers: Vec<_> = cards.iter().map(|card| scope.spawn(|| watch(card))).collect();
        let worked = work();
        is_done.store(true, Relaxed);
        worked.map(|()| watchers.into_iter().filter_map(|watcher| watcher.join().ok()?).reduce(f64::max))
    })
}
