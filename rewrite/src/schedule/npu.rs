//! Rules for the NPU: which of its units runs all iterations of a loop at once. A mark changes no value,
//! except that a reduction may then take its steps in any order.

use rise::ScalarType::{BF16, F32, I32};
use rise::{Fold, Mode, Op, Prim, Symbol, Term, Unit};

use super::modes::adjective;
use super::operator::Operator;
use super::{Product, Site, map_loops};
use crate::{Context, Rewritten, refuse};

/// Makes a map or a reduction an axis of the vector unit's tiles, or gives a sum of products to the matrix unit.
pub fn on_unit(term: &Term, name: &str, unit: Unit, context: &Context) -> Rewritten {
    map_loops(term, name, context, &mut |mut site, context| {
        let (extent, old) = (site.over().extent(), site.over().schedule.mode);
        if old != Mode::Sequential && old != Mode::Npu(unit) {
            refuse!("`{name}` is already {}", adjective(old));
        }
        if context.known(extent).is_none() {
            refuse!("the extent of `{name}`, {extent}, is not known at compile time: split it first");
        }
        match (&site, unit) {
            (Site::Nest(..), Unit::Vector) => {}
            (Site::Nest(..), Unit::Matrix) => {
                refuse!("`{name}` is a map, and the matrix unit takes a sum of products")
            }
            (Site::Fold(fold), Unit::Vector) => check_reduction(fold, context)?,
            (Site::Fold(fold), Unit::Matrix) => check_product(fold, context)?,
        }
        site.over_mut().schedule.mode = Mode::Npu(unit);
        Ok(site.close())
    })
}

fn check_reduction(fold: &Fold, context: &Context) -> Rewritten<()> {
    Operator::of(fold, context)?;
    let (name, ty) = (fold.over.name(), &fold.acc.ty);
    if ty.holds_array() || ty.leaves().iter().any(|leaf| leaf.element == BF16) {
        refuse!("the vector unit cannot reduce `{name}` into {ty}");
    }
    if !is_one_operation(&fold.step, &fold.acc.term(), &fold.acc.symbol) {
        refuse!("a step of `{name}` is not one `add`, `mul`, `min` or `max` with the accumulator");
    }
    Ok(())
}

/// Whether `step` is `current`, a part of the accumulator, with at most one operand combined into each scalar.
fn is_one_operation(step: &Term, current: &Term, acc: &Symbol) -> bool {
    if let Some((_, value, body)) = step.as_let() {
        return !value.mentions(acc) && is_one_operation(&body, current, acc);
    }
    match step.as_prim() {
        _ if step == current => true,
        Some((Prim::Op(Op::Add | Op::Mul | Op::Min | Op::Max), [x, y])) => {
            (x == current && !y.mentions(acc)) || (y == current && !x.mentions(acc))
        }
        Some((Prim::If, [condition, sides @ ..])) => {
            !condition.mentions(acc) && sides.iter().all(|side| is_one_operation(side, current, acc))
        }
        Some((Prim::Pair, parts)) => {
            let mut parts = parts.iter().zip([Prim::Fst, Prim::Snd]);
            parts.all(|(part, field)| is_one_operation(part, &Term::prim(field, [current.clone()]), acc))
        }
        _ => false,
    }
}

fn check_product(fold: &Fold, context: &Context) -> Rewritten<()> {
    let step = match fold.step.as_prim() {
        Some((Prim::If, [guard, then, otherwise]))
            if guard.as_guard().is_some() && *otherwise == fold.acc.term() =>
        {
            then
        }
        _ => &fold.step,
    };
    let product = Product::of(&Fold { step: step.clone(), ..fold.clone() }, context)?;
    if !matches!(fold.acc.ty.as_scalar(), Some(F32 | I32)) || *product.factors[0].ty() != fold.acc.ty {
        refuse!(
            "the matrix unit multiplies and sums in f32 or i32: cast the factors of `{}` first",
            fold.over.name()
        );
    }
    Ok(())
}
