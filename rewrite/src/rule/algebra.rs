//! The algebra of the loop form: rules that change how much is computed, however it was spelt.
//!
//! A rule that could apply in several ways numbers them from 0, and takes that number.

mod common;
mod copies;
mod hoist;
mod indices;
mod normal;
mod product;
mod regroup;
mod scope;
mod stages;
mod taps;
mod weights;

use rise::{Op, Prim, Term};

use super::native::Native;
use crate::terms::{may_not_end, work_of};

pub(super) static RULES: [Native; 11] = [
    plain("foldIndices", |term, _, context| Ok(indices::fold_indices(term, context))),
    plain("foldTables", |term, _, context| Ok(stages::fold_tables(term, context))),
    plain("rollTaps", |term, _, context| Ok(taps::roll(term, context))),
    plain("fuseStage", |term, _, context| stages::fuse(term, context)),
    plain("hoistInvariants", |term, _, _| Ok(hoist::invariants(term))),
    plain("shareCommon", |term, _, _| Ok(common::share(term))),
    plain("dropCopies", |term, _, _| Ok(copies::drop_copies(term))),
    plain("sortOperands", |term, _, context| Ok(normal::sort_operands(term, context))),
    choosing("expandProducts", |term, choice, context| Ok(stages::expand(term, choice[0], context))),
    choosing("regroup", |term, choice, context| regroup::regroup(term, choice[0], context)),
    choosing("tabulate", |term, choice, _| Ok(hoist::tabulate(term, choice[0]))),
];

const fn plain(name: &'static str, apply: super::native::Apply) -> Native {
    Native { name, parameters: &[], apply }
}

const fn choosing(name: &'static str, apply: super::native::Apply) -> Native {
    Native { name, parameters: &["choice"], apply }
}

/// Whether the term is worth a name of its own, and safe to compute early. The back end finds
/// repeated and invariant operations that are cheaper than this by itself.
fn is_worth_naming(term: &Term) -> bool {
    const FEWEST_OPERATIONS: usize = 3;
    let operations = std::cell::Cell::new(0);
    let is_costly = |prim: &Prim| match prim {
        Prim::Fold(..) | Prim::FoldAll(..) => true,
        Prim::Op(op) if op.is_comparison() || matches!(op, Op::Cast(_) | Op::Bitcast(_)) => false,
        Prim::Op(op) => {
            operations.set(operations.get() + 1);
            let is_repeated = term.ty().holds_array();
            is_repeated || operations.get() >= FEWEST_OPERATIONS || work_of(*op) > 1.0
        }
        _ => false,
    };
    term.ty().is_data()
        && term.ty().leaves().iter().all(|leaf| leaf.bound.is_none())
        && term.contains(&is_costly)
        && !may_not_end(term)
}

/// Whether the term holds a fold.
fn has_fold(term: &Term) -> bool {
    term.contains(&|prim| matches!(prim, Prim::Fold(..) | Prim::FoldAll(..)))
}

/// The new term, if it is another.
fn changed(old: &Term, new: Term) -> Option<Term> {
    (new != *old).then_some(new)
}
