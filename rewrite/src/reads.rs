//! The places where a term reads an array.

use rise::{Facts, Loop, Nat, Nest, Prim, Symbol, Term, Type};

use crate::terms::index_chain;

/// One use of an array. A use of the whole array has no indices.
#[derive(Clone)]
pub(crate) struct Read {
    pub indices: Vec<Nat>,
    pub facts: Facts,
    /// The indices bound between the term and the read, outermost first.
    pub inner: Vec<IndexRange>,
}

#[derive(Clone)]
pub(crate) struct IndexRange {
    pub index: Symbol,
    pub first: Nat,
    pub last: Nat,
}

pub(crate) fn reads(term: &Term, array: &Symbol, facts: &Facts) -> Vec<Read> {
    let mut found = Vec::new();
    map_reads(term, array, facts, &mut |read, whole| {
        found.push(read.clone());
        Some(whole.clone())
    });
    found
}

/// Replaces each read by what `replace` makes of it and of its term, unless one has no answer.
pub(crate) fn map_reads(
    term: &Term,
    array: &Symbol,
    facts: &Facts,
    replace: &mut dyn FnMut(&Read, &Term) -> Option<Term>,
) -> Option<Term> {
    map_indexing(term, facts, &[], &|term| term.mentions(array), &mut |read, whole| {
        if index_chain(whole).0.as_var() == Some(array) { replace(read, whole) } else { Some(whole.clone()) }
    })
}

/// Like [`map_reads`], for every variable and index expression in the parts that `admits`.
pub(crate) fn map_indexing(
    term: &Term,
    facts: &Facts,
    inner: &[IndexRange],
    admits: &dyn Fn(&Term) -> bool,
    replace: &mut dyn FnMut(&Read, &Term) -> Option<Term>,
) -> Option<Term> {
    if !admits(term) {
        return Some(term.clone());
    }
    let (base, indices) = index_chain(term);
    if base.as_var().is_some() || term.as_nat().is_some() || term.as_guard().is_some() {
        return replace(&Read { indices, facts: facts.clone(), inner: inner.to_vec() }, term);
    }
    let within = |index: &Symbol, first: Nat, last: Nat| {
        [inner, &[IndexRange { index: index.clone(), first, last }]].concat()
    };
    if let Some((var, body)) = term.open() {
        let inner =
            if let Type::Idx(n) = &var.ty { within(&var.symbol, 0.into(), n - 1) } else { inner.to_vec() };
        let new = map_indexing(&body, &facts.with_var(&var), &inner, admits, replace)?;
        return Some(if new.is_same_object(&body) { term.clone() } else { Term::lambda(&var, new) });
    }
    // Only the rows in the window are needed.
    if let Some((prim @ Prim::Window { slots, .. }, [start, rows])) = term.as_prim()
        && let (Some(first), Some(nest)) = (start.as_nat(), Nest::open(rows))
        && !nest.loops.is_empty()
        && nest.layout.of_rows().is_some()
    {
        let nest = nest.cut(1);
        let (row, last) = (&nest.loops[0], first + slots - 1);
        let facts = facts.with_var(&row.var).with_guard(&[row.index() - first, &last - row.index()], true);
        let body =
            map_indexing(&nest.body, &facts, &within(&row.var.symbol, first.clone(), last), admits, replace)?;
        return Some(Term::prim(prim.clone(), [start.clone(), Nest { body, ..nest }.close()]));
    }
    term.try_map_with_facts(facts, |child, facts| {
        map_indexing(child, facts, inner, admits, replace).ok_or(())
    })
    .ok()
}

impl IndexRange {
    pub fn of(over: &Loop) -> Self {
        Self { index: over.var.symbol.clone(), first: 0.into(), last: over.extent() - 1 }
    }
}

impl Read {
    /// Whether `value` changes between the term and the read.
    pub fn varies(&self, value: &Nat) -> bool {
        self.inner.iter().any(|range| value.mentions(&range.index))
    }
}
