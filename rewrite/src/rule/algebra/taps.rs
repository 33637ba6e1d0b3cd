//! A stencil that is written out tap by tap, as folds over a table of weights.
//!
//! ```text
//! a * x[i][j] + b * x[i][j + 1] + c * x[i + 1][j] + ...  =  Σ r, s ([[a, b], [c, ...]][r][s] * x[i + r][j + s])
//! ```

use rise::{FloatMode, Loop, Nat, Op, Prim, Scalar, Term};

use super::product::{Factor, Reduction};
use super::scope::Scope;
use super::weights::{gcd, lookup, rank_one};
use crate::labels::hinted_loop;
use crate::schedule::unclamped;
use crate::terms::index_chain;
use crate::{Context, simplify};

/// Rolls the sums whose weights have rank one, since nothing is gained for the others.
pub(super) fn roll(term: &Term, context: &Context) -> Option<Term> {
    let new = Scope::default().walk(term, &mut |part, scope| {
        let ty = part.ty().as_scalar().filter(|ty| !ty.is_float() || context.floats == FloatMode::Relaxed)?;
        matches!(part.as_prim()?.0, Prim::Op(Op::Add | Op::Sub)).then_some(())?;
        let mut summands = Vec::new();
        collect(part, Scalar::from_integer(ty, 1), &mut summands);
        let taps: Vec<Tap> =
            summands.iter().filter_map(|(term, weight)| Tap::of(term, *weight, context)).collect();
        let leaders = (0..taps.len()).filter(|at| !taps[..*at].iter().any(|tap| tap.is_beside(&taps[*at])));
        let (window, rolled) = leaders.into_iter().find_map(|at| {
            let window: Vec<&Tap> = taps.iter().filter(|tap| tap.is_beside(&taps[at])).collect();
            let rolled = (window.len() >= 4)
                .then(|| rolled(&window, &context.with(scope.facts(&context.facts))))??;
            Some((window, rolled))
        })?;
        let rest = summands.iter().filter(|(term, _)| !window.iter().any(|tap| tap.term == *term));
        let scaled = rest.map(|(term, weight)| match lookup(&[*weight], &[], &[]) {
            Some(weight) => Term::op(Op::Mul, [weight, term.clone()]),
            None => term.clone(),
        });
        Some(scaled.fold(rolled, |sum, summand| Term::op(Op::Add, [sum, summand])))
    });
    // One sum may hold the windows of several arrays.
    (!new.is_same_object(term)).then(|| roll(&new, context).unwrap_or(new))
}

/// The summands of `weight * term`, each with its weight.
fn collect(term: &Term, weight: Scalar, summands: &mut Vec<(Term, Scalar)>) {
    let negated = Op::Neg.apply(&[weight]);
    let finite = |term: &Term| term.as_literal().filter(|value| value.to_float().is_finite());
    match term.as_prim() {
        Some((Prim::Op(op @ (Op::Add | Op::Sub)), [a, b])) => {
            collect(a, weight, summands);
            collect(b, if *op == Op::Add { weight } else { negated }, summands);
        }
        Some((Prim::Op(Op::Neg), [a])) => collect(a, negated, summands),
        Some((Prim::Op(Op::Mul), [c, a] | [a, c])) if let Some(c) = finite(c) => {
            collect(a, Op::Mul.apply(&[weight, c]), summands);
        }
        Some((Prim::Op(Op::Div), [a, c]))
            if let Some(c) = finite(c).filter(|c| c.ty().is_float() && c.to_float() != 0.0) =>
        {
            collect(a, Op::Div.apply(&[weight, c]), summands);
        }
        _ => summands.push((term.clone(), weight)),
    }
}

/// A read at a constant offset from some position, perhaps cast, clamped or guarded.
struct Tap {
    term: Term,
    weight: Scalar,
    array: Term,
    indices: Vec<Nat>,
    position: Vec<Nat>,
    offsets: Vec<i64>,
    cast: Option<Op>,
    /// What stands for the read outside the array.
    fill: Option<Term>,
}

