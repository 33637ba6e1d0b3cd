//! Makes two types equal by solving unknowns.

use super::{Checked, Checker, Class, Goal, Kind, Substitution, Ty};
use crate::checked::Static;
use crate::{Diagnostic, Nat, ScalarType, Span, Symbol};

enum Clash {
    Shape,
    NotData(Ty),
    Infinite,
}

impl Checker<'_> {
    pub(super) fn unify(&mut self, expected: &Ty, found: &Ty, span: &Span) -> Checked<()> {
        let types = [self.resolved(expected), self.resolved(found)];
        let mut equations = Vec::new();
        let outcome = self.match_types(&types[0], &types[1], &mut equations, span);
        self.within_limits(span)?;
        match outcome {
            Ok(()) => equations.into_iter().try_for_each(|sizes| {
                self.pursue_or_postpone(Goal::Equal { sizes, types: types.clone() }, span)
            }),
            Err(Clash::Shape) => {
                // Solving what can be solved makes the types in the message more telling.
                for sizes in equations {
                    self.equate(&sizes, &types, span).ok();
                }
                Err(self.mismatch(&types, span))
            }
            Err(Clash::NotData(function)) => Err(Diagnostic::new("data never holds a function")
                .at(span)
                .label(format!("expected data, found `{}`", self.resolved(&function)))
                .help("a function that lacks arguments is still a function: is one missing?")),
            Err(Clash::Infinite) => Err(self.mismatch(&types, span).note("a type cannot contain itself")),
        }
    }

    pub(super) fn mismatch(&mut self, [expected, found]: &[Ty; 2], span: &Span) -> Diagnostic {
        let (expected, found) = (self.resolved(expected), self.resolved(found));
        let error = Diagnostic::new("mismatched types")
            .at(span)
            .label(format!("expected `{expected}`, found `{found}`"));
        match (&expected, &found) {
            (&Ty::BOOL, Ty::Scalar(_)) => error.help("to test a number, compare it: `x != 0`"),
            (Ty::Scalar(to), Ty::Scalar(from)) if to.is_integer() && from.is_float() => error
                .help(format!("no conversion is implicit: `cast({to}, ...)` drops the fraction"))
                .help(format!("to compute with floats, convert the integers by `cast({from}, ...)`")),
            (Ty::Scalar(to), Ty::Scalar(_) | Ty::Idx(_)) => {
                error.help(format!("no conversion is implicit: write `cast({to}, ...)`"))
            }
            (Ty::Idx(n), Ty::Scalar(from)) if from.is_integer() => {
                error.help(format!("`clampIdx({n}, ...)` makes an index of an integer"))
            }
            (Ty::Idx(n), Ty::Idx(_)) => {
                error.help(format!("to use an index in another array, write `clampIdx({n}, cast(i64, i))`"))
            }
            (Ty::Function(..), Ty::Array(..)) => error.help("the function comes first, as in `map(f, xs)`"),
            _ if found.is_function() && !expected.is_function() => error.help("is an argument missing?"),
            _ if let Some([to, from]) = differing_scalars(&expected, &found) => {
                error.help(format!("no conversion is implicit: `cast` converts between `{to}` and `{from}`"))
            }
            _ => error,
        }
    }

    /// Follows solutions until the outermost part of the type is no solved unknown.
    pub(super) fn head(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Var(symbol) = ty
            && let Some(solution) = self.type_solutions.get(symbol)
        {
            ty = solution;
        }
        ty.clone()
    }

    pub(super) fn is_unknown(&self, ty: &Ty) -> bool {
        matches!(self.head(ty), Ty::Var(symbol) if self.open.contains_key(&symbol))
    }

    /// The type with every solved unknown replaced.
    pub(super) fn resolved(&mut self, ty: &Ty) -> Ty {
        self.with_solutions(|solutions| solutions.ty(ty))
    }

    pub(super) fn resolved_size(&mut self, size: &Nat) -> Nat {
        self.with_solutions(|solutions| solutions.size(size))
    }

    pub(super) fn with_solutions<T>(
        &mut self,
        work: impl FnOnce(&mut Substitution<&dyn Fn(&Symbol) -> Option<Static>>) -> T,
    ) -> T {
        let solution = |symbol: &Symbol| {
            let ty = self.type_solutions.get(symbol).map(|ty| Static::Type(self.head(ty)));
            ty.or_else(|| self.size_solutions.get(symbol).cloned().map(Static::Size))
        };
        let mut substitution = Substitution::transitive(&solution as &dyn Fn(&Symbol) -> Option<Static>);
        let result = work(&mut substitution);
        self.overflow = self.overflow.or(substitution.overflow);
        result
    }

    /// `ty` with `value` in the place of `param`.
    pub(super) fn instantiated(&mut self, ty: &Ty, param: &Symbol, value: &Static) -> Ty {
        let ty = self.resolved(ty);
        let mut substitution = Substitution::new(|symbol: &Symbol| (symbol == param).then(|| value.clone()));
        let result = substitution.ty(&ty);
        self.overflow = self.overflow.or(substitution.overflow);
        result
    }

    pub(super) fn pursue_or_postpone(&mut self, goal: Goal, span: &Span) -> Checked<()> {
        if !self.pursue(&goal, span, false)? {
            self.postponed.push((goal, span.clone()));
        }
        Ok(())
    }

    /// Pursues the postponed goals from position `first` on, until none of them advances.
    pub(super) fn retry(&mut self, first: usize) -> Checked<()> {
        while self.pursue_each(first, false)? {}
        Ok(())
    }

    /// Whether a goal was met. With `guess`, one that still waits takes its likeliest solution.
    pub(super) fn pursue_each(&mut self, first: usize, guess: bool) -> Checked<bool> {
        let mut advanced = false;
        for (goal, span) in self.postponed.split_off(first.min(self.postponed.len())) {
            if self.pursue(&goal, &span, guess)? {
                advanced = true;
            } else {
                self.postponed.push((goal, span));
            }
        }
        Ok(advanced)
    }

    fn pursue(&mut self, goal: &Goal, span: &Span, guess: bool) -> Checked<bool> {
        match goal {
            Goal::Equal { sizes, types } => {
                return Ok(self.equate(sizes, types, span)? || guess && self.guess_size(sizes, types, span)?);
            }
            Goal::Lanewise { operand: subject, .. } | Goal::Indexable { array: subject, .. }
                if self.is_unknown(subject) && !guess =>
            {
                return Ok(false);
            }
            Goal::Lanewise { operand, scalar, result } => match self.head(operand) {
                Ty::Vec(lanes, _) => self.unify(result, &Ty::Vec(lanes, scalar.clone().into()), span)?,
                _ => {
                    self.demand(Class::NoVector, operand, span)?;
                    self.unify(result, scalar, span)?;
                }
            },
            Goal::Indexable { array, length, element } => {
                let found = match self.head(array) {
                    Ty::Vec(lanes, lane) => Ty::Array(lanes, lane),
                    other => other,
                };
                self.unify(&Ty::array(length, element), &found, span)?;
            }
        }
        Ok(true)
    }

    /// Unifies the structure, and collects the sizes that must then be equal.
    fn match_types(&mut self, a: &Ty, b: &Ty, sizes: &mut Vec<[Nat; 2]>, span: &Span) -> Result<(), Clash> {
        match (self.head(a), self.head(b)) {
            _ if self.overflow.is_some() => Ok(()),
            (Ty::Var(x), Ty::Var(y)) if x == y => Ok(()),
            // The newer unknown points at the older, which keeps chains of solutions short.
            (Ty::Var(x), Ty::Var(y)) if x < y && self.open.contains_key(&y) => self.solve(&y, &Ty::Var(x)),
            (Ty::Var(x), other) | (other, Ty::Var(x)) if self.open.contains_key(&x) => self.solve(&x, &other),
            (Ty::Scalar(x), Ty::Scalar(y)) if x == y => Ok(()),
            (Ty::Idx(m), Ty::Idx(n)) => {
                sizes.push([m, n]);
                Ok(())
            }
            (Ty::Array(m, s), Ty::Array(n, t)) | (Ty::Vec(m, s), Ty::Vec(n, t)) => {
                sizes.push([m, n]);
                self.match_types(&s, &t, sizes, span)
            }
            (Ty::Fragment(a, s), Ty::Fragment(b, t)) if a == b => self.match_types(&s, &t, sizes, span),
            (Ty::Tuple(a, b), Ty::Tuple(c, d)) | (Ty::Function(a, b), Ty::Function(c, d)) => {
                self.match_types(&a, &c, sizes, span)?;
                self.match_types(&b, &d, sizes, span)
            }
            (Ty::Dependent(x), Ty::Dependent(y)) if x.kind == y.kind => {
                self.outer_types.push((y.param.clone(), a.clone(), span.clone()));
                let result = self.instantiated(&x.result, &x.param, &Static::var(&y.param, y.kind));
                self.match_types(&result, &y.result, sizes, span)
            }
            _ => Err(Clash::Shape),
        }
    }

    fn solve(&mut self, unknown: &Symbol, ty: &Ty) -> Result<(), Clash> {
        let ty = self.resolved(ty);
        if ty.vars().contains(unknown) {
            return Err(Clash::Infinite);
        }
        if self.open[unknown] == Kind::Data {
            match &ty {
                Ty::Var(other) if self.open.contains_key(other) => {
                    _ = self.open.insert(other.clone(), Kind::Data)
                }
                _ if ty.is_function() => return Err(Clash::NotData(ty)),
                _ => {}
            }
        }
        self.open.remove(unknown);
        self.type_solutions.insert(unknown.clone(), ty);
        Ok(())
    }
}

/// The first place at which two types hold different scalars.
fn differing_scalars(a: &Ty, b: &Ty) -> Option<[ScalarType; 2]> {
    match (a, b) {
        (Ty::Scalar(a), Ty::Scalar(b)) => (a != b).then_some([*a, *b]),
        (Ty::Array(_, a), Ty::Array(_, b)) => differing_scalars(a, b),
        (Ty::Tuple(a, c), Ty::Tuple(b, d)) | (Ty::Function(a, c), Ty::Function(b, d)) => {
            differing_scalars(a, b).or_else(|| differing_scalars(c, d))
        }
        _ => None,
    }
}
