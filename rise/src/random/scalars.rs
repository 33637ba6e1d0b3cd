//! Random arithmetic whose result every strict implementation must get bit for bit.

use super::generator::Generator;
use crate::{Op, Prim, Scalar, ScalarType, Term, Type};

impl Generator {
    pub fn literal(&mut self, ty: ScalarType) -> Term {
        let (least, greatest) = if ty.is_float() { (0, 0) } else { ty.range() };
        Term::literal(match (ty.is_float(), self.chance(0.9)) {
            (true, true) => {
                Scalar::from_float(ty, self.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 0.1, -2.5, 3.0, 100.0]))
            }
            (true, false) => {
                Scalar::from_float(ty, self.pick(&[-0.0, 1e-6, 1e10, f64::INFINITY, -f64::INFINITY]))
            }
            (false, true) => Scalar::from_integer(ty, self.pick(&[0, 0, 1, 1, 2, 3, 7, 8, 33, -1, -5])),
            (false, false) => Scalar::from_integer(ty, self.pick(&[least, greatest])),
        })
    }

    /// An operation on scalars, or on the lanes of vectors.
    pub fn operation(&mut self, ty: &Type) -> Option<Term> {
        let result = lane(ty)?;
        if *ty == Type::BOOL && self.chance(0.2) {
            let (a, b) = (self.term(ty), self.term(ty));
            return Some(match self.chance(0.5) {
                true => Term::if_else(a, b, Term::literal(false)),
                false => Term::if_else(a, Term::literal(true), b),
            });
        }
        let (op, operand) = loop {
            let op = match self.below(10) {
                0 => Op::Cast(result),
                1 if self.chance(0.5) => Op::Bitcast(result),
                _ => self.pick(&Op::PLAIN),
            };
            let is_conversion = matches!(op, Op::Cast(_) | Op::Bitcast(_));
            let operand = match op.is_comparison() {
                true => self.scalar_type(),
                false if is_conversion => self.any_scalar_type(),
                false => result,
            };
            if op.result_type(operand) == Some(result) && !op.is_transcendental() {
                break (op, operand);
            }
        };
        let operand_type = match ty {
            Type::Vec(lanes, _) => Type::Vec(lanes.clone(), Type::from(operand).into()),
            _ => operand.into(),
        };
        let mut args: Vec<Term> = (0..op.arity()).map(|_| self.term(&operand_type)).collect();
        match op {
            // The bits of a NaN are unspecified, and a vector has no way to leave one out.
            Op::Bitcast(_) if operand.is_float() && ty.as_scalar().is_none() => return None,
            Op::Bitcast(_) if operand.is_float() => {
                args[0] = self.within(args[0].clone(), operand, f64::INFINITY)
            }
            // A NaN would hide whatever else is wrong with the values that it reaches.
            Op::Sqrt if self.chance(0.8) => args[0] = Term::op(Op::Abs, [args[0].clone()]),
            _ => {}
        }
        Some(Term::op(op, args))
    }

    /// A condition that, unlike a literal, can go either way.
    pub fn test(&mut self) -> Term {
        let comparison = self.pick(&[Op::Eq, Op::Ne, Op::Lt, Op::Lt, Op::Le, Op::Gt, Op::Ge]);
        let test = match self.scalar_type() {
            scalar if scalar == ScalarType::Bool || self.chance(0.3) => self.term(&Type::BOOL),
            scalar => Term::op(comparison, [self.term(&scalar.into()), self.leaf(&scalar.into())]),
        };
        if self.chance(0.15) { Term::op(Op::Not, [test]) } else { test }
    }

    /// A binary operation on scalars or vectors of type `ty`, mostly one that is associative.
    pub fn combining_op(&mut self, ty: &Type) -> Op {
        use Op::*;
        match lane(ty) {
            Some(ScalarType::Bool) => self.pick(&[BitXor, BitXor, BitAnd, BitOr, Eq]),
            Some(scalar) if scalar.is_float() => self.pick(&[Add, Add, Add, Add, Sub, Mul, Mul, Min, Max]),
            _ => {
                self.pick(&[Add, Add, Add, Add, Add, Sub, Sub, Mul, Min, Max, BitXor, BitXor, BitOr, BitAnd])
            }
        }
    }

    /// A transcendental function mapped over moderate arguments, for use as an output.
    pub fn transcendental(&mut self) -> Term {
        use ScalarType::*;
        let ops: Vec<Op> = Op::PLAIN.into_iter().filter(|op| op.is_transcendental()).collect();
        let (op, scalar) = (self.pick(&ops), self.pick(&[F32, F32, F32, F64, F64, F16, BF16]));
        let length = self.length();
        let xs = self.deeper(|g| g.term(&Type::array(&length, scalar.into())));
        self.map_over(xs, &length, |g, x| {
            let x = g.within(x, scalar, 3.0);
            let positive = Term::op(Op::Add, [Term::op(Op::Abs, [x.clone()]), float(scalar, 0.25)]);
            match op {
                Op::Log => Term::op(op, [positive]),
                Op::Pow => Term::op(op, [positive, x]),
                _ => Term::op(op, [x]),
            }
        })
    }

    pub fn vector(&mut self, ty: &Type) -> Option<Term> {
        let Type::Vec(lanes, element) = ty else { return None };
        Some(match self.chance(0.5) {
            true => Term::prim(Prim::VectorFromScalar(lanes.clone()), [self.term(element)]),
            false => {
                let scalars = self.term(&Type::Array(lanes * 2, element.clone()));
                Term::prim(Prim::AsVector(lanes.clone()), [scalars]).at(&[self.pick(&[0, 1]).into()])
            }
        })
    }

    /// `x` if its magnitude is at most `limit`, which that of a NaN is not, and otherwise a constant.
    fn within(&mut self, x: Term, ty: ScalarType, limit: f64) -> Term {
        self.bind(x, |_, x| {
            let is_within = Term::op(Op::Le, [Term::op(Op::Abs, [x.clone()]), float(ty, limit)]);
            Term::if_else(is_within, x, float(ty, 0.75))
        })
    }
}

fn float(ty: ScalarType, value: f64) -> Term {
    Term::literal(Scalar::from_float(ty, value))
}

fn lane(ty: &Type) -> Option<ScalarType> {
    if let Type::Vec(_, element) = ty { element.as_scalar() } else { ty.as_scalar() }
}
