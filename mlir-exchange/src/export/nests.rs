//! Nests and reductions as `linalg` operations.
//!
//! The body of a `linalg.generic` is scalar, so the nests and reductions inside a nest are computed first, for all
//! of its iterations at once. A read at an affine position becomes an operand, and any other a `tensor.extract`.

use rise::{Atom, Facts, FloatMode, Fold, Grouping, Loop, Nat, Nest, Op, Prim, Symbol, Term, Type, Var};

use super::{Exported, Exporter, Value, operands};
use crate::text::{list, signless};

/// A `linalg.generic` under construction.
pub(super) struct Generic {
    loops: Vec<Loop>,
    /// What holds in every iteration.
    facts: Facts,
    /// The elements that are operands, and the argument for each.
    inputs: Vec<(Value, String)>,
}

/// Folds that combine `element` into `start` by `op`, in any order.
pub(super) struct Reduction {
    op: Op,
    start: Term,
    loops: Vec<Loop>,
    element: Term,
}

impl Exporter {
    /// The nest, for each iteration of the `outer` loops.
    pub(super) fn nest(&mut self, outer: &[Loop], mut nest: Nest) -> Exported<Vec<Value>> {
        if nest.layout.is_identity() {
            return self.tabulate(&[outer, &nest.loops].concat(), &nest.body);
        }
        let (source, layout) = (nest.source_shape(), std::mem::take(&mut nest.layout));
        let plain = Var::fresh("plain", nest.clone().close().ty().clone());
        let source = &source[..layout.source_rank()];
        let loops: Vec<Loop> = layout.shape(source).iter().map(|extent| Loop::new("i", extent)).collect();
        let element =
            plain.term().at(&layout.origin(source, &loops.iter().map(Loop::index).collect::<Vec<_>>()));
        self.tabulate(outer, &Term::let_in(&plain, nest.close(), Nest::plain(loops, element).close()))
    }

    /// The value of `body` in each iteration of the loops.
    pub(super) fn tabulate(&mut self, loops: &[Loop], body: &Term) -> Exported<Vec<Value>> {
        let Some((first, others)) = loops.split_first() else { return self.term(body) };
        let ty = Type::arrays(&extents(loops), body.ty().clone());
        if loops.iter().any(|each| each.extent().is(0)) {
            return Ok(self.anything(&ty));
        }
        if let Some(nest) = Nest::open(body) {
            return self.nest(loops, nest);
        }
        if let Some(reduction) = Reduction::of(body, self.floats) {
            return Ok(vec![self.reduce(loops, &reduction)?]);
        }
        if let Some((var, value, rest)) = body.as_let().filter(|_| self.has_stages(body)) {
            self.stage(loops, &var, value)?;
            return self.tabulate(loops, &rest);
        }
        match body.as_prim() {
            Some((Prim::Pair, [a, b])) if body.ty().holds_array() || self.has_stages(body) => {
                return Ok([self.tabulate(loops, a)?, self.tabulate(loops, b)?].concat());
            }
            Some((Prim::ToMem(_), [value])) => return self.tabulate(loops, value),
            _ => {}
        }
        let body = self.without_stages(loops, body)?;
        match body.ty().as_array() {
            Some((length, _)) if !makes_arrays(&body) => {
                let inner = Loop::new("i", length);
                let element = body.at(&[inner.index()]);
                self.tabulate(&[loops, &[inner]].concat(), &element)
            }
            _ if body.ty().holds_array() || makes_arrays(&body) => self.rows(first, others, &body),
            _ if body.as_literal().is_some() => Ok(vec![self.fill(loops, &body)?]),
            _ => {
                let outputs = self.anything(&ty);
                self.generic(loops, &[], &outputs, |this, _| this.term(&body))
            }
        }
    }

