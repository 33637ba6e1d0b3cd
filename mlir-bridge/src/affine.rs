//! Loop bounds as affine maps.

use melior::ir::{AffineExpr, AffineMap};
use rise::{Atom, Nat, NatOp, Summand};

use crate::builder::{Bound, Value};
use crate::scope::{Role, Scope};

/// The most results that one map may have. Each `min` in a sum doubles them.
const MAX_RESULTS: usize = 16;

/// `value` as the `Min` or the `Max` of affine expressions, if it is one. Whatever is fixed throughout
/// the function and not affine is computed at its top, and becomes a symbol.
pub fn bound<'c>(scope: &Scope<'_, 'c>, value: &Nat, combine: NatOp) -> Option<Bound<'c>> {
    let mut inputs = Inputs { scope, dimensions: Vec::new(), symbols: Vec::new() };
    let mut results = Vec::new();
    let mut pending = vec![value.clone()];
    while let Some(value) = pending.pop() {
        match split(&value, combine).filter(|_| results.len() + pending.len() + 2 <= MAX_RESULTS) {
            Some(parts) => pending.extend(parts),
            None => results.push(inputs.expression(&value)?),
        }
    }
    let map = AffineMap::new(scope.b.context, inputs.dimensions.len(), inputs.symbols.len(), &results);
    let mut operands = inputs.dimensions;
    if !inputs.symbols.is_empty() {
        let top = Scope { facts: scope.function.facts.clone(), lanes: None, ..scope.clone() };
        scope.b.at_top(|| operands.extend(inputs.symbols.iter().map(|symbol| top.offset(symbol))));
    }
    Some(Bound { map, operands })
}

/// Two expressions that `combine` makes into `value`.
fn split(value: &Nat, combine: NatOp) -> Option<[Nat; 2]> {
    value.summands().iter().find_map(|summand| {
        let [atom @ Atom::Binary(op, left, right)] = summand.factors.as_slice() else { return None };
        let is_rising = summand.coefficient > 0;
        let parts = match op {
            NatOp::Min | NatOp::Max if (*op == combine) == is_rising => [left.clone(), right.clone()],
            // Division by a positive constant keeps the order.
            NatOp::Div if right.as_constant() > Some(0) => {
                split(left, if is_rising { combine } else { opposite(combine) })?.map(|part| part / right)
            }
            _ => return None,
        };
        let coefficient = i64::try_from(summand.coefficient).ok()?;
        Some(parts.map(|part| value + (part - Nat::from(atom.clone())) * coefficient))
    })
}

fn opposite(op: NatOp) -> NatOp {
    if op == NatOp::Min { NatOp::Max } else { NatOp::Min }
}

struct Inputs<'s, 'a, 'c> {
    scope: &'s Scope<'a, 'c>,
    dimensions: Vec<Value>,
    symbols: Vec<Nat>,
}

impl<'c> Inputs<'_, '_, 'c> {
    fn expression(&mut self, value: &Nat) -> Option<AffineExpr<'c>> {
        let zero = self.constant(0);
        value.summands().iter().try_fold(zero, |sum, summand| {
            let coefficient = self.constant(i32::try_from(summand.coefficient).ok()?.into());
            Some(sum + self.product(&summand.factors)? * coefficient)
        })
    }

    fn product(&mut self, factors: &[Atom]) -> Option<AffineExpr<'c>> {
        let (context, variables) = (self.scope.b.context, &self.scope.variables);
        let product = Nat::from_summands(vec![Summand { factors: factors.to_vec(), coefficient: 1 }]);
        match factors {
            [] => Some(self.constant(1)),
            _ if product.vars().iter().all(|name| variables[name].role == Role::Fixed) => {
                Some(AffineExpr::symbol(context, position(&mut self.symbols, product)))
            }
            [Atom::Var(name)] => {
                let Role::Dimension(counter) = variables[name].role else { return None };
                Some(AffineExpr::dim(context, position(&mut self.dimensions, counter)))
            }
            [Atom::Binary(op @ (NatOp::Div | NatOp::Mod), left, right)] => {
                let divisor = self.constant(right.as_constant().filter(|divisor| *divisor > 0)?);
                let divide = if *op == NatOp::Div { AffineExpr::floor_div } else { AffineExpr::modulo };
                Some(divide(self.expression(left)?, divisor))
            }
            _ => None,
        }
    }

    fn constant(&self, value: i64) -> AffineExpr<'c> {
        AffineExpr::constant(self.scope.b.context, value)
    }
}

/// Where `item` is in `items`, after adding it if it was not.
fn position<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
