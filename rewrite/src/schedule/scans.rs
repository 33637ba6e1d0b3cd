//! Cutting a scan into tiles that run in order, or into blocks that are independent.

use rise::{Fold, Grouping, Layout, Loop, Nat, Nest, Step, Term, Type, Var};

use super::operator::Operator;
use super::regrouping::Regrouping;
use super::split::{check_factor, tile_loop, tile_of};
use super::{Site, map_loops};
use crate::labels::{Namer, size_name};
use crate::terms::{bind, tabulate, to_mem};
use crate::{Context, Rewritten, refuse};

/// Scans blocks of `length` steps independently, each from what the blocks before it add up to.
///
/// ```text
/// foldAll(z, i < n, a => a + x)
///   = let partial = nest(o => fold(0, sum < length, a => a + x)) in
///     let carry = foldAll(z, total, a => a + partial[total]) in
///     crop(n, join(nest(o => foldAll(if o > 0 then carry[o - 1] else z, i < length, a => a + x))))
/// ```
pub fn block_scan(term: &Term, name: &str, length: i64, context: &Context) -> Rewritten {
    check_factor(length)?;
    let mut namer = Namer::new(term);
    let [outer, inner, sum, total, partial, carry] =
        ["o", "i", "sum", "total", "partial", "carry"].map(|part| namer.unique(&format!("{name}.{part}")));
    map_loops(term, name, context, &mut |site, context| {
        let scan = match site {
            Site::Fold(fold) if fold.keeps_all => fold,
            _ => refuse!("`{name}` is not a scan"),
        };
        let blocks = tile_loop(&outer, &scan.over, length, context)?;
        let mut element_loop =
            |extent: &Nat| Loop::new(&namer.unique(&format!("{partial}.{}", size_name(extent, "i"))), extent);
        Regrouping::with(&scan, Operator::associative(&scan, context)?, context, |parts| {
            let (steps, scan) = (parts.partial(&mut element_loop)?, &parts.fold);
            let sums = tabulate(blocks.copy(), |o| tile_of(&steps, &o, Loop::new(&sum, length)).close());
            Ok(bind(&partial, to_mem(sums), |sums| {
                let over = Loop::new(&total, blocks.extent());
                let step = parts.absorb(scan.acc.term(), sums.at(&[over.index()]), &mut element_loop);
                bind(&carry, to_mem(Fold { over, step, ..scan.clone() }.close()), |carry| {
                    let before = blocks.index() - 1;
                    let is_later = Term::guard(std::slice::from_ref(&before));
                    let init = Term::if_else(is_later, carry.at(&[before]), scan.init.clone());
                    let block = Fold { init, ..tile_of(scan, &blocks.index(), Loop::new(&inner, length)) };
                    joined(scan, vec![blocks.clone()], block.close())
                })
            }))
        })
    })
}

/// A scan whose accumulator is a whole tile, of which each step continues the last element.
///
/// ```text
/// foldAll(z, i < n, s) = crop(n, join(foldAll(nest(_ < f => z), o, T => foldAll(T[f - 1], i < f, s))))
/// ```
pub(super) fn split_scan(scan: &Fold, [outer, inner]: [Loop; 2], start_loop: &str) -> Term {
    let width = inner.extent().clone();
    let acc = Var::fresh(scan.acc.label(), Type::array(&width, scan.acc.ty.clone()));
    let step = Fold { init: acc.term().at(&[&width - 1]), ..tile_of(scan, &outer.index(), inner) }.close();
    bind("_start", scan.init.clone(), |start| {
        let init = tabulate(Loop::new(start_loop, width), |_| start);
        let tiles = Fold { over: outer, grouping: Grouping::Left, keeps_all: true, init, acc, step };
        joined(scan, Vec::new(), tiles.close())
    })
}

/// The nest with its first two dimensions joined, and cropped to the length of the scan.
fn joined(scan: &Fold, loops: Vec<Loop>, body: Term) -> Term {
    Nest { loops, layout: Layout::new([Step::Merge { dim: 0, extent: scan.over.extent().clone() }]), body }
        .close()
}
