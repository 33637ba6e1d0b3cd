//! The interpreter's values, and their conversion from and to tensors and terms.

use std::rc::Rc;

use super::machine::length;
use super::rounding::Rounded;
use crate::{Prim, Scalar, ScalarType, Tensor, Term, Type};

#[derive(Clone, Default)]
pub enum Value<'t> {
    /// At an array or pair type, the same as one whose parts are all undefined.
    #[default]
    Undefined,
    /// The bits of a scalar, or of an index as an `i64`. Its type is the term's.
    Scalar(u64),
    /// A float that was computed in `f64`, whatever its type.
    Rounded(Rc<Rounded>),
    /// An array or a vector.
    Array(Rc<Vec<Value<'t>>>),
    Pair(Rc<(Value<'t>, Value<'t>)>),
    Closure(Rc<Closure<'t>>),
}

pub struct Closure<'t> {
    pub lambda: &'t Term,
    pub environment: Vec<Value<'t>>,
}

impl<'t> Value<'t> {
    pub fn index(position: usize) -> Self {
        Value::Scalar(position as u64)
    }

    pub fn array(items: Vec<Self>) -> Self {
        Value::Array(items.into())
    }

    pub fn tabulate(length: usize, item: impl FnMut(usize) -> Self) -> Self {
        Self::array((0..length).map(item).collect())
    }

    pub fn pair(first: Self, second: Self) -> Self {
        Value::Pair((first, second).into())
    }

    pub fn as_scalar(&self, ty: ScalarType) -> Option<Scalar> {
        self.bits().map(|bits| Scalar::from_bits(ty, bits))
    }

    pub fn as_float(&self, ty: ScalarType) -> Option<f64> {
        if let Value::Rounded(wide) = self { Some(wide.value) } else { Some(self.as_scalar(ty)?.to_float()) }
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.bits().map(|bits| bits != 0)
    }

    /// The value of an index, or of an index expression.
    pub fn as_i64(&self) -> Option<i64> {
        self.bits().map(u64::cast_signed)
    }

    fn bits(&self) -> Option<u64> {
        if let Value::Scalar(bits) = self { Some(*bits) } else { None }
    }

    /// The element at `position`, which is undefined out of range.
    pub fn at(&self, position: impl TryInto<usize>) -> &Self {
        match (self, position.try_into()) {
            (Value::Array(items), Ok(position)) => items.get(position).unwrap_or(&Value::Undefined),
            _ => &Value::Undefined,
        }
    }

    pub fn halves(&self) -> (&Self, &Self) {
        if let Value::Pair(pair) = self { (&pair.0, &pair.1) } else { (&Value::Undefined, &Value::Undefined) }
    }

    /// The elements of an array of `length`, copied first if anything else can see them.
    pub fn items_mut(&mut self, length: usize) -> &mut [Self] {
        match self {
            Value::Array(items) => Rc::make_mut(items).as_mut_slice(),
            _ => {
                *self = Self::tabulate(length, |_| Value::Undefined);
                self.items_mut(length)
            }
        }
    }

    /// The value at a row-major position of `tensors`, which are the leaves of `ty`.
    pub fn load(ty: &Type, tensors: &[Tensor], position: usize) -> Self {
        if let Some((n, element)) = ty.as_array() {
            let n = length(n).unwrap_or(0);
            Self::tabulate(n, |i| Self::load(element, tensors, position * n + i))
        } else if let Some((first, second)) = ty.as_tuple() {
            let rest = &tensors[leaf_count(first)..];
            Self::pair(Self::load(first, tensors, position), Self::load(second, rest, position))
        } else {
            Value::Scalar(tensors[0].get(position).bits())
        }
    }

    /// The reverse of [`Self::load`]. It fails with the tensor and position of an undefined part.
    pub fn store(&self, ty: &Type, tensors: &mut [Tensor], position: usize) -> Result<(), (usize, usize)> {
        if let Some((n, element)) = ty.as_array() {
            let has_elements = tensors[..leaf_count(ty)].iter().any(|tensor| !tensor.is_empty());
            let n = if has_elements { length(n).unwrap_or(0) } else { 0 };
            (0..n).try_for_each(|i| self.at(i).store(element, tensors, position * n + i))
        } else if let Some((first, second)) = ty.as_tuple() {
            let ((a, b), skip) = (self.halves(), leaf_count(first));
            a.store(first, tensors, position)?;
            b.store(second, &mut tensors[skip..], position).map_err(|(tensor, at)| (skip + tensor, at))
        } else {
            let scalar = match self {
                Value::Rounded(wide) => Scalar::from_float(tensors[0].element(), wide.value),
                _ => self.as_scalar(tensors[0].element()).ok_or((0, position))?,
            };
            tensors[0].set(position, scalar);
            Ok(())
        }
    }

    /// The value as a term of at most `budget` nodes.
    pub fn to_term(&self, ty: &Type, budget: &mut u64) -> Option<Term> {
        *budget = budget.checked_sub(1)?;
        match (self, ty) {
            (_, Type::Scalar(scalar)) => self.as_scalar(*scalar).map(Term::literal),
            (Value::Array(items), Type::Array(_, element)) => {
                let items = items.iter().map(|item| item.to_term(element, budget));
                Term::try_prim(Prim::Array, items.collect::<Option<_>>()?)
            }
            (Value::Pair(pair), Type::Tuple(a, b)) => {
                Some(Term::prim(Prim::Pair, [pair.0.to_term(a, budget)?, pair.1.to_term(b, budget)?]))
            }
            _ => None,
        }
    }
}

fn leaf_count(ty: &Type) -> usize {
    match ty {
        Type::Scalar(_) | Type::Idx(_) | Type::Fragment(..) => 1,
        Type::Array(_, element) | Type::Vec(_, element) => leaf_count(element),
        Type::Tuple(first, second) => leaf_count(first) + leaf_count(second),
        Type::Function(..) | Type::Var(_) => 0,
    }
}
