//! Nests and folds with their binders opened, for taking apart and putting together.

use crate::{Facts, Grouping, Layout, Mode, Nat, Prim, Schedule, Term, Type, Var};

#[derive(Clone, Debug)]
pub struct Loop {
    /// Of type `Idx[extent]`. Its label is the loop's name.
    pub var: Var,
    pub schedule: Schedule,
}

/// An opened [`Prim::Nest`].
#[derive(Clone, Debug)]
pub struct Nest {
    pub loops: Vec<Loop>,
    pub layout: Layout,
    pub body: Term,
}

/// An opened [`Prim::Fold`] or [`Prim::FoldAll`].
#[derive(Clone, Debug)]
pub struct Fold {
    pub over: Loop,
    pub grouping: Grouping,
    /// Whether the result is the array of all accumulators, and not the last.
    pub keeps_all: bool,
    pub init: Term,
    pub acc: Var,
    pub step: Term,
}

impl Loop {
    pub fn new(name: &str, extent: impl Into<Nat>) -> Self {
        Self { var: Var::fresh(name, Type::Idx(extent.into())), schedule: Schedule::default() }
    }

    #[must_use]
    pub fn in_mode(mut self, mode: Mode) -> Self {
        self.schedule.mode = mode;
        self
    }

    /// A loop like this one, with a variable of its own.
    #[must_use]
    pub fn copy(&self) -> Self {
        Self { schedule: self.schedule, ..Self::new(self.name(), self.extent()) }
    }

    pub fn name(&self) -> &str {
        self.var.label()
    }

    pub fn extent(&self) -> &Nat {
        let Type::Idx(extent) = &self.var.ty else { unreachable!("a loop variable is an index") };
        extent
    }

    pub fn index(&self) -> Nat {
        self.var.nat()
    }
}

impl Nest {
    /// The nest with the identity layout.
    pub fn plain(loops: Vec<Loop>, body: Term) -> Self {
        Self { loops, layout: Layout::default(), body }
    }

    pub fn open(term: &Term) -> Option<Self> {
        let (Prim::Nest(schedules, layout), [function]) = term.as_prim()? else { return None };
        let mut nest = Self { loops: Vec::new(), layout: layout.clone(), body: function.clone() };
        for &schedule in schedules {
            let (var, body) = nest.body.open()?;
            nest.loops.push(Loop { var, schedule });
            nest.body = body;
        }
        Some(nest)
    }

    /// The term. A nest with no loops and no layout is its body.
    pub fn close(self) -> Term {
        if self.loops.is_empty() && self.layout.is_identity() {
            return self.body;
        }
        let function = self.loops.iter().rfold(self.body, |body, each| Term::lambda(&each.var, body));
        Term::prim(Prim::Nest(self.loops.iter().map(|each| each.schedule).collect(), self.layout), [function])
    }

    /// The shape that the layout starts from: the loops' extents, then the body's dimensions.
    pub fn source_shape(&self) -> Vec<Nat> {
        self.loops.iter().map(|each| each.extent().clone()).chain(self.body.ty().shape()).collect()
    }

    /// The same array, with only the first `count` loops here and the others in the body.
    #[must_use]
    pub fn cut(mut self, count: usize) -> Self {
        let inner = self.loops.split_off(count);
        Self { body: Nest::plain(inner, self.body).close(), ..self }
    }
}

impl Fold {
    pub fn open(term: &Term) -> Option<Self> {
        let (prim @ (Prim::Fold(schedule, grouping) | Prim::FoldAll(schedule, grouping)), [init, function]) =
            term.as_prim()?
        else {
            return None;
        };
        let (var, function) = function.open()?;
        let (acc, step) = function.open()?;
        let (over, keeps_all) = (Loop { var, schedule: *schedule }, matches!(prim, Prim::FoldAll(..)));
        Some(Self { over, grouping: *grouping, keeps_all, init: init.clone(), acc, step })
    }

    pub fn close(self) -> Term {
        let prim = if self.keeps_all { Prim::FoldAll } else { Prim::Fold };
        let function = Term::lambda(&self.over.var, Term::lambda(&self.acc, self.step));
        Term::prim(prim(self.over.schedule, self.grouping), [self.init, function])
    }
}

impl Facts {
    /// These facts and what the type of `var` says about it.
    #[must_use]
    pub fn with_var(&self, var: &Var) -> Self {
        if let Type::Idx(extent) = &var.ty { self.with_index(&var.symbol, extent) } else { self.clone() }
    }

    /// These facts, inside `loops`.
    #[must_use]
    pub fn with_loops(&self, loops: &[Loop]) -> Self {
        loops.iter().fold(self.clone(), |facts, each| facts.with_var(&each.var))
    }
}
