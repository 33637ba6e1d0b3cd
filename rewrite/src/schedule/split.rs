//! Splitting a loop in two, and fusing two into one.

use rise::{Fold, Layout, Loop, Mode, Nat, Nest, Schedule, Step, Tail, Term, Var};

use super::{Site, map_loops};
use crate::labels::Namer;
use crate::terms::speculate;
use crate::{Context, Rewritten, refuse};

/// Splits loop `name` into `name.o` over whole tiles and `name.i` over the `factor` elements of one.
///
/// ```text
/// nest(i < n => e)      = crop(n, join(nest(o < ceil(n / f), i' < f => e[i := o * f + i'])))
/// fold(z, i < n => s)   = fold(z, o < ceil(n / f) => fold(acc, i' < f => if o * f + i' < n then s else acc))
/// ```
pub fn split(term: &Term, name: &str, factor: i64, tail: Tail, context: &Context) -> Rewritten {
    if factor < 1 {
        refuse!("a tile needs at least one element, and this has {factor}");
    }
    let names = [format!("{name}.o"), format!("{name}.i")];
    map_loops(term, name, context, &mut |site, context| {
        let over = unmarked(site.over())?;
        let mut outer = Loop::new(&names[0], over.extent().div_ceil(&factor.into()));
        if context.known(over.extent()).is_none_or(|extent| extent % factor != 0) {
            outer.schedule.tail = tail;
        }
        let halves = [outer, Loop::new(&names[1], factor)];
        match site {
            Site::Nest(nest, at) => Ok(split_nest(nest, at, halves)),
            Site::Fold(fold) if fold.keeps_all => refuse!("`{name}` is a scan, which cannot be split"),
            Site::Fold(fold) => Ok(split_fold(fold, halves)),
        }
    })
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
            let values = [(a.var.symbol.clone(), over.index() / b.extent()), (b.var.symbol.clone(), over.index() % b.extent())];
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

pub(crate) fn split_nest(mut nest: Nest, at: usize, halves: [Loop; 2]) -> Term {
    let old = nest.loops.splice(at..=at, halves.clone()).next().expect("one loop is replaced");
    let (body, in_range) = retarget(&nest.body, &old, &halves);
    let merge = Layout::new([Step::Merge { dim: at, extent: old.extent().clone() }]);
    Nest { layout: merge.then(&nest.layout), body: speculate(&[in_range], body), ..nest }.close()
}

pub(crate) fn split_fold(fold: Fold, halves: [Loop; 2]) -> Term {
    let (step, in_range) = retarget(&fold.step, &fold.over, &halves);
    let step = Term::if_else(Term::guard(&[in_range]), step, fold.acc.term());
    let ([outer, inner], acc) = (halves, Var::fresh(fold.acc.label(), fold.acc.ty.clone()));
    let tile = Fold { over: inner, init: acc.term(), step, ..fold.clone() }.close();
    Fold { over: outer, acc, step: tile, ..fold }.close()
}

/// The fold that is all of this one's step, and only continues its accumulator.
pub(super) fn directly_inside(fold: &Fold) -> Option<Fold> {
    let inner = Fold::open(&fold.step)?;
    let continues = inner.init.as_var() == Some(&fold.acc.symbol) && !inner.step.mentions(&fold.acc.symbol);
    (continues && !fold.keeps_all && !inner.keeps_all && inner.grouping == fold.grouping).then_some(inner)
}

/// The body in terms of the halves, and what is not negative where the old index is in range.
fn retarget(body: &Term, old: &Loop, [outer, inner]: &[Loop; 2]) -> (Term, Nat) {
    let index = outer.index() * inner.extent() + inner.index();
    (body.substitute_indices(&[(old.var.symbol.clone(), index.clone())]), old.extent() - 1 - index)
}

fn unmarked(over: &Loop) -> Rewritten<&Loop> {
    match over.schedule {
        Schedule { mode: Mode::Sequential, .. } => Ok(over),
        Schedule { mode, .. } => {
            refuse!("`{}` is already {}: reshape a loop first, then mark it", over.name(), super::modes::adjective(mode))
        }
    }
}
