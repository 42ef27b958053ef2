//! Words in SIMD registers, with the instruction set chosen at run time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd};
use strum::VariantArray;

use crate::real::ROUNDER;
use crate::word::operators;
use crate::{Error, Floats, Math, Op, Result, Scalar, Word};

/// The most lanes that any instruction set has.
pub const MAX_LANES: usize = 16;

/// A [`Word`] on the CPU: independent lanes that move to and from memory together.
pub trait Lanes: Floats {
    /// The number of lanes.
    const COUNT: usize;

    /// The first [`COUNT`](Self::COUNT) words of a slice. `self` only lends the instruction set.
    fn load(self, from: &[u32]) -> Self;

    /// Overwrites the first [`COUNT`](Self::COUNT) words of a slice.
    fn store(self, to: &mut [u32]);

    /// One of the lanes.
    fn lane(&self, index: usize) -> Scalar;

    /// Whether any is not zero.
    fn any(self) -> bool;

    /// The entries of a table that the lanes number, modulo 32.
    fn look_up(self, table: &[u32; 32]) -> Self;

    /// The same for a table of any length, lane by lane.
    #[inline(always)]
    fn gather(self, table: &[u32]) -> Self {
        let mut found = [0; MAX_LANES];
        for (lane, entry) in found.iter_mut().enumerate().take(Self::COUNT) {
            *entry = table[self.lane(lane).0 as usize];
        }
        self.load(&found)
    }

    /// `first`, `first + 1`, and so on.
    #[inline(always)]
    fn ramp(self, first: u32) -> Self {
        self.load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]) + first
    }
}

/// A loop that is compiled once for each instruction set. Mark `run` as `#[inline(always)]`.
pub trait Task {
    /// Does the work in lanes like `zero`.
    fn run<W: Lanes>(self, zero: W);
}

/// The instructions that a [`Task`] may use, from the narrowest to the widest.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString, VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum InstructionSet {
    /// One word at a time: the reference.
    Scalar,
    /// Four lanes, on any x86-64.
    Sse2,
    /// Four lanes, on 64-bit Arm.
    Neon,
    /// Eight lanes.
    Avx2,
    /// Sixteen lanes, from Ice Lake and Zen 4 on.
    Avx512,
}

impl InstructionSet {
    /// Those that this CPU has.
    pub fn available() -> impl Iterator<Item = Self> {
        struct Nothing;
        impl Task for Nothing {
            fn run<W: Lanes>(self, _: W) {}
        }
        Self::VARIANTS.iter().copied().filter(|set| set.try_run(Nothing).is_some())
    }

    /// The widest that this CPU has.
    pub fn widest() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    /// Itself, if this CPU has it.
    pub(super) fn checked(self) -> Result<Self> {
        Self::available().find(|&set| set == self).ok_or_else(|| {
            Error::Device(format!("this CPU lacks {self}; the widest --simd that it has is {}", Self::widest()))
        })
    }

    /// Runs a task on this thread. The CPU must have the instructions.
    pub(crate) fn run(self, task: impl Task) {
        self.try_run(task).expect("the instruction set was checked on opening");
    }

    /// The same, unless the CPU lacks the instructions.
    fn try_run(self, task: impl Task) -> Option<()> {
        match self {
            Self::Scalar => task.run(Scalar(0)),
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => vectorised(Level::new().as_sse2()?, task),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => vectorised(Level::new().as_avx2()?, task),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => vectorised(Level::new().as_avx512()?, task),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => vectorised(Level::new().as_neon()?, task),
            _ => return None,
        }
        Some(())
    }
}

fn vectorised<S: Simd>(simd: S, task: impl Task) {
    simd.vectorize(
        #[inline(always)]
        || {
            // One register's worth in memory makes the compiler align the stack. Otherwise spilled registers
            // straddle cache lines, and on an unlucky thread a page, which costs it a third of its speed.
            let zero = Vector::<S>(S::u32s::splat(simd, 0));
            std::hint::black_box(&mut { zero });
            task.run(zero);
        },
    );
}

impl Lanes for Scalar {
    const COUNT: usize = 1;

    #[inline(always)]
    fn load(self, from: &[u32]) -> Self {
        Self(from[0])
    }

