//! The operations on fragments that take no function. The value of a fragment is its tile.

use super::machine::{Stop, length};
use super::value::Value;
use crate::{FragmentOp, Op, Term, Type};

/// The result, of type `ty`, for arguments `args` that have these `values`.
pub fn apply<'t>(
    op: &FragmentOp,
    ty: &'t Type,
    args: &'t [Term],
    values: &[Value<'t>],
) -> Result<Value<'t>, Stop<'t>> {
    let [rows, columns] = shape(ty)?;
    let tile = |element: &dyn Fn(usize, usize) -> Value<'t>| {
        Value::tabulate(rows, |i| Value::tabulate(columns, |j| element(i, j)))
    };
    Ok(match op {
        FragmentOp::Fill(..) => tile(&|_, _| values[0].clone()),
        FragmentOp::MultiplyAdd => {
            let ([_, depth], types) =
                (shape(args[0].ty())?, [0, 1, 2].map(|at| args[at].ty().leaves()[0].element));
            let read = |at: usize, i, j| Some(values[at].at(i).at(j).as_scalar(types[at])?.cast(types[2]));
            let sum = |i, j| {
                (0..depth).try_fold(read(2, i, j)?, |sum, k| {
                    Some(Op::Add.apply(&[sum, Op::Mul.apply(&[read(0, i, k)?, read(1, k, j)?])]))
                })
            };
            tile(&|i, j| sum(i, j).map_or(Value::Undefined, |sum| Value::Scalar(sum.bits())))
        }
        _ => values[0].clone(),
    })
}

/// The rows and columns of a fragment or a tile.
pub fn shape(ty: &Type) -> Result<[usize; 2], Stop<'_>> {
    let tile = if let Type::Fragment(_, tile) = ty { tile } else { ty };
    let extent = |dim| tile.element(dim).and_then(Type::as_array).map_or(Ok(0), |(n, _)| length(n));
    Ok([extent(0)?, extent(1)?])
}
