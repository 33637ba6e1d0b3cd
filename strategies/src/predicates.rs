//! Strategies that only test a term.

use rewrite::Context;
use rewrite::outline::{Kind, all_items, outline};
use rise::{Prim, Term};

use crate::plan::Predicate;

macro_rules! is {
    ($prim:pat) => {
        |term| matches!(term.as_prim(), Some(($prim, _)))
    };
}

type Test = fn(&Term) -> bool;

pub(crate) const PREDICATES: [(&str, Test); 13] = [
    ("isMap", is!(Prim::Map(_) | Prim::Generate(_) | Prim::Nest(..))),
    ("isReduce", is!(Prim::Reduce(_) | Prim::Fold(..))),
    ("isScan", is!(Prim::Scan(_) | Prim::FoldAll(..))),
    ("isIterate", is!(Prim::Iterate(_))),
    ("isLet", is!(Prim::Let)),
    ("isZip", is!(Prim::Zip)),
    ("isSplit", is!(Prim::Split(_))),
    ("isJoin", is!(Prim::Join)),
    ("isTranspose", is!(Prim::Transpose)),
    ("isSlide", is!(Prim::Slide { .. })),
    ("isToMem", is!(Prim::ToMem(_))),
    ("isFunction", |term| !term.ty().is_data()),
    ("isArray", |term| term.ty().as_array().is_some()),
];

impl Predicate {
    pub fn holds(&self, term: &Term, context: &Context) -> bool {
        match self {
            Predicate::Holds(test) => test(term),
            Predicate::MapNest(depth) => map_depth(term) >= *depth,
            Predicate::AtMost(limit) => {
                extent(term).and_then(|n| context.known(&n)).is_some_and(|n| n <= *limit)
            }
            Predicate::HasFold(name) => all_items(&outline(term))
                .iter()
                .any(|item| item.name == *name && matches!(item.kind, Kind::Fold(_))),
        }
    }
}

fn map_depth(term: &Term) -> usize {
    match (rise::Nest::open(term), term.as_prim()) {
        (Some(nest), _) => nest.loops.len() + map_depth(&nest.body),
        (_, Some((Prim::Map(_) | Prim::Generate(_), [f, ..]))) => {
            1 + f.open().map_or(0, |(_, body)| map_depth(&body))
        }
        _ => 0,
    }
}

/// The number of iterations of the term's own outermost loop.
fn extent(term: &Term) -> Option<rise::Nat> {
    match term.as_prim()? {
        (Prim::Generate(n) | Prim::Iterate(n), _) => Some(n.clone()),
        (Prim::Map(_) | Prim::Reduce(_) | Prim::Scan(_), [.., xs]) => Some(xs.ty().as_array()?.0.clone()),
        (Prim::Nest(..) | Prim::Fold(..) | Prim::FoldAll(..), [.., body]) => match body.ty().as_function()?.0
        {
            rise::Type::Idx(n) => Some(n.clone()),
            _ => None,
        },
        _ => None,
    }
}
