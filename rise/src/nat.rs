//! Sizes and index expressions, as polynomials in canonical form.

mod facts;
mod print;
mod simplify;
mod witness;

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::sync::Arc;

use crate::Symbol;
pub use facts::Facts;

/// An integer expression over variables that are never negative.
///
/// A size mentions only size variables. An index expression may also mention variables of type
/// `Idx[n]`. `/` floors, `%` takes the divisor's sign, `x / 0` is 0 and `x % 0` is `x`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Nat(Arc<[Summand]>);

/// A coefficient other than zero times a product of atoms, largest atom first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Summand {
    pub factors: Vec<Atom>,
    pub coefficient: i128,
}

/// What a polynomial cannot express.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Var(Symbol),
    Binary(NatOp, Nat, Nat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NatOp {
    Div,
    Mod,
    Min,
    Max,
}

impl Nat {
    pub fn var(symbol: &Symbol) -> Self {
        Atom::Var(symbol.clone()).into()
    }

    pub fn binary(op: NatOp, a: &Nat, b: &Nat) -> Self {
        match op {
            NatOp::Div | NatOp::Mod => a.divide(op, b),
            NatOp::Min | NatOp::Max => match (a - b).wide_constant() {
                Some(gap) => if (gap <= 0) == (op == NatOp::Min) { a } else { b }.clone(),
                None if a < b => Atom::Binary(op, b.clone(), a.clone()).into(),
                None => Atom::Binary(op, a.clone(), b.clone()).into(),
            },
        }
    }

    pub fn least(&self, other: &Nat) -> Self {
        Self::binary(NatOp::Min, self, other)
    }

    pub fn greatest(&self, other: &Nat) -> Self {
        Self::binary(NatOp::Max, self, other)
    }

    pub fn div_ceil(&self, divisor: &Nat) -> Self {
        (self + divisor - 1) / divisor
    }

    /// The nearest of `0..extent`, for an extent of at least one.
    pub fn clamp_below(&self, extent: &Nat) -> Self {
        self.least(&(extent - 1)).greatest(&0.into())
    }

    /// Highest degree first; a constant comes last.
    pub fn summands(&self) -> &[Summand] {
        &self.0
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.wide_constant()?.try_into().ok()
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        match &*self.0 {
            [Summand { factors, coefficient: 1 }] if factors.len() == 1 => factors.first(),
            _ => None,
        }
    }

    pub fn as_var(&self) -> Option<&Symbol> {
        match self.as_atom()? {
            Atom::Var(symbol) => Some(symbol),
            Atom::Binary(..) => None,
        }
    }

    pub fn is(&self, value: i64) -> bool {
        self.as_constant() == Some(value)
    }

    /// Calls `visit` on every atom, the nested ones too.
    pub fn for_each_atom(&self, visit: &mut impl FnMut(&Atom)) {
        for atom in self.atoms() {
            visit(atom);
            if let Atom::Binary(_, a, b) = atom {
                a.for_each_atom(visit);
                b.for_each_atom(visit);
            }
        }
    }

    /// The variables, oldest first.
    pub fn vars(&self) -> Vec<Symbol> {
        let mut found = Vec::new();
        self.for_each_atom(&mut |atom| {
            if let Atom::Var(symbol) = atom {
                found.push(symbol.clone());
            }
        });
        found.sort();
        found.dedup();
        found
    }

    pub fn mentions(&self, symbol: &Symbol) -> bool {
        self.atoms().any(|atom| atom.mentions(symbol))
    }

    /// The number of operators and leaves.
    pub fn complexity(&self) -> usize {
        let mut count = self.0.len();
        for atom in self.atoms() {
            count += match atom {
                Atom::Var(_) => 1,
                Atom::Binary(_, a, b) => 1 + a.complexity() + b.complexity(),
            };
        }
        count
    }

    /// Replaces, all at once, each variable for which `value` has an answer.
    pub fn substitute(&self, value: &impl Fn(&Symbol) -> Option<Nat>) -> Self {
        self.map_atoms(&mut |atom| match atom {
            Atom::Var(symbol) => value(symbol),
            Atom::Binary(op, a, b) => {
                let (x, y) = (a.substitute(value), b.substitute(value));
                (!Arc::ptr_eq(&x.0, &a.0) || !Arc::ptr_eq(&y.0, &b.0)).then(|| Nat::binary(*op, &x, &y))
            }
        })
    }

    pub fn with(&self, symbol: &Symbol, value: &Nat) -> Self {
        self.substitute(&|other| (other == symbol).then(|| value.clone()))
    }

    /// Replaces each outermost atom for which `replace` has an answer.
    pub fn map_atoms(&self, replace: &mut impl FnMut(&Atom) -> Option<Nat>) -> Self {
        let replaced: Vec<Option<Nat>> = self.atoms().map(replace).collect();
        if replaced.iter().all(Option::is_none) {
            return self.clone();
        }
        let mut replaced = replaced.into_iter();
        let mut summands = Vec::new();
        for summand in self.summands() {
            let (mut kept, mut values) = (Vec::new(), Vec::new());
            for (atom, value) in summand.factors.iter().zip(&mut replaced) {
                match value {
                    Some(value) => values.push(value),
                    None => kept.push(atom.clone()),
                }
            }
            let start = vec![Summand { factors: kept, coefficient: summand.coefficient }];
            summands.extend(values.iter().fold(start, |so_far, value| products(&so_far, &value.0)));
        }
        Self::from_summands(summands)
    }

    /// The value, or `None` if a variable has none or 64 bits overflow.
    pub fn evaluate(&self, value: &impl Fn(&Symbol) -> Option<i64>) -> Option<i64> {
        self.summands().iter().try_fold(0i64, |sum, summand| {
            let mut product = i64::try_from(summand.coefficient).ok()?;
            for atom in &summand.factors {
                product = product.checked_mul(match atom {
                    Atom::Var(symbol) => value(symbol)?,
                    Atom::Binary(op, a, b) => {
                        op.apply(a.evaluate(value)?.into(), b.evaluate(value)?.into()).try_into().ok()?
                    }
                })?;
            }
            sum.checked_add(product)
        })
    }

    /// `(c, r)` such that this is `c * symbol + r`, if neither mentions `symbol`.
    pub fn linear_in(&self, symbol: &Symbol) -> Option<(Nat, Nat)> {
        let (coefficient, rest) = self.factor_out(&Atom::Var(symbol.clone()));
        (!coefficient.mentions(symbol) && !rest.mentions(symbol)).then_some((coefficient, rest))
    }

    /// `(q, r)` such that this is `q * divisor + r`, with as much in `q` as divides exactly.
    pub fn long_division(&self, divisor: &Nat) -> (Nat, Nat) {
        let (mut quotient, mut rest) = (Nat::from(0), self.clone());
        let Some(lead) = divisor.0.first() else { return (quotient, rest) };
        while let Some(part) = rest.0.iter().find_map(|summand| summand.over(lead)) {
            let part = Self::from_summands(vec![part]);
            rest = rest - &part * divisor;
            quotient = quotient + part;
        }
        (quotient, rest)
    }

    /// This divided by `divisor`, if the polynomials divide with nothing left.
    pub fn exact_div(&self, divisor: &Nat) -> Option<Nat> {
        let (quotient, rest) = self.long_division(divisor);
        (rest.is(0) && !divisor.is(0)).then_some(quotient)
    }

    /// The summand that has no factors.
    pub fn constant_part(&self) -> i128 {
        self.0.last().filter(|last| last.factors.is_empty()).map_or(0, |last| last.coefficient)
    }

    pub fn from_summands(mut summands: Vec<Summand>) -> Self {
        summands.sort_by(|a, b| b.graded_order(a));
        summands.dedup_by(|next, kept| {
            let alike = next.factors == kept.factors;
            if alike && overflowed(next.coefficient) {
                kept.coefficient = next.coefficient;
            } else if alike && !overflowed(kept.coefficient) {
                kept.coefficient = kept.coefficient.saturating_add(next.coefficient);
            }
            alike
        });
        summands.retain(|summand| summand.coefficient != 0);
        Self(summands.into())
    }

    fn wide(value: i128) -> Self {
        Self::from_summands(vec![Summand { factors: Vec::new(), coefficient: value }])
    }

    fn wide_constant(&self) -> Option<i128> {
        let is_constant = self.0.first().is_none_or(|first| first.factors.is_empty());
        is_constant.then(|| self.constant_part()).filter(|value| !overflowed(*value))
    }

    fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.0.iter().flat_map(|summand| &summand.factors)
    }

    /// `(c, r)` such that this is `c * atom + r`, and no summand of `r` has `atom` as a factor.
    fn factor_out(&self, atom: &Atom) -> (Nat, Nat) {
        let unit = Summand { factors: vec![atom.clone()], coefficient: 1 };
        let (mut with, mut without) = (Vec::new(), Vec::new());
        for summand in self.summands() {
            match summand.over(&unit) {
                Some(cofactor) => with.push(cofactor),
                None => without.push(summand.clone()),
            }
        }
        (Self::from_summands(with), Self::from_summands(without))
    }

    /// The greatest common divisor of the coefficients, the constant aside.
    fn content(&self) -> i128 {
        self.0.iter().filter(|summand| !summand.factors.is_empty()).fold(0, |g, s| gcd(g, s.coefficient))
    }

    /// The floor of this over a positive divisor of its content.
    fn shrink(&self, divisor: i128) -> Self {
        let shrunk = |s: &Summand| Summand { coefficient: s.coefficient.div_euclid(divisor), ..s.clone() };
        Self::from_summands(self.0.iter().map(shrunk).collect())
    }

    fn divide(&self, op: NatOp, divisor: &Nat) -> Self {
        if self.0.iter().any(|summand| overflowed(summand.coefficient)) {
            return Atom::Binary(op, self.clone(), divisor.clone()).into();
        }
        let d = match (self.wide_constant(), divisor.wide_constant()) {
            (Some(a), Some(b)) => return Self::wide(op.apply(a, b)),
            (Some(0), _) => return 0.into(),
            (_, Some(0)) => return if op == NatOp::Div { 0.into() } else { self.clone() },
            (_, Some(d)) if d > 0 => d,
            _ => return Atom::Binary(op, self.clone(), divisor.clone()).into(),
        };
        let (whole, rest) = self.long_division(divisor);
        let carry = rest.constant_part().div_euclid(d);
        let (whole, rest) = (whole + Self::wide(carry), rest - Self::wide(carry * d));
        let common = gcd(rest.content(), d);
        let (small, d) = (rest.shrink(common), Self::wide(d / common));
        let reduced = match (op, small.as_atom()) {
            _ if d.is(1) => 0.into(),
            (NatOp::Div, Some(Atom::Binary(NatOp::Div, x, e))) if e.wide_constant() > Some(0) => x / (e * d),
            (NatOp::Mod, Some(Atom::Binary(NatOp::Mod, x, e)))
                if e.wide_constant() > Some(0) && e.exact_div(&d).is_some() =>
            {
                x % d
            }
            _ => Atom::Binary(op, small, d).into(),
        };
        match op {
            NatOp::Div => whole + reduced,
            _ => reduced * Self::wide(common) + Self::wide(rest.constant_part() % common),
        }
    }
}

