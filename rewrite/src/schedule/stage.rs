//! Stages: where an array is computed and how it is stored.
//!
//! ```text
//! C[xs[p + q]], 0 <= q < w   =   let t = toMem(nest(d < w => xs[p + d])) in C[t[q]]
//! ```

use rise::{Fold, Loop, Nat, Nest, Prim, Term, Var};

use super::bounds::{Span, span};
use super::{Site, Stage, map_loops, map_stages};
use crate::labels::{Namer, size_name};
use crate::outline::{has_stage, reader_of};
use crate::reads::{Read, map_reads, reads};
use crate::terms::{bind, is_computed_whole, is_plain_nest, speculate, stored, to_mem, unschedule};
use crate::{Context, Rewritten, refuse};

/// Copies what each iteration of loop `at` (or the whole term) reads of an array to `array.copy`.
/// The array is a stage, or one of the `inputs`.
pub fn cache_read(
    term: &Term,
    array: &str,
    at: Option<&str>,
    inputs: &[Var],
    context: &Context,
) -> Rewritten {
    let mut namer = Namer::new(term);
    let name = namer.unique(&format!("{array}.copy"));
    let mut loop_names = Vec::new();
    let mut copy_in = |var: &Var, body: &Term, context: &Context| {
        if loop_names.is_empty() {
            let each = var
                .ty
                .shape()
                .into_iter()
                .map(|extent| namer.unique(&format!("{name}.{}", size_name(&extent, "i"))));
            loop_names = each.collect();
        }
        let loops: Vec<Loop> =
            loop_names.iter().zip(var.ty.shape()).map(|(name, extent)| Loop::new(name, extent)).collect();
        if loops.is_empty() {
            refuse!("`{array}` is not an array");
        }
        let copy =
            Nest::plain(loops.clone(), var.term().at(&loops.iter().map(Loop::index).collect::<Vec<_>>()));
        let narrow = |body: &Term, over: &Loop, context: &Context| {
            let (others, body) = set_aside(var, over, body, context);
            Ok(window(&name, var, &copy, &body, context).substitute(&others, &var.term()))
        };
        match at {
            None => Ok(window(&name, var, &copy, body, context)),
            Some(at) => map_loops(body, at, context, &mut |site, context| site.map_body(context, narrow)),
        }
    };
    let staged = map_arrays(term, array, inputs, context, &mut copy_in)?;
    if let (Some(at), false) = (at, staged.binds(&name)) {
        refuse!("`{at}` does not read `{array}` from outside");
    }
    Ok(staged)
}

/// If some reads of `var` move with a loop, the others would only make its copy whole. They get a new variable.
fn set_aside(var: &Var, over: &Loop, body: &Term, context: &Context) -> (Var, Term) {
    let others = Var::fresh(var.label(), var.ty.clone());
    let moves = |read: &Read| read.indices.iter().any(|index| index.mentions(&over.var.symbol));
    let some_move = reads(body, &var.symbol, &context.facts).iter().any(moves);
    let body = map_reads(body, &var.symbol, &context.facts, &mut |read, whole| {
        Some(if some_move && !moves(read) { others.term().at(&read.indices) } else { whole.clone() })
    });
    (others, body.expect("every read is replaced"))
}

/// Computes, in each iteration of loop `at`, the part of a stage that the iteration reads.
pub fn compute_at(term: &Term, name: &str, at: &str, context: &Context) -> Rewritten {
    move_into(term, name, at, context, &|var, producer, _, body, context| {
        Ok(window(name, var, producer, body, context))
    })
}

/// Replaces each read of a stage by the computation of that element.
pub fn inline(term: &Term, name: &str, context: &Context) -> Rewritten {
    map_stages(term, name, context, &mut |Stage { var, value, body }, _| {
        let value = match Nest::open(stored(&value)) {
            Some(_) if is_plain_nest(stored(&value)) => stored(&value).clone(),
            Some(nest) => unschedule(&nest, &format!("{name}.i")).close(),
            None if var.ty.holds_array() && is_computed_whole(&value) => {
                refuse!("the elements of `{name}` are not computed one by one")
            }
            None => stored(&value).clone(),
        };
        Ok(body.substitute(&var, &value))
    })
}