    /// The reduction's result for each iteration of the `outer` loops, as a tensor even if there are none.
    pub(super) fn reduce(&mut self, outer: &[Loop], reduction: &Reduction) -> Exported<Value> {
        let Reduction { op, start, loops, element } = reduction;
        let start = match outer.is_empty() {
            true => self.fill(outer, start)?,
            false => self.tabulate(outer, start)?.swap_remove(0),
        };
        let all = [outer, loops].concat();
        if all.iter().any(|each| each.extent().is(0)) {
            return Ok(start);
        }
        let mut element = self.without_stages(&all, element)?;
        if makes_arrays(&element) {
            element = self.staged(&all, &element)?;
        }
        let mut results = self.generic(outer, loops, &[start], |this, totals| {
            let element = this.scalar(&element)?;
            Ok(this.apply(*op, &[totals[0].clone(), element], None).into_iter().collect())
        })?;
        Ok(results.swap_remove(0))
    }

    fn fill(&mut self, loops: &[Loop], value: &Term) -> Exported<Value> {
        let value = self.scalar(value)?;
        let empty = self.empty(value.element, extents(loops));
        let (ty, output) = (empty.ty(), operands(std::slice::from_ref(&empty)));
        let name = self.code.value(format!("linalg.fill ins({}) outs({output}) -> {ty}", operands(&[value])));
        Ok(Value { name, ..empty })
    }

    /// Whether a nest or a reduction in the term is computed whenever the term is.
    fn has_stages(&self, term: &Term) -> bool {
        match term.as_prim() {
            Some((Prim::Nest(..), _)) => true,
            Some((Prim::Fold(..), _)) => Reduction::of(term, self.floats).is_some(),
            Some((Prim::Let, _)) => {
                term.as_let().is_some_and(|(_, value, body)| self.has_stages(value) || self.has_stages(&body))
            }
            Some((
                Prim::Op(_) | Prim::Pair | Prim::Fst | Prim::Snd | Prim::ClampIdx(_) | Prim::ToMem(_),
                args,
            )) => args.iter().any(|arg| self.has_stages(arg)),
            _ => false,
        }
    }

    /// Computes those parts ahead of the loops, and gives a term that reads them.
    fn without_stages(&mut self, loops: &[Loop], term: &Term) -> Exported<Term> {
        if !self.has_stages(term) {
            return Ok(term.clone());
        }
        if let Some((var, value, body)) = term.as_let() {
            self.stage(loops, &var, value)?;
            return self.without_stages(loops, &body);
        }
        match term.as_prim() {
            Some((Prim::Nest(..) | Prim::Fold(..), _)) => self.staged(loops, term),
            _ => term.try_map_children(|child, _| self.without_stages(loops, child)),
        }
    }

    fn staged(&mut self, loops: &[Loop], value: &Term) -> Exported<Term> {
        let var = Var::fresh("stage", value.ty().clone());
        self.stage(loops, &var, value).map(|()| var.term())
    }

    /// Computes `value` for all iterations of the loops that matter to it, and lets `var` stand for one of them.
    fn stage(&mut self, loops: &[Loop], var: &Var, value: &Term) -> Exported<()> {
        // An array may be empty where it is clamped into only in a loop that never runs.
        let needs_iteration =
            value.contains(&|prim| matches!(prim, Prim::ClampIdx(_) | Prim::While | Prim::Index));
        let matters = |each: &&Loop| {
            let index = &each.var.symbol;
            value.mentions(index)
                || self.staged.iter().any(|(other, indices)| indices.contains(index) && value.mentions(other))
                || needs_iteration && !self.facts.proves_nonnegative(&(each.extent() - 1))
        };
        let used: Vec<Loop> = loops.iter().filter(matters).cloned().collect();
        let position: Vec<Nat> = used.iter().map(Loop::index).collect();
        let tensors = self.tabulate(&used, value)?;
        self.values.insert(var.symbol.clone(), tensors.iter().map(|tensor| tensor.at(&position)).collect());
        self.staged.push((var.symbol.clone(), used.into_iter().map(|each| each.var.symbol).collect()));
        self.facts = self.facts.with_var(var);
        Ok(())
    }