impl Summand {
    fn graded_order(&self, other: &Self) -> Ordering {
        (self.factors.len(), &self.factors).cmp(&(other.factors.len(), &other.factors))
    }

    fn over(&self, divisor: &Summand) -> Option<Summand> {
        if overflowed(self.coefficient) || self.coefficient.checked_rem(divisor.coefficient)? != 0 {
            return None;
        }
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.iter().position(|other| other == factor)?);
        }
        Some(Summand { factors, coefficient: self.coefficient / divisor.coefficient })
    }
}

impl Atom {
    pub fn mentions(&self, symbol: &Symbol) -> bool {
        match self {
            Atom::Var(own) => own == symbol,
            Atom::Binary(_, a, b) => a.mentions(symbol) || b.mentions(symbol),
        }
    }
}

impl NatOp {
    fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            NatOp::Div if b == 0 => 0,
            NatOp::Div if b < 0 => a.saturating_neg().div_euclid(b.saturating_neg()),
            NatOp::Div => a.div_euclid(b),
            NatOp::Mod => a.saturating_sub(b.saturating_mul(NatOp::Div.apply(a, b))),
            NatOp::Min => a.min(b),
            NatOp::Max => a.max(b),
        }
    }
}

/// Whether a coefficient has saturated. It then stays so, has no value and proves nothing.
fn overflowed(coefficient: i128) -> bool {
    coefficient.unsigned_abs() >= i128::MAX.unsigned_abs()
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.saturating_abs() } else { gcd(b, a.wrapping_rem(b)) }
}

