//! The scheduling rules. Each finds its loop or stage by name, in a term in loop form, and rewrites
//! every copy of it by one equation.

mod borders;
mod bounds;
mod dots;
mod finish;
mod fragments;
mod gpu;
mod hints;
mod hoist;
mod idle;
mod modes;
mod npu;
mod operator;
mod overlap;
mod partials;
mod product;
mod regrouping;
mod reorder;
mod scans;
mod selection;
mod split;
mod stage;
mod stream;
mod window;

use rise::{Facts, Fold, Loop, Nat, Nest, Term, Var};

use crate::reads::IndexRange;
use crate::{Context, Rewritten};
pub use borders::peel_borders;
pub(crate) use bounds::unclamped;
pub use dots::tensorize_fold;
pub use finish::finish;
pub use fragments::tensorize_nest;
pub use gpu::{bind, pipeline, store_in};
pub use hints::prefetch;
pub use hoist::{compute_apart, compute_root};
pub use modes::{check_marks, parallel, unroll, vectorize};
pub use npu::on_unit;
pub use overlap::tile_steps;
pub use partials::rfactor;
pub use product::Product;
pub use reorder::{reorder, sink};
pub use scans::block_scan;
pub use selection::select_by_lane;
pub use split::{Overhang, fuse, split};
pub(crate) use split::{split_fold, split_nest};
pub use stage::{cache_read, cache_write, compute_at, inline, store_in_loop_order};
pub use stream::stream;
pub use window::slide_at;

/// A loop, with the construct that it belongs to.
enum Site {
    Nest(Nest, usize),
    Fold(Fold),
}

impl Site {
    fn over(&self) -> &Loop {
        match self {
            Site::Nest(nest, at) => &nest.loops[*at],
            Site::Fold(fold) => &fold.over,
        }
    }

    fn over_mut(&mut self) -> &mut Loop {
        match self {
            Site::Nest(nest, at) => &mut nest.loops[*at],
            Site::Fold(fold) => &mut fold.over,
        }
    }

    fn close(self) -> Term {
        match self {
            Site::Nest(nest, _) => nest.close(),
            Site::Fold(fold) => fold.close(),
        }
    }

    /// Rewrites what one iteration of the loop computes.
    fn map_body(
        self,
        context: &Context,
        rule: impl FnOnce(&Term, &Loop, &Context) -> Rewritten,
    ) -> Rewritten {
        Ok(match self {
            Site::Nest(nest, at) => {
                let kept = kept_iterations(&nest, at + 1);
                let nest = nest.cut(at + 1);
                let facts = context.facts.with_loops(&nest.loops).with_guard(&kept, true);
                let body = rule(&nest.body, &nest.loops[at], &context.with(facts))?;
                Nest { body, ..nest }.close()
            }
            Site::Fold(fold) => {
                let step =
                    rule(&fold.step, &fold.over, &context.with(context.facts.with_var(&fold.over.var)))?;
                Fold { step, ..fold }.close()
            }
        })
    }
}

/// What is not negative in each iteration of the first `count` loops that has an element which the layout keeps.
/// What the others compute does not matter.
fn kept_iterations(nest: &Nest, count: usize) -> Vec<Nat> {
    let source = nest.source_shape();
    let all: Vec<Loop> = (0..source.len())
        .map(|dim| nest.loops.get(dim).cloned().unwrap_or_else(|| Loop::new("_", &source[dim])))
        .collect();
    let (_, crops) = nest.layout.target(&source, &all.iter().map(Loop::index).collect::<Vec<_>>());
    let inner: Vec<IndexRange> = all[count..].iter().map(IndexRange::of).collect();
    crops.iter().filter_map(|crop| Some(bounds::interval(crop, &inner, &Facts::default())?.1)).collect()
}

/// Applies `rule` to each loop called `name`, inner copies first.
fn map_loops(
    term: &Term,
    name: &str,
    context: &Context,
    rule: &mut dyn FnMut(Site, &Context) -> Rewritten,
) -> Rewritten {
    if !term.binds(name) {
        return Ok(term.clone());
    }
    let term = context.try_map(term, |child, context| map_loops(child, name, context, rule))?;
    let in_nest =
        |nest: Nest| nest.loops.iter().position(|over| over.name() == name).map(|at| Site::Nest(nest, at));
    let in_fold = || Fold::open(&term).filter(|fold| fold.over.name() == name).map(Site::Fold);
    Nest::open(&term).and_then(in_nest).or_else(in_fold).map_or(Ok(term.clone()), |site| rule(site, context))
}

/// A `let` with its binder opened.
struct Stage {
    var: Var,
    value: Term,
    body: Term,
}

/// Applies `rule` to each `let` called `name`.
fn map_stages(
    term: &Term,
    name: &str,
    context: &Context,
    rule: &mut dyn FnMut(Stage, &Context) -> Rewritten,
) -> Rewritten {
    if !term.binds(name) {
        return Ok(term.clone());
    }
    let term = context.try_map(term, |child, context| map_stages(child, name, context, rule))?;
    match term.as_let() {
        Some((var, value, body)) if var.label() == name => {
            rule(Stage { var, value: value.clone(), body }, context)
        }
        _ => Ok(term),
    }
}
