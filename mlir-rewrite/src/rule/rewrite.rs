//! Carrying out the body of a `pdl.rewrite`.

use melior::ir::{Location, Type};

use super::handle::{all_values, result_group};
use super::matcher::Bindings;
use super::{Form, Handle, Kind, Operation, Refusal, Rule, Slot, Step, Surroundings};
use crate::attributes::{self, OPERAND_GROUPS};
use crate::ir::{Blueprint, Header, Ir, OpId, Point};
use crate::place::Place;

type Done<'c, T = ()> = Result<T, Refusal<'c>>;

pub(super) struct Rewriting<'a, 'c> {
    pub rule: &'a Rule<'c>,
    pub around: Surroundings<'a, 'c>,
    pub ir: Ir<'c>,
    pub root: OpId,
    pub point: Point,
    bindings: Bindings<'c>,
    /// What stands for the root, once that is gone.
    successor: Option<OpId>,
    erased: Vec<(OpId, Location<'c>)>,
}

pub fn perform<'c>(
    rule: &Rule<'c>,
    around: Surroundings<'_, 'c>,
    ir: &Ir<'c>,
    root: OpId,
    bindings: Bindings<'c>,
) -> Done<'c, Place<'c>> {
    // The module has no block around it to write in.
    if root == Ir::ROOT && !rule.steps.is_empty() {
        return Err(Refusal::Elsewhere);
    }
    let (ir, point) = (ir.clone(), Point::Before(root));
    let mut rewriting =
        Rewriting { rule, around, ir, root, point, bindings, successor: None, erased: Vec::new() };
    rule.steps.iter().try_for_each(|step| rewriting.step(step))?;
    let Rewriting { ir, successor, erased, .. } = rewriting;
    if let Some((op, location)) = erased.into_iter().find(|(op, _)| !ir.is_unused(*op)) {
        return Err(
            rule.wrong(location, format!("this erases a `{}` whose result is still used", ir.name(op)))
        );
    }
    let focus = if ir.is_live(root) { Some(root) } else { successor };
    Ok(Place::at(ir, focus))
}

