//! What a kernel can do besides arithmetic: control flow, variables, arrays, barriers and atomics.

use std::cell::{Cell, RefCell};

use super::tape::{ArrayDeclaration, Atomic, Element, Expression, Operand, Statement};
use super::{Kernel, MAX_ARGUMENTS, Value};
use crate::{Error, Result};

impl Kernel {
    /// Records what each thread does, in work-groups of `group_size`, a multiple of 32.
    ///
    /// A barrier that only some threads of a group might reach is refused: it would compile, then hang or race.
    pub fn record(name: &str, group_size: u32, body: impl FnOnce(&Recorder)) -> Result<Self> {
        let kernel = Self { name: name.into(), group_size, ..Self::default() };
        let recorder = Recorder { kernel: kernel.into(), ..Recorder::default() };
        body(&recorder);
        if recorder.unsound.get() {
            return Err(Error::Device(format!(
                "kernel {name} has a barrier or group sum that depends on the thread; move it out of that branch or loop"
            )));
        }
        Ok(recorder.kernel.into_inner())
    }
}

/// A kernel being recorded.
#[derive(Default)]
pub struct Recorder {
    kernel: RefCell<Kernel>,
    names: Cell<u32>,
    /// Whether the threads of a group may differ in reaching the present statement.
    divergent: Cell<bool>,
    unsound: Cell<bool>,
}

impl Recorder {
    /// A constant.
    pub fn constant(&self, value: u32) -> Value<'_> {
        Value { recorder: self, operand: Operand::Constant(value), uniform: true }
    }

    /// The first `N` words that a launch passes.
    pub fn arguments<const N: usize>(&self) -> [Value<'_>; N] {
        const { assert!(N <= MAX_ARGUMENTS) };
        std::array::from_fn(|index| self.define(Expression::Argument(index), true))
    }

    /// The thread's number within its work-group.
    pub fn thread(&self) -> Value<'_> {
        self.define(Expression::Thread, false)
    }

    /// The work-group's number.
    pub fn group(&self) -> Value<'_> {
        self.define(Expression::Group, true)
    }

    /// The thread's number within the launch.
    pub fn index(&self) -> Value<'_> {
        let group_size = self.kernel.borrow().group_size;
        self.group() * group_size + self.thread()
    }

    /// The next of the buffers that a launch binds.
    pub fn buffer(&self) -> Array<'_> {
        self.array(None)
    }

    /// An array that the threads of a work-group share. It starts undefined.
    pub fn shared(&self, words: u32) -> Array<'_> {
        self.array(Some(words))
    }

    /// A variable of each thread.
    pub fn variable(&self, initial: Value<'_>) -> Variable<'_> {
        let name = self.new_name();
        self.push(Statement::Declare(name, initial.operand));
        Variable { recorder: self, name }
    }

    /// Runs `body` in the threads where `condition` is not zero.
    pub fn when(&self, condition: Value<'_>, body: impl FnOnce()) {
        match condition.operand {
            Operand::Constant(0) => {}
            Operand::Constant(_) => body(),
            operand => {
                self.push(Statement::If(operand));
                self.nested(condition.uniform, body);
            }
        }
    }

    /// Runs `body` for `start`, `start + step` and so on, below `end`.
    pub fn for_range<'k>(&'k self, start: Value<'k>, end: Value<'k>, step: u32, body: impl FnOnce(Value<'k>)) {
        let counter = self.variable(start);
        self.push(Statement::Loop);
        let uniform = start.uniform && end.uniform;
        let current = Value { uniform, ..counter.get() };
        self.push(Statement::BreakIfZero(current.below(end).operand));
        self.nested(uniform, || {
            body(current);
            counter.set(current + step);
        });
    }

    /// Runs `body` as long as `condition` is not zero.
    pub fn repeat_while<'k>(&'k self, condition: impl FnOnce() -> Value<'k>, body: impl FnOnce()) {
        self.push(Statement::Loop);
        self.nested(false, || {
            self.push(Statement::BreakIfZero(condition().operand));
            body();
        });
    }

    /// Waits for the whole work-group, and makes its writes to shared arrays visible.
    pub fn barrier(&self) {
        self.push_collective(Statement::Barrier, true);
    }

    fn push_collective(&self, statement: Statement, uniform: bool) {
        self.unsound.update(|unsound| unsound || self.divergent.get() || !uniform);
        self.push(statement);
    }

    /// Records the inside of a block, and closes it.
    fn nested(&self, uniform: bool, body: impl FnOnce()) {
        let outside = self.divergent.get();
        self.divergent.set(outside || !uniform);
        body();
        self.divergent.set(outside);
        self.push(Statement::End);
    }

    fn array(&self, shared_words: Option<u32>) -> Array<'_> {
        let arrays = &mut self.kernel.borrow_mut().arrays;
        arrays.push(ArrayDeclaration { shared_words, ..ArrayDeclaration::default() });
        Array { recorder: self, id: arrays.len() - 1 }
    }

    pub(super) fn push(&self, statement: Statement) {
        self.kernel.borrow_mut().statements.push(statement);
    }

    pub(super) fn new_name(&self) -> u32 {
        self.names.replace(self.names.get() + 1)
    }

    pub(super) fn named(&self, name: u32, uniform: bool) -> Value<'_> {
        Value { recorder: self, operand: Operand::Named(name), uniform }
    }

    pub(super) fn define(&self, expression: Expression, uniform: bool) -> Value<'_> {
        let name = self.new_name();
        self.push(Statement::Let(name, expression));
        self.named(name, uniform)
    }
}

