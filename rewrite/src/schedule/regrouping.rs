//! The partial results of a fold with an associative operator: how one starts, grows and is used.
//!
//! | Operator  | A partial result starts as | since                                              |
//! |-----------|----------------------------|----------------------------------------------------|
//! | scalar    | its neutral value          |                                                    |
//! | selection | the fold's own start       | that never beats an accumulator that came from it  |
//! | declared  | `(false, any value)`       | the flag, "holds an operand", is a neutral value   |
//!
//! A declared operator needs no flag where the fold's start is seen to be neutral.

use rise::{Fold, Laws, Loop, Nat, Prim, Term, Type, Var};

use super::operator::Operator;
use crate::terms::{apply, bind, field, pair, tabulate};
use crate::{Context, Rewritten, refuse, simplify};

/// Makes a loop over an array in the accumulator.
pub(super) type Loops<'a> = &'a mut dyn FnMut(&Nat) -> Loop;

pub(super) struct Regrouping {
    pub operator: Operator,
    /// Its start may be copied.
    pub fold: Fold,
    has_flags: bool,
}

impl Regrouping {
    /// What `rule` makes of the fold, under a name for its start if partial results need that.
    pub fn with(
        fold: &Fold,
        operator: Operator,
        context: &Context,
        rule: impl FnOnce(Self) -> Rewritten,
    ) -> Rewritten {
        let has_flags = match &operator {
            Operator::Declared(laws, f) => !is_neutral(&fold.init, *laws, f, context),
            _ => operator.any(&|part| matches!(part, Operator::Declared(..))),
        };
        if !fold.keeps_all && !operator.any(&|part| part.operand_type().is_some()) {
            return rule(Self { operator, fold: fold.clone(), has_flags });
        }
        let start = Var::fresh("_start", fold.init.ty().clone());
        let rest = rule(Self { operator, fold: Fold { init: start.term(), ..fold.clone() }, has_flags })?;
        Ok(Term::let_in(&start, fold.init.clone(), rest))
    }

    /// The same steps as a fold that gives their partial result.
    pub fn partial(&self, loops: Loops) -> Rewritten<Fold> {
        let init = self.each(std::slice::from_ref(&self.fold.init), loops, &|operator, parts| match (
            operator,
            parts[0].ty().as_scalar(),
        ) {
            (Operator::Scalar(op), Some(ty)) => Term::literal(op.neutral(ty)),
            (Operator::Declared(..), _) if self.has_flags => flagged(false, &parts[0]),
            _ => parts[0].clone(),
        });
        let fold = Fold { keeps_all: false, init, ..self.fold.clone() };
        if !self.has_flags {
            return Ok(fold);
        }
        let acc = Var::fresh(fold.acc.label(), fold.init.ty().clone());
        match with_flags(&fold.step, &fold.acc, &acc).filter(|step| *step.ty() == acc.ty) {
            Some(step) => Ok(Fold { acc, step, ..fold }),
            None => refuse!("a step of `{}` takes an operand of a declared operator apart", fold.over.name()),
        }
    }

    /// The partial result of the one step at the fold's index.
    pub fn alone(&self, loops: Loops) -> Rewritten {
        let Fold { acc, init, step, .. } = self.partial(loops)?;
        Ok(Term::let_in(&acc, init, step))
    }

    /// The partial result of the steps of `a`, and then those of `b`.
    pub fn combine(&self, a: Term, b: Term, loops: Loops) -> Term {
        self.each(&[a, b], loops, &|operator, parts| match operator {
            Operator::Declared(laws, f) if self.has_flags => {
                declared(*laws, &on_flagged(f), &parts[0], &parts[1])
            }
            _ => plainly(operator, parts),
        })
    }

    /// The accumulator after the steps of a partial result.
    pub fn absorb(&self, acc: Term, partial: Term, loops: Loops) -> Term {
        self.each(&[acc, partial], loops, &|operator, parts| match operator {
            Operator::Declared(laws, f) if self.has_flags => {
                let [is_set, operand] = [0, 1].map(|which| field(which, parts[1].clone()));
                Term::if_else(is_set, declared(*laws, f, &parts[0], &operand), parts[0].clone())
            }
            _ => plainly(operator, parts),
        })
    }

    fn each(&self, parts: &[Term], loops: Loops, leaf: &dyn Fn(&Operator, &[Term]) -> Term) -> Term {
        zip(&self.operator, &self.fold.acc.ty, parts, loops, leaf)
    }
}

