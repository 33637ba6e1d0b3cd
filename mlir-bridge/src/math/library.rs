//! What a GPU has no libm for: the elementary functions on `f64`, `pow` and the remainder.
//!
//! Each is within 4 ulp, `sin` and `cos` for magnitudes up to 2^45. No operation here may be fused or
//! regrouped, because some recover the rounding errors of others.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E, PI, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

use rise::Op;
use rise::ScalarType::{F32, F64, I64};

use super::F64_ROUNDER;
use crate::builder::Compare::{self, Eq, Ge, Gt, Le, Lt, Ne};
use crate::builder::{Builder, Value};

/// `erfc(x) * exp(x^2)` in terms of `(x - 2.5) / (x + 2.5)`, for `x` from 1 to 6.
const SCALED_ERFC: &[f64] = &[
    0.21080636406114325,
    -0.3717367339489762,
    0.2517131932175953,
    -0.12503305237733778,
    0.03992253906630207,
    -0.003993701300342371,
    -0.002642366130739694,
    0.0008759188859112021,
    0.00022839524654459707,
    -0.00012889352955552295,
    -3.44022813221899e-05,
    1.829520895644779e-05,
    8.23993497798447e-06,
];
/// The first part has so few bits that its product with an exponent is exact.
const LN_2: [f64; 2] = [2977044471.0 / 4294967296.0, 1.9082149292705877e-10];
const PI_PARTS: [f64; 3] = [PI, 1.2246467991473532e-16, -2.9947698097183397e-33];
const MAX_ANGLE: f64 = (1i64 << 45) as f64;
const FRACTION_BITS: i64 = 52;
const EXPONENT_BIAS: i64 = 1023;

/// `op` on scalars of either float type. A unary one ignores `y`.
pub fn apply(b: &Builder, op: Op, x: Value, y: Value) -> Value {
    if op == Op::Rem {
        return Real { b, value: x }.remainder(Real { b, value: y }).value;
    }
    let is_single = x.element() == F32;
    let [x, y] =
        [x, y].map(|it| Real { b, value: if is_single { b.convert("arith.extf", it, F64) } else { it } });
    let result = match op {
        Op::Exp => x.exp(x.number(0.0)),
        Op::Log => x.log(),
        Op::Pow => x.pow(y, !is_single),
        Op::Tanh => x.tanh(),
        Op::Erf => x.erf(),
        Op::Sin => x.is(Eq, 0.0).then(x, x.wave(0.0)),
        Op::Cos => x.wave(0.5),
        _ => unreachable!("{op:?} needs no library"),
    };
    if is_single { b.convert("arith.truncf", result.value, F32) } else { result.value }
}

/// A value with operators, so that formulas read as such.
#[derive(Clone, Copy)]
struct Real<'a, 'c> {
    b: &'a Builder<'c>,
    value: Value,
}

/// A number as the sum of its rounding and of what that lost.
#[derive(Clone, Copy)]
struct Exact<'a, 'c>(Real<'a, 'c>, Real<'a, 'c>);

impl<'a, 'c> Real<'a, 'c> {
    /// Of `self + low`, where `low` is small.
    fn exp(self, low: Self) -> Self {
        let (n, near_zero) = self.within(-750.0, 710.0).reduce(low);
        // 2^n need not be a normal number, but each of its halves is.
        let half = self.b.immediate("arith.shrsi", n, 1);
        (near_zero + 1.0) * self.power_of_two(half) * self.power_of_two(self.b.binary("arith.subi", n, half))
    }

    /// The `n` and `exp(r) - 1` for which `self + low = n * ln(2) + r`.
    fn reduce(self, low: Self) -> (Value, Self) {
        let rounded = self * LOG2_E + F64_ROUNDER;
        let n = rounded - F64_ROUNDER;
        let r = self - n * LN_2[0] - n * LN_2[1] + low;
        let series = r.polynomial((2..=14).map(|k| 1.0 / factorial(k)));
        (self.b.immediate("arith.subi", rounded.bits(), F64_ROUNDER.to_bits() as i64), r + r * r * series)
    }

    fn log(self) -> Self {
        let (n, f) = self.split();
        let s = f / (f + 2.0);
        let near_one = f - s * (f - s * s * (s * s).atanh_series(1));
        self.unless_special(n * LN_2[0] + (n * LN_2[1] + near_one))
    }