    /// `body` gets the elements of the outputs, and gives their new values.
    fn generic(
        &mut self,
        parallel: &[Loop],
        reduced: &[Loop],
        outputs: &[Value],
        body: impl FnOnce(&mut Self, Vec<Value>) -> Exported<Vec<Value>>,
    ) -> Exported<Vec<Value>> {
        let loops = [parallel, reduced].concat();
        let facts = self.facts.with_loops(&loops);
        let old: Vec<Value> =
            outputs.iter().map(|output| Value::scalar(self.code.fresh(), output.element)).collect();
        self.generic = Some(Generic { loops: loops.clone(), facts: facts.clone(), inputs: Vec::new() });
        let (text, ()) = self.region(facts, |this| {
            for (dimension, each) in loops.iter().enumerate() {
                let index = this.code.value(format!("linalg.index {dimension} : index"));
                this.indices.insert(each.var.symbol.clone(), index);
            }
            let new = body(this, old.clone())?;
            let new: Vec<Value> = new.iter().map(|value| this.read(value)).collect();
            this.code.line(format!("linalg.yield {}", operands(&new)));
            Ok(())
        })?;
        let mut inputs = self.generic.take().map_or(Vec::new(), |generic| generic.inputs);

        // A loop takes its extent from an operand. One that no read gives gets an operand that is never read.
        let is_measured =
            |each: &&Loop| inputs.iter().any(|(input, _)| input.position.contains(&each.index()));
        let unmeasured: Vec<Loop> = reduced.iter().filter(|each| !is_measured(each)).cloned().collect();
        if !unmeasured.is_empty() {
            let window = self.empty(outputs[0].element, extents(&unmeasured));
            inputs.push((
                window.at(&unmeasured.iter().map(Loop::index).collect::<Vec<_>>()),
                self.code.fresh(),
            ));
        }

        let own: Vec<Nat> = parallel.iter().map(Loop::index).collect();
        let positions = inputs.iter().map(|(input, _)| &input.position).chain(outputs.iter().map(|_| &own));
        let maps = list(positions, |position| affine_map(&loops, position));
        let kinds = parallel.iter().map(|_| "\"parallel\"").chain(reduced.iter().map(|_| "\"reduction\""));
        let arguments = inputs.iter().map(|(input, name)| format!("{name}: {}", signless(input.element)));
        let arguments = list(arguments.chain(old.iter().map(Value::declaration)), |argument| argument);
        let inputs: Vec<Value> = inputs.into_iter().map(|(input, _)| input).collect();
        let inputs = if inputs.is_empty() { String::new() } else { format!("ins({}) ", operands(&inputs)) };
        let results: Vec<Value> =
            outputs.iter().map(|output| Value { name: self.code.fresh(), ..output.clone() }).collect();
        self.code.line(format!(
            "{} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{}]}} {inputs}outs({}) {{\n\
             ^bb0({arguments}):\n{text}}} -> ({})",
            list(&results, Value::name),
            list(kinds, str::to_owned),
            operands(outputs),
            list(&results, Value::ty)
        ));
        Ok(results)
    }

    /// The argument that holds this element, if it can be an operand of the `linalg.generic` around it.
    pub(super) fn generic_input(&mut self, element: &Value) -> Option<String> {
        let generic = self.generic.as_mut()?;
        if let Some((_, name)) = generic.inputs.iter().find(|(input, _)| input == element) {
            return Some(name.clone());
        }
        let over = |symbol: &Symbol| generic.loops.iter().find(|each| each.var.symbol == *symbol);
        let fits = |(index, length): (&Nat, &Nat)| match index.as_var() {
            // A bare index says that its loop is as long as the dimension.
            Some(symbol) => over(symbol).is_some_and(|each| each.extent() == length),
            None => {
                let is_affine = index.summands().iter().all(|summand| match &summand.factors[..] {
                    [] => summand.coefficient > 0,
                    [Atom::Var(symbol)] => summand.coefficient > 0 && over(symbol).is_some(),
                    _ => false,
                });
                is_affine && generic.facts.proves_in_range(index, length)
            }
        };
        element.position.iter().zip(element.shape.as_ref()?).all(fits).then_some(())?;
        let name = self.code.fresh();
        generic.inputs.push((element.clone(), name.clone()));
        Some(name)
    }
}

