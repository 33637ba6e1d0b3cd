//! Constants, element-wise operations and shuffles. A scalar that meets a vector is broadcast.

use melior::ir::attribute::{DenseElementsAttribute, DenseI64ArrayAttribute, FloatAttribute};
use melior::ir::{self, Attribute};
use rise::Scalar;
use rise::ScalarType::{self, BF16, Bool, F16, F32, F64, I64, U32, U64};

use super::{Attributes, Builder, Type, Value};

/// A relation. On floats, only `Ne` holds if an operand is NaN.
#[derive(Clone, Copy)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// The liberties that LLVM may take with a float operation.
#[derive(Clone, Copy)]
pub enum FastMath {
    None,
    Fuse,
    FuseAndInvert,
}

impl<'c> Builder<'c> {
    pub fn constant(&self, value: Scalar) -> Value {
        let ty = value.ty();
        let attribute = match ty {
            // A NaN would not keep its bits on the way through `f64`.
            F32 | F64 if value.to_float().is_nan() => {
                let bits = Scalar::from_bits(if ty == F32 { U32 } else { U64 }, value.bits());
                return self.convert("arith.bitcast", self.constant(bits), ty);
            }
            F32 | F64 => FloatAttribute::new(self.context, self.ty(ty.into()), value.to_float()).into(),
            _ => self.integer_attribute(ty, value.bits() as i64),
        };
        self.constant_of(attribute, ty.into())
    }

    pub fn integer(&self, ty: ScalarType, value: i64) -> Value {
        self.constant(Scalar::from_integer(ty, value.into()))
    }

    pub fn i64(&self, value: i64) -> Value {
        self.integer(I64, value)
    }

    pub fn float(&self, ty: ScalarType, value: f64) -> Value {
        self.constant(Scalar::from_float(ty, value))
    }

    pub fn index(&self, value: i64) -> Value {
        self.constant_of(self.integer_attribute(Type::Index, value), Type::Index)
    }

    pub fn zeros(&self, element: ScalarType, lanes: usize) -> Value {
        self.splat(self.constant(Scalar::zero(element)), lanes)
    }

    /// A constant vector of integers or booleans.
    pub fn vector(&self, element: ScalarType, values: impl IntoIterator<Item = i64>) -> Value {
        let values: Vec<_> = values.into_iter().map(|value| self.integer_attribute(element, value)).collect();
        let ty = Type::Number(element, values.len());
        let dense = DenseElementsAttribute::new(self.ty(ty), &values).expect("a vector type has a shape");
        self.constant_of(dense.into(), ty)
    }

    fn constant_of(&self, attribute: Attribute<'c>, ty: Type) -> Value {
        self.at_top(|| self.pure("arith.constant", &[], &[("value", attribute)], ty))
    }

    pub fn unary(&self, name: &'static str, a: Value) -> Value {
        self.pure(name, &[a], &[], a.ty)
    }

    pub fn binary(&self, name: &'static str, a: Value, b: Value) -> Value {
        self.elementwise(name, [a, b], &[], a.element())
    }

    /// An integer operation whose second operand is a constant.
    pub fn immediate(&self, name: &'static str, a: Value, b: i64) -> Value {
        self.binary(name, a, self.integer(a.element(), b))
    }

    pub fn float_binary(&self, name: &'static str, a: Value, b: Value, liberties: FastMath) -> Value {
        let flags = match liberties {
            FastMath::None => return self.binary(name, a, b),
            FastMath::Fuse => "#arith.fastmath<contract>",
            FastMath::FuseAndInvert => "#arith.fastmath<contract, arcp>",
        };
        self.elementwise(name, [a, b], &[("fastmath", self.enum_attribute(flags))], a.element())
    }

    pub fn convert(&self, name: &'static str, a: Value, to: ScalarType) -> Value {
        self.pure(name, &[a], &[], a.shaped(to))
    }

    /// An `i64` as an `index`.
    pub fn to_index(&self, a: Value) -> Value {
        self.pure("arith.index_cast", &[a], &[], Type::Index)
    }

    pub fn to_i64(&self, index: Value) -> Value {
        self.convert("arith.index_cast", index, I64)
    }

