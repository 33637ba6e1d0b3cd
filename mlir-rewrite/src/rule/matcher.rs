//! Matching, by unification with backtracking.
//!
//! Binding the root binds its operands, and so on up to their definitions. Three things are searched for: how
//! operands divide among several ranges, an operation that uses a bound value, and one that another `contains`.

use melior::ir::Location;

use super::handle::result_group;
use super::{Form, Handle, Operation, Refusal, Rule, Slot, Surroundings, functions};
use crate::attributes::{self, OPERAND_GROUPS, RESULT_GROUPS};
use crate::ir::{Ir, OpId};

pub type Bindings<'c> = Vec<Option<Handle<'c>>>;

struct Matcher<'a, 'c> {
    rule: &'a Rule<'c>,
    around: Surroundings<'a, 'c>,
    ir: &'a Ir<'c>,
    /// The failure that came with the most variables bound, and their number.
    furthest: (usize, Location<'c>),
}

#[derive(Clone)]
struct Attempt<'a, 'c> {
    bindings: Bindings<'c>,
    goals: Vec<Goal<'a, 'c>>,
    /// Which constraints have been evaluated.
    checked: Vec<bool>,
}

#[derive(Clone)]
enum Goal<'a, 'c> {
    Bind(Slot, Handle<'c>),
    /// Divides an operation's operands or types among variables.
    Divide(Slot, &'a [Slot], Handle<'c>),
}

/// What remains to be done for an attempt.
enum Next<'a, 'c> {
    Goals,
    /// One of these sets of goals must be met.
    Choice(Location<'c>, Vec<Vec<Goal<'a, 'c>>>),
    Failed(Location<'c>),
    Done,
}

pub fn find<'c>(
    rule: &Rule<'c>,
    around: Surroundings<'_, 'c>,
    ir: &Ir<'c>,
    root: OpId,
    arguments: &[Handle<'c>],
) -> Result<Bindings<'c>, Refusal<'c>> {
    let mut bindings = vec![None; rule.variables.len()];
    for (slot, argument) in rule.parameters.iter().zip(arguments) {
        bindings[*slot] = Some(argument.clone());
    }
    let goals = vec![Goal::Bind(rule.root, Handle::Op(root))];
    let mut matcher = Matcher { rule, around, ir, furthest: (0, rule.variables[rule.root].location) };
    let found = matcher.solve(Attempt { bindings, goals, checked: vec![false; rule.constraints.len()] })?;
    found.ok_or(Refusal::Unmet(matcher.furthest.1))
}

impl<'a, 'c> Matcher<'a, 'c> {
    fn solve(&mut self, mut attempt: Attempt<'a, 'c>) -> Result<Option<Bindings<'c>>, Refusal<'c>> {
        let location = loop {
            let next = match attempt.goals.pop() {
                Some(Goal::Bind(slot, handle)) => match self.bind(&mut attempt, slot, handle) {
                    Some(()) => Next::Goals,
                    None => Next::Failed(self.rule.variables[slot].location),
                },
                Some(Goal::Divide(op, slots, handle)) => self.divide(&mut attempt, op, slots, &handle),
                None => self.deduce(&mut attempt)?,
            };
            match next {
                Next::Goals => {}
                Next::Done => return Ok(Some(attempt.bindings)),
                Next::Failed(location) => break location,
                Next::Choice(location, choices) => {
                    for goals in choices {
                        let mut branch = attempt.clone();
                        branch.goals.extend(goals);
                        if let Some(found) = self.solve(branch)? {
                            return Ok(Some(found));
                        }
                    }
                    break location;
                }
            }
        };
        let bound = attempt.bindings.iter().flatten().count();
        if bound > self.furthest.0 {
            self.furthest = (bound, location);
        }
        Ok(None)
    }

    fn bind(&self, attempt: &mut Attempt<'a, 'c>, slot: Slot, handle: Handle<'c>) -> Option<()> {
        let (ir, variable, goals) = (self.ir, &self.rule.variables[slot], &mut attempt.goals);
        if let Some(bound) = &attempt.bindings[slot] {
            return (*bound == handle).then_some(());
        }
        handle.fits(variable.kind).then_some(())?;
        match (&variable.form, &handle) {
            (Form::Any { ty }, _) => {
                goals.extend(ty.map(|ty| Goal::Bind(ty, Handle::Types(handle.types(ir)))))
            }
            (Form::Constant(constant), _) => (*constant == handle).then_some(())?,
            (Form::Operation(pattern), Handle::Op(op)) => self.operation(slot, pattern, *op, goals)?,
            (Form::Result { op, index }, Handle::Values(values)) => {
                let definer =
                    ir.definer(values[0]).filter(|op| ir.op(*op).results.get(*index) == values.first())?;
                goals.push(Goal::Bind(*op, Handle::Op(definer)));
            }
            (Form::Results { op, group }, Handle::Values(values)) => {
                let known = attempt.bindings[*op].as_ref().and_then(|op| op.op(ir).ok()?);
                let definer = known.or_else(|| ir.definer(*values.first()?))?;
                (result_group(ir, definer, *group)? == *values).then_some(())?;
                goals.push(Goal::Bind(*op, Handle::Op(definer)));
            }
            _ => {}
        }
        attempt.bindings[slot] = Some(handle);
        Some(())
    }

    fn operation(
        &self,
        slot: Slot,
        pattern: &'a Operation<'c>,
        id: OpId,
        goals: &mut Vec<Goal<'a, 'c>>,
    ) -> Option<()> {
        let op = self.ir.op(id);
        pattern.name.is_none_or(|name| name == op.header.name()).then_some(())?;
        for (name, value) in &pattern.attributes {
            goals.push(Goal::Bind(*value, Handle::Attribute(op.header.attribute(name)?)));
        }
        let lists = [
            (&pattern.types, Handle::Types(self.ir.types(&op.results)), RESULT_GROUPS),
            (&pattern.operands, Handle::Values(op.operands.clone()), OPERAND_GROUPS),
        ];
        for (slots, all, sizes) in lists {
            // With one variable for each of the operation's own groups, those decide.
            let has_range =
                slots.len() > 1 && slots.iter().any(|slot| self.rule.variables[*slot].kind.is_range());
            let sizes = if has_range { op.header.attribute(sizes) } else { None };
            let items = vec![(); all.len()];
            match sizes
                .and_then(|sizes| attributes::groups(sizes, &items))
                .filter(|groups| groups.len() == slots.len())
            {
                Some(groups) => {
                    let mut end = 0;
                    for (slot, group) in slots.iter().zip(groups) {
                        end += group.len();
                        goals.push(Goal::Bind(*slot, all.slice(end - group.len()..end)));
                    }
                }
                None => goals.push(Goal::Divide(slot, slots, all)),
            }
        }
        Some(())
    }

    fn divide(
        &self,
        attempt: &mut Attempt<'a, 'c>,
        op: Slot,
        slots: &'a [Slot],
        all: &Handle<'c>,
    ) -> Next<'a, 'c> {
        let (kinds, location) = (self.rule.kinds(slots), self.rule.variables[op].location);
        if kinds.iter().filter(|kind| kind.is_range()).count() > 1 {
            let lengths = if kinds[0].is_range() { 0..=all.len() } else { 1..=all.len().min(1) };
            let choice = |length| {
                let rest = Goal::Divide(op, &slots[1..], all.slice(length..all.len()));
                vec![rest, Goal::Bind(slots[0], all.slice(0..length))]
            };
            return Next::Choice(location, lengths.map(choice).collect());
        }
        let Some(parts) = all.spread(&kinds) else { return Next::Failed(location) };
        attempt.goals.extend(slots.iter().zip(parts).rev().map(|(slot, part)| Goal::Bind(*slot, part)));
        Next::Goals
    }

    /// Finds new goals once there are none: from what is bound, then from constraints, then by search.
    fn deduce(&self, attempt: &mut Attempt<'a, 'c>) -> Result<Next<'a, 'c>, Refusal<'c>> {
        let (ir, bindings) = (self.ir, &attempt.bindings);
        let op = |slot: &Slot| if let Some(Handle::Op(op)) = bindings[*slot] { Some(op) } else { None };
        for (slot, variable) in self.unbound(bindings) {
            let implied = match &variable.form {
                Form::Constant(constant) => Some(constant.clone()),
                Form::Result { op: of, index } if let Some(op) = op(of) => {
                    ir.op(op).results.get(*index).map(|value| Handle::Values(vec![*value]))
                }
                Form::Results { op: of, group } if let Some(op) = op(of) => {
                    result_group(ir, op, *group).map(Handle::Values)
                }
                _ => continue,
            };
            let Some(handle) = implied else { return Ok(Next::Failed(variable.location)) };
            attempt.goals.push(Goal::Bind(slot, handle));
        }
        if !attempt.goals.is_empty() {
            return Ok(Next::Goals);
        }
        match self.check_a_constraint(attempt)? {
            Some(next) => Ok(next),
            None => self.search(attempt),
        }
    }

    fn check_a_constraint(&self, attempt: &mut Attempt<'a, 'c>) -> Result<Option<Next<'a, 'c>>, Refusal<'c>> {
        for (call, checked) in
            self.rule.constraints.iter().zip(&mut attempt.checked).filter(|(_, checked)| !**checked)
        {
            let arguments: Vec<_> =
                call.arguments.iter().map(|slot| attempt.bindings[*slot].clone()).collect();
            let (slots, handles) = match &arguments[..] {
                [Some(known), None] | [None, Some(known)] if call.function == "same" && !call.is_negated => {
                    (&call.arguments, vec![known.clone(); 2])
                }
                _ if arguments.contains(&None) => continue,
                _ => {
                    let arguments: Vec<_> = arguments.into_iter().flatten().collect();
                    let results = functions::evaluate(call, &arguments, self.around, self.ir);
                    match (self.rule.results(call, results)?, call.is_negated) {
                        (Some(results), false) => (&call.results, results),
                        (None, true) => (&call.results, Vec::new()),
                        _ => return Ok(Some(Next::Failed(call.location))),
                    }
                }
            };
            *checked = true;
            attempt.goals.extend(slots.iter().zip(handles).map(|(slot, handle)| Goal::Bind(*slot, handle)));
            return Ok(Some(Next::Goals));
        }
        Ok(None)
    }

