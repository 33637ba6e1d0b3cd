//! The rewrite for operations that only pass values on, such as functions, calls, branches and loops.

use std::iter::repeat_n;

use melior::ir::attribute::{ArrayAttribute, TypeAttribute};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Type};

use super::{Types, signature};
use crate::attributes::{self, OPERAND_GROUPS, RESULT_GROUPS};
use crate::ir::{BlockId, Blueprint, Header, Ir, OpId, Point};

impl<'c> Types<'c> {
    /// Replaces an operation by the same one on converted types.
    pub fn retype(&self, ir: &mut Ir<'c>, id: OpId) -> Result<OpId, String> {
        let (op, at) = (ir.op(id).clone(), Point::Before(id));
        let operands = self.values(ir, &op.operands, at, op.header.location()).concat();
        let (results, old) = (self.all(&ir.types(&op.results)), op.header.attributes());
        let convert = |(name, value): &(&'c str, Attribute<'c>)| {
            (*name, self.attribute(ir, id, name, *value).unwrap_or(*value))
        };
        let attributes: Vec<_> = old.iter().map(convert).collect();
        let header = if attributes == old && results.len() == op.results.len() {
            op.header.clone()
        } else if op.header.has_hidden_properties(self.context) {
            return Err(format!(
                "`retype` would lose the properties of the unregistered `{}`",
                op.header.name()
            ));
        } else {
            let blueprint = Blueprint {
                name: op.header.name(),
                location: op.header.location(),
                attributes: &attributes,
                operands: &ir.types(&operands),
                results: Some(&results),
                regions: op.regions.len(),
                successors: op.successors.len(),
            };
            Header::new(self.context, &blueprint).expect("its result types are given")
        };
        let new = ir.create(header, operands, &results, at);
        ir.set_successors(new, op.successors);
        (0..op.regions.len()).for_each(|region| ir.move_region((id, region), (new, region)));
        op.regions.iter().flatten().for_each(|block| self.retype_block(ir, *block));
        let values = ir.op(new).results.clone();
        let values = self.stand_ins(ir, id, values)?;
        ir.replace(id, &values);
        Ok(new)
    }

    fn retype_block(&self, ir: &mut Ir<'c>, block: BlockId) {
        let (old, start) = (ir.block(block).arguments.clone(), ir.start(block));
        let parts = old
            .iter()
            .flat_map(|(value, location)| self.one(ir.ty(*value)).into_iter().map(|ty| (ty, *location)));
        let parts: Vec<_> = parts.collect();
        ir.set_arguments(block, &parts);
        let mut new = ir.arguments(block).into_iter();
        for (value, location) in old.iter() {
            let ty = ir.ty(*value);
            let stand_in =
                self.cast(ir, new.by_ref().take(self.one(ty).len()).collect(), &[ty], start, *location);
            ir.replace_uses(*value, stand_in[0]);
        }
    }

    /// The new value of an attribute that follows from the operation's types.
    fn attribute(&self, ir: &Ir<'c>, id: OpId, name: &str, value: Attribute<'c>) -> Option<Attribute<'c>> {
        let op = ir.op(id);
        let (operands, results) = (ir.types(&op.operands), ir.types(&op.results));
        let sizes = |types: &[Type<'c>]| {
            let groups = attributes::groups(value, types)?;
            Some(attributes::group_sizes(self.context, groups.iter().map(|group| self.all(group).len())))
        };
        let one_each = |types: &[Type<'c>]| {
            let each = attributes::elements(value)?.into_iter().zip(types);
            let each: Vec<_> =
                each.flat_map(|(element, ty)| repeat_n(element, self.one(*ty).len())).collect();
            Some(ArrayAttribute::new(self.context, &each).into())
        };
        match (name, signature(&op.header)) {
            (OPERAND_GROUPS, _) => sizes(&operands),
            (RESULT_GROUPS, _) => sizes(&results),
            ("arg_attrs", signature) => one_each(&signature.map_or(operands, |[inputs, _]| inputs)),
            ("res_attrs", signature) => one_each(&signature.map_or(results, |[_, outputs]| outputs)),
            ("function_type", Some([inputs, outputs])) => {
                let function = FunctionType::new(self.context, &self.all(&inputs), &self.all(&outputs));
                Some(TypeAttribute::new(function.into()).into())
            }
            _ => None,
        }
    }
}
