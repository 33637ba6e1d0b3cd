//! What is bound and what is known at a place in a function.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use dpia::flat::{BufferId, Expr, Storage};
use rise::{Facts, Nat, Op, Symbol};

use crate::builder::{Builder, Value};
use crate::local::Local;
use crate::unit::Unit;
use crate::widen::Lanes;

/// A place at which code is emitted. A nested statement gets a copy.
#[derive(Clone)]
pub struct Scope<'a, 'c> {
    pub unit: &'a Unit<'a, 'c>,
    pub b: &'a Builder<'c>,
    pub function: Rc<Function>,
    pub variables: HashMap<Symbol, Variable>,
    /// The memref of each buffer in scope, or the scalar if it was passed by value.
    pub buffers: HashMap<BufferId, Value>,
    /// The stack buffers that this function declared, which no other thread can be using.
    pub locals: HashMap<BufferId, Rc<Local>>,
    /// These hold in every lane, active or not.
    pub facts: Facts,
    /// Present inside a vector loop.
    pub lanes: Option<Lanes>,
}

/// What all the scopes of one function share.
#[derive(Default)]
pub struct Function {
    /// What holds on entry.
    pub facts: Facts,
    pub has_streamed: Cell<bool>,
    pub large_locals: RefCell<HashMap<BufferId, Value>>,
}

#[derive(Clone)]
pub struct Variable {
    pub value: Value,
    /// Variables that were bound earlier, and so change less often, have lower ranks.
    pub rank: usize,
    pub role: Role,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Bound in the function's outermost block, so an affine map may take it as a symbol.
    Fixed,
    /// The counter of an `affine.for`, which is given as an `index`.
    Dimension(Value),
    /// A name for an index expression that differs between lanes.
    Alias(Nat),
    Other,
}

impl<'a, 'c> Scope<'a, 'c> {
    /// The scope at the top of a function.
    pub fn new(unit: &'a Unit<'a, 'c>, b: &'a Builder<'c>, facts: Facts) -> Self {
        let function = Rc::new(Function { facts: facts.clone(), ..Function::default() });
        let (variables, buffers, locals) = Default::default();
        Self { unit, b, function, variables, buffers, locals, facts, lanes: None }
    }

    pub fn bind(&mut self, name: &Symbol, value: Value) {
        self.bind_as(name, value, if self.b.depth() == 0 { Role::Fixed } else { Role::Other });
    }

    pub fn bind_as(&mut self, name: &Symbol, value: Value, role: Role) {
        let rank = self.variables.len();
        self.variables.insert(name.clone(), Variable { value, rank, role });
    }

    /// Binds a buffer that arrived under its parameter type. The sizes must be bound already.
    pub fn receive(&mut self, buffer: BufferId, argument: Value) {
        let length = &self.unit.kernel.buffers[buffer].length;
        let is_exact = self.is_by_value(buffer) || length.as_constant().is_some();
        let value = if is_exact { argument } else { self.b.resize(argument, Some(self.offset(length))) };
        self.buffers.insert(buffer, value);
    }

    pub fn memref(&self, buffer: BufferId) -> Value {
        match &self.unit.kernel.buffers[buffer].storage {
            Storage::Constant(values) if !self.buffers.contains_key(&buffer) => {
                self.unit.constant(self.b, buffer, values)
            }
            _ => self.buffers[&buffer],
        }
    }

    pub fn is_by_value(&self, buffer: BufferId) -> bool {
        self.unit.kernel.buffers[buffer].is_by_value()
    }

    /// Whether `value` may differ between lanes.
    pub fn varies(&self, value: &Nat) -> bool {
        self.lanes.is_some() && value.vars().iter().any(|name| self.variables[name].value.is_vector())
    }

    /// This scope, knowing that `index` is in `start..end`.
    pub fn in_range(&self, index: &Symbol, start: &Nat, end: &Nat) -> Self {
        let facts = self.facts.with_index(index, end).assume(&(Nat::var(index) - start));
        Self { facts, ..self.clone() }
    }

    /// This scope, knowing that a condition which is the same in all lanes came out as `outcome`.
    pub fn given(&self, condition: &Expr, outcome: bool) -> Self {
        Self { facts: self.learn(self.facts.clone(), condition, outcome), ..self.clone() }
    }

    fn learn(&self, facts: Facts, condition: &Expr, outcome: bool) -> Facts {
        match (condition, outcome) {
            (Expr::NotNegative(value), _) if self.varies(value) => facts,
            (Expr::NotNegative(value), true) => facts.assume(value),
            (Expr::NotNegative(value), false) => facts.assume(&(-value - 1)),
            (Expr::Op(Op::BitAnd, parts), true) | (Expr::Op(Op::BitOr, parts), false) => {
                parts.iter().fold(facts, |facts, part| self.learn(facts, part, outcome))
            }
            _ => facts,
        }
    }
}
