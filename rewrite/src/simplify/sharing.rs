//! Which `let`s stay.
//!
//! A view computes nothing and is always inlined. A computed array that has no name moves into its
//! reader if no element is then computed twice. Everything else is kept, so work never grows. Nor does a
//! read move past an update of its array.

use rise::{Atom, Facts, Layout, Loop, Nat, NatOp, Nest, Node, Prim, Step, Symbol, Term, Type, Var};

use super::{MAX_COPIED_INDEX, as_nat, integers, simplify};
use crate::Context;
use crate::labels::is_named;
use crate::reads::{map_reads, reads};
use crate::terms::{bind, index_chain, is_constant, is_plain_nest};

/// A larger view is stored, since each use would copy it.
const MAX_VIEW_SIZE: u64 = 120;
/// An integer that is computed from indices in this few nodes is inlined, so that guards on it show.
const MAX_INDEX_ARITHMETIC: u64 = 8;
/// Arrays of up to this many constants are computed at compile time.
const MAX_TABLE: i64 = 256;

/// `let var = value in body`
pub(super) fn simplify_let(var: &Var, value: &Term, body: &Term, context: &Context) -> Term {
    if !body.mentions(&var.symbol) {
        return simplify(body, context);
    }
    // An inner `let` comes out first, so that its fate is decided with all of its readers in sight.
    if let Some(flat) = flatten(var, value, body) {
        return simplify(&flat, context);
    }
    let value = &simplify(value, context);
    if let Some(dissolved) = dissolve(var, value, body, context) {
        return dissolved;
    }
    let body = simplify(body, &context.with(context.facts.with_var(var)));
    if !body.mentions(&var.symbol) {
        return body;
    }
    if let Some(merged) = under_same_guard(var, value, &body) {
        return simplify(&merged, context);
    }
    let named = is_named(var.label());
    if body.as_var() == Some(&var.symbol) && !(named && var.ty.holds_array()) {
        return value.clone();
    }
    let moved = match Nest::open(value) {
        _ if named || reads_before_update(value, &body, context) => None,
        Some(nest) if is_plain_nest(value) => (1..=nest.loops.len())
            .rev()
            .find_map(|rank| move_to_reader(var, value, rank, &body, &[], &context.facts))
            .or_else(|| written_permuted(var, nest, &body)),
        _ if var.ty.holds_array() || matches!(var.ty, Type::Idx(_)) => None,
        _ => is_used_once_outside_loops(&var.symbol, &body).then(|| body.substitute(var, value)),
    };
    moved.map_or_else(|| Term::let_in(var, value.clone(), body), |term| simplify(&term, context))
}

/// `let x = if g then a else b in if g then c else d` as `if g then let x = a in c else let x = b in d`
fn under_same_guard(var: &Var, value: &Term, body: &Term) -> Option<Term> {
    let ((Prim::If, [guard, a, b]), (Prim::If, [same, c, d])) = (value.as_prim()?, body.as_prim()?) else {
        return None;
    };
    (guard == same && guard.as_guard().is_some() && !var.ty.holds_array()).then(|| {
        Term::if_else(
            guard.clone(),
            Term::let_in(var, a.clone(), c.clone()),
            Term::let_in(var, b.clone(), d.clone()),
        )
    })
}

/// The rules that need not see the body simplified.
fn dissolve(var: &Var, value: &Term, body: &Term, context: &Context) -> Option<Term> {
    let inline = |value: &Term| Some(simplify(&body.substitute(var, value), context));
    if let Type::Idx(_) = var.ty {
        let index = context.facts.simplify(as_nat(value)?.as_nat()?);
        let values = [(var.symbol.clone(), index.clone())];
        return (index.complexity() <= MAX_COPIED_INDEX)
            .then(|| simplify(&body.substitute_indices(&values), context));
    }
    let is_index = value.size() <= MAX_INDEX_ARITHMETIC && integers::unwrapped(value, context).is_some();
    let is_view = view_size(value).is_some_and(|size| size <= MAX_VIEW_SIZE);
    if is_index || (is_view && (var.ty.holds_array() || !reads_before_update(value, body, context))) {
        return inline(value);
    }
    if let Some(table) = table(value) {
        return inline(&table);
    }
    let opened = match value.as_prim()? {
        (Prim::Let, _) => flatten(var, value, body)?,
        (Prim::Pair, [a, b]) => {
            let label = |part: &str| {
                if is_named(var.label()) { format!("{}.{part}", var.label()) } else { var.label().into() }
            };
            bind(&label("fst"), a.clone(), |a| {
                bind(&label("snd"), b.clone(), |b| body.substitute(var, &Term::prim(Prim::Pair, [a, b])))
            })
        }
        (Prim::If, [condition, a, b])
            if var.ty.holds_array() && view_size(a)? + view_size(b)? + 2 <= MAX_VIEW_SIZE =>
        {
            bind("_condition", condition.clone(), |c| {
                body.substitute(var, &Term::if_else(c, a.clone(), b.clone()))
            })
        }
        _ => return None,
    };
    Some(simplify(&opened, context))
}

