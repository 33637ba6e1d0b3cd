//! Loops that store to arrays, as other languages write them, and the rules that make maps and reductions of them.
//!
//! A fold of `update`s is such a loop. `read` spells it as statements, on which a dependence is easy to state,
//! `raise` rewrites those, and `write` gives a term again. An importer starts from statements.

mod ahead;
mod dependence;
mod distribute;
mod forward;
mod liveness;
mod map;
mod raise;
mod read;
mod rows;
mod slice;
mod write;

use rise::{Facts, Grouping, Loop, Nat, Prim, Symbol, Term, Var};

use crate::Context;
use crate::reads::map_reads;
use crate::terms::is_loop;

/// Terms in a statement are in loop form, and read each variable as it is when the statement runs.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Introduces a variable for the rest of the block. One of type `Idx` must not be stored to.
    Declare(Var, Term),
    /// Replaces an element, a row or, with no position, the whole variable. Out of range, it does nothing.
    Store {
        target: Var,
        position: Vec<Nat>,
        value: Term,
    },
    For(For),
    If {
        condition: Term,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: Term,
        body: Vec<Stmt>,
    },
}

#[derive(Clone, Debug)]
pub struct For {
    pub over: Loop,
    pub grouping: Grouping,
    pub body: Vec<Stmt>,
}

/// The value of `result` after the statements, with their independent loops as nests.
pub fn to_term(block: Vec<Stmt>, result: &Term, context: &Context) -> Term {
    write::write(&raise::raise(block, result, context).0, result.clone())
}

/// An equal term in which the folds of `update` that have independent steps are nests, if there is such a fold.
pub(crate) fn raise_folds(term: &Term, context: &Context) -> Option<Term> {
    let (block, result) = read::read(term)?;
    let (raised, has_changed) = raise::raise(block, &result, context);
    has_changed.then(|| write::write(&raised, result))
}

impl Stmt {
    pub fn assign(target: &Var, value: Term) -> Self {
        Stmt::Store { target: target.clone(), position: Vec::new(), value }
    }

    /// `body`, where none of `guard` is negative.
    pub fn guarded(guard: &[Nat], body: Vec<Stmt>) -> Vec<Stmt> {
        match guard {
            [] => body,
            _ => vec![Stmt::If { condition: Term::guard(guard), then: body, otherwise: Vec::new() }],
        }
    }

    /// The term that the statement itself evaluates.
    pub fn term(&self) -> Option<&Term> {
        match self {
            Stmt::Declare(_, term) | Stmt::Store { value: term, .. } => Some(term),
            Stmt::If { condition, .. } | Stmt::While { condition, .. } => Some(condition),
            Stmt::For(_) => None,
        }
    }

    pub fn blocks(&self) -> Vec<&[Stmt]> {
        match self {
            Stmt::Declare(..) | Stmt::Store { .. } => Vec::new(),
            Stmt::For(For { body, .. }) | Stmt::While { body, .. } => vec![body],
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
        }
    }

