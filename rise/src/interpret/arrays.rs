//! The primitives and layouts that only move elements around.
//!
//! Lengths come from types and never from values, because an empty array has no row to measure
//! and an undefined one has no length.

use super::machine::{Stop, length, outer_length};
use super::value::Value;
use crate::{Layout, Prim, Step, Term, Type};

/// The result, of type `ty`, of a primitive whose arguments `args` have these `values`.
pub fn rearrange<'t>(
    prim: &'t Prim,
    ty: &'t Type,
    args: &'t [Term],
    values: Vec<Value<'t>>,
) -> Result<Value<'t>, Stop<'t>> {
    let row_length = |ty: &'t Type| ty.element(1).map_or(Ok(0), outer_length);
    let (first, xs, source) = (&values[0], &values[values.len() - 1], args[args.len() - 1].ty());
    let (count, source_count) = (outer_length(ty)?, outer_length(source)?);
    Ok(match prim {
        Prim::Array => Value::array(values),
        Prim::Zip => Value::tabulate(count, |i| Value::pair(first.at(i).clone(), xs.at(i).clone())),
        Prim::Unzip => Value::pair(
            Value::tabulate(source_count, |i| xs.at(i).halves().0.clone()),
            Value::tabulate(source_count, |i| xs.at(i).halves().1.clone()),
        ),
        Prim::Split(size) | Prim::AsVector(size) => windows(xs, count, length(size)?, length(size)?),
        Prim::Slide { size, step } => windows(xs, count, length(size)?, length(step)?),
        Prim::Join | Prim::AsScalar => join(xs, count, row_length(source)?),
        Prim::Transpose => {
            Value::tabulate(count, |j| Value::tabulate(source_count, |i| xs.at(i).at(j).clone()))
        }
        Prim::Reverse => Value::tabulate(count, |i| xs.at(count - 1 - i).clone()),
        Prim::Take(_) => slice(xs, 0, count),
        Prim::Drop(dropped) => slice(xs, length(dropped)? as i128, count),
        Prim::Window { .. } => {
            first.as_i64().map_or(Value::Undefined, |start| slice(xs, start.into(), count))
        }
        Prim::Concat => {
            let seam = outer_length(args[0].ty())?;
            Value::tabulate(count, |i| if i < seam { first.at(i) } else { xs.at(i - seam) }.clone())
        }
        Prim::PadClamp(left, _) => {
            let (left, last) = (length(left)?, source_count.saturating_sub(1));
            Value::tabulate(count, |i| xs.at(i.saturating_sub(left).min(last)).clone())
        }
        Prim::PadConst(left, _) => {
            let left = length(left)?;
            let inside = left..left + source_count;
            Value::tabulate(count, |i| if inside.contains(&i) { xs.at(i - left) } else { first }.clone())
        }
        Prim::VectorFromScalar(_) => Value::tabulate(count, |_| first.clone()),
        _ => unreachable!("the machine evaluates {prim:?}"),
    })
}

/// Applies each step of `layout` to an array of this `shape`.
pub fn lay_out<'t>(
    mut xs: Value<'t>,
    mut shape: Vec<usize>,
    layout: &'t Layout,
) -> Result<Value<'t>, Stop<'t>> {
    for step in layout.steps() {
        xs = match step {
            Step::Permute(order) => {
                let permuted = permute(&xs, &shape, order, &mut vec![0; order.len()]);
                let lengths: Vec<usize> = order.iter().map(|from| shape[*from]).collect();
                shape.splice(..order.len(), lengths);
                permuted
            }
            Step::Merge { dim, extent } => {
                let (extent, row_length) = (length(extent)?, shape.remove(dim + 1));
                shape[*dim] = extent;
                map_under(&xs, &shape[..*dim], &|rows| join(rows, extent, row_length))
            }
            Step::Overlap { dim, extent } => {
                let (extent, row_length) = (length(extent)?, shape.remove(dim + 1));
                let count = std::mem::replace(&mut shape[*dim], extent);
                map_under(&xs, &shape[..*dim], &|rows| overlap(rows, count, row_length, extent))
            }
            Step::Split { dim, outer, inner } => {
                let (outer, inner) = (length(outer)?, length(inner)?);
                shape.splice(*dim..=*dim, [outer, inner]);
                map_under(&xs, &shape[..*dim], &|row| windows(row, outer, inner, inner))
            }
        };
    }
    Ok(xs)
}

fn slice<'t>(xs: &Value<'t>, start: i128, count: usize) -> Value<'t> {
    Value::tabulate(count, |i| xs.at(start + i as i128).clone())
}

fn windows<'t>(xs: &Value<'t>, count: usize, size: usize, step: usize) -> Value<'t> {
    Value::tabulate(count, |i| slice(xs, i as i128 * step as i128, size))
}

fn join<'t>(rows: &Value<'t>, count: usize, row_length: usize) -> Value<'t> {
    let row_length = row_length.max(1);
    Value::tabulate(count, |i| rows.at(i / row_length).at(i % row_length).clone())
}

fn overlap<'t>(rows: &Value<'t>, count: usize, row_length: usize, extent: usize) -> Value<'t> {
    let start = |row: usize| (row * row_length).min(extent.saturating_sub(row_length));
    Value::tabulate(extent, |i| {
        let covering = (i / row_length..count).take_while(|row| start(*row) <= i);
        let values = covering.map(|row| rows.at(row).at(i - start(row)).clone());
        values.reduce(|a, b| agreed(&a, &b)).unwrap_or_default()
    })
}

/// The value where both have the same, and undefined elsewhere.
fn agreed<'t>(a: &Value<'t>, b: &Value<'t>) -> Value<'t> {
    match (a, b) {
        (Value::Scalar(x), Value::Scalar(y)) if x == y => a.clone(),
        (Value::Array(xs), _) => Value::tabulate(xs.len(), |i| agreed(&xs[i], b.at(i))),
        (Value::Pair(x), Value::Pair(y)) => Value::Pair((agreed(&x.0, &y.0), agreed(&x.1, &y.1)).into()),
        _ => Value::Undefined,
    }
}

fn map_under<'t>(xs: &Value<'t>, outer: &[usize], f: &impl Fn(&Value<'t>) -> Value<'t>) -> Value<'t> {
    let Some((&count, inner)) = outer.split_first() else { return f(xs) };
    Value::tabulate(count, |i| map_under(xs.at(i), inner, f))
}

/// The array over the dimensions in `order`, with the other dimensions as `position` fixes them.
fn permute<'t>(xs: &Value<'t>, shape: &[usize], order: &[usize], position: &mut [usize]) -> Value<'t> {
    let Some((&dim, inner)) = order.split_first() else {
        return position.iter().fold(xs, |xs, i| xs.at(*i)).clone();
    };
    Value::tabulate(shape[dim], |i| {
        position[dim] = i;
        permute(xs, shape, inner, position)
    })
}
