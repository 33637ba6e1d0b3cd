//! Splitting a loop in two, and fusing two into one.

use rise::{Fold, Layout, Loop, Mode, Nat, Nest, Schedule, Step, Tail, Term, Var};

use super::finish::peel;
use super::{Site, map_loops};
use crate::labels::Namer;
use crate::outline::{Item, all_items, outline};
use crate::terms::speculate;
use crate::{Context, Rewritten, refuse};

/// Products of a few tile sizes must stay far from overflow.
const MAX_FACTOR: i64 = 1 << 30;

/// What a split does about a last tile that reaches past the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overhang {
    /// Its writes and fold steps are guarded.
    Mask,
    /// Likewise, but the other tiles get code without the guards.
    Peel,
    /// It moves inward, and computes some elements again.
    Shift,
    /// The stage's memory is rounded up to whole tiles.
    Pad,
}

/// Splits loop `name` into `name.o` over whole tiles and `name.i` over the `factor` elements of one.
///
/// ```text
/// nest(i < n => e)      = crop(n, join(nest(o < ceil(n / f), i' < f => e[i := o * f + i'])))
/// fold(z, i < n => s)   = fold(z, o < ceil(n / f) => fold(acc, i' < f => if o * f + i' < n then s else acc))
/// ```
pub fn split(term: &Term, name: &str, factor: i64, overhang: Overhang, context: &Context) -> Rewritten {
    check_factor(factor)?;
    let mut namer = Namer::new(term);
    let names = ["o", "i", "start"].map(|half| namer.unique(&format!("{name}.{half}")));
    let halved = map_loops(term, name, context, &mut |site, context| {
        let over = site.over();
        let mut outer = tile_loop(&names[0], over, factor, context)?;
        if overhang == Overhang::Peel
            && context.known(over.extent()).is_none_or(|extent| extent % factor != 0)
        {
            outer.schedule.tail = Tail::Peel;
        }
        let halves = [outer, Loop::new(&names[1], factor)];
        match (site, overhang) {
            (Site::Nest(nest, at), Overhang::Shift) => {
                Ok(replace_loop(nest, at, halves, |dim, extent| Step::Overlap { dim, extent }))
            }
            (Site::Nest(nest, at), _) => Ok(split_nest(nest, at, halves)),
            (Site::Fold(_), Overhang::Shift | Overhang::Pad) => {
                refuse!("fold `{name}` must take each step exactly once: use `mask` or `peel`")
            }
            (Site::Fold(fold), _) if fold.keeps_all => Ok(super::scans::split_scan(&fold, halves, &names[2])),
            (Site::Fold(fold), _) => Ok(split_fold(fold, halves)),
        }
    })?;
    if overhang != Overhang::Pad {
        return Ok(halved);
    }
    let items = outline(term);
    let owns = |item: &&Item| item.as_loop().is_none() && item.own_maps().any(|over| over.name() == name);
    let Some(stage) = all_items(&items).into_iter().find(owns) else {
        refuse!("only a stage's memory can be padded, and `{name}` does not fill a stage");
    };
    super::store_in_loop_order(&halved, &stage.name, context)
}

/// Makes one loop, `outer.fused`, of two that are directly inside each other.
///
/// ```text
/// nest(i < m, j < n => e) = split(n, nest(f < m * n => e[i := f / n, j := f % n]))
/// ```
pub fn fuse(term: &Term, outer: &str, inner: &str, context: &Context) -> Rewritten {
    let name = Namer::new(term).unique(&format!("{outer}.fused"));
    map_loops(term, outer, context, &mut |site, _| {
        let fused = |a: &Loop, b: &Loop, body: &Term| {
            let over = Loop::new(&name, unmarked(a)?.extent() * unmarked(b)?.extent());
            let values = [
                (a.var.symbol.clone(), over.index() / b.extent()),
                (b.var.symbol.clone(), over.index() % b.extent()),
            ];
            // The last iterations of `a` and `b` are spread over the new loop, where no mark can name them.
            let marked = [b, a].into_iter().filter(|old| old.schedule.tail == Tail::Peel);
            let body = marked.fold(body.clone(), |body, old| peel(&mut old.clone(), &body));
            Ok((over, body.substitute_indices(&values)))
        };
        match site {
            Site::Nest(mut nest, at) if nest.loops.get(at + 1).is_some_and(|next| next.name() == inner) => {
                let (a, b) = (&nest.loops[at], &nest.loops[at + 1]);
                let cut = Step::Split { dim: at, outer: a.extent().clone(), inner: b.extent().clone() };
                let (over, body) = fused(a, b, &nest.body)?;
                nest.loops.splice(at..at + 2, [over]);
                Ok(Nest { layout: Layout::new([cut]).then(&nest.layout), body, ..nest }.close())
            }
            Site::Fold(fold) => match directly_inside(&fold).filter(|next| next.over.name() == inner) {
                Some(next) => {
                    let (over, step) = fused(&fold.over, &next.over, &next.step)?;
                    Ok(Fold { over, step, init: fold.init, ..next }.close())
                }
                None => refuse!("`{inner}` is not a fold that continues the accumulator of `{outer}`"),
            },
            Site::Nest(..) => refuse!("`{inner}` is not a map directly inside `{outer}`"),
        }
    })
}

