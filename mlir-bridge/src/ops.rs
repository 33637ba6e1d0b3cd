//! The meaning of each [`Op`], on scalars and vectors alike. None of them can trap.

use rise::ScalarType::{self, BF16, Bool, F16, F32, F64, I32};
use rise::{FloatMode, Op, Scalar};

use crate::Features;
use crate::builder::{Builder, Compare, FastMath, Value};
use crate::math::{Math, library};

#[derive(Clone, Copy)]
pub struct Operations<'a, 'c> {
    pub b: &'a Builder<'c>,
    pub floats: FloatMode,
    pub features: Features,
    /// Whether scalars go to the `math` dialect, which other compilers know, and not to our polynomials.
    pub is_standalone: bool,
}

impl Operations<'_, '_> {
    pub fn apply(self, op: Op, operands: &[Value]) -> Value {
        let b = self.b;
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        let ty = x.element();
        match op {
            Op::Cast(to) | Op::Bitcast(to) if to == ty => x,
            Op::Bitcast(to) if is_native_float(ty) || is_native_float(to) => {
                b.convert("arith.bitcast", x, to)
            }
            Op::Bitcast(to) => x.retyped(to),
            Op::Dot(dot) => self.dot(dot, None, [x, y]),
            _ if matches!(ty, F16 | BF16) => {
                let wide: Vec<Value> = operands.iter().map(|&operand| b.widen_half(operand)).collect();
                // LLVM would take a reciprocal in `f16`, where that of 1e-5 is already infinite.
                let floats = if ty == F16 && op == Op::Div { FloatMode::Strict } else { self.floats };
                let result = Self { floats, ..self }.apply(op, &wide);
                if op.result_type(ty) == Some(ty) { b.narrow_to_half(result, ty) } else { result }
            }
            Op::Cast(to) => cast(b, x, to),
            Op::Eq => b.compare(x, Compare::Eq, y),
            Op::Ne => b.compare(x, Compare::Ne, y),
            Op::Lt => b.compare(x, Compare::Lt, y),
            Op::Le => b.compare(x, Compare::Le, y),
            Op::Gt => b.compare(x, Compare::Gt, y),
            Op::Ge => b.compare(x, Compare::Ge, y),
            _ if ty.is_float() => self.on_floats(op, x, y),
            _ => on_integers(b, op, x, y),
        }
    }

    fn on_floats(self, op: Op, x: Value, y: Value) -> Value {
        let b = self.b;
        let is_strict = self.floats == FloatMode::Strict;
        let liberties = if is_strict { FastMath::None } else { FastMath::FuseAndInvert };
        let math = Math { b, features: self.features };
        let elementary = |own: &dyn Fn(Value) -> Value, name| match x.element() {
            F32 if x.is_vector() || !self.is_standalone => own(x),
            _ if self.features.gpu => library::apply(b, op, x, x),
            _ => b.unary(name, x),
        };
        match op {
            Op::Add => b.float_binary("arith.addf", x, y, liberties),
            Op::Sub => b.float_binary("arith.subf", x, y, liberties),
            Op::Mul => b.float_binary("arith.mulf", x, y, liberties),
            Op::Div => b.float_binary("arith.divf", x, y, liberties),
            Op::Rem | Op::Pow if self.features.gpu => library::apply(b, op, x, y),
            Op::Rem => b.binary("arith.remf", x, y),
            Op::Min if is_strict => b.binary("arith.minimumf", x, y),
            Op::Max if is_strict => b.binary("arith.maximumf", x, y),
            Op::Min => b.select(b.compare(x, Compare::Lt, y), x, y),
            Op::Max => b.select(b.compare(x, Compare::Gt, y), x, y),
            Op::Neg => b.unary("arith.negf", x),
            Op::Abs => b.unary("math.absf", x),
            Op::Floor => b.unary("math.floor", x),
            Op::Round => b.unary("math.roundeven", x),
            Op::Sqrt => b.unary("math.sqrt", x),
            Op::Pow => b.binary("math.powf", x, y),
            Op::Exp => elementary(&|x| math.exp(x), "math.exp"),
            Op::Log => elementary(&|x| math.log(x), "math.log"),
            Op::Tanh => elementary(&|x| math.tanh(x), "math.tanh"),
            Op::Erf => elementary(&|x| math.erf(x), "math.erf"),
            Op::Sin => elementary(&|x| math.sin(x), "math.sin"),
            Op::Cos => elementary(&|x| math.cos(x), "math.cos"),
            _ => unreachable!("{op:?} does not take floats"),
        }
    }
}

