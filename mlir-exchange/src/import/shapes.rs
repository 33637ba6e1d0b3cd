//! Sizes that pass through short arrays of `i64` or `index`, as the shape of a `reshape` does. They stay index
//! expressions, where any other element of an array is data.

use rewrite::imperative::Stmt;
use rise::{Nat, Nest, Prim, ScalarType, Term};

use super::importer::Importer;
use super::value::{Value, View, unflatten};

/// No shape is longer.
const MAX_RANK: i64 = 16;

impl Importer<'_> {
    /// The element, if the statements of this block show it to be an index expression.
    pub fn recall(&self, view: &View, position: &[Nat]) -> Option<Value> {
        let constants = |position: &[Nat]| position.iter().map(Nat::as_constant).collect::<Option<Vec<_>>>();
        let (wanted, mut cell) = (constants(position)?, &view.cell.symbol);
        length(view)?;
        let is_global = self.globals.values().any(|global| global.cell == view.cell);
        for stmt in if is_global { &self.prologue } else { &self.block }.iter().rev() {
            match stmt {
                Stmt::Declare(var, value) if var.symbol == *cell => match value.as_var() {
                    Some(original) => cell = original,
                    None => {
                        return splat(value).or_else(|| as_index(wanted.iter().try_fold(value, element)?));
                    }
                },
                Stmt::Store { target, position, value } if target.symbol == *cell => {
                    let place = constants(position).filter(|at| at.len() == wanted.len())?;
                    if place == wanted {
                        return as_index(value);
                    }
                }
                _ if stmt.stores_to(cell) => return None,
                _ => {}
            }
        }
        None
    }

    /// Each element with its indices, if all can be recalled.
    pub fn recall_all(&self, view: &View) -> Option<Vec<(Vec<Value>, Value)>> {
        let each = |flat: i64| {
            let indices = unflatten(&flat.into(), &view.shape);
            Some((indices.iter().map(Value::index).collect(), self.recall(view, &view.locate(&indices))?))
        };
        (0..length(view)?).map(each).collect()
    }
}

/// The number of elements, if the array could be a shape.
fn length(view: &View) -> Option<i64> {
    let mut lengths = view.shape.iter().map(Nat::as_constant);
    let length = lengths.try_fold(1i64, |product, length| product.checked_mul(length?))?;
    (view.element() == ScalarType::I64 && (1..=MAX_RANK).contains(&length)).then_some(length)
}

fn element<'t>(array: &'t Term, at: &i64) -> Option<&'t Term> {
    let Some((Prim::Array, elements)) = array.as_prim() else { return None };
    elements.get(usize::try_from(*at).ok()?)
}

fn splat(array: &Term) -> Option<Value> {
    Nest::open(array)?.body.as_literal().map(Value::literal)
}

fn as_index(term: &Term) -> Option<Value> {
    term.as_nat().map(Value::index).or_else(|| term.as_literal().map(Value::literal))
}
