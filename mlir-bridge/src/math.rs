//! Elementary functions on `f32`, for scalars and vectors alike.
//!
//! Each is within 4 ulp, whether or not multiplications and additions get fused, and treats infinities,
//! NaN, zeros and subnormals as C does. None branches, except that `sin` and `cos` call libm for a vector
//! in which some magnitude exceeds 2^20. `fit.py` prints the polynomials, lowest power first.

pub mod library;

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E};

use rise::Op;
use rise::ScalarType::{F32, F64, I16, I32, I64};

use crate::Features;
use crate::builder::{Builder, Compare, FastMath, Type, Value};

/// `(exp(r) - 1) / r`, for `|r| <= ln(2) / 2`.
const EXP: &[f32] = &[0.9999997, 0.49999148, 0.1666765, 0.041898157, 0.008289484];
/// `(exp(r) - 1 - r) / r^2`, on the same range.
const EXPM1: &[f32] = &[0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870646];
/// `(log(1 + f) - f) / f^2`, for `1 + f` between `1 / sqrt(2)` and `sqrt(2)`.
const LOG: &[f32] =
    &[-0.4999999, 0.33333948, -0.25001782, 0.19962151, -0.16570109, 0.14916925, -0.1430936, 0.087394305];
/// `erf(x) / x - 1` in terms of `x^2`, for `|x| <= 1`.
const ERF: &[f32] = &[0.12837912, -0.37612322, 0.112801455, -0.026710276, 0.004916276, -0.00056259235];
/// `log(1 - erf(x))` in terms of `x - 1`, for `x` from 1 to 4.
const LOG_ERFC: &[f32] = &[-1.8496056, -2.6389604, -0.84321296, -0.041062683, 0.009063397, -0.001162989];
/// `(sin(r) / r - 1) / r^2` in terms of `r^2`, for `|r| <= pi / 2`.
const SIN: &[f32] = &[-0.1666666, 0.008333069, -0.00019809778, 2.6061032e-6];

/// The leading bits of two constants: so few that their products with a reduction's quotient are exact.
const LN_2_HIGH: f64 = 45426.0 / 65536.0;
const PI_HIGH: f64 = 1686629713.0 / 536870912.0;
const PI_LOW: f64 = 1.2154201013012384e-10;
const MAX_ANGLE: f64 = (1 << 20) as f64;

/// Adding one of these rounds a number to an integer, which the low bits of the sum then hold.
const F64_ROUNDER: f64 = (3i64 << 51) as f64;
/// This one adds the biases of two exponents as well.
const F32_ROUNDER: f64 = ((3 << 22) + 2 * EXPONENT_BIAS) as f64;
const FRACTION_BITS: i64 = 23;
const EXPONENT_BIAS: i64 = 127;

#[derive(Clone, Copy)]
pub struct Math<'a, 'c> {
    pub b: &'a Builder<'c>,
    pub features: Features,
}

/// A number as `n * ln(2) + r`, with `n` whole and `|r| <= ln(2) / 2`.
struct Reduced {
    n: Value,
    /// The bits of `n + F32_ROUNDER`.
    bits: Value,
    r: Value,
}

impl Math<'_, '_> {
    pub fn exp(self, x: Value) -> Value {
        let b = self.b;
        // The lower limit is far below the subnormals, because results near them are slow on some processors.
        let reduced = self.reduce(self.at_most(self.at_least(x, -170.0), 100.0));
        let unscaled = self.exp_near_zero(reduced.r);
        if self.features.avx512 && x.lanes().is_multiple_of(16) {
            return self.scale_avx512(unscaled, reduced.n);
        }
        // 2^n need not be a normal number, but each of its halves is.
        let shifted = |count| b.immediate("arith.shli", reduced.bits, count);
        let first = b.immediate("arith.andi", shifted(FRACTION_BITS - 1), -1 << FRACTION_BITS);
        let halves = [first, b.binary("arith.subi", shifted(FRACTION_BITS), first)];
        halves
            .into_iter()
            .fold(unscaled, |y, half| b.binary("arith.mulf", y, b.convert("arith.bitcast", half, F32)))
    }

