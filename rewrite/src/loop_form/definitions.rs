//! Each high-level primitive as a nest or a fold. These equations have no side conditions.

use rise::{Fold, Grouping, Loop, Mode, Nat, Nest, Op, Prim, Term, Type, Var};

use crate::labels::{hinted_loop, unnamed};
use crate::terms::{apply, bind, field, pair, tabulate};

/// Whether the loop form does without the primitive. Each such one needs a case in [`define`].
pub(crate) fn is_high_level(prim: &Prim) -> bool {
    use Prim::*;
    match prim {
        Apply | Map(_) | Generate(_) | Reduce(_) | Scan(_) | Iterate(_) | ReduceByIndex => true,
        Zip | Unzip | Split(_) | Join | Transpose | Reverse | Take(_) | Drop(_) | Concat => true,
        Slide { .. } | PadClamp(..) | PadConst(..) | AsVector(_) | AsScalar | VectorFromScalar(_) => true,
        Op(_) | If | Let | Pair | Fst | Snd | Array | Table(_) | Index | Update | ClampIdx(_) => false,
        Nest(..) | Fold(..) | FoldAll(..) | While | Combine(_) => false,
        ToMem(_) | Window { .. } | Stream | Prefetch | Fragment(_) => false,
    }
}

/// The definition of `prim(args)`, whose type is `ty`, or `None` if the loop form has the primitive.
pub(super) fn define(prim: &Prim, args: &[Term], ty: &Type) -> Option<Term> {
    let length = |xs: &Term| xs.ty().shape().swap_remove(0);
    let label = |f: &Term, which: usize| f.labels().nth(which).unwrap_or("_").to_string();
    Some(match (prim, args) {
        (Prim::Apply, [f, x]) => apply(f, x.clone()),

        // map(f, xs) = nest(i => f(xs[i]))
        (Prim::Map(mode), [f, xs]) => {
            let over = hinted_loop(&label(f, 0), &length(xs), "i").in_mode(mode.unwrap_or_default());
            bind(&unnamed(&label(f, 0)), xs.clone(), |xs| tabulate(over, |i| call(f, &[xs.at(&[i])])))
        }
        // generate(n, f) = nest(i => f(i))
        (Prim::Generate(n), [f]) => {
            let over = hinted_loop(&label(f, 0), n, "i");
            let body = call(f, &[over.var.term()]);
            Nest::plain(vec![over], body).close()
        }
        // reduce(f, z, xs) = fold(z, i, acc => f(acc, xs[i])), and scan keeps every acc
        (Prim::Reduce(grouping) | Prim::Scan(grouping), [f, z, xs]) => {
            let over = hinted_loop(&label(f, 1), &length(xs), "r");
            bind(&unnamed(&label(f, 1)), xs.clone(), |xs| {
                let fold = fold(over, *grouping, z, |i, acc| call(f, &[acc, xs.at(&[i])]));
                Fold { keeps_all: matches!(prim, Prim::Scan(_)), ..fold }.close()
            })
        }
        // iterate(k, f, x) = fold(x, t, acc => f(acc))
        (Prim::Iterate(k), [f, x]) => {
            fold(hinted_loop("_", k, "t"), Grouping::Left, x, |_, acc| call(f, &[acc])).close()
        }
        // reduceByIndex(f, dest, pairs) = fold(dest, i, acc => update(acc, [p], f(acc[p], v))), p in range
        (Prim::ReduceByIndex, [f, dest, pairs]) => bind("_", pairs.clone(), |pairs| {
            let over = hinted_loop(&unnamed(&label(f, 0)), &length(&pairs), "r");
            fold(over, Grouping::Free, dest, |i, acc| {
                bind("_", pairs.at(&[i]), |entry| scatter(f, acc, entry))
            })
            .close()
        }),

        (Prim::Op(op), _) if ty.as_array().is_some() => bind_all(args, Vec::new(), &|vectors| {
            let lanes = hinted_loop("lane", &ty.shape()[0], "lane");
            let mode = if lanes.extent().as_constant().is_some() { Mode::Vector } else { Mode::Sequential };
            tabulate(lanes.in_mode(mode), |i| {
                Term::op(*op, vectors.iter().map(|x| x.at(std::slice::from_ref(&i))).collect::<Vec<_>>())
            })
        }),
        (Prim::Unzip, [xs]) => bind("_", xs.clone(), |xs| {
            pair(|which| tabulate(hinted_loop("_", &length(&xs), "i"), |i| field(which, xs.at(&[i]))))
        }),
        _ => {
            let rank = view_rank(prim)?;
            let loops: Vec<Loop> =
                ty.shape()[..rank].iter().map(|extent| hinted_loop("_", extent, "i")).collect();
            let position: Vec<Nat> = loops.iter().map(Loop::index).collect();
            bind_all(args, Vec::new(), &|args| {
                Nest::plain(loops.clone(), view(prim, args, &position)).close()
            })
        }
    })
}

