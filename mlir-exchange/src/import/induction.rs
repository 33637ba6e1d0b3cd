//! `scf.for`. An integer or a pointer that it moves on by the same amount in each step is computed from the counter.

use rise::ScalarType;

use super::Result;
use super::importer::Importer;
use super::value::Value;
use crate::ir::{self, Op, Operation, Ssa};

impl<'m> Importer<'m> {
    pub fn for_loop(&mut self, op: Op<'m>, ends: [&Value; 3], init: &[Value]) -> Result<Vec<Value>> {
        let (bounds, [lower, upper, step]) = (self.bounds(op, ends.map(std::slice::from_ref)), ends);
        let body = op.body(0).expect("a loop has a body");
        let mut strides = Vec::new();
        for (at, next) in ir::yielded(op, 0).into_iter().enumerate() {
            let sum = ir::maker(next).filter(|sum| matches!(&*sum.kind(), "arith.addi" | "tt.addptr"));
            let own = ir::argument(body, at + 1);
            let amount = sum
                .and_then(|sum| Some(sum.inputs()[1 - sum.inputs().iter().position(|each| *each == own)?]));
            strides.push(amount.map_or(Ok(None), |amount| self.before(op, amount))?);
        }
        // The others are carried. These are given their first values again, so that nothing changes them.
        let advance = |importer: &mut Self, values: &mut [Value], steps: &Value| {
            for ((value, first), stride) in values.iter_mut().zip(init).zip(&strides) {
                let (Some(stride), ty) = (stride, first.ty()) else { continue };
                let [steps, stride] = [steps, stride]
                    .map(|factor| importer.lifted(op, "index_cast", std::slice::from_ref(factor), ty));
                let moved = importer.lifted(op, "muli", &[steps?, stride?], ty)?;
                *value = importer.lifted(op, "addi", &[first.clone(), moved], ty)?;
            }
            Ok(())
        };
        // The distance between two counters need not fit their own type.
        let steps_to = |importer: &mut Self, counter: &Value| {
            let [counter, lower, step] = [counter, lower, step].map(|end| match end.ty() {
                ScalarType::I64 => Ok(end.clone()),
                _ => importer.lifted(op, "extsi", std::slice::from_ref(end), ScalarType::I64),
            });
            let done = importer.integer(op, "subi", &counter?, &lower?);
            Result::Ok(importer.integer(op, "ceildivsi", &done, &step?))
        };
        let is_plain = strides.iter().all(Option::is_none);
        let mut results = self.fold(op, &bounds, init, &mut |importer, counter, now| {
            let mut values = now.clone();
            if !is_plain {
                let steps = steps_to(importer, &counter[0])?;
                advance(importer, &mut values, &steps)?;
            }
            let next = importer.region(op, 0, [counter, values].concat())?;
            let each = next.into_iter().zip(now).zip(&strides);
            Ok(each.map(|((next, now), stride)| if stride.is_some() { now } else { next }).collect())
        })?;
        if !is_plain {
            let end = self.integer(op, "maxsi", upper, lower);
            let steps = steps_to(self, &end)?;
            advance(self, &mut results, &steps)?;
        }
        Ok(results)
    }

    /// The value, computed before the loop, if it needs only what is there.
    fn before(&mut self, repeat: Op<'m>, value: Ssa<'m>) -> Result<Option<Value>> {
        if !ir::is_inside(value, repeat) {
            return self.value(repeat, value).map(Some);
        }
        let is_pure = |kind: &str| {
            kind.starts_with("arith.") || matches!(kind, "tt.splat" | "tt.broadcast" | "tt.expand_dims")
        };
        let Some(maker) = ir::maker(value).filter(|maker| is_pure(&maker.kind())) else { return Ok(None) };
        for input in maker.inputs() {
            if self.before(repeat, input)?.is_none() {
                return Ok(None);
            }
        }
        self.define(maker)?;
        self.value(repeat, value).map(Some)
    }
}
