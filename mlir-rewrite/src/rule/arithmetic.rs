//! Computing on constants: integers and floats of up to 64 bits, splats of them, and arrays element by element.
//!
//! A result has the type of the first operand, and wraps or rounds to it. Signless integers count as signed.

use std::cmp::Ordering;

use melior::Context;
use melior::ir::attribute::{
    ArrayAttribute, DenseElementsAttribute, DenseI32ArrayAttribute, DenseI64ArrayAttribute, FloatAttribute,
    IntegerAttribute,
};
use melior::ir::r#type::IntegerType;
use melior::ir::{Attribute, AttributeLike, Type, TypeLike};

use crate::attributes;

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Float(f64),
}

/// `None` where there is no result, as for a division by zero.
pub fn compute<'c>(context: &'c Context, name: &str, operands: &[Attribute<'c>]) -> Option<Attribute<'c>> {
    let results = pairs(operands)?.into_iter().map(|pair| match pair {
        (Number::Integer(a), Number::Integer(b)) => integers(name, a, b).map(Number::Integer),
        (Number::Float(a), b) => floats(name, a, b.float()).map(Number::Float),
        (Number::Integer(_), Number::Float(_)) => None,
    });
    like(context, operands[0], &results.collect::<Option<Vec<_>>>()?)
}

/// Whether a test holds for every element, or `None` if `name` is no test. `ne` is the opposite of `eq`.
pub fn test(name: &str, operands: &[Attribute]) -> Option<bool> {
    let holds: fn(Number, Number) -> bool = match name {
        "isPowerOfTwo" => |a, _| matches!(a, Number::Integer(a) if a > 0 && a.count_ones() == 1),
        "eq" | "ne" => |a, b| a.compare(b).is_some_and(Ordering::is_eq),
        "lt" => |a, b| a.compare(b).is_some_and(Ordering::is_lt),
        "le" => |a, b| a.compare(b).is_some_and(Ordering::is_le),
        "gt" => |a, b| a.compare(b).is_some_and(Ordering::is_gt),
        "ge" => |a, b| a.compare(b).is_some_and(Ordering::is_ge),
        _ => return None,
    };
    Some(pairs(operands).is_some_and(|pairs| pairs.into_iter().all(|(a, b)| holds(a, b)) != (name == "ne")))
}

/// The number as one of another type. For a vector or a tensor, that is a splat.
pub fn cast<'c>(context: &'c Context, value: Attribute<'c>, ty: Type<'c>) -> Option<Attribute<'c>> {
    let [number] = numbers(value)?[..] else { return None };
    of_type(context, number, ty)
}

pub fn element<'c>(array: Attribute<'c>, position: usize) -> Option<Attribute<'c>> {
    let context = array.context();
    // SAFETY: the reference points into the variable above, which outlives its uses.
    let context = unsafe { context.to_ref() };
    let bits = if array.is_dense_i32_array() { 32 } else { array.is_dense_i64_array().then_some(64)? };
    of_type(context, *numbers(array)?.get(position)?, IntegerType::new(context, bits).into())
}

fn integers(name: &str, a: i128, b: i128) -> Option<i128> {
    let count = u32::try_from(b).ok().filter(|count| *count < 64);
    Some(match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a.wrapping_mul(b),
        "div" => a.checked_div(b)?,
        "rem" => a.checked_rem(b)?,
        "min" => a.min(b),
        "max" => a.max(b),
        "shl" => a << count?,
        "shr" => a >> count?,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "neg" => -a,
        "abs" => a.abs(),
        "log2" => a.checked_ilog2()?.into(),
        _ => return None,
    })
}

fn floats(name: &str, a: f64, b: f64) -> Option<f64> {
    Some(match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" => a / b,
        "rem" => a % b,
        "min" => a.min(b),
        "max" => a.max(b),
        "neg" => -a,
        "abs" => a.abs(),
        "log2" => a.log2(),
        _ => return None,
    })
}

/// The elements of the first and the last operand, side by side. One number goes with each of an array.
fn pairs(operands: &[Attribute]) -> Option<Vec<(Number, Number)>> {
    let (left, right) = (numbers(*operands.first()?)?, numbers(*operands.last()?)?);
    (right.len() == left.len() || right.len() == 1)
        .then(|| left.into_iter().zip(right.into_iter().cycle()).collect())
}

