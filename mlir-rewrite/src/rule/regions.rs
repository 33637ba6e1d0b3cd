//! The native rewrites that edit: those for regions, for the insertion point and for converted types.

use super::functions::{self, Answer, blocks};
use super::handle::all_values;
use super::rewrite::Rewriting;
use super::{Call, Handle, Refusal, Rule};
use crate::ir::{Ir, Mapping, OpId, Point};

impl<'c> Rewriting<'_, 'c> {
    pub(super) fn call(
        &mut self,
        call: &Call<'c>,
        arguments: &[Handle<'c>],
    ) -> Result<Answer<'c>, Refusal<'c>> {
        Ok(match (call.function, &call.pattern) {
            (_, Some(pattern)) => match self.live(&arguments[0]) {
                Ok(Some(op)) => {
                    self.apply_inside(pattern, op, &arguments[1..]).map(|()| Ok(Some(Vec::new())))?
                }
                other => other.map(|_| None),
            },
            ("convertValue" | "convertValues" | "convertType" | "convertTypes", _) => {
                self.convert(&arguments[0])
            }
            ("insertBefore" | "insertAfter" | "insertAtStart" | "insertAtEnd", _) => {
                self.move_point(call, &arguments[0])
            }
            ("moveRegion" | "cloneRegion", _) => self.take_region(call, arguments),
            ("newRegion", _) => self.new_region(call, arguments),
            ("inline", _) => self.inline(call, arguments),
            ("clone" | "parent", _) => self.live(&arguments[0]).map(|op| {
                let op = match call.function {
                    "clone" => self.ir.copy_ops(&[op?], &mut Mapping::default(), self.point)[0],
                    _ => self.ir.parent(op?)?,
                };
                Some(vec![Handle::Op(op)])
            }),
            _ => functions::evaluate(call, arguments, self.around, &self.ir),
        })
    }

    /// Once at each operation inside `op` where it applies, in the order of the text.
    fn apply_inside(
        &mut self,
        rule: &Rule<'c>,
        op: OpId,
        arguments: &[Handle<'c>],
    ) -> Result<(), Refusal<'c>> {
        for inner in self.ir.pre_order(op).into_iter().skip(1) {
            if self.ir.is_live(inner) {
                match rule.apply_without_sweep(self.around, &self.ir, inner, arguments) {
                    Ok(place) => self.ir = place.ir,
                    Err(wrong @ Refusal::Wrong(_)) => return Err(wrong),
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }

    fn take_region(&mut self, call: &Call<'c>, arguments: &[Handle<'c>]) -> Answer<'c> {
        let Some((new, old)) = self.live(&arguments[0])?.zip(self.live(&arguments[1])?) else {
            return Ok(None);
        };
        let (from, to) = ((old, call.region), (new, call.fills));
        match call.function {
            _ if call.region >= self.ir.op(old).regions.len() => return Ok(None),
            "cloneRegion" => self.ir.copy_region(from, to),
            _ if old == new || self.ir.ancestors(new).any(|op| op == old) => {
                return Err("a region that is not around the new operation".into());
            }
            _ => self.ir.move_region(from, to),
        }
        Ok(Some(Vec::new()))
    }

    /// A region of one empty block. Each further argument gives the types of a group of its arguments.
    fn new_region(&mut self, call: &Call<'c>, arguments: &[Handle<'c>]) -> Answer<'c> {
        let Some(op) = self.live(&arguments[0])? else { return Ok(None) };
        let location = self.ir.op(op).header.location();
        let groups: Vec<_> = arguments[1..].iter().map(|group| group.types(&self.ir)).collect();
        let typed: Vec<_> = groups.iter().flatten().map(|ty| (*ty, location)).collect();
        let block = self.ir.add_block(op, call.fills, &typed);
        let mut values = self.ir.arguments(block).into_iter();
        Ok(Some(
            groups.iter().map(|group| Handle::Values(values.by_ref().take(group.len()).collect())).collect(),
        ))
    }

    /// Copies a region of one block, without its last operation, and gives that one's operands.
    fn inline(&mut self, call: &Call<'c>, arguments: &[Handle<'c>]) -> Answer<'c> {
        self.live(&arguments[0])?;
        let values = all_values(&arguments[1..], &self.ir)?;
        let [block] = blocks(&arguments[0], call.region, &self.ir)?[..] else { return Ok(None) };
        let (parameters, ops) = (self.ir.arguments(block), self.ir.ops_in(block).collect::<Vec<_>>());
        let Some((last, body)) = ops.split_last().filter(|_| parameters.len() == values.len()) else {
            return Ok(None);
        };
        let mut mapping = Mapping::of(parameters.into_iter().zip(values));
        self.ir.copy_ops(body, &mut mapping, self.point);
        Ok(Some(vec![Handle::Values(mapping.values(&self.ir.op(*last).operands))]))
    }

    fn move_point(&mut self, call: &Call<'c>, op: &Handle<'c>) -> Answer<'c> {
        let (beside, blocks) =
            (self.live(op)?.filter(|op| *op != Ir::ROOT), blocks(op, call.region, &self.ir)?);
        let point = match call.function {
            "insertBefore" => beside.map(Point::Before),
            "insertAfter" => beside.and_then(|op| self.ir.after(op)),
            "insertAtStart" => blocks.first().map(|block| self.ir.start(*block)),
            _ => blocks.last().map(|block| Point::End(*block)),
        };
        self.point = point.unwrap_or(self.point);
        Ok(point.map(|_| Vec::new()))
    }

    fn convert(&mut self, handle: &Handle<'c>) -> Answer<'c> {
        let types = self.around.types.ok_or("its types from a conversion, and none is under way")?;
        let location = self.ir.op(self.root).header.location();
        let converted = match handle {
            Handle::Values(values) => {
                Handle::Values(types.values(&mut self.ir, values, self.point, location).concat())
            }
            other => Handle::Types(types.all(&other.types(&self.ir))),
        };
        Ok(Some(vec![converted]))
    }

    fn live(&self, handle: &Handle<'c>) -> Result<Option<OpId>, String> {
        match handle.op(&self.ir)? {
            Some(op) if !self.ir.is_live(op) => Err("an operation that has not been erased".into()),
            op => Ok(op),
        }
    }
}
