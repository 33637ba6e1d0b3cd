//! A walk over all that some statements mention.

use dpia::flat::{BufferId, Expr, Stmt};
use rise::{Nat, Symbol};

pub enum Use<'k> {
    /// A load, a store or a prefetch.
    Access(BufferId, &'k Nat),
    /// An index expression that is compared with zero.
    Test(&'k Nat),
    /// Any other index expression.
    Index(&'k Nat),
    Variable(&'k Symbol),
}

pub fn uses<'k>(statements: &'k [Stmt], visit: &mut impl FnMut(Use<'k>)) {
    for statement in statements {
        match statement {
            Stmt::Store { buffer, offset, value, .. } => {
                visit(Use::Access(*buffer, offset));
                expression(value, visit);
            }
            Stmt::Let { value, .. } => expression(value, visit),
            Stmt::For { start, end, body, .. } => {
                visit(Use::Index(start));
                visit(Use::Index(end));
                uses(body, visit);
            }
            Stmt::If { condition, then: first, otherwise: second }
            | Stmt::While { head: first, condition, body: second } => {
                expression(condition, visit);
                uses(first, visit);
                uses(second, visit);
            }
            Stmt::Local { body, .. } => uses(body, visit),
            Stmt::Barrier(_) | Stmt::Matrix(_) => {}
            Stmt::Prefetch { buffer, offset } => visit(Use::Access(*buffer, offset)),
        }
    }
}

pub fn has_loop(statements: &[Stmt]) -> bool {
    statements.iter().any(|statement| match statement {
        Stmt::For { .. } | Stmt::While { .. } => true,
        Stmt::If { then, otherwise, .. } => has_loop(then) || has_loop(otherwise),
        Stmt::Local { body, .. } => has_loop(body),
        _ => false,
    })
}

fn expression<'k>(value: &'k Expr, visit: &mut impl FnMut(Use<'k>)) {
    match value {
        Expr::Literal(_) => {}
        Expr::Var(name, _) => visit(Use::Variable(name)),
        Expr::Index(index) => visit(Use::Index(index)),
        Expr::NotNegative(index) => visit(Use::Test(index)),
        Expr::Load { buffer, offset, .. } => visit(Use::Access(*buffer, offset)),
        Expr::Op(_, operands) => operands.iter().for_each(|operand| expression(operand, visit)),
        Expr::If(parts) => parts.iter().for_each(|part| expression(part, visit)),
    }
}
