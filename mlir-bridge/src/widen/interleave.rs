//! Stores to neighbouring elements, whose lanes lie apart. Transposed in registers, they become whole vectors.

use dpia::flat::{BufferId, Stmt, Use, visit_uses};
use rise::Nat;

use crate::builder::Value;
use crate::scope::Scope;

impl Scope<'_, '_> {
    /// Emits the stores to `p`, `p + 1` and so on that `statements` start with, and returns how many they were.
    pub fn store_neighbours(&self, statements: &[Stmt]) -> Option<usize> {
        let lanes =
            self.lanes.as_ref().filter(|lanes| lanes.mask.is_none() && lanes.count.is_power_of_two())?;
        let Stmt::Store { buffer, offset, .. } = statements.first()? else { return None };
        let first = self.expand_aliases(offset);
        let (stride, start) = first.linear_in(&lanes.index)?;
        (!self.varies(&stride) && !self.varies(&start) && !stride.is(0) && !stride.is(1)).then_some(())?;

        let follows = |(at, statement): (usize, &'_ Stmt)| match statement {
            Stmt::Store { buffer: own, offset, .. } => {
                own == buffer
                    && (self.expand_aliases(offset) - &first).is(at as i64)
                    && !reads(statement, *buffer)
            }
            _ => false,
        };
        let count = statements.iter().enumerate().take(lanes.count).take_while(|each| follows(*each)).count();
        (count > 1).then_some(())?;
        let values = statements[..count].iter().filter_map(|statement| match statement {
            Stmt::Store { value, .. } => Some(self.b.splat(self.expression(value), lanes.count)),
            _ => None,
        });
        let mut values: Vec<Value> = values.collect();
        values.resize(count.next_power_of_two(), values[0]);

        self.note_read(*buffer, &first);
        let store = |at: &Nat, value| self.b.store(self.memref(*buffer), self.offset(at), value);
        if stride.is(count as i64) {
            let (all, width) = (self.concatenated(&values), lanes.count as i64);
            store(
                &start,
                self.b.shuffle(
                    all,
                    all,
                    (0..width).flat_map(|lane| (0..count as i64).map(move |k| k * width + lane)),
                ),
            );
        } else {
            let rows = self.transposed(values);
            for lane in 0..lanes.count {
                let (row, from) = (rows[lane % rows.len()], (lane - lane % rows.len()) as i64);
                store(&self.in_lane(&first, lane), self.b.shuffle(row, row, from..from + count as i64));
            }
        }
        Some(count)
    }

    fn concatenated(&self, values: &[Value]) -> Value {
        let [only] = values else {
            let [a, b] =
                <[&[Value]; 2]>::from(values.split_at(values.len() / 2)).map(|half| self.concatenated(half));
            return self.b.shuffle(a, b, 0..2 * a.lanes() as i64);
        };
        *only
    }

    /// Transposes each square block of lanes, by exchanging ever larger corners.
    fn transposed(&self, mut rows: Vec<Value>) -> Vec<Value> {
        let width = rows[0].lanes() as i64;
        for bit in (0..rows.len().ilog2()).map(|power| 1 << power) {
            for upper in (0..rows.len()).filter(|row| row & bit == 0) {
                let (x, y, bit) = (rows[upper], rows[upper | bit], bit as i64);
                let corners = |shift: i64| {
                    (0..width).map(move |j| shift + if j & bit == 0 { j } else { width + j - bit })
                };
                rows[upper] = self.b.shuffle(x, y, corners(0));
                rows[upper | bit as usize] = self.b.shuffle(x, y, corners(bit));
            }
        }
        rows
    }
}

/// Whether a store's value needs the buffer, and so perhaps an earlier store.
fn reads(store: &Stmt, buffer: BufferId) -> bool {
    let mut accesses = 0;
    visit_uses(std::slice::from_ref(store), &mut |used| {
        accesses += usize::from(matches!(used, Use::Access(own, _) if own == buffer))
    });
    accesses > 1
}
