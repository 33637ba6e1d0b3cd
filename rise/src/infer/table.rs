//! Checks `fromBase64(t, [lengths], "text")`, the packed form of a constant array.

use super::loops::usage;
use super::primitives::Builtin;
use super::{Checked, Checker, Ty};
use crate::checked::Code;
use crate::syntax::{Expr, Form, label_of};
use crate::{Diagnostic, Prim, Span, Table, limits};

impl Checker<'_> {
    /// The table is named after the definition that it stands in.
    pub(super) fn table(
        &mut self,
        element: &Expr,
        lengths: &[Expr],
        data: &Expr,
        span: &Span,
    ) -> Checked<(Code, Ty)> {
        let (Some(Builtin::Scalar(element)), Form::Text(text), 1..=limits::RANK) =
            (self.builtin(element), &data.form, lengths.len())
        else {
            return Err(usage("fromBase64", span));
        };
        let length = |expr: &Expr| {
            let length = self.as_number(expr).and_then(|number| i64::try_from(number.as_integer()?).ok());
            let length = length.and_then(|length| usize::try_from(length).ok());
            length.ok_or_else(|| Diagnostic::new("the length of a table is a whole number").at(&expr.span))
        };
        let shape = lengths.iter().map(length).collect::<Checked<Vec<_>>>()?;
        let ty = shape.iter().rfold(Ty::Scalar(element), |inner, length| Ty::array(*length as i64, &inner));
        let table = Table::from_base64(label_of(self.name), element, shape, text)
            .map_err(|cause| Diagnostic::new(cause).at(span))?;
        Ok((Code::core(Prim::Table(table), [], span), ty))
    }
}
