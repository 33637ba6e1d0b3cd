//! Number literals, and their values at each type.

use std::fmt;

use crate::{Scalar, ScalarType};

/// A number as written. It stays text until its type is known, so that no digit is lost.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    /// In decimal, or `inf` or `nan`.
    digits: String,
    negative: bool,
    /// The bits of `nan(bits)`.
    payload: Option<u64>,
    pub suffix: Option<ScalarType>,
}

impl Number {
    /// Reads a literal without a sign, such as `12`, `0xffu8`, `1e-5f` or `inf`.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits: String, suffix| Self { digits, negative: false, payload: None, suffix };
        if text == "inf" || text == "nan" {
            return Some(number(text.into(), None));
        }
        let text = text.replace('_', "");
        let hexadecimal = text.strip_prefix("0x");
        let suffix_starts: &[char] = if hexadecimal.is_some() { &['i', 'u'] } else { &['i', 'u', 'f', 'b'] };
        let text = hexadecimal.unwrap_or(&text);
        let (digits, suffix) = text.split_at(text.find(suffix_starts).unwrap_or(text.len()));
        let suffix = match suffix {
            "" => None,
            "f" => Some(ScalarType::F32),
            _ => Some(ScalarType::named(suffix).filter(|ty| *ty != ScalarType::Bool)?),
        };
        match hexadecimal {
            Some(_) => Some(number(u128::from_str_radix(digits, 16).ok()?.to_string(), suffix)),
            None => digits.parse::<f64>().is_ok().then(|| number(digits.into(), suffix)),
        }
    }

    /// `nan(bits)`: the NaN with exactly these bits.
    pub fn nan_with_bits(bits: u64) -> Self {
        Self { digits: "nan".into(), negative: false, payload: Some(bits), suffix: None }
    }

    #[must_use]
    pub fn negated(self) -> Self {
        Self { negative: !self.negative, ..self }
    }

    pub fn is_integer(&self) -> bool {
        self.digits.bytes().all(|digit| digit.is_ascii_digit())
    }

    pub fn as_integer(&self) -> Option<i128> {
        self.digits.parse::<i128>().ok().map(|value| if self.negative { -value } else { value })
    }

    /// The value at `ty`, if that type has it. Rounding is allowed, and overflow is not.
    pub fn at(&self, ty: ScalarType) -> Option<Scalar> {
        if !ty.is_float() {
            let (least, greatest) = ty.range();
            let value = self.as_integer().filter(|value| (least..=greatest).contains(value))?;
            return ty.is_integer().then(|| Scalar::from_integer(ty, value));
        }
        let magnitude = match (self.payload, ty) {
            (Some(bits), _) => Some(Scalar::from_bits(ty, bits))
                .filter(|nan| nan.bits() == bits && nan.to_float().is_nan())?,
            (None, ScalarType::F64) => Scalar::from_float(ty, self.digits.parse().ok()?),
            (None, _) => Scalar::from_float(ty, self.digits.parse::<f32>().ok()?.into()),
        };
        let sign = u64::from(self.negative) << (8 * ty.bytes() - 1);
        let overflows = magnitude.to_float().is_infinite() && self.digits != "inf";
        (!overflows).then(|| Scalar::from_bits(ty, magnitude.bits() ^ sign))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.negative { "-" } else { "" }, self.digits)?;
        self.payload.map_or(Ok(()), |bits| write!(f, "({bits:#x})"))
    }
}