fn on_integers(b: &Builder, op: Op, x: Value, y: Value) -> Value {
    let ty = x.element();
    let by_sign = |signed, unsigned| if ty.is_signed_integer() { signed } else { unsigned };
    let count = || b.immediate("arith.andi", y, 8 * ty.bytes() as i64 - 1);
    match op {
        Op::Add => b.binary("arith.addi", x, y),
        Op::Sub => b.binary("arith.subi", x, y),
        Op::Mul => b.binary("arith.muli", x, y),
        Op::Div | Op::Rem => divide(b, op, x, y),
        Op::Min => b.binary(by_sign("arith.minsi", "arith.minui"), x, y),
        Op::Max => b.binary(by_sign("arith.maxsi", "arith.maxui"), x, y),
        Op::Neg => b.binary("arith.subi", b.integer(ty, 0), x),
        Op::Abs if ty.is_signed_integer() => b.unary("math.absi", x),
        Op::Abs => x,
        Op::BitAnd => b.binary("arith.andi", x, y),
        Op::BitOr => b.binary("arith.ori", x, y),
        Op::BitXor => b.binary("arith.xori", x, y),
        Op::Shl => b.binary("arith.shli", x, count()),
        Op::Shr => b.binary(by_sign("arith.shrsi", "arith.shrui"), x, count()),
        Op::Not => b.not(x),
        _ => unreachable!("{op:?} does not take integers"),
    }
}

/// [`Op::Div`] or [`Op::Rem`] on integers. The divisors that could trap are replaced by one.
pub fn divide(b: &Builder, op: Op, x: Value, y: Value) -> Value {
    let ty = x.element();
    let (zero, one) = (b.integer(ty, 0), b.integer(ty, 1));
    let by_zero = b.test(y, Compare::Eq, 0);
    let result = if ty.is_signed_integer() {
        let by_minus_one = b.test(y, Compare::Eq, -1);
        let divisor = b.select(b.binary("arith.ori", by_zero, by_minus_one), one, y);
        match op {
            Op::Div => {
                b.select(by_minus_one, b.binary("arith.subi", zero, x), b.binary("arith.divsi", x, divisor))
            }
            _ => b.binary("arith.remsi", x, divisor),
        }
    } else {
        b.binary(if op == Op::Div { "arith.divui" } else { "arith.remui" }, x, b.select(by_zero, one, y))
    };
    b.select(by_zero, if op == Op::Div { zero } else { x }, result)
}

/// Converts anything but a 16-bit float.
fn cast(b: &Builder, x: Value, to: ScalarType) -> Value {
    let from = x.element();
    let by_sign = |signed, unsigned| if from.is_signed_integer() { signed } else { unsigned };
    match (from, to) {
        _ if from == to => x,
        (_, Bool) => b.test(x, Compare::Ne, 0),
        (_, F16 | BF16) => b.narrow_to_half(cast(b, x, F32), to),
        (F32, F64) => b.convert("arith.extf", x, to),
        (F64, F32) => b.convert("arith.truncf", x, to),
        (F32 | F64, _) => saturate(b, x, to),
        (_, F32 | F64) => b.convert(by_sign("arith.sitofp", "arith.uitofp"), x, to),
        _ if from == Bool || from.bytes() < to.bytes() => {
            b.convert(by_sign("arith.extsi", "arith.extui"), x, to)
        }
        _ if from.bytes() > to.bytes() => b.convert("arith.trunci", x, to),
        _ => x.retyped(to),
    }
}

/// Truncates a float to an integer. LLVM has an intrinsic for this, but takes vectors apart for it on x86.
fn saturate(b: &Builder, x: Value, to: ScalarType) -> Value {
    let (least, greatest) = to.range();
    let float = |value| Scalar::from_integer(x.element(), value);
    let (low, high) = (b.constant(float(least)), b.constant(float(greatest)));
    let raised = b.select(b.compare(x, Compare::Gt, low), x, low);
    let fits = b.compare(raised, Compare::Lt, high);
    let truncate = |x| match to {
        _ if to.bytes() < 4 => b.convert("arith.trunci", b.convert("arith.fptosi", x, I32), to),
        _ => b.convert(if to.is_signed_integer() { "arith.fptosi" } else { "arith.fptoui" }, x, to),
    };
    let result = match float(greatest).to_integer() == greatest {
        true => truncate(b.select(fits, raised, high)),
        false => b.select(fits, truncate(raised), b.constant(Scalar::from_integer(to, greatest))),
    };
    // A NaN has become the least value.
    if least == 0 { result } else { b.select(b.compare(x, Compare::Eq, x), result, b.integer(to, 0)) }
}

fn is_native_float(ty: ScalarType) -> bool {
    matches!(ty, F32 | F64)
}
