//! One spelling for sums and products that differ in order and grouping, so that they can be compared.

use rise::{FloatMode, Loop, Nest, Node, Op, Prim, Symbol, Term};

use super::product::{Factor, Reduction, distributes};
use super::weights;
use crate::rule::walk::{subterms, without_sizes};
use crate::terms::may_not_end;
use crate::{Context, simplify};

/// A `let` stays if writing it out could give more nodes than this.
const MAX_SIZE: u64 = 200_000;

/// Writes out `let`s, flattens sums of products, and sorts the operands of what commutes.
pub(super) fn sort_operands(term: &Term, context: &Context) -> Option<Term> {
    let flat = simplify(&without_lets(term), context);
    super::changed(term, Sorter { floats: context.floats, bound: Vec::new() }.sorted(&flat))
}

fn without_lets(term: &Term) -> Term {
    let term = term.map_children(|child, _| without_lets(child));
    match term.as_let() {
        Some((var, value, body))
            if value.size().saturating_mul(body.size()) <= MAX_SIZE && !may_not_end(value) =>
        {
            body.substitute(&var, value)
        }
        _ => term,
    }
}

struct Sorter {
    floats: FloatMode,
    /// The variables in scope, outermost first.
    bound: Vec<Symbol>,
}

impl Sorter {
    fn sorted(&mut self, term: &Term) -> Term {
        use Op::{Add, BitAnd, BitOr, BitXor, Div, Max, Min, Mul};
        let ty = term.ty().as_scalar();
        let regroups = ty.is_some_and(|ty| !ty.is_float() || self.floats == FloatMode::Relaxed);
        if let Some(sum) = Reduction::of(term, self.floats) {
            return self.reduction(sum);
        }
        match (term.as_prim(), ty) {
            (Some((Prim::Op(op @ (Mul | Div)), _)), Some(ty))
                if regroups && distributes(ty) && (*op == Mul || ty.is_float()) && !may_not_end(term) =>
            {
                let mut sum = Reduction { op: Add, ty, start: None, loops: Vec::new(), factors: Vec::new() };
                sum.factors = sum.flattened(term, self.floats);
                self.reduction(sum)
            }
            (Some((Prim::Op(op @ (Add | Mul | Min | Max | BitAnd | BitOr | BitXor)), args)), _) => {
                let mut operands: Vec<Term> = args.iter().map(|arg| self.sorted(arg)).collect();
                while let Some(at) = operands.iter().position(|each| regroups && is_op(each, *op)) {
                    let inner = operands.remove(at);
                    operands.extend(inner.as_prim().into_iter().flat_map(|(_, args)| args.iter().cloned()));
                }
                operands.sort_by_cached_key(|operand| self.key(operand));
                operands.into_iter().reduce(|a, b| Term::op(*op, [a, b])).unwrap_or_else(|| term.clone())
            }
            _ => term.map_children(|child, var| {
                self.bound.extend(var.map(|var| var.symbol.clone()));
                let sorted = self.sorted(child);
                self.bound.truncate(self.bound.len() - usize::from(var.is_some()));
                sorted
            }),
        }
    }

    /// The factors in order, the loops in the order in which those use them, and the constants as one table.
    fn reduction(&mut self, sum: Reduction) -> Term {
        let start = sum.start.as_ref().map(|start| self.sorted(start));
        let over = |loops: &[Loop], term: &Term| Nest::plain(loops.to_vec(), term.clone()).close();
        let (constants, mut factors): (Vec<Factor>, Vec<Factor>) =
            sum.factors.iter().cloned().partition(|factor| over(&sum.loops, &factor.term).is_closed());
        factors.iter_mut().for_each(|factor| factor.term = self.sorted(&factor.term));
        factors.sort_by_cached_key(|factor| self.key(&factor.term));
        let parts: Vec<Term> = factors.iter().flat_map(|factor| subterms(&factor.term)).collect();
        let mut loops = sum.loops.clone();
        loops.sort_by_cached_key(|each| {
            parts.iter().position(|part| part.as_nat().is_some() && part.mentions(&each.var.symbol))
        });
        let used: Vec<Loop> = loops
            .iter()
            .filter(|each| constants.iter().any(|factor| factor.varies_with(each)))
            .cloned()
            .collect();
        match weights::evaluated(&over(&used, &sum.product(constants.clone()))) {
            Some(table) => {
                let (values, at): (Vec<_>, Vec<_>) =
                    (table.scalars().collect(), used.iter().map(Loop::index).collect());
                factors.extend(weights::lookup(&values, table.shape(), &at).map(Factor::of));
            }
            None => factors.extend(constants),
        }
        sum.folds(&loops, start, sum.product(factors))
    }

    /// The term's form, without the names of bound variables.
    fn key(&self, term: &Term) -> Vec<String> {
        let name = |symbol: &Symbol| self.bound.iter().position(|own| own == symbol);
        let bound_inside = |symbol: &Symbol| !term.mentions(symbol);
        let part = |part: &Term| match part.node() {
            Node::Var(symbol) if bound_inside(symbol) => "inner".into(),
            Node::Var(symbol) => name(symbol).map_or(symbol.to_string(), |at| format!("#{at}")),
            Node::Nat(value) => {
                format!(
                    "{:?} {}",
                    value.vars().iter().filter_map(name).collect::<Vec<_>>(),
                    value.constant_part()
                )
            }
            Node::Literal(value) => format!("~{value}"),
            Node::Lambda(_) => "fun".into(),
            Node::Prim(prim, _) => format!("{:?}", without_sizes(prim)),
        };
        subterms(term).iter().map(part).collect()
    }
}

fn is_op(term: &Term, op: Op) -> bool {
    term.as_prim().is_some_and(|(prim, _)| *prim == Prim::Op(op))
}
