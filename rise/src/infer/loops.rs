//! Checks the low-level forms whose arguments are not all expressions: nests, folds, `update` and
//! `loadFragment`.

use super::primitives::Signature;
use super::statics::Place;
use super::{Checked, Checker, Goal, Ty};
use crate::checked::{Code, Primitive};
use crate::need::{Need, Test};
use crate::syntax::{Expr, Form};
use crate::{Diagnostic, Grouping, Layout, Mode, Nat, Prim, Schedule, Span, Step, Tail, limits};

pub fn usage(name: &str, span: &Span) -> Diagnostic {
    let arguments = match name {
        "nest" => "[schedules], [layout], fun(i: Idx[m], ... => body)",
        "fromBase64" => "scalarType, [lengths], \"text\"",
        "loadFragment" => "role, tile",
        "update" => "xs, [positions], value",
        _ => "schedule, z, fun(i: Idx[n], acc => step)",
    };
    Diagnostic::new(format!("`{name}` is written `{name}({arguments})`")).at(span)
}

impl Checker<'_> {
    /// Takes the arguments that the form needs from the front of `args`.
    pub(super) fn special_form(
        &mut self,
        name: &str,
        args: &mut Vec<&Expr>,
        span: &Span,
    ) -> Checked<(Code, Ty)> {
        let list = |position: usize| match args.get(position).map(|arg| &arg.form) {
            Some(Form::Array(items)) => Ok(items),
            _ => Err(usage(name, span)),
        };
        let (taken, result) = match (name, &args[..]) {
            ("nest", [_, _, body, ..]) => (3, self.nest(list(0)?, list(1)?, body, span)?),
            ("update", [array, _, value, ..]) if !list(1)?.is_empty() => {
                (3, self.update(array, list(1)?, value, span)?)
            }
            ("fromBase64", [element, _, data, ..]) => (3, self.table(element, list(1)?, data, span)?),
            ("nest" | "update" | "fromBase64", _) | (_, []) => return Err(usage(name, span)),
            ("loadFragment", [role, ..]) => {
                let signature = self.fragment_signature(name, super::fragments::role(role)?);
                (1, self.curried(signature, span)?)
            }
            (_, [first, ..]) => (1, self.fold(name, schedule(first)?, span)?),
        };
        args.drain(..taken);
        Ok(result)
    }

    fn fold(&mut self, name: &str, schedule: Schedule, span: &Span) -> Checked<(Code, Ty)> {
        let (n, acc) = (self.any_size(), self.data_type());
        let grouping = if name.ends_with("Seq") { Grouping::Left } else { Grouping::Free };
        let (prim, result) = match name.starts_with("foldAll") {
            true => (Prim::FoldAll(schedule, grouping), Ty::array(&n, &acc)),
            false => (Prim::Fold(schedule, grouping), acc.clone()),
        };
        let params = vec![acc.clone(), Ty::function(&[Ty::Idx(n.clone()), acc.clone()], &acc)];
        let primitive = Primitive::Loops(prim, vec![n]);
        self.curried(
            Signature { primitive, statics: Vec::new(), params, result, requirements: Vec::new() },
            span,
        )
    }

    fn update(&mut self, array: &Expr, positions: &[Expr], value: &Expr, span: &Span) -> Checked<(Code, Ty)> {
        let (code, ty) = self.infer(array)?;
        let (mut args, mut element) = (vec![code], ty.clone());
        for position in positions {
            let (code, inner) = self.position(&element, &array.span, position)?;
            args.push(code);
            element = inner;
        }
        args.insert(1, self.check(value, &element)?);
        Ok((Code::core(Prim::Update, args, span), ty))
    }

    fn nest(&mut self, schedules: &[Expr], steps: &[Expr], body: &Expr, span: &Span) -> Checked<(Code, Ty)> {
        let schedules = schedules.iter().map(schedule).collect::<Checked<Vec<_>>>()?;
        let layout = Layout::new(steps.iter().map(|step| self.step(step)).collect::<Checked<Vec<_>>>()?);
        let extents: Vec<Nat> = schedules.iter().map(|_| self.any_size()).collect();
        let mut element = self.data_type();
        let indices: Vec<Ty> = extents.iter().cloned().map(Ty::Idx).collect();
        let function = self.check(body, &Ty::function(&indices, &element))?;
        let mut source = extents.clone();
        while source.len() < layout.source_rank() {
            let (length, inner) = (self.any_size(), self.data_type());
            let goal = Goal::Indexable { array: element, length: length.clone(), element: inner.clone() };
            self.pursue_or_postpone(goal, &body.span)?;
            source.push(length);
            element = inner;
        }
        let ty = layout.shape(&source).iter().rfold(element, |inner, length| Ty::array(length, &inner));
        let needs = layout.conditions(&source).into_iter();
        let needs: Vec<Need> =
            needs.map(|gap| Need::new("the layout of `nest`", "must fit", 0, Test::AtMost, &gap)).collect();
        self.needs.extend(needs.iter().map(|need| (need.clone(), span.clone())));
        let nest = Primitive::Loops(Prim::Nest(schedules, layout), extents);
        let code = Code::Primitive(nest.into(), vec![function], span.clone());
        Ok((
            needs.into_iter().rfold(code, |code, need| Code::Require(need.into(), span.clone(), code.into())),
            ty,
        ))
    }

    fn step(&mut self, expr: &Expr) -> Checked<Step> {
        let malformed = || {
            Diagnostic::new(
                "expected `permute(order, ...)`, `merge(dim, extent)`, `overlap(dim, extent)` or `split(dim, outer, inner)`",
            )
            .at(&expr.span)
        };
        let Form::Call(head, args) = &expr.form else { return Err(malformed()) };
        let mut size = |expr| self.size(expr, &mut Place::Argument);
        match (head.as_name(), &args[..]) {
            (Some("merge"), [dim, extent]) => Ok(Step::Merge { dim: dimension(dim)?, extent: size(extent)? }),
            (Some("overlap"), [dim, extent]) => {
                Ok(Step::Overlap { dim: dimension(dim)?, extent: size(extent)? })
            }
            (Some("split"), [dim, outer, inner]) => {
                Ok(Step::Split { dim: dimension(dim)?, outer: size(outer)?, inner: size(inner)? })
            }
            (Some("permute"), _) => {
                let order = args.iter().map(dimension).collect::<Checked<Vec<_>>>()?;
                match (0..order.len()).find(|dim| !order.contains(dim)) {
                    Some(dim) => Err(Diagnostic::new(format!("this permutation lacks {dim}")).at(&expr.span)),
                    None => Ok(Step::Permute(order)),
                }
            }
            _ => Err(malformed()),
        }
    }
}

fn dimension(expr: &Expr) -> Checked<usize> {
    let value = if let Form::Number(number) = &expr.form { number.as_integer() } else { None };
    value.and_then(|dim| usize::try_from(dim).ok()).filter(|dim| *dim < limits::RANK).ok_or_else(|| {
        Diagnostic::new(format!("a dimension is a literal below {}", limits::RANK)).at(&expr.span)
    })
}

fn schedule(expr: &Expr) -> Checked<Schedule> {
    let (mode, tail) = match &expr.form {
        Form::Call(head, args) if head.as_name() == Some("peel") && args.len() == 1 => (&args[0], Tail::Peel),
        _ => (expr, Tail::Mask),
    };
    let Some(mode) = Mode::all().find(|own| mode.as_name() == Some(own.name())) else {
        let message = "expected a schedule: `seq`, `par`, `unroll`, `vec`, `grid`, `workgroup`, `warp`, `thread`, \
            `tile` or `matrix`, or `peel(...)` of one";
        return Err(Diagnostic::new(message).at(&expr.span));
    };
    Ok(Schedule { mode, tail })
}
