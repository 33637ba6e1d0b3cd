//! The `scf` dialect, calls and assertions.

use melior::ir::operation::OperationLike;
use rise::{Relation, ScalarType};

use super::Result;
use super::importer::Importer;
use super::loops::Bounds;
use super::operands::{mixed, segments};
use super::value::Value;
use crate::ir::{self, Op, Operation};

impl<'m> Importer<'m> {
    pub fn control(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        match (kind, operands) {
            ("scf.for", [lower, upper, step, init @ ..])
                if !op.has_attribute("unsignedCmp") && lower.ty() != ScalarType::Bool =>
            {
                self.for_loop(op, [lower, upper, step], init)
            }
            ("scf.parallel", _) => {
                let [lower, upper, step, init] = segments(op, operands);
                self.fold(op, &self.bounds(op, [lower, upper, step]), init, &mut |importer, counters, now| {
                    let reduce =
                        importer.until_terminator(op.body(0).expect("a loop has a body"), counters)?;
                    let each = now.into_iter().zip(importer.operands(reduce)?).enumerate();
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
                let name =
                    op.text("callee").ok_or_else(|| self.error(op, "this name is not UTF-8".into()))?;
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
            // A part may be a view of what another insertion overwrites, so all are read before the first write.
            let mut inserts = Vec::new();
            for insert in ir::operations(last.body(0).expect("it holds the insertions")) {
                let mut operands = importer.operands(insert)?;
                if let Some(Value::Array(part)) = operands.first_mut()
                    && copies.iter().any(|copy| copy.view().cell == part.cell)
                {
                    *part = importer.duplicate(insert, part)?;
                }
                inserts.push((insert, operands));
            }
            for (insert, operands) in inserts {
                importer.array(insert, &insert.kind(), &operands)?;
            }
            Ok(())
        })?;
        Ok(copies)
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
}
