//! The CPU's hot paths on one thread, with each instruction set. A loop that has stopped vectorising shows here.

#![allow(missing_docs)]

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use spincheck_kernels::backend::{Cpu, Engine, InstructionSet};
use spincheck_kernels::ceiling::Generator;
use spincheck_kernels::rng::Seed;
use spincheck_models::{Ensemble, Params};

fn engine(instructions: InstructionSet) -> Engine {
    Engine::Cpu(Cpu::new(Some(1), Some(instructions)).unwrap())
}

fn philox(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("philox");
    for instructions in InstructionSet::available() {
        let mut generator = Generator::new(engine(instructions)).unwrap();
        group.throughput(Throughput::Elements(generator.words_per_round() as u64));
        group.bench_function(instructions.to_string(), |bencher| bencher.iter(|| generator.draw(1).unwrap()));
    }
}

fn ising2d(criterion: &mut Criterion) {
    let sweep: fn(&mut dyn Ensemble) = |ensemble| ensemble.advance(1).unwrap();
    let measure: fn(&mut dyn Ensemble) = |ensemble| drop(ensemble.observe(&[0]).unwrap());
    let cases = [
        ("metropolis", 2048, 1, "checkerboard", "rule=metropolis", sweep),
        ("heat-bath", 2048, 1, "checkerboard", "rule=heat-bath", sweep),
        ("field", 2048, 1, "checkerboard", "h=0.1", sweep),
        ("batch", 24, 8192, "checkerboard", "rule=metropolis", sweep),
        ("sequential", 32, 256, "sequential", "rule=metropolis", sweep),
        ("measure", 2048, 1, "checkerboard", "rule=metropolis", measure),
        ("measure-batch", 24, 8192, "checkerboard", "rule=metropolis", measure),
    ];
    let model = spincheck_models::find("ising2d").unwrap();
    for (name, edge, runs, scheme, setting, work) in cases {
        let params = Params::parse(model.about().keys, [setting]).unwrap();
        let setup = model.configure(&[edge], runs, &params, Some(scheme)).unwrap();
        let mut group = criterion.benchmark_group(format!("ising2d/{name}"));
        group.throughput(Throughput::Elements((edge * edge * runs).into()));
        for instructions in InstructionSet::available() {
            let mut ensemble = setup.start(engine(instructions), Seed(1), 1).unwrap();
            group.bench_function(instructions.to_string(), |bencher| bencher.iter(|| work(&mut *ensemble)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1)).sample_size(30);
    targets = philox, ising2d
}
criterion_main!(benches);
