//! Walking into loops, and moving what they would repeat to a stage in front of them.
//!
//! ```text
//! nest(i, j => C[e(j)])       =  let t = nest(j => e(j)) in nest(i, j => C[t[j]])
//! nest(i, r => C[e(s*i + r)]) =  let t = nest(p => e(p)) in nest(i, r => C[t[s*i + r]])
//! ```

use rise::{Atom, Facts, Fold, Loop, Nat, Nest, Prim, Schedule, Symbol, Term, Type, Var};

use crate::labels::{hinted_loop, is_named, new_stage};
use crate::rule::walk::subterms;
use crate::terms::{index_chain, is_plain_nest, is_sealed};

/// The binders between the root of a walk and the term at hand, outermost first.
#[derive(Default)]
pub(super) struct Scope {
    frames: Vec<Frame>,
    /// The label of the `let` whose whole value is the term at hand.
    pub value_of: Option<String>,
}

struct Frame {
    var: Var,
    is_loop: bool,
    /// The stages that go in front of the loop.
    stages: Vec<(Var, Term)>,
}

/// A term as a table over the loops that it depends on.
pub(super) struct Table {
    /// The first loop that the table could stand in front of.
    pub outermost: usize,
    /// The first loop that would compute an element again.
    pub repeater: Option<usize>,
    /// Whether windows overlap, so that two loops make one dimension.
    pub overlaps: bool,
    dimensions: Vec<Dimension>,
    element: Term,
}

struct Dimension {
    frame: usize,
    /// The variable that stands for it in the element.
    var: Var,
    /// Where the reader is.
    index: Nat,
}

/// Gives a replacement for a term, or `None` to go inside it.
type Visit<'v> = &'v mut dyn FnMut(&Term, &mut Scope) -> Option<Term>;

impl Scope {
    /// Rebuilds the term with the replacements and the new stages. Scheduled loops are left alone.
    pub fn walk(&mut self, term: &Term, visit: Visit) -> Term {
        let replaced = visit(term, self);
        self.value_of = None;
        if let Some(new) = replaced {
            return new;
        }
        match term.as_prim() {
            Some((Prim::Nest(..), _)) if is_plain_nest(term) => self.in_nest(term, visit),
            Some((Prim::Fold(schedule, _) | Prim::FoldAll(schedule, _), _))
                if *schedule == Schedule::default() =>
            {
                self.in_fold(term, visit)
            }
            Some((Prim::Nest(..) | Prim::Fold(..) | Prim::FoldAll(..), _)) => term.clone(),
            Some((prim, _)) if is_sealed(prim) => term.clone(),
            _ => {
                if let Some((Prim::Let, [_, body])) = term.as_prim() {
                    self.value_of = body.labels().next().map(String::from);
                }
                term.map_children(|child, var| match var {
                    Some(var) => self.inside(var, false, |scope| scope.walk(child, visit)).0,
                    None => self.walk(child, visit),
                })
            }
        }
    }

    /// What `work` gives inside a binder, and the stages that it has put in front of that.
    pub fn inside<T>(
        &mut self,
        var: &Var,
        is_loop: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Vec<(Var, Term)>) {
        self.frames.push(Frame { var: var.clone(), is_loop, stages: Vec::new() });
        let result = work(self);
        (result, self.frames.pop().map_or(Vec::new(), |frame| frame.stages))
    }

    /// `outer` and the ranges of the variables here.
    pub fn facts(&self, outer: &Facts) -> Facts {
        self.frames.iter().fold(outer.clone(), |facts, frame| facts.with_var(&frame.var))
    }

    /// The first loop that is inside every binder on which the term depends.
    pub fn invariant_from(&self, term: &Term) -> Option<usize> {
        self.first_loop_after(|frame| term.mentions(&frame.var.symbol))
    }

    /// The term as a table, if there is a loop that it could leave.
    pub fn table(&self, term: &Term, facts: &Facts) -> Option<Table> {
        let outermost = self.first_loop_after(|frame| !frame.is_loop && term.mentions(&frame.var.symbol))?;
        let mut table = Table {
            outermost,
            repeater: None,
            overlaps: false,
            dimensions: Vec::new(),
            element: term.clone(),
        };
        let mut repeaters = Vec::new();
        for (frame, Frame { var, .. }) in
            self.frames.iter().enumerate().skip(outermost).filter(|f| f.1.is_loop)
        {
            if !term.mentions(&var.symbol) {
                repeaters.extend((!extent(var).is(1)).then_some(frame));
                continue;
            }
            let own = Dimension { frame, var: var.clone(), index: var.nat() };
            let window = table.dimensions.iter().enumerate().find_map(|(at, outer)| {
                merged(outer, &own, &table.element, facts).map(|merged| (at, merged))
            });
            match window {
                Some((at, (dimension, element))) => {
                    repeaters.push(dimension.frame);
                    (table.dimensions[at], table.element, table.overlaps) = (dimension, element, true);
                }
                None => table.dimensions.push(own),
            }
        }
        Some(Table { repeater: repeaters.into_iter().min(), ..table })
    }

    /// Stores the table in front of loop `at`, and gives the read that stands for the term.
    pub fn store(&mut self, table: Table, at: usize, name: &str) -> Term {
        let Table { mut dimensions, element, .. } = table;
        dimensions.retain(|dimension| dimension.frame >= at);
        // The table is laid out as the arrays that it is computed from.
        let parts = subterms(&element);
        dimensions.sort_by_cached_key(|each| std::cmp::Reverse(distance_from_last(&each.var.symbol, &parts)));
        let loops: Vec<Loop> =
            dimensions.iter().map(|each| hinted_loop("_", extent(&each.var), "i")).collect();
        let renaming: Vec<_> = dimensions
            .iter()
            .zip(&loops)
            .map(|(each, over)| (each.var.symbol.clone(), over.index()))
            .collect();
        let value = nest_around(loops, element.substitute_indices(&renaming));
        let indices: Vec<Nat> = dimensions.into_iter().map(|each| each.index).collect();
        self.bind(value, at, name).at(&indices)
    }

