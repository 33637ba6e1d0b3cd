//! `auto`: a safe default. It unrolls short folds, and gives threads to outer maps with enough work.

use rewrite::outline::{Item, Kind, all_items, outline};
use rewrite::{Context, schedule};
use rise::{Mode, Term};

/// A fold of up to this many steps is unrolled, if it holds at most [`UNROLLED_WORK`] steps in all.
const SHORT_FOLD: i64 = 5;
const UNROLLED_WORK: f64 = 25.0;
/// With fewer innermost iterations than this, starting threads costs more than it saves.
const PARALLEL_WORK: f64 = 100_000.0;
/// What a size that is not known until run time counts as.
const OPEN_SIZE: f64 = 1000.0;

pub(crate) fn schedule(term: &Term, context: &Context) -> Term {
    let items = outline(term);
    let is_short = |item: &&Item| match &item.kind {
        Kind::Fold(over) => {
            context.known(over.extent()).is_some_and(|n| n <= SHORT_FOLD)
                && work(item, context) <= UNROLLED_WORK
        }
        _ => false,
    };
    // A loop that the program has marked already refuses, and stays as it is.
    let short = all_items(&items).into_iter().filter(is_short);
    let term =
        short.fold(term.clone(), |term, item| schedule::unroll(&term, &item.name, context).unwrap_or(term));
    outer_maps(&items, context).into_iter().fold(term, |term, name| {
        schedule::parallel(&term, name, context)
            .ok()
            .filter(|new| schedule::check_marks(new).is_ok())
            .unwrap_or(term)
    })
}

fn outer_maps<'i>(items: &'i [Item], context: &Context) -> Vec<&'i str> {
    let each =
        items.iter().filter(|item| work(item, context) >= PARALLEL_WORK).flat_map(|item| match &item.kind {
            Kind::Map(over) if over.schedule.mode != Mode::Sequential => Vec::new(),
            Kind::Map(over) if context.known(over.extent()) != Some(1) => vec![over.name()],
            _ => outer_maps(&item.inside, context),
        });
    each.collect()
}

/// The number of innermost iterations.
fn work(item: &Item, context: &Context) -> f64 {
    let inside: f64 = item.inside.iter().map(|inner| work(inner, context)).sum();
    item.as_loop()
        .map_or(inside, |over| context.known(over.extent()).map_or(OPEN_SIZE, |n| n as f64) * inside.max(1.0))
}
