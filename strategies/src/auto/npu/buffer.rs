//! What a term asks of the unified buffer.

use rewrite::Context;
use rewrite::schedule::Product;
use rise::{Fold, Op, Prim, Term};

use super::children;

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
