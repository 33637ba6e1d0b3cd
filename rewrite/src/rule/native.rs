//! The classic rules that RISE cannot state, because they look at binders or at all of a function.

use rise::{Condition, Nat, Node, Prim, Relation, Term, Type, Var};

use super::lets::fold_constants;
use super::sizes::{Solution, require};
use crate::labels::is_named;
use crate::{Context, Refusal, Rewritten, refuse};

pub(super) struct Native {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub apply: Apply,
}

pub(super) type Apply = fn(&Term, &[i64], &Context) -> Rewritten<Option<Term>>;

pub(super) static RULES: [Native; 4] = [
    Native { name: "beta", parameters: &[], apply: |term, _, _| beta(term) },
    Native { name: "eta", parameters: &[], apply: |term, _, _| Ok(eta(term)) },
    Native {
        name: "foldConstants",
        parameters: &[],
        apply: |term, _, _| Ok(Some(fold_constants(term)).filter(|new| new != term)),
    },
    Native {
        name: "vectorizeMap",
        parameters: &["lanes"],
        apply: |term, lanes, context| vectorize_map(term, &lanes[0].into(), context),
    },
];

/// The function and the argument of an application, which a `let` also is.
fn application(term: &Term) -> Option<(&Term, &Term)> {
    match term.as_prim()? {
        (Prim::Apply, [function, argument]) | (Prim::Let, [argument, function]) => Some((function, argument)),
        _ => None,
    }
}

/// `let x = a in b  =  b[x := a]`
fn beta(term: &Term) -> Rewritten<Option<Term>> {
    let Some(((var, body), argument)) = application(term).and_then(|(f, x)| Some((f.open()?, x))) else {
        return Ok(None);
    };
    let in_index = |part: &Term| part.as_nat().is_some_and(|index| index.mentions(&var.symbol));
    let is_index = matches!(var.ty, Type::Idx(_)) && argument.as_var().is_none();
    if is_index && super::walk::subterms(&body).iter().any(in_index) {
        refuse!("an index expression needs the variable `{}`", var.label());
    }
    Ok(Some(body.substitute(&var, argument)))
}

/// `fun(x => f(x))  =  f`, if `x` is not in `f`
fn eta(term: &Term) -> Option<Term> {
    let (var, body) = term.open()?;
    let (function, _) =
        application(&body).filter(|(f, x)| x.as_var() == Some(&var.symbol) && !f.mentions(&var.symbol))?;
    // The outer binder is the one that names a loop.
    Some(match function.open().filter(|_| is_named(var.label())) {
        Some((inner, body)) => Term::labelled_lambda(var.label(), &inner, body),
        None => function.clone(),
    })
}

/// `map(f, xs)  =  asScalar(map(f on vectors, asVector(lanes, xs)))`
fn vectorize_map(term: &Term, lanes: &Nat, context: &Context) -> Rewritten<Option<Term>> {
    let Some((Prim::Map(None), [f, xs])) = term.as_prim() else { return Ok(None) };
    let Some(((var, body), (length, _))) = f.open().zip(xs.ty().as_array()) else { return Ok(None) };
    if body.ty().as_scalar().is_none() {
        refuse!("the function gives {}, which is no scalar", body.ty());
    }
    for (left, relation, right, reason) in [
        (1.into(), Relation::AtMost, lanes.clone(), "a vector needs at least one lane"),
        (length % lanes, Relation::Equal, 0.into(), "`asVector` must fit exactly"),
    ] {
        require(
            &Condition { left, relation, right, reason: reason.into(), advice: None },
            &Solution::new(),
            context,
        )?;
    }
    let vectors = in_vectors(xs, lanes)?;
    let wide = Var { ty: vectors.ty().element(1).cloned().unwrap_or(var.ty), symbol: var.symbol };
    let function = Term::lambda(&wide, widened(&body, std::slice::from_ref(&wide), lanes)?);
    Ok(Some(Term::prim(Prim::AsScalar, [Term::prim(Prim::Map(None), [function, vectors])])))
}

/// An array of scalars, or a `zip` of such arrays, cut into vectors.
fn in_vectors(xs: &Term, lanes: &Nat) -> Rewritten {
    match xs.as_prim() {
        Some((Prim::Zip, [a, b])) => {
            Ok(Term::prim(Prim::Zip, [in_vectors(a, lanes)?, in_vectors(b, lanes)?]))
        }
        _ if matches!(xs.ty(), Type::Array(_, element) if element.as_scalar().is_some()) => {
            Ok(Term::prim(Prim::AsVector(lanes.clone()), [xs.clone()]))
        }
        _ => refuse!("{} is neither an array of scalars nor a `zip` of such arrays", xs.ty()),
    }
}

/// The term lane by lane. `wide` holds the variables that have become vectors.
fn widened(term: &Term, wide: &[Var], lanes: &Nat) -> Rewritten {
    let not_lanewise =
        || Refusal("the function does more than arithmetic on its argument; `mapVec` takes any".into());
    if !wide.iter().any(|var| term.mentions(&var.symbol)) {
        term.ty().as_scalar().ok_or_else(not_lanewise)?;
        return Ok(Term::prim(Prim::VectorFromScalar(lanes.clone()), [term.clone()]));
    }
    if let Some((var, value, body)) = term.as_let() {
        if !wide.iter().any(|var| value.mentions(&var.symbol)) {
            return Ok(Term::let_in(&var, value.clone(), widened(&body, wide, lanes)?));
        }
        let value = widened(value, wide, lanes)?;
        let var = Var { ty: value.ty().clone(), ..var };
        let body = widened(&body, &[wide, std::slice::from_ref(&var)].concat(), lanes)?;
        return Ok(Term::let_in(&var, value, body));
    }
    let new = match term.node() {
        Node::Var(symbol) => wide.iter().find(|var| var.symbol == *symbol).map(Var::term),
        // A vector of vectors does not exist.
        _ if term.ty().holds_array() => None,
        Node::Prim(prim @ (Prim::Op(_) | Prim::Pair | Prim::Fst | Prim::Snd), args) => {
            let args = args.iter().map(|arg| widened(arg, wide, lanes));
            Term::try_prim(prim.clone(), args.collect::<Rewritten<_>>()?)
        }
        _ => None,
    };
    new.ok_or_else(not_lanewise)
}
