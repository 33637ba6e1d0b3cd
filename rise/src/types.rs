//! Types. They mention size variables and never loop variables.

use std::fmt;
use std::sync::Arc;

use crate::{Facts, Nat, Role, Symbol};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ScalarType),
    Idx(Nat),
    Array(Nat, Arc<Type>),
    /// Lanes of a scalar type, laid out as an array is.
    Vec(Nat, Arc<Type>),
    /// A matrix of numbers, as a matrix unit holds it. It cannot be indexed.
    Fragment(Role, Arc<Type>),
    Tuple(Arc<Type>, Arc<Type>),
    Function(Arc<Type>, Arc<Type>),
    /// Any data type. Only the sides of a rule have these.
    Var(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ScalarType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

/// One of the flat arrays that hold a value: tuples are stored component by component.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    pub shape: Vec<Nat>,
    /// `i64` for an index.
    pub element: ScalarType,
    /// The `n` of an `Idx[n]`.
    pub bound: Option<Nat>,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const I64: Type = Type::Scalar(ScalarType::I64);

    pub fn array(length: impl Into<Nat>, element: Type) -> Self {
        Type::Array(length.into(), element.into())
    }

    /// Nested arrays, outermost dimension first.
    pub fn arrays(shape: &[Nat], element: Type) -> Self {
        shape.iter().rfold(element, |inner, length| Type::array(length, inner))
    }

    pub fn tuple(first: Type, second: Type) -> Self {
        Type::Tuple(first.into(), second.into())
    }

    pub fn function(from: Type, to: Type) -> Self {
        Type::Function(from.into(), to.into())
    }

    pub fn as_scalar(&self) -> Option<ScalarType> {
        if let Type::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    /// The length and element of an array or vector.
    pub fn as_array(&self) -> Option<(&Nat, &Type)> {
        if let Type::Array(n, element) | Type::Vec(n, element) = self { Some((n, element)) } else { None }
    }

    pub fn as_tuple(&self) -> Option<(&Type, &Type)> {
        if let Type::Tuple(first, second) = self { Some((first, second)) } else { None }
    }

    pub fn as_function(&self) -> Option<(&Type, &Type)> {
        if let Type::Function(from, to) = self { Some((from, to)) } else { None }
    }

    /// The lengths of the leading array dimensions.
    pub fn shape(&self) -> Vec<Nat> {
        let levels = std::iter::successors(self.as_array(), |(_, element)| element.as_array());
        levels.map(|(length, _)| length.clone()).collect()
    }

    /// What is left under `rank` array dimensions.
    pub fn element(&self, rank: usize) -> Option<&Type> {
        (0..rank).try_fold(self, |ty, _| Some(ty.as_array()?.1))
    }

    pub fn is_data(&self) -> bool {
        self.as_function().is_none()
    }

    /// A fragment counts as an array.
    pub fn holds_array(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Vec(..) | Type::Fragment(..))
            || self.as_tuple().is_some_and(|(a, b)| a.holds_array() || b.holds_array())
    }

    /// The flat arrays of a data type, left to right.
    pub fn leaves(&self) -> Vec<Leaf> {
        match self {
            Type::Scalar(element) => vec![Leaf { shape: Vec::new(), element: *element, bound: None }],
            Type::Idx(n) => {
                vec![Leaf { shape: Vec::new(), element: ScalarType::I64, bound: Some(n.clone()) }]
            }
            Type::Array(n, element) | Type::Vec(n, element) => {
                let mut leaves = element.leaves();
                leaves.iter_mut().for_each(|leaf| leaf.shape.insert(0, n.clone()));
                leaves
            }
            Type::Fragment(_, tile) => tile.leaves(),
            Type::Tuple(first, second) => [first.leaves(), second.leaves()].concat(),
            Type::Function(..) | Type::Var(_) => Vec::new(),
        }
    }

    /// Rebuilds the type with `size` applied to each size and `var` asked about each type variable.
    pub fn map(&self, size: &impl Fn(&Nat) -> Nat, var: &impl Fn(&Symbol) -> Option<Type>) -> Type {
        let inner = |ty: &Type| Arc::new(ty.map(size, var));
        match self {
            Type::Scalar(_) => self.clone(),
            Type::Idx(n) => Type::Idx(size(n)),
            Type::Array(n, element) => Type::Array(size(n), inner(element)),
            Type::Vec(n, element) => Type::Vec(size(n), inner(element)),
            Type::Fragment(role, tile) => Type::Fragment(*role, inner(tile)),
            Type::Tuple(a, b) => Type::Tuple(inner(a), inner(b)),
            Type::Function(a, b) => Type::Function(inner(a), inner(b)),
            Type::Var(symbol) => var(symbol).unwrap_or_else(|| self.clone()),
        }
    }

    /// Whether the types are the same wherever `facts` hold.
    pub fn equals(&self, other: &Type, facts: &Facts) -> bool {
        match (self, other) {
            (Type::Idx(m), Type::Idx(n)) => facts.proves_eq(m, n),
            (Type::Array(m, s), Type::Array(n, t)) | (Type::Vec(m, s), Type::Vec(n, t)) => {
                facts.proves_eq(m, n) && s.equals(t, facts)
            }
            (Type::Tuple(a, b), Type::Tuple(c, d)) | (Type::Function(a, b), Type::Function(c, d)) => {
                a.equals(c, facts) && b.equals(d, facts)
            }
            (Type::Fragment(a, s), Type::Fragment(b, t)) => a == b && s.equals(t, facts),
            _ => self == other,
        }
    }

    /// Source text, with each variable spelt by `name`.
    pub fn to_source(&self, name: &impl Fn(&Symbol) -> String) -> String {
        match self {
            Type::Scalar(scalar) => scalar.to_string(),
            Type::Idx(n) => format!("Idx[{}]", n.to_source(name)),
            Type::Array(..) => {
                let (mut lengths, mut rest) = (String::new(), self);
                while let Type::Array(n, element) = rest {
                    lengths += &(n.to_source(name) + ", ");
                    rest = element;
                }
                format!("Array[{lengths}{}]", rest.to_source(name))
            }
            Type::Vec(n, element) => format!("Vec[{}, {}]", n.to_source(name), element.to_source(name)),
            Type::Fragment(role, tile) => {
                tile.to_source(name).replacen("Array[", &format!("Fragment[{role}, "), 1)
            }
            Type::Tuple(a, b) => format!("Tuple[{}, {}]", a.to_source(name), b.to_source(name)),
            Type::Function(a, b) if a.is_data() => format!("{} -> {}", a.to_source(name), b.to_source(name)),
            Type::Function(a, b) => format!("({}) -> {}", a.to_source(name), b.to_source(name)),
            Type::Var(symbol) => name(symbol),
        }
    }
}

impl Leaf {
    /// The number of elements.
    pub fn length(&self) -> Nat {
        self.shape.iter().fold(1.into(), |product, length| product * length)
    }
}

impl ScalarType {
    pub const ALL: [ScalarType; 13] = {
        use ScalarType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64]
    };

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.to_string() == name)
    }

    /// The size in memory; a `bool` takes one byte.
    pub fn bytes(self) -> usize {
        use ScalarType::*;
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// The least and greatest value of an integer type or of `bool`.
    pub fn range(self) -> (i128, i128) {
        let bits = 8 * self.bytes();
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed_integer() => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        Type::Scalar(scalar)
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_source(&Symbol::to_string))
    }
}