    /// Compares as the type of `a` demands, which is not a 16-bit float.
    pub fn compare(&self, a: Value, relation: Compare, b: Value) -> Value {
        // MLIR's predicates, in the order of `Compare`.
        let (name, predicates) = match a.element() {
            ty if ty.is_float() => ("arith.cmpf", [1, 13, 4, 5, 2, 3]),
            ty if ty.is_signed_integer() => ("arith.cmpi", [0, 1, 2, 3, 4, 5]),
            _ => ("arith.cmpi", [0, 1, 6, 7, 8, 9]),
        };
        let predicate = self.integer_attribute(I64, predicates[relation as usize]);
        self.elementwise(name, [a, b], &[("predicate", predicate)], Bool)
    }

    /// Compares with a small integer, at the type of `a`.
    pub fn test(&self, a: Value, relation: Compare, b: i64) -> Value {
        self.compare(a, relation, self.integer(a.element(), b))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.elementwise("arith.select", [condition, then, otherwise], &[], then.element())
    }

    pub fn not(&self, a: Value) -> Value {
        self.immediate("arith.xori", a, 1)
    }

    /// Whether all of some conditions hold.
    pub fn all(&self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let all = conditions.into_iter().reduce(|a, b| self.binary("arith.andi", a, b));
        all.unwrap_or_else(|| self.constant(true.into()))
    }

    /// Whether a condition holds in some lane.
    pub fn any_lane(&self, condition: Value) -> Value {
        if !condition.is_vector() {
            return condition;
        }
        let kind = self.enum_attribute("#vector.kind<or>");
        self.pure("vector.reduction", &[condition], &[("kind", kind)], Bool.into())
    }

    /// Tells LLVM which way a branch on `condition` usually goes.
    pub fn expect(&self, condition: Value, usual: bool) -> Value {
        self.binary("llvm.intr.expect", condition, self.constant(usual.into()))
    }

    pub fn splat(&self, a: Value, lanes: usize) -> Value {
        if a.lanes() == lanes {
            return a;
        }
        self.pure("vector.broadcast", &[a], &[], Type::Number(a.element(), lanes))
    }

    /// The given lanes of the vector `a` followed by the vector `b`.
    pub fn shuffle(&self, a: Value, b: Value, lanes: impl IntoIterator<Item = i64>) -> Value {
        let lanes: Vec<i64> = lanes.into_iter().collect();
        let mask = DenseI64ArrayAttribute::new(self.context, &lanes).into();
        self.pure("vector.shuffle", &[a, b], &[("mask", mask)], Type::Number(a.element(), lanes.len()))
    }

    /// The `f32` that a 16-bit float stands for.
    pub fn widen_half(&self, a: Value) -> Value {
        if a.element() == BF16 {
            let bits = self.immediate("arith.shli", self.convert("arith.extui", a, U32), 16);
            return self.convert("arith.bitcast", bits, F32);
        }
        self.convert("arith.extf", self.convert_to_half("arith.bitcast", a, F16), F32)
    }

    /// Rounds an `f32` to a 16-bit float.
    pub fn narrow_to_half(&self, a: Value, to: ScalarType) -> Value {
        self.value("arith.bitcast", &[self.convert_to_half("arith.truncf", a, to)], &[], a.shaped(to))
    }

    /// The result has MLIR's own 16-bit float type, which [`Type`] cannot spell.
    pub fn convert_to_half(&self, name: &str, a: Value, to: ScalarType) -> Value {
        let scalar = if to == F16 { ir::Type::float16 } else { ir::Type::bfloat16 }(self.context);
        let ty = if a.is_vector() { ir::Type::vector(&[a.lanes() as u64], scalar) } else { scalar };
        let result = self.value(name, &[a], &[], a.shaped(to));
        // SAFETY: the value is live, and has no uses yet.
        unsafe { mlir_sys::mlirValueSetType(result.raw, ir::TypeLike::to_raw(&ty)) };
        result
    }

    fn elementwise<const N: usize>(
        &self,
        name: &'static str,
        operands: [Value; N],
        attributes: Attributes<'_, 'c>,
        element: ScalarType,
    ) -> Value {
        let lanes = operands.iter().map(|operand| operand.lanes()).max().unwrap_or(1);
        let operands = operands.map(|operand| self.splat(operand, lanes));
        self.pure(name, &operands, attributes, Type::Number(element, lanes))
    }
}
