//! Looking inside the sides of a rule.

use rise::{Nat, Prim, Symbol, Term, Type};

/// The term and all that is in it, outer parts first. Functions are opened on the way.
pub(super) fn subterms(term: &Term) -> Vec<Term> {
    let (mut found, mut pending) = (Vec::new(), vec![term.clone()]);
    while let Some(term) = pending.pop() {
        pending.extend(term.open().map(|(_, body)| body));
        pending.extend(term.as_prim().into_iter().flat_map(|(_, args)| args.iter().rev().cloned()));
        found.push(term);
    }
    found
}

/// The variable and the arguments of `f(a, b, ...)`. A variable alone has no arguments.
pub(super) fn call(term: &Term) -> Option<(&Symbol, Vec<&Term>)> {
    let Some((Prim::Apply, [function, argument])) = term.as_prim() else {
        return Some((term.as_var()?, Vec::new()));
    };
    let (head, mut arguments) = call(function)?;
    arguments.push(argument);
    Some((head, arguments))
}

/// The primitive with zeros for its sizes.
pub(super) fn without_sizes(prim: &Prim) -> Prim {
    prim.map_sizes(&|_| 0.into())
}

/// The type and all that is in it.
pub(super) fn subtypes(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Array(_, inner) | Type::Vec(_, inner) | Type::Fragment(_, inner) => {
            [vec![ty], subtypes(inner)].concat()
        }
        Type::Tuple(a, b) | Type::Function(a, b) => [vec![ty], subtypes(a), subtypes(b)].concat(),
        Type::Scalar(_) | Type::Idx(_) | Type::Var(_) => vec![ty],
    }
}

pub(super) fn sizes_in(ty: &Type) -> impl Iterator<Item = &Nat> {
    subtypes(ty).into_iter().filter_map(|ty| match ty {
        Type::Array(n, _) | Type::Vec(n, _) | Type::Idx(n) => Some(n),
        _ => None,
    })
}

pub(super) fn holds_floats(ty: &Type) -> bool {
    subtypes(ty).iter().any(|ty| ty.as_scalar().is_some_and(|scalar| scalar.is_float()))
}
