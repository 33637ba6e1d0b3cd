//! Changing the element type of an input, where every value fits.

use rise::{Scalar, ScalarType, Tensor};

/// A tensor with the wanted element type.
#[derive(Debug)]
pub struct Converted {
    pub tensor: Tensor,
    /// Says, in one line, that floats were rounded on the way.
    pub warning: Option<String>,
}

/// Gives `tensor` the element type `to`. Floats may round to a narrower float type, though not to
/// infinity. Any other conversion must keep each value exactly.
pub fn convert(tensor: Tensor, to: ScalarType) -> Result<Converted, String> {
    let from = tensor.element();
    if from == to {
        return Ok(Converted { tensor, warning: None });
    }
    let mut result = super::zeros(to, tensor.shape().to_vec())?;
    let mut rounded = from == ScalarType::F64 && to.is_float();
    for (position, value) in tensor.scalars().enumerate() {
        let converted = value.cast(to);
        if !same_number(value, converted) {
            if !(from.is_float() && to.is_float() && converted.to_float().is_finite()) {
                let place = tensor.place(position);
                return Err(format!("the {from} value {value}{place} does not fit in {to}"));
            }
            rounded = true;
        }
        result.set(position, converted);
    }
    Ok(Converted { tensor: result, warning: rounded.then(|| format!("{from} values are rounded to {to}")) })
}

fn same_number(a: Scalar, b: Scalar) -> bool {
    let (x, y) = (a.to_float(), b.to_float());
    match a.ty().is_float() && b.ty().is_float() {
        true => x == y || x.is_nan(),
        // The floats tell fractions apart, and the integers values beyond 2^53.
        false => x == y && a.to_integer() == b.to_integer(),
    }
}

#[cfg(test)]
mod tests {
    use rise::ScalarType::*;

    use super::*;
    use crate::data::literal::{Literal, display};

    fn converted(text: &str, from: ScalarType, to: ScalarType) -> Result<(String, bool), String> {
        let Converted { tensor, warning } = convert(Literal::parse(text)?.to_tensor(from)?, to)?;
        Ok((display(&tensor).to_string(), warning.is_some()))
    }

    #[test]
    fn exact_values_convert_silently() {
        assert_eq!(converted("[0, 255]", I64, U8), Ok(("[0, 255]".into(), false)));
        assert_eq!(converted("[-3]", F64, I8), Ok(("[-3]".into(), false)));
        assert_eq!(converted("[0, 1]", U8, Bool), Ok(("[false, true]".into(), false)));
        assert_eq!(converted("[0.5, nan, -inf]", F32, BF16), Ok(("[0.5, nan, -inf]".into(), false)));
    }

    #[test]
    fn rounding_floats_warns() {
        assert_eq!(converted("0.5", F64, F32), Ok(("0.5".into(), true)));
        assert_eq!(converted("257", F32, BF16), Ok(("256.0".into(), true)));
    }

    #[test]
    fn values_that_do_not_fit_are_refused() {
        let message = "the i32 value 256 at [1, 0] does not fit in u8";
        assert_eq!(converted("[[1, 2], [256, 3]]", I32, U8), Err(message.into()));
        for (text, from, to) in [
            ("-1", I8, U64),
            ("2", U8, Bool),
            ("0.5", F32, I32),
            ("nan", F32, I32),
            ("1e39", F64, F32),
            ("16777217", I32, F32),
            ("9007199254740993", I64, F64),
            ("9223372036854775808", F64, I64),
        ] {
            assert!(converted(text, from, to).is_err(), "{text} from {from} to {to}");
        }
    }
}
