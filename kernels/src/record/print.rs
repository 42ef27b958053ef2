//! What CUDA C and WGSL spell alike.

use std::fmt::{self, Display};

use super::Kernel;
use super::tape::{Condition, Operand, Statement};
use crate::{Math, Op};

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}u"),
            Self::Named(name) => write!(f, "v{name}"),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Less(a, b) => write!(f, "({a} < {b})"),
            Self::Zero(a) => write!(f, "({a} == 0u)"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
        })
    }
}

impl Math {
    /// If it is an operator.
    pub(super) fn sign(self) -> Option<char> {
        let signs = [(Self::Add, '+'), (Self::Sub, '-'), (Self::Mul, '*'), (Self::Div, '/')];
        signs.into_iter().find_map(|(math, sign)| (math == self).then_some(sign))
    }
}

impl Kernel {
    /// The statements, a line each and indented, as `spell` writes them.
    pub(super) fn body(&self, spell: impl Fn(Statement) -> String) -> String {
        let mut depth = 1;
        let line = |&statement| {
            depth -= usize::from(matches!(statement, Statement::End));
            let indent = "  ".repeat(depth);
            depth += usize::from(matches!(statement, Statement::If(_) | Statement::Loop));
            format!("{indent}{}\n", spell(statement))
        };
        self.statements.iter().map(line).collect()
    }
}