impl<'c> Rewriting<'_, 'c> {
    fn step(&mut self, step: &Step<'c>) -> Done<'c> {
        match step {
            Step::Define(slot) => self.bindings[*slot] = self.define(*slot)?,
            Step::Call(call) => {
                let arguments = self.handles(&call.arguments)?;
                let answer = self.call(call, &arguments)?;
                let results = self.rule.results(call, answer)?.ok_or(Refusal::Unmet(call.location))?;
                call.results
                    .iter()
                    .zip(results)
                    .for_each(|(slot, result)| self.bindings[*slot] = Some(result));
            }
            Step::Erase { op, location } => {
                let op = self.doomed(*op, *location)?;
                self.ir.erase(op);
            }
            Step::Replace { op, with, location } => {
                let (op, with) = (self.doomed(*op, *location)?, self.handles(with)?);
                self.replace(op, &with, *location)?;
            }
        }
        Ok(())
    }

    fn define(&mut self, slot: Slot) -> Done<'c, Option<Handle<'c>>> {
        let variable = &self.rule.variables[slot];
        let handle = match &variable.form {
            Form::Any { .. } | Form::Computed => return Ok(None),
            Form::Constant(constant) => Some(constant.clone()),
            Form::Operation(operation) => Some(Handle::Op(self.create(operation, variable.location)?)),
            Form::Result { op, index } => {
                self.ir.op(self.op(*op)?).results.get(*index).map(|value| Handle::Values(vec![*value]))
            }
            Form::Results { op, group } => result_group(&self.ir, self.op(*op)?, *group).map(Handle::Values),
            Form::Range(parts) if variable.kind == Kind::Types => Some(Handle::Types(self.types(parts)?)),
            Form::Range(parts) => all_values(&self.handles(parts)?, &self.ir).ok().map(Handle::Values),
        };
        match handle.filter(|handle| handle.fits(variable.kind)) {
            None => Err(self.rule.wrong(variable.location, "the operation has no such result")),
            handle => Ok(handle),
        }
    }

    fn create(&mut self, operation: &Operation<'c>, location: Location<'c>) -> Done<'c, OpId> {
        let (context, rule, name) = (self.around.context, self.rule, operation.name.unwrap_or_default());
        let wrong = |message: String| rule.wrong(location, message);
        let groups = self.handles(&operation.operands)?;
        let operands = all_values(&groups, &self.ir).map_err(wrong)?;
        let mut attributes = Vec::new();
        for (name, slot) in &operation.attributes {
            attributes.push((*name, self.handle(*slot)?.attribute().map_err(wrong)?));
        }
        let (results, operand_types) = (self.result_types(operation, name)?, self.ir.types(&operands));
        // An operation with groups of operands gets one from each variable, unless the rule says otherwise.
        if operation.groups == Some(groups.len())
            && attributes.iter().all(|(name, _)| *name != OPERAND_GROUPS)
        {
            attributes
                .push((OPERAND_GROUPS, attributes::group_sizes(context, groups.iter().map(Handle::len))));
        }
        let blueprint = Blueprint {
            name,
            location: self.ir.op(self.root).header.location(),
            attributes: &attributes,
            operands: &operand_types,
            results: results.as_deref(),
            regions: operation.regions,
            successors: 0,
        };
        let header = rule.source.diagnose(context, || Header::new(context, &blueprint));
        let header = header.map_err(|cause| wrong(format!("cannot create `{name}`: {}", cause.message())))?;
        let types = header.result_types();
        let op = self.ir.create(header, operands, &types, self.point);
        if self.ir.is_live(self.root) && self.ir.block_of(op) == self.ir.block_of(self.root) {
            self.successor = Some(op);
        }
        Ok(op)
    }

    /// As in `pdl`: those given, else those inferred (`None`), else those of the operation that it replaces.
    fn result_types(&self, operation: &Operation<'c>, name: &str) -> Done<'c, Option<Vec<Type<'c>>>> {
        let are_given = operation.types.iter().all(|slot| self.bindings[*slot].is_some());
        match operation.replaces {
            _ if are_given && !operation.types.is_empty() => self.types(&operation.types).map(Some),
            _ if Header::can_infer_types(self.around.context, name) => Ok(None),
            Some(replaced) if self.bindings[replaced].is_some() => self.types(&[replaced]).map(Some),
            _ => self.types(&operation.types).map(Some),
        }
    }

    fn replace(&mut self, op: OpId, with: &[Handle<'c>], location: Location<'c>) -> Done<'c> {
        let wrong = |message: String| self.rule.wrong(location, message);
        let mut values = all_values(with, &self.ir).map_err(wrong)?;
        if op == self.root {
            let definer = with.first().map(|first| first.op(&self.ir)).transpose().map_err(wrong)?.flatten();
            self.successor = definer.or(self.successor);
        }
        if let Some(types) = self.around.types {
            values = types.stand_ins(&mut self.ir, op, values).map_err(wrong)?;
        }
        let count = self.ir.op(op).results.len();
        if values.len() != count {
            let name = self.ir.name(op);
            return Err(wrong(format!(
                "`{name}` needs {count} values in its place, and this gives {}",
                values.len()
            )));
        }
        self.ir.replace(op, &values);
        Ok(())
    }

    /// An operation that is about to be erased.
    fn doomed(&mut self, slot: Slot, location: Location<'c>) -> Done<'c, OpId> {
        let op = self.op(slot)?;
        if op == Ir::ROOT || !self.ir.is_live(op) {
            return Err(self.rule.wrong(location, "the operation is the module, or has been erased already"));
        }
        self.erased.push((op, location));
        Ok(op)
    }

    fn handle(&self, slot: Slot) -> Done<'c, Handle<'c>> {
        let unbound =
            || self.rule.wrong(self.rule.variables[slot].location, "the match gives this no meaning");
        self.bindings[slot].clone().ok_or_else(unbound)
    }

    fn handles(&self, slots: &[Slot]) -> Done<'c, Vec<Handle<'c>>> {
        slots.iter().map(|slot| self.handle(*slot)).collect()
    }

    fn types(&self, slots: &[Slot]) -> Done<'c, Vec<Type<'c>>> {
        Ok(self.handles(slots)?.iter().flat_map(|handle| handle.types(&self.ir)).collect())
    }

    fn op(&self, slot: Slot) -> Done<'c, OpId> {
        match self.handle(slot)? {
            Handle::Op(op) => Ok(op),
            _ => Err(self.rule.wrong(self.rule.variables[slot].location, "this is not an operation")),
        }
    }
}
