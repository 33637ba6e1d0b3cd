//! A loop whose iterations each write a slice of their own is a map over those slices.
//!
//! ```text
//! for i { a[p(i)] = f(a[p(i)], a[q]) }   =   a = generate(j => if j = p(i) for some i then f(a[j], a[q]) else a[j])
//! ```
//!
//! `p` must be one to one, and no earlier iteration may store to `q`. Where the loop covers only a thin part of the
//! array, the map computes just that part, and a loop of updates puts it in place.

use rise::{Grouping, Layout, Loop, Nat, Nest, Prim, Step, Term, Var};

use super::dependence::Order;
use super::liveness::{First, first, with_own};
use super::raise::Raiser;
use super::slice::{Slice, is_short};
use super::write::write;
use super::{For, Stmt, component, has_loop, tuple, under_guard, written};
use crate::terms::{index_chain, is_plain_nest, to_mem};
use crate::{Context, simplify};

impl Raiser<'_> {
    /// The loop as a map, if no read meets a store whose iteration relates to its own by `order`.
    pub(super) fn as_map(&self, each: &For, order: Order) -> Option<Vec<Stmt>> {
        let (guard, body) = under_guard(&each.body);
        let inside = self.inside(each, &guard, self.is_repeated);
        // A variable that each iteration replaces ends as the last iteration leaves it.
        let is_replaced =
            |var: &Var| guard.is_empty() && first(body, var, &[], &inside.context.facts) == First::Replaces;
        let (replaced, arrays): (Vec<Var>, Vec<Var>) = written(body).into_iter().partition(is_replaced);
        let slices: Vec<Slice> =
            arrays.iter().map(|array| self.own_slice(each, array, order)).collect::<Option<_>>()?;
        let works = body.iter().any(Stmt::has_loop);
        (!slices.is_empty()
            && (works || slices.iter().all(|slice| self.owned_dimension(each, slice).is_some())))
        .then_some(())?;

        let mut narrowed = slices.iter().fold(body.to_vec(), |body, slice| slice.narrow(body));
        let mut lasts = Vec::new();
        for var in &replaced {
            let own;
            (own, narrowed) = with_own(var, narrowed);
            lasts.push(own);
        }
        let starts = slices.iter().map(|slice| Stmt::Declare(slice.var.clone(), slice.old()));
        let block: Vec<Stmt> = starts.chain(inside.block(narrowed)).collect();
        let after = |result: Term| simplify(&write(&block, result), &inside.context);
        let new = after(tuple(slices.iter().map(|slice| slice.var.term())));

        // All that reads the old arrays comes before the first store.
        let (mut before, mut stores) = (Vec::new(), Vec::new());
        for (var, own) in replaced.iter().zip(lasts) {
            let last = each.over.extent() - 1;
            let value = after(own.term()).substitute_indices(&[(each.index().clone(), last.clone())]);
            before.push(Stmt::Declare(own.clone(), Term::if_else(Term::guard(&[last]), value, var.term())));
            stores.push(Stmt::assign(var, own.term()));
        }
        if let [slice] = &slices[..]
            && let Some(whole) = self.in_one_nest(each, &guard, slice, &new)
        {
            stores.insert(0, whole);
        } else {
            let value = guarded(&guard, new, || tuple(slices.iter().map(Slice::old)));
            let all = Nest::plain(vec![each.over.clone()], value).close();
            let results = Var::fresh(slices[0].array.label(), all.ty().clone());
            before.push(Stmt::Declare(results.clone(), to_mem(all)));
            for (which, slice) in slices.iter().enumerate() {
                let new = component(&results.term().at(&[each.over.index()]), which, slices.len());
                let whole = self.in_one_nest(each, &guard, slice, &new);
                stores.extend(whole.map_or_else(|| scatter(each, &guard, slice, &new), |whole| vec![whole]));
            }
        }
        self.has_changed.set(true);
        Some([before, stores].concat())
    }

    fn own_slice(&self, each: &For, array: &Var, order: Order) -> Option<Slice> {
        let slice = Slice::find(each, array, order, &self.context.facts)?;
        let is_own = slice.pinned.iter().flatten().any(|index| step_of(index, each).is_some());
        (is_own && slice.is_swept(each, &|extent, length| self.covers(extent, length))).then_some(slice)
    }

    /// Whether a loop of `extent` steps is worth a pass over `length` elements.
    fn covers(&self, extent: &Nat, length: &Nat) -> bool {
        let is_open = extent.as_constant().is_none() && length.as_constant().is_none();
        self.context.facts.proves_le(length, &(extent * 4 + 8)) || (is_open && !self.is_repeated)
    }

    /// The dimension along which the slices fill a row of the array, and the number of indices that select that row.
    fn owned_dimension(&self, each: &For, slice: &Slice) -> Option<(usize, usize)> {
        let shape = slice.array.ty.shape();
        let is_fixed = |at: &Option<Nat>| at.as_ref().is_some_and(|at| !at.mentions(each.index()));
        let row =
            slice.pinned.iter().zip(&shape).take_while(|(at, length)| is_fixed(at) && !length.is(1)).count();
        let dim =
            slice.pinned.iter().position(|at| at.as_ref().is_some_and(|at| step_of(at, each).is_some()))?;
        let is_thin =
            |other: usize| other != dim && slice.pinned[other].is_some() && !is_short(&shape[other]);
        (self.covers(each.over.extent(), &shape[dim]) && !(row..shape.len()).any(is_thin))
            .then_some((dim, row))
    }

    /// One store that gives all slices their `new` values, unless that would repeat work or copy too much.
    fn in_one_nest(&self, each: &For, guard: &[Nat], slice: &Slice, new: &Term) -> Option<Stmt> {
        let ((dim, row), shape) = (self.owned_dimension(each, slice)?, slice.array.ty.shape());
        let fixed: Vec<Nat> = slice.pinned[..row].iter().flatten().cloned().collect();
        let pinned_rank = slice.pinned.iter().rposition(Option::is_some)? + 1;
        let names = loop_names(new);
        let by_element = names.len() >= slice.var.ty.shape().len() || !has_loop(new);

        let rank = if by_element { shape.len() } else { pinned_rank };

        let mut names = names.into_iter();
        let mut name = |at: usize| match slice.pinned[at] {
            _ if at == dim => each.over.name().to_owned(),
            Some(_) => "_i".into(),
            None => names.next().unwrap_or("_j".into()),
        };
        let loops: Vec<Loop> = (row..rank).map(|at| Loop::new(&name(at), &shape[at])).collect();
        let here: Vec<Nat> = fixed.iter().cloned().chain(loops.iter().map(Loop::index)).collect();
        let (step, start) = step_of(slice.pinned[dim].as_ref()?, each)?;
        let index = (&here[dim] - &start) * step.signum() / step.abs();
        let at_index = |value: &Nat| value.with(each.index(), &index);

        let mut tests: Vec<Nat> = guard.iter().map(at_index).collect();
        tests.extend([index.clone(), each.over.extent() - 1 - &index]);
        for (here, at) in here.iter().zip(&slice.pinned).skip(row) {
            tests.extend(at.iter().map(at_index).flat_map(|at| [here - &at, at - here]));
        }
        let context = self.context.with(self.context.facts.with_loops(&loops));
        let tests = needed(tests, &context);
        let new = new.substitute_indices(&[(each.index().clone(), index.clone())]);
        let free = |at: &usize| slice.pinned[*at].is_none();
        let value = if by_element || !slice.is_across() {
            let element = new.at(&(row..rank).filter(free).map(|at| here[at].clone()).collect::<Vec<_>>());
            Nest::plain(loops, guarded(&tests, element, || slice.array.term().at(&here))).close()
        } else {
            // The slices are computed whole, and written across the array.
            let (across, along): (Vec<usize>, Vec<usize>) = (row..rank).partition(free);
            let order: Vec<usize> = [&along[..], &across].concat();
            let of = |dims: &[usize]| dims.iter().map(|at| loops[at - row].clone()).collect::<Vec<_>>();
            let old = || Nest::plain(of(&across), slice.array.term().at(&here)).close();
            let permutation = (row..rank).filter_map(|at| order.iter().position(|own| *own == at)).collect();
            let layout = Layout::new([Step::Permute(permutation)]);
            Nest { loops: of(&along), layout, body: guarded(&tests, new, old) }.close()
        };
        let value = merge_guards(&simplify(&value, &self.context));
        Some(Stmt::Store { target: slice.array.clone(), position: fixed, value })
    }
}

