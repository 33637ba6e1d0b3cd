//! A reduction as one flat sum of one product: `Σ j (a * Σ k (b * c))  =  Σ j, k (a * b * c)`.

use rise::{FloatMode, Fold, Grouping, Loop, Op, Prim, Scalar, ScalarType, Schedule, Term, Var};

use crate::terms::may_not_end;

/// `start`, combined by `op` with the product of the factors for each iteration of the loops.
/// Multiplication distributes only over `+`, so any other operator has one factor.
pub(super) struct Reduction {
    pub op: Op,
    pub ty: ScalarType,
    /// `None` for the neutral value.
    pub start: Option<Term>,
    pub loops: Vec<Loop>,
    pub factors: Vec<Factor>,
}

#[derive(Clone)]
pub(super) struct Factor {
    pub term: Term,
    pub divides: bool,
}

impl Reduction {
    /// The term as a reduction whose steps may be taken in any order.
    pub fn of(term: &Term, floats: FloatMode) -> Option<Self> {
        let ty = term.ty().as_scalar()?;
        let (fold, mut loops) = (free_fold(term)?, Vec::new());
        let (op, operand) = operand(&fold, &mut loops)?;
        let rounds = ty.is_float() && matches!(op, Op::Add | Op::Mul);
        if (rounds && floats == FloatMode::Strict) || may_not_end(term) {
            return None;
        }
        let start = Some(fold.init).filter(|start| start.as_literal() != Some(op.neutral(ty)));
        let mut reduction = Self { op, ty, start, loops, factors: Vec::new() };
        reduction.factors = reduction.flattened(&operand, floats);
        Some(reduction)
    }

    /// The factors of a term, with the loops of its sums added to ours.
    pub fn flattened(&mut self, term: &Term, floats: FloatMode) -> Vec<Factor> {
        let is_sum = self.op == Op::Add && distributes(self.ty);
        if let Some(inner) =
            Self::of(term, floats).filter(|inner| inner.op == self.op && inner.start.is_none())
        {
            self.loops.extend(inner.loops);
            return inner.factors;
        }
        if let Some((var, value, body)) = term.as_let().filter(|(var, ..)| !var.ty.holds_array()) {
            let factors = self.flattened(&body, floats);
            let is_user = |factor: &&Factor| factor.term.mentions(&var.symbol);
            let is_shared = factors.iter().filter(is_user).count() > 1;
            let bound = |factor: Factor| match factor.term.as_var() == Some(&var.symbol) {
                true if !factor.divides && !is_shared => self.flattened(value, floats),
                _ => vec![Factor { term: bound(&var, value, factor.term), ..factor }],
            };
            return factors.clone().into_iter().flat_map(bound).collect();
        }
        match term.as_prim() {
            Some((Prim::Op(Op::Mul), [a, b])) if is_sum => {
                [self.flattened(a, floats), self.flattened(b, floats)].concat()
            }
            Some((Prim::Op(Op::Div), [a, b])) if is_sum && self.ty.is_float() => {
                [self.flattened(a, floats), vec![Factor { term: b.clone(), divides: true }]].concat()
            }
            // A border of zeros, with the weight inside the test.
            Some((Prim::If, [test, inside, zero])) if is_sum && is_zero(zero) => match inside.as_prim() {
                Some((Prim::Op(Op::Mul), [w, x] | [x, w])) if super::weights::is_finite_table(w) => {
                    let guarded = Term::if_else(test.clone(), x.clone(), zero.clone());
                    vec![Factor::of(w.clone()), Factor::of(guarded)]
                }
                _ => vec![Factor::of(term.clone())],
            },
            _ => vec![Factor::of(term.clone())],
        }
    }

    /// Folds that are directly inside each other, and pass one accumulator on.
    pub fn folds(&self, loops: &[Loop], start: Option<Term>, operand: Term) -> Term {
        let Some((over, inner)) = loops.split_first() else {
            return start.map_or(operand.clone(), |start| Term::op(self.op, [start, operand]));
        };
        let acc = Var::fresh("_acc", self.ty.into());
        let init = start.unwrap_or_else(|| Term::literal(self.op.neutral(self.ty)));
        let step = self.folds(inner, Some(acc.term()), operand);
        Fold { over: over.clone(), grouping: Grouping::Free, keeps_all: false, init, acc, step }.close()
    }

    pub fn product(&self, factors: impl IntoIterator<Item = Factor>) -> Term {
        let (divisors, others): (Vec<_>, Vec<_>) = factors.into_iter().partition(|factor| factor.divides);
        let above = others.into_iter().map(|factor| factor.term).reduce(|a, b| Term::op(Op::Mul, [a, b]));
        let above = above.unwrap_or_else(|| self.one());
        divisors.into_iter().fold(above, |so_far, factor| Term::op(Op::Div, [so_far, factor.term]))
    }

    pub fn one(&self) -> Term {
        Term::literal(Scalar::from_integer(self.ty, 1))
    }
}

impl Factor {
    pub fn of(term: Term) -> Self {
        Self { term, divides: false }
    }

    pub fn varies_with(&self, over: &Loop) -> bool {
        self.term.mentions(&over.var.symbol)
    }
}

/// Whether a factor may leave a sum. In `f16` it may be all that keeps the sum below 65,504, as in a mean.
pub(super) fn distributes(ty: ScalarType) -> bool {
    ty != ScalarType::F16
}

fn free_fold(term: &Term) -> Option<Fold> {
    let is_free = *term.as_prim()?.0 == Prim::Fold(Schedule::default(), Grouping::Free);
    is_free.then(|| Fold::open(term))?
}

/// The operator and operand of the innermost step. `loops` gets the folds that lead there.
fn operand(fold: &Fold, loops: &mut Vec<Loop>) -> Option<(Op, Term)> {
    loops.push(fold.over.clone());
    step_operand(&fold.step, &fold.acc, loops)
}

fn step_operand(step: &Term, acc: &Var, loops: &mut Vec<Loop>) -> Option<(Op, Term)> {
    use Op::{Add, BitAnd, BitOr, BitXor, Max, Min, Mul};
    let is_acc = |term: &Term| term.as_var() == Some(&acc.symbol);
    if let Some((var, value, rest)) = step.as_let() {
        let is_movable = !var.ty.holds_array() && !value.mentions(&acc.symbol);
        let (op, operand) = is_movable.then(|| step_operand(&rest, acc, loops))??;
        return Some((op, Term::let_in(&var, value.clone(), operand)));
    }
    if let Some(inner) = free_fold(step) {
        return (is_acc(&inner.init) && !inner.step.mentions(&acc.symbol)).then(|| operand(&inner, loops))?;
    }
    match step.as_prim()? {
        (Prim::Op(op @ (Add | Mul | Min | Max | BitAnd | BitOr | BitXor)), [own, other] | [other, own])
            if is_acc(own) && !other.mentions(&acc.symbol) =>
        {
            Some((*op, other.clone()))
        }
        _ => None,
    }
}

/// `let var = value in body`, without the `let` if it serves nothing.
fn bound(var: &Var, value: &Term, body: Term) -> Term {
    match () {
        () if !body.mentions(&var.symbol) => body,
        () if body.as_var().is_some() => value.clone(),
        () => Term::let_in(var, value.clone(), body),
    }
}

fn is_zero(term: &Term) -> bool {
    term.as_literal().is_some_and(|value| value.bits() == 0)
}
