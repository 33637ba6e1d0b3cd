//! Random loops: those that carry a value, and the low-level nests.

use rand::seq::SliceRandom;

use super::arrays::{length_of, parts};
use super::generator::Generator;
use super::terms::{first, second};
use crate::{Grouping, Layout, Loop, Mode, Nat, Nest, Op, Prim, Reuse, Schedule, Step, Tail, Term, Type};

impl Generator {
    pub fn reduce(&mut self, ty: &Type) -> Option<Term> {
        let length = self.length();
        Some(self.reduction(Prim::Reduce, &length, ty))
    }

    pub fn scan(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        Some(self.reduction(Prim::Scan, length, element))
    }

    pub fn iterate(&mut self, ty: &Type) -> Option<Term> {
        let count = self.length();
        let f = self.lambda(ty, &count, Self::successor);
        Some(Term::prim(Prim::Iterate(count), [f, self.term(ty)]))
    }

    /// Counts down from a number that depends on the data, so that it ends whatever the data is.
    pub fn while_loop(&mut self, ty: &Type) -> Option<Term> {
        let (state, most) = (Type::tuple(Type::I64, ty.clone()), 3);
        let start = [Term::op(Op::BitAnd, [self.term(&Type::I64), Term::literal(most)]), self.term(ty)];
        let test = self.lambda(&state, &most.into(), |g, state| {
            let is_running = Term::op(Op::Gt, [first(&state), Term::literal(0)]);
            match g.chance(0.3) {
                true => Term::if_else(is_running, g.test(), Term::literal(false)),
                false => is_running,
            }
        });
        let f = self.lambda(&state, &most.into(), |g, state| {
            let count = Term::op(Op::Sub, [first(&state), Term::literal(1)]);
            Term::prim(Prim::Pair, [count, g.successor(second(&state))])
        });
        Some(second(&Term::prim(Prim::While, [test, f, Term::prim(Prim::Pair, start)])))
    }

    pub fn reduce_by_index(&mut self, ty: &Type) -> Option<Term> {
        let ((bins, element), count) = (parts(ty)?, self.length());
        let keys = self.term(&Type::array(&count, Type::I64));
        // Most keys are in range, and some are just outside at either end.
        let keys = self.map_over(keys, &count, |_, key| {
            let key = Term::op(Op::Abs, [Term::op(Op::Rem, [key, Term::nat(bins + 2)])]);
            Term::op(Op::Sub, [key, Term::literal(1)])
        });
        let pairs = Term::prim(Prim::Zip, [keys, self.term(&Type::array(&count, element.clone()))]);
        let operator = if self.chance(0.3) { Self::declared } else { Self::combine };
        let f = self.lambda2((element, element), &count, operator);
        Some(Term::prim(Prim::ReduceByIndex, [f, self.term(ty), pairs]))
    }

    pub fn fold(&mut self, ty: &Type) -> Option<Term> {
        let extent = match parts(ty) {
            Some((length, _)) if self.chance(0.5) => length.clone(),
            _ => self.length(),
        };
        Some(self.indexed_fold(Prim::Fold, &extent, ty))
    }

    pub fn fold_all(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        Some(self.indexed_fold(Prim::FoldAll, length, element))
    }

    pub fn updated(&mut self, ty: &Type) -> Option<Term> {
        parts(ty)?;
        let xs = self.term(ty);
        Some(self.update(xs))
    }

    /// Works back from the result's shape through random steps to the loops.
    pub fn nest(&mut self, ty: &Type) -> Option<Term> {
        let levels = std::iter::successors(parts(ty), |(_, element)| parts(element));
        let mut shape: Vec<Nat> = levels.map(|(length, _)| length.clone()).collect();
        let element = ty.element(shape.len()).filter(|_| !shape.is_empty())?;
        let mut steps: Vec<Step> = (0..self.below(4)).map(|_| self.undo_step(&mut shape)).collect();
        steps.reverse();
        let count = if self.chance(0.7) { shape.len() } else { 1 + self.below(shape.len()) };
        let body_type = Type::arrays(&shape[count..], element.clone());
        Some(self.scoped(|g| {
            let loops = g.enter_loops(&shape[..count], &body_type);
            let index = g.pick(&loops).var.term();
            Nest { body: g.term_from(&index, &body_type), loops, layout: Layout::new(steps) }.close()
        }))
    }

