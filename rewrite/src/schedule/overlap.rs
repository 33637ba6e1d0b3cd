//! Overlapped tiling of a fold whose step is a stencil, as `iterate` of one is.
//!
//! If an element reads the previous array at most `r` away, then `k` steps on a tile need only that
//! tile and a halo of `k * r`. Each tile runs all the steps in a buffer of that size. The part that
//! is still needed shrinks by `r` per step, and the rest is left unspecified.

use rise::{Fold, Layout, Loop, Nat, Nest, Prim, Step, Term, Type, Var};

use super::bounds::{interval, unclamped};
use super::split::check_factor;
use super::{Site, map_loops};
use crate::labels::{Namer, size_name};
use crate::outline::outline;
use crate::reads::{Read, map_reads, reads};
use crate::terms::{bind, is_plain_nest, to_mem};
use crate::{Context, Rewritten, refuse};

/// With `N` for a dimension's size variable, loops `name.tile.N` run over the tiles, and `name.load.N`
/// and `name.store.N` fill a tile's `name.buffer` and copy it out. The step's loops keep their names.
pub fn tile_steps(term: &Term, name: &str, tile: &[i64], context: &Context) -> Rewritten {
    tile.iter().copied().try_for_each(check_factor)?;
    let mut namer = Namer::new(term);
    map_loops(term, name, context, &mut |site, context| {
        let Site::Fold(fold) = site else { refuse!("`{name}` is a map, and not a fold or an `iterate`") };
        let sweep = guarded_step(&fold).map_or(&fold.step, |(_, then)| then);
        let step = Nest::open(sweep).filter(|_| is_plain_nest(sweep) && !fold.keeps_all);
        let Some(step) = step.filter(|step| step.loops.len() >= tile.len()) else {
            let stage = outline(sweep).into_iter().find(|item| item.as_loop().is_none());
            let advice =
                stage.map_or_else(String::new, |stage| format!(": try `inline({})` first", stage.name));
            refuse!(
                "each step of `{name}` must be one unscheduled nest of at least {} loops{advice}",
                tile.len()
            );
        };
        let facts = context.facts.with_var(&fold.over.var).with_loops(&step.loops[..tile.len()]);
        let step = step.cut(tile.len());
        let all = reads(&step.body, &fold.acc.symbol, &facts);
        let axis = |(dim, over): (usize, &Loop)| match radius(&all, dim, over, context) {
            Some(radius) => {
                let label = namer.unique(&format!("{name}.tile.{}", size_name(over.extent(), "i")));
                let (extent, length) = (over.extent().clone(), tile[dim]);
                let tiles = Loop::new(&label, extent.div_ceil(&length.into()));
                Ok(Axis { tiles, length, radius, halo: fold.over.extent() * radius, extent })
            }
            None => refuse!(
                "a step of `{name}` reads the previous one at no fixed distance along `{}`",
                over.name()
            ),
        };
        let axes = step.loops.iter().enumerate().map(axis).collect::<Rewritten<Vec<_>>>()?;
        Ok(bind("_start", fold.init.clone(), |start| tiled(&fold, &step, &axes, &start, &mut namer, &facts)))
    })
}

/// The guard and the step of a fold that skips some steps, as half of a split one does. A tile skips the same.
fn guarded_step(fold: &Fold) -> Option<(&Term, &Term)> {
    let (Prim::If, [guard, then, otherwise]) = fold.step.as_prim()? else { return None };
    (guard.as_guard().is_some() && otherwise.as_var() == Some(&fold.acc.symbol)).then_some((guard, then))
}

/// One tiled dimension.
struct Axis {
    tiles: Loop,
    length: i64,
    radius: i64,
    halo: Nat,
    extent: Nat,
}

impl Axis {
    /// Where the buffer begins in the whole array.
    fn origin(&self) -> Nat {
        self.tiles.index() * self.length - &self.halo
    }

    fn width(&self) -> Nat {
        &self.halo * 2 + self.length
    }
}

