//! The `scf` dialect, calls and assertions.

use melior::ir::operation::OperationLike;
use melior::ir::{TypeLike, ValueLike};
use rewrite::imperative::Stmt;
use rise::{Relation, ScalarType, Term};

use super::Result;
use super::importer::{Importer, Place};
use super::ir::{self, Block, Op, Operation};
use super::loops::Bounds;
use super::value::{Value, cast};
use super::views::{mixed, segments};

const MAX_BRANCHES: usize = 64;

impl<'m> Importer<'m> {
    pub fn control(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        match (kind, operands) {
            ("scf.for", [lower, upper, step, init @ ..]) if !op.has_attribute("unsignedCmp") => {
                self.for_loop(op, [lower, upper, step], init)
            }
            ("scf.parallel", _) => {
                let [lower, upper, step, init] = segments(op, operands);
                self.fold(op, &self.bounds(op, [lower, upper, step]), init, &mut |importer, counters, now| {
                    let reduce =
                        importer.until_terminator(op.body(0).expect("a loop has a body"), counters)?;
                    let each = now.into_iter().zip(importer.operands(reduce)).enumerate();
                    each.map(|(at, (acc, new))| Ok(importer.region(reduce, at, vec![acc, new])?.remove(0)))
                        .collect()
                })
            }
            ("scf.forall", _) => self.forall(op, operands),
            ("scf.if", [condition]) => self.choose(op, &condition.term(), &mut |importer, holds| {
                importer.region(op, usize::from(!holds), Vec::new())
            }),
            ("scf.index_switch", [selector]) => self.switch(op, selector, 0),
            ("scf.while", _) => self.while_loop(op, operands),
            ("scf.execute_region", _) => self.region(op, 0, Vec::new()),
            ("func.call", _) => {
                let name = op.text("callee").unwrap_or_default();
                match self.functions.symbol(&name).filter(|callee| callee.body(0).is_some()) {
                    Some(callee) => self.call(callee, operands.to_vec()),
                    None => self.library_call(op, &name, operands),
                }
            }
            // Nothing traps, so only what the sizes decide can be asked for.
            ("cf.assert", [condition]) => {
                match condition.term().as_guard().as_deref() {
                    Some([gap, opposite]) if *gap == -opposite => {
                        let positive = gap.summands().iter().filter(|part| part.coefficient > 0).cloned();
                        let left = rise::Nat::from_summands(positive.collect());
                        self.require(op, &left, Relation::Equal, &(&left - gap))?;
                    }
                    guard => {
                        let mut gaps = guard.into_iter().flatten();
                        gaps.try_for_each(|gap| self.require(op, &0.into(), Relation::AtMost, gap))?;
                    }
                }
                Ok(Vec::new())
            }
            _ => Err(self.unsupported(op)),
        }
    }

    /// The loops of `op`, from their lower bounds, upper bounds and steps.
    pub fn bounds(&self, op: Op<'m>, [lower, upper, step]: [&[Value]; 3]) -> Vec<Bounds> {
        let body = op.body(0).expect("a loop has a body");
        let name = |at| self.name_of(ir::argument(body, at)).filter(|name| !name.starts_with("arg"));
        let each = |at: usize| Bounds {
            lower: lower[at].clone(),
            upper: upper[at].clone(),
            step: step[at].clone(),
            name: name(at),
        };
        (0..lower.len()).map(each).collect()
    }

    fn forall(&mut self, op: Op<'m>, operands: &[Value]) -> Result<Vec<Value>> {
        let [lower, upper, step, shared] = segments(op, operands);
        let ends = [("staticLowerBound", lower), ("staticUpperBound", upper), ("staticStep", step)];
        let ends = ends.map(|(name, dynamic)| mixed(op, name, dynamic));
        let copies: Vec<Value> = shared
            .iter()
            .map(|value| self.duplicate(op, value.view()).map(Value::Array))
            .collect::<Result<_>>()?;
        self.repeat(&self.bounds(op, [&ends[0], &ends[1], &ends[2]]), &mut |importer, counters| {
            let last = importer.until_terminator(
                op.body(0).expect("a loop has a body"),
                [counters, copies.clone()].concat(),
            )?;
            ir::operations(last.body(0).expect("it holds the insertions"))
                .try_for_each(|insert| importer.define(insert))
        })?;
        Ok(copies)
    }

