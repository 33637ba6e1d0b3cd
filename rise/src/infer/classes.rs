//! What an operation or a literal asks of its type, and the types that they have by default.

use super::{Checked, Checker, Ty};
use crate::syntax::Number;
use crate::{Diagnostic, Nat, Op, ScalarType, Span};

const TO_FLOAT: &str = "no conversion is implicit: `cast(f32, ...)` makes a float of an integer";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Literal(Number),
    Operand(Op),
    /// What `cast` takes.
    Castable,
    BitcastTo(Ty),
    /// What `clampIdx` takes.
    Integer,
    /// The lanes of a vector, and the target of a cast.
    Scalar,
    /// The operand of a comparison or cast whose result was taken to be a scalar.
    NoVector,
    /// A number type, or `Idx` of this size.
    HoldsIndex(Nat),
}

impl Class {
    /// The type that it asks for when nothing else decides. Of several, the greatest is taken.
    pub fn default_type(&self) -> ScalarType {
        match self {
            Class::Literal(number) if !number.is_integer() => ScalarType::F32,
            Class::Operand(Op::Not) => ScalarType::Bool,
            Class::Operand(op) if op.result_type(ScalarType::I32).is_none() => ScalarType::F32,
            Class::HoldsIndex(_) => ScalarType::I64,
            _ => ScalarType::I32,
        }
    }

    /// Whether a value of the type is made from nothing, so that the type must be known.
    pub fn makes_value(&self) -> bool {
        matches!(self, Class::Literal(_) | Class::HoldsIndex(_))
    }

    fn admits_scalar(&self, scalar: ScalarType) -> bool {
        match self {
            Class::Literal(number) => number.at(scalar).is_some(),
            Class::Operand(op) => op.result_type(scalar).is_some(),
            Class::BitcastTo(Ty::Scalar(to)) => Op::Bitcast(*to).result_type(scalar).is_some(),
            Class::Integer => scalar.is_integer(),
            Class::HoldsIndex(_) => scalar != ScalarType::Bool,
            Class::Castable | Class::BitcastTo(_) | Class::Scalar | Class::NoVector => true,
        }
    }

    /// Whether the type is in the class, unless that depends on a variable.
    fn admits(&self, ty: &Ty) -> Option<bool> {
        Some(match (self, ty) {
            (_, Ty::Var(_)) | (Class::BitcastTo(Ty::Var(_)), Ty::Scalar(_)) => return None,
            (_, Ty::Scalar(scalar)) => self.admits_scalar(*scalar),
            (
                Class::Literal(_) | Class::Operand(_) | Class::Castable | Class::BitcastTo(_),
                Ty::Vec(_, lane),
            ) => {
                return self.admits(lane);
            }
            (Class::Literal(number), Ty::Idx(_)) => {
                number.at(ScalarType::I64).is_some_and(|n| n.to_integer() >= 0)
            }
            (Class::Operand(op), Ty::Idx(_)) => op.is_comparison(),
            (Class::Castable | Class::HoldsIndex(_), Ty::Idx(_)) => true,
            (Class::NoVector, _) => !matches!(ty, Ty::Vec(..)),
            _ => false,
        })
    }