/// `let x = (let y = a in b) in c` as `let y = a in let x = b in c`. A scalar keeps its own stages.
fn flatten(var: &Var, value: &Term, body: &Term) -> Option<Term> {
    let (inner, first, second) = var.ty.as_scalar().is_none().then(|| value.as_let())??;
    Some(Term::let_in(&inner, first.clone(), Term::let_in(var, second, body.clone())))
}

/// Whether `value` reads an array that `body` may update in place. Moved into `body`, it could keep the
/// old array alive, at the cost of a copy.
fn reads_before_update(value: &Term, body: &Term, context: &Context) -> bool {
    fn variables(term: &Term) -> Vec<&Symbol> {
        match term.as_prim() {
            Some((Prim::Pair | Prim::Fst | Prim::Snd | Prim::Index | Prim::If, args)) => {
                args.iter().filter(|arg| arg.ty().holds_array()).flat_map(variables).collect()
            }
            _ => term.as_var().into_iter().collect(),
        }
    }
    let has_update = |term: &Term| term.contains(&|prim| *prim == Prim::Update);
    if !value.contains(&|prim| *prim == Prim::Index) || !has_update(body) {
        return false;
    }
    let old = match body.as_prim() {
        Some((Prim::Update | Prim::Fold(..), [old, ..]) | (Prim::While, [_, _, old])) => variables(old),
        _ => Vec::new(),
    };
    let parts = body
        .open()
        .map_or(body.as_prim().map_or(Vec::new(), |(_, args)| args.to_vec()), |(_, body)| vec![body]);
    old.into_iter().any(|array| value.mentions(array) && !context.is_read_only(array))
        || parts.iter().any(|part| reads_before_update(value, part, context))
}

/// The size of a term that only selects and rearranges.
fn view_size(term: &Term) -> Option<u64> {
    if is_constant(term) || term.as_guard().is_some() {
        return Some(1);
    }
    let Node::Prim(prim, args) = term.node() else {
        return term.open().map_or(Some(1), |(_, body)| view_size(&body));
    };
    let selects = matches!(
        prim,
        Prim::Index | Prim::Pair | Prim::Fst | Prim::Snd | Prim::ClampIdx(_) | Prim::If | Prim::Let
    );
    if !selects && !is_plain_nest(term) {
        return None;
    }
    args.iter().try_fold(1, |size, arg| Some(size + view_size(arg)?))
}

fn table(value: &Term) -> Option<Term> {
    let [leaf] = value.ty().leaves().try_into().ok()?;
    let is_small = leaf.length().as_constant().is_some_and(|length| (1..=MAX_TABLE).contains(&length));
    (is_small && value.is_closed() && is_plain_nest(value))
        .then(|| rise::constant_value(value))?
        .filter(is_constant)
}

pub(crate) fn is_used_once_outside_loops(symbol: &Symbol, term: &Term) -> bool {
    let Some((prim, args)) = term.as_prim() else { return term.as_var().is_some() };
    let mut users = args.iter().filter(|arg| arg.mentions(symbol));
    match (users.next(), users.next()) {
        (Some(only), None) => match only.open() {
            Some((_, body)) => *prim == Prim::Let && is_used_once_outside_loops(symbol, &body),
            None => is_used_once_outside_loops(symbol, only),
        },
        _ => false,
    }
}

