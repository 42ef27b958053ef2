//! Every kind of kernel compiles for CUDA, and translates to Metal and HLSL. None of this needs a GPU.

use std::cell::RefCell;
use std::rc::Rc;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use spincheck_kernels::Result;
use spincheck_kernels::backend::{Buffer, Engine, Gpu, Launch, Limits, Program, nvrtc};
use spincheck_kernels::ceiling::Generator;
use spincheck_kernels::front::Front;
use spincheck_kernels::grid::{Grid, Scheme, Spec, Stencil};
use spincheck_kernels::record::{Kernel, WgslFeatures};
use spincheck_kernels::rng::{Algorithm, Rng, Seed};
use spincheck_models::Params;

use crate::equipment::skip;
use crate::grid::Crooked;

/// A large GPU that only keeps the kernels it is given.
struct Collector(Rc<RefCell<Vec<Kernel>>>);

impl Gpu for Collector {
    fn limits(&self) -> Limits {
        Limits { memory: 80 << 30, buffer_words: 1 << 31, shared_words: 12 << 10, group_size: None, has_doubles: true }
    }
    fn allocate(&mut self, _: usize) -> Result<Buffer> {
        Ok(Buffer(0))
    }
    fn write(&mut self, _: Buffer, _: &[u32]) -> Result<()> {
        Ok(())
    }
    fn clear(&mut self, _: Buffer) -> Result<()> {
        Ok(())
    }
    fn copy(&mut self, _: (Buffer, usize), _: (Buffer, usize), _: usize) -> Result<()> {
        Ok(())
    }
    fn compile(&mut self, kernel: &Kernel) -> Result<Program> {
        self.0.borrow_mut().push(kernel.clone());
        Ok(Program(0))
    }
    fn launch(&mut self, launch: &Launch) -> Result<()> {
        assert!((1..=spincheck_kernels::backend::MAX_GROUPS).contains(&launch.groups));
        Ok(())
    }
    fn read_into(&mut self, _: Buffer, _: &mut [u32]) -> Result<()> {
        Ok(())
    }
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The kernels of each rule, each scheme and each way of launching.
fn kernels() -> Result<Vec<Kernel>> {
    let kernels = Rc::default();
    let engine = || Engine::Gpu(Box::new(Collector(Rc::clone(&kernels))));
    for algorithm in [Algorithm::Philox, Algorithm::Xoshiro256, Algorithm::R250] {
        Generator::new(engine(), Rng { algorithm, ..Rng::philox(Seed(1)) })?;
    }
    let mut cases = vec![
        ("ising2d", "rule=metropolis", 131_072, 1, "checkerboard"),
        ("ising2d", "rule=metropolis", 64, 1, "all-at-once"),
        ("ising2d", "h=0.1", 256, 1, "two-layer"),
        ("kpz", "p=1", 64, 1, "sequential:clock=fixed"),
        ("kpz", "p=1", 4096, 1, "two-layer"),
        ("kpz", "q=0.5", 64, 1, "dead-border"),
        ("kpz", "q=0.5", 64, 1, "tiled:hits=single"),
        ("kpz", "q=0.5", 64, 1, "checkerboard"),
        ("fcc-kmc", "recoil=0.001", 64, 1, "two-layer"),
        ("fcc-kmc", "inert=0.1", 16, 3, "tiled"),
        ("ea-pmj", "temperatures=1,2", 16, 1, "checkerboard"),
        ("j1j2", "h=1", 16, 1, "checkerboard"),
        ("j1j2", "h=1", 16, 1, "exact"),
        ("ea-gauss", "temperatures=1,2", 16, 1, "checkerboard"),
        ("heisenberg", "rule=heat-bath", 16, 1, "tiled"),
        ("heisenberg", "precision=f64", 16, 1, "checkerboard"),
    ];
    for setting in ["rule=metropolis", "rule=heat-bath", "h=0.1"] {
        let shapes = [(26, 100, "checkerboard"), (1002, 1, "checkerboard"), (26, 100, "sequential")];
        cases.extend(shapes.map(|(edge, runs, scheme)| ("ising2d", setting, edge, runs, scheme)));
    }
    let others = [
        (("ising2d", "h=0", 1002, 1, "checkerboard"), Algorithm::Mt19937),
        (("ising2d", "h=0", 26, 100, "checkerboard"), Algorithm::Lcg64),
        (("ising2d", "h=0", 26, 100, "sequential"), Algorithm::TinyMt32),
        (("kpz", "p=1", 512, 1, "two-layer"), Algorithm::ParisiRapuano),
        (("fcc-kmc", "c=0.3", 64, 1, "two-layer"), Algorithm::Xorwow),
    ];
    for ((name, setting, edge, runs, scheme), algorithm) in
        cases.into_iter().map(|case| (case, Algorithm::Philox)).chain(others)
    {
        let model = spincheck_models::find(name)?;
        let params = Params::parse(model.about().keys, [setting])?;
        let mut ensemble = model.configure(&[edge], runs, &params, Some(scheme))?.start(
            engine(),
            Rng { algorithm, ..Rng::philox(Seed(1)) },
            1,
        )?;
        ensemble.observe(&[1], &mut |_, _| ())?;
        ensemble.state_hash(1)?;
    }
    // The collector would never settle a tick.
    for (name, setting) in [("kpz", "q=0.5"), ("fcc-kmc", "recoil=0.001")] {
        let model = spincheck_models::find(name)?;
        model.configure(&[16], 3, &Params::parse(model.about().keys, [setting])?, Some("exact"))?.start(
            engine(),
            Rng::philox(Seed(1)),
            1,
        )?;
    }
    let tiles = Scheme::Tiled { tile: 8, random_origin: true, random_order: true, single_hits: false };
    for scheme in [Scheme::Exact, tiles, Scheme::TwoLayer { tile: 16, inner: 4, random_origin: true }] {
        let spec = Spec { size: [32; 2], runs: 3, scheme, stencil: Stencil::Label, rng: Rng::philox(Seed(1)) };
        Grid::of_labels(Crooked, spec, true, engine())?;
    }
    // The collector's zeros read as a front whose earliest site is later than any time.
    for (edge, slabs) in [(26, 1), (1024, 2)] {
        let start = || Front::start([edge; 2], 3, Rng::philox(Seed(1)), engine(), slabs);
        start()?.advance(4)?;
        start()?.observe(&[0.0], &mut |_, _| ())?;
    }
    let mut kernels = kernels.take();
    kernels.sort_by_cached_key(Kernel::cuda);
    kernels.dedup_by_key(|kernel| kernel.cuda());
    assert!(kernels.len() > 30);
    Ok(kernels)
}

#[test]
fn every_kernel_compiles_for_cuda() -> Result<()> {
    if let Err(why) = nvrtc::version() {
        skip("compiling the CUDA kernels", &why.to_string());
        return Ok(());
    }
    for kernel in kernels()? {
        for capability in [(7, 5), (9, 0)] {
            assert!(nvrtc::compile(&kernel, capability)?.starts_with(b"\x7fELF"));
        }
    }
    Ok(())
}

#[test]
fn every_kernel_translates_to_metal_and_hlsl() -> Result<()> {
    use naga::back::{hlsl, msl};
    for kernel in kernels()? {
        for optional in [false, true] {
            let source = kernel.wgsl(WgslFeatures { int64: optional, subgroups: optional });
            // Metal has no double precision.
            if source.contains("f64") {
                continue;
            }
            let module = naga::front::wgsl::parse_str(&source).unwrap();
            let allowed =
                if optional { Capabilities::SHADER_INT64 | Capabilities::SUBGROUP } else { Capabilities::empty() };
            let info = Validator::new(ValidationFlags::all(), allowed).validate(&module).unwrap();

            let options = msl::Options { lang_version: (2, 4), ..Default::default() };
            let (metal, translated) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(translated.entry_point_names[0].is_ok() && metal.contains("kernel void"));

            let (mut text, pipeline) = (String::new(), Default::default());
            let shader_model = if optional { hlsl::ShaderModel::V6_0 } else { hlsl::ShaderModel::V5_1 };
            let options = hlsl::Options { shader_model, ..Default::default() };
            let translated = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
            assert!(translated.entry_point_names[0].is_ok() && text.contains("[numthreads("));
        }
    }
    Ok(())
}