    /// Whether `test` holds of it or of a statement inside it.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().into_iter().flatten().any(|inner| inner.any(test))
    }

    pub fn stores_to(&self, symbol: &Symbol) -> bool {
        self.any(&|stmt| matches!(stmt, Stmt::Store { target, .. } if target.symbol == *symbol))
    }

    /// Whether it reads the variable or stores to it.
    pub fn mentions(&self, symbol: &Symbol) -> bool {
        self.any(&|stmt| {
            stmt.term().is_some_and(|term| term.mentions(symbol))
                || matches!(stmt, Stmt::Store { target, position, .. }
                    if target.symbol == *symbol || position.iter().any(|index| index.mentions(symbol)))
        })
    }

    fn term_mut(&mut self) -> Option<&mut Term> {
        match self {
            Stmt::Declare(_, term) | Stmt::Store { value: term, .. } => Some(term),
            Stmt::If { condition, .. } | Stmt::While { condition, .. } => Some(condition),
            Stmt::For(_) => None,
        }
    }

    fn has_loop(&self) -> bool {
        self.any(&|stmt| {
            matches!(stmt, Stmt::For(_) | Stmt::While { .. }) || stmt.term().is_some_and(has_loop)
        })
    }

    #[must_use]
    fn map_blocks(mut self, mut change: impl FnMut(Vec<Stmt>) -> Vec<Stmt>) -> Self {
        let blocks = match &mut self {
            Stmt::Declare(..) | Stmt::Store { .. } => Vec::new(),
            Stmt::For(For { body, .. }) | Stmt::While { body, .. } => vec![body],
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
        };
        blocks.into_iter().for_each(|block| *block = change(std::mem::take(block)));
        self
    }

    /// Puts `value` for `var` wherever that is read. If `value` is a variable, it also takes the stores.
    #[must_use]
    fn substitute(mut self, var: &Var, value: &Term) -> Self {
        if let Stmt::Store { target, .. } = &mut self
            && let Some(symbol) = value.as_var().filter(|_| target == var)
        {
            target.symbol = symbol.clone();
        }
        if let Some(term) = self.term_mut() {
            *term = term.substitute(var, value);
        }
        self.map_blocks(|block| block.into_iter().map(|stmt| stmt.substitute(var, value)).collect())
    }
}

impl For {
    fn with_body(&self, body: Vec<Stmt>) -> Self {
        Self { over: self.over.clone(), grouping: self.grouping, body }
    }

    fn index(&self) -> &Symbol {
        &self.over.var.symbol
    }
}

/// The variables from outside the block that it stores to, in order.
pub fn written(block: &[Stmt]) -> Vec<Var> {
    let (mut found, mut declared) = (Vec::new(), Vec::new());
    for stmt in block {
        let targets = match stmt {
            Stmt::Declare(var, _) => {
                declared.push(var);
                continue;
            }
            Stmt::Store { target, .. } => vec![target.clone()],
            _ => stmt.blocks().into_iter().flat_map(written).collect(),
        };
        for target in targets {
            if !found.contains(&target) && !declared.contains(&&target) {
                found.push(target);
            }
        }
    }
    found
}

/// The block with each access to `from` going to `to`, at the indices that `moved` gives, if it gives any.
fn redirect(block: Vec<Stmt>, from: &Var, to: &Var, moved: &dyn Fn(&[Nat]) -> Option<Vec<Nat>>) -> Vec<Stmt> {
    let redirected = |mut stmt: Stmt| {
        if let Stmt::Store { target, position, .. } = &mut stmt
            && let Some(new) = (target == from).then(|| moved(position)).flatten()
        {
            (*target, *position) = (to.clone(), new);
        }
        if let Some(term) = stmt.term_mut() {
            let new = map_reads(term, &from.symbol, &Facts::default(), &mut |read, whole| {
                Some(moved(&read.indices).map_or(whole.clone(), |indices| to.term().at(&indices)))
            });
            *term = new.expect("every read has an answer");
        }
        stmt.map_blocks(|inner| redirect(inner, from, to, moved))
    };
    block.into_iter().map(redirected).collect()
}

/// The guard around all of a block, and the statements under it.
fn under_guard(block: &[Stmt]) -> (Vec<Nat>, &[Stmt]) {
    if let [Stmt::If { condition, then, otherwise }] = block
        && let Some(guard) = condition.as_guard().filter(|_| otherwise.is_empty())
    {
        let (more, inner) = under_guard(then);
        return ([guard, more].concat(), inner);
    }
    (Vec::new(), block)
}

/// The terms as nested pairs. There must be at least one.
pub fn tuple(parts: impl DoubleEndedIterator<Item = Term>) -> Term {
    parts.rev().reduce(|rest, first| Term::prim(Prim::Pair, [first, rest])).expect("a tuple has a part")
}

/// Part `which` of a [`tuple`] of `count`.
fn component(whole: &Term, which: usize, count: usize) -> Term {
    let rest = (0..which).fold(whole.clone(), |rest, _| Term::prim(Prim::Snd, [rest]));
    if which + 1 == count { rest } else { Term::prim(Prim::Fst, [rest]) }
}

fn has_loop(term: &Term) -> bool {
    term.contains(&is_loop)
}
