//! Prints a kernel as WGSL.

use super::tape::{Element, Expression, Operand, Statement};
use super::{Kernel, MAX_ARGUMENTS};
use crate::Math;

/// The optional features of an adapter that a shader may use. They change its speed, never its results.
#[derive(Debug, Clone, Copy, Default)]
pub struct WgslFeatures {
    /// 64-bit integers, which make a wide product one instruction.
    pub int64: bool,
    /// Sums across a subgroup.
    pub subgroups: bool,
}

const PRODUCT_BY_INT64: &str = "fn product(a: u32, b: u32) -> vec2<u32> {
  let whole = u64(a) * u64(b);
  return vec2(u32(whole), u32(whole >> 32u));
}
";

const PRODUCT_BY_HALVES: &str = "fn product(a: u32, b: u32) -> vec2<u32> {
  let lower = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let upper = (a & 0xffffu) * (b >> 16u) + (lower & 0xffffu);
  return vec2(a * b, (a >> 16u) * (b >> 16u) + (lower >> 16u) + (upper >> 16u));
}
";

impl Kernel {
    /// The source of a compute shader. Binding 0 holds the arguments, and the buffers follow.
    pub fn wgsl(&self, features: WgslFeatures) -> String {
        let Self { name, group_size, .. } = self;
        let words: String = (0..MAX_ARGUMENTS).map(|index| format!(" word{index}: u32,")).collect();
        let mut arrays =
            format!("struct Arguments {{{words} }}\n@group(0) @binding(0) var<uniform> args: Arguments;\n");
        for (binding, (id, buffer)) in (1..).zip(self.buffers()) {
            let (access, word) = (if buffer.written { "read_write" } else { "read" }, self.word_type(id));
            arrays += &format!("@group(0) @binding({binding}) var<storage, {access}> a{id}: array<{word}>;\n");
        }
        for (id, words) in self.shared() {
            arrays += &format!("var<workgroup> a{id}: array<{}, {words}>;\n", self.word_type(id));
        }
        let product = if features.int64 { PRODUCT_BY_INT64 } else { PRODUCT_BY_HALVES };
        let lane = if features.subgroups { ", @builtin(subgroup_invocation_id) lane: u32" } else { "" };
        let is_double = |statement: &Statement| matches!(statement, Statement::Let(_, Expression::Real(_, true, _)));
        let extension = if self.statements.iter().any(is_double) { "enable wgpu_f64;\n" } else { "" };
        let body = self.body(|statement| self.wgsl_statement(statement, features));
        format!(
            "{extension}{arrays}{product}@compute @workgroup_size({group_size})\n\
             fn {name}(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>{lane}) {{\n\
             {body}}}\n"
        )
    }

    fn word_type(&self, array: usize) -> &'static str {
        if self.arrays[array].atomic { "atomic<u32>" } else { "u32" }
    }

    fn wgsl_expression(&self, expression: Expression) -> String {
        match expression {
            Expression::Argument(index) => format!("args.word{index}"),
            Expression::Thread => "thread.x".into(),
            Expression::Group => "group.x".into(),
            Expression::Copy(a) => a.to_string(),
            Expression::Binary(op, a, b) => format!("{a} {op} {b}"),
            Expression::CountOnes(a) => format!("countOneBits({a})"),
            Expression::LeadingZeros(a) => format!("countLeadingZeros({a})"),
            Expression::Choose(condition, a, b) => format!("select({b}, {a}, {condition})"),
            Expression::Load(from) | Expression::LoadFixed(from) if self.arrays[from.array].atomic => {
                format!("atomicLoad(&{})", element(from))
            }
            Expression::Load(from) | Expression::LoadFixed(from) => element(from),
            Expression::Fetch(change, to, value) => format!("atomic{change:?}(&{}, {value})", element(to)),
            Expression::Real(math, is_double, operands) => real(math, is_double, operands),
            Expression::RealWord { of, is_double: false, .. } => format!("bitcast<u32>({of})"),
            Expression::RealWord { of, is_high, .. } => {
                format!("u32(bitcast<u64>({of}) >> {}u)", 32 * u32::from(is_high))
            }
        }
    }

    fn wgsl_statement(&self, statement: Statement, features: WgslFeatures) -> String {
        match statement {
            Statement::Let(name, value) => format!("let v{name} = {};", self.wgsl_expression(value)),
            Statement::Product { high, low, factors: [a, b] } => {
                format!("let p{low} = product({a}, {b}); let v{low} = p{low}.x; let v{high} = p{low}.y;")
            }
            Statement::Declare(name, value) => format!("var v{name} = {value};"),
            Statement::Assign(name, value) => format!("v{name} = {value};"),
            Statement::Store(to, value) if self.arrays[to.array].atomic => {
                format!("atomicStore(&{}, {value});", element(to))
            }
            Statement::Store(to, value) => format!("{} = {value};", element(to)),
            Statement::GroupAdd(to, value) if features.subgroups => {
                format!("{{ let sum = subgroupAdd({value}); if lane == 0u {{ atomicAdd(&{}, sum); }} }}", element(to))
            }
            Statement::GroupAdd(to, value) => format!("atomicAdd(&{}, {value});", element(to)),
            Statement::Atomic(change, to, value) => format!("atomic{change:?}(&{}, {value});", element(to)),
            Statement::Barrier => "workgroupBarrier();".into(),
            Statement::If(condition) => format!("if {condition} != 0u {{"),
            Statement::Loop => "loop {".into(),
            Statement::BreakIfZero(condition) => format!("if {condition} == 0u {{ break; }}"),
            Statement::End => "}".into(),
        }
    }
}

fn element(Element { array, index, offset }: Element) -> String {
    format!("a{array}[{index} + {offset}u]")
}

fn real(math: Math, is_double: bool, [a, b, c, d]: [Operand; 4]) -> String {
    match math {
        Math::Constant(value) if is_double => format!("{value:e}lf"),
        Math::Constant(value) => format!("{:e}f", value as f32),
        Math::Sqrt => format!("sqrt({a})"),
        Math::IfLess => format!("select({d}, {c}, ({a} < {b}))"),
        Math::OfWords if is_double => format!("bitcast<f64>((u64({a}) << 32u) | u64({b}))"),
        Math::OfWords => format!("bitcast<f32>({a})"),
        Math::OfSigned => format!("f{}(bitcast<i32>({a}))", if is_double { 64 } else { 32 }),
        Math::Round => format!("bitcast<u32>(i32(round({a})))"),
        _ => format!("{a} {} {b}", math.sign().unwrap_or_default()),
    }
}
