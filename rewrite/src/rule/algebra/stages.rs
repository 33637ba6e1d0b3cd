//! Dissolving a stage in its readers: `let t = nest(i => e) in C[t[p]]  =  C[e[i := p]]`.

use rise::{FloatMode, Nat, Nest, Op, Prim, Symbol, Term, Var};

use super::product::Reduction;
use super::{has_fold, weights};
use crate::labels::is_new_stage;
use crate::reads::{Read, reads};
use crate::terms::{index_chain, is_plain_nest, may_not_end};
use crate::{Context, Rewritten, refuse, simplify};

/// The most nodes that the copies of a fused stage may have together.
const MAX_COPIES: u64 = 1000;
/// A stage that sums over more loops than this ends its chain, and the next one starts after it.
const MAX_EXPANDED: usize = 6;

/// Computes each element of a stage where it is read.
pub(super) fn fuse(term: &Term, context: &Context) -> Rewritten<Option<Term>> {
    let Some((var, value, body)) = term.as_let().filter(|(_, value, _)| is_elementwise(value)) else {
        return Ok(None);
    };
    let reads = reads(&body, &var.symbol, &context.facts);
    let is_once = |read: &Read| {
        read.inner.len() <= read.indices.len()
            && read.inner.iter().all(|range| read.indices.iter().any(|index| index.mentions(&range.index)))
    };
    match reads.as_slice() {
        [only] if is_once(only) => {}
        // Without a name, the stage moves to its reader and computes each element once.
        [first, ..] if is_once(first) && reads.iter().all(|read| read.indices == first.indices) => {
            let unnamed = |reader: &Term| {
                Term::prim(Prim::Let, [value.clone(), Term::labelled_lambda("_", &var, reader.clone())])
            };
            return Ok(Some(in_readers(&var, &body, &unnamed, context)));
        }
        _ if has_fold(value) => refuse!("the folds of `{}` would run more often", var.label()),
        _ if value.size() * reads.len() as u64 > MAX_COPIES => refuse!("the program would grow too much"),
        _ => {}
    }
    Ok(Some(dissolved(&var, value, &body, context)))
}

/// Dissolves the stages that are sums of products, where they are factors of a sum. The choice is between
/// those that are read at one place, and all of them. A product without a sum goes by itself.
pub(super) fn expand(term: &Term, choice: i64, context: &Context) -> Option<Term> {
    let expanded = |takes_shared: bool| {
        let expansion = Expansion { takes_shared, context };
        let new = match term.as_let() {
            Some((var, value, body)) if !expansion.takes(&var, &expansion.within(value), &body) => {
                return None;
            }
            Some((var, value, body)) if !has_fold(value) => dissolved(&var, value, &body, context),
            _ => expansion.within(term),
        };
        (!new.is_same_object(term)).then_some(new)
    };
    let mut ways: Vec<Term> = [false, true].into_iter().filter_map(expanded).collect();
    ways.dedup();
    ways.into_iter().nth(usize::try_from(choice).ok()?)
}

/// Computes the stages that depend on no input, and writes them out where they are read.
pub(super) fn fold_tables(term: &Term, context: &Context) -> Option<Term> {
    fn folded(term: &Term, context: &Context) -> Term {
        if let Some((var, value, body)) = term.as_let().filter(|(var, ..)| var.ty.holds_array())
            && let Some(table) = weights::evaluated(value)
        {
            let table = Term::written_out(&table.scalars().collect::<Vec<_>>(), table.shape());
            return folded(&dissolved(&var, &table, &body, context), context);
        }
        term.map_children(|child, _| folded(child, context))
    }
    Some(folded(term, context)).filter(|new| !new.is_same_object(term))
}

struct Expansion<'c> {
    takes_shared: bool,
    context: &'c Context,
}

impl Expansion<'_> {
    fn within(&self, term: &Term) -> Term {
        if !has_fold(term) {
            return term.clone();
        }
        if let Some((var, value, body)) = term.as_let() {
            let new_value = self.within(value);
            if has_fold(&new_value) && self.takes(&var, &new_value, &body) {
                return self.within(&dissolved(&var, &new_value, &body, self.context));
            }
            let new_body = self.within(&body);
            let is_same = new_value.is_same_object(value) && new_body.is_same_object(&body);
            return if is_same { term.clone() } else { Term::let_in(&var, new_value, new_body) };
        }
        if !is_plain_nest(term) && term.ty().is_data() {
            return term.clone();
        }
        let new = term.map_children(|child, _| self.within(child));
        if new.is_same_object(term) || !term.ty().is_data() { new } else { simplify(&new, self.context) }
    }

    fn takes(&self, var: &Var, value: &Term, body: &Term) -> bool {
        let floats = self.context.floats;
        let is_product = |element: &Term| {
            let is_exact = element.ty().as_scalar().is_some_and(|ty| ty.is_integer());
            (is_exact || floats == FloatMode::Relaxed)
                && element.ty().as_scalar().is_some_and(super::product::distributes)
                && (matches!(element.as_prim(), Some((Prim::Op(Op::Mul | Op::Div), _)))
                    || Reduction::of(element, floats).is_some_and(|sum| {
                        sum.op == Op::Add && sum.start.is_none() && sum.loops.len() <= MAX_EXPANDED
                    }))
        };
        !is_new_stage(var.label())
            && is_elementwise(value)
            && Nest::open(value).is_some_and(|nest| is_product(&nest.body))
            && factor_reads(body, &var.symbol, floats).is_some_and(|count| count == 1 || self.takes_shared)
    }
}

/// How often the array is read, if each read is a factor of a sum and its indices are plain variables.
fn factor_reads(term: &Term, array: &Symbol, floats: FloatMode) -> Option<usize> {
    if !term.mentions(array) {
        return Some(0);
    }
    if let Some(sum) = Reduction::of(term, floats).filter(|sum| sum.op == Op::Add) {
        let count = |factor: &super::product::Factor| match index_chain(&factor.term) {
            (base, indices) if base.as_var() == Some(array) && !factor.divides => {
                indices.iter().map(Nat::as_var).all(|var| var.is_some()).then_some(1)
            }
            _ => factor_reads(&factor.term, array, floats),
        };
        let in_start = sum.start.iter().map(|start| factor_reads(start, array, floats));
        return sum.factors.iter().map(count).chain(in_start).sum();
    }
    match term.open() {
        Some((_, body)) => factor_reads(&body, array, floats),
        None => term.as_prim()?.1.iter().map(|arg| factor_reads(arg, array, floats)).sum(),
    }
}

fn is_elementwise(value: &Term) -> bool {
    is_plain_nest(value) && !may_not_end(value)
}

/// `body` with `value` for `var`.
fn dissolved(var: &Var, value: &Term, body: &Term, context: &Context) -> Term {
    in_readers(var, body, &|reader| reader.substitute(var, value), context)
}

/// Rewrites and simplifies the stages that read `var`. The rest of a long pipeline is not touched.
fn in_readers(var: &Var, body: &Term, rewrite: &dyn Fn(&Term) -> Term, context: &Context) -> Term {
    if !body.mentions(&var.symbol) {
        return body.clone();
    }
    match body.as_let().filter(|(inner, ..)| inner.ty.holds_array()) {
        Some((inner, first, rest)) => {
            let [first, rest] = [first, &rest].map(|part| in_readers(var, part, rewrite, context));
            Term::let_in(&inner, first, rest)
        }
        None => simplify(&rewrite(body), context),
    }
}
