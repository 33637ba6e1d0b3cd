//! Reads expressions as sizes, types and address spaces.

use super::primitives::Builtin;
use super::scope::Binding;
use super::{Checked, Checker, Class, Kind, Ty};
use crate::checked::Static;
use crate::need::{Need, Test};
use crate::syntax::{Expr, Form, Operator};
use crate::{Diagnostic, Nat, NatOp, Op, Symbol, limits};

/// Where a size or type is written.
pub enum Place<'a> {
    Annotation,
    Argument,
    /// In `#(...)`, which collects the variables of type `Idx` that it meets.
    IndexExpression(&'a mut Vec<Symbol>),
}

/// The name and kind of a parameter such as `n: Nat`.
pub fn static_param(pattern: &Expr) -> Checked<Option<(&str, Kind)>> {
    let (name, annotation) = pattern.unascribed();
    let kind = match annotation.and_then(Expr::as_name) {
        Some("Nat") => Kind::Size,
        Some("DataType") => Kind::Data,
        Some("AddrSp") => Kind::Space,
        _ => return Ok(None),
    };
    let error = || Diagnostic::new(format!("a parameter of kind `{kind}` is a plain name")).at(&name.span);
    Ok(Some((name.as_name().ok_or_else(error)?, kind)))
}

impl Checker<'_> {
    pub(super) fn static_argument(&mut self, expr: &Expr, kind: Kind) -> Checked<Static> {
        match (kind, expr.as_name().and_then(|name| self.lookup(name))) {
            (Kind::Size, _) => Ok(Static::Size(self.size(expr, &mut Place::Argument)?)),
            (Kind::Data | Kind::Any, _) => Ok(Static::Type(self.data(expr, &mut Place::Argument)?)),
            (Kind::Space, Some(Binding::Builtin(Builtin::Space(space)))) => Ok(Static::Space(Some(space))),
            (Kind::Space, Some(Binding::Static(symbol, Kind::Space))) => Ok(Static::SpaceVar(symbol)),
            (Kind::Space, _) => {
                Err(Diagnostic::new("expected an address space: `global`, `local` or `private`")
                    .at(&expr.span))
            }
        }
    }

    pub(super) fn annotation(&mut self, expr: &Expr) -> Checked<Ty> {
        self.ty(expr, &mut Place::Annotation)
    }

    pub(super) fn size(&mut self, expr: &Expr, place: &mut Place) -> Checked<Nat> {
        let not_a_size = || {
            Diagnostic::new("expected a size")
                .at(&expr.span)
                .note("a size is made of whole numbers, `Nat` parameters, `+ - * / %`, `min` and `max`")
        };
        let size = match &expr.form {
            Form::Name(name) => return self.size_variable(name, expr, place)?.ok_or_else(not_a_size),
            Form::Number(number) if number.is_integer() && number.suffix.is_none() => {
                number.as_integer().and_then(|value| i64::try_from(value).ok()).map(Nat::from)
            }
            Form::Unary(Op::Neg, inner) => Some(-&self.size(inner, place)?),
            _ => {
                let (op, [a, b]) = self.size_operation(expr, place).ok_or_else(not_a_size)?;
                let (a, b) = (self.size(a, place)?, self.size(b, place)?);
                match op {
                    Op::Add => Some(a + b),
                    Op::Sub => Some(a - b),
                    Op::Mul => limits::bounded_product(&a, &b),
                    Op::Div => Some(a / b),
                    Op::Rem => Some(a % b),
                    _ => Some(Nat::binary(if op == Op::Min { NatOp::Min } else { NatOp::Max }, &a, &b)),
                }
            }
        };
        size.and_then(limits::bounded).ok_or_else(|| limits::size_too_large(&expr.span))
    }

    /// If the expression can be read as a size, whether it mentions a size variable.
    pub(super) fn reads_as_size(&self, expr: &Expr) -> Option<bool> {
        match &expr.form {
            Form::Name(name) => {
                matches!(self.lookup(name)?, Binding::Static(_, Kind::Size) | Binding::Size(_))
                    .then_some(true)
            }
            Form::Number(number) => (number.is_integer() && number.suffix.is_none()).then_some(false),
            Form::Unary(Op::Neg, inner) => self.reads_as_size(inner),
            _ => {
                let (_, [a, b]) = self.size_operation(expr, &Place::Argument)?;
                Some(self.reads_as_size(b)? | self.reads_as_size(a)?)
            }
        }
    }

    /// A condition of a `where` clause.
    pub(super) fn condition(&mut self, expr: &Expr) -> Checked<Need> {
        let (test, swap, sides) = match &expr.form {
            Form::Binary(Operator::Op(Op::Eq), sides) => (Test::Equal, false, sides),
            Form::Binary(Operator::Op(op @ (Op::Le | Op::Ge)), sides) => (Test::AtMost, *op == Op::Ge, sides),
            Form::Binary(Operator::Op(op @ (Op::Lt | Op::Gt)), sides) => (Test::Below, *op == Op::Gt, sides),
            _ => {
                let message = "a condition compares two sizes with `==`, `<`, `<=`, `>` or `>=`";
                return Err(Diagnostic::new(message).at(&expr.span));
            }
        };
        let left = self.size(&sides[usize::from(swap)], &mut Place::Annotation)?;
        let right = self.size(&sides[usize::from(!swap)], &mut Place::Annotation)?;
        Ok(Need::new(&format!("the `where` clause of `{}`", self.name), "must hold", left, test, &right))
    }

    fn size_operation<'e>(&self, expr: &'e Expr, place: &Place) -> Option<(Op, [&'e Expr; 2])> {
        match &expr.form {
            Form::Binary(Operator::Op(op), sides) if !op.is_comparison() => Some((*op, sides.each_ref())),
            Form::Call(head, args) => match (self.lookup_at(head.as_name()?, place)?, &args[..]) {
                (Binding::Builtin(Builtin::Op(op @ (Op::Min | Op::Max))), [a, b]) => Some((op, [a, b])),
                _ => None,
            },
            _ => None,
        }
    }

    fn size_variable(&mut self, name: &str, expr: &Expr, place: &mut Place) -> Checked<Option<Nat>> {
        match (self.lookup_at(name, place), place) {
            (None, _) => Err(self.unknown_name("size", name, &expr.span)),
            (Some(Binding::Static(symbol, Kind::Size)), _) => Ok(Some(Nat::var(&symbol))),
            (Some(Binding::Size(size)), _) => Ok(Some(size)),
            (Some(Binding::Value(symbol, ty)), Place::IndexExpression(indices)) => {
                let index = Ty::Idx(self.any_size());
                self.unify(&index, &ty, &expr.span)?;
                indices.push(symbol.clone());
                Ok(Some(Nat::var(&symbol)))
            }
            (Some(Binding::Value(..) | Binding::Def(_)), _) => {
                Err(Diagnostic::new(format!("expected a size, found the value `{name}`"))
                    .at(&expr.span)
                    .help(format!("to make it a size, declare the parameter or `let` as `{name}: Nat`")))
            }
            _ => Ok(None),
        }
    }

    fn ty(&mut self, expr: &Expr, place: &mut Place) -> Checked<Ty> {
        let not_a_type = || Diagnostic::new("expected a type").at(&expr.span);
        match &expr.form {
            Form::Name(name) => {
                match self.lookup_at(name, place) {
                    Some(Binding::Builtin(Builtin::Scalar(scalar))) => Ok(Ty::Scalar(scalar)),
                    Some(Binding::Static(symbol, Kind::Data)) => Ok(Ty::Var(symbol)),
                    Some(Binding::Static(_, Kind::Size)) => Err(not_a_type()
                        .label("this is a size")
                        .help(format!("a type parameter is declared as `{name}: DataType`"))),
                    Some(_) => Err(not_a_type()),
                    None if ["Nat", "DataType", "AddrSp"].contains(&name.as_str()) => Err(not_a_type()
                        .note(format!("`{name}` is a kind, which only a named parameter can have"))),
                    None => Err(self.unknown_name("type", name, &expr.span)),
                }
            }
            Form::Brackets(head, args) => self.constructed(head, args, place),
            Form::Binary(Operator::Arrow, sides) => {
                let [from, to] = &**sides;
                let Some((name, kind)) = static_param(from)? else {
                    let from = self.ty(from.unascribed().1.unwrap_or(from), place)?;
                    return Ok(Ty::function(&[from], &self.ty(to, place)?));
                };
                let outer = self.trail.len();
                let param = self.bind_static(name, kind);
                let result = self.ty(to, place)?;
                self.unbind_to(outer);
                Ok(Ty::dependent(&param, kind, Vec::new(), result))
            }
            Form::Pair(_) => Err(not_a_type().help("the type of a pair is written `Tuple[s, t]`")),
            _ => Err(not_a_type()),
        }
    }

    fn constructed(&mut self, head: &Expr, args: &[Expr], place: &mut Place) -> Checked<Ty> {
        let form = match (head.as_name().unwrap_or_default(), args) {
            ("Array", [lengths @ .., element]) if !lengths.is_empty() => {
                let lengths = lengths.iter().map(|n| self.size(n, place)).collect::<Checked<Vec<_>>>()?;
                let element = self.data(element, place)?;
                within_type_limit(args)?;
                return Ok(lengths.iter().rfold(element, |inner, length| Ty::array(length, &inner)));
            }
            ("Tuple", [first @ .., last]) if !first.is_empty() => {
                let first = first.iter().map(|ty| self.data(ty, place)).collect::<Checked<Vec<_>>>()?;
                let last = self.data(last, place)?;
                within_type_limit(args)?;
                return Ok(first.iter().rfold(last, |rest, ty| Ty::tuple(ty, &rest)));
            }
            ("Idx", [n]) => return Ok(Ty::Idx(self.size(n, place)?)),
            ("Vec", [n, lane]) => {
                let (n, ty) = (self.size(n, place)?, self.data(lane, place)?);
                self.demand(Class::Scalar, &ty, &lane.span)?;
                return Ok(Ty::Vec(n, ty.into()));
            }
            ("Fragment", [role, rows, columns, number]) => {
                let (rows, columns, element) =
                    (self.size(rows, place)?, self.size(columns, place)?, self.data(number, place)?);
                self.demand(Class::Operand(Op::Mul), &element, &number.span)?;
                self.demand(Class::Scalar, &element, &number.span)?;
                let tile = Ty::array(rows, &Ty::array(columns, &element));
                return Ok(Ty::Fragment(super::fragments::role(role)?, tile.into()));
            }
            ("Fragment", _) => "Fragment[role, rows, columns, t]",
            ("Array", _) => "Array[n, t]",
            ("Tuple", _) => "Tuple[s, t]",
            ("Idx", _) => "Idx[n]",
            ("Vec", _) => "Vec[n, t]",
            (name, _) => {
                let error =
                    Diagnostic::new(format!("unknown type `{}[...]`", head.span.text())).at(&head.span);
                let error =
                    error.note("the types with brackets are `Array`, `Tuple`, `Idx`, `Vec` and `Fragment`");
                return Err(error.suggest(name, ["Array", "Tuple", "Idx", "Vec", "Fragment"]));
            }
        };
        Err(Diagnostic::new(format!("this type is written `{form}`")).at(&head.span))
    }

    fn data(&mut self, expr: &Expr, place: &mut Place) -> Checked<Ty> {
        let ty = self.ty(expr, place)?;
        match ty.is_function() {
            true => Err(Diagnostic::new("data never holds a function").at(&expr.span)),
            false => Ok(ty),
        }
    }

    fn lookup_at(&self, name: &str, place: &Place) -> Option<Binding> {
        if let Place::Annotation = place { self.lookup_in_annotation(name) } else { self.lookup(name) }
    }
}

fn within_type_limit(parts: &[Expr]) -> Checked<()> {
    parts.get(limits::TYPE_NODES).map_or(Ok(()), |part| Err(limits::type_too_large(&part.span)))
}