    fn search(&self, attempt: &Attempt<'a, 'c>) -> Result<Next<'a, 'c>, Refusal<'c>> {
        let bindings = &attempt.bindings;
        let mut unreached = None;
        for (slot, variable) in self.unbound(bindings) {
            let Form::Operation(pattern) = &variable.form else { continue };
            if let Some(candidates) = self.candidates(slot, pattern, bindings) {
                let is_named = |op: &OpId| pattern.name.is_none_or(|name| name == self.ir.name(*op));
                let choices =
                    candidates.into_iter().filter(is_named).map(|op| vec![Goal::Bind(slot, Handle::Op(op))]);
                return Ok(Next::Choice(variable.location, choices.collect()));
            }
            unreached = Some(variable.location);
        }
        let unchecked = attempt.checked.iter().position(|checked| !checked);
        match unreached.or(unchecked.map(|position| self.rule.constraints[position].location)) {
            Some(location) => {
                Err(self.rule.wrong(location, "nothing leads from the root of the pattern to this"))
            }
            None => Ok(Next::Done),
        }
    }

    /// The operations that an unbound one could be, if anything bound narrows them down.
    fn candidates(&self, slot: Slot, pattern: &Operation<'c>, bindings: &Bindings<'c>) -> Option<Vec<OpId>> {
        let used = pattern.operands.iter().find_map(|operand| match &bindings[*operand] {
            Some(Handle::Values(values)) => values.first(),
            _ => None,
        });
        if let Some(value) = used {
            return Some(self.ir.users(*value).collect());
        }
        self.rule.constraints.iter().find_map(|call| match call.arguments[..] {
            [outer, inner] if call.function == "contains" && !call.is_negated && inner == slot => {
                let outer = bindings[outer].as_ref()?.op(self.ir).ok()?;
                Some(outer.map_or(Vec::new(), |outer| self.ir.pre_order(outer).split_off(1)))
            }
            _ => None,
        })
    }

    fn unbound(&self, bindings: &Bindings<'c>) -> impl Iterator<Item = (Slot, &'a super::Variable<'c>)> {
        self.rule.variables[..self.rule.matched]
            .iter()
            .enumerate()
            .filter(|(slot, _)| bindings[*slot].is_none())
    }
}