/// Gives the accumulator of fold `name` memory of its own, `name.acc`, which is copied out at the end
/// by copies of the loops over it. With those unrolled and vectorised, it is a register tile.
pub fn cache_write(term: &Term, name: &str, context: &Context) -> Rewritten {
    let label = Namer::new(term).unique(&format!("{name}.acc"));
    map_loops(term, name, context, &mut |site, _| {
        let Site::Fold(fold) = site else { refuse!("`{name}` is a map, so it has no accumulator") };
        let Some(writer) = writer(&fold.step).filter(|_| !fold.keeps_all) else {
            refuse!(
                "fold `{name}` does not accumulate into an array: first move a map inside it with `reorder`"
            );
        };
        Ok(bind(&label, to_mem(fold.close()), |all| copy_like(&writer, &all, Vec::new())))
    })
}

/// Lays a stage out in memory in the order in which its loops write it, overhanging tiles included.
///
/// ```text
/// let t = layout(x) in C[t[p]]   =   let t = x in C[t[origin(p)]]
/// ```
pub fn store_in_loop_order(term: &Term, name: &str, context: &Context) -> Rewritten {
    map_stages(term, name, context, &mut |Stage { var, value, body }, _| {
        let Some(nest) = Nest::open(stored(&value)).filter(|nest| !nest.layout.is_identity()) else {
            refuse!("`{name}` is stored in the order of its loops already");
        };
        let (layout, source) = (nest.layout.clone(), nest.source_shape());
        let rank = layout.source_rank();
        let as_written = Nest::plain(nest.loops, nest.body).close();
        let written = Var::fresh(name, as_written.ty().clone());
        let loops: Vec<Loop> = layout
            .shape(&source[..rank])
            .iter()
            .map(|extent| Loop::new(&format!("{name}.i"), extent))
            .collect();
        let origin = layout.origin(&source, &loops.iter().map(Loop::index).collect::<Vec<_>>());
        let view = Nest::plain(loops, written.term().at(&origin)).close();
        Ok(Term::let_in(&written, with_value(&value, as_written), body.substitute(&var, &view)))
    })
}

/// Applies `rule` to the scope of each stage called `name`, or else to that of the input.
pub(super) fn map_arrays(
    term: &Term,
    name: &str,
    inputs: &[Var],
    context: &Context,
    rule: &mut dyn FnMut(&Var, &Term, &Context) -> Rewritten,
) -> Rewritten {
    match inputs.iter().find(|input| input.label() == name) {
        Some(input) if !has_stage(term, name) => rule(input, term, context),
        _ => map_stages(term, name, context, &mut |Stage { var, value, body }, context| {
            Ok(Term::let_in(&var, value, rule(&var, &body, context)?))
        }),
    }
}

/// What becomes of a stage's variable and nest in the body of a loop.
type Placement<'a> = &'a dyn Fn(&Var, &Nest, &Loop, &Term, &Context) -> Rewritten;

/// Replaces a stage by what `rule` makes of it in each loop `at`, which must hold all of its reads.
pub(super) fn move_into(term: &Term, name: &str, at: &str, context: &Context, rule: Placement) -> Rewritten {
    map_stages(term, name, context, &mut |Stage { var, value, body }, context| {
        let Some(producer) = Nest::open(stored(&value)) else {
            refuse!("the elements of `{name}` are not computed one by one")
        };
        if !is_plain_nest(stored(&value)) {
            refuse!(
                "the loops of `{name}` are scheduled already: place a stage first, then schedule its loops"
            );
        }
        let moved = map_loops(&body, at, context, &mut |site, context| {
            site.map_body(context, |body, over, context| match body.mentions(&var.symbol) {
                true => rule(&var, &producer, over, body, context),
                false => Ok(body.clone()),
            })
        })?;
        match reader_of(&moved, &var.symbol) {
            None => Ok(moved),
            Some(_) if !body.binds(at) => refuse!(
                "`{at}` is not a loop that starts after `{name}` is computed; `computeRoot({name})` moves it out"
            ),
            Some(reader) => refuse!("`{name}` is also read outside `{at}`, by {reader}"),
        }
    })
}

