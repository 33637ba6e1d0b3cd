//! Tells a change of rounding from a mistake, by running both sides again with every float an `f64`.
//! Rounding errors all but vanish there, and a mistake stays.

use rise::{Node, Op, Prim, RuleDef, Scalar, ScalarType, Tensor, Term, Type, Var};

use super::Checker;
use super::functions::Style;
use super::instance::{Choice, Instance};
use super::values::{Draw, Range};
use crate::rule::walk::{holds_floats, subterms};

/// Whether sides whose results differ on `inputs` differ only as relaxed floats allow.
pub(super) fn only_rounding_differs(
    checker: &mut Checker,
    instance: &Instance,
    inputs: &[Tensor],
    draw: &Draw,
) -> bool {
    let rule = checker.rule;
    let has =
        |side: &Term, test: fn(&Op) -> bool| side.contains(&|prim| matches!(prim, Prim::Op(op) if test(op)));
    let reads_bits =
        [&rule.left, &rule.right].iter().any(|side| has(side, |op| matches!(op, Op::Bitcast(_))));
    if reads_bits || !computes_with_floats(rule, &instance.choice) {
        return false;
    }
    // Regrouping may move an overflow, and a hash turns any of the NaNs that it may change into a number.
    let has_functions = !instance.functions.is_empty();
    if draw.range == Range::Extreme || (draw.range == Range::Special && has_functions) {
        return true;
    }

    let wide = instance.wide.get_or_init(|| {
        let types = instance.choice.types.iter().map(|(var, ty)| (var.clone(), wide_type(ty))).collect();
        let choice = Choice { types, style: Style::CoarseHash, ..instance.choice.clone() };
        Instance::new(&wide_rule(rule), choice).ok().map(|wide| wide.sides)
    });
    let Some(wide) = wide else { return false };
    let Some(inputs) = inputs.iter().map(wide_tensor).collect::<Option<Vec<_>>>() else { return false };
    let Some((left, Ok(right))) = checker.run(wide, &inputs) else { return false };

    // A sum that cancels has an error in proportion to its terms, and those are in proportion to the inputs.
    let constants = || draw.literals.iter().copied().filter(|x| x.ty().is_float() && x.to_float() != 0.0);
    let weight = Some(largest(constants())).filter(|weight| *weight > 0.0).unwrap_or(1.0).min(1.0);
    let input_scale = largest(inputs.iter().flat_map(Tensor::scalars)).max(f64::from(has_functions)) * weight;
    let precision =
        constants().map(|constant| precision(constant.ty())).fold(precision(ScalarType::F64), f64::max);
    let may_overflow = has(&rule.left, |op| matches!(op, Op::Exp | Op::Pow));
    left.iter().zip(&right).all(|(left, right)| {
        let margin = precision * largest(left.scalars()).max(input_scale);
        left.scalars().zip(right.scalars()).all(|(a, b)| match (a.to_float(), b.to_float()) {
            _ if !a.ty().is_float() => a == b,
            (x, y) if x.is_finite() => (x - y).abs() <= margin,
            // A sum of infinities is NaN or an infinity, depending on how it is grouped.
            (x, y) if !y.is_finite() => x == y || x.is_nan() || y.is_nan(),
            (x, _) => {
                (draw.range == Range::Special && x.is_nan()) || (draw.range != Range::Small && may_overflow)
            }
        })
    })
}

/// How far apart rounded constants of this type can take two results, relative to their size.
fn precision(ty: ScalarType) -> f64 {
    match ty {
        ScalarType::BF16 => 2e-2,
        ScalarType::F16 => 3e-3,
        ScalarType::F32 => 2e-6,
        _ => 1e-10,
    }
}

/// The largest magnitude of a finite float, or zero.
fn largest(values: impl Iterator<Item = Scalar>) -> f64 {
    let magnitudes = values.filter(|x| x.ty().is_float()).map(|x| x.to_float().abs());
    magnitudes.filter(|x| x.is_finite()).fold(0.0, f64::max)
}

fn computes_with_floats(rule: &RuleDef, choice: &Choice) -> bool {
    let is_float =
        |term: &Term| holds_floats(&term.ty().map(&Clone::clone, &|var| choice.types.get(var).cloned()));
    [&rule.left, &rule.right].into_iter().flat_map(subterms).any(|part| {
        matches!(part.as_prim(), Some((Prim::Op(_), [operand, ..])) if is_float(operand) || is_float(&part))
    })
}

fn wide_rule(rule: &RuleDef) -> RuleDef {
    let params = rule.params.iter().map(wide_var).collect();
    RuleDef { params, left: wide_term(&rule.left), right: wide_term(&rule.right), ..rule.clone() }
}

fn wide_term(term: &Term) -> Term {
    if let Some((var, body)) = term.open() {
        return Term::lambda(&wide_var(&var), wide_term(&body));
    }
    match term.node() {
        Node::Var(symbol) => wide_var(&Var { symbol: symbol.clone(), ty: term.ty().clone() }).term(),
        Node::Literal(value) => Term::literal(value.cast(wide(value.ty()))),
        Node::Prim(Prim::Op(Op::Cast(to)), args) => Term::op(Op::Cast(wide(*to)), [wide_term(&args[0])]),
        Node::Prim(prim, args) => Term::prim(prim.clone(), args.iter().map(wide_term).collect::<Vec<_>>()),
        _ => term.clone(),
    }
}

fn wide_var(var: &Var) -> Var {
    Var { symbol: var.symbol.clone(), ty: wide_type(&var.ty) }
}

fn wide_type(ty: &Type) -> Type {
    match ty {
        Type::Scalar(scalar) => wide(*scalar).into(),
        Type::Array(n, element) => Type::array(n, wide_type(element)),
        Type::Vec(n, lane) => Type::Vec(n.clone(), wide_type(lane).into()),
        Type::Tuple(a, b) => Type::tuple(wide_type(a), wide_type(b)),
        Type::Function(a, b) => Type::function(wide_type(a), wide_type(b)),
        Type::Fragment(role, tile) => Type::Fragment(*role, wide_type(tile).into()),
        Type::Idx(_) | Type::Var(_) => ty.clone(),
    }
}

fn wide_tensor(tensor: &Tensor) -> Option<Tensor> {
    let mut new = Tensor::zeros(wide(tensor.element()), tensor.shape().to_vec())?;
    tensor.scalars().enumerate().for_each(|(position, x)| new.set(position, x.cast(wide(x.ty()))));
    Some(new)
}

fn wide(ty: ScalarType) -> ScalarType {
    if ty.is_float() { ScalarType::F64 } else { ty }
}