fn products(left: &[Summand], right: &[Summand]) -> Vec<Summand> {
    let product = |a: &Summand, b: &Summand| {
        let mut factors = [a.factors.as_slice(), &b.factors].concat();
        factors.sort_by(|x, y| y.cmp(x));
        Summand { factors, coefficient: a.coefficient.saturating_mul(b.coefficient) }
    };
    left.iter().flat_map(|a| right.iter().map(move |b| product(a, b))).collect()
}

impl From<i64> for Nat {
    fn from(value: i64) -> Self {
        Self::wide(value.into())
    }
}

impl From<&Nat> for Nat {
    fn from(value: &Nat) -> Self {
        value.clone()
    }
}

impl From<Atom> for Nat {
    fn from(atom: Atom) -> Self {
        Self(Arc::new([Summand { factors: vec![atom], coefficient: 1 }]))
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl<T: Into<Nat>> $trait<T> for &Nat {
            type Output = Nat;
            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, other: T) -> Nat {
                let ($a, $b): (&Nat, Nat) = (self, other.into());
                $body
            }
        }

        impl<T: Into<Nat>> $trait<T> for Nat {
            type Output = Nat;
            fn $method(self, other: T) -> Nat {
                (&self).$method(other)
            }
        }
    };
}

operator!(Add, add, |a, b| Nat::from_summands([&*a.0, &*b.0].concat()));
operator!(Sub, sub, |a, b| a + -&b);
operator!(Mul, mul, |a, b| Nat::from_summands(products(&a.0, &b.0)));
operator!(Div, div, |a, b| a.divide(NatOp::Div, &b));
operator!(Rem, rem, |a, b| a.divide(NatOp::Mod, &b));

impl Neg for &Nat {
    type Output = Nat;
    fn neg(self) -> Nat {
        let negated = |s: &Summand| Summand { coefficient: s.coefficient.saturating_neg(), ..s.clone() };
        Nat(self.0.iter().map(negated).collect())
    }
}