/// Puts `leaf` wherever the operator stops taking a value of type `ty` apart.
fn zip(
    operator: &Operator,
    ty: &Type,
    parts: &[Term],
    loops: Loops,
    leaf: &dyn Fn(&Operator, &[Term]) -> Term,
) -> Term {
    let each = |project: &dyn Fn(&Term) -> Term| parts.iter().map(project).collect::<Vec<_>>();
    let rank = operator.operand_type().map_or(0, |own| own.shape().len());
    match (operator, ty) {
        (Operator::Keep, _) => leaf(operator, parts),
        (_, Type::Array(n, element)) if ty.shape().len() > rank => tabulate(loops(n), |i| {
            zip(operator, element, &each(&|part| part.at(std::slice::from_ref(&i))), loops, leaf)
        }),
        (Operator::Pair(operators), Type::Tuple(a, b)) => {
            let both = [0, 1].map(|which| {
                zip(&operators[which], [a, b][which], &each(&|part| field(which, part.clone())), loops, leaf)
            });
            pair(|which| both[which].clone())
        }
        _ => leaf(operator, parts),
    }
}

/// For the operators whose partial results have the accumulator's type.
fn plainly(operator: &Operator, parts: &[Term]) -> Term {
    match operator {
        Operator::Scalar(op) => Term::op(*op, parts),
        Operator::Declared(laws, f) => declared(*laws, f, &parts[0], &parts[1]),
        Operator::Selection(selection) => {
            Term::if_else(selection.beats(&parts[1], &parts[0]), parts[1].clone(), parts[0].clone())
        }
        _ => parts[0].clone(),
    }
}

/// Whether `start` is a literal for which `f(start, x)` simplifies to `x`, and so does `f(x, start)` unless `f` commutes.
fn is_neutral(start: &Term, laws: Laws, f: &Term, context: &Context) -> bool {
    let x = Var::fresh("_x", start.ty().clone()).term();
    let gives_x = |a: &Term, b: &Term| simplify(&apply(&apply(f, a.clone()), b.clone()), context) == x;
    start.as_literal().is_some() && gives_x(start, &x) && (laws != Laws::Associative || gives_x(&x, start))
}

fn declared(laws: Laws, f: &Term, a: &Term, b: &Term) -> Term {
    Term::prim(Prim::Combine(laws), [f.clone(), a.clone(), b.clone()])
}

fn flagged(is_set: bool, value: &Term) -> Term {
    Term::prim(Prim::Pair, [Term::literal(is_set), value.clone()])
}

/// `f` on flagged values. It obeys the laws that `f` does.
fn on_flagged(f: &Term) -> Term {
    let ty = Type::tuple(Type::BOOL, f.ty().as_function().expect("an operator is a function").0.clone());
    let [a, b] = ["_a", "_b"].map(|label| Var::fresh(label, ty.clone()));
    let [[has_a, x], [has_b, y]] = [&a, &b].map(|var| [0, 1].map(|which| field(which, var.term())));
    let both = Term::if_else(has_a, apply(&apply(f, x), y.clone()), y);
    let body = Term::if_else(has_b, bind("_value", both, |value| flagged(true, &value)), a.term());
    Term::lambda(&a, Term::lambda(&b, body))
}

/// A recognised step, for the accumulator `new` with flags in place of `old`.
fn with_flags(step: &Term, old: &Var, new: &Var) -> Option<Term> {
    let inner = |term: &Term| with_flags(term, old, new);
    if !step.mentions(&old.symbol) {
        return Some(step.clone());
    }
    if let Some((var, value, body)) = step.as_let().filter(|(_, value, _)| value.mentions(&old.symbol)) {
        let value = inner(value)?;
        let own = Var::fresh(var.label(), value.ty().clone());
        return Some(Term::let_in(&own, value, with_flags(&body, &var, &own)?));
    }
    if let Some(fold) = Fold::open(step) {
        let init = inner(&fold.init)?;
        let acc = Var::fresh(fold.acc.label(), init.ty().clone());
        return Some(Fold { step: with_flags(&fold.step, &fold.acc, &acc)?, init, acc, ..fold }.close());
    }
    if let Some((var, body)) = step.open() {
        return Some(Term::lambda(&var, inner(&body)?));
    }
    match step.as_prim() {
        Some((Prim::Combine(laws), [f, a, b])) => {
            let side = |side: &Term| {
                if side.mentions(&old.symbol) { inner(side) } else { Some(flagged(true, side)) }
            };
            Some(declared(*laws, &on_flagged(f), &side(a)?, &side(b)?))
        }
        Some((prim, args)) => Term::try_prim(prim.clone(), args.iter().map(inner).collect::<Option<_>>()?),
        None => Some(new.term()),
    }
}
