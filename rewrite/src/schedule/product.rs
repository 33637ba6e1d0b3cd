//! Sums of products, which is what dot-product instructions and matrix units compute.

mod factor;
mod operands;

use rise::{FloatMode, Fold, Grouping, Op, Prim, Term, Var};

use crate::terms::is_loop;
use crate::{Context, Rewritten, refuse};
pub(super) use factor::{Shifted, as_float, as_integer, cast};
pub(super) use operands::Operands;

/// A step is not searched further once its `let`s have made it this large.
const MAX_STEP: u64 = 2000;

/// A fold whose step is `acc + x * y`, up to the rounding of the product.
pub struct Product {
    /// `x` and `y`: straight-line scalar code without the accumulator. Their type may be narrower than its.
    pub factors: [Term; 2],
}

impl Product {
    /// The factors of a fold that may be regrouped. For integers any may, since no result can show it.
    pub fn of(fold: &Fold, context: &Context) -> Rewritten<Self> {
        let (name, acc) = (fold.over.name(), &fold.acc.symbol);
        let Some(ty) = fold.acc.ty.as_scalar().filter(|_| !fold.keeps_all) else {
            refuse!("`{name}` does not sum into one number: tensorize it before loops move inside it");
        };
        if ty.is_float() && context.floats == FloatMode::Strict {
            refuse!("it would regroup the float sum `{name}`, which `--strict-float` forbids");
        }
        if ty.is_float() && fold.grouping == Grouping::Left {
            refuse!("`{name}` is a `reduceSeq` of floats, which is never regrouped");
        }
        let step = without_lets(&fold.step);
        let term = match step.as_prim() {
            Some((Prim::Op(Op::Add), [a, b])) if a.as_var() == Some(acc) => b,
            Some((Prim::Op(Op::Add), [a, b])) if b.as_var() == Some(acc) => a,
            Some((Prim::If, _)) => refuse!("the steps of `{name}` are under a condition, as after a `split`"),
            _ => refuse!("a step of `{name}` does not add one product to the accumulator"),
        };
        match factor::before_widening(term).as_prim() {
            Some((Prim::Op(Op::Mul), [x, y])) if !term.mentions(acc) && !term.contains(&is_loop) => {
                Ok(Self { factors: [x.clone(), y.clone()] })
            }
            _ => refuse!("what `{name}` adds up is not a product of two elements"),
        }
    }
}

/// The step with its operations in sight. An index from data stays named, in each operand that uses it.
fn without_lets(step: &Term) -> Term {
    fn inward(term: &Term, var: &Var, value: &Term) -> Term {
        match term.as_prim() {
            _ if !term.mentions(&var.symbol) => term.clone(),
            Some((Prim::Op(_), _)) => term.map_children(|child, _| inward(child, var, value)),
            _ => Term::let_in(var, value.clone(), term.clone()),
        }
    }
    if let Some((Prim::Op(_), _)) = step.as_prim() {
        return step.map_children(|operand, _| without_lets(operand));
    }
    match step.as_let().filter(|(var, ..)| !var.ty.holds_array() && step.size() <= MAX_STEP) {
        Some((var, value, body)) if var.ty.as_scalar().is_some() => {
            without_lets(&body.substitute(&var, value))
        }
        Some((var, value, body)) => inward(&without_lets(&body), &var, value),
        None => step.clone(),
    }
}
