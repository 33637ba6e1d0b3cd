//! Reductions along an axis: the operands of all steps form one tile, which the vector unit reduces.

use std::cell::RefCell;
use std::rc::Rc;

use rise::{Loop, Op, ScalarType, Symbol, Var};

use super::values::literal;
use super::{Operation, Scope, Space, Tile, Translator, Value, Variable, unmappable};
use crate::flat::BufferId;
use crate::{Comm, Exp, Place, Result};

#[derive(Clone)]
pub(super) struct Reduction {
    axis: Symbol,
    /// The variables that its steps write, other than their own.
    accumulators: Vec<Symbol>,
    /// The operator that each accumulator has met. It must keep to that one.
    operators: Rc<RefCell<Vec<(BufferId, Op)>>>,
}

impl Scope {
    /// This scope, whose last axis is the fold `over`.
    pub(super) fn reducing(self, over: &Loop, accumulators: Vec<Symbol>) -> Result<Self> {
        if let Some(outer) = &self.reduction {
            return unmappable(format!(
                "reduce along the tile loop `{}` inside `{}`",
                over.name(),
                outer.axis.label()
            ));
        }
        let reduction = Reduction { axis: over.var.symbol.clone(), accumulators, operators: Rc::default() };
        Ok(Self { reduction: Some(reduction), ..self })
    }

    /// Whether a resolved place is part of an accumulator, of which only the final value exists.
    pub(super) fn is_partial(&self, place: &Place) -> bool {
        self.reduction.as_ref().is_some_and(|reduction| reduction.accumulators.contains(&place.root.symbol))
    }

    pub(super) fn refuse_partial<T>(&self) -> Result<T> {
        let name = self.reduction.as_ref().map_or("", |reduction| reduction.axis.label());
        unmappable(format!(
            "run the fold `{name}` as a tile: each step must add, multiply, or take a minimum or a maximum"
        ))
    }
}

impl Translator {
    /// `place := place op x`, for all steps at once.
    pub(super) fn accumulate(
        &mut self,
        place: &Place,
        target: &Tile,
        step: &Exp,
        scope: &Scope,
    ) -> Result<()> {
        let reduction = scope.reduction.as_ref().expect("only a reduction has a partial result");
        let is_old = |exp: &Exp| {
            let Exp::Read(read) = exp else { return false };
            self.slots.resolve(read) == *place
                || matches!(self.variables.get(&read.root.symbol), Some(Variable::Partial(old)) if old == place)
        };
        let (op, operand) = match step {
            _ if is_old(step) => return Ok(()),
            Exp::Op(op @ (Op::Add | Op::Mul | Op::Min | Op::Max), both) if both.iter().any(is_old) => {
                (*op, &both[usize::from(is_old(&both[0]))])
            }
            _ => return scope.refuse_partial(),
        };
        let mut operators = reduction.operators.borrow_mut();
        if target.offset.mentions(&reduction.axis)
            || operators.iter().any(|&(buffer, other)| buffer == target.buffer && other != op)
        {
            return scope.refuse_partial();
        }
        operators.push((target.buffer, op));
        drop(operators);

        let mut operand = self.operand(operand, scope)?;
        let ty = self.element(&operand);
        if matches!(ty, ScalarType::BF16 | ScalarType::Bool) {
            return unmappable(format!("reduce {ty} along the tile loop `{}`", reduction.axis.label()));
        }
        if let Some(mask) = &scope.mask {
            operand = self.select(mask.clone(), operand, literal(op.neutral(ty)), scope)?;
        }
        let operands = self.spread(operand, &scope.axes, scope)?;
        let dimension =
            scope.axes.iter().position(|axis| axis.index == reduction.axis).expect("it is an axis");
        let mut others = scope.axes.clone();
        others.remove(dimension);
        let total = self.temporary(ty, Space::Unified, &others);
        self.emit(Operation::Reduce { op, dimension }, &[Value::Tile(operands)], &total, &scope.axes);
        let sum = self.apply(op, vec![Value::Tile(target.clone()), Value::Tile(total)], scope)?;
        self.write(target, sum, scope)
    }
}

/// A split fold copies its accumulator for the inner loop, and back. This lets that loop work on the original.
pub(super) fn continue_in_place(comm: &mut Comm) {
    comm.parts_mut().into_iter().for_each(continue_in_place);
    let Comm::Let { var: old, value: Exp::Read(outer), body } = &*comm else { return };
    let Comm::New { var: inner, body, .. } = &**body else { return };
    let [Comm::Assign(start, from), steps, Comm::Assign(end, to)] = sequence(body)[..] else { return };
    let is_round_trip =
        (start, from, end, to) == (&Place::of(inner), &Exp::var(old), outer, &Exp::var(inner));
    if is_round_trip && !mentions(steps, &old.symbol) && !mentions(steps, &outer.root.symbol) {
        let mut steps = steps.clone();
        steps.redirect(inner, outer);
        *comm = steps;
    }
}

/// The commands that run one after another.
pub(super) fn sequence(comm: &Comm) -> Vec<&Comm> {
    if let Comm::Seq(parts) = comm { parts.iter().flat_map(sequence).collect() } else { vec![comm] }
}

pub(super) fn mentions(comm: &Comm, variable: &Symbol) -> bool {
    let found = std::cell::Cell::new(false);
    comm.clone().map_places(&|place| found.set(found.get() || place.root.symbol == *variable));
    found.get()
}

/// The variables that a command writes and does not declare.
pub(super) fn written(comm: &Comm) -> Vec<Var> {
    let mut found: Vec<Var> = comm.parts().into_iter().flat_map(written).collect();
    match comm {
        Comm::Assign(place, _) => found.push(place.root.clone()),
        Comm::ParFor { out, slot, .. } => {
            found.retain(|other| other.symbol != slot.symbol);
            found.push(out.root.clone());
        }
        Comm::New { var, .. } => found.retain(|other| other.symbol != var.symbol),
        _ => {}
    }
    found
}