/// Computes `value[p]` at the outermost place in `term` where all reads of `var` agree on their first
/// `rank` indices `p`. Each of the `loops` passed on the way must follow from `p`.
fn move_to_reader(
    var: &Var,
    value: &Term,
    rank: usize,
    term: &Term,
    loops: &[Var],
    facts: &Facts,
) -> Option<Term> {
    if let Some((index, body)) = term.open() {
        let loops = [loops, std::slice::from_ref(&index)].concat();
        return Some(Term::lambda(
            &index,
            move_to_reader(var, value, rank, &body, &loops, &facts.with_var(&index))?,
        ));
    }
    let all = reads(term, &var.symbol, facts);
    let position = all.first()?.indices.get(..rank)?;
    if all.iter().any(|read| read.indices.get(..rank) != Some(position)) {
        return None;
    }
    if !position.iter().any(|index| all[0].varies(index)) {
        let part = Var::fresh(var.label(), var.ty.element(rank)?.clone());
        let rest =
            map_reads(term, &var.symbol, facts, &mut |read, _| Some(part.term().at(&read.indices[rank..])))?;
        return determines(position, loops, facts).then(|| Term::let_in(&part, value.at(position), rest));
    }
    if let Some((inner, first, body)) = term.as_let().filter(|(_, first, _)| !first.mentions(&var.symbol)) {
        let body = move_to_reader(var, value, rank, &body, loops, &facts.with_var(&inner))?;
        return Some(Term::let_in(&inner, first.clone(), body));
    }
    let term =
        Nest::open(term).filter(|nest| nest.loops.len() > 1).map_or(term.clone(), |nest| nest.cut(1).close());
    if let Some((Prim::While, _)) = term.as_prim() {
        return None;
    }
    let child = |child: &Term, facts: &Facts| match child.mentions(&var.symbol) {
        true => move_to_reader(var, value, rank, child, loops, facts).ok_or(()),
        false => Ok(child.clone()),
    };
    term.try_map_with_facts(facts, child).ok()
}

/// `let t = nest in transpose(t)` as the same nest with another layout, so that nothing is copied.
fn written_permuted(var: &Var, nest: Nest, body: &Term) -> Option<Term> {
    let copy = Nest::open(body).filter(|_| is_plain_nest(body))?;
    let ((array, indices), shape) = (index_chain(&copy.body), var.ty.shape());
    (array.as_var() == Some(&var.symbol) && indices.len() == copy.loops.len()).then_some(())?;
    let source = |over: &Loop| {
        indices.iter().position(|index| *index == over.index()).filter(|dim| shape[*dim] == *over.extent())
    };
    let layout = Layout::new([Step::Permute(copy.loops.iter().map(source).collect::<Option<_>>()?)]);
    Some(Nest { layout, ..nest }.close())
}

/// Whether no two iterations of the loops give the same position.
fn determines(position: &[Nat], loops: &[Var], facts: &Facts) -> bool {
    let mut known = position.to_vec();
    for remainder in position {
        if let Some(Atom::Binary(NatOp::Mod, _, divisor)) = remainder.as_atom() {
            known.extend(position.iter().map(|quotient| facts.simplify(&(quotient * divisor + remainder))));
        }
    }
    let repeats = |var: &&Var| matches!(&var.ty, Type::Idx(extent) if !extent.is(1));
    let mut open: Vec<&Symbol> = loops.iter().filter(repeats).map(|var| &var.symbol).collect();
    // `value` fixes an index if it is `step * index + rest`, where what is still open moves `rest` by
    // less than a step.
    let fixes = |value: &Nat, index: &Symbol, open: &[&Symbol]| {
        value.linear_in(index).is_some_and(|(step, rest)| {
            let moving = &rest - rest.substitute(&|symbol| open.contains(&symbol).then(|| 0.into()));
            !open.iter().any(|other| step.mentions(other))
                && (facts.proves_in_range(&moving, &step) || facts.proves_in_range(&-&moving, &-&step))
        })
    };
    while let Some(at) = open.iter().position(|index| known.iter().any(|value| fixes(value, index, &open))) {
        open.remove(at);
    }
    open.is_empty()
}
