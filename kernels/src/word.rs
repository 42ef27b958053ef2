//! The arithmetic that every rule, generator and schedule is written in.
//!
//! A [`Word`] is 32 bits with one meaning on every backend: arithmetic wraps, and a shift uses the low five
//! bits of its count. There is no division, which C, WGSL and Rust define differently; see
//! [`Divisor`](crate::Divisor).
//!
//! SIMD instructions are enabled for one outer function only. Whatever is generic over `Word`, closures
//! included, must therefore be `#[inline(always)]`, and should loop rather than call `array::map`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// An operation on two words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Op {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// Rust's operators for each [`Op`], with `Rhs` on the right.
pub trait Operators<Rhs>:
    Sized
    + Add<Rhs, Output = Self>
    + Sub<Rhs, Output = Self>
    + Mul<Rhs, Output = Self>
    + BitAnd<Rhs, Output = Self>
    + BitOr<Rhs, Output = Self>
    + BitXor<Rhs, Output = Self>
    + Shl<Rhs, Output = Self>
    + Shr<Rhs, Output = Self>
{
}

/// A 32-bit value: one scalar, a vector of independent lanes, or a value in a recorded kernel.
pub trait Word: Copy + Operators<Self> + Operators<u32> + Not<Output = Self> {
    /// A constant of the same kind. `self` only lends its context: the instruction set, or the recorder.
    fn splat(self, value: u32) -> Self;

    /// The operation behind the operators.
    fn apply(self, op: Op, rhs: Self) -> Self;

    /// The high and low halves of the 64-bit product.
    fn mul_wide(self, rhs: Self) -> (Self, Self);

    /// The number of set bits.
    fn count_ones(self) -> Self;

    /// The number of clear bits above the highest set one.
    fn leading_zeros(self) -> Self;

    /// `then` if `self < bound`, else `otherwise`.
    fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// `then` if `self == 0`, else `otherwise`.
    fn if_zero(self, then: Self, otherwise: Self) -> Self;

    /// Applies `step` while `pending` is not zero.
    ///
    /// Lanes step together until the last is done, so a step must not alter the results of a finished one.
    fn repeat<const N: usize>(
        state: [Self; N],
        pending: impl Fn(&[Self; N]) -> Self,
        step: impl Fn([Self; N]) -> [Self; N],
    ) -> [Self; N];

    /// The larger of the two.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.if_less(other, other, self)
    }

    /// The smaller of the two.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.if_less(other, self, other)
    }

    /// Bit by bit: `ones` where `self` is set, `zeros` where it is clear.
    #[inline(always)]
    fn blend(self, ones: Self, zeros: Self) -> Self {
        zeros ^ (self & (ones ^ zeros))
    }
}

/// Gives a [`Word`] its operators, from its `apply`.
macro_rules! operators {
    ($generics:tt $word:ty) => {
        $crate::word::operators!(@binary $generics $word:
            Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And,
            BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);
        $crate::word::operators!(@rest $generics $word);
    };
    (@binary $generics:tt $word:ty: $($name:ident $method:ident $op:ident),*) => {
        $($crate::word::operators!(@one $generics $word: $name $method $op);)*
    };
    (@one [$($generics:tt)*] $word:ty: $name:ident $method:ident $op:ident) => {
        impl<$($generics)*> std::ops::$name for $word {
            type Output = Self;
            #[inline(always)]
            fn $method(self, rhs: Self) -> Self {
                self.apply($crate::Op::$op, rhs)
            }
        }
        impl<$($generics)*> std::ops::$name<u32> for $word {
            type Output = Self;
            #[inline(always)]
            fn $method(self, rhs: u32) -> Self {
                self.apply($crate::Op::$op, self.splat(rhs))
            }
        }
    };
    (@rest [$($generics:tt)*] $word:ty) => {
        impl<$($generics)*> std::ops::Not for $word {
            type Output = Self;
            #[inline(always)]
            fn not(self) -> Self {
                self ^ u32::MAX
            }
        }
        impl<$($generics)*> $crate::word::Operators<Self> for $word {}
        impl<$($generics)*> $crate::word::Operators<u32> for $word {}
    };
}
pub(crate) use operators;

/// One plain word. Its operations define what the others must do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scalar(pub u32);

operators!([] Scalar);

impl Word for Scalar {
    #[inline(always)]
    fn splat(self, value: u32) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn apply(self, op: Op, rhs: Self) -> Self {
        let (a, b) = (self.0, rhs.0);
        Self(match op {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a.wrapping_shl(b),
            Op::Shr => a.wrapping_shr(b),
        })
    }

    #[inline(always)]
    fn mul_wide(self, rhs: Self) -> (Self, Self) {
        let product = u64::from(self.0) * u64::from(rhs.0);
        (Self((product >> 32) as u32), Self(product as u32))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self(self.0.count_ones())
    }

    #[inline(always)]
    fn leading_zeros(self) -> Self {
        Self(self.0.leading_zeros())
    }

    #[inline(always)]
    fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self.0 < bound.0, then, otherwise)
    }

    #[inline(always)]
    fn if_zero(self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self.0 == 0, then, otherwise)
    }

    #[inline(always)]
    fn repeat<const N: usize>(
        mut state: [Self; N],
        pending: impl Fn(&[Self; N]) -> Self,
        step: impl Fn([Self; N]) -> [Self; N],
    ) -> [Self; N] {
        while pending(&state).0 != 0 {
            state = step(state);
        }
        state
    }
}
