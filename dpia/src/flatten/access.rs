//! Expressions, loads and stores, with every offset made safe.

use rise::{Nat, Op, Scalar, ScalarType};

use super::memory::Array;
use super::{Flattener, Scope, Variable, branch};
use crate::flat::{Expr, Stmt, Storage};
use crate::{Exp, Place};

/// An element of a buffer, dimension by dimension.
struct Element<'f> {
    array: &'f Array,
    indices: Vec<Nat>,
    /// From the layouts on the way.
    crops: Vec<Nat>,
}

impl Flattener {
    pub(super) fn expr(&self, exp: &Exp, scope: &Scope) -> Expr {
        match exp {
            Exp::Literal(value) => Expr::Literal(*value),
            Exp::Nat(value) => index_expr(self.index(value, scope)),
            Exp::Guard(_) => self.condition(exp, scope).0,
            Exp::Read(place) => self.load(place, scope),
            Exp::ClampIdx(n, value) => self.clamp(value, n, scope),
            Exp::Op(op, operands) => {
                Expr::Op(*op, operands.iter().map(|operand| self.expr(operand, scope)).collect())
            }
            Exp::If(parts) => match self.condition(&parts[0], scope) {
                (Expr::Literal(known), _) => self.expr(&parts[if known.is_true() { 1 } else { 2 }], scope),
                (condition, [yes, no]) => {
                    Expr::If([condition, self.expr(&parts[1], &yes), self.expr(&parts[2], &no)].into())
                }
            },
            Exp::Pair(_) => unreachable!("only scalars are evaluated"),
        }
    }

    /// The condition, and the scopes in which it holds and fails.
    pub(super) fn condition(&self, exp: &Exp, scope: &Scope) -> (Expr, [Scope; 2]) {
        let Exp::Guard(guard) = exp else { return (self.expr(exp, scope), [scope.clone(), scope.clone()]) };
        match self.open_guard(guard, scope) {
            Some(open) => (all_hold(&open), [true, false].map(|holds| scope.with_guard(&open, holds))),
            None => (Expr::Literal(false.into()), [scope.clone(), scope.clone()]),
        }
    }

    pub(super) fn open_guard(&self, guard: &[Nat], scope: &Scope) -> Option<Vec<Nat>> {
        scope.facts.undecided(&guard.iter().map(|value| self.index(value, scope)).collect::<Vec<_>>())
    }

    /// A value of type `Idx[n]` that is sure to be in range, even where it is unspecified.
    pub(super) fn index_value(&self, exp: &Exp, n: &Nat, scope: &Scope) -> Expr {
        match (exp, self.expr(exp, scope)) {
            (Exp::ClampIdx(..), clamped) => clamped,
            (_, Expr::Load { buffer, offset, element })
                if matches!(self.buffers[buffer].storage, Storage::Input { .. }) =>
            {
                Expr::Load { buffer, offset, element }
            }
            _ => self.clamp(exp, n, scope),
        }
    }

    pub(super) fn store(&self, place: &Place, value: &Exp, scope: &Scope) -> Vec<Stmt> {
        let place = self.slots.resolve(place);
        let element = self.element(&place, scope);
        let Some(mut guard) = self.open_guard(&element.crops, scope) else { return Vec::new() };
        let ranges = element
            .indices
            .iter()
            .zip(&element.array.shape)
            .flat_map(|(index, extent)| in_range(index, extent));
        let Some(unproved) = scope.with_guard(&guard, true).facts.undecided(&ranges.collect::<Vec<_>>())
        else {
            return Vec::new();
        };
        guard.extend(unproved);

        let scope = scope.with_guard(&guard, true);
        let (buffer, offset, value) =
            (element.array.buffer, element.offset(&scope), self.expr(value, &scope));
        if matches!(&value, Expr::Load { buffer: source, offset: from, .. } if (*source, from) == (buffer, &offset))
        {
            return Vec::new();
        }
        let store = vec![Stmt::Store { buffer, offset, value, streaming: place.is_streaming() }];
        if guard.is_empty() { store } else { branch(all_hold(&guard), store, Vec::new()) }
    }

    pub(super) fn prefetch(&self, place: &Place, scope: &Scope) -> Option<Stmt> {
        let place = self.slots.resolve(place);
        let Variable::Memory { .. } = self.variables[&place.root.symbol] else { return None };
        let element = self.element(&place, scope);
        Some(Stmt::Prefetch { buffer: element.array.buffer, offset: element.offset(scope) })
    }

