//! Checks calls and pipes.

use super::primitives::Builtin;
use super::statics::Place;
use super::{Checked, Checker, Substitution, Ty};
use crate::checked::{Code, Static};
use crate::need::Need;
use crate::syntax::{Expr, Form, Operator};
use crate::{Diagnostic, Op, Prim, ScalarType, Span, Symbol};

impl Checker<'_> {
    pub(super) fn pipe(&mut self, value: &Expr, function: &Expr, span: &Span) -> Checked<(Code, Ty)> {
        let checked = match &function.form {
            Form::Call(head, args) => self.call(head, args, Some(value), span),
            Form::Binary(Operator::Op(_) | Operator::And | Operator::Or, _) => {
                Err(Diagnostic::new("the right side of `|>` is not a function").at(&function.span).help(
                    "`|>` binds loosest of all, so put the pipeline in parentheses: `(xs |> sum) / 2.0`",
                ))
            }
            _ => self.call(function, &[], Some(value), span),
        };
        let is_bare_operation =
            matches!(value.form, Form::Binary(Operator::Op(_), _)) && !value.in_parentheses;
        checked.map_err(|error| {
            match is_bare_operation && error.span().is_some_and(|at| at.contains(&value.span)) {
                true => error
                    .help("all that stands before `|>` is piped; to pipe less, write `1.0 / (xs |> sum)`"),
                false => error,
            }
        })
    }

    /// `head(args)`, or `piped |> head(args)`.
    pub(super) fn call(
        &mut self,
        head: &Expr,
        args: &[Expr],
        piped: Option<&Expr>,
        span: &Span,
    ) -> Checked<(Code, Ty)> {
        let first_goal = self.postponed.len();
        let mut args: Vec<&Expr> = args.iter().chain(piped).collect();
        let (function, mut ty) = match self.builtin(head) {
            Some(Builtin::Special(name)) => self.special_form(name, &mut args, &head.span)?,
            _ => self.infer(head)?,
        };
        let mut codes: Vec<Option<Code>> = args.iter().map(|_| None).collect();
        let mut waiting = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            if !matches!(self.head(&ty), Ty::Function(..)) {
                self.arguments(head, &args, piped.is_some(), &mut waiting, &mut codes)?;
            }
            if self.is_unknown(&ty) {
                let function = Ty::function(&[self.any_type()], &self.any_type());
                self.unify(&ty, &function, &head.span)?;
            }
            ty = match self.head(&ty) {
                Ty::Function(param, result) => {
                    waiting.push((position, (*param).clone()));
                    (*result).clone()
                }
                Ty::Dependent(inner) => {
                    let value = self.static_argument(arg, inner.kind)?;
                    let result = self.apply_static(&ty, &value, &head.span)?;
                    codes[position] = Some(self.static_code(value, head, &arg.span));
                    result
                }
                other => return Err(self.not_a_function(head, position, &other, &arg.span)),
            };
        }
        self.arguments(head, &args, piped.is_some(), &mut waiting, &mut codes)?;
        self.retry(first_goal)?;
        let mut codes: Vec<Code> = codes.into_iter().flatten().collect();
        // The piped value is evaluated first, so that inlinings are numbered in reading order.
        let last = piped.and_then(|_| codes.pop());
        let apply = |function: Code, args: Vec<Code>| match args.is_empty() {
            true => function,
            false => Code::Apply(function.into(), args, span.clone()),
        };
        Ok((apply(apply(function, codes), last.into_iter().collect()), ty))
    }

    /// The result of the dependent function type `ty` for this argument.
    pub(super) fn apply_static(&mut self, ty: &Ty, arg: &Static, span: &Span) -> Checked<Ty> {
        let Ty::Dependent(inner) = self.resolved(ty) else {
            return self.within_limits(span).map(|()| Ty::BOOL);
        };
        let mut substitution =
            Substitution::new(|symbol: &Symbol| (*symbol == inner.param).then(|| arg.clone()));
        for requirement in &inner.requirements {
            self.require(substitution.requirement(requirement), span)?;
        }
        let result = substitution.ty(&inner.result);
        self.overflow = self.overflow.or(substitution.overflow);
        self.within_limits(span).map(|()| result)
    }

    fn static_code(&mut self, value: Static, head: &Expr, span: &Span) -> Code {
        let Static::Size(size) = &value else { return Code::Static(value, span.clone()) };
        let subject = head.as_name().map_or("the size".into(), |name| format!("the size given to `{name}`"));
        let need = Need::not_negative(&subject, size);
        self.needs.push((need.clone(), span.clone()));
        Code::Require(need.into(), span.clone(), Code::Static(value, span.clone()).into())
    }

    /// Checks the waiting arguments: a piped value, then data, then functions, whose parameter
    /// types are known by then.
    fn arguments(
        &mut self,
        head: &Expr,
        args: &[&Expr],
        is_piped: bool,
        waiting: &mut Vec<(usize, Ty)>,
        codes: &mut [Option<Code>],
    ) -> Checked<()> {
        waiting.sort_by_key(|(position, ty)| {
            let is_function = self.head(ty).is_function() || matches!(args[*position].form, Form::Fun(_));
            (
                is_function,
                !(is_piped && position + 1 == args.len()),
                self.as_number(args[*position]).is_some(),
            )
        });
        for (position, ty) in waiting.drain(..) {
            codes[position] = Some(self.argument(head, args[position], &ty)?);
        }
        Ok(())
    }

    /// `cast` and `clampIdx` also take a size.
    fn argument(&mut self, head: &Expr, arg: &Expr, expected: &Ty) -> Checked<Code> {
        let mut callee = head;
        while let Form::Call(inner, _) = &callee.form {
            callee = inner;
        }
        let name = match self.builtin(callee) {
            Some(Builtin::Function(name @ ("cast" | "clampIdx")))
                if self.reads_as_size(arg) == Some(true) =>
            {
                name
            }
            _ => return self.check(arg, expected),
        };
        self.unify(expected, &Ty::I64, &arg.span)?;
        let size = Code::Index(self.size(arg, &mut Place::Argument)?, Vec::new(), arg.span.clone());
        // `clampIdx` of a bare index expression is the low-level form, which has no size condition.
        Ok(if name == "cast" {
            size
        } else {
            Code::core(Prim::Op(Op::Cast(ScalarType::I64)), [size], &arg.span)
        })
    }

    fn not_a_function(&mut self, head: &Expr, given: usize, ty: &Ty, arg: &Span) -> Diagnostic {
        let ty = self.resolved(ty);
        let name = head.as_name().map_or("this".into(), |name| format!("`{name}`"));
        if given > 0 {
            let takes = if given == 1 { "1 argument".into() } else { format!("{given} arguments") };
            return Diagnostic::new(format!("too many arguments: {name} takes {takes}"))
                .at(arg)
                .note(format!("the result is already `{ty}`, which is not a function"));
        }
        let error = Diagnostic::new(format!("{name} is not a function"))
            .at(&head.span)
            .label(format!("expected a function, found `{ty}`"));
        if let Ty::Array(..) = ty { error.help("an array is indexed with brackets: `xs[i]`") } else { error }
    }
}