fn tiled(
    fold: &Fold,
    step: &Nest,
    axes: &[Axis],
    start: &Term,
    namer: &mut Namer,
    facts: &rise::Facts,
) -> Term {
    let name = fold.over.name();
    let mut loops = |role: &str, extent: &dyn Fn(&Axis) -> Nat| -> Vec<Loop> {
        let each = axes.iter().map(|axis| {
            Loop::new(&namer.unique(&format!("{name}.{role}.{}", size_name(&axis.extent, "i"))), extent(axis))
        });
        each.collect()
    };
    let (load, store) = (loops("load", &Axis::width), loops("store", &|axis| axis.length.into()));
    let offset = |loops: &[Loop], by: &dyn Fn(&Axis) -> Nat| -> Vec<Nat> {
        loops.iter().zip(axes).map(|(over, axis)| over.index() + by(axis)).collect()
    };

    let local: Vec<Loop> =
        step.loops.iter().zip(axes).map(|(old, axis)| Loop::new(old.name(), axis.width())).collect();
    let widths: Vec<Nat> = axes.iter().map(Axis::width).collect();
    let buffer = Var::fresh(fold.acc.label(), Type::arrays(&widths, step.body.ty().clone()));
    let element = map_reads(&step.body, &fold.acc.symbol, facts, &mut |read, _| {
        let mut indices = read.indices.clone();
        indices.iter_mut().zip(axes).for_each(|(index, axis)| *index = &*index - axis.origin());
        Some(buffer.term().at(&indices))
    });
    let global = offset(&local, &Axis::origin);
    let values: Vec<_> = step.loops.iter().map(|over| over.var.symbol.clone()).zip(global.clone()).collect();
    let element = element.expect("every read is replaced").substitute_indices(&values);
    let needed = local.iter().zip(axes).zip(&global).flat_map(|((over, axis), global)| {
        let lost = (fold.over.index() + 1) * axis.radius;
        [
            over.index() - &lost,
            axis.width() - 1 - lost - over.index(),
            global.clone(),
            &axis.extent - 1 - global,
        ]
    });
    let unspecified = buffer.term().at(&vec![Nat::from(-1); axes.len()]);
    let body = Term::if_else(Term::guard(&needed.collect::<Vec<_>>()), element, unspecified);

    let init = Nest::plain(load.clone(), start.at(&offset(&load, &Axis::origin))).close();
    let mut step = Nest::plain(local, body).close();
    if let Some((guard, _)) = guarded_step(fold) {
        step = Term::if_else(guard.clone(), step, buffer.term());
    }
    let steps = Fold { init, acc: buffer, step, ..fold.clone() }.close();
    let body = bind(&namer.unique(&format!("{name}.buffer")), to_mem(steps), |last| {
        Nest::plain(store.clone(), last.at(&offset(&store, &|axis| axis.halo.clone()))).close()
    });
    let interleave = Step::Permute((0..axes.len()).flat_map(|dim| [dim, axes.len() + dim]).collect());
    let merges = axes.iter().enumerate().map(|(dim, axis)| Step::Merge { dim, extent: axis.extent.clone() });
    let layout = Layout::new([interleave].into_iter().chain(merges));
    Nest { loops: axes.iter().map(|axis| axis.tiles.clone()).collect(), layout, body }.close()
}

/// How far from its own position an element reads along one dimension.
fn radius(reads: &[Read], dim: usize, over: &Loop, context: &Context) -> Option<i64> {
    reads.iter().try_fold(0, |furthest, read| {
        let distance = read.indices.get(dim)? - over.index();
        let (low, high) = interval(&unclamped(&distance, context), &read.inner, &read.facts)?;
        let radius = low.as_constant()?.checked_abs()?.max(high.as_constant()?.checked_abs()?);
        read.facts
            .proves_in_range(&(distance + radius), &(Nat::from(radius) * 2 + 1))
            .then_some(radius.max(furthest))
    })
}
