//! Vector loops: the scalar body runs once, with a vector for each value that differs between lanes.
//!
//! A condition that differs between lanes becomes a mask. A lane that is off computes garbage, but touches
//! no memory that matters. Most masks and clamps have an effect only at the border of an array, so a loop
//! that has any is emitted twice: as it stands, and for the interior, where they are known to be idle.

mod access;
mod blend;
mod border;
mod interleave;
mod layout;

use dpia::flat::{Expr, Stmt};
use rise::ScalarType::{Bool, I64};
use rise::{Nat, Symbol};

use crate::builder::Value;
use crate::scope::{Role, Scope};

/// The state of the vector loop around a scope.
#[derive(Clone)]
pub struct Lanes {
    index: Symbol,
    /// At least two.
    count: usize,
    /// The active lanes, if not all.
    mask: Option<Value>,
    /// Whether no lane might be active. Then even a value that all lanes share may be garbage, so this is
    /// never so where one is given a name.
    may_be_idle: bool,
    /// Index expressions that were tested on the way in, and are not negative.
    tested: Vec<Nat>,
}

impl Scope<'_, '_> {
    pub fn vector_loop(&self, index: &Symbol, end: &Nat, body: &[Stmt]) {
        let (b, count) = (self.b, end.as_constant().expect("a vector loop has a constant length"));
        if count < 1 {
            return;
        }
        let mut inner = self.in_range(index, &0.into(), end);
        if count == 1 {
            inner.bind(index, b.i64(0));
            return inner.block(body);
        }
        inner.bind_as(index, b.vector(I64, 0..count), Role::Other);
        let (index, count) = (index.clone(), count as usize);
        inner.lanes = Some(Lanes { index, count, mask: None, may_be_idle: false, tested: Vec::new() });
        let tests = inner.interior_tests(body);
        if tests.is_empty() {
            return inner.block(body);
        }
        let is_interior = b.expect(inner.pass_all(&tests), true);
        let interior = inner.with_lanes(|lanes| lanes.tested = tests);
        let border = || match inner.masks_poorly(body) {
            true => self.sequential_loop(&inner.lanes().index, &0.into(), end, body),
            false => inner.clone().block(body),
        };
        b.branch(is_interior, || interior.block(body), border);
    }

    /// Runs `statements` in the active lanes where `condition` holds.
    pub fn masked_block(&self, condition: Value, statements: &[Stmt]) {
        if statements.iter().all(|statement| matches!(statement, Stmt::Store { .. })) {
            return self.masked(condition).block(statements);
        }
        let mask = self.restrict(condition);
        self.b.when(self.b.any_lane(mask), || self.with_busy_mask(mask).block(statements));
    }

    /// Loops until `condition` has failed in every lane.
    pub fn masked_while(&self, head: &[Stmt], condition: &Expr, body: &[Stmt]) {
        self.b.repeat(self.full_mask(), |mask| {
            let mut inner = self.with_busy_mask(mask);
            inner.statements(head);
            let rest = inner.restrict(inner.expression(condition));
            self.b.when(self.b.any_lane(rest), || inner.with_busy_mask(rest).block(body));
            rest
        });
    }

    /// This scope in the lanes where `condition` holds, which may be none.
    pub fn masked(&self, condition: Value) -> Self {
        self.with_lanes(|lanes| (lanes.mask, lanes.may_be_idle) = (Some(self.restrict(condition)), true))
    }

    /// The active lanes, unless all are.
    pub fn mask(&self) -> Option<Value> {
        self.lanes.as_ref()?.mask
    }

    /// Whether a condition is known to hold in all lanes, as a tail's does in the interior.
    pub fn is_settled(&self, condition: Value) -> bool {
        self.lanes.is_some() && condition == self.b.constant(true.into())
    }

    /// Puts a one in the lanes that are off, for an operation that garbage would make slow or undefined.
    pub fn tame(&self, value: Value) -> Value {
        match self.mask().filter(|_| value.is_vector()) {
            Some(mask) => self.b.select(mask, value, self.b.integer(value.element(), 1)),
            None => value,
        }
    }

    /// Replaces each name for a varying index expression by that expression, so that its stride shows.
    pub fn expand_aliases(&self, value: &Nat) -> Nat {
        value.substitute(&|name| match &self.variables[name].role {
            Role::Alias(definition) => Some(definition.clone()),
            _ => None,
        })
    }

    /// The active lanes in which `condition` holds. Unlike an `and`, this ignores garbage in the others.
    fn restrict(&self, condition: Value) -> Value {
        self.mask().map_or(condition, |mask| self.b.select(mask, condition, self.b.constant(false.into())))
    }

    fn full_mask(&self) -> Value {
        self.mask().unwrap_or_else(|| self.b.vector(Bool, vec![1; self.lanes().count]))
    }

    /// This scope under a mask that has a lane on.
    fn with_busy_mask(&self, mask: Value) -> Self {
        self.with_lanes(|lanes| (lanes.mask, lanes.may_be_idle) = (Some(mask), false))
    }

    fn with_lanes(&self, change: impl FnOnce(&mut Lanes)) -> Self {
        let mut lanes = self.lanes().clone();
        change(&mut lanes);
        Self { lanes: Some(lanes), ..self.clone() }
    }

    fn lanes(&self) -> &Lanes {
        self.lanes.as_ref().expect("only a vector loop has values that vary")
    }

    /// `value` in one lane.
    fn in_lane(&self, value: &Nat, lane: usize) -> Nat {
        value.with(&self.lanes().index, &(lane as i64).into())
    }
}
