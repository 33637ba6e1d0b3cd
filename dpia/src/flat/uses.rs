//! A walk over all that some statements mention, which may move their accesses.

use rise::{Nat, Symbol};

use super::{BufferId, Expr, Stmt};

pub(crate) enum Use<'k> {
    Access(BufferId, &'k mut Nat),
    /// A name that is no part of an offset.
    Name(Symbol),
}

pub(crate) fn visit_uses(statements: &mut [Stmt], visit: &mut impl FnMut(Use)) {
    for statement in statements {
        match statement {
            Stmt::Store { buffer, offset, value, .. } => {
                visit(Use::Access(*buffer, offset));
                expression(value, visit);
            }
            Stmt::Let { value, .. } => expression(value, visit),
            Stmt::For { start, end, body, .. } => {
                [start.vars(), end.vars()].concat().into_iter().for_each(|name| visit(Use::Name(name)));
                visit_uses(body, visit);
            }
            Stmt::If { condition, then: first, otherwise: second }
            | Stmt::While { head: first, condition, body: second } => {
                expression(condition, visit);
                visit_uses(first, visit);
                visit_uses(second, visit);
            }
            Stmt::Local { body, .. } => visit_uses(body, visit),
            Stmt::Prefetch { buffer, offset } => visit(Use::Access(*buffer, offset)),
            Stmt::Matrix(instruction) => {
                let (tile, operands) = instruction.parts_mut();
                tile.into_iter().for_each(|tile| visit(Use::Access(tile.buffer, &mut tile.offset)));
                operands
                    .iter_mut()
                    .flat_map(|each| &mut each.values)
                    .for_each(|value| expression(value, visit));
            }
            Stmt::Barrier(_) => {}
        }
    }
}

/// Replaces each offset into `buffer`.
pub(crate) fn move_accesses(statements: &mut [Stmt], buffer: BufferId, mut moved: impl FnMut(&Nat) -> Nat) {
    visit_uses(statements, &mut |used| match used {
        Use::Access(own, offset) if own == buffer => *offset = moved(offset),
        _ => {}
    });
}

fn expression(value: &mut Expr, visit: &mut impl FnMut(Use)) {
    match value {
        Expr::Literal(_) => {}
        Expr::Var(name, _) => visit(Use::Name(name.clone())),
        Expr::Index(index) | Expr::NotNegative(index) => {
            index.vars().into_iter().for_each(|name| visit(Use::Name(name)));
        }
        Expr::Load { buffer, offset, .. } => visit(Use::Access(*buffer, offset)),
        Expr::Op(_, operands) => operands.iter_mut().for_each(|operand| expression(operand, visit)),
        Expr::If(parts) => parts.iter_mut().for_each(|part| expression(part, visit)),
    }
}
