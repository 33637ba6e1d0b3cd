//! Operations on scalars: their types and their meaning.

use std::cmp::Ordering;

use crate::{Dot, Scalar, ScalarType};

/// An operation whose operands all have one scalar type. On `Vec`s it works lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    Neg,
    Abs,
    Floor,
    Round,
    Sqrt,
    Exp,
    Log,
    Pow,
    Tanh,
    Erf,
    Sin,
    Cos,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Cast(ScalarType),
    Bitcast(ScalarType),
    /// Takes two `u32`.
    Dot(Dot),
}

impl Op {
    /// Every operation but the two casts and the dot products.
    pub const PLAIN: [Op; 31] = {
        use Op::*;
        [
            Add, Sub, Mul, Div, Rem, Min, Max, Neg, Abs, Floor, Round, Sqrt, Exp, Log, Pow, Tanh, Erf, Sin,
            Cos, BitAnd, BitOr, BitXor, Shl, Shr, Not, Eq, Ne, Lt, Le, Gt, Ge,
        ]
    };

    /// The name as a function, such as `bitAnd`.
    pub fn name(self) -> String {
        if let Op::Dot(dot) = self {
            return format!("dot{dot:?}");
        }
        let name = format!("{self:?}");
        name[..1].to_lowercase() + name[1..].split('(').next().unwrap_or_default()
    }

    /// The operator that spells it, if one does.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Op::Add => "+",
            Op::Sub | Op::Neg => "-",
            Op::Mul => "*",
            Op::Div => "/",
            Op::Rem => "%",
            Op::Not => "!",
            Op::Eq => "==",
            Op::Ne => "!=",
            Op::Lt => "<",
            Op::Le => "<=",
            Op::Gt => ">",
            Op::Ge => ">=",
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Neg | Abs | Floor | Round | Sqrt | Exp | Log | Tanh | Erf | Sin | Cos | Not => 1,
            Cast(_) | Bitcast(_) => 1,
            _ => 2,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge)
    }

    /// Whether native code only approximates it, even with strict floats.
    pub fn is_transcendental(self) -> bool {
        matches!(self, Op::Exp | Op::Log | Op::Pow | Op::Tanh | Op::Erf | Op::Sin | Op::Cos)
    }

    /// The result for operands of type `operand`, or `None` if the operation does not take them.
    pub fn result_type(self, operand: ScalarType) -> Option<ScalarType> {
        use Op::*;
        let is_bool = operand == ScalarType::Bool;
        match self {
            Add | Sub | Mul | Div | Rem | Min | Max | Neg | Abs => (!is_bool).then_some(operand),
            Floor | Round | Sqrt | Exp | Log | Pow | Tanh | Erf | Sin | Cos => {
                operand.is_float().then_some(operand)
            }
            BitAnd | BitOr | BitXor => (!operand.is_float()).then_some(operand),
            Shl | Shr => operand.is_integer().then_some(operand),
            Not => is_bool.then_some(operand),
            Eq | Ne => Some(ScalarType::Bool),
            Lt | Le | Gt | Ge => (!is_bool).then_some(ScalarType::Bool),
            Cast(to) => Some(to),
            Dot(dot) => (operand == ScalarType::U32).then_some(dot.result()),
            Bitcast(to) => {
                (to.bytes() == operand.bytes() && !is_bool && to != ScalarType::Bool).then_some(to)
            }
        }
    }

    /// The value that leaves the other operand as it is, for a sum, a product, `min`, `max` or a bitwise operation.
    /// That of a float sum is `0.0`, though it turns `-0.0` into `0.0`.
    pub fn neutral(self, ty: ScalarType) -> Scalar {
        match self {
            Op::Mul => Scalar::from_integer(ty, 1),
            Op::BitAnd => Scalar::from_integer(ty, -1),
            // An infinity saturates to the end of an integer's range.
            Op::Min => Scalar::from_float(ty, f64::INFINITY),
            Op::Max => Scalar::from_float(ty, f64::NEG_INFINITY),
            _ => Scalar::zero(ty),
        }
    }

    /// The result for well-typed operands.
    #[inline]
    pub fn apply(self, operands: &[Scalar]) -> Scalar {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let ty = a.ty();
        match self {
            Op::Cast(to) => a.cast(to),
            Op::Dot(dot) => dot.apply([a, b]),
            Op::Bitcast(to) => Scalar::from_bits(to, a.bits()),
            _ if self.is_comparison() && ty.is_float() => self.holds(a.to_float().partial_cmp(&b.to_float())),
            _ if self.is_comparison() => self.holds(Some(a.to_integer().cmp(&b.to_integer()))),
            // `f64` has over twice the digits of `f32`, so rounding twice is rounding once for `+ - * / sqrt`.
            _ if ty.is_float() => Scalar::from_float(ty, self.on_floats(a.to_float(), b.to_float())),
            _ => Scalar::from_integer(ty, self.on_integers(a.to_integer(), b.to_integer(), ty)),
        }
    }

    fn holds(self, order: Option<Ordering>) -> Scalar {
        let test = match self {
            Op::Lt => Ordering::is_lt,
            Op::Le => Ordering::is_le,
            Op::Gt => Ordering::is_gt,
            Op::Ge => Ordering::is_ge,
            _ => Ordering::is_eq,
        };
        (order.is_some_and(test) != (self == Op::Ne)).into()
    }

    fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Rem => a % b,
            Op::Min | Op::Max if a.is_nan() || b.is_nan() => f64::NAN,
            Op::Min => std::cmp::min_by(a, b, f64::total_cmp),
            Op::Max => std::cmp::max_by(a, b, f64::total_cmp),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Floor => a.floor(),
            Op::Round => a.round_ties_even(),
            Op::Sqrt => a.sqrt(),
            Op::Exp => libm::exp(a),
            Op::Log => libm::log(a),
            Op::Pow => libm::pow(a, b),
            Op::Tanh => libm::tanh(a),
            Op::Erf => libm::erf(a),
            Op::Sin => libm::sin(a),
            Op::Cos => libm::cos(a),
            _ => unreachable!("{self:?} does not take floats"),
        }
    }

    fn on_integers(self, a: i128, b: i128, ty: ScalarType) -> i128 {
        let count = b.rem_euclid(8 * ty.bytes() as i128);
        match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.wrapping_mul(b),
            Op::Div => a.checked_div(b).unwrap_or(0),
            Op::Rem => a.checked_rem(b).unwrap_or(a),
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::BitXor => a ^ b,
            Op::Shl => a << count,
            Op::Shr => a >> count,
            Op::Not => 1 - a,
            _ => unreachable!("{self:?} does not take integers"),
        }
    }
}
