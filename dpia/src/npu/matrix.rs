//! Sums of products on the matrix unit.
//!
//! The fold `k` is the third axis inside two of maps, and each factor moves with it and with one of those.
//! If a plain fold holds nothing but `k`, as after a split, the sum stays in the accumulator throughout.

use rise::ScalarType::{BF16, F16, F32, I8, I32};
use rise::{Loop, Mode, Nat, Op, Unit, Var};

use super::folds::{mentions, sequence, written};
use super::{
    Axis, Instruction, Operand, Operation, Scope, Space, Tile, Translator, Value, Variable, unmappable,
};
use crate::{Comm, Exp, Place, Result};

/// `for outer { for k { if guard { lets; sum := sum + x * y } } }`
struct Product<'c> {
    outer: Option<&'c Loop>,
    over: &'c Loop,
    guard: &'c [Nat],
    lets: Vec<(&'c Var, &'c Exp)>,
    sum: &'c Place,
    factors: [&'c Exp; 2],
}

impl Translator {
    /// If `body` starts by making `var` a product and then leaves it alone, names that and gives the rest.
    pub(super) fn bind_product<'c>(
        &mut self,
        var: &Var,
        body: &'c Comm,
        scope: &Scope,
    ) -> Result<Option<Vec<&'c Comm>>> {
        let parts = sequence(body);
        let [Comm::Assign(start, Exp::Literal(zero)), fold, rest @ ..] = &parts[..] else { return Ok(None) };
        let is_final = !rest.iter().flat_map(|part| written(part)).any(|other| other.symbol == var.symbol);
        match self.recognise(fold, scope)? {
            Some(product)
                if *start == Place::of(var) && product.sum == start && zero.bits() == 0 && is_final =>
            {
                let value = self.multiply(&product, scope)?;
                self.variables.insert(var.symbol.clone(), Variable::Value(value));
                Ok(Some(rest.to_vec()))
            }
            _ => Ok(None),
        }
    }

    /// If `fold` is a product, has the vector unit add it to what its accumulator held.
    pub(super) fn add_product(&mut self, fold: &Comm, scope: &Scope) -> Result<bool> {
        let Some(product) = self.recognise(fold, scope)? else { return Ok(false) };
        let name = Var::fresh("product", product.sum.ty());
        let value = self.multiply(&product, scope)?;
        self.variables.insert(name.symbol.clone(), Variable::Value(value));
        let sum = Exp::Op(Op::Add, vec![Exp::Read(product.sum.clone()), Exp::var(&name)]);
        self.command(&Comm::Assign(product.sum.clone(), sum), scope).map(|()| true)
    }

    fn recognise<'c>(&self, fold: &'c Comm, scope: &Scope) -> Result<Option<Product<'c>>> {
        let Comm::For { over, body } = fold else { return Ok(None) };
        if over.schedule.mode == Mode::Npu(Unit::Matrix) {
            return if matches!(over.extent().as_constant(), Some(..=1)) {
                Ok(None)
            } else {
                Product::of(over, body).map(Some)
            };
        }
        let inside = Scope { facts: scope.facts.with_var(&over.var), ..scope.clone() };
        let inner = match (over.schedule.mode, &sequence(body)[..]) {
            (Mode::Sequential, [only]) => {
                self.recognise(only, &inside)?.filter(|product| product.outer.is_none())
            }
            _ => None,
        };
        // The first step must replace the accumulator, so no step may be skipped.
        let always_runs = |product: &Product| {
            let at_start =
                |value: &Nat| self.index(&value.with(&product.over.var.symbol, &0.into()), &inside);
            product.guard.iter().all(|value| inside.facts.proves_nonnegative(&at_start(value)))
                && !product
                    .sum
                    .locate(Vec::new())
                    .indices
                    .iter()
                    .any(|index| index.mentions(&over.var.symbol))
        };
        Ok(inner.filter(always_runs).map(|product| Product { outer: Some(over), ..product }))
    }

    fn multiply(&mut self, product: &Product, scope: &Scope) -> Result<Value> {
        let name = product.over.name();
        let ty = product.sum.ty().leaves()[0].element;
        if scope.axes.len() != 2 || scope.reduction.is_some() || !matches!(ty, F32 | I32) {
            return unmappable(format!(
                "run `{name}` on its matrix unit, which sums in f32 or i32 inside two tile loops of maps"
            ));
        }
        let tile = self.temporary(ty, Space::Accumulator, &scope.axes);
        let terms = match product.outer {
            Some(outer) => {
                self.repeat(outer, scope, |t, scope| t.step(product, &tile, outer.index(), scope).map(drop))?;
                self.index(outer.extent(), scope)
            }
            None => self.step(product, &tile, 0.into(), scope)?,
        };
        Ok(Value::Product { tile, terms })
    }

    /// Gives the number of terms.
    fn step(&mut self, product: &Product, sum: &Tile, step: Nat, scope: &Scope) -> Result<Nat> {
        let mut inner = self.along(product.over, scope)?.expect("a product has terms");
        for value in product.guard.iter().map(|value| self.index(value, &inner)).collect::<Vec<_>>() {
            if inner.facts.proves_nonnegative(&value) {
                continue;
            }
            let Some((2, [kept, _])) = inner.cut(&value) else {
                return unmappable(format!(
                    "sum `{}` on its matrix unit only where {value} >= 0",
                    product.over.name()
                ));
            };
            inner = Scope { facts: inner.facts.assume(&value), ..inner.narrowed(2, kept) };
        }
        let terms = &inner.axes[2].end - &inner.axes[2].start;
        let then = self.collect(|t| t.multiply_tiles(product, sum, step, inner))?;
        match product.outer.is_some() || scope.facts.proves_nonnegative(&(&terms - 1)) {
            true => self.code.extend(then),
            false => self.code.push(Instruction::If { condition: &terms - 1, then, otherwise: Vec::new() }),
        }
        Ok(terms)
    }

    fn multiply_tiles(&mut self, product: &Product, sum: &Tile, step: Nat, mut scope: Scope) -> Result<()> {
        self.loads.clear();
        for (var, value) in &product.lets {
            scope = self.bind(var, value, &scope)?;
        }
        let [rows, columns, terms] = [0, 1, 2].map(|position| scope.axes[position].clone());
        let mut factors = [self.value(product.factors[0], &scope)?, self.value(product.factors[1], &scope)?];
        let moves_with = |value: &Value, axis: &Axis| matches!(value, Value::Tile(tile) | Value::Product { tile, .. } if tile.offset.mentions(&axis.index));
        if moves_with(&factors[0], &columns) || moves_with(&factors[1], &rows) {
            factors.reverse();
        }
        let ty = self.element(&factors[0]);
        if moves_with(&factors[0], &columns)
            || moves_with(&factors[1], &rows)
            || !matches!(ty, F32 | F16 | BF16 | I8)
        {
            let [k, i, j] = [&terms, &rows, &columns].map(|axis| axis.index.label());
            return unmappable(format!(
                "run `{k}` on its matrix unit: one factor must be free of `{i}` and one of `{j}`, in f32, f16, bf16 or i8"
            ));
        }
        let [left, right] = factors;
        let (left, is_left_transposed) = self.stage(left, [rows, terms.clone()], &scope)?;
        let (right, is_right_transposed) = self.stage(right, [terms, columns], &scope)?;
        let operation = Operation::Product { is_transposed: [is_left_transposed, is_right_transposed], step };
        self.code.push(Instruction::Tile {
            operation,
            inputs: vec![left, right],
            output: sum.region(&scope.axes[..2]),
        });
        Ok(())
    }

    /// Brings a factor to the matrix unit, which reads only dense rows of global memory. Also says whether
    /// they are its columns.
    fn stage(&mut self, factor: Value, mut axes: [Axis; 2], scope: &Scope) -> Result<(Operand, bool)> {
        let ty = self.element(&factor);
        let is_dense = |tile: &Tile| axes.iter().any(|axis| tile.stride(axis).is(1));
        let source = match factor {
            Value::Tile(tile)
                if self.space(&tile) == Space::Global && tile.moves_with(&axes) && is_dense(&tile) =>
            {
                tile
            }
            _ => {
                let order = scope.axes_of(&axes.each_ref().map(|axis| Nat::var(&axis.index)).each_ref());
                let scratch = self.temporary(ty, Space::Global, &order);
                self.write(&scratch, factor, scope)?;
                scratch
            }
        };
        let is_transposed = !source.is_dense(&axes);
        if is_transposed {
            axes.reverse();
        }
        let staged = self.temporary(ty, Space::Operands, &axes);
        self.emit(Operation::Move, &[Value::Tile(source)], &staged, &axes);
        Ok((Operand::Region(staged.region(&axes)), is_transposed))
    }
}

