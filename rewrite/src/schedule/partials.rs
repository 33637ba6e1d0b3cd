//! Regrouping a fold into independent partial results.

use rise::{Fold, Loop, Mode, Nat, Nest, Term};

use super::operator::Operator;
use super::{Site, map_loops};
use crate::labels::{Namer, size_name};
use crate::terms::{bind, tabulate, to_mem};
use crate::{Context, Rewritten, refuse};

/// Turns fold `name` into a map of that name over partial results, the stage `name.partial`, and a
/// fold `name.total` that combines them. The starting value is counted once.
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
        let operator = Operator::of(&fold, context)?;
        let mut element_loop =
            |extent: &Nat| Loop::new(&namer.unique(&format!("{stage}.{}", size_name(extent, "i"))), extent);
        let partials =
            Nest::plain(vec![fold.over.clone()], alone(&fold, &operator, &mut element_loop)?).close();
        Ok(bind(&stage, to_mem(partials), |partials| {
            let over = Loop::new(&total, fold.over.extent());
            let step = operator.combine(fold.acc.term(), partials.at(&[over.index()]), &mut element_loop);
            Fold { over, step, ..fold }.close()
        }))
    })
}

/// A fold of `length` steps as a vector of its operands, whose halves are combined until one is left.
pub(super) fn as_tree(fold: &Fold, length: i64, context: &Context) -> Rewritten {
    let (name, operator) = (fold.over.name(), Operator::of(fold, context)?);
    if fold.acc.ty.holds_array() {
        refuse!("fold `{name}` carries an array: vectorise a loop over that instead");
    }
    let no_arrays = &mut |extent: &Nat| Loop::new(name, extent);
    let lanes = Loop::new(name, length).in_mode(Mode::Vector);
    let operand = alone(fold, &operator, no_arrays)?
        .substitute_indices(&[(fold.over.var.symbol.clone(), lanes.index())]);
    // The extent is fixed only after scheduling; until then the guard keeps the two sides equal.
    let whole = halve(Nest::plain(vec![lanes], operand).close(), length, fold.init.clone(), &operator, name);
    Ok(match fold.over.extent().as_constant() {
        Some(_) => whole,
        None => {
            let gap = fold.over.extent() - length;
            Term::if_else(Term::guard(&[-&gap, gap]), whole, fold.clone().close())
        }
    })
}

fn halve(vector: Term, length: i64, mut rest: Term, operator: &Operator, name: &str) -> Term {
    let combine = |a, b| operator.combine(a, b, &mut |extent| Loop::new(name, extent));
    bind("_lanes", to_mem(vector), |vector| {
        if length % 2 == 1 {
            rest = bind("_rest", rest, |rest| combine(rest, vector.at(&[(length - 1).into()])));
        }
        if length < 2 {
            return rest;
        }
        let half = length / 2;
        let lanes = Loop::new(name, half).in_mode(Mode::Vector);
        halve(
            tabulate(lanes, |i| combine(vector.at(std::slice::from_ref(&i)), vector.at(&[i + half]))),
            half,
            rest,
            operator,
            name,
        )
    })
}

/// One step's own contribution: the step taken from the neutral value.
fn alone(fold: &Fold, operator: &Operator, loops: &mut dyn FnMut(&Nat) -> Loop) -> Rewritten {
    Ok(Term::let_in(&fold.acc, operator.neutral(&fold.init, loops), fold.step.clone()))
}
