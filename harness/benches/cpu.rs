//! The CPU's hot paths on one thread, with each instruction set. A loop that has stopped vectorising shows here.

#![allow(missing_docs)]

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use spincheck_kernels::backend::{Cpu, Engine, InstructionSet};
use spincheck_kernels::ceiling::Generator;
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_models::{Ensemble, Params};

fn engine(instructions: InstructionSet) -> Engine {
    Engine::Cpu(Cpu::new(Some(1), Some(instructions)).unwrap())
}

fn philox(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("philox");
    for instructions in InstructionSet::available() {
        let mut generator = Generator::new(engine(instructions), Rng::philox(Seed(1))).unwrap();
        group.throughput(Throughput::Elements(generator.words_per_round() as u64));
        group.bench_function(instructions.to_string(), |bencher| bencher.iter(|| generator.draw(1).unwrap()));
    }
}

fn models(criterion: &mut Criterion) {
    let sweep: fn(&mut dyn Ensemble) = |ensemble| ensemble.advance(1).unwrap();
    let measure: fn(&mut dyn Ensemble) = |ensemble| ensemble.observe(&[0], &mut |_, _| ()).unwrap();
    let cases = [
        ("ising2d/metropolis", 2048, 1, "checkerboard", "rule=metropolis", sweep),
        ("ising2d/heat-bath", 2048, 1, "checkerboard", "rule=heat-bath", sweep),
        ("ising2d/field", 2048, 1, "checkerboard", "h=0.1", sweep),
        ("ising2d/batch", 24, 8192, "checkerboard", "rule=metropolis", sweep),
        ("ising2d/sequential", 32, 256, "sequential", "rule=metropolis", sweep),
        ("ising2d/measure", 2048, 1, "checkerboard", "rule=metropolis", measure),
        ("ising2d/measure-batch", 24, 8192, "checkerboard", "rule=metropolis", measure),
        ("kpz/two-layer", 512, 1, "two-layer", "p=1", sweep),
        // One call makes four layers, or two depositions a site.
        ("kpz/exact", 1024, 1, "exact", "p=1", sweep),
        ("fcc-kmc/two-layer", 64, 1, "two-layer", "eps=1.5", sweep),
        ("fcc-kmc/exact", 64, 1, "exact", "eps=1.5", sweep),
    ];
    for (name, edge, runs, scheme, setting, work) in cases {
        let model = spincheck_models::find(name.split('/').next().unwrap()).unwrap();
        let params = Params::parse(model.about().keys, [setting]).unwrap();
        let setup = model.configure(&[edge], runs, &params, Some(scheme)).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(setup.facts().updates_per_step as u64 * u64::from(runs)));
        for instructions in InstructionSet::available() {
            let mut ensemble = setup.start(engine(instructions), Rng::philox(Seed(1)), 1).unwrap();
            group.bench_function(instructions.to_string(), |bencher| bencher.iter(|| work(&mut *ensemble)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1)).sample_size(30);
    targets = philox, models
}
criterion_main!(benches);
