//! Prints a kernel as CUDA C.

use super::tape::{Element, Expression, Operand, Statement};
use super::{Kernel, MAX_ARGUMENTS};
use crate::Math;

/// From compute capability 9.0 a kernel may be launched while the one before it winds down, which narrows the
/// gap between them. It then has to wait for that one before it touches memory.
const AWAIT_PREDECESSOR: &str = r#"#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
"#;

const PRELUDE: &str = "typedef unsigned int u32;
typedef unsigned long long u64;
#define atomicExchange atomicExch
__constant__ u32 first_round;
__device__ __forceinline__ void group_add(u32 *total, u32 value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0u, value, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}
";

impl Kernel {
    /// The source of one `__global__` function, which takes the arguments as a struct and then the buffers.
    /// The constant `first_round` is added to argument 0, so that a graph of launches can be run again and again.
    pub fn cuda(&self) -> String {
        let Self { name, group_size, .. } = self;
        let buffers: String = self.buffers().map(|(id, _)| format!(", u32 *a{id}")).collect();
        let shared: String = self.shared().map(|(id, words)| format!("  __shared__ u32 a{id}[{words}];\n")).collect();
        let body = self.body(|statement| self.cuda_statement(statement));
        format!(
            "{PRELUDE}struct Arguments {{ u32 word[{MAX_ARGUMENTS}]; }};\n\
             extern \"C\" __global__ void __launch_bounds__({group_size}) {name}(Arguments arguments{buffers}) {{\n\
             {shared}{AWAIT_PREDECESSOR}{body}}}\n"
        )
    }

    /// Work-group memory is addressed in bytes and 32 bits, where the compiler can fold constants into the instruction.
    fn cuda_element(&self, Element { array, index, offset }: Element) -> String {
        match self.arrays[array].shared_words {
            Some(_) => format!("((u32 *)((char *)a{array} + 4u * {index}))[{offset}u]"),
            None => format!("(a{array} + {index})[{offset}u]"),
        }
    }

    fn cuda_expression(&self, expression: Expression) -> String {
        match expression {
            Expression::Argument(0) => "arguments.word[0] + first_round".into(),
            Expression::Argument(index) => format!("arguments.word[{index}]"),
            Expression::Thread => "threadIdx.x".into(),
            Expression::Group => "blockIdx.x".into(),
            Expression::Copy(a) => a.to_string(),
            Expression::Binary(op, a, b) => format!("{a} {op} {b}"),
            Expression::CountOnes(a) => format!("__popc({a})"),
            Expression::LeadingZeros(a) => format!("__clz({a})"),
            Expression::Choose(condition, a, b) => format!("{condition} ? {a} : {b}"),
            // Atomics bypass the first cache, so a plain load could miss them.
            Expression::Load(from) if self.arrays[from.array].atomic => {
                format!("*(volatile u32 *)&{}", self.cuda_element(from))
            }
            Expression::Load(from) | Expression::LoadFixed(from) => self.cuda_element(from),
            Expression::Fetch(change, to, value) => format!("atomic{change:?}(&{}, {value})", self.cuda_element(to)),
            Expression::Real(math, is_double, operands) => real(math, is_double, operands),
            Expression::RealWord { of, is_double: false, .. } => format!("__float_as_uint({of})"),
            Expression::RealWord { of, is_high, .. } => {
                format!("__double2{}int({of})", if is_high { "hi" } else { "lo" })
            }
        }
    }

    fn cuda_statement(&self, statement: Statement) -> String {
        match statement {
            Statement::Let(name, value @ Expression::Real(..)) => {
                format!("const auto v{name} = {};", self.cuda_expression(value))
            }
            Statement::Let(name, value) => format!("const u32 v{name} = {};", self.cuda_expression(value)),
            Statement::Product { high, low, factors: [a, b] } => {
                format!("const u64 p{low} = (u64){a} * {b}; const u32 v{low} = p{low}, v{high} = p{low} >> 32;")
            }
            Statement::Declare(name, value) => format!("u32 v{name} = {value};"),
            Statement::Assign(name, value) => format!("v{name} = {value};"),
            Statement::Store(to, value) => format!("{} = {value};", self.cuda_element(to)),
            Statement::Atomic(change, to, value) => format!("atomic{change:?}(&{}, {value});", self.cuda_element(to)),
            Statement::GroupAdd(to, value) => format!("group_add(&{}, {value});", self.cuda_element(to)),
            Statement::Barrier => "__syncthreads();".into(),
            Statement::If(condition) => format!("if ({condition}) {{"),
            Statement::Loop => "for (;;) {".into(),
            Statement::BreakIfZero(condition) => format!("if (!{condition}) break;"),
            Statement::End => "}".into(),
        }
    }
}

fn real(math: Math, is_double: bool, [a, b, c, d]: [Operand; 4]) -> String {
    let kind = if is_double { "double" } else { "float" };
    match math {
        Math::Constant(value) => format!("({kind}){value:e}"),
        Math::Sqrt => format!("sqrt({a})"),
        Math::IfLess => format!("{a} < {b} ? {c} : {d}"),
        Math::OfWords if is_double => format!("__hiloint2double({a}, {b})"),
        Math::OfWords => format!("__uint_as_float({a})"),
        Math::OfSigned => format!("({kind})(int){a}"),
        Math::Round => format!("(u32)__{kind}2int_rn({a})"),
        _ => format!("{a} {} {b}", math.sign().unwrap_or_default()),
    }
}
