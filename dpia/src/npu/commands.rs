//! Commands: which cores run them, and which loops become axes.

use rise::{Loop, Mode, Nat, Op, ScalarType, Symbol, Type, Unit, Var};

use super::folds::written;
use super::{Axis, Instruction, Operand, Scope, Translator, Value, Variable, unmappable};
use crate::copies::is_copy;
use crate::{Comm, Exp, Place, Result, View};

/// A copy of an array moves about this many elements at a time.
const COPY_ELEMENTS: i64 = 2048;
/// A shorter row would be padded to this length in every tile.
const SHORTEST_COPY: i64 = 8;

impl Translator {
    pub(super) fn command(&mut self, comm: &Comm, scope: &Scope) -> Result<()> {
        if scope.on_all_cores && !has_parallel_loop(comm) {
            let then = self.collect(|t| t.command(comm, &Scope { on_all_cores: false, ..scope.clone() }))?;
            if !then.is_empty() {
                let on_first_core =
                    Instruction::If { condition: -&Nat::var(&self.core), then, otherwise: Vec::new() };
                self.code.extend([on_first_core, Instruction::Meet]);
            }
            return Ok(());
        }
        self.loads.clear();
        match comm {
            Comm::Seq(parts) => parts.iter().try_for_each(|part| self.command(part, scope)),
            Comm::Assign(place, value) => self.assign(place, value, scope),
            Comm::New { var, space, body } => match self.bind_product(var, body, scope)? {
                Some(rest) => rest.into_iter().try_for_each(|part| self.command(part, scope)),
                None => {
                    let scope = self.declare(var, *space, scope)?;
                    self.command(body, &scope)
                }
            },
            Comm::Let { var, value, body } => {
                // An index that is only passed on, as by `argmax`, is a number like any other.
                let scope = match matches!(var.ty, Type::Idx(_)) && !indexes_by(body, &var.symbol) {
                    true => self.bind_number(var, value, scope)?,
                    false => self.bind(var, value, scope)?,
                };
                // No core may go on to overwrite what another has yet to read.
                self.code.extend(scope.on_all_cores.then_some(Instruction::Meet));
                self.command(body, &scope)
            }
            Comm::For { over, .. } | Comm::ParFor { over, .. } if over.extent().is(0) => Ok(()),
            Comm::For { .. } if self.add_product(comm, scope)? => Ok(()),
            Comm::For { over, body } => match self.along(over, scope)? {
                Some(inner) => {
                    let root = |var: &Var| self.slots.resolve(&Place::of(var)).root.symbol;
                    let accumulators = written(body).iter().map(root).collect();
                    self.command(body, &inner.reducing(over, accumulators)?)
                }
                None => self.repeat(over, scope, |t, scope| t.command(body, scope)),
            },
            Comm::ParFor { over, out, slot, body } => {
                self.slots.enter(slot, out, over.index());
                match self.along(over, scope)? {
                    Some(_) if over.schedule.mode == Mode::Npu(Unit::Matrix) => unmappable(format!(
                        "run the map `{}` on its matrix unit, which takes a sum of products",
                        over.name()
                    )),
                    Some(inner) => self.command(body, &inner),
                    None if is_copy(over) && !scope.on_all_cores && !has_loop(body) => {
                        self.copy(over, body, scope)
                    }
                    None => self.repeat(over, scope, |t, scope| t.command(body, scope)),
                }
            }
            Comm::If { condition, then, otherwise } => self.branch(condition, then, otherwise, scope),
            Comm::Fragment(fragment) => self.command(&fragment.definition, scope),
            Comm::While { .. } => unmappable("run a `while`"),
            Comm::Prefetch(_) | Comm::Barrier(_) => Ok(()),
        }
    }

    pub(super) fn repeat(
        &mut self,
        over: &Loop,
        scope: &Scope,
        body: impl FnOnce(&mut Self, &Scope) -> Result<()>,
    ) -> Result<()> {
        let (index, end) = (over.var.symbol.clone(), self.index(over.extent(), scope));
        let on_cores = scope.on_all_cores && is_parallel(over);
        let facts = scope.facts.with_index(&index, &end);
        let inner = Scope { facts, on_all_cores: scope.on_all_cores && !on_cores, ..scope.clone() };
        let body = self.collect(|t| body(t, &inner))?;
        self.code.push(Instruction::For { index, end, on_cores, body });
        self.code.extend(on_cores.then_some(Instruction::Meet));
        Ok(())
    }

