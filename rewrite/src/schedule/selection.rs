//! Folds that keep the first of the elements with the best key, as `argmax` does.

use rise::{FloatMode, Fold, Grouping, Laws, Loop, Op, Prim, Scalar, ScalarType, Symbol, Term, Type, Var};

use super::operator::Operator;
use super::regrouping::Regrouping;
use super::split::{check_factor, tile_loop, tile_of};
use super::{Site, map_loops};
use crate::labels::Namer;
use crate::terms::{bind, field, is_rebuilt, pair, tabulate, to_mem};
use crate::{Context, Rewritten, refuse, simplify};

/// The operator `if key(b) > key(a) then b else a`, or the same with `<`. An element whose key is NaN
/// is never chosen, and an accumulator whose key is NaN never replaced, however steps are grouped.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Selection {
    pub ty: Type,
    /// The fields that lead to the key.
    key: Vec<usize>,
    comparison: Op,
}

/// Splits selection `name` into tiles `name.o`, and gives each of the `width` lanes `name.i` a selection of
/// its own. Each remembers where it chose, so that the fold `name.i.total` can settle ties between them.
///
/// ```text
/// fold(z, j, a => select(a, x))
///   = let p = fold(nest(i => (z, -1)), o, A => nest(i => select(A[i], (x, j))))) in      j = o * width + i
///     fst(fold((z, -1), i, a => the better of a and p[i], else the one with the lesser j))
/// ```
pub fn select_by_lane(term: &Term, name: &str, width: i64, context: &Context) -> Rewritten {
    check_factor(width)?;
    let mut namer = Namer::new(term);
    let [outer, inner, stage, total] =
        ["o", "i", "i.partial", "i.total"].map(|part| namer.unique(&format!("{name}.{part}")));
    map_loops(term, name, context, &mut |site, context| {
        let Site::Fold(fold) = site else { refuse!("`{name}` is a map, and not a fold") };
        let selection = match Operator::of_reduction(&fold, context)? {
            Operator::Selection(selection) if selection.ty == fold.acc.ty => selection,
            _ => refuse!("the steps of `{name}` do not choose between two values by comparing their keys"),
        };
        let tiles = tile_loop(&outer, &fold.over, width, context)?;
        let is_short = context.known(&(tiles.extent() * width)).is_some_and(|n| i32::try_from(n).is_ok());
        let position = if is_short { ScalarType::I32 } else { ScalarType::I64 };
        Regrouping::with(&fold, Operator::Selection(selection.clone()), context, |parts| {
            let tile = tile_of(&parts.fold, &tiles.index(), Loop::new(&inner, width));
            Ok(selection.by_lane(&Fold { over: tiles, ..parts.fold }, &tile, position, [&stage, &total]))
        })
    })
}

impl Selection {
    /// The selection by which `step` comes from `current`, which is a part of the accumulator `acc`.
    pub fn recognise(step: &Term, current: &Term, acc: &Symbol, context: &Context) -> Option<Self> {
        let condition = deciding(step, acc)?;
        let (Prim::Op(test @ (Op::Lt | Op::Le | Op::Gt | Op::Ge)), [a, b]) = condition.as_prim()? else {
            return None;
        };
        let (held, offered) = if a.mentions(acc) { (a, b) } else { (b, a) };
        let is_float = held.ty().as_scalar()?.is_float();
        // Where `held >= offered` fails, `offered > held` holds, unless one of them is NaN.
        let is_strict = matches!(test, Op::Lt | Op::Gt);
        (is_strict || !is_float).then_some(())?;
        let is_greater = (matches!(test, Op::Gt | Op::Ge) == b.mentions(acc)) == is_strict;
        let extreme = if is_greater { Op::Max } else { Op::Min };
        let extreme = (!is_float || context.floats == FloatMode::Relaxed).then_some(extreme);
        let chosen =
            Choice { condition, takes_when: is_strict, held, offered, extreme }.taken(step, current)?;
        let selection = Self {
            ty: current.ty().clone(),
            key: path(held, current)?,
            comparison: if is_greater { Op::Gt } else { Op::Lt },
        };
        (!chosen.mentions(acc) && simplify(&selection.key_of(&chosen), context) == *offered)
            .then_some(selection)
    }

    /// Whether `new` is strictly better than `old`.
    pub fn beats(&self, new: &Term, old: &Term) -> Term {
        Term::op(self.comparison, [self.key_of(new), self.key_of(old)])
    }

    fn key_of(&self, value: &Term) -> Term {
        self.key.iter().fold(value.clone(), |value, which| field(*which, value))
    }

