//! From a procedure to a [`Kernel`]: variables get buffers, and commands become statements.
//!
//! Memory safety is established here, whatever the rewriting did: an access whose index is not
//! proved to be in range, from the loops and guards around it alone, is clamped or guarded.

mod access;
mod fragments;
mod host;
mod levels;
mod loops;
mod memory;
mod spaces;
mod uniform;

use std::collections::{HashMap, HashSet};

use rise::{Facts, FloatMode, Nat, Symbol, Type, Var};

use crate::flat::{Buffer, BufferId, Expr, Kernel, Stmt, Storage};
use crate::place::Slots;
use crate::{Comm, Error, Exp, Procedure, Result};

/// How many commands unrolling may produce.
const MAX_COMMANDS: usize = 100_000;

impl Procedure {
    pub fn flatten(&self, floats: FloatMode) -> Result<Kernel> {
        self.flatten_by(floats, |flattener, scope| flattener.comm(&self.body, scope))
    }

    /// A kernel with no statements, and the buffers of each argument and constant.
    pub(crate) fn interface(&self) -> Result<(Kernel, HashMap<Symbol, Vec<BufferId>>)> {
        let mut buffers = HashMap::new();
        let kernel = self.flatten_by(FloatMode::default(), |flattener, _| {
            for (name, variable) in &flattener.variables {
                if let Variable::Memory { arrays, .. } = variable {
                    buffers.insert(name.clone(), arrays.iter().map(|array| array.buffer).collect());
                }
            }
            Ok(Vec::new())
        })?;
        Ok((kernel, buffers))
    }

    /// The kernel whose statements `body` makes, once the interface has its buffers.
    fn flatten_by(
        &self,
        floats: FloatMode,
        body: impl FnOnce(&mut Flattener, &Scope) -> Result<Vec<Stmt>>,
    ) -> Result<Kernel> {
        let mut flattener = Flattener::default();
        flattener.declare_arguments(self);
        for (var, values) in &self.constants {
            flattener.declare(var, |_| Storage::Constant(values.clone()));
        }
        let body = body(
            &mut flattener,
            &Scope { facts: self.source.facts(), lane: None, in_parallel: false, team: None },
        )?;

        let mut conditions: Vec<Nat> = self.source.conditions.iter().flat_map(|c| c.nonnegatives()).collect();
        conditions.extend(flattener.buffers.iter().map(Buffer::bytes));
        conditions
            .extend(self.source.counts().map(|count| Nat::from(rise::Program::MAX_COUNT) - Nat::var(count)));
        let mut seen = HashSet::new();
        conditions.retain(|condition| condition.as_constant() < Some(0) && seen.insert(condition.clone()));
        Ok(Kernel { buffers: flattener.buffers, sizes: self.source.sizes.clone(), conditions, floats, body })
    }
}

#[derive(Default)]
struct Flattener {
    buffers: Vec<Buffer>,
    variables: HashMap<Symbol, Variable>,
    /// What each index stands for in the copy of its scope that is being emitted.
    indices: HashMap<Symbol, Nat>,
    /// The indices and names that may differ between the lanes of a vector loop.
    varying: HashSet<Symbol>,
    slots: Slots,
    stack_bytes: i64,
    commands: usize,
    /// The extents of the enclosing unrolled and vector loops.
    expanded: Vec<i64>,
    /// Present while a kernel for a GPU is being made.
    workgroup: Option<levels::Workgroup>,
}

#[derive(Clone)]
enum Variable {
    Value(Expr),
    /// One array per leaf. Inside a vector loop, each lane has its own interleaved copy.
    Memory {
        arrays: Vec<memory::Array>,
        lane: Option<Lane>,
    },
}

#[derive(Clone)]
struct Scope {
    facts: Facts,
    lane: Option<Lane>,
    in_parallel: bool,
    team: Option<levels::Team>,
}

#[derive(Clone)]
struct Lane {
    index: Symbol,
    count: i64,
}

impl Scope {
    fn with_guard(&self, guard: &[Nat], holds: bool) -> Self {
        Self { facts: self.facts.with_guard(guard, holds), ..self.clone() }
    }
}

