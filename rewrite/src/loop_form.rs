//! The way into the loop form, where only nests, folds, indexing, `let` and scalar operations remain.

mod counted;
mod definitions;
mod ranges;

use rise::{Atom, Fold, Layout, Loop, Nat, NatOp, Nest, Node, Prim, Step, Term, Type, Var};

use crate::imperative::raise_folds;
use crate::labels::{hinted_loop, is_named, name_all, unnamed};
use crate::reads::map_indexing;
use crate::schedule::{split_fold, split_nest};
use crate::terms::apply;
use crate::{Context, simplify};
pub(crate) use definitions::is_high_level;

/// An equal term in loop form, with every loop and stage named. Vectors become arrays.
pub fn to_loop_form(term: &Term, context: &Context) -> Term {
    let mut fused = simplify(&unfold(term, true, context), context);
    if let Some(raised) =
        fused.contains(&|prim| *prim == Prim::Update).then(|| raise_folds(&fused, context)).flatten()
    {
        fused = simplify(&raised, context);
    }
    let bounded = bound_loops(&fused, false, context);
    if !bounded.is_same_object(&fused) {
        fused = simplify(&bounded, context);
    }
    let unflattened = unflatten(&fused, context);
    name_all(&if unflattened == fused { fused } else { simplify(&unflattened, context) })
}

/// The type as the loop form has it.
pub fn without_vectors(ty: &Type) -> Type {
    match ty {
        Type::Array(n, element) | Type::Vec(n, element) => Type::array(n, without_vectors(element)),
        Type::Tuple(a, b) => Type::tuple(without_vectors(a), without_vectors(b)),
        Type::Function(a, b) => Type::function(without_vectors(a), without_vectors(b)),
        _ => ty.clone(),
    }
}

/// Replaces each high-level primitive by its definition. `is_written` says that the term goes to
/// memory as it is, and not to a reader that could be fused with it.
fn unfold(term: &Term, is_written: bool, context: &Context) -> Term {
    let plain = |var: Var| Var { ty: without_vectors(&var.ty), ..var };
    if let Some((var, body)) = term.open() {
        return Term::lambda(&plain(var), unfold(&body, is_written, context));
    }
    match term.node() {
        Node::Var(symbol) => plain(Var { symbol: symbol.clone(), ty: term.ty().clone() }).term(),
        Node::Prim(prim, args) => {
            let joins_loop = is_written
                && matches!(prim, Prim::Join | Prim::AsScalar)
                && matches!(args[0].as_prim(), Some((Prim::Map(_) | Prim::Generate(_), _)));
            let is_part_written = |position| match (prim, position) {
                (Prim::Let, 1) | (Prim::Map(_) | Prim::Generate(_), 0) => is_written,
                _ => joins_loop || matches!(prim, Prim::ToMem(_)),
            };
            let args: Vec<Term> = args
                .iter()
                .enumerate()
                .map(|(position, arg)| unfold(arg, is_part_written(position), context))
                .collect();
            (joins_loop.then(|| joined_in_place(&args[0], context)).flatten())
                .or_else(|| definitions::define(prim, &args, &without_vectors(term.ty())))
                .unwrap_or_else(|| Term::prim(prim.clone(), args))
        }
        _ => term.clone(),
    }
}

/// `join(nest)` as the same loops with another layout, so that they keep their names and modes.
fn joined_in_place(rows: &Term, context: &Context) -> Option<Term> {
    if let Some((var, value, body)) = rows.as_let() {
        return Some(Term::let_in(&var, value.clone(), joined_in_place(&body, context)?));
    }
    let (nest, shape) = (Nest::open(rows)?, rows.ty().shape());
    let extent = Some(&shape[0] * &shape[1]).filter(|extent| context.facts.proves_nonnegative(extent))?;
    let merge = Layout::new([Step::Merge { dim: 0, extent }]);
    Some(Nest { layout: nest.layout.then(&merge), ..nest }.close())
}

/// Gives folds their ranges, and makes folds of the `while`s that count. A declared operator outside
/// every fold has nothing to regroup, and becomes a plain call.
fn bound_loops(term: &Term, in_fold: bool, context: &Context) -> Term {
    let carries = |prim: &Prim| matches!(prim, Prim::Fold(..) | Prim::FoldAll(..) | Prim::While);
    if !term.contains(&|prim| carries(prim) || matches!(prim, Prim::Combine(_))) {
        return term.clone();
    }
    let is_loop = term.as_prim().is_some_and(|(prim, _)| carries(prim));
    let term = context.map(term, |child, context| bound_loops(child, in_fold || is_loop, context));
    let bounded = match term.as_prim() {
        Some((Prim::Combine(_), [f, a, b])) if !in_fold => Some(apply(&apply(f, a.clone()), b.clone())),
        Some((Prim::While, _)) => counted::as_fold(&term, context),
        _ => Fold::open(&term).and_then(|fold| ranges::narrow(&fold, context)),
    };
    bounded.unwrap_or(term)
}

/// A new loop that divides its index, as one over a `join` does, becomes two loops that need not.
fn unflatten(term: &Term, context: &Context) -> Term {
    let halves = |over: &Loop, body: &Term, fallback: &str| {
        let divisor = (!is_named(over.name()) && over.schedule == Default::default())
            .then(|| divisor_in(over, body, context))??;
        let half = |extent: &Nat| hinted_loop(&unnamed(over.name()), extent, fallback);
        Some([half(&over.extent().exact_div(&divisor)?), half(&divisor)])
    };
    let split = match (Nest::open(term), Fold::open(term)) {
        (Some(nest), _) => (0..nest.loops.len())
            .find_map(|at| Some(split_nest(nest.clone(), at, halves(&nest.loops[at], &nest.body, "i")?))),
        (_, Some(fold)) if !fold.keeps_all => {
            halves(&fold.over, &fold.step, "r").map(|halves| split_fold(fold, halves))
        }
        _ => None,
    };
    match split {
        Some(split) => unflatten(&simplify(&split, context), context),
        None if term.contains(&|prim| matches!(prim, Prim::Nest(..) | Prim::Fold(..))) => {
            context.map(term, unflatten)
        }
        None => term.clone(),
    }
}

/// A proper divisor of the loop's extent by which `body` divides the loop's index. Joining the halves again
/// is only well typed if the extent is known not to be negative, which its factors' signs may not show.
pub(crate) fn divisor_in(over: &Loop, body: &Term, context: &Context) -> Option<Nat> {
    let mut found = None;
    let mut note = |atom: &Atom| {
        if let Atom::Binary(NatOp::Div | NatOp::Mod, value, divisor) = atom
            && *value == over.index()
            && !divisor.is(1)
            && context.facts.proves_nonnegative(divisor)
            && over
                .extent()
                .exact_div(divisor)
                .is_some_and(|rows| !rows.is(1) && context.facts.proves_nonnegative(&rows))
            && !over.extent().is(0)
            && context.facts.proves_nonnegative(over.extent())
        {
            found.get_or_insert(divisor.clone());
        }
    };
    map_indexing(body, &context.facts, &[], &|term| term.mentions(&over.var.symbol), &mut |read, term| {
        read.indices.iter().chain(term.as_nat()).for_each(|index| index.for_each_atom(&mut note));
        Some(term.clone())
    });
    found
}