    pub fn log(self, x: Value) -> Value {
        let b = self.b;
        let is_tiny = b.compare(x, Compare::Lt, self.float(f32::MIN_POSITIVE.into()));
        let normal = b.select(is_tiny, b.binary("arith.mulf", x, self.float((1 << FRACTION_BITS).into())), x);
        let bits = b.convert("arith.bitcast", normal, I32);
        let shifted = b.immediate("arith.subi", bits, (FRAC_1_SQRT_2 as f32).to_bits().into());
        let exponent = b.immediate("arith.shrsi", shifted, FRACTION_BITS);
        let mantissa = b.binary("arith.subi", bits, b.immediate("arith.shli", exponent, FRACTION_BITS));
        let exponent = b.select(is_tiny, b.immediate("arith.subi", exponent, FRACTION_BITS), exponent);

        let f = b.binary("arith.subf", b.convert("arith.bitcast", mantissa, F32), self.float(1.0));
        let near_one = self.mul_add(self.square(f), self.polynomial(LOG, f), f);
        let y = self.mul_add(b.convert("arith.sitofp", exponent, F32), self.float(LN_2), near_one);

        let y = b.select(b.compare(x, Compare::Lt, self.float(f64::INFINITY)), y, x);
        let y = b.select(b.test(x, Compare::Eq, 0), self.float(f64::NEG_INFINITY), y);
        b.select(b.test(x, Compare::Lt, 0), self.float(f64::NAN), y)
    }

    /// `e / (e + 2)` with `e = exp(2 |x|) - 1`, which loses nothing near zero.
    pub fn tanh(self, x: Value) -> Value {
        let b = self.b;
        let magnitude = self.at_most(b.unary("math.absf", x), 10.0);
        let Reduced { bits, r, .. } = self.reduce(b.binary("arith.addf", magnitude, magnitude));
        let scale = self.power_of_two(bits);
        let near_zero = self.mul_add(self.square(r), self.polynomial(EXPM1, r), r);
        let e = self.mul_add(scale, near_zero, b.binary("arith.subf", scale, self.float(1.0)));
        b.binary("math.copysign", b.binary("arith.divf", e, b.binary("arith.addf", e, self.float(2.0))), x)
    }

    pub fn erf(self, x: Value) -> Value {
        let (b, one) = (self.b, self.float(1.0));
        let magnitude = self.at_most(b.unary("math.absf", x), 4.0);
        let small = self.mul_add(magnitude, self.polynomial(ERF, self.square(magnitude)), magnitude);
        let Reduced { bits, r, .. } =
            self.reduce(self.polynomial(LOG_ERFC, b.binary("arith.subf", magnitude, one)));
        let large = self.mul_add(b.unary("arith.negf", self.power_of_two(bits)), self.exp_near_zero(r), one);
        b.binary("math.copysign", b.select(b.compare(magnitude, Compare::Ge, one), large, small), x)
    }

    pub fn sin(self, x: Value) -> Value {
        self.or_libm(Op::Sin, "math.sin", x, || self.wave(x, 0.0))
    }

    pub fn cos(self, x: Value) -> Value {
        self.or_libm(Op::Cos, "math.cos", x, || self.wave(x, 0.5))
    }

    /// `sin(x + phase * pi)`. Near a zero of it most digits cancel, so the reduction is done in `f64`.
    fn wave(self, x: Value, phase: f64) -> Value {
        let b = self.b;
        let double = |value| b.float(F64, value);
        let wide = b.convert("arith.extf", x, F64);
        let half_turns = self.mul_add(wide, double(FRAC_1_PI), double(phase));
        let rounded = b.binary("arith.addf", half_turns, double(F64_ROUNDER));
        let n = b.binary("arith.subf", b.binary("arith.subf", rounded, double(F64_ROUNDER)), double(phase));
        let r = self.mul_add(n, double(-PI_LOW), self.mul_add(n, double(-PI_HIGH), wide));
        let r = b.convert("arith.truncf", r, F32);

        let ratio = self.mul_add(self.square(r), self.polynomial(SIN, self.square(r)), self.float(1.0));
        let y = self.at_most(self.at_least(b.binary("arith.mulf", r, ratio), -1.0), 1.0);
        let parity = b.convert("arith.trunci", b.convert("arith.bitcast", rounded, I64), I32);
        let sign = b.immediate("arith.shli", parity, 31);
        b.convert("arith.bitcast", b.binary("arith.xori", b.convert("arith.bitcast", y, I32), sign), F32)
    }

