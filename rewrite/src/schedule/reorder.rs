//! Changing the order of loops, by exchanging neighbours.
//!
//! ```text
//! interchange  nest(i, j => e)                  = transpose(nest(j, i => e))
//! lift         nest(i => fold(z, k, a => s))    = fold(nest(i => z), k, A => nest(i => s[a := A[i]]))
//! swap         fold(z, j, a => fold(a, k => s)) = fold(z, k, a => fold(a, j => s))
//! hoist        nest(i => let t = x in e)        = let t = x in nest(i => e)
//! fission      nest(i => let t = x in e)        = let T = nest(i => x) in nest(i => e[t := T[i]])
//! ```
//!
//! `swap` needs an associative and commutative operator, and `hoist` an `x` without `i`. `lift` is also
//! used from right to left, where each element of the step reads only its own part of `A`.

use std::collections::HashSet;

use rise::{Fold, Layout, Loop, Mode, Nat, Nest, Prim, Step, Term, Type, Var};

use super::operator::Operator;
use super::split::directly_inside;
use crate::labels::{Namer, is_named, outermost_loops};
use crate::outline::{Item, all_items, loop_paths, outline};
use crate::reads::map_reads;
use crate::terms::{bind, may_not_end, stored, tabulate, to_mem, unschedule};
use crate::{Context, Rewritten, refuse, simplify};

/// No order of loops takes this many rounds to reach.
const MAX_ROUNDS: usize = 1000;

/// Puts the named loops in this order, outermost first. Loops between them keep their places.
pub fn reorder(term: &Term, names: &[&str], context: &Context) -> Rewritten {
    if let Some(twice) =
        names.iter().enumerate().find_map(|(at, name)| names[..at].contains(name).then_some(name))
    {
        refuse!("`{twice}` is listed twice");
    }
    let holds_all = |path: &Vec<String>| names.iter().all(|name| path.iter().any(|own| own == name));
    // A shorter path, such as the one that fills an accumulator, lacks some of the loops in between.
    let Some(mut order) = loop_paths(term).into_iter().filter(holds_all).rev().max_by_key(Vec::len) else {
        refuse!("the loops are not all inside one another");
    };
    for (slot, name) in order.iter_mut().filter(|own| names.contains(&own.as_str())).zip(names) {
        *slot = name.to_string();
    }
    let rank = |name: &str| order.iter().position(|own| own == name);
    exchange_all(term, &|outer, inner| rank(inner).is_some() && rank(inner) < rank(outer), context)
}

/// Moves a loop inside the loops that it holds, as far as those that become straight-line code.
pub fn sink(term: &Term, name: &str, context: &Context) -> Rewritten {
    fn is_expanded(item: &Item) -> bool {
        item.as_loop().is_none_or(|over| matches!(over.schedule.mode, Mode::Unrolled | Mode::Vector))
            && item.inside.iter().all(is_expanded)
    }
    let items = outline(term);
    let loops = all_items(&items).into_iter().filter(|item| item.as_loop().is_some() && !is_expanded(item));
    let rolled: HashSet<&str> = loops.map(|item| item.name.as_str()).collect();
    exchange_all(term, &|outer, inner| outer == name && inner != name && rolled.contains(inner), context)
}

/// Says of a loop and one directly inside it whether they should change places.
type Misplaced<'a> = &'a dyn Fn(&str, &str) -> bool;

fn exchange_all(term: &Term, misplaced: Misplaced, context: &Context) -> Rewritten {
    let (mut term, mut earlier) = (term.clone(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        let mut round = Round { misplaced, namer: Namer::new(&term), changed: false };
        let next = round.everywhere(&term, context)?;
        if !round.changed {
            return Ok(term);
        }
        earlier.push(std::mem::replace(&mut term, simplify(&next, context)));
        if earlier.contains(&term) {
            refuse!("not every copy of the loops can take that order");
        }
    }
    refuse!("the loops did not reach that order in {MAX_ROUNDS} exchanges")
}

struct Round<'a> {
    misplaced: Misplaced<'a>,
    namer: Namer<'a>,
    changed: bool,
}

