//! Fragments: tiles of matrices, as a matrix unit holds them.
//!
//! A fragment means its tile. Which register of which thread has an element is the hardware's secret, so a
//! fragment cannot be indexed, and only the operations here take one.

use std::fmt;

use crate::{Facts, Nat, Type};

/// The part that a fragment plays in `accumulator + left * right`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Left(Order),
    Right(Order),
    Accumulator,
}

/// How the tile of an operand lies in the memory from which it is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    RowMajor,
    ColumnMajor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FragmentOp {
    /// `[tile]`
    Load(Role),
    /// `[x]`: an accumulator of this many rows and columns, all `x`.
    Fill(Nat, Nat),
    /// `[left, right, accumulator]`. Each element adds its products in order, in the accumulator's type.
    MultiplyAdd,
    /// `[f, accumulator]`
    Map,
    /// `[accumulator]`: its tile.
    Store,
}

impl FragmentOp {
    pub fn name(&self) -> &'static str {
        match self {
            FragmentOp::Load(_) => "loadFragment",
            FragmentOp::Fill(..) => "fillFragment",
            FragmentOp::MultiplyAdd => "multiplyAdd",
            FragmentOp::Map => "mapFragment",
            FragmentOp::Store => "storeFragment",
        }
    }

    pub(crate) fn result_type(&self, args: &[&Type]) -> Option<Type> {
        let accumulator = |ty: &Type| match ty {
            Type::Fragment(Role::Accumulator, tile) => Some((**tile).clone()),
            _ => None,
        };
        let (role, tile) = match (self, args) {
            (FragmentOp::Load(role), [tile]) => (*role, (*tile).clone()),
            (FragmentOp::Fill(rows, columns), [x]) => {
                (Role::Accumulator, Type::arrays(&[rows.clone(), columns.clone()], (*x).clone()))
            }
            (
                FragmentOp::MultiplyAdd,
                [Type::Fragment(Role::Left(_), _), Type::Fragment(Role::Right(_), _), sum],
            )
            | (FragmentOp::Map, [Type::Function(..), sum]) => (Role::Accumulator, accumulator(sum)?),
            (FragmentOp::Store, [sum]) => return accumulator(sum),
            _ => return None,
        };
        is_tile(&tile).then(|| Type::Fragment(role, tile.into()))
    }

    /// Checks the roles and the shapes of the arguments of [`Self::MultiplyAdd`].
    pub(crate) fn check_product(left: &Type, right: &Type, sum: &Type, facts: &Facts) -> Result<(), String> {
        let shapes = Self::MultiplyAdd
            .result_type(&[left, right, sum])
            .and_then(|_| Some([left.tile_shape()?, right.tile_shape()?, sum.tile_shape()?]));
        let fits = shapes.is_some_and(|[[m, k], [depth, n], [rows, columns]]| {
            [(m, rows), (k, depth), (n, columns)].iter().all(|(a, b)| facts.proves_eq(a, b))
        });
        fits.then_some(())
            .ok_or_else(|| format!("the product of `{left}` and `{right}` cannot be added to `{sum}`"))
    }
}

impl Type {
    /// The rows and columns of a fragment.
    fn tile_shape(&self) -> Option<[Nat; 2]> {
        if let Type::Fragment(_, tile) = self { tile.shape().try_into().ok() } else { None }
    }

    pub fn holds_fragment(&self) -> bool {
        match self {
            Type::Fragment(..) => true,
            Type::Array(_, element) => element.holds_fragment(),
            Type::Tuple(a, b) => a.holds_fragment() || b.holds_fragment(),
            _ => false,
        }
    }
}

/// Whether the type is a matrix of numbers.
pub(crate) fn is_tile(ty: &Type) -> bool {
    ty.element(2).is_some_and(|element| element.as_scalar().is_some() && *element != Type::BOOL)
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (side, order) = match self {
            Role::Left(order) => ("left", order),
            Role::Right(order) => ("right", order),
            Role::Accumulator => return f.write_str("accumulator"),
        };
        write!(f, "{side}({})", if *order == Order::RowMajor { "rowMajor" } else { "columnMajor" })
    }
}
