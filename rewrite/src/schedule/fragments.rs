//! A product of `f16` matrices, as products of fragments.
//!
//! ```text
//! nest(i, j => E[fold(z, k => a + x(i, k) * y(k, j))])
//!   = let X = nest(i, k => x), Y = nest(k, j => y) in
//!     nest(io, jo =>
//!       let S = fold(fillFragment(0), ko, A => multiplyAdd(loadFragment(X[io][ko]), loadFragment(Y[ko][jo]), A)) in
//!       let T = storeFragment(S) in nest(ii, ji => E[z + T[ii][ji]]))
//! ```
//!
//! `X` and `Y` are rounded up to whole tiles, with zeros past the last `k` and for the steps that a guard skips.
//! `X[io][ko]` stands for a tile of `X`.

use rise::ScalarType::{F16, F32};
use rise::{
    Fold, FragmentOp, Grouping, Layout, Loop, Nat, Nest, Op, Order, Prim, Role, Scalar, Step, Symbol, Term,
    Var,
};

use super::product::{Operands, Product, as_float, cast};
use super::split::tile_loop;
use crate::outline::loop_paths;
use crate::terms::{bind, index_chain, is_loop, is_sealed, speculate, to_mem};
use crate::{Context, Rewritten, refuse};

/// The rows, the columns and the depth of the product that one instruction computes.
const SIDE: i64 = 16;

/// Rewrites the maps `rows` and `columns`, which are loops of one nest, and the fold `depth` in its body. The maps
/// are split as by `split`, and each step of the fold then takes a fragment.
pub fn tensorize_nest(term: &Term, [rows, columns, depth]: [&str; 3], context: &Context) -> Rewritten {
    if rows == columns {
        refuse!("`{rows}` is listed twice");
    }
    // A copy of the maps that only starts an accumulator, as after `rfactor`, stays as it is.
    let has_product = loop_paths(term)
        .iter()
        .any(|path| path.iter().skip_while(|own| *own != rows).any(|own| own == depth));
    let new = Operands::rewrite(term, rows, context, &mut |term, operands, context| {
        let Some(nest) = Nest::open(term).filter(|nest| nest.loops.iter().any(|over| over.name() == rows))
        else {
            return Ok(None);
        };
        if has_product && !term.binds(depth) {
            return Ok(None);
        }
        let nest = innermost(innermost(nest, rows)?, columns)?;
        tensorize(nest, depth, operands, context).map(Some)
    })?;
    if new == *term {
        refuse!("`{rows}` is a fold: the loops are two maps, and then the sum inside them");
    }
    Ok(new)
}

/// The same array, with this loop last.
fn innermost(mut nest: Nest, name: &str) -> Rewritten<Nest> {
    let Some(at) = nest.loops.iter().position(|over| over.name() == name) else {
        refuse!(
            "`{name}` is not in one nest with the other map: `computeRoot` moves a stage from between them"
        );
    };
    let last = nest.loops.len() - 1;
    nest.loops[at..].rotate_left(1);
    let back = Layout::new([Step::Permute((0..at).chain([last]).chain(at..last).collect())]);
    Ok(Nest { layout: back.then(&nest.layout), ..nest })
}

fn tensorize(nest: Nest, depth: &str, operands: &mut Operands, context: &Context) -> Rewritten {
    let [batch @ .., rows, columns] = nest.loops.as_slice() else { unreachable!("the nest has both maps") };
    let (total, inside) =
        (Var::fresh("_total", F32.into()), context.with(context.facts.with_loops(&nest.loops)));
    let (fold, epilogue) = take_sum(&nest.body, depth, &total, &mut Vec::new())?;
    let (mut taken, fold) = without_range(fold, [rows, columns]);
    taken.push(fold.over.extent() - 1 - fold.over.index());
    let [x, y] = factors(&fold, [rows, columns], &inside)?;
    let mut half = |over: &Loop, which: &str| operands.name(&format!("{}.{which}", over.name()));
    let io = tile_loop(&half(rows, "o"), rows, SIDE, context)?;
    let jo = tile_loop(&half(columns, "o"), columns, SIDE, context)?;
    let [ii, ji] = [rows, columns].map(|over| Loop::new(&half(over, "i"), SIDE));
    let ko = tile_loop(depth, &fold.over, SIDE, context)?;

    let mut load =
        |side: &str, factor: &Term, old: [&Loop; 2], tiles: [&Loop; 2], role: fn(Order) -> Role| {
            let name = operands.name(&format!("{depth}.{side}"));
            let padded = [0, 1].map(|dim| Loop::new(old[dim].name(), tiles[dim].extent() * SIDE));
            let value = Term::if_else(Term::guard(&taken), factor.clone(), Term::literal(Scalar::zero(F16)));
            let value = value.substitute_indices(&[0, 1].map(|dim| (symbol(old[dim]), padded[dim].index())));
            let read = operands.stage(&format!("{depth}.{side}"), &value, &[batch, &padded].concat(), 2);
            let is_row_major = index_chain(&read).1.last() == Some(&padded[1].index());
            let within =
                ["rows", "columns"].map(|dim| Loop::new(&operands.name(&format!("{name}.{dim}")), SIDE));
            let at =
                [0, 1].map(|dim| (symbol(&padded[dim]), tiles[dim].index() * SIDE + within[dim].index()));
            let tile = Nest::plain(within.into(), read.substitute_indices(&at)).close();
            fragment(
                FragmentOp::Load(role(if is_row_major { Order::RowMajor } else { Order::ColumnMajor })),
                [tile],
            )
        };
    let left = load("left", &x, [rows, &fold.over], [&io, &ko], Role::Left);
    let right = load("right", &y, [&fold.over, columns], [&ko, &jo], Role::Right);
    let init = fragment(FragmentOp::Fill(SIDE.into(), SIDE.into()), [Term::literal(Scalar::zero(F32))]);
    let acc = Var::fresh("_acc", init.ty().clone());
    let step = fragment(FragmentOp::MultiplyAdd, [left, right, acc.term()]);
    let sum = Fold { over: ko, grouping: Grouping::Free, keeps_all: false, init, acc, step }.close();

    let at = [(rows, &io, &ii), (columns, &jo, &ji)]
        .map(|(old, o, i)| (symbol(old), o.index() * SIDE + i.index()));
    let in_range = [rows.extent() - 1 - &at[0].1, columns.extent() - 1 - &at[1].1];
    let [sum_name, tile_name] = ["sum", "tile"].map(|stage| operands.name(&format!("{depth}.{stage}")));
    let body = bind(&sum_name, sum, |sum| {
        bind(&tile_name, to_mem(fragment(FragmentOp::Store, [sum])), |tile| {
            let element =
                epilogue.substitute_indices(&at).substitute(&total, &tile.at(&[ii.index(), ji.index()]));
            Nest::plain(vec![ii, ji], speculate(&in_range, element)).close()
        })
    });
    let merge = |dim, over: &Loop| Step::Merge { dim, extent: over.extent().clone() };
    let layout = Layout::new([Step::Permute(vec![0, 2, 1]), merge(0, rows), merge(1, columns)]);
    Ok(Nest {
        loops: [batch, &[io, jo]].concat(),
        layout: layout.under(batch.len()).then(&nest.layout),
        body,
    }
    .close())
}

