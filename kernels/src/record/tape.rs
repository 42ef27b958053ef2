//! A recorded kernel: a flat list of statements in which each value is assigned once.

use crate::{Math, Op};

/// How many words a launch can pass to a kernel.
pub const MAX_ARGUMENTS: usize = 8;

/// A kernel, ready to print.
#[derive(Debug, Clone, Default)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) group_size: u32,
    pub(super) arrays: Vec<ArrayDeclaration>,
    pub(super) statements: Vec<Statement>,
}

impl Kernel {
    /// For each buffer that a launch binds, in order, whether the kernel writes to it.
    pub(crate) fn writes(&self) -> impl Iterator<Item = bool> {
        self.buffers().map(|(_, buffer)| buffer.written)
    }

    pub(super) fn buffers(&self) -> impl Iterator<Item = (usize, &ArrayDeclaration)> {
        self.arrays.iter().enumerate().filter(|(_, array)| array.shared_words.is_none())
    }

    /// The number and the length of each array in work-group memory.
    pub(super) fn shared(&self) -> impl Iterator<Item = (usize, u32)> {
        self.arrays.iter().enumerate().filter_map(|(id, array)| Some((id, array.shared_words?)))
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct ArrayDeclaration {
    /// The length of an array in work-group memory. A buffer has none.
    pub shared_words: Option<u32>,
    pub written: bool,
    /// WGSL gives an array one type throughout, so one atomic access makes all of them atomic.
    pub atomic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Constant(u32),
    /// A value or a variable, by its number.
    Named(u32),
}

/// The element `index + offset` of an array. The offset stays apart so that it becomes part of the instruction.
#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    pub array: usize,
    pub index: Operand,
    pub offset: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Expression {
    Argument(usize),
    Thread,
    Group,
    Copy(Operand),
    Binary(Op, Operand, Operand),
    CountOnes(Operand),
    LeadingZeros(Operand),
    /// The second operand if the condition holds, else the third.
    Choose(Condition, Operand, Operand),
    Load(Element),
    /// The same, of a word that no thread changes.
    LoadFixed(Element),
    /// An atomic change, which gives the word as it was before.
    Fetch(Atomic, Element, Operand),
    /// A real number in double precision or not, or one rounded to a word.
    Real(Math, bool, [Operand; 4]),
    /// The high word of such a number, or the low.
    RealWord {
        of: Operand,
        is_double: bool,
        is_high: bool,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Condition {
    Less(Operand, Operand),
    Zero(Operand),
}

/// A change to a word that other threads may change as well. WGSL calls it `atomic` and this name.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub enum Atomic {
    Add,
    Or,
    Xor,
    Max,
    Exchange,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Statement {
    Let(u32, Expression),
    Product {
        high: u32,
        low: u32,
        factors: [Operand; 2],
    },
    Declare(u32, Operand),
    Assign(u32, Operand),
    Store(Element, Operand),
    Atomic(Atomic, Element, Operand),
    /// An atomic addition by every thread to one element, which may be summed over each subgroup first.
    GroupAdd(Element, Operand),
    Barrier,
    If(Operand),
    Loop,
    BreakIfZero(Operand),
    End,
}