impl<'c> Product<'c> {
    fn of(over: &'c Loop, mut body: &'c Comm) -> Result<Self> {
        let (mut guard, mut lets): (&[Nat], Vec<(&Var, &Exp)>) = (&[], Vec::new());
        let refusal =
            || unmappable(format!("run `{}` on its matrix unit: a step must add one product", over.name()));
        let (sum, step) = loop {
            body = match &sequence(body)[..] {
                [Comm::If { condition: Exp::Guard(own), then, otherwise }]
                    if otherwise.is_skip() && guard.is_empty() =>
                {
                    guard = own;
                    then
                }
                [Comm::Let { var, value, body }] => {
                    lets.push((var, value));
                    body
                }
                [Comm::Assign(sum, Exp::Op(Op::Add, step))] => break (sum, step),
                _ => return refusal(),
            };
        };
        let (old, lets): (Vec<_>, Vec<_>) =
            lets.into_iter().partition(|(_, value)| matches!(value, Exp::Read(it) if it == sum));
        let is_old = |exp: &Exp| matches!(exp, Exp::Read(it) if it == sum || old.iter().any(|(var, _)| *it == Place::of(var)));
        let (Exp::Op(Op::Mul, factors), true) =
            (&step[usize::from(is_old(&step[0]))], step.iter().any(is_old))
        else {
            return refusal();
        };
        let reads_sum = |exp: &Exp| {
            let mut names = old.iter().map(|(var, _)| *var).chain([&sum.root]);
            names.any(|var| mentions(&Comm::branch(exp.clone(), Comm::SKIP, Comm::SKIP), &var.symbol))
        };
        if lets.iter().map(|(_, value)| *value).chain(factors).any(reads_sum) {
            return refusal();
        }
        // The unit widens narrow factors by itself.
        let factors = match [&factors[0], &factors[1]].map(|factor| (factor, narrow(factor))) {
            [(_, Some(x)), (_, Some(y))] if x.ty() == y.ty() => [x, y],
            [(x, _), (y, _)] => [x, y],
        };
        Ok(Self { outer: None, over, guard, lets, sum, factors })
    }
}

fn narrow(factor: &Exp) -> Option<&Exp> {
    let Exp::Op(Op::Cast(wide), operands) = factor else { return None };
    matches!((wide, operands[0].ty().as_scalar()?), (F32, F16 | BF16) | (I32, I8)).then_some(&operands[0])
}