impl Round<'_> {
    /// Takes one step at each innermost place that needs one.
    fn everywhere(&mut self, term: &Term, context: &Context) -> Rewritten {
        let new = context.try_map(term, |child, context| self.everywhere(child, context))?;
        if !new.is_same_object(term) {
            return Ok(new);
        }
        let stepped = match (Nest::open(term), Fold::open(term)) {
            (Some(nest), _) => self.in_nest(nest)?,
            (_, Some(fold)) => self.in_fold(fold, context)?,
            _ => None,
        };
        self.changed |= stepped.is_some();
        Ok(stepped.unwrap_or(new))
    }

    /// The first loop of `body` that belongs outside `outer`.
    fn intruder(&self, outer: &Loop, body: &Term) -> Option<String> {
        outermost_loops(body).into_iter().find(|inner| (self.misplaced)(outer.name(), inner))
    }

    fn in_nest(&mut self, mut nest: Nest) -> Rewritten<Option<Term>> {
        if let Some(at) =
            nest.loops.windows(2).position(|both| (self.misplaced)(both[0].name(), both[1].name()))
        {
            nest.loops.swap(at, at + 1);
            let back = Layout::new([Step::Permute((0..at).chain([at + 1, at]).collect())]);
            return Ok(Some(Nest { layout: back.then(&nest.layout), ..nest }.close()));
        }
        let Some(over) = nest.loops.pop() else { return Ok(None) };
        let Some(inner) = self.intruder(&over, &nest.body) else { return Ok(None) };
        Ok(Some(Nest { body: self.push_in(&over, &nest.body, &inner)?, ..nest }.close()))
    }

    /// `nest(over => body)`, with the loop one step nearer to the inside of `inner`.
    fn push_in(&mut self, over: &Loop, body: &Term, inner: &str) -> Rewritten {
        let (name, index) = (over.name(), &over.var.symbol);
        if let Some(fold) = Fold::open(body).filter(|fold| fold.over.name() == inner) {
            return Ok(lift(over, fold));
        }
        if let Some((var, value, rest)) = body.as_let() {
            let label = if is_named(var.label()) {
                var.label().into()
            } else {
                self.namer.unique(&format!("{inner}.input"))
            };
            return distribute(over, &label, &var, value, &rest);
        }
        match body.as_prim() {
            Some((Prim::If, [condition, a, b])) if !condition.mentions(index) => {
                Ok(Term::if_else(condition.clone(), around(over, a), around(over, b)))
            }
            Some((Prim::If, _)) => refuse!("`{inner}` is under a condition that changes with `{name}`"),
            Some((prim @ (Prim::ToMem(_) | Prim::Stream), [value])) => {
                Ok(Term::prim(prim.clone(), [around(over, value)]))
            }
            Some((Prim::Window { .. } | Prim::While, _)) | None => {
                refuse!("`{inner}` is in a `while` or a sliding window, which `{name}` cannot enter")
            }
            Some((Prim::Combine(_), [f, ..])) if f.binds(inner) => {
                refuse!("`{inner}` is in a declared operator, which `{name}` cannot enter")
            }
            Some(_) => {
                let (result, value, rest) = name_operand(body, inner);
                distribute(over, &self.namer.unique(&format!("{inner}.result")), &result, &value, &rest)
            }
        }
    }

    fn in_fold(&mut self, mut fold: Fold, context: &Context) -> Rewritten<Option<Term>> {
        let Some(inner) = self.intruder(&fold.over, &fold.step) else { return Ok(None) };
        let name = fold.over.name().to_string();
        if fold.keeps_all {
            refuse!("`{name}` is a scan, which cannot move inside `{inner}`");
        }
        fold.step = guard_inside(&fold.step, &fold.acc);
        if let Some(next) = directly_inside(&fold).filter(|next| next.over.name() == inner) {
            Operator::of(&fold, context)?;
            let step = Fold { over: fold.over.clone(), ..next.clone() }.close();
            return Ok(Some(Fold { over: next.over, step, ..fold }.close()));
        }
        match Nest::open(&fold.step)
            .filter(|nest| nest.loops.first().is_some_and(|first| first.name() == inner))
        {
            Some(nest) => lower(fold, nest, context).map(Some),
            None => refuse!(
                "each step of fold `{name}` does more than run `{inner}`, so the two cannot change places"
            ),
        }
    }
}

/// A variable, the operand of `term` that holds loop `inner`, and `term` with the one for the other.
fn name_operand(term: &Term, inner: &str) -> (Var, Term, Term) {
    let (prim, args) = term.as_prim().expect("a term with operands");
    let holds_inner = |arg: &Term| outermost_loops(arg).iter().any(|own| own == inner);
    let (mut args, at) = (args.to_vec(), args.iter().position(holds_inner).expect("the loop is in the term"));
    let (result, value, rest) = match args[at].as_prim() {
        Some((Prim::Op(_), _)) => name_operand(&args[at], inner),
        _ => {
            let result = Var::fresh("_", args[at].ty().clone());
            (result.clone(), args[at].clone(), result.term())
        }
    };
    args[at] = rest;
    (result, value, Term::prim(prim.clone(), args))
}

/// `nest(over => body)`, with a loop of its own.
fn around(over: &Loop, body: &Term) -> Term {
    tabulate(over.copy(), |index| body.substitute_indices(&[(over.var.symbol.clone(), index)]))
}

