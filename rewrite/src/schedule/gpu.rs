//! Rules for GPUs: who runs a loop, where a stage is stored, and fetching it one step ahead.

use rise::{AddressSpace, Fold, Level, Mode, Nest, Prim, Term, Type, Var};

use super::modes::mark;
use super::stage::copy_like;
use super::{Stage, map_stages};
use crate::terms::{field, may_not_end, stored};
use crate::{Context, Rewritten, refuse};

/// Spreads a map over a level. Over threads, a reduction or a scan becomes a tree of such maps.
pub fn bind(term: &Term, name: &str, level: Level, context: &Context) -> Rewritten {
    mark(term, name, Mode::Gpu(level), context)
}

/// `let t = x in e  =  let t = toMemIn(space, x) in e`
pub fn store_in(term: &Term, name: &str, space: AddressSpace, context: &Context) -> Rewritten {
    map_stages(term, name, context, &mut |Stage { var, value, body }, _| {
        if !var.ty.holds_array() {
            refuse!("`{name}` is not an array");
        }
        if let Some((Prim::Window { .. }, _)) = value.as_prim() {
            refuse!("`{name}` is a sliding window, which has memory of its own");
        }
        Ok(Term::let_in(&var, Term::prim(Prim::ToMem(Some(space)), [stored(&value).clone()]), body))
    })
}

/// Computes a stage of a fold's step one step early, into private memory, so that the wait for its loads
/// overlaps the rest of the step. The stage must depend on nothing in the step but the index.
///
/// ```text
/// fold(z, k < n, a => let t = X(k) in s)
///   = snd(fold((X(0), z), k, (r, a) => let t = copy(r) in (if k + 1 < n then X(k + 1) else r, s)))
/// ```
pub fn pipeline(term: &Term, name: &str, context: &Context) -> Rewritten {
    if !term.binds(name) {
        return Ok(term.clone());
    }
    // The new fold brings its own memory.
    let is_movable = matches!(term.as_prim(), Some((Prim::ToMem(None | Some(AddressSpace::Private)), _)));
    if let Some(fold) = Fold::open(if is_movable { stored(term) } else { term }) {
        let (stages, rest) = leading_stages(&fold.step);
        if let Some(at) = stages.iter().position(|(var, _)| var.label() == name) {
            return fetch_ahead(fold, stages, at, rest);
        }
    }
    if term.as_let().is_some_and(|(var, ..)| var.label() == name) {
        refuse!("`{name}` is not computed at the start of a fold's step");
    }
    context.try_map(term, |child, context| pipeline(child, name, context))
}

fn leading_stages(term: &Term) -> (Vec<(Var, Term)>, Term) {
    let (mut stages, mut rest) = (Vec::new(), term.clone());
    while let Some((var, value, body)) = rest.as_let() {
        stages.push((var, value.clone()));
        rest = body;
    }
    (stages, rest)
}

fn fetch_ahead(fold: Fold, mut stages: Vec<(Var, Term)>, at: usize, rest: Term) -> Rewritten {
    let (var, value) = stages[at].clone();
    let (name, over, computed) = (var.label(), &fold.over, stored(&value));
    let Some(nest) = Nest::open(computed) else {
        refuse!("the elements of `{name}` are not computed one by one")
    };
    if computed.mentions(&fold.acc.symbol)
        || stages[..at].iter().any(|(var, _)| computed.mentions(&var.symbol))
    {
        refuse!("`{name}` depends on the accumulator of `{}` or on a stage in its step", over.name());
    }
    if fold.keeps_all || may_not_end(computed) {
        refuse!("`{name}` is in a scan or holds a `while`, so it cannot be computed early");
    }
    let state = Var::fresh(fold.acc.label(), Type::tuple(var.ty.clone(), fold.acc.ty.clone()));
    let ahead = field(0, state.term());
    let in_step = |index| computed.substitute_indices(&[(over.var.symbol.clone(), index)]);
    let has_next = Term::guard(&[over.extent() - 2 - over.index()]);
    let next = Term::if_else(has_next, in_step(over.index() + 1), ahead.clone());
    stages[at].1 = super::stage::with_value(&value, copy_like(&nest, &ahead, Vec::new()));
    let both = Term::prim(Prim::Pair, [next, rest]);
    let step = stages.into_iter().rfold(both, |body, (var, value)| Term::let_in(&var, value, body));
    let step = step.substitute(&fold.acc, &field(1, state.term()));
    let init = Term::prim(Prim::Pair, [in_step(0.into()), fold.init.clone()]);
    let carried = Fold { init, acc: state, step, ..fold }.close();
    Ok(field(1, Term::prim(Prim::ToMem(Some(AddressSpace::Private)), [carried])))
}
