//! Typed matching of a rule's left side, up to the names of bound variables.
//!
//! The rigid part of a pattern is matched first. A call `f(a, b)` of a parameter waits until then, and
//! `f` becomes what is left of the term once `a` and `b` are taken out of it. Sizes only give
//! equations here, which [`super::sizes`] solves.

use std::collections::HashMap;

use rise::{Nat, Node, Prim, Symbol, Term, Type, Var, constant_value};

use super::lets::{is_transparent, is_written_out, restore};
use super::walk::{call, without_sizes};
use crate::labels::{is_named, unnamed};
use crate::terms::may_not_end;

/// How many parts of a term are tried as the `g(x)` of a pattern `f(g(x))`.
const MAX_CANDIDATES: usize = 256;

/// What makes a pattern equal to a term.
#[derive(Clone, Default)]
pub(super) struct Match {
    /// The value of each parameter. None mentions a variable that the pattern binds.
    pub terms: HashMap<Symbol, Term>,
    pub types: HashMap<Symbol, Type>,
    /// A size of the pattern, and the size of the term that it must equal.
    pub equations: Vec<(Nat, Nat)>,
    /// The `let`s that were looked through and must go around the result, outermost first.
    pub lets: Vec<(Var, Term)>,
    /// The term's label for each binder that has a name in the pattern.
    pub labels: HashMap<String, String>,
}

pub(super) fn matches(params: &[Var], pattern: &Term, term: &Term) -> Option<Match> {
    let mut matcher = Matcher { params, found: Match::default(), calls: Vec::new() };
    matcher.rigid(pattern, term, &Scope::default())?;
    Some(matcher.settled()?.found)
}

#[derive(Clone)]
struct Matcher<'r> {
    params: &'r [Var],
    found: Match,
    /// The calls of parameters that are still to be matched, each with its term.
    calls: Vec<(Term, Term, Scope)>,
}

/// What lies between the root and the place that is being matched.
#[derive(Clone, Default)]
struct Scope {
    /// The pattern's variable and the term's, for each binder.
    bound: Vec<(Symbol, Var)>,
    /// The `let`s looked through that depend on those binders, each with the number of binders around it.
    lets: Vec<(Var, Term, usize)>,
    /// Whether the place may never be evaluated.
    guarded: bool,
}

