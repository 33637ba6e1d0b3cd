//! Running error analysis: a float's value in `f64`, and how far from it relaxed arithmetic may end up.

use std::rc::Rc;

use super::value::Value;
use crate::{Op, Scalar, ScalarType};

/// Each operation is charged this many roundings, because a regrouped sum has other partial sums.
const ROUNDINGS: f64 = 8.0;

/// A float that depends on how earlier operations were rounded.
#[derive(Clone, Copy)]
pub struct Rounded {
    pub value: f64,
    /// The value if nothing cancelled. Multiplying out a product makes terms of this size.
    magnitude: f64,
    pub error: f64,
}

/// `op` on operands of the float type `ty`. The result is undefined where relaxed arithmetic promises nothing:
/// after an overflow or a NaN, and where rounding could tip a decision.
pub fn operate<'t>(op: Op, ty: ScalarType, a: &Value<'t>, b: &Value<'t>) -> Value<'t> {
    let are_exact = matches!((a, b), (Value::Scalar(_), Value::Scalar(_)));
    let result = || {
        let (x, y) = (Rounded::of(a, ty)?, Rounded::of(b, ty)?);
        let at = |x: f64, y: f64| op.apply(&[x, y].map(|each| Scalar::from_float(ScalarType::F64, each)));
        let exactly = |ty, result: Scalar| Value::Scalar(result.cast(ty).bits());
        let corners =
            [-1.0, 1.0].map(|s| [-1.0, 1.0].map(|t| [x.value + s * x.error, y.value + t * y.error]));
        let is_apart = |from: f64, errors: f64| errors == 0.0 || (x.value - from).abs() > errors;
        match op {
            Op::Bitcast(_) | Op::Rem => {
                let operands = [x, y].map(|each| Scalar::from_float(ty, each.value));
                are_exact.then(|| Value::Scalar(op.apply(&operands).bits()))
            }
            _ if op.is_comparison() => {
                is_apart(y.value, x.error + y.error).then(|| exactly(ScalarType::Bool, at(x.value, y.value)))
            }
            Op::Cast(to @ ScalarType::Bool) => is_apart(0.0, x.error).then(|| exactly(to, at(x.value, 0.0))),
            Op::Cast(to) if to.is_float() => {
                let is_exact = to == ty || to.bytes() > ty.bytes();
                if is_exact { Some(x.into()) } else { x.rounded_to(to).map(Value::from) }
            }
            Op::Cast(_) | Op::Floor | Op::Round => {
                let result = at(x.value, 0.0);
                let is_firm = corners.as_flattened().iter().all(|[x, _]| at(*x, 0.0) == result);
                is_firm.then(|| match op {
                    Op::Cast(to) => exactly(to, result),
                    _ => Rounded::exact(result.to_float()).into(),
                })
            }
            Op::Neg | Op::Abs => Some(Rounded { value: at(x.value, 0.0).to_float(), ..x }.into()),
            Op::Min | Op::Max => {
                let value = at(x.value, y.value).to_float();
                let finite = |magnitude: f64| if magnitude.is_finite() { magnitude } else { 0.0 };
                let magnitude = finite(x.magnitude).max(finite(y.magnitude)).max(value.abs());
                Some(Rounded { value, magnitude, error: x.error.max(y.error) }.into())
            }
            _ => {
                let value = at(x.value, y.value).to_float();
                let (magnitude, error) = match op {
                    Op::Add | Op::Sub => (x.magnitude + y.magnitude, x.error + y.error),
                    Op::Mul => {
                        (x.magnitude * y.magnitude, x.error * (y.magnitude + y.error) + y.error * x.magnitude)
                    }
                    Op::Div => {
                        // The reciprocal must be representable too.
                        Rounded::exact(1.0 / y.value).rounded_to(ty)?;
                        Rounded::exact(4.0 * y.value).rounded_to(ty)?;
                        let (least, magnitude) = (y.value.abs() - y.error, x.magnitude / y.value.abs());
                        (least > y.error).then(|| (magnitude, (x.error + magnitude * y.error) / least))?
                    }
                    // Between the corners these are monotonic, or as good as.
                    _ if x.error.max(y.error) > 0.25 => return None,
                    _ => {
                        let moves = corners.as_flattened().iter().map(|[x, y]| at(*x, *y).to_float() - value);
                        (value.abs(), moves.map(f64::abs).max_by(f64::total_cmp)?)
                    }
                };
                Rounded { value, magnitude, error }.rounded_to(ty).map(Value::from)
            }
        }
    };
    result().unwrap_or_default()
}

/// `op` in `f64` on operands of the float type `ty`, with no account of errors.
pub fn operate_widely<'t>(op: Op, ty: ScalarType, a: &Value<'t>, b: &Value<'t>) -> Value<'t> {
    let width = if let Op::Bitcast(_) = op { ty } else { ScalarType::F64 };
    let (Some(x), Some(y)) = (a.as_float(ty), b.as_float(ty)) else { return Value::Undefined };
    let result = op.apply(&[x, y].map(|each| Scalar::from_float(width, each)));
    match op {
        Op::Cast(_) | Op::Bitcast(_) => Value::Scalar(result.bits()),
        _ if op.is_comparison() => Value::Scalar(result.bits()),
        _ => Rounded::exact(result.to_float()).into(),
    }
}

impl Rounded {
    fn exact(value: f64) -> Self {
        Self { value, magnitude: value.abs(), error: 0.0 }
    }

    /// What is known of a float of type `ty`, unless it is undefined or a NaN.
    pub fn of(value: &Value, ty: ScalarType) -> Option<Self> {
        match value {
            Value::Rounded(rounded) => Some(**rounded),
            _ => Some(Self::exact(value.as_scalar(ty)?.to_float())).filter(|exact| !exact.value.is_nan()),
        }
    }

    /// The same after one more operation at type `ty`, unless that may overflow. A subnormal may be flushed.
    fn rounded_to(self, ty: ScalarType) -> Option<Self> {
        let (digits, exponent) = match ty {
            ScalarType::BF16 => (8, 127),
            ScalarType::F16 => (11, 15),
            ScalarType::F32 => (24, 127),
            _ => (53, 1023),
        };
        let error = self.error + ROUNDINGS * 2f64.powi(-digits) * self.magnitude + 2f64.powi(1 - exponent);
        (self.magnitude + error < 2f64.powi(exponent)).then_some(Self { error, ..self })
    }
}

impl From<Rounded> for Value<'_> {
    fn from(rounded: Rounded) -> Self {
        Value::Rounded(Rc::new(rounded))
    }
}
