//! What a term allows of its loops, and asks of the unified buffer.

use rewrite::Context;
use rewrite::schedule::Product;
use rise::{Atom, Fold, Loop, Nat, NatOp, Nest, Op, Prim, Symbol, Term, Type};

/// The term's own loops, and its parts with whether each is inside those. A loop's body comes last.
pub(super) fn children(term: &Term) -> (Vec<Loop>, Vec<(Term, bool)>) {
    if let Some(nest) = Nest::open(term) {
        return (nest.loops, vec![(nest.body, true)]);
    }
    if let Some(fold) = Fold::open(term) {
        return (vec![fold.over], vec![(fold.init, false), (fold.step, true)]);
    }
    let parts = term
        .open()
        .map_or_else(|| term.as_prim().map_or(&[][..], |it| it.1).to_vec(), |(_, body)| vec![body]);
    (Vec::new(), parts.into_iter().map(|part| (part, false)).collect())
}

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

pub(super) fn has_data_condition(step: &Term) -> bool {
    step.contains(&|prim| *prim == Prim::If)
}

/// A bound on the bytes that are live at once, for each element of a tile.
pub(super) fn live_bytes(term: &Term, context: &Context) -> i64 {
    let need = Need::of(term, context);
    (need.held + need.nested + 1) * need.element_bytes
}

/// In tiles.
struct Need {
    /// Reads and named values, which may stay until the statement ends.
    held: i64,
    /// The operands that wait while another is computed, and the copies that are made of them.
    nested: i64,
    element_bytes: i64,
}

impl Need {
    fn of(term: &Term, context: &Context) -> Self {
        let element_bytes = term.ty().as_scalar().map_or(4, |ty| ty.bytes().max(4) as i64);
        let is_plain =
            |fold: &Fold| Product::of(fold, context).is_ok_and(|it| it.factors.iter().all(is_read));
        match term.as_prim() {
            Some((Prim::Index, [array, _])) if is_read(term) || array.as_var().is_some() => {
                return Self { held: 1, nested: 0, element_bytes };
            }
            // As a reduction it has both factors, their product and the sum.
            _ if Fold::open(term).is_some_and(|fold| is_plain(&fold)) => {
                return Self { held: 1, nested: 3, element_bytes };
            }
            _ => {}
        }
        let parts: Vec<Self> = children(term).1.iter().map(|(part, _)| Self::of(part, context)).collect();
        let deepest = parts.iter().map(|part| part.nested).max().unwrap_or(0);
        let element_bytes = parts.iter().map(|part| part.element_bytes).fold(element_bytes, i64::max);
        let held = parts.iter().map(|part| part.held).sum::<i64>();
        let (held, nested) = match term.as_prim() {
            // A statement inside a loop leaves nothing behind.
            Some((Prim::Nest(..), _)) => (0, held + deepest),
            Some((Prim::Fold(..) | Prim::FoldAll(..), _)) => {
                (2 * term.ty().leaves().len() as i64, held + deepest + 2)
            }
            Some((Prim::Let, [value, _])) => (held + i64::from(!value.ty().holds_array()), deepest),
            Some((Prim::If, _)) => (held, deepest + 4),
            Some((Prim::Op(_), _)) => {
                (held, deepest.max(2) + i64::from(parts.iter().filter(|it| it.nested > 0).count() > 1))
            }
            _ => (held, deepest),
        };
        Self { held, nested, element_bytes }
    }
}

/// An element of an array that is in memory, perhaps converted.
fn is_read(term: &Term) -> bool {
    match term.as_prim() {
        Some((Prim::Index | Prim::Op(Op::Cast(_)), [inner, ..])) => is_read(inner),
        _ => term.as_var().is_some(),
    }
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
