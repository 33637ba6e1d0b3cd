//! Constant folding, and identities of scalar operations.

use rise::{FloatMode, Op, Prim, Scalar, Term};

/// A simpler form of the operation, if there is one.
pub(super) fn operation(op: Op, args: &[Term], floats: FloatMode) -> Option<Term> {
    let known: Vec<Option<Scalar>> = args.iter().map(literal).collect();
    if let Some(values) = known.iter().copied().collect::<Option<Vec<_>>>() {
        return Some(Term::literal(op.apply(&values)));
    }
    let ty = args[0].ty().as_scalar()?;
    if op == Op::Cast(ty) {
        return Some(args[0].clone());
    }
    let exact = !ty.is_float() || floats == FloatMode::Relaxed;
    let (constant, other) = match (known.as_slice(), op) {
        ([_, Some(constant)], _) => (*constant, &args[0]),
        ([Some(constant), _], Op::Add | Op::Mul | Op::Min | Op::Max) => (*constant, &args[1]),
        _ => return None,
    };
    let value = constant.to_float();
    match op {
        Op::Add | Op::Sub if exact && value == 0.0 => Some(other.clone()),
        Op::Mul if exact && value == 0.0 => Some(Term::literal(constant)),
        Op::Mul | Op::Div if value == 1.0 => Some(other.clone()),
        Op::Min if value == f64::INFINITY => Some(other.clone()),
        Op::Max if value == f64::NEG_INFINITY => Some(other.clone()),
        _ => None,
    }
}

/// `if condition then a else b`, as `min` or `max` where it spells one on integers.
pub(super) fn choice(condition: &Term, a: Term, b: Term) -> Term {
    if let Some((Prim::Op(test @ (Op::Lt | Op::Le | Op::Gt | Op::Ge)), [x, y])) = condition.as_prim()
        && a.ty().as_scalar().is_some_and(|ty| ty.is_integer())
        && ((*x == a && *y == b) || (*x == b && *y == a))
    {
        let is_min = matches!(test, Op::Lt | Op::Le) == (*x == a);
        return Term::op(if is_min { Op::Min } else { Op::Max }, [a, b]);
    }
    if a == b { a } else { Term::if_else(condition.clone(), a, b) }
}

fn literal(term: &Term) -> Option<Scalar> {
    term.as_literal().or_else(|| term.as_nat()?.as_constant().map(Scalar::from))
}
