//! Small builders and tests that many rules share.

use rise::{Loop, Nat, Nest, Op, Prim, Scalar, Schedule, Term, Type, Var};

/// `let label = value in body(label)`
pub(crate) fn bind(label: &str, value: Term, body: impl FnOnce(Term) -> Term) -> Term {
    let var = Var::fresh(label, value.ty().clone());
    Term::let_in(&var, value, body(var.term()))
}

/// The one-loop nest whose element at each index is `body(index)`.
pub(crate) fn tabulate(over: Loop, body: impl FnOnce(Nat) -> Term) -> Term {
    let body = body(over.index());
    Nest::plain(vec![over], body).close()
}

/// A function's body, with its first parameter bound to `argument`.
pub(crate) fn apply(function: &Term, argument: Term) -> Term {
    match function.open() {
        Some((var, body)) if body.ty().is_data() => Term::let_in(&var, argument, body),
        // The `let` of a curried function goes inside, so that the result is a function again.
        Some((var, body)) => under_binders(&body, &|body| Term::let_in(&var, argument.clone(), body)),
        None => Term::prim(Prim::Apply, [function.clone(), argument]),
    }
}

fn under_binders(term: &Term, wrap: &impl Fn(Term) -> Term) -> Term {
    match term.open() {
        Some((var, body)) => Term::lambda(&var, under_binders(&body, wrap)),
        None => wrap(term.clone()),
    }
}

pub(crate) fn field(which: usize, pair: Term) -> Term {
    Term::prim(if which == 0 { Prim::Fst } else { Prim::Snd }, [pair])
}

pub(crate) fn pair(component: impl Fn(usize) -> Term) -> Term {
    Term::prim(Prim::Pair, [component(0), component(1)])
}

/// Whether the term is `whole`, perhaps taken apart into its fields and put together again.
pub(crate) fn is_rebuilt(term: &Term, whole: &Term) -> bool {
    match term.as_prim() {
        Some((Prim::Pair, parts)) if whole.ty().as_tuple().is_some() => {
            (0..2).all(|which| is_rebuilt(&parts[which], &field(which, whole.clone())))
        }
        _ => term == whole,
    }
}

pub(crate) fn to_mem(value: Term) -> Term {
    if matches!(value.as_prim(), Some((Prim::ToMem(_), _))) {
        value
    } else {
        Term::prim(Prim::ToMem(None), [value])
    }
}

/// What a stage computes, without its `toMem`.
pub(crate) fn stored(value: &Term) -> &Term {
    if let Some((Prim::ToMem(_), [inner])) = value.as_prim() { inner } else { value }
}

/// The array and the indices of `xs[#i][#j]...`.
pub(crate) fn index_chain(term: &Term) -> (&Term, Vec<Nat>) {
    if let Some((Prim::Index, [array, index])) = term.as_prim()
        && let Some(index) = index.as_nat()
    {
        let (base, mut indices) = index_chain(array);
        indices.push(index.clone());
        return (base, indices);
    }
    (term, Vec::new())
}

/// `body`, made safe to run where `in_range` fails and its inputs are unspecified. Only a `while`
/// can tell, by not ending.
pub(crate) fn speculate(in_range: &[Nat], body: Term) -> Term {
    if !may_not_end(&body) {
        return body;
    }
    let nothing = zeros(body.ty());
    Term::if_else(Term::guard(in_range), body, nothing)
}

pub(crate) fn zeros(ty: &Type) -> Term {
    match ty {
        Type::Scalar(scalar) => Term::literal(Scalar::zero(*scalar)),
        Type::Idx(n) => Term::prim(Prim::ClampIdx(n.clone()), [Term::nat(0)]),
        Type::Array(n, element) | Type::Vec(n, element) => {
            tabulate(Loop::new("zeros", n), |_| zeros(element))
        }
        Type::Fragment(role, tile) => {
            Term::prim(Prim::Fragment(rise::FragmentOp::Load(*role)), [zeros(tile)])
        }
        Type::Tuple(a, b) => pair(|which| zeros([a, b][which])),
        Type::Function(..) | Type::Var(_) => unreachable!("the loop form holds only data"),
    }
}

/// Whether the term holds a `while`, and so must not run where it did not before.
pub(crate) fn may_not_end(term: &Term) -> bool {
    term.contains(&|prim| *prim == Prim::While)
}

/// Whether the primitive is one of the loops of the loop form.
pub(crate) fn is_loop(prim: &Prim) -> bool {
    matches!(prim, Prim::Nest(..) | Prim::Fold(..) | Prim::FoldAll(..) | Prim::While)
}

/// Whether the term is a nest that no directive has touched.
pub(crate) fn is_plain_nest(term: &Term) -> bool {
    term.as_prim().is_some_and(|(prim, _)| is_plain(prim))
}

/// [`is_plain_nest`] for its primitive.
pub(crate) fn is_plain(prim: &Prim) -> bool {
    matches!(prim, Prim::Nest(schedules, layout)
        if layout.is_identity() && schedules.iter().all(|schedule| *schedule == Schedule::default()))
}

/// Whether the primitive's parts must keep their form and stay inside it.
pub(crate) fn is_sealed(prim: &Prim) -> bool {
    matches!(prim, Prim::Window { .. } | Prim::Stream | Prim::Prefetch | Prim::Combine(_) | Prim::Fragment(_))
}

/// The same array as a plain nest: one sequential loop per dimension.
pub(crate) fn unschedule(nest: &Nest, name: &str) -> Nest {
    let source = nest.source_shape();
    let source = &source[..nest.loops.len().max(nest.layout.source_rank())];
    let loops: Vec<Loop> = nest.layout.shape(source).iter().map(|extent| Loop::new(name, extent)).collect();
    let position = nest.layout.origin(source, &loops.iter().map(Loop::index).collect::<Vec<_>>());
    let values: Vec<_> =
        nest.loops.iter().map(|each| each.var.symbol.clone()).zip(position.clone()).collect();
    Nest::plain(loops, nest.body.substitute_indices(&values).at(&position[nest.loops.len()..]))
}

/// Whether the term is a literal, a table, or an array of constants.
pub(crate) fn is_constant(term: &Term) -> bool {
    term.as_literal().is_some()
        || matches!(term.as_prim(), Some((Prim::Array | Prim::Table(_), parts)) if parts.iter().all(is_constant))
}

/// Whether the term is a loop that needs all of an array to give any of it.
pub(crate) fn is_computed_whole(value: &Term) -> bool {
    matches!(
        stored(value).as_prim(),
        Some((Prim::Fold(..) | Prim::FoldAll(..) | Prim::While | Prim::Update | Prim::Window { .. }, _))
    )
}

/// What an operation costs in additions, whatever its type and the target.
pub(crate) fn work_of(op: Op) -> f64 {
    use Op::*;
    match op {
        Exp | Log | Pow | Tanh | Erf | Sin | Cos => 12.0,
        Div | Rem | Sqrt => 4.0,
        Cast(_) | Bitcast(_) => 0.5,
        _ => 1.0,
    }
}
