//! Control flow, shared memory and atomics of recorded kernels.

use spincheck_kernels::Result;
use spincheck_kernels::backend::Launch;
use spincheck_kernels::record::{Atomic, Kernel, Recorder};

use crate::equipment::open_gpus;

#[test]
fn a_barrier_that_depends_on_the_thread_is_refused() {
    let unsound: [fn(&Recorder); 6] = [
        |k| k.when(k.thread().equals(0), || k.barrier()),
        |k| k.when(k.buffer().load(k.group(), 0), || k.barrier()),
        |k| k.for_range(k.constant(0), k.thread() + 1, 1, |_| k.barrier()),
        |k| k.when(k.index() & 1, || k.when(k.group(), || k.barrier())),
        |k| k.repeat_while(|| k.thread(), || k.barrier()),
        |k| k.buffer().group_add(k.thread(), 0, k.group()),
    ];
    for body in unsound {
        assert!(Kernel::record("unsound", 32, body).is_err());
    }
}

#[test]
fn threads_see_each_others_shared_words_and_their_sums_add_up() -> Result<()> {
    const SIZE: u32 = 128;
    // Each round passes every word to the thread before, so thread t ends with (t + rounds) mod SIZE.
    let kernel = Kernel::record("ring", SIZE, |k| {
        let (out, ring, [rounds]) = (k.buffer(), k.shared(SIZE), k.arguments());
        let held = k.variable(k.thread());
        k.for_range(k.constant(0), rounds, 1, |_| {
            ring.store(k.thread(), 0, held.get());
            k.barrier();
            held.set(ring.load((k.thread() + 1) & (SIZE - 1), 0));
            k.barrier();
        });
        out.group_add(k.group(), 0, held.get());
        k.when(k.thread().below(k.constant(2)), || out.atomic(Atomic::Add, k.thread(), 3, held.get()));
    })?;
    for (name, mut gpu) in open_gpus() {
        let (program, out) = (gpu.compile(&kernel)?, gpu.allocate(5)?);
        gpu.launch(&Launch::new(program, 3, &[out], &[5]))?;
        let total = SIZE * (SIZE - 1) / 2;
        assert_eq!(gpu.read(out, 5)?, [total, total, total, 3 * 5, 3 * 6], "{name}");
    }
    Ok(())
}

#[test]
fn repeated_launches_are_numbered_by_their_round() -> Result<()> {
    let kernel = Kernel::record("count", 32, |k| {
        let (out, [round, weight]) = (k.buffer(), k.arguments());
        out.store(k.thread(), 0, out.load(k.thread(), 0) * 3 + round * weight);
    })?;
    let expected = (7..300u32).chain([1]).fold(0u32, |sum, round| sum.wrapping_mul(3).wrapping_add(round * 2));
    for (name, mut gpu) in open_gpus() {
        let (program, out) = (gpu.compile(&kernel)?, gpu.allocate(32)?);
        gpu.repeat(&[Launch::new(program, 1, &[out], &[0, 2])], 7..300)?;
        gpu.launch(&Launch::new(program, 1, &[out], &[1, 2]))?;
        assert_eq!(gpu.read(out, 1)?, [expected], "{name}");
    }
    Ok(())
}
