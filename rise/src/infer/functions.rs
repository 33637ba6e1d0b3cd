//! Checks what binds names: functions, `let` and patterns.

use super::scope::Binding;
use super::statics::{Place, static_param};
use super::{Checked, Checker, Kind, Ty};
use crate::checked::{Code, Pattern, Static};
use crate::syntax::{self, Expr, Form};
use crate::{Diagnostic, Span, Symbol};

impl Checker<'_> {
    pub(super) fn function(
        &mut self,
        param: &Expr,
        body: &Expr,
        expected: &Ty,
        span: &Span,
    ) -> Checked<Code> {
        let outer = self.trail.len();
        if let Some((name, kind)) = static_param(param)? {
            let symbol = self.bind_static(name, kind);
            let code = self.dependent(&symbol, kind, expected, span, |checker, ty| checker.check(body, ty));
            self.unbind_to(outer);
            return code;
        }
        let (from, to) = match self.head(expected) {
            Ty::Function(from, to) => ((*from).clone(), (*to).clone()),
            _ => (self.any_type(), self.any_type()),
        };
        let pattern = self.pattern(param, &from)?;
        let body = self.check(body, &to)?;
        self.unbind_to(outer);
        self.unify(expected, &Ty::function(&[from], &to), span)?;
        Ok(Code::Lambda(pattern, body.into()))
    }

    /// Checks the name `f` as `depFun(k => f(k))`, so that its implicit arguments may depend on `k`.
    pub(super) fn dependent_use(&mut self, name: &Expr, kind: Kind, expected: &Ty) -> Checked<Code> {
        let (symbol, span) = (Symbol::fresh("k"), &name.span);
        let (function, ty) = self.infer(name)?;
        match self.head(&ty) {
            Ty::Dependent(found) if found.kind == kind => {
                self.dependent(&symbol, kind, expected, span, |checker, wanted| {
                    let arg = Static::var(&symbol, kind);
                    let result = checker.apply_static(&ty, &arg, span)?;
                    checker.unify(wanted, &result, span)?;
                    Ok(Code::Apply(function.into(), vec![Code::Static(arg, span.clone())], span.clone()))
                })
            }
            _ => self.unify(expected, &ty, span).map(|()| function),
        }
    }

    /// A function of the size, type or address space `param`.
    fn dependent(
        &mut self,
        param: &Symbol,
        kind: Kind,
        expected: &Ty,
        span: &Span,
        body: impl FnOnce(&mut Self, &Ty) -> Checked<Code>,
    ) -> Checked<Code> {
        let result = match self.head(expected) {
            Ty::Dependent(wanted) if wanted.kind == kind => {
                self.instantiated(&wanted.result, &wanted.param, &Static::var(param, kind))
            }
            _ => self.any_type(),
        };
        let outer = self.locals.values().flatten().filter_map(|binding| match binding {
            Binding::Value(_, ty) => Some(ty),
            _ => None,
        });
        self.outer_types.extend(outer.chain([expected]).map(|ty| (param.clone(), ty.clone(), span.clone())));
        self.static_params.push(param.clone());
        let (goals, first, inner) =
            (self.postponed.len(), (self.classes.len(), self.needs.len()), self.static_params.len());
        let body = body(self, &result)?;
        // What is solved later could not be told the argument.
        self.retry(goals)?;
        self.pursue_each(goals, true)?;
        let inner = self.static_params[inner..].to_vec();
        let requirements = self.requirements_since(first, |vars| {
            vars.contains(param) && !inner.iter().any(|p| vars.contains(p))
        });
        let found = Ty::dependent(param, kind, requirements, result);
        self.unify(expected, &found, span)?;
        Ok(Code::Lambda(Pattern::Static(param.clone()), body.into()))
    }

    pub(super) fn let_in(&mut self, [pattern, value, body]: &[Expr; 3], expected: &Ty) -> Checked<Code> {
        let outer = self.trail.len();
        let (bare, annotation) = pattern.unascribed();
        let size_name = match static_param(pattern)? {
            Some((name, Kind::Size)) => Some(name),
            _ => pattern.as_name().filter(|_| self.reads_as_size(value) == Some(true)),
        };
        let mut binding = None;
        if let Some(name) = size_name {
            let size = self.size(value, &mut Place::Argument)?;
            self.bind(name, Binding::Size(size));
        } else {
            let ty = match annotation {
                Some(written) => self.annotation(written)?,
                None => self.any_type(),
            };
            self.being_defined.push(bare.as_name().unwrap_or_default().into());
            let value = self.check(value, &ty)?;
            self.being_defined.pop();
            let pattern = match self.pattern(bare, &ty)? {
                Pattern::Name(symbol, _) => Pattern::Name(symbol, annotation.map(|_| ty)),
                other => other,
            };
            binding = Some((pattern, value));
        }
        let body = self.check(body, expected)?;
        self.unbind_to(outer);
        Ok(match binding {
            Some((pattern, value)) => Code::Let(pattern, [value, body].into()),
            None => body,
        })
    }

    /// Binds the names in a pattern that matches values of type `ty`.
    fn pattern(&mut self, pattern: &Expr, ty: &Ty) -> Checked<Pattern> {
        match &pattern.form {
            Form::Name(name) => {
                let symbol = Symbol::fresh(syntax::label_of(name));
                self.bind(name, Binding::Value(symbol.clone(), ty.clone()));
                Ok(Pattern::Name(symbol, None))
            }
            Form::Ascribe(parts) => {
                let written = self.annotation(&parts[1])?;
                self.unify(ty, &written, &parts[1].span)?;
                Ok(match self.pattern(&parts[0], &written)? {
                    Pattern::Name(symbol, _) => Pattern::Name(symbol, Some(written)),
                    other => other,
                })
            }
            Form::Pair(parts) => {
                let (s, t) = (self.data_type(), self.data_type());
                self.unify(ty, &Ty::tuple(&s, &t), &pattern.span)?;
                Ok(Pattern::Pair([self.pattern(&parts[0], &s)?, self.pattern(&parts[1], &t)?].into()))
            }
            _ => Err(Diagnostic::new("expected a name or a pair of patterns").at(&pattern.span)),
        }
    }

    /// `f >> g`, as `fun(f, g, x => g(f(x)))` applied to the two.
    pub(super) fn composition(
        &mut self,
        [f, g]: &[Expr; 2],
        expected: &Ty,
        span: &Span,
    ) -> Checked<(Code, Ty)> {
        let is_number = |side: &Expr| match side.as_name().and_then(|name| self.lookup(name)) {
            Some(Binding::Value(_, ty)) => matches!(self.head(&ty), Ty::Scalar(_)),
            _ => self.as_number(side).is_some(),
        };
        if is_number(f) || is_number(g) {
            let error = Diagnostic::new("`>>` composes functions, and this is a number").at(span);
            return Err(error.help("to shift bits, write `shr(x, n)`"));
        }
        let first_type = match self.head(expected) {
            Ty::Function(from, _) => Ty::Function(from, self.any_type().into()),
            _ => self.any_type(),
        };
        let first = self.check(f, &first_type)?;
        let apply = |function: Code, args| Code::Apply(function.into(), args, span.clone());
        if let Ty::Dependent(inner) = self.head(&first_type) {
            // The type of `g` depends on the argument, so it is checked where that has a name.
            let (param, ty) = (Symbol::fresh(inner.param.label()), self.any_type());
            let code = self.dependent(&param, inner.kind, &ty, span, |checker, result| {
                let arg = Static::var(&param, inner.kind);
                let middle = checker.apply_static(&first_type, &arg, span)?;
                let second = checker.check(g, &Ty::function(&[middle], result))?;
                Ok(apply(second, vec![apply(first, vec![Code::Static(arg, span.clone())])]))
            })?;
            return Ok((code, ty));
        }
        let (from, middle, to) = (self.any_type(), self.any_type(), self.any_type());
        self.unify(&Ty::function(std::slice::from_ref(&from), &middle), &first_type, &f.span)?;
        let second = self.check(g, &Ty::function(&[middle], &to))?;
        let params = ["_f", "_g", "_x"].map(Symbol::fresh);
        let [f, g, x] = params.clone().map(Code::Var);
        let lambda = |body: Code, param| Code::Lambda(Pattern::Name(param, None), body.into());
        let compose = params.into_iter().rfold(apply(g, vec![apply(f, vec![x])]), lambda);
        Ok((apply(compose, vec![first, second]), Ty::function(&[from], &to)))
    }
}