    /// Only the large lanes take libm's answer, so that no result depends on its neighbours.
    fn or_libm(self, op: Op, name: &'static str, x: Value, own: impl FnOnce() -> Value) -> Value {
        let (b, own) = (self.b, own());
        let is_large = b.compare(b.unary("math.absf", x), Compare::Gt, self.float(MAX_ANGLE));
        if self.features.gpu {
            return b.choose(is_large, || library::apply(b, op, x, x), || own);
        }
        b.choose(b.expect(b.any_lane(is_large), false), || b.select(is_large, b.unary(name, x), own), || own)
    }

    fn reduce(self, x: Value) -> Reduced {
        let rounded = self.mul_add(x, self.float(LOG2_E), self.float(F32_ROUNDER));
        let n = self.b.binary("arith.subf", rounded, self.float(F32_ROUNDER));
        let r = self.mul_add(n, self.float(LN_2_HIGH - LN_2), self.mul_add(n, self.float(-LN_2_HIGH), x));
        Reduced { n, bits: self.b.convert("arith.bitcast", rounded, I32), r }
    }

    fn exp_near_zero(self, r: Value) -> Value {
        self.mul_add(r, self.polynomial(EXP, r), self.float(1.0))
    }

    /// A normal `2^n`, from [`Reduced::bits`].
    fn power_of_two(self, bits: Value) -> Value {
        let biased = self.b.immediate("arith.subi", bits, EXPONENT_BIAS);
        self.b.convert("arith.bitcast", self.b.immediate("arith.shli", biased, FRACTION_BITS), F32)
    }

    /// `y * 2^n` by `vscalefps`. `llvm.ldexp` becomes that too, but with `n` converted there and back.
    fn scale_avx512(self, y: Value, n: Value) -> Value {
        const CURRENT_ROUNDING: i64 = 4;
        let b = self.b;
        let pieces = (0..y.lanes() as i64).step_by(16).map(|first| {
            let [y, n] = [y, n]
                .map(|all| if all.lanes() == 16 { all } else { b.shuffle(all, all, first..first + 16) });
            let arguments = [y, n, y, b.integer(I16, -1), b.integer(I32, CURRENT_ROUNDING)];
            b.intrinsic("llvm.x86.avx512.mask.scalef.ps.512", &arguments, Type::Number(F32, 16))
        });
        pieces.reduce(|left, right| b.shuffle(left, right, 0..left.lanes() as i64 + 16)).unwrap_or(y)
    }

    fn polynomial(self, coefficients: &[f32], x: Value) -> Value {
        let terms = coefficients.iter().rev().map(|&coefficient| self.float(coefficient.into()));
        terms.reduce(|higher, term| self.mul_add(higher, x, term)).expect("it has a coefficient")
    }

    fn mul_add(self, x: Value, y: Value, z: Value) -> Value {
        let product = self.b.float_binary("arith.mulf", x, y, FastMath::Fuse);
        self.b.float_binary("arith.addf", product, z, FastMath::Fuse)
    }

    fn square(self, x: Value) -> Value {
        self.b.binary("arith.mulf", x, x)
    }

    /// Like [`Self::at_most`], it is one instruction on x86 and keeps a NaN.
    fn at_least(self, x: Value, limit: f64) -> Value {
        self.b.select(self.b.compare(self.float(limit), Compare::Gt, x), self.float(limit), x)
    }

    fn at_most(self, x: Value, limit: f64) -> Value {
        self.b.select(self.b.compare(self.float(limit), Compare::Lt, x), self.float(limit), x)
    }

    fn float(self, value: f64) -> Value {
        self.b.float(F32, value)
    }
}
