//! Peeling borders: `e = if inside then e else e`, where `inside` makes clamps and guards idle.

use rise::{Atom, Facts, Nat, NatOp, Term};

use super::bounds::{interval, unclamped};
use super::map_loops;
use crate::reads::{Read, map_indexing};
use crate::terms::index_chain;
use crate::{Context, Rewritten, refuse};

/// Gives the iterations of a loop that touch no border a body without clamps and guards.
pub fn peel_borders(term: &Term, name: &str, context: &Context) -> Rewritten {
    let mut peeled = false;
    let new = map_loops(term, name, context, &mut |site, context| {
        site.map_body(context, |body, over, context| {
            let mut inside = Vec::new();
            map_indexing(
                body,
                &context.facts,
                &[],
                &|term| term.mentions(&over.var.symbol),
                &mut |read, term| {
                    let lowest = |value: &Nat| {
                        Some(context.facts.simplify(&interval(value, &read.inner, &read.facts)?.0))
                    };
                    let needs = conditions(read, term, context).iter().filter_map(lowest).collect::<Vec<_>>();
                    inside.extend(needs.into_iter().filter(|value| value.mentions(&over.var.symbol)));
                    Some(term.clone())
                },
            );
            let inside = strongest(inside, &context.facts);
            peeled |= !inside.is_empty();
            Ok(if inside.is_empty() {
                body.clone()
            } else {
                Term::if_else(Term::guard(&inside), body.clone(), body.clone())
            })
        })
    })?;
    if !peeled {
        refuse!("no clamp or guard depends on `{name}`");
    }
    Ok(new)
}

/// What must not be negative for a guard to hold, or a read to be unclamped and in range.
fn conditions(read: &Read, term: &Term, context: &Context) -> Vec<Nat> {
    let mut needed = term.as_guard().unwrap_or_default();
    for (index, extent) in read.indices.iter().zip(index_chain(term).0.ty().shape()) {
        needed.extend([index.clone(), extent - 1 - index]);
    }
    for index in read.indices.iter().chain(term.as_nat()) {
        index.for_each_atom(&mut |atom| {
            if let Atom::Binary(op @ (NatOp::Min | NatOp::Max), a, b) = atom
                && context.is_invariant(a) != context.is_invariant(b)
            {
                let gap = if context.is_invariant(b) { a - b } else { b - a };
                needed.push(if *op == NatOp::Max { gap } else { -&gap });
            }
        });
    }
    needed.retain(|value| !read.facts.proves_nonnegative(value));
    needed.iter().map(|value| unclamped(value, context)).collect()
}

/// The conditions that can hold and that no other implies.
fn strongest(mut conditions: Vec<Nat>, facts: &Facts) -> Vec<Nat> {
    conditions.retain(|value| facts.decide(value).is_none());
    let mut kept: Vec<Nat> = Vec::new();
    for value in conditions {
        if !kept.iter().any(|other| facts.proves_le(other, &value)) {
            kept.retain(|other| !facts.proves_le(&value, other));
            kept.push(value);
        }
    }
    kept
}
