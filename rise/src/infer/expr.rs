//! Checks names, literals, operators, data and indexing.

use std::collections::HashMap;
use std::sync::Arc;

use super::primitives::Builtin;
use super::scope::Binding;
use super::statics::Place;
use super::{Checked, Checker, Class, Goal, Kind, Substitution, Ty};
use crate::checked::{Code, Def, Static};
use crate::need::Need;
use crate::syntax::{Expr, Form, Number, Operator};
use crate::{Diagnostic, Op, Prim, ScalarType, Span, Symbol};

impl Checker<'_> {
    pub(super) fn infer(&mut self, expr: &Expr) -> Checked<(Code, Ty)> {
        let ty = self.any_type();
        Ok((self.check(expr, &ty)?, ty))
    }

    pub(super) fn check(&mut self, expr: &Expr, expected: &Ty) -> Checked<Code> {
        let span = &expr.span;
        if let Some(number) = self.as_number(expr) {
            return self.number(number, expected, span);
        }
        let (code, found) = match &expr.form {
            Form::Fun(parts) => return self.function(&parts[0], &parts[1], expected, span),
            Form::Let(parts) => return self.let_in(parts, expected),
            Form::If(parts) => return self.choice(parts, expected),
            Form::Pair(parts) => return self.pair(parts, expected, span),
            Form::Array(elements) => return self.array(elements, expected, span),
            Form::Where(conditions, body) => return self.governed(conditions, body, expected),
            Form::Sides(sides) => {
                let both = [self.check(&sides[0], expected)?, self.check(&sides[1], expected)?];
                return Ok(Code::Sides(both.into(), sides[1].span.clone()));
            }
            Form::Bool(value) => self.splat(Code::Bool(*value), ScalarType::Bool, expected, span),
            Form::Name(name) => return self.name(name, expr, expected),
            Form::Text(_) => {
                let error = Diagnostic::new("expected a value, found a string").at(span);
                return Err(error.note("only `import` and `fromBase64` take one"));
            }
            Form::Number(_) => unreachable!("numbers are handled above"),
            Form::Call(head, args) => self.call(head, args, None, span)?,
            Form::Unary(op, operand) => self.operator(*op, std::slice::from_ref(operand), span)?,
            Form::Binary(operator, sides) => self.binary(*operator, sides, expected, span)?,
            Form::Brackets(array, positions) => self.indexing(array, positions, span)?,
            Form::Hash(inner) => (self.index_expression(inner)?, Ty::I64),
            Form::Ascribe(parts) => {
                let ty = self.annotation(&parts[1])?;
                (self.check(&parts[0], &ty)?, ty)
            }
        };
        self.unify(expected, &found, span)?;
        Ok(code)
    }

    /// The literal that the expression is, with its sign.
    pub(super) fn as_number(&self, expr: &Expr) -> Option<Number> {
        match &expr.form {
            Form::Number(number) => Some(number.clone()),
            Form::Name(name) if self.builtin(expr) == Some(Builtin::Float) => Number::parse(name),
            Form::Unary(Op::Neg, inner) if !matches!(inner.form, Form::Unary(..)) => {
                self.as_number(inner).map(Number::negated)
            }
            Form::Call(head, args) if head.as_name() == Some("nan") && self.builtin(head).is_some() => {
                let [Expr { form: Form::Number(bits), .. }] = &args[..] else { return None };
                Some(Number::nan_with_bits(bits.as_integer()?.try_into().ok()?))
            }
            _ => None,
        }
    }

    fn number(&mut self, number: Number, expected: &Ty, span: &Span) -> Checked<Code> {
        let Some(suffix) = number.suffix else {
            self.demand(Class::Literal(number.clone()), expected, span)?;
            let data = self.data_type();
            self.unify(&data, expected, span)?;
            return Ok(Code::Number(number, data, span.clone()));
        };
        self.demand(Class::Literal(number.clone()), &Ty::Scalar(suffix), span)?;
        let (code, found) =
            self.splat(Code::Number(number, Ty::Scalar(suffix), span.clone()), suffix, expected, span);
        self.unify(expected, &found, span)?;
        Ok(code)
    }

    /// A literal of a fixed type, in every lane if a vector is expected.
    fn splat(&mut self, literal: Code, scalar: ScalarType, expected: &Ty, span: &Span) -> (Code, Ty) {
        let Ty::Vec(lanes, _) = self.head(expected) else { return (literal, Ty::Scalar(scalar)) };
        let vector = Ty::Vec(lanes.clone(), Ty::Scalar(scalar).into());
        (Code::core(Prim::VectorFromScalar(lanes), [literal], span), vector)
    }

    fn name(&mut self, name: &str, expr: &Expr, expected: &Ty) -> Checked<Code> {
        let span = &expr.span;
        let not_a_value =
            |what| Diagnostic::new(format!("expected a value, found the {what} `{name}`")).at(span);
        let binding = self.lookup(name).ok_or_else(|| self.unknown_name("name", name, span))?;
        if let (Binding::Def(_) | Binding::Builtin(_), Ty::Dependent(wanted)) =
            (&binding, self.head(expected))
        {
            return self.dependent_use(expr, wanted.kind, expected);
        }
        let (code, found) = match binding {
            Binding::Value(symbol, ty) => (Code::Var(symbol), ty),
            Binding::Def(def) => self.instantiate(def, span)?,
            Binding::Builtin(Builtin::Op(op)) => {
                let signature = self.operation(op);
                self.curried(signature, span)?
            }
            Binding::Builtin(Builtin::Function(name)) => {
                let signature = self.signature(name);
                self.curried(signature, span)?
            }
            Binding::Builtin(Builtin::Special(name)) => return Err(super::loops::usage(name, span)),
            Binding::Static(_, Kind::Size) | Binding::Size(_) => {
                let ty = if let Ty::Scalar(scalar) = self.head(expected) { scalar } else { ScalarType::I64 };
                return Err(not_a_value("size")
                    .help(format!("no conversion is implicit: write `cast({ty}, {name})`")));
            }
            Binding::Static(_, Kind::Space) | Binding::Builtin(Builtin::Space(_)) => {
                return Err(not_a_value("address space"));
            }
            Binding::Static(..) | Binding::Builtin(_) => {
                return Err(not_a_value("type").help(format!("to convert a value, write `cast({name}, x)`")));
            }
        };
        self.unify(expected, &found, span)?;
        Ok(code)
    }

    /// A use of a definition, with unknowns for its implicit parameters.
    fn instantiate(&mut self, def: Arc<Def>, span: &Span) -> Checked<(Code, Ty)> {
        let (mut args, mut values) = (Vec::new(), HashMap::new());
        for param in &def.implicit {
            let arg = match param.kind {
                Kind::Space => Static::Space(None),
                kind => Static::var(&self.unknown(param.symbol.label(), kind), kind),
            };
            values.insert(&param.symbol, arg.clone());
            args.push(arg);
        }
        let mut substitution = Substitution::new(|symbol: &Symbol| values.get(symbol).cloned());
        let ty = substitution.ty(&def.ty);
        for requirement in &def.requirements {
            self.require(substitution.requirement(requirement), span)?;
        }
        self.overflow = self.overflow.or(substitution.overflow);
        Ok((Code::Def(def.clone(), args, span.clone()), ty))
    }

    fn binary(
        &mut self,
        operator: Operator,
        sides: &[Expr; 2],
        expected: &Ty,
        span: &Span,
    ) -> Checked<(Code, Ty)> {
        let [left, right] = sides;
        match operator {
            Operator::Op(op) => self.operator(op, sides, span),
            Operator::Pipe => self.pipe(left, right, span),
            Operator::Compose => self.composition(sides, expected, span),
            Operator::And | Operator::Or => {
                let (left, right) = (self.check(left, &Ty::BOOL)?, self.check(right, &Ty::BOOL)?);
                let parts = match operator {
                    Operator::And => [left, right, Code::Bool(false)],
                    _ => [left, Code::Bool(true), right],
                };
                Ok((Code::If(parts.into()), Ty::BOOL))
            }
            Operator::Arrow => Err(Diagnostic::new("expected a value, found a function type")
                .at(span)
                .help("a function is written `fun(x => e)`")),
        }
    }

    fn operator(&mut self, op: Op, operands: &[Expr], span: &Span) -> Checked<(Code, Ty)> {
        let mut ty = self.data_type();
        let is_plain = |checker: &Self, operand: &Expr| {
            checker.as_number(operand).is_some()
                || op.is_comparison() && matches!(operand.form, Form::Hash(_))
        };
        // A literal takes its type from the other operand, so that goes first.
        let mut order: Vec<(usize, &Expr)> = operands.iter().enumerate().collect();
        order.sort_by_key(|(_, operand)| is_plain(self, operand));
        let mut args = vec![self.check(order[0].1, &ty)?];
        self.demand(Class::Operand(op), &ty, span)?;
        if let Some(&(position, other)) = order.get(1) {
            if is_plain(self, other) && matches!(self.head(&ty), Ty::Idx(_)) {
                // In `i < 5`, nothing asks that 5 be a valid index.
                args = vec![Code::core(Prim::Op(Op::Cast(ScalarType::I64)), args, span)];
                ty = Ty::I64;
            }
            args.insert(position, self.check(other, &ty)?);
        }
        if op.is_comparison() {
            let result = self.data_type();
            self.pursue_or_postpone(
                Goal::Lanewise { operand: ty, scalar: Ty::BOOL, result: result.clone() },
                span,
            )?;
            ty = result;
        }
        Ok((Code::core(Prim::Op(op), args, span), ty))
    }

    fn choice(&mut self, [condition, then, otherwise]: &[Expr; 3], expected: &Ty) -> Checked<Code> {
        let condition = self.check(condition, &Ty::BOOL)?;
        Ok(Code::If([condition, self.check(then, expected)?, self.check(otherwise, expected)?].into()))
    }

    fn pair(&mut self, [first, second]: &[Expr; 2], expected: &Ty, span: &Span) -> Checked<Code> {
        let (s, t) = match self.head(expected) {
            Ty::Tuple(s, t) => ((*s).clone(), (*t).clone()),
            _ => (self.data_type(), self.data_type()),
        };
        let parts = [self.check(first, &s)?, self.check(second, &t)?];
        self.unify(expected, &Ty::tuple(&s, &t), span)?;
        Ok(Code::core(Prim::Pair, parts, span))
    }

    fn array(&mut self, elements: &[Expr], expected: &Ty, span: &Span) -> Checked<Code> {
        if elements.is_empty() {
            let error = Diagnostic::new("an array literal needs an element").at(span);
            return Err(error.help("`replicate(0, x)` is an empty array"));
        }
        let ty = if let Ty::Array(_, ty) = self.head(expected) { (*ty).clone() } else { self.data_type() };
        let parts = elements.iter().map(|element| self.check(element, &ty)).collect::<Checked<Vec<_>>>()?;
        self.unify(expected, &Ty::array(elements.len() as i64, &ty), span)?;
        Ok(Code::core(Prim::Array, parts, span))
    }

    fn governed(&mut self, conditions: &[Expr], body: &Expr, expected: &Ty) -> Checked<Code> {
        let mut needs = Vec::new();
        for condition in conditions {
            needs.push((self.condition(condition)?, condition.span.clone()));
        }
        self.needs.extend(needs.iter().cloned());
        let body = self.check(body, expected)?;
        Ok(needs.into_iter().rfold(body, |body, (need, span)| Code::Require(need.into(), span, body.into())))
    }

    fn indexing(&mut self, array: &Expr, positions: &[Expr], span: &Span) -> Checked<(Code, Ty)> {
        let [position] = positions else {
            return Err(Diagnostic::new("brackets take one index").at(span).help("write `xs[i][j]`"));
        };
        let (code, ty) = self.infer(array)?;
        let (position, element) = self.position(&ty, &array.span, position)?;
        Ok((Code::core(Prim::Index, [code, position], span), element))
    }

    /// A position in a value of type `array`, and the type of the element there.
    pub(super) fn position(&mut self, array: &Ty, array_span: &Span, position: &Expr) -> Checked<(Code, Ty)> {
        let (length, element, span) = (self.any_size(), self.data_type(), &position.span);
        let goal = Goal::Indexable { array: array.clone(), length: length.clone(), element: element.clone() };
        self.pursue_or_postpone(goal, array_span)?;
        let code = match &position.form {
            Form::Hash(inner) => self.index_expression(inner)?,
            _ if self.reads_as_size(position).is_some() => {
                let index = self.size(position, &mut Place::Argument)?;
                let mut code = Code::Index(index.clone(), Vec::new(), span.clone());
                for need in Need::in_range(&index, &length) {
                    self.needs.push((need.clone(), span.clone()));
                    code = Code::Require(need.into(), span.clone(), code.into());
                }
                code
            }
            _ => self.check(position, &Ty::Idx(length))?,
        };
        Ok((code, element))
    }

    fn index_expression(&mut self, expr: &Expr) -> Checked<Code> {
        let mut indices = Vec::new();
        let value = self.size(expr, &mut Place::IndexExpression(&mut indices))?;
        indices.sort();
        indices.dedup();
        Ok(Code::Index(value, indices, expr.span.clone()))
    }
}
