//! Statements and sequential control flow.

use dpia::flat::{BufferId, Expr, Stmt};
use rise::{Level, Mode, Nat, NatOp, ScalarType, Symbol};

use crate::affine;
use crate::builder::Value;
use crate::scope::{Role, Scope};

impl Scope<'_, '_> {
    pub fn function_body(self, body: &[Stmt]) {
        let (b, function) = (self.b, self.function.clone());
        self.block(body);
        if function.has_streamed.get() {
            b.fence();
        }
    }

    pub fn block(mut self, statements: &[Stmt]) {
        self.statements(statements);
    }

    /// Emits `statements`, and keeps the names that they bind.
    pub fn statements(&mut self, statements: &[Stmt]) {
        let mut done = 0;
        while let Some(statement) = statements.get(done) {
            if let Some(count) = self.store_neighbours(&statements[done..]) {
                done += count;
                continue;
            }
            done += 1;
            match statement {
                Stmt::Store { buffer, offset, value, streaming } => {
                    self.store(*buffer, offset, self.expression(value), *streaming);
                }
                Stmt::Let { name, value } => self.name(name, value),
                Stmt::For { index, start, end, mode, body } => match mode {
                    Mode::Sequential | Mode::Unrolled | Mode::Npu(_) => {
                        self.sequential_loop(index, start, end, body)
                    }
                    Mode::Vector => self.vector_loop(index, end, body),
                    Mode::Parallel | Mode::Gpu(_) => self.parallel_loop(index, start, end, body),
                },
                Stmt::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
                Stmt::While { head, condition, body } => self.while_loop(head, condition, body),
                Stmt::Local { buffer, per_lane, body } => self.local(*buffer, *per_lane, body),
                Stmt::Matrix(instruction) => self.matrix(instruction),
                Stmt::Barrier(level) => self.barrier(*level),
                Stmt::Prefetch { buffer, offset } => self.prefetch(*buffer, offset),
            }
        }
    }

    fn store(&self, buffer: BufferId, offset: &Nat, value: Value, streaming: bool) {
        if self.lanes.is_some() {
            return self.store_lanes(buffer, offset, value, streaming);
        }
        self.note_write(buffer, offset, 1);
        self.b.store(self.memref(buffer), self.offset(offset), value);
    }

    fn name(&mut self, name: &Symbol, definition: &Expr) {
        let value = self.expression(definition);
        match definition {
            Expr::Index(index) if value.is_vector() => {
                self.bind_as(name, value, Role::Alias(self.expand_aliases(index)));
            }
            _ => self.bind(name, value),
        }
    }

    pub fn sequential_loop(&self, index: &Symbol, start: &Nat, end: &Nat, body: &[Stmt]) {
        let b = self.b;
        let iteration = |counter, role| {
            let mut inner = self.in_range(index, start, end);
            inner.bind_as(index, b.to_i64(counter), role);
            inner.block(body);
        };
        match affine::bound(self, start, NatOp::Max).zip(affine::bound(self, end, NatOp::Min)) {
            Some((start, end)) => b.affine_for(start, end, |at| iteration(at, Role::Dimension(at))),
            None => b.scf_for(self.offset(start), self.offset(end), |at| iteration(at, Role::Other)),
        }
    }

    fn conditional(&self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let holds = self.expression(condition);
        let side = |outcome, statements| move || self.given(condition, outcome).block(statements);
        if self.is_settled(holds) {
            self.clone().block(then);
        } else if let Some(store) =
            holds.is_vector().then(|| self.blended(condition, then, otherwise)).flatten()
        {
            self.clone().block(&[store]);
        } else if holds.is_vector() {
            self.masked_block(holds, then);
            if !otherwise.is_empty() {
                self.masked_block(self.b.not(holds), otherwise);
            }
        } else if otherwise.is_empty() {
            self.b.when(holds, side(true, then));
        } else {
            self.b.branch(holds, side(true, then), side(false, otherwise));
        }
    }

    fn while_loop(&self, head: &[Stmt], condition: &Expr, body: &[Stmt]) {
        if self.lanes.is_some() {
            return self.masked_while(head, condition, body);
        }
        self.b.repeat(self.b.constant(true.into()), |_| {
            let mut inner = self.clone();
            inner.statements(head);
            let goes_on = inner.expression(condition);
            self.b.when(goes_on, || inner.block(body));
            goes_on
        });
    }

    fn barrier(&self, level: Level) {
        const ALL_LANES: i64 = -1;
        match level {
            Level::Warp => {
                self.b.effect("nvvm.bar.warp.sync", &[self.b.integer(ScalarType::I32, ALL_LANES)], &[]);
            }
            _ => self.b.effect("gpu.barrier", &[], &[]),
        }
    }

    fn prefetch(&self, buffer: BufferId, offset: &Nat) {
        if !self.is_by_value(buffer) {
            for offset in self.cache_lines(buffer, offset) {
                self.b.prefetch(self.memref(buffer), self.offset(&offset));
            }
        }
    }
}
