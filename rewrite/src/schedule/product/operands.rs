//! Stages for the operands of a product, outside the loops that share them.
//!
//! ```text
//! nest(i, j => C[e(i)])  =  let t = toMem(nest(i => e(i))) in nest(i, j => C[t[i]])
//! ```
//!
//! `e` is straight-line code or a fold of such, so it may run where it did not before.

use std::collections::HashMap;

use rise::{Loop, Nat, Nest, Prim, Term, Var};

use crate::labels::Namer;
use crate::terms::to_mem;
use crate::{Context, Rewritten, refuse};

/// The largest stride for which two loops that index as `stride * i + j` share one dimension of a stage.
const MAX_STRIDE: i64 = 4;
/// A stage may have this many elements for each of those that it is made from, and this many besides.
const MAX_GROWTH: f64 = 16.0;
const FREE_ELEMENTS: f64 = (1 << 20) as f64;

/// A walk to the place of a rewrite, on whose way back the stages that it asked for are bound.
pub struct Operands<'t> {
    namer: Namer<'t>,
    names: HashMap<String, String>,
    /// The binders around the place, outermost first.
    path: Vec<Binder>,
    stages: Vec<Stage>,
}

struct Binder {
    var: Var,
    is_loop: bool,
}

struct Stage {
    var: Var,
    value: Term,
    /// The position in the path of the loop that it stands before.
    depth: usize,
}

/// A dimension of a stage, and the index at which it is read.
struct Axis {
    over: Loop,
    index: Nat,
}

type Rule<'r, 't> = &'r mut dyn FnMut(&Term, &mut Operands<'t>, &Context) -> Rewritten<Option<Term>>;

impl<'t> Operands<'t> {
    /// Offers `rule` the parts of `term` that bind `name`, outer ones first, until it takes one.
    pub fn rewrite(term: &'t Term, name: &str, context: &Context, rule: Rule<'_, 't>) -> Rewritten {
        let mut operands =
            Self { namer: Namer::new(term), names: HashMap::new(), path: Vec::new(), stages: Vec::new() };
        operands.descend(term, name, 0, context, rule)
    }

    /// A name like `wanted` that the program does not have. Copies of a loop get the same.
    pub fn name(&mut self, wanted: &str) -> String {
        self.names.entry(wanted.into()).or_insert_with(|| self.namer.unique(wanted)).clone()
    }

    /// Whether loops around the place, or among the `own` that start there, would compute `value` again,
    /// and a stage for it would not dwarf the arrays that it reads.
    pub fn is_shared(&self, value: &Term, own: &[Loop], context: &Context) -> bool {
        let loops = self.loops(self.depth(value), own);
        let (axes, _) = axes(value, &loops, own.len());
        let count = |extents: Vec<&Nat>| extents.into_iter().map(|n| context.estimate(n)).product::<f64>();
        let stored = count(axes.iter().map(|axis| axis.over.extent()).collect());
        2.0 * stored <= count(loops.iter().map(Loop::extent).collect())
            && !axes.is_empty()
            && stored <= MAX_GROWTH * elements_read(value, context) + FREE_ELEMENTS
    }

    /// An element of a new stage that equals `value`. Each of the `own` loops that it mentions is a
    /// dimension by itself, and the dimensions are in the order in which `value` reads memory,
    /// except that the `last` of `own` stay behind the others.
    pub fn stage(&mut self, name: &str, value: &Term, own: &[Loop], last: usize) -> Term {
        let (name, depth) = (self.name(name), self.depth(value));
        let (mut axes, body) = axes(value, &self.loops(depth, own), own.len());
        axes.sort_by_key(|axis| own[own.len() - last..].iter().any(|over| over.var == axis.over.var));
        let mut loops = Vec::new();
        for Axis { over, .. } in &axes {
            loops.push(Loop::new(&self.name(&format!("{name}.{}", over.name())), over.extent()));
        }
        let renamed: Vec<_> =
            axes.iter().zip(&loops).map(|(old, new)| (old.over.var.symbol.clone(), new.index())).collect();
        let value = to_mem(Nest::plain(loops, body.substitute_indices(&renamed)).close());
        let var = Var::fresh(name, value.ty().clone());
        let read = var.term().at(&axes.into_iter().map(|axis| axis.index).collect::<Vec<_>>());
        self.stages.push(Stage { var, value, depth });
        read
    }

