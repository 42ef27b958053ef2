//! What the machine has for the tests, and what they say when it lacks something.

use std::io::Write;
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use spincheck_kernels::backend::{Backend, Device, Engine, Gpu, Tuning};

/// Says, past the test runner's capture, that something was not tested.
pub fn announce(what: &str, why: &str) {
    std::io::stderr().write_all(format!("SKIPPED {what}: {why}\n").as_bytes()).unwrap();
}

/// The same, for something that CI installs. With `SPINCHECK_NO_SKIP` set, it fails the test.
pub fn skip(what: &str, why: &str) {
    assert!(std::env::var_os("SPINCHECK_NO_SKIP").is_none(), "{what} may not be skipped: {why}");
    announce(what, why);
}

/// The devices of both GPU backends.
pub static GPUS: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let wgpu = Backend::Wgpu.devices().inspect_err(|why| skip("all tests on wgpu", &why.to_string()));
    let cuda = Backend::Cuda.devices().inspect_err(|why| announce("all tests that run on CUDA", &why.to_string()));
    [wgpu, cuda].into_iter().flatten().flatten().collect()
});

/// Each GPU device, and each wgpu adapter again without optional features.
pub fn gpu_setups() -> impl Iterator<Item = (&'static Device, Tuning)> {
    let portable = GPUS.iter().filter(|device| device.backend == Backend::Wgpu);
    let portable = portable.map(|device| (device, Tuning { portable: true, ..Tuning::default() }));
    GPUS.iter().map(|device| (device, Tuning::default())).chain(portable)
}

/// Those setups, opened, with a name for each.
pub fn open_gpus() -> impl Iterator<Item = (String, Box<dyn Gpu>)> {
    gpu_setups().map(|(device, tuning)| match device.open(tuning).unwrap() {
        Engine::Gpu(gpu) => (format!("{} {} {tuning:?}", device.backend, device.name), gpu),
        Engine::Cpu(_) => unreachable!("the device is a GPU"),
    })
}

/// Property tests draw the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Config::default() }
}