/// The guard of a fold's steps, if it is the same for all results, and the fold without it.
fn without_range(fold: Fold, maps: [&Loop; 2]) -> (Vec<Nat>, Fold) {
    if let Some((Prim::If, [condition, step, otherwise])) = fold.step.as_prim()
        && otherwise.as_var() == Some(&fold.acc.symbol)
        && !maps.iter().any(|over| condition.mentions(&over.var.symbol))
        && let Some(guard) = condition.as_guard()
    {
        return (guard, Fold { step: step.clone(), ..fold.clone() });
    }
    (Vec::new(), fold)
}

/// The fold called `name`, and `body` with its start and the `total` of its products in its place. `bound` has the
/// variables of the `let`s on the way.
fn take_sum(body: &Term, name: &str, total: &Var, bound: &mut Vec<Var>) -> Rewritten<(Fold, Term)> {
    if let Some(fold) = Fold::open(body).filter(|fold| fold.over.name() == name) {
        if let Some(var) = bound.iter().find(|var| fold.step.mentions(&var.symbol)) {
            refuse!("the steps of `{name}` need `{}`, which is computed inside the maps", var.label());
        }
        let Some(ty @ (F16 | F32)) = fold.acc.ty.as_scalar() else {
            refuse!("`{name}` sums into {}, and a matrix unit into one `f32` or `f16`", fold.acc.ty);
        };
        let value = cast(ty, &Term::op(Op::Add, [cast(F32, &fold.init), total.term()]));
        return Ok((fold, value));
    }
    if body.as_prim().is_some_and(|(prim, _)| is_loop(prim) || is_sealed(prim)) {
        refuse!("`{name}` is not a fold directly inside the two maps; `fuse` makes one fold of several");
    }
    let mut found = None;
    let epilogue = body.try_map_children(|child, var| -> Rewritten {
        if found.is_some() || !child.binds(name) {
            return Ok(child.clone());
        }
        bound.extend(var.cloned());
        let (fold, rest) = take_sum(child, name, total, bound)?;
        found = Some(fold);
        Ok(rest)
    })?;
    match found {
        Some(fold) => Ok((fold, epilogue)),
        None => refuse!("`{name}` is not inside the two maps"),
    }
}

/// The factor that changes with the rows and the one that changes with the columns, as `f16`.
fn factors(fold: &Fold, maps: [&Loop; 2], context: &Context) -> Rewritten<[Term; 2]> {
    let (name, Product { mut factors }) = (fold.over.name(), Product::of(fold, context)?);
    let moves = |factor: &Term| [maps[0], maps[1], &fold.over].map(|over| factor.mentions(&over.var.symbol));
    factors.sort_by_key(|factor| moves(factor)[1]);
    if factors.each_ref().map(moves) != [[true, false, true], [false, true, true]] {
        let [rows, columns] = maps.map(Loop::name);
        refuse!(
            "one factor must change with `{rows}` and `{name}` alone, and the other with `{name}` and `{columns}`"
        );
    }
    match factors.map(|factor| as_float(&factor, F16)) {
        [Some(x), Some(y)] => Ok([x, y]),
        _ => refuse!("the factors of `{name}` are not both `f16`, which is what a matrix unit multiplies"),
    }
}

fn fragment<const N: usize>(op: FragmentOp, args: [Term; N]) -> Term {
    Term::prim(Prim::Fragment(op), args)
}

fn symbol(over: &Loop) -> Symbol {
    over.var.symbol.clone()
}
