//! Random operators that folds can regroup: selections, and those that are truly declared associative.

use super::generator::Generator;
use super::terms::{first, second};
use crate::{Laws, Op, Prim, Term, Type};

impl Generator {
    /// `a` and `b`, which have the same type, under a declared operator.
    pub fn declared(&mut self, a: Term, b: Term) -> Term {
        let (ty, mut commutes) = (a.ty().clone(), true);
        let f = self.lambda2((&ty, &ty), &1.into(), |g, a, b| g.associative(a, b, &mut commutes));
        let laws = if commutes { Laws::AssociativeCommutative } else { Laws::Associative };
        Term::prim(Prim::Combine(laws), [f, a, b])
    }

    /// Whichever of `a` and `b` has the better first scalar, if they have one that can be ordered.
    pub fn selection(&mut self, a: Term, b: Term) -> Term {
        let keys = [&a, &b].map(leftmost);
        if keys[0].ty().as_scalar().is_none() || *keys[0].ty() == Type::BOOL {
            return self.combine(a, b);
        }
        let test = Term::op(self.pick(&[Op::Lt, Op::Gt, Op::Le, Op::Ge]), keys);
        if self.chance(0.5) { Term::if_else(test, a, b) } else { Term::if_else(test, b, a) }
    }

    /// Clears `commutes` if the operands of what it draws cannot change places.
    fn associative(&mut self, a: Term, b: Term, commutes: &mut bool) -> Term {
        let is_integer = |ty: &Type| ty.as_scalar().is_some_and(|scalar| scalar.is_integer());
        let op = |op, a: &Term, b: &Term| Term::op(op, [a.clone(), b.clone()]);
        match a.ty().clone() {
            // One less than the product of the operands' successors.
            ty if is_integer(&ty) && self.chance(0.7) => {
                op(Op::Add, &op(Op::Add, &a, &b), &op(Op::Mul, &a, &b))
            }
            // Two functions `x * scale + shift`, one after the other.
            Type::Tuple(scale, shift) if scale == shift && is_integer(&scale) && self.chance(0.7) => {
                *commutes = false;
                let shift = op(Op::Add, &op(Op::Mul, &second(&a), &first(&b)), &second(&b));
                Term::prim(Prim::Pair, [op(Op::Mul, &first(&a), &first(&b)), shift])
            }
            Type::Tuple(..) => Term::prim(
                Prim::Pair,
                [first, second].map(|half| self.associative(half(&a), half(&b), commutes)),
            ),
            Type::Array(n, _) if self.affords(a.ty()) => {
                let pairs = Term::prim(Prim::Zip, [a, b]);
                self.map_over(pairs, &n, |g, pair| g.associative(first(&pair), second(&pair), commutes))
            }
            _ => {
                *commutes = false;
                self.pick(&[a, b])
            }
        }
    }
}

/// The first component of a tuple that is no tuple itself.
fn leftmost(whole: &Term) -> Term {
    if whole.ty().as_tuple().is_some() { leftmost(&first(whole)) } else { whole.clone() }
}
