//! Recognising folds whose steps may be regrouped, and perhaps reordered.

use std::cell::OnceCell;

use rise::{FloatMode, Fold, Grouping, Laws, Loop, Nat, Nest, Op, Prim, Symbol, Term, Type, Var};

use super::selection::Selection;
use crate::terms::field;
use crate::{Context, Refusal, Rewritten, refuse, simplify};

/// An associative operator. It applies to arrays element by element.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operator {
    /// The step leaves this part of the accumulator alone.
    Keep,
    Scalar(Op),
    Pair(Box<[Operator; 2]>),
    Selection(Selection),
    Declared(Laws, Term),
}

impl Operator {
    /// The operator of a reduction whose steps may be taken in any order.
    pub fn of(fold: &Fold, context: &Context) -> Rewritten<Self> {
        let (name, operator) = (fold.over.name(), Self::of_reduction(fold, context)?);
        if !operator.commutes() {
            refuse!("the operator of fold `{name}` is associative, but not known to be commutative");
        }
        Ok(operator)
    }

    /// Like [`Self::associative`], but not for a scan.
    pub fn of_reduction(fold: &Fold, context: &Context) -> Rewritten<Self> {
        if fold.keeps_all {
            refuse!("`{}` is a scan, which `blockScan` regroups", fold.over.name());
        }
        Self::associative(fold, context)
    }

    /// The `op` for which each step is `op(acc, x)`, with `x` independent of `acc`.
    pub fn associative(fold: &Fold, context: &Context) -> Rewritten<Self> {
        let name = fold.over.name();
        if fold.grouping == Grouping::Left {
            refuse!("the steps of `{name}` must stay in order: only a `reduce` may be regrouped");
        }
        let context = context.with(context.facts.with_var(&fold.over.var));
        let obstacle = OnceCell::new();
        let operator = recognise(&fold.step, &fold.acc.term(), &fold.acc.symbol, &context, &obstacle);
        if let Some(refusal) = obstacle.into_inner() {
            return Err(refusal);
        }
        let Some(operator) = operator.and_then(|operator| operator.outside(&fold.over.var)) else {
            refuse!("the operator of fold `{name}` is not known to be associative and commutative");
        };
        if context.floats == FloatMode::Strict && operator.rounds(&fold.acc.ty) {
            refuse!("regrouping fold `{name}` would change its rounding, which strict floats forbid");
        }
        Ok(operator)
    }

    pub fn commutes(&self) -> bool {
        !self.any(&|part| matches!(part, Operator::Selection(_) | Operator::Declared(Laws::Associative, _)))
    }

    /// Whether the test holds for the operator of some component.
    pub fn any(&self, test: &impl Fn(&Operator) -> bool) -> bool {
        if let Operator::Pair(parts) = self { parts.iter().any(|part| part.any(test)) } else { test(self) }
    }

    /// The type of the operands, for an operator that takes more than a scalar at once.
    pub fn operand_type(&self) -> Option<&Type> {
        match self {
            Operator::Selection(selection) => Some(&selection.ty),
            Operator::Declared(_, function) => Some(function.ty().as_function()?.0),
            _ => None,
        }
    }

    fn rounds(&self, ty: &Type) -> bool {
        match (self, ty.element(ty.shape().len())) {
            (Operator::Scalar(Op::Add | Op::Mul), Some(Type::Scalar(scalar))) => scalar.is_float(),
            (Operator::Pair(operators), Some(Type::Tuple(a, b))) => {
                operators[0].rounds(a) || operators[1].rounds(b)
            }
            (Operator::Declared(_, function), _) => has_rounding(function),
            _ => false,
        }
    }

    fn agree(self, other: Operator) -> Option<Operator> {
        match (self, other) {
            (Operator::Keep, only) | (only, Operator::Keep) => Some(only),
            (Operator::Pair(ours), Operator::Pair(theirs)) => {
                let ([a, b], [c, d]) = (*ours, *theirs);
                Some(Operator::Pair([a.agree(c)?, b.agree(d)?].into()))
            }
            (ours, theirs) => (ours == theirs).then_some(ours),
        }
    }

    /// The operator, unless it changes with `var`.
    fn outside(self, var: &Var) -> Option<Operator> {
        let varies = |part: &Operator| matches!(part, Operator::Declared(_, f) if f.mentions(&var.symbol));
        (!self.any(&varies)).then_some(self)
    }
}