    /// The scope inside a loop that is an axis. One of less than two iterations is none.
    pub(super) fn along(&self, over: &Loop, scope: &Scope) -> Result<Option<Scope>> {
        let (name, extent) = (over.name(), over.extent());
        match (over.schedule.mode, extent.as_constant()) {
            (Mode::Npu(_), _) if scope.on_all_cores => {
                unmappable(format!("run a parallel loop inside the tile loop `{name}`"))
            }
            (Mode::Npu(_), None) => {
                unmappable(format!("make a tile of `{name}`, whose extent {extent} is not constant"))
            }
            (Mode::Npu(_), Some(count @ 2..)) => Ok(Some(scope.with_axis(&over.var.symbol, count))),
            _ => Ok(None),
        }
    }

    /// The innermost loop of a copy that the translation made, which no directive could name.
    fn copy(&mut self, over: &Loop, body: &Comm, scope: &Scope) -> Result<()> {
        let room = scope.axes.iter().fold(COPY_ELEMENTS, |room, axis| room / axis.count).max(1);
        let count = over.extent().as_constant().map_or(room, |extent| extent.clamp(1, room));
        if count < SHORTEST_COPY && !scope.axes.is_empty() {
            return self.repeat(over, scope, |t, scope| t.command(body, scope));
        }
        let (pieces, lane) =
            (Loop::new(over.name(), over.extent().div_ceil(&count.into())), Symbol::fresh(over.name()));
        self.indices.insert(over.var.symbol.clone(), pieces.index() * count + Nat::var(&lane));
        let body = Comm::guarded(vec![over.extent() - 1 - over.index()], body.clone());
        self.repeat(&pieces, scope, |t, scope| t.command(&body, &scope.with_axis(&lane, count)))
    }

    fn branch(&mut self, condition: &Exp, then: &Comm, otherwise: &Comm, scope: &Scope) -> Result<()> {
        if let Some(guard) = self.box_guard(condition, scope) {
            return self.split(&guard, scope, &mut |t, scope, holds| {
                t.command(if holds { then } else { otherwise }, scope)
            });
        }
        if let (Comm::Assign(place, x), Comm::Assign(other, y)) = (then, otherwise)
            && place == other
            && scope.reduction.is_none()
        {
            return self.assign(place, &Exp::choice(condition.clone(), x.clone(), y.clone()), scope);
        }
        let holds = self.value(condition, scope)?;
        let holds = self.snapshot(holds, scope)?;
        if !self.varies(&holds, scope) {
            let number = self.apply(Op::Cast(ScalarType::I64), vec![holds], scope)?;
            let guard = [self.fetch("holds", number, scope)? - 1];
            self.code.extend(scope.on_all_cores.then_some(Instruction::Meet));
            return self.split(&guard, scope, &mut |t, scope, holds| {
                t.command(if holds { then } else { otherwise }, scope)
            });
        }
        for (side, is_negated) in [(then, false), (otherwise, true)].into_iter().filter(|it| !it.0.is_skip())
        {
            let mut mask =
                if is_negated { self.apply(Op::Not, vec![holds.clone()], scope)? } else { holds.clone() };
            if let Some(outer) = &scope.mask {
                mask = self.apply(Op::BitAnd, vec![outer.clone(), mask], scope)?;
            }
            self.command(side, &Scope { mask: Some(mask), ..scope.clone() })?;
        }
        Ok(())
    }

    fn assign(&mut self, place: &Place, value: &Exp, scope: &Scope) -> Result<()> {
        let place = self.slots.resolve(place);
        self.at_target(&place, scope, &mut |t, target, scope| {
            t.loads.clear();
            if scope.is_partial(&place) {
                return t.accumulate(&place, target, value, scope);
            }
            if let Some(axis) = scope.axes.iter().find(|axis| !target.offset.mentions(&axis.index)) {
                return unmappable(format!(
                    "write one element from every iteration of the tile loop `{}`",
                    axis.index.label()
                ));
            }
            let mut value = t.value(value, scope)?;
            if let Some(mask) = &scope.mask {
                value = t.select(mask.clone(), value, Value::Tile(target.clone()), scope)?;
            }
            t.write(target, value, scope)
        })
    }

