//! The `scf` dialect, calls and assertions.

use melior::ir::operation::OperationLike;
use melior::ir::{TypeLike, ValueLike};
use rise::{Relation, ScalarType, Term};

use super::Result;
use super::importer::Importer;
use super::ir::{self, Block, Op, Operation, Ssa};
use super::loops::Bounds;
use super::value::{Value, cast};
use super::views::{mixed, segments};

const MAX_BRANCHES: usize = 64;
/// Each branch that is followed may double the code after it.
const MAX_BLOCKS: usize = 12;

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
            ("arith.select", [condition, a, b]) => self
                .choose(op, &condition.term(), &mut |_, holds| Ok(vec![if holds { a } else { b }.clone()])),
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

    /// Imports the operations up to the end of their region, and gives what that yields.
    pub fn follow(&mut self, ops: &[Op<'m>], path: &[Block<'m>]) -> Result<Vec<Value>> {
        let (last, others) = ops.split_last().expect("the verifier asks for a terminator");
        for (at, op) in others.iter().enumerate() {
            let picks = |test: &Ssa<'m>| ir::uses(*test).any(|(user, _)| picks_written_memref(user));
            let test = chosen_by(*op).filter(picks).map(|test| (test, self.value(test)));
            let Some((test, value)) = test.filter(|(_, value)| value.term().as_literal().is_none()) else {
                self.define(*op)?;
                continue;
            };
            // A copy would not do for the memref, so all that follows is read once for each choice.
            let results = self.choose(*op, &value.term(), &mut |importer, holds| {
                importer.set(test, Value::Scalar(Term::literal(holds)));
                importer.follow(&ops[at..], path)
            });
            self.set(test, value);
            return results;
        }
        self.leave(*last, path)
    }

    /// Follows a block's last operation to the end of its region, and gives what that yields. Both ways of a branch
    /// are followed to the end, so `path`, the blocks so far, must not come again.
    fn leave(&mut self, last: Op<'m>, path: &[Block<'m>]) -> Result<Vec<Value>> {
        let operands = self.operands(last);
        let follow = |importer: &mut Self, which: usize, arguments: &[Value]| {
            let block = ir::successor(last, which);
            if path.contains(&block) || path.len() > MAX_BRANCHES {
                let message = format!("a loop or a long chain of `{}` is not supported here", last.kind());
                return Err(importer.error(last, message));
            }
            let ops = importer.enter(block, arguments.to_vec());
            importer.follow(&ops, &[path, &[block]].concat())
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

    /// A call of a function of the C library that the `math` dialect has too.
    pub fn library_call(&mut self, op: Op<'m>, name: &str, operands: &[Value]) -> Result<Vec<Value>> {
        if let ("abs" | "labs" | "llabs", [value], [result]) = (name, operands, &op.outputs()[..])
            && result.r#type() == op.inputs()[0].r#type()
            && value.as_view().is_none()
            && value.ty().is_signed_integer()
        {
            return Ok(self.scalar(op, "absi", operands, value.ty()).into_iter().collect());
        }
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

/// Whether there is a region inside whose branches are better made `scf` than followed.
pub(super) fn has_tangled_branches(op: Op) -> bool {
    ir::regions(op).any(|blocks| {
        let is_tangled = |(at, block): (usize, &Block)| {
            ir::operations(*block).any(|op| {
                let goes_back = |which| blocks[..=at].contains(&ir::successor(op, which));
                op.kind() == "cf.switch"
                    || (0..op.successor_count()).any(goes_back)
                    || has_tangled_branches(op)
            })
        };
        blocks.len() > MAX_BLOCKS || blocks.iter().enumerate().any(is_tangled)
    })
}

/// The condition, if the operation is a choice that gives a memref.
fn chosen_by(op: Op<'_>) -> Option<Ssa<'_>> {
    let is_choice = matches!(&*op.kind(), "arith.select" | "scf.if");
    (is_choice && op.outputs().iter().any(|output| output.r#type().is_mem_ref())).then(|| op.inputs()[0])
}

fn picks_written_memref(op: Op) -> bool {
    chosen_by(op).is_some() && op.outputs().into_iter().any(may_be_written)
}

fn may_be_written(value: Ssa) -> bool {
    value.r#type().is_mem_ref()
        && ir::uses(value).any(|(user, at)| match &*user.kind() {
            "memref.copy" => at == 1,
            "memref.store" | "affine.store" | "memref.atomic_rmw" | "func.call" => true,
            "linalg.generic" => at as i64 >= user.integers("operandSegmentSizes")[0],
            kind => kind.starts_with("linalg.") || user.outputs().into_iter().any(may_be_written),
        })
}

fn is_float(term: &Term) -> bool {
    term.ty().as_scalar().is_some_and(ScalarType::is_float)
}
