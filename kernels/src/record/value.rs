//! The recorded [`Word`].
//!
//! Constants are folded here, by [`Scalar`]. That removes the work that a case's thresholds and sizes make
//! needless, and keeps constant expressions from WGSL, where their overflow is an error.

use super::Recorder;
use super::tape::{Condition, Expression, Operand, Statement};
use crate::word::operators;
use crate::{Floats, Math, Op, Scalar, Word};
use Operand::Constant;

/// A word that each thread of a kernel will compute.
#[derive(Clone, Copy)]
pub struct Value<'k> {
    pub(super) recorder: &'k Recorder,
    pub(super) operand: Operand,
    /// Whether it is known to be the same for all threads of a work-group.
    pub(super) uniform: bool,
}

operators!(['k] Value<'k>);

impl Value<'_> {
    /// A condition for [`Recorder::when`]: whether `self < bound`.
    pub fn below(self, bound: Self) -> Self {
        self.if_less(bound, self.splat(1), self.splat(0))
    }

    /// A condition for [`Recorder::when`]: whether `self == constant`.
    pub fn equals(self, constant: u32) -> Self {
        (self ^ constant).if_zero(self.splat(1), self.splat(0))
    }

    fn choose(self, condition: Condition, uniform: bool, then: Self, otherwise: Self) -> Self {
        if then.operand == otherwise.operand {
            return then;
        }
        let choice = Expression::Choose(condition, then.operand, otherwise.operand);
        self.recorder.define(choice, uniform && then.uniform && otherwise.uniform)
    }
}

impl Word for Value<'_> {
    fn splat(self, value: u32) -> Self {
        self.recorder.constant(value)
    }

    fn apply(self, op: Op, rhs: Self) -> Self {
        let rhs = if matches!(op, Op::Shl | Op::Shr) { rhs & 31 } else { rhs };
        match (self.operand, op, rhs.operand) {
            (Constant(a), _, Constant(b)) => self.splat(Scalar(a).apply(op, Scalar(b)).0),
            (Constant(_), Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor, _) => rhs.apply(op, self),
            (_, Op::Mul | Op::And, Constant(0)) | (_, Op::Or, Constant(u32::MAX)) => rhs,
            (_, _, Constant(0)) | (_, Op::Mul, Constant(1)) | (_, Op::And, Constant(u32::MAX)) => self,
            (a, _, b) => self.recorder.define(Expression::Binary(op, a, b), self.uniform && rhs.uniform),
        }
    }

    fn mul_wide(self, rhs: Self) -> (Self, Self) {
        if let (Constant(a), Constant(b)) = (self.operand, rhs.operand) {
            let (high, low) = Scalar(a).mul_wide(Scalar(b));
            return (self.splat(high.0), self.splat(low.0));
        }
        let k = self.recorder;
        let (high, low) = (k.new_name(), k.new_name());
        k.push(Statement::Product { high, low, factors: [self.operand, rhs.operand] });
        let uniform = self.uniform && rhs.uniform;
        (k.named(high, uniform), k.named(low, uniform))
    }

    fn count_ones(self) -> Self {
        match self.operand {
            Constant(a) => self.splat(a.count_ones()),
            a => self.recorder.define(Expression::CountOnes(a), self.uniform),
        }
    }

    fn leading_zeros(self) -> Self {
        match self.operand {
            Constant(a) => self.splat(a.leading_zeros()),
            a => self.recorder.define(Expression::LeadingZeros(a), self.uniform),
        }
    }

    fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        match (self.operand, bound.operand) {
            (Constant(a), Constant(b)) if a < b => then,
            (Constant(_), Constant(_)) => otherwise,
            (a, b) => self.choose(Condition::Less(a, b), self.uniform && bound.uniform, then, otherwise),
        }
    }

    fn if_zero(self, then: Self, otherwise: Self) -> Self {
        match self.operand {
            Constant(0) => then,
            Constant(_) => otherwise,
            a => self.choose(Condition::Zero(a), self.uniform, then, otherwise),
        }
    }

    fn repeat<const N: usize>(
        state: [Self; N],
        pending: impl Fn(&[Self; N]) -> Self,
        step: impl Fn([Self; N]) -> [Self; N],
    ) -> [Self; N] {
        let k = state[0].recorder;
        let variables = state.map(|value| k.variable(value));
        let current = || variables.map(|variable| variable.get());
        k.repeat_while(
            || pending(&current()),
            || variables.iter().zip(step(current())).for_each(|(variable, next)| variable.set(next)),
        );
        current()
    }
}

/// A real is one name, which both words of its pair hold.
impl Floats for Value<'_> {
    fn calculate(math: Math, is_double: bool, operands: [[Self; 2]; 4]) -> [Self; 2] {
        let ([high, low], k) = (operands[0], operands[0][0].recorder);
        let taken = match math {
            Math::Words => {
                return [true, !is_double]
                    .map(|is_high| k.define(Expression::RealWord { of: high.operand, is_double, is_high }, false));
            }
            Math::OfWords => [high, low, low, low],
            _ => operands.map(|pair| pair[0]),
        };
        [k.define(Expression::Real(math, is_double, taken.map(|value| value.operand)), false); 2]
    }
}