impl Tap {
    fn of(term: &Term, weight: Scalar, context: &Context) -> Option<Self> {
        let (mut read, mut cast, mut fill) = (term, None, None);
        loop {
            match read.as_prim()? {
                (Prim::Op(op @ Op::Cast(_)), [inner]) if cast.is_none() => (read, cast) = (inner, Some(*op)),
                (Prim::If, [_, inner, outside]) if outside.as_literal().is_some() => {
                    (read, fill) = (inner, Some(outside.clone()));
                }
                _ => break,
            }
        }
        let (array, indices) = index_chain(read);
        array.as_var()?;
        let free: Vec<Nat> = indices.iter().map(|index| unclamped(index, context)).collect();
        let offsets: Vec<i64> = free
            .iter()
            .map(|index| i16::try_from(index.constant_part()).ok().map(i64::from))
            .collect::<Option<_>>()?;
        let position = free.iter().zip(&offsets).map(|(index, offset)| index - *offset).collect();
        Some(Self {
            term: term.clone(),
            weight,
            array: array.clone(),
            indices,
            position,
            offsets,
            cast,
            fill,
        })
    }

    fn is_beside(&self, other: &Tap) -> bool {
        self.array == other.array && self.position == other.position && self.cast == other.cast
    }
}

/// A dimension along which the taps lie evenly spaced.
struct Axis {
    dim: usize,
    first: i64,
    step: i64,
    count: usize,
    over: Loop,
}

fn rolled(taps: &[&Tap], context: &Context) -> Option<Term> {
    let axis = |dim: usize| {
        let offsets = taps.iter().map(|tap| tap.offsets[dim]);
        let (first, last) = (offsets.clone().min()?, offsets.clone().max()?);
        let step = offsets.fold(0, |step, offset| gcd(step, (offset - first).into())) as i64;
        let count = (last - first).checked_div(step)? + 1;
        Some(Axis { dim, first, step, count: count as usize, over: hinted_loop("_", &count.into(), "r") })
    };
    let axes: Vec<Axis> = (0..taps[0].offsets.len()).filter_map(axis).collect();
    let shape: Vec<usize> = axes.iter().map(|axis| axis.count).collect();
    let count = shape.iter().try_fold(1usize, |count, length| count.checked_mul(*length))?;
    (axes.len() > 1 && count <= taps.len()).then_some(())?;
    let place = |tap: &Tap, axis: &Axis| (tap.offsets[axis.dim] - axis.first) / axis.step;
    let ty = taps[0].weight.ty();
    let mut weights = vec![Scalar::zero(ty); count];
    for tap in taps {
        let at = axes.iter().fold(0, |at, axis| at * axis.count + place(tap, axis) as usize);
        weights[at] = Op::Add.apply(&[weights[at], tap.weight]);
    }
    // A weight of zero would bring in an element, perhaps infinite, that the sum does not have.
    weights.iter().all(|weight| weight.to_float() != 0.0).then(|| rank_one(&weights, shape[0]))??;

    let is_each_tap = |general: &Term| {
        taps.iter().all(|tap| {
            let values: Vec<_> =
                axes.iter().map(|axis| (axis.over.var.symbol.clone(), place(tap, axis).into())).collect();
            simplify(&general.substitute_indices(&values), context) == simplify(&tap.term, context)
        })
    };
    let general = readings(taps, &axes).into_iter().find(is_each_tap)?;
    let loops: Vec<Loop> = axes.into_iter().map(|axis| axis.over).collect();
    let weight = lookup(&weights, &shape, &loops.iter().map(Loop::index).collect::<Vec<_>>());
    let sum = Reduction { op: Op::Add, ty, start: None, loops, factors: Vec::new() };
    Some(sum.folds(&sum.loops, None, sum.product(weight.into_iter().chain([general]).map(Factor::of))))
}

/// The ways in which every tap could be one term: as it is, with clamps, or with guards.
fn readings(taps: &[&Tap], axes: &[Axis]) -> Vec<Term> {
    let (model, shape) = (taps[0], taps[0].array.ty().shape());
    let index = |axis: &Axis| &model.position[axis.dim] + axis.over.index() * axis.step + axis.first;
    let read = |clamps: bool| {
        let mut indices = model.indices.clone();
        for axis in axes {
            indices[axis.dim] = if clamps { index(axis).clamp_below(&shape[axis.dim]) } else { index(axis) };
        }
        model.array.at(&indices)
    };
    let mut readings = vec![read(false), read(true)];
    if let Some(fill) =
        taps.iter().find_map(|tap| tap.fill.as_ref()).filter(|fill| fill.ty() == read(false).ty())
    {
        let guarded = |inner: Term, axis: &Axis| {
            Term::if_else(
                Term::guard(&[index(axis), &shape[axis.dim] - 1 - index(axis)]),
                inner,
                fill.clone(),
            )
        };
        readings.extend([axes.iter().rfold(read(false), guarded), axes.iter().fold(read(false), guarded)]);
    }
    readings.into_iter().map(|read| model.cast.map_or(read.clone(), |cast| Term::op(cast, [read]))).collect()
}