pub(crate) fn split_nest(nest: Nest, at: usize, halves: [Loop; 2]) -> Term {
    replace_loop(nest, at, halves, |dim, extent| Step::Merge { dim, extent })
}

/// Puts two loops for one. The step that joins them again also says which element each iteration is.
fn replace_loop(mut nest: Nest, at: usize, halves: [Loop; 2], join: fn(usize, Nat) -> Step) -> Term {
    let old = nest.loops.splice(at..=at, halves.clone()).next().expect("one loop is replaced");
    let step = |dim| Layout::new([join(dim, old.extent().clone())]);
    let (index, in_range) = step(0)
        .target(&halves.each_ref().map(|half| half.extent().clone()), &halves.each_ref().map(Loop::index));
    let body = nest.body.substitute_indices(&[(old.var.symbol.clone(), index[0].clone())]);
    Nest { layout: step(at).then(&nest.layout), body: speculate(&in_range, body), ..nest }.close()
}

pub(crate) fn split_fold(fold: Fold, [outer, inner]: [Loop; 2]) -> Term {
    let acc = Var::fresh(fold.acc.label(), fold.acc.ty.clone());
    let tile = Fold { init: acc.term(), ..tile_of(&fold, &outer.index(), inner) }.close();
    Fold { over: outer, acc, step: tile, ..fold }.close()
}

/// The fold with only the steps of tile number `tile`, which `inner` runs over.
pub(super) fn tile_of(fold: &Fold, tile: &Nat, inner: Loop) -> Fold {
    let index = tile * inner.extent() + inner.index();
    let step = fold.step.substitute_indices(&[(fold.over.var.symbol.clone(), index.clone())]);
    let step = Term::if_else(Term::guard(&[fold.over.extent() - 1 - index]), step, fold.acc.term());
    Fold { over: inner, step, ..fold.clone() }
}

/// The loop over the tiles that cover `over`. If that is peeled so is this, whose last tile has the last iteration.
pub(super) fn tile_loop(name: &str, over: &Loop, factor: i64, context: &Context) -> Rewritten<Loop> {
    // The layout that crops the last tile is only well typed with that proof.
    if !context.facts.proves_nonnegative(unmarked(over)?.extent()) {
        refuse!("the extent of `{}`, {}, is not known to be at least 0", over.name(), over.extent());
    }
    Ok(Loop { schedule: over.schedule, ..Loop::new(name, over.extent().div_ceil(&factor.into())) })
}

pub(super) fn check_factor(factor: i64) -> Rewritten<()> {
    if !(1..=MAX_FACTOR).contains(&factor) {
        refuse!("a tile has from 1 to {MAX_FACTOR} elements, and not {factor}");
    }
    Ok(())
}

/// The fold that is all of this one's step, and only continues its accumulator.
pub(super) fn directly_inside(fold: &Fold) -> Option<Fold> {
    let inner = Fold::open(&fold.step)?;
    let continues = inner.init.as_var() == Some(&fold.acc.symbol) && !inner.step.mentions(&fold.acc.symbol);
    (continues && !fold.keeps_all && !inner.keeps_all && inner.grouping == fold.grouping).then_some(inner)
}

fn unmarked(over: &Loop) -> Rewritten<&Loop> {
    match over.schedule {
        Schedule { mode: Mode::Sequential, .. } => Ok(over),
        Schedule { mode, .. } => {
            refuse!(
                "`{}` is already {}: reshape a loop first, then mark it",
                over.name(),
                super::modes::adjective(mode)
            )
        }
    }
}