fn numbers(attribute: Attribute) -> Option<Vec<Number>> {
    let integer = |value: Option<i64>| value.map(|value| Number::Integer(value.into()));
    if let Some(elements) = attributes::elements(attribute) {
        elements.into_iter().map(scalar).collect()
    } else if let Ok(array) = DenseI64ArrayAttribute::try_from(attribute) {
        (0..array.len()).map(|position| integer(array.element(position).ok())).collect()
    } else if let Ok(array) = DenseI32ArrayAttribute::try_from(attribute) {
        (0..array.len()).map(|position| integer(array.element(position).ok().map(i64::from))).collect()
    } else if let Ok(dense) = DenseElementsAttribute::try_from(attribute) {
        dense.is_splat().then(|| scalar(dense.splat_value())).flatten().map(|number| vec![number])
    } else {
        scalar(attribute).map(|number| vec![number])
    }
}

fn scalar(attribute: Attribute) -> Option<Number> {
    if let Ok(float) = FloatAttribute::try_from(attribute) {
        return (attribute.r#type().float_width() <= 64).then(|| Number::Float(float.value()));
    }
    let integer = IntegerAttribute::try_from(attribute).ok()?;
    Some(Number::Integer(match IntegerType::try_from(attribute.r#type()) {
        Ok(ty) if ty.width() > 64 => return None,
        Ok(ty) if ty.is_unsigned() => integer.unsigned_value().into(),
        Ok(ty) if ty.is_signed() => integer.signed_value().into(),
        Ok(ty) if ty.width() == 1 => (integer.value() & 1).into(),
        _ => integer.value().into(),
    }))
}

/// The numbers in the form of `model`, which has as many.
fn like<'c>(context: &'c Context, model: Attribute<'c>, numbers: &[Number]) -> Option<Attribute<'c>> {
    let integers = numbers.iter().map(|number| number.integer());
    if let Some(elements) = attributes::elements(model) {
        let each =
            elements.iter().zip(numbers).map(|(element, number)| of_type(context, *number, element.r#type()));
        Some(ArrayAttribute::new(context, &each.collect::<Option<Vec<_>>>()?).into())
    } else if model.is_dense_i64_array() {
        Some(
            DenseI64ArrayAttribute::new(context, &integers.map(|value| value as i64).collect::<Vec<_>>())
                .into(),
        )
    } else if model.is_dense_i32_array() {
        Some(
            DenseI32ArrayAttribute::new(context, &integers.map(|value| value as i32).collect::<Vec<_>>())
                .into(),
        )
    } else {
        of_type(context, numbers[0], model.r#type())
    }
}

fn of_type<'c>(context: &'c Context, number: Number, ty: Type<'c>) -> Option<Attribute<'c>> {
    if ty.is_vector() || ty.is_ranked_tensor() {
        // SAFETY: vectors and tensors are shaped types.
        let (element, is_static) = unsafe {
            let element = Type::from_raw(mlir_sys::mlirShapedTypeGetElementType(ty.to_raw()));
            (element, mlir_sys::mlirShapedTypeHasStaticShape(ty.to_raw()))
        };
        let element = of_type(context, number, element).filter(|_| is_static && !element.is_vector())?;
        return Some(DenseElementsAttribute::splat(ty, element).into());
    }
    if ty.is_float() {
        return Some(FloatAttribute::new(context, ty, number.float()).into());
    }
    let (bits, is_unsigned) = match IntegerType::try_from(ty) {
        Ok(integer) => (integer.width(), integer.is_unsigned() || integer.width() == 1),
        Err(_) => (ty.is_index().then_some(64)?, false),
    };
    let unused = (1..=64).contains(&bits).then(|| 64 - bits)?;
    let high = (number.integer() as i64) << unused;
    let wrapped = if is_unsigned { (high as u64 >> unused) as i64 } else { high >> unused };
    Some(IntegerAttribute::new(ty, wrapped).into())
}

impl Number {
    fn float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn integer(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }
}
