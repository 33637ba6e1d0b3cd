//! Which loops can be axes of tiles, by how the accesses inside move with them.

use rise::{Atom, Fold, Loop, Nat, NatOp, Nest, Prim, Symbol, Term, Type};

use super::children;

/// Whether every access in `body` moves in even steps with `index`, up to clamps and guards in which none of the `others`
/// takes part, and none by data that differs with it.
pub(super) fn can_be_axis(body: &Term, index: &Symbol, others: &[Symbol]) -> bool {
    Check { index, others: others.to_vec(), varying: vec![index.clone()] }.holds(body)
}

pub(super) fn is_written_evenly(nest: &Nest, name: &str) -> bool {
    let source = nest.source_shape();
    let loops: Vec<Loop> = (0..source.len())
        .map(|at| nest.loops.get(at).cloned().unwrap_or_else(|| Loop::new("_", &source[at])))
        .collect();
    let (target, _) = nest.layout.target(&source, &loops.iter().map(Loop::index).collect::<Vec<_>>());
    let mut named = nest.loops.iter().filter(|over| over.name() == name);
    named.all(|over| target.iter().all(|position| is_even(position, &over.var.symbol, &[], true)))
}

/// Whether some read's last index moves with `index`.
pub(super) fn moves_along_rows(term: &Term, index: &Symbol) -> bool {
    matches!(term.as_prim(), Some((Prim::Index, [_, position])) if !term.ty().holds_array() && position.mentions(index))
        || children(term).1.iter().any(|(part, _)| moves_along_rows(part, index))
}

struct Check<'a> {
    index: &'a Symbol,
    others: Vec<Symbol>,
    /// The variables whose values differ with the index.
    varying: Vec<Symbol>,
}

impl Check<'_> {
    fn holds(&mut self, term: &Term) -> bool {
        let varies = |term: &Term| self.varying.iter().any(|symbol| term.mentions(symbol));
        if !varies(term) {
            return true;
        }
        if let Some((var, value, body)) = term.as_let() {
            if varies(value) {
                if matches!(var.ty, Type::Idx(_)) {
                    return false;
                }
                self.varying.push(var.symbol);
            }
            return self.holds(value) && self.holds(&body);
        }
        if let Some(fold) = Fold::open(term) {
            self.enter(&[fold.over]);
            self.varying.push(fold.acc.symbol);
            return self.holds(&fold.init) && self.holds(&fold.step);
        }
        // Only a guard on one axis cuts a tile into boxes.
        let is_diagonal =
            |value: &Nat| value.mentions(self.index) && self.others.iter().any(|it| value.mentions(it));
        if term.as_guard().is_some_and(|guard| guard.iter().any(is_diagonal)) {
            return false;
        }
        match (term.as_nat(), term.as_prim()) {
            (Some(value), _) => is_even(value, self.index, &self.others, false),
            (_, Some((Prim::Index, [_, positions @ ..]) | (Prim::Update, [_, _, positions @ ..])))
                if !positions
                    .iter()
                    .filter_map(Term::as_nat)
                    .all(|it| is_even(it, self.index, &self.others, true)) =>
            {
                false
            }
            _ => {
                let (loops, parts) = children(term);
                self.enter(&loops);
                parts.iter().all(|(part, _)| self.holds(part))
            }
        }
    }

    /// A loop gets a new variable each time that it is opened, and keeps its name.
    fn enter(&mut self, loops: &[Loop]) {
        for over in loops {
            if self.others.iter().any(|other| other.label() == over.name()) {
                self.others.push(over.var.symbol.clone());
            }
        }
    }
}

fn is_even(value: &Nat, index: &Symbol, others: &[Symbol], must_rise: bool) -> bool {
    let is_shared = |value: &Nat| others.iter().any(|other| value.mentions(other));
    value.summands().iter().all(|summand| {
        let moving: Vec<&Atom> = summand.factors.iter().filter(|atom| atom.mentions(index)).collect();
        let is_alone = !summand.factors.iter().any(|atom| others.iter().any(|other| atom.mentions(other)));
        match moving[..] {
            [] => true,
            _ if !is_alone || (must_rise && summand.coefficient < 0) => false,
            [Atom::Var(_)] => true,
            [Atom::Binary(NatOp::Min | NatOp::Max, x, y)] => [x, y].into_iter().all(|side| {
                let has_constant_slope =
                    side.linear_in(index).is_none_or(|(slope, _)| slope.as_constant().is_some());
                has_constant_slope && !is_shared(side) && is_even(side, index, others, must_rise)
            }),
            _ => false,
        }
    })
}
