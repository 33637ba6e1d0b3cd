//! Prefetches. They wrap a term and leave its value alone.

use rise::{Loop, Nat, Prim, Term, Var};

use super::bounds::{Span, span};
use super::map_loops;
use super::stage::map_arrays;
use crate::reads::reads;
use crate::{Context, Rewritten, refuse};

const CACHE_LINE: usize = 64;
/// The most cache lines that one iteration may ask for.
const MAX_LINES: usize = 64;

/// In each iteration of loop `at`, asks for what it will read of an array when loop `along` is `distance`
/// iterations further. That is `at` itself or a loop around it. If `at` does not read the array, its iterations
/// share out what `along` will then read for the first time.
pub fn prefetch(
    term: &Term,
    array: &str,
    [at, along]: [&str; 2],
    distance: i64,
    inputs: &[Var],
    context: &Context,
) -> Rewritten {
    let ask = |var: &Var, block: &[Span], ahead: &Loop, body: &Term, context: &Context| {
        let Some(lines) = lines(var, block, context) else {
            refuse!(
                "an iteration of `{at}` must ask for a fixed block of at most {MAX_LINES} cache lines of `{array}`"
            );
        };
        let later = |index: &Nat| index.with(&ahead.var.symbol, &(ahead.index() + distance));
        let each =
            lines.iter().map(|position| var.term().at(&position.iter().map(later).collect::<Vec<_>>()));
        Ok(each.rfold(body.clone(), |body, element| Term::prim(Prim::Prefetch, [element, body])))
    };
    map_arrays(term, array, inputs, context, &mut |var, scope, context| {
        map_loops(scope, along, context, &mut |site, context| {
            site.map_body(context, |whole, ahead, outside| match whole.mentions(&var.symbol) {
                false => Ok(whole.clone()),
                true if at == along => ask(var, &block(var, whole, outside), ahead, whole, outside),
                true => map_loops(whole, at, outside, &mut |site, context| {
                    site.map_body(context, |body, over, context| {
                        let block = match body.mentions(&var.symbol) {
                            true => block(var, body, context),
                            false => share(fresh(block(var, whole, outside), ahead, outside), over, context),
                        };
                        ask(var, &block, ahead, body, context)
                    })
                }),
            })
        })
    })
}

/// The part of an array that `body` reads.
fn block(var: &Var, body: &Term, context: &Context) -> Vec<Span> {
    let reads = reads(body, &var.symbol, &context.facts);
    var.ty.shape().iter().enumerate().map(|(dim, extent)| span(&reads, dim, extent, context)).collect()
}

/// The part of an iteration's block that the iteration before did not have.
fn fresh(block: Vec<Span>, over: &Loop, context: &Context) -> Vec<Span> {
    let narrowed = |span: Span| {
        let step = span.first.linear_in(&over.var.symbol).and_then(|(step, _)| step.as_constant());
        match step.zip(context.known(&span.width)) {
            Some((step, width)) if (1..width).contains(&step) => {
                Span { first: span.first + (width - step), width: step.into() }
            }
            _ => span,
        }
    };
    block.into_iter().map(narrowed).collect()
}

/// One iteration's share of the block's last dimension. Where the sizes are open, they count as large.
fn share(mut block: Vec<Span>, over: &Loop, context: &Context) -> Vec<Span> {
    if let Some(last) = block.last_mut() {
        let [width, count] = [&last.width, over.extent()].map(|size| context.estimate(size));
        let each = ((width / count.max(1.0)).round() as i64).max(1);
        *last = Span { first: &last.first + over.index() * each, width: each.into() };
    }
    block
}

/// One position in each cache line of a block.
fn lines(var: &Var, block: &[Span], context: &Context) -> Option<Vec<Vec<Nat>>> {
    let per_line = CACHE_LINE / var.ty.element(block.len())?.as_scalar()?.bytes();
    block.iter().enumerate().try_fold(vec![Vec::new()], |positions: Vec<Vec<Nat>>, (dim, span)| {
        let width = usize::try_from(context.known(&span.width)?).ok()?;
        // The next iteration asks for the line that a stencil's last few elements reach into.
        let (count, stride) =
            if dim + 1 == block.len() { ((width / per_line).max(1), per_line) } else { (width, 1) };
        (positions.len().saturating_mul(count) <= MAX_LINES).then_some(())?;
        let extend = |position: &Vec<Nat>| -> Vec<Vec<Nat>> {
            (0..count)
                .map(|at| [position.clone(), vec![&span.first + (at * stride) as i64]].concat())
                .collect()
        };
        Some(positions.iter().flat_map(extend).collect())
    })
}