/// Hoisting or fission of `nest(over => let var = value in rest)`.
fn distribute(over: &Loop, label: &str, var: &Var, value: &Term, rest: &Term) -> Rewritten {
    // A loop that never runs must not start a `while`.
    if !value.mentions(&over.var.symbol) && !may_not_end(value) {
        return Ok(Term::let_in(var, value.clone(), around(over, rest)));
    }
    if let Type::Idx(_) = var.ty {
        refuse!("an index that is computed in `{}` is in the way", over.name());
    }
    if let Some((Prim::Window { .. }, _)) = value.as_prim() {
        refuse!("`{label}` slides along `{}`: order the loops first", over.name());
    }
    Ok(bind(label, to_mem(around(over, stored(value))), |all| {
        around(over, &rest.substitute(var, &all.at(&[over.index()])))
    }))
}

fn lift(over: &Loop, fold: Fold) -> Term {
    let acc = Var::fresh(fold.acc.label(), Type::array(over.extent(), fold.acc.ty.clone()));
    let step = around(over, &Term::let_in(&fold.acc, acc.term().at(&[over.index()]), fold.step));
    let lifted = Fold { init: around(over, &fold.init), acc, step, ..fold }.close();
    let layout = if fold.keeps_all { Layout::new([Step::Permute(vec![1, 0])]) } else { Layout::default() };
    Nest { loops: Vec::new(), layout, body: lifted }.close()
}

/// The inverse of [`lift`], for the first loop of the step.
fn lower(fold: Fold, nest: Nest, context: &Context) -> Rewritten {
    let source = nest.source_shape();
    let rank = nest.loops.len().max(nest.layout.source_rank());
    let mut inner: Vec<Loop> = nest.loops[1..].iter().map(Loop::copy).collect();
    inner.extend(
        source[nest.loops.len()..rank]
            .iter()
            .map(|extent| Loop::new(&format!("{}.start", fold.over.name()), extent)),
    );
    let nest = nest.cut(1);
    let over = &nest.loops[0];

    let position: Vec<Nat> = [over].into_iter().chain(&inner).map(Loop::index).collect();
    let (target, crops) = nest.layout.target(&source, &position);
    let init = Nest::open(&fold.init).map_or(fold.init.clone(), |init| unschedule(&init, "_").close());
    let own = Var::fresh(fold.acc.label(), nest.body.ty().clone());
    let facts = context.facts.with_var(&fold.over.var).with_var(&over.var);
    let step = map_reads(&nest.body, &fold.acc.symbol, &facts, &mut |read, _| {
        (read.indices.len() >= nest.layout.shape(&source[..nest.layout.source_rank()]).len().max(1))
            .then_some(())?;
        let origin = nest.layout.origin(&source, &read.indices);
        read.facts.proves_eq(&origin[0], &over.index()).then(|| own.term().at(&origin[1..]))
    });
    let (name, inner_name) = (fold.over.name(), over.name());
    let Some(step) = step else {
        refuse!(
            "an iteration of `{inner_name}` reads what another one wrote in the previous step of `{name}`"
        );
    };
    let is_cheap =
        Nest::open(&fold.init).is_some() || crate::terms::index_chain(&fold.init).0.as_var().is_some();
    if !is_cheap || (!crops.is_empty() && may_not_end(&step)) {
        refuse!("fold `{name}` cannot be started separately for each iteration of `{inner_name}`");
    }
    let body = Fold { init: Nest::plain(inner, init.at(&target)).close(), acc: own, step, ..fold }.close();
    Ok(Nest { body, ..nest }.close())
}

/// Moves the guard of a split fold's step into the loop that the step runs.
fn guard_inside(step: &Term, acc: &Var) -> Term {
    let Some((Prim::If, [condition, then, otherwise])) = step.as_prim() else { return step.clone() };
    if otherwise.as_var() != Some(&acc.symbol)
        || condition.as_guard().is_none()
        || condition.mentions(&acc.symbol)
    {
        return step.clone();
    }
    let then = guard_inside(then, acc);
    if let Some(fold) =
        Fold::open(&then).filter(|fold| fold.init.as_var() == Some(&acc.symbol) && !fold.keeps_all)
    {
        return Fold { step: Term::if_else(condition.clone(), fold.step.clone(), fold.acc.term()), ..fold }
            .close();
    }
    match Nest::open(&then).filter(|nest| nest.layout.source_rank() <= nest.loops.len()) {
        Some(nest) => {
            let position: Vec<Nat> = nest.loops.iter().map(Loop::index).collect();
            let old = otherwise.at(&nest.layout.target(&nest.source_shape(), &position).0);
            Nest { body: Term::if_else(condition.clone(), nest.body.clone(), old), ..nest }.close()
        }
        None => step.clone(),
    }
}
