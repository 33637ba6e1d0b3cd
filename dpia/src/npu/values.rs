//! Expressions, as instructions of the vector unit.

use rise::ScalarType::{self, BF16, Bool, F16, F32, I8, I16, I32, I64};
use rise::{Nat, Op, Scalar};

use super::{Axis, Operand, Operation, Scope, Space, Translator, Value, unmappable};
use crate::{Exp, Result};

impl Translator {
    pub(super) fn value(&mut self, exp: &Exp, scope: &Scope) -> Result<Value> {
        match exp {
            Exp::Literal(value) => Ok(literal(*value)),
            Exp::Nat(value) => self.count(value, scope),
            Exp::Read(place) => self.read(place, scope),
            Exp::Guard(guard) => {
                let test =
                    |value: &Nat| Exp::Op(Op::Ge, vec![Exp::Nat(value.clone()), Exp::Literal(0i64.into())]);
                let all = guard.iter().map(test).reduce(|all, next| Exp::Op(Op::BitAnd, vec![all, next]));
                self.value(&all.unwrap_or(Exp::Literal(true.into())), scope)
            }
            Exp::ClampIdx(extent, inner) if let Exp::Nat(index) = &**inner => {
                self.count(&index.clamp_below(extent), scope)
            }
            Exp::ClampIdx(extent, inner) => {
                let below = Exp::Op(
                    Op::Min,
                    vec![Exp::Op(Op::Cast(I64), vec![(**inner).clone()]), Exp::Nat(extent - 1)],
                );
                self.value(&Exp::Op(Op::Max, vec![below, Exp::Literal(0i64.into())]), scope)
            }
            Exp::Op(op, operands) => {
                let operands =
                    operands.iter().map(|operand| self.operand(operand, scope)).collect::<Result<_>>()?;
                self.apply(*op, operands, scope)
            }
            Exp::If(parts) if let Some(guard) = self.box_guard(&parts[0], scope) => {
                let whole = self.temporary(exp.ty().leaves()[0].element, Space::Unified, &scope.axes);
                self.split(&guard, scope, &mut |t, scope, holds| {
                    let value = t.value(&parts[if holds { 1 } else { 2 }], scope)?;
                    t.write(&whole, value, scope)
                })?;
                Ok(Value::Tile(whole))
            }
            // Nothing traps, so both sides can be computed.
            Exp::If(parts) => {
                let (mask, then) = (self.operand(&parts[0], scope)?, self.operand(&parts[1], scope)?);
                let otherwise = self.operand(&parts[2], scope)?;
                self.select(mask, then, otherwise, scope)
            }
            Exp::Pair(_) => unreachable!("only scalars are evaluated"),
        }
    }

    /// A value for the vector unit. A statement loads each tile once.
    pub(super) fn operand(&mut self, exp: &Exp, scope: &Scope) -> Result<Value> {
        let value = self.value(exp, scope)?;
        let value = self.loaded(value, scope)?;
        if let (Exp::Read(place), Value::Tile(tile)) = (exp, &value) {
            self.loads.push((self.slots.resolve(place), tile.clone()));
        }
        Ok(value)
    }

    /// An index expression as an `i64`.
    pub(super) fn count(&mut self, value: &Nat, scope: &Scope) -> Result<Value> {
        let value = self.index(value, scope);
        let axes = scope.axes_of(&[&value]);
        if axes.is_empty() {
            return Ok(Value::Scalar(Operand::Index(value), I64));
        }
        let tile = self.temporary(I64, Space::Unified, &axes);
        self.unclamp(&[value], scope, &mut |t, scope, values| {
            let (value, axes) = (&values[0], scope.axes_of(&[&tile.offset]));
            let step = |axis: &Axis| match value.linear_in(&axis.index) {
                Some((step, _)) if scope.axes_of(&[&step]).is_empty() => Ok(step),
                _ => unmappable(format!("count {value} along the tile loop `{}`", axis.index.label())),
            };
            let start = axes.iter().fold(value.clone(), |start, axis| start.with(&axis.index, &axis.start));
            t.emit(
                Operation::Ramp { start, steps: axes.iter().map(step).collect::<Result<_>>()? },
                &[],
                &tile,
                &axes,
            );
            Ok(())
        })?;
        Ok(Value::Tile(tile))
    }

    pub(super) fn apply(&mut self, op: Op, mut operands: Vec<Value>, scope: &Scope) -> Result<Value> {
        let ty = self.element(&operands[0]);
        match op {
            Op::Cast(to) => return self.cast(operands.remove(0), to, scope),
            Op::Neg => {
                return self.apply(
                    Op::Mul,
                    vec![operands.remove(0), literal(Scalar::from_integer(ty, -1))],
                    scope,
                );
            }
            Op::Bitcast(_) => {}
            _ if matches!(ty, BF16 | I8) => {
                let wide = if ty == BF16 { F32 } else { I16 };
                let operands = operands
                    .into_iter()
                    .map(|operand| self.cast(operand, wide, scope))
                    .collect::<Result<_>>()?;
                let result = self.apply(op, operands, scope)?;
                return if op.is_comparison() { Ok(result) } else { self.cast(result, ty, scope) };
            }
            _ => {}
        }
        if !is_instruction(op, ty) {
            return unmappable(format!("compute `{}` on {ty}", op.name()));
        }
        self.instruction(op, operands, scope)
    }

