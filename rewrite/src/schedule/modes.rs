//! Marking how a loop runs. A mark does not change what the loop computes.

use rise::{Fold, Level, Loop, Mode, Nest, Prim, Term};

use super::{Site, map_loops, partials};
use crate::{Context, Rewritten, refuse};

/// The longest loop that can be unrolled or run as one vector.
const MAX_EXPANDED: i64 = 1024;

/// Runs the iterations of a map on all threads.
pub fn parallel(term: &Term, name: &str, context: &Context) -> Rewritten {
    mark(term, name, Mode::Parallel, context)
}

/// Runs the iterations of a map in the lanes of a vector. A fold or a scan becomes a tree of such maps.
pub fn vectorize(term: &Term, name: &str, context: &Context) -> Rewritten {
    mark(term, name, Mode::Vector, context)
}

pub fn unroll(term: &Term, name: &str, context: &Context) -> Rewritten {
    mark(term, name, Mode::Unrolled, context)
}

pub(super) fn mark(term: &Term, name: &str, mode: Mode, context: &Context) -> Rewritten {
    map_loops(term, name, context, &mut |mut site, context| {
        let (extent, old) = (site.over().extent(), site.over().schedule.mode);
        if old != Mode::Sequential && old != mode {
            refuse!("`{name}` is already {}", adjective(old));
        }
        let length = context.known(extent);
        let is_tree = mode == Mode::Gpu(Level::Thread) && matches!(site, Site::Fold(_));
        match (mode, length) {
            (Mode::Parallel | Mode::Gpu(_), _) if !is_tree => {}
            (_, Some(..=MAX_EXPANDED)) => {}
            (_, Some(length)) => {
                refuse!("`{name}` has {length} iterations, and the limit is {MAX_EXPANDED}: split it first")
            }
            (_, None) => {
                refuse!("the extent of `{name}`, {extent}, is not known at compile time: split it first")
            }
        }
        match (site, mode) {
            (Site::Fold(fold), Mode::Vector | Mode::Gpu(Level::Thread)) => {
                partials::as_tree(&fold, length.unwrap_or(0), mode, context)
            }
            (Site::Fold(fold), Mode::Parallel | Mode::Gpu(_)) if fold.keeps_all => {
                refuse!(
                    "each step of scan `{name}` needs the one before: `blockScan({name}, n)` makes it a map"
                )
            }
            (Site::Fold(_), Mode::Parallel | Mode::Gpu(_)) => {
                refuse!("each step of fold `{name}` needs the one before: `rfactor({name})` makes it a map")
            }
            (Site::Nest(nest, _), Mode::Gpu(_)) if nest.layout.overlaps() => {
                refuse!("a tile around `{name}` is shifted inward, so two threads could write one element")
            }
            (unmarked, _) => {
                site = unmarked;
                site.over_mut().schedule.mode = mode;
                Ok(site.close())
            }
        }
    })
}

/// Checks that every mark can take effect: threads and lanes are each given out once, lanes further
/// in than threads, and the rows of a window stay in order.
pub fn check_marks(term: &Term) -> Rewritten<()> {
    check_nesting(term, None)
}

fn check_nesting(term: &Term, outer: Option<&Loop>) -> Rewritten<()> {
    if let Some((Prim::Window { .. }, [first, rows])) = term.as_prim() {
        super::window::check_rows(rows)?;
        // The newest variable belongs to the innermost loop that moves the window.
        let moved_by = first.as_nat().and_then(|first| first.vars().pop());
        if let Some(over) = outer.filter(|over| Some(&over.var.symbol) == moved_by.as_ref()) {
            refuse!("a window slides along `{}`, so its iterations must run one after another", over.name());
        }
    }
    let Some(nest) = Nest::open(term) else {
        let children = Fold::open(term).map(|fold| [fold.init, fold.step]);
        return match children {
            Some(children) => children.iter().try_for_each(|child| check_nesting(child, outer)),
            None => term
                .try_map_children(|child, _| check_nesting(child, outer).map(|()| child.clone()))
                .map(drop),
        };
    };
    let mut outer = outer;
    for over in nest.loops.iter().filter(|over| !over.schedule.mode.is_in_order()) {
        if let Some(outer) = outer.filter(|outer| !holds(outer.schedule.mode, over.schedule.mode)) {
            let [inside, around] =
                [over, outer].map(|each| format!("{} loop `{}`", adjective(each.schedule.mode), each.name()));
            refuse!("{inside} would be inside {around}");
        }
        outer = Some(over);
    }
    check_nesting(&nest.body, outer)
}

fn holds(outer: Mode, inner: Mode) -> bool {
    match (outer, inner) {
        (Mode::Gpu(outer), Mode::Gpu(inner)) => outer.holds(inner),
        _ => outer != Mode::Vector && inner == Mode::Vector,
    }
}

pub(super) fn adjective(mode: Mode) -> &'static str {
    match mode {
        Mode::Sequential => "sequential",
        Mode::Unrolled => "unrolled",
        Mode::Vector => "vectorised",
        Mode::Parallel => "parallel",
        Mode::Npu(unit) => ["on the vector unit", "on the matrix unit"][unit as usize],
        Mode::Gpu(level) => ["grid-level", "workgroup-level", "warp-level", "thread-level"][level as usize],
    }
}