    pub(super) fn bind(&mut self, var: &Var, value: &Exp, scope: &Scope) -> Result<Scope> {
        match &var.ty {
            Type::Idx(extent) => self.bind_index(var, extent, value, scope),
            _ => self.bind_number(var, value, scope),
        }
    }

    fn bind_number(&mut self, var: &Var, value: &Exp, scope: &Scope) -> Result<Scope> {
        let variable = match value {
            Exp::Read(place) if scope.is_partial(&self.slots.resolve(place)) => {
                Variable::Partial(self.slots.resolve(place))
            }
            _ => {
                let value = self.value(value, scope)?;
                Variable::Value(self.snapshot(value, scope)?)
            }
        };
        self.variables.insert(var.symbol.clone(), variable);
        Ok(scope.clone())
    }

    fn bind_index(&mut self, var: &Var, extent: &Nat, value: &Exp, scope: &Scope) -> Result<Scope> {
        let last = (extent - 1).greatest(&0.into());
        if let Exp::ClampIdx(_, inner) = value
            && let Exp::Nat(index) = &**inner
        {
            self.indices
                .insert(var.symbol.clone(), self.index(&index.least(&last).greatest(&0.into()), scope));
            return Ok(scope.clone());
        }
        let is_clamped = matches!(value, Exp::ClampIdx(..));
        let clamped =
            if is_clamped { value.clone() } else { Exp::ClampIdx(extent.clone(), value.clone().into()) };
        let number = self.value(&clamped, scope)?;
        if let Value::Tile(tile) = &number
            && let Some(axis) = scope.axes_of(&[&tile.offset]).first()
        {
            return unmappable(format!(
                "index by data that differs along the tile loop `{}`",
                axis.index.label()
            ));
        }
        let index = self.fetch(var.label(), number, scope)?;
        self.indices.insert(var.symbol.clone(), index.clone());
        Ok(Scope { facts: scope.facts.assume(&(last - index)), ..scope.clone() })
    }

    /// An `i64` that is not negative and is the same along all axes, for use in addresses and conditions.
    fn fetch(&mut self, label: &str, value: Value, scope: &Scope) -> Result<Nat> {
        if let Value::Scalar(Operand::Index(index), _) = value {
            return Ok(index);
        }
        let (name, tile) = (Symbol::fresh(label), self.spread(value, &[], scope)?);
        self.code.push(Instruction::Fetch { name: name.clone(), from: tile.region(&[]) });
        Ok(Nat::var(&name))
    }
}

impl Scope {
    fn with_axis(&self, index: &Symbol, count: i64) -> Self {
        let mut scope = Self { facts: self.facts.with_index(index, &count.into()), ..self.clone() };
        scope.axes.push(Axis { index: index.clone(), count, start: 0.into(), end: count.into() });
        scope
    }
}

/// Whether an index expression in the command mentions the variable.
fn indexes_by(comm: &Comm, symbol: &Symbol) -> bool {
    fn in_place(place: &Place, symbol: &Symbol) -> bool {
        let is_by = |view: &View| matches!(view, View::Index(at) | View::Ring { first: at, .. } if at.mentions(symbol));
        place.views.iter().any(is_by)
    }
    fn in_exp(exp: &Exp, symbol: &Symbol) -> bool {
        match exp {
            Exp::Nat(value) => value.mentions(symbol),
            Exp::Guard(guard) => guard.iter().any(|value| value.mentions(symbol)),
            Exp::Read(place) => in_place(place, symbol),
            _ => exp.operands().iter().any(|operand| in_exp(operand, symbol)),
        }
    }
    let here = match comm {
        Comm::Assign(place, value) => in_place(place, symbol) || in_exp(value, symbol),
        Comm::Let { value, .. } | Comm::If { condition: value, .. } => in_exp(value, symbol),
        Comm::ParFor { out, .. } => in_place(out, symbol),
        _ => false,
    };
    here || comm.parts().into_iter().any(|part| indexes_by(part, symbol))
}

fn is_parallel(over: &Loop) -> bool {
    over.schedule.mode == Mode::Parallel
}

fn has_parallel_loop(comm: &Comm) -> bool {
    matches!(comm, Comm::ParFor { over, .. } if is_parallel(over))
        || comm.parts().into_iter().any(has_parallel_loop)
}

fn has_loop(comm: &Comm) -> bool {
    matches!(comm, Comm::ParFor { .. }) || comm.parts().into_iter().any(has_loop)
}
