//! Regrouping a fold into independent partial results.

use rise::{Fold, Loop, Mode, Nat, Nest, Term};

use super::operator::Operator;
use super::regrouping::Regrouping;
use super::{Site, map_loops};
use crate::labels::{Namer, size_name};
use crate::terms::{bind, tabulate, to_mem};
use crate::{Context, Rewritten, refuse};

/// Turns fold `name` into a map of that name over partial results, the stage `name.partial`, and a
/// fold `name.total` that combines them in order. The starting value is counted once.
///
/// ```text
/// fold(z, i, acc => acc + x) = let p = nest(i => 0 + x) in fold(z, i, acc => acc + p[i])
/// ```
pub fn rfactor(term: &Term, name: &str, context: &Context) -> Rewritten {
    let mut namer = Namer::new(term);
    let [stage, total] = ["partial", "total"].map(|part| namer.unique(&format!("{name}.{part}")));
    map_loops(term, name, context, &mut |site, context| {
        let Site::Fold(fold) = site else {
            refuse!("`{name}` is a map, whose iterations are independent already")
        };
        let mut element_loop =
            |extent: &Nat| Loop::new(&namer.unique(&format!("{stage}.{}", size_name(extent, "i"))), extent);
        let operator = Operator::of_reduction(&fold, context)?;
        if !operator.any(&|part| *part != Operator::Keep) {
            refuse!("the steps of `{name}` change nothing, so there are no partial results");
        }
        Regrouping::with(&fold, operator, context, |parts| {
            let partials = Nest::plain(vec![fold.over.clone()], parts.alone(&mut element_loop)?).close();
            Ok(bind(&stage, to_mem(partials), |partials| {
                let over = Loop::new(&total, fold.over.extent());
                let step = parts.absorb(fold.acc.term(), partials.at(&[over.index()]), &mut element_loop);
                Fold { over, step, ..parts.fold }.close()
            }))
        })
    })
}

/// A fold of `length` steps as a vector of its operands, which are combined in a few steps on vectors.
/// Their lanes run in `mode`, which may also be the threads of a workgroup.
pub(super) fn as_tree(fold: &Fold, length: i64, mode: Mode, context: &Context) -> Rewritten {
    let (name, operator) = (fold.over.name(), Operator::associative(fold, context)?);
    if fold.acc.ty.holds_array() {
        refuse!("fold `{name}` carries an array: vectorise a loop over that instead");
    }
    if fold.keeps_all && fold.over.extent().as_constant().is_none() {
        refuse!("the extent of scan `{name}` is not a literal: split it first");
    }
    let whole = Regrouping::with(fold, operator, context, |parts| {
        let (tree, start) = (Tree { parts: &parts, name, mode }, parts.fold.init.clone());
        let operand = parts.alone(&mut |extent| Loop::new(name, extent))?;
        let operands =
            tree.lanes(length, |i| operand.substitute_indices(&[(fold.over.var.symbol.clone(), i)]));
        Ok(match length {
            _ if fold.keeps_all => tree.prefixes(operands, length, 1),
            1.. if !parts.operator.commutes() => {
                bind("_all", tree.neighbours(operands, length), |all| tree.absorb(start, all))
            }
            _ => tree.halves(operands, length, start),
        })
    })?;
    // The extent is fixed only after scheduling; until then the guard keeps the two sides equal.
    Ok(match fold.over.extent().as_constant() {
        Some(_) => whole,
        None => {
            let gap = fold.over.extent() - length;
            Term::if_else(Term::guard(&[-&gap, gap]), whole, fold.clone().close())
        }
    })
}

/// The ways to combine a vector of `length` partial results.
struct Tree<'a> {
    parts: &'a Regrouping,
    name: &'a str,
    mode: Mode,
}

impl Tree<'_> {
    /// `rest` after all the lanes, in any order.
    fn halves(&self, vector: Term, length: i64, mut rest: Term) -> Term {
        bind("_lanes", to_mem(vector), |vector| {
            if length % 2 == 1 {
                rest = bind("_rest", rest, |rest| self.absorb(rest, vector.at(&[(length - 1).into()])));
            }
            if length < 2 {
                return rest;
            }
            let half = length / 2;
            let next = self
                .lanes(half, |i| self.combine(vector.at(std::slice::from_ref(&i)), vector.at(&[i + half])));
            self.halves(next, half, rest)
        })
    }

    /// The partial result of one or more lanes, in their order.
    fn neighbours(&self, vector: Term, length: i64) -> Term {
        bind("_lanes", to_mem(vector), |vector| {
            let (half, last) = (length / 2, vector.at(&[(length - 1).into()]));
            if length == 1 {
                return last;
            }
            let next = self.lanes(half, |i| self.combine(vector.at(&[&i * 2]), vector.at(&[i * 2 + 1])));
            let pairs = self.neighbours(next, half);
            if length % 2 == 0 { pairs } else { bind("_pairs", pairs, |pairs| self.combine(pairs, last)) }
        })
    }

    /// The scan, where each lane holds the partial result of the `reach` steps up to its own.
    fn prefixes(&self, vector: Term, length: i64, reach: i64) -> Term {
        bind("_lanes", to_mem(vector), |vector| {
            if reach >= length {
                return self.lanes(length, |i| self.absorb(self.parts.fold.init.clone(), vector.at(&[i])));
            }
            // A rotation is one shuffle, where a shift would be a load that has to be masked.
            let earlier = |i: Nat| vector.at(&[(i + (length - reach)) % length]);
            let rotated = match self.mode {
                Mode::Vector => to_mem(self.lanes(length, earlier)),
                _ => tabulate(Loop::new(self.name, length), earlier),
            };
            bind("_earlier", rotated, |earlier| {
                let next = self.lanes(length, |i| {
                    let [earlier, own] = [&earlier, &vector].map(|lanes| lanes.at(std::slice::from_ref(&i)));
                    Term::if_else(Term::guard(&[i - reach]), self.combine(earlier, own.clone()), own)
                });
                self.prefixes(next, length, 2 * reach)
            })
        })
    }

    fn lanes(&self, length: i64, element: impl FnOnce(Nat) -> Term) -> Term {
        tabulate(Loop::new(self.name, length).in_mode(self.mode), element)
    }

    fn combine(&self, a: Term, b: Term) -> Term {
        self.parts.combine(a, b, &mut |extent| Loop::new(self.name, extent))
    }

    fn absorb(&self, acc: Term, partial: Term) -> Term {
        self.parts.absorb(acc, partial, &mut |extent| Loop::new(self.name, extent))
    }
}