impl Matcher<'_> {
    fn rigid(&mut self, pattern: &Term, term: &Term, scope: &Scope) -> Option<()> {
        if let Some((param, arguments)) = call(pattern).filter(|(head, _)| self.param(head).is_some()) {
            if !arguments.is_empty() {
                self.calls.push((pattern.clone(), term.clone(), scope.clone()));
                return Some(());
            }
            let value = scope.close(term).filter(|value| !(scope.guarded && may_not_end(value)))?;
            return self.assign(param, value, scope);
        }
        if is_written_out(pattern) {
            let closed = || Some(self.with_lets(&scope.close(term)?));
            return (pattern == term || pattern.ty() == term.ty() && constant_value(&closed()?)? == *pattern)
                .then_some(());
        }
        match (pattern.node(), term.node()) {
            (Node::Var(ours), Node::Var(theirs)) if scope.var(ours)?.symbol == *theirs => Some(()),
            (Node::Nat(ours), Node::Nat(theirs)) => {
                let ours = ours.substitute(&|symbol| scope.var(symbol).map(Var::nat));
                self.found.equations.push((ours, theirs.clone()));
                Some(())
            }
            (Node::Lambda(_), Node::Lambda(_)) => self.function(pattern, term, scope),
            (Node::Prim(ours, patterns), Node::Prim(theirs, terms))
                if std::mem::discriminant(ours) == std::mem::discriminant(theirs) =>
            {
                (without_sizes(ours) == without_sizes(theirs) && patterns.len() == terms.len())
                    .then_some(())?;
                self.found.equations.extend(ours.sizes().into_iter().zip(theirs.sizes()));
                let branch = (*ours == Prim::If).then(|| Scope { guarded: true, ..scope.clone() });
                patterns.iter().zip(terms).enumerate().try_for_each(|(position, (pattern, term))| {
                    self.rigid(pattern, term, branch.as_ref().filter(|_| position > 0).unwrap_or(scope))
                })
            }
            (_, Node::Var(symbol)) => self.rigid(pattern, &self.definition(symbol, scope)?, scope),
            _ => self.through_let(pattern, term, scope),
        }
    }

    fn function(&mut self, pattern: &Term, term: &Term, scope: &Scope) -> Option<()> {
        let ((ours, pattern), (theirs, term)) = (pattern.open()?, term.open()?);
        self.unify(&ours.ty, &theirs.ty)?;
        if is_named(ours.label()) {
            self.found.labels.insert(ours.label().into(), theirs.label().into());
        }
        let mut scope = Scope { guarded: true, ..scope.clone() };
        scope.bound.push((ours.symbol, theirs));
        self.rigid(&pattern, &term, &scope)
    }

    fn through_let(&mut self, pattern: &Term, term: &Term, scope: &Scope) -> Option<()> {
        let (var, value, body) =
            term.as_let().filter(|(var, value, body)| is_transparent(var, value, body))?;
        let mut scope = scope.clone();
        if scope.is_needed_by(value) {
            scope.lets.push((var, value.clone(), scope.bound.len()));
        } else {
            self.found.lets.push((var, value.clone()));
        }
        self.rigid(pattern, &body, &scope)
    }

    /// Matches the waiting calls. Those on bound variables alone have one solution, and go first.
    fn settled(mut self) -> Option<Self> {
        let mut calls = std::mem::take(&mut self.calls);
        calls.sort_by_key(|(pattern, _, scope)| {
            let is_bound = |argument: &&Term| argument.as_var().is_some_and(|var| scope.var(var).is_some());
            !call(pattern).is_some_and(|(_, arguments)| arguments.iter().all(is_bound))
        });
        calls.iter().try_fold(self, |matcher, (pattern, term, scope)| {
            let (function, arguments) = call(pattern)?;
            matcher.solve_call(function, &arguments, &[], &scope.close(term)?, scope)
        })
    }

    /// Finds values for the remaining `arguments`, and then the function that makes `body` of them.
    fn solve_call(
        mut self,
        function: &Symbol,
        arguments: &[&Term],
        values: &[Term],
        body: &Term,
        scope: &Scope,
    ) -> Option<Self> {
        let Some((argument, rest)) = arguments.split_first() else {
            self.assign(function, abstracted(body, values, scope), scope)?;
            return Some(self);
        };
        let next = |matcher: Self, value: &Term| {
            matcher.solve_call(function, rest, &[values, std::slice::from_ref(value)].concat(), body, scope)
        };
        if let Some(value) = self.determined(argument, scope) {
            return next(self, &value);
        }
        let mut candidates = Vec::new();
        proper_parts(body, &mut scope.bound.iter().map(|(_, var)| var.clone()).collect(), 0, &mut candidates);
        candidates.iter().find_map(|candidate| {
            let mut matcher = self.clone();
            matcher.rigid(argument, candidate, scope)?;
            next(matcher.settled()?, candidate)
        })
    }

    /// The term that a pattern such as `fst(x)` stands for, if nothing in it is left to find.
    fn determined(&self, pattern: &Term, scope: &Scope) -> Option<Term> {
        match pattern.node() {
            Node::Var(symbol) => {
                scope.var(symbol).map(Var::term).or_else(|| self.found.terms.get(symbol).cloned())
            }
            Node::Literal(_) => Some(pattern.clone()),
            Node::Prim(prim, args) if *prim != Prim::Apply && prim.sizes().is_empty() => {
                let args = args.iter().map(|arg| self.determined(arg, scope));
                Term::try_prim(prim.clone(), args.collect::<Option<_>>()?)
            }
            _ => None,
        }
    }

    fn assign(&mut self, param: &Symbol, value: Term, scope: &Scope) -> Option<()> {
        (!scope.is_needed_by(&value)).then_some(())?;
        if let Some(earlier) = self.found.terms.get(param) {
            let unfolded = |term: &Term| {
                let steps = std::iter::successors(Some(term.clone()), |term| {
                    self.definition(term.as_var()?, &Scope::default())
                });
                steps.last()
            };
            return (unfolded(earlier) == unfolded(&value)).then_some(());
        }
        self.unify(&self.param(param)?.ty.clone(), value.ty())?;
        self.found.terms.insert(param.clone(), value);
        Some(())
    }

    fn unify(&mut self, pattern: &Type, ty: &Type) -> Option<()> {
        match (pattern, ty) {
            (Type::Var(var), _) => match self.found.types.get(var) {
                Some(earlier) => self.unify(&earlier.clone(), ty),
                None => ty.is_data().then(|| drop(self.found.types.insert(var.clone(), ty.clone()))),
            },
            (Type::Idx(m), Type::Idx(n)) => {
                self.found.equations.push((m.clone(), n.clone()));
                Some(())
            }
            (Type::Array(m, s), Type::Array(n, t)) | (Type::Vec(m, s), Type::Vec(n, t)) => {
                self.found.equations.push((m.clone(), n.clone()));
                self.unify(s, t)
            }
            (Type::Tuple(a, b), Type::Tuple(c, d)) | (Type::Function(a, b), Type::Function(c, d)) => {
                self.unify(a, c).and_then(|()| self.unify(b, d))
            }
            _ => (pattern == ty).then_some(()),
        }
    }

    fn param(&self, symbol: &Symbol) -> Option<&Var> {
        self.params.iter().find(|param| param.symbol == *symbol)
    }

    /// The value of a `let` that has been looked through.
    fn definition(&self, symbol: &Symbol, scope: &Scope) -> Option<Term> {
        let outer = self.found.lets.iter().map(|(var, value)| (var, value));
        let mut lets = outer.chain(scope.lets.iter().map(|(var, value, _)| (var, value)));
        lets.find(|(var, _)| var.symbol == *symbol).map(|(_, value)| value.clone())
    }

    fn with_lets(&self, term: &Term) -> Term {
        self.found.lets.iter().rfold(term.clone(), |body, (var, value)| restore(var, value, &body))
    }
}

