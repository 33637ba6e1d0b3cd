//! Which variables only serve as scratch space within one iteration of a loop.

use rise::{Facts, Nat, Term, Var};

use super::{Stmt, written};
use crate::reads::reads;
use crate::terms::zeros;

/// What a block does first to a variable, or to a part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum First {
    /// It may read the old value.
    Reads,
    /// It replaces all of the old value without reading it.
    Replaces,
    Neither,
}

/// Declares in each loop the variables whose values never pass from one of its iterations to anything later.
/// `after` is evaluated at the end of the block.
pub(super) fn localise(block: Vec<Stmt>, after: &Term, facts: &Facts) -> Vec<Stmt> {
    localise_in(block, &|var| after.mentions(&var.symbol), facts)
}

fn localise_in(block: Vec<Stmt>, is_live_after: &dyn Fn(&Var) -> bool, facts: &Facts) -> Vec<Stmt> {
    let each = block.iter().enumerate().map(|(at, stmt)| {
        let is_live = |var: &Var| match first(&block[at + 1..], var, &[], facts) {
            First::Neither => is_live_after(var),
            use_ => use_ == First::Reads,
        };
        let repeats = matches!(stmt, Stmt::For(_) | Stmt::While { .. });
        let facts = if let Stmt::For(each) = stmt { facts.with_var(&each.over.var) } else { facts.clone() };
        stmt.clone().map_blocks(|mut body| {
            if !repeats {
                return localise_in(body, &is_live, &facts);
            }
            let is_tested = |var: &Var| stmt.term().is_some_and(|test| test.mentions(&var.symbol));
            let mut carried = written(&body);
            let is_scratch = |var: &mut Var| {
                !is_tested(var) && first(&body, var, &[], &facts) != First::Reads && !is_live(var)
            };
            for var in carried.extract_if(.., is_scratch).collect::<Vec<_>>() {
                body = with_own(&var, body).1;
            }
            let outer = body.clone();
            let is_needed = |var: &Var| {
                carried.contains(var)
                    && (is_tested(var) || is_live(var) || first(&outer, var, &[], &facts) == First::Reads)
            };
            localise_in(body, &is_needed, &facts)
        })
    });
    each.collect()
}

/// The block with a variable of its own in place of `var`, whose old value it must not read.
pub(super) fn with_own(var: &Var, block: Vec<Stmt>) -> (Var, Vec<Stmt>) {
    let own = Var::fresh(var.label(), var.ty.clone());
    let (guard, inner) = super::under_guard(&block);
    let mut inner: Vec<Stmt> = inner.iter().map(|stmt| stmt.clone().substitute(var, &own.term())).collect();
    let start = inner.iter().position(|stmt| stmt.mentions(&own.symbol)).unwrap_or(0);
    inner.insert(start, Stmt::Declare(own.clone(), zeros(&own.ty)));
    (own, Stmt::guarded(&guard, inner))
}

/// What the block does first to `var[part]`. It must touch no other part.
pub(super) fn first(block: &[Stmt], var: &Var, part: &[Nat], facts: &Facts) -> First {
    let relevant = block.iter().filter(|stmt| stmt.mentions(&var.symbol));
    let mut each = relevant.map(|stmt| match stmt {
        _ if stmt.term().is_some_and(|term| term.mentions(&var.symbol)) => First::Reads,
        Stmt::Store { position, .. } if position == part => First::Replaces,
        Stmt::Declare(..) | Stmt::Store { .. } => First::Neither,
        Stmt::For(each) => {
            let (row, inside) = ([part, &[each.over.index()]].concat(), facts.with_var(&each.over.var));
            let sweeps = var.ty.shape().get(part.len()) == Some(each.over.extent());
            if sweeps && stays_within(&each.body, var, &row) {
                return first(&each.body, var, &row, &inside);
            }
            match first(&each.body, var, part, &inside) {
                First::Replaces if !facts.proves_lt(&0.into(), each.over.extent()) => First::Neither,
                inner => inner,
            }
        }
        Stmt::If { .. } | Stmt::While { .. } => {
            let each: Vec<First> = stmt.blocks().iter().map(|block| first(block, var, part, facts)).collect();
            match each[..] {
                [First::Replaces, First::Replaces] => First::Replaces,
                _ if each.contains(&First::Reads) => First::Reads,
                _ => First::Neither,
            }
        }
    });
    each.find(|use_| *use_ != First::Neither).unwrap_or(First::Neither)
}

fn stays_within(block: &[Stmt], var: &Var, part: &[Nat]) -> bool {
    let strays = |stmt: &Stmt| {
        let all = stmt.term().map_or(Vec::new(), |term| reads(term, &var.symbol, &Facts::default()));
        all.iter().any(|read| !read.indices.starts_with(part))
            || matches!(stmt, Stmt::Store { target, position, .. } if target == var && !position.starts_with(part))
    };
    !block.iter().any(|stmt| stmt.any(&strays))
}