/// How many dimensions of its result a view rearranges.
fn view_rank(prim: &Prim) -> Option<usize> {
    use Prim::*;
    match prim {
        Zip | Join | AsScalar | Reverse | Take(_) | Drop(_) | Concat => Some(1),
        PadClamp(..) | PadConst(..) | VectorFromScalar(_) => Some(1),
        Split(_) | AsVector(_) | Transpose | Slide { .. } => Some(2),
        _ => None,
    }
}

/// The element of a view at `position`.
fn view(prim: &Prim, args: &[Term], position: &[Nat]) -> Term {
    let (xs, i, j) = (&args[args.len() - 1], &position[0], &position[position.len() - 1]);
    let shape = xs.ty().shape();
    let at = |index: Nat| xs.at(&[index]);
    match prim {
        Prim::Zip => pair(|which| args[which].at(position)),
        Prim::Split(size) | Prim::AsVector(size) => at(i * size + j),
        Prim::Slide { step, .. } => at(i * step + j),
        Prim::Join | Prim::AsScalar => xs.at(&[i / &shape[1], i % &shape[1]]),
        Prim::Transpose => xs.at(&[j.clone(), i.clone()]),
        Prim::Reverse => at(&shape[0] - 1 - i),
        Prim::Take(_) => at(i.clone()),
        Prim::Drop(count) => at(i + count),
        Prim::Concat => {
            let first = &args[0].ty().shape()[0];
            Term::if_else(Term::guard(&[first - 1 - i]), args[0].at(position), at(i - first))
        }
        Prim::PadClamp(left, _) => at((i - left).clamp_below(&shape[0])),
        Prim::PadConst(left, _) => {
            Term::if_else(Term::guard(&[i - left, &shape[0] + left - 1 - i]), at(i - left), args[0].clone())
        }
        Prim::VectorFromScalar(_) => xs.clone(),
        _ => unreachable!("{prim:?} is not a view"),
    }
}

/// `acc` with `f` applied at the entry's position, if that is in range.
fn scatter(f: &Term, acc: Term, entry: Term) -> Term {
    let (n, position) = (acc.ty().shape().swap_remove(0), field(0, entry.clone()));
    let below = Term::op(Op::Lt, [position.clone(), Term::nat(&n)]);
    let in_range =
        Term::if_else(Term::op(Op::Ge, [position.clone(), Term::literal(0)]), below, Term::literal(false));
    // The array may be empty, and clamping to `Idx[n]` would ask that it is not.
    let bound = n.greatest(&1.into());
    let at = Var::fresh("_position", Type::Idx(bound.clone()));
    let new = call(f, &[acc.at(&[at.nat()]), field(1, entry)]);
    let updated = Term::prim(Prim::Update, [acc.clone(), new, Term::nat(at.nat())]);
    let updated = Term::let_in(&at, Term::prim(Prim::ClampIdx(bound), [position]), updated);
    Term::if_else(in_range, updated, acc)
}

fn fold(over: Loop, grouping: Grouping, init: &Term, step: impl FnOnce(Nat, Term) -> Term) -> Fold {
    let acc = Var::fresh("_acc", init.ty().clone());
    Fold { step: step(over.index(), acc.term()), over, grouping, keeps_all: false, init: init.clone(), acc }
}

/// `f(args)`. A parameter names the loop, so its `let` gives no name and does not make a stage.
fn call(f: &Term, args: &[Term]) -> Term {
    let Some((first, rest)) = args.split_first() else { return f.clone() };
    match f.open() {
        Some((var, body)) => Term::prim(
            Prim::Let,
            [first.clone(), Term::labelled_lambda(unnamed(var.label()), &var, call(&body, rest))],
        ),
        None => call(&apply(f, first.clone()), rest),
    }
}

fn bind_all(values: &[Term], mut bound: Vec<Term>, body: &dyn Fn(&[Term]) -> Term) -> Term {
    let Some((first, rest)) = values.split_first() else { return body(&bound) };
    bind("_", first.clone(), |var| {
        bound.push(var);
        bind_all(rest, bound, body)
    })
}