/// `(step, start)` such that the index is `step * i + start`, with a constant step other than zero.
fn step_of(index: &Nat, each: &For) -> Option<(i64, Nat)> {
    let (step, start) = index.linear_in(each.index())?;
    Some((step.as_constant().filter(|step| *step != 0)?, start))
}

fn guarded(guard: &[Nat], then: Term, otherwise: impl FnOnce() -> Term) -> Term {
    if guard.is_empty() { then } else { Term::if_else(Term::guard(guard), then, otherwise()) }
}

/// The tests that the facts and the other tests do not imply.
fn needed(mut tests: Vec<Nat>, context: &Context) -> Vec<Nat> {
    for at in (0..tests.len()).rev() {
        let mut counterexample = tests.clone();
        counterexample[at] = -&tests[at] - 1;
        if context.facts.refutes(&counterexample) {
            tests.remove(at);
        }
    }
    tests
}

/// The loops of a term that computes each element on its own. Other terms have none.
fn loop_names(term: &Term) -> Vec<String> {
    match (term.as_prim(), Nest::open(term).filter(|_| is_plain_nest(term))) {
        (_, Some(nest)) => {
            nest.loops.iter().map(|each| each.name().into()).chain(loop_names(&nest.body)).collect()
        }
        (Some((Prim::If, [condition, then, otherwise])), _)
            if condition.as_guard().is_some() && index_chain(otherwise).0.as_var().is_some() =>
        {
            loop_names(then)
        }
        _ => Vec::new(),
    }
}

