//! Random expressions give the same bits as scalars, in SIMD lanes and on a GPU.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use spincheck_kernels::backend::{Cpu, InstructionSet, Lanes, Launch, Task};
use spincheck_kernels::record::Kernel;
use spincheck_kernels::rng::philox;
use spincheck_kernels::{Divisor, Op, Scalar, Word};

use crate::equipment::{open_gpus, seeded};

const INPUTS: usize = 3;
const THREADS: usize = 64;

/// A step of an expression. Its operands are earlier values.
#[derive(Debug, Clone, Copy)]
enum Step {
    Constant(u32),
    Binary(Op),
    Not,
    Product,
    CountOnes,
    LeadingZeros,
    IfLess,
    IfZero,
    Blend,
    Divide(u32),
    Philox,
    /// Clears the bits of one word, lowest first, and adds them to another.
    Loop,
}

type Expression = Vec<(Step, [Index; 4])>;

/// Mostly the values at which languages differ.
fn word() -> impl Strategy<Value = u32> {
    prop_oneof![any::<u32>(), 0..70u32, select(&[0, 1, 31, 32, 0xffff, 0x1_0000, 1 << 31, u32::MAX][..])]
}

fn expression() -> impl Strategy<Value = Expression> {
    use Op::*;
    use Step::*;
    let step = prop_oneof![
        3 => word().prop_map(Constant),
        6 => select(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr][..]).prop_map(Binary),
        4 => select(&[Not, Product, Product, CountOnes, LeadingZeros, IfLess, IfZero, Blend, Philox, Loop][..]),
        1 => (1..1u32 << 20).prop_map(Divide),
    ];
    prop::collection::vec((step, any::<[Index; 4]>()), 1..60)
}

fn inputs() -> impl Strategy<Value = Vec<u32>> {
    prop::collection::vec(word(), INPUTS * THREADS)
}

/// Every value of the expression, the inputs first.
fn evaluate<W: Word>(expression: &Expression, mut values: Vec<W>) -> Vec<W> {
    for (step, operands) in expression {
        let [a, b, c, d] = operands.map(|operand| *operand.get(&values));
        match *step {
            Step::Constant(value) => values.push(a.splat(value)),
            Step::Binary(op) => values.push(a.apply(op, b)),
            Step::Not => values.push(!a),
            Step::Product => values.extend(<[W; 2]>::from(a.mul_wide(b))),
            Step::CountOnes => values.push(a.count_ones()),
            Step::LeadingZeros => values.push(a.leading_zeros()),
            Step::IfLess => values.push(a.if_less(b, c, d)),
            Step::IfZero => values.push(a.if_zero(b, c)),
            Step::Blend => values.push(a.blend(b, c)),
            Step::Divide(by) => values.extend(<[W; 2]>::from(Divisor::new(by).divide(a >> 1))),
            Step::Philox => values.push(philox([[a, b, c, d]], [b, a])[0][0]),
            Step::Loop => {
                let step = |[rest, sum]: [W; 2]| [rest & (rest - 1), sum + (rest ^ (rest & (rest - 1)))];
                values.push(W::repeat([a, b], |state| state[0], step)[1]);
            }
        }
    }
    values
}

/// Evaluates for all threads. Words are ordered by value, then thread.
struct OnCpu<'a>(&'a Expression, &'a mut Vec<u32>);

impl Task for OnCpu<'_> {
    fn run<W: Lanes>(self, zero: W) {
        let Self(expression, words) = self;
        for first in (0..THREADS).step_by(W::COUNT) {
            let values =
                evaluate(expression, (0..INPUTS).map(|input| zero.load(&words[input * THREADS + first..])).collect());
            words.resize(values.len() * THREADS, 0);
            values.iter().enumerate().for_each(|(index, value)| value.store(&mut words[index * THREADS + first..]));
        }
    }
}

fn on_cpu(expression: &Expression, inputs: &[u32], instructions: InstructionSet) -> Vec<u32> {
    let mut words = inputs.to_vec();
    Cpu::new(Some(1), Some(instructions)).unwrap().run(OnCpu(expression, &mut words));
    words
}

fn kernel(expression: &Expression) -> Kernel {
    let offset = |index: usize| (index * THREADS) as u32;
    Kernel::record("expression", THREADS as u32, |k| {
        let words = k.buffer();
        let values = evaluate(expression, (0..INPUTS).map(|input| words.load(k.thread(), offset(input))).collect());
        values.iter().enumerate().for_each(|(index, &value)| words.store(k.thread(), offset(index), value));
    })
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_instruction_set_computes_what_scalars_do(expression in expression(), inputs in inputs()) {
        let expected = on_cpu(&expression, &inputs, InstructionSet::Scalar);
        for instructions in InstructionSet::available() {
            prop_assert_eq!(&on_cpu(&expression, &inputs, instructions), &expected, "{}", instructions);
        }
    }

    #[test]
    fn a_divisor_divides(dividend in word(), divisor in word()) {
        let (dividend, divisor) = (dividend >> 1, (divisor >> 1).max(1));
        let expected = (Scalar(dividend / divisor), Scalar(dividend % divisor));
        prop_assert_eq!(Divisor::new(divisor).divide(Scalar(dividend)), expected);
    }
}

#[test]
fn every_gpu_computes_what_scalars_do() {
    for (name, gpu) in open_gpus() {
        let gpu = std::cell::RefCell::new(gpu);
        proptest!(seeded(48), |(expression in expression(), inputs in inputs())| {
            let (mut gpu, expected) = (gpu.borrow_mut(), on_cpu(&expression, &inputs, InstructionSet::Scalar));
            let (program, words) = (gpu.compile(&kernel(&expression))?, gpu.allocate(expected.len())?);
            gpu.write(words, &inputs)?;
            gpu.launch(&Launch::new(program, 1, &[words], &[]))?;
            prop_assert_eq!(gpu.read(words, expected.len())?, expected, "{}", &name);
        });
    }
}
