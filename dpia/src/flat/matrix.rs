//! The instructions of a matrix unit. All the threads of a warp come to one together.

use rise::{Nat, Order, Role, Symbol};

use super::{BufferId, Expr};

#[derive(Clone, Debug)]
pub enum Matrix {
    Load {
        from: Tile,
        to: Registers<Symbol>,
    },
    /// `to = sum + left * right`, for `[left, right, sum]`.
    MultiplyAdd {
        operands: [Registers<Expr>; 3],
        to: Registers<Symbol>,
    },
    Store {
        from: Registers<Expr>,
        to: Tile,
    },
}

/// One thread's part of a fragment: values to read, or names that last until the end of the enclosing list.
/// An accumulator's are `f32`. An operand's are `u32`, with two `f16` in each.
#[derive(Clone, Debug)]
pub struct Registers<T> {
    pub role: Role,
    /// The rows and columns of the whole fragment.
    pub shape: [i64; 2],
    pub values: Vec<T>,
}

/// A tile in memory. All of it is in bounds, and it is aligned as the unit needs.
#[derive(Clone, Debug)]
pub struct Tile {
    pub buffer: BufferId,
    pub offset: Nat,
    pub order: Order,
    /// The elements from one row to the next, or from one column if the order is by columns.
    pub stride: i64,
}

impl Matrix {
    /// The tile that it loads or stores, and the registers that it reads.
    pub(super) fn parts(&self) -> (Option<&Tile>, &[Registers<Expr>]) {
        match self {
            Matrix::Load { from, .. } => (Some(from), &[]),
            Matrix::MultiplyAdd { operands, .. } => (None, operands),
            Matrix::Store { from, to } => (Some(to), std::slice::from_ref(from)),
        }
    }

    pub(super) fn parts_mut(&mut self) -> (Option<&mut Tile>, &mut [Registers<Expr>]) {
        match self {
            Matrix::Load { from, .. } => (Some(from), &mut []),
            Matrix::MultiplyAdd { operands, .. } => (None, operands),
            Matrix::Store { from, to } => (Some(to), std::slice::from_mut(from)),
        }
    }
}