/// The operator by which `step` comes from `current`, which is a part of the accumulator `acc`.
/// If an inner fold cannot be regrouped, `obstacle` gets its reason.
fn recognise(
    step: &Term,
    current: &Term,
    acc: &Symbol,
    context: &Context,
    obstacle: &OnceCell<Refusal>,
) -> Option<Operator> {
    let inner = |step: &Term| recognise(step, current, acc, context, obstacle);
    let with = |operator: Operator, a: &Term, b: &Term| match (a.mentions(acc), b.mentions(acc)) {
        (true, false) => inner(a)?.agree(operator),
        (false, true) if operator.commutes() => inner(b)?.agree(operator),
        _ => None,
    };
    if step == current {
        return Some(Operator::Keep);
    }
    if let Some((var, value, body)) = step.as_let() {
        return match (value.mentions(acc), body.mentions(acc)) {
            (false, _) => inner(&body)?.outside(&var),
            (true, false) if var.ty == *step.ty() => {
                inner(value)?.agree(recognise(&body, &var.term(), &var.symbol, context, obstacle)?)
            }
            _ => None,
        };
    }
    if let Some(fold) = Fold::open(step).filter(|fold| !fold.step.mentions(acc)) {
        let start = inner(&fold.init)?;
        return start.agree(Operator::of_reduction(&fold, context).map_err(|why| obstacle.set(why)).ok()?);
    }
    if let Some(nest) = Nest::open(step) {
        let (element, context) = replaced_by(&nest, current, context)?;
        let operator = recognise(&nest.body, &element, acc, &context, obstacle)?;
        return nest.loops.iter().try_fold(operator, |operator, over| operator.outside(&over.var));
    }
    if let Some((op, a, b)) = scalar_operation(step, context.floats) {
        return with(Operator::Scalar(op), a, b);
    }
    if let Some(selection) = Selection::recognise(step, current, acc, context) {
        return Some(Operator::Selection(selection));
    }
    match step.as_prim()? {
        (Prim::Combine(laws), [f, a, b]) if !f.mentions(acc) => {
            with(Operator::Declared(*laws, f.clone()), a, b)
        }
        (Prim::If, [condition, a, b]) if !condition.mentions(acc) => inner(a)?.agree(inner(b)?),
        (Prim::Pair, parts) => {
            let part = |which: usize| {
                recognise(&parts[which], &field(which, current.clone()), acc, context, obstacle)
            };
            Some(Operator::Pair([part(0)?, part(1)?].into()))
        }
        // The other elements are kept.
        (Prim::Update, [array, value, position @ ..]) if array == current => {
            let position: Vec<Nat> = position.iter().map(|at| at.as_nat().cloned()).collect::<Option<_>>()?;
            recognise(value, &current.at(&position), acc, context, obstacle)
        }
        _ => None,
    }
}

/// The part of `array` that the body of a nest of the same shape stands for, and the body's context.
pub(super) fn replaced_by(nest: &Nest, array: &Term, context: &Context) -> Option<(Term, Context)> {
    (nest.layout.source_rank() <= nest.loops.len()).then_some(())?;
    let context = context.with(context.facts.with_loops(&nest.loops));
    let position: Vec<Nat> = nest.loops.iter().map(Loop::index).collect();
    let (target, _) = nest.layout.target(&nest.source_shape(), &position);
    Some((simplify(&array.at(&target), &context), context))
}

/// The associative and commutative operation that the term spells, and its operands.
fn scalar_operation(term: &Term, floats: FloatMode) -> Option<(Op, &Term, &Term)> {
    use Op::*;
    let is = |term: &Term, value: bool| term.as_literal() == Some(value.into());
    match term.as_prim()? {
        (Prim::Op(op @ (Add | Mul | Min | Max | BitAnd | BitOr | BitXor)), [a, b]) => Some((*op, a, b)),
        (Prim::Op(Ne), [a, b]) if *a.ty() == Type::BOOL => Some((BitXor, a, b)),
        (Prim::If, [a, b, no]) if is(no, false) => Some((BitAnd, a, b)),
        (Prim::If, [a, yes, b]) if is(yes, true) => Some((BitOr, a, b)),
        // On floats this differs from `min` and `max` in which NaN it drops. Integers were simplified.
        (Prim::If, [condition, a, b]) if floats == FloatMode::Relaxed && a.ty().as_scalar().is_some() => {
            let (Prim::Op(test @ (Lt | Le | Gt | Ge)), [x, y]) = condition.as_prim()? else { return None };
            let is_min = matches!(test, Lt | Le) == (x == a);
            ((x, y) == (a, b) || (x, y) == (b, a)).then_some((if is_min { Min } else { Max }, a, b))
        }
        _ => None,
    }
}

fn has_rounding(term: &Term) -> bool {
    use Op::*;
    if let Some((_, body)) = term.open() {
        return has_rounding(&body);
    }
    let Some((prim, args)) = term.as_prim() else { return false };
    let rounds = matches!(prim, Prim::Op(op) if !matches!(op, Min | Max | Neg | Abs | Floor | Round))
        && term.ty().as_scalar().is_some_and(|ty| ty.is_float());
    rounds || args.iter().any(has_rounding)
}
