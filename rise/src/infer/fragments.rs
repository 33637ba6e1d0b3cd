//! The types of the operations on fragments.

use super::primitives::Signature;
use super::{Checked, Checker, Class, Kind, Requirement, Ty};
use crate::checked::Primitive;
use crate::syntax::{Expr, Form};
use crate::{Diagnostic, FragmentOp, Nat, Order, Prim, Role, Symbol};

pub const FUNCTIONS: [&str; 4] = ["fillFragment", "multiplyAdd", "mapFragment", "storeFragment"];

impl Checker<'_> {
    /// `role` is the one that `loadFragment` is given.
    pub(super) fn fragment_signature(&mut self, name: &str, role: Role) -> Signature {
        let statics = ["rows", "columns"].map(|label| (Symbol::fresh(label), Kind::Size));
        let statics = if name == "fillFragment" { statics.to_vec() } else { Vec::new() };
        let [rows, columns] =
            [0, 1].map(|at| statics.get(at).map_or_else(|| self.any_size(), |(n, _)| Nat::var(n)));
        let element = self.data_type();
        let tile = Ty::array(&rows, &Ty::array(&columns, &element));
        let fragment = Ty::Fragment(role, tile.clone().into());
        let (op, params, result) = match name {
            "loadFragment" => (FragmentOp::Load(role), vec![tile], fragment),
            "fillFragment" => (FragmentOp::Fill(rows, columns), vec![element.clone()], fragment),
            // An operand may have either order, which no type here can say. Elaboration checks both.
            "multiplyAdd" => (
                FragmentOp::MultiplyAdd,
                vec![self.data_type(), self.data_type(), fragment.clone()],
                fragment,
            ),
            "mapFragment" => {
                let function = Ty::function(std::slice::from_ref(&element), &element);
                (FragmentOp::Map, vec![function, fragment.clone()], fragment)
            }
            _ => (FragmentOp::Store, vec![fragment], tile),
        };
        let requirements = vec![Requirement::Class(Class::Scalar, element)];
        Signature { primitive: Primitive::Core(Prim::Fragment(op)), statics, params, result, requirements }
    }
}

pub fn role(expr: &Expr) -> Checked<Role> {
    let order = |args: &[Expr]| match args {
        [order] if order.as_name() == Some("rowMajor") => Some(Order::RowMajor),
        [order] if order.as_name() == Some("columnMajor") => Some(Order::ColumnMajor),
        _ => None,
    };
    let role = match &expr.form {
        Form::Call(head, args) if head.as_name() == Some("left") => order(args).map(Role::Left),
        Form::Call(head, args) if head.as_name() == Some("right") => order(args).map(Role::Right),
        _ => (expr.as_name() == Some("accumulator")).then_some(Role::Accumulator),
    };
    role.ok_or_else(|| {
        Diagnostic::new("expected a role: `left(ORDER)`, `right(ORDER)` or `accumulator`")
            .at(&expr.span)
            .note("an order is `rowMajor` or `columnMajor`")
    })
}