    /// The error for a type that is not in the class.
    pub fn refusal(&self, ty: &Ty, span: &Span) -> Diagnostic {
        let lane = if let Ty::Vec(_, lane) = ty { lane } else { ty };
        let (message, wanted) = match (self, lane) {
            (Class::Literal(number), Ty::Scalar(scalar)) if scalar.is_integer() && number.is_integer() => {
                let (least, greatest) = scalar.range();
                return Diagnostic::new(format!("`{number}` does not fit in `{scalar}`"))
                    .at(span)
                    .label(format!("`{scalar}` holds {least} to {greatest}"));
            }
            (Class::Literal(number), Ty::Scalar(scalar)) if scalar.is_float() => {
                return Diagnostic::new(format!("`{number}` does not fit in `{scalar}`")).at(span);
            }
            (Class::Literal(number), _) => {
                let kind = if number.is_integer() { "integer" } else { "float" };
                let label = format!("expected `{ty}`, found the {kind} `{number}`");
                let error = Diagnostic::new("mismatched types").at(span).label(label);
                let is_integer = matches!(lane, Ty::Scalar(scalar) if scalar.is_integer());
                return if is_integer { error.help(TO_FLOAT) } else { error };
            }
            (Class::Operand(op), _) => {
                let takes = |scalar| op.result_type(scalar).is_some();
                let wanted = match [ScalarType::Bool, ScalarType::I32, ScalarType::F32].map(takes) {
                    [true, true, true] => "a scalar",
                    [true, true, false] => "an integer or a `bool`",
                    [true, false, _] => "a `bool`",
                    [false, true, true] => "a number",
                    [false, true, false] => "an integer",
                    [false, false, _] => "a float",
                };
                (
                    format!("`{}` does not take `{ty}`", op.symbol().map_or_else(|| op.name(), Into::into)),
                    wanted,
                )
            }
            (Class::Castable, _) => (format!("`cast` does not take `{ty}`"), "a scalar, a size or an index"),
            (Class::BitcastTo(to), _) => {
                (format!("cannot `bitcast` `{ty}` to `{to}`"), "a number type of the same width")
            }
            (Class::Integer, _) => (format!("`clampIdx` does not take `{ty}`"), "an integer"),
            (Class::Scalar | Class::NoVector, _) => ("mismatched types".into(), "a scalar type"),
            (Class::HoldsIndex(_), _) => ("mismatched types".into(), "a number or an index"),
        };
        let error = Diagnostic::new(message).at(span).label(format!("expected {wanted}, found `{ty}`"));
        match (self, ty) {
            (Class::Operand(_), Ty::Idx(n)) => error
                .help(format!("an index has no arithmetic: write `xs[clampIdx({n}, cast(i64, i) + 1)]`"))
                .help("`slide` gives each element with its neighbours"),
            (Class::Operand(op), Ty::Scalar(scalar))
                if scalar.is_integer() && op.result_type(ScalarType::F32).is_some() =>
            {
                error.help(TO_FLOAT)
            }
            (Class::Operand(_), Ty::Tuple(..)) => {
                error.help("a function of a pair has two sets of parentheses: `fun((a, b) => a + b)`")
            }
            (Class::Integer, Ty::Idx(_)) => error.help("write `cast(i64, i)`"),
            (Class::Operand(_) | Class::Castable, Ty::Array(..)) => {
                error.help("it works on scalars: apply it to arrays with `map` or `zipWith`")
            }
            _ => error,
        }
    }
}

impl Checker<'_> {
    /// Checks that `ty` is in the class: now if that can be told, else at the end of the definition.
    pub(super) fn demand(&mut self, class: Class, ty: &Ty, span: &Span) -> Checked<()> {
        let class = match class {
            Class::BitcastTo(to) => Class::BitcastTo(self.head(&to)),
            other => other,
        };
        let ty = self.resolved(ty);
        self.within_limits(span)?;
        match (class.admits(&ty), &class, &ty) {
            (Some(true), Class::HoldsIndex(n), Ty::Idx(_)) => self.unify(&ty, &Ty::Idx(n.clone()), span)?,
            (Some(true), ..) => {}
            (Some(false), ..) => return Err(class.refusal(&ty, span)),
            (None, ..) => self.classes.push((class, ty, span.clone())),
        }
        Ok(())
    }

    /// Decides the demands from position `first` on whose types have become known.
    pub(super) fn review_classes(&mut self, first: usize) -> Checked<()> {
        let waiting = self.classes.split_off(first.min(self.classes.len()));
        waiting.into_iter().try_for_each(|(class, ty, span)| self.demand(class, &ty, &span))
    }
}
