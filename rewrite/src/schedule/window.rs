//! Sliding windows: a stage that keeps what one iteration shares with the next.
//!
//! ```text
//! C[xs[p + q]], 0 <= q < w   =   let t = circularBuffer(w, p, xs) in C[t[q]]
//! ```

use rise::{Mode, Nest, Prim, Reuse, Term};

use super::bounds::Span;
use super::stage::{move_into, restrict, spans};
use crate::reads::map_reads;
use crate::terms::bind;
use crate::{Context, Rewritten, refuse};

/// Computes a stage in loop `at`, each row only when an iteration first needs it.
pub fn slide_at(term: &Term, name: &str, at: &str, reuse: Reuse, context: &Context) -> Rewritten {
    move_into(term, name, at, context, &|var, producer, over, body, context| {
        if !over.schedule.mode.is_in_order() {
            refuse!("the iterations of `{at}` do not run one after another");
        }
        let mut spans = spans(var, producer, body, context);
        let moving: Vec<usize> =
            (0..spans.len()).filter(|dim| spans[*dim].first.mentions(&over.var.symbol)).collect();
        let &[dim] = moving.as_slice() else {
            refuse!(
                "the part of `{name}` that `{at}` reads moves along {} dimensions, and not one",
                moving.len()
            );
        };
        let whole = Span { first: 0.into(), width: producer.loops[dim].extent().clone() };
        let Span { first, width } = std::mem::replace(&mut spans[dim], whole);
        let step = context.facts.simplify(&(first.with(&over.var.symbol, &(over.index() + 1)) - &first));
        if !context.facts.proves_nonnegative(&step) || (reuse == Reuse::Rotate && !step.is(1)) {
            let needed = if reuse == Reuse::Rotate { "by one" } else { "forwards" };
            refuse!("the part of `{name}` that `{at}` reads moves by {step}, and must move {needed}");
        }

        let mut rows = restrict(producer, &spans);
        rows.loops[..=dim].rotate_right(1);
        spans[dim].first = first.clone();
        let window = Term::prim(Prim::Window { slots: width, reuse }, [Term::nat(first), rows.close()]);
        Ok(bind(name, window, |window| {
            let shifted = map_reads(body, &var.symbol, &context.facts, &mut |read, _| {
                let mut indices = Span::relative(&spans, &read.indices);
                indices[..=dim].rotate_right(1);
                Some(window.at(&indices))
            });
            shifted.expect("a read that bounds a dimension has an index for it")
        }))
    })
}

/// A window computes its rows one at a time, so their loop must stay first and unmarked.
pub(super) fn check_rows(rows: &Term) -> Rewritten<()> {
    match Nest::open(rows) {
        Some(Nest { loops, layout, .. })
            if layout.of_rows().is_none()
                || loops.first().is_some_and(|row| row.schedule.mode != Mode::Sequential) =>
        {
            refuse!("the loop over the rows of a sliding window cannot be split, moved or marked")
        }
        _ => Ok(()),
    }
}
