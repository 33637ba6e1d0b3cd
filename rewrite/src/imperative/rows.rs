//! Seeing the rows of a flat array, which C indexes as `a[i * n + j]`, and tiled loops as `a[t * 32 + j]`.

use rise::{Facts, Loop, Nat, Nest, Type, Var};

use super::dependence::{Access, accesses};
use super::{For, Stmt, redirect};

/// The loop with `array` cut into the rows that its iterations store to, and the statements that go before and after
/// it. Every access must keep to one row, whatever the loops inside do.
pub(super) fn in_rows(each: &For, array: &Var, facts: &Facts) -> Option<(Stmt, For, Stmt)> {
    let (length, element) = array.ty.as_array()?;
    let all = accesses(each, &each.body, array);
    let store = all.iter().find(|access| access.is_store)?;
    let width = store.indices.first().filter(|index| store.varies(index))?.linear_in(each.index())?.0;
    let is_size = width.vars().iter().all(|size| length.mentions(size));
    (is_size && !width.is(1) && !width.is(0) && facts.proves_nonnegative(&width)).then_some(())?;
    let cut = |index: &Nat| {
        let (row, column) = index.long_division(&width);
        let carry = width.as_constant().map_or(0, |width| (column.constant_part() as i64).div_euclid(width));
        [row + carry, column - &width * carry]
    };
    let keeps_to_row = |access: &Access| {
        let column = access.indices.first().map(|index| cut(index)[1].clone());
        column.is_some_and(|column| {
            access.ensures(&column, facts) && access.ensures(&(&width - 1 - column), facts)
        })
    };
    all.iter().all(keeps_to_row).then_some(())?;

    // The last row may overhang, and what it holds there is never put back.
    let count = length.exact_div(&width).or_else(|| width.as_constant().map(|_| length.div_ceil(&width)))?;
    let rows = Var::fresh(array.label(), Type::arrays(&[count.clone(), width.clone()], element.clone()));
    let [row, column, flat] =
        [("_i", &count), ("_j", &width), ("_i", length)].map(|(name, extent)| Loop::new(name, extent));
    let before = array.term().at(&[row.index() * &width + column.index()]);
    let after = rows.term().at(&[flat.index() / &width, flat.index() % &width]);
    let body = redirect(each.body.clone(), array, &rows, &|indices| {
        Some([&cut(&indices[0]), &indices[1..]].concat())
    });
    Some((
        Stmt::Declare(rows, Nest::plain(vec![row, column], before).close()),
        each.with_body(body),
        Stmt::assign(array, Nest::plain(vec![flat], after).close()),
    ))
}