    /// `loops` says how many of the term's leading binders are loops.
    fn descend(
        &mut self,
        term: &Term,
        name: &str,
        loops: usize,
        context: &Context,
        rule: Rule<'_, 't>,
    ) -> Rewritten {
        if !term.binds(name) {
            return Ok(term.clone());
        }
        if let Some((var, body)) = term.open() {
            let context = context.with(context.facts.with_var(&var));
            self.path.push(Binder { var: var.clone(), is_loop: loops > 0 });
            let body = self.descend(&body, name, loops.saturating_sub(1), &context, rule)?;
            self.path.pop();
            return Ok(Term::lambda(&var, body));
        }
        let (depth, earlier) = (self.path.len(), self.stages.len());
        let new = match rule(term, self, context)? {
            Some(new) => new,
            None => {
                let loops = match term.as_prim() {
                    Some((Prim::Nest(schedules, _), _)) => schedules.len(),
                    Some((Prim::Fold(..) | Prim::FoldAll(..), _)) => 1,
                    Some((Prim::Window { .. }, _)) => {
                        refuse!("`{name}` is in a sliding window: tensorize it first")
                    }
                    _ => 0,
                };
                context.try_map(term, |child, context| self.descend(child, name, loops, context, rule))?
            }
        };
        let here: Vec<Stage> = self.stages.extract_if(earlier.., |stage| stage.depth >= depth).collect();
        Ok(here.into_iter().rfold(new, |body, stage| Term::let_in(&stage.var, stage.value, body)))
    }

    /// The position of the outermost loop before which `value` can be computed.
    fn depth(&self, value: &Term) -> usize {
        let needs = |binder: &Binder| !binder.is_loop && value.mentions(&binder.var.symbol);
        let needed = self.stages.iter().filter(|stage| value.mentions(&stage.var.symbol));
        let after = self.path.iter().rposition(needs).map_or(0, |at| at + 1);
        let after = needed.map(|stage| stage.depth).fold(after, usize::max);
        (after..self.path.len()).find(|at| self.path[*at].is_loop).unwrap_or(self.path.len())
    }

    fn loops(&self, depth: usize, own: &[Loop]) -> Vec<Loop> {
        let around = self.path[depth..].iter().filter(|binder| binder.is_loop);
        let around = around.map(|binder| Loop { var: binder.var.clone(), schedule: Default::default() });
        around.chain(own.iter().cloned()).collect()
    }
}

/// The dimensions of a stage for `value`, and `value` in their terms. The last `apart` loops are not merged.
fn axes(value: &Term, loops: &[Loop], apart: usize) -> (Vec<Axis>, Term) {
    let as_axes = |loops: &[Loop]| -> Vec<Axis> {
        let used = loops.iter().filter(|over| value.mentions(&over.var.symbol));
        used.map(|over| Axis { over: over.clone(), index: over.index() }).collect()
    };
    let (around, own) = loops.split_at(loops.len() - apart);
    let (mut axes, mut value) = (as_axes(around), value.clone());
    while let Some((outer, inner, axis, merged)) = window(&axes, &value) {
        (axes[outer], value) = (axis, merged);
        axes.remove(inner);
    }
    axes.extend(as_axes(own));
    let mut indices = Vec::new();
    read_indices(&value, &mut indices);
    axes.sort_by_key(|axis| indices.iter().rposition(|index| index.mentions(&axis.over.var.symbol)));
    (axes, value)
}

/// Two axes that `value` uses only as `stride * outer + inner`, as a convolution does, and one for both.
fn window(axes: &[Axis], value: &Term) -> Option<(usize, usize, Axis, Term)> {
    let pairs = (0..axes.len()).flat_map(|outer| (outer + 1..axes.len()).map(move |inner| (outer, inner)));
    pairs.flat_map(|pair| (1..=MAX_STRIDE).map(move |stride| (pair, stride))).find_map(|((a, b), stride)| {
        let (outer, inner) = (&axes[a], &axes[b]);
        let extent = ((outer.over.extent() - 1) * stride + inner.over.extent()).greatest(&0.into());
        let over = Loop::new(outer.over.name(), extent);
        let rest = over.index() - outer.over.index() * stride;
        let merged = value.substitute_indices(&[(inner.over.var.symbol.clone(), rest)]);
        let axis = Axis { over, index: &outer.index * stride + &inner.index };
        (!merged.mentions(&outer.over.var.symbol)).then_some((a, b, axis, merged))
    })
}

/// The elements of the largest array that a term reads.
fn elements_read(term: &Term, context: &Context) -> f64 {
    match (term.open(), term.as_prim()) {
        (Some((_, body)), _) => elements_read(&body, context),
        (_, Some((_, args))) => args.iter().map(|arg| elements_read(arg, context)).fold(0.0, f64::max),
        _ => term.ty().leaves().iter().map(|leaf| context.estimate(&leaf.length())).sum(),
    }
}

/// The indices of the reads in a term, each read's from its first dimension to its last.
fn read_indices(term: &Term, found: &mut Vec<Nat>) {
    if let Some((_, body)) = term.open() {
        return read_indices(&body, found);
    }
    let Some((prim, args)) = term.as_prim() else { return };
    args.iter().for_each(|arg| read_indices(arg, found));
    if let (Prim::Index, [_, index]) = (prim, args) {
        found.extend(index.as_nat().cloned());
    }
}
