//! Calls of the C library, and of CUDA's `libdevice`.

use melior::ir::ValueLike;
use rise::{ScalarType, Term};

use super::Result;
use super::importer::Importer;
use super::value::{Value, cast};
use crate::ir::{Op, Operation};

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
                other => other,
            };
            let own = if kind.starts_with("is") { ScalarType::Bool } else { ty };
            if let Some(value) = self.scalar(op, kind, operands, own) {
                return Ok(vec![self.bind(cast(value.term(), self.shape_of(op, *output)?.1))]);
            }
        }
        Err(self.error(op, format!("`{}` of `@{name}`, which has no body, is not supported", op.kind())))
    }
}

fn is_float(term: &Term) -> bool {
    term.ty().as_scalar().is_some_and(ScalarType::is_float)
}
