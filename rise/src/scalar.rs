//! Scalar values and conversions between them.

use std::fmt;

use half::{bf16, f16};

use crate::ScalarType;

/// A scalar, held as the bits that it has in memory. Equality compares those bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: ScalarType,
    bits: u64,
}

impl Scalar {
    #[inline]
    pub fn from_bits(ty: ScalarType, bits: u64) -> Self {
        let bits = bits & (u64::MAX >> (64 - 8 * ty.bytes()));
        Self { ty, bits: if ty == ScalarType::Bool { (bits != 0).into() } else { bits } }
    }

    /// Wraps to an integer type and rounds to a float type. The 16-bit floats round through `f32`.
    #[inline]
    pub fn from_integer(ty: ScalarType, value: i128) -> Self {
        match ty {
            ScalarType::Bool => (value != 0).into(),
            ScalarType::F64 => Self::from_float(ty, value as f64),
            _ if ty.is_float() => Self::from_float(ty, (value as f32).into()),
            _ => Self::from_bits(ty, value as u64),
        }
    }

    /// Rounds to a float type. To an integer type it truncates and saturates, and NaN gives 0.
    #[inline]
    pub fn from_float(ty: ScalarType, value: f64) -> Self {
        let bits = match ty {
            ScalarType::Bool => (value != 0.0).into(),
            ScalarType::F16 => f16::from_f32(value as f32).to_bits().into(),
            ScalarType::BF16 => bf16::from_f32(value as f32).to_bits().into(),
            ScalarType::F32 => (value as f32).to_bits().into(),
            ScalarType::F64 => value.to_bits(),
            _ => (value as i128).clamp(ty.range().0, ty.range().1) as u64,
        };
        Self::from_bits(ty, bits)
    }

    pub fn zero(ty: ScalarType) -> Self {
        Self { ty, bits: 0 }
    }

    pub fn ty(self) -> ScalarType {
        self.ty
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// The value of an integer or a `bool`; a float is truncated.
    #[inline]
    pub fn to_integer(self) -> i128 {
        let unused = 64 - 8 * self.ty.bytes();
        match self.ty {
            ty if ty.is_float() => self.to_float() as i128,
            ty if ty.is_signed_integer() => ((self.bits << unused) as i64 >> unused).into(),
            _ => self.bits.into(),
        }
    }

    #[inline]
    pub fn to_float(self) -> f64 {
        match self.ty {
            ScalarType::F16 => f16::from_bits(self.bits as u16).into(),
            ScalarType::BF16 => bf16::from_bits(self.bits as u16).into(),
            ScalarType::F32 => f32::from_bits(self.bits as u32).into(),
            ScalarType::F64 => f64::from_bits(self.bits),
            _ => self.to_integer() as f64,
        }
    }

    /// The meaning of `cast`.
    pub fn cast(self, to: ScalarType) -> Self {
        match self.ty.is_float() {
            true => Self::from_float(to, self.to_float()),
            false => Self::from_integer(to, self.to_integer()),
        }
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Self {
        Self { ty: ScalarType::Bool, bits: value.into() }
    }
}

impl From<i64> for Scalar {
    fn from(value: i64) -> Self {
        Self { ty: ScalarType::I64, bits: value as u64 }
    }
}

/// The shortest text that reads back as this value at this type.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            ScalarType::Bool => write!(f, "{}", self.is_true()),
            ty if ty.is_integer() => write!(f, "{}", self.to_integer()),
            _ if self.to_float().is_nan() => f.write_str("nan"),
            ScalarType::F64 => write!(f, "{:?}", self.to_float()),
            _ => write!(f, "{:?}", self.to_float() as f32),
        }
    }
}
