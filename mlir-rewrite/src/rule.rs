//! Rules: `pdl` patterns, run on the view.

mod arithmetic;
mod functions;
mod handle;
mod load;
mod matcher;
mod regions;
mod rewrite;

use std::rc::Rc;

use melior::ir::Location;
use mlir_exchange::Source;
use rise::Diagnostic;

pub use handle::{Handle, Kind};

use crate::conversion::Types;
use crate::effects::Effects;
use crate::ir::{Ir, OpId};
use crate::place::Place;

pub struct Rule<'c> {
    pub name: String,
    pub benefit: i64,
    pub source: Rc<Source>,
    variables: Vec<Variable<'c>>,
    /// How many of the variables belong to the match. The rest belong to the rewrite.
    matched: usize,
    root: Slot,
    parameters: Vec<Slot>,
    constraints: Vec<Call<'c>>,
    steps: Vec<Step<'c>>,
}

/// What a rule may consult.
#[derive(Clone, Copy)]
pub struct Surroundings<'a, 'c> {
    pub context: &'c melior::Context,
    pub effects: &'a Effects<'c>,
    /// Those of the conversion that is under way.
    pub types: Option<&'a Types<'c>>,
}

/// Why a rule gave no result.
pub enum Refusal<'c> {
    /// It is a rule for another operation.
    Elsewhere,
    /// This part of the rule does not hold.
    Unmet(Location<'c>),
    /// The rule is at fault.
    Wrong(Diagnostic),
}

/// The number of a variable.
type Slot = usize;

/// A value of the pattern's own text, which stands for a part of the module.
struct Variable<'c> {
    form: Form<'c>,
    kind: Kind,
    location: Location<'c>,
}

enum Form<'c> {
    /// Any operand, type or attribute, or any range of them, of the type if one is given.
    Any {
        ty: Option<Slot>,
    },
    Constant(Handle<'c>),
    Operation(Operation<'c>),
    Result {
        op: Slot,
        index: usize,
    },
    /// All results, or one group of them.
    Results {
        op: Slot,
        group: Option<usize>,
    },
    Range(Vec<Slot>),
    /// A result of a call.
    Computed,
}

struct Operation<'c> {
    name: Option<&'c str>,
    operands: Vec<Slot>,
    attributes: Vec<(&'c str, Slot)>,
    types: Vec<Slot>,
    /// How many groups of operands it has, if it keeps their sizes.
    groups: Option<usize>,
    /// How many regions the rewrite gives it.
    regions: usize,
    /// The operation that the rewrite replaces by it.
    replaces: Option<Slot>,
}

/// A `pdl.apply_native_constraint` or a `pdl.apply_native_rewrite`.
struct Call<'c> {
    function: &'c str,
    arguments: Vec<Slot>,
    results: Vec<Slot>,
    is_negated: bool,
    /// Its `region` attribute.
    region: usize,
    /// The region of its first argument that it fills, if it fills one.
    fills: usize,
    /// Its `pattern` attribute.
    pattern: Option<Rc<Rule<'c>>>,
    location: Location<'c>,
}

enum Step<'c> {
    Define(Slot),
    Call(Call<'c>),
    Replace { op: Slot, with: Vec<Slot>, location: Location<'c> },
    Erase { op: Slot, location: Location<'c> },
}

impl<'c> Rule<'c> {
    /// Rewrites `op`, and removes what that leaves dead. The focus is then on what replaced it.
    pub fn apply(
        &self,
        around: Surroundings<'_, 'c>,
        ir: &Ir<'c>,
        op: OpId,
        arguments: &[Handle<'c>],
    ) -> Result<Place<'c>, Refusal<'c>> {
        let mut place = self.apply_without_sweep(around, ir, op, arguments)?;
        around.effects.sweep(&mut place.ir, ir);
        Ok(place)
    }

    pub fn parameters(&self) -> Vec<Kind> {
        self.parameters.iter().map(|slot| self.variables[*slot].kind).collect()
    }

    fn apply_without_sweep(
        &self,
        around: Surroundings<'_, 'c>,
        ir: &Ir<'c>,
        op: OpId,
        arguments: &[Handle<'c>],
    ) -> Result<Place<'c>, Refusal<'c>> {
        if matches!(&self.variables[self.root].form, Form::Operation(Operation { name: Some(name), .. }) if *name != ir.name(op))
        {
            return Err(Refusal::Elsewhere);
        }
        let bindings = matcher::find(self, around, ir, op, arguments)?;
        rewrite::perform(self, around, ir, op, bindings)
    }

    fn kinds(&self, slots: &[Slot]) -> Vec<Kind> {
        slots.iter().map(|slot| self.variables[*slot].kind).collect()
    }

    fn wrong(&self, location: Location, message: impl Into<String>) -> Refusal<'c> {
        Refusal::Wrong(self.source.error(location, message))
    }
}