    #[inline(always)]
    fn lane(&self, _: usize) -> Scalar {
        *self
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    fn look_up(self, table: &[u32; 32]) -> Self {
        Self(table[self.0 as usize % 32])
    }

    #[inline(always)]
    fn store(self, to: &mut [u32]) {
        to[0] = self.0;
    }
}

/// One register of words.
#[derive(Clone, Copy)]
struct Vector<S: Simd>(S::u32s);

operators!([S: Simd] Vector<S>);

impl<S: Simd> Word for Vector<S> {
    #[inline(always)]
    fn splat(self, value: u32) -> Self {
        Self(S::u32s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn apply(self, op: Op, rhs: Self) -> Self {
        let (a, b) = (self.0, rhs.0);
        Self(match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << (b & 31),
            Op::Shr => a >> (b & 31),
        })
    }

    /// Even and odd lanes are multiplied apart, in place, as x86's widening multiplication does it. The halves are
    /// sorted by shuffles: a 64-bit shift would be compiled into a third, slow multiplication.
    #[inline(always)]
    fn mul_wide(self, rhs: Self) -> (Self, Self) {
        const LOW: u64 = u32::MAX as u64;
        let (a, b): (S::u64s, S::u64s) = (self.0.bitcast(), rhs.0.bitcast());
        let (even, odd): (S::u32s, S::u32s) = (((a & LOW) * (b & LOW)).bitcast(), ((a >> 32) * (b >> 32)).bitcast());
        let is_even = (self.ramp(0) & 1).0.simd_eq(0);
        let high = is_even.select(even.slide_within_blocks::<1>(even), odd);
        let low = is_even.select(even, odd.slide_within_blocks::<3>(odd));
        (Self(high), Self(low))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self(self.0.count_ones())
    }

    #[inline(always)]
    fn leading_zeros(mut self) -> Self {
        for lane in self.0.as_mut_slice() {
            *lane = lane.leading_zeros();
        }
        self
    }

    #[inline(always)]
    fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn if_zero(self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_eq(0).select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn repeat<const N: usize>(
        mut state: [Self; N],
        pending: impl Fn(&[Self; N]) -> Self,
        step: impl Fn([Self; N]) -> [Self; N],
    ) -> [Self; N] {
        while pending(&state).any() {
            state = step(state);
        }
        state
    }
}

impl<S: Simd> Vector<S> {
    /// An operation on the reals that fill a register.
    #[inline(always)]
    fn of_floats<F: SimdFloat<S, ByteVector = S::u8s>>(math: Math, [a, b, c, d]: [Self; 4]) -> Self {
        let (a, b): (F, F) = (a.0.bitcast(), b.0.bitcast());
        let found: F = match math {
            Math::Add => a + b,
            Math::Sub => a - b,
            Math::Mul => a * b,
            Math::Div => a / b,
            Math::Sqrt => a.sqrt(),
            _ => a.simd_lt(b).select(c.0.bitcast::<F>(), d.0.bitcast::<F>()),
        };
        Self(found.bitcast())
    }
}

/// The doubles of the lower lanes fill one register, and those of the upper lanes the other.
impl<S: Simd> Floats for Vector<S> {
    #[inline(always)]
    fn calculate(math: Math, is_double: bool, [a, b, c, d]: [[Self; 2]; 4]) -> [Self; 2] {
        let ([first, second], simd) = (a, a[0].0.token());
        match (math, is_double) {
            (Math::Constant(value), false) => [first.splat((value as f32).to_bits()); 2],
            (Math::OfWords | Math::Words, false) => a,
            (Math::OfSigned, false) => [Self(first.0.bitcast::<S::i32s>().to_float::<S::f32s>().bitcast()); 2],
            (Math::Round, false) => {
                [Self(first.0.bitcast::<S::f32s>().round_ties_even().to_int::<S::i32s>().bitcast()); 2]
            }
            (_, false) => [Self::of_floats::<S::f32s>(math, [first, b[0], c[0], d[0]]); 2],
            (Math::Constant(value), true) => [Self(S::f64s::splat(simd, value).bitcast()); 2],
            (Math::OfWords, true) => [Self(second.0.zip_low(first.0)), Self(second.0.zip_high(first.0))],
            (Math::Words, true) => [Self(first.0.unzip_high(second.0)), Self(first.0.unzip_low(second.0))],
            (Math::OfSigned, true) => {
                let (high, low) = (first.splat((ROUNDER.to_bits() >> 32) as u32).0, (first ^ (1 << 31)).0);
                let excess = ROUNDER + f64::from(1u32 << 31);
                let [lower, upper] = [low.zip_low(high).bitcast::<S::f64s>(), low.zip_high(high).bitcast()];
                [Self((lower - excess).bitcast()), Self((upper - excess).bitcast())]
            }
            (Math::Round, true) => {
                let [lower, upper] = [first.0.bitcast::<S::f64s>() + ROUNDER, second.0.bitcast::<S::f64s>() + ROUNDER];
                [Self(lower.bitcast::<S::u32s>().unzip_low(upper.bitcast::<S::u32s>())); 2]
            }
            (_, true) => [
                Self::of_floats::<S::f64s>(math, [first, b[0], c[0], d[0]]),
                Self::of_floats::<S::f64s>(math, [second, b[1], c[1], d[1]]),
            ],
        }
    }
}

impl<S: Simd> Lanes for Vector<S> {
    const COUNT: usize = S::u32s::LEN;

    #[inline(always)]
    fn lane(&self, index: usize) -> Scalar {
        Scalar(self.0.as_slice()[index])
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0.simd_eq(0).any_false()
    }

    #[inline(always)]
    fn look_up(self, table: &[u32; 32]) -> Self {
        let numbers = self.0;
        #[cfg(target_arch = "x86_64")]
        if let Some(found) = super::permute::look_up(self.0.token().level(), numbers.as_slice(), table) {
            return self.load(&found);
        }
        Self(S::u32s::from_fn(
            self.0.token(),
            #[inline(always)]
            |lane| table[numbers[lane] as usize % 32],
        ))
    }

    #[inline(always)]
    fn load(self, from: &[u32]) -> Self {
        Self(S::u32s::from_slice(self.0.token(), &from[..Self::COUNT]))
    }

    #[inline(always)]
    fn store(self, to: &mut [u32]) {
        self.0.store_slice(&mut to[..Self::COUNT]);
    }
}
