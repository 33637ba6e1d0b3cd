//! Seeing the rows of a flat array, which C indexes as `a[i * n + j]`, and tiled loops as `a[t * 32 + j]`.

use rise::{Facts, Layout, Loop, Nat, Nest, Step, Term, Type, Var};

use super::dependence::{Access, accesses};
use super::{For, Stmt, redirect};

/// A loop that works on `rows`, which `layout` joins into the array that it worked on.
pub(super) struct Rows {
    pub each: For,
    pub rows: Var,
    layout: Layout,
}

impl Rows {
    /// Cuts the dimensions of `array` for as long as every access keeps to one row, whatever the inner loops do.
    pub fn find(each: &For, array: &Var, facts: &Facts) -> Option<Self> {
        let whole = Self { each: each.clone(), rows: array.clone(), layout: Layout::default() };
        std::iter::successors(whole.cut(facts), |rows| rows.cut(facts)).last()
    }

    /// The rows as a view of the array. The last may overhang, and what it holds there is never put back.
    pub fn declare(&self, array: &Var) -> Stmt {
        let shape = self.rows.ty.shape();
        let loops: Vec<Loop> = shape.iter().map(|extent| Loop::new("_i", extent)).collect();
        let position = self.layout.target(&shape, &loops.iter().map(Loop::index).collect::<Vec<_>>()).0;
        Stmt::Declare(self.rows.clone(), Nest::plain(loops, array.term().at(&position)).close())
    }

    /// The array, from a term for its rows.
    pub fn join(&self, rows: &Term) -> Term {
        if let Some((var, value, body)) = rows.as_let() {
            return Term::let_in(&var, value.clone(), self.join(&body));
        }
        let nest = Nest::open(rows).unwrap_or_else(|| {
            let over = Loop::new("_i", &rows.ty().shape()[0]);
            Nest::plain(vec![over.clone()], rows.at(&[over.index()]))
        });
        Nest { layout: nest.layout.then(&self.layout), ..nest }.close()
    }

    fn cut(&self, facts: &Facts) -> Option<Self> {
        let (all, shape) = (accesses(&self.each, &self.each.body, &self.rows), self.rows.ty.shape());
        let store = all.iter().find(|access| access.is_store)?;
        let counters = || [self.each.index()].into_iter().chain(store.inner.iter().map(|(index, _)| index));
        let mut choices = store.indices.iter().enumerate().flat_map(|(dim, index)| {
            counters().filter_map(move |counter| Some((dim, index, index.linear_in(counter)?.0)))
        });
        choices.find_map(|(dim, index, width)| {
            let length = &shape[dim];
            (!width.is(1) && !width.is(0) && facts.proves_nonnegative(&width)).then_some(())?;
            let count =
                length.exact_div(&width).or_else(|| width.as_constant().map(|_| length.div_ceil(&width)))?;
            let keeps_to_row = |access: &Access| {
                let column = access.indices.get(dim).map(|index| divide(index, &width)[1].clone());
                column
                    .is_some_and(|at| access.ensures(&at, facts) && access.ensures(&(&width - 1 - at), facts))
            };
            let column = &divide(index, &width)[1];
            (counters().any(|counter| column.mentions(counter)) && all.iter().all(keeps_to_row))
                .then_some(())?;

            let lengths = [&shape[..dim], &[count, width.clone()], &shape[dim + 1..]].concat();
            let rows = Var::fresh(
                self.rows.label(),
                Type::arrays(&lengths, self.rows.ty.element(shape.len())?.clone()),
            );
            let moved = |at: &[Nat]| Some([&at[..dim], &divide(&at[dim], &width), &at[dim + 1..]].concat());
            let each = self.each.with_body(redirect(self.each.body.clone(), &self.rows, &rows, &moved));
            Some(Self {
                each,
                rows,
                layout: Layout::new([Step::Merge { dim, extent: length.clone() }]).then(&self.layout),
            })
        })
    }
}

/// A row and a column with `index = row * width + column`.
fn divide(index: &Nat, width: &Nat) -> [Nat; 2] {
    let (row, column) = index.long_division(width);
    let carry = width.as_constant().map_or(0, |width| (column.constant_part() as i64).div_euclid(width));
    [row + carry, column - width * carry]
}