    /// An index that may be out of range is clamped, which a loop can hoist. If it differs between
    /// lanes it is guarded instead, which keeps a contiguous load contiguous.
    fn load(&self, place: &Place, scope: &Scope) -> Expr {
        let place = self.slots.resolve(place);
        if let Variable::Value(value) = &self.variables[&place.root.symbol] {
            return value.clone();
        }
        let mut element = self.element(&place, scope);
        let buffer = &self.buffers[element.array.buffer];
        let zero = Expr::Literal(Scalar::zero(buffer.element));
        let (mut guard, mut unless_wrapped) = (Vec::new(), Vec::new());
        let Array { shape, margin, .. } = element.array;
        for (dim, (index, extent)) in element.indices.iter_mut().zip(shape).enumerate() {
            let overhangs = *margin > 0 && dim + 1 == shape.len() && self.varies(index);
            if overhangs && scope.facts.proves_in_range(&(&*index + *margin), &(extent + 2 * margin)) {
                continue;
            }
            match scope.facts.undecided(&in_range(index, extent)) {
                None => return zero,
                Some(open) if !open.is_empty() && self.may_wrap(index) => {
                    unless_wrapped.extend(in_range(index, extent))
                }
                Some(open) if open.is_empty() || self.varies(index) => guard.extend(open),
                Some(_) => {
                    *index = scope.facts.simplify(&index.clamp_below(extent));
                    guard.push(extent - 1);
                }
            }
        }
        let Some(mut guard) = scope.facts.undecided(&guard) else { return zero };
        guard.extend(unless_wrapped);
        let offset = element.offset(scope);
        let load = match (&buffer.storage, offset.as_constant()) {
            (Storage::Constant(values), Some(offset)) => {
                let position = usize::try_from(offset).ok().filter(|position| *position < values.len());
                position.map_or(zero.clone(), |position| Expr::Literal(values.get(position)))
            }
            _ => Expr::Load { buffer: element.array.buffer, offset, element: buffer.element },
        };
        if guard.is_empty() { load } else { Expr::If([all_hold(&guard), load, zero].into()) }
    }

    /// Whether the lanes may lie so far apart that one past the end of its loop overflows. The bound
    /// that was proved does not hold there, and must be tested too.
    fn may_wrap(&self, index: &Nat) -> bool {
        index.summands().iter().any(|part| {
            (part.factors.len() > 1 || i32::try_from(part.coefficient).is_err())
                && part.factors.iter().any(|atom| self.varies(&Nat::from(atom.clone())))
        })
    }

    fn element(&self, place: &Place, scope: &Scope) -> Element<'_> {
        let Variable::Memory { arrays, lane } = &self.variables[&place.root.symbol] else {
            unreachable!("`{}` has no memory", place.root.label())
        };
        let at = place.locate(Vec::new());
        let mut indices: Vec<Nat> = at.indices.iter().map(|index| self.index(index, scope)).collect();
        indices.extend(lane.as_ref().map(|lane| Nat::var(&lane.index)));
        Element { array: &arrays[at.leaf], indices, crops: at.guards }
    }

    fn clamp(&self, value: &Exp, n: &Nat, scope: &Scope) -> Expr {
        if let Exp::Nat(index) = value {
            return index_expr(self.index(&index.clamp_below(n), scope));
        }
        let mut value = self.expr(value, scope);
        if value.ty() == ScalarType::U64 {
            value = Expr::Op(
                Op::Min,
                vec![value, Expr::Literal(Scalar::from_integer(ScalarType::U64, i64::MAX.into()))],
            );
        }
        if value.ty() != ScalarType::I64 {
            value = Expr::Op(Op::Cast(ScalarType::I64), vec![value]);
        }
        Expr::Op(Op::Max, vec![Expr::Op(Op::Min, vec![value, index_expr(n - 1)]), Expr::Literal(0.into())])
    }
}

impl Element<'_> {
    fn offset(&self, scope: &Scope) -> Nat {
        let dimensions = self.indices.iter().zip(&self.array.strides);
        let offset = dimensions.fold(Nat::from(0), |offset, (index, stride)| offset + index * stride);
        scope.facts.simplify(&offset) + self.array.margin
    }
}

fn in_range(index: &Nat, extent: &Nat) -> [Nat; 2] {
    [index.clone(), extent - 1 - index]
}

fn index_expr(value: Nat) -> Expr {
    value.as_constant().map_or(Expr::Index(value), |constant| Expr::Literal(constant.into()))
}

pub(super) fn all_hold(guard: &[Nat]) -> Expr {
    let each = guard.iter().cloned().map(Expr::NotNegative);
    each.reduce(|all, next| Expr::Op(Op::BitAnd, vec![all, next])).unwrap_or(Expr::Literal(true.into()))
}
