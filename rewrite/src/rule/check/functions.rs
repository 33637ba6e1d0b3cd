//! Random functions that obey no law: each result depends on every part of every argument, and on
//! the order of the parts.

use rand::{Rng, RngExt};
use rise::{Grouping, Nat, Op, Prim, Scalar, ScalarType, Term, Type, Var};

use crate::terms::{bind, field};

/// An odd number whose bits look random: 2^64 over the golden ratio.
const MULTIPLIER: i64 = 0x9e37_79b9_7f4a_7c15_u64.cast_signed();
/// A coarse hash sees floats in steps of one over this. No round number lies on a step.
const STEPS_PER_UNIT: f64 = 1021.3719;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// A short polynomial, where the types allow one.
    Plain,
    Hash,
    /// A hash that does not see how a float was rounded.
    CoarseHash,
}

/// A closed function of this type, unless it takes a function.
pub(super) fn random(ty: &Type, style: Style, rng: &mut impl Rng) -> Option<Term> {
    let (mut params, mut result) = (Vec::new(), ty);
    while let Some((param, rest)) = result.as_function() {
        params.push(Var::fresh(char::from(b'a' + (params.len() % 26) as u8).to_string(), param.clone()));
        result = rest;
    }
    let integer = result.as_scalar().filter(|scalar| scalar.is_integer());
    let body = match integer.filter(|_| style == Style::Plain && params.iter().all(|p| p.ty == *result)) {
        Some(scalar) => polynomial(&params, scalar, rng),
        None => {
            let start = Term::literal(rng.random::<i64>());
            let hash = params.iter().try_fold(start, |hash, param| digest(hash, param.term(), style))?;
            let var = Var::fresh("_hash", Type::I64);
            Term::let_in(&var, hash, value(&var.term(), result)?)
        }
    };
    Some(params.iter().rfold(body, |body, param| Term::lambda(param, body)))
}

/// Such as `a * 3 + b * 4 + 7`.
fn polynomial(params: &[Var], ty: ScalarType, rng: &mut impl Rng) -> Term {
    let number = |value: i128| Term::literal(Scalar::from_integer(ty, value));
    let factors = rng.random_range(2..6)..;
    let products = params.iter().zip(factors).map(|(param, k)| Term::op(Op::Mul, [param.term(), number(k)]));
    let last = number(rng.random_range(1..10));
    products.chain([last.clone()]).reduce(|sum, next| Term::op(Op::Add, [sum, next])).unwrap_or(last)
}

/// `hash` with all of `data` mixed in.
fn digest(hash: Term, data: Term, style: Style) -> Option<Term> {
    let cast = |to, data| Term::op(Op::Cast(to), [data]);
    Some(match data.ty().clone() {
        Type::Scalar(scalar) if scalar.is_float() => {
            let wide = cast(ScalarType::F64, data.clone());
            let scale = Term::literal(Scalar::from_float(ScalarType::F64, STEPS_PER_UNIT));
            let bits = match style {
                Style::CoarseHash => cast(ScalarType::I64, Term::op(Op::Mul, [wide, scale])),
                _ => Term::op(Op::Bitcast(ScalarType::I64), [wide]),
            };
            let is_nan = Term::op(Op::Ne, [data.clone(), data]);
            mixed(hash, Term::if_else(is_nan, Term::literal(MULTIPLIER), bits))
        }
        Type::Scalar(_) | Type::Idx(_) => mixed(hash, cast(ScalarType::I64, data)),
        Type::Tuple(..) => digest(digest(hash, field(0, data.clone()), style)?, field(1, data), style)?,
        Type::Array(_, element) | Type::Vec(_, element) => {
            let (so_far, next) = (Var::fresh("_hash", Type::I64), Var::fresh("_x", (*element).clone()));
            let step = Term::lambda(&so_far, Term::lambda(&next, digest(so_far.term(), next.term(), style)?));
            Term::prim(Prim::Reduce(Grouping::Left), [step, hash, data])
        }
        Type::Fragment(..) | Type::Function(..) | Type::Var(_) => return None,
    })
}

fn mixed(hash: Term, word: Term) -> Term {
    let product = Term::op(Op::Mul, [Term::op(Op::Add, [hash, word]), Term::literal(MULTIPLIER)]);
    bind("_hash", product, |hash| {
        let high = Term::op(Op::Shr, [Term::op(Op::Cast(ScalarType::U64), [hash.clone()]), shift(29)]);
        Term::op(Op::BitXor, [hash, Term::op(Op::Cast(ScalarType::I64), [high])])
    })
}

fn shift(bits: i128) -> Term {
    Term::literal(Scalar::from_integer(ScalarType::U64, bits))
}

/// A value of this type, all of which depends on `hash`. Floats lie between -2 and 2.
fn value(hash: &Term, ty: &Type) -> Option<Term> {
    let with = |op, operand: Term| Term::op(op, [hash.clone(), operand]);
    let part = |salt: Term, ty: &Type| {
        let var = Var::fresh("_hash", Type::I64);
        Some(Term::let_in(&var, mixed(hash.clone(), salt), value(&var.term(), ty)?))
    };
    let generate = |n: &Nat, element: &Type| {
        let i = Var::fresh("_i", Type::Idx(n.clone()));
        let each = Term::lambda(&i, part(Term::op(Op::Cast(ScalarType::I64), [i.term()]), element)?);
        Some(Term::prim(Prim::Generate(n.clone()), [each]))
    };
    Some(match ty {
        Type::Scalar(ScalarType::Bool) => with(Op::Lt, Term::literal(0)),
        Type::Scalar(scalar) if scalar.is_float() => {
            let scale = Term::literal(Scalar::from_float(ScalarType::F64, 0.5f64.powi(62)));
            let wide = Term::op(Op::Mul, [Term::op(Op::Cast(ScalarType::F64), [hash.clone()]), scale]);
            Term::op(Op::Cast(*scalar), [wide])
        }
        Type::Scalar(scalar) => Term::op(Op::Cast(*scalar), [hash.clone()]),
        Type::Idx(n) => {
            Term::prim(Prim::ClampIdx(n.clone()), [Term::op(Op::Abs, [with(Op::Rem, Term::nat(n))])])
        }
        Type::Tuple(a, b) => Term::prim(Prim::Pair, [part(Term::literal(1), a)?, part(Term::literal(2), b)?]),
        Type::Array(n, element) => generate(n, element)?,
        Type::Fragment(role, tile) => {
            Term::prim(Prim::Fragment(rise::FragmentOp::Load(*role)), [part(Term::literal(1), tile)?])
        }
        Type::Vec(n, lane) => Term::prim(Prim::AsVector(n.clone()), [generate(n, lane)?]).at(&[0.into()]),
        Type::Function(..) | Type::Var(_) => return None,
    })
}