impl Flattener {
    fn comm(&mut self, comm: &Comm, scope: &Scope) -> Result<Vec<Stmt>> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            return Err(Error(format!(
                "the program has over {MAX_COMMANDS} commands once its loops are unrolled"
            )));
        }
        Ok(match comm {
            Comm::Seq(parts) => {
                parts.iter().map(|part| self.comm(part, scope)).collect::<Result<Vec<_>>>()?.concat()
            }
            Comm::Assign(place, value) if let Some(team) = &scope.team => {
                self.team_store(place, value, team, scope)
            }
            Comm::New { var, space, body } if let Some(team) = &scope.team => {
                self.team_variable(var, *space, team.level, body, scope)?
            }
            Comm::Prefetch(_) if self.workgroup.is_some() => Vec::new(),
            Comm::Assign(place, value) => self.store(place, value, scope),
            Comm::New { var, space, body } => self.local(var, *space, body, scope)?,
            Comm::Let { var, value, body } => self.let_in(var, value, body, scope)?,
            Comm::For { over, body } => self.repeat(over, body, false, scope)?,
            Comm::ParFor { over, out, slot, body } => {
                self.slots.enter(slot, out, over.index());
                match comm.level().filter(|_| self.workgroup.is_some()) {
                    Some(level) => self.gpu_loop(over, level, body, scope)?,
                    None => self.repeat(over, body, true, scope)?,
                }
            }
            Comm::If { condition, then, otherwise } => match self.condition(condition, scope) {
                (Expr::Literal(known), _) => {
                    self.comm(if known.is_true() { then } else { otherwise }, scope)?
                }
                (condition, [yes, no]) => {
                    branch(condition, self.comm(then, &yes)?, self.comm(otherwise, &no)?)
                }
            },
            Comm::While { head, condition, body } => {
                let (head, condition) = (self.comm(head, scope)?, self.expr(condition, scope));
                vec![Stmt::While { head, condition, body: self.comm(body, scope)? }]
            }
            Comm::Fragment(fragment) => match &scope.team {
                Some(team) => self.matrix(fragment, team, scope)?,
                None => self.comm(&fragment.definition, scope)?,
            },
            Comm::Barrier(level) => vec![Stmt::Barrier(*level)],
            Comm::Prefetch(place) => self.prefetch(place, scope).into_iter().collect(),
        })
    }

    fn let_in(&mut self, var: &Var, value: &Exp, body: &Comm, scope: &Scope) -> Result<Vec<Stmt>> {
        let (name, value, scope) = self.named(var, value, scope);
        let mut body = self.comm(body, &scope)?;
        if !body.is_empty() {
            body.insert(0, Stmt::Let { name, value });
        }
        Ok(body)
    }

    /// A name for the variable, its value, and the scope in which it has them.
    fn named(&mut self, var: &Var, value: &Exp, scope: &Scope) -> (Symbol, Expr, Scope) {
        let name = Symbol::fresh(var.label());
        let mut scope = scope.clone();
        let value = match &var.ty {
            Type::Idx(n) => {
                self.indices.insert(var.symbol.clone(), Nat::var(&name));
                // Having an `Idx[n]` does not prove that `n` is positive: the iteration may be dead.
                let last = scope.facts.simplify(&(n - 1).greatest(&0.into()));
                let value = self.index_value(value, n, &scope);
                scope.facts = scope.facts.assume(&(last - Nat::var(&name)));
                value
            }
            _ => self.expr(value, &scope),
        };
        if self.value_varies(&value) {
            self.varying.insert(name.clone());
        }
        self.variables.insert(var.symbol.clone(), Variable::Value(Expr::Var(name.clone(), value.ty())));
        (name, value, scope)
    }

    /// An index expression in terms of the statements being emitted.
    fn index(&self, value: &Nat, scope: &Scope) -> Nat {
        scope.facts.simplify(&value.substitute(&|symbol| self.indices.get(symbol).cloned()))
    }

    fn varies(&self, value: &Nat) -> bool {
        value.vars().iter().any(|symbol| self.varying.contains(symbol))
    }

    fn value_varies(&self, value: &Expr) -> bool {
        match value {
            Expr::Literal(_) => false,
            Expr::Var(name, _) => self.varying.contains(name),
            Expr::Index(index) | Expr::NotNegative(index) | Expr::Load { offset: index, .. } => {
                self.varies(index)
            }
            Expr::Op(_, operands) => operands.iter().any(|operand| self.value_varies(operand)),
            Expr::If(parts) => parts.iter().any(|part| self.value_varies(part)),
        }
    }
}

fn branch(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Vec<Stmt> {
    if then.is_empty() && otherwise.is_empty() {
        Vec::new()
    } else {
        vec![Stmt::If { condition, then, otherwise }]
    }
}
