//! Operands that an operation's attributes group or complete.

use super::value::Value;
use crate::ir::{DYNAMIC, Op, Operation};

/// The operands, in the groups that the operation declares.
pub(super) fn segments<'v, const N: usize>(op: Op, mut operands: &'v [Value]) -> [&'v [Value]; N] {
    let counts = op.integers("operandSegmentSizes");
    std::array::from_fn(|at| {
        operands.split_off(..counts[at] as usize).expect("the verifier counts the operands")
    })
}

/// A list of which the attribute `name` has the static entries, and `dynamic` the others.
pub(super) fn mixed(op: Op, name: &str, dynamic: &[Value]) -> Vec<Value> {
    let mut dynamic = dynamic.iter().cloned();
    let entry = |entry| if entry == DYNAMIC { dynamic.next() } else { Some(Value::index(entry)) };
    op.integers(name).into_iter().filter_map(entry).collect()
}