/// `if a then (if b then x else y) else y` as `if a && b then x else y`, in the body of a nest.
fn merge_guards(term: &Term) -> Term {
    if let Some(nest) = Nest::open(term) {
        return Nest { body: merge_guards(&nest.body), ..nest }.close();
    }
    if let Some((Prim::If, [outer, then, otherwise])) = term.as_prim()
        && let Some((Prim::If, [inner, then, same])) = then.as_prim()
        && let Some((outer, inner)) = outer.as_guard().zip(inner.as_guard()).filter(|_| same == otherwise)
    {
        return merge_guards(&Term::if_else(
            Term::guard(&[outer, inner].concat()),
            then.clone(),
            same.clone(),
        ));
    }
    term.clone()
}

/// Loops that store each element of each `new` slice.
fn scatter(each: &For, guard: &[Nat], slice: &Slice, new: &Term) -> Vec<Stmt> {
    let (free, own) = (slice.free_loops(), Loop::new("_put", each.over.extent()));
    let renamed = |value: &Nat| value.with(each.index(), &own.index());
    let value = new.at(&free.iter().map(Loop::index).collect::<Vec<_>>());
    let store = Stmt::Store {
        target: slice.array.clone(),
        position: slice.position(&free).iter().map(renamed).collect(),
        value: value.substitute_indices(&[(each.index().clone(), own.index())]),
    };
    let repeat = |body, over| vec![Stmt::For(For { over, grouping: Grouping::Left, body })];
    let guard: Vec<Nat> = guard.iter().map(renamed).collect();
    repeat(Stmt::guarded(&guard, free.into_iter().rfold(vec![store], repeat)), own.clone())
}
