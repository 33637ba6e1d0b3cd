//! Hints about memory. They wrap a term and leave its value alone.

use rise::{Loop, Nat, Prim, Term, Var};

use super::bounds::span;
use super::stage::{map_arrays, with_value};
use super::{Stage, map_loops, map_stages};
use crate::reads::reads;
use crate::terms::stored;
use crate::{Context, Rewritten, refuse};

const CACHE_LINE: usize = 64;
/// The most cache lines that one iteration may ask for.
const MAX_LINES: usize = 64;

/// In each iteration of loop `at`, asks for what it will read of an array when loop `along` is `distance`
/// iterations further. That is `at` itself or a loop around it.
pub fn prefetch(
    term: &Term,
    array: &str,
    [at, along]: [&str; 2],
    distance: i64,
    inputs: &[Var],
    context: &Context,
) -> Rewritten {
    let ask = |var: &Var, ahead: &Loop, body: &Term, context: &Context| {
        if !body.mentions(&var.symbol) {
            return Ok(body.clone());
        }
        let Some(lines) = lines(var, body, context) else {
            refuse!(
                "an iteration of `{at}` must read a fixed block of at most {MAX_LINES} cache lines of `{array}`"
            );
        };
        let later = |index: &Nat| index.with(&ahead.var.symbol, &(ahead.index() + distance));
        let each =
            lines.iter().map(|position| var.term().at(&position.iter().map(later).collect::<Vec<_>>()));
        Ok(each.rfold(body.clone(), |body, element| Term::prim(Prim::Prefetch, [element, body])))
    };
    map_arrays(term, array, inputs, context, &mut |var, scope, context| {
        map_loops(scope, along, context, &mut |site, context| {
            site.map_body(context, |body, ahead, context| match at == along {
                true => ask(var, ahead, body, context),
                false => map_loops(body, at, context, &mut |site, context| {
                    site.map_body(context, |body, _, context| ask(var, ahead, body, context))
                }),
            })
        })
    })
}

/// Writes a stage, or else the result, past the caches.
pub fn stream(term: &Term, name: Option<&str>, context: &Context) -> Rewritten {
    match name {
        Some(name) => map_stages(term, name, context, &mut |Stage { var, value, body }, _| {
            Ok(Term::let_in(&var, with_value(&value, streamed(stored(&value))?), body))
        }),
        None => streamed(term),
    }
}

fn streamed(term: &Term) -> Rewritten {
    if let Some((var, value, body)) = term.as_let() {
        return Ok(Term::let_in(&var, value.clone(), streamed(&body)?));
    }
    match term.as_prim() {
        Some((Prim::Stream, _)) => Ok(term.clone()),
        Some((Prim::Window { .. }, _)) => refuse!("a sliding window is read again at once"),
        _ if term.ty().holds_array() => Ok(Term::prim(Prim::Stream, [term.clone()])),
        _ => refuse!("only arrays can be streamed"),
    }
}

/// One position in each cache line of the block that `body` reads.
fn lines(var: &Var, body: &Term, context: &Context) -> Option<Vec<Vec<Nat>>> {
    let (shape, reads) = (var.ty.shape(), reads(body, &var.symbol, &context.facts));
    let per_line = CACHE_LINE / var.ty.element(shape.len())?.as_scalar()?.bytes();
    shape.iter().enumerate().try_fold(vec![Vec::new()], |positions: Vec<Vec<Nat>>, (dim, extent)| {
        let span = span(&reads, dim, extent, context);
        let width = usize::try_from(context.known(&span.width)?).ok()?;
        // The next iteration asks for the line that a stencil's last few elements reach into.
        let (count, stride) =
            if dim + 1 == shape.len() { ((width / per_line).max(1), per_line) } else { (width, 1) };
        (positions.len().saturating_mul(count) <= MAX_LINES).then_some(())?;
        let extend = |position: &Vec<Nat>| -> Vec<Vec<Nat>> {
            (0..count)
                .map(|at| [position.clone(), vec![&span.first + (at * stride) as i64]].concat())
                .collect()
        };
        Some(positions.iter().flat_map(extend).collect())
    })
}