    /// The logarithm to about 65 bits, which a power needs.
    fn long_log(self) -> Exact<'a, 'c> {
        let (n, f) = self.split();
        let divisor = Exact::sum(f, self.number(2.0));
        let quotient = f / divisor.0;
        let product = Exact::product(quotient, divisor.0);
        let s = Exact(quotient, (f - product.0 - product.1 - quotient * divisor.1) / divisor.0);
        let (z, constant) = (s.times(s), |high, low| Exact(self.number(high), self.number(low)));
        let leading = [
            constant(0.4, -2.2204460492503132e-17),
            constant(2.0 / 3.0, 3.700743415417188e-17),
            constant(2.0, 0.0),
        ];
        let rest = Exact(z.0.atanh_series(3), self.number(0.0));
        let series = leading.into_iter().fold(rest, |higher, term| higher.times(z).plus(term));
        let log = Exact::sum(n * LN_2[0], n * LN_2[1]).plus(series.times(s));
        Exact(self.unless_special(log.0), log.1)
    }

    /// The terms of `2 atanh(s) / s` in `z = s^2`, from the power `first` on and divided by it.
    fn atanh_series(self, first: i32) -> Self {
        self.polynomial((first..=12).map(|k| 2.0 / f64::from(2 * k + 1)))
    }

    /// The `n` and `f` for which `self = 2^n * (1 + f)`, with `1 + f` within a factor `sqrt(2)` of one.
    fn split(self) -> (Self, Self) {
        let (b, is_tiny) = (self.b, self.is(Lt, f64::MIN_POSITIVE));
        let bits = is_tiny.then(self * (1i64 << FRACTION_BITS) as f64, self).bits();
        let shifted = b.immediate("arith.subi", bits, FRAC_1_SQRT_2.to_bits() as i64);
        let exponent = b.immediate("arith.shrsi", shifted, FRACTION_BITS);
        let mantissa = b.binary("arith.subi", bits, b.immediate("arith.shli", exponent, FRACTION_BITS));
        let n = self.with(b.convert("arith.sitofp", exponent, F64));
        (is_tiny.then(n - FRACTION_BITS as f64, n), self.with_bits(mantissa) - 1.0)
    }

    /// `log`, unless this has no finite logarithm.
    fn unless_special(self, log: Self) -> Self {
        let log =
            self.is(Eq, 0.0).then(self.number(f64::NEG_INFINITY), self.is(Lt, f64::INFINITY).then(log, self));
        self.is(Lt, 0.0).then(self.number(f64::NAN), log)
    }

    fn pow(self, y: Self, is_precise: bool) -> Self {
        let (base, zero, one) = (self.abs(), self.number(0.0), self.number(1.0));
        let magnitude = if is_precise {
            let log = base.long_log();
            let product = Exact::product(log.0, y);
            product.0.exp(product.0.abs().is(Lt, 1000.0).then(product.1 + log.1 * y, zero))
        } else {
            (base.log() * y).exp(zero)
        };
        let magnitude = y.is(Eq, 0.0).then(one, base.is(Eq, 1.0).then(one, magnitude));
        let whole = y.is_odd().then(magnitude.with_sign_of(self), magnitude);
        let fractional = self
            .is(Lt, 0.0)
            .then(base.is(Lt, f64::INFINITY).then(self.number(f64::NAN), magnitude), magnitude);
        y.floor().is(Eq, y).then(whole, fractional)
    }

    fn tanh(self) -> Self {
        let (n, near_zero) = (self.abs().within(0.0, 20.0) * 2.0).reduce(self.number(0.0));
        let scale = self.power_of_two(n);
        let e = scale * near_zero + (scale - 1.0);
        (e / (e + 2.0)).with_sign_of(self)
    }

    fn erf(self) -> Self {
        let x = self.abs().within(0.0, 6.0);
        let term = |k: i32| FRAC_2_SQRT_PI / (factorial(k) * f64::from(2 * k + 1)) - f64::from(k == 0);
        let small = x + x * (-(x * x)).polynomial((0..=18).map(term));
        let scaled = ((x - 2.5) / (x + 2.5)).polynomial(SCALED_ERFC.iter().copied());
        let large = -(scaled * (-(x * x)).exp(self.number(0.0))) + 1.0;
        x.is(Ge, 1.0).then(large, small).with_sign_of(self)
    }

    /// `sin(self + phase * pi)`.
    fn wave(self, phase: f64) -> Self {
        let is_huge = self.abs().is(Gt, MAX_ANGLE).value;
        let x = self.with(self.b.choose(is_huge, || self.remainder(self.number(TAU)).value, || self.value));
        let half_turns = x * FRAC_1_PI + phase + F64_ROUNDER - F64_ROUNDER;
        let n = half_turns - phase;
        let [first, second] = [PI_PARTS[0], PI_PARTS[1]].map(|part| Exact::product(n, x.number(part)));
        let middle = Exact::sum(first.1, second.0);
        let r = x - first.0 - middle.0 - (middle.1 + second.1 + n * PI_PARTS[2]);
        let series = (-(r * r)).polynomial((1..=11).map(|k| 1.0 / factorial(2 * k + 1)));
        let y = (r - r * (r * r) * series).within(-1.0, 1.0);
        half_turns.is_odd().then(-y, y)
    }