/// A word that a thread can change.
#[derive(Clone, Copy)]
pub struct Variable<'k> {
    recorder: &'k Recorder,
    name: u32,
}

impl<'k> Variable<'k> {
    /// Its value now, which a later [`set`](Self::set) leaves alone.
    pub fn get(&self) -> Value<'k> {
        self.recorder.define(Expression::Copy(Operand::Named(self.name)), false)
    }

    /// Changes it.
    pub fn set(&self, value: Value<'k>) {
        self.recorder.push(Statement::Assign(self.name, value.operand));
    }
}

/// Words in device or work-group memory. Each access is to `index + offset`, which must lie inside the array.
#[derive(Clone, Copy)]
pub struct Array<'k> {
    recorder: &'k Recorder,
    id: usize,
}

impl<'k> Array<'k> {
    /// Reads a word.
    pub fn load(&self, index: Value<'k>, offset: u32) -> Value<'k> {
        self.recorder.define(Expression::Load(self.element(index, offset)), false)
    }

    /// Reads a word that the kernel never writes, so that threads with one index agree on it.
    pub fn load_fixed(&self, index: Value<'k>, offset: u32) -> Value<'k> {
        self.recorder.define(Expression::LoadFixed(self.element(index, offset)), index.uniform)
    }

    /// Writes a word.
    pub fn store(&self, index: Value<'k>, offset: u32, value: Value<'k>) {
        self.recorder.push(Statement::Store(self.written(index, offset, false), value.operand));
    }

    /// Changes a word that other threads may change as well.
    pub fn atomic(&self, change: Atomic, index: Value<'k>, offset: u32, value: Value<'k>) {
        self.recorder.push(Statement::Atomic(change, self.written(index, offset, true), value.operand));
    }

    /// The same, and gives the word as it was before.
    pub fn fetch(&self, change: Atomic, index: Value<'k>, offset: u32, value: Value<'k>) -> Value<'k> {
        self.recorder.define(Expression::Fetch(change, self.written(index, offset, true), value.operand), false)
    }

    /// An atomic addition by the whole work-group to one word, summed over subgroups first.
    pub fn group_add(&self, index: Value<'k>, offset: u32, value: Value<'k>) {
        let statement = Statement::GroupAdd(self.written(index, offset, true), value.operand);
        self.recorder.push_collective(statement, index.uniform);
    }

    fn element(&self, index: Value<'k>, offset: u32) -> Element {
        Element { array: self.id, index: index.operand, offset }
    }

    fn written(&self, index: Value<'k>, offset: u32, atomic: bool) -> Element {
        let declaration = &mut self.recorder.kernel.borrow_mut().arrays[self.id];
        declaration.written = true;
        declaration.atomic |= atomic;
        self.element(index, offset)
    }
}