    fn by_lane(&self, fold: &Fold, tile: &Fold, position: ScalarType, [stage, total]: [&str; 2]) -> Term {
        let start =
            Term::prim(Prim::Pair, [fold.init.clone(), Term::literal(Scalar::from_integer(position, -1))]);
        let lanes = Var::fresh(fold.acc.label(), Type::array(tile.over.extent(), start.ty().clone()));
        let here = Term::op(
            Op::Cast(position),
            [Term::nat(fold.over.index() * tile.over.extent() + tile.over.index())],
        );
        let step = tabulate(tile.over.clone(), |i| {
            self.tracked(&tile.step, &tile.acc, &lanes.term().at(&[i]), &here)
        });
        let init = tabulate(tile.over.copy(), |_| start.clone());
        let partials = Fold { init, acc: lanes, step, ..fold.clone() }.close();
        bind(stage, to_mem(partials), |partials| {
            let (over, acc) = (Loop::new(total, tile.over.extent()), Var::fresh("_acc", start.ty().clone()));
            let operands = [self.settle(&acc.ty), acc.term(), partials.at(&[over.index()])];
            let step = Term::prim(Prim::Combine(Laws::AssociativeCommutative), operands);
            field(
                0,
                Fold { over, grouping: Grouping::Free, keeps_all: false, init: start, acc, step }.close(),
            )
        })
    }

    /// The step for a `state` that also has the position of its last change. Guards stay outermost.
    fn tracked(&self, step: &Term, acc: &Var, state: &Term, here: &Term) -> Term {
        if let Some((Prim::If, [condition, then, otherwise])) = step.as_prim()
            && condition.as_guard().is_some()
            && is_rebuilt(otherwise, &acc.term())
        {
            return Term::if_else(condition.clone(), self.tracked(then, acc, state, here), state.clone());
        }
        let (old, new) = (field(0, state.clone()), Var::fresh("_chosen", acc.ty.clone()));
        let position = Term::if_else(self.beats(&new.term(), &old), here.clone(), field(1, state.clone()));
        Term::let_in(
            &new,
            Term::let_in(acc, old, step.clone()),
            pair(|which| [new.term(), position.clone()][which].clone()),
        )
    }

    /// The operator on values with their positions. It obeys its laws on those that lanes end with,
    /// since either none of their keys is NaN, or all of them are the fold's start.
    fn settle(&self, ty: &Type) -> Term {
        let [a, b] = ["_a", "_b"].map(|label| Var::fresh(label, ty.clone()));
        let [[x, x_at], [y, y_at]] = [&a, &b].map(|var| [0, 1].map(|which| field(which, var.term())));
        let is_tied = Term::op(Op::Eq, [self.key_of(&x), self.key_of(&y)]);
        let is_earlier = Term::op(Op::BitAnd, [is_tied, Term::op(Op::Lt, [y_at, x_at])]);
        let wins = Term::op(Op::BitOr, [self.beats(&y, &x), is_earlier]);
        Term::lambda(&a, Term::lambda(&b, Term::if_else(wins, b.term(), a.term())))
    }
}

/// The condition on the accumulator by which the step, or a component of it, is chosen.
fn deciding<'t>(step: &'t Term, acc: &Symbol) -> Option<&'t Term> {
    match step.as_prim()? {
        (Prim::If, [condition, ..]) => Some(condition).filter(|condition| condition.mentions(acc)),
        (Prim::Pair, parts) => parts.iter().find_map(|part| deciding(part, acc)),
        _ => None,
    }
}

/// The fields that lead from `whole` to `part`.
fn path(part: &Term, whole: &Term) -> Option<Vec<usize>> {
    if part == whole {
        return Some(Vec::new());
    }
    let (prim @ (Prim::Fst | Prim::Snd), [pair]) = part.as_prim()? else { return None };
    Some([path(pair, whole)?, vec![usize::from(*prim == Prim::Snd)]].concat())
}

/// A comparison of the key that is held with one that is offered.
struct Choice<'t> {
    condition: &'t Term,
    takes_when: bool,
    held: &'t Term,
    offered: &'t Term,
    /// The operation that spells the same choice between the two keys, if one does.
    extreme: Option<Op>,
}

impl Choice<'_> {
    /// What `step` is if the offer is taken, provided that it is `current` otherwise.
    fn taken(&self, step: &Term, current: &Term) -> Option<Term> {
        match step.as_prim()? {
            (Prim::If, [condition, a, b]) if condition == self.condition => {
                let (new, old) = if self.takes_when { (a, b) } else { (b, a) };
                is_rebuilt(old, current).then(|| new.clone())
            }
            (Prim::Pair, parts) => {
                let [a, b] = [0, 1].map(|which| self.taken(&parts[which], &field(which, current.clone())));
                Some(Term::prim(Prim::Pair, [a?, b?]))
            }
            (Prim::Op(op), [a, b]) if Some(*op) == self.extreme && current == self.held => {
                [(a, b), (b, a)].contains(&(self.held, self.offered)).then(|| self.offered.clone())
            }
            _ => None,
        }
    }
}