    /// Long division, in which every step is exact.
    fn remainder(self, y: Self) -> Self {
        let (b, divisor, nan) = (self.b, y.abs(), self.number(f64::NAN));
        let dividend = self.abs().is(Lt, f64::INFINITY).then(divisor.is(Gt, 0.0).then(self.abs(), nan), nan);
        let doubled = |[multiple]: [Value; 1]| self.with(multiple) * 2.0;
        let [multiple] =
            b.iterate([divisor.value], |it| doubled(it).is(Le, dividend).value, |it| [doubled(it).value]);
        let [rest, _] = b.iterate(
            [dividend.value, multiple],
            |[rest, _]| self.with(rest).is(Ge, divisor).value,
            |state| {
                let [rest, multiple] = state.map(|it| self.with(it));
                [rest.is(Ge, multiple).then(rest - multiple, rest).value, (multiple * 0.5).value]
            },
        );
        self.with(rest).with_sign_of(self)
    }

    /// The lowest power comes first.
    fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| self.number(coefficient));
        terms.reduce(|higher, term| higher * self + term).expect("it has a coefficient")
    }

    fn power_of_two(self, n: Value) -> Self {
        self.with_bits(self.b.immediate(
            "arith.shli",
            self.b.immediate("arith.addi", n, EXPONENT_BIAS),
            FRACTION_BITS,
        ))
    }

    /// It keeps a NaN.
    fn within(self, low: f64, high: f64) -> Self {
        self.is(Lt, low).then(self.number(low), self.is(Gt, high).then(self.number(high), self))
    }

    /// For a whole number.
    fn is_odd(self) -> Self {
        ((self * 0.5).floor() * 2.0).is(Ne, self)
    }

    fn is(self, relation: Compare, other: impl Operand<Self>) -> Self {
        self.with(self.b.compare(self.value, relation, other.beside(self).value))
    }

    /// For the outcome of a comparison.
    fn then(self, then: Self, otherwise: Self) -> Self {
        self.with(self.b.select(self.value, then.value, otherwise.value))
    }

    fn abs(self) -> Self {
        self.with(self.b.unary("math.absf", self.value))
    }

    fn floor(self) -> Self {
        self.with(self.b.unary("math.floor", self.value))
    }

    fn with_sign_of(self, other: Self) -> Self {
        self.with(self.b.binary("math.copysign", self.value, other.value))
    }

    fn bits(self) -> Value {
        self.b.convert("arith.bitcast", self.value, I64)
    }

    fn with_bits(self, bits: Value) -> Self {
        self.with(self.b.convert("arith.bitcast", bits, F64))
    }

    fn number(self, value: f64) -> Self {
        self.with(self.b.float(self.value.element(), value))
    }

    fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

impl<'a, 'c> Exact<'a, 'c> {
    /// Knuth's error-free sum.
    fn sum(x: Real<'a, 'c>, y: Real<'a, 'c>) -> Self {
        let sum = x + y;
        let taken = sum - x;
        Self(sum, (x - (sum - taken)) + (y - taken))
    }

    /// Dekker's product, as a device need not have a fused multiply-add.
    fn product(x: Real<'a, 'c>, y: Real<'a, 'c>) -> Self {
        let [x_high, y_high] =
            [x, y].map(|it| it.with_bits(it.b.immediate("arith.andi", it.bits(), -1 << 27)));
        let (x_low, y_low) = (x - x_high, y - y_high);
        Self(x * y, x_high * y_high - x * y + x_high * y_low + x_low * y_high + x_low * y_low)
    }

    fn plus(self, other: Self) -> Self {
        let sum = Self::sum(self.0, other.0);
        Self::sum(sum.0, sum.1 + self.1 + other.1)
    }

    fn times(self, other: Self) -> Self {
        let product = Self::product(self.0, other.0);
        Self::sum(product.0, product.1 + self.0 * other.1 + self.1 * other.0)
    }
}

/// A value, or a number that takes the type of the other operand.
trait Operand<R> {
    fn beside(self, other: R) -> R;
}

impl Operand<Self> for Real<'_, '_> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a, 'c> Operand<Real<'a, 'c>> for f64 {
    fn beside(self, other: Real<'a, 'c>) -> Real<'a, 'c> {
        other.number(self)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $name:literal),*) => {$(
        impl<T: Operand<Self>> $operator<T> for Real<'_, '_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(self.b.binary($name, self.value, other.beside(self).value))
            }
        }
    )*};
}

operators!(Add add "arith.addf", Sub sub "arith.subf", Mul mul "arith.mulf", Div div "arith.divf");

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.with(self.b.unary("arith.negf", self.value))
    }
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}