    /// A map in whole tiles, of which the last is cropped or moved inward.
    pub fn tiled(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let (xs, tile) = (self.array_of_length(length), self.tile());
        Some(self.bind(xs, |g, xs| {
            let loops = g.enter_loops(&[length.div_ceil(&tile), tile.clone()], element);
            let (dim, extent) = (0, length.clone());
            let step = g.pick(&[Step::Merge { dim, extent: extent.clone() }, Step::Overlap { dim, extent }]);
            // The body must not see the loops, or overlapping tiles could disagree.
            if let Step::Overlap { .. } = step {
                g.place.scope.truncate(g.place.scope.len() - loops.len());
            }
            let (layout, position) = (Layout::new([step]), [loops[0].index(), loops[1].index()]);
            let x = xs.at(&layout.target(&[length.div_ceil(&tile), tile.clone()], &position).0);
            let body = g.bind(x, |g, x| g.term_from(&x, element));
            Nest { loops, layout, body }.close()
        }))
    }

    /// A sequential loop whose window slides over rows that do not depend on it.
    pub fn window(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let (slots, step) = self.pick(&[(1, 1), (2, 1), (3, 1), (3, 1), (3, 2), (4, 2)]);
        let row = self.data_type(1);
        let rows =
            self.sequential_nest(&(length * step + (slots - step)), |g, i| g.term_from(&i.var.term(), &row));
        let window =
            Prim::Window { slots: slots.into(), reuse: self.pick(&[Reuse::Circular, Reuse::Rotate]) };
        Some(self.sequential_nest(length, |g, i| {
            let window = Term::prim(window, [Term::nat(i.index() * step), rows]);
            g.bind(window, |g, window| {
                let [oldest, newest] = [0, slots - 1].map(|d| g.term_from(&window.at(&[d.into()]), element));
                g.combine(oldest, newest)
            })
        }))
    }

    /// Chooses how a loop runs, and notes what that rules out inside it.
    pub fn enter_mode(&mut self, extent: &Nat, has_scalar_body: bool) -> Mode {
        let is_at_most = |limit| extent.as_constant().is_some_and(|extent| extent <= limit);
        let mode = match self.below(6) {
            0..=2 if has_scalar_body && is_at_most(16) && !extent.is(0) => Mode::Vector,
            2 | 3 if is_at_most(4) => Mode::Unrolled,
            4 if !self.place.in_parallel => Mode::Parallel,
            _ => Mode::Sequential,
        };
        self.place.in_vector |= mode == Mode::Vector;
        self.place.in_parallel |= mode == Mode::Parallel;
        mode
    }

    fn reduction(&mut self, prim: fn(Grouping) -> Prim, length: &Nat, ty: &Type) -> Term {
        let (grouping, xs) = match self.chance(0.5) {
            true => (Grouping::Free, self.term(&Type::array(length, ty.clone()))),
            false => (Grouping::Left, self.array_of_length(length)),
        };
        let element = xs.ty().element(1).expect("only arrays are reduced").clone();
        let f = self.lambda2((ty, &element), length, |g, acc, x| match grouping {
            Grouping::Free if g.chance(0.3) => g.declared(acc, x),
            Grouping::Free if g.chance(0.25) => g.selection(acc, x),
            Grouping::Free if g.chance(0.8) => g.combine(acc, x),
            _ if g.chance(0.5) => g.successor(acc),
            _ => {
                let contribution = g.term_from(&x, ty);
                g.combine(acc, contribution)
            }
        });
        Term::prim(prim(grouping), [f, self.deeper(|g| g.term(ty)), xs])
    }

    fn indexed_fold(&mut self, prim: fn(Schedule, Grouping) -> Prim, extent: &Nat, ty: &Type) -> Term {
        let unrolls = extent.as_constant().is_some_and(|extent| extent <= 4) && self.chance(0.4);
        let schedule = self.schedule(if unrolls { Mode::Unrolled } else { Mode::Sequential });
        let f = self.lambda2((&Type::Idx(extent.clone()), ty), extent, |g, _, acc| g.successor(acc));
        Term::prim(prim(schedule, self.pick(&[Grouping::Free, Grouping::Left])), [self.term(ty), f])
    }