impl Scope {
    fn var(&self, ours: &Symbol) -> Option<&Var> {
        self.bound.iter().find(|(symbol, _)| symbol == ours).map(|(_, var)| var)
    }

    fn is_needed_by(&self, term: &Term) -> bool {
        let mut vars = self.bound.iter().map(|(_, var)| var).chain(self.lets.iter().map(|(var, ..)| var));
        vars.any(|var| term.mentions(&var.symbol))
    }

    /// The term inside the `let`s that it needs, unless that would move a loop into another.
    fn close(&self, term: &Term) -> Option<Term> {
        self.lets.iter().try_rfold(term.clone(), |body, (var, value, binders)| {
            let repeats_work = *binders < self.bound.len() && body.mentions(&var.symbol) && has_loop(value);
            (!repeats_work).then(|| restore(var, value, &body))
        })
    }
}

/// The function that gives `body` for `values`, and holds none of them itself.
fn abstracted(body: &Term, values: &[Term], scope: &Scope) -> Term {
    let (mut body, mut params) = (body.clone(), Vec::<Var>::new());
    for value in values {
        let source = scope.bound.iter().map(|(_, var)| var).rfind(|var| value.mentions(&var.symbol));
        params.push(match source {
            Some(var) if value.as_var().is_some() && !params.contains(var) => var.clone(),
            _ => {
                let label = source.map_or("_", Var::label);
                // A computed argument may get a loop of its own, which then keeps the name.
                let is_computed = value.contains(&|prim| !matches!(prim, Prim::Fst | Prim::Snd));
                let param =
                    Var::fresh(if is_computed { unnamed(label) } else { label.into() }, value.ty().clone());
                if source.is_none() || value.as_var().is_none() {
                    body = replaced(&body, value, &param.term());
                }
                param
            }
        });
    }
    params.iter().rfold(body, |body, param| Term::lambda(param, body))
}

fn replaced(term: &Term, old: &Term, new: &Term) -> Term {
    match () {
        () if term.size() < old.size() || term.as_nat().is_some() => term.clone(),
        () if term == old => new.clone(),
        () => term.map_children(|child, _| replaced(child, old, new)),
    }
}

/// The data inside the term that could be computed before it, outer parts first. `vars` holds the
/// variables of the pattern's binders, and after them `inner` that the term binds itself.
fn proper_parts(term: &Term, vars: &mut Vec<Var>, inner: usize, found: &mut Vec<Term>) {
    if let Some((var, body)) = term.open() {
        vars.push(var);
        part(&body, vars, inner + 1, found);
        vars.pop();
    }
    term.as_prim().into_iter().flat_map(|(_, args)| args).for_each(|arg| part(arg, vars, inner, found));
}

fn part(term: &Term, vars: &mut Vec<Var>, inner: usize, found: &mut Vec<Term>) {
    if found.len() >= MAX_CANDIDATES || term.as_nat().is_some() {
        return;
    }
    let escapes = vars[vars.len() - inner..].iter().any(|var| term.mentions(&var.symbol));
    let is_bound = vars.iter().any(|var| term.as_var() == Some(&var.symbol));
    if term.ty().is_data() && !escapes && !is_bound && !may_not_end(term) {
        found.push(term.clone());
    }
    proper_parts(term, vars, inner, found);
}

fn has_loop(term: &Term) -> bool {
    use Prim::*;
    term.contains(&|prim| {
        matches!(prim, Map(_) | Generate(_) | Reduce(_) | Scan(_) | Iterate(_) | While | ReduceByIndex)
            || matches!(prim, Nest(..) | Fold(..) | FoldAll(..) | ToMem(_) | Update)
    })
}
