//! Recognising folds whose steps may be regrouped and reordered.

use rise::{FloatMode, Fold, Grouping, Loop, Nest, Op, Prim, Scalar, ScalarType, Symbol, Term, Type};

use crate::terms::{field, pair, tabulate};
use crate::{Context, Rewritten, refuse, simplify};

/// An associative and commutative operator. It applies to arrays element by element.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operator {
    /// The step leaves this part of the accumulator alone.
    Keep,
    Scalar(Op),
    Pair(Box<[Operator; 2]>),
}

impl Operator {
    /// The `op` for which each step is `op(acc, x)`, with `x` independent of `acc`.
    pub fn of(fold: &Fold, context: &Context) -> Rewritten<Self> {
        let name = fold.over.name();
        if fold.keeps_all || fold.grouping == Grouping::Left {
            refuse!("the steps of `{name}` must stay in order: only a `reduce` may be regrouped");
        }
        let context = context.with(context.facts.with_var(&fold.over.var));
        let Some(operator) = recognise(&fold.step, &fold.acc.term(), &fold.acc.symbol, &context) else {
            refuse!("the operator of fold `{name}` is not known to be associative and commutative");
        };
        if context.floats == FloatMode::Strict && operator.rounds(&fold.acc.ty) {
            refuse!("regrouping fold `{name}` would change its rounding, which strict floats forbid");
        }
        Ok(operator)
    }

    /// The value that the operator leaves any other unchanged by. `like` has the type, and `loops`
    /// makes the loops for an array.
    pub fn neutral(&self, like: &Term, loops: &mut dyn FnMut(&rise::Nat) -> Loop) -> Term {
        self.zip(std::slice::from_ref(like), loops, &|op, parts| match (op, parts[0].ty().as_scalar()) {
            (Some(op), Some(ty)) => Term::literal(neutral(op, ty)),
            _ => parts[0].clone(),
        })
    }

    pub fn combine(&self, a: Term, b: Term, loops: &mut dyn FnMut(&rise::Nat) -> Loop) -> Term {
        self.zip(&[a, b], loops, &|op, parts| op.map_or(parts[0].clone(), |op| Term::op(op, parts)))
    }

    fn zip(
        &self,
        parts: &[Term],
        loops: &mut dyn FnMut(&rise::Nat) -> Loop,
        scalar: &dyn Fn(Option<Op>, &[Term]) -> Term,
    ) -> Term {
        let each = |project: &dyn Fn(&Term) -> Term| parts.iter().map(project).collect::<Vec<_>>();
        match (self, parts[0].ty().as_array()) {
            (Operator::Keep, _) => scalar(None, parts),
            (_, Some((n, _))) => tabulate(loops(n), |i| {
                self.zip(&each(&|part| part.at(std::slice::from_ref(&i))), loops, scalar)
            }),
            (Operator::Scalar(op), None) => scalar(Some(*op), parts),
            (Operator::Pair(operators), None) => {
                let both = [0, 1].map(|which| {
                    operators[which].zip(&each(&|part| field(which, part.clone())), loops, scalar)
                });
                pair(|which| both[which].clone())
            }
        }
    }

    fn rounds(&self, ty: &Type) -> bool {
        match (self, ty.element(ty.shape().len())) {
            (Operator::Scalar(Op::Add | Op::Mul), Some(Type::Scalar(scalar))) => scalar.is_float(),
            (Operator::Pair(operators), Some(Type::Tuple(a, b))) => {
                operators[0].rounds(a) || operators[1].rounds(b)
            }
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
}

/// The operator by which `step` comes from `current`, which is a part of the accumulator `acc`.
fn recognise(step: &Term, current: &Term, acc: &Symbol, context: &Context) -> Option<Operator> {
    let inner = |step: &Term| recognise(step, current, acc, context);
    let with = |op: Op, a: &Term, b: &Term| match (a.mentions(acc), b.mentions(acc)) {
        (true, false) => inner(a)?.agree(Operator::Scalar(op)),
        (false, true) => inner(b)?.agree(Operator::Scalar(op)),
        _ => None,
    };
    if step == current {
        return Some(Operator::Keep);
    }
    if let Some((_, value, body)) = step.as_let() {
        return if value.mentions(acc) { None } else { inner(&body) };
    }
    if let Some(fold) = Fold::open(step).filter(|fold| !fold.step.mentions(acc)) {
        return inner(&fold.init)?.agree(Operator::of(&fold, context).ok()?);
    }
    if let Some(nest) = Nest::open(step).filter(|nest| nest.layout.source_rank() <= nest.loops.len()) {
        let context = context.with(context.facts.with_loops(&nest.loops));
        let (target, _) =
            nest.layout.target(&nest.source_shape(), &nest.loops.iter().map(Loop::index).collect::<Vec<_>>());
        return recognise(&nest.body, &simplify(&current.at(&target), &context), acc, &context);
    }
    let is = |term: &Term, value: bool| term.as_literal() == Some(value.into());
    match step.as_prim()? {
        (
            Prim::Op(op @ (Op::Add | Op::Mul | Op::Min | Op::Max | Op::BitAnd | Op::BitOr | Op::BitXor)),
            [a, b],
        ) => with(*op, a, b),
        (Prim::If, [a, b, no]) if is(no, false) => with(Op::BitAnd, a, b),
        (Prim::If, [a, yes, b]) if is(yes, true) => with(Op::BitOr, a, b),
        (Prim::If, [condition, a, b]) if !condition.mentions(acc) => inner(a)?.agree(inner(b)?),
        (Prim::Pair, parts) => {
            let part = |which: usize| recognise(&parts[which], &field(which, current.clone()), acc, context);
            Some(Operator::Pair([part(0)?, part(1)?].into()))
        }
        _ => None,
    }
}

pub(crate) fn neutral(op: Op, ty: ScalarType) -> Scalar {
    match op {
        Op::Mul => Scalar::from_integer(ty, 1),
        Op::Min => Scalar::from_float(ty, f64::INFINITY),
        Op::Max => Scalar::from_float(ty, f64::NEG_INFINITY),
        Op::BitAnd => Scalar::from_integer(ty, -1),
        _ => Scalar::zero(ty),
    }
}