    pub(super) fn select(
        &mut self,
        mask: Value,
        then: Value,
        otherwise: Value,
        scope: &Scope,
    ) -> Result<Value> {
        match self.element(&then) {
            Bool => {
                let unset = self.apply(Op::Not, vec![mask.clone()], scope)?;
                let sides = [(mask, then), (unset, otherwise)]
                    .map(|(mask, side)| self.apply(Op::BitAnd, vec![mask, side], scope));
                self.apply(Op::BitOr, sides.into_iter().collect::<Result<_>>()?, scope)
            }
            I8 => {
                let (then, otherwise) = (self.cast(then, I16, scope)?, self.cast(otherwise, I16, scope)?);
                let wide = self.select(mask, then, otherwise, scope)?;
                self.cast(wide, I8, scope)
            }
            ty => self.on_tiles(Operation::Select, vec![mask, then, otherwise], ty, scope),
        }
    }

    pub(super) fn varies(&self, value: &Value, scope: &Scope) -> bool {
        !axes_of_values(std::slice::from_ref(value), scope).is_empty()
    }

    /// One conversion after another, among those that the vector unit has.
    fn cast(&mut self, value: Value, to: ScalarType, scope: &Scope) -> Result<Value> {
        let from = self.element(&value);
        let next = match (from, to) {
            _ if from == to => return Ok(value),
            _ if let Value::Scalar(Operand::Literal(known), _) = value => return Ok(literal(known.cast(to))),
            (_, Bool) => return self.apply(Op::Ne, vec![value, literal(Scalar::zero(from))], scope),
            _ if !is_instruction(Op::Add, to) && !matches!(to, I8 | BF16) => {
                return unmappable(format!("compute in {to}"));
            }
            _ if !is_instruction(Op::Add, from) && !matches!(from, Bool | I8 | BF16) => {
                return unmappable(format!("compute in {from}"));
            }
            (I8, I16)
            | (I16, I8)
            | (Bool | I16 | I64, F32)
            | (I32 | F32, I8 | I16 | I32 | I64 | F32)
            | (F32, _) => to,
            (F16 | BF16 | I32, _) | (I64, F16 | BF16) => F32,
            _ => I32,
        };
        let value = self.instruction(Op::Cast(next), vec![value], scope)?;
        self.cast(value, to, scope)
    }

    fn instruction(&mut self, op: Op, mut operands: Vec<Value>, scope: &Scope) -> Result<Value> {
        let ty = op.result_type(self.element(&operands[0])).expect("the operands are well typed");
        if matches!(op, Op::Add | Op::Mul) && matches!(operands[0], Value::Scalar(..)) {
            operands.reverse();
        }
        self.on_tiles(Operation::Vector(op), operands, ty, scope)
    }

    /// Arithmetic repeats its operands by itself, and takes a scalar as the second. The rest needs whole tiles.
    fn on_tiles(
        &mut self,
        operation: Operation,
        operands: Vec<Value>,
        ty: ScalarType,
        scope: &Scope,
    ) -> Result<Value> {
        use Op::{Add, Div, Max, Min, Mul, Sub};
        let (axes, mut inputs) = (axes_of_values(&operands, scope), Vec::new());
        let repeats = matches!(operation, Operation::Vector(Add | Sub | Mul | Div | Min | Max));
        for operand in operands {
            let is_second = repeats && !inputs.is_empty();
            let is_tile = !matches!(operand, Value::Scalar(..));
            inputs.push(match is_second || (repeats && is_tile) {
                true => self.loaded(operand, scope)?,
                false => Value::Tile(self.spread(operand, &axes, scope)?),
            });
        }
        let result = self.temporary(ty, Space::Unified, &axes);
        self.emit(operation, &inputs, &result, &axes);
        Ok(Value::Tile(result))
    }
}

pub(super) fn literal(value: Scalar) -> Value {
    Value::Scalar(Operand::Literal(value), value.ty())
}

fn axes_of_values(values: &[Value], scope: &Scope) -> Vec<Axis> {
    let offsets = values.iter().filter_map(|value| match value {
        Value::Scalar(..) => None,
        Value::Tile(tile) | Value::Product { tile, .. } => Some(&tile.offset),
    });
    scope.axes_of(&offsets.collect::<Vec<_>>())
}

fn is_instruction(op: Op, ty: ScalarType) -> bool {
    use Op::*;
    let (is_float, is_integer) = (matches!(ty, F16 | F32), matches!(ty, I16 | I32 | I64));
    match op {
        Add | Sub | Mul | Min | Max | Abs | Eq | Ne | Lt | Le | Gt | Ge => is_float || is_integer,
        Div | Floor | Round | Sqrt | Exp | Log | Tanh | Erf | Sin | Cos => is_float,
        BitAnd | BitOr | BitXor | Not => is_integer || ty == Bool,
        _ => false,
    }
}