    /// Follows a block's last operation to the end of its region, and gives what that yields. Both ways of a branch
    /// are followed to the end, so `path`, the blocks so far, must not come again.
    pub fn leave(&mut self, last: Op<'m>, path: &[Block<'m>]) -> Result<Vec<Value>> {
        let operands = self.operands(last);
        let follow = |importer: &mut Self, which: usize, arguments: &[Value]| {
            let block = ir::successor(last, which);
            if path.contains(&block) || path.len() > MAX_BRANCHES {
                let error = importer
                    .error(last, format!("a loop or a long chain of `{}` is not supported", last.kind()));
                return Err(error.help("`mlir-opt --lift-cf-to-scf` turns branches into loops and `if`s"));
            }
            let next = importer.until_terminator(block, arguments.to_vec())?;
            importer.leave(next, &[path, &[block]].concat())
        };
        match &*last.kind() {
            "cf.br" => follow(self, 0, &operands),
            "cf.cond_br" => {
                let [condition, then, otherwise] = segments(last, &operands);
                self.choose(last, &condition[0].term(), &mut |importer, holds| {
                    follow(importer, usize::from(!holds), if holds { then } else { otherwise })
                })
            }
            _ if last.successor_count() > 0 => Err(self.unsupported(last)),
            _ => Ok(operands),
        }
    }

    /// The cases from `first` on. Region 0 is the default.
    fn switch(&mut self, op: Op<'m>, selector: &Value, first: usize) -> Result<Vec<Value>> {
        let Some(case) = op.integers("cases").get(first).copied() else {
            return self.region(op, 0, Vec::new());
        };
        let matches = self.compare(rise::Op::Eq, selector, &Value::literal(case.into())).term();
        self.choose(op, &matches, &mut |importer, holds| match holds {
            true => importer.region(op, first + 1, Vec::new()),
            false => importer.switch(op, selector, first + 1),
        })
    }

    /// The test of an `scf.while` can have effects, so it runs before the loop and at the end of each step.
    fn while_loop(&mut self, op: Op<'m>, init: &[Value]) -> Result<Vec<Value>> {
        let first = self.region(op, 0, init.to_vec())?;
        let is_memref = |at: usize| at > 0 && op.outputs()[at - 1].r#type().is_mem_ref();
        let moving: Vec<usize> = (0..first.len()).filter(|at| !is_memref(*at)).collect();
        let select = |values: &[Value]| moving.iter().map(|at| values[*at].clone()).collect::<Vec<_>>();
        let cells = self.hold(op, &select(&first))?;
        let current = |importer: &mut Self| {
            let mut values = first.clone();
            moving.iter().zip(&cells).for_each(|(at, cell)| values[*at] = importer.held(cell, &first[*at]));
            values.split_off(1)
        };
        let body = self.nested(Place { is_conditional: true, ..self.place.clone() }, |importer| {
            let now = current(importer);
            let next = importer.region(op, 1, now)?;
            let next = importer.region(op, 0, next)?;
            let is_kept = |at: usize| {
                let (old, new) = (first[at].view(), next[at].view());
                old.cell == new.cell && old.is_whole() && new.is_whole()
            };
            if (0..first.len()).any(|at| is_memref(at) && !is_kept(at)) {
                return Err(importer.error(
                    op,
                    "`scf.while` replaces a memref that it carries, which is not supported".into(),
                ));
            }
            importer.replace(op, &cells, &select(&next))
        })?;
        self.block.push(Stmt::While { condition: cells[0].term(), body });
        Ok(current(self))
    }

    /// A call of a function of the C library that the `math` dialect has too.
    pub fn library_call(&mut self, op: Op<'m>, name: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let is_float = |value: &Value| value.as_view().is_none() && is_float(&value.term());
        let ty = operands
            .first()
            .filter(|_| operands.iter().all(is_float))
            .and_then(|first| first.term().ty().as_scalar());
        if let (Some(ty), [output]) = (ty, &op.outputs()[..]) {
            let base = if ty == ScalarType::F32 && !matches!(name, "erf" | "isinf") {
                name.strip_suffix('f').unwrap_or(name)
            } else {
                name
            };
            let kind = match base {
                "fabs" => "absf",
                "pow" => "powf",
                "fmax" => "maxnumf",
                "fmin" => "minnumf",
                "fmod" => "remf",
                "rint" | "nearbyint" | "lrint" | "llrint" => "roundeven",
                "lround" | "llround" => "round",
                "finite" | "isfinited" => "isfinite",
                "isnand" => "isnan",
                "isinfd" => "isinf",
                "signbit" | "signbitd" => "isNegative",
                other => other,
            };
            let own = if kind.starts_with("is") { ScalarType::Bool } else { ty };
            if let Some(value) = self.scalar(op, kind, operands, own) {
                return Ok(vec![self.bind(cast(value.term(), self.shape_of(op, *output)?.1))]);
            }
        }
        Err(self.error(op, format!("`{}` of `@{name}`, which has no body, is not supported", op.kind())))
    }
}

fn is_float(term: &Term) -> bool {
    term.ty().as_scalar().is_some_and(ScalarType::is_float)
}