    /// The next value of something that a loop carries, in the ways that make its storage hard to choose.
    fn successor(&mut self, old: Term) -> Term {
        let ty = old.ty().clone();
        match (&ty, self.below(8)) {
            (Type::Tuple(a, b), 0..=3) if a == b => {
                let sum = self.combine(first(&old), second(&old));
                let next = if self.chance(0.5) { first(&old) } else { sum };
                Term::prim(Prim::Pair, [second(&old), next])
            }
            (Type::Tuple(..), 0..=6) => {
                Term::prim(Prim::Pair, [self.successor(first(&old)), self.successor(second(&old))])
            }
            (Type::Array(..), 0 | 1) if self.options.low_level => self.update(old),
            (Type::Array(..), 2) if self.options.low_level => {
                let new = self.update(old.clone());
                self.bind(new, |g, new| if g.chance(0.5) { g.combine(new, old) } else { g.update(new) })
            }
            (Type::Array(..), 3) => self.combine(Term::prim(Prim::Reverse, [old.clone()]), old),
            (Type::Array(length, _), 0..=5) if self.affords(&ty) => {
                let f = self.lambda(&Type::Idx(length.clone()), length, |g, i| {
                    let neighbour = g.position(length).unwrap_or_else(|| i.clone());
                    let [x, y] = [i, neighbour].map(|at| Term::prim(Prim::Index, [old.clone(), at]));
                    g.combine(x, y)
                });
                Term::prim(Prim::Generate(length.clone()), [f])
            }
            (_, 7) if self.place.depth > 0 => {
                self.deeper(|g| Term::if_else(g.test(), g.successor(old.clone()), old))
            }
            _ => self.term_from(&old, &ty),
        }
    }

    /// Replaces an element or a slice, at a position that is sometimes out of range.
    fn update(&mut self, xs: Term) -> Term {
        let (mut replaced, mut positions) = (xs.ty().clone(), Vec::new());
        while let Type::Array(length, element) = replaced.clone()
            && (positions.is_empty() || self.chance(0.7))
        {
            let in_range = self.position(&length).filter(|_| self.chance(0.85));
            positions.push(in_range.unwrap_or_else(|| Term::nat(self.index_expression())));
            replaced = (*element).clone();
        }
        let reads_itself = xs.size() <= 2 && self.value(&length_of(&xs)) > 0;
        let value = if reads_itself { self.term_from(&xs, &replaced) } else { self.term(&replaced) };
        Term::prim(Prim::Update, [vec![xs, value], positions].concat())
    }

    /// A step whose result has this `shape`, which becomes the shape that the step starts from.
    fn undo_step(&mut self, shape: &mut Vec<Nat>) -> Step {
        let dim = self.below(shape.len());
        match self.below(5) {
            0 | 1 if shape.len() > 1 => {
                let mut order: Vec<usize> = (0..shape.len()).collect();
                order.shuffle(&mut self.rng);
                order.iter().zip(shape.clone()).for_each(|(from, length)| shape[*from] = length);
                Step::Permute(order)
            }
            2 | 3 if dim + 1 < shape.len() => {
                let (outer, inner) = (shape[dim].clone(), shape.remove(dim + 1));
                shape[dim] = &outer * &inner;
                Step::Split { dim, outer, inner }
            }
            _ => {
                let (extent, tile) = (shape[dim].clone(), self.tile());
                shape.splice(dim..=dim, [extent.div_ceil(&tile), tile]);
                Step::Merge { dim, extent }
            }
        }
    }

    fn enter_loops(&mut self, extents: &[Nat], body: &Type) -> Vec<Loop> {
        let each = extents.iter().enumerate().map(|(level, extent)| {
            let mode = self.enter_mode(extent, level + 1 == extents.len() && body.as_scalar().is_some());
            self.enter_loop(extent, mode)
        });
        each.collect()
    }

    fn enter_loop(&mut self, extent: &Nat, mode: Mode) -> Loop {
        let var = self.binder(&Type::Idx(extent.clone()));
        self.enter(&var, extent);
        Loop { var, schedule: self.schedule(mode) }
    }

    fn sequential_nest(&mut self, extent: &Nat, body: impl FnOnce(&mut Self, &Loop) -> Term) -> Term {
        self.scoped(|g| {
            let over = g.enter_loop(extent, Mode::Sequential);
            let body = body(g, &over);
            Nest::plain(vec![over], body).close()
        })
    }

    fn schedule(&mut self, mode: Mode) -> Schedule {
        Schedule { mode, tail: self.pick(&[Tail::Mask, Tail::Mask, Tail::Peel]) }
    }

    fn tile(&mut self) -> Nat {
        self.pick(&[1, 2, 2, 3, 4, 4, 8, 16]).into()
    }
}
