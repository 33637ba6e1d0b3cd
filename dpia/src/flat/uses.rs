//! Walks over all that some statements mention: one that looks, and one that moves their accesses.

use std::collections::BTreeSet;

use rise::{Nat, Symbol};

use super::{BufferId, Expr, Stmt};

pub enum Use<'k> {
    /// A load, a store or a prefetch.
    Access(BufferId, &'k Nat),
    /// An index expression that is compared with zero.
    Test(&'k Nat),
    /// Any other index expression.
    Index(&'k Nat),
    Variable(&'k Symbol),
}

pub fn visit_uses<'k>(statements: &'k [Stmt], visit: &mut impl FnMut(Use<'k>)) {
    for statement in statements {
        match statement {
            Stmt::Store { buffer, offset, value, .. } => {
                visit(Use::Access(*buffer, offset));
                uses_in(value, visit);
            }
            Stmt::Let { value, .. } => uses_in(value, visit),
            Stmt::For { start, end, body, .. } => {
                visit(Use::Index(start));
                visit(Use::Index(end));
                visit_uses(body, visit);
            }
            Stmt::If { condition, then: first, otherwise: second }
            | Stmt::While { head: first, condition, body: second } => {
                uses_in(condition, visit);
                visit_uses(first, visit);
                visit_uses(second, visit);
            }
            Stmt::Local { body, .. } => visit_uses(body, visit),
            Stmt::Prefetch { buffer, offset } => visit(Use::Access(*buffer, offset)),
            Stmt::Matrix(instruction) => {
                let (tile, operands) = instruction.parts();
                tile.into_iter().for_each(|tile| visit(Use::Access(tile.buffer, &tile.offset)));
                operands.iter().flat_map(|each| &each.values).for_each(|value| uses_in(value, visit));
            }
            Stmt::Barrier(_) => {}
        }
    }
}

fn uses_in<'k>(value: &'k Expr, visit: &mut impl FnMut(Use<'k>)) {
    match value {
        Expr::Literal(_) => {}
        Expr::Var(name, _) => visit(Use::Variable(name)),
        Expr::Index(index) => visit(Use::Index(index)),
        Expr::NotNegative(index) => visit(Use::Test(index)),
        Expr::Load { buffer, offset, .. } => visit(Use::Access(*buffer, offset)),
        Expr::Op(_, operands) => operands.iter().for_each(|operand| uses_in(operand, visit)),
        Expr::If(parts) => parts.iter().for_each(|part| uses_in(part, visit)),
    }
}

/// The buffers and the names that the statements use, those that they declare themselves included.
pub fn mentioned(statements: &[Stmt]) -> (BTreeSet<BufferId>, BTreeSet<Symbol>) {
    let (mut buffers, mut names) = (BTreeSet::new(), BTreeSet::new());
    visit_uses(statements, &mut |used| match used {
        Use::Access(buffer, offset) => {
            buffers.insert(buffer);
            names.extend(offset.vars());
        }
        Use::Index(value) | Use::Test(value) => names.extend(value.vars()),
        Use::Variable(name) => names.extend([name.clone()]),
    });
    (buffers, names)
}

/// Replaces each offset into `buffer`.
pub(crate) fn move_accesses(statements: &mut [Stmt], buffer: BufferId, mut moved: impl FnMut(&Nat) -> Nat) {
    change_offsets(statements, &mut |own, offset| {
        if own == buffer {
            *offset = moved(offset);
        }
    });
}

fn change_offsets(statements: &mut [Stmt], change: &mut impl FnMut(BufferId, &mut Nat)) {
    for statement in statements {
        match statement {
            Stmt::Store { buffer, offset, value, .. } => {
                change(*buffer, offset);
                change_loads(value, change);
            }
            Stmt::Let { value, .. } => change_loads(value, change),
            Stmt::For { body, .. } | Stmt::Local { body, .. } => change_offsets(body, change),
            Stmt::If { condition, then: first, otherwise: second }
            | Stmt::While { head: first, condition, body: second } => {
                change_loads(condition, change);
                change_offsets(first, change);
                change_offsets(second, change);
            }
            Stmt::Prefetch { buffer, offset } => change(*buffer, offset),
            Stmt::Matrix(instruction) => {
                let (tile, operands) = instruction.parts_mut();
                tile.into_iter().for_each(|tile| change(tile.buffer, &mut tile.offset));
                operands
                    .iter_mut()
                    .flat_map(|each| &mut each.values)
                    .for_each(|value| change_loads(value, change));
            }
            Stmt::Barrier(_) => {}
        }
    }
}

fn change_loads(value: &mut Expr, change: &mut impl FnMut(BufferId, &mut Nat)) {
    match value {
        Expr::Literal(_) | Expr::Var(..) | Expr::Index(_) | Expr::NotNegative(_) => {}
        Expr::Load { buffer, offset, .. } => change(*buffer, offset),
        Expr::Op(_, operands) => operands.iter_mut().for_each(|operand| change_loads(operand, change)),
        Expr::If(parts) => parts.iter_mut().for_each(|part| change_loads(part, change)),
    }
}
