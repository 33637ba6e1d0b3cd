//! `nest(i, j => xs[i][j]) = xs`, where the loops cover those dimensions. Layout changes that cancel leave such a copy.

use rise::{Nat, Nest, Term};

use crate::terms::{index_chain, is_plain_nest};

pub(super) fn drop_copies(term: &Term) -> Option<Term> {
    super::changed(term, without_copies(term))
}

fn without_copies(term: &Term) -> Term {
    let term = term.map_children(|child, _| without_copies(child));
    let source = || {
        let nest = Nest::open(&term).filter(|_| is_plain_nest(&term))?;
        let (array, indices) = index_chain(&nest.body);
        let (outer, own) = indices.split_at(indices.len().checked_sub(nest.loops.len())?);
        let (part, position) =
            (array.at(outer), nest.loops.iter().map(|over| over.index()).collect::<Vec<Nat>>());
        let is_fixed = nest.loops.iter().all(|over| !part.mentions(&over.var.symbol));
        (own == position && is_fixed && part.ty() == term.ty()).then_some(part)
    };
    source().unwrap_or(term.clone())
}
