//! Calls of the C library, and of CUDA's `libdevice`.

use melior::ir::ValueLike;
use rise::{Diagnostic, ScalarType, Term};

use super::Result;
use super::importer::Importer;
use super::value::{Value, cast};
use crate::ir::{Op, Operation};

/// The functions that have the same name in the `math` dialect or in `operations.rise`. A function with any other
/// name from those is the user's own.
const AS_IN_MATH: [&str; 36] = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "floor",
    "fma",
    "isfinite",
    "isinf",
    "isnan",
    "log",
    "log10",
    "log1p",
    "log2",
    "round",
    "roundeven",
    "rsqrt",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

impl<'m> Importer<'m> {
    /// A call of a function of the C library that the `math` dialect has too.
    pub fn library_call(&mut self, op: Op<'m>, name: &str, operands: &[Value]) -> Result<Vec<Value>> {
        if let ("abs" | "labs" | "llabs", [value], [result]) = (name, operands, &op.outputs()[..])
            && result.r#type() == op.inputs()[0].r#type()
            && value.as_view().is_none()
            && value.ty().is_signed_integer()
        {
            return Ok(self.scalar(op, "absi", operands, value.ty()).into_iter().collect());
        }
        let is_float = |value: &Value| value.as_view().is_none() && is_float(&value.term());
        let ty = operands
            .first()
            .filter(|_| operands.iter().all(is_float))
            .and_then(|first| first.term().ty().as_scalar());
        if let (Some(ty), [output]) = (ty, &op.outputs()[..]) {
            let base = if ty == ScalarType::F32 && !matches!(name, "erf" | "isinf") {
                name.strip_suffix('f').unwrap_or(name)
            } else {
                name
            };
            let kind = match base {
                "fabs" => "absf",
                "pow" => "powf",
                "fmax" => "maxnumf",
                "fmin" => "minnumf",
                "fmod" => "remf",
                "rint" | "nearbyint" | "lrint" | "llrint" => "roundeven",
                "lround" | "llround" => "round",
                "finite" | "isfinited" => "isfinite",
                "isnand" => "isnan",
                "isinfd" => "isinf",
                "signbit" | "signbitd" => "isNegative",
                "saturate" if op.kind() != "func.call" => base,
                _ if AS_IN_MATH.contains(&base) => base,
                _ => return Err(self.has_no_body(op, name)),
            };
            let own = if kind.starts_with("is") { ScalarType::Bool } else { ty };
            if let Some(value) = self.scalar(op, kind, operands, own) {
                return Ok(vec![self.bind(cast(value.term(), self.shape_of(op, *output)?.1))]);
            }
        }
        Err(self.has_no_body(op, name))
    }

    fn has_no_body(&self, op: Op<'m>, name: &str) -> Diagnostic {
        self.error(op, format!("`{}` of `@{name}`, which has no body, is not supported", op.kind()))
    }
}

fn is_float(term: &Term) -> bool {
    term.ty().as_scalar().is_some_and(ScalarType::is_float)
}