/// `body`, reading `var` from a stage that holds just the part of `producer` that it needs.
fn window(name: &str, var: &Var, producer: &Nest, body: &Term, context: &Context) -> Term {
    if !body.mentions(&var.symbol) {
        return body.clone();
    }
    let spans = spans(var, producer, body, context);
    bind(name, to_mem(restrict(producer, &spans).close()), |part| {
        let shifted = map_reads(body, &var.symbol, &context.facts, &mut |read, _| {
            Some(part.at(&Span::relative(&spans, &read.indices)))
        });
        shifted.expect("every read is replaced")
    })
}

pub(super) fn spans(var: &Var, producer: &Nest, body: &Term, context: &Context) -> Vec<Span> {
    let reads = reads(body, &var.symbol, &context.facts);
    producer.loops.iter().enumerate().map(|(dim, over)| span(&reads, dim, over.extent(), context)).collect()
}

/// The part of a plain nest in `spans`.
pub(super) fn restrict(producer: &Nest, spans: &[Span]) -> Nest {
    let loops: Vec<Loop> =
        producer.loops.iter().zip(spans).map(|(over, span)| Loop::new(over.name(), &span.width)).collect();
    let (mut values, mut in_range) = (Vec::new(), Vec::new());
    for ((old, new), span) in producer.loops.iter().zip(&loops).zip(spans) {
        let index = &span.first + new.index();
        in_range.extend([index.clone(), old.extent() - 1 - &index]);
        values.push((old.var.symbol.clone(), index));
    }
    Nest::plain(loops, speculate(&in_range, producer.body.substitute_indices(&values)))
}

/// A stage's value with `new` in place of what it computes.
pub(super) fn with_value(old: &Term, new: Term) -> Term {
    if let Some((prim @ Prim::ToMem(_), _)) = old.as_prim() {
        Term::prim(prim.clone(), [new])
    } else {
        to_mem(new)
    }
}

/// The nest that writes the elements of an array-valued term.
fn writer(term: &Term) -> Option<Nest> {
    match term.as_prim()? {
        (Prim::If, [_, then, _]) => writer(then),
        (Prim::Let, _) => writer(&term.as_let()?.2),
        (Prim::Fold(..), _) => writer(&Fold::open(term)?.step),
        _ => Nest::open(term),
    }
}

/// A copy of `source` by loops like those of `model`. `outer` holds the nests around this one.
pub(super) fn copy_like(model: &Nest, source: &Term, mut outer: Vec<Nest>) -> Term {
    let nest = Nest { loops: model.loops.iter().map(Loop::copy).collect(), ..model.clone() };
    outer.push(nest.clone());
    let body = match writer(&model.body) {
        Some(inner) => copy_like(&inner, source, outer),
        None => {
            let rest: Vec<Loop> =
                model.body.ty().shape().iter().map(|extent| Loop::new("copy", extent)).collect();
            let position =
                outer.iter().rfold(rest.iter().map(Loop::index).collect::<Vec<Nat>>(), |inside, nest| {
                    let position: Vec<Nat> = nest.loops.iter().map(Loop::index).chain(inside).collect();
                    nest.layout.target(&nest.source_shape(), &position).0
                });
            Nest::plain(rest, source.at(&position)).close()
        }
    };
    Nest { body, ..nest }.close()
}