    /// Names a value in front of loop `at`. One that is all of a stage keeps the stage's name.
    pub fn bind(&mut self, value: Term, at: usize, name: &str) -> Term {
        let label = self.value_of.take().filter(|label| is_named(label)).unwrap_or_else(|| new_stage(name));
        let var = Var::fresh(label, value.ty().clone());
        self.frames[at].stages.push((var.clone(), value));
        var.term()
    }

    fn first_loop_after(&self, is_needed: impl Fn(&Frame) -> bool) -> Option<usize> {
        let floor = self.frames.iter().rposition(is_needed).map_or(0, |last| last + 1);
        (floor..self.frames.len()).find(|at| self.frames[*at].is_loop)
    }

    fn in_nest(&mut self, term: &Term, visit: Visit) -> Term {
        let Some(nest) = Nest::open(term) else { return term.clone() };
        self.in_loops(&nest.loops, &nest.body, visit).unwrap_or_else(|| term.clone())
    }

    /// The nest of `loops` around `body`, if something in it has changed.
    fn in_loops(&mut self, loops: &[Loop], body: &Term, visit: Visit) -> Option<Term> {
        let Some((over, inner)) = loops.split_first() else {
            return Some(self.walk(body, visit)).filter(|new| !new.is_same_object(body));
        };
        let (new, stages) = self.inside(&over.var, true, |scope| scope.in_loops(inner, body, visit));
        Some(with_stages(stages, nest_around(vec![over.clone()], new?)))
    }

    fn in_fold(&mut self, term: &Term, visit: Visit) -> Term {
        let Some(fold) = Fold::open(term) else { return term.clone() };
        let init = self.walk(&fold.init, visit);
        let (step, stages) = self.inside(&fold.over.var, true, |scope| {
            scope.inside(&fold.acc, false, |scope| scope.walk(&fold.step, visit)).0
        });
        match init.is_same_object(&fold.init) && step.is_same_object(&fold.step) {
            true => term.clone(),
            false => with_stages(stages, Fold { init, step, ..fold }.close()),
        }
    }
}

pub(super) fn with_stages(stages: Vec<(Var, Term)>, body: Term) -> Term {
    stages.into_iter().rfold(body, |body, (var, value)| Term::let_in(&var, value, body))
}

/// One perfect nest, even if the body is a nest itself.
fn nest_around(mut loops: Vec<Loop>, body: Term) -> Term {
    match Nest::open(&body).filter(|_| is_plain_nest(&body)) {
        Some(inner) => {
            loops.extend(inner.loops);
            Nest::plain(loops, inner.body).close()
        }
        None => Nest::plain(loops, body).close(),
    }
}

fn extent(var: &Var) -> &Nat {
    let Type::Idx(extent) = &var.ty else { unreachable!("a loop variable is an index") };
    extent
}

/// One dimension for two, and the element in terms of it, if that depends only on a sum of the two.
fn merged(outer: &Dimension, inner: &Dimension, element: &Term, facts: &Facts) -> Option<(Dimension, Term)> {
    let (a, b) = (&outer.var, &inner.var);
    let (of_a, of_b) =
        subterms(element).iter().find_map(|part| steps(part.as_nat()?, &a.symbol, &b.symbol))?;
    let (of_a, of_b) = (of_a.abs(), of_b * of_a.signum());
    let reach = (extent(b) - 1) * of_b.abs();
    let start = if of_b < 0 { reach.clone() } else { 0.into() };
    let length = (extent(a) - 1) * of_a + reach + 1;
    let length = if facts.proves_nonnegative(&length) { length } else { length.greatest(&0.into()) };
    let var = Var::fresh("_", Type::Idx(length));
    let moved = var.nat() - &start;
    let [for_a, for_b] = match (of_a, of_b) {
        (1, _) => [moved, 0.into()],
        (_, 1 | -1) => [0.into(), moved * of_b],
        _ => return None,
    };
    let general = element.substitute_indices(&[(a.symbol.clone(), for_a), (b.symbol.clone(), for_b)]);
    let sum = |outer: &Nat| outer * of_a + b.nat() * of_b + &start;
    let dimension = Dimension { frame: outer.frame, var: var.clone(), index: sum(&outer.index) };
    (general.substitute_indices(&[(var.symbol, sum(&a.nat()))]) == *element).then_some((dimension, general))
}

/// The coefficients of two variables in a sum, inside `index`, that has both.
fn steps(index: &Nat, a: &Symbol, b: &Symbol) -> Option<(i64, i64)> {
    const LARGEST: i64 = 1 << 20;
    let direct = |sum: &Nat| {
        let of = |symbol| sum.linear_in(symbol)?.0.as_constant().filter(|c| (1..LARGEST).contains(&c.abs()));
        of(a).zip(of(b))
    };
    let mut found = direct(index);
    index.for_each_atom(&mut |atom| {
        if let Atom::Binary(_, x, y) = atom {
            found = found.or_else(|| direct(x)).or_else(|| direct(y));
        }
    });
    found
}

/// How many indices, at the least, follow one that has the variable.
fn distance_from_last(symbol: &Symbol, parts: &[Term]) -> usize {
    let distance = |read: &Term| {
        let rest = read.ty().shape().len();
        index_chain(read).1.iter().rev().position(|index| index.mentions(symbol)).map(|at| at + rest)
    };
    parts.iter().filter_map(distance).min().unwrap_or(usize::MAX)
}