impl Reduction {
    pub(super) fn of(term: &Term, floats: FloatMode) -> Option<Self> {
        let ty = term.ty().as_scalar()?;
        let fold = Fold::open(term).filter(|fold| !fold.keeps_all)?;
        if ty.is_float() && (floats == FloatMode::Strict || fold.grouping == Grouping::Left) {
            return None;
        }
        let (acc, start) = (&fold.acc, fold.init.clone());
        let within = |inner: Self| {
            let loops = [std::slice::from_ref(&fold.over), &inner.loops].concat();
            Self { start: start.clone(), loops, ..inner }
        };
        if let Some(inner) = Self::of(&fold.step, floats) {
            return (inner.start == acc.term() && !inner.element.mentions(&acc.symbol))
                .then(|| within(inner));
        }
        let (op, element) = operand_of(&fold.step, acc)?;
        let is_part = |inner: &Self| {
            op == Op::Add && inner.op == op && inner.start.as_literal().is_some_and(|start| start.bits() == 0)
        };
        let inner = Self::of(&element, floats).filter(is_part);
        Some(within(inner.unwrap_or(Self { op, start: acc.term(), loops: Vec::new(), element })))
    }
}

/// `op` and `x`, if the step is `op(acc, x)` for an operation that is associative and commutative.
fn operand_of(step: &Term, acc: &Var) -> Option<(Op, Term)> {
    use Op::{Add, BitAnd, BitOr, BitXor, Max, Min, Mul};
    if let Some((var, value, body)) = step.as_let() {
        let (op, element) = operand_of(&body, acc).filter(|_| !value.mentions(&acc.symbol))?;
        return Some((op, Term::let_in(&var, value.clone(), element)));
    }
    let (Prim::Op(op @ (Add | Mul | Min | Max | BitAnd | BitOr | BitXor)), [a, b]) = step.as_prim()? else {
        return None;
    };
    let (_, element) = [(a, b), (b, a)].into_iter().find(|(own, _)| own.as_var() == Some(&acc.symbol))?;
    (!element.mentions(&acc.symbol)).then(|| (*op, element.clone()))
}

/// Whether computing the term makes a tensor, and does not only read those that exist.
fn makes_arrays(term: &Term) -> bool {
    match (term.as_prim(), term.open()) {
        _ if term.is_unspecified() => term.ty().holds_array(),
        _ if term.as_table().is_some() => false,
        (Some((prim, args)), _) => {
            let selects = matches!(prim, Prim::Index | Prim::Pair | Prim::Fst | Prim::Snd | Prim::Let);
            (!selects && term.ty().holds_array()) || args.iter().any(makes_arrays)
        }
        (_, function) => function.is_some_and(|(_, body)| makes_arrays(&body)),
    }
}

fn affine_map(loops: &[Loop], position: &[Nat]) -> String {
    let name =
        |symbol: &Symbol| format!("d{}", loops.iter().take_while(|each| each.var.symbol != *symbol).count());
    let dimensions = list(loops, |each| name(&each.var.symbol));
    format!("affine_map<({dimensions}) -> ({})>", list(position, |index| index.to_source(&name)))
}

fn extents(loops: &[Loop]) -> Vec<Nat> {
    loops.iter().map(|each| each.extent().clone()).collect()
}
